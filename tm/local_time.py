"""Conversions between timestamps and local time, for any date that a file or a user can give.

On Windows, `datetime`'s own conversions raise OSError before 1970 and after the year 3000.
"""

from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Each range keeps a margin for the zone's offset.
_SYSTEM_RANGE = datetime(1970, 1, 3, tzinfo=UTC), datetime(3000, 1, 1, tzinfo=UTC)
_MIN_TIMESTAMP = datetime(1, 1, 2, tzinfo=UTC).timestamp()
_MAX_TIMESTAMP = datetime(9999, 12, 31, tzinfo=UTC).timestamp()


def to_utc_time(timestamp: float) -> datetime:
    """Return `timestamp`, in seconds since the epoch, clamped to the range of `datetime`."""
    return _EPOCH + timedelta(seconds=min(max(timestamp, _MIN_TIMESTAMP), _MAX_TIMESTAMP))


def to_local_time(timestamp: float) -> datetime:
    """Like `to_utc_time`, in the local zone."""
    time = to_utc_time(timestamp)
    return time.astimezone(_clamp_to_system_range(time).astimezone().tzinfo)


def to_timestamp(local_time: datetime) -> int:
    """Return the naive `local_time` in seconds since the epoch."""
    supported_time = _clamp_to_system_range(local_time.replace(tzinfo=UTC)).replace(tzinfo=None)
    return int(supported_time.timestamp() + (local_time - supported_time).total_seconds())


def _clamp_to_system_range(time: datetime) -> datetime:
    return min(max(time, _SYSTEM_RANGE[0]), _SYSTEM_RANGE[1])
