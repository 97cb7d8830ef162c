"""Conversion of PHP values to builtin types, and == and repr on values with shared substructure."""

import json

import pytest

from tests.php.serialized_data import encode_fan_out, encode_list, encode_string
from zhash import php
from zhash.php import Array, Custom, EnumCase, Object, Ref, to_python


def test_every_value_converts_to_builtin_types():
    user = Object(
        "User", {"\0*\0id": 7, "\0User\0tags": ["a"], "suit": EnumCase("Suit", "Hearts"), 3: Object()}
    )
    expected = {"id": 7, "tags": ["a"], "suit": "Hearts", 3: {}}
    assert to_python(user) == expected and to_python(Ref({"k": [user]})) == {"k": [expected]}
    assert [to_python(value) for value in (None, b"x", Custom("Box", b"?"))] == [None, b"x", {"payload": "?"}]
    assert to_python(Object("A", {0: 1})) == to_python(php.Properties({0: 1})) == {0: 1}


@pytest.mark.parametrize("visible_key", ["id", "\0*\0id", "\0User\0id"])
def test_shadowed_property_name_is_prefixed_with_its_class(visible_key):
    for keys in ([visible_key, "\0Base\0id"], ["\0Base\0id", visible_key]):
        assert to_python(Object("User", {key: key for key in keys})) == {
            "id": visible_key,
            "Base::id": "\0Base\0id",
        }


def test_indistinguishable_properties_are_rejected():
    with pytest.raises(ValueError, match="same name and class"):
        to_python(Object("A", {"id": 1, "\0*\0id": 2, "\0A\0id": 3}))


def test_object_hook_is_called_once_per_object_innermost_first():
    seen = []

    def record_object(class_name, fields):
        seen.append(class_name)
        return (class_name, fields)

    inner = Object("Inner", {"n": 1})
    result = to_python([Object("Outer", {"\0*\0a": inner}), {"k": inner}], object_hook=record_object)
    assert result == [("Outer", {"a": ("Inner", {"n": 1})}), {"k": ("Inner", {"n": 1})}]
    assert seen == ["Inner", "Outer"]


def test_cycle_is_preserved_without_object_hook_and_rejected_with_it():
    value = php.unserialize(b'O:1:"A":1:{s:4:"self";a:1:{i:0;r:1;}}')
    converted = to_python(value)
    assert converted["self"][0] is converted
    with pytest.raises(ValueError, match="A contains itself"):
        to_python(value, object_hook=lambda name, fields: fields)


def test_object_hook_can_mutate_source_array():
    array = Array.from_list([Object("A"), [1], Object("B")])
    assert to_python(array, object_hook=lambda *_: array.clear()) == [None, [1], None]


def test_pandas_to_json_includes_contents():
    pd = pytest.importorskip("pandas")
    scope = php.Scope()
    scope["x"] = 1
    cells = [
        Array({"k": [7]}),
        Object("A", {"\0*\0p": Object("B", {"q": 1})}),
        php.Properties({"r": 2}),
        scope,
    ]
    records = json.loads(pd.DataFrame({"cell": pd.Series(cells, dtype=object)}).to_json(orient="records"))
    assert [row["cell"] for row in records] == [{"k": [7]}, {"p": {"q": 1}}, {"r": 2}, {"x": 1}]


def test_equality_does_not_visit_every_path():
    data = encode_fan_out(100)
    value = php.unserialize(data)
    assert value == php.unserialize(data) and value == value.to_python()
    assert value != php.unserialize(data.replace(b"i:1;N;", b"i:1;i:5;"))


def test_equality_terminates_on_cycles():
    first, second = (php.unserialize(encode_list(b"i:%d;" % number, b"R:1;")) for number in (1, 2))
    assert first == php.unserialize(encode_list(b"i:1;", b"R:1;")) and first != second


def test_equality_reads_no_items_when_lengths_differ():
    class RaisingItemsDict(dict):
        def items(self):
            raise AssertionError

    assert Array({"a": 1}) != RaisingItemsDict()


@pytest.mark.parametrize(
    "data",
    [
        encode_fan_out(60),
        encode_fan_out(60, b"r"),
        encode_fan_out(60, cyclic=True),
        encode_list(encode_string(b"x" * 9000), *[b"R:2;"] * 9000),
    ],
    ids=["references", "objects", "cycles", "a long string"],
)
def test_repr_elides_large_repeated_values(data):
    text = repr(php.unserialize(data))
    assert len(text) < 1_200_000 and "..." in text


def test_repr_repeats_small_shared_value():
    shared = Ref([1])
    assert repr(Array.from_list([shared, shared])) == "Array({0: Array({0: 1}), 1: Array({0: 1})})"
