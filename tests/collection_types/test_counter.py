"""Counter, with collections.Counter as the test oracle."""

import collections
import copy
import operator
import pickle
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import BOXED_CAPACITY, any_key, assert_matches_model, capture_outcome, to_typed_form
from zhash import Counter, OrderedZHash

BINARY_OPERATORS = [operator.add, operator.sub, operator.or_, operator.and_]
IN_PLACE_OPERATORS = [operator.iadd, operator.isub, operator.ior, operator.iand]
if hasattr(collections.Counter, "__xor__"):
    BINARY_OPERATORS.append(operator.xor)
    IN_PLACE_OPERATORS.append(operator.ixor)
COMPARISONS = [operator.eq, operator.ne, operator.le, operator.lt, operator.ge, operator.gt]

ints = st.integers(-2, 3) | st.sampled_from([2**62, 2**63 - 1, -(2**63), 2**70])
numbers = ints | st.sampled_from([1.0, -0.0, 0.5, float("inf")])
any_count = numbers | st.sampled_from([True, Fraction(1, 2), Decimal(2), float("nan"), None, "x"])
count_dicts = st.one_of(
    st.dictionaries(st.sampled_from("abcd") | any_key, values, max_size=6)
    for values in (ints, numbers, any_count)
)


def capture_items(operation, *operands):
    def run_operation():
        result = operation(*operands)
        return list(result.items()) if hasattr(result, "items") else result

    return capture_outcome(run_operation)


def build_unboxed_counter(entries):
    """Return a Counter with enough capacity to store its keys and counts unboxed."""
    counter = Counter()
    counter.reserve(2 * BOXED_CAPACITY)
    OrderedZHash.update(counter, entries)
    return counter


class Subclass(Counter):
    pass


counter_builders = st.sampled_from(
    [lambda entries: Counter(entries), lambda entries: Subclass(entries), build_unboxed_counter]
)


@given(count_dicts, count_dicts, counter_builders, counter_builders | st.just(collections.Counter))
def test_binary_operators_match_stdlib(left, right, build_counter, build_other):
    # Python tries a subclass's comparison first, which changes which unorderable count is reached first.
    comparisons = (
        COMPARISONS if all(isinstance(n, int | float) for n in [*left.values(), *right.values()]) else []
    )
    for operation in BINARY_OPERATORS + IN_PLACE_OPERATORS + comparisons:
        expected = capture_items(operation, collections.Counter(left), collections.Counter(right))
        assert capture_items(operation, build_counter(left), build_other(right)) == expected, operation
    for operation in BINARY_OPERATORS + comparisons:
        expected = capture_items(operation, collections.Counter(right), collections.Counter(left))
        assert capture_items(operation, build_other(right), build_counter(left)) == expected, operation


@given(count_dicts, counter_builders)
def test_operators_with_aliased_operands_match_stdlib(entries, build_counter):
    for operation in BINARY_OPERATORS + IN_PLACE_OPERATORS:
        counter, model = build_counter(entries), collections.Counter(entries)
        assert capture_items(operation, counter, counter) == capture_items(operation, model, model), operation


@given(count_dicts, count_dicts)
def test_operators_with_dict_operand_match_stdlib(left, right):
    for operation in BINARY_OPERATORS + IN_PLACE_OPERATORS + COMPARISONS:
        expected = capture_items(operation, collections.Counter(left), dict(right))
        assert capture_items(operation, Counter(left), dict(right)) == expected, operation
        expected = capture_items(operation, dict(right), collections.Counter(left))
        assert capture_items(operation, dict(right), Counter(left)) == expected, operation


@given(count_dicts, counter_builders, st.sampled_from([None, -1, 0, 1, 2, 3, 10, 2**70, "2"]))
def test_unary_operators_total_most_common_and_repr_match_stdlib(entries, build_counter, n):
    queries = [
        operator.pos,
        operator.neg,
        lambda counter: counter.total(),
        lambda counter: counter.most_common(n),
    ]
    queries.append(lambda counter: repr(counter).partition("(")[2])
    for query in queries:
        assert capture_items(query, build_counter(entries)) == capture_items(
            query, collections.Counter(entries)
        )


@pytest.mark.parametrize("n", [1, 10, 1000])
@pytest.mark.parametrize("get_count", [lambda i: i % 97, lambda i: i, lambda i: (i % 5) or (i % 7) / 2])
def test_most_common_of_a_large_table_keeps_ties_in_order(get_count, n):
    entries = {f"w{i}": get_count(i) for i in range(20_000)}
    assert to_typed_form(Counter(entries).most_common(n)) == to_typed_form(
        collections.Counter(entries).most_common(n)
    )


