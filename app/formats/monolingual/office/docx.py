"""Word documents."""

from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial

from app.formats.monolingual.inline_content import InlineContent, Item, Run
from app.formats.monolingual.office import charts, drawing, word_extras, word_fields
from app.formats.monolingual.office.appearance import WordAppearance
from app.formats.monolingual.office.parts import OfficePackage, get_namespace, iter_alt_text_units, set_children
from app.formats.monolingual.office.word_formatting import RunFormatter, adapt_styles
from app.formats.monolingual.office.word_reading import ParagraphReader
from app.formats.monolingual.office.word_revisions import Revisions
from app.formats.monolingual.office.word_structure import WordStructure
from app.formats.monolingual.office.word_writing import ParagraphWriter, remove_data_binding
from app.formats.monolingual.text_units import Document, TextUnit
from tm.exchange.xml import Element, get_local_name
from tm.records.project import ReadOptions
from tm.records.segment import Note
from tm.text.languages import LanguagePair


def open_document(data: bytes, _: LanguagePair, options: ReadOptions) -> Document:
    document = _WordFile(OfficePackage(data, options))
    return Document(document.iter_units(), document.save, document.appearance)


class _WordFile:
    def __init__(self, parts: OfficePackage) -> None:
        self._parts = parts
        self._main = parts.find_main_part("document", "a Word document")
        self._w = get_namespace(parts.get_root(self._main))
        self._styles_name = next(iter(parts.find_related(self._main, "styles").values()), "")
        self._styles = parts.get_root(self._styles_name) if self._styles_name else None
        numbering = next(map(parts.get_root, parts.find_related(self._main, "numbering").values()), None)
        self._structure = WordStructure(parts.get_root(self._main), self._styles, numbering)
        self.appearance = WordAppearance(parts, self._structure)
        self._comments = dict(self._read_comments())
        self._translated_shapes: dict[Element, None] = {}
        self._revisions: dict[str, Revisions] = {}  # By part name. Empty for reader version 1.
        self._revised_blank_units: list[TextUnit] = []  # Their changes are accepted without a translation.

    def iter_units(self) -> Iterator[TextUnit]:
        parts, names = self._parts, [self._main]
        for kind in ("footnotes", "endnotes", "header", "footer"):
            names += sorted(parts.find_related(self._main, kind).values())
        for name in dict.fromkeys(names):
            yield from parts.bind_units(name, self._iter_part_units(name))
        yield from word_extras.iter_numbering_units(parts, self._main, names)
        yield from charts.iter_graphic_units(parts, names, set())

    def save(self, languages: LanguagePair) -> bytes:
        for unit in self._revised_blank_units:
            unit.write(unit.content.items, languages)
        for name, revisions in self._revisions.items():
            if revisions.accept_table_changes():
                self._parts.mark_modified(name)
        for shape in self._translated_shapes:
            self._update_fallback(shape)
        if self._styles is not None and adapt_styles(self._styles, languages):
            self._parts.mark_modified(self._styles_name)
        return self._parts.save(languages)

    def _update_fallback(self, shape: Element) -> None:
        """Copy the translation to the duplicate that Word stores for readers without a newer feature."""
        w = self._w
        for choice, fallback in zip(shape.iterfind("{*}Choice"), shape.findall("{*}Fallback"), strict=False):
            if next(choice.iterchildren(w + "p", w + "tbl", w + "sdt", w + "tr"), None) is not None:
                set_children(fallback, map(deepcopy, choice))
                continue
            boxes = list(fallback.iter(w + "txbxContent"))
            for box, fallback_box in zip(choice.iter(w + "txbxContent"), boxes, strict=False):
                set_children(fallback_box, map(deepcopy, box))

    def _iter_part_units(self, name: str) -> Iterator[TextUnit]:
        w, root, options = self._w, self._parts.get_root(name), self._parts.options
        formatter = RunFormatter(root, self._styles)
        reader = ParagraphReader(root, formatter, self._parts.get_link_targets(name), self._comments, options)
        revisions = None if options.reader_version == 1 else self._revisions.setdefault(name, Revisions(root))
        containers = [*root.iter("{*}Fallback", w + "del", w + "moveFrom")]
        containers += revisions.deleted_containers if revisions else ()
        containers += self._iter_hidden_shapes(root, formatter) if self._parts.excludes_hidden else ()
        excluded_elements = {*container.iter() for container in containers}
        pictures = [picture for picture in root.iter("{*}docPr") if picture not in excluded_elements]
        canvases = [canvas for canvas in root.iter("{*}lockedCanvas") if canvas not in excluded_elements]
        paragraphs = [p for p in root.iter(w + "p") if p not in excluded_elements]
        groups = list(revisions.iter_groups(paragraphs)) if revisions else [[p] for p in paragraphs]
        structures = self._structure.iter_structures(name, root, [group[-1] for group in groups])
        frames = (frame for frame in root.iter(w + "framePr") if frame.get(w + "dropCap") == "drop")
        drop_caps = {next(frame.iterancestors(w + "p"), None) for frame in frames if _is_paragraph_property(frame)}
        for number, (group, structure) in enumerate(zip(groups, structures, strict=True), 1):
            items, notes = reader.read(group)
            if group[-1] in drop_caps:
                notes += (Note("A large initial: the first letter of the next segment"),)
            has_fields = revisions is not None and not all(isinstance(item, Run) for item in items)
            entries = word_fields.list_entries(items) if has_fields else []
            write = partial(self._write_items, group, formatter, revisions, entries)
            unit = TextUnit(str(number), InlineContent(items), write, notes, structure=structure)
            if revisions and not unit.content.source and revisions.has_changes(group):
                self._revised_blank_units += self._parts.bind_units(name, [unit])
            field_units = list(word_fields.iter_field_units(unit.key, items)) if has_fields else []
            yield unit
            yield from (u.with_callback(partial(self._record_shapes, group[-1])) for u in field_units)
        yield from _iter_canvas_units(canvases)
        yield from iter_alt_text_units(pictures)
        yield from drawing.iter_tooltip_units(pictures)
        yield from word_extras.iter_shape_and_choice_units(root, excluded_elements)

    def _iter_hidden_shapes(self, root: Element, formatter: RunFormatter) -> Iterator[Element]:
        w = self._w
        for shape in root.iter(w + "drawing", w + "pict"):
            run, paragraph = (next(shape.iterancestors(w + name), shape) for name in "rp")
            is_hidden = any(drawing.is_hidden(properties) for properties in shape.iterfind("*/{*}docPr"))
            if is_hidden or formatter.is_hidden(run.find(w + "rPr"), formatter.get_style_id(paragraph)):
                yield shape

    def _write_items(
        self,
        group: Sequence[Element],
        formatter: RunFormatter,
        revisions: Revisions | None,
        entries: Sequence[Item],
        items: list[Item],
        languages: LanguagePair,
    ) -> None:
        if entries:
            word_fields.restore_entry_order(items, entries)
        ParagraphWriter(group[-1], formatter, languages).write(items)
        if revisions:
            revisions.accept_paragraph_marks(group)
        for control in group[-1].iterancestors(self._w + "sdt"):
            remove_data_binding(control)
        self._record_shapes(group[-1])

    def _record_shapes(self, paragraph: Element) -> None:
        self._translated_shapes |= dict.fromkeys(paragraph.iterancestors("{*}AlternateContent"))

    def _read_comments(self) -> Iterator[tuple[str, Note]]:
        w = self._w
        for name in self._parts.find_related(self._main, "comments").values():
            for comment in self._parts.get_root(name).iter(w + "comment"):
                lines = ["".join(t.text or "" for t in p.iter(w + "t")) for p in comment]
                yield (comment.get(w + "id", ""), Note("\n".join(lines), comment.get(w + "author", "")))


def _is_paragraph_property(element: Element) -> bool:
    """Return False for a property in a tracked change, which the paragraph no longer has."""
    return [get_local_name(ancestor) for ancestor in element.iterancestors()][:2] == ["pPr", "p"]


def _iter_canvas_units(canvases: Sequence[Element]) -> Iterator[TextUnit]:
    """Yield the DrawingML paragraphs of `canvases`, keyed by drawing id to survive reordering."""
    id_counts: Counter[str] = Counter()
    for canvas in canvases:
        properties = next(canvas.iterancestors("{*}inline", "{*}anchor"), canvas).find("{*}docPr")
        id_counts[name := "" if properties is None else properties.get("id", "")] += 1
        for unit in drawing.iter_paragraph_units(canvas):
            yield replace(unit, key=f"canvas {name}.{id_counts[name]} {unit.key}")
