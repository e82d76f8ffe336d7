"""Conversion of the content of a TMX `seg` to and from tagged text.

A code read from TMX keeps its element as markup and is written back unchanged. Codes from other
formats become `bpt`, `ept`, `ph` or `it`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from tm.exchange.xml import FORBIDDEN_CHARACTERS, Element, get_local_name, parse_xml
from tm.text.tagged import Code, CodeKind, Part, TaggedText

_TMX_PREFIX = "tmx:"  # Starts the markup of a code that was read from TMX.

# The attributes that the 1.4b DTD allows, with a default for each one that it requires.
_ATTRIBUTES: dict[str, dict[str, str | None]] = {
    "bpt": {"i": "0", "x": None, "type": None},
    "ept": {"i": "0"},
    "it": {"pos": "begin", "x": None, "type": None},
    "ph": {"x": None, "assoc": None, "type": None},
    "ut": {"x": None},
    "hi": {"x": None, "type": None},
    "sub": {"datatype": None, "type": None},
}
_CONTROL_TYPE = "x-control-character"  # The `ph` type for a character that XML forbids.
_CODE_POINT = re.compile(r"U\+(00[01][0-9A-F]|FFF[EF])")


@dataclass(slots=True)
class _Tag:
    """A code whose id is not yet assigned."""

    kind: CodeKind
    label: str
    data: str
    markup: str
    x: str | None = None  # Links it to the same code in the unit's other languages.
    opener: _Tag | None = None
    id: int = 0


def read_segs(segs: Iterable[Element]) -> list[TaggedText]:
    """Return the texts of one unit, source first. Other texts reuse the source's code ids."""
    texts: list[TaggedText] = []
    known_tags: list[_Tag] = []
    for seg in segs:
        if not len(seg):
            texts.append(TaggedText.of(seg.text or ""))
            continue
        parts = list(_iter_content(seg, {}))
        tags = [part for part in parts if isinstance(part, _Tag)]
        _assign_ids([tag for tag in tags if not tag.opener], known_tags)
        texts.append(TaggedText.from_parts(map(_to_part, parts)))
    return texts


def serialise_seg(text: TaggedText) -> str:
    """Return the XML between `<seg>` and `</seg>`."""
    codes = text.codes
    serialised_codes = iter(_serialise_codes(codes) if codes else ())
    return "".join([serialise_text(p) if isinstance(p, str) else next(serialised_codes) for p in text.parts])


def fill_seg(seg: Element, text: TaggedText) -> None:
    """Replace the content of a `seg` in a parsed document."""
    namespace = seg.nsmap.get(seg.prefix)
    declaration = serialise_attributes({"xmlns": namespace} if namespace else {})
    new_seg = parse_xml(f"<seg{declaration}>{serialise_seg(text)}</seg>".encode())
    seg.text = new_seg.text
    seg[:] = list(new_seg)


def serialise_text(text: str) -> str:
    """Escape a run of segment text. A character that XML forbids becomes a `ph`."""
    if text.isprintable():
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return FORBIDDEN_CHARACTERS.sub(
        lambda match: f'<ph type="{_CONTROL_TYPE}">U+{ord(match[0]):04X}</ph>', _escape_markup(text)
    )


def escape_xml(text: str) -> str:
    """Escape character data outside a segment's text."""
    return FORBIDDEN_CHARACTERS.sub("\ufffd", _escape_markup(text))


def serialise_attributes(attributes: Mapping[str, str]) -> str:
    return "".join([f' {name}="{_escape_attribute(value)}"' for name, value in attributes.items()])


