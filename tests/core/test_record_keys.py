"""Tuples and UUIDs as keys: Python's equality and exact round trips, in every layout and hash mode."""

import collections
import itertools
import math
from collections import UserString
from decimal import Decimal
from fractions import Fraction
from uuid import UUID

import pytest

from tests.support import (
    BOXED_CAPACITY,
    FIELDS,
    LARGE_COUNT,
    RECORDS,
    IntSubclass,
    NamedPair,
    StrSubclass,
    UUIDSubclass,
    assert_matches_model,
    build_unboxed_table,
    copy_record,
    make_colliding_strings,
    run_python,
    save_and_load_table,
    to_typed_form,
)
from zhash import Counter, OrderedZHash
from zhash._core.diagnostics import check_invariants, get_layout_traits

COLLIDING_TUPLES = [(string, 0) for string in make_colliding_strings(100)]
# Each gives a key that equals a record, but is not one.
EQUAL_KEYS = {
    "named tuple": NamedPair(1, "a"),
    "named pair of ints": NamedPair(1, 0),
    "named tuple with the null key": NamedPair(math.nan, "a"),
    "Fraction field": (Fraction(1), "a"),
    "str subclass field": (1, StrSubclass("€" * 9)),
}
FOREIGN_KEYS = {
    "UserString field": (1, UserString("a")),
    "UUID subclass": UUIDSubclass(int=1),
    "UUID subclass field": (1, UUIDSubclass(int=1)),
}


def reserve_large_capacity(table):
    table.reserve(4 * BOXED_CAPACITY)
    return table


# Each takes a table, and returns one that has its items followed by any others.
TRANSITIONS = {
    "none": lambda table: table,
    "unbox": reserve_large_capacity,
    "load": lambda table: save_and_load_table(table, mmap=True),
    "collide": lambda table: reserve_large_capacity(table) | dict.fromkeys(COLLIDING_TUPLES, 0),
    "insert an object": lambda table: table | {frozenset(): 0},
}


def build_table_and_model(transition_name):
    model = {key: position for position, key in enumerate(RECORDS)}
    table = TRANSITIONS[transition_name](OrderedZHash((copy_record(key), model[key]) for key in model))
    return table, model | dict(table.items()[len(model) :])


for_each_transition = pytest.mark.parametrize("transition_name", TRANSITIONS)


@pytest.mark.parametrize(
    ("transition_name", "traits"),
    [
        ("none", {"boxed keys"}),
        ("unbox", {"unboxed keys", "arena", "own record hashes"}),
        ("load", {"file", "own record hashes"}),
        ("collide", {"keyed", "own record hashes"}),
    ],
)
def test_transition_reaches_its_layout(transition_name, traits):
    assert get_layout_traits(build_table_and_model(transition_name)[0]) >= traits


@for_each_transition
def test_lookups_agree_with_dict(transition_name):
    table, model = build_table_and_model(transition_name)
    keys = [*RECORDS, *FIELDS, *itertools.product(FIELDS, repeat=2)]
    expected = [model.get(key) for key in keys]
    assert [table.get(copy_record(key)) for key in keys] == expected
    assert [table.get(key) for key in table.prefetch(keys)] == expected
    assert table.get_many(keys, None) == expected
    assert_matches_model(table, model)


@for_each_transition
@pytest.mark.parametrize("use_set_many", [False, True])
def test_write_to_an_equal_record_keeps_the_first_key(transition_name, use_set_many):
    table, model = build_table_and_model(transition_name)
    table_copy, model_copy = table.copy(), model.copy()
    keys = list(itertools.product(FIELDS, repeat=2))[::-1]
    model.update(zip(keys, itertools.count()))
    if use_set_many:
        table.set_many(keys, range(len(keys)))
    else:
        table.update(zip(map(copy_record, keys), itertools.count()))
    assert_matches_model(table, model)
    assert_matches_model(table_copy, model_copy)


@for_each_transition
@pytest.mark.parametrize("key", (EQUAL_KEYS | FOREIGN_KEYS).values(), ids=EQUAL_KEYS | FOREIGN_KEYS)
def test_equal_object_finds_a_record_while_an_iterator_and_a_copy_are_live(transition_name, key):
    table, model = build_table_and_model(transition_name)
    table_copy, items = table.copy(), iter(table.items())
    first_item = next(items)
    assert table[key] == model[key]
    assert to_typed_form([first_item, *items]) == to_typed_form(list(model.items()))
    assert all(table.contains_many(model))
    assert_matches_model(table, model)
    assert_matches_model(table_copy, model)


@pytest.mark.parametrize("key", (EQUAL_KEYS | FOREIGN_KEYS).values(), ids=EQUAL_KEYS | FOREIGN_KEYS)
def test_record_finds_an_equal_object_which_keeps_its_identity(key):
    table, model = build_unboxed_table([("first", 0.5), key]), {("first", 0.5): 1000, key: 1001}
    for mapping in (table, model):
        mapping.update(dict.fromkeys(RECORDS, 0))
    assert_matches_model(table, model)
    assert table.keys()[1] is key


