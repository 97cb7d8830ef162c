"""Counter, defaultdict and LRUCache, against the classes that they replace."""

import collections
import operator
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from importlib.util import find_spec
from pkgutil import resolve_name

import zhash
from benchmarks.cell import Cell, are_results_equal, create_setups, get_pass_count
from benchmarks.keys import generate_key_sets, prepare_keys
from benchmarks.operations import call_on_each_argument, increment_values, round_trip_pickle
from benchmarks.programs import generate_cache_requests, generate_key_stream

SMALL_SIZE, MEDIUM_SIZE, LARGE_SIZE = 1_000, 200_000, 1_000_000
MAIN_COUNTER_WORK = ("c[k] += 1", "Counter(words)", "most_common(10)", "a + b")
CACHE_TYPES = {"zhash": "zhash:LRUCache", "cachebox": "cachebox:LRUCache", "lru-dict": "lru:LRU"}


class Corpus:
    """A stream with size distinct words, and two counters that share half of their keys."""

    def __init__(self, size: int) -> None:
        self.size, self.pass_count = size, get_pass_count(size)
        self.get_counters = lru_cache(self.build_counters)

    @cached_property
    def stream(self) -> list[str]:
        return generate_key_stream("words", self.size)

    def copy_words(self) -> list[str]:
        return prepare_keys("new words", self.stream)

    def build_counters(self, cls: Callable) -> tuple:
        present, absent = generate_key_sets("words", self.size)
        return cls(self.copy_words()), cls(prepare_keys("new words", present[::2] + absent[: self.size // 2]))


get_corpus = lru_cache(maxsize=1)(Corpus)


def call_on_pairs(function, pairs):
    for left, right in pairs:
        result = function(left, right)
    return left if result is None else result


def group_words(groups, words):
    for number, word in enumerate(words):
        groups[word].append(number)
    return groups


def get_or_store_keys(cache, keys):
    for key in keys:
        if cache.get(key) is None:
            cache[key] = 0
    return cache


def create_unary_workload(function: Callable) -> tuple:
    return call_on_each_argument, lambda corpus, cls: (
        function,
        [corpus.get_counters(cls)[0]] * corpus.pass_count,
    )


def create_binary_workload(function: Callable) -> tuple:
    return call_on_pairs, lambda corpus, cls: (function, [corpus.get_counters(cls)] * corpus.pass_count)


def copy_counter_unshared(counter):
    """Copy counter and write to the copy, so that the copy-on-write clone is not timed."""
    counter_copy = counter.copy()
    counter_copy[next(iter(counter_copy))] += 0
    return counter_copy


def create_comparison_workload(function: Callable) -> tuple:
    return call_on_pairs, lambda corpus, cls: (
        function,
        [(corpus.get_counters(cls)[0], cls(corpus.copy_words()))] * corpus.pass_count,
    )


def create_in_place_workload(function: Callable) -> tuple:
    def get_arguments(corpus: Corpus, cls: Callable) -> tuple:
        left, right = corpus.get_counters(cls)
        return function, [(copy_counter_unshared(left), right) for _ in range(corpus.pass_count)]

    return call_on_pairs, get_arguments


COUNTER_WORK = {
    "c[k] += 1": (increment_values, lambda corpus, cls: (cls(), corpus.copy_words())),
    "Counter(words)": (call_on_each_argument, lambda corpus, cls: (cls, [corpus.copy_words()])),
    "most_common(10)": create_unary_workload(operator.methodcaller("most_common", 10)),
    "a + b": create_binary_workload(operator.add),
    "a - b": create_binary_workload(operator.sub),
    "union": create_binary_workload(operator.or_),
    "a & b": create_binary_workload(operator.and_),
    "a += b": create_in_place_workload(operator.iadd),
    "a -= b": create_in_place_workload(operator.isub),
    "union in place": create_in_place_workload(operator.ior),
    "a &= b": create_in_place_workload(operator.iand),
    "update(counter)": create_in_place_workload(lambda left, right: left.update(right)),
    "subtract(counter)": create_in_place_workload(lambda left, right: left.subtract(right)),
    "subtract(words)": (call_on_pairs, lambda corpus, cls: (cls.subtract, [(cls(), corpus.copy_words())])),
    "+a": create_unary_workload(operator.pos),
    "-a": create_unary_workload(operator.neg),
    "a == b": create_comparison_workload(operator.eq),
    "a <= b": create_comparison_workload(operator.le),
    "most_common()": create_unary_workload(operator.methodcaller("most_common")),
    "elements": create_unary_workload(lambda counter: list(counter.elements())),
    "total": create_unary_workload(operator.methodcaller("total")),
    "copy": create_unary_workload(operator.methodcaller("copy")),
    "repr": create_unary_workload(repr),
    "pickle": create_unary_workload(round_trip_pickle),
}
DEFAULTDICT_WORK = {
    "grouping": (group_words, lambda corpus, cls: (cls(list), corpus.copy_words())),
    "d[k] += 1": (increment_values, lambda corpus, cls: (cls(int), corpus.copy_words())),
}


def create_collections_cell(name: str, workloads: dict, work: str, size: int) -> Cell:
    loop, get_arguments = workloads[work]
    classes = {module.__name__: getattr(module, name) for module in (zhash, collections)}
    setups = create_setups(loop, lambda cls: get_arguments(get_corpus(size), cls), classes)
    return Cell(name, work, "new words", size, setups, are_results_equal)


def get_cache_arguments(class_name: str, kind: str, size: int) -> tuple:
    return resolve_name(class_name)(size), prepare_keys(kind, generate_cache_requests(kind, size))


def create_cache_cell(kind: str, size: int) -> Cell:
    installed = {name: path for name, path in CACHE_TYPES.items() if find_spec(path.partition(":")[0])}
    setups = create_setups(get_or_store_keys, get_cache_arguments, installed, kind, size)
    return Cell("LRUCache", "get, then store", kind, size, setups, are_results_equal)


def generate_cells() -> Iterator[Cell]:
    for size in (SMALL_SIZE, MEDIUM_SIZE, LARGE_SIZE):
        for work in COUNTER_WORK:
            if size in (SMALL_SIZE, LARGE_SIZE if work in MAIN_COUNTER_WORK else MEDIUM_SIZE):
                yield create_collections_cell("Counter", COUNTER_WORK, work, size)
        if size != MEDIUM_SIZE:
            for work in DEFAULTDICT_WORK:
                yield create_collections_cell("defaultdict", DEFAULTDICT_WORK, work, size)
    for kind in ("random ints", "words", "new words"):
        yield from (create_cache_cell(kind, size) for size in (SMALL_SIZE, MEDIUM_SIZE))
