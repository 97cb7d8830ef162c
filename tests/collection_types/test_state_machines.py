"""Random operation sequences on each class and on a reference model, with resizes and copies."""

import collections
import copy
import operator

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from tests.support import (
    BOXED_CAPACITY,
    any_key,
    any_value,
    assert_matches_model,
    capture_outcome,
    copy_record,
    to_typed_form,
)
from zhash import Counter, LRUCache, defaultdict

keys = st.sampled_from("abc") | any_key
counts = st.integers(-3, 3) | st.sampled_from([0.5, 2**63 - 1, -(2**63)])


class MappingMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.copies = []

    def assert_same_outcome(self, operation):
        assert capture_outcome(operation, self.table) == capture_outcome(operation, self.model)

    @rule()
    def take_snapshot(self):
        self.copies = [*self.copies[-1:], (copy.copy(self.table), dict(self.model))]

    @rule(key=keys)
    def pop_key(self, key):
        self.assert_same_outcome(lambda mapping: mapping.pop(key))

    @rule(key=keys)
    def delete_key(self, key):
        self.assert_same_outcome(lambda mapping: operator.delitem(mapping, key))

    @invariant()
    def check_tables_match_models(self):
        for table, model in (self.table, self.model), *self.copies:
            assert_matches_model(table, model)


class TableMachine(MappingMachine):
    @rule(key=keys)
    def read_key(self, key):
        self.assert_same_outcome(lambda mapping: mapping[key])

    @rule()
    def reserve_unboxed_capacity(self):
        self.table.reserve(2 * BOXED_CAPACITY)


class CounterMachine(TableMachine):
    def __init__(self):
        super().__init__()
        self.table, self.model = Counter(), collections.Counter()

    @rule(key=keys, count=counts)
    def increment_count(self, key, count):
        self.assert_same_outcome(lambda counter: operator.setitem(counter, key, counter[key] + count))

    @rule(name=st.sampled_from(["update", "subtract"]), source=st.lists(keys) | st.dictionaries(keys, counts))
    def update_counts(self, name, source):
        self.assert_same_outcome(lambda counter: getattr(counter, name)(source))

    @rule(name=st.sampled_from(["update", "subtract"]))
    def update_from_itself(self, name):
        self.assert_same_outcome(lambda counter: getattr(counter, name)(counter))

    @rule(
        name=st.sampled_from(["add", "sub", "or_", "and_", "iadd", "isub", "ior", "iand"]),
        other=st.dictionaries(keys, counts),
    )
    def apply_operator(self, name, other):
        self.table = getattr(operator, name)(self.table, Counter(other))
        self.model = getattr(operator, name)(self.model, collections.Counter(other))

    @rule(n=st.integers(0, 4))
    def query_counts(self, n):
        self.assert_same_outcome(lambda counter: (counter.most_common(n), counter.total()))


class DefaultdictMachine(TableMachine):
    def __init__(self):
        super().__init__()
        self.table, self.model = defaultdict(int), collections.defaultdict(int)

    @rule(factory=st.sampled_from([int, float, tuple, None]))
    def set_factory(self, factory):
        self.table.default_factory = self.model.default_factory = factory

    @rule(key=keys, value=any_value)
    def store_entry(self, key, value):
        self.table[key], self.model[key] = copy_record(value), value

    @rule(other=st.dictionaries(keys, any_value), reflected=st.booleans())
    def apply_union(self, other, reflected):
        self.table = (other | self.table) if reflected else (self.table | other)
        self.model = (other | self.model) if reflected else (self.model | other)


class CacheMachine(MappingMachine):
    @initialize(maxsize=st.integers(1, 9))
    def create_cache(self, maxsize):
        self.evicted, self.model = [], {}
        self.table = LRUCache(maxsize, on_evict=lambda *item: self.evicted.append(item))

    def record_access(self, key, value):
        stored_key = next((model_key for model_key in self.model if model_key == key), key)
        self.model.pop(stored_key, None)
        self.model[stored_key] = value
        expected_evictions = [
            (model_key, self.model.pop(model_key)) for model_key in list(self.model)[: -self.table.maxsize]
        ]
        assert to_typed_form(self.evicted) == to_typed_form(expected_evictions)
        self.evicted.clear()

    @rule(key=keys, value=any_value)
    def store_entry(self, key, value):
        self.table[key] = value
        self.record_access(key, value)

    @rule(key=keys, value=any_value)
    def setdefault(self, key, value):
        assert to_typed_form(self.table.setdefault(key, value)) == to_typed_form(self.model.get(key, value))
        self.record_access(key, self.model.get(key, value))

    @rule(key=keys, read=st.sampled_from([operator.getitem, lambda mapping, key: mapping.get(key)]))
    def read_key(self, key, read):
        self.assert_same_outcome(lambda mapping: read(mapping, key))
        if key in self.model:
            self.record_access(key, self.model[key])

    @rule()
    def popitem(self):
        oldest_items = [(key, self.model.pop(key)) for key in list(self.model)[:1]]
        assert capture_outcome(self.table.popitem) == (
            to_typed_form(*oldest_items) if oldest_items else KeyError
        )


TestCounter = CounterMachine.TestCase
TestDefaultdict = DefaultdictMachine.TestCase
TestCache = CacheMachine.TestCase
TestCounter.settings = TestDefaultdict.settings = TestCache.settings = settings(
    max_examples=settings().max_examples // 3, stateful_step_count=30
)
