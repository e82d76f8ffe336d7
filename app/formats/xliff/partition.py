"""Cuts a large XLIFF file into an outline and parts, so that only one part at a time is a tree in memory.

A part is a run of whole top-level units and groups of one `file`. The outline is the file with a placeholder for each
`file`'s parts. The cuts are found by searching the bytes and proved by parsing: if the outline and every part are
well-formed, together they are the file's own tree.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lxml import etree

from app.formats.patch import XmlPatch, detect_xml_encoding, qualify_name, quote_attribute
from app.formats.shards import IndivisibleFileError, count_shards, get_next_shard_offset
from tm.errors import InputError
from tm.exchange.xml import Element, NodeCounter, get_local_name, parse_xml

_PLACEHOLDER = "caesura-parts"
_FIRST_CHILD = re.compile(rb"<(?:trans-unit|unit|group|bin-unit)[\s/>]")
_CHILD_END_TAGS = (b"</trans-unit>", b"</unit>", b"</group>", b"</bin-unit>")
_CHILD_END = re.compile(b"|".join(_CHILD_END_TAGS))
_FILE_END = re.compile(rb"</file\s*>")
_GROUP_START = re.compile(rb"<group(?=[\s>])(?![^<>]*/>)")
_GROUP_END = re.compile(b"</group>")
# Follows an element's name. It matches only an id that the parser would not normalise.
_PLAIN_ID = rb"""(?:\s++(?!id=)[^\s=<>]++="[^"]*+")*+\s++id="([^"&\t\r\n]*+)\""""


class Span(NamedTuple):
    start: int
    end: int


class Frame(NamedTuple):
    """The tags around a part that give it the depth and the namespaces that it has in the file."""

    start_tags: bytes
    end_tags: bytes

    def add_tags(self, content: bytes | memoryview) -> bytes:
        return b"".join((self.start_tags, content, self.end_tags))

    def remove_tags(self, data: bytes) -> bytes:
        if not (data.startswith(self.start_tags) and data.endswith(self.end_tags)):
            raise IndivisibleFileError
        return data[len(self.start_tags) : -len(self.end_tags)]


class Part(NamedTuple):
    span: Span  # In the file.
    frame: Frame
    data: bytes  # With the tags of `frame`.
    line_offset: int  # Added to a `sourceline`, it gives the line in the file.

    def parse_data(self) -> tuple[Element, Element]:
        """Return the root, and the element whose children are the part's units and groups."""
        container = root = _parse_piece(self.data)
        for _ in range(self.frame.start_tags.count(b"<") - 1):
            if len(container) > 1:  # The part ends an ancestor and starts another, such as a second `body`.
                raise IndivisibleFileError
            container = container[0]
        if _has_other_children(container):  # Such as the notes of the whole `file`.
            raise IndivisibleFileError
        return root, container

    def search_ids(self, element_name: str) -> list[str] | None:
        """Return the ids of the `element_name` elements without parsing, or None if only a parser can find them.

        CDATA or a processing instruction can still give a false id, so parsing the part must confirm the result.
        """
        opening = f"<{element_name}".encode()
        ids = re.findall(opening + _PLAIN_ID, self.data)
        if len(ids) != self.data.count(opening) or b"<!--" in self.data:
            return None
        return [value.decode(errors="replace") for value in ids]


type PartContent = tuple[Span, bytes]  # A part's span in the original, and its new bytes without the frame.


class Partition:
    """The outline of the XLIFF file `data`. Without parts, the outline is the whole file."""

    def __init__(self, data: bytes, is_enabled: bool) -> None:
        self._data = data
        is_enabled = is_enabled and count_shards(data) > 1
        self._regions = list(_iter_regions(data)) if is_enabled else []
        self._placeholders: dict[Element, Span] = {}
        self._line_cursor = 0, 0  # A byte offset, and the number of line breaks before it.
        # A patch writes line breaks like the first one of its input, so each input has that of the file first.
        self._newline = b"\r\n" if data.endswith(b"\r\n", 0, data.find(b"\n") + 1) else b"\n"
        self._placeholder = b"<?%s%s?>" % (_PLACEHOLDER.encode(), self._newline)
        if self._regions:
            NodeCounter().count_nodes(data)
            outline = self._placeholder.join(self._iter_outline_pieces())
            self.root = _parse_piece(outline)
            self._index_placeholders(outline)
        elif is_enabled:
            raise IndivisibleFileError
        else:
            outline, self.root = data, parse_xml(data)
        self.patch = XmlPatch(outline, self.root)

    @property
    def has_parts(self) -> bool:
        return bool(self._regions)

    def iter_parts(self, node: Element) -> Iterator[Part]:
        """Yield the parts that `node` stands for, if it is a placeholder."""
        if (region := self._placeholders.get(node)) is None:
            return
        frame, view = self._build_frame(node), memoryview(self._data)
        for span in _split_region(self._data, region):
            data = frame.add_tags(view[span.start : span.end])
            yield Part(span, frame, data, self._count_line_breaks(span.start) - 1)

    def join_parts(self, contents: Sequence[PartContent]) -> bytes:
        """Return the file, from the patched outline and the `contents` of all parts in order."""
        if not self._regions:
            return self.patch.to_bytes()
        *pieces, last_piece = self.patch.to_bytes().split(self._placeholder)
        return b"".join(
            [*(piece, *parts) for piece, parts in zip(pieces, self._group_contents(contents), strict=True)]
            + [last_piece]
        )

    def is_joined_from(self, data: bytes, contents: Sequence[PartContent]) -> bool:
        """Return whether the file `data` has a well-formed outline, and `contents` as its parts in the same frames."""
        try:
            written = Partition(data, is_enabled=True)
        except IndivisibleFileError:
            return False
        if [*map(written._build_frame, written._placeholders)] != [*map(self._build_frame, self._placeholders)]:
            return False
        for (offset, end), parts in zip(written._regions, self._group_contents(contents), strict=True):
            for part in parts:
                if not data.startswith(part, offset):
                    return False
                offset += len(part)
            if offset != end:
                return False
        return True

    def _group_contents(self, contents: Sequence[PartContent]) -> Iterator[list[bytes]]:
        """Yield the contents of each region. A part that is missing from `contents` raises KeyError."""
        by_start = {span.start: (span.end, content) for span, content in contents}
        for offset, end in self._regions:
            parts = []
            while offset < end:
                offset, content = by_start[offset]
                parts.append(content)
            yield parts

    def _iter_outline_pieces(self) -> Iterator[bytes]:
        offset = 0
        for start, end in self._regions:
            yield self._data[offset:start]
            offset = end
        yield self._data[offset:]

    def _index_placeholders(self, outline: bytes) -> None:
        """Raise IndivisibleFileError unless each region is the content of a `file` or of its `body`."""
        ns = str(self.root.tag).removesuffix("xliff")
        parents = [*self.root.iterfind(f"{ns}file"), *self.root.iterfind(f"{ns}file/{ns}body")]
        nodes = self.root.xpath(f"//processing-instruction('{_PLACEHOLDER}')")
        is_utf8 = detect_xml_encoding(outline, self.root).lower() == "utf-8"
        if (
            not is_utf8
            or self.root.getroottree().docinfo.doctype  # Its entities and defaults would apply to the parts.
            or not len(nodes) == len(self._regions) == outline.count(_PLACEHOLDER.encode())
            or not {node.getparent() for node in nodes}.issubset(parents)
        ):
            raise IndivisibleFileError
        self._placeholders = dict(zip(nodes, self._regions, strict=True))

    def _build_frame(self, node: Element) -> Frame:
        start_tags = end_tags = ""
        for ancestor in node.iterancestors():
            name = qualify_name(ancestor, get_local_name(ancestor))
            declarations = "".join(
                f" xmlns{f':{prefix}' if prefix else ''}={quote_attribute(uri)}"
                for prefix, uri in ancestor.nsmap.items()
            )
            start_tags, end_tags = f"<{name}{declarations}>{start_tags}", f"{end_tags}</{name}>"
        return Frame(self._newline + start_tags.encode(), end_tags.encode())

    def _count_line_breaks(self, offset: int) -> int:
        previous_offset, count = self._line_cursor
        self._line_cursor = offset, count + self._data.count(b"\n", previous_offset, offset)
        return self._line_cursor[1]


def _parse_piece(data: bytes) -> Element:
    try:
        return parse_xml(data, is_counted=True)
    except InputError as error:  # Either a cut is wrong, or parsing the whole file reports the error with its line.
        raise IndivisibleFileError from error


def _has_other_children(container: Element) -> bool:
    query = "count(*) != count(x:trans-unit) + count(x:unit) + count(x:group) + count(x:bin-unit)"
    namespace = etree.QName(container).namespace
    return bool(container.xpath(query if namespace else query.replace("x:", ""), namespaces={"x": namespace or "-"}))


def _iter_regions(data: bytes) -> Iterator[Span]:
    """Yield, for each `file`, the span from its first unit or group to its last."""
    offset = 0
    while (child := _FIRST_CHILD.search(data, offset)) and (file_end := _FILE_END.search(data, child.start())):
        start = end = child.start()
        offset = file_end.start()
        for tag in _CHILD_END_TAGS:
            if (index := data.rfind(tag, end, offset)) >= 0:
                end = index + len(tag)
        if end > start:
            yield Span(start, end)


def _split_region(data: bytes, region: Span) -> Iterator[Span]:
    """Yield the parts of `region`. Each ends with the first top-level end tag in a later shard than its start."""
    start = end = region.start
    depth = 0
    while end < region.end:
        boundary = max(end, get_next_shard_offset(start))
        match = (_GROUP_END if depth > 0 else _CHILD_END).search(data, boundary, region.end)
        previous_end, end = end, match.end() if match else region.end
        depth += len(_GROUP_START.findall(data, previous_end, end)) - data.count(_GROUP_END.pattern, previous_end, end)
        if depth <= 0 or end == region.end:
            yield Span(start, end)
            start, depth = end, 0
