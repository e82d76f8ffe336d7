from datetime import UTC, datetime, timedelta

import pytest

from tm.local_time import to_local_time, to_timestamp, to_utc_time


@pytest.mark.parametrize("year", [1601, 1900, 1970, 2026, 3001, 4501, 9999])
def test_any_year_converts_to_local_time_and_back(year):
    expected = datetime(year, 1, 1, tzinfo=UTC)
    local_time = to_local_time(expected.timestamp())
    assert local_time == to_utc_time(expected.timestamp()) == expected
    assert to_timestamp(local_time.replace(tzinfo=None)) == expected.timestamp()


def test_local_time_is_the_system_time():
    assert to_local_time(1_780_000_000).replace(tzinfo=None) == datetime.fromtimestamp(1_780_000_000)


@pytest.mark.parametrize(("timestamp", "expected"), [(-1e18, datetime.min), (1e18, datetime.max)])
def test_timestamp_beyond_the_calendar_is_clamped(timestamp, expected):
    assert abs(to_local_time(timestamp).replace(tzinfo=None) - expected) < timedelta(days=2)
