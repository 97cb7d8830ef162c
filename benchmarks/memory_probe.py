"""Measure resident memory on Linux. Each probe needs a new process, which has no freed memory to reuse."""

import pickle
import random
import re
from pathlib import Path
from pkgutil import resolve_name

from benchmarks.keys import KINDS, RECORD_KINDS, VALUE_KINDS

SAMPLED_SIZES = range(1_000_000, 2_000_001, 50_000)
SMALL_TABLE_COUNT = 200_000


def read_status_bytes(field: str) -> int:
    return 1024 * int(re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())[1])


def measure_growth(mapping: str, kind: str) -> dict[int, dict[str, float]]:
    """Return the bytes per entry, keys and values included, at each of SAMPLED_SIZES as one table grows."""
    keys = (KINDS | RECORD_KINDS)["random ints" if kind in VALUE_KINDS else kind](random.Random(0))
    table, make_value, samples = resolve_name(mapping)(), VALUE_KINDS.get(kind, (1000).__add__), {}
    is_set = hasattr(table, "add")
    initial_bytes = read_status_bytes("VmRSS")
    for size in SAMPLED_SIZES:
        while len(table) < size:
            if is_set:
                table.add(next(keys))
            else:
                table[next(keys)] = make_value(len(table))
        samples[size] = {
            "now": (read_status_bytes("VmRSS") - initial_bytes) / size,
            "peak": (read_status_bytes("VmHWM") - initial_bytes) / size,
        }
    return samples


def measure_small_table(mapping: str, size: int) -> float:
    """Return the mean bytes per table, over many tables that share their key and value objects."""
    mapping_type, keys, tables = resolve_name(mapping), "abcdefgh"[:size], [None] * SMALL_TABLE_COUNT
    initial_bytes = read_status_bytes("VmRSS")
    for index in range(SMALL_TABLE_COUNT):
        table = tables[index] = mapping_type()
        for key in keys:
            table[key] = 0
    return (read_status_bytes("VmRSS") - initial_bytes) / SMALL_TABLE_COUNT


def measure_mapped_table(path: Path, pickled_keys: bytes) -> int:
    """Return the private bytes needed to map the table at path, look up the keys and iterate."""
    load, keys = resolve_name("zhash:OrderedZHash").load, pickle.loads(pickled_keys)
    initial_bytes = read_status_bytes("RssAnon")
    table = load(path, mmap=True)
    assert all(key in table for key in keys) and sum(1 for _ in table.items()) == len(table)
    return max(read_status_bytes("RssAnon") - initial_bytes, 1)
