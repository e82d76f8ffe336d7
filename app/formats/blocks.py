"""A document as it is displayed: its passages, and the pictures and fixed text between them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from app.formats.formatting import NO_FORMATTING, Formatting, get_formatting
from app.formats.structure import PARAGRAPH, Structure
from tm.text.tagged import CodeKind, TaggedText


@dataclass(frozen=True, slots=True)
class Picture:
    source: str  # An archive member or a data URI if `is_embedded`, else a name to display.
    is_embedded: bool = False
    width: int = 0  # In pixels at 96 dpi; 0 if unknown.
    height: int = 0


@dataclass(frozen=True, slots=True)
class CodeStyle:
    """How an inline code is displayed."""

    formatting: Formatting = NO_FORMATTING
    start: int = 0  # The offsets of a pair's halves in the passage's source.
    end: int = 0
    is_exclusive: bool = False  # It replaces the formatting of enclosing pairs, as an office run does.
    is_repeatable: bool = False  # A target may contain it more than once.
    picture: Picture | None = None
    text: str = ""  # What a standalone code displays, such as a field's result.


@dataclass(frozen=True, slots=True)
class Block:
    """A passage if `key` is set. Several blocks have one key if the document repeats that passage."""

    key: str = ""
    structure: Structure = PARAGRAPH
    formatting: Formatting = NO_FORMATTING  # Of the untagged text.
    codes: Mapping[int, CodeStyle] = field(default_factory=dict)  # By code id.
    pictures: tuple[Picture, ...] = ()  # Those that no code stands for.
    text: str = ""  # Displayed if no segment is available.


def iter_pair_spans(text: TaggedText) -> Iterator[tuple[int, int, int]]:
    """Yield the id and the two offsets of each complete pair in `text`, in closing order."""
    starts: dict[int, int] = {}
    for offset, part in text.enumerate_parts():
        if isinstance(part, str):
            continue
        if part.kind is CodeKind.OPEN:
            starts[part.id] = offset
        elif part.kind is CodeKind.CLOSE and part.id in starts:
            yield part.id, starts.pop(part.id), offset


def build_passage_blocks(passages: Iterable[tuple[str, Structure, TaggedText]]) -> Iterator[Block]:
    """Yield a block for each (key, structure, source) of a format whose codes name their formatting."""
    for key, structure, source in passages:
        formattings = {code.id: get_formatting(code) for code in source.codes if code.kind is CodeKind.OPEN}
        codes = {id_: CodeStyle(formattings[id_], start, end) for id_, start, end in iter_pair_spans(source)}
        yield Block(key, structure, codes=codes)
