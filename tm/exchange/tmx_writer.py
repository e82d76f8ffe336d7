"""Writing TMX 1.4b that is valid against its DTD."""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from tm.exchange.tmx_inline import escape_xml, serialise_attributes, serialise_seg
from tm.exchange.tmx_metadata import (
    ALIGNER_AUTHOR,
    CAESURA_PROPERTIES,
    MT_AUTHOR,
    RAW_MT_PROPERTY,
    Annotation,
    ElementMetadata,
    is_unreviewed_alignment,
    parse_property_fields,
)
from tm.outputs import write_output
from tm.records.memory import Unit
from tm.records.packed import PackedUnit
from tm.records.segment import Origin

ANY_LANGUAGE = "*all*"

_PRIVATE_FIELDS = ("project", "file", "client")
# Header attributes that apply to all units. Where headers differ, each unit gets its own.
_INHERITED_ATTRIBUTES = {"segtype": "sentence", "datatype": "unknown"}
_DEFAULT_UNIT = PackedUnit("", "", "")


def write_tmx(
    path: Path, units: Iterable[Unit], source_language: str = ANY_LANGUAGE, with_properties: bool = False
) -> int:
    """Write `units` and return their count. Client, project and file need `with_properties`."""
    packed = (("", PackedUnit.from_unit(unit)) for unit in units)
    return write_packed_tmx(path, packed, source_language, [], with_properties)


def write_packed_tmx(
    path: Path,
    units: Iterable[tuple[str, PackedUnit]],
    source_language: str,
    headers: Sequence[str],
    with_properties: bool,
) -> int:
    """Like `write_tmx`, for packed `units`, each paired with its item of `headers`."""
    parsed_headers = {header: json.loads(header) for header in headers if header}
    first_header: dict[str, str] = next((values for values, _ in parsed_headers.values()), {})
    shared_values = {name: first_header.get(name, default) for name, default in _INHERITED_ATTRIBUTES.items()}
    overrides = {
        header: {name: values[name] for name in shared_values if values.get(name) not in (None, shared_values[name])}
        for header, (values, _) in parsed_headers.items()
    }
    attributes = {
        "creationtool": "Caesura",
        "creationtoolversion": version("caesura-cat"),
        "o-tmf": "Caesura",
        "adminlang": first_header.get("adminlang", "en"),
        "srclang": source_language,
        **shared_values,
    }
    notes = dict.fromkeys(
        _serialise_annotation(annotation) for _, annotations in parsed_headers.values() for annotation in annotations
    )
    count = 0
    with write_output(path) as temporary_path, temporary_path.open("w", encoding="utf-8", newline="\n") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">\n')
        file.write(f"<header{serialise_attributes(attributes)}>{''.join(notes)}</header>\n<body>\n")
        for header, unit in units:
            file.write(_serialise_unit(unit, overrides.get(header, {}), with_properties))
            count += 1
        file.write("</body>\n</tmx>\n")
    return count


def _serialise_unit(unit: PackedUnit, inherited: Mapping[str, str], with_properties: bool) -> str:
    metadata: list[ElementMetadata] = json.loads(unit.tmx) if unit.tmx else []
    attributes, annotations = metadata[0] if metadata else ({}, [])
    default_author = MT_AUTHOR if unit.raw_mt else ALIGNER_AUTHOR if unit.origin == Origin.ALIGNED else ""
    history = {
        "creationdate": _format_timestamp(unit.created),
        "creationid": unit.created_by or default_author,
        "changedate": _format_timestamp(unit.changed),
        "changeid": unit.changed_by,
        "lastusagedate": _format_timestamp(unit.used),
        "usagecount": str(unit.uses or ""),
    }
    attributes = {**inherited, **attributes} | {k: v for k, v in history.items() if v}
    implied_fields = parse_property_fields(annotations)
    if history["creationid"] == MT_AUTHOR:
        implied_fields["origin"] = "mt"
    elif unit.raw_mt:
        annotations.append(("prop", {"type": RAW_MT_PROPERTY}, "yes"))
    if is_unreviewed_alignment(history["creationid"], unit.changed_by):
        implied_fields["origin"] = Origin.ALIGNED
    for property_type, name in CAESURA_PROPERTIES.items():
        value = getattr(unit, name)
        needs_property = value is not None and value != implied_fields.get(name, getattr(_DEFAULT_UNIT, name))
        if needs_property and (with_properties or name not in _PRIVATE_FIELDS):
            annotations.append(("prop", {"type": property_type}, value))
    lines = [f"<tu{serialise_attributes(attributes)}>"]
    lines += [f"  {_serialise_annotation(annotation)}" for annotation in annotations]
    variants = zip(unit.languages.split(" "), unit.unpack_texts(), strict=True)
    for position, (language, text) in enumerate(variants, 1):
        attributes, annotations = metadata[position] if position < len(metadata) else ({}, [])
        start = f"<tuv{serialise_attributes({'xml:lang': language, **attributes})}>"
        notes = "".join(map(_serialise_annotation, annotations))
        lines.append(f"  {start}{notes}<seg>{serialise_seg(text)}</seg></tuv>")
    return "\n".join(lines) + "\n</tu>\n"


def _serialise_annotation(annotation: Annotation) -> str:
    name, attributes, content = annotation
    inner = "".join(f"<map{serialise_attributes(item)}/>" for item in content) if name == "ude" else escape_xml(content)
    return f"<{name}{serialise_attributes(attributes)}>{inner}</{name}>"


def _format_timestamp(timestamp: int | None) -> str:
    return "" if timestamp is None else time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(timestamp))
