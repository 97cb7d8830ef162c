"""Unboxed keys, which a large table stores without their objects, behave as dict keys do."""

import datetime
import enum
import math
import sys
import uuid
from collections import UserString, namedtuple
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import (
    BOXED_CAPACITY,
    LAYOUT_BUILDERS,
    StrSubclass,
    assert_matches_model,
    build_numbered_table,
    build_unboxed_table,
    copy_strings_unhashed,
    save_and_load_table,
)
from zhash import OrderedZHash
from zhash._core.diagnostics import check_invariants, get_layout_traits

int64s = st.integers(-(2**63), 2**63 - 1)
unboxable_keys = st.one_of(
    st.text(st.characters(codec=None), max_size=40),
    st.text("ab\0\x7f\x80\xff", max_size=20),
    st.binary(max_size=20),
    st.tuples(int64s, int64s),
    st.integers(-(2**63), 2**64 - 1),
    st.floats(allow_nan=False),
    st.sampled_from([None, False, True]),
)
KEY_FACTORIES = {
    "words": lambda n: f"w{n}",
    "non-Latin words": lambda n: f"слово{n}",
    "UUIDs": lambda n: str(uuid.UUID(int=n)),
    "digests": lambda n: n.to_bytes(16),
    "pairs": lambda n: (n, -n),
    "floats": lambda n: n + 0.5,
    "unsigned": lambda n: 2**63 + n,
}


@given(st.lists(unboxable_keys), st.lists(unboxable_keys))
def test_unboxed_keys_keep_their_types_and_match_dict_lookups(stored_keys, lookup_keys):
    table, model = build_unboxed_table(copy_strings_unhashed(["seed"])), {"seed": 1000}
    for value, key in enumerate(stored_keys):
        table[key] = model[key] = value
    assert "boxed keys" not in get_layout_traits(table)
    assert_matches_model(table, model)
    assert [table.get(key) for key in stored_keys + lookup_keys] == [
        model.get(key) for key in stored_keys + lookup_keys
    ]


@given(st.lists(unboxable_keys))
def test_unboxing_preserves_keys(keys):
    assert_matches_model(
        build_unboxed_table(copy_strings_unhashed(["seed"]) + keys),
        build_numbered_table(["seed", *keys]).to_dict(),
    )


@pytest.mark.parametrize("make_key", KEY_FACTORIES.values(), ids=KEY_FACTORIES)
def test_growth_releases_key_objects_without_changing_a_copy(make_key):
    keys = list(map(make_key, range(BOXED_CAPACITY + 1)))
    initial_refcount = sys.getrefcount(keys[1000])
    table = build_numbered_table(keys[:-1])
    table_copy = table.copy()
    table[keys[-1]] = 0
    assert "boxed keys" not in get_layout_traits(table) and "unboxed keys" not in get_layout_traits(
        table_copy
    )
    assert list(table) == keys and list(table_copy) == keys[:-1]
    del table_copy
    final_refcount = sys.getrefcount(keys[1000])
    assert final_refcount == initial_refcount
    assert all(table.contains_many(list(map(make_key, range(len(keys))))))
    check_invariants(table)


def test_hashed_strings_stay_boxed_up_to_262144_entries():
    keys = list(dict.fromkeys(map(KEY_FACTORIES["words"], range(2**18 + 1))))
    table = build_numbered_table(keys[:-1])
    assert get_layout_traits(table) >= {"python", "boxed keys"} and table.keys()[5] is keys[5]
    table[keys[-1]] = 0
    assert get_layout_traits(table) == {"wide", "djbx33a", "unboxed keys", "unboxed values"}
    assert list(table) == keys and table[keys[5]] == 1005


def test_one_hashed_string_does_not_select_the_python_hash():
    table = OrderedZHash(a=1)
    for word in copy_strings_unhashed(map(KEY_FACTORIES["words"], range(100))):
        table[word] = table.get(word, 0) + 1
    assert table.stats().string_hash == "djbx33a"


