"""Random operation sequences on an OrderedSet, with set as the model of members and dict of order."""

import copy
import operator
import random

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from tests.ordered_set.support import (
    COMPARISONS,
    ITERABLE_FACTORIES,
    LAYOUT_BUILDERS,
    OPERATIONS,
    PREDICATE_NAMES,
    SET_FACTORIES,
    assert_has_keys,
    compute_expected_keys,
    for_each_layout,
)
from tests.support import BOXED_CAPACITY, any_key, capture_outcome
from zhash import OrderedSet

key_lists = st.lists(any_key, max_size=5)


class SetMachine(RuleBasedStateMachine):
    @initialize(layout=st.sampled_from([None, *LAYOUT_BUILDERS]))
    def create_set(self, layout):
        self.subject = LAYOUT_BUILDERS[layout]() if layout else OrderedSet()
        self.model = dict.fromkeys(self.subject)
        self.copies = []

    def mix_with_members(self, new_keys, step):
        return [*new_keys, *list(self.model)[::step]]

    @rule(key=any_key)
    def add_key(self, key):
        assert (key in self.subject) == (key in self.model)
        self.subject.add(key)
        self.model.setdefault(key)

    @rule(key=any_key)
    def remove_key(self, key):
        assert capture_outcome(self.subject.remove, key) == capture_outcome(self.model.pop, key)

    @rule()
    def pop_key(self):
        assert capture_outcome(self.subject.pop) == capture_outcome(lambda: self.model.popitem()[0])

    @rule(position=st.integers(-3, 20))
    def discard_by_position(self, position):
        if -len(self.model) <= position < len(self.model):
            key = list(self.model)[position]
            assert self.subject.index(self.subject[position]) == position % len(self.model)
            self.subject.discard(key)
            del self.model[key]

    @rule(new_keys=key_lists)
    def add_many(self, new_keys):
        rows = self.mix_with_members(new_keys * 2, 7)
        expected_mask = []
        for key in rows:
            expected_mask.append(key not in self.model)
            self.model.setdefault(key)
        assert self.subject.add_many(rows) == expected_mask

    @rule(
        name=st.sampled_from(list(OPERATIONS)),
        kind=st.sampled_from(list(ITERABLE_FACTORIES)),
        new_keys=key_lists,
        step=st.sampled_from([1, -1, 2, -30]),
    )
    def apply_operation(self, name, kind, new_keys, step):
        rows = self.mix_with_members(new_keys, step)
        make_operand = ITERABLE_FACTORIES[kind]
        expected_keys = compute_expected_keys(name, self.model, list(make_operand(rows)))
        assert_has_keys(getattr(self.subject, name)(make_operand(rows)), expected_keys)
        getattr(self.subject, OPERATIONS[name][2])(make_operand(rows))
        self.model = dict.fromkeys(expected_keys)

    @rule(kind=st.sampled_from(list(SET_FACTORIES)), new_keys=key_lists, step=st.sampled_from([1, -1, 2]))
    def compare_with_operand(self, kind, new_keys, step):
        rows = self.mix_with_members(new_keys, step)
        operand = SET_FACTORIES[kind](rows)
        for comparison in COMPARISONS:
            assert comparison(self.subject, operand) == comparison(set(self.model), set(rows))
        for name in PREDICATE_NAMES:
            assert getattr(self.subject, name)(operand) == getattr(set(self.model), name)(rows)

    @rule(copy_set=st.sampled_from([OrderedSet, OrderedSet.copy, copy.copy]))
    def take_copy(self, copy_set):
        self.copies = [*self.copies[-1:], (copy_set(self.subject), list(self.model))]

    @rule(capacity=st.sampled_from([64, 2 * BOXED_CAPACITY]))
    def reserve_capacity(self, capacity):
        self.subject.reserve(capacity)

    @invariant()
    def check_sets_match_models(self):
        for ordered_set, model in (self.subject, self.model), *self.copies:
            assert_has_keys(ordered_set, model)


TestSetMachine = SetMachine.TestCase
TestSetMachine.settings = settings(max_examples=settings().max_examples // 4, stateful_step_count=20)


@for_each_layout
@pytest.mark.parametrize("new_key", [-7, "a string of over 16 bytes", frozenset()], ids=repr)
@pytest.mark.parametrize("is_shared", [False, True])
def test_keys_survive_cloning_widening_growing_and_shrinking(build_set, new_key, is_shared):
    subject = build_set()
    original_keys = list(subject)
    shared_copy = subject.copy() if is_shared else None
    added_keys = [new_key, *range(-100, -200, -1)]
    for count, key in enumerate(added_keys, 1):
        subject.add(key)
        if count % 20 == 1:
            assert_has_keys(subject, original_keys + added_keys[:count])
    removed_keys = random.Random(0).sample(list(subject), len(subject) - 3)
    expected_keys = compute_expected_keys("difference", subject, removed_keys)
    assert_has_keys(operator.isub(subject, OrderedSet(removed_keys)), expected_keys)
    if is_shared:
        assert_has_keys(shared_copy, original_keys)


@for_each_layout
@pytest.mark.parametrize("reserved_count", [0, 32, 64, 2 * BOXED_CAPACITY])
def test_keys_survive_reserve(build_set, reserved_count):
    subject = build_set()
    expected_keys = list(subject)
    subject.reserve(reserved_count)
    assert_has_keys(subject, expected_keys)
    subject.clear()
    subject.update([5, 3])
    assert_has_keys(subject, [5, 3])
