"""The API that OrderedZHash shares with dict and OrderedDict, which are the test oracles."""

import operator
import weakref
from collections import Counter, OrderedDict, UserDict, defaultdict
from collections.abc import Hashable, MutableMapping, Sequence
from types import MappingProxyType
from typing import get_args, get_origin

import pytest

from tests.callbacks import CallbackInjector
from tests.support import StrSubclass, assert_matches_model, capture_outcome, for_each_layout, to_typed_form
from zhash import OrderedZHash


class KeysAndGetItem:
    def keys(self):
        return iter("ba")

    def __getitem__(self, key):
        return key * 2


def build_mapping_with_iter_override(base):
    class UppercaseMapping(base):
        def __iter__(self):
            return super().__iter__()

        def __getitem__(self, key):
            return super().__getitem__(key).upper()

    return UppercaseMapping(a="x")


def build_reordered_dict():
    ordered = OrderedDict(a=1, b=2)
    ordered.move_to_end("a")
    return ordered


def yield_pair_then_raise():
    yield "a", 1
    raise ZeroDivisionError("from the iterable")


def capture_error(function, *arguments):
    with pytest.raises(Exception) as caught:
        function(*arguments)
    return caught.type, caught.value.args, getattr(caught.value, "__notes__", None)


SOURCE_BUILDERS = {
    "dict": lambda: {"b": 1, 2: 2.0, None: 3},
    "table": lambda: OrderedZHash({"b": 1, 2: 2.0, None: 3}),
    "Counter": lambda: Counter("abca"),
    "reordered OrderedDict": build_reordered_dict,
    "UserDict": lambda: UserDict(b=1),
    "proxy": lambda: MappingProxyType({"b": 1}),
    "keys and __getitem__": KeysAndGetItem,
    "dict with __iter__": lambda: build_mapping_with_iter_override(dict),
    "table with __iter__": lambda: build_mapping_with_iter_override(OrderedZHash),
    "repeated keys": lambda: [(1, "a"), (2, "b"), (1.0, "c"), (True, "d")],
    "pairs of any iterable type": lambda: iter([["a", 1], "bc", iter((1, 2)), {3: 0, 4: 0}]),
    "empty": tuple,
}


@pytest.mark.parametrize("build_source", SOURCE_BUILDERS.values(), ids=SOURCE_BUILDERS)
def test_constructor_and_update_accept_the_same_sources_as_dict(build_source):
    assert_matches_model(OrderedZHash(build_source(), z=0), dict(build_source(), z=0))
    table, model = OrderedZHash(b=0, y=0), {"b": 0, "y": 0}
    table.update(build_source(), z=0)
    model.update(build_source(), z=0)
    assert_matches_model(table, model)


def test_keyword_keys_do_not_conflict_with_parameter_names():
    table = OrderedZHash(self=1, source=2)
    table.update(self=3, keywords=4)
    assert_matches_model(table, {"self": 3, "source": 2, "keywords": 4})


def test_init_keeps_existing_entries():
    table = OrderedZHash(a=1)
    table.__init__({"b": 2}, c=3)
    assert_matches_model(table, {"a": 1, "b": 2, "c": 3})


@for_each_layout
def test_update_from_itself_leaves_table_unchanged(build_table):
    table = build_table()
    table.update(table)
    table.update(table.items())
    assert_matches_model(table, build_table())


@pytest.mark.parametrize(
    "build_source",
    [
        lambda: 5,
        lambda: None,
        lambda: [("a", 1), 5],
        lambda: [("a", 1), (1,)],
        lambda: [("a", 1), [1, 2, 3]],
        lambda: [("a", 1), ([], 2)],
        yield_pair_then_raise,
    ],
)
def test_invalid_source_raises_as_in_dict_and_keeps_earlier_pairs(build_source):
    table, model = OrderedZHash(), {}
    assert capture_error(table.update, build_source()) == capture_error(model.update, build_source())
    assert_matches_model(table, model)


def test_error_from_keys_attribute_lookup_propagates():
    class RaisingGetattr:
        def __getattr__(self, name):
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        OrderedZHash(RaisingGetattr())


@pytest.mark.parametrize("cls", [dict, OrderedZHash])
def test_source_mutated_during_update_raises_runtime_error(cls):
    injector = CallbackInjector()
    table, source = OrderedZHash({injector.make_key(0): None}), cls({injector.make_key(2): None})
    with pytest.raises(RuntimeError, match="mutated during update"), injector.inject_action(source.clear):
        table.update(source)


