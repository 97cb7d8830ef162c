"""Temporal columns of every type, unit and container, compared with their raw integers."""

import copy
import pickle
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta
from itertools import product
from zoneinfo import ZoneInfo

import pytest

from zhash import AmbiguousDatetime, Counter, OrderedZHash, TemporalValue

np = pytest.importorskip("numpy")
pd = pytest.importorskip("pandas")
pa = pytest.importorskip("pyarrow")
pl = pytest.importorskip("polars")

SECOND, HOUR, DAY = 10**9, 3600 * 10**9, 86_400 * 10**9
NANOSECONDS = {"D": DAY, "h": HOUR, "s": SECOND, "ms": 10**6, "us": 1000, "ns": 1}
# Instants at which the UTC offset decreases in Oslo, Lord Howe Island (30 minutes) and Casey (3 hours).
TRANSITIONS = [1_698_541_200 * SECOND, 1_680_361_200 * SECOND, 1_520_701_200 * SECOND]
ZONES = ["UTC", "Europe/Oslo", "Australia/Lord_Howe", "Antarctica/Casey"]
OFFSETS = [0, 1, 999, 1000, 1001, 10**6, SECOND, HOUR, DAY - HOUR]
VALUES = {
    "naive": [day * DAY + offset for day in (-400, -1, 0, 19_000) for offset in OFFSETS],
    "aware": [
        start + half_hours * HOUR // 2 + offset
        for start in TRANSITIONS
        for half_hours in range(-7, 7)
        for offset in (0, 1, 1000)
    ],
    "duration": [day * DAY + offset for day in (-2, -1, 0, 9) for offset in OFFSETS],
    "time": OFFSETS,
}


class MinimalStream:
    def __init__(self, array):
        self.chunks = pa.chunked_array([array[:3], array[3:]])

    def __arrow_c_stream__(self, requested_schema=None):
        return self.chunks.__arrow_c_stream__()


ARROW_CONTAINERS = {
    "pyarrow": lambda array: array,
    "dictionary": lambda array: array.dictionary_encode(),
    "run ends": lambda array: pytest.importorskip("pyarrow.compute").run_end_encode(array),
    "stream": MinimalStream,
    "polars": pl.from_arrow,
    "pandas[pyarrow]": lambda array: pd.Series(array, dtype=pd.ArrowDtype(array.type)),
}
PANDAS_CONTAINERS = {
    "pandas": lambda array: array.to_pandas(),
    "category": lambda array: array.to_pandas().astype("category"),
    "object": lambda array: array.to_pandas().astype(object),
}


def build_arrow_array(counts, arrow_type):
    return pa.array(counts, f"int{arrow_type.bit_width}").view(arrow_type)


def list_arrow_types(kind):
    """Return the (unit, Arrow type) pairs for kind."""
    units = ("s", "ms", "us", "ns")
    if kind == "aware":
        return [(unit, pa.timestamp(unit, zone)) for unit, zone in product(("s", "ns"), ZONES)]
    if kind == "time":
        return [(unit, (pa.time32 if unit in ("s", "ms") else pa.time64)(unit)) for unit in units]
    if kind == "duration":
        return [(unit, pa.duration(unit)) for unit in units]
    return [("D", pa.date32()), *((unit, pa.timestamp(unit)) for unit in units)]


