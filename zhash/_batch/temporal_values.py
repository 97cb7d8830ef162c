"""The exact value of any library's temporal object, and classes for values that datetime cannot represent.

A *canonical time* is a kind and a number of nanoseconds: since 1970 for a datetime, and since midnight for a
time of day. A date has the canonical time of its midnight. Two objects denote the same time exactly when
their canonical times are equal.
"""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from importlib import import_module

from zhash._batch.scalars import is_instance

TYPE_CHECKING = False  # `import zhash` loads this module, and should not have to load typing.
if TYPE_CHECKING:
    from typing import Any, SupportsIndex

CanonicalTime = tuple[str, "Any"]  # The number is an int, or a Fraction below one nanosecond.

NAIVE_DATETIME, AWARE_DATETIME, DURATION, TIME_OF_DAY = "naive datetime", "aware datetime", "duration", "time"
MONTHS = "months"  # A NumPy duration in months or years. Its number counts months.

EPOCH, UTC_EPOCH = datetime(1970, 1, 1), datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
NANOSECONDS_PER_DAY = 86_400 * 10**9
NANOSECONDS_PER_UNIT = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}  # The units of Arrow and pandas.
NUMPY_NAT = -(2**63)
ATTOSECONDS_PER_NANOSECOND = 10**9
ATTOSECONDS_PER_UNIT = {
    "W": 604_800 * 10**18,
    "D": 86_400 * 10**18,
    "h": 3_600 * 10**18,
    "m": 60 * 10**18,
    **{unit: 1000**power for power, unit in enumerate(("as", "fs", "ps", "ns", "us", "ms", "s"))},
}
MONTHS_PER_CYCLE, DAYS_PER_CYCLE = 4_800, 146_097  # The Gregorian calendar repeats every 400 years.


def is_temporal(value: object) -> bool:
    if isinstance(value, (date, timedelta, time, TemporalValue)):
        return True
    return is_instance(value, "numpy", "datetime64") or is_instance(value, "numpy", "timedelta64")


