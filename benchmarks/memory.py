"""Resident memory of large and small tables, each measured in a new process."""

import pickle
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

from benchmarks.cell import Cell, SelfMeasured, include_peer
from benchmarks.keys import RECORD_KINDS, VALUE_KINDS
from benchmarks.memory_probe import measure_growth, measure_small_table

MAPPINGS = {"zhash": "zhash:OrderedZHash", "dict": "builtins:dict"}
KINDS = ("words", "digests", "non-Latin words", "UUIDs", "pairs", "random ints", "0..n")
MEAN_WORK = "per entry, mean from 1M"
PEAK_WORK = "per entry, highest peak from 1M"
SMALL_TABLE_WORK = "whole table"
SET_WORK = "per key of a set, mean from 1M"
SETS = {"zhash": "zhash:OrderedSet", "set": "builtins:set"}
# multiprocessing is unsuitable: its child would first import every library that the report imports.
SUBPROCESS_CODE = "import pickle, sys; sys.stdout.buffer.write(pickle.dumps(pickle.load(sys.stdin.buffer)()))"


@cache
def run_in_subprocess(probe: Callable, *arguments: object):
    command, job = [sys.executable, "-c", SUBPROCESS_CODE], pickle.dumps(partial(probe, *arguments))
    return pickle.loads(subprocess.check_output(command, input=job, cwd=Path(__file__).parent.parent))


def measure_memory(mapping: str, work: str, kind: str, size: int) -> SelfMeasured:
    if work == SMALL_TABLE_WORK:
        return SelfMeasured(run_in_subprocess(measure_small_table, mapping, size))
    samples = run_in_subprocess(measure_growth, mapping, kind)
    if work == PEAK_WORK:
        return SelfMeasured(max(sample["peak"] for sample in samples.values()))
    return SelfMeasured(statistics.fmean(sample["now"] for sample in samples.values()))


def create_cell(work: str, kind: str, size: int) -> Cell:
    def create_memory_setup(mapping: str):
        return lambda: partial(measure_memory, mapping, work, kind, size)

    containers = SETS if work == SET_WORK else MAPPINGS
    setups = {name: create_memory_setup(mapping) for name, mapping in containers.items()}
    has_other_peers = kind == "random ints" and work != SET_WORK
    if has_other_peers or work == SMALL_TABLE_WORK:
        setups["OrderedDict"] = create_memory_setup("collections:OrderedDict")
    if has_other_peers:
        setups |= include_peer("cykhash", create_memory_setup("cykhash:Int64toInt64Map"))
    return Cell("memory", work, kind, size, setups if sys.platform == "linux" else {}, unit="bytes")


def generate_cells() -> Iterator[Cell]:
    for kind in (*KINDS, *RECORD_KINDS, *VALUE_KINDS):
        yield from (create_cell(work, kind, 2_000_000) for work in (MEAN_WORK, PEAK_WORK))
    yield from (create_cell(SET_WORK, kind, 2_000_000) for kind in ("random ints", "words"))
    for size in (0, 5):
        yield create_cell(SMALL_TABLE_WORK, "words", size)
