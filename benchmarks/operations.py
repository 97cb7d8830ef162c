"""Single operations, as Python loops, over every kind and size of key."""

import pickle
from collections import OrderedDict
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

from benchmarks.cell import (
    Cell,
    Setups,
    are_results_equal,
    create_setup,
    create_setups,
    get_pass_count,
    include_peer,
)
from benchmarks.keys import KINDS, generate_key_sets, prepare_keys, shuffle_keys
from zhash import OrderedZHash

SIZES = (12, 1_000, 50_000, 1_000_000)
HUGE_SIZE = 10_000_000
CORE_WORK = ("build", "hit", "miss", "increment", "delete")
CORE_KEYS = ("random ints", "words", "new words")
ITERATION_WORK = ("iterate keys", "iterate values", "iterate items")
QUEUE_WORK = ("LRU", "FIFO")
INT_KEYS = ("random ints", "0..n", "ids with gaps", "multiples of 2**32")
# At a million entries, each of these kinds gives the same results as another kind.
KINDS_SKIPPED_AT_1M = ("multiples of 2**32", "numbered names", "URLs", "floats", "pairs")


class Dataset:
    """The keys of one kind and size, in the orders that the workloads need."""

    def __init__(self, kind: str, size: int) -> None:
        self.kind, self.size, self.pass_count = kind, size, get_pass_count(size)
        self.present, self.absent = generate_key_sets(kind, size)
        self.values = list(range(1000, 1000 + size))
        self.tables: dict[tuple, object] = {}
        # A random sample of a large table's keys gives the same cost per lookup, in less time.
        self.max_lookup_count = 400_000 if kind in CORE_KEYS else 200_000

    def sample_lookups(self, keys: list) -> list:
        return [
            key for seed in range(self.pass_count) for key in shuffle_keys(keys, seed, self.max_lookup_count)
        ]

    @cached_property
    def deletion_orders(self) -> list[list]:
        return [shuffle_keys(self.present, seed) for seed in range(self.pass_count)]

    @cached_property
    def hits(self) -> list:
        return self.sample_lookups(self.present)

    @cached_property
    def hits_in_order(self) -> list:
        """Not a sample: the oldest keys are the fastest to find in a dict, and the slowest in a chain."""
        return self.present * self.pass_count

    @cached_property
    def misses(self) -> list:
        return self.sample_lookups(self.absent)

    def prepare_keys(self, keys: list) -> list:
        return prepare_keys(self.kind, keys)

    def repeat_input(self, obj: object) -> list:
        """Return a list that contains obj once per pass."""
        return [obj] * self.pass_count

    def build_table(self, mapping_type: Callable):
        return mapping_type(zip(self.prepare_keys(self.present), self.values, strict=True))

    def get_table(self, mapping_type: Callable, writable: bool = False):
        """Return a cached table, for the workloads that neither add nor remove keys.

        The writable table is separate: new values are scattered in memory, and would slow later reads.
        """
        if (mapping_type, writable) not in self.tables:
            self.tables[mapping_type, writable] = self.build_table(mapping_type)
        return self.tables[mapping_type, writable]


get_dataset = lru_cache(maxsize=1)(Dataset)


# ---- The timed loops. Each returns a result, which run_checked_round() compares.


def create_tables(mapping_type, passes):
    for _ in passes:
        mapping_type()
    return mapping_type()


def build_tables(mapping_type, batches, values):
    for keys in batches:
        table = mapping_type()
        for key, value in zip(keys, values):  # noqa: B905
            table[key] = value
    return table


def look_up_keys(table, keys):
    for key in keys:
        table[key]
    return table[key]


def check_membership(table, keys):
    for key in keys:
        key in table  # noqa: B015
    return key in table


def call_get(table, keys):
    for key in keys:
        table.get(key)
    return table.get(key)


def call_setdefault(table, keys):
    for key in keys:
        table.setdefault(key, 0)
    return table


def increment_values(table, keys):
    for key in keys:
        table[key] += 1
    return table


