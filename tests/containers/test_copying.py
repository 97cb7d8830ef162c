"""copy(), the copy module and pickle."""

import copy
import pickle
import pickletools
import sys
from pathlib import Path

import pytest

from tests.support import add_holes, assert_matches_model, for_each_layout
from zhash import OrderedZHash


class SubclassWithAttributes(OrderedZHash):
    def __init__(self, name):
        super().__init__(a=1)
        self.name = name


class SubclassWithSlots(OrderedZHash):
    __slots__ = ("name",)

    def __init__(self, name):
        super().__init__(a=1)
        self.name = name


class SubclassWithState(SubclassWithAttributes):
    def __getstate__(self):
        return [self.name]

    def __setstate__(self, state):
        (self.name,) = state


class Scaling(OrderedZHash):
    """__setitem__ reads self.factor, and must not be applied twice to one value."""

    def __init__(self, factor):
        self.factor = factor

    def __setitem__(self, key, value):
        super().__setitem__(key, value * self.factor)


def make_pickle_copier(protocol):
    return lambda obj: pickle.loads(pickle.dumps(obj, protocol))


SHALLOW_COPIERS = {"method": lambda table: table.copy(), "copy": copy.copy, "union": lambda table: table | {}}
DEEP_COPIERS = {"deepcopy": copy.deepcopy} | {
    f"pickle {protocol}": make_pickle_copier(protocol) for protocol in range(pickle.HIGHEST_PROTOCOL + 1)
}
for_each_copier = pytest.mark.parametrize(
    "copy_table", (SHALLOW_COPIERS | DEEP_COPIERS).values(), ids=SHALLOW_COPIERS | DEEP_COPIERS
)

WRITES = {
    "insert": lambda table: table.setdefault("new"),
    "overwrite": lambda table: table.update({table.keys()[1]: None}),
    "delete": lambda table: table.pop(table.keys()[1]),
    "move": lambda table: table.move_to_end(table.keys()[1]),
    "sort": lambda table: table.sort(by="value", key=lambda value: str(value)[::-1]),
    "add_many": lambda table: table.add_many(list(table), list(table.values())),
    "clear": lambda table: table.clear(),
}


@for_each_layout
@for_each_copier
def test_copy_has_the_same_items(build_table, copy_table):
    assert_matches_model(copy_table(build_table()), build_table())


@for_each_layout
@pytest.mark.parametrize("write", WRITES.values(), ids=WRITES)
def test_write_does_not_affect_other_copies(build_table, write):
    original, expected = build_table(), build_table()
    first_copy, second_copy = original.copy(), original.copy()
    write(expected)
    for modified in (first_copy, original):
        write(modified)
        assert_matches_model(modified, expected)
        assert_matches_model(second_copy, build_table())


def test_copy_shares_buffer_until_written_or_deallocated():
    table = OrderedZHash(a=1)
    copied = table.copy()
    assert table.stats().shared and copied.stats().shared
    copied["a"] = 2
    assert not table.stats().shared and not copied.stats().shared
    table.copy()
    assert not table.stats().shared


@pytest.mark.parametrize("copy_table", SHALLOW_COPIERS.values(), ids=SHALLOW_COPIERS)
def test_shallow_copy_references_the_same_objects(copy_table):
    table = OrderedZHash(a=[])
    assert copy_table(table)["a"] is table["a"]


@pytest.mark.parametrize("copy_table", DEEP_COPIERS.values(), ids=DEEP_COPIERS)
def test_deep_copy_keeps_cycles_and_aliases(copy_table):
    table = OrderedZHash.fromkeys("ab", [])
    table[5] = table
    copied = copy_table(table)
    assert copied[5] is copied
    assert copied["a"] is copied["b"] is not table["a"]


@for_each_copier
@pytest.mark.parametrize("largest_key", [0, 41, 2**63 - 2, 2**63 - 1, 2**63, 2**80])
def test_copy_keeps_the_next_free_key(copy_table, largest_key):
    table = OrderedZHash({largest_key: None})
    del table[largest_key]
    assert copy_table(table).append(None) == largest_key + 1


@for_each_copier
@pytest.mark.parametrize("cls", [SubclassWithAttributes, SubclassWithSlots, SubclassWithState])
def test_copy_keeps_the_subclass_and_its_state(copy_table, cls):
    copied = copy_table(cls("label"))
    assert (type(copied), copied.name, copied) == (cls, "label", {"a": 1})


@for_each_copier
def test_copy_does_not_call_stateful_setitem_override(copy_table):
    table = Scaling(3)
    table["a"] = table[7] = 2
    del table[7]
    copied = copy_table(table)
    copied["b"] = 1
    assert (type(copied), copied, table) == (Scaling, {"a": 6, "b": 3}, {"a": 6})
    assert copied.append(None) == 8


@pytest.mark.parametrize("copy_table", DEEP_COPIERS.values(), ids=DEEP_COPIERS)
def test_deep_copy_keeps_cycles_through_a_subclass_with_state(copy_table):
    table = Scaling(3)
    table.self_reference, table.shared = table, [table]
    table.update(self_reference=table, shared=table.shared)
    for copied in copy_table(table), copy_table(table.shared)[0]:
        assert copied.self_reference is copied["self_reference"] is copied.shared[0] is copied is not table
        assert copied.shared is copied["shared"]


def test_pickle_does_not_depend_on_the_layout():
    fragmented = add_holes(OrderedZHash.fromkeys(range(20)))
    fragmented.reserve(100_000)
    assert pickle.dumps(fragmented) == pickle.dumps(OrderedZHash(fragmented.items()))


def test_pickle_references_no_private_module():
    stream = pickle.dumps([OrderedZHash(a=1), OrderedZHash({1: 1})], 0)
    names = {name for opcode, name, _ in pickletools.genops(stream) if opcode.name == "GLOBAL"}
    assert names == {"zhash OrderedZHash", "zhash _restore"}


def load_fixture(name):
    """Load a pickle that an earlier release wrote. Never regenerate these files."""
    return pickle.loads((Path(__file__).parent.parent / "fixtures" / f"{name}.pickle").read_bytes())


def test_stored_pickle_of_builtin_types_loads():
    table = load_fixture("plain")
    assert_matches_model(table, {"b": 1, "a": 2.5, -3: None, (1, "é"): b"x", 0.5: 2**70})
    assert table.append(None) == 0


def test_stored_pickle_with_next_free_key_loads():
    table = load_fixture("next_free_key")
    assert_matches_model(table, {0: "a", 1: "b"})
    assert table.append(None) == 42


def test_stored_pickle_of_stateful_subclass_loads(monkeypatch):
    """Written by 0.2.0, from a class Scaling in __main__. It names zhash._refill."""
    monkeypatch.setattr(sys.modules["__main__"], "Scaling", Scaling, raising=False)
    table = load_fixture("refill")
    assert type(table) is Scaling and table.factor == 3
    assert_matches_model(table, {"a": 3, 7: 6})
    assert table.append(None) == 8


def test_stored_nested_pickle_loads():
    table = load_fixture("nested")
    assert list(table) == ["inner", "list", "self"]
    assert_matches_model(table["inner"], {"x": 1})
    assert table["list"][0] is table["inner"] and table["self"] is table
