"""Strings, UUIDs and tuples as values: when they are unboxed, and that every reader returns them exactly."""

import copy
import pickle
import sys
import weakref
from uuid import UUID

import pytest

from tests.allocation import assert_no_leak
from tests.support import (
    BOXED_CAPACITY,
    LARGE_COUNT,
    RECORDS,
    NamedPair,
    StrSubclass,
    UUIDSubclass,
    assert_matches_model,
    copy_record,
    make_record_value,
    to_typed_form,
)
from zhash import Counter, LRUCache, OrderedZHash, defaultdict, php
from zhash._core.diagnostics import check_invariants, get_layout_traits

ENTRY_COUNT = 300


def overwrite_until_swept(table, key):
    """A sweep examines every value, at least once in each len(table) writes."""
    for _ in range(len(table)):
        table[key] = 0


def build_table_and_model(make_value=make_record_value, make_key=int, table_class=OrderedZHash):
    table, model = table_class(), {}
    table.reserve(2 * BOXED_CAPACITY)
    for mapping in (table, model):
        for number in range(ENTRY_COUNT):
            mapping[make_key(number)] = make_value(number)
        overwrite_until_swept(mapping, make_key(0))
    assert "records" in get_layout_traits(table)
    return table, model


@pytest.mark.parametrize("table_class", [OrderedZHash, Counter, defaultdict])
@pytest.mark.parametrize("make_key", [int, str, make_record_value], ids=["packed", "strs", "records"])
def test_every_record_is_returned_exactly(table_class, make_key):
    table, model = build_table_and_model(
        lambda number: copy_record(RECORDS[number % len(RECORDS)]), make_key, table_class
    )
    assert_matches_model(table, model)


READERS = {
    "getitem": lambda table: [table[key] for key in table],
    "setdefault": lambda table: [table.setdefault(key) for key in table],
    "pop": lambda table: [table.pop(key) for key in list(table)],
    "popitem": lambda table: [table.popitem(last=False)[1] for _ in range(len(table))],
    "get_many": lambda table: table.get_many(list(table)),
    "slice": lambda table: table.values()[:],
    "reversed": lambda table: list(reversed(table.values()))[::-1],
    "to_dict": lambda table: table.to_dict().values(),
    "union": lambda table: (OrderedZHash({0: 0}) | table).values(),
    "set_many from itself": lambda table: table.set_many(table.keys(), table.values()) or table.values(),
    "deepcopy": lambda table: copy.deepcopy(table).values(),
    "pickle": lambda table: pickle.loads(pickle.dumps(table)).values(),
}


@pytest.mark.parametrize("read_values", READERS.values(), ids=READERS)
def test_reader_returns_unboxed_values(read_values):
    table, model = build_table_and_model()
    assert to_typed_form(list(read_values(table))) == to_typed_form(list(model.values()))
    check_invariants(table)


CHANGES = {
    "packed to narrow": lambda mapping: mapping.update({-1: 0}),
    "packed to wide": lambda mapping: mapping.update({(1, "x" * 20): 0}),
    "keyed": lambda mapping: mapping.update((number << 40, 0) for number in range(1, 200)),
    "grow": lambda mapping: mapping.update((-number, 0) for number in range(2 * BOXED_CAPACITY)),
    "shrink": lambda mapping: [mapping.pop(key) for key in list(mapping) if key % 50 != 1],
    "overwrite": lambda mapping: mapping.update((key, make_record_value(key + 1)) for key in list(mapping)),
    "clear": lambda mapping: mapping.clear(),
}


@pytest.mark.parametrize("is_shared", [False, True])
@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_unboxed_values_survive_a_change_of_layout(change, is_shared):
    table, model = build_table_and_model()
    copies = [(table.copy(), model.copy())] if is_shared else []
    change(table)
    change(model)
    check_invariants(table)
    assert repr(table.to_dict()) == repr(model)
    for table_copy, model_copy in copies:
        assert_matches_model(table_copy, model_copy)


def test_iterator_continues_while_overwrites_repack_the_arena():
    table, model = build_table_and_model()
    for _ in range(5):
        for mapping in (table, model):
            for key, value in mapping.items():
                mapping[key] = (key, repr(value)[-20:])
    assert_matches_model(table, model)


def test_sort_and_comparisons_read_unboxed_values():
    table, model = build_table_and_model(lambda number: (number * 7 % 100, f"v{number}"))
    del table[0], model[0]
    table.sort(by="value")
    assert_matches_model(table, dict(sorted(model.items(), key=lambda item: item[1])))
    assert table == model and table == OrderedZHash(model) and table.items() == model.items()
    assert (7.0, "v1") in table.values() and (1, NamedPair(7, "v1")) in table.items()