def delete_keys(tables, batches):
    for table, keys in zip(tables, batches, strict=True):
        for key in keys:
            del table[key]
    return table


def catch_key_errors(table, keys):
    for key in keys:
        try:
            table[key]
        except KeyError:
            pass
    return key in table


def iterate_views(views):
    for view in views:
        for _element in view:
            pass
    return _element


def iterate_items(views):
    for view in views:
        for _key, _value in view:
            pass
    return _key, _value


def update_tables(tables, source):
    for table in tables:
        table.update(source)
    return table


def call_on_each_argument(function, arguments):
    for argument in arguments:
        result = function(argument)
    return result


def compare_tables(tables, other):
    for table in tables:
        table == other  # noqa: B015
    return table == other


def copy_tables(tables):
    for table in tables:
        table_copy = table.copy()
    return table_copy


def copy_and_write_tables(tables, key):
    for table in tables:
        table_copy = table.copy()
        table_copy[key] = 0
    return table_copy


def write_persistent_maps(tables, key):
    for table in tables:
        table_copy = table.set(key, 0)
    return table_copy


def run_lru_cache(cache, keys, capacity):
    for key in keys:
        if key in cache:
            cache.move_to_end(key)
        else:
            cache[key] = 0
            if len(cache) > capacity:
                cache.popitem(last=False)
    return cache


def run_fifo_queue(queue, keys):
    for key in keys:
        queue[key] = 0
        queue.popitem(last=False)
    return queue


def round_trip_pickle(table):
    return pickle.loads(pickle.dumps(table, pickle.HIGHEST_PROTOCOL))


# ---- The workloads. Each is a loop, and a function from a dataset and a mapping type to its arguments.


def get_build_arguments(dataset: Dataset, cls: Callable) -> tuple:
    return cls, [dataset.prepare_keys(dataset.present) for _ in range(dataset.pass_count)], dataset.values


def get_delete_arguments(dataset: Dataset, cls: Callable) -> tuple:
    orders = dataset.deletion_orders
    return [dataset.build_table(cls) for _ in orders], [*map(dataset.prepare_keys, orders)]


def get_cache_requests(dataset: Dataset) -> list:
    """Half of the requests are hits."""
    return shuffle_keys(dataset.hits + dataset.misses)[: dataset.max_lookup_count]


def get_queue_keys(dataset: Dataset) -> list:
    """Each key is absent from the queue at the time of its insertion."""
    return ((dataset.absent + dataset.present) * dataset.pass_count)[: dataset.max_lookup_count]


