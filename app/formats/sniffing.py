"""Telling XML formats apart by their root element, without parsing the whole file."""

from lxml import etree

from tm.exchange.xml import PARSER_OPTIONS, Element

_CHUNK_BYTES = 4096
_MAX_PROLOGUE_BYTES = 1_000_000


def sniff_xml_root(data: bytes) -> Element | None:
    """Return the root with its attributes and namespaces, or None if `data` is not XML."""
    parser = etree.XMLPullParser(events=("start",), **PARSER_OPTIONS)
    for start in range(0, min(len(data), _MAX_PROLOGUE_BYTES), _CHUNK_BYTES):
        try:
            parser.feed(data[start : start + _CHUNK_BYTES])
        except etree.XMLSyntaxError:
            # The format's reader reports syntax errors after the root's start tag.
            return next((root for _, root in parser.read_events()), None)
        for _, root in parser.read_events():
            return root
    return None
