"""Parsing and formatting of XLIFF attribute values and short texts."""

import re

from lxml import etree

from tm.exchange.xml import FORBIDDEN_CHARACTERS, Element
from tm.records.segment import Origin, Provenance

XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
FROM_FILE = Provenance(Origin.FILE)

_NATIVE_NAME = re.compile(r"\s*</?([\w:.-]+)")


def get_element_text(element: Element) -> str:
    if not len(element):
        return element.text or ""
    return etree.tostring(element, method="text", encoding="unicode", with_tail=False)


def parse_tag_name(code: str) -> str:
    """Return the tag name (`b` for `<b class="x">`), or "" if `code` is not markup."""
    match = _NATIVE_NAME.match(code)
    return match[1] if match else ""


def parse_positive_int(text: str | None) -> int | None:
    """Parse a positive count or percentage such as `95`, `95%` or `95.50`; else return None."""
    match = re.match(r"\s*(\d{1,9})(?:[.,]\d*)?\s*%?\s*$", text) if text else None
    return int(match[1]) or None if match else None


def make_tm_provenance(percent: int | None, system: str = "") -> Provenance:
    return Provenance(Origin.TM, percent and min(percent, 101), system)


def sanitise_xml_text(text: str) -> str:
    """Replace each character that XML forbids with a space."""
    return FORBIDDEN_CHARACTERS.sub(" ", text)
