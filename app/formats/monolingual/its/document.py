"""The text units of an XML file, by its ITS data categories."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import override

from app.formats.blocks import Picture
from app.formats.monolingual.appearance import Appearance, make_fixed_content
from app.formats.monolingual.html_structure import BlockTracker
from app.formats.monolingual.inline_content import (
    InlineContent,
    InlineObject,
    InlineRole,
    Item,
    Run,
    Span,
    get_plain_text,
    validate_xml_text,
)
from app.formats.monolingual.its.dita import build_dita_categories, get_dita_name
from app.formats.monolingual.its.rule_sources import complete_rules
from app.formats.monolingual.its.rules import ITS, Categories, apply_rules, parse_rules
from app.formats.monolingual.its.source_tree import Leaf, Node, SourceTree
from app.formats.monolingual.markup import check_subflow_depth, get_tag_label, number_nested_units, serialise_items
from app.formats.monolingual.spliced_text import TextRange
from app.formats.monolingual.text_units import Document, TextUnit
from app.formats.patch import escape_text, quote_attribute
from app.formats.structure import BlockKind, Structure
from tm.exchange.xml import XML_LANG, Element, get_local_name
from tm.records.project import ReadOptions
from tm.records.segment import Note
from tm.text.languages import LanguagePair, get_primary_language, is_right_to_left

# The HTML equivalents of DITA and DocBook elements, for the preview.
_HTML_TAGS = {
    "steps": "ol", "substeps": "ol", "orderedlist": "ol", "procedure": "ol", "sl": "ul", "choices": "ul",
    "steps-unordered": "ul", "itemizedlist": "ul", "step": "li", "substep": "li", "sli": "li", "choice": "li",
    "listitem": "li", "simpletable": "table", "choicetable": "table", "properties": "table", "informaltable": "table",
    "row": "tr", "strow": "tr", "sthead": "tr", "chrow": "tr", "chhead": "tr", "property": "tr", "prophead": "tr",
    "entry": "td", "stentry": "td", "choption": "td", "chdesc": "td", "choptionhd": "td", "chdeschd": "td",
    "proptype": "td", "propvalue": "td", "propdesc": "td", "proptypehd": "td", "propvaluehd": "td", "propdeschd": "td",
    "lq": "blockquote", "codeblock": "pre", "screen": "pre", "programlisting": "pre", "msgblock": "pre",
}  # fmt: skip
_TITLES = frozenset({"title", "glossterm", "mainbooktitle"})
_CAPTIONED = frozenset({"fig", "figure", "table"})
_LABELS = {"image": "picture", "xref": "link", "ulink": "link", "emphasis": "italic", "uicontrol": "bold"}
_FOOTNOTES = frozenset({"fn", "footnote"})
_INVISIBLE = frozenset({"indexterm", "draft-comment", "required-cleanup", "data", "sort-as", "remark"})


def open_xml(data: bytes, languages: LanguagePair, options: ReadOptions) -> Document:
    tree = SourceTree(data)
    rule_sets = options.its_rules or complete_rules(tree.root.element, (), is_supplied=False)
    return _XmlFile(tree, Categories(), rule_sets, languages, get_local_name).to_document()


def open_dita(data: bytes, languages: LanguagePair, options: ReadOptions) -> Document:
    tree = SourceTree(data)
    categories = build_dita_categories(tree.root.element)
    return _XmlFile(tree, categories, options.its_rules, languages, get_dita_name, is_dita=True).to_document()


@dataclass(frozen=True, slots=True)
class _Context:
    """The values that an element inherits."""

    translate: bool = True
    is_in_locale: bool = True
    preserves_space: bool = False
    note: str = ""
    heading_level: int = 0
    subflow_depth: int = 0
    structure: Structure | None = None  # Overrides that of the enclosing blocks.

    @property
    def is_translated(self) -> bool:
        return self.translate and self.is_in_locale


class _XmlAppearance(Appearance):
    @override
    def find_picture(self, key: str, item: InlineObject | Span) -> Picture | None:
        address = re.search(r"""\s(?:href|fileref|src)=["']([^"']*)""", "".join(item.data))
        return Picture(re.split(r"[/\\]", address[1])[-1] if address else "") if item.label == "picture" else None


class _XmlFile:
    def __init__(
        self,
        tree: SourceTree,
        categories: Categories,
        rule_sets: Sequence[str],
        languages: LanguagePair,
        get_name: Callable[[Element], str],
        is_dita: bool = False,
    ) -> None:
        self._tree, self._categories, self._get_name, self._is_dita = tree, categories, get_name, is_dita
        apply_rules(categories, tree.root.element, (parse_rules(text.encode()) for text in rule_sets), languages.target)
        self._newline = "\r\n" if "\r\n" in tree.text else "\n"
        self._blocks = BlockTracker()
        self._language_nodes: list[Node] = []  # Translatable elements that declare a language.

    def to_document(self) -> Document:
        root = self._tree.root
        return Document(
            self._iter_block_units(root, "", self._inherit_context(root, _Context())), self._save, _XmlAppearance()
        )

    def _save(self, languages: LanguagePair) -> bytes:
        root, is_rtl = self._tree.root, is_right_to_left(languages.target)
        for node in self._language_nodes if languages.target and not self._categories.selects_by_language else ():
            language = get_primary_language(node.element.get(XML_LANG, "").lower())
            is_translated = self._tree.has_splices(node.start, node.end)
            if node is not root and is_translated and language == get_primary_language(languages.source):
                self._set_attribute(node, XML_LANG, languages.target)
        if languages.target and not self._categories.selects_by_language:
            # Only DITA's schemas are known to allow these attributes on the root.
            is_topic = self._is_dita and get_local_name(root.element) != "dita"
            self._set_attribute(root, XML_LANG, languages.target, "xml:lang" * is_topic)
            direction_key, new_name = ("dir", "dir" * (is_topic and is_rtl)) if self._is_dita else (f"{ITS}dir", "")
            self._set_attribute(root, direction_key, "rtl" if is_rtl else "ltr", new_name)
        return str(self._tree).encode(self._tree.encoding, "xmlcharrefreplace")

    def _set_attribute(self, node: Node, key: str, value: str, new_name: str = "") -> None:
        """Set the attribute `key`. If it is absent, add it only if it has a `new_name`."""
        if node.element.get(key) is not None and (span := self._tree.locate_attribute(node, key)):
            self._tree.splice(*span, quote_attribute(value))
        elif new_name:
            self._tree.splice(node.content_start - 1, node.content_start - 1, f" {new_name}={quote_attribute(value)}")

    def _inherit_context(self, node: Node, parent: _Context) -> _Context:
        element, categories = node.element, self._categories
        context = _Context(
            categories.translate.get(element, parent.translate),
            categories.is_in_locale.get(element, parent.is_in_locale),
            categories.preserves_space.get(element, parent.preserves_space),
            categories.notes.get(element, parent.note),
            parent.heading_level,
            parent.subflow_depth,
            parent.structure,
        )
        if context.is_translated and element.get(XML_LANG):
            self._language_nodes.append(node)
        return context

    def _iter_block_units(self, node: Node, key: str, context: _Context) -> Iterator[TextUnit]:
        """Yield the units in `node`. A key is the path of block indexes, which no translation changes."""
        name = self._get_name(node.element)
        tag = self._get_html_tag(node, name, context)
        if any(isinstance(child, Node) and self._get_name(child.element) in _TITLES for child in node.children):
            context = replace(context, heading_level=context.heading_level + 1)
        self._blocks.open_tag(tag, {})
        yield from number_nested_units(f"{key}/", self._iter_attribute_units(node, context))
        if tag == "pre" and not context.is_translated:
            code = make_fixed_content("text", text="".join(map(str, node.element.itertext())))
            yield TextUnit(f"{key}/", code, lambda items, languages: None, structure=Structure(BlockKind.CODE))
        inline: list[Node | Leaf] = []
        block_count, within_text = 0, self._categories.within_text
        for child in node.children:
            # A target must add no text to a protected element, so its translatable children stand alone.
            if isinstance(child, Leaf) or (context.is_translated and within_text.get(child.element, "no") != "no"):
                inline.append(child)
                continue
            yield from self._iter_paragraph_units(node, inline, f"{key}/{block_count}", context)
            block_count, inline = block_count + 1, []
            yield from self._iter_block_units(child, f"{key}/{block_count}", self._inherit_context(child, context))
        yield from self._iter_paragraph_units(node, inline, f"{key}/{block_count}", context)
        self._blocks.close_tag(tag)

    def _get_html_tag(self, node: Node, name: str, context: _Context) -> str:
        if name not in _TITLES:
            return _HTML_TAGS.get(name, name) if name not in ("header", "footer", "label", "option") else ""
        parent = node.element.getparent()
        is_caption = parent is not None and self._get_name(parent) in _CAPTIONED
        return "caption" if is_caption else f"h{min(max(context.heading_level, 1), 6)}"

    def _iter_paragraph_units(
        self, parent: Node, children: list[Node | Leaf], key: str, context: _Context
    ) -> Iterator[TextUnit]:
        if not context.is_translated or all(
            isinstance(c, Leaf) and c.kind == "text" and self._tree.text[c.start : c.end].isspace() for c in children
        ):
            return
        nested: list[Iterator[TextUnit]] = []
        notes = [context.note]
        items = self._read_items(children, context, nested, notes)
        content = InlineContent(items, has_movable_tags=True)
        if content.source or any(isinstance(item, InlineObject) and item.label == "picture" for item in items):
            structure = self._blocks.take_structure()
            if identifier := self._categories.identifiers.get(parent.element):
                structure = Structure(BlockKind.KEY, name=identifier, cells=structure.cells)
            write = partial(self._write_paragraph, children)
            remarks = tuple(Note(" ".join(note.split())) for note in dict.fromkeys(notes) if note.strip())
            yield TextUnit(key, content, write, remarks, parent.element.sourceline, context.structure or structure)
        yield from number_nested_units(key, (*units for units in nested))

    def _read_items(
        self, children: list[Node | Leaf], context: _Context, nested: list[Iterator[TextUnit]], notes: list[str]
    ) -> list[Item]:
        """Return the items of `children`, and add the units and notes in their elements to `nested` and `notes`."""
        items: list[Item] = []
        for child in children:
            if isinstance(child, Node):
                items.append(self._read_element(child, self._inherit_context(child, context), nested, notes))
                continue
            markup = self._tree.text[child.start : child.end]
            if child.kind == "comment":
                items.append(InlineObject("comment", InlineRole.MARKER, markup, markup))
            elif child.kind == "cdata":
                items.append(Run(re.sub(r"\r\n?", "\n", markup[len("<![CDATA[") : -len("]]>")]), native=markup))
            else:
                items += self._tree.iter_text_items(child.start, child.end, context.preserves_space)
        return items

    def _read_element(
        self, node: Node, context: _Context, nested: list[Iterator[TextUnit]], notes: list[str]
    ) -> InlineObject | Span:
        name, tree = self._get_name(node.element), self._tree
        label, whole = _LABELS.get(name) or get_tag_label(name), TextRange(tree, node.start, node.end)
        if self._categories.within_text.get(node.element) != "yes" or not context.is_translated:
            check_subflow_depth(context.subflow_depth + 1, node.element.sourceline)
            kind = BlockKind.FOOTNOTE if name in _FOOTNOTES else BlockKind.ALT_TEXT if name == "alt" else None
            structure = Structure(kind or BlockKind.LABEL) if kind or name in _INVISIBLE else context.structure
            inner_context = replace(context, subflow_depth=context.subflow_depth + 1, structure=structure)
            nested.append(self._iter_block_units(node, "", inner_context))
            role = InlineRole.MARKER if name in _INVISIBLE else InlineRole.CONTENT
            return InlineObject(label, role, whole, tree.text[node.start : node.end])
        notes.append(context.note)
        attribute_units = list(self._iter_attribute_units(node, context))
        nested.append(iter(attribute_units))
        items = self._read_items(node.children, context, nested, notes)
        if not get_plain_text(items).strip():
            role = InlineRole.OPTIONAL if name == "br" else InlineRole.CONTENT
            return InlineObject(label, role, whole, tree.text[node.start : node.end])
        tags = TextRange(tree, node.start, node.content_start), TextRange(tree, node.content_end, node.end)
        has_id = any(str(key).rpartition("}")[2] == "id" for key in node.element.keys())  # noqa: SIM118
        role = InlineRole.CONTENT if has_id or attribute_units else InlineRole.OPTIONAL
        return Span(label, items, tags, (str(tags[0]), str(tags[1])), role)

    def _write_paragraph(self, children: list[Node | Leaf], items: list[Item], _: LanguagePair) -> None:
        validate_xml_text(get_plain_text(items))
        has_cdata = any(isinstance(child, Leaf) and child.kind == "cdata" for child in children)
        serialise = partial(serialise_items, items, partial(self._escape_text, has_cdata))
        self._tree.splice(children[0].start, children[-1].end, serialise)

    def _escape_text(self, prefers_cdata: bool, text: str) -> str:
        encoding = self._tree.encoding
        is_cdata = prefers_cdata and "]]>" not in text and text.encode(encoding, "ignore").decode(encoding) == text
        return (f"<![CDATA[{text}]]>" if is_cdata else escape_text(text)).replace("\n", self._newline)

    def _iter_attribute_units(self, node: Node, context: _Context) -> Iterator[TextUnit]:
        element, categories = node.element, self._categories
        for key in map(str, element.keys()):
            is_in_locale = categories.is_in_locale.get((element, key), context.is_in_locale)
            if (
                categories.translate.get((element, key))
                and is_in_locale
                and (span := self._tree.locate_attribute(node, key))
            ):
                name = key.rpartition("}")[2]
                content = InlineContent(list(self._tree.iter_text_items(span[0] + 1, span[1] - 1, False)))
                notes = (f"The {name} of <{get_local_name(element)}>", categories.notes.get((element, key), "").strip())
                kind = BlockKind.ALT_TEXT if name == "alt" else BlockKind.LABEL
                write, structure = (
                    partial(self._write_attribute, *span),
                    Structure(kind, cells=self._blocks.get_cells()),
                )
                yield TextUnit("", content, write, tuple(map(Note, filter(None, notes))), element.sourceline, structure)

    def _write_attribute(self, start: int, end: int, items: list[Item], _: LanguagePair) -> None:
        self._tree.splice(
            start, end, '"' + serialise_items(items, lambda t: quote_attribute(validate_xml_text(t))[1:-1]) + '"'
        )
