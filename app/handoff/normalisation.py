"""Distinguishes user edits in a returned file from changes made by the saving program."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace

from app.formats.handoff.rows import HandoffRow
from app.handoff.send import get_comparison_key
from tm.records.segment import Status
from tm.text.tagged import TaggedText

_SPACES = re.compile(r"[ \t\n]+")
_INDENTATION = re.compile(r"[ \t]*\n[ \t\n]*")
_PROGRESS_ORDER = list(Status)


def is_edit(sent_row: HandoffRow, source: TaggedText, target: TaggedText, status: Status | None) -> bool:
    """Return True if `target` was edited, not only reformatted by the saving program."""
    if get_comparison_key(target) == get_comparison_key(sent_row.target):
        return False
    if not (sent_row.target.codes or sent_row.target.plain.strip()):
        is_source_copy = collapse_whitespace(target) == collapse_whitespace(source) and status is Status.UNTRANSLATED
        return not is_source_copy and bool(collapse_whitespace(target))
    # A program that changed the source's whitespace has also changed the target's.
    if get_comparison_key(source) != get_comparison_key(sent_row.source) and collapse_whitespace(
        source
    ) == collapse_whitespace(sent_row.source):
        return collapse_whitespace(target) != collapse_whitespace(sent_row.target)
    return _to_nfc(strip_indentation(target, sent_row)) != _to_nfc(sent_row.target)


def is_review_decision(sent: Status, returned: Status) -> bool:
    """Return True for a rejection or a higher confirmed status. Tools can lose other states."""
    if returned is Status.REJECTED:
        return sent is not returned
    return returned.is_confirmed and _PROGRESS_ORDER.index(returned) > _PROGRESS_ORDER.index(sent)


def strip_indentation(target: TaggedText, sent_row: HandoffRow) -> TaggedText:
    """Remove the line breaks and indentation that an XML pretty-printer added to `target`."""
    if "\n" in sent_row.source.plain or "\n" in sent_row.target.plain:
        return target
    masked = target.mask_codes()
    breaks = [match for match in _INDENTATION.finditer(masked) if match[0] != "\n"]
    for match in reversed(breaks):
        gap = "" if match.start() == 0 or match.end() == len(masked) else " "
        target = target[: match.start()] + TaggedText.of(gap) + target[match.end() :]
    return target


def renumber_codes(text: TaggedText, ids: Mapping[int, int]) -> TaggedText:
    if all(old == new for old, new in ids.items()):
        return text
    return text.map_codes(lambda code: replace(code, id=ids.get(code.id, code.id)))


def strip_all_whitespace(text: TaggedText) -> str:
    return "".join(unicodedata.normalize("NFC", text.plain).split())


def collapse_whitespace(text: TaggedText) -> str:
    return _SPACES.sub(" ", _to_nfc(text)).strip(" ")


def _to_nfc(text: TaggedText) -> str:
    return unicodedata.normalize("NFC", str(text))
