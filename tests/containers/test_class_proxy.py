"""__class__ is a proxy that makes isinstance(table, dict) true, and otherwise behaves as the real class."""

import builtins
import copy
import functools
import pickle
import typing
from collections import OrderedDict, UserDict, abc
from unittest import mock

import pytest

from tests.support import assert_matches_model
from zhash import OrderedZHash

CLASS_PROXY = OrderedZHash().__class__


class Subclass(OrderedZHash):
    pass


def test_table_is_instance_of_dict_but_its_type_is_not_a_dict_subclass():
    table = OrderedZHash(a=1)
    assert isinstance(table, dict) and type(table) is OrderedZHash and not issubclass(OrderedZHash, dict)
    assert not isinstance(table, OrderedDict)
    with pytest.raises(TypeError):
        dict.items(table)


def test_dict_class_pattern_matches_a_table():
    match OrderedZHash(a=1):
        case dict({"a": value}):
            pass
    assert value == 1


def test_proxy_equals_real_class_and_forwards_its_attributes():
    assert CLASS_PROXY == OrderedZHash == CLASS_PROXY and (CLASS_PROXY != OrderedZHash) is False
    assert CLASS_PROXY != dict and CLASS_PROXY != Subclass  # noqa: E721
    assert {OrderedZHash: "found"}[CLASS_PROXY] == "found"
    for name in "__name__", "__qualname__", "__module__", "__doc__", "__dict__", "move_to_end":
        assert getattr(CLASS_PROXY, name) == getattr(OrderedZHash, name)
    assert repr(CLASS_PROXY) == repr(OrderedZHash) and CLASS_PROXY[str, int] == OrderedZHash[str, int]
    assert (
        isinstance(Subclass(), CLASS_PROXY)
        and issubclass(Subclass, CLASS_PROXY)
        and not isinstance({}, CLASS_PROXY)
    )
    assert set(dir(OrderedZHash)) <= set(dir(OrderedZHash()))


def test_proxy_instantiates_the_real_class():
    assert_matches_model(CLASS_PROXY({"a": 1}, cls=2), OrderedZHash(a=1, cls=2))
    instances = CLASS_PROXY(), CLASS_PROXY.fromkeys("a"), CLASS_PROXY.__new__(CLASS_PROXY)
    assert set(map(id, map(type, instances))) == {id(OrderedZHash)}


def test_class_derived_from_proxy_derives_from_the_real_class():
    class Derived(CLASS_PROXY):
        pass

    assert Derived.__bases__[0] is OrderedZHash and Derived(a=1).to_dict() == {"a": 1}


def test_proxy_is_pickled_as_the_real_class():
    assert pickle.loads(pickle.dumps(CLASS_PROXY)) is OrderedZHash
    assert copy.deepcopy(CLASS_PROXY) == OrderedZHash


def test_class_of_an_exact_instance_cannot_be_assigned():
    with pytest.raises(TypeError):
        OrderedZHash().__class__ = Subclass


def test_singledispatch_prefers_the_real_class_then_dict_then_an_abc():
    get_dispatched_class = functools.singledispatch(lambda _: object)
    for cls in abc.Mapping, dict, OrderedZHash:
        get_dispatched_class.register(cls, lambda _, cls=cls: cls)
        assert get_dispatched_class(OrderedZHash()) is cls
    assert get_dispatched_class({}) is dict


def test_runtime_protocol_checks_use_methods_of_the_real_class():
    @typing.runtime_checkable
    class SupportsMoveToEnd(typing.Protocol):
        def move_to_end(self, key): ...

    assert isinstance(OrderedZHash(), SupportsMoveToEnd) and issubclass(OrderedZHash, SupportsMoveToEnd)
    assert isinstance(OrderedZHash(), abc.Reversible)


def test_union_accepts_user_dict_and_ordered_dict():
    assert UserDict(a=1) | OrderedZHash(b=2) == OrderedDict(a=1) | OrderedZHash(b=2) == {"a": 1, "b": 2}


def test_object_with_spoofed_dict_class_is_not_an_operand():
    mock_dict = mock.NonCallableMock(spec=dict)
    assert OrderedZHash().__eq__(mock_dict) is OrderedZHash().__or__(mock_dict) is NotImplemented


@pytest.mark.skipif(not hasattr(builtins, "frozendict"), reason="new in Python 3.15")
def test_frozendict_is_an_operand():
    frozen_dict, table = builtins.frozendict(a=1), OrderedZHash(a=1)
    assert (
        table == frozen_dict == table and OrderedZHash(a=2) != frozen_dict and OrderedZHash() != frozen_dict
    )
    assert_matches_model(OrderedZHash(b=2) | frozen_dict, {"b": 2, "a": 1})
    assert_matches_model(frozen_dict | OrderedZHash(b=2), {"a": 1, "b": 2})
    assert table.keys() == frozen_dict.keys() and table.items() == frozen_dict.items()
