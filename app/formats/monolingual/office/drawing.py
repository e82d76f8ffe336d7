"""DrawingML text: slides, and the shapes, charts and diagrams of all three Office formats."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import chain

from lxml import etree

from app.formats.base import UnwritableTargetError
from app.formats.monolingual.inline_content import (
    PLAIN,
    CharacterFormat,
    InlineContent,
    InlineObject,
    InlineRole,
    Item,
    Run,
    get_plain_text,
)
from app.formats.monolingual.office.drawing_structure import DrawingStructure
from app.formats.monolingual.office.parts import (
    OfficePackage,
    build_signature,
    get_namespace,
    make_plain_unit,
    set_children,
)
from app.formats.monolingual.text_units import TextUnit
from tm.exchange.ooxml import get_relationship_id
from tm.exchange.xml import Element, get_local_name
from tm.text.languages import LanguagePair, is_right_to_left
from tm.text.tagged import TaggedText

_TRAIT_NAMES = {
    "b": "bold", "i": "italic", "u": "underline", "baseline": "position", "cap": "capitals",
    "sz": "size", "spc": "spacing", "solidFill": "colour", "latin": "font", "ea": "font",
    "cs": "font", "hlinkClick": "link",
}  # fmt: skip
_IGNORED_PROPERTIES = frozenset(
    {"lang", "altLang", "dirty", "err", "noProof", "smtClean", "smtId", "bmk", "kern", "kumimoji",
     "normalizeH", "rtl", "extLst", ""}
)  # fmt: skip
_OFF_VALUES = frozenset({"0", "false", "none", "noStrike"})
_MIRRORED_ALIGNMENTS = {"l": "r", "r": "l"}
_LINK_TAGS = ("{*}hlinkClick", "{*}hlinkHover", "{*}hlinkMouseOver")


def iter_graphic_units(parts: OfficePackage, names: Iterable[str], visited_parts: set[str]) -> Iterator[TextUnit]:
    """Yield the units of drawings referenced by `names`, skipping `visited_parts`."""
    kinds = ("drawing", "chart", "chartUserShapes", "diagramData")
    for owner in names:
        for name in sorted(parts.find_related(owner, *kinds).values()):
            if name not in visited_parts:
                visited_parts.add(name)
                units = iter_part_units(parts, name)
                if (cache_part := _find_diagram_cache(parts, owner, name)) is not None:
                    units = _link_copies(
                        units, parts.bind_units(cache_part, iter_paragraph_units(parts.get_root(cache_part)))
                    )
                yield from parts.bind_units(name, units)
                root = parts.get_root(name)
                series_names = [*root.iterfind(".//{*}tx/{*}v"), *root.iterfind(".//{*}trendline/{*}name")]
                yield from parts.bind_units(name, iter_chart_label_units("series", series_names))
                yield from iter_graphic_units(parts, [name], visited_parts)


def iter_chart_label_units(key_prefix: str, elements: Sequence[Element]) -> Iterator[TextUnit]:
    """Yield a unit for each of `elements`, which hold labels that are typed into a chart instead of its cells."""
    for number, element in enumerate(elements, 1):
        set_text = partial(setattr, element, "text")
        yield make_plain_unit(f"{key_prefix} {number}", element.text or "", set_text, "Label in a chart")


def iter_part_units(
    parts: OfficePackage,
    name: str,
    predicate: Callable[[Element], bool] = lambda _: True,
    get_alignment: Callable[[Element], str] = lambda _: "",
    section: str = "",
) -> Iterator[TextUnit]:
    """Yield the displayed paragraphs of part `name` that satisfy `predicate`, then their tooltips."""
    root = parts.get_root(name)
    if parts.options.reader_version == 1:
        return iter_paragraph_units(root, predicate, get_alignment, section)
    excluded_elements = _find_excluded_elements(parts, root)
    paragraphs = [p for p in root.iter("{*}p") if p not in excluded_elements and predicate(p)]
    units = iter_paragraph_units(root, set(paragraphs).__contains__, get_alignment, section, _write_linked_items)
    return chain(units, iter_tooltip_units([*paragraphs, *list_shapes(parts, name)]))


def list_shapes(parts: OfficePackage, name: str) -> list[Element]:
    """Return the non-visual properties of the displayed shapes in part `name`."""
    root = parts.get_root(name)
    excluded_elements = set() if parts.options.reader_version == 1 else _find_excluded_elements(parts, root)
    return [properties for properties in root.iter("{*}cNvPr") if properties not in excluded_elements]


def is_hidden(properties: Element) -> bool:
    return properties.get("hidden") in ("1", "true")


def iter_tooltip_units(owners: Sequence[Element]) -> Iterator[TextUnit]:
    """Return the units of the links in `owners`. Links with the same target and tooltip share one.

    The keys are assigned at once and the links found later, because writing a paragraph replaces its links.
    """
    keys: dict[tuple[str, str], str] = {}
    target_counts: Counter[str] = Counter()
    for number, owner in enumerate(owners):
        for target, tooltip in _group_links(owner):
            name = f"tooltip {owner.get('id') or number} {target}"
            target_counts[name] += 1
            keys[f"{number} {target}", tooltip] = f"{name}.{target_counts[name]}"

    def iter_units() -> Iterator[TextUnit]:
        for number, owner in enumerate(owners if keys else ()):
            for (target, tooltip), links in _group_links(owner).items():
                key = keys[f"{number} {target}", tooltip]
                yield make_plain_unit(key, tooltip, partial(_write_tooltip, links), "Tooltip of a link")

    return iter_units()


def _group_links(owner: Element) -> dict[tuple[str, str], list[Element]]:
    """Return the links in `owner` that have a tooltip, by target and tooltip."""
    groups: dict[tuple[str, str], list[Element]] = {}
    for link in owner.iter(*_LINK_TAGS):
        if tooltip := link.get("tooltip", "").strip():
            target = f"{get_local_name(link)} {get_relationship_id(link)}{link.get('action', '')}"
            groups.setdefault((target, tooltip), []).append(link)
    return groups


def _write_tooltip(links: Iterable[Element], text: str) -> None:
    for link in links:
        link.set("tooltip", text)


def _find_excluded_elements(parts: OfficePackage, root: Element) -> set[Element]:
    """Return the paragraphs and shape properties in fallbacks and, unless they are included, hidden shapes."""
    containers = list(root.iter("{*}Fallback"))
    for properties in filter(is_hidden, root.iter("{*}cNvPr")) if parts.excludes_hidden else ():
        containers += list(properties.iterancestors())[1:2]
    return {*container.iter("{*}p", "{*}cNvPr") for container in containers}


def _write_linked_items(
    paragraph: Element, get_alignment: Callable[[Element], str], items: list[Item], languages: LanguagePair
) -> None:
    """Write `paragraph` and its duplicate in a fallback. Raise if a link with a tooltip is omitted."""
    links, duplicate = _group_links(paragraph).keys(), _find_duplicate(paragraph)
    _write_items(paragraph, get_alignment, items, languages)
    if links != _group_links(paragraph).keys():
        raise UnwritableTargetError("the tag for the link with a tooltip is missing")
    if duplicate is not None:
        set_children(duplicate, map(deepcopy, paragraph.iterchildren(get_namespace(paragraph) + "*")))


def _find_duplicate(paragraph: Element) -> Element | None:
    """Return the paragraph with the same text in the fallback of the choice that contains `paragraph`."""
    choice, text_tag = next(paragraph.iterancestors("{*}Choice"), None), get_namespace(paragraph) + "t"
    fallbacks = () if choice is None else choice.itersiblings("{*}Fallback")
    candidates = (*fallback.iter(str(paragraph.tag)) for fallback in fallbacks)
    return next((p for p in candidates if "".join(p.itertext(text_tag)) == "".join(paragraph.itertext(text_tag))), None)


def iter_paragraph_units(
    root: Element,
    predicate: Callable[[Element], bool] = lambda _: True,
    get_alignment: Callable[[Element], str] = lambda _: "",
    section: str = "",
    write_items: Callable[[Element, Callable[[Element], str], list[Item], LanguagePair], None] | None = None,
) -> Iterator[TextUnit]:
    structures = DrawingStructure(root, section)
    for number, paragraph in enumerate(list(root.iter("{*}p")), 1):
        if "drawingml" in get_namespace(paragraph) and predicate(paragraph):
            write = partial(write_items or _write_items, paragraph, get_alignment)
            content = InlineContent(list(_iter_items(paragraph)))
            yield TextUnit(str(number), content, write, structure=structures.describe_paragraph(paragraph))


def _find_diagram_cache(parts: OfficePackage, owner: str, name: str) -> str | None:
    """Return the part that duplicates a SmartArt diagram and its text as shapes, if any."""
    link = parts.get_root(name).find(".//{*}dataModelExt")
    return None if link is None else parts.find_related(owner, "diagramDrawing").get(link.get("relId", ""))


def _link_copies(units: Iterable[TextUnit], copies: Iterable[TextUnit]) -> Iterator[TextUnit]:
    copies_by_text: dict[str, list[TextUnit]] = {}
    for copy in copies:
        copies_by_text.setdefault(copy.content.source.plain, []).append(copy)
    for unit in units:
        if unit.content.source and (matches := copies_by_text.get(unit.content.source.plain)):
            yield replace(unit, write=partial(_write_with_copy, unit, matches.pop(0)))
        else:
            yield unit


def _write_with_copy(unit: TextUnit, copy: TextUnit, items: list[Item], languages: LanguagePair) -> None:
    unit.write(items, languages)
    # Office regenerates the copy when the diagram is next edited, so plain text is enough.
    copy.write(copy.content.build_paragraph(TaggedText.of(get_plain_text(items))), languages)


def _iter_items(paragraph: Element) -> Iterator[Item]:
    for child in paragraph:
        name = get_local_name(child)
        if name in ("r", "br"):
            text = "\n" if name == "br" else child.findtext("{*}t", "")
            yield Run(text, _parse_format(child.find("{*}rPr")), child)
        elif name == "fld":
            yield InlineObject("field", InlineRole.CONTENT, child, child.get("type", ""))
        elif name not in ("pPr", "endParaRPr", ""):
            yield InlineObject("formula", InlineRole.CONTENT, child)


def _parse_format(properties: Element | None) -> CharacterFormat:
    if properties is None:
        return PLAIN
    values = [*properties.items()]
    values += [(get_local_name(c), build_signature(c, ("panose", "pitchFamily", "charset"))) for c in properties]
    traits = frozenset(
        (f"no {_TRAIT_NAMES.get(name, name)}" if value in _OFF_VALUES else _TRAIT_NAMES.get(name, name), value)
        for name, value in values
        if name not in _IGNORED_PROPERTIES and not (value == "0" and name in ("baseline", "spc"))
    )
    return CharacterFormat(traits, properties)


def _write_items(
    paragraph: Element, get_alignment: Callable[[Element], str], items: list[Item], languages: LanguagePair
) -> None:
    a = get_namespace(paragraph)
    content: list[Element] = []
    for item in items:
        if isinstance(item, Run) and item.native is None:
            content += _build_runs(paragraph, item, languages.target)
        else:
            content.append(item.native)
    set_children(paragraph, paragraph.findall(a + "pPr") + content + paragraph.findall(a + "endParaRPr"))
    right_to_left = is_right_to_left(languages.target)
    if right_to_left or is_right_to_left(languages.source):
        if (properties := paragraph.find(a + "pPr")) is None:
            paragraph.insert(0, properties := paragraph.makeelement(a + "pPr"))
        # Unlike in Word, this alignment is physical: it does not follow text direction.
        alignment = properties.get("algn") or get_alignment(paragraph)
        if alignment in _MIRRORED_ALIGNMENTS and right_to_left != is_right_to_left(languages.source):
            properties.set("algn", _MIRRORED_ALIGNMENTS[alignment])
        properties.set("rtl", str(int(right_to_left)))


def _build_runs(paragraph: Element, run: Run, language: str) -> Iterator[Element]:
    a = get_namespace(paragraph)
    original = run.style.native
    properties = paragraph.makeelement(a + "rPr") if original is None else deepcopy(original)
    properties.attrib.pop("err", "")
    if language:
        properties.set("lang", language)
    for index, line in enumerate(run.text.split("\n")):
        if index:
            (element := paragraph.makeelement(a + "br")).append(deepcopy(properties))
            yield element
        if line:
            (element := paragraph.makeelement(a + "r")).append(deepcopy(properties))
            etree.SubElement(element, a + "t").text = line
            yield element
