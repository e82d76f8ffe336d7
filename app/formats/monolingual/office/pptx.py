"""PowerPoint presentations: slides and their notes, then visible layout and master text."""

from collections.abc import Iterator
from functools import partial

from app.formats.monolingual.office import charts, drawing
from app.formats.monolingual.office.appearance import OfficeAppearance, iter_picture_units
from app.formats.monolingual.office.drawing_structure import PLACEHOLDER
from app.formats.monolingual.office.parts import OfficePackage, iter_alt_text_units
from app.formats.monolingual.text_units import Document, TextUnit
from tm.exchange.ooxml import get_relationship_id
from tm.exchange.xml import Element
from tm.records.project import ReadOptions
from tm.text.languages import LanguagePair


def open_document(data: bytes, _: LanguagePair, options: ReadOptions) -> Document:
    parts = OfficePackage(data, options)
    main_part = parts.find_main_part("presentation", "a PowerPoint file")
    return Document(_iter_units(parts, main_part), parts.save, OfficeAppearance(parts))


def _iter_units(parts: OfficePackage, main_part: str) -> Iterator[TextUnit]:
    slides = parts.find_related(main_part, "slide")
    slide_ids = [get_relationship_id(entry) for entry in parts.get_root(main_part).iterfind("{*}sldIdLst/{*}sldId")]
    names = list(dict.fromkeys(slides[link] for link in slide_ids if link in slides))
    visited_parts: set[str] = set()
    numbers = {name: number for number, name in enumerate(names, 1)}
    if parts.excludes_hidden:
        names = [name for name in names if parts.get_root(name).get("show") not in ("0", "false")]
    for name in names:
        root, section = parts.get_root(name), f"Slide {numbers[name]}"
        get_alignment = partial(_resolve_alignment, parts, name)
        yield from parts.bind_units(
            name, drawing.iter_part_units(parts, name, get_alignment=get_alignment, section=section)
        )
        yield from parts.bind_units(name, iter_picture_units(root, section))
        yield from parts.bind_units(name, iter_alt_text_units(drawing.list_shapes(parts, name)))
        yield from charts.iter_graphic_units(parts, [name], visited_parts)
        for notes_part in parts.find_related(name, "notesSlide").values():
            if notes_part not in visited_parts:
                visited_parts.add(notes_part)
                units = drawing.iter_part_units(parts, notes_part, section=section)
                yield from parts.bind_units(notes_part, units)
    layouts = sorted({*parts.find_related(name, "slideLayout").values() for name in names})
    masters = sorted({*parts.find_related(name, "slideMaster").values() for name in layouts})
    for name in layouts + masters:
        units = drawing.iter_part_units(parts, name, _is_visible, section="Slide layouts")
        yield from parts.bind_units(name, units)


def _resolve_alignment(parts: OfficePackage, slide: str, paragraph: Element) -> str:
    """Return the alignment that `paragraph` inherits from its shape, layout or master."""
    list_styles = list(paragraph.itersiblings("{*}lstStyle", preceding=True))
    for placeholder in [*s.iterfind(PLACEHOLDER) for s in paragraph.iterancestors("{*}sp")]:
        for layout in parts.find_related(slide, "slideLayout").values():
            list_styles += _iter_list_styles(parts.get_root(layout), "idx", placeholder.get("idx"))
            kind = "title" if placeholder.get("type") in ("title", "ctrTitle") else "body"
            for master in map(parts.get_root, parts.find_related(layout, "slideMaster").values()):
                list_styles += _iter_list_styles(master, "type", kind)
                list_styles += master.iterfind(f"{{*}}txStyles/{{*}}{kind}Style")
    level = next((p.get("lvl", "0") for p in paragraph.iterfind("{*}pPr")), "0")
    name = f"{{*}}lvl{int(level) + 1 if level.isdecimal() else 1}pPr[@algn]"
    return next((element.get("algn", "") for style in list_styles for element in style.iterfind(name)), "l")


def _iter_list_styles(root: Element, attribute: str, value: str | None) -> Iterator[Element]:
    """Yield the list styles of the placeholders whose `attribute` equals `value`."""
    for shape in root.iter("{*}sp"):
        if any(placeholder.get(attribute) == value for placeholder in shape.iterfind(PLACEHOLDER)):
            yield from shape.iterfind("{*}txBody/{*}lstStyle")


def _is_visible(paragraph: Element) -> bool:
    """Return False for text in a layout placeholder, which is not displayed on slides."""
    return all(s.find(PLACEHOLDER) is None for s in paragraph.iterancestors("{*}sp"))
