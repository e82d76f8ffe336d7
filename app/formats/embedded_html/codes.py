"""Conversion between HTML in a string and inline codes.

The text of a translatable attribute follows the string's own text, after a standalone code that names it.
"""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from html import escape
from html.entities import html5
from itertools import count

from app.formats.base import UnwritableTargetError
from app.formats.monolingual.html_tokens import (
    BLOCK_ELEMENTS,
    CODE_ELEMENTS,
    TEXT_ELEMENTS,
    Token,
    find_end_tags,
    format_attribute,
    list_text_attributes,
    locate_attribute,
    tokenise_html,
)
from app.formats.monolingual.markup import get_tag_label
from tm.decoding import unescape_html
from tm.errors import InputError
from tm.text.tagged import Code, CodeKind, Part, TaggedText

# The prefixes of `Code.markup`. An attribute's code continues with its name, a space and its tag.
_TAG, _BLOCK_TAG, _ATTRIBUTE = "html:", "html-block:", "html-attribute:"
_MASK = "\ufffc"
_KNOWN_ELEMENTS = BLOCK_ELEMENTS | TEXT_ELEMENTS | {"button", "label"}
_END_TAG = re.compile(r"</([a-zA-Z][a-zA-Z0-9]*+)\s*+>")
_VOID_TAG = re.compile(r"<(?:[bh]r\s*+/?|img\s[^<>]*=[^<>]*+|p|li)>", re.IGNORECASE)
_REFERENCE = re.compile(r"&(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[a-zA-Z][a-zA-Z0-9]{1,31};)")
_NUMBERED_TAG = re.compile(r"(<\d+/?>)")  # A component of react-i18next. Its end tag is a comment to HTML.
_PLACEHOLDER = re.compile(r"%(?![0-9A-F]{2})|[{$]")


def contains_html(text: TaggedText) -> bool:
    """Return True for a pair of HTML tags or a line break. `<file>` and a lone `<b>` are text."""
    plain = text.plain
    if "<" not in plain:
        return False
    names = {name.lower() for name in _END_TAG.findall(plain)} & _KNOWN_ELEMENTS
    return bool(_VOID_TAG.search(plain)) or any(re.search(rf"<{name}[\s>]", plain, re.IGNORECASE) for name in names)


def is_html_code(code: Code) -> bool:
    return code.markup.startswith((_TAG, _BLOCK_TAG, _ATTRIBUTE))


def is_boundary_code(code: Code) -> bool:
    """Return whether `code` is a block tag, or precedes the text of an attribute."""
    return code.markup.startswith((_BLOCK_TAG, _ATTRIBUTE))


def parse_html(text: TaggedText, first_id: int, source: TaggedText | None = None) -> TaggedText:
    """Return `text` with its HTML as codes, numbered as in `source` or else from `first_id`.

    The text is unchanged if it cannot be converted without loss, as when a tag contains a code of the file.
    """
    masked, native_codes = text.mask_codes(_MASK), iter(text.codes)
    try:
        tokens = list(_collapse_protected(tokenise_html(masked)))
    except InputError:
        return text
    if not tokens or tokens[0].start or _MASK in text.plain:
        return text
    # An unterminated tag, comment or CDATA section would include any text that the translator adds after it.
    if tokens[-1].kind != "text" and len(list(tokenise_html(masked[tokens[-1].start :] + " "))) == 1:
        return text
    if any(token.kind != "text" and _MASK in masked[token.start : token.end] for token in tokens):
        return text
    numbering, end_tags = _Numbering(first_id, source), find_end_tags(tokens)
    pair_ids: dict[int, int] = {}  # By the index of the end tag.
    parts: list[Part] = []
    attribute_parts: list[Part] = []
    for index, token in enumerate(tokens):
        markup = masked[token.start : token.end]
        if token.kind == "text":
            for number, piece in enumerate(_NUMBERED_TAG.split(markup)):
                if number % 2:
                    parts.append(numbering.create_code(CodeKind.STANDALONE, "tag", piece, _TAG + piece))
                    continue
                first, *others = piece.split(_MASK)
                parts += [_decode_references(first), *(*(next(native_codes), _decode_references(o)) for o in others)]
            continue
        label, prefix = get_tag_label(token.name or "comment"), _BLOCK_TAG if token.name in BLOCK_ELEMENTS else _TAG
        if index in pair_ids:
            parts.append(Code(CodeKind.CLOSE, pair_ids[index], label, markup, prefix + markup))
            continue
        kind = CodeKind.OPEN if index in end_tags else CodeKind.STANDALONE
        parts.append(code := numbering.create_code(kind, label, markup, prefix + markup))
        if index in end_tags:
            pair_ids[end_tags[index]] = code.id
        for name in list_text_attributes(token) if token.kind != "element" else ():
            value = token.attributes[name]
            if name != "srcdoc" and not re.search(r"[{%]", value):  # A placeholder must keep its position.
                attribute_parts += [
                    Code(CodeKind.STANDALONE, 0, f"{name} text", "", f"{_ATTRIBUTE}{name} {markup}"),
                    value,
                ]
    parts += [
        p if isinstance(p, str) else numbering.create_code(p.kind, p.label, "", p.markup) for p in attribute_parts
    ]
    return TaggedText.from_parts(parts)


