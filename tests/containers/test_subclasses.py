"""Subclasses of OrderedZHash behave as subclasses of dict do."""

import weakref

import pytest

from tests.support import capture_outcome
from zhash import OrderedZHash

for_each_base = pytest.mark.parametrize("base", [dict, OrderedZHash])


@for_each_base
def test_only_subscripts_call_missing(base):
    class MissingOverride(base):
        def __missing__(self, key):
            return key * 2

    mapping = MissingOverride(a=1)
    assert (mapping["a"], mapping["b"], mapping.get("b"), "b" in mapping) == (1, "bb", None, False)
    assert capture_outcome(mapping.pop, "b") is KeyError


@for_each_base
def test_missing_is_looked_up_on_the_class(base):
    class Subclass(base):
        pass

    mapping = Subclass()
    mapping.__missing__ = lambda key: "from the instance"
    assert capture_outcome(mapping.__getitem__, "a") is KeyError
    Subclass.__missing__ = staticmethod(str.upper)
    assert mapping["a"] == "A"
    Subclass.__missing__ = len  # Not a descriptor.
    assert mapping["abc"] == 3
    Subclass.__missing__ = lambda self, key: 1 / 0
    assert capture_outcome(mapping.__getitem__, "a") is ZeroDivisionError


def test_missing_descriptor_can_delete_itself_during_binding():
    class SelfDeletingDescriptor:
        def __get__(self, instance, owner):
            del owner.__missing__
            return str.upper

    class Subclass(OrderedZHash):
        __missing__ = SelfDeletingDescriptor()

    assert Subclass()["a"] == "A"
    assert capture_outcome(Subclass().__getitem__, "a") is KeyError


@for_each_base
def test_only_fromkeys_calls_setitem_override(base):
    class SetitemRecorder(base):
        def __setitem__(self, key, value):
            stored_keys.append(key)
            super().__setitem__(key, value)

    stored_keys = []
    mapping = SetitemRecorder.fromkeys("a")
    mapping.__init__(b=1)
    mapping.update(c=1)
    mapping.setdefault("d")
    assert (type(mapping), stored_keys, list(mapping)) == (SetitemRecorder, ["a"], list("abcd"))


def test_repr_and_union_keep_the_subclass():
    class Subclass(OrderedZHash):
        pass

    assert repr(Subclass(a=1) | {"b": 2}) == repr({"a": 1} | Subclass(b=2)) == "Subclass({'a': 1, 'b': 2})"


def test_subclass_with_slots_is_weakly_referenceable():
    class SubclassWithSlots(OrderedZHash):
        __slots__ = ()

    mapping = SubclassWithSlots()
    assert weakref.ref(mapping)() is mapping


def test_table_is_usable_before_init_runs():
    table = OrderedZHash.__new__(OrderedZHash)
    assert (table.append("a"), table) == (0, {0: "a"})
