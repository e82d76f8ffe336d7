"""Splitting a passage at the block tags of its embedded HTML."""

from collections.abc import Callable, Iterator

from app.formats.passages import Spans
from tm.text.tagged import Code, TaggedText
lazy from app.formats.embedded_html.codes import is_boundary_code


def has_html_blocks(text: TaggedText) -> bool:
    for part in text.parts:
        if not isinstance(part, str) and part.markup.startswith("html-") and is_boundary_code(part):
            return True
    return False


def find_block_spans(text: TaggedText, split_paragraph: Callable[[TaggedText], Spans] | None) -> Spans:
    """Return the spans of the paragraphs between block tags, or of their parts by `split_paragraph`."""
    spans: list[tuple[int, int]] = []
    for start, paragraph in _iter_paragraphs(text):
        masked = paragraph.mask_codes()
        whole = [(len(masked) - len(masked.lstrip()), len(masked.rstrip()))]
        if paragraph.plain.strip():
            spans += [(start + a, start + b) for a, b in (split_paragraph(paragraph) if split_paragraph else whole)]
    return spans


def _iter_paragraphs(text: TaggedText) -> Iterator[tuple[int, TaggedText]]:
    start, first_index = 0, 0
    for index, (offset, part) in enumerate(text.enumerate_parts()):
        if isinstance(part, Code) and is_boundary_code(part):
            yield start, TaggedText(text.parts[first_index:index])
            start, first_index = offset + 1, index + 1
    yield start, TaggedText(text.parts[first_index:])
