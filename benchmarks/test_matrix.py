"""The matrix under pytest-benchmark. conftest.py supplies the cells."""

import pytest

from benchmarks.cell import Cell, are_results_equal, measure_cell, measure_setup_once, run_checked_round


class MeasuredClock:
    """Advances only by the measured time, which excludes the setup and the start of a PHP process."""

    elapsed = 0.0

    @classmethod
    def get_time(cls) -> float:
        return cls.elapsed

    @classmethod
    def run_round(cls, setup) -> None:
        cls.elapsed += measure_setup_once(setup)


@pytest.mark.benchmark(timer=MeasuredClock.get_time)
def test_run_time(benchmark, cell, contender):
    benchmark.group, benchmark.name = cell.name, contender
    benchmark.pedantic(MeasuredClock.run_round, args=(cell.contenders[contender],), rounds=3)


def test_contenders_return_equal_results(cell):
    assert list(run_checked_round(cell)) == list(cell.contenders)


@pytest.mark.parametrize("wrong_result", [{"a": 2}, {"b": 1}, {"a": 1, "b": 1}])
def test_measurement_raises_when_results_differ(wrong_result):
    contenders = {"zhash": lambda: lambda: {"a": 1}, "peer": lambda: lambda: wrong_result}
    with pytest.raises(AssertionError, match="zhash and peer returned different results"):
        measure_cell(Cell("section", "work", "keys", 1, contenders, are_results_equal))


def test_memory_usage(cell, record_property):
    record_property(cell.name, measure_cell(cell))
