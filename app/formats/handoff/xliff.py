"""XLIFF 1.2 for a colleague: one unit for each segment."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import override

from app.formats.base import Passage
from app.formats.handoff.rows import REFERENCE, HandoffFormat, HandoffRow, ReturnedFile, group_rows
from app.formats.patch import escape_text, format_element
from app.formats.sniffing import sniff_xml_root
from app.formats.xliff import FORMATS, XLIFF1
from app.formats.xliff.plurals import serialise_form
from app.formats.xliff.reader import read_passages
from app.formats.xliff.units import Scope, SegmentSlot, Unit
from app.formats.xliff.values import sanitise_xml_text
from app.formats.xliff.version1 import STATES, Xliff1, get_state_qualifier
from tm.errors import InputError
from tm.exchange.xml import Element
from tm.records.project import DEFAULT_READ_OPTIONS
from tm.records.segment import Note, NoteKind, Status
from tm.text.languages import LanguagePair
from tm.text.tagged import Code, CodeKind, TaggedText

_ROOT = {"xmlns": "urn:oasis:names:tc:xliff:document:1.2", "version": "1.2"}
# The reference is in each unit's id, the only data that every tool preserves.
_KEY = re.compile(rf"/({REFERENCE})-(\d{{1,9}})/[^/]*$")
_CODE_ID = re.compile(r"""\sid=["'](\d{1,9})["']""")


def _write_rows(reference: str, rows: Sequence[HandoffRow]) -> bytes:
    files = []
    for document, languages, group in group_rows(rows):
        attributes = {
            "original": sanitise_xml_text(document),
            "source-language": languages.source or "und",
            "target-language": languages.target or None,
            "datatype": "plaintext",
        }
        units = "".join([f"\n{_build_unit(reference, row)}" for row in group])
        files.append(format_element("file", attributes, format_element("body", {}, f"{units}\n")))
    root = format_element("xliff", _ROOT, "\n".join(["", *files, ""]))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{root}\n'.encode()


def _build_unit(reference: str, row: HandoffRow) -> str:
    source_codes = {(code.kind, code.id) for code in row.source.codes}
    content = format_element("source", {}, _serialise_text(row.source, source_codes))
    if row.target and row.status:
        qualifier = "x-rejected" if row.status is Status.REJECTED else get_state_qualifier(row.provenance)
        state = {"state": STATES[row.status], "state-qualifier": qualifier}
        content += format_element("target", state, _serialise_text(row.target, source_codes))
    if row.plural:
        content += serialise_form(row.plural)
    for note in row.comments:
        author = sanitise_xml_text(note.author) or None
        content += format_element("note", {"from": author}, escape_text(sanitise_xml_text(note.text)))
    attributes = {"id": f"{reference}-{row.number}", "translate": "no" if row.locked else None, "xml:space": "preserve"}
    if row.max_length:
        attributes |= {"maxwidth": str(row.max_length), "size-unit": "char"}
    return format_element("trans-unit", attributes, content)


def _serialise_text(text: TaggedText, source_codes: Collection[tuple[CodeKind, int]]) -> str:
    return "".join([escape_text(p) if isinstance(p, str) else _serialise_code(p, source_codes) for p in text.parts])


def _serialise_code(code: Code, source_codes: Collection[tuple[CodeKind, int]]) -> str:
    label = "-".join(re.findall(r"\w+", code.label))
    attributes = {"id": str(code.id), "ctype": f"x-{label}" if label else None}
    # With its native code, a target-only tag could be mistaken for a source tag.
    native = escape_text(sanitise_xml_text(code.data or str(code))) if (code.kind, code.id) in source_codes else ""
    if code.kind is CodeKind.STANDALONE:
        return format_element("ph", attributes, native)
    if (CodeKind.OPEN, code.id) not in source_codes or (CodeKind.CLOSE, code.id) not in source_codes:
        return format_element("it", attributes | {"pos": code.kind.value}, native)
    if code.kind is CodeKind.OPEN:
        return format_element("bpt", attributes, native)
    return format_element("ept", {"id": str(code.id)}, native)


class _WholeUnitReader(Xliff1):
    """Reads each unit in one piece, even if it is locked or a tool has cut it into sentences."""

    @override
    def parse_unit(self, element: Element, scope: Scope, key: str) -> Unit | None:
        children = {str(child.tag): child for child in element[::-1]}
        if self.source not in children:
            return None
        slot = SegmentSlot(f"{key}1", children[self.source], children.get(self.target))
        return Unit(element, scope, [slot], children)


def _read_passages(data: bytes) -> Iterator[Passage]:
    if sniff_xml_root(data) is None:
        raise InputError("it is neither an XLIFF file nor a Word document in the .docx format")
    format = next((f for f in FORMATS if f.recognises and f.recognises(data)), XLIFF1)
    if format is XLIFF1:
        return read_passages(_WholeUnitReader, data, LanguagePair("", ""), DEFAULT_READ_OPTIONS)
    return format.read(data, LanguagePair("", ""))


def _read_rows(data: bytes) -> ReturnedFile:
    references, rows, unnumbered = set(), [], []
    for _, group in groupby(_read_passages(data), lambda passage: passage.key.rpartition("/")[0]):
        pieces = list(group)
        if match := _KEY.search(pieces[0].key):
            references.add(match[1])
            rows.append(_build_row(int(match[2]), pieces))
        else:
            unnumbered += [str(piece.target) for piece in pieces if piece.target]
    if not references:
        raise InputError(
            "its units do not have the ids of a file that Caesura exported for a colleague; "
            "if another tool has converted it, ask for the XLIFF itself to be exported from there"
        )
    if len(references) > 1:
        raise InputError("it joins several exported files, so ask for each one by itself")
    return ReturnedFile(references.pop(), rows, unnumbered_targets=tuple(unnumbered))


def _build_row(number: int, pieces: Sequence[Passage]) -> HandoffRow:
    source, target = pieces[0].source, pieces[0].target
    for piece in pieces[1:]:
        shift = max((code.id for code in (*source.codes, *target.codes)), default=0)
        source = _append_text(source, piece.source, shift)
        target = _append_text(target, piece.target, shift)
    notes: list[Note] = [*piece.remarks.notes for piece in pieces]
    return HandoffRow(
        number,
        source,
        target,
        min((piece.status for piece in pieces), key=list(Status).index),
        tuple(note for note in notes if note.kind is NoteKind.COMMENT),
        editors=tuple(n.author for n in notes if n.author and n.kind is not NoteKind.COMMENT),
    )


def _append_text(text: TaggedText, suffix: TaggedText, shift: int) -> TaggedText:
    has_space = text.plain[-1:].isspace() or suffix.plain[:1].isspace()
    gap = " " if text and suffix and not has_space else ""
    shifted = suffix.map_codes(lambda code: replace(code, id=code.id + shift))
    return TaggedText.of(*text.parts, gap, *shifted.parts)


def _restore_codes(received: HandoffRow, sent: HandoffRow) -> tuple[TaggedText, TaggedText]:
    if received.source.bare is not None and received.target.bare is not None:
        return received.source, received.target
    # Tools rename and renumber tags, but keep their order in the source.
    received_codes, sent_codes = received.source.codes, sent.source.codes
    code_map = dict(zip(received_codes, sent_codes, strict=True)) if len(received_codes) == len(sent_codes) else {}

    def restore_code(code: Code) -> Code:
        if code in code_map:
            return code_map[code]
        match = _CODE_ID.search(code.markup)
        return Code(code.kind, int(match[1]) if match else 0)

    return received.source.map_codes(restore_code), received.target.map_codes(restore_code)


XLIFF = HandoffFormat(_write_rows, _read_rows, _restore_codes)
