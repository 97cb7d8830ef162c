"""Decodes Arrow's raw integers and bytes into objects, without loss of precision."""

from __future__ import annotations

import struct
from datetime import date, datetime, tzinfo
from importlib import import_module

from zhash._batch.temporal_values import (
    AWARE_DATETIME,
    DURATION,
    NAIVE_DATETIME,
    NANOSECONDS_PER_UNIT,
    TIME_OF_DAY,
    TemporalValue,
    make_numpy_scalar,
    make_standard_value,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

UNIT_NAMES = {"s": "s", "m": "ms", "u": "us", "n": "ns"}  # Keyed by the unit's letter in an Arrow format.
MILLISECONDS_PER_DAY = 86_400_000


def make_arrow_items(item_format: str, raw_values: list[Any], zone: tzinfo | None = None) -> list[Any]:
    """item_format is an Arrow format string. zone replaces the time zone that it names."""
    if item_format == "e":
        return list(struct.unpack(f"{len(raw_values)}e", struct.pack(f"{len(raw_values)}h", *raw_values)))
    if item_format == "w:16":
        uuid_class = import_module("uuid").UUID
        return [uuid_class(bytes=raw) for raw in raw_values]
    if item_format.startswith("d:"):
        decimal_class, exponent = import_module("decimal").Decimal, -int(item_format.split(",")[1])
        return [
            decimal_class(f"{int.from_bytes(raw, 'little', signed=True)}E{exponent}") for raw in raw_values
        ]
    if item_format.startswith("td"):
        return make_dates(raw_values, MILLISECONDS_PER_DAY if item_format == "tdm" else 1)
    kind = {"ts": NAIVE_DATETIME, "tD": DURATION, "tt": TIME_OF_DAY}[item_format[:2]]
    if zone_name := item_format[4:]:
        kind, zone = AWARE_DATETIME, zone or parse_time_zone(zone_name)
    return make_temporal_items(kind, UNIT_NAMES[item_format[2]], zone, raw_values)


def parse_time_zone(name: str) -> Any:
    if name.startswith(("+", "-")):
        return datetime.strptime(name, "%z").tzinfo
    return import_module("zoneinfo").ZoneInfo(name)


def make_dates(counts: list[int], counts_per_day: int) -> list[Any]:
    days = (import_module("numpy").array(counts, "i8") // counts_per_day).view("M8[D]")
    return [item if type(item) is date else days[row] for row, item in enumerate(days.tolist())]


def make_temporal_items(kind: str, unit: str, zone: tzinfo | None, counts: list[int]) -> list[Any]:
    """Return datetime module objects if all are exact, otherwise NumPy scalars, or else TemporalValues."""
    scale = NANOSECONDS_PER_UNIT[unit]
    items = [make_standard_value(kind, count * scale, zone) for count in counts]
    if None not in items:
        return items
    for row, count in enumerate(counts):
        # NumPy cannot order a scalar in nanoseconds against a datetime, so the exact rows change too.
        is_exact = items[row] is not None and unit == "ns"
        scalar = make_numpy_scalar(kind, *((count // 1000, "us") if is_exact else (count, unit)))
        if scalar is not None:
            items[row] = scalar
        elif items[row] is None:
            items[row] = TemporalValue(kind, count * scale, zone)
    return items
