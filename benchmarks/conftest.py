"""Select the cells that `pytest benchmarks` runs, and print the memory results after the timings."""

from collections import defaultdict

# For each workload, the sizes nearest to these are run.
TARGET_SIZES = {"smallest": (0,), "default": (1_000, 50_000), "whole": None}
MAX_SIZE_FOR_ALL_KINDS = 50_000  # Above this size, "smallest" runs a workload on one kind of key only.
MIN_SKIPPED_SIZE = 3_000_000  # From this size on, "smallest" skips the cell.


def pytest_addoption(parser):
    parser.addoption(
        "--matrix",
        choices=TARGET_SIZES,
        default="default",
        help="sizes of each workload: the smallest, a small and a large one (default), or all sizes",
    )


def select_matrix_cells(matrix):
    from benchmarks.matrix import CELLS

    if TARGET_SIZES[matrix] is None:
        return CELLS
    workloads = defaultdict(list)
    for cell in CELLS:
        if matrix == "smallest" and cell.size >= MIN_SKIPPED_SIZE:
            continue
        is_large = matrix == "smallest" and cell.size > MAX_SIZE_FOR_ALL_KINDS
        workloads[cell.section, cell.work, None if is_large else cell.keys].append(cell)
    small_workloads = {(section, work) for section, work, keys in workloads if keys}
    names = set()
    for (section, work, keys), cells in workloads.items():
        if keys or (section, work) not in small_workloads:
            for size in TARGET_SIZES[matrix][: len(cells)]:
                candidates = [cell for cell in cells if cell.name not in names]
                names.add(min(candidates, key=lambda cell: abs(cell.size - size)).name)
    return [cell for cell in CELLS if cell.name in names]


def pytest_generate_tests(metafunc):
    cells = select_matrix_cells(metafunc.config.getoption("matrix"))
    if metafunc.function.__name__ == "test_memory_usage":
        cells = [cell for cell in cells if cell.unit == "bytes" and cell.contenders]
        metafunc.parametrize("cell", cells, ids=lambda cell: cell.name)
    elif metafunc.function.__name__ == "test_contenders_return_equal_results":
        cells = [cell for cell in cells if cell.comparator and cell.contenders]
        metafunc.parametrize("cell", cells, ids=lambda cell: cell.name)
    elif metafunc.function.__name__ == "test_run_time":
        pairs = [(cell, name) for cell in cells if cell.unit == "seconds" for name in cell.contenders]
        metafunc.parametrize(("cell", "contender"), pairs, ids=lambda value: getattr(value, "name", value))


def pytest_terminal_summary(terminalreporter):
    for report in terminalreporter.getreports("passed"):
        for name, measurements in report.user_properties:
            sizes = ", ".join(f"{contender} {size:.0f}" for contender, size in measurements.items())
            terminalreporter.line(f"{name}, in bytes: {sizes}")
