"""Named groups of cells. The summary reports each group's geometric mean and worst cell."""

from dataclasses import dataclass
from statistics import geometric_mean

from benchmarks import collection_types, files, memory, prefetch, records, sets
from benchmarks.cell import Cell
from benchmarks.keys import RECORD_KINDS
from benchmarks.operations import CORE_KEYS, CORE_WORK, INT_KEYS, ITERATION_WORK, QUEUE_WORK
from benchmarks.programs import LARGE_SIZE, MEDIUM_SIZE, NEW_KEY_PROGRAMS
from benchmarks.results import Results, format_ratio, select_cells

SUMMARY_COLUMNS = ["Measure", "Against", "Mean", "Worst", "Worst cell"]
UNBOXED_SIZE = 50_000  # A table of this many entries stores its keys without their objects.


@dataclass(frozen=True)
class CellGroup:
    name: str
    baseline: str
    cells: list[Cell]
    peer: str | tuple[str, ...] | None = None  # The peer argument of Results.get_ratio().

    def get_ratios(self, results: Results) -> dict[str, float]:
        return {cell.name: ratio for cell in self.cells if (ratio := results.get_ratio(cell, self.peer))}

    def format_row(self, results: Results) -> list[str]:
        ratios = self.get_ratios(results)
        if not ratios or len(ratios) < len(self.cells):
            return [self.name, self.baseline, "", "", f"{len(ratios)} of {len(self.cells)} cells measured"]
        mean, worst = format_ratio(geometric_mean(ratios.values())), min(ratios, key=ratios.__getitem__)
        if len(ratios) == 1:
            return [self.name, self.baseline, mean, "", ""]
        return [self.name, self.baseline, mean, format_ratio(ratios[worst]), f"`{worst}`"]


def is_boxing_iteration(cell: Cell) -> bool:
    has_unboxed_keys = cell.size >= UNBOXED_SIZE and cell.keys != "objects"
    return has_unboxed_keys and cell.work in ("iterate keys", "iterate items")


def group_operations(name: str, work: tuple, keys: tuple = (), size: tuple = ()) -> CellGroup:
    return CellGroup(name, "dict", select_cells("operations", work, keys, size))


def create_operation_groups() -> list[CellGroup]:
    basic = select_cells("operations", (*CORE_WORK, "hit in order", *ITERATION_WORK))
    boxing = [cell for cell in basic if is_boxing_iteration(cell)]
    program_cells = select_cells("programs", tuple(NEW_KEY_PROGRAMS), size=(MEDIUM_SIZE, LARGE_SIZE))
    return [
        group_operations("Core at 1M", CORE_WORK, CORE_KEYS, (1_000_000,)),
        group_operations("Core on new words, 50k and 1M", CORE_WORK, ("new words",), (50_000, 1_000_000)),
        group_operations("Core at 1k", CORE_WORK, CORE_KEYS, (1_000,)),
        group_operations("Core at 12", CORE_WORK, CORE_KEYS, (12,)),
        CellGroup("Core and iteration, any keys and size", "dict", [c for c in basic if c not in boxing]),
        CellGroup("Iterating a large table's int keys", "dict", [c for c in boxing if c.keys in INT_KEYS]),
        CellGroup("Iterating its other keys", "dict", [c for c in boxing if c.keys not in INT_KEYS]),
        group_operations("fromkeys, update and from pairs", ("fromkeys", "update", "from pairs")),
        group_operations("To and from dict", ("to dict", "from dict")),
        CellGroup("Programs, 0.3M to 1M keys", "dict", program_cells),
        CellGroup("LRU and FIFO", "OrderedDict", select_cells("operations", QUEUE_WORK)),
        CellGroup("sort", "sorted", select_cells("order", ("sort",))),
        CellGroup("Colliding keys", "ordinary keys", select_cells("collisions")),
    ]


def create_prefetch_groups() -> list[CellGroup]:
    def select_core_cells(size: int) -> list[Cell]:
        return select_cells("prefetch", keys=CORE_KEYS, size=(size,))

    program_cells = select_cells("prefetch programs", size=(MEDIUM_SIZE, LARGE_SIZE))
    idiom_cells = select_cells("idioms", prefetch.MAIN_IDIOMS, size=(prefetch.IDIOM_SIZE,))
    return [
        CellGroup("Core at 1M, with prefetch", "dict", select_core_cells(prefetch.LARGE_SIZE)),
        CellGroup("Core at 1k, with prefetch", "dict", select_core_cells(prefetch.SMALL_SIZE)),
        CellGroup("Programs with prefetch, 0.3M to 1M keys", "dict", program_cells),
        CellGroup("Unchanged idioms at 500k", "dict", idiom_cells),
        CellGroup("Any iterable and size", prefetch.WITHOUT_PREFETCH, select_cells("prefetch sources")),
    ]


def create_record_groups() -> list[CellGroup]:
    def select_large_cells(*work: str, keys: tuple = ()) -> list[Cell]:
        return select_cells("records", work, keys, (records.LARGE_SIZE,))

    return [
        CellGroup(
            "Counting 2-grams and 3-grams", "dict", select_large_cells("count 2-grams", "count 3-grams")
        ),
        CellGroup("Counter of 3-grams", "collections", select_large_cells("Counter(zip(...))")),
        CellGroup(
            "Build and hit, reused tuples and UUIDs",
            "dict",
            select_large_cells("build", "hit", keys=tuple(RECORD_KINDS)),
        ),
        CellGroup("Building, then reading, str values", "dict", select_large_cells("build, then read")),
        CellGroup("Iterating records", "dict", select_large_cells("iterate keys", "iterate values")),
        CellGroup("All of these at 1k", "dict", select_cells("records", size=(records.SMALL_SIZE,))),
    ]


