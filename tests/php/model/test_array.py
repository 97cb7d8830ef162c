"""Array as a mapping: keys, values, list operations, the internal pointer and iteration."""

import enum
import math
from collections import OrderedDict
from collections.abc import MutableMapping
from fractions import Fraction
from types import MappingProxyType

import pytest

from tests.php.support import capture_warnings
from tests.support import IntSubclass, StrSubclass, run_python, to_typed_form
from zhash import OrderedZHash, php
from zhash.php import Array

INT64_MAX = 2**63 - 1


def test_importing_zhash_does_not_import_zhash_php():
    assert (
        run_python("import sys, zhash; print([name for name in sys.modules if 'zhash.php' in name])") == "[]"
    )


@pytest.mark.parametrize(
    ("key_argument", "stored_key"),
    [
        *[(text, text) for text in ["07", "-0", "+7", " 7", "7 ", "7.0", "", "-", str(2**63), "٧", "7\0"]],
        *[(equivalent_key, 7) for equivalent_key in ["7", b"7", 7.0, StrSubclass("7"), IntSubclass(7)]],
        ("-7", -7),
        (str(INT64_MAX), INT64_MAX),
        (True, 1),
        (False, 0),
        (StrSubclass("name"), "name"),
        ("é".encode(), "é"),
        ("\udcc3\udca9", "é"),
        (b"\xff", "\udcff"),
    ],
    ids=ascii,
)
def test_key_is_coerced_without_warning(key_argument, stored_key):
    array = Array()
    array[key_argument] = "value"
    assert to_typed_form(list(array)) == to_typed_form([stored_key])
    assert (
        key_argument in array
        and array[key_argument] == array.get(stored_key) == array.pop(key_argument) == "value"
    )


@pytest.mark.parametrize(
    ("key_argument", "stored_key", "warning_count"),
    [(1.9, 1, 1), (None, "", 1), (math.inf, 0, 1), (math.nan, 0, 2)],
)
def test_lossy_key_is_coerced_with_warnings(key_argument, stored_key, warning_count):
    array, messages = capture_warnings(Array, [(key_argument, 1)])
    assert (list(array), len(messages)) == ([stored_key], warning_count)


def test_warning_raised_as_error_leaves_array_unchanged():
    array = Array()
    with pytest.raises(php.ConversionWarning):
        array[1.5] = 1
    assert not array


@pytest.mark.parametrize("key", [(), [], Array(), php.Object(), Fraction(1), bytearray(b"a")], ids=repr)
def test_unsupported_key_type_is_rejected(key):
    with pytest.raises(TypeError, match="Cannot access offset of type"):
        Array()[key] = 1


@pytest.mark.parametrize("number", [2**63, -(2**63) - 1, IntSubclass(2**64)])
def test_int_outside_int64_is_rejected_as_key_and_value(number):
    for entries in ({number: 1}, {1: number}, {1: [[number]]}):
        with pytest.raises(OverflowError, match="64-bit"):
            Array(entries)


@pytest.mark.parametrize("value", [object(), set(), 1j, bytearray(), Fraction(1), range(2)], ids=type)
def test_unsupported_value_type_raises_and_leaves_array_unchanged(value):
    array = Array.from_list([1])
    for store in (
        array.append,
        lambda item: array.unshift(2, item),
        lambda item: array.update(a=2, b=[item]),
    ):
        with pytest.raises(TypeError, match=f"no type for '{type(value).__name__}'"):
            store(value)
    assert array == [1]


def test_scalar_subclass_is_stored_as_base_type():
    class FloatSubclass(float):
        def __float__(self):
            return 0.0

    class BytesSubclass(bytes):
        pass

    values = [
        IntSubclass(1),
        StrSubclass("a"),
        FloatSubclass(1.5),
        BytesSubclass(b"b"),
        enum.StrEnum("Colour", "red").red,
    ]
    assert to_typed_form(Array.from_list(values).to_python()) == to_typed_form([1, "a", 1.5, b"b", "red"])


@pytest.mark.parametrize("count", [1, 20_000])
def test_scalars_round_trip_with_exact_types(count):
    values = [None, True, -0.0, math.nan, INT64_MAX, -INT64_MAX - 1, "é", b"\xff", *range(count)]
    assert to_typed_form(list(Array.from_list(values).values())) == to_typed_form(values)