def test_only_a_foreign_field_copies_a_mapped_table():
    np = pytest.importorskip("numpy")
    table, model = build_table_and_model("load")
    numpy_keys = [(np.int64(1), np.str_("a")), (np.True_, np.bytes_(b"a")), (np.float32(0), "a")]
    for key in (*EQUAL_KEYS.values(), *numpy_keys, (1, (2, 3)), (np.int8(5), "absent")):
        assert table.get(key) == model.get(key)
    assert "file" in get_layout_traits(table)
    assert table[1, UserString("a")] == model[1, "a"]
    assert not get_layout_traits(table) & {"file", "own record hashes"}


@pytest.mark.parametrize("capacity", [0, 2 * BOXED_CAPACITY])
@pytest.mark.parametrize("other_field", ["a", Fraction(1, 3)], ids=["record", "object"])
def test_null_key_is_one_field_and_any_other_nan_is_distinct(capacity, other_field):
    np = pytest.importorskip("numpy")
    for stored_nan in (math.nan, np.nan):
        table, other_nan = OrderedZHash({(stored_nan, other_field): 0}), float("nan")
        table.reserve(capacity)
        table.add_many([(nan, other_field) for nan in (math.nan, np.nan, other_nan, other_nan, float("nan"))])
        table[NamedPair(np.nan, other_field)] += 1
        check_invariants(table)
        assert list(table.values()) == [3, 2, 1]
        assert table.to_dict()[stored_nan, other_field] == 3


@pytest.mark.parametrize("field", ["x" * 100, "x" * 300, 2**64, (1,)], ids=["shared", "long", "big", "tuple"])
def test_tuple_stays_boxed_if_it_is_not_a_record_or_would_grow(field):
    key = (0.5, field)
    assert build_unboxed_table([key]).keys()[0] is key


def test_colliding_uuids_do_not_form_a_long_chain():
    table = OrderedZHash()
    table.reserve(2 * BOXED_CAPACITY)
    table.update((UUID(int=number * (2**61 - 1)), 0) for number in range(2000))
    check_invariants(table)
    assert max(table.stats().chain_lengths) < 10


def test_large_table_of_uuids_supports_prefetch_batch_calls_and_joins():
    keys = [UUID(int=number * 3**70 % 2**128) for number in range(LARGE_COUNT + 500)]
    table = OrderedZHash(zip(keys[:LARGE_COUNT], itertools.count()))
    table.reserve(8 * BOXED_CAPACITY)  # prefetch() reads ahead from this capacity.
    expected = [*range(LARGE_COUNT), *[None] * 500]
    assert [table.get(key) for key in table.prefetch(keys)] == table.get_many(keys, None) == expected
    assert OrderedZHash.fromkeys(keys[::-1]).keys() - table.keys() == set(keys[LARGE_COUNT:])
    assert table.keys().index(keys[7]) == 7 and "boxed keys" not in get_layout_traits(table)


def test_counter_of_trigrams_matches_collections_counter():
    words = [f"w{number**2 % 1009 + number // 500}" for number in range(2 * LARGE_COUNT)]
    results = []
    for counter_class in (Counter, collections.Counter):
        left = counter_class(zip(words, words[1:], words[2:], strict=False))
        right = counter_class(zip(words[:5000], words[1:], words[2:], strict=False))
        results.append([list(result.items()) for result in (left + right, left - right, left & right)])
        results[-1].append(left.most_common(5))
        assert len(left) > BOXED_CAPACITY
    assert results[0] == results[1]


def test_uuid_module_is_imported_only_by_the_caller():
    source = """
import sys
from collections import UserString
from zhash import OrderedZHash
from zhash._core.diagnostics import get_layout_traits

UUID = type("UUID", (), {})
table = OrderedZHash({(1, "a"): 1, UUID(): 2, (UserString("a"),): 3})
print("uuid" in sys.modules)
import uuid

table = OrderedZHash({uuid.UUID(int=1): 1})
table.reserve(2**15)
print("unboxed keys" in get_layout_traits(table))
"""
    assert run_python(source).split() == ["False", "True"]


@pytest.mark.parametrize("capacity", [0, 2 * BOXED_CAPACITY])
def test_number_tuples_with_one_python_hash_form_no_long_chain(capacity):
    keys = [(3, 4), (0.5, 2**63), *itertools.product([-1, -2], repeat=10)]
    table = OrderedZHash()
    table.reserve(capacity)
    table.update((key, position) for position, key in enumerate(keys))
    for mapping in (table, save_and_load_table(table)):
        assert max(mapping.stats().chain_lengths) < 12
        equal_keys = [(3.0, Fraction(4)), (Decimal("0.5"), 2.0**63), (-1.0, *[IntSubclass(-1)] * 9), (3, 4)]
        assert mapping.get_many(equal_keys) == [0, 1, 2, 0]
        assert (Fraction(1, 3), 4) not in mapping and (True, 4) not in mapping
