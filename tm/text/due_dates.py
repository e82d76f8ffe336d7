"""Due dates, stored as `YYYY-MM-DD` or `YYYY-MM-DD HH:MM` in local time."""

import re
import unicodedata
from datetime import datetime

from tm.errors import CaesuraError

_DATE_LENGTH = len("YYYY-MM-DD")


def normalise_due_date(text: str) -> str:
    """Return the ISO 8601 date or date and time `text` in the stored form. An empty `text` means no due date."""
    value = " ".join(unicodedata.normalize("NFKC", text).split())
    try:
        if value and not re.match(r"\d{4}-\d\d-\d\d", value):
            raise ValueError(value)
        if len(value) <= _DATE_LENGTH:
            return value and datetime.fromisoformat(value).date().isoformat()
        moment = datetime.fromisoformat(value)
        return (moment.astimezone() if moment.tzinfo else moment).replace(tzinfo=None).isoformat(" ", "minutes")
    except (ValueError, OverflowError, OSError) as error:
        raise CaesuraError(f"“{text}” is not a date such as 2027-03-31 or 2027-03-31 17:00.") from error


def is_overdue(due: str, now: datetime) -> bool:
    """A `due` date without a time lasts until the end of its day."""
    return bool(due) and now.isoformat(" ", "minutes")[: len(due)] > due
