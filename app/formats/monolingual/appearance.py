"""How the inline items of a paragraph are displayed."""

import re
from collections.abc import Iterator, Sequence

from app.formats.blocks import Block, CodeStyle, Picture, iter_pair_spans
from app.formats.formatting import NO_FORMATTING, Formatting, parse_formatting
from app.formats.monolingual.inline_content import (
    CharacterFormat,
    InlineContent,
    InlineObject,
    InlineRole,
    Item,
    Run,
    Span,
)
from app.formats.structure import Structure
from tm.decoding import unescape_html

_PICTURE_ADDRESS = re.compile(r"""\ssrc\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))|\]\(<?([^\s>)]*)""", re.IGNORECASE)
# The values of a `position` trait in Word and Excel, OpenDocument, and PowerPoint.
_LOWERED_POSITION = re.compile(r"subscript|^text-position(sub|-)|^-")
_BASELINE_POSITION = re.compile(r"^text-position0|^position")
_LITERAL_LABELS = frozenset({"code", "text", "placeholder", "link"})


class Appearance:
    """Interprets the items of text markup. Office formats override its methods."""

    def build_block(self, key: str, structure: Structure, content: InlineContent) -> Block:
        """Return the block of the text unit `key`. It has no key unless `content` has a source."""
        base_formatting = self.get_formatting(content.base_style)
        for span in content.enclosing_spans:
            base_formatting |= parse_formatting(span.label, span.data[0][:500])
        spans = {code_id: (start, end) for code_id, start, end in iter_pair_spans(content.source)}
        codes = {}
        for code_id, (item, style) in enumerate(content.tags, 1):
            formatting = self.get_formatting(style) & ~base_formatting if code_id in spans else NO_FORMATTING
            if isinstance(item, Span):
                formatting |= parse_formatting(item.label, item.data[0][:500])
            codes[code_id] = CodeStyle(
                formatting,
                *spans.get(code_id, (0, 0)),
                is_exclusive=item is None,
                is_repeatable=item is None or (item.role is InlineRole.OPTIONAL and not item.has_nested_text),
                picture=self.find_picture(key, item) if item else None,
                text=self.get_text(item) if isinstance(item, InlineObject) else "",
            )
        tagged_items = {id(item) for item, _ in content.tags}
        items = [item for item in _iter_objects(content.items) if id(item) not in tagged_items]
        pictures = tuple(filter(None, (self.find_picture(key, item) for item in items)))
        if content.source:
            return Block(key, structure, base_formatting, codes, pictures)
        text = "".join(self.get_text(item) for item in items if isinstance(item, InlineObject))
        return Block("", structure, pictures=pictures, text=text.strip("\n"))

    def get_formatting(self, style: CharacterFormat) -> Formatting:
        """Return the formatting in the traits of `style`, applied over that of its named styles."""
        formatting = self.get_inherited_formatting(style)
        for name, value in style.traits:
            if name.startswith("no "):
                formatting &= ~parse_formatting(name.removeprefix("no "))
            elif name != "position":
                formatting |= parse_formatting(name)
            elif not _BASELINE_POSITION.search(value):
                formatting |= Formatting.SUBSCRIPT if _LOWERED_POSITION.search(value) else Formatting.SUPERSCRIPT
        return formatting

    def get_inherited_formatting(self, style: CharacterFormat) -> Formatting:
        return NO_FORMATTING

    def find_picture(self, key: str, item: InlineObject | Span) -> Picture | None:
        """Return the picture that `item`, in the text unit `key`, displays."""
        if item.label not in ("picture", "img"):
            return None
        match = _PICTURE_ADDRESS.search("".join(item.data))
        address = unescape_html(match[match.lastindex or 0]).strip() if match else ""
        if address.startswith("data:"):
            return Picture(address, is_embedded=True)
        return Picture(re.split(r"[/\\]", address)[-1])

    def get_text(self, item: InlineObject) -> str:
        """Return the text that `item` displays."""
        if item.label == "br":
            return "\n"
        if item.label == "footnote":
            return item.data.strip("[^]")
        if item.label == "code" and item.data.startswith("<"):
            return unescape_html(re.sub(r"<[^<>]*>", "", item.data))
        return item.data.strip("`") if item.label in _LITERAL_LABELS and item.role is InlineRole.CONTENT else ""


def make_fixed_content(label: str, native: object = None, text: str = "") -> InlineContent:
    """Return content that is displayed but not translated, such as a picture or a number."""
    return InlineContent([InlineObject(label, InlineRole.CONTENT, native, text)])


def _iter_objects(items: Sequence[Item]) -> Iterator[InlineObject | Span]:
    for item in items:
        if not isinstance(item, Run):
            yield item
        if isinstance(item, Span):
            yield from _iter_objects(item.items)
