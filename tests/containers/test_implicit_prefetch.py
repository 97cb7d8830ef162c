"""Calls that know their next keys give dict's results on tables that are large enough to prefetch."""

import collections
import operator
import random

import pytest

from tests.support import LARGE_COUNT, assert_matches_model, build_numbered_table, for_each_large_key_kind
from zhash import Counter, OrderedZHash, defaultdict

SET_OPERATIONS = [operator.sub, operator.and_, operator.or_, operator.xor, operator.le, operator.eq]


@for_each_large_key_kind
def test_lookups_inside_a_loop_over_the_table_match_dict(make_key):
    table = build_numbered_table(map(make_key, range(LARGE_COUNT)))
    model = table.to_dict()
    assert sorted(table, key=table.get, reverse=True) == list(reversed(model))
    for mapping in (table, model):
        first_key = next(iter(mapping))
        for key in reversed(mapping):
            mapping[key] += mapping[first_key] + (make_key(LARGE_COUNT) in mapping)
    assert_matches_model(table, model)


@for_each_large_key_kind
def test_key_that_was_just_found_is_missing_after_its_removal(make_key):
    table = build_numbered_table(map(make_key, range(LARGE_COUNT)))
    for number in [LARGE_COUNT - 1, 0, 1, 500, 501, 502, LARGE_COUNT - 2]:
        assert table.pop(make_key(number)) == 1000 + number
        assert make_key(number) not in table
    for number in range(600, LARGE_COUNT - 2):  # The table shrinks, which moves its entries.
        del table[make_key(number)]
        assert table.get(make_key(number)) is None
    key = next(reversed(table))
    table.clear()
    table["other"] = 0
    assert key not in table


def test_object_is_not_found_by_identity_after_its_hash_changes():
    class MutableKey:
        number = 1

        def __hash__(self):
            return self.number

    key = MutableKey()
    table = OrderedZHash({key: 0})
    key.number = 2
    assert [stored in table for stored in table] == [False]


@for_each_large_key_kind
def test_set_operations_and_equality_match_dict(make_key):
    numbers = list(range(LARGE_COUNT))
    left = {make_key(n): n for n in numbers}
    shifted = {make_key(n): n - (n % 50 == 0) for n in range(500, LARGE_COUNT + 700) if n % 999}
    random.Random(0).shuffle(numbers)
    for right in (shifted, {make_key(n): n for n in numbers}, {make_key(n): n for n in numbers[:50]}):
        tables = OrderedZHash(left), OrderedZHash(right)
        assert (tables[0] == tables[1]) == (tables[0] == right) == (left == right)
        for operation in SET_OPERATIONS:
            assert operation(tables[0].keys(), tables[1].keys()) == operation(left.keys(), right.keys())
        assert tables[1].items() - tables[0].items() == right.items() - left.items()
        assert set(right) - tables[0].keys() == right.keys() - left.keys()


def test_set_operations_keep_the_same_operand_as_dict():
    left, right = {1: 0, 2.0: 0, 3: 0}, {1.0: 0, 2: 0}
    for operation in SET_OPERATIONS[:4]:
        for first, second in [(left, right), (right, left)]:
            result = operation(OrderedZHash(first).keys(), OrderedZHash(second).keys())
            assert repr(sorted(result)) == repr(sorted(operation(first.keys(), second.keys())))


def test_difference_of_items_raises_for_an_unhashable_value_as_dict_does():
    with pytest.raises(TypeError, match="unhashable"):
        OrderedZHash(a=[]).items() - OrderedZHash(a=[]).items()


@for_each_large_key_kind
def test_constructors_that_read_ahead_match_the_standard_library(make_key):
    numbers = [*range(LARGE_COUNT), *range(0, LARGE_COUNT + 90, 7)]
    keys = list(map(make_key, numbers))
    assert_matches_model(Counter(key for key in keys), collections.Counter(keys))
    assert_matches_model(defaultdict.fromkeys(iter(keys), 0), dict.fromkeys(keys, 0))
    groups = defaultdict(list, zip(keys, numbers, strict=True))
    assert_matches_model(groups, dict(zip(keys, numbers, strict=True)))
    assert groups.default_factory is list


def test_counter_hashes_a_mutable_item_before_the_iterator_changes_it():
    class MutableKey:
        def __hash__(self):
            return self.number

    def generate_keys():
        key = MutableKey()
        for key.number in (1, 2, 1):
            yield from (0, key)

    assert list(Counter(generate_keys()).values()) == list(collections.Counter(generate_keys()).values())


def test_counter_does_not_read_an_iterator_after_its_end():
    class ResumingIterator:
        items = iter([1, 1, None, 2, None])

        def __iter__(self):
            return self

        def __next__(self):
            if (item := next(self.items)) is None:
                raise StopIteration
            return item

    assert Counter(ResumingIterator()) == {1: 2}


def test_update_lets_an_iterator_see_each_earlier_item():
    counts = Counter(range(LARGE_COUNT))
    counts.update(counts[0] * 0 for _ in range(3))
    counts.update(-counts[0] if n % 2 else 0 for n in range(4))
    assert (counts[0], counts[-5], counts[-6]) == (6, 1, 1)
