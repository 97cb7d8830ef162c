"""Concurrent threads lose no writes and keep tables valid, with or without the GIL."""

import contextlib
import sys
import time
from collections import UserString
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

import pytest

from tests.support import (
    BOXED_CAPACITY,
    FREE_THREADED,
    assert_matches_model,
    make_record_value,
    run_python,
    save_and_load_table,
)
from tests.threads import THREAD_COUNT, run_in_threads
from zhash import OrderedZHash
from zhash._core.diagnostics import check_invariants, get_layout_traits

STEP_COUNT = 3000


class YieldingKey(int):
    """A key whose __eq__ yields to other threads."""

    def __hash__(self):
        return int(self) % 16

    def __eq__(self, other):
        time.sleep(0)
        return int(self) == other


@pytest.mark.skipif(not FREE_THREADED, reason="needs a free-threaded build")
def test_import_does_not_enable_the_gil():
    assert run_python("import sys, zhash; print(sys._is_gil_enabled())") == "False"


@pytest.mark.parametrize("make_key", [int, str, lambda n: (n,)], ids=["ints", "strs", "tuples"])
def test_concurrent_writes_to_distinct_keys_are_all_applied(make_key):
    table = OrderedZHash()

    def write_keys(thread_index):
        for n in range(thread_index, THREAD_COUNT * STEP_COUNT * 2, THREAD_COUNT):
            table[make_key(n)] = n
            table.move_to_end(make_key(n), last=n % 2)
            if n % 3 == 0:
                del table[make_key(n)]

    run_in_threads(write_keys)
    check_invariants(table)
    assert table == {make_key(n): n for n in range(THREAD_COUNT * STEP_COUNT * 2) if n % 3}


