"""Concurrent access to shared PHP values loses no writes and keeps the tables valid."""

import os
import threading
import time

import pytest

from tests.php.support import check_table_invariants
from tests.support import FREE_THREADED, run_python
from tests.threads import THREAD_COUNT, run_in_threads
from zhash import php
from zhash.php import Array, Object, Ref, Resource

STEP_COUNT = 1500


@pytest.mark.skipif(not FREE_THREADED, reason="needs a free-threaded build")
def test_import_does_not_enable_gil():
    assert run_python("import sys, zhash.php; print(sys._is_gil_enabled())") == "False"


def test_concurrent_appends_through_temporary_children_are_not_lost():
    array = Array({"a": {"b": []}, "other": []})

    def run_worker(thread_index):
        for step in range(STEP_COUNT):
            array["a"]["b"].append(thread_index)
            array["other"].append(0)
            if step % 50 == 0:
                array.copy()["a"]["b"].clear()

    run_in_threads(run_worker)
    check_table_invariants(array)
    assert sorted(array["a"]["b"].values()) == sorted([*range(THREAD_COUNT)] * STEP_COUNT)


def test_each_value_is_shifted_by_one_thread():
    queue = Array.from_list([number] for number in range(THREAD_COUNT * STEP_COUNT))
    shifted = run_in_threads(lambda _: [queue.shift()[0] for _ in range(STEP_COUNT)])
    assert sorted(sum(shifted, [])) == list(range(THREAD_COUNT * STEP_COUNT))


def test_concurrent_copies_of_one_array_are_independent():
    original = Array({"rows": [[0]]})

    def run_worker(thread_index):
        for _ in range(STEP_COUNT):
            local_copy = original.copy()
            local_copy["rows"][0].append(thread_index)
            assert local_copy.to_python() == {"rows": [[0, thread_index]]}

    run_in_threads(run_worker)
    assert original == {"rows": [[0]]}


def test_concurrent_appends_through_shared_reference_are_not_lost():
    shared = Ref([])

    def run_worker(thread_index):
        for _ in range(STEP_COUNT):
            Array({"log": shared})["log"].append(thread_index)

    run_in_threads(run_worker)
    assert len(shared.value) == THREAD_COUNT * STEP_COUNT


def test_readers_see_consistent_values_while_reference_is_reassigned():
    shared = Ref([0, 0])
    array = Array({"pair": shared})

    def run_worker(thread_index):
        for step in range(STEP_COUNT):
            shared.value = [step, step]
            for snapshot in (array.to_python(), php.to_object(array), Array(array), dict(array.items())):
                first, second = (
                    snapshot["pair"].values() if isinstance(snapshot["pair"], Array) else snapshot["pair"]
                )
                assert first == second

    run_in_threads(run_worker)
    check_table_invariants(array)


def test_resource_closed_by_every_thread_is_destroyed_once():
    closed = []
    resources = [Resource(number, "stream", closed.append) for number in range(STEP_COUNT)]
    run_in_threads(lambda _: [resource.close() for resource in resources])
    assert sorted(closed) == list(range(STEP_COUNT))


def test_concurrent_shifts_return_each_value_once_and_preserve_copies():
    rows = [[f"{row}-{thread}" for thread in range(THREAD_COUNT)] for row in range(STEP_COUNT)]
    arrays = [Array({"queue": row}) for row in rows]
    copies = [array.copy() for array in arrays[::2]]
    shifted = run_in_threads(lambda _: [array["queue"].shift() for array in arrays])
    assert sorted(sum(shifted, [])) == sorted(sum(rows, []))
    assert [duplicate["queue"] for duplicate in copies] == rows[::2]


RELEASE_ACTIONS = {
    "element": lambda variables: variables["array"].pop("alias"),
    "nested array": lambda variables: variables["array"].pop("nested") and None,
    "copy": lambda variables: variables.pop("copy") and None,
    "variable": lambda variables: variables.pop("variable") and None,
}


@pytest.mark.parametrize("kind", RELEASE_ACTIONS)
def test_reference_becomes_unshared_when_another_thread_releases_its_alias(kind):
    array = Array({"n": 1})
    variables = {"array": array}
    if kind == "element":
        array["alias"] = array.ref("n")
    elif kind == "nested array":
        array["nested"] = [Object("A", {"p": array.ref("n")})]
    elif kind == "copy":
        variables["copy"] = Array.from_list([array.ref("n")]).copy()
    else:
        variables["variable"] = array.ref("n")

    def run_worker():
        time.sleep(0.05)  # Wait until the main thread blocks and cannot process queued decrefs.
        RELEASE_ACTIONS[kind](variables)
        array.copy()["n"] = 99

    thread = threading.Thread(target=run_worker)
    thread.start()
    thread.join()
    assert array["n"] == 1


@pytest.mark.skipif(not FREE_THREADED or not hasattr(os, "fork"), reason="needs fork and no GIL")
def test_forked_child_does_not_inherit_the_lock():
    source = """if True:
        import os, signal, threading, warnings
        from zhash import php

        warnings.simplefilter("ignore", DeprecationWarning)
        rows = php.Array.from_list([[i] for i in range(2000)])

        def run_serialize_loop():
            while True:
                php.serialize(rows)

        for _ in range(3):
            threading.Thread(target=run_serialize_loop, daemon=True).start()
        statuses = set()
        for _ in range(20):
            if not (child := os.fork()):
                signal.alarm(20)
                os._exit(rows.append(0) - 2000)
            statuses.add(os.waitpid(child, 0)[1])
        print(statuses)
    """
    assert run_python(source) == "{0}"