def create_set_groups() -> list[CellGroup]:
    algebra = tuple(sets.ALGEBRA)
    return [
        CellGroup("Set algebra at 1M", "set", select_cells("OrderedSet", algebra, size=sets.SIZES[-1:])),
        CellGroup(
            "Set algebra at 12 and 1k", "set", select_cells("OrderedSet", algebra, size=sets.SIZES[:-1])
        ),
        CellGroup(
            "Deduplicating 1M words",
            "set",
            select_cells("OrderedSet", ("not in, then add",), size=sets.SIZES[-1:]),
        ),
        CellGroup("add_many on 2M rows", "Series.duplicated", select_cells("OrderedSet", ("add_many",))),
        CellGroup("Memory, ints and words", "set", select_cells("memory", (memory.SET_WORK,))),
    ]


def create_memory_groups() -> list[CellGroup]:
    return [
        *(CellGroup(cell.keys, "dict", [cell]) for cell in select_cells("memory", (memory.MEAN_WORK,))),
        CellGroup("Peak while growing", "dict", select_cells("memory", (memory.PEAK_WORK,))),
        CellGroup("Tables of 0 and 5 entries", "dict", select_cells("memory", (memory.SMALL_TABLE_WORK,))),
    ]


def create_container_groups() -> list[CellGroup]:
    main_cells = select_cells("Counter", collection_types.MAIN_COUNTER_WORK)
    other_cells = [cell for cell in select_cells("Counter") if cell not in main_cells]
    return [
        CellGroup("Counter: +=, counting, top ten and +", "collections", main_cells),
        CellGroup("Counter: the other methods", "collections", other_cells),
        CellGroup("defaultdict: grouping", "collections", select_cells("defaultdict", ("grouping",))),
        CellGroup("LRUCache", "cachebox and lru-dict", select_cells("LRUCache"), ("cachebox", "lru-dict")),
    ]


def create_batch_groups() -> list[CellGroup]:
    array_cells = select_cells("batch", keys=("int64", "new words"))
    numeric_cells = select_cells("columns", keys=("int64 in pandas", "floats in pandas"))
    other_cells = [cell for cell in select_cells("columns") if cell not in numeric_cells]
    group_cells = select_cells("group-by", keys=("pyarrow",))
    sweep_cells = select_cells("distinct batch") + select_cells("batch sweep", keys=("int64",))
    return [
        CellGroup("int64 arrays of 100 to 10M rows", "pandas", sweep_cells),
        CellGroup("Words, UUIDs, Int64, pairs, dates and categories", "the column's library", other_cells),
        CellGroup("int64 arrays and lists of words", "pandas, Counter or dict", array_cells),
        CellGroup(
            "Group-by, one thread", "the faster of polars and DuckDB", group_cells, ("polars", "DuckDB")
        ),
        CellGroup("Group-by", "those on all cores", group_cells, ("polars, all cores", "DuckDB, all cores")),
        CellGroup("int64 with 1k distinct values, and floats", "pandas", numeric_cells),
    ]


def create_file_groups() -> list[CellGroup]:
    def select_file_cells(name: str) -> list[Cell]:
        return select_cells("files", (name,), (files.STRINGS,), (files.LARGE_SIZE,))

    pickles = ("load", "load, mapped", "pickle.loads", "pickle.dumps", "save")
    return [
        *(CellGroup(name, "pickle of dict", select_file_cells(name)) for name in pickles),
        *(CellGroup(name, "built table", select_file_cells(name)) for name in ("lookups", "lookups, mapped")),
    ]


def create_php_groups() -> list[CellGroup]:
    reading = select_cells("php rows", ("unserialize",))
    payloads = select_cells("php serialize", size=(1_000, 1_000_000))
    return [
        CellGroup("Reading database cells", "phpserialize", reading, "phpserialize"),
        CellGroup("Reading database cells", "PHP", reading, "PHP"),
        CellGroup("Writing plain containers", "phpserialize", select_cells("php rows", ("serialize plain",))),
        CellGroup("is_serialized on plain text", "a regex", select_cells("php rows", ("is_serialized",))),
        CellGroup("Reading and writing", "phpserialize", payloads, "phpserialize"),
        CellGroup("Reading and writing", "PHP", payloads, "PHP"),
        CellGroup("php.Array", "OrderedZHash", select_cells("php array")),
        CellGroup("Conversions and comparisons", 'float("1.5")', select_cells("php scalars")),
    ]


SUMMARY_SECTIONS = {
    "One key at a time, without prefetch": create_operation_groups(),
    "Prefetching": create_prefetch_groups(),
    "Tuples, UUIDs and string values, 1M entries": create_record_groups(),
    "OrderedSet": create_set_groups(),
    "Memory, keys included": create_memory_groups(),
    "Counter, defaultdict and LRUCache": create_container_groups(),
    "Batch calls": create_batch_groups(),
    "A saved table of 3M strings": create_file_groups(),
    "PHP": create_php_groups(),
}