def build_columns(kind):
    """Return a dict from column name to (column, row values in nanoseconds)."""
    columns = {}
    for unit, arrow_type in list_arrow_types(kind):
        values = [value for value in VALUES[kind] if value % NANOSECONDS[unit] == 0] * 2
        array = build_arrow_array([value // NANOSECONDS[unit] for value in values], arrow_type)
        containers = ARROW_CONTAINERS | ({} if kind == "time" else PANDAS_CONTAINERS)
        columns |= {f"{name} {arrow_type}": (wrap(array), values) for name, wrap in containers.items()}
    for unit, unit_nanoseconds in NANOSECONDS.items() if kind in ("naive", "duration") else ():
        values = [value for value in VALUES[kind] if value % unit_nanoseconds == 0] * 2
        dtype = f"{'M' if kind == 'naive' else 'm'}8[{unit}]"
        columns[f"numpy {dtype}"] = (np.array(values) // unit_nanoseconds).view(dtype), values
    return columns


def factorize_integers(integers):
    codes = {}
    return [codes.setdefault(integer, len(codes)) for integer in integers]


@pytest.mark.parametrize("kind", VALUES)
def test_rows_are_one_key_exactly_when_their_raw_values_are_equal(kind):
    for name, (column, values) in build_columns(kind).items():
        table = OrderedZHash()
        assert table.factorize(column).tolist() == factorize_integers(values), name
        assert pickle.loads(pickle.dumps(table, 2)).factorize(column).tolist() == factorize_integers(
            values
        ), name


@pytest.mark.parametrize("kind", VALUES)
def test_unit_zone_and_container_do_not_change_the_key(kind):
    columns = list(build_columns(kind).items())
    for index, (name, (column, values)) in enumerate(columns):
        table = OrderedZHash()
        table.factorize(column)
        # The stride is coprime with the number of containers, so the pairs mix types and containers.
        for other_name, (other_column, other_values) in columns[index % 7 :: 7]:
            expected = factorize_integers(values + other_values)[len(values) :]
            assert table.copy().factorize(other_column).tolist() == expected, (name, other_name)


def test_different_temporal_kinds_are_distinct_keys():
    table = OrderedZHash()
    for arrow_type in (pa.timestamp("ns"), pa.timestamp("ns", "UTC"), pa.duration("ns"), pa.time64("ns")):
        table.add_many(pl.from_arrow(build_arrow_array([0, 5, 1000], arrow_type)))
    assert list(table.values()) == [1] * 12


@pytest.mark.parametrize(
    "unit", ["Y", "M", "W", "D", "h", "m", "s", "10s", "ms", "us", "ns", "ps", "fs", "as"]
)
@pytest.mark.parametrize("type_code", "Mm")
def test_lookup_with_numpy_element_finds_its_key(type_code, unit):
    counts = [0, 1, -1, 1000, 10**6, 10**12, -(10**15), 1]
    array = np.array(counts).view(f"{type_code}8[{unit}]")
    counter = Counter(array)
    assert [counter[element] for element in array] == [counts.count(count) for count in counts]


def test_lookup_with_ambiguous_local_time_finds_its_key():
    array = build_arrow_array(
        [TRANSITIONS[0] - HOUR, TRANSITIONS[0], TRANSITIONS[0]], pa.timestamp("ns", ZONES[1])
    )
    for column in (pl.from_arrow(array), array.to_pandas()):
        counter = Counter(column)
        assert [counter[element] for element in column] == [1, 2, 2]
        assert counter.keys()[0] < counter.keys()[1]


def test_column_rows_match_keys_stored_individually():
    column = np.array(["2020-01-01", "2020-01-02", "2020-01-03", "2020-01-04"], "M8[D]")
    keys = [
        date(2020, 1, 1),
        datetime(2020, 1, 2),
        np.datetime64("2020-01-03", "ns"),
        pd.Timestamp(2020, 1, 4),
    ]
    table = OrderedZHash.fromkeys(keys, 1)
    table.add_many(column, 2**70)
    assert table == dict.fromkeys(keys, 1 + 2**70)


@pytest.mark.parametrize("other_count", [0, 5000])
def test_equal_key_of_another_class_is_found_among_many_datetime_keys(other_count):
    table = OrderedZHash(
        {datetime(2000, 1, 1) + timedelta(seconds=second): 0 for second in range(other_count)}
    )
    table.update({"text": 0, date(1970, 1, 2): 0})
    table.add_many(np.arange(0, 86_401, 60).view("M8[s]"))
    assert table[date(1970, 1, 2)] == 1 and len(table) == other_count + 1442


@pytest.mark.parametrize(
    "arrow_type", [pa.timestamp("ns"), pa.timestamp("ns", "UTC"), pa.duration("ns")], ids=str
)
def test_keys_of_a_nanosecond_column_can_be_sorted(arrow_type):
    table = OrderedZHash()
    table.set_many(pl.from_arrow(build_arrow_array([1001, 1000, 1], arrow_type)), [2, 1, 0])
    table.sort()
    assert list(table.values()) == [0, 1, 2]


def test_nanosecond_times_inside_other_arrow_types_are_distinct():
    times = build_arrow_array([1, 2, 1], pa.time64("ns"))
    run_ends = ARROW_CONTAINERS["run ends"](times)
    union = pa.UnionArray.from_sparse(pa.array([0, 0, 0], "int8"), [times])
    opaque = pa.ExtensionArray.from_storage(pa.opaque(times.type, "type", "vendor"), times)
    for column in (pd.arrays.ArrowExtensionArray(run_ends), union, opaque):
        assert OrderedZHash().factorize(column).tolist() == [0, 1, 0]


def test_every_numpy_nat_is_one_key():
    table = OrderedZHash()
    table.add_many(np.array([np.datetime64("NaT", "s"), np.timedelta64("NaT", "s")], object))
    table.add_many(pd.arrays.SparseArray(np.array(["NaT"], "M8[ns]")))
    assert table == {None: 3}


def test_counters_of_two_units_are_equal():
    seconds = np.array([5, 5, 7], "M8[s]")
    assert Counter(seconds) == Counter(seconds.astype("M8[ns]")) == Counter(pd.Series(seconds))


@pytest.mark.parametrize(
    "arrow_type",
    [pa.timestamp("us"), pa.timestamp("s", "Europe/Oslo"), pa.timestamp("ns", "+02:00"), pa.duration("s")],
    ids=str,
)
def test_values_outside_the_range_of_datetime_are_keys(arrow_type):
    counts = [2**63 - 1, 2**63 - 2, -(2**63), 1 - 2**63, 253_402_300_799, 0] * 2
    table, column = OrderedZHash(), MinimalStream(build_arrow_array(counts, arrow_type))
    assert table.factorize(column).tolist() == table.factorize(column).tolist() == factorize_integers(counts)


def test_out_of_range_dates_are_one_key_in_every_container():
    seconds = np.array([86_400 * 10**7, 86_400 * 10**7 + 1], "M8[s]")
    table = OrderedZHash()
    for column in (
        pd.Series(seconds),
        seconds.astype("M8[ms]"),
        pa.array(seconds),
        pl.Series([10**7]).cast(pl.Date),
    ):
        assert table.factorize(column).tolist() == [0, 1][: len(column)]


def test_temporal_fields_of_a_structured_array_keep_their_unit():
    table = OrderedZHash()
    table.add_many(np.array([(1, 5), (1, 5)], "i8,M8[ns]"))
    assert table == {(1, np.datetime64(5, "ns")): 2}


def test_nanoseconds_are_kept_without_pandas():
    source = """
import sys
sys.modules["pandas"] = None
import numpy, pyarrow, zhash
counts = pyarrow.py_buffer(numpy.array([1, 2, 1000, 1]))
print(list(zhash.Counter(pyarrow.Array.from_buffers(pyarrow.timestamp("ns"), 4, [None, counts])).values()))
"""
    assert subprocess.check_output([sys.executable, "-c", source], text=True).strip() == "[2, 1, 1]"


# ---- The key classes


def test_ambiguous_datetime_is_compared_by_its_instant():
    first, second = (
        AmbiguousDatetime(2023, 10, 29, 2, 30, tzinfo=ZoneInfo(ZONES[1]), fold=fold) for fold in (0, 1)
    )
    assert first != second and first < second and copy.deepcopy(second) == second
    assert second == datetime(2023, 10, 29, 1, 30, tzinfo=UTC) != first


def test_temporal_value_is_ordered_among_standard_objects():
    (key,) = Counter(build_arrow_array([1500], pa.time64("ns")))
    assert (key.kind, key.nanoseconds, key.tzinfo) == ("time", 1500, None)
    assert time(microsecond=1) == key.truncate() < key < time(microsecond=2)
    assert repr(key) == "TemporalValue('time', 1500, None)"
    assert {timedelta(microseconds=2): 1}[TemporalValue("duration", 2000)] == 1
    assert {pd.Timestamp(5, tz="UTC"): 1}[TemporalValue("aware datetime", 5)] == 1


def test_temporal_value_rejects_invalid_kind_and_out_of_range_truncation():
    with pytest.raises(ValueError, match="kind must be .* not 'date'"):
        TemporalValue("date", 0)
    with pytest.raises(OverflowError, match="outside the range"):
        TemporalValue("duration", 2**100).truncate()


# ---- Values and defaults under dtype=


@pytest.mark.parametrize(("kind", "type_code"), [("naive", "M"), ("duration", "m")])
def test_values_of_any_column_are_converted_exactly_or_rejected(kind, type_code):
    for name, (column, values) in build_columns(kind).items():
        table, keys = OrderedZHash(), range(len(values))
        table.set_many(keys, column)
        assert table.get_many(keys, dtype=f"{type_code}8[ns]").view("i8").tolist() == values, name
        if all(value % SECOND == 0 for value in values):
            assert (table.get_many(keys, dtype=f"{type_code}8[s]").view("i8") * SECOND).tolist() == values, (
                name
            )
        else:
            with pytest.raises(ValueError, match="cannot represent"):
                table.get_many(keys, dtype=f"{type_code}8[s]")


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        (np.datetime64(5, "ns"), "int64"),
        (np.timedelta64(5, "ns"), "float64"),
        (np.timedelta64(5, "ns"), "M8[ns]"),
        (np.datetime64(5, "ns"), "m8[ns]"),
        (np.datetime64(5, "ns"), "M8[us]"),
        (np.datetime64("3000-01-01"), "M8[ns]"),
        (np.datetime64("2020-01-15"), "M8[M]"),
        (np.timedelta64(1, "M"), "m8[D]"),
        (pd.Timestamp(5), "M8[us]"),
        (pd.Timestamp(0, tz="Europe/Oslo"), "M8[ns]"),
        (pd.NaT, "int64"),
        (time(1), "m8[s]"),
    ],
    ids=repr,
)
def test_value_or_default_incompatible_with_dtype_is_rejected(value, dtype):
    for table in (OrderedZHash(key=value), OrderedZHash()):
        with pytest.raises(ValueError, match="cannot represent"):
            table.get_many(["key"], value, dtype=dtype)


@pytest.mark.parametrize("dtype", ["M8[ps]", "M8[us]", "M8[D]", "M8[M]", "M8"])
def test_default_is_converted_to_the_unit_of_dtype(dtype):
    default = np.datetime64("1970-02-01", "ns")
    assert OrderedZHash().get_many(["key"], default, dtype=dtype)[0] == default


@pytest.mark.parametrize("null", [None, pd.NaT, pd.NA, np.datetime64("NaT", "ns")], ids=repr)
def test_null_becomes_nat(null):
    assert np.isnat(OrderedZHash(key=null).get_many(["key", "missing"], null, dtype="M8[ns]")).all()


def test_default_keeps_its_unit_without_dtype():
    default = np.timedelta64(5, "ns")
    assert repr(OrderedZHash().get_many(np.arange(1), default)[0]) == repr(default)


def test_finer_unit_for_later_value_raises_if_earlier_value_overflows():
    table, keys = (
        OrderedZHash({0: date(2020, 1, 1), 1: np.datetime64(5, "ns")}),
        np.arange(200_000) // 199_999,
    )
    assert table.get_many(keys, dtype="M8")[[0, -1]].view("i8").tolist() == [18_262 * DAY, 5]
    table[0] = date(3000, 1, 1)
    with pytest.raises(ValueError, match="cannot represent"):
        table.get_many(keys, dtype="M8")
