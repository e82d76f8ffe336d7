"""Editing an XML file while preserving all unchanged bytes.

A serialiser would normalise quotes, entities, empty elements and line endings. Edits are therefore
recorded against the parsed elements and then spliced into the original text.
"""

import codecs
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from heapq import heappop, heappush
from itertools import batched
from operator import attrgetter

from lxml import etree

from tm.errors import InputError
from tm.exchange.xml import Element, get_local_name

type Attributes = Mapping[str, str | None]  # Keyed by lxml name. None removes the attribute.
# (start, order among splices with the same start, end, replacement)
type _Splice = tuple[int, int, int, str]

_XML = "http://www.w3.org/XML/1998/namespace"
_NOT_A_TAG = r"""!--.*?-->|!\[CDATA\[.*?]]>|\?.*?\?>|!(?:[^>"'\[]++|"[^"]*+"|'[^']*+')*+"""
_OPENING = re.compile(rf"<(?:([^/!?])|{_NOT_A_TAG})", re.DOTALL)
_START_TAG = re.compile(r"""<([^\s/>]++)((?:\s++[^\s=/>]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'))*+)\s*+(/?)>""")
# Group 1 matches in an end tag, group 2 in a start tag, and neither in a comment, CDATA or declaration.
ANY_TAG = re.compile(rf"""<(?:(/)[^>]*+>|{_NOT_A_TAG}|((?:[^>"']++|"[^"]*+"|'[^']*+')*+)>)""", re.DOTALL)
_ATTRIBUTE = re.compile(r"""(\s+)([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")
_SPLICES_PER_WRITE = 1000
_get_last_group = attrgetter("lastindex")
_NEEDS_QUOTING = re.compile('[&<>"\t\n\r]')
_ENCODING_SIGNATURES = (
    (codecs.BOM_UTF32_LE, "utf-32-le"), (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be"),
    (b"<\0", "utf-16-le"), (b"\0<", "utf-16-be"), (codecs.BOM_UTF8, "utf-8"),
)  # fmt: skip


def detect_xml_encoding(data: bytes, root: Element) -> str:
    """Return the codec of `data`, from which `root` was parsed. It decodes a byte-order mark as a character."""
    declared = root.getroottree().docinfo.encoding or "utf-8"
    return next((encoding for start, encoding in _ENCODING_SIGNATURES if data.startswith(start)), declared)


def escape_text(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\r", "&#13;")


def quote_attribute(value: str) -> str:
    if _NEEDS_QUOTING.search(value):
        value = escape_text(value).replace('"', "&quot;").replace("\t", "&#9;").replace("\n", "&#10;")
    return f'"{value}"'


def format_element(name: str, attributes: Attributes, content: str = "") -> str:
    """Return an element's markup. Names and `content` are written without escaping."""
    pairs = _format_attributes(*attributes.items())
    return f"<{name}{pairs}>{content}</{name}>" if content else f"<{name}{pairs}/>"


@lru_cache(maxsize=64)  # Most units of a file get the same few attributes.
def _format_attributes(*items: tuple[str, str | None]) -> str:
    return "".join([f" {key}={quote_attribute(value)}" for key, value in items if value is not None])


def qualify_name(element: Element, name: str) -> str:
    """Return `name` with the namespace prefix of `element`."""
    prefix = element.prefix
    return f"{prefix}:{name}" if prefix else name


def get_indentation(element: Element) -> str:
    """Return the newline and indentation before `element`, for aligning a new sibling."""
    if (previous := element.getprevious()) is not None:
        space = previous.tail
    else:
        space = None if (parent := element.getparent()) is None else parent.text
    return space[space.rfind("\n") :] if space and space.isspace() and "\n" in space else ""


class ElementSerialiser:
    """Serialises parsed elements as markup that is valid anywhere under the same root."""

    def __init__(self, root: Element) -> None:
        self._root_namespaces = root.nsmap
        self.content_overrides: dict[Element, str] = {}  # Markup to write instead of an element's content.

    def format_start_tag(self, element: Element, changes: Attributes | None = None) -> tuple[str, str]:
        """Return the prefixed name, and the start tag without its closing bracket."""
        namespace, _, name = str(element.tag).rpartition("}")
        prefix = element.prefix
        if prefix:
            name = f"{prefix}:{name}"
        declarations = {}
        if self._root_namespaces.get(prefix, "") != namespace[1:]:
            declarations[f"xmlns:{prefix}" if prefix else "xmlns"] = namespace[1:]
        tag = f"<{name}"
        for key, value in ({**element.attrib, **changes} if changes else element).items():
            if value is None:
                continue
            if key[0] == "{":
                namespace, key = key[1:].partition("}")[0], to_prefixed_name(element, key)
                prefix = key.partition(":")[0]
                if namespace != _XML and self._root_namespaces.get(prefix) != namespace:
                    declarations[f"xmlns:{prefix}"] = namespace
            tag += f" {key}={quote_attribute(value)}"
        for key, value in declarations.items():
            tag += f" {key}={quote_attribute(value)}"
        return name, tag

    def serialise_element(self, element: Element, changes: Attributes | None = None) -> str:
        if not get_local_name(element):
            return etree.tostring(element, encoding="unicode", with_tail=False)
        name, tag = self.format_start_tag(element, changes)
        content = self.serialise_content(element)
        return f"{tag}>{content}</{name}>" if content else f"{tag}/>"

    def serialise_content(self, element: Element) -> str:
        if element in self.content_overrides:
            return self.content_overrides[element]
        content = escape_text(element.text or "")
        for child in element:
            content += self.serialise_element(child) + escape_text(child.tail or "")
        return content


@dataclass(slots=True)
class _Edit:
    attributes: dict[str, str | None] | None = None
    content: str | None = None
    prefix: str = ""
    suffix: str = ""
    tail: str = ""
    is_removed: bool = False


class XmlPatch:
    """Changes to the file that `root` was parsed from. The tree itself is never changed."""

    def __init__(self, data: bytes, root: Element) -> None:
        self._data, self._root = data, root
        self._edits: defaultdict[Element, _Edit] = defaultdict(_Edit)
        self._encoding = detect_xml_encoding(data, root)
        self._has_cdata = b"<![CDATA[" in data and self._encoding.lower() == "utf-8"

    def set_attributes(self, element: Element, attributes: Attributes) -> None:
        for key, value in attributes.items():
            if element.get(key) != value:
                edit = self._edits[element]
                if edit.attributes is None:
                    edit.attributes = {}
                edit.attributes[to_prefixed_name(element, key) if key[0] == "{" else key] = value

    def set_content(self, element: Element, content: str) -> None:
        """Replace the text and children of `element` with the markup `content`."""
        self._edits[element].content = content

    def remove(self, element: Element) -> None:
        self._edits[element].is_removed = True

    def prepend(self, element: Element, content: str) -> None:
        self._edits[element].prefix += content

    def append(self, element: Element, content: str) -> None:
        self._edits[element].suffix += content

    def insert_after(self, element: Element, content: str) -> None:
        """Add a sibling after the element, on a line of its own if the element has one."""
        self._edits[element].tail += get_indentation(element) + content

    def format_text(self, element: Element, text: str) -> str:
        """Return `text` as markup, in a CDATA section if `element` contains one."""
        if self._has_cdata and text and "]]>" not in text and "\r" not in text:  # noqa: SIM102
            if b"<![CDATA[" in etree.tostring(element, with_tail=False):
                return f"<![CDATA[{text}]]>"
        return escape_text(text)

    def to_bytes(self) -> bytes:
        if not self._edits:
            return self._data
        try:
            return self._apply_splices(self._data.decode(self._encoding), self._encoding)
        except LookupError, ValueError:
            # Entities expand to elements, or only the parser supports the encoding. The text then
            # does not match the tree, so splice into the serialised tree instead.
            text = etree.tostring(self._root.getroottree(), encoding="unicode")
            return self._apply_splices(f'<?xml version="1.0" encoding="UTF-8"?>\n{text}', "utf-8")

    def _apply_splices(self, text: str, encoding: str) -> bytes:
        uses_crlf = text.endswith("\r\n", 0, text.find("\n") + 1)
        encode = codecs.getincrementalencoder(encoding)("xmlcharrefreplace").encode
        output, offset = io.BytesIO(), 0
        for splices in batched(self._iter_sorted_splices(text), _SPLICES_PER_WRITE, strict=False):
            pieces: list[str] = []
            for start, _, end, markup in splices:
                replacement = markup.replace("\r\n", "\n").replace("\n", "\r\n") if uses_crlf else markup
                pieces += text[offset:start], replacement
                offset = end
            output.write(encode("".join(pieces)))
        output.write(encode(text[offset:], True))
        return output.getvalue()

    def _iter_sorted_splices(self, text: str) -> Iterator[_Splice]:
        """Yield splices by offset. The nth start tag in `text` belongs to the nth element."""
        edits = self._edits
        start_tags = filter(_get_last_group, _OPENING.finditer(text))
        heap: list[_Splice] = []
        for element, start_tag in zip(self._root.iter(etree.Element), start_tags, strict=True):
            if element in edits:
                start = start_tag.start()
                while heap and heap[0][0] < start:
                    yield heappop(heap)
                for splice in _build_splices(text, start, edits[element]):
                    heappush(heap, splice)
        yield from sorted(heap)


def to_prefixed_name(element: Element, key: str) -> str:
    """Convert the lxml name `key` to a name with the prefix in scope at `element`."""
    namespace, _, name = key[1:].partition("}")
    if namespace == _XML:
        return f"xml:{name}"
    for prefix, uri in element.nsmap.items():
        if prefix and uri == namespace:
            return f"{prefix}:{name}"
    raise InputError(f"the prefix of namespace {namespace} is redefined inside a unit")


def _build_splices(text: str, start: int, edit: _Edit) -> Iterator[_Splice]:
    tag = _START_TAG.match(text, start)
    if tag is None:
        raise ValueError("no start tag where the tree has an element")
    end = tag.end()
    if edit.is_removed:
        yield start, 3, end if tag[3] else _find_end_tag(text, end)[1], ""
        return
    if edit.attributes:
        yield tag.start(2), 3, tag.end(2), _update_attributes(tag[2], edit.attributes)
    if tag[3]:
        if content := edit.prefix + (edit.content or "") + edit.suffix:
            yield tag.end(2), 4, end, f">{content}</{tag[1]}>"
    else:
        if edit.prefix:
            yield end, 0, end, edit.prefix
        if edit.content is None and not edit.suffix and not edit.tail:
            return
        closing, end = _find_end_tag(text, end)
        if edit.content is not None:
            yield tag.end(), 2, closing, edit.content + edit.suffix
        elif edit.suffix:
            yield closing, 2, closing, edit.suffix
    if edit.tail:
        yield end, 1, end, edit.tail


def _find_end_tag(text: str, position: int) -> tuple[int, int]:
    tag_start = text.find("<", position)
    if text.startswith("</", tag_start):
        return tag_start, text.index(">", tag_start) + 1
    depth = 0
    for tag in ANY_TAG.finditer(text, position):
        if tag[1]:
            if not depth:
                return tag.span()
            depth -= 1
        elif tag[2] and tag[2][-1] != "/":
            depth += 1
    raise ValueError("no end tag where the tree has an element")


def _update_attributes(markup: str, changes: Attributes) -> str:
    pending = dict(changes)

    def replace_attribute(match: re.Match[str]) -> str:
        if match[2] not in pending:
            return match[0]
        value = pending.pop(match[2])
        return "" if value is None else f"{match[1]}{match[2]}={quote_attribute(value)}"

    if any(map(markup.__contains__, pending)):
        markup = _ATTRIBUTE.sub(replace_attribute, markup)
    return markup + _format_attributes(*pending.items())
