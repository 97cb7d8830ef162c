"""Tuples and UUIDs as keys, and strings and tuples as values."""

import collections
import itertools
import random
from collections.abc import Callable, Iterator
from functools import lru_cache
from uuid import UUID

import zhash
from benchmarks.cell import Cell, are_results_equal, create_setup, create_setups, get_pass_count
from benchmarks.keys import (
    RECORD_KINDS,
    generate_colliding_strings,
    generate_key_sets,
    sample_zipf,
    shuffle_keys,
)
from benchmarks.operations import WORKLOADS, get_dataset, iterate_views, look_up_keys
from benchmarks.programs import MAPPING_TYPES
from zhash import OrderedZHash

SMALL_SIZE, LARGE_SIZE = 1_000, 1_000_000
KEY_WORK = ("build", "hit", "iterate keys")
COLLIDING_COUNT = 50_000


def count_pairs(mapping_type, tokens):
    counts = mapping_type()
    for pair in zip(tokens, tokens[1:]):  # noqa: B905
        counts[pair] = counts.get(pair, 0) + 1
    return counts


def count_triples(mapping_type, tokens):
    counts = mapping_type()
    for triple in zip(tokens, tokens[1:], tokens[2:]):  # noqa: B905
        counts[triple] = counts.get(triple, 0) + 1
    return counts


def construct_triple_counter(counter_type, tokens):
    return counter_type(zip(tokens, tokens[1:], tokens[2:]))  # noqa: B905


def store_names(mapping_type, ids):
    names = mapping_type()
    for number in ids:
        names[number] = f"user{number % 10**8}"
    return names


def store_rows(mapping_type, ids):
    rows = mapping_type()
    for number in ids:
        rows[number] = (number % 10**6, number / 7, f"user{number % 10**8}")
    return rows


def store_then_read_names(mapping_type, ids, lookups):
    names = mapping_type()
    for number in ids:
        names[number] = f"user{number % 10**8}"
    for number in lookups:
        names[number]
    return names


def count_keys(keys):
    counts = OrderedZHash()
    for key in keys:
        counts[key] = counts.get(key, 0) + 1
    return len(counts)


@lru_cache(maxsize=1)
def generate_text(size: int) -> str:
    """Return text with about size distinct triples of words."""
    return " ".join(sample_zipf(generate_key_sets("words", size // 20)[0], size) * get_pass_count(size))


def generate_tokens(kind: str, size: int) -> list:
    if kind == "words":
        return generate_text(size).split()
    return random.Random(size).choices(range(50_000), k=size) * get_pass_count(size)


@lru_cache(maxsize=2)
def build_value_table(mapping_type: Callable, store: Callable, size: int):
    return store(mapping_type, generate_key_sets("random ints", size)[0])


def create_counting_cell(work: str, loop: Callable, kind: str, size: int) -> Cell:
    is_constructor = loop is construct_triple_counter
    variants = {"zhash": zhash.Counter, "Counter": collections.Counter} if is_constructor else MAPPING_TYPES
    setups = create_setups(loop, lambda cls: (cls, generate_tokens(kind, size)), variants)
    return Cell("records", work, kind, size, setups, are_results_equal)


def create_key_cell(work: str, kind: str, size: int) -> Cell:
    loop, get_arguments = WORKLOADS[work]
    setups = create_setups(loop, lambda cls: get_arguments(get_dataset(kind, size), cls), MAPPING_TYPES)
    return Cell("records", work, kind, size, setups, are_results_equal)


def generate_value_cells(size: int) -> Iterator[Cell]:
    def get_ids() -> list:
        return generate_key_sets("random ints", size)[0]

    def get_lookups() -> list:
        return shuffle_keys(get_ids()) * get_pass_count(size)

    def get_hit_arguments(cls: Callable, store: Callable) -> tuple:
        return build_value_table(cls, store, size), get_lookups()[:400_000]

    def get_view_arguments(cls: Callable, store: Callable) -> tuple:
        return ([build_value_table(cls, store, size).values()] * get_pass_count(size),)

    setups = create_setups(store_then_read_names, lambda cls: (cls, get_ids(), get_lookups()), MAPPING_TYPES)
    yield Cell("records", "build, then read", "str values", size, setups, are_results_equal)
    for kind, store in (("str values", store_names), ("tuple values", store_rows)):
        setups = create_setups(look_up_keys, get_hit_arguments, MAPPING_TYPES, store)
        yield Cell("records", "hit", kind, size, setups, are_results_equal)
        setups = create_setups(iterate_views, get_view_arguments, MAPPING_TYPES, store)
        yield Cell("records", "iterate values", kind, size, setups, are_results_equal)


def create_collision_cell(kind: str, make_colliding_keys: Callable, make_ordinary_keys: Callable) -> Cell:
    setups = {
        "zhash": create_setup(count_keys, lambda: (make_colliding_keys(),)),
        "ordinary keys": create_setup(count_keys, lambda: (make_ordinary_keys(),)),
    }
    return Cell("collisions", "count", kind, COLLIDING_COUNT, setups, are_results_equal)


def generate_collision_cells() -> Iterator[Cell]:
    numbers = range(COLLIDING_COUNT)
    yield create_collision_cell(
        "tuples",
        lambda: [(string, 0) for string in generate_colliding_strings(COLLIDING_COUNT)],
        lambda: [(f"{number:016}", 0) for number in numbers],
    )
    yield create_collision_cell(
        "int tuples",
        lambda: list(itertools.islice(itertools.product((-1, -2), repeat=16), COLLIDING_COUNT)),
        lambda: list(itertools.islice(itertools.product((1, 2), repeat=16), COLLIDING_COUNT)),
    )
    yield create_collision_cell(
        "UUID objects",
        lambda: [UUID(int=(2**66 + number) * (2**61 - 1)) for number in numbers],
        lambda: generate_key_sets("UUID objects", COLLIDING_COUNT)[0],
    )


def generate_cells() -> Iterator[Cell]:
    for size in (SMALL_SIZE, LARGE_SIZE):
        yield create_counting_cell("count 2-grams", count_pairs, "words", size)
        yield create_counting_cell("count 3-grams", count_triples, "words", size)
        yield create_counting_cell("Counter(zip(...))", construct_triple_counter, "words", size)
        yield create_counting_cell("count 3-grams", count_triples, "ints", size)
        for kind in RECORD_KINDS:
            if kind != "word pairs":
                yield from (create_key_cell(work, kind, size) for work in KEY_WORK)
        yield from generate_value_cells(size)
    yield from generate_collision_cells()
