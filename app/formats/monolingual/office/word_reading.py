"""Parsing a Word paragraph into runs, inline objects and spans."""

import re
from collections.abc import Iterable, Mapping, Sequence

from app.formats.monolingual.inline_content import (
    PLAIN,
    CharacterFormat,
    InlineObject,
    InlineRole,
    Item,
    Run,
    Span,
    get_plain_text,
)
from app.formats.monolingual.office.parts import LocalNames, get_namespace
from app.formats.monolingual.office.word_fields import ENTRY_FIELD, TOOLTIP_SWITCH, NativeElement, parse_button_field
from app.formats.monolingual.office.word_formatting import RunFormatter
from app.formats.monolingual.office.word_revisions import MOVE_RANGES
from tm.exchange.ooxml import get_relationship_id
from tm.exchange.xml import Element, get_local_name
from tm.records.project import ReadOptions
from tm.records.segment import Note, NoteKind

CHARACTERS = {"tab": "\t", "br": "\n", "noBreakHyphen": "\u2011", "softHyphen": "\xad"}

_IGNORED_ELEMENTS = frozenset({"", "pPr", "rPr", "proofErr", "lastRenderedPageBreak"})
_SPAN_LABELS = {
    "hyperlink": "link", "sdt": "content control", "fldSimple": "field", "smartTag": "smart tag",
    "customXml": "custom XML", "dir": "direction", "bdo": "direction",
}  # fmt: skip
_CONTENT_LABELS = {
    "drawing": "picture", "pict": "picture", "AlternateContent": "shape", "object": "object",
    "footnoteReference": "footnote", "endnoteReference": "endnote", "sym": "symbol",
    "oMath": "formula", "oMathPara": "formula", "pgNum": "page number",
}  # fmt: skip
_MARKER_LABELS = {
    "bookmarkStart": "bookmark", "bookmarkEnd": "bookmark end", "br": "page break",
    "commentRangeStart": "comment", "commentRangeEnd": "comment end", "fldChar": "field",
    "commentReference": "comment mark", "del": "deletion", "moveFrom": "deletion", "ptab": "tab",
}  # fmt: skip
# Fields whose result is document text. Word computes the results of all other fields.
_TEXT_FIELD = re.compile(r"\s*(HYPERLINK|FORMTEXT|TOC|INDEX|QUOTE|REF(?!.*\\[nprw]\b))\b", re.IGNORECASE)


