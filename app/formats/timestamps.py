"""The times of comments and tracked changes, as files state them."""

from datetime import UTC, datetime

from tm.local_time import to_local_time, to_timestamp


def parse_timestamp(text: str | None, pattern: str = "") -> int | None:
    """Return `text` in seconds since the epoch, or None if it is missing or invalid.

    `text` follows the `strptime` `pattern`, or else ISO 8601. Without a zone it is local time.
    """
    try:
        parsed = datetime.strptime(text or "", pattern) if pattern else datetime.fromisoformat(text or "")
        timestamp = int(parsed.timestamp()) if parsed.tzinfo else to_timestamp(parsed)
    except ValueError:
        return None
    return timestamp if timestamp > 0 and parsed.year < datetime.max.year else None  # Tools write year 1 for "never".


def to_local_time_or_now(timestamp: int | None) -> datetime:
    """Return `timestamp` in the local zone; the present time if it is None."""
    return datetime.now().astimezone() if timestamp is None else to_local_time(timestamp)


def format_utc_time(timestamp: int | None) -> str:
    return f"{to_local_time_or_now(timestamp).astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
