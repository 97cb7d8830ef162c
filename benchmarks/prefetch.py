"""Loops and programs that use prefetch(), and idioms that prefetch without it."""

import collections
from collections.abc import Callable, Iterator
from functools import lru_cache
from operator import itemgetter

import zhash
from benchmarks import operations, programs
from benchmarks.cell import Cell, are_results_equal, create_setup, create_setups
from benchmarks.operations import CORE_KEYS, CORE_WORK, HUGE_SIZE, WORKLOADS, Dataset, get_dataset
from benchmarks.programs import MAPPING_TYPES, NEW_KEY_PROGRAMS, get_program_arguments
from zhash import OrderedZHash

SMALL_SIZE, LARGE_SIZE = 1_000, 1_000_000
IDIOM_SIZE = 500_000
IDIOM_KEYS = ("random ints", "words", "pairs")
WITHOUT_PREFETCH = "no prefetch"


# ---- The loops of operations.py, with prefetch()


def build_tables(mapping_type, batches, values):
    for keys in batches:
        table = mapping_type()
        for key, value in zip(table.prefetch(keys), values):  # noqa: B905
            table[key] = value
    return table


def look_up_keys(table, keys):
    for key in table.prefetch(keys):
        table[key]
    return table[key]


def check_membership(table, keys):
    for key in table.prefetch(keys):
        key in table  # noqa: B015
    return key in table


def increment_values(table, keys):
    for key in table.prefetch(keys):
        table[key] += 1
    return table


def delete_keys(tables, batches):
    for table, keys in zip(tables, batches, strict=True):
        for key in table.prefetch(keys):
            del table[key]
    return table


CORE_LOOPS = dict(
    zip(CORE_WORK, (build_tables, look_up_keys, check_membership, increment_values, delete_keys), strict=True)
)


# ---- Other sources of keys: each loop with prefetch(), and then without


def prefetch_lists(table, lists):
    for keys in lists:
        for key in table.prefetch(keys):
            value = table[key]
    return value


def look_up_lists(table, lists):
    for keys in lists:
        for key in keys:
            value = table[key]
    return value


def prefetch_rows(table, rows):
    for row in table.prefetch(rows, key=itemgetter(0)):
        value = table[row[0]]
    return value


def look_up_rows(table, rows):
    for row in rows:
        value = table[row[0]]
    return value


def split_keys(keys: list, length: int) -> list[list]:
    return [keys[start : start + length] for start in range(0, len(keys), length)]


SOURCES: dict[str, tuple[Callable, Callable, Callable[[list], list]]] = {
    "one list": (prefetch_lists, look_up_lists, lambda keys: [keys]),
    "a generator": (prefetch_lists, look_up_lists, lambda keys: [(key for key in keys)]),
    "lists of 3": (prefetch_lists, look_up_lists, lambda keys: split_keys(keys, 3)),
    "lists of 12": (prefetch_lists, look_up_lists, lambda keys: split_keys(keys, 12)),
    "rows, with key=": (prefetch_rows, look_up_rows, lambda keys: [(key, None) for key in keys]),
}


# ---- The programs of programs.py, with prefetch()


def count_words(mapping_type, lines):
    counts = mapping_type()
    for line in lines:
        for word in counts.prefetch(line.split()):
            counts[word] = counts.get(word, 0) + 1
    return counts


def encode_tokens(mapping_type, lines):
    codes, encoded = mapping_type(), []
    for line in lines:
        for token in codes.prefetch(line.split()):
            encoded.append(codes.setdefault(token, len(codes)))
    return codes, encoded


def deduplicate_events(mapping_type, lines):
    first_seen, unique_lines = mapping_type(), []
    for number, line in enumerate(first_seen.prefetch(lines, key=itemgetter(slice(36)))):
        event = line[:36]
        if event not in first_seen:
            first_seen[event] = number
            unique_lines.append(line)
    return first_seen, unique_lines


def assemble_matrix(mapping_type, rows, columns):
    matrix = mapping_type()
    for i, j in matrix.prefetch(zip(rows, columns)):  # noqa: B905
        matrix[i, j] = matrix.get((i, j), 0.0) + 0.5
    return matrix


PROGRAMS = {
    "word count": count_words,
    "token codes": encode_tokens,
    "dropping repeats": deduplicate_events,
    "sparse matrix": assemble_matrix,
}


# ---- Idioms that need no change


def find_largest_value(table):
    return max(table, key=table.get)


def sum_by_key(table):
    return sum(table[key] for key in table)


def sort_by_value(table):
    return sorted(table, key=table.get)


def count_generated_keys(counter_type, keys):
    return counter_type(key for key in keys)


def subtract_keys(table, other):
    return table.keys() - other.keys()


def intersect_keys(table, other):
    return table.keys() & other.keys()


