"""OmegaT's shorthand tags, such as `<g0>`, which its memories store as plain text."""

import re
from dataclasses import replace

from tm.records.memory import Unit
from tm.text.tagged import Code, CodeKind, Part, TaggedText

# `<h1>` to `<h6>` are HTML headings, which a software string holds as text.
_TAG = re.compile(r"<(/?)(?!h[1-6]>)([a-z]{1,2}\d+)(/?)>")


def convert_tags(unit: Unit) -> Unit:
    """Return `unit` with its shorthand tags as inline codes, or `unit` itself if it has none."""
    texts = [variant.text for variant in unit.variants]
    if not any(_TAG.search(text.plain) for text in texts):
        return unit
    last_id = max((code.id for text in texts for code in text.codes), default=0)
    code_ids: dict[str, int] = {}

    def convert_part(part: Part) -> list[Part]:
        if isinstance(part, Code):
            return [part]
        parts: list[Part] = []
        offset = 0
        for match in _TAG.finditer(part):
            is_closing, name, is_empty = match.groups()
            kind = CodeKind.STANDALONE if is_empty else CodeKind.OPEN
            code_id = code_ids.setdefault(name + is_empty, last_id + len(code_ids) + 1)
            code = Code(CodeKind.CLOSE if is_closing else kind, code_id, data=match[0])
            parts += [part[offset : match.start()], code]
            offset = match.end()
        return [*parts, part[offset:]]

    def convert_text(text: TaggedText) -> TaggedText:
        return TaggedText.from_parts(*convert_part(part) for part in text.parts)

    variants = (replace(variant, text=convert_text(variant.text)) for variant in unit.variants)
    return replace(unit, variants=tuple(variants))
