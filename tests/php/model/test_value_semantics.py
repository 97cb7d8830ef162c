"""Copies, live children and references."""

import copy
import gc
import tracemalloc

import pytest

from zhash import php
from zhash.php import Array, Ref

CHILD_ACCESSORS = {
    "subscript": lambda array: array[0],
    "get": lambda array: array.get(0),
    "setdefault": lambda array: array.setdefault(0, []),
    "values": lambda array: next(iter(array.values())),
    "items": lambda array: next(iter(array.items()))[1],
    "current": lambda array: array.current(),
}


@pytest.mark.parametrize("get_child", CHILD_ACCESSORS.values(), ids=CHILD_ACCESSORS)
def test_write_to_child_updates_parent_but_not_copies(get_child):
    array = Array.from_list([[[0]]])
    earlier_copy, grandchild = array.copy(), get_child(get_child(array))
    grandchild[0] = 1
    later_copy = array.copy()
    grandchild[0] = 2
    assert (earlier_copy, later_copy, array) == ([[[0]]], [[[1]]], [[[2]]])


def test_storing_an_array_stores_a_copy():
    array = Array.from_list([1])
    array.append(array)
    array[0] = 2
    assert array == [2, [1]]


@pytest.mark.parametrize(
    "remove",
    [
        Array.clear,
        Array.shift,
        Array.pop_last,
        Array.popitem,
        lambda a: a.pop(0),
        lambda a: a.update({0: [1]}),
    ],
)
def test_removed_or_replaced_child_is_detached(remove):
    array = Array.from_list([[1]])
    child = array[0]
    remove(array)
    array.setdefault(0, [1])
    child.append(2)
    assert (array, child) == ([[1]], [1, 2])


def test_child_reassigned_to_its_element_stays_live():
    array = Array({"x": []})
    array["x"] = child = array["x"]
    child.append(1)
    assert array == {"x": [1]}


@pytest.mark.parametrize("extra_entries", [{}, {"name": 0}])
def test_iterator_yields_live_children_during_renumbering(extra_entries):
    array = Array({0: [], 1: [], 2: []} | extra_entries)
    for number, row in zip(range(3), array.values(), strict=False):
        array.unshift("x", "y")
        array.shift()
        row.append(number)
    assert array == dict(enumerate(["y", "y", "y", [0], [1], [2]])) | extra_entries


def test_iterator_distinguishes_child_from_reference_to_its_copy():
    array = Array({5: []})
    array[6] = copied_reference = array.copy().ref(5)
    rows = iter(array.values())
    array.unshift(0)
    for name, row in zip(["own", "copied"], rows, strict=True):
        row.append(name)
    assert (array, copied_reference.value) == ([0, ["own"], ["copied"]], ["copied"])


def test_children_stay_live_while_array_is_shifted_until_empty():
    array = Array.from_list([[]] * 20_000)
    rows = list(array.values())
    for row in rows:
        row.append(1)
        assert array[0] == [1] and array.shift() is row


def test_reference_is_read_and_written_through_each_element():
    array, other = Array(), Array()
    other["y"] = reference = array.ref("x")
    assert array == {"x": None}
    other["y"] = [1]
    array["x"].append(2)
    assert reference.value == other["y"] == [1, 2]


def test_shared_reference_stays_shared_after_copy():
    array = Array.from_list([1, 1])
    array[1] = array.ref(0)
    array.copy()[0] = 2
    assert array == [2, 2]


def test_unshared_reference_reverts_to_value():
    array = Array.from_list([1, [1]])
    child = array[1]
    array.ref(0), array.ref(1)
    duplicate = array.copy()
    duplicate[0] = 2
    child[0] = 3
    assert (array, duplicate) == ([1, [3]], [2, [1]])


def test_pointer_move_separates_copy_and_keeps_reference_shared():
    array = Array.from_list([1])
    reference, duplicate = array.ref(0), array.copy()
    duplicate.reset()
    del reference
    duplicate[0] = 2
    assert array == [2]


def test_deleting_or_rebinding_element_preserves_reference_value():
    reference = Ref(1)
    array = Array.from_list([reference, reference])
    del array[0]
    array[1] = Ref(2)
    assert (reference.value, array) == (1, {1: 2})


def test_write_to_child_of_ref_does_not_affect_ref_copy():
    reference = Ref([[0]])
    child = reference.value[0]
    child[0] = 1
    duplicate = copy.copy(reference)
    child[0] = 2
    assert (reference.value, duplicate.value) == ([[2]], [[1]])


def test_shifting_self_reference_renumbers_remaining_keys():
    reference = Ref([None, "a", "b"])
    array = reference.value
    array[0] = reference
    shifted = array.shift()
    assert (array, array.append("c"), list(shifted)) == (["a", "b", "c"], 2, [0, 1, 2])


def test_to_python_preserves_sharing():
    reference = Ref([1])
    first, second = Array.from_list([reference, reference]).to_python()
    assert first is second and first == [1]


def test_cycle_is_rejected_by_to_python_and_elided_by_repr():
    reference = Ref([])
    reference.value.append(reference)
    with pytest.raises(ValueError, match="contains itself"):
        reference.value.to_python()
    assert repr(reference) == "Ref(Array({0: ...}))"


@pytest.mark.parametrize("keeps_reference", [False, True])
def test_iterator_yields_snapshot_of_element_rebound_to_its_copy(keeps_reference):
    array = Array({"a": [1]})
    rows = iter(array.values())
    copied_reference = array.copy().ref("a")
    array["a"] = copied_reference
    if not keeps_reference:
        del copied_reference
        _copy = array.copy()
        array["other"] = 0
    next(rows).append(2)
    assert array["a"] == [1]


def test_gc_referents_do_not_make_reference_shared():
    array = php.unserialize(b"a:2:{i:0;i:1;i:1;R:2;}")
    _gc_referents = [
        gc.get_referents(part) for node in gc.get_referents(array) for part in gc.get_referents(node)
    ]
    del array[1]
    array.copy()[0] = 99
    assert array[0] == 1


@pytest.mark.parametrize(
    "write",
    [
        Array.shift,
        Array.pop_last,
        Array.popitem,
        Array.next,
        lambda queue: queue.pop(0),
        lambda queue: queue.append(0),
        lambda queue: queue.unshift(0),
        lambda queue: queue.ref(0),
        lambda queue: queue.setdefault(10_000, 0),
    ],
)
@pytest.mark.parametrize(
    "get_child", [lambda a: a["q"], lambda a: a.ref("q").value, lambda a: next(iter(a.values()))]
)
def test_write_to_child_does_not_copy_table(get_child, write):
    array = Array({"q": list(range(10_000))})
    array.copy()["other"] = 0
    tracemalloc.start()
    try:
        write(get_child(array))
        assert tracemalloc.get_traced_memory()[1] < 10_000
    finally:
        tracemalloc.stop()
