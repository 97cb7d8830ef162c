"""The OrderedZHash operations that can run Python code, and builders of small tables to run them on."""

import copy
import operator
import pickle

import pytest

from tests.support import save_and_load_table
from zhash import OrderedZHash


def make_pairs(make_key):
    return [(make_key(2), make_key(8)), (make_key(7), make_key(9))]


def make_keys(make_key):
    return [make_key(2), 1, make_key(7), "a", make_key(7)]


def make_reversed_dict(make_key):
    return {make_key(n): make_key(n) for n in (2, 1, 0)}


# Each function takes a table and CallbackInjector.make_key.
ENTRY_POINTS = {
    "getitem": lambda table, make_key: table[make_key(1)],
    "get": lambda table, make_key: table.get(make_key(7)),
    "contains": lambda table, make_key: (make_key(0) in table, 1 in table),
    "insert": lambda table, make_key: operator.setitem(table, make_key(7), make_key(0)),
    "overwrite": lambda table, make_key: operator.setitem(table, make_key(1), make_key(0)),
    "delitem": lambda table, make_key: operator.delitem(table, make_key(1)),
    "pop": lambda table, make_key: table.pop(make_key(0)),
    "popitem": lambda table, make_key: [table.popitem(last) and None for last in (True, False)],
    "setdefault": lambda table, make_key: table.setdefault(make_key(7), make_key(0)),
    "move_to_end": lambda table, make_key: table.move_to_end(make_key(1), last=False),
    "append": lambda table, make_key: table.append(make_key(0)),
    "reserve": lambda table, make_key: table.reserve(make_key(100)),
    "clear": lambda table, make_key: table.clear(),
    "update from pairs": lambda table, make_key: table.update(
        make_key(0).injector.iterate_items(make_pairs(make_key))
    ),
    "update from a dict": lambda table, make_key: table.update(dict(make_pairs(make_key))),
    "update from a table": lambda table, make_key: table.update(OrderedZHash(make_pairs(make_key))),
    "update another table": lambda table, make_key: OrderedZHash(make_pairs(make_key)).update(table),
    "union": lambda table, make_key: (table | {make_key(1): 0}, {make_key(1): 0} | table),
    "equals a table": lambda table, make_key: table == OrderedZHash(make_reversed_dict(make_key)),
    "reflected equality": lambda table, make_key: OrderedZHash(make_reversed_dict(make_key)) == table,
    "equals a dict": lambda table, make_key: table == make_reversed_dict(make_key),
    "repr": lambda table, make_key: (repr(table), repr(table.items())),
    "to_dict": lambda table, make_key: table.to_dict(),
    "pickle": lambda table, make_key: pickle.dumps(table),
    "deepcopy": lambda table, make_key: copy.deepcopy(table),
    "iterate": lambda table, make_key: [table.update({key: 0}) for key, _ in table.items()],
    "view membership": lambda table, make_key: (
        make_key(1) in table.keys(),
        make_key(2) in table.values(),
        (make_key(1), make_key(1)) in table.items(),
    ),
    "view set operations": lambda table, make_key: (
        table.keys() & [make_key(1)],
        table.items() ^ {make_key(1): 0}.items(),
    ),
    "view comparison": lambda table, make_key: (
        table.keys() >= {make_key(1)},
        table.keys().isdisjoint([make_key(7)]),
    ),
    "set operations on two tables": lambda table, make_key: [
        len(operation(view(table), view(OrderedZHash(make_reversed_dict(make_key)))))
        for view in (OrderedZHash.keys, OrderedZHash.items)
        for operation in (operator.and_, operator.sub)
    ],
    "view indexing": lambda table, make_key: (
        table.items()[make_key(2)],
        table.items()[make_key(0) : make_key(3)],
    ),
    "sort": lambda table, make_key: table.sort(by="value", reverse=True),
    "sort with a key": lambda table, make_key: table.sort(
        key=lambda key: make_key(len(key) if type(key) is str else -operator.index(key))
    ),
    "get_many": lambda table, make_key: table.get_many(make_keys(make_key), make_key(0)),
    "get_many of an iterator": lambda table, make_key: table.get_many(
        make_key(0).injector.iterate_items([0, make_key(1), 1])
    ),
    "contains_many": lambda table, make_key: table.contains_many(make_keys(make_key)),
    "set_many": lambda table, make_key: table.set_many(
        make_keys(make_key), make_key(0).injector.iterate_items(make_keys(make_key))
    ),
    "add_many": lambda table, make_key: table.add_many(make_keys(make_key), make_key(1)),
    "factorize": lambda table, make_key: (
        table.set_many(list(table), range(len(table))),
        table.factorize(make_keys(make_key)),
    ),
}
for_each_entry_point = pytest.mark.parametrize("entry_point", ENTRY_POINTS.values(), ids=ENTRY_POINTS)


LOADED_TABLE = save_and_load_table(OrderedZHash.fromkeys([0, 1, 2, "a string in the arena"]))


def build_packed_table(make_key):
    return OrderedZHash((n, make_key(n)) for n in range(3))


def build_table_with_hole(make_key):
    table = OrderedZHash([(2, make_key(2)), ("deleted", 0), (1, make_key(1)), (0, make_key(0))])
    del table["deleted"]
    return table


def build_loaded_table(make_key):
    table = LOADED_TABLE.copy()
    table.update({key: make_key(n) for n, key in enumerate(table)})
    return table


def build_wide_table(make_key):
    return OrderedZHash((make_key(n), make_key(n)) for n in range(3))


for_each_table = pytest.mark.parametrize(
    "build_table", [build_packed_table, build_table_with_hole, build_wide_table, build_loaded_table]
)
