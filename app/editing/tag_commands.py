"""Commands that put a chosen source tag, or the source's formatting, into the target.

Each takes the target's selection as `start` and `end`, and returns the new selection.
"""

from dataclasses import dataclass

from app.editing.commands import set_target
from app.editing.formatting import TextStyle, trim_selection
from app.editing.session import EditSession
from app.formats.blocks import iter_pair_spans
from app.formats.formatting import Formatting, describe_formatting
from tm.errors import CaesuraError
from tm.records.event import ChangeCause
from tm.text.tagged import Code, CodeKind, TaggedText

_OVERLAP_MESSAGE = "The selection starts or ends inside another tag pair. Select all of that pair, or stay inside it."


@dataclass(frozen=True, slots=True)
class SourceTag:
    """A pair, or a code without a partner in the segment."""

    codes: tuple[Code, ...]
    span: tuple[int, int]  # The source offsets of the first and last code.
    content: str  # The text inside a pair.

    @property
    def id(self) -> int:
        return self.codes[0].id


def list_source_tags(source: TaggedText) -> list[SourceTag]:
    entries: dict[int, list[tuple[int, Code]]] = {}
    for offset, part in source.enumerate_parts():
        if isinstance(part, Code):
            entries.setdefault(part.id, []).append((offset, part))
    return [
        SourceTag(
            tuple(code for _, code in codes), (codes[0][0], codes[-1][0]), source[codes[0][0] : codes[-1][0]].plain
        )
        for codes in entries.values()
    ]


def find_source_tag(source: TaggedText, offset: int) -> SourceTag | None:
    """Return the tag at `offset` of `source`, or else the innermost pair around it."""
    tags = [tag for tag in list_source_tags(source) if tag.span[0] <= offset <= tag.span[1]]
    return next((tag for tag in tags if offset in tag.span), tags[-1] if tags else None)


def place_tag(session: EditSession, tag: SourceTag, start: int, end: int, repeat: bool = False) -> tuple[int, int]:
    """Wrap the selection in `tag`, or insert it at `end`. Unless `repeat`, move it if the target has it."""
    target = session.editable_segment.target
    is_pair = len(tag.codes) == 2
    start, end = _trim_edges(target, start, end) if is_pair else (end, end)
    before, inner, after = (
        piece if repeat else piece.map_codes(lambda code: None if code.id == tag.id else code)
        for piece in (target[:start], target[start:end], target[end:])
    )
    _check_nesting(inner, before + inner + after)
    set_target(session, before + TaggedText.of(tag.codes[0], *inner.parts, *tag.codes[1:]) + after, ChangeCause.TAG)
    return len(before) + 1, len(before) + 1 + len(inner)


def toggle_formatting(
    session: EditSession, formatting: Formatting, style: TextStyle, start: int, end: int
) -> tuple[int, int]:
    """Remove `formatting` from the selection if it has it, else apply a source pair that stands for it."""
    segment, name = session.editable_segment, describe_formatting(formatting)
    target = segment.target
    tags = {
        tag.id: tag
        for tag in list_source_tags(segment.source)
        if len(tag.codes) == 2 and formatting in style.get_code_style(tag.codes[0]).formatting
    }
    if not tags:
        is_inherited = formatting in style.formatting or any(
            formatting in style.codes[id_].formatting for id_ in style.open_ids
        )
        raise CaesuraError(f"This text is {name} without a tag." if is_inherited else f"The source has no {name} tag.")
    start, end = _trim_edges(target, start, end)
    used_ids = set()
    for code_id, opening, closing in iter_pair_spans(target):
        if code_id in tags and opening <= start and end <= closing + 1 and (start < end or opening < start <= closing):
            is_repeatable = style.get_code_style(tags[code_id].codes[0]).is_repeatable
            return _remove_formatting(
                session, opening, closing, max(start, opening + 1), min(end, closing), is_repeatable
            )
        if target[opening:closing].plain and not start <= opening < closing < end:
            used_ids.add(code_id)
    present_ids = {code.id for code in target.codes}

    def rank_tag(tag: SourceTag) -> tuple[bool, bool, bool]:
        return tag.id in used_ids, style.get_code_style(tag.codes[0]).formatting != formatting, tag.id in present_ids

    tag = min(tags.values(), key=rank_tag)
    if tag.id in used_ids and not style.get_code_style(tag.codes[0]).is_repeatable:
        raise CaesuraError(f"Every {name} tag of the source is in use. Move one with the tag picker.")
    return place_tag(session, tag, start, end, repeat=tag.id in used_ids)


def _remove_formatting(
    session: EditSession, opening: int, closing: int, start: int, end: int, is_repeatable: bool
) -> tuple[int, int]:
    """Take `start:end` out of the pair at the offsets `opening` and `closing`; with no selection, all of it."""
    target = session.editable_segment.target
    head, inner, tail = target[opening + 1 : start], target[start:end], target[end:closing]
    if start == end and head and not tail:  # The user has typed the formatted text and continues after it.
        return closing + 1, closing + 1
    if start < end:
        if head.plain.strip() and tail.plain.strip() and not is_repeatable:
            raise CaesuraError("This file allows the tag only once, so it cannot be removed from the middle.")
        for piece in (head, tail):
            _check_nesting(piece, target)
        head, tail = (
            target[opening : opening + 1] + piece + target[closing : closing + 1] if piece.plain.strip() else piece
            for piece in (head, tail)
        )
    set_target(session, target[:opening] + head + inner + tail + target[closing + 1 :], ChangeCause.TAG)
    return opening + len(head), opening + len(head) + len(inner)


def _trim_edges(target: TaggedText, start: int, end: int) -> tuple[int, int]:
    """Return the selection without spaces at its edges, or halves of pairs that end outside it."""
    offsets = {
        offset
        for offset, item in enumerate(target[start:end], start)
        if (item.isspace() if isinstance(item, str) else item.kind is not CodeKind.STANDALONE)
    }
    return trim_selection(target, start, end, offsets)


def _check_nesting(piece: TaggedText, text: TaggedText) -> None:
    """Raise CaesuraError if `piece` has only one half of a pair that is complete in `text`."""
    complete_ids = {code_id for code_id, _, _ in iter_pair_spans(text)}
    half_count = sum(code.id in complete_ids for code in piece.codes)
    if half_count != 2 * sum(1 for _ in iter_pair_spans(piece)):
        raise CaesuraError(_OVERLAP_MESSAGE)
