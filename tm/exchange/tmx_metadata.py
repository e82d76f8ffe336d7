"""The metadata of a TMX unit.

Values that match a field of `Unit` are stored there. The rest is kept as JSON, in a form that is
valid 1.4b: the attributes and annotations of the `tu`, and then of each `tuv`.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from itertools import compress
from typing import Any, NamedTuple

lazy import msgspec

from tm.exchange.xml import XML_LANG, Element
from tm.records.segment import Origin

# A note, property or character map: its element's name, its attributes, and its text or children.
type Annotation = tuple[str, dict[str, str], Any]
type ElementMetadata = tuple[dict[str, str], list[Annotation]]
type Attributes = Iterable[tuple[str, str]]

MT_AUTHOR = "MT!"
ALIGNER_AUTHOR = "ALIGN!"  # As Trados marks aligned units.
RAW_MT_PROPERTY = "x-caesura-raw_mt"
CAESURA_PROPERTIES = {  # Maps each property type to the unit field that it holds.
    "x-caesura-before": "before", "x-caesura-after": "after", "x-caesura-origin": "origin",
    "x-caesura-used_by": "used_by", "x-caesura-project": "project", "x-caesura-file": "file",
    "x-caesura-client": "client", "x-caesura-subject": "subject", "x-caesura-plural_form": "plural_form",
}  # fmt: skip

_TOOL_ATTRIBUTES = ("o-encoding", "datatype", "creationtool", "creationtoolversion", "o-tmf")
_HISTORY_ATTRIBUTES = ("creationdate", "creationid", "changedate", "changeid", "lastusagedate", "usagecount")

# The attributes that the 1.4b DTD allows. Others are kept as properties.
_ALLOWED_ATTRIBUTES = {
    "header": {*_TOOL_ATTRIBUTES, *_HISTORY_ATTRIBUTES[:4], "segtype", "adminlang", "srclang"},
    "tu": {*_TOOL_ATTRIBUTES, *_HISTORY_ATTRIBUTES, "tuid", "segtype", "srclang"},
    "tuv": {*_TOOL_ATTRIBUTES, *_HISTORY_ATTRIBUTES},
    "note": {"o-encoding", "xml:lang", "lang"},
    "prop": {"o-encoding", "xml:lang", "lang", "type"},
    "ude": {"name", "base"},
    "map": {"unicode", "code", "ent", "subst"},
}
_SEGMENT_TYPES = ("block", "paragraph", "sentence", "phrase")

# Other tools' names for a unit's fields, without Trados's prefixes and suffixes.
_FIELD_BY_PROPERTY = {
    "prev": "before", "next": "after", "context-pre": "before", "context-post": "after",
    "client": "client", "project": "project", "subject": "subject", "file": "file",
    "document": "file", "lastusedby": "used_by",
}  # fmt: skip
_PROPERTY_AFFIXES = re.compile(r"^(x-|att::|txt::)|:\w+$")
_FIELD_BY_CAESURA_PROPERTY = CAESURA_PROPERTIES | {RAW_MT_PROPERTY: "raw_mt"}
_ORIGINS = {origin.value for origin in Origin}
_EMPTY_METADATA: ElementMetadata = ({}, [])


class _Layout(NamedTuple):
    """What the start tags of an element's children determine. Most units of a file share a few layouts."""

    is_annotation: list[bool]  # For each child: whether it is a note or a property.
    names: list[str]  # Of each of those.
    attributes: list[dict[str, str]]
    field_indexes: list[int]  # Of those that can define a unit field.


def is_unreviewed_alignment(created_by: str, changed_by: str) -> bool:
    return created_by == ALIGNER_AUTHOR and changed_by in ("", ALIGNER_AUTHOR)


def serialise_header(header: Element) -> str:
    annotations: list[Annotation] = []
    for child in header:
        name, attributes = _parse_start_tag(str(child.tag), *child.items())
        if name != "ude":
            annotations += _parse_annotation_elements([child])[0]
        elif maps := [_filter_attributes("map", element.items()) for element in child if element.get("unicode")]:
            annotations.append((name, {"name": ""} | attributes, maps))
    valid_attributes, properties = _split_attributes("header", header.items())
    return msgspec.json.encode((valid_attributes, annotations + properties)).decode()


def parse_unit_fields(
    attributes: Attributes, children: Sequence[Element], tuvs: Sequence[Element | None] = ()
) -> dict[str, Any]:
    """Return the fields of a `tu`. None in `tuvs` is a `tuv` with only a language and a text."""
    fields, rest = _parse_history(attributes)
    annotations, field_annotations = _parse_annotation_elements(children) if children else ([], [])
    valid_attributes: dict[str, str] = {}
    if rest:
        valid_attributes, properties = _split_attributes("tu", rest)
        annotations += properties
        field_annotations += properties
    metadata: list[ElementMetadata] = [(valid_attributes, annotations)]
    if tuvs:
        for tuv in tuvs:
            if tuv is None:
                metadata.append(_EMPTY_METADATA)
            else:
                tuv_attributes = [(key, value) for key, value in tuv.items() if key not in (XML_LANG, "lang")]
                variant_attributes, properties = _split_attributes("tuv", tuv_attributes)
                metadata.append((variant_attributes, _parse_annotation_elements(list(tuv))[0] + properties))
        # OmegaT and others put a unit's history on its translation.
        for variant_attributes, _ in metadata[2:] + metadata[1:2]:
            if variant_attributes:
                fields = _parse_history(variant_attributes.items())[0] | fields
    if field_annotations:
        fields |= parse_property_fields(field_annotations)
        for annotation in field_annotations:
            field, text = _FIELD_BY_CAESURA_PROPERTY.get(annotation[1]["type"]), annotation[2]
            if field and (field != "origin" or text in _ORIGINS):
                fields[field] = True if field == "raw_mt" else text
                annotations.remove(annotation)
    while metadata and metadata[-1] == _EMPTY_METADATA:
        metadata.pop()
    if metadata:
        fields["tmx"] = msgspec.json.encode(metadata).decode()
    return fields