class ParagraphReader:
    """Parses paragraphs. `InlineObject.native` is a `NativeElement` or a list of items.
    `Span.native` is its element or, for a field, a `ButtonField` or the items before and after its text.
    """

    def __init__(
        self,
        root: Element,
        formatter: RunFormatter,
        link_targets: Mapping[str, str],
        comments: Mapping[str, Note],
        options: ReadOptions,
    ) -> None:
        self._is_version1, self._includes_hidden = options.reader_version == 1, options.include_hidden
        self._w = get_namespace(root)
        self._formatter, self._link_targets, self._comments = formatter, link_targets, comments
        # Word inserts this bookmark at the position of the last edit.
        start = next((e for e in root.iter(self._w + "bookmarkStart") if e.get(self._w + "name") == "_GoBack"), None)
        self._last_edit_id = None if start is None else start.get(self._w + "id")
        self._names = LocalNames()
        self._run_properties: dict[object, tuple[CharacterFormat, bool]] = {}
        self._style_id = ""
        self._is_text_hidden = False  # In a run without properties.
        self._style: str | None = None  # None in a table.
        self._has_deletions = next(root.iter(self._w + "del", self._w + "moveFrom"), None) is not None
        self._has_partly_deleted_field = False
        self._notes: list[Note] = []

    def read(self, group: Sequence[Element]) -> tuple[list[Item], tuple[Note, ...]]:
        """Parse the paragraphs of `group` as one, which has the style of the last."""
        w = self._w
        self._style_id, self._notes = self._formatter.get_style_id(group[-1]), []
        self._style = self._style_id if next(group[-1].iterancestors(w + "tc"), None) is None else None
        self._is_text_hidden = self._parse_run_properties(None)[1]
        changes = [*paragraph.iter(w + "del", w + "moveFrom") for paragraph in group] if self._has_deletions else []
        marks = [mark.get(w + "fldCharType") for change in changes for mark in change.iter(w + "fldChar")]
        self._has_partly_deleted_field = marks.count("begin") != marks.count("end")
        return self._parse_items([*paragraph for paragraph in group]), tuple(self._notes)

    def _parse_items(self, parent: Iterable[Element]) -> list[Item]:
        items: list[Item] = []
        self._collect_items(parent, items)
        return (
            self._group_fields(items)
            if any(self._get_field_mark(i) for i in items if not isinstance(i, Run))
            else items
        )

    def _collect_items(self, parent: Iterable[Element], items: list[Item]) -> None:
        for child in parent:
            name = self._names[child.tag]
            if name == "r":
                self._collect_run_content(child, PLAIN, self._is_text_hidden, items)
            elif name in ("ins", "moveTo"):
                start = len(items)
                self._collect_items(child, items)
                self._add_revision_note(child, get_plain_text(items[start:]), NoteKind.INSERTED)
            elif name in ("del", "moveFrom") and self._is_text_only(child):
                self._add_revision_note(child, "".join(child.itertext()), NoteKind.DELETED)
            elif name in ("del", "moveFrom") and self._is_removable(child):
                text = "".join(element.text or "" for element in child.iter(self._w + "t", self._w + "delText"))
                self._add_revision_note(child, text, NoteKind.DELETED)
            elif name in MOVE_RANGES and not self._is_version1:
                continue
            elif (choice := self._find_text_choice(child, name)) is not None:
                self._collect_items(choice, items)
            elif name in _SPAN_LABELS:
                items.append(self._parse_span(child, name))
            elif name not in _IGNORED_ELEMENTS and not name.endswith("Pr"):
                items.append(self._parse_inline_object(child, name, None))

    def _parse_run_properties(self, properties: Element | None) -> tuple[CharacterFormat, bool]:
        """Return the format of a run with `properties` in the current paragraph, and whether it is left out."""
        elements = () if properties is None else properties.iter()
        key = (self._style, self._style_id, *[(element.tag, *element.items()) for element in elements])
        if not (result := self._run_properties.get(key)):
            style = self._formatter.parse_format(properties, self._style)
            if self._is_version1:
                is_hidden = ("hidden", "vanish") in style.traits
            else:
                is_hidden = not self._includes_hidden and self._formatter.is_hidden(properties, self._style_id)
            result = self._run_properties[key] = style, is_hidden
        return result

    def _collect_run_content(self, parent: Element, style: CharacterFormat, is_hidden: bool, items: list[Item]) -> None:
        for child in parent:
            name = self._names[child.tag]
            if name == "rPr":
                style, is_hidden = self._parse_run_properties(child)
            elif name == "t" and is_hidden:
                items.append(
                    InlineObject("hidden text", InlineRole.MARKER, NativeElement(child, style), child.text or "")
                )
            elif name == "t":
                items.append(Run(child.text or "", style, child))
            elif name == "cr" or (name in CHARACTERS and not is_hidden and self._is_character(child)):
                items.append(Run(CHARACTERS.get(name, "\n"), style, child))
            elif name == "ruby":  # Ruby text is specific to the source language, so drop it.
                self._collect_items(child.iterfind("{*}rubyBase/*"), items)
            elif (choice := self._find_text_choice(child, name)) is not None:
                self._collect_run_content(choice, style, is_hidden, items)
            elif name not in _IGNORED_ELEMENTS:
                items.append(self._parse_inline_object(child, name, style))

    def _find_text_choice(self, element: Element, name: str) -> Element | None:
        """Return the first choice of alternate content if it has inline text, which then replaces `element`."""
        choice = element.find("{*}Choice") if name == "AlternateContent" and not self._is_version1 else None
        if choice is None:
            return None
        paragraph = next(element.iterancestors(self._w + "p"))
        texts = choice.iter(self._w + "t")
        return choice if any(next(t.iterancestors(self._w + "p")) is paragraph for t in texts) else None

    def _is_removable(self, deletion: Element) -> bool:
        """Return True if no note or half of a field is left behind when `deletion` is accepted."""
        names = ["footnoteReference", "endnoteReference"]
        names += ["fldChar", "delInstrText"] if self._has_partly_deleted_field else []
        return not self._is_version1 and next(deletion.iter(*[self._w + name for name in names]), None) is None

    def _get_link_role(self, tooltip: object) -> InlineRole:
        """A tooltip is a passage, so its link must occur exactly once."""
        return InlineRole.CONTENT if tooltip and not self._is_version1 else InlineRole.OPTIONAL

    def _is_character(self, element: Element) -> bool:
        return element.get(self._w + "type", "textWrapping") == "textWrapping"

    def _parse_span(self, element: Element, name: str) -> Item:
        w = self._w
        if name == "fldSimple":
            instruction = element.get(w + "instr", "").strip()
            if not _TEXT_FIELD.match(instruction):
                return InlineObject("field", InlineRole.CONTENT, NativeElement(element), instruction)
            role = self._get_link_role(
                instruction.upper().startswith("HYPERLINK") and TOOLTIP_SWITCH.search(instruction)
            )
            label = "link" if role is InlineRole.CONTENT else "field"
            return Span(label, self._parse_items(element), element, (instruction, ""), role)
        if name == "sdt":
            content = element.find(w + "sdtContent")
            if content is None or element.find(w + "sdtPr/{*}checkbox") is not None:
                return InlineObject("check box", InlineRole.CONTENT, NativeElement(element))
            return Span(_SPAN_LABELS[name], self._parse_items(content), element, role=InlineRole.CONTENT)
        url = self._link_targets.get(get_relationship_id(element)) or element.get(w + "anchor", "")
        return Span(
            _SPAN_LABELS[name],
            self._parse_items(element),
            element,
            (url, ""),
            self._get_link_role(element.get(w + "tooltip")),
        )

    def _parse_inline_object(self, element: Element, name: str, style: CharacterFormat | None) -> InlineObject:
        native, element_id = NativeElement(element, style), element.get(self._w + "id", "")
        if name == "commentReference" and element_id in self._comments:
            self._notes.append(self._comments[element_id])
        if name in _CONTENT_LABELS:
            is_text_box = next(element.iter(self._w + "p"), None) is not None
            role = InlineRole.FLOATING if _is_floating(element) else InlineRole.CONTENT
            return InlineObject(
                "text box" if is_text_box else _CONTENT_LABELS[name], role, native, has_nested_text=is_text_box
            )
        if name.startswith("move") or (name.startswith("bookmark") and element_id == self._last_edit_id):
            return InlineObject(name, InlineRole.FLOATING, native)
        return InlineObject(
            _MARKER_LABELS.get(name, name), InlineRole.MARKER, native, element.get(self._w + "name", "")
        )

    def _is_text_only(self, change: Element) -> bool:
        return all(
            get_local_name(child) in ("rPr", "t", "delText", "lastRenderedPageBreak", *CHARACTERS)
            for run in change
            for child in (run if get_local_name(run) == "r" else [run])
        )

    def _add_revision_note(self, change: Element, text: str, kind: NoteKind) -> None:
        if text.strip():
            self._notes.append(Note(text, change.get(self._w + "author", ""), kind))

    def _get_field_mark(self, item: Item) -> str:
        """Return `begin`, `separate` or `end` if `item` is a field mark, else an empty string."""
        if isinstance(item, InlineObject) and isinstance(item.native, NativeElement):
            return item.native.element.get(self._w + "fldCharType", "")
        return ""

    def _group_fields(self, items: list[Item]) -> list[Item]:
        """Merge each field's marks, instruction and result into a single item."""
        stack: list[list[Item]] = [[]]
        for item in items:
            mark = self._get_field_mark(item)
            if mark == "begin":
                stack.append([])
            stack[-1].append(item)
            if mark == "end" and len(stack) > 1:
                field = stack.pop()
                stack[-1].append(self._parse_field(field))
        while len(stack) > 1:  # The field ends in a later paragraph, e.g. a table of contents.
            head, result = self._split_field(stack.pop())
            stack[-1] += [InlineObject("field", InlineRole.MARKER, head), *result]
        return stack[0]

    def _parse_field(self, items: list[Item]) -> Item:
        head, result = self._split_field(items[:-1])
        instruction = "".join(
            item.native.element.text or ""
            for item in head
            if isinstance(item, InlineObject) and isinstance(item.native, NativeElement)
        ).strip()
        if get_plain_text(result).strip() and (match := _TEXT_FIELD.match(instruction)):
            if match[1].upper() == "HYPERLINK":
                role = self._get_link_role(TOOLTIP_SWITCH.search(instruction))
                return Span("link", result, (head, items[-1:]), (instruction, ""), role)
            return Span("field", result, (head, items[-1:]), (instruction, ""), InlineRole.CONTENT)
        if not self._is_version1 and (button := parse_button_field(items)):
            return button
        # Index and table entry fields are invisible. Reader version 1 recognises only their upper-case names.
        entry = ENTRY_FIELD.match(instruction)
        role = InlineRole.MARKER if entry and (entry[1].isupper() or not self._is_version1) else InlineRole.CONTENT
        return InlineObject("field", role, items, instruction)

    def _split_field(self, items: list[Item]) -> tuple[list[Item], list[Item]]:
        marks = [self._get_field_mark(item) for item in items]
        end = marks.index("separate") + 1 if "separate" in marks else len(items)
        return items[:end], items[end:]


def _is_floating(shape: Element) -> bool:
    """Return True if `shape` is positioned on the page instead of inline."""
    for element in shape.iter("{*}anchor", "{*}inline"):
        return get_local_name(element) == "anchor"
    return any("position:absolute" in child.get("style", "") for child in shape.iterfind("*"))