@pytest.mark.parametrize(
    "mapping_type", [dict, OrderedDict, MappingProxyType, OrderedZHash, Array, php.Properties]
)
def test_any_mapping_converts_to_array(mapping_type):
    assert Array(mapping_type({"1": (2,)})) == {1: [2]}
    assert Array.from_list([mapping_type({"1": (2,)})]).to_python() == [{1: [2]}]


def test_mapping_whose_coerced_keys_collide_is_rejected():
    for source in ({1: "a", "1": "b"}, {"nested": {"é": 1, "é".encode(): 2}}):
        with pytest.raises(ValueError, match="one value would be lost"):
            Array(source)


def test_duplicate_key_in_pairs_keeps_last_value():
    assert Array([(1, "a"), (2, "b"), ("1", "c")]).to_python() == {1: "c", 2: "b"}


@pytest.mark.parametrize("source", [["ab"], [1, 2], "ab", [(1, 2, 3)]])
def test_error_for_non_pair_items_suggests_from_list(source):
    with pytest.raises(TypeError, match="from_list"):
        Array(source)


@pytest.mark.parametrize("source", ["ab", b"ab", {"a": 1}])
def test_from_list_rejects_strings_and_mappings(source):
    with pytest.raises(TypeError, match="values must be an iterable of array values"):
        Array.from_list(source)


def test_exception_from_mapping_check_propagates():
    class RaisingClassAttribute:
        __class__ = property(lambda self: 1 / 0)

    for constructor in (Array, Array.from_list):
        with pytest.raises(ZeroDivisionError):
            constructor(RaisingClassAttribute())


def test_cyclic_list_is_rejected():
    values = [1]
    values.append({"self": values})
    with pytest.raises(ValueError, match="contains itself"):
        Array.from_list(values)


def test_repeated_list_converts_to_independent_arrays():
    doubled = [0]
    for _ in range(80):
        doubled = [doubled, doubled]
    array = Array.from_list(doubled)
    array[0][0] = "changed"
    assert len(array[1][0]) == len(array[0][1]) == 2


def test_missing_key_raises_key_error():
    array = Array({"a": 1})
    for method in (array.__getitem__, array.__delitem__, array.pop):
        with pytest.raises(KeyError, match="'b'"):
            method("b")
    assert (array.get("b"), array.get("b", 2), array.pop("b", 3)) == (None, 2, 3)


def test_array_is_an_unhashable_mutable_mapping():
    array = Array({"a": 1})
    assert isinstance(array, MutableMapping) and dict(**array) == {"a": 1}
    assert array.keys() & {"a", "b"} == {"a"} and ("a", 1) in array.items() and 1 in array.values()
    with pytest.raises(TypeError):
        hash(array)


def test_equality_follows_python_semantics():
    assert Array.from_list([1, [2]]) == [1.0, (2,)]
    assert Array({"a": 1, "b": 2}) == {"b": 2, "a": 1}
    assert Array({1: 1, 0: 0}) != [0, 1] and Array.from_list(["1"]) != [1] and Array() != ""


def test_repr_shows_the_entries():
    assert repr(Array({"a": [1], 2: []})) == "Array({'a': Array({0: 1}), 2: Array()})"


@pytest.mark.parametrize(("keys", "expected"), [([], 0), (["a"], 0), ([5, 2], 6), ([-5], -4), (["7"], 8)])
def test_append_uses_next_free_key_after_largest_key_is_deleted(keys, expected):
    array = Array(dict.fromkeys(keys))
    for key in keys:
        del array[key]
    assert array.copy().append(0) == array.append(0) == expected


def test_key_added_at_the_end_of_a_packed_array_lowers_the_next_free_key():
    packed, hashed = Array.from_list(range(5)), Array({"a": 0, 0: 0, 1: 1, 2: 2, 3: 3, 4: 4})
    for array in (packed, hashed):
        del array[4], array[3], array[2]
        array[2] = "reinserted"
    assert (packed.append(0), hashed.append(0)) == (3, 5)


