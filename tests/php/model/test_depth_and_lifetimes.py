"""Deeply nested values, reference cycles and memory leaks."""

import copy
import gc
import pickle
import weakref

import pytest

from tests.allocation import assert_no_leak
from tests.php.model.eager_copy_model import ModelRunner
from tests.php.support import SMALL_STACK_SIZE
from tests.support import run_python
from zhash import php
from zhash.php import Array, Object, Ref, Resource

# Runs the inserted lines in a thread whose stack is too small for recursion to this depth.
SMALL_STACK_SCRIPT = """
import functools, threading
from concurrent.futures import ThreadPoolExecutor
from zhash.php import *

def build_nested(wrap, depth=200_000):
    return functools.reduce(lambda value, _: wrap(value), range(depth), 0)

def get_depth(value):
    depth = 0
    while value:
        value, depth = value[0], depth + 1
    return depth

def run_body():
{}

threading.stack_size({})
print(ThreadPoolExecutor().submit(run_body).result())
"""


def run_on_small_stack(*lines):
    return run_python(SMALL_STACK_SCRIPT.format("\n".join(f"    {line}" for line in lines), SMALL_STACK_SIZE))


def test_deep_array_operations_run_on_small_stack():
    output = run_on_small_stack(
        "left = Array.from_list(build_nested(lambda v: [v]))",
        "right = build_nested(lambda v: Array.from_list([v]))",
        "return compare(left, right), strict_equal(left, right), left == right, get_depth(to_python(left))",
    )
    assert output == "(0, True, True, 200000)"


def test_deepest_child_is_written_and_freed_on_small_stack():
    output = run_on_small_stack(
        "child = root = Array()",
        "for _ in range(200_000): child = child.setdefault(0, [])",
        "earlier = root.copy()",
        "child.append(0)",
        "return compare(earlier, root)",
    )
    assert output == "-1"


def test_long_chains_of_objects_references_and_resources_are_freed():
    output = run_on_small_stack(
        "closed = []",
        "build_nested(lambda v: Object('A', {'next': v}), 50_000)",
        "build_nested(lambda v: Ref([v]), 50_000)",
        "build_nested(lambda v: Resource(v, 'link', lambda _: closed.append(1)), 50_000)",
        "return len(closed)",
    )
    assert output == "50000"


@pytest.mark.parametrize("recursive_function", [pickle.dumps, copy.deepcopy, repr])
def test_recursive_python_protocols_raise_on_deep_array(recursive_function):
    nested = []
    for _ in range(50_000):
        nested = [nested]
    with pytest.raises(RecursionError):
        recursive_function(Array.from_list(nested))


def create_reference_cycle(sentinel):
    reference = Ref([sentinel])
    reference.value.append(reference)


def create_object_cycle(sentinel):
    instance = Object("A", {"sentinel": sentinel})
    instance["self"] = [instance]


def create_child_cycle(sentinel):
    array = Array.from_list([[], [], [], sentinel])
    array[0].append(Resource([*array.values(), iter(array), array.copy()], "cycle"))


def create_attribute_cycle(sentinel):
    array = type("Rows", (Array,), {}).from_list([[sentinel]])
    array.child = array[0]


@pytest.mark.parametrize(
    "create_cycle", [create_reference_cycle, create_object_cycle, create_child_cycle, create_attribute_cycle]
)
def test_cycle_is_collected(create_cycle):
    closed = []
    create_cycle(Resource("sentinel", "stream", closed.append))
    gc.collect()
    assert closed == ["sentinel"]
    assert_no_leak(lambda: create_cycle(None), repeats=200)


def test_child_keeps_its_parent_alive_until_it_is_detached():
    array = Array.from_list([[]])
    child, parent = array[0], weakref.ref(array)
    del array
    assert parent().pop(0) is child
    assert parent() is None


def test_random_operations_do_not_leak():
    assert_no_leak(lambda: [ModelRunner(seed).run_steps(60) for seed in range(2)], repeats=10)


def test_successful_and_failed_conversions_do_not_leak():
    def run_conversions():
        value = {"é": [b"x" * 50, Ref([1.5])], 7: Object("A", {"\0*\0a": 2**40})}
        assert php.loose_equal(php.to_array(php.to_object(value)), copy.deepcopy(Array(value)))
        for invalid_source in ({1: 0, "1": 0}, {"a": [value, set()]}, {(): value}):
            try:
                Array(invalid_source)
            except (TypeError, ValueError):
                pass

    assert_no_leak(run_conversions)
