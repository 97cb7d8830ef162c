"""Format the results as a Markdown page."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from benchmarks.cell import Cell
from benchmarks.matrix import CELLS
from benchmarks.results import Results, format_ratio, select_cells
from benchmarks.summary import SUMMARY_COLUMNS, SUMMARY_SECTIONS

INTRODUCTION = """\
# Benchmark results

Written by `python -m benchmarks.report`. Unless a table says otherwise, each figure is the peer's
time over zhash's in the same run: above 1, zhash is faster. Losses are in bold."""
SUMMARY_NOTE = """\
Means are geometric. The core operations are build, hit, miss, increment and delete, over random
ints, reused words and newly made words. Memory is the peer's over zhash's."""
HEADINGS = {
    "programs": "Whole programs, by entries",
    "prefetch": "prefetch",
    "prefetch sources": "prefetch on each kind of iterable: hits, by entries",
    "prefetch programs": "Whole programs with prefetch, by entries",
    "idioms": "Unchanged idioms, by entries",
    "records": "Tuples, UUIDs and string values, by entries",
    "Counter": "Counter, by distinct words",
    "defaultdict": "defaultdict, by distinct words",
    "LRUCache": "LRUCache under skewed requests, by entries",
    "OrderedSet": "OrderedSet, by keys",
    "collisions": "Colliding keys, by entries",
    "batch": "Batch calls, by distinct keys among 5M ints or 1M words",
    "batch sweep": "Batch calls, by keys in the call, a tenth of them distinct",
    "distinct batch": "Batch calls, by keys in the call, all distinct",
    "columns": "Batch calls on columns of 2M rows, by distinct values",
    "column sweep": "Batch calls on short and long columns, by rows",
    "group-by": "Group-by of 4M rows in batches, with Arrow output, by groups",
    "group-by sweep": "Group-by of short and long tables, by rows",
    "files": "Files and pickles, by entries",
    "order": "Sorting and positions, by entries",
    "threads": "Two threads, each reading its own copy, by entries",
    "php array": "php.Array, by entries",
    "php shift": "Draining a php.Array with shift, by entries",
    "php scalars": "PHP's conversions and comparisons",
    "php rows": "Cells of the shapes that WordPress and Drupal store, by bytes",
    "php serialize": "PHP's serialize format, by bytes",
}


def format_size(size: int) -> str:
    for unit, suffix in ((1_000_000, "M"), (1_000, "k")):
        if size >= unit:
            return f"{size / unit:g}{suffix}"
    return str(size)


def format_marked_ratio(ratio: float) -> str:
    return f"**{format_ratio(ratio)}**" if round(ratio, 2) < 1 else format_ratio(ratio)


def format_table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def format_pivot_table(heading: str, labels: list[str], entries: Iterable[tuple]) -> Iterator[str]:
    """Yield heading and a table of the (row, column, text) entries, or nothing if entries is empty."""
    rows, columns = defaultdict(dict), {}
    for row, column, text in entries:
        rows[row][column] = columns[column] = text
    if rows:
        yield f"## {heading}"
        body = ([*row, *(texts.get(column, "") for column in columns)] for row, texts in rows.items())
        yield format_table([*labels, *columns], body)


def list_ratios(results: Results, cells: list[Cell]) -> list[tuple[Cell, str, str]]:
    return [
        (cell, peer, format_marked_ratio(ratio))
        for cell in cells
        for peer, ratio in results.get_ratios(cell).items()
    ]


def format_operation_tables(results: Results) -> Iterator[str]:
    """Yield a table against dict for each size, then one table against all the other peers."""
    ratios = list_ratios(results, select_cells("operations"))
    for size in sorted({cell.size for cell, _, _ in ratios}):
        entries = (((c.work,), c.keys, text) for c, peer, text in ratios if (peer, c.size) == ("dict", size))
        yield from format_pivot_table(f"Against dict, {format_size(size)} entries", ["Operation"], entries)
    other_peers = sorted((entry for entry in ratios if entry[1] != "dict"), key=lambda e: (e[1], e[0].work))
    entries = (((peer, c.work, c.keys), format_size(c.size), text) for c, peer, text in other_peers)
    yield from format_pivot_table(
        "Against other mappings, by entries", ["Peer", "Operation", "Keys"], entries
    )


def format_memory_table(results: Results) -> Iterator[str]:
    entries = (
        ((cell.work, cell.keys, format_size(cell.size)), name, f"{size:.0f}")
        for cell in select_cells("memory")
        for name, size in results.get_measurements(cell).items()
    )
    yield from format_pivot_table("Resident memory, in bytes", ["Measure", "Keys", "Entries"], entries)


def format_section_tables(results: Results) -> Iterator[str]:
    for section, heading in HEADINGS.items():
        ratios = list_ratios(results, sorted(select_cells(section), key=lambda cell: cell.size))
        entries = (((c.work, c.keys, peer), format_size(c.size), text) for c, peer, text in ratios)
        yield from format_pivot_table(heading, ["Work", "Input", "Peer"], entries)


def format_machines(results: Results) -> str:
    sections = defaultdict(dict)
    for cell in CELLS:
        if machine := results.get_machine(cell):
            sections[machine][cell.section] = None
    return "\n".join(f"- {machine}. Measured: {', '.join(names)}." for machine, names in sections.items())


def format_summary(results: Results) -> str:
    parts = ["## Summary", SUMMARY_NOTE]
    for heading, groups in SUMMARY_SECTIONS.items():
        parts += [
            f"### {heading}",
            format_table(SUMMARY_COLUMNS, (group.format_row(results) for group in groups)),
        ]
    return "\n\n".join(parts)


def format_page(results: Results) -> str:
    parts = [
        INTRODUCTION,
        format_machines(results),
        format_summary(results),
        *format_operation_tables(results),
        *format_memory_table(results),
        *format_section_tables(results),
    ]
    return "\n\n".join(parts) + "\n"