def test_append_after_int64_max_raises_overflow_error():
    array = Array({INT64_MAX - 1: 0})
    assert array.append(1) == INT64_MAX
    with pytest.raises(OverflowError, match="already occupied"):
        array.append(2)
    assert array == {INT64_MAX - 1: 0, INT64_MAX: 1}


def test_pop_last_lowers_next_free_key_but_popitem_does_not():
    array = Array.from_list(["a", "b", "c"])
    assert (array.pop_last(), array.append("x")) == ("c", 2)
    assert (array.popitem(), array.append("y")) == ((2, "x"), 3)


def test_removal_from_empty_array_returns_none_or_raises():
    assert Array().pop_last() is Array().shift() is None
    with pytest.raises(KeyError, match="empty"):
        Array().popitem()


def test_clear_resets_the_next_free_key():
    array = Array({7: 0})
    array.clear()
    assert array.append(1) == 0


def test_shift_and_unshift_renumber_only_int_keys():
    array = Array({5: "a", "k": "b", 9: "c"})
    assert (array.shift(), array.unshift("x", "y")) == ("a", 4)
    assert list(array.items()) == [(0, "x"), (1, "y"), ("k", "b"), (2, "c")]


def test_long_list_works_as_a_queue_at_both_ends():
    array, count = Array(), 100_000
    for number in range(count):
        array.unshift(number)
    for _ in range(count):
        array.append(array.shift())
    assert array.is_list()
    assert [array.shift() for _ in range(count)] == list(reversed(range(count)))


@pytest.mark.parametrize(("keys", "expected"), [([], True), ([0, 1], True), ([1, 0], False), ([1], False)])
def test_is_list_requires_consecutive_keys_from_zero(keys, expected):
    array = Array(dict.fromkeys([*keys, "deleted"]))
    del array["deleted"]
    assert array.is_list() is expected


def test_pointer_moves_in_both_directions_and_stays_past_end():
    array = Array({"a": 1, "b": 2})
    assert [array.current(), array.next(), array.next(), array.prev(), array.key()] == [
        1,
        2,
        False,
        False,
        None,
    ]
    assert [array.end(), array.prev(), array.key(), array.prev(), array.reset()] == [2, 1, "a", False, 1]


def test_pointer_advances_when_its_entry_is_deleted():
    array = Array.from_list([10, 11, 12])
    array.next()
    del array[1]
    assert array.current() == 12


def test_copy_has_its_own_pointer():
    array = Array.from_list([10, 11, 12])
    array.next()
    copy = array.copy()
    assert (copy.next(), array.current()) == (12, 11)


def test_pointer_past_end_selects_appended_entry_unless_write_separates_copy():
    array = Array.from_list([10])
    array.next()
    copy = array.copy()
    copy.append(11)
    array.append(11)
    assert (copy.current(), array.current()) == (10, 11)


def test_iterator_reads_snapshot():
    array, seen = Array.from_list([1, 2, 3]), []
    for key, value in array.items():
        array.clear()
        array["new"] = key
        seen.append(value)
    assert (seen, array) == ([1, 2, 3], {"new": 2})


def test_views_are_reversible():
    array = Array({"a": 1, "b": 2})
    assert [list(reversed(part)) for part in (array, array.values(), array.items(), Array())] == [
        ["b", "a"],
        [2, 1],
        [("b", 2), ("a", 1)],
        [],
    ]


def test_subclass_is_preserved_by_copies_but_not_by_children():
    class Rows(Array):
        pass

    rows = Rows.from_list([[1]])
    rows.title = "t"
    copy = rows.copy()
    rows[0].append(2)
    assert (type(copy), copy.title, copy, type(rows[0]), rows) == (Rows, "t", [[1]], Array, [[1, 2]])


def test_update_with_itself_keeps_children_live():
    array = Array({"rows": []})
    rows = array["rows"]
    array.update(array, extra=1)
    rows.append(2)
    assert array == {"rows": [2], "extra": 1}


def test_sizeof_includes_table():
    assert Array.from_list(range(1000)).__sizeof__() - Array().__sizeof__() in range(9000, 10_000)


def test_repr_of_cyclic_reference_terminates():
    reference = php.Ref([])
    reference.value["self"] = reference
    assert repr(reference) == "Ref(Array({'self': ...}))"