def _escape_markup(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return text.replace("\r", "&#13;")


def _escape_attribute(value: str) -> str:
    if value.isalnum():
        return value
    return escape_xml(value).replace('"', "&quot;").replace("\n", "&#10;").replace("\t", "&#9;")


def _iter_content(parent: Element, open_tags: dict[str | None, _Tag]) -> Iterator[str | _Tag]:
    yield parent.text or ""
    for child in parent:
        name = get_local_name(child)
        if name == "ph" and child.get("type") == _CONTROL_TYPE and _CODE_POINT.fullmatch(_get_text(child)):
            yield chr(int(_get_text(child)[2:], 16))
        elif name in _ATTRIBUTES and name not in ("hi", "sub"):
            yield _parse_native_code(child, name, open_tags)
        elif name == "hi" or (name and (child.text or len(child))):
            start, end = f"<{name}{_serialise_valid_attributes(child, name)}>", f"</{name}>"
            if name == "hi":
                label = child.get("type", name)
                opener = _Tag(CodeKind.OPEN, label, "", _TMX_PREFIX + start, child.get("x"))
                closer = _Tag(CodeKind.CLOSE, label, "", _TMX_PREFIX + end, opener=opener)
            else:
                opener = _Tag(CodeKind.OPEN, name, start, "")
                closer = _Tag(CodeKind.CLOSE, name, end, "", opener=opener)
            yield from (opener, *_iter_content(child, open_tags), closer)
        elif name:
            yield _Tag(CodeKind.STANDALONE, name, f"<{name}{_serialise_valid_attributes(child, name)}/>", "")
        yield child.tail or ""


def _parse_native_code(element: Element, name: str, open_tags: dict[str | None, _Tag]) -> _Tag:
    markup = _TMX_PREFIX + _serialise_element(element, name)
    tag = _Tag(CodeKind.STANDALONE, element.get("type", ""), _get_text(element), markup)
    tag.x = element.get("x")
    if name == "bpt":
        tag.kind = CodeKind.OPEN
        open_tags[element.get("i")] = tag
    elif name == "ept":
        tag.kind, tag.opener = CodeKind.CLOSE, open_tags.pop(element.get("i"), None)
        tag.label = tag.opener.label if tag.opener else ""
    elif name == "it":
        tag.kind = CodeKind.CLOSE if _get_position(element) == "end" else CodeKind.OPEN
    return tag


def _get_position(element: Element) -> str:
    return "end" if element.get("pos", "").lower() in ("end", "close") else "begin"


def _get_text(element: Element) -> str:
    return "".join(element.itertext()) if len(element) else element.text or ""


def _serialise_valid_attributes(element: Element, name: str) -> str:
    allowed = _ATTRIBUTES.get(name)
    if allowed is None:
        return serialise_attributes({key: value for key, value in element.items() if key[0] != "{"})
    attributes = {key: value for key, value in element.items() if key in allowed}
    attributes |= {key: value for key, value in allowed.items() if value and key not in attributes}
    return serialise_attributes(attributes | {"pos": _get_position(element)} if name == "it" else attributes)


def _serialise_element(element: Element, name: str) -> str:
    """Serialise `element` as valid TMX 1.4b. A child that is not allowed keeps only its text."""
    content = escape_xml(element.text or "")
    for child in element:
        child_name = get_local_name(child)
        if child_name in _ATTRIBUTES and (child_name == "sub") != (name in ("sub", "hi")):
            content += _serialise_element(child, child_name)
        elif child_name:
            content += escape_xml(_get_text(child))
        content += escape_xml(child.tail or "")
    return _format_element(name, _serialise_valid_attributes(element, name), content)


def _format_element(name: str, attributes: str, content: str) -> str:
    return f"<{name}{attributes}>{content}</{name}>" if content else f"<{name}{attributes}/>"


def _assign_ids(tags: Sequence[_Tag], known_tags: list[_Tag]) -> None:
    """Give each tag the id of its counterpart in `known_tags`, or else a new id."""
    used_ids: set[int] = set()
    for key in (
        lambda tag: tag.x and (tag.kind, tag.x),
        lambda tag: (tag.kind, tag.markup, tag.data),
        lambda tag: (tag.kind, tag.label, tag.data) if tag.data or not tag.x else None,
    ):
        if len(used_ids) in (len(known_tags), len(tags)):
            break
        free_ids: dict[object, list[int]] = {}
        for tag in reversed(known_tags):
            if tag.id not in used_ids and key(tag):
                free_ids.setdefault(key(tag), []).append(tag.id)
        for tag in tags:
            if not tag.id and free_ids.get(key(tag)):
                tag.id = free_ids[key(tag)].pop()
                used_ids.add(tag.id)
    for tag in tags:
        if not tag.id:
            known_tags.append(tag)
            tag.id = len(known_tags)


def _to_part(part: str | _Tag) -> Part:
    if isinstance(part, str):
        return part
    return Code(part.kind, (part.opener or part).id, part.label, part.data, part.markup)


def _serialise_codes(codes: Sequence[Code]) -> list[str]:
    partners = _find_partner_indexes(codes)
    tmx_markups = [code.markup[len(_TMX_PREFIX) :] if code.markup.startswith(_TMX_PREFIX) else "" for code in codes]
    # A `hi` element encloses text, so it is preserved only if its halves are well nested.
    open_indexes: list[int] = []
    nested_indexes: set[int] = set()
    for index, markup in enumerate(tmx_markups):
        if markup.startswith("<hi") and index in partners:
            open_indexes.append(index)
        elif markup == "</hi>" and partners.get(index) in open_indexes:
            del open_indexes[open_indexes.index(partners[index]) :]
            nested_indexes |= {index, partners[index]}
    for index, markup in enumerate(tmx_markups):
        if markup.startswith(("<hi", "</hi")) and index not in nested_indexes:
            tmx_markups[index] = ""
    # Avoids collisions of a generated `i` with the file's.
    id_offset = 1000 if any(tmx_markups) else 0
    return [
        tmx_markups[index] or _serialise_foreign_code(code, code.id + id_offset if index in partners else None)
        for index, code in enumerate(codes)
    ]


def _find_partner_indexes(codes: Sequence[Code]) -> dict[int, int]:
    """Map the index of each half of a complete pair to the index of the other half."""
    partners: dict[int, int] = {}
    open_indexes: dict[int, int] = {}
    for index, code in enumerate(codes):
        if code.kind is CodeKind.OPEN:
            open_indexes[code.id] = index
        elif code.kind is CodeKind.CLOSE and code.id in open_indexes:
            partners[index] = open_indexes.pop(code.id)
            partners[partners[index]] = index
    return partners


def _serialise_foreign_code(code: Code, pair_id: int | None) -> str:
    common_attributes = {"x": str(code.id)} | ({"type": code.label} if code.label else {})
    is_opening = code.kind is CodeKind.OPEN
    if code.kind is CodeKind.STANDALONE:
        name, attributes = "ph", common_attributes
    elif pair_id is None:
        name, attributes = "it", {"pos": "begin" if is_opening else "end"} | common_attributes
    elif is_opening:
        name, attributes = "bpt", {"i": str(pair_id)} | common_attributes
    else:
        name, attributes = "ept", {"i": str(pair_id)}
    return _format_element(name, serialise_attributes(attributes), escape_xml(code.data))
