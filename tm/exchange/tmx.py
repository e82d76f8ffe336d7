"""Reading TMX 1.1 to 1.4b as a stream. `tmx_writer` writes it."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import batched
from pathlib import Path
from typing import Any, Self, override

from lxml import etree
lazy import msgspec

from tm.errors import InputError, add_path_to_errors
from tm.exchange.tmx_inline import read_segs
from tm.exchange.tmx_metadata import Attributes, parse_annotations, parse_unit_fields, serialise_header
from tm.exchange.xml import (
    PARSER_OPTIONS,
    XML_LANG,
    Element,
    NodeCounter,
    convert_syntax_errors,
    feed_parser,
    get_local_name,
)
from tm.limits import MAX_SEGMENT_LENGTH, MAX_TMX_BYTES, MAX_XML_UNIT_ELEMENTS, check_file_size, check_segment_length
from tm.progress import Progress, ignore_progress
from tm.records.memory import Unit
from tm.records.packed import PackedUnit, pack_extra_texts
from tm.text.languages import compare_languages, normalise_tag

BLOCK_BYTES = 1 << 16  # Small enough that the parsed tree stays in the CPU cache.
BATCH_BYTES = 1 << 20
_MAX_PROLOGUE_BYTES = 1 << 20  # The root element must start within this.


@dataclass(frozen=True, slots=True)
class SkippedUnit:
    """A `tu` that is not a valid unit. `reason` is a clause without a full stop."""

    line: int
    reason: str


@dataclass(frozen=True, slots=True)
class TmxBatch:
    """The units in about a megabyte of a file."""

    units: list[PackedUnit]
    skipped: list[SkippedUnit]
    header: str  # JSON, for the writer: the header's attributes and annotations.
    bytes_read: int

    @classmethod
    def from_items(cls, items: list[PackedUnit | SkippedUnit], header: str, bytes_read: int) -> Self:
        units = [item for item in items if isinstance(item, PackedUnit)]
        skipped = [item for item in items if isinstance(item, SkippedUnit)] if len(units) < len(items) else []
        return cls(units, skipped, header, bytes_read)

    @override
    def __reduce__(self) -> tuple[Any, ...]:
        # MessagePack encodes the units ten times as fast as pickle.
        return _restore_batch, (msgspec.msgpack.encode(self.units), self.skipped, self.header, self.bytes_read)


def _restore_batch(rows: bytes, *fields: Any) -> TmxBatch:
    return TmxBatch(list(map(partial(tuple.__new__, PackedUnit), msgspec.msgpack.decode(rows))), *fields)


class TmxReader:
    """Iterates over a file's units."""

    def __init__(self, path: Path, progress: Progress = ignore_progress) -> None:
        self.path, self._progress = path, progress

    def __iter__(self) -> Iterator[Unit | SkippedUnit]:
        for items, *_ in self._iter_blocks():
            for item in items:
                yield item if isinstance(item, SkippedUnit) else item.unpack()

    def iter_batches(self) -> Generator[TmxBatch]:
        for blocks in batched(self._iter_blocks(), BATCH_BYTES // BLOCK_BYTES, strict=False):
            yield TmxBatch.from_items([*items for items, *_ in blocks], *blocks[-1][1:])

    def _iter_blocks(self) -> Iterator[tuple[list[PackedUnit | SkippedUnit], str, int]]:
        """Yield a few hundred packed units at a time, with the header and the number of bytes read."""
        parser, bytes_read = TmxParser(), 0
        with add_path_to_errors(self.path), convert_syntax_errors(), self.path.open("rb") as file:
            size = self.path.stat().st_size
            check_file_size(size, MAX_TMX_BYTES)
            while data := file.read(BLOCK_BYTES):
                bytes_read += len(data)
                items = parser.feed(data)
                if parser.root is None and bytes_read > _MAX_PROLOGUE_BYTES:
                    raise InputError("this is not a TMX file: it does not start with <tmx>", 1)
                yield items, parser.header, bytes_read
                self._progress(bytes_read, size)
            if not bytes_read:
                raise InputError("the file is empty")
            yield parser.close(), parser.header, bytes_read


class TmxParser:
    """An incremental parser, whose tree holds only the units that it has not yet returned."""

    def __init__(self) -> None:
        self.root: Element | None = None
        self.header = ""  # As in `TmxBatch`.
        self._source_language = ""  # As declared in the header; it may match no variant.
        self._parser = etree.XMLPullParser(
            ("start",), tag="{*}tmx", remove_comments=True, remove_pis=True, **PARSER_OPTIONS
        )
        self._node_counter = NodeCounter(MAX_XML_UNIT_ELEMENTS, " in one unit")

    def feed(self, data: bytes) -> list[PackedUnit | SkippedUnit]:
        """Parse `data`, which has at most `BLOCK_BYTES`. A unit is returned once the element after it has started."""
        feed_parser(self._parser, data)
        for _, element in self._parser.read_events():
            self.root = element.getroottree().getroot()
        if self.root is None:
            return []
        if items := self._consume_units(self.root, is_eof=False):
            self._node_counter.reset_counts()
        else:
            self._node_counter.count_nodes(data)
        return items

    def close(self) -> list[PackedUnit | SkippedUnit]:
        """Return the remaining units."""
        return self._consume_units(self._parser.close(), is_eof=True)

    def _consume_units(self, root: Element, is_eof: bool) -> list[PackedUnit | SkippedUnit]:
        """Return the completely parsed units, and remove them from the tree."""
        if get_local_name(root) != "tmx":
            cause = f"this is not a TMX file: it starts with <{get_local_name(root)}>"
            raise InputError(cause, root.sourceline)
        units: list[PackedUnit | SkippedUnit] = []
        for part in root:
            is_complete = is_eof or part.getnext() is not None
            if get_local_name(part) == "header":
                if is_complete and not self.header:
                    self.header = serialise_header(part)
                    self._source_language = part.get("srclang", "")
                continue
            if get_local_name(part) == "tu":
                raise InputError("a <tu> stands outside <body>", part.sourceline)
            count = len(part) if is_complete else max(len(part) - 1, 0)
            units += _parse_units(part, count, self._source_language)
            del part[:count]
        return units


def list_unit_annotations(unit: Unit) -> list[tuple[str, str]]:
    """Return the imported notes and properties as ("note" or the property's type, text)."""
    return parse_annotations(unit.tmx)


def _parse_units(body: Element, count: int, source_language: str) -> list[PackedUnit | SkippedUnit]:
    """Parse the first `count` children of `body`."""
    namespace = str(body.tag).removesuffix(get_local_name(body))
    tu_tag, tuv_tag, seg_tag = (namespace + name for name in ("tu", "tuv", "seg"))
    units: list[PackedUnit | SkippedUnit] = []
    last_attributes, last_language_attributes, languages = None, None, ""
    # The fields after the texts, while the attributes stay the same.
    metadata: tuple[Any, ...] = ()
    for tu in body[:count]:
        if tu.tag != tu_tag:
            units += [_parse_unit(element, source_language) for element in tu.iter("{*}tu")]
            continue
        # Fast path for most units: two untagged texts whose only attribute is the language.
        try:
            *annotations, first, second = tu[:]
            first_seg, second_seg = first[0], second[0]
        except IndexError, ValueError:
            units.append(_parse_unit(tu, source_language))
            continue
        source, target = first_seg.text, second_seg.text
        if not (
            source and target
            and len(first) + len(second) + len(first_seg) + len(second_seg) == 2
            and first.tag == second.tag == tuv_tag and first_seg.tag == second_seg.tag == seg_tag
            and len(source) + len(target) <= MAX_SEGMENT_LENGTH
            and not (source.isspace() or target.isspace())
        ):  # fmt: skip
            units.append(_parse_unit(tu, source_language))
            continue
        if (attributes := tu.items()) != last_attributes:
            last_attributes, metadata, unit_language = attributes, (), tu.get("srclang") or source_language
        if (language_attributes := (unit_language, first.items(), second.items())) != last_language_attributes:
            languages = _get_simple_pair(unit_language, tuple(language_attributes[1]), tuple(language_attributes[2]))
            last_language_attributes = language_attributes
        if languages and not annotations:
            metadata = metadata or PackedUnit("", "", "", **parse_unit_fields(attributes, ()))[3:]
            units.append(tuple.__new__(PackedUnit, (languages, source, target, *metadata)))
        elif languages and tuv_tag not in [child.tag for child in annotations]:
            units.append(PackedUnit(languages, source, target, **parse_unit_fields(attributes, annotations)))
        else:
            units.append(_parse_unit(tu, source_language))
    return units


@lru_cache(maxsize=256)
def _get_simple_pair(source_language: str, first: Attributes, second: Attributes) -> str:
    """Return the languages of two `tuv`s that have no other attributes, source first; else ""."""
    attributes = [dict(first), dict(second)]
    pair = tuple(_normalise_language(mapping.pop(XML_LANG, "") or mapping.pop("lang", "")) for mapping in attributes)
    is_simple = all(pair) and pair[0] != pair[1] and not any(attributes)
    return " ".join(pair) if is_simple and _find_source_index(pair, source_language) == 0 else ""


def _parse_unit(tu: Element, source_language: str) -> PackedUnit | SkippedUnit:
    line = tu.sourceline or 0
    tuvs, children = _partition_children(tu, "tuv")
    languages = [_normalise_language(tuv.get(XML_LANG) or tuv.get("lang") or "") for tuv in tuvs]
    if not all(languages):
        return SkippedUnit(line, "one of its variants names no language")
    if len(set(languages)) < 2:
        return SkippedUnit(line, "it has only one language" if tuvs else "it has no variants")
    if source_index := _find_source_index(tuple(languages), tu.get("srclang") or source_language):
        tuvs.insert(0, tuvs.pop(source_index))
        languages.insert(0, languages.pop(source_index))
    segs: list[Element] = []
    annotated_tuvs: list[Element | None] = []
    for tuv in tuvs:
        tuv_segs, others = _partition_children(tuv, "seg")
        if len(tuv_segs) > 1:
            return SkippedUnit(line, "one of its variants has several segments")
        segs.append(tuv_segs[0] if tuv_segs else etree.Element("seg"))
        annotated_tuvs.append(tuv if others or len(tuv.keys()) > 1 else None)
    texts = read_segs(segs)
    empty_languages = []
    for language, text in zip(languages, texts, strict=True):
        masked = text.mask_codes()
        check_segment_length(len(masked), line)
        if not masked or masked.isspace():
            empty_languages.append(language)
    if len(texts) - len(empty_languages) < 2:
        return SkippedUnit(line, f"its {empty_languages[0]} segment is empty")
    return PackedUnit(
        " ".join(languages),
        texts[0].pack(),
        texts[1].pack(),
        others=pack_extra_texts(texts[2:]),
        **parse_unit_fields(tu.items(), children, annotated_tuvs),
    )


def _partition_children(parent: Element, name: str) -> tuple[list[Element], list[Element]]:
    """Return the children called `name`, in any namespace, and the other children."""
    matches: list[Element] = []
    others: list[Element] = []
    for child in parent:
        (matches if str(child.tag).rpartition("}")[2] == name else others).append(child)
    return matches, others


@lru_cache(maxsize=1024)
def _normalise_language(tag: str) -> str:
    return normalise_tag("-".join(tag.split()))


@lru_cache(maxsize=1024)
def _find_source_index(languages: tuple[str, ...], source_language: str) -> int:
    """Return the index of the language that best fits `source_language`, or 0 if none does."""
    return max(range(len(languages)), key=lambda index: compare_languages(languages[index], source_language))
