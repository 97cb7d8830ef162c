"""The cost of PHP semantics: php.Array against OrderedZHash, and scalar functions against float()."""

from collections.abc import Callable, Iterator
from typing import Any

from benchmarks.cell import MIN_STEP_COUNT, Cell, create_setup, create_setups, get_pass_count
from benchmarks.operations import call_on_each_argument, get_dataset, look_up_keys
from benchmarks.php_interpreter import include_php
from zhash import OrderedZHash, php

ARRAY_TYPES = {"php.Array": php.Array, "OrderedZHash": OrderedZHash}
SIZES = (1_000, 1_000_000)
CONVERSION_INPUTS = {
    "to_int": ("42", 1.5),
    "to_float": ("1.5", 42),
    "to_string": (42, 1.5),
    "to_bool": ("0", 1.5),
    "is_numeric": ("1.5", "abc"),
}
COMPARISON_INPUTS = (("1.5", 1.5), ("10", "1e1"), ("abc", "abd"), (1, 2))


def overwrite_values(table: Any, keys: list) -> None:
    for key in keys:
        table[key] = 0


def append_values(mapping_type: Callable, batches: list) -> object:
    for values in batches:
        table = mapping_type()
        for value in values:
            table.append(value)
    return table


def shift_all_elements(arrays: list[php.Array]) -> None:
    for array in arrays:
        while array:
            array.shift()


def call_on_pairs(function: Callable, pairs: list) -> None:
    for left, right in pairs:
        function(left, right)


def get_access_arguments(mapping_type: Callable, kind: str, size: int) -> tuple:
    dataset = get_dataset(kind, size)
    return dataset.get_table(mapping_type, writable=True), dataset.hits


def get_append_arguments(mapping_type: Callable, size: int) -> tuple:
    return mapping_type, [list(range(size))] * get_pass_count(size)


def generate_array_cells() -> Iterator[Cell]:
    for size in SIZES:
        for kind in ("random ints", "0..n", "words"):
            for work, loop in ("get", look_up_keys), ("set", overwrite_values):
                setups = create_setups(loop, get_access_arguments, ARRAY_TYPES, kind, size)
                yield Cell("php array", work, kind, size, setups)
            if kind == "0..n":
                setups = create_setups(append_values, get_append_arguments, ARRAY_TYPES, size)
                yield Cell("php array", "append", kind, size, setups)


def create_shift_cell(size: int) -> Cell:
    values, pass_count = list(range(size)), get_pass_count(size)
    setup = create_setup(
        shift_all_elements, lambda: ([php.Array.from_list(values) for _ in range(pass_count)],)
    )
    peers = include_php("shift", lambda: [php.serialize(values)] * pass_count)
    return Cell("php shift", "shift", "0..n", size, {"zhash": setup} | peers)


def create_scalar_cell(work: str, loop: Callable, argument: object) -> Cell:
    setups = {
        "zhash": create_setup(loop, lambda: (getattr(php, work), [argument] * MIN_STEP_COUNT)),
        'float("1.5")': create_setup(call_on_each_argument, lambda: (float, ["1.5"] * MIN_STEP_COUNT)),
    }
    return Cell("php scalars", work, repr(argument), 1, setups)


def generate_cells() -> Iterator[Cell]:
    yield from generate_array_cells()
    # Larger sizes are too slow in PHP, which renumbers every key at each shift.
    yield from map(create_shift_cell, (1_000, 20_000))
    for work, values in CONVERSION_INPUTS.items():
        yield from (create_scalar_cell(work, call_on_each_argument, value) for value in values)
    for work in ("loose_equal", "strict_equal", "compare"):
        yield from (create_scalar_cell(work, call_on_pairs, pair) for pair in COMPARISON_INPUTS)