@pytest.mark.parametrize(
    ("count", "expected_trait"), [(10, "boxed keys"), (BOXED_CAPACITY + 1, "unboxed keys")]
)
def test_unhashed_lookups_switch_to_djbx33a_unless_storage_is_shared(count, expected_trait):
    model = dict.fromkeys(map(KEY_FACTORIES["words"], range(count)), 1000)
    table, lookup_keys = OrderedZHash(model), (list(model) * 100)[:5000]
    table_copy, key_iterator = table.copy(), iter(table)
    assert all(table[word] for word in copy_strings_unhashed(lookup_keys))
    assert table.stats().shared and "python" in get_layout_traits(table)
    del table_copy
    assert all(
        table[unhashed_key]
        for hashed_key, unhashed_key in zip(lookup_keys, copy_strings_unhashed(lookup_keys), strict=True)
        if all(map(table.get, [hashed_key] * 9))
    )
    assert "python" in get_layout_traits(table)
    assert all(table[word] for word in copy_strings_unhashed(lookup_keys))
    assert get_layout_traits(table) >= {"djbx33a", expected_trait} and list(key_iterator) == list(model)
    assert_matches_model(table, model)


def test_very_long_strings_stay_boxed():
    key = "x" * 1000 + str(id(0))
    table = build_unboxed_table(copy_strings_unhashed(["seed"]))
    table[key] = 1
    assert table.keys()[-1] is key and table[copy_strings_unhashed([key])[0]] == 1


def test_none_and_nan_keys_keep_an_int_table_narrow():
    table = build_unboxed_table([5, None, 7, math.nan])
    assert get_layout_traits(table) >= {"narrow", "unboxed keys"}
    assert table.keys()[3] is math.nan and table[None] == 1001 and float("nan") not in table