@pytest.mark.parametrize("operation", BINARY_OPERATORS + IN_PLACE_OPERATORS)
def test_operators_on_large_tables_match_stdlib(operation):
    left = {f"word {n} " * (1 + n % 4): n % 5 for n in range(20_000)}
    right = {f"word {n} " * (1 + n % 4): (n % 7) or 0.5 for n in range(45_000, 5_000, -1)}
    expected = operation(collections.Counter(left), collections.Counter(right))
    assert list(operation(Counter(left), Counter(right)).items()) == list(expected.items())


def test_elements_repeats_keys_with_positive_counts():
    assert list(Counter(a=2, b=0, c=-1, d=1).elements()) == ["a", "a", "d"]


def test_missing_key_counts_zero_and_is_not_stored():
    counter = Counter()
    del counter["a"]
    assert (counter["a"], counter.get("a"), counter.get_many(["a"]), len(counter)) == (0, None, [0], 0)
    assert capture_outcome(counter.pop, "a") is KeyError
    assert capture_outcome(counter.__getitem__, []) is TypeError


def test_operators_return_counter_unless_left_operand_is_ordered_zhash():
    assert type(Subclass(a=1) + collections.Counter(a=1)) is type(+Subclass()) is type(-Subclass()) is Counter
    assert type(OrderedZHash(a=1) | Counter(a=5)) is OrderedZHash


def test_counter_is_substitutable_for_stdlib_counter():
    assert all(isinstance(Counter(), cls) for cls in (collections.Counter, dict, OrderedZHash, Counter))
    assert Counter().__class__ == Counter and type(Counter().__class__("aa")) is Counter
    assert capture_outcome(Counter.fromkeys, "a") is NotImplementedError
    assert capture_outcome(hash, Counter()) is TypeError


def test_keys_before_an_unhashable_key_are_counted():
    for method, count in ("update", 2), ("subtract", -2):
        counter = Counter()
        assert capture_outcome(getattr(counter, method), ["a", "a", [], "b"]) is TypeError
        assert counter == {"a": count}


def test_generator_argument_observes_earlier_counts():
    for method in "update", "subtract":
        counter = Counter()
        getattr(counter, method)(letter for letter in "aab" if not counter[letter])
        assert list(map(abs, counter.values())) == [1, 1]


def test_columns_are_counted_as_their_lists():
    np, pd = pytest.importorskip("numpy"), pytest.importorskip("pandas")
    counter = Counter(np.array([7, 8, 7]))
    counter.update(pd.Series(["a", "a"]))
    counter.subtract(np.array([8, 9]))
    assert_matches_model(counter, {7: 2, 8: 0, "a": 2, 9: -1})


def test_subtract_accepts_unsigned_numpy_counts():
    np = pytest.importorskip("numpy")
    counter = Counter(a=np.uint8(5))
    counter.subtract("aa")
    assert_matches_model(counter, {"a": np.uint8(3)})


OVERRIDE_FACTORIES = {
    "__missing__": lambda base: lambda self, key: 1,
    "__getitem__": lambda base: lambda self, key: 2 * base.get(self, key, 0),
    "__setitem__": lambda base: lambda self, key, count: base.__setitem__(self, key.lower(), count),
    "get": lambda base: lambda self, key, default: base.get(self, key, 10),
    "items": lambda base: lambda self: sorted(base.items(self)),
}


@pytest.mark.parametrize("name", OVERRIDE_FACTORIES)
def test_overridden_methods_are_called(name):
    def run_scenario(base):
        cls = type("Custom", (base,), {name: OVERRIDE_FACTORIES[name](base)})
        counter, other = cls("bAab"), base(c=2, a=3, B=1)
        yield list(counter.items())
        for operation in BINARY_OPERATORS + COMPARISONS:
            yield capture_items(operation, counter, other), capture_items(operation, other, counter)
        for operation in base.update, base.subtract, *IN_PLACE_OPERATORS:
            operation(counter, other)
            yield list(counter.items()), counter.most_common(2)
        counter.subtract("Cd")
        yield list(counter.items())

    assert list(run_scenario(Counter)) == list(run_scenario(collections.Counter))


@pytest.mark.parametrize(
    "copy_counter", [copy.copy, copy.deepcopy, lambda counter: pickle.loads(pickle.dumps(counter))]
)
@pytest.mark.parametrize("cls", [Counter, Subclass])
def test_copy_keeps_class_and_counts_and_is_independent(cls, copy_counter):
    original = cls({"a": 2, 5: -1})
    copied = copy_counter(original)
    original.update("a")
    assert type(copied) is cls and copied["missing"] == 0
    assert_matches_model(copied, {"a": 2, 5: -1})