def compare_tables(table, other):
    return table == other


@lru_cache(maxsize=4)
def build_operand(dataset: Dataset, cls: Callable, is_equal: bool):
    """Return a table in another order, which has either the dataset's entries or half of its keys."""
    items = list(dataset.get_table(dict).items())
    if not is_equal:
        items[::2] = [(key, 0) for key in dataset.absent[: len(items[::2])]]
    return cls(operations.shuffle_keys(items))


def get_counter_arguments(dataset: Dataset, cls: Callable) -> tuple:
    counter_type = collections.Counter if cls is dict else zhash.Counter
    return counter_type, dataset.deletion_orders[0] + dataset.present


IDIOMS: dict[str, tuple[Callable, Callable[[Dataset, Callable], tuple]]] = {
    "max(z, key=z.get)": (find_largest_value, lambda d, cls: (d.get_table(cls),)),
    "z[k] for k in z": (sum_by_key, lambda d, cls: (d.get_table(cls),)),
    "Counter(generator)": (count_generated_keys, get_counter_arguments),
    "keys() - keys()": (subtract_keys, lambda d, cls: (d.get_table(cls), build_operand(d, cls, False))),
    "keys() & keys()": (intersect_keys, lambda d, cls: (d.get_table(cls), build_operand(d, cls, False))),
    "==, in another order": (compare_tables, lambda d, cls: (d.get_table(cls), build_operand(d, cls, True))),
    "sorted(z, key=z.get)": (sort_by_value, lambda d, cls: (d.get_table(cls),)),
}
MAIN_IDIOMS = tuple(IDIOMS)[:4]


def create_core_cell(work: str, kind: str, size: int) -> Cell:
    loop, get_arguments = WORKLOADS[work]

    def get_cell_arguments(cls: Callable) -> tuple:
        return get_arguments(get_dataset(kind, size), cls)

    setups = {
        "zhash": create_setup(CORE_LOOPS[work], get_cell_arguments, OrderedZHash),
        "dict": create_setup(loop, get_cell_arguments, dict),
        WITHOUT_PREFETCH: create_setup(loop, get_cell_arguments, OrderedZHash),
    }
    comparator = None if work == "increment" else are_results_equal  # Two contenders increment one table.
    return Cell("prefetch", work, kind, size, setups, comparator)


def create_source_cell(work: str, kind: str, size: int) -> Cell:
    prefetching_loop, loop, arrange_keys = SOURCES[work]

    def get_cell_arguments() -> tuple:
        dataset = get_dataset(kind, size)
        return dataset.get_table(OrderedZHash), arrange_keys(dataset.prepare_keys(dataset.hits))

    setups = {
        "zhash": create_setup(prefetching_loop, get_cell_arguments),
        WITHOUT_PREFETCH: create_setup(loop, get_cell_arguments),
    }
    return Cell("prefetch sources", work, kind, size, setups, are_results_equal)


def create_program_cell(work: str, size: int) -> Cell:
    kind, program, generate_inputs = NEW_KEY_PROGRAMS[work]
    variants = {"dict": dict, WITHOUT_PREFETCH: OrderedZHash}
    setups = {
        "zhash": create_setup(PROGRAMS[work], get_program_arguments, OrderedZHash, generate_inputs, size)
    }
    setups |= create_setups(program, get_program_arguments, variants, generate_inputs, size)
    return Cell("prefetch programs", work, kind, size, setups, are_results_equal)


def create_idiom_cell(work: str, kind: str, size: int) -> Cell:
    idiom, get_arguments = IDIOMS[work]
    setups = create_setups(idiom, lambda cls: get_arguments(get_dataset(kind, size), cls), MAPPING_TYPES)
    return Cell("idioms", work, kind, size, setups, are_results_equal)


def generate_cells() -> Iterator[Cell]:
    for size in (SMALL_SIZE, 20_000, 100_000, LARGE_SIZE, HUGE_SIZE):
        for kind in (*CORE_KEYS, "UUIDs", "new pairs") if size < HUGE_SIZE else CORE_KEYS[:1]:
            if size == LARGE_SIZE or (size == SMALL_SIZE and kind in CORE_KEYS):
                yield from (create_core_cell(work, kind, size) for work in CORE_WORK)
            if kind in ("random ints", "new words"):
                yield from (create_source_cell(work, kind, size) for work in SOURCES)
    for size in (programs.SMALL_SIZE, programs.MEDIUM_SIZE, programs.LARGE_SIZE):
        yield from (create_program_cell(work, size) for work in PROGRAMS)
    for size in (SMALL_SIZE, IDIOM_SIZE):
        for kind in IDIOM_KEYS:
            yield from (create_idiom_cell(work, kind, size) for work in IDIOMS)
