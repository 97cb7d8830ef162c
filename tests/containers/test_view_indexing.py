"""Indexing and slicing of views, with list as the test oracle."""

import random
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import LAYOUT_BUILDERS, add_holes, build_numbered_table, for_each_layout
from zhash import OrderedZHash

slice_bounds = st.none() | st.integers(-20, 20) | st.sampled_from([2**70, -(2**70)])


@for_each_layout
@pytest.mark.parametrize("view_name", ["keys", "values", "items"])
def test_positive_and_negative_indices_match_list(build_table, view_name):
    view = getattr(build_table(), view_name)()
    assert [view[index] for index in range(-len(view), len(view))] == list(view) * 2


@given(
    st.sampled_from([OrderedZHash, *LAYOUT_BUILDERS.values()]),
    slice_bounds,
    slice_bounds,
    slice_bounds.filter(lambda step: step != 0),
)
def test_slice_matches_list_slice(build_table, start, stop, step):
    table = build_table()
    for view in (table.keys(), table.values(), table.items()):
        assert view[start:stop:step] == list(view)[start:stop:step]


@pytest.mark.parametrize(
    ("index", "error"),
    [
        (2, IndexError),
        (-3, IndexError),
        (2**70, IndexError),
        ("a", TypeError),
        (0.0, TypeError),
        (slice("a"), TypeError),
        (slice(None, None, 0), ValueError),
    ],
)
def test_invalid_index_raises_as_in_list(index, error):
    with pytest.raises(error):
        OrderedZHash(a=1, b=2).keys()[index]


def test_random_choice_accepts_a_view():
    table = LAYOUT_BUILDERS["strs with holes"]()
    assert random.Random(1).choice(table.items()) == random.Random(1).choice(list(table.items()))


@pytest.mark.parametrize("first_key", [0, 1000], ids=["packed", "hashed"])
@pytest.mark.parametrize("size", [6, 60, 700])
def test_indices_stay_valid_across_inserts_moves_and_deletes(first_key, size):
    generator = random.Random(size)
    keys = list(range(first_key, first_key + size))
    table = build_numbered_table(keys)
    for weights in [(4, 1, 0, 1), (3, 2, 3, 1), (0, 3, 1, 1)]:
        for action in generator.choices(["add", "evict", "move", "evict oldest"], weights, k=6 * size + 100):
            if action == "add" or not keys:
                keys.append(table.append(None))
            index = 0 if action == "evict oldest" else generator.randrange(len(keys))
            assert table.keys()[index] == keys[index]
            if action == "move":
                last = generator.random() < 0.5
                table.move_to_end(keys[index], last)
                keys.insert(len(keys) if last else 0, keys.pop(index))
            elif action != "add":
                del table[keys.pop(index)]
        assert table.keys()[:] == keys


def test_copies_are_indexed_independently():
    table = add_holes(build_numbered_table(range(200)))
    keys = table.keys()[:]
    copied = table.copy()
    del copied[keys[5]], table[keys[90]]
    assert (copied.keys()[:], table.keys()[:]) == (keys[:5] + keys[6:], keys[:90] + keys[91:])


def test_rank_index_is_built_only_when_table_with_holes_is_indexed():
    table = build_numbered_table(range(1000))
    size = sys.getsizeof(table)
    assert table.keys()[500] == 500
    del table[3]
    assert sys.getsizeof(table) == size
    assert table.keys()[500] == 501
    assert size < sys.getsizeof(table) < size + 1000