KEY_CALLS = {
    "getitem": operator.getitem,
    "setitem": lambda mapping, key: operator.setitem(mapping, key, 0),
    "delitem": operator.delitem,
    "contains": operator.contains,
    "get": lambda mapping, key: mapping.get(key),
    "get with default": lambda mapping, key: mapping.get(key, 0),
    "pop": lambda mapping, key: mapping.pop(key),
    "pop with default": lambda mapping, key: mapping.pop(key, None),
    "setdefault": lambda mapping, key: mapping.setdefault(key),
}
for_each_key_call = pytest.mark.parametrize("call", KEY_CALLS.values(), ids=KEY_CALLS)


@for_each_layout
@for_each_key_call
def test_calls_on_present_and_missing_keys_match_dict(build_table, call):
    table = build_table()
    model = table.to_dict()
    for key in [*list(model)[::3], 16, -1, "missing", 2.5]:
        assert capture_outcome(call, table, key) == capture_outcome(call, model, key)
        assert_matches_model(table, model)


@for_each_key_call
@pytest.mark.parametrize("key", [[], ({},), UserDict()], ids=repr)
def test_unhashable_key_raises_as_in_dict(call, key):
    assert capture_error(call, OrderedZHash(a=1), key) == capture_error(call, {"a": 1}, key)


@for_each_key_call
def test_key_is_hashed_once_even_when_the_table_grows(call):
    class HashRecordingKey:
        def __hash__(self):
            hashed_keys.append(self)
            return 99

    hashed_keys, key = [], HashRecordingKey()
    table = OrderedZHash.fromkeys(range(8))
    capture_outcome(call, table, key)
    table.reserve(100)
    assert hashed_keys == [key]


@for_each_key_call
def test_type_error_subclass_from_hash_propagates_unchanged(call):
    class CustomTypeError(TypeError):
        pass

    class RaisingHashKey:
        def __hash__(self):
            raise CustomTypeError("message")

    assert capture_error(call, OrderedZHash(a=1), RaisingHashKey()) == (CustomTypeError, ("message",), None)


@for_each_key_call
def test_error_from_eq_propagates(call):
    class RaisingEqKey:
        def __hash__(self):
            return 1

        def __eq__(self, other):
            raise ZeroDivisionError

    table = OrderedZHash({1: "a"})
    with pytest.raises(ZeroDivisionError):
        call(table, RaisingEqKey())
    assert_matches_model(table, {1: "a"})


@pytest.mark.parametrize("key", ["k", 7, (1, 2), (), None, KeyError("k")], ids=repr)
@pytest.mark.parametrize("method", ["__getitem__", "__delitem__", "pop", "move_to_end"])
def test_key_error_has_the_key_as_its_only_argument(method, key):
    assert capture_error(getattr(OrderedZHash(a=1), method), key) == (KeyError, (key,), None)


def test_pop_from_an_empty_table_does_not_hash():
    assert OrderedZHash().pop([], "default") == "default"


def test_popitem_from_an_empty_table_raises_as_in_dict():
    assert capture_error(OrderedZHash().popitem) == capture_error({}.popitem)


@pytest.mark.parametrize(
    "call",
    [
        lambda cls: cls({}, {}),
        lambda cls: cls().update({}, {}),
        lambda cls: cls().get(),
        lambda cls: cls().get(key=1),
        lambda cls: cls().pop(),
        lambda cls: cls.fromkeys(),
        lambda cls: cls.fromkeys(3),
        lambda cls: cls(**{1: 2}),
        lambda cls: cls().update(**{1: 2}),
        lambda cls: hash(cls()),
        lambda cls: cls() < cls(),
        lambda cls: cls() | [(1, 2)],
        lambda cls: [(1, 2)] | cls(),
    ],
)
def test_invalid_call_raises_type_error_as_in_dict(call):
    assert capture_outcome(call, OrderedZHash) is capture_outcome(call, dict) is TypeError


def test_keyword_parameters_match_ordered_dict():
    def call_with_keywords(cls):
        mapping = cls.fromkeys(iterable="abc", value=1)
        mapping.move_to_end(key="c", last=False)
        return (
            mapping.setdefault(key="d", default=2),
            mapping.pop(key="e", default=3),
            mapping.popitem(last=0),
        )

    assert call_with_keywords(OrderedZHash) == call_with_keywords(OrderedDict)


@for_each_layout
@pytest.mark.parametrize("last", [True, False])
def test_move_to_end_and_popitem_match_ordered_dict(build_table, last):
    table = build_table()
    model = OrderedDict(table)
    for key in list(model)[::2] * 5:
        table.move_to_end(key, last)
        model.move_to_end(key, last)
        assert_matches_model(table, model)
    while model:
        assert table.popitem(last) == model.popitem(last)
        assert_matches_model(table, model)


