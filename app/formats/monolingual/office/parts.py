"""The XML parts of an office file. Only modified parts are serialised on save."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import override
lazy from concurrent.futures import Future, ThreadPoolExecutor

import regex
from lxml import etree

from app.formats.archive import Archive, add_member_to_errors
from app.formats.base import UnwritableTargetError
from app.formats.monolingual.inline_content import (
    InlineContent,
    Item,
    Run,
    get_plain_text,
    validate_xml_text,
)
from app.formats.monolingual.text_units import TextUnit
from app.formats.structure import ALT_TEXT, LABEL
from tm.exchange import xml
from tm.exchange.ooxml import PartIndex
from tm.exchange.xml import Element
from tm.limits import MAX_OFFICE_PARAGRAPHS, check_item_count
from tm.records.project import DEFAULT_READ_OPTIONS, ReadOptions
from tm.records.segment import Note
from tm.text.languages import LanguagePair

XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_WORD = regex.compile(r"\p{L}{2}|[\p{Lo}§№]")


class OfficePackage(PartIndex):
    def __init__(self, data: bytes, options: ReadOptions = DEFAULT_READ_OPTIONS) -> None:
        self.options = options
        # Reader version 1 yields hidden content, except for Word's directly formatted hidden text.
        self.excludes_hidden = options.reader_version > 1 and not options.include_hidden
        self._archive = Archive(data)
        super().__init__(self._archive.names)
        self._roots: dict[str, Element] = {}
        self._prefetched_roots: dict[str, Future[Element]] = {}
        self._node_counter = xml.NodeCounter()
        self._paragraph_count = 0
        self._counted_names: set[str] = set()
        self._modified_names: set[str] = set()
        self._removed_names: set[str] = set()
        self._converters: dict[str, Callable[[bytes], bytes]] = {}

    @property
    def names(self) -> tuple[str, ...]:
        return self._archive.names

    @override
    def get_root(self, name: str, *, cache: bool = True) -> Element:
        """Return the root of part `name`. If not `cache`, changes to a new tree are not saved."""
        name = self.resolve_name(name)
        if name in self._roots:
            return self._roots[name]
        future = self._prefetched_roots.pop(name, None)
        root = future.result() if future else _parse_part(name, self._read_part(name))
        if name not in self._counted_names:
            self._counted_names.add(name)
            self._paragraph_count += sum(1 for _ in root.iter("{*}p"))
            check_item_count(self._paragraph_count, MAX_OFFICE_PARAGRAPHS, "paragraphs")
        return self._roots.setdefault(name, root) if cache else root

    def prefetch_root(self, name: str) -> None:
        """Start parsing part `name` for `get_root` in a thread, where lxml releases the GIL."""
        if (name := self.resolve_name(name)) not in self._roots:
            # A new thread each time: its trees share a dictionary of names, which must not grow while one is in use.
            executor = ThreadPoolExecutor(1)
            self._prefetched_roots[name] = executor.submit(_parse_part, name, self._read_part(name))
            executor.shutdown(wait=False)

    def cache_root(self, name: str, root: Element) -> None:
        """Cache a `root` that `get_root` returned with `cache=False`."""
        self._roots[self.resolve_name(name)] = root

    def bind_units(self, name: str, units: Iterable[TextUnit]) -> Iterator[TextUnit]:
        """Yield `units` with `name` prefixed to their keys. Writing one marks the part modified."""
        for unit in units:
            yield unit.with_writer(f"{name}#{unit.key}", partial(self._write_items, name, unit.write))

    def mark_modified(self, name: str) -> None:
        self._modified_names.add(name)

    def remove_part(self, name: str) -> None:
        self._removed_names.add(self.resolve_name(name))

    def set_converter(self, name: str, converter: Callable[[bytes], bytes]) -> None:
        """Apply `converter` to the embedded file `name` on save."""
        self._converters[self.resolve_name(name)] = converter

    def save(self, _: LanguagePair) -> bytes:
        changes: dict[str, bytes | None] = dict.fromkeys(self._removed_names)
        for name, converter in self._converters.items():
            with add_member_to_errors(name):
                changes[name] = converter(self._archive.read(name))
        for name in set(map(self.resolve_name, self._modified_names)):
            tree = self._roots[name].getroottree()
            changes[name] = etree.tostring(
                tree, encoding="UTF-8", xml_declaration=True, standalone=tree.docinfo.standalone or None
            )
        return self._archive.rewrite_members(changes)

    def _read_part(self, name: str) -> bytes:
        data = self._archive.read(name)
        if name not in self._counted_names:
            self._node_counter.count_nodes(data)
        return data

    def _write_items(
        self, name: str, write: Callable[[list[Item], LanguagePair], None], items: list[Item], languages: LanguagePair
    ) -> None:
        validate_xml_text(get_plain_text(items))
        write(items, languages)
        self._modified_names.add(name)


class LocalNames(dict[object, str]):
    """Caches `get_local_name` by tag, for loops over many elements."""

    def __missing__(self, tag: object) -> str:
        return self.setdefault(tag, tag.rpartition("}")[2] if isinstance(tag, str) else "")


def _parse_part(name: str, data: bytes) -> Element:
    with add_member_to_errors(name):
        return xml.parse_xml(data, allow_invalid_names=True, is_counted=True)


def get_namespace(element: Element) -> str:
    """Return the namespace in braces. Strict and transitional files use different ones."""
    return str(element.tag).rpartition("}")[0] + "}"


def build_signature(element: Element, ignored_attributes: Sequence[str] = ()) -> str:
    """Return a canonical string of a formatting `element`, for comparison."""
    attributes = sorted(a for a in element.items() if a[0].rpartition("}")[2] not in ignored_attributes)
    return f"{xml.get_local_name(element)}{attributes}{[build_signature(child) for child in element]}"


def set_children(parent: Element, children: Iterable[Element]) -> None:
    """Like assigning to `parent[:]`, but safe for children that it already has."""
    children = list(children)
    del parent[:]
    parent.extend(children)


def remove_element(element: Element) -> None:
    """Remove `element` from its parent, if it has one, and keep the text that follows it."""
    if (parent := element.getparent()) is None:
        return
    if element.tail and (previous := element.getprevious()) is not None:
        previous.tail = (previous.tail or "") + element.tail
    elif element.tail:
        parent.text = (parent.text or "") + element.tail
    parent.remove(element)


def iter_alt_text_units(pictures: Iterable[Element]) -> Iterator[TextUnit]:
    """Yield the alternative text of `pictures`, keyed by id to survive reordering."""
    name_counts: Counter[str] = Counter()
    for picture in pictures:
        for attribute, prefix in (("title", "picture title"), ("descr", "picture")):
            if picture.get(attribute):
                name_counts[name := f"{prefix} {picture.get('id', '')}"] += 1
                key = f"{name}.{name_counts[name]}"
                unit = make_attribute_unit(key, picture, attribute, "Alternative text of a picture")
                yield replace(unit, structure=ALT_TEXT)


def make_plain_unit(key: str, text: str, set_text: Callable[[str], object], note: str) -> TextUnit:
    """Return a text unit for `text` that allows no formatting."""

    def write_items(items: list[Item], _: LanguagePair) -> None:
        set_text(get_plain_text(items))

    return TextUnit(key, InlineContent([Run(text)]), write_items, (Note(note),), structure=LABEL)


def make_attribute_unit(key: str, element: Element, name: str, note: str) -> TextUnit:
    return make_plain_unit(key, element.get(name, ""), partial(element.set, name), note)


def contains_word(label: str) -> bool:
    """Return True if `label` contains a word, not only a letter such as the A of “A.1”."""
    return bool(_WORD.search(label))


def check_label(items: Sequence[Item]) -> None:
    """Reject a label without a word: it is not a passage, so the export cannot be verified."""
    if not contains_word(" ".join(item.text for item in items if isinstance(item, Run))):
        raise UnwritableTargetError("a list's label needs a word, or a sign such as §")
