"""Key equality, hashing, collision handling and the next free integer key."""

import enum
import itertools
import pickle
import string
from collections import Counter, UserString
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.support import (
    BOXED_CAPACITY,
    EDGE_INTS,
    IntSubclass,
    StrSubclass,
    assert_matches_model,
    build_numbered_table,
    build_unboxed_table,
    copy_strings_unhashed,
    for_each_layout,
    make_colliding_strings,
)
from zhash import OrderedZHash, djbx33a
from zhash._core.diagnostics import get_layout_traits


def get_max_chain_length(table):
    return max(table.stats().chain_lengths)


@pytest.mark.parametrize(("data", "expected"), [("foo", 0x800000000B887389), ("", 2**63 + 5381)])
def test_djbx33a_matches_php(data, expected):
    assert djbx33a(data) == expected


@given(st.binary())
def test_djbx33a_reads_bytes_as_signed(data):
    expected = 5381
    for byte in memoryview(data).cast("b"):
        expected = (expected * 33 + byte) % 2**64
    assert djbx33a(data) == djbx33a(bytearray(data)) == expected | 2**63


def test_djbx33a_encodes_a_str_as_utf8():
    assert djbx33a("é€") == djbx33a(StrSubclass("é€")) == djbx33a("é€".encode())


def test_djbx33a_rejects_an_int():
    with pytest.raises(TypeError):
        djbx33a(3)


@pytest.mark.parametrize("length", [*range(19), 24, 25, 40])
@pytest.mark.parametrize("build_table", [build_numbered_table, build_unboxed_table])
def test_unhashed_strings_are_assigned_slots_by_djbx33a(build_table, length):
    words = dict.fromkeys((string.ascii_letters * 2)[n:][:size] for n in range(30) for size in (3, length))
    stats = build_table(copy_strings_unhashed(words)).stats()
    slot_count = sum(stats.chain_lengths.values())
    assert stats.string_hash == "djbx33a"
    assert Counter(Counter(djbx33a(word) % slot_count for word in words).values()) == {
        length: count for length, count in stats.chain_lengths.items() if length
    }


@for_each_layout
def test_equal_numbers_share_an_entry_that_keeps_the_first_key(build_table):
    ones = [1, 1.0, True, Fraction(1), Decimal(1), 1 + 0j, IntSubclass(1), enum.IntEnum("Digit", "ONE").ONE]
    for first, second in itertools.permutations(ones, 2):
        table, model = build_table(), build_table().to_dict()
        for mapping in (table, model):
            mapping[first], mapping[second], mapping["1"] = "first", "second", "text"
        assert_matches_model(table, model)


def test_numpy_scalars_match_equal_builtin_keys():
    np = pytest.importorskip("numpy")
    table = OrderedZHash({1: "int", "a": "str", 0.5: "float"})
    assert [table[key] for key in (np.int64(1), np.str_("a"), np.float32(0.5))] == ["int", "str", "float"]


@given(
    st.integers(-(2**65), 2**65)
    | st.sampled_from(EDGE_INTS)
    | st.floats(allow_nan=False, allow_infinity=False)
)
@example(-(2.0**61))
@example(5e-324)
def test_number_matches_an_equal_fraction(number):
    assert Fraction(number) in OrderedZHash({number: None})
    assert Fraction(number) in build_unboxed_table([number])
    assert number in OrderedZHash({Fraction(number): None})


@pytest.mark.parametrize("build_table", [OrderedZHash.fromkeys, build_unboxed_table])
def test_ints_with_equal_python_hashes_are_distinct_keys(build_table):
    keys = [-1, -2, *range(0, 2**64, 2**61 - 1)]
    assert list(build_table(keys)) == keys


def test_nan_is_found_by_identity():
    nan = float("nan")
    table = build_unboxed_table([nan, float("nan"), nan])
    assert len(table) == 2 and nan in table and float("nan") not in table


@pytest.mark.parametrize("length", [1, 7, 8, 9, 15, 16, 17, 40])
@pytest.mark.parametrize("character", ["b", "\0", "é", "€", "😀"])
def test_strings_that_differ_in_one_character_are_distinct_keys(length, character):
    def make_words():
        return ["a" * n + character + "a" * (length - n - 1) for n in range(length)]

    table = OrderedZHash(zip(make_words(), range(length), strict=True))
    assert [table[word] for word in make_words()] == list(range(length))
    assert "a" * length not in table


@pytest.mark.parametrize("foreign_type", [StrSubclass, UserString])
def test_str_lookup_matches_an_equal_foreign_key(foreign_type):
    assert OrderedZHash({foreign_type("a"): 1})["a"] == 1


def test_eq_is_called_only_on_keys_with_the_same_hash():
    class UncomparableKey:
        def __init__(self, hash_value):
            self.hash_value = hash_value

        def __hash__(self):
            return self.hash_value

        def __eq__(self, other):
            raise AssertionError("compared")

    keys = [UncomparableKey(n << 28) for n in range(40_000)]  # Some share the 26 hash bits of a Bucket.
    assert all(OrderedZHash.fromkeys(keys).contains_many(keys))


