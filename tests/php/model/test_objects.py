"""Object, EnumCase and Custom."""

import copy

import pytest

from zhash import php
from zhash.php import Array, Custom, EnumCase, Object


def test_storing_an_object_shares_it():
    user = Object("User")
    array = Array.from_list([user]).copy()
    user["name"] = "Ada"
    assert array[0] is user and user.properties == {"name": "Ada"}


def test_property_keys_are_never_coerced():
    assert list(Object("A", {1: "int", "1": "str"}).properties) == [1, "1"]
    for key in (1.0, True, None):
        with pytest.raises(TypeError, match="a string or an int"):
            Object().properties[key] = 1


@pytest.mark.parametrize("key", ["id", "\0*\0id", "\0User\0id"])
def test_unmangled_name_accesses_property_of_any_visibility(key):
    user = Object("User", {key: [1], "\0User\0uid": 0})
    user["id"].append(2)
    assert "id" in user and user.get("id") == user.properties[key] == [1, 2]
    user["id"] = 3
    assert user.properties == {key: 3, "\0User\0uid": 0}
    del user["id"]
    assert "id" not in user and user.get("id", "default") == "default"


def test_ambiguous_unmangled_name_is_rejected():
    user = Object("User", {"id": 1, "\0Base\0id": 2})
    for method in (user.__getitem__, user.__delitem__, user.get, lambda name: user.__setitem__(name, 0)):
        with pytest.raises(ValueError, match="2 properties are named 'id'"):
            method("id")


@pytest.mark.parametrize("name", ["", "a b", "\\A", 'A"'])
def test_invalid_class_name_is_rejected(name):
    for constructor in (Object, lambda name: EnumCase(name, "A"), lambda name: Custom(name, b"")):
        with pytest.raises(ValueError, match="not a PHP class name"):
            constructor(name)


def test_copy_has_php_clone_semantics():
    original = Object("A", {"list": [1], "friend": Object()})
    clone = copy.copy(original)
    clone["list"].append(2)
    assert original["list"] == [1] and clone["friend"] is original["friend"]


def test_repr_elides_a_cycle():
    node = Object("Node")
    node["next"] = node
    assert repr(node) == "Object('Node', {'next': ...})"


def test_enum_cases_and_custom_payloads_are_equal_by_content():
    assert len({EnumCase("A", "X"), EnumCase(b"A", b"X"), EnumCase("A", "Y")}) == 2
    assert len({Custom("A", "é"), Custom("A", "é".encode()), Custom("B", "é")}) == 2


def test_class_name_comparison_ignores_only_ascii_case():
    assert php.loose_equal(Object("Ab"), Object("aB"))
    assert not php.loose_equal(Object("É"), Object("é"))


def test_casts_between_arrays_and_objects_convert_the_keys():
    assert list(php.to_object({7: 0, "a": 1}).properties) == ["7", "a"]
    assert list(php.to_array(Object("A", {"7": 0, "\0*\0a": 1}))) == [7, "\0*\0a"]


def test_casting_custom_to_array_raises():
    with pytest.raises(TypeError, match="only the class A"):
        php.to_array(Custom("A", b""))


def test_comparing_two_cycles_raises():
    first, second = Object(), Object()
    first["self"], second["self"] = first, second
    assert php.loose_equal(first, first) and not php.strict_equal(first, second)
    with pytest.raises(RecursionError, match="Nesting level too deep"):
        php.compare(first, second)


def test_enum_case_and_custom_with_same_fields_differ_in_repr_and_equality():
    case, custom = EnumCase("Suit", "Hearts"), Custom("Suit", "Hearts")
    assert (repr(case), repr(custom)) == ("EnumCase('Suit', 'Hearts')", "Custom('Suit', b'Hearts')")
    assert case != custom and custom != case


def test_enum_case_name_must_be_nonempty_string():
    with pytest.raises(TypeError, match="case must be str or bytes, not int"):
        EnumCase("Suit", 1)
    with pytest.raises(ValueError, match="must not be empty"):
        EnumCase("Suit", "")
