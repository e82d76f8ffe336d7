"""AutoCorrect: typographic quotation marks and the user's replacements, applied while typing."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import regex

from tm.errors import CaesuraError
from tm.records.segment import Segment
from tm.records.settings import declare_setting, declare_stored
from tm.text.edits import Edit
from tm.text.languages import get_primary_language, parse_subtags
from tm.text.tagged import CodeKind, TaggedText
lazy from tm.text.tokens import UNSPACED

_TAG, _APOSTROPHE, _NO_BREAK_SPACE = "\ufffc", "’", "\xa0"
_CODE_LABELS = frozenset({"code", "kbd", "samp", "tt", "var", "pre", "codeph", "filepath", "literal", "command"})
# An unclosed markup tag or brace before the caret.
_OPEN_MARKUP = regex.compile(r"(?r)(?:<[A-Za-z/?!][^<>]*|\{[^{}]*)\Z")
# An assignment, path, address, identifier, call, subscript, variable or option before the caret.
_CODE_TOKEN = regex.compile(r"(?r)(?:(?:[=\\_$@]|://|[A-Za-z0-9][(\[]|(?<!\S)[.~]*/)\S*|= |(?<!\S)--?[a-z][\w-]* ?)\Z")
_WORD_END = frozenset(" \xa0.,;:!?)")
_INITIAL_APOSTROPHE_LANGUAGES = frozenset({"af", "nl"})  # 'n, 's and 't are words.


class QuotationMarks(NamedTuple):
    opening: str
    closing: str


class Replacement(NamedTuple):
    typed: str
    replacement: str
    language: str = ""  # Of the target. If empty, the replacement applies to all.

    @property
    def sets_quotation_marks(self) -> bool:
        """Whether `replacement` is the opening and closing mark for the key `typed`."""
        return self.typed in ('"', "'")


@dataclass(frozen=True, slots=True)
class AutoCorrectSettings:
    GROUP = "autocorrect"

    quotes: bool = declare_setting(
        "quotes", True, "Use the target language's quotation marks and apostrophe", "Code-like text is left alone."
    )
    replace: bool = declare_setting(
        "replace", True, "Replace text while typing", "An entry with a language applies only to targets in it."
    )
    replacements: tuple[Replacement, ...] = declare_stored(
        "replacements", (Replacement("...", "…"), Replacement("--", "–"))
    )


def parse_replacements(rows: Iterable[Iterable[str]]) -> tuple[Replacement, ...]:
    """Return a replacement for each (typed, replacement, language) row, or raise CaesuraError."""
    replacements = tuple(Replacement(*row) for row in rows)
    for number, entry in enumerate(replacements, 1):
        if not (entry.typed and entry.replacement):
            raise CaesuraError(f"Row {number} needs both the typed text and its replacement.")
        if entry.sets_quotation_marks and len(entry.replacement) != 2:
            raise CaesuraError(f"Row {number} needs two characters: the opening and the closing quotation mark.")
    return replacements


def find_correction(
    segment: Segment, caret: int, settings: AutoCorrectSettings, double: QuotationMarks, single: QuotationMarks
) -> Edit | None:
    """Return the correction for the character typed before `caret`, or None. The edit ends at `caret`.

    `double` and `single` are the target language's quotation marks for the keys `"` and `'`.
    """
    text = segment.target.mask_codes(_TAG)[:caret]
    before, typed, language = text[:-1], text[-1:], segment.languages.target
    correction: tuple[int, str] | None = None  # How many characters before `typed` change, and the new text.
    entries = [
        e
        for e in settings.replacements
        if not e.language or f"{language}-".lower().startswith(f"{e.language}-".lower())
    ]
    user_marks = {entry.typed: QuotationMarks(*entry.replacement) for entry in entries if entry.sets_quotation_marks}
    double, single = user_marks.get('"', double), user_marks.get("'", single)
    if settings.quotes:
        correction = _correct_quote(before, typed, language, double, single)
    if correction is None and settings.replace and typed in _WORD_END:
        correction = _replace_word(
            before, typed, segment, (entry for entry in entries if not entry.sets_quotation_marks)
        )
    if correction is None or _is_in_code(segment, before):
        return None
    length, inserted = correction
    is_closing = typed in "\"'" and inserted[-1] in (double.closing, single.closing) and inserted != _APOSTROPHE
    if not is_closing and _is_code_like(before, typed, segment.source):
        return None
    removed = text[caret - length - 1 :]
    if removed == inserted:
        return None
    return Edit(caret - length - 1, TaggedText.of(removed), TaggedText.of(inserted))


def _correct_quote(
    before: str, typed: str, language: str, double: QuotationMarks, single: QuotationMarks
) -> tuple[int, str] | None:
    visible_text = before.replace(_TAG, "")
    previous, padding = visible_text[-1:], _get_guillemet_padding(language, double)
    if typed == " " and padding and before.endswith(double.opening + padding):
        return 0, ""
    if typed.isalpha() and before[-1:] == single.closing != double.closing and before[-2:-1].isalpha():
        # What closed a quotation was an apostrophe after all.
        return None if UNSPACED.match(typed) else (1, _APOSTROPHE + typed)
    if typed not in "\"'":
        return None
    marks = double if typed == '"' else single
    can_open = not previous or previous.isspace() or previous in f"([/–—{double.opening}{single.opening}"
    if typed == '"':
        if _is_open(visible_text, marks):
            return int(bool(padding) and before[-1:] in (" ", padding)), padding + marks.closing
        return (0, marks.opening + padding) if can_open or UNSPACED.match(previous) else None
    if marks != double and _is_open(visible_text, marks) and not can_open:
        return 0, marks.closing
    if previous.isalpha():
        return 0, _APOSTROPHE
    if marks == double or get_primary_language(language) in _INITIAL_APOSTROPHE_LANGUAGES:
        return None
    return (0, marks.opening) if can_open else None


def _get_guillemet_padding(language: str, marks: QuotationMarks) -> str:
    """Return the space inside French guillemets, which the locale data omit."""
    primary_language, _, region = parse_subtags(language)
    return _NO_BREAK_SPACE if primary_language == "fr" and region != "CH" and marks.opening == "«" else ""


def _is_open(text: str, marks: QuotationMarks) -> bool:
    text = regex.sub(rf"(?<=\p{{L}}){_APOSTROPHE}(?=\p{{L}})", "", text)
    if marks.opening == marks.closing:
        return text.count(marks.opening) % 2 == 1
    return text.rfind(marks.opening) > text.rfind(marks.closing)


def _replace_word(before: str, typed: str, segment: Segment, entries: Iterable[Replacement]) -> tuple[int, str] | None:
    for entry in entries:
        for old, new in ((entry.typed, entry.replacement), (_capitalise(entry.typed), _capitalise(entry.replacement))):
            if not before.endswith(old) or (old[-1:] == typed) or not (old[-1:].isalnum() or typed.isspace()):
                continue
            previous = before[: -len(old)][-1:]
            is_whole = not (previous.isalnum() or previous in ("-", ".")) if old[:1].isalnum() else previous != old[:1]
            # Text that the source also has is a name, a command or a deliberate spelling.
            if is_whole and not regex.search(_build_word_pattern(old), segment.source.plain):
                return len(old), new + typed
    return None


def _build_word_pattern(text: str) -> str:
    return rf"(?<!\w){regex.escape(text)}(?!\w)" if text.isalnum() else regex.escape(text)


def _capitalise(text: str) -> str:
    return text[:1].upper() + text[1:]


def _is_in_code(segment: Segment, before: str) -> bool:
    """Return whether the caret, which follows `before`, is inside markup, backticks or a tag pair for code."""
    open_ids: set[int] = set()
    for code in segment.target[: len(before)].codes:
        if code.kind is CodeKind.OPEN and code.label.lower() in _CODE_LABELS:
            open_ids.add(code.id)
        elif code.kind is CodeKind.CLOSE:
            open_ids.discard(code.id)
    return bool(open_ids) or before.count("`") % 2 == 1 or _OPEN_MARKUP.search(before) is not None


def _is_code_like(before: str, typed: str, source: TaggedText) -> bool:
    """Return whether `before` ends in a token of code, or is a command that is being copied from `source`."""
    is_copied_command = before[:1].islower() and source.mask_codes(_TAG).startswith(before + typed)
    return is_copied_command or _CODE_TOKEN.search(before) is not None