def test_concurrent_reads_and_overwrites_preserve_unboxed_values():
    table = OrderedZHash()
    table.reserve(2 * BOXED_CAPACITY)

    def write_and_read(thread_index):
        for step in range(STEP_COUNT // 3):
            key = (step % 300, "key")
            table[key] = make_record_value(key[0])
            source = table.copy() if step % 400 == thread_index else table
            assert source[key[0] // 2, "key"] == make_record_value(key[0] // 2)

    run_in_threads(write_and_read)
    assert_matches_model(table, {(n, "key"): make_record_value(n) for n in range(300)})
    assert FREE_THREADED or "records" in get_layout_traits(table)  # Only a value's own thread unboxes it.


def test_concurrent_appends_return_unique_keys():
    table = OrderedZHash()
    keys = run_in_threads(lambda thread_index: [table.append(thread_index) for _ in range(STEP_COUNT)])
    assert table == {key: thread_index for thread_index in range(THREAD_COUNT) for key in keys[thread_index]}
    assert list(table) == list(range(THREAD_COUNT * STEP_COUNT))


@pytest.mark.parametrize(("make_key", "count"), [(str, STEP_COUNT), (YieldingKey, 100)])
def test_concurrent_setdefault_calls_return_the_same_value(make_key, count):
    table = OrderedZHash()
    results = run_in_threads(
        lambda thread_index: [table.setdefault(make_key(n), thread_index) for n in range(count)]
    )
    assert results == [list(table.values())] * THREAD_COUNT


def test_concurrent_popitem_returns_each_entry_once():
    table = OrderedZHash.fromkeys(range(THREAD_COUNT * STEP_COUNT))
    popped_keys = run_in_threads(
        lambda thread_index: [table.popitem(last=thread_index % 2)[0] for _ in range(STEP_COUNT)]
    )
    assert sorted(sum(popped_keys, [])) == list(range(THREAD_COUNT * STEP_COUNT))


def test_shared_iterator_yields_each_item_once():
    model = {n: str(n) for n in range(THREAD_COUNT * STEP_COUNT)}
    items = iter(OrderedZHash(model).items())
    assert sorted(sum(run_in_threads(lambda _: list(items)), [])) == list(model.items())


def test_concurrent_add_many_loses_no_increment():
    table, words = OrderedZHash(), [f"w{n}" for n in range(500)]
    run_in_threads(lambda _: [table.add_many(words) for _ in range(50)])
    assert_matches_model(table, dict.fromkeys(words, THREAD_COUNT * 50))


def test_concurrent_factorize_returns_the_same_codes():
    table = OrderedZHash()

    def factorize_keys(thread_index):
        keys = [str(n * (2 * thread_index + 1) % 2048) for n in range(2048)]
        return {key: table.factorize([key])[0] for key in keys}

    assert run_in_threads(factorize_keys) == [table.to_dict()] * THREAD_COUNT
    assert list(table.values()) == list(range(2048))


def test_writes_to_copies_do_not_affect_readers_of_shared_storage():
    original = OrderedZHash((f"k{n}", [n]) for n in range(100))
    model = original.to_dict()

    def run_worker(thread_index):
        for step in range(STEP_COUNT // 5):
            local_copy = original.copy()
            # A lookup by a foreign key can rehash the table, so this read also writes.
            assert local_copy[UserString("k7") if step % 2 else "k7"] == [7]
            if thread_index % 2:
                local_copy["k0"] = thread_index
                del local_copy["k1"]
                assert (local_copy["k0"], len(local_copy)) == (thread_index, 99)
            else:
                assert local_copy == model

    run_in_threads(run_worker)
    assert_matches_model(original, model)
    assert not original.stats().shared


def test_copy_is_a_consistent_snapshot_of_a_table_being_written():
    table = OrderedZHash({0: 0})

    def run_worker(thread_index):
        for step in range(1, STEP_COUNT):
            if thread_index == 0:
                table[step] = step
                table.pop(step - 50, None)
            else:
                keys = list(table.copy())
                assert keys == list(range(keys[0], keys[-1] + 1))

    run_in_threads(run_worker)
    assert list(table) == list(range(STEP_COUNT - 50, STEP_COUNT))


def test_table_stays_valid_under_mixed_concurrent_operations():
    table, other = OrderedZHash(), OrderedZHash(a=[1])
    operations = [
        lambda: table.update({str(n): [n] for n in range(100)}),
        lambda: table.set_many(range(60), [[n] for n in range(60)]),
        lambda: table.setdefault(YieldingKey(3), [3]),
        lambda: table.sort(key=str),
        lambda: table.pop(table.keys()[len(table) // 2]),
        lambda: [value[0] for _, value in table.items()],
        lambda: table.get_many(range(60), None),
        lambda: (table == other, other == table, table.update(other), other | table),
        lambda: (repr(table), table.items()[::3], table.stats(), sys.getsizeof(table)),
        lambda: check_invariants(table),
        table.clear,
    ]

    def run_worker(thread_index):
        for step in range(STEP_COUNT // 3):
            with contextlib.suppress(LookupError, RuntimeError):
                operations[step * (thread_index + 1) % len(operations)]()

    run_in_threads(run_worker)
    check_invariants(table)
    operations[0]()
    assert len(table) >= 100 and all(table[key] is value for key, value in table.items())


@pytest.fixture
def call_in_builder_thread():
    """Keep the builder thread alive: a decref of its objects can then block, which suspends locks."""
    with ThreadPoolExecutor(1) as executor:
        yield lambda function: executor.submit(function).result()


LAYOUT_TRANSITIONS = {
    "ints are unboxed": (lambda n: 10**6 + 7 * n, BOXED_CAPACITY),
    "strs are unboxed": (lambda n: f"{n:>{2 + n % 30}}", BOXED_CAPACITY),
    "pairs are unboxed": (lambda n: (n + 1000, -n - 1000), BOXED_CAPACITY),
    "tuples are unboxed": (lambda n: (n + 1000, f"{n:>{2 + n % 30}}"), BOXED_CAPACITY),
    "UUIDs are unboxed": (lambda n: UUID(int=n * 3**60), BOXED_CAPACITY),
    "packed to hashed": (int, 64),
    "ints switch to the keyed hash": (lambda n: (n + 1) << 40, 4),
}


@pytest.mark.parametrize(("make_key", "count"), LAYOUT_TRANSITIONS.values(), ids=LAYOUT_TRANSITIONS)
@pytest.mark.parametrize("is_shared", [False, True])
def test_concurrent_layout_changes_preserve_keys_created_by_another_thread(
    make_key, count, is_shared, call_in_builder_thread
):
    def build_tables():
        table = OrderedZHash((make_key(n), 10**9 + n) for n in range(count))
        return table, table.copy() if is_shared else None

    def write_keys(thread_index):
        for n in range(40):
            new_index = count + THREAD_COUNT * n + thread_index
            table[make_key(new_index)] = table[make_key(n % count)] = 10**9 + n % count
            table.get(UserString("a foreign key"))

    for _ in range(20 if FREE_THREADED else 1):
        table, table_copy = call_in_builder_thread(build_tables)
        run_in_threads(write_keys)
        check_invariants(table)
        assert set(table) == set(map(make_key, range(count + THREAD_COUNT * 40)))
        assert table_copy is None or len(table_copy) == count


@pytest.mark.parametrize("copy_table", [OrderedZHash.copy, save_and_load_table], ids=["copied", "loaded"])
def test_concurrent_popitem_on_shared_storage_returns_each_value_once(copy_table, call_in_builder_thread):
    def build_tables():
        originals = [
            OrderedZHash((f"key {n}", f"{row} {n}") for n in range(THREAD_COUNT)) for row in range(100)
        ]
        return (
            originals,
            list(map(copy_table, originals)),
            [list(map(float, range(20_000))) for _ in range(THREAD_COUNT)],
        )

    def pop_values(thread_index):
        popped_values = []
        for table in tables:
            popped_values.append(table.popitem()[1])
            del builder_objects[thread_index][-60:]  # Fills the builder thread's refcount merge queue.
        return popped_values

    for _ in range(5 if FREE_THREADED else 1):
        originals, tables, builder_objects = call_in_builder_thread(build_tables)
        popped_values = sum(run_in_threads(pop_values), [])
        assert sorted(popped_values) == sorted(value for table in originals for value in table.values())
