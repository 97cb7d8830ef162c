"""Creates the probes that match a temporal row with a stored key of any class that denotes the same time.

Such objects are not always equal, and equal ones do not always have the same hash. A *probe* is a lookup key
that compares by canonical time. A missing row is looked up with one probe for each hash that a match can
have.
"""

from __future__ import annotations

from datetime import MAXYEAR, MINYEAR, UTC, date, datetime, time, timedelta, timezone

from zhash._batch.scalars import is_instance
from zhash._batch.temporal_values import (
    NANOSECONDS_PER_UNIT,
    AmbiguousDatetime,
    canonicalize_time,
    make_numpy_scalar,
    make_standard_value,
)

TYPE_CHECKING = False  # `import zhash` loads this module, and should not have to load typing.
if TYPE_CHECKING:
    from typing import Any

# A datetime with fold=1 hashes as the instant that is earlier by the length of the repeated interval.
# These are the lengths that daylight saving time has.
FOLD_LENGTHS = (timedelta(hours=1), timedelta(minutes=30), timedelta(hours=2))
STANDARD_TYPES = (datetime, date, timedelta, time)
MIDNIGHT = time()


def make_aware_key(item: Any) -> Any:
    """Return the aware datetime item as a key. Only in a repeated interval must it be converted."""
    if type(item.tzinfo) is timezone:  # A fixed offset has no repeated interval, in which == ignores fold.
        return item
    is_pandas = type(item) is not datetime and is_instance(item, "pandas", "Timestamp")
    if is_pandas and not item.fold:  # A Timestamp is compared by its instant already.
        return item
    wall_time = item if type(item) is datetime else datetime.combine(item, item.timetz())
    offset, other_offset = wall_time.utcoffset(), wall_time.replace(fold=1 - item.fold).utcoffset()
    if offset is None or other_offset is None or offset == other_offset:
        return item
    if item.fold and other_offset - offset not in FOLD_LENGTHS:  # No probe would have its hash.
        return item.astimezone(timezone(offset))
    if is_pandas:
        return item
    # Before Python 3.13, combine() loses the fold of a subclass.
    fields = (item.year, item.month, item.day, item.hour, item.minute, item.second, item.microsecond)
    return AmbiguousDatetime(*fields, item.tzinfo, fold=item.fold)


class Probe:
    """Equals any key with the same canonical time. The lookup supplies its hash."""

    __slots__ = ("key",)
    __array_ufunc__ = None  # A NumPy scalar then defers to __eq__ instead of comparing its item().

    def __init__(self, key: object) -> None:
        self.key = key

    def __eq__(self, other: object) -> bool:
        canonical_time = canonicalize_time(other)
        return canonical_time is not None and canonical_time == canonicalize_time(self.key)


class FoldProbe(Probe):
    """Is looked up with the hash of an earlier instant, which is often a key, so it rejects fold=0 first."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return bool(getattr(other, "fold", 0)) and super().__eq__(other)


def list_standard_probes(key: object, value: Any) -> list[tuple[Probe, int]]:
    """value is key as an object of the datetime module. NumPy and pandas hash it as that module does."""
    probe = Probe(key)
    if type(value) is date:
        return [(probe, hash(datetime.combine(value, MIDNIGHT)))]
    if type(value) is not datetime:
        return [(probe, hash(value))]
    if value.tzinfo is None:
        probes = [(probe, hash(value))]
        return [*probes, (probe, hash(value.date()))] if value.time() == MIDNIGHT else probes
    try:
        instant, fold_probe = value.astimezone(UTC), FoldProbe(key)
        return [(probe, hash(instant)), *[(fold_probe, hash(instant - length)) for length in FOLD_LENGTHS]]
    except OverflowError:
        return [(probe, hash(value))]


def list_count_probes(key: object, kind: str, nanoseconds: Any) -> list[tuple[Probe, int]]:
    """For a key outside the datetime module's range or precision. pandas hashes the count in its own unit."""
    units = [(unit, size) for unit, size in NANOSECONDS_PER_UNIT.items() if not nanoseconds % size]
    probes = [(Probe(key), hash(nanoseconds // size)) for _, size in units]
    # NumPy scalars match each other without a probe.
    if units and not is_instance(key, "numpy", "generic"):
        unit, size = units[0]
        if (scalar := make_numpy_scalar(kind, nanoseconds // size, unit)) is not None:
            probes.append((Probe(key), hash(scalar)))
    return probes


def list_probes(key: Any) -> list[tuple[Probe, int]]:
    """Return each probe for key, with the hash under which to look it up."""
    if type(key) in STANDARD_TYPES:
        return list_standard_probes(key, key)
    if is_instance(key, "pandas", "Timestamp") and not key.nanosecond and MINYEAR <= key.year <= MAXYEAR:
        return list_standard_probes(key, key.to_pydatetime())  # Several times as fast as canonicalize_time().
    if (canonical_time := canonicalize_time(key)) is None:
        return []
    value = make_standard_value(*canonical_time, UTC)
    return list_count_probes(key, *canonical_time) if value is None else list_standard_probes(key, value)
