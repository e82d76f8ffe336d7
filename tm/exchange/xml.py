"""Safe XML parsing: no DTD or external entity is loaded, and errors name their line."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import IO, Any

lazy from lxml import etree

from tm.errors import InputError
from tm.limits import MAX_NESTING_DEPTH, MAX_SEGMENT_LENGTH, MAX_XML_ATTRIBUTES, MAX_XML_ELEMENTS, check_item_count

type Element = etree._Element

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

# For `iterparse` too. Without `huge_tree`, libxml2 itself refuses more than 256 levels.
PARSER_OPTIONS: frozendict[str, Any] = frozendict(resolve_entities="internal", load_dtd=False, no_network=True)

# Characters that XML 1.0 cannot hold, even as references.
FORBIDDEN_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")

_MARKUP_ENTITY = re.compile(rb"""<!ENTITY\s++(?:%\s++)?[^\s<]++\s++(["'])(?:(?!\1)[^<])*?(?:<|&#0*60;|&#x0*3[cC];)""")
_NAME_ERRORS = frozenset({"WAR_NS_URI", "DTD_ID_REDEFINED", "DTD_XMLID_VALUE"})
_BLOCK_BYTES = 1 << 16
_ENTITY_AMPLIFICATION = 5  # libxml2 refuses entities that expand a file more than this.


class NodeCounter:
    """Checks element and attribute limits on raw bytes, before a parser allocates the nodes.

    The counts are upper bounds: `<` in a comment and `=` in text count too.
    """

    def __init__(self, max_elements: int = MAX_XML_ELEMENTS, scope: str = "") -> None:
        self._max_elements, self._scope = max_elements, scope
        self._element_count = self._attribute_count = 0
        self._has_markup_entity = False

    def count_nodes(self, data: bytes) -> None:
        """Add the nodes in `data`, and raise `InputError` if a total exceeds its limit."""
        data = data.replace(b"\0", b"")  # Makes the markup of UTF-16 and UTF-32 ASCII.
        self._has_markup_entity |= bool(_MARKUP_ENTITY.search(data))
        self._element_count += data.count(b"<") - data.count(b"</")
        if self._has_markup_entity:
            self._element_count += _ENTITY_AMPLIFICATION * len(data) // len(b"<a/>")
        self._attribute_count += data.count(b"=")
        check_item_count(self._element_count, self._max_elements, f"XML elements{self._scope}")
        check_item_count(self._attribute_count, MAX_XML_ATTRIBUTES, f"XML attributes{self._scope}")

    def reset_counts(self) -> None:
        """Call this when a streaming reader has freed the nodes counted so far."""
        self._element_count = self._attribute_count = 0


@contextmanager
def convert_syntax_errors() -> Iterator[None]:
    """Convert an `XMLSyntaxError` in the block to an `InputError`."""
    try:
        yield
    except etree.XMLSyntaxError as error:
        message = " ".join((error.msg or "").split())  # The libxml2 in lxml's Windows wheels has multi-line messages.
        cause = re.sub(r"\s*,? line \d+, column \d+$", "", message).strip(" .")
        if "depth" in cause:
            raise _build_depth_error(error.lineno) from error
        raise InputError(f"the XML is not well-formed ({cause})", error.lineno or 1) from error


def parse_xml(
    data: bytes, *, allow_invalid_names: bool = False, keeps_entities: bool = False, is_counted: bool = False
) -> Element:
    """Parse `data` and return the root, with comments, CDATA and white space preserved.

    With `allow_invalid_names`, a namespace name need not be a URI, nor an `xml:id` a unique name.
    With `keeps_entities`, references are not expanded, and may be to the entities of an external DTD.
    With `is_counted`, a `NodeCounter` has already accepted the file that `data` is a part of.
    """
    if not is_counted:
        NodeCounter().count_nodes(data)
    # An embedded original can be a text node over libxml2's usual 10 MB.
    options: frozendict[str, Any] = PARSER_OPTIONS | {"resolve_entities": False} if keeps_entities else PARSER_OPTIONS
    parser = etree.XMLParser(strip_cdata=False, huge_tree=True, **options)
    try:
        with convert_syntax_errors():
            root: Element = etree.fromstring(data, parser)
        # lxml ignores a namespace error if a warning follows it.
        for entry in parser.error_log:
            if entry.domain_name == "NAMESPACE" and entry.level_name == "ERROR":
                raise InputError(f"the XML is not well-formed ({entry.message.strip()})", entry.line)
    except InputError:
        errors = parser.error_log.filter_from_errors()
        # A brace would end the namespace in lxml's element names.
        only_names = errors and all(e.type_name in _NAME_ERRORS and "}" not in e.message for e in errors)
        if not (allow_invalid_names and only_names):
            raise
        root = etree.fromstring(data, etree.XMLParser(strip_cdata=False, huge_tree=True, recover=True, **options))
        try:
            etree.Element(root.tag)  # Writers create elements in the root's namespace, for which lxml requires a URI.
        except ValueError as error:
            raise InputError("the namespace of its root element is not a URI", root.sourceline) from error
    for element in _compile_too_deep_xpath()(root):
        raise _build_depth_error(element.sourceline)
    return root


@cache
def _compile_too_deep_xpath() -> etree.XPath:
    return etree.XPath("/*" * (MAX_NESTING_DEPTH + 1))


def feed_parser(parser: etree.XMLPullParser[Element], data: bytes) -> None:
    """Feed `data` to `parser`, raising for undefined entities and oversized text nodes."""
    try:
        parser.feed(data)
    except etree.XMLSyntaxError as error:
        if "text node" in str(error).lower():  # The parser's own limit of 10 MB.
            cause = f"a text is far over the limit of {MAX_SEGMENT_LENGTH:,} characters"
            raise InputError(cause, error.lineno) from error
        raise
    # The parser skips an undefined entity, which would silently lose text.
    for entry in parser.feed_error_log:
        if entry.type_name.endswith("UNDECLARED_ENTITY"):
            raise InputError(f"the XML is not well-formed ({entry.message})", entry.line)


def stream_elements(file: IO[bytes], name: str) -> Iterator[Element]:
    """Parse `file` as far as it is consumed, and yield each element called `name`, which is freed afterwards.

    It accepts the invalid names that `parse_xml` does with `allow_invalid_names`.
    """
    parser = etree.XMLPullParser(("end",), tag=f"{{*}}{name}", recover=True, **PARSER_OPTIONS)
    is_eof = False
    with convert_syntax_errors():
        while not is_eof:
            parser.feed(data := file.read(_BLOCK_BYTES))
            if is_eof := not data:
                parser.close()
            for entry in parser.feed_error_log.filter_from_errors():
                if entry.type_name not in _NAME_ERRORS:
                    raise InputError(f"the XML is not well-formed ({entry.message.strip()})", entry.line)
            for _, element in parser.read_events():
                yield element
                element.clear()


def get_local_name(element: Element) -> str:
    """Return the name without its namespace; "" for a comment or processing instruction."""
    tag = element.tag
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def _build_depth_error(line: int | None) -> InputError:
    return InputError(f"elements are nested deeper than the limit of {MAX_NESTING_DEPTH} levels", line)
