"""Serialising runs, inline objects and spans as a Word paragraph."""

import re
from collections.abc import Iterator
from copy import deepcopy

import regex
from lxml import etree

from app.formats.monolingual.inline_content import CharacterFormat, InlineObject, InlineRole, Item, Run, Span
from app.formats.monolingual.office.parts import XML_SPACE, get_namespace, set_children
from app.formats.monolingual.office.word_fields import ButtonField, NativeElement
from app.formats.monolingual.office.word_formatting import RunFormatter
from app.formats.monolingual.office.word_reading import CHARACTERS
from tm.exchange.xml import Element, get_local_name
from tm.text.languages import LanguagePair, is_right_to_left

_ELEMENTS = {character: name for name, character in CHARACTERS.items()}
_CHARACTER = re.compile(f"([{''.join(_ELEMENTS)}])")
# Word lays out the words of a right-to-left run backwards, even if they are Latin.
LEFT_TO_RIGHT = regex.compile(r"([\p{L}&&\p{bc=L}](?:[^\p{bc=R}\p{bc=AL}]*[\p{bc=L}\p{bc=EN}])?)", regex.V1)


class ParagraphWriter:
    def __init__(self, paragraph: Element, formatter: RunFormatter, languages: LanguagePair) -> None:
        self._paragraph, self._formatter, self._languages = paragraph, formatter, languages
        self._w = get_namespace(paragraph)
        self._right_to_left = is_right_to_left(languages.target)

    def write(self, items: list[Item]) -> None:
        self._replace_content(self._paragraph, items)
        if self._right_to_left or is_right_to_left(self._languages.source):
            self._formatter.set_direction(self._paragraph, self._right_to_left)

    def _replace_content(self, parent: Element, items: list[Item]) -> None:
        properties = [child for child in parent if str(child.tag).endswith("Pr")]
        set_children(parent, [*properties, *self._build_elements(items)])

    def _build_elements(self, items: list[Item]) -> Iterator[Element]:
        for item in items:
            if isinstance(item, Run) and item.native is None:
                yield from self._build_target_runs(item)
            elif isinstance(item, Run):
                yield self._wrap_in_run(item.native, item.style)
            elif isinstance(item, InlineObject):
                yield from self._build_object_elements(item)
            elif isinstance(item.native, ButtonField):
                yield from self._build_button_elements(item.native, item.items)
            elif isinstance(item.native, tuple) and item.role is InlineRole.CONTENT:
                yield from self._build_elements([*item.native[0], *item.items, *item.native[1]])
            elif isinstance(item.native, tuple):
                # Copy the elements so that a link can occur more than once.
                before, after = ([deepcopy(e) for e in self._build_elements(i)] for i in item.native)
                yield from (*before, *self._build_elements(item.items), *after)
            else:
                yield self._build_span(item)

    def _build_object_elements(self, item: InlineObject) -> Iterator[Element]:
        if not isinstance(native := item.native, NativeElement):
            yield from self._build_elements(item.native)
        else:
            yield (native.element if native.style is None else self._wrap_in_run(native.element, native.style))

    def _build_button_elements(self, field: ButtonField, prompt: list[Item]) -> Iterator[Element]:
        yield from self._build_elements(field.head)
        for item in prompt:
            if isinstance(item, Run):
                element = self._paragraph.makeelement(self._w + "instrText", {XML_SPACE: "preserve"})
                element.text = item.text.replace("\n", " ")  # Word shows an error for a prompt of several lines.
                yield self._wrap_in_run(element, item.style)
            else:
                yield from self._build_elements([item])
        yield from self._build_elements(field.tail)

    def _build_span(self, span: Span) -> Element:
        original: Element = span.native
        if span.label == "link" and span.role is InlineRole.CONTENT:  # The tooltip's unit writes to `original`.
            self._replace_content(original, span.items)
            return original
        element = original.makeelement(original.tag, dict(original.attrib))
        element.extend([deepcopy(c) for c in original if get_local_name(c).endswith("Pr")])
        container = etree.SubElement(element, self._w + "sdtContent") if get_local_name(original) == "sdt" else element
        container.extend(list(self._build_elements(span.items)))
        if container is not element:
            remove_data_binding(element)
        return element

    def _wrap_in_run(self, content: Element, style: CharacterFormat) -> Element:
        run = self._paragraph.makeelement(self._w + "r")
        if style.native is not None:
            run.append(properties := deepcopy(style.native))
            etree.strip_elements(properties, self._w + "rPrChange")
        run.append(content)
        return run

    def _build_target_runs(self, item: Run) -> Iterator[Element]:
        w = self._w
        chunks = LEFT_TO_RIGHT.split(item.text) if self._right_to_left else [item.text]
        for index, text in enumerate(chunks):
            if not text:
                continue
            right_to_left = self._right_to_left and index % 2 == 0
            run = self._formatter.build_run(item.style, self._languages.target, right_to_left, text)
            first_piece, *pieces = _CHARACTER.split(text)
            if first_piece:
                run[1].text = first_piece
            else:
                del run[1]
            for piece in pieces:
                if piece in _ELEMENTS:
                    etree.SubElement(run, w + _ELEMENTS[piece])
                elif piece:
                    etree.SubElement(run, w + "t", {XML_SPACE: "preserve"}).text = piece
            yield run


def remove_data_binding(control: Element) -> None:
    """Unbind `control`, which Word would otherwise refill with the source text on opening."""
    for binding in control.findall("{*}sdtPr/{*}dataBinding"):
        if (properties := binding.getparent()) is not None:
            properties.remove(binding)
