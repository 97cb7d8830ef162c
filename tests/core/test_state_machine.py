"""Runs random operation sequences on a table and its copies, and compares each with an OrderedDict."""

import contextlib
import itertools
import operator
import pickle
from collections import OrderedDict
from uuid import UUID

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from tests.support import (
    BOXED_CAPACITY,
    any_key,
    any_value,
    assert_matches_model,
    builtin_keys,
    capture_outcome,
    copy_record,
    make_colliding_strings,
    make_record_value,
    records,
    save_and_load_table,
    small_ints,
    string_keys,
    to_typed_form,
)
from zhash import OrderedZHash
from zhash._core.diagnostics import check_invariants, get_layout_traits

KEY_SEQUENCES = {
    "ascending": lambda start, count: range(start, start + count),
    "scattered": lambda start, count: range(start + count * 2**33, start, -(2**33)),
    "words": lambda start, count: [f"w{n}" for n in range(start, start + count)],
    "long words": lambda start, count: [f"{n:€>{n % 40}}" for n in range(start, start + count)],
    "pairs": lambda start, count: [divmod(n, 7) for n in range(start, start + count)],
    "tuples": lambda start, count: [(n, "t" * (n % 20), n % 2 == 0) for n in range(start, start + count)],
    "UUIDs": lambda start, count: [UUID(int=n * 3**70 % 2**128) for n in range(start, start + count)],
    "colliding": lambda start, count: make_colliding_strings(count),
    "colliding tuples": lambda start, count: [(string, 0) for string in make_colliding_strings(count)],
}
positions = st.integers(0, 10**6)


class ReferenceModel(OrderedDict):
    next_key = 0

    def __setitem__(self, key, value):
        if type(key) is int and key not in self:
            self.next_key = max(self.next_key, key + 1)
        super().__setitem__(key, value)

    def append(self, value):
        key = self.next_key
        while key in self:
            key += 1
        self[key] = value
        return key

    def clear(self):
        super().clear()
        self.next_key = 0

    def copy(self):
        model_copy = ReferenceModel(self)
        model_copy.next_key = self.next_key
        return model_copy


