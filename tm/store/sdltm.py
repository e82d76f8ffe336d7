"""Reading a Trados file-based memory, which is an SQLite file of its own. It is never written."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from tm.errors import InputError
from tm.exchange import xml
from tm.exchange.tmx_metadata import MT_AUTHOR, Annotation, is_unreviewed_alignment, parse_property_fields
from tm.limits import MAX_TMX_BYTES, check_file_size
from tm.records.memory import Unit, UnitVariant
from tm.records.segment import Origin
from tm.store.uri import build_uri
from tm.text.languages import LanguagePair, normalise_tag
from tm.text.tagged import Code, CodeKind, Part, TaggedText

_UNITS = """
    SELECT id, source_segment, target_segment, creation_date, creation_user, change_date,
           change_user, last_used_date, last_used_user, usage_counter
    FROM translation_units ORDER BY id
"""
_FIELDS = """
    SELECT translation_unit_id, name, value
    FROM (
        SELECT translation_unit_id, attribute_id, value FROM string_attributes
        UNION ALL SELECT translation_unit_id, attribute_id, value FROM numeric_attributes
        UNION ALL SELECT translation_unit_id, attribute_id, value FROM date_attributes
        UNION ALL SELECT translation_unit_id, attribute_id, value
        FROM picklist_attributes JOIN picklist_values ON id = picklist_value_id
    ) JOIN attributes ON id = attribute_id
"""
_KINDS = {"Start": CodeKind.OPEN, "End": CodeKind.CLOSE}
# Trados writes references to control characters, which XML forbids. They pass the parser as
# characters of the last private plane.
_CONTROL = re.compile("&#x(1?[0-9A-F]);", re.IGNORECASE)
_ESCAPE_BASE = 0x10FF00
_UNESCAPE_TABLE = {_ESCAPE_BASE + point: point for point in range(0x20)}


class TradosMemory:
    def __init__(self, path: Path) -> None:
        check_file_size(path.stat().st_size, MAX_TMX_BYTES)
        with _convert_read_errors():
            self._connection = sqlite3.connect(build_uri(path.resolve(), "mode=ro"), uri=True)
        try:
            with _convert_read_errors():
                query = "SELECT source_language, target_language FROM translation_memories"
                source, target = self._connection.execute(query).fetchone()
                if not all(re.fullmatch(r"[\w-]+", tag) for tag in (source, target)):
                    raise TypeError("its languages are not tags")
        except InputError:
            self._connection.close()
            raise
        self.languages = LanguagePair(normalise_tag(source), normalise_tag(target))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._connection.close()

    def iter_units(self) -> Iterator[Unit]:
        with _convert_read_errors():
            fields: defaultdict[int, list[Annotation]] = defaultdict(list)
            for unit_id, name, value in self._connection.execute(_FIELDS):
                fields[unit_id].append(("prop", {"type": f"x-{name}"}, str(value)))
            for unit_id, source, target, *history in self._connection.execute(_UNITS):
                created, created_by, changed, changed_by, used, used_by, uses = history
                numbers: dict[str, int] = {}
                unit = Unit(
                    (
                        UnitVariant(self.languages.source, _parse_segment(source, numbers, unit_id)),
                        UnitVariant(self.languages.target, _parse_segment(target, numbers, unit_id)),
                    ),
                    created=_parse_time(created),
                    created_by=created_by or "",
                    changed=_parse_time(changed),
                    changed_by=changed_by or "",
                    used=_parse_time(used),
                    used_by=used_by or "",
                    uses=uses or 0,
                )
                if created_by == MT_AUTHOR:
                    unit = replace(unit, raw_mt=True, origin=Origin.MT)
                elif is_unreviewed_alignment(unit.created_by, unit.changed_by):
                    unit = replace(unit, origin=Origin.ALIGNED)
                if annotations := fields.get(unit_id):
                    values = parse_property_fields(annotations)
                    unit = replace(
                        unit,
                        tmx=json.dumps([[{}, annotations]]),
                        project=values.get("project", ""),
                        file=values.get("file", ""),
                        client=values.get("client", ""),
                        subject=values.get("subject", ""),
                    )
                yield unit


def _parse_segment(segment: str, numbers: dict[str, int], unit_id: int) -> TaggedText:
    """`Anchor` pairs tags in one segment; `AlignmentAnchor` links them to the other side's."""
    escaped, control_count = _CONTROL.subn(lambda match: chr(_ESCAPE_BASE + int(match[1], 16)), segment)
    try:
        root = xml.parse_xml(escaped.encode())
    except InputError as error:
        raise InputError(f"in unit {unit_id}, {error.cause}") from error
    parts: list[Part] = []
    open_tags: dict[str | None, int] = {}
    for element in root.iterfind("{*}Elements/*"):
        if xml.get_local_name(element) != "Tag":
            text = element.findtext("{*}Value") or ""
            parts.append(text.translate(_UNESCAPE_TABLE) if control_count else text)
            continue
        kind = _KINDS.get(element.findtext("{*}Type") or "", CodeKind.STANDALONE)
        anchor = element.findtext("{*}Anchor")
        number = open_tags.pop(anchor, 0) if kind is CodeKind.CLOSE else 0
        if not number:
            link = element.findtext("{*}AlignmentAnchor") or "0"
            link = f"alone {len(numbers)}" if link == "0" else link
            number = numbers.setdefault(link, len(numbers) + 1)
        if kind is CodeKind.OPEN:
            open_tags[anchor] = number
        parts.append(Code(kind, number, data=element.findtext("{*}TextEquivalent") or ""))
    return TaggedText.from_parts(parts)


def _parse_time(text: object) -> int | None:
    try:
        date_time = datetime.fromisoformat(str(text)).replace(tzinfo=UTC)
    except ValueError:
        return None
    return int(date_time.timestamp()) if 1970 < date_time.year < 3000 else None


@contextmanager
def _convert_read_errors() -> Iterator[None]:
    try:
        yield
    # The last two: a missing row, a column of another type, or a schema that is not text.
    except (sqlite3.Error, TypeError, UnicodeError) as error:
        raise InputError(f"it is not a Trados memory, or it is damaged ({error})") from error
