"""Run the benchmarks, and write results.md and performance.png.

The raw measurements are saved, so a filtered run updates only its own cells.
"""

import argparse
import re
import time
from collections import Counter
from pathlib import Path

from tqdm import tqdm

from benchmarks import chart, markdown
from benchmarks.cell import Cell, measure_cell
from benchmarks.matrix import CELLS
from benchmarks.results import Results, describe_machine, format_ratio

BENCHMARKS_DIRECTORY = Path(__file__).resolve().parent


def format_cell_result(results: Results, cell: Cell) -> str:
    measurement = results.get_zhash_measurement(cell)
    formatted = f"{measurement * 1000:9.3f} ms" if cell.unit == "seconds" else f"{measurement:9.1f} B "
    ratios = "  ".join(f"{peer} {format_ratio(ratio)}" for peer, ratio in results.get_ratios(cell).items())
    return f"{cell.name:56}{formatted}  {ratios}"


def run_cells(cells: list[Cell], results: Results, should_print_cells: bool) -> None:
    machine, seconds_by_section = describe_machine(), Counter()
    try:
        with tqdm(cells, unit="cell", disable=None) as progress:
            for cell in progress:
                progress.set_postfix_str(cell.name)
                start = time.monotonic()
                results.record_cell(cell, measure_cell(cell), machine)
                seconds_by_section[cell.section] += time.monotonic() - start
                if should_print_cells:
                    progress.write(format_cell_result(results, cell))
    finally:
        results.write_file()  # Also after Ctrl-C.
    print(
        "Took",
        ", ".join(f"{seconds:.0f} s for {section}" for section, seconds in seconds_by_section.most_common()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.report", description=__doc__)
    parser.add_argument(
        "filter", nargs="?", default="", help="a regex to search for in section/work/keys/size"
    )
    parser.add_argument("--list", action="store_true", help="list the cells instead of running them")
    parser.add_argument("--redraw", action="store_true", help="write the output without measuring")
    parser.add_argument(
        "--raw", type=Path, default=BENCHMARKS_DIRECTORY / "results.json", help="the raw measurements file"
    )
    parser.add_argument(
        "--output", type=Path, default=BENCHMARKS_DIRECTORY.parent / "docs", help="the output directory"
    )
    options = parser.parse_args()
    try:
        cells = [cell for cell in CELLS if cell.contenders and re.search(options.filter, cell.name)]
    except re.error as error:
        parser.error(f"filter {options.filter!r} is not a valid regex: {error}")
    if not cells:
        parser.error(f"no runnable cell matches filter {options.filter!r}; --list prints the cell names")
    if options.list:
        print(*(cell.name for cell in cells), sep="\n")
        return

    results = Results.read_file(options.raw)
    if not options.redraw:
        run_cells(cells, results, should_print_cells=bool(options.filter))
    if not results.by_name:
        parser.error(f"{options.raw} has no results to plot")
    options.output.mkdir(parents=True, exist_ok=True)
    (options.output / "results.md").write_text(markdown.format_page(results), encoding="utf-8")
    chart.draw_chart(results, options.output / "performance.png")
    print(markdown.format_summary(results), end="\n\n")
    print(f"Wrote results.md and performance.png in {options.output}")


if __name__ == "__main__":
    main()
