"""Conversion of tagged text to and from XML or HTML. Codes are sent as numbered placeholders."""

import html
import re
from dataclasses import dataclass

from tm.text.tagged import Code, CodeKind, Part, TaggedText

_ENTITY = re.compile(r"&#?\w{1,32};")
_ID = re.compile(r"""\bid\s*=\s*["'“”„«» ]*(\d{1,9})""", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Markup:
    """The placeholder element names. An element's id is the index of its code in the source."""

    pair: str
    single: str
    line_break: str
    root: str = ""

    def write(self, source: TaggedText) -> str:
        close_indexes = _find_nested_pairs(source.codes)
        closing_indexes = set(close_indexes.values())
        pieces = []
        index = 0
        for part in source.parts:
            if isinstance(part, str):
                pieces.append(html.escape(part, quote=False))
                continue
            if index in close_indexes:
                pieces.append(f'<{self.pair} id="{index}">')
            elif index in closing_indexes:
                pieces.append(f"</{self.pair}>")
            else:
                name = self.line_break if part.data.isspace() else self.single
                pieces.append(f'<{name} id="{index}"/>')
            index += 1
        text = "".join(pieces)
        return f"<{self.root}>{text}</{self.root}>" if self.root else text

    def read(self, reply: str, source: TaggedText) -> TaggedText:
        """Parse `reply`, which may be ill-formed and may omit or repeat codes of `source`."""
        codes = source.codes
        close_indexes = _find_nested_pairs(codes)
        names = "|".join(filter(None, (self.pair, self.single, self.line_break, self.root)))
        tag_pattern = re.compile(rf"<(/?)({names})((?:\s[^<>]*|/)?)>", re.IGNORECASE)
        parts: list[Part] = []
        close_stack: list[Part] = []  # The closing code of each open element.
        offset = 0
        for tag in tag_pattern.finditer(reply):
            parts.append(_unescape_entities(reply[offset : tag.start()]))
            offset = tag.end()
            is_pair = tag[2].lower() == self.pair
            if tag[1]:
                parts.append(close_stack.pop() if is_pair and close_stack else "")
                continue
            id_match = _ID.search(tag[3])
            index = int(id_match[1]) if id_match else len(codes)
            parts.append(codes[index] if index < len(codes) else "")
            if is_pair and not tag[3].endswith("/"):
                close_stack.append(codes[close_indexes[index]] if index in close_indexes else "")
        return TaggedText.from_parts([*parts, _unescape_entities(reply[offset:])])


XML = Markup("g", "x", "x")
HTML = Markup("span", "img", "br")


def _find_nested_pairs(codes: tuple[Code, ...]) -> dict[int, int]:
    """Map opening to closing indexes of nested pairs. Other codes are sent as empty elements."""
    close_indexes = {}
    open_stack: list[int] = []
    for index, code in enumerate(codes):
        if code.kind is CodeKind.OPEN:
            open_stack.append(index)
        elif code.kind is CodeKind.CLOSE and open_stack and codes[open_stack[-1]].id == code.id:
            close_indexes[open_stack.pop()] = index
    return close_indexes


def _unescape_entities(text: str) -> str:
    """Unescape only complete references, so that `&copy=1` in a URL stays unchanged."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
