"""A table is unlocked and valid in a child process that is forked while other threads use it."""

import os

import pytest

from tests.support import run_python

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="requires os.fork")

# A mutex is handed off only to a thread that has waited for 1 ms, so the scenarios use slow operations.
SCRIPT = """
import array, os, signal, sys, threading, time, traceback, warnings

child_hooks = []
os.register_at_fork(after_in_child=lambda: [hook() for hook in child_hooks])  # Precedes zhash's own hooks.

from zhash import LRUCache, OrderedZHash, php
from zhash._core.diagnostics import check_invariants

warnings.simplefilter("ignore", DeprecationWarning)  # For forking with threads.
sys.setswitchinterval(1e-4)
HANG_TIMEOUT_SECONDS = 30
keys = list(range(0, 60_000, 3))
table = OrderedZHash.fromkeys(keys, 1)
stopped = threading.Event()


def check_child():
    check_invariants(table)
    table["child"] = 2
    assert (table[3], table["child"], len(table)) == (1, 2, len(keys) + 1)


def fork_process():
    return os.fork()


{scenario}


def repeat_operation():
    while not stopped.is_set():
        run_operation()


run_operation()  # Completes the lazy imports.
child_hooks.insert(0, lambda: signal.alarm(HANG_TIMEOUT_SECONDS))
threads = [threading.Thread(target=repeat_operation) for _ in range(4)]
for thread in threads:
    thread.start()
try:
    for _ in range(15):
        time.sleep(0.005)
        if not (pid := fork_process()):
            try:
                check_child()
            except BaseException:
                traceback.print_exc()
                os._exit(1)
            os._exit(0)
        if exit_code := os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]):
            sys.exit(f"the child's exit code is {{exit_code}}")
finally:
    stopped.set()
    for thread in threads:
        thread.join()
print("completed")
"""

LIST_READ_SCENARIO = """
def run_operation():
    table.get_many(keys)
"""

SCENARIOS = {
    "list read": LIST_READ_SCENARIO,
    "column read": """
column = array.array("q", keys * 5)
def run_operation():
    table.contains_many(column)
    table.stats()
""",
    "resumed lock": """
def generate_pairs():
    for key in keys:
        if key % 15_000 == 0:
            time.sleep(0)  # Suspends the lock.
        yield key, 1
def run_operation():
    table.update(generate_pairs())
""",
    "two locks": """
other = table.to_dict()
def run_operation():
    assert table == other
def check_child():
    table[3] = other[3] = 2
    assert table == other
""",
    "writes": """
def run_operation():
    table.add_many(keys)
    table.move_to_end(next(iter(table.copy())))
def check_child():
    check_invariants(table)
    assert sorted(table) == keys
""",
    "shared iterator": """
iterator = iter(table)
def run_operation():
    iterator.__length_hint__()
    table.stats()
def check_child():
    assert list(iterator) == keys
""",
    "cache": """
cache = LRUCache(len(keys))
cache.update(table)
other = table.to_dict()
def run_operation():
    assert cache == other
def check_child():
    cache["child"] = 2
    assert (cache["child"], len(cache)) == (2, len(keys))
""",
    "php array": """
values = php.Array.from_list(keys)
def run_operation():
    php.serialize(values)
def check_child():
    assert values[1] == 3
""",
    "earlier fork hook": LIST_READ_SCENARIO + "child_hooks.append(lambda: table[3])",
    "fork while holding the lock": LIST_READ_SCENARIO
    + """
def fork_process():
    pids = []
    def generate_pairs():
        pids.append(os.fork())
        yield 3, table[3]
    table.update(generate_pairs())
    return pids[0]
""",
    "fork with the lock suspended": LIST_READ_SCENARIO
    + """
def fork_process():
    pids = []
    def generate_inner_pairs():
        time.sleep(0.005)
        pids.append(os.fork())
        yield 0, 0
    def generate_outer_pairs():
        OrderedZHash().update(generate_inner_pairs())
        yield 3, 1
    table.update(generate_outer_pairs())
    return pids[0]
""",
}


@pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=SCENARIOS)
def test_child_can_use_a_table_that_threads_were_using(scenario):
    assert run_python(SCRIPT.format(scenario=scenario)) == "completed"


@pytest.mark.parametrize(
    ("module_name", "statement"),
    [
        ("zhash._files.file_header", "table.save(path)"),
        ("zhash._batch.sources", "table.add_many(bytearray(2))"),
    ],
)
def test_child_can_repeat_a_call_whose_lazy_import_was_in_progress(module_name, statement, tmp_path):
    source = f"""
import os, signal, sys, threading, time, warnings
from importlib.machinery import PathFinder
from zhash import OrderedZHash

warnings.simplefilter("ignore", DeprecationWarning)  # For forking with threads.
table, path, importing = OrderedZHash(a=1), {str(tmp_path / "table")!r}, threading.Event()

class SlowFinder:
    def find_spec(self, name, path, target):
        if name == {module_name!r}:
            spec = PathFinder.find_spec(name, path)
            exec_module = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (importing.set(), time.sleep(0.3), exec_module(module))
            return spec

def run_statement():
    {statement}

sys.meta_path.insert(0, SlowFinder())
thread = threading.Thread(target=run_statement)
thread.start()
assert importing.wait(timeout=30)
if not (pid := os.fork()):
    signal.alarm(30)
    run_statement()
    os._exit(0)
thread.join()
print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
"""
    assert run_python(source) == "0"