BULK_BUILDERS = {
    "fromkeys": OrderedZHash.fromkeys,
    "dict": lambda keys: OrderedZHash(dict.fromkeys(keys)),
    "set_many": lambda keys: build_with_method(OrderedZHash.set_many, keys, keys),
    "add_many": lambda keys: build_with_method(OrderedZHash.add_many, keys),
    "factorize": lambda keys: build_with_method(OrderedZHash.factorize, keys),
}


def build_with_method(method, *arguments):
    table = OrderedZHash()
    method(table, *arguments)
    return table


@pytest.mark.parametrize("build_table", BULK_BUILDERS.values(), ids=BULK_BUILDERS)
def test_colliding_strings_switch_the_table_to_the_keyed_hash(build_table):
    words = make_colliding_strings(256)
    table = build_table(words * 2)
    assert list(table) == words
    assert table.stats().string_hash == "python"
    assert get_max_chain_length(table) < 16


def test_colliding_strings_in_a_large_table_stay_unboxed():
    words = [f"word{n}" for n in range(BOXED_CAPACITY)] + make_colliding_strings(256)
    table = build_numbered_table(words)
    assert list(table) == words and all(table.contains_many(words))
    assert get_layout_traits(table) == {"wide", "unboxed keys", "unboxed values", "keyed", "siphash"}
    assert get_max_chain_length(table) < 16


def test_collisions_caused_by_shrinking_enable_the_keyed_hash():
    remaining_keys = range(2**20, 2**20 + 256 * 60, 256)
    table = OrderedZHash.fromkeys([*range(-8000, 0), *remaining_keys])
    assert "keyed" not in get_layout_traits(table)
    while len(table) > len(remaining_keys):
        table.popitem(last=False)
    assert list(table) == list(remaining_keys)
    assert "keyed" in get_layout_traits(table) and get_max_chain_length(table) < 16


@pytest.mark.parametrize("keys", [range(10**6, 10**6 + 50_000), range(0, -150_000, -3)])
def test_evenly_spaced_ints_keep_the_identity_hash(keys):
    table = OrderedZHash.fromkeys(keys)
    assert "keyed" not in get_layout_traits(table) and get_max_chain_length(table) <= 2


@pytest.mark.parametrize("shift", [4, 6, 20, 32, 48])
def test_ints_that_differ_in_high_bits_have_short_chains(shift):
    assert get_max_chain_length(OrderedZHash.fromkeys(n << shift for n in range(10_000))) < 16


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ([], 0),
        (["5", 7.0, IntSubclass(8)], 0),
        ([-5, -(2**70)], 0),
        ([5, 2], 6),
        ([0.0, True], 2),
        ([2**63 - 1], 2**63),
        ([2**63 + 5], 2**63 + 6),
        ([2**64 - 1, 2**64 - 2], 2**64),
        ([2**70, 2**65, 3], 2**70 + 1),
    ],
)
def test_append_uses_the_next_free_key(keys, expected):
    table = OrderedZHash.fromkeys(keys)
    assert [table.append("a"), table.append("b")] == [expected, expected + 1]
    assert_matches_model(table, dict.fromkeys(keys) | {expected: "a", expected + 1: "b"})


@pytest.mark.parametrize("max_key", [9, 2**70])
def test_only_clear_resets_the_next_free_key(max_key):
    table = OrderedZHash({max_key: None})
    table.popitem()
    table.update(OrderedZHash(a=1))
    assert table.append(None) == max_key + 1
    table.clear()
    assert table.append(None) == 0


@pytest.mark.parametrize("max_key", [9, 2**70])
def test_update_does_not_copy_the_next_free_key_of_its_source(max_key):
    # An empty table shares the source's storage, but deleted keys must not affect its next free key.
    source, table = OrderedZHash({2: None, max_key: None}), OrderedZHash()
    del source[max_key]
    table.update(source)
    assert table.append(None) == 3


def copy_by_pickling(key):
    return pickle.loads(pickle.dumps(key))


@pytest.mark.parametrize(
    "keys",
    [
        [(-1, "a"), (-2, "a"), (-1.0, "a"), (-2.0, StrSubclass("a"))],
        [(0,), (2**61 - 1,), (2**122 - 1,), (0.0,), (-0.0,), (False,), ("",), (b"",), ((0,),)],
        [0.5, 2.0**60, 2**60, 2.0**-62, b"", 0.0, "", b"abc", b"abd"],
        [(float("nan"),), (1000, b"xy", "café"), (1000, b"xy", "café", None)],
    ],
)
def test_keys_are_matched_by_equality_rather_than_identity_or_hash(keys):
    table, model = OrderedZHash(), {}
    for position, key in enumerate(keys + copy_by_pickling(keys)):
        table[key] = model[key] = position
    assert_matches_model(table, model)
    lookup_keys = copy_by_pickling(keys)
    assert table.get_many(lookup_keys, None) == [model.get(key) for key in lookup_keys]


def test_tuples_of_different_lengths_are_distinct_despite_equal_hash_bits():
    # At this count, dozens of pairs of keys share the 26 hash bits of a Bucket.
    table = OrderedZHash.fromkeys((n,) for n in range(100_000))
    assert not any((n, None) in table for n in range(100_000))