def test_add_many_concatenates_unboxed_strings():
    table, model = build_table_and_model(lambda number: f"v{number}")
    keys = list(model)[1:] * 3
    table.add_many(keys, ["!"] * len(keys))
    assert_matches_model(table, model | {key: model[key] + "!!!" for key in keys})


def test_value_that_the_caller_references_keeps_its_identity():
    values = [make_record_value(number) for number in range(ENTRY_COUNT)]
    table, _ = build_table_and_model(lambda number: values[number] if number % 7 else f"v{number}")
    assert all(table[number] is values[number] for number in range(ENTRY_COUNT) if number % 7)


def test_value_of_two_entries_stays_one_object():
    table, _ = build_table_and_model()
    table[1] = table[2] = make_record_value(5)
    overwrite_until_swept(table, 0)
    assert table[1] is table[2]


def test_value_is_unboxed_after_the_caller_releases_it():
    values = [make_record_value(number) for number in range(ENTRY_COUNT)]
    table = OrderedZHash(enumerate(values))
    table.reserve(2 * BOXED_CAPACITY)
    overwrite_until_swept(table, 0)
    assert "records" not in get_layout_traits(table)
    values.clear()
    overwrite_until_swept(table, 0)
    assert "boxed values" not in get_layout_traits(table)


def test_weakly_referenced_uuid_stays_alive():
    table, _ = build_table_and_model()
    table[1] = UUID(int=1)
    reference = weakref.ref(table[1])
    overwrite_until_swept(table, 0)
    assert reference() is table[1]


SHARED_TEXT = "x" * 100
BOXED_VALUE_MAKERS = {
    "str subclass": lambda: StrSubclass("value"),
    "named tuple": lambda: NamedPair(1, 2),
    "UUID subclass": lambda: UUIDSubclass(int=1),
    "long string": lambda: copy_record("x" * 257),
    "nested tuple": lambda: copy_record((1, (2, 3))),
    "NaN field": lambda: (1, float("nan")),
    "long shared field": lambda: (1, SHARED_TEXT),
}


@pytest.mark.parametrize("make_value", BOXED_VALUE_MAKERS.values(), ids=BOXED_VALUE_MAKERS)
def test_value_stays_boxed_if_it_is_not_a_record_or_would_grow(make_value):
    table, _ = build_table_and_model(lambda number: make_value() if number == 1 else f"v{number}")
    assert table[1] is table[1] and table[2] == "v2"


def test_small_table_keeps_every_value_boxed():
    table = OrderedZHash((number, f"v{number}") for number in range(BOXED_CAPACITY))
    assert "records" not in get_layout_traits(table)


@pytest.mark.parametrize("deletes", [False, True], ids=["overwrite", "delete and insert"])
def test_arena_stays_bounded(deletes):
    table, _ = build_table_and_model(make_key=lambda number: (number, "k" * 20))
    initial_size = sys.getsizeof(table)
    for number in range(60 * ENTRY_COUNT):  # The values total 3.6 MB.
        key = (number % ENTRY_COUNT, "k" * 20)
        if deletes:
            del table[key]
        table[key] = f"{number:200}"
    check_invariants(table)
    assert "records" in get_layout_traits(table)
    assert sys.getsizeof(table) < initial_size + 4 * 250 * ENTRY_COUNT


def test_unboxing_and_reading_leak_no_memory():
    def build_and_read():
        table = OrderedZHash((make_record_value(number), make_record_value(number)) for number in range(12))
        table.reserve(2 * BOXED_CAPACITY)
        overwrite_until_swept(table, "v0")
        assert "records" in get_layout_traits(table)
        return list((OrderedZHash(a=1) | table).items())

    assert_no_leak(build_and_read, repeats=10)


def test_cache_returns_and_evicts_unboxed_values():
    evicted = []
    cache = LRUCache(LARGE_COUNT, on_evict=lambda *item: evicted.append(item))
    for number in range(LARGE_COUNT + 100):
        cache[number, "key"] = (number, f"v{number}")
    assert "records" in get_layout_traits(cache)
    assert evicted == [((number, "key"), (number, f"v{number}")) for number in range(100)]
    assert all(cache[number, "key"] == (number, f"v{number}") for number in range(100, LARGE_COUNT + 100))
    check_invariants(cache)


def test_php_converts_a_table_with_unboxed_values():
    table, model = build_table_and_model(lambda number: (number, f"v{number}"))
    assert php.serialize(table) == php.serialize(model)
    assert php.Array(table) == php.Array(model)


def test_pydantic_serialises_unboxed_values():
    adapter = pytest.importorskip("pydantic").TypeAdapter
    table, model = build_table_and_model(lambda number: (UUID(int=number), f"v{number}"))
    assert adapter(OrderedZHash).dump_json(table) == adapter(dict).dump_json(model)