@pytest.mark.parametrize("oldest_first", [True, False])
def test_arena_size_is_bounded_under_repeated_insert_and_delete(oldest_first):
    table = build_unboxed_table(f"{n:100}" for n in range(BOXED_CAPACITY // 2))
    assert "arena" in get_layout_traits(table)
    initial_size = sys.getsizeof(table)
    for n in range(10**6, 10**6 + 100_000):
        table.popitem(last=not oldest_first)
        table[f"{n:100}"] = n
    assert sys.getsizeof(table) < 2 * initial_size
    check_invariants(table)
    while len(table) > 3:
        table.popitem()
    assert sys.getsizeof(table) < 5000


Point = namedtuple("Point", "x y")


@pytest.mark.parametrize("equal_tuple", [(1.0, 2), (True, Fraction(2)), Point(1, 2)], ids=repr)
def test_int_pair_and_equal_tuple_are_the_same_key(equal_tuple):
    for first, second in ((1, 2), equal_tuple), (equal_tuple, (1, 2)):
        table = build_unboxed_table([first, second])
        assert_matches_model(table, {first: 1001})


class Colour(enum.StrEnum):
    RED = "red"


def generate_common_keys():
    yield from [
        StrSubclass("red"),
        Colour.RED,
        type("Data", (bytes,), {})(b"red"),
        1.0,
        Fraction(1),
        Decimal(1),
        None,
    ]
    yield from [object(), (1, "a"), frozenset(), datetime.date(2020, 1, 1), uuid.UUID(int=1), 2**70]
    np, pd = pytest.importorskip("numpy"), pytest.importorskip("pandas")
    yield from [
        np.str_("red"),
        np.bytes_(b"red"),
        np.int64(1),
        np.float32(1),
        np.True_,
        np.nan,
        pd.NA,
        pd.NaT,
        pd.Timestamp(0),
        pd.Timedelta(0),
        pd.Period("2020"),
        pd.Interval(0, 1),
    ]


@pytest.mark.parametrize(
    "build_table",
    [
        build_numbered_table,
        build_unboxed_table,
        lambda keys: save_and_load_table(build_numbered_table(keys), mmap=True),
    ],
)
def test_lookups_by_common_types_neither_rehash_nor_copy(build_table):
    table = build_table([*copy_strings_unhashed(["red", b"red"]), 1, None])
    table_copy, model, traits = table.copy(), table.to_dict(), get_layout_traits(table)
    assert "djbx33a" in traits
    for key in generate_common_keys():
        assert table.get(key) == model.get(key)
        assert table.stats().shared and get_layout_traits(table) == traits, key
    assert table_copy == model


@pytest.mark.parametrize("name", ["datetime64[ns, UTC]", "interval[int64, right]", "int64[pyarrow]"])
def test_pandas_dtype_matches_the_same_string_as_in_dict(name):
    pytest.importorskip("pyarrow")
    dtype = pytest.importorskip("pandas").api.types.pandas_dtype(name)
    assert {name: 1000}[dtype] == build_unboxed_table(copy_strings_unhashed([name]))[dtype]


def test_inserting_common_types_keeps_the_djbx33a_hash():
    table, model = build_unboxed_table(copy_strings_unhashed(["seed"])), {"seed": 1000}
    for key in [*generate_common_keys(), "red", b"red", "blue"]:
        table[key] = model[key] = len(model)
    assert_matches_model(table, model)
    assert "djbx33a" in get_layout_traits(table)


class CaseInsensitiveStr(str):
    def __hash__(self):
        return hash(self.lower())

    def __eq__(self, other):
        return self.lower() == other


class EqualToNone:
    def __hash__(self):
        return hash(None)

    def __eq__(self, other):
        return other is None or other is self


FOREIGN_KEY_PAIRS = [
    (UserString("red"), "red"),
    (CaseInsensitiveStr("RED"), "red"),
    (UserString("€" * 30), "€" * 30),
    (memoryview(b"red"), b"red"),
    (EqualToNone(), None),
]
for_each_foreign_key = pytest.mark.parametrize(
    ("foreign_key", "builtin_key"), FOREIGN_KEY_PAIRS, ids=lambda key: type(key).__name__
)


@for_each_foreign_key
@pytest.mark.parametrize("layout_name", ["strs with holes", "unboxed strs", "file", "packed"])
def test_foreign_key_lookup_finds_equal_key_without_changing_copies(layout_name, foreign_key, builtin_key):
    table = LAYOUT_BUILDERS[layout_name]()
    table[builtin_key] = "found"
    table_copy = table.copy()
    traits = get_layout_traits(table_copy)
    assert table[foreign_key] == "found"
    assert_matches_model(table, table_copy)
    assert get_layout_traits(table_copy) == traits


@for_each_foreign_key
@pytest.mark.parametrize("insert_position", [0, 7, 8, BOXED_CAPACITY])
def test_foreign_key_is_found_by_equal_key_after_growth(foreign_key, builtin_key, insert_position):
    words = [f"w{n}" for n in range(BOXED_CAPACITY + 10)]
    table = build_numbered_table(words[:insert_position])
    table[foreign_key] = "found"
    table.update(zip(words[insert_position:], words[insert_position:], strict=True))
    assert table[builtin_key] == "found"
    check_invariants(table)


def test_object_first_key_does_not_prevent_unboxing():
    table = build_numbered_table([(1, "a"), *map(KEY_FACTORIES["words"], range(BOXED_CAPACITY + 1))])
    assert get_layout_traits(table) >= {"djbx33a", "unboxed keys"}


@pytest.mark.parametrize("source_type", [dict, list, iter, OrderedZHash], ids=lambda cls: cls.__name__)
def test_large_update_matches_dict_and_keeps_pairs_before_an_error(source_type):
    pairs = [(f"w{n * 7 % 20_000}" if n % 997 else (n, "odd"), n) for n in range(25_000)]
    table, model = OrderedZHash(z=0), {"z": 0}
    table.update(source_type(pairs))
    model.update(source_type(pairs))
    assert_matches_model(table, model)
    assert_matches_model(OrderedZHash(source_type(pairs)), dict(pairs))
    assert list(OrderedZHash.fromkeys(key for key, _ in pairs)) == list(dict(pairs))
    for invalid_pair, error in (([], 0), TypeError), ((1, 2, 3), ValueError):
        with pytest.raises(error):
            table.update([(error.__name__, 1), invalid_pair])
        assert table.popitem() == (error.__name__, 1)


def test_generator_observes_each_insert_during_a_large_update():
    table = build_numbered_table(range(BOXED_CAPACITY + 1))
    table.update((str(n), len(table)) for n in range(100))
    assert table.values()[-100:] == list(range(BOXED_CAPACITY + 1, BOXED_CAPACITY + 101))