class TableStateMachine(RuleBasedStateMachine):
    initial_sizes = st.sampled_from([130, 8, 30, 0])
    batch_sizes = st.sampled_from([1, 7, 8, 9, 40, 130, 600])

    def __init__(self):
        super().__init__()
        self.table, self.model = OrderedZHash(), ReferenceModel()
        self.copies = []

    def assert_same_outcome(self, operation):
        assert capture_outcome(operation, self.table) == capture_outcome(operation, self.model)

    def get_key(self, position):
        return list(self.model)[position % len(self.model)]

    @initialize(
        key_strategy=st.sampled_from(
            [small_ints, string_keys, small_ints | string_keys, records, builtin_keys, any_key]
        )
    )
    def choose_key_strategy(self, key_strategy):
        """One foreign key makes a table permanently wide, so most strategies exclude foreign keys."""
        self.key_strategy = key_strategy

    @initialize(
        data=st.data(),
        sequence_name=st.sampled_from([name for name in KEY_SEQUENCES if "colliding" not in name]),
    )
    def insert_initial_keys(self, data, sequence_name):
        keys = KEY_SEQUENCES[sequence_name](0, data.draw(self.initial_sizes))
        pairs = [(key, n * 1000) for n, key in enumerate(keys)]
        self.table.update(pairs)
        self.model.update(pairs)

    @rule(
        data=st.data(),
        value=any_value,
        method_name=st.sampled_from(["__setitem__", "setdefault", "get", "pop"]),
    )
    def call_with_key_and_value(self, data, value, method_name):
        key = data.draw(self.key_strategy)
        self.assert_same_outcome(lambda mapping: getattr(mapping, method_name)(key, copy_record(value)))

    @rule(key=any_key, method_name=st.sampled_from(["__getitem__", "__contains__", "__delitem__"]))
    def call_with_any_key(self, key, method_name):
        self.assert_same_outcome(operator.methodcaller(method_name, key))

    @rule(value=any_value)
    def append_value(self, value):
        self.assert_same_outcome(lambda mapping: mapping.append(copy_record(value)))

    @rule(step=st.sampled_from([1, 3, 100]))
    def store_unboxed_values(self, step):
        """The model has its own copy of each value, because a value with another reference stays boxed."""
        self.table.reserve(BOXED_CAPACITY + 1)
        for mapping in (self.table, self.model):
            for number, key in enumerate(list(self.model)[:600:step]):
                mapping[key] = make_record_value(number)
        for number in range(140):  # A write unboxes the value that is 128 entries before it.
            self.assert_same_outcome(lambda mapping, n=number: mapping.append(make_record_value(n)))
        assert "records" in get_layout_traits(self.table)

    @rule(last=st.booleans())
    def pop_item(self, last):
        self.assert_same_outcome(lambda mapping: mapping.popitem(last))

    @precondition(lambda self: self.model)
    @rule(position=positions, value=any_value)
    def overwrite_value(self, position, value):
        key = self.get_key(position)
        self.table[key], self.model[key] = copy_record(value), value

    @precondition(lambda self: self.model)
    @rule(position=positions, step=st.integers(1, 5), last=st.booleans())
    def move_keys(self, position, step, last):
        for key in list(self.model)[position % len(self.model) :: step]:
            self.table.move_to_end(key, last)
            self.model.move_to_end(key, last)

    @rule(data=st.data(), sequence_name=st.sampled_from(list(KEY_SEQUENCES)), use_set_many=st.booleans())
    def insert_keys(self, data, sequence_name, use_set_many):
        keys = KEY_SEQUENCES[sequence_name](self.model.next_key, data.draw(self.batch_sizes))
        pairs = [(key, n * 1000 if n % 3 else n / 2) for n, key in enumerate(keys)]
        self.model.update(pairs)
        if use_set_many:
            self.table.set_many(*zip(*pairs, strict=True))
        else:
            self.table.update(pairs)

    @rule(
        remaining_slice=st.sampled_from(
            [slice(0, None, 2), slice(1, None, 20), slice(0, 3), slice(-3, None), slice(0)]
        )
    )
    def delete_keys(self, remaining_slice):
        keys = list(self.model)
        del keys[remaining_slice]
        for key in keys:
            del self.table[key], self.model[key]

    @rule(count=st.sampled_from([0, 9, 100, BOXED_CAPACITY + 1]))
    def reserve_capacity(self, count):
        self.table.reserve(count)
        assert self.table.stats().capacity >= count

    @rule(reverse=st.booleans())
    def sort_keys(self, reverse):
        self.table.sort(key=repr, reverse=reverse)
        for key in sorted(self.model, key=repr, reverse=reverse):
            self.model.move_to_end(key)

    @precondition(lambda self: len(self.model) < 10)
    @rule()
    def clear_table(self):
        self.assert_same_outcome(lambda mapping: mapping.clear())

    @rule(use_pickle=st.booleans())
    def copy_table(self, use_pickle):
        # A memoryview cannot be pickled.
        use_pickle = use_pickle and not any(type(key) is memoryview for key in self.model)
        table = pickle.loads(pickle.dumps(self.table)) if use_pickle else self.table.copy()
        self.copies = [*self.copies[-1:], (table, self.model.copy())]

    @rule(mmap=st.booleans())
    def save_and_load_table(self, mmap):
        with contextlib.suppress(TypeError):  # save() does not support every key and value type.
            self.table = save_and_load_table(self.table, mmap)

    @rule(count=st.sampled_from([100, BOXED_CAPACITY + 1]), key=any_key)
    def change_layout_during_iteration(self, count, key):
        items = iter(self.table.items())
        consumed_items = list(itertools.islice(items, len(self.model) // 2))
        self.table.reserve(count)
        assert (key in self.table) == (key in self.model)
        assert to_typed_form([*consumed_items, *items]) == to_typed_form(list(self.model.items()))

    @rule(
        data=st.data(),
        sequence_name=st.sampled_from(list(KEY_SEQUENCES)),
        make_source=st.sampled_from([list, iter]),
        interruption=st.sampled_from(["copy", "clear", "reserve", "reverse"]),
    )
    def run_prefetch_loop(self, data, sequence_name, make_source, interruption):
        keys = [*KEY_SEQUENCES[sequence_name](0, data.draw(self.batch_sizes)), *list(self.model)[::-1][:200]]
        keys += data.draw(st.lists(self.key_strategy, max_size=5))
        if len(self.model) > BOXED_CAPACITY:
            self.reserve_capacity(8 * BOXED_CAPACITY)  # prefetch() reads ahead from this capacity.
        for position, key in enumerate(self.table.prefetch(make_source(keys))):
            assert key is keys[position] and (key in self.table) == (key in self.model)
            if position % 7 == 3:
                self.assert_same_outcome(operator.methodcaller("pop", key, None))
            else:
                self.table[key] = self.model[key] = position
            if position == len(keys) // 2:
                self.interrupt_loop(interruption)
        assert position == len(keys) - 1

    def interrupt_loop(self, interruption):
        if interruption == "copy":
            self.copy_table(use_pickle=False)
        elif interruption == "clear":
            self.clear_table()
        elif interruption == "reserve":
            self.reserve_capacity(2 * len(self.model) + BOXED_CAPACITY)
        else:
            self.sort_keys(reverse=True)

    @precondition(lambda self: self.copies)
    @rule(operation=st.sampled_from([operator.sub, operator.and_, operator.or_, operator.xor, operator.le]))
    def combine_keys_with_copy(self, operation):
        table, model = self.copies[0]
        assert operation(self.table.keys(), table.keys()) == operation(self.model.keys(), model.keys())

    @precondition(lambda self: self.copies)
    @rule()
    def switch_to_copy(self):
        self.copies.append((self.table, self.model))
        self.table, self.model = self.copies.pop(0)

    @precondition(lambda self: self.copies)
    @rule()
    def update_from_copy(self):
        table, model = self.copies[0]
        self.table.update(table)
        self.model.update(model)

    @invariant()
    def assert_tables_match_models(self):
        for table, model in [(self.table, self.model), *self.copies]:
            self.assert_table_matches(table, model)
            keys = list(model)
            assert table.keys()[:: len(keys) // 5 + 1] == keys[:: len(keys) // 5 + 1]

    def assert_table_matches(self, table, model):
        assert_matches_model(table, model)
        assert list(reversed(table)) == list(reversed(model))
        assert all(table.contains_many(model))


class LargeTableStateMachine(TableStateMachine):
    """Grows past the capacity at which keys and numbers are unboxed, and shrinks back."""

    initial_sizes = st.just(BOXED_CAPACITY - 1)
    batch_sizes = st.sampled_from([9, BOXED_CAPACITY - 5, BOXED_CAPACITY + 5])

    def assert_table_matches(self, table, model):
        check_invariants(table)
        assert list(table) == list(model)

    def teardown(self):
        assert_matches_model(self.table, self.model)


TestTables = TableStateMachine.TestCase
TestTables.settings = settings(stateful_step_count=40)
TestLargeTables = LargeTableStateMachine.TestCase
TestLargeTables.settings = settings(max_examples=settings.default.max_examples // 16, stateful_step_count=15)
