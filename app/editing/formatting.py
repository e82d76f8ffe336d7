"""Tags displayed as formatting: the formatted runs of a text, and which tags they replace."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field

from app.formats.blocks import Block, CodeStyle
from app.formats.formatting import NO_FORMATTING, Formatting, describe_formatting, get_code_name, get_formatting
from tm.records.segment import Segment
from tm.text.tagged import Code, CodeKind, Part, TaggedText


@dataclass(frozen=True, slots=True)
class TextStyle:
    """What the document adds to the information in a segment's codes."""

    formatting: Formatting = NO_FORMATTING  # Of the whole passage.
    codes: Mapping[int, CodeStyle] = field(default_factory=dict)  # By code id.
    open_ids: tuple[int, ...] = ()  # The pairs that open before the segment, outermost first.

    @staticmethod
    def for_segment(segment: Segment, block: Block) -> TextStyle:
        if segment.anchor.absorbed:  # Merging passages renumbers their codes.
            return TextStyle(block.formatting)
        open_ids = sorted(id_ for id_, code in block.codes.items() if code.start < segment.anchor.offset <= code.end)
        return TextStyle(block.formatting, block.codes, tuple(open_ids))

    def is_plain(self, text: TaggedText) -> bool:
        """Return whether `text` has neither formatting nor codes."""
        return not (self.formatting or self.open_ids) and text.bare is not None

    def get_code_style(self, code: Code) -> CodeStyle:
        return self.codes.get(code.id) or CodeStyle(get_formatting(code))

    def get_code_name(self, code: Code) -> str:
        return describe_formatting(self.get_code_style(code).formatting) or get_code_name(code)


@dataclass(slots=True)
class StyledPart:
    """A run or code. A code has the formatting of the text that follows it."""

    offset: int
    part: Part
    formatting: Formatting
    partner_offset: int | None = None  # Set if the code is half of a pair that its formatting makes evident.


@dataclass(slots=True)
class _OpenPair:
    id: int
    formatting: Formatting  # Of the text inside the pair.
    added_formatting: Formatting
    opening: StyledPart | None = None
    is_evident: bool = False


def resolve_formatting(text: TaggedText, style: TextStyle) -> list[StyledPart]:
    """Return the parts of `text` with their formatting.

    A pair is evident only if it is complete, correctly nested and changes the look of some text.
    Every other code must be displayed as a tag.
    """
    stack = [_OpenPair(0, style.formatting, NO_FORMATTING)]

    def open_pair(code_id: int, code_style: CodeStyle) -> _OpenPair:
        outer = stack[-1].formatting
        inherited = style.formatting | (outer & Formatting.LINK) if code_style.is_exclusive else outer
        stack.append(_OpenPair(code_id, inherited | code_style.formatting, code_style.formatting & ~outer))
        return stack[-1]

    for code_id in style.open_ids:
        open_pair(code_id, style.codes[code_id])
    parts = []
    for offset, part in text.enumerate_parts():
        parts.append(styled := StyledPart(offset, part, stack[-1].formatting))
        if isinstance(part, str):
            for pair in stack[1:] if part.strip() else ():
                pair.is_evident |= bool(pair.added_formatting & styled.formatting)
        elif part.kind is CodeKind.OPEN:
            pair = open_pair(part.id, style.get_code_style(part))
            pair.opening, styled.formatting = styled, pair.formatting
        elif part.kind is CodeKind.CLOSE and (depth := _find_depth(stack, part.id)):
            pair = stack[depth]
            if pair.opening and pair.is_evident and pair is stack[-1]:
                pair.opening.partner_offset, styled.partner_offset = offset, pair.opening.offset
            del stack[depth:]
            styled.formatting = stack[-1].formatting
    return parts


def _find_depth(stack: list[_OpenPair], code_id: int) -> int:
    return next((depth for depth in range(len(stack) - 1, 0, -1) if stack[depth].id == code_id), 0)


def find_hidden_offsets(parts: list[StyledPart], selection: tuple[int, int] = (0, 0)) -> frozenset[int]:
    """Return the offsets of the evident pairs in `parts`, except those with a half in `selection`."""
    selected = range(*selection)
    return frozenset(
        styled.offset
        for styled in parts
        if styled.partner_offset is not None and styled.offset not in selected and styled.partner_offset not in selected
    )


def trim_selection(text: TaggedText, start: int, end: int, offsets: Container[int]) -> tuple[int, int]:
    """Return `start:end` without the items at its edges that are in `offsets`, unless they pair with one inside."""
    inner_start, inner_end = start, end
    while inner_start < inner_end and inner_start in offsets:
        inner_start += 1
    while inner_start < inner_end and inner_end - 1 in offsets:
        inner_end -= 1
    inner_ids = {code.id for code in text[inner_start:inner_end].codes}
    for offset, part in text[start:end].enumerate_parts():
        if isinstance(part, Code) and part.id in inner_ids:
            inner_start, inner_end = min(inner_start, start + offset), max(inner_end, start + offset + 1)
    return inner_start, inner_end
