"""Repair of the spaces beside codes, which services add, drop and move."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from tm.text.tagged import Code, CodeKind, Part, TaggedText
from tm.text.words import UNSPACED

_MASK = "\x00"  # Never occurs in the text here: connectors convert it to a code.
_GAP = regex.compile(r"(?<!\s)\s*\x00[\s\x00]*")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_CLOSING, _OPENING = frozenset(".,)]"), frozenset("([")


@dataclass(frozen=True, slots=True)
class _Gap:
    """A run of codes and white space, with the characters beside it (empty at an end)."""

    start: int
    end: int
    left: str
    right: str
    codes: tuple[Code, ...]
    spaces: tuple[str, ...]  # Before, between and after the codes.

    @property
    def has_standalone(self) -> bool:
        return any(code.kind is CodeKind.STANDALONE for code in self.codes)


def split_outer_whitespace(text: TaggedText) -> tuple[str, TaggedText, str]:
    """Return the leading white space, the rest of `text`, and the trailing white space."""
    masked = text.mask_codes()
    core = masked.strip()
    if len(core) == len(masked):
        return "", text, ""
    start = len(masked) - len(masked.lstrip())
    end = start + len(core)
    return masked[:start], text[start:end], masked[end:]


def separate_words(source: TaggedText) -> TaggedText:
    """Add a space where only a standalone code, such as a line break, separates two words."""
    items = list(source)
    for gap in _iter_gaps(source):
        ends_word = _is_spaced_letter(gap.left) or gap.left in set(".,:;!?")
        if gap.has_standalone and not any(gap.spaces) and ends_word and _is_spaced_letter(gap.right):
            items[gap.end] = f" {gap.right}"
    return TaggedText.from_parts(items)


def restore_spacing(source: TaggedText, target: TaggedText, is_trusted: bool) -> TaggedText:
    """Return `target` with the spaces beside its codes set as in `source`, where applicable.

    If `is_trusted`, an omitted space is intentional, as in `<b>Datei</b>menü`.
    """
    source_gaps = {gap.codes: gap for gap in _iter_gaps(source)}
    gaps = list(_iter_gaps(target))
    # An engine that drops spaces drops them all; if one is left, the omissions are intended.
    drops_spaces = not is_trusted and not any(any(gap.spaces) for gap in gaps)
    items = list(target)
    parts: list[Part] = []
    offset = 0
    for gap in gaps:
        source_gap = source_gaps.get(gap.codes)
        if not gap.has_standalone:
            spaces = _get_pair_spaces(gap, source_gap, drops_spaces)
        else:
            spaces = gap.spaces if is_trusted else _get_standalone_spaces(gap, source_gap)
        parts += [*items[offset : gap.start], spaces[0]]
        for code, space in zip(gap.codes, spaces[1:], strict=True):
            parts += [code, space]
        offset = gap.end
    return TaggedText.from_parts([*parts, *items[offset:]])


def _get_pair_spaces(gap: _Gap, source_gap: _Gap | None, drops_spaces: bool) -> tuple[str, ...]:
    no_spaces = ("",) * len(gap.spaces)
    if not (gap.left and gap.right):
        is_same_end = source_gap and (not source_gap.left, not source_gap.right) == (not gap.left, not gap.right)
        return source_gap.spaces if source_gap and is_same_end else no_spaces
    whitespace = "".join(gap.spaces)
    had_space = source_gap is not None and any(source_gap.spaces)
    if not whitespace:
        is_lost = drops_spaces and had_space and _is_cased(gap.left) and _is_cased(gap.right)
        return source_gap.spaces if source_gap and is_lost else no_spaces
    if whitespace.strip(" "):  # A no-break space or a line break is deliberate.
        return gap.spaces
    if source_gap and had_space and source_gap.left and source_gap.right:
        return source_gap.spaces
    if gap.right in _CLOSING or gap.left in _OPENING:
        return no_spaces
    kinds = [code.kind for code in gap.codes]
    space_index = kinds.index(CodeKind.OPEN) if CodeKind.OPEN in kinds else len(kinds)
    return (*no_spaces[:space_index], " ", *no_spaces[space_index + 1 :])


def _get_standalone_spaces(gap: _Gap, source_gap: _Gap | None) -> tuple[str, ...]:
    if source_gap is None:
        return gap.spaces
    return (
        _choose_space(gap.left, gap.spaces[0], source_gap.left, source_gap.spaces[0]),
        *source_gap.spaces[1:-1],
        _choose_space(gap.right, gap.spaces[-1], source_gap.right, source_gap.spaces[-1]),
    )


def _choose_space(neighbour: str, space: str, source_neighbour: str, source_space: str) -> str:
    if not neighbour:
        return ""
    if neighbour == source_neighbour or (_is_spaced_letter(neighbour) and _is_spaced_letter(source_neighbour)):
        return source_space
    if _is_spaced_letter(neighbour) and (source_space or _UNSPACED.match(source_neighbour)):
        return space or " "
    return space


def _iter_gaps(text: TaggedText) -> Iterator[_Gap]:
    masked, codes = text.mask_codes(_MASK), iter(text.codes)
    for match in _GAP.finditer(masked):
        start, end = match.span()
        spaces = tuple(match[0].split(_MASK))
        gap_codes = tuple([next(codes) for _ in spaces[1:]])
        yield _Gap(start, end, masked[max(start - 1, 0) : start], masked[end : end + 1], gap_codes, spaces)


def _is_spaced_letter(character: str) -> bool:
    return character.isalnum() and not _UNSPACED.match(character)


def _is_cased(character: str) -> bool:
    """Scripts without case, such as Korean and Arabic, join particles to a tagged word."""
    return character.isdigit() or character.lower() != character.upper()