@for_each_layout
@pytest.mark.parametrize("other_class", [dict, OrderedDict, OrderedZHash, UserDict])
def test_equality_ignores_order_but_not_contents(build_table, other_class):
    table = build_table()
    *rest, (key, value) = pairs = list(table.items())
    equal_value = StrSubclass(value) if isinstance(value, str) else float(value)
    for equal_pairs in (pairs, pairs[::-1], [*rest, (key, equal_value)]):
        assert (
            table == other_class(equal_pairs)
            and other_class(equal_pairs) == table
            and not table != other_class(equal_pairs)
        )
    for unequal_pairs in (rest, [*rest, (key, value * 2)], [*rest, ("other", value)]):
        assert table != other_class(unequal_pairs) and other_class(unequal_pairs) != table


def test_equality_treats_nan_and_zero_as_dict_does():
    nan = float("nan")
    assert OrderedZHash(a=nan, b=0.0) == OrderedZHash(a=nan, b=-0.0)
    assert OrderedZHash(a=nan) != OrderedZHash(a=float("nan"))


@pytest.mark.parametrize("cls", [dict, OrderedZHash])
def test_equality_completes_when_comparison_clears_left_operand(cls):
    injector = CallbackInjector()
    left, right = cls({injector.make_key(0): 1}), cls({injector.make_key(0): 1})
    with injector.inject_action(left.clear):
        assert left == right
    assert not left


def test_equality_does_not_call_missing():
    other = defaultdict(int, b=0)
    assert OrderedZHash(a=0) != other
    assert list(other) == ["b"]


def test_table_is_not_equal_to_list_of_its_items():
    assert OrderedZHash(a=1) != [("a", 1)]


@pytest.mark.parametrize(("left", "right"), [(OrderedZHash, dict), (dict, OrderedZHash), (OrderedZHash,) * 2])
def test_union_returns_a_new_table(left, right):
    first, second = left(a=1, b=2), right(c=3, a=4)
    assert_matches_model(first | second, {"a": 4, "b": 2, "c": 3})
    assert (first, second) == ({"a": 1, "b": 2}, {"c": 3, "a": 4})


def test_in_place_union_accepts_pairs():
    table = alias = OrderedZHash(a=1)
    table |= [("b", 2)]
    assert_matches_model(alias, {"a": 1, "b": 2})


def test_repr_formats_empty_and_recursive_tables():
    table = OrderedZHash()
    assert repr(table) == "OrderedZHash()"
    table.update({"a": 1.0, 2: table})
    assert repr(table) == "OrderedZHash({'a': 1.0, 2: ...})"


def test_repr_clears_recursion_marker_after_an_error():
    class RaisingRepr:
        def __repr__(self):
            raise ZeroDivisionError

    table = OrderedZHash(a=RaisingRepr())
    with pytest.raises(ZeroDivisionError):
        repr(table)
    table["a"] = 1
    assert repr(table) == "OrderedZHash({'a': 1})"


@for_each_layout
def test_to_dict_returns_exact_dict_in_insertion_order(build_table):
    converted = build_table().to_dict()
    assert type(converted) is dict
    assert to_typed_form(list(converted.items())) == to_typed_form(list(build_table().items()))


def test_table_is_mutable_mapping_but_not_sequence_or_hashable():
    assert isinstance(OrderedZHash(), MutableMapping)
    assert not isinstance(OrderedZHash(), Sequence | Hashable)


def test_class_subscript_returns_generic_alias():
    alias = OrderedZHash[str, int]
    assert (get_origin(alias), get_args(alias)) == (OrderedZHash, (str, int))
    assert_matches_model(alias(a=1), {"a": 1})


def test_keyword_unpacking_preserves_order():
    assert (lambda **keywords: list(keywords.items()))(**OrderedZHash(b=1, a=2)) == [("b", 1), ("a", 2)]


def test_table_matches_mapping_patterns_only():
    match OrderedZHash({0: "a", 1: "b"}):
        case [*_] | {2: _}:
            matched = None
        case {0: first, **rest}:
            matched = first, rest
    assert matched == ("a", {1: "b"})


def test_weak_reference_callback_runs_when_table_is_deallocated():
    table, callback_arguments = OrderedZHash(a=1), []
    reference = weakref.ref(table, callback_arguments.append)
    assert reference() is table
    del table
    assert callback_arguments == [reference]
