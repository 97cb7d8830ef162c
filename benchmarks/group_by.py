"""Streaming group-by with Arrow output, against polars and DuckDB, which get the whole table at once."""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import lru_cache, partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.cell import Cell, SelfMeasured
from benchmarks.keys import generate_key_sets
from zhash import OrderedZHash

ROW_COUNT, BATCH_SIZE = 4_000_000, 250_000
GROUP_COUNTS = (1_000, 1_000_000)
SHORT_ROW_COUNT, LONG_ROW_COUNT = 100, 40_000_000
# The key columns and the operation of each query.
QUERIES = {"max by str": (["name"], "max"), "sum by str, int, int": (["name", "region", "day"], "sum")}


@lru_cache(maxsize=1)
def build_table(row_count: int, group_count: int):
    import pyarrow as pa

    rng = np.random.default_rng(0)
    groups = pa.table(
        {
            "name": generate_key_sets("words", group_count)[0],
            "region": rng.integers(0, 100, group_count),
            "day": rng.integers(0, 10_000, group_count),
        }
    )
    rows = groups.take(rng.permutation(row_count) % group_count)
    return rows.append_column("amount", pa.array(rng.integers(0, 1000, row_count)))


def group_with_zhash(batches: list, keys: list[str], how: str):
    groups = OrderedZHash()
    for batch in batches:
        select_columns = getattr(batch, "select", batch.__getitem__)  # pandas has no select().
        groups.aggregate(batch[keys[0]] if len(keys) == 1 else select_columns(keys), batch["amount"], how)
    return groups.to_arrow([*keys, "amount"])


def set_up_zhash(query: str, shape: tuple[int, int], uses_pandas: bool = False):
    batches = build_table(*shape).to_batches(BATCH_SIZE)
    return partial(
        group_with_zhash, [b.to_pandas() for b in batches] if uses_pandas else batches, *QUERIES[query]
    )


def set_up_duckdb(query: str, shape: tuple[int, int], thread_count: int):
    import duckdb

    keys, how = QUERIES[query]
    connection = duckdb.connect(config={"threads": thread_count})
    connection.register("rows", build_table(*shape))
    sql = f"SELECT {', '.join(keys)}, {how}(amount)::BIGINT AS amount FROM rows GROUP BY ALL"
    return lambda: connection.sql(sql).to_arrow_table()


def set_up_pandas(query: str, shape: tuple[int, int]):
    keys, how = QUERIES[query]
    frame = build_table(*shape).to_pandas()
    return lambda: frame.groupby(keys, sort=False, as_index=False)["amount"].agg(how)


def measure_polars(query: str, shape: tuple[int, int]) -> float:
    """Return the best of a few runs. The first of them also starts polars' thread pool."""
    import polars as pl

    keys, how = QUERIES[query]
    frame, seconds = pl.from_arrow(build_table(*shape)), []
    while len(seconds) < 2 or (sum(seconds) < 0.5 and len(seconds) < 15):
        start = time.perf_counter()
        frame.group_by(keys).agg(getattr(pl.col("amount"), how)())
        seconds.append(time.perf_counter() - start)
    return min(seconds)


@lru_cache
def run_polars_in_subprocess(query: str, shape: tuple[int, int], thread_count: int) -> SelfMeasured:
    """polars reads its thread count once, when it is imported."""
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer)())"
    output = subprocess.check_output(
        [sys.executable, "-c", code],
        input=pickle.dumps(partial(measure_polars, query, shape)),
        cwd=Path(__file__).parent.parent,
        env=os.environ | {"POLARS_MAX_THREADS": str(thread_count)},
    )
    return SelfMeasured(output)


def have_same_totals(zhash_result, peer_result) -> bool:
    totals = [np.sort(np.asarray(result["amount"])) for result in (zhash_result, peer_result)]
    return np.array_equal(*totals)


def create_cell(section: str, size: int, query: str, shape: tuple[int, int]) -> Cell:
    setups = {"zhash": partial(set_up_zhash, query, shape)}
    for suffix, thread_count in (("", 1), (", all cores", os.cpu_count())):
        setups[f"polars{suffix}"] = partial(partial, run_polars_in_subprocess, query, shape, thread_count)
        setups[f"DuckDB{suffix}"] = partial(set_up_duckdb, query, shape, thread_count)
    is_runnable = all(map(find_spec, ("pyarrow", "polars", "duckdb")))
    return Cell(section, query, "pyarrow", size, setups if is_runnable else {}, have_same_totals)


def create_pandas_cell(query: str, shape: tuple[int, int]) -> Cell:
    setups = {
        "zhash": partial(set_up_zhash, query, shape, True),
        "pandas": partial(set_up_pandas, query, shape),
    }
    return Cell(
        "group-by", query, "pandas", shape[1], setups if find_spec("pyarrow") else {}, have_same_totals
    )


def generate_cells() -> Iterator[Cell]:
    for group_count in GROUP_COUNTS:
        for query in QUERIES:
            yield create_cell("group-by", group_count, query, (ROW_COUNT, group_count))
            yield create_pandas_cell(query, (ROW_COUNT, group_count))
    for row_count, group_count in ((SHORT_ROW_COUNT, 10), (LONG_ROW_COUNT, 100_000)):
        yield from (
            create_cell("group-by sweep", row_count, query, (row_count, group_count)) for query in QUERIES
        )
