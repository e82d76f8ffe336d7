"""Measuring the target of an XLIFF unit across its segments, for the length limit check."""

from app.formats.passages import get_separator
from tm.records.segment import Segment
from tm.store.database import Connection
from tm.store.paragraphs import get_paragraph_key, get_paragraph_segments


class UnitLengths:
    """Caches the stored lengths, so an instance is valid for one transaction."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._cache: dict[tuple[int, str], tuple[int, dict[int, int]]] = {}

    def count_other_characters(self, segment: Segment) -> int:
        """Return the unit's length without the target of `segment`; 0 if it has no limit."""
        if segment.remarks.max_length is None:
            return 0
        key = get_paragraph_key(segment)
        if key not in self._cache:
            members = get_paragraph_segments(self._connection, segment)
            lengths = {member.id: len(member.target.plain) for member in members}
            gap_length = sum(len((m.anchor.lead + get_separator(m)).plain) for m in members)
            self._cache[key] = sum(lengths.values()) + gap_length, lengths
        total_length, lengths = self._cache[key]
        return total_length - lengths.get(segment.id, 0) + segment.remarks.separator_length
