"""Draw the results as one bar chart of ratios, on a log scale."""

import math
import textwrap
from pathlib import Path
from statistics import geometric_mean

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.operations import CORE_WORK, ITERATION_WORK
from benchmarks.results import Results, format_ratio
from benchmarks.summary import SUMMARY_SECTIONS, CellGroup, group_operations

WIN_COLOUR, LOSS_COLOUR = "#3b7dbf", "#e0782f"
TICKS = (0.25, 1, 4, 16)
MIN_RATIO, MAX_RATIO = 0.1, 32  # Bars are clipped to this range. Labels show the unclipped ratio.
COLUMN_COUNT = 2
LABEL_WIDTH = 46  # Characters. Longer lines would leave too little width for the bars.


def group_by_operation(size: int) -> list[CellGroup]:
    work_by_label = {work: (work,) for work in (*CORE_WORK, "hit in order")} | {"iterate": ITERATION_WORK}
    work_by_label |= {work: (work,) for work in ("from dict", "to dict", "copy then write", "pickle")}
    return [group_operations(label, work, size=(size,)) for label, work in work_by_label.items()]


def clamp_ratio(ratio: float) -> float:
    return min(max(ratio, MIN_RATIO), MAX_RATIO)


def draw_panel(axes: Axes, title: str, groups: list[CellGroup], results: Results) -> None:
    for row, group in enumerate(groups):
        ratios = list(group.get_ratios(results).values())
        if not ratios:
            continue
        mean = geometric_mean(ratios)
        colour = WIN_COLOUR if mean >= 1 else LOSS_COLOUR
        axes.barh(row, clamp_ratio(mean) - 1, left=1, height=0.65, color=colour, alpha=0.8)
        axes.plot(
            [*map(clamp_ratio, ratios)], [row] * len(ratios), ".", color="#222", markersize=3, alpha=0.6
        )
        label, transform = f"{format_ratio(mean)}×", axes.get_yaxis_transform()
        axes.text(1.02, row, label, transform=transform, va="center", color=colour, weight="bold")
    axes.set(xscale="log", xlim=(MIN_RATIO, MAX_RATIO), ylim=(len(groups) - 0.5, -0.5))
    axes.set_title(title, weight="bold")
    axes.set_xticks(TICKS, [f"{tick:g}×" for tick in TICKS])
    labels = [
        group.name if group.baseline == "dict" else f"{group.name}, over {group.baseline}" for group in groups
    ]
    axes.set_yticks(range(len(groups)), [textwrap.fill(label, LABEL_WIDTH) for label in labels])
    axes.minorticks_off()
    axes.tick_params(length=0)
    axes.axvline(1, color="#222", linewidth=1)
    axes.grid(axis="x", color="#e4e4e4")
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)


def draw_chart(results: Results, path: Path) -> None:
    panels = SUMMARY_SECTIONS | {
        f"Each operation, {size:,} entries": group_by_operation(size) for size in (1_000, 1_000_000)
    }
    row_count = math.ceil(len(panels) / COLUMN_COUNT)
    figure = Figure(figsize=(14, 3.2 * row_count), layout="constrained")
    for number, (title, groups) in enumerate(panels.items(), 1):
        draw_panel(figure.add_subplot(row_count, COLUMN_COUNT, number), title, groups, results)
    heading = "How many times faster, or smaller, zhash is than dict or the peer named"
    figure.suptitle(heading, weight="bold", size=14)
    figure.supxlabel("Right of 1× is a win. A dot is one benchmark; a bar is their geometric mean.", size=10)
    figure.savefig(path, dpi=110)