class _Numbering:
    """Gives a target's code the id of an unused source code: an identical one, or else one of the same label."""

    def __init__(self, first_id: int, source: TaggedText | None) -> None:
        self._new_ids, self._used_ids = count(first_id), set[int]()
        self._source_ids: defaultdict[tuple[CodeKind, str], deque[int]] = defaultdict(deque)
        for code in filter(is_html_code, source.codes if source else ()):
            for name in (code.markup, code.label):
                self._source_ids[code.kind, name].append(code.id)

    def create_code(self, kind: CodeKind, label: str, data: str, markup: str) -> Code:
        for candidates in (self._source_ids[kind, markup], self._source_ids[kind, label]):
            while candidates:
                if (code_id := candidates.popleft()) not in self._used_ids:
                    self._used_ids.add(code_id)
                    return Code(kind, code_id, label, data, markup)
        return Code(kind, next(self._new_ids), label, data, markup)


def _collapse_protected(tokens: list[Token]) -> Iterator[Token]:
    end_tags, next_index = find_end_tags(tokens), 0
    for index, token in enumerate(tokens):
        if index < next_index:
            continue
        if index in end_tags and (token.name in CODE_ELEMENTS or token.translate_mode is False):
            next_index = end_tags[index] + 1
            token = replace(token, kind="element", end=tokens[next_index - 1].end)
        yield token


def _decode_references(text: str) -> str:
    return _REFERENCE.sub(lambda match: unescape_html(match[0]) if _is_reference(match) else match[0], text)


def _is_reference(match: re.Match[str]) -> bool:
    return match[1][0] == "#" or match[1] in html5


def split_attributes(text: TaggedText) -> tuple[TaggedText, list[tuple[Code, str]]]:
    """Return the string's own text, and the code and text of each attribute."""
    parts: list[Part] = []
    attributes: list[tuple[Code, str]] = []
    for part in text.parts:
        if isinstance(part, Code) and part.markup.startswith(_ATTRIBUTE):
            attributes.append((part, ""))
        elif isinstance(part, str) and attributes:
            attributes[-1] = (attributes[-1][0], attributes[-1][1] + part)
        elif attributes:
            raise UnwritableTargetError(f"the tag {part} is inside the {attributes[-1][0].label}, which must come last")
        else:
            parts.append(part)
    return TaggedText.from_parts(parts), attributes


def format_html(text: TaggedText, raw_source: str) -> TaggedText:
    """Return `text` with its HTML codes as markup. `raw_source` shows which optional references the file uses."""
    body, attributes = split_attributes(text)
    values: defaultdict[str, defaultdict[str, deque[str]]] = defaultdict(lambda: defaultdict(deque))  # By tag and name.
    for code, value in attributes:
        name, _, tag = code.markup.removeprefix(_ATTRIBUTE).partition(" ")
        values[tag][name].append(value)
    parts: list[Part] = []
    for part in body.parts:
        if isinstance(part, str):
            parts.append(_escape_text(part, raw_source))
        elif is_html_code(part):
            parts.append(_fill_attributes(tag := part.markup.partition(":")[2], values.get(tag, {})))
        else:
            parts.append(part)
    if name := next((name for queues in values.values() for name, queue in queues.items() if queue), ""):
        raise UnwritableTargetError(f"the tag that holds the {name} text is missing")
    return TaggedText.from_parts(parts)


def _fill_attributes(tag: str, values: dict[str, deque[str]]) -> str:
    for name, queue in values.items():
        if queue:
            start, end = locate_attribute(tag, name)
            value = queue.popleft()
            # The file's own quotes may matter to the program that holds the string.
            markup = f" {name}='{escape(value)}'" if tag[end - 1] == "'" else format_attribute(name, value)
            tag = tag[:start] + markup + tag[end:]
    return tag


def _escape_text(text: str, raw_source: str) -> str:
    """Escape what HTML would misread. A bare `&` stays if the source has one: it may mark an access key."""
    if re.search(r"&(?![#\w]+;)", re.sub(r"<[^<>]*+>", "", raw_source)):
        text = _REFERENCE.sub(lambda match: f"&amp;{match[1]}" if _is_reference(match) else match[0], text)
    else:
        text = text.replace("&", "&amp;")
    text = text.replace("<", "&lt;")
    for character, reference in ((">", "&gt;"), ("\xa0", "&nbsp;"), ('"', "&quot;")):
        if reference in raw_source:
            text = text.replace(character, reference)
    return text


def check_placeholder_tags(source: TaggedText, target: TaggedText) -> None:
    """Raise unless `target` keeps the tags that hold a placeholder, such as `<a href="%s">`, as the program expects."""
    expected, actual = (
        [c for c in text.codes if is_html_code(c) and _PLACEHOLDER.search(c.data)] for text in (source, target)
    )
    expected_counts, actual_counts = Counter(code.id for code in expected), Counter(code.id for code in actual)
    for code in expected:
        if expected_counts[code.id] != actual_counts[code.id]:
            raise UnwritableTargetError(f"the tag {code} holds a placeholder, so it must occur exactly once")