def canonicalize_numpy_time(scalar: Any) -> CanonicalTime | None:
    unit, multiplier = sys.modules["numpy"].datetime_data(scalar.dtype)
    count = int.from_bytes(scalar.tobytes(), sys.byteorder, signed=True)
    if unit == "generic" or count == NUMPY_NAT:
        return None
    kind, count = NAIVE_DATETIME if scalar.dtype.kind == "M" else DURATION, count * multiplier
    if unit in ("Y", "M"):
        months = 12 * count if unit == "Y" else count
        if kind == DURATION:
            return MONTHS, months
        cycles, months = divmod(months, MONTHS_PER_CYCLE)
        days = (datetime(EPOCH.year + months // 12, months % 12 + 1, 1) - EPOCH).days
        unit, count = "D", cycles * DAYS_PER_CYCLE + days
    attoseconds = count * ATTOSECONDS_PER_UNIT[unit]
    if attoseconds % ATTOSECONDS_PER_NANOSECOND:
        return kind, import_module("fractions").Fraction(attoseconds, ATTOSECONDS_PER_NANOSECOND)
    return kind, attoseconds // ATTOSECONDS_PER_NANOSECOND


def canonicalize_time(value: Any) -> CanonicalTime | None:
    """Return None for NaT, an aware time of day, a NumPy duration without a unit, or a non-temporal value."""
    if isinstance(value, TemporalValue):
        return value.kind, value.nanoseconds
    if not isinstance(value, (date, timedelta, time)):
        return canonicalize_numpy_time(value) if is_temporal(value) else None
    if value is getattr(sys.modules.get("pandas"), "NaT", None):
        return None
    if is_instance(value, "pandas", "Timestamp") or is_instance(value, "pandas", "Timedelta"):
        canonical_time = canonicalize_numpy_time(value.asm8)  # type: ignore[union-attr]
        return (
            (AWARE_DATETIME, canonical_time[1])
            if canonical_time and getattr(value, "tzinfo", None)
            else canonical_time
        )
    if isinstance(value, timedelta):
        kind, elapsed = DURATION, value
    elif isinstance(value, time):
        if value.tzinfo is not None:
            return None
        kind, elapsed = TIME_OF_DAY, datetime.combine(EPOCH, value) - EPOCH
    elif not isinstance(value, datetime):
        kind, elapsed = NAIVE_DATETIME, timedelta(value.toordinal() - EPOCH.toordinal())
    elif value.utcoffset() is None:
        kind, elapsed = NAIVE_DATETIME, datetime.__sub__(value, EPOCH)
    else:
        kind, elapsed = AWARE_DATETIME, datetime.__sub__(value, UTC_EPOCH)
    return kind, 1000 * (elapsed // MICROSECOND)


def make_standard_value(kind: str, nanoseconds: Any, zone: tzinfo | None) -> Any:
    """Return the datetime, timedelta or time with this canonical time, or None if it would be inexact."""
    if nanoseconds % 1000 or kind == MONTHS:
        return None
    try:
        elapsed = timedelta(0, 0, nanoseconds // 1000)
        if kind == NAIVE_DATETIME:
            return EPOCH + elapsed
        if kind == AWARE_DATETIME:
            return (UTC_EPOCH + elapsed).astimezone(zone or UTC)
    except OverflowError:
        return None
    if kind == DURATION:
        return elapsed
    return (EPOCH + elapsed).time() if 0 <= nanoseconds < NANOSECONDS_PER_DAY else None


def make_numpy_scalar(kind: str, count: int, unit: str) -> object:
    """Return the datetime64 or timedelta64, or None if NumPy cannot represent the value."""
    if kind not in (NAIVE_DATETIME, DURATION) or not NUMPY_NAT < count < -NUMPY_NAT:
        return None
    numpy = import_module("numpy")
    return (numpy.timedelta64 if kind == DURATION else numpy.datetime64)(count, unit)


def make_comparison(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], Any]:
    def compare_times(self: object, other: object) -> Any:
        left, right = canonicalize_time(self), canonicalize_time(other)
        is_date = isinstance(other, date) and not isinstance(other, datetime)
        if left is None or right is None or left[0] != right[0] or is_date:
            return NotImplemented
        return compare(left[1], right[1])

    return compare_times


class TimeComparisonMixin:
    __slots__ = ()
    __array_ufunc__ = None  # A NumPy scalar then defers to these methods instead of comparing its item().
    __eq__, __ne__ = make_comparison(operator.eq), make_comparison(operator.ne)
    __lt__, __le__ = make_comparison(operator.lt), make_comparison(operator.le)
    __gt__, __ge__ = make_comparison(operator.gt), make_comparison(operator.ge)


class AmbiguousDatetime(TimeComparisonMixin, datetime):
    """A datetime in a repeated interval of its zone, such as the hour after daylight saving time ends.

    It is compared by its instant. datetime itself ignores fold when it compares two values of one zone.
    """

    __slots__ = ()
    __module__ = "zhash"
    __hash__ = datetime.__hash__

    def __reduce_ex__(self, protocol: SupportsIndex) -> Any:
        return super().__reduce_ex__(4)  # Under earlier protocols, datetime drops fold.


class TemporalValue(TimeComparisonMixin):
    """A time that neither the datetime module nor NumPy can represent, such as a time of day in nanoseconds.

    kind is "naive datetime", "aware datetime", "duration" or "time". nanoseconds counts from 1970 (in UTC,
    if aware), from zero or from midnight. It compares with any library's objects of the same kind.

    >>> value = TemporalValue("time", 1500)
    >>> value.truncate(), value > value.truncate()
    (datetime.time(0, 0, 0, 1), True)
    """

    __slots__ = ("_fields",)
    __module__ = "zhash"

    def __init__(self, kind: str, nanoseconds: int, tzinfo: tzinfo | None = None) -> None:
        if kind not in (kinds := (NAIVE_DATETIME, AWARE_DATETIME, DURATION, TIME_OF_DAY)):
            raise ValueError(f"kind must be one of {kinds}, not {kind!r}")
        self._fields = kind, operator.index(nanoseconds), tzinfo

    @property
    def kind(self) -> str:
        return self._fields[0]

    @property
    def nanoseconds(self) -> int:
        return self._fields[1]

    @property
    def tzinfo(self) -> tzinfo | None:
        return self._fields[2]

    def truncate(self) -> datetime | timedelta | time:
        """Return the value rounded down to microseconds. Raises OverflowError if it is out of range."""
        nanoseconds = self.nanoseconds // 1000 * 1000
        value: datetime | timedelta | time | None = make_standard_value(self.kind, nanoseconds, self.tzinfo)
        if value is None:
            raise OverflowError(f"{self!r} is outside the range of the datetime module")
        return value

    def __hash__(self) -> int:
        # Match the hash of equal objects: those of datetime or, with nanoseconds, those of pandas.
        value = make_standard_value(self.kind, self.nanoseconds, UTC)
        return hash(self.nanoseconds if value is None else value)

    def __reduce__(self) -> tuple[Any, ...]:
        return TemporalValue, self._fields

    def __repr__(self) -> str:
        return f"TemporalValue{self._fields!r}"
