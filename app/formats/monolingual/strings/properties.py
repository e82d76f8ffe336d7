"""Java properties files, as `java.util.Properties` reads them."""

import re
from collections.abc import Iterator
from functools import partial

from app.formats.monolingual.strings.escapes import escape_code_units, join_surrogates
from app.formats.monolingual.strings.table import Entry, build_document
from app.formats.monolingual.text_units import Document
from app.formats.textfile import TextFile
from tm.errors import InputError
from tm.limits import MAX_TEXT_MARKUP_ITEMS, check_item_count
from tm.records.project import ReadOptions
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

_NEWLINE = r"(?:\r*\n|\r)"
_SPACE = rf"(?:[ \t\f]|\\{_NEWLINE})*+"
_ESCAPE = rf"\\(?:{_NEWLINE}[ \t\f]*+|.|\Z)"
_LOGICAL_LINE = re.compile(
    rf"[ \t\f]*+(?:[#!](?P<comment>[^\r\n]*+)|(?P<key>(?:[^\\=: \t\f\r\n]++|{_ESCAPE})*+){_SPACE}[=:]?{_SPACE}"
    rf"(?P<value>(?:[^\\\r\n]++|{_ESCAPE})*+))(?:{_NEWLINE}|\Z)"
)
_ESCAPE_SEQUENCE = re.compile(rf"\\(?:u([0-9a-fA-F]{{4}})|{_NEWLINE}[ \t\f]*|(.)|\Z)")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
_ESCAPES = {"\\": "\\\\", " ": "\\ ", "=": "\\=", ":": "\\:"} | {c: f"\\{name}" for name, c in _CONTROLS.items()}
_NEEDS_ESCAPE = re.compile(r"\A[ =:]|\\|[^ -~]")
_MESSAGE_FORMAT_SYNTAX = re.compile(r"\{[0-9]+\s*[,}]|''")
_APOSTROPHE = re.compile(r"''|'[{}]+'|(?P<unescaped>')")
_CHOICE = re.compile(r"(\{[0-9]+\s*,\s*choice\s*,)((?:[^{}]|\{[^{}]*+\})*+)(?=\})")
_DOUBLED_APOSTROPHE = re.compile(r"(?<!')''(?!')")


def open_document(data: bytes, languages: LanguagePair, options: ReadOptions) -> Document:
    file = TextFile(data, options.encoding)
    return build_document(_iter_entries(file), languages, lambda _: file.to_bytes())


def double_apostrophes(source: TaggedText, target: TaggedText) -> TaggedText:
    """Return `target` with its apostrophes escaped if `source` is a `MessageFormat` pattern.

    An unescaped apostrophe in `source` shows that the program formats the string in another way.
    """
    has_unescaped = any(match["unescaped"] for match in _APOSTROPHE.finditer(source.plain))
    if has_unescaped or not _MESSAGE_FORMAT_SYNTAX.search(source.plain):
        return target
    return TaggedText.of(*[_escape_apostrophes(part) if isinstance(part, str) else part for part in target.parts])


def _escape_apostrophes(text: str) -> str:
    """`MessageFormat` parses a `choice` branch twice if it has an argument, so an apostrophe there takes four."""

    def escape_branches(choice: re.Match[str]) -> str:
        branches = (_DOUBLED_APOSTROPHE.sub("'" * 4, b) if "{" in b else b for b in choice[2].split("|"))
        return choice[1] + "|".join(branches)

    return _CHOICE.sub(escape_branches, _APOSTROPHE.sub(lambda match: "''" if match["unescaped"] else match[0], text))


def _iter_entries(file: TextFile) -> Iterator[Entry]:
    comments: list[str] = []
    is_ascii = file.text.isascii()
    for count, match in enumerate(_LOGICAL_LINE.finditer(file.text)):
        check_item_count(count, MAX_TEXT_MARKUP_ITEMS, "lines")
        if match["comment"] is not None:
            comments.append(match["comment"].strip())
            continue
        if match["value"]:
            line = file.get_line_number(match.start())
            key, text = _unescape_text(match["key"], line), _unescape_text(match["value"], line)
            write = partial(_write_value, file, match.span("value"), is_ascii)
            yield Entry((key,), text, write, line, "\n".join(comments).strip())
        comments = []


def _unescape_text(text: str, line: int) -> str:
    def unescape_match(match: re.Match[str]) -> str:
        if match[2] == "u":
            raise InputError("a \\u escape lacks its four hexadecimal digits", line)
        return chr(int(match[1], 16)) if match[1] else _CONTROLS.get(match[2], match[2] or "")

    return join_surrogates(_ESCAPE_SEQUENCE.sub(unescape_match, text)) if "\\" in text else text


def _write_value(file: TextFile, span: tuple[int, int], is_ascii: bool, text: str) -> None:
    """An ASCII file stays ASCII, which Java reads correctly whichever encoding it assumes."""

    def escape_match(match: re.Match[str]) -> str:
        character = match[0]
        is_literal = not is_ascii and character >= "\xa0" and file.can_encode(character)
        return _ESCAPES.get(character) or (character if is_literal else escape_code_units(character))

    file.splice(*span, _NEEDS_ESCAPE.sub(escape_match, text))
