"""Sentence boundary detection."""

import regex

from app.nlp import boundaries
from app.nlp import srx as srx_rules
from app.nlp.srx import validate_srx
from tm.text.tagged import Code, CodeKind, TaggedText

__all__ = ["find_sentence_spans", "validate_srx"]

_WORD = regex.compile(r"[\p{L}\p{N}]")


def find_sentence_spans(text: TaggedText, language: str, srx: bytes | None = None) -> list[tuple[int, int]]:
    """Return each sentence's (start, end), including codes and excluding outer whitespace.

    The rules in `srx` replace the built-in ones, if any of them apply to `language`.
    """
    plain_text = masked = text.bare or ""
    if not masked:
        # A standalone code is often a line break or tab, so it separates words; a pair does not.
        plain_text = "".join([p if isinstance(p, str) else " " * (p.kind is CodeKind.STANDALONE) for p in text.parts])
        masked = text.mask_codes()
    ends = srx_rules.find_sentence_ends(plain_text, language, srx) if srx else None
    if ends is None:
        ends = boundaries.find_sentence_ends(plain_text, language)
    spans, start = [], 0
    for end in (*_map_boundaries(text, plain_text, ends), len(masked)) if ends else (len(masked),):
        piece = masked[start:end].lstrip()
        if piece:
            spans.append((end - len(piece), end - len(piece) + len(piece.rstrip())))
        start = end
    return spans


def _map_boundaries(text: TaggedText, plain_text: str, ends: list[int]) -> list[int]:
    """Map `ends` from `plain_text` to offsets in `text`, keeping each code with its sentence."""
    items = list(text)
    offsets = [offset for offset, item in enumerate(items) if isinstance(item, str) or item.kind is CodeKind.STANDALONE]
    cuts, start = [], 0
    for end in ends:
        # Punctuation or codes alone do not form a sentence.
        if _WORD.search(plain_text, start, end) and _WORD.search(plain_text, end):
            start += len(plain_text[start:end].rstrip())
            cuts.append(_skip_trailing_codes(items, offsets[start - 1] + 1))
    return cuts


def _skip_trailing_codes(items: list[str | Code], cut: int) -> int:
    """Advance `cut` past adjacent codes, and past closing codes that follow whitespace."""
    open_ids: set[int] = set()
    for offset in range(cut, len(items)):
        item = items[offset]
        if isinstance(item, str):
            if not item.isspace():
                break
        elif item.kind is CodeKind.OPEN:
            open_ids.add(item.id)
        elif item.kind is CodeKind.CLOSE:
            open_ids.discard(item.id)
            if not open_ids:
                cut = offset + 1
        elif offset == cut:
            cut += 1
    return cut