WORKLOADS: dict[str, tuple[Callable, Callable[[Dataset, Callable], tuple]]] = {
    "build": (build_tables, get_build_arguments),
    "hit": (look_up_keys, lambda d, cls: (d.get_table(cls), d.prepare_keys(d.hits))),
    "hit in order": (look_up_keys, lambda d, cls: (d.get_table(cls), d.prepare_keys(d.hits_in_order))),
    "miss": (check_membership, lambda d, cls: (d.get_table(cls), d.prepare_keys(d.misses))),
    "increment": (increment_values, lambda d, cls: (d.get_table(cls, writable=True), d.prepare_keys(d.hits))),
    "delete": (delete_keys, get_delete_arguments),
    "iterate keys": (iterate_views, lambda d, cls: (d.repeat_input(d.get_table(cls)),)),
    "iterate values": (iterate_views, lambda d, cls: (d.repeat_input(d.get_table(cls).values()),)),
    "iterate items": (iterate_items, lambda d, cls: (d.repeat_input(d.get_table(cls).items()),)),
    "create": (create_tables, lambda d, cls: (cls, range(get_pass_count(1)))),
    "get": (call_get, lambda d, cls: (d.get_table(cls), d.prepare_keys(d.hits))),
    "setdefault": (call_setdefault, lambda d, cls: (d.get_table(cls), d.prepare_keys(d.hits))),
    "KeyError": (catch_key_errors, lambda d, cls: (d.get_table(cls), d.prepare_keys(d.misses))),
    "update": (
        update_tables,
        lambda d, cls: ([*map(cls, d.repeat_input({d.absent[0]: 0}))], d.get_table(dict)),
    ),
    "from dict": (call_on_each_argument, lambda d, cls: (cls, d.repeat_input(d.get_table(dict)))),
    "from pairs": (
        call_on_each_argument,
        lambda d, cls: (cls, d.repeat_input(list(d.get_table(dict).items()))),
    ),
    "fromkeys": (call_on_each_argument, lambda d, cls: (cls.fromkeys, d.repeat_input(d.present))),
    "to dict": (
        call_on_each_argument,
        lambda d, cls: (getattr(cls, "to_dict", dict), d.repeat_input(d.get_table(cls))),
    ),
    "==": (
        compare_tables,
        lambda d, cls: (d.repeat_input(d.get_table(cls)), cls(dict(d.get_table(cls).items()))),
    ),
    "copy": (copy_tables, lambda d, cls: (d.repeat_input(d.get_table(cls)),)),
    "copy then write": (
        copy_and_write_tables,
        lambda d, cls: (d.repeat_input(d.get_table(cls)), d.present[0]),
    ),
    "pickle": (call_on_each_argument, lambda d, cls: (round_trip_pickle, d.repeat_input(d.get_table(cls)))),
    "LRU": (run_lru_cache, lambda d, cls: (d.build_table(cls), get_cache_requests(d), d.size)),
    "FIFO": (run_fifo_queue, lambda d, cls: (d.build_table(cls), get_queue_keys(d))),
}


def create_cykhash_map(*pairs):
    from cykhash import Int64toInt64Map

    return Int64toInt64Map(*pairs)


def get_immutables_arguments(kind: str, size: int) -> tuple:
    from immutables import Map

    dataset = get_dataset(kind, size)
    return dataset.repeat_input(dataset.get_table(Map)), dataset.present[0]


def get_contenders(work: str, kind: str, size: int) -> Setups:
    loop, get_arguments = WORKLOADS[work]
    mapping_types: dict[str, Callable] = {"zhash": OrderedZHash}
    if work in QUEUE_WORK:  # dict has no move_to_end, and evicts from the front in O(n).
        mapping_types["OrderedDict"] = OrderedDict
    else:
        mapping_types["dict"] = dict
        if kind in CORE_KEYS and size == 1_000 and work in (*CORE_WORK, *ITERATION_WORK, "copy"):
            mapping_types["OrderedDict"] = OrderedDict
    has_optional_peers = size in (1_000, 1_000_000)
    if has_optional_peers and kind == "random ints" and work in ("build", "hit", "miss", "increment"):
        mapping_types |= include_peer("cykhash", create_cykhash_map)
    setups = create_setups(loop, lambda cls: get_arguments(get_dataset(kind, size), cls), mapping_types)
    if has_optional_peers and work == "copy then write":
        setup = create_setup(write_persistent_maps, get_immutables_arguments, kind, size)
        setups |= include_peer("immutables", setup)
    return setups


def should_include_cell(work: str, kind: str, size: int) -> bool:
    if size == HUGE_SIZE:
        return kind == "random ints" and work in ("build", "hit")
    if size == SIZES[-1] and kind in KINDS_SKIPPED_AT_1M:
        return False
    if work == "create":
        return (kind, size) == ("words", SIZES[0])
    if work in (*CORE_WORK, "hit in order", "iterate keys"):
        return True
    if work in (*ITERATION_WORK, *QUEUE_WORK):
        return kind in ("random ints", "0..n", "words") or (kind == "pairs" and size == 50_000)
    return kind in ("random ints", "words") and size != 50_000


def generate_cells() -> Iterator[Cell]:
    for size in (*SIZES, HUGE_SIZE):
        for kind in KINDS:
            for work in WORKLOADS:
                if should_include_cell(work, kind, size):
                    setups = get_contenders(work, kind, size)
                    yield Cell("operations", work, kind, size, setups, are_results_equal)
