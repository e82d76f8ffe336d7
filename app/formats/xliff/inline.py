"""Inline content of a source or target: numbering its tags and serialising them."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from app.formats.base import UnwritableTargetError
from app.formats.patch import escape_text
from tm.exchange.xml import Element
from tm.text.tagged import Code, CodeKind, Part, TaggedText

OPEN, CLOSE, STANDALONE = CodeKind.OPEN, CodeKind.CLOSE, CodeKind.STANDALONE


@dataclass(slots=True)
class Tag:
    """An inline element, or its start or end tag, before it is numbered."""

    kind: CodeKind
    name: str
    id: str
    markup: str
    element: Element
    link: str = ""  # Identical for the opening and closing tags of a pair.
    label: str = ""
    data: str = ""
    native: str = ""  # The native code. Tags with different values never match.
    end: str = ""  # The end tag of an element with content, such as `g`. These must nest.
    fallback_link: str = ""  # Used if no open tag has this closing tag's `link`.

    def to_code(self, number: int) -> Code:
        return Code(self.kind, number, self.label, self.data, self.markup)


type Piece = str | Tag
type TagLookup = Mapping[tuple[CodeKind, str], Tag]


class TagNumbering:
    """Numbers a passage's source codes from 1, and gives matching target codes the same ids."""

    __slots__ = ("_last", "codes", "overrides", "source")

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self.codes: list[tuple[Tag, Code]] = []
        self.overrides: dict[Code, Tag] = {}  # Target tags that have their own `xid`.
        self._last = 0
        parts: list[Part] = []
        unclosed: dict[str, list[int]] = {}
        for piece in pieces:
            if isinstance(piece, str):
                parts.append(piece)
                continue
            number = _pop_open_number(unclosed, piece) if piece.kind is CLOSE else 0
            if not number:
                number = self._last = self._last + 1
            if piece.kind is OPEN:
                unclosed.setdefault(piece.link, []).append(number)
            code = piece.to_code(number)
            self.codes.append((piece, code))
            parts.append(code)
        self.source = TaggedText(tuple(parts))

    def number_target(self, pieces: Sequence[Piece]) -> TaggedText:
        if [p.markup for p in pieces if not isinstance(p, str)] == [tag.markup for tag, _ in self.codes]:
            codes = iter(self.codes)
            return TaggedText(tuple([p if isinstance(p, str) else next(codes)[1] for p in pieces]))
        candidates: dict[tuple[str, ...], deque[tuple[Tag, Code]]] = {}
        for tag, code in self.codes:
            for key in _get_match_keys(tag):
                candidates.setdefault(key, deque()).append((tag, code))
        closing_codes = {code.id: code for _, code in self.codes if code.kind is CLOSE}
        used_codes: set[Code] = set()
        unclosed: dict[str, list[int]] = {}
        parts: list[Part] = []
        for piece in pieces:
            if isinstance(piece, str):
                parts.append(piece)
                continue
            # Closing tags can be identical, so take the number of the opening tag.
            if piece.kind is CLOSE and (number := _pop_open_number(unclosed, piece)):
                code = closing_codes.get(number) or piece.to_code(number)
            else:
                code = self._match_source_code(piece, candidates, used_codes)
            used_codes.add(code)
            if piece.kind is OPEN:
                unclosed.setdefault(piece.link, []).append(code.id)
            parts.append(code)
        return TaggedText(tuple(parts))

    def _match_source_code(
        self, tag: Tag, candidates: Mapping[tuple[str, ...], deque[tuple[Tag, Code]]], used_codes: set[Code]
    ) -> Code:
        for key in _get_match_keys(tag):
            queue = candidates.get(key)
            if not queue:
                continue
            while len(queue) > 1 and queue[0][1] in used_codes:
                queue.popleft()
            original, code = queue[0]
            if original.native and tag.native and original.native != tag.native:
                continue
            if key[0] == "native" and code in used_codes:
                continue
            if tag.kind is STANDALONE and tag.element.get("xid"):
                self.overrides[code] = tag
            return code
        self._last += 1
        return tag.to_code(self._last)


def _get_match_keys(tag: Tag) -> list[tuple[str, ...]]:
    """Return the keys for matching a target tag to a source tag, most reliable first."""
    keys: list[tuple[str, ...]] = [("markup", tag.kind, tag.markup)]
    if tag.id:
        keys.append(("id", tag.kind, tag.name, tag.id))
    if tag.native:
        keys.append(("native", tag.kind, tag.name, tag.native))
    return keys


def _pop_open_number(unclosed: Mapping[str, list[int]], tag: Tag) -> int:
    """Pop and return the number of the latest open tag that `tag` closes, or 0 if none."""
    numbers = unclosed.get(tag.link) or unclosed.get(tag.fallback_link or tag.link)
    return numbers.pop() if numbers else 0


def filter_tags(pieces: Iterable[Piece]) -> list[Tag]:
    return [piece for piece in pieces if not isinstance(piece, str)]


def find_tag(code: Code, known_tags: TagLookup, numbering: TagNumbering | None) -> Tag | None:
    """Return the unit's tag that `code` stands for, or None if it has none."""
    tag = known_tags.get((code.kind, code.markup))
    if numbering and numbering.overrides:
        tag = numbering.overrides.get(code, tag)
    if tag is None and numbering:
        tag = next((t for t, c in numbering.codes if (c.kind, c.id) == (code.kind, code.id)), None)
    return tag


def resolve_codes(target: TaggedText, known_tags: TagLookup, numbering: TagNumbering | None) -> list[Piece]:
    """Map each code to a tag of the unit, so that no unvalidated stored markup is written."""
    if bare := target.bare:
        return [bare]
    pieces: list[Piece] = []
    stack: list[tuple[Tag, Code]] = []
    for part in target.parts:
        if isinstance(part, str):
            pieces.append(part)
            continue
        tag = find_tag(part, known_tags, numbering)
        if tag is None:
            raise UnwritableTargetError(f"tag {part} does not belong to this segment")
        if tag.end and tag.kind is OPEN:
            stack.append((tag, part))
        elif tag.end:
            if not any(opener.link == tag.link for opener, _ in reversed(stack)):
                raise UnwritableTargetError(f"tag {part} has no opening tag before it")
            opener, code = stack.pop()
            if opener.link != tag.link:
                raise UnwritableTargetError(f"tag {part} comes before {code} is closed")
        pieces.append(tag)
    if stack:
        raise UnwritableTargetError(f"tag {stack[-1][1]} is never closed")
    return pieces


def serialise_piece(piece: Piece) -> str:
    if isinstance(piece, str):
        return escape_text(piece)
    return piece.end if piece.end and piece.kind is CLOSE else piece.markup