def parse_annotations(tmx: str) -> list[tuple[str, str]]:
    """Return the notes and properties in a `Unit.tmx` as ("note" or property type, text)."""
    return [
        (attributes.get("type", name), text)
        for _, annotations in (msgspec.json.decode(tmx) if '["note",' in tmx or '["prop",' in tmx else ())
        for name, attributes, text in annotations
    ]


def parse_property_fields(annotations: Sequence[Annotation]) -> dict[str, str]:
    """Return the unit fields that other tools' properties in `annotations` define."""
    fields: dict[str, str] = {}
    for _, attributes, text in annotations:
        field = _get_field_name(attributes.get("type", ""))
        if field and text.strip():
            fields.setdefault(field, text.removeprefix("<seg>").removesuffix("</seg>"))
    if "before" in fields or "after" in fields:
        return {"before": "", "after": ""} | fields
    return fields


def _parse_history(attributes: Attributes) -> tuple[dict[str, Any], list[tuple[str, str]]]:
    """Split `attributes` into unit fields and the rest, which includes unparsable values."""
    fields: dict[str, Any] = {}
    rest = []
    for name, text in attributes:
        conversion = _CONVERSIONS.get(name)
        if conversion and (value := conversion[1](text)):
            fields[conversion[0]] = value
        else:
            rest.append((name, text))
    author = fields.get("created_by", "")
    if author == MT_AUTHOR:
        fields |= {"raw_mt": True, "origin": Origin.MT.value}
    elif is_unreviewed_alignment(author, fields.get("changed_by", "")):
        fields["origin"] = Origin.ALIGNED.value
    return fields, rest


def _parse_timestamp(text: str) -> int | None:
    try:
        date_time = datetime.fromisoformat(text.strip())
    except ValueError:
        return None
    if not 1970 < date_time.year < 3000:
        return None
    return int((date_time if date_time.tzinfo else date_time.replace(tzinfo=UTC)).timestamp())


def _parse_count(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 15 else None


_CONVERSIONS: dict[str, tuple[str, Callable[[str], object]]] = {
    "creationdate": ("created", _parse_timestamp),
    "creationid": ("created_by", str),
    "changedate": ("changed", _parse_timestamp),
    "changeid": ("changed_by", str),
    "lastusagedate": ("used", _parse_timestamp),
    "usagecount": ("uses", _parse_count),
}


def _parse_annotation_elements(children: Sequence[Element]) -> tuple[list[Annotation], list[Annotation]]:
    """Return the notes and properties among `children`, and those of them that can define a unit field."""
    start_tags: list[tuple[Any, ...]] = [(child.tag, *child.items()) for child in children]
    is_annotation, names, attributes, field_indexes = _parse_layout(*start_tags)
    texts = ["".join(c.itertext()) if len(c) else c.text or "" for c in compress(children, is_annotation)]
    annotations = list(zip(names, attributes, texts, strict=True))
    return annotations, [annotations[index] for index in field_indexes]


@lru_cache(maxsize=16)
def _parse_layout(*start_tags: tuple[Any, ...]) -> _Layout:
    """Each of `start_tags` is an element's tag, followed by its attributes."""
    layout = _Layout([], [], [], [])
    for tag, *items in start_tags:
        name, attributes = _parse_start_tag(str(tag), *items)
        layout.is_annotation.append(name in ("prop", "note"))
        if name == "prop" and (attributes["type"] in _FIELD_BY_CAESURA_PROPERTY or _get_field_name(attributes["type"])):
            layout.field_indexes.append(len(layout.names))
        if layout.is_annotation[-1]:
            layout.names.append(name)
            layout.attributes.append(attributes)
    return layout


def _split_attributes(name: str, attributes: Attributes) -> ElementMetadata:
    """Return the attributes that the element `name` allows, and a property for each of the others."""
    valid_attributes = {}
    properties: list[Annotation] = []
    for key, value in attributes:
        if key in _ALLOWED_ATTRIBUTES[name] and (key != "segtype" or value in _SEGMENT_TYPES):
            valid_attributes[key] = value
        else:
            properties.append(("prop", {"type": f"x-{key.rpartition('}')[2]}"}, value))
    return valid_attributes, properties


@lru_cache(maxsize=1024)
def _parse_start_tag(tag: str, *attributes: tuple[str, str]) -> tuple[str, dict[str, str]]:
    name = tag.rpartition("}")[2]
    required = {"type": "x-untyped"} if name == "prop" else {}
    return name, required | _filter_attributes(name, attributes)


def _filter_attributes(name: str, attributes: Attributes) -> dict[str, str]:
    items = (("xml:lang" if key == XML_LANG else key, value) for key, value in attributes)
    return {key: value for key, value in items if key in _ALLOWED_ATTRIBUTES.get(name, ())}


@lru_cache(maxsize=1024)
def _get_field_name(property_type: str) -> str | None:
    return _FIELD_BY_PROPERTY.get(_PROPERTY_AFFIXES.sub("", property_type.lower()))
