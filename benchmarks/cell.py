"""A cell, which is one workload at one size, and the functions that measure it."""

import gc
import itertools
import statistics
import time
import types
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

# A setup is called before each round, untimed. It returns the function to time.
Setup = Callable[[], Callable[[], object]]
Setups = dict[str, Setup]  # By contender name.
# Takes zhash's result and a peer's result, and returns whether they are equivalent.
ResultComparator = Callable[[Any, Any], bool]

MIN_STEP_COUNT = 50_000  # A round repeats a small input until it has this many steps.
LONG_ROUND_SECONDS = 1.0  # A round this long averages out its noise, so it is not repeated.
COMPARED_ENTRY_COUNT = 2_000  # Large mappings are compared by a sample of this size.


@dataclass(frozen=True)
class Cell:
    section: str
    work: str
    keys: str
    size: int
    contenders: Setups  # zhash is first, and the rest are peers. Empty if the cell cannot run.
    comparator: ResultComparator | None = None  # None if the results are not comparable.
    unit: str = "seconds"

    @property
    def name(self) -> str:
        return f"{self.section}/{self.work}/{self.keys}/{self.size}"


class SelfMeasured(float):
    """Seconds or bytes that a contender measured itself, usually in another process."""


def are_results_equal(zhash_result: Any, peer_result: Any) -> bool:
    """Test equality. Mappings may be of different types, and their order is ignored."""
    if hasattr(zhash_result, "items"):
        step = 1 + len(zhash_result) // COMPARED_ENTRY_COUNT
        sample = itertools.islice(zhash_result.items(), 0, None, step)
        matches = (key in peer_result and peer_result[key] == value for key, value in sample)
        return len(zhash_result) == len(peer_result) and all(matches)
    if isinstance(zhash_result, tuple):
        return len(zhash_result) == len(peer_result) and all(
            map(are_results_equal, zhash_result, peer_result)
        )
    return bool(zhash_result == peer_result)


def get_pass_count(size: int) -> int:
    return max(1, MIN_STEP_COUNT // size)


def copy_function(function: Callable) -> Callable:
    """Copy function with a new code object, because the interpreter specialises bytecode by type."""
    return types.FunctionType(function.__code__.replace(), function.__globals__, closure=function.__closure__)


def create_setup(loop: Callable, get_arguments: Callable[..., tuple], *parameters: object) -> Setup:
    """Return a setup that times loop(*get_arguments(*parameters)), excluding get_arguments()."""
    loop_copy = copy_function(loop)
    return lambda: partial(loop_copy, *get_arguments(*parameters))


def create_setups(loop: Callable, get_arguments: Callable, variants: dict, *parameters: object) -> Setups:
    """Return a setup for each contender in variants. Its value is get_arguments()'s first argument."""
    return {name: create_setup(loop, get_arguments, value, *parameters) for name, value in variants.items()}


def include_peer(peer: str, value: Callable) -> dict[str, Callable]:
    """Return {peer: value} if peer is installed. It is not imported: on 3.14t, that may enable the GIL."""
    return {peer: value} if find_spec(peer) else {}


def run_setup_once(setup: Setup) -> tuple[float, object]:
    """Return the measurement and the timed function's result."""
    gc.disable()  # Also during setup(), where each collection would traverse millions of keys.
    try:
        run = setup()
        start = time.perf_counter()
        result = run()  # The reference keeps the deallocation out of the timing.
        elapsed = time.perf_counter() - start
    finally:
        gc.enable()
    return float(result) if isinstance(result, SelfMeasured) else elapsed, result


def measure_setup_once(setup: Setup) -> float:
    return run_setup_once(setup)[0]


def run_checked_round(cell: Cell) -> dict[str, float]:
    """Measure each contender once. Raise AssertionError if a peer's result differs from zhash's."""
    (name, setup), *peers = cell.contenders.items()
    measurements = {}
    measurements[name], zhash_result = run_setup_once(setup)
    for peer, setup in peers:
        measurements[peer], peer_result = run_setup_once(setup)
        is_comparable = cell.comparator and not isinstance(peer_result, SelfMeasured)
        if is_comparable and not cell.comparator(zhash_result, peer_result):
            raise AssertionError(f"{cell.name}: {name} and {peer} returned different results")
    return measurements


def measure_cell(cell: Cell, budget_seconds: float = 0.15) -> dict[str, float]:
    """Return each contender's median over up to 15 interleaved rounds, as budget_seconds allows."""
    rounds = [run_checked_round(cell)]
    while cell.unit == "seconds" and len(rounds) < 15:
        elapsed_seconds = sum(sum(measurements.values()) for measurements in rounds)
        if elapsed_seconds > (budget_seconds if len(rounds) >= 3 else len(rounds) * LONG_ROUND_SECONDS):
            break
        rounds.append({name: measure_setup_once(setup) for name, setup in cell.contenders.items()})
    return {name: statistics.median(by_name[name] for by_name in rounds) for name in cell.contenders}
