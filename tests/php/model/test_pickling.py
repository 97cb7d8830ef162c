"""pickle and deepcopy preserve sharing, cycles, the internal pointer and the next free key."""

import copy
import pickle
from pathlib import Path

import pytest

from zhash import php
from zhash.php import Array, Custom, EnumCase, Object, Ref, Scope


class Rows(Array):
    pass


def build_array():
    array = Array({"a": [1, 2.5], "b": b"\xff", 9: None})
    array["c"] = array.ref("a")
    del array[9]
    array.next()
    return array


def check_array(array):
    array["c"].append(3)
    assert list(array.items()) == [("a", [1, 2.5, 3]), ("b", b"\xff"), ("c", [1, 2.5, 3])]
    assert (array.key(), array.append(0)) == ("b", 10)


def build_object():
    user = Object("User", {1: "int", "1": "str", "\0*\0id": 7})
    user["friends"] = [user]
    return user


def check_object(user):
    assert (user.class_name, user[1], user["1"], user["id"]) == ("User", "int", "str", 7)
    assert user["friends"][0] is user


def build_ref():
    reference = Ref(["first"])
    reference.value.append(reference)
    return reference


def check_ref(reference):
    assert reference.value[0] == "first" and reference.value.ref(1) is reference


def build_scope():
    local_scope = Scope().local()
    local_scope.bind_global("count")
    local_scope.update(count=1, own=[2])
    return local_scope


def check_scope(local_scope):
    local_scope["count"] += 1
    assert (dict(local_scope), dict(local_scope.globals)) == ({"count": 2, "own": [2]}, {"count": 2})


def check_enum_case(case):
    assert case == EnumCase("Suit", "Hearts")


def check_custom(custom):
    assert custom == Custom("Blob", b"\xff\0")


SAMPLES = {
    "array": (build_array, check_array),
    "object": (build_object, check_object),
    "ref": (build_ref, check_ref),
    "scope": (build_scope, check_scope),
    "enum_case": (lambda: EnumCase("Suit", "Hearts"), check_enum_case),
    "custom": (lambda: Custom("Blob", b"\xff\0"), check_custom),
}
CLONERS = {
    "deepcopy": copy.deepcopy,
    "oldest protocol": lambda value: pickle.loads(pickle.dumps(value, 0)),
    "newest protocol": lambda value: pickle.loads(pickle.dumps(value, -1)),
}
for_each_cloner = pytest.mark.parametrize("clone", CLONERS.values(), ids=CLONERS)


@pytest.mark.parametrize("name", SAMPLES)
def test_released_pickle_loads(name):
    """The first release wrote these fixtures, and every later release must load them. Never regenerate."""
    _, check_value = SAMPLES[name]
    check_value(pickle.loads((Path(__file__).parents[2] / "fixtures" / f"php_{name}.pickle").read_bytes()))


@for_each_cloner
@pytest.mark.parametrize("name", SAMPLES)
def test_clone_is_complete_and_independent_of_original(name, clone):
    build_value, check_value = SAMPLES[name]
    original = build_value()
    check_value(clone(original))
    check_value(original)


@for_each_cloner
def test_reference_shared_only_outside_clone_becomes_value(clone):
    reference = Ref(1)
    array = clone(Array.from_list([reference]))
    array.copy()[0] = 2
    assert array[0] == reference.value == 1


@for_each_cloner
def test_child_is_cloned_without_its_parent(clone):
    assert clone(Array.from_list([[1], php.Resource(None, "stream")])[0]) == [1]


@for_each_cloner
def test_subclass_and_attributes_are_preserved(clone):
    rows = Rows.from_list([1])
    rows.itself = rows
    result = clone(rows)
    assert type(result) is Rows and result == [1] and result.itself is result


@for_each_cloner
def test_shared_copies_are_cloned_once(clone):
    array = Array()
    for _ in range(40):
        array = Array.from_list([array, array])
    assert php.strict_equal(clone(array), array)


@for_each_cloner
def test_reference_to_root_points_to_cloned_root(clone):
    data = b'a:2:{s:1:"n";i:1;s:4:"self";R:1;}'
    cloned = clone(php.unserialize(data))
    assert cloned["self"] is cloned and php.serialize(cloned) == data


def test_shallow_copy_of_self_referencing_root_is_independent():
    root = php.unserialize(b"a:1:{i:0;R:1;}")
    copy.copy(root).append(1)
    assert len(root) == 1


@for_each_cloner
def test_clone_preserves_next_free_key_behavior(clone):
    for array, expected in [(php.unserialize(php.serialize([0, 0, 0])), 3), (Array.from_list([0, 0, 0]), 2)]:
        array = clone(array)
        del array[2], array[1]
        array[1] = 1
        assert array.append(2) == expected
