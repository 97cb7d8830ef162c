"""Unboxed ints and short strings are returned in pooled objects, whose reuse must not be observable."""

import sys

import pytest

from tests.support import EDGE_INTS, build_unboxed_table, copy_strings_unhashed

NUMBERS = [*EDGE_INTS, *range(-8, 0), *range(250, 260), *range(1020, 1030)] * 3


@pytest.fixture
def table():
    table = build_unboxed_table([])
    table.update(enumerate(NUMBERS))
    return table


def test_referenced_ints_are_not_reused(table):
    for stride in range(1, 10):
        retained_values = [value for key, value in table.items() if key % stride == 0]
        assert sum(table.values()) == sum(NUMBERS)
        assert retained_values == NUMBERS[::stride]


def test_pooled_ints_behave_like_new_ints(table):
    def get_properties(number):
        return (
            repr(number),
            hash(number),
            number.bit_length(),
            number + 1,
            -number,
            number.to_bytes(9, signed=True),
        )

    assert list(map(get_properties, table.values())) == list(map(get_properties, NUMBERS))
    assert list(map(sys.getsizeof, table.values())) == list(map(sys.getsizeof, NUMBERS))


def test_small_ints_are_the_cpython_singletons():
    assert list(map(id, build_unboxed_table(range(-5, 257)))) == list(map(id, range(-5, 257)))


def test_int_referenced_only_by_another_table_is_not_reused(table):
    boxed_table = type(table)(zip(table.values(), table.values(), strict=True))
    assert sum(table.values()) == sum(NUMBERS)
    assert boxed_table == {number: number for number in NUMBERS}


def test_pooled_strings_behave_like_new_strings_after_hashing_and_interning():
    def get_properties(word):
        return (
            hash(word),
            len(word),
            word.encode(),
            word + "!",
            sys.getsizeof(word),
            {word: 1}[word[::-1][::-1]],
        )

    words = [f"{n:x>{2 + n * 7 % 15}}" for n in range(100)]
    table = build_unboxed_table(copy_strings_unhashed(words))
    for stride in range(1, 10):
        assert [word for n, word in enumerate(table) if n % stride == 0] == words[::stride]
        assert list(map(get_properties, table)) == list(map(get_properties, words))
        assert all(map(sys.intern, table))
    assert [sys.intern(word) for word in copy_strings_unhashed(words)] == words
