"""Small complete programs, in which the mapping is only part of the work. Only the mapping type varies."""

import random
from collections import OrderedDict, deque
from collections.abc import Iterator
from functools import lru_cache

from benchmarks.cell import (
    MIN_STEP_COUNT,
    Cell,
    are_results_equal,
    copy_function,
    create_setups,
    get_pass_count,
)
from benchmarks.keys import generate_key_sets, sample_zipf
from benchmarks.operations import run_lru_cache
from zhash import OrderedZHash

# The approximate final number of entries in the mapping.
SMALL_SIZE, MEDIUM_SIZE, LARGE_SIZE = 1_000, 300_000, 1_000_000
MAPPING_TYPES = {"zhash": OrderedZHash, "dict": dict}
CACHE_TYPES = {"zhash": OrderedZHash, "OrderedDict": OrderedDict}


# ---- Programs that create their keys as they run


def count_words(mapping_type, lines):
    counts = mapping_type()
    for line in lines:
        for word in line.split():
            counts[word] = counts.get(word, 0) + 1
    return counts


def encode_tokens(mapping_type, lines):
    codes, encoded = mapping_type(), []
    for line in lines:
        for token in line.split():
            encoded.append(codes.setdefault(token, len(codes)))
    return codes, encoded


def deduplicate_events(mapping_type, lines):
    first_seen, unique_lines = mapping_type(), []
    for number, line in enumerate(lines):
        event = line[:36]
        if event not in first_seen:
            first_seen[event] = number
            unique_lines.append(line)
    return first_seen, unique_lines


def assemble_matrix(mapping_type, rows, columns):
    matrix = mapping_type()
    for i, j in zip(rows, columns):  # noqa: B905
        matrix[i, j] = matrix.get((i, j), 0.0) + 0.5
    return matrix


def run_union_find(mapping_type, lines):
    parent = mapping_type()
    for line in lines:
        roots = []
        for node in map(int, line.split()):
            parent_node = parent.setdefault(node, node)
            while parent_node != node:
                parent[node] = node = parent[parent_node]  # Path halving.
                parent_node = parent[node]
            roots.append(node)
        parent[max(roots)] = min(roots)
    return parent


# ---- Other programs


def search_breadth_first(mapping_type, neighbours, starts):
    for start in starts:
        distance, frontier = mapping_type({start: 0}), deque([start])
        while frontier:
            node = frontier.popleft()
            next_distance = distance[node] + 1
            for neighbour in neighbours[node]:
                if neighbour not in distance:
                    distance[neighbour] = next_distance
                    frontier.append(neighbour)
    return distance


def count_collatz_steps(memo, number, recurse):
    steps = memo.get(number)
    if steps is None:
        steps = memo[number] = 1 + recurse(memo, 3 * number + 1 if number & 1 else number >> 1, recurse)
    return steps


def find_longest_collatz(mapping_type, count_steps, limits):
    for limit in limits:
        memo = mapping_type({1: 0})
        max(count_steps(memo, number, count_steps) for number in range(1, limit))
    return memo


# ---- Input generators


def generate_key_stream(kind: str, distinct_count: int) -> list:
    return sample_zipf(generate_key_sets(kind, distinct_count)[0], max(MIN_STEP_COUNT, 2 * distinct_count))


def join_into_lines(tokens: list, tokens_per_line: int) -> list[str]:
    return [
        " ".join(tokens[start : start + tokens_per_line]) for start in range(0, len(tokens), tokens_per_line)
    ]


@lru_cache(maxsize=1)
def generate_text(vocabulary_size: int) -> tuple:
    return (join_into_lines(generate_key_stream("words", vocabulary_size), 12),)


@lru_cache(maxsize=1)
def generate_event_log(event_count: int) -> tuple:
    return ([f"{event} delivered" for event in generate_key_stream("UUIDs", event_count)],)


@lru_cache(maxsize=1)
def generate_coordinates(entry_count: int) -> tuple:
    points = generate_key_stream("pairs", entry_count)
    return [i for i, _ in points], [j for _, j in points]


@lru_cache(maxsize=1)
def generate_edge_list(node_count: int) -> tuple:
    rng = random.Random(node_count)
    ids = [str(rng.getrandbits(40)) for _ in range(node_count)]
    return (join_into_lines(ids + rng.choices(ids, k=node_count // 2), 2),)


@lru_cache(maxsize=1)
def generate_graph(node_count: int) -> tuple:
    rng = random.Random(node_count)
    return [rng.choices(range(node_count), k=3) for _ in range(node_count)], range(get_pass_count(node_count))


def get_collatz_arguments(size: int) -> tuple:
    return copy_function(count_collatz_steps), [size // 2] * get_pass_count(size)


@lru_cache(maxsize=1)
def generate_cache_requests(kind: str, capacity: int) -> list:
    """Return Zipf-distributed requests for 2 * capacity distinct keys."""
    present, absent = generate_key_sets(kind, capacity)
    return sample_zipf(present + absent, max(MIN_STEP_COUNT, 3 * capacity))


NEW_KEY_PROGRAMS = {
    "word count": ("new words", count_words, generate_text),
    "token codes": ("new words", encode_tokens, generate_text),
    "dropping repeats": ("UUIDs", deduplicate_events, generate_event_log),
    "sparse matrix": ("pairs", assemble_matrix, generate_coordinates),
    "union-find": ("ints", run_union_find, generate_edge_list),
}
OTHER_PROGRAMS = {
    "graph search": ("ints", search_breadth_first, generate_graph),
    "memoised recursion": ("ints", find_longest_collatz, get_collatz_arguments),
}


def get_program_arguments(mapping_type, generate_inputs, size):
    return mapping_type, *generate_inputs(size)


def get_cache_arguments(mapping_type, size):
    return mapping_type(), generate_cache_requests("random ints", size), size


def generate_cells() -> Iterator[Cell]:
    for size in (SMALL_SIZE, MEDIUM_SIZE, LARGE_SIZE):
        programs = NEW_KEY_PROGRAMS | (OTHER_PROGRAMS if size < LARGE_SIZE else {})
        for work, (kind, program, generate_inputs) in programs.items():
            setups = create_setups(program, get_program_arguments, MAPPING_TYPES, generate_inputs, size)
            yield Cell("programs", work, kind, size, setups, are_results_equal)
    for size in (SMALL_SIZE, MEDIUM_SIZE):
        setups = create_setups(run_lru_cache, get_cache_arguments, CACHE_TYPES, size)
        yield Cell("programs", "LRU cache", "random ints", size, setups, are_results_equal)
