"""Spacing and punctuation checks. A pattern that also occurs in the source is not reported."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

import regex

from app.qa.check_input import CheckInput
from app.qa.finding import Violation
from tm.text.language_data import load_language_data
from tm.text.languages import get_primary_language
from tm.text.tokens import UNSPACED
lazy from app.nlp.boundaries import ends_with_abbreviation

_DOUBLE_SPACE = re.compile(r"(?<=\S)[ \u00a0]{2,}(?=\S)")
_SPACE_BEFORE = re.compile(r" (?<=[\w)] )([.,;:!?])(?=\s|$)")
_NO_SPACE_AFTER = re.compile(r",(?<=[^\W\d_]{3},)(?=[^\W\d_]{3})")
_DOUBLED = re.compile(r"([,;])\1|(?<![./])\.\.(?![./\w])")
_UNSPACED_LANGUAGES = ("ja", "km", "lo", "my", "th", "zh")

# A mark's kind is the first of these that its Unicode name contains. Any other terminator is a full stop.
_ENDINGS = {
    "QUESTION": "a question mark", "EXCLAMATION": "an exclamation mark", "ELLIPSIS": "an ellipsis",
    "TWO DOT LEADER": "an ellipsis", "SEMICOLON": "", "COLON": "a colon", "SHAD": "a full stop",
}  # fmt: skip
_TERMINATOR = regex.compile(r"\p{Sentence_Terminal}")
# Quotation marks, brackets, spaces and direction marks, and the menu accelerator of East Asian text: "開く...(_O)".
_AFTER_ENDING = regex.compile(r"""(?r)(?:[(（][_&~]\w[)）]|[\s\p{Cf}\p{Pi}\p{Pf}\p{Pe}\ufffc"'])*""")
_INITIAL = re.compile(r"(?<![\w)%])[^\W\d]\.$")
# A short word alone in brackets, or at the end of a list: "(obs.)", "a, b, etc.".
_SHORT_LAST_WORD = regex.compile(r"(?r)(?:\(\p{Ll}{1,6}|, \p{Ll}{2,3})\.")
_MIN_SENTENCE_WORDS = 6
_BRACKETS = ("(（", ")）"), ("[［【", "]］】"), ("{", "}")
_ANY_BRACKET = re.compile(f"[{re.escape(''.join(map(''.join, _BRACKETS)))}]")


def check_spacing(pair: CheckInput) -> Iterator[Violation]:
    source, target = pair.source, pair.target
    if ("  " in target or "\u00a0" in target) and not _DOUBLE_SPACE.search(source):
        for match in _DOUBLE_SPACE.finditer(target):
            yield pair.flag_target("There are two spaces in a row.", *match.span())
    for match in _SPACE_BEFORE.finditer(target):
        language = get_primary_language(pair.segment.languages.target)
        if match[0] not in source and not (language in ("fr", "br") and match[1] in ";:!?"):
            yield pair.flag_target(f"There is a space before “{match[1]}”.", *match.span())
    if "," in target and not _NO_SPACE_AFTER.search(source):
        for match in _NO_SPACE_AFTER.finditer(target):
            yield pair.flag_target("There is no space after the comma.", *match.span())
    has_outer_whitespace = source.strip() != source or target.strip() != target
    if has_outer_whitespace and source and target and not _has_unspaced_language(pair):
        yield from _check_outer_whitespace(pair)


def _check_outer_whitespace(pair: CheckInput) -> Iterator[Violation]:
    source, target = pair.source, pair.target
    for edge, index in (("starts", 0), ("ends", -1)):
        if source[index].isspace() == target[index].isspace():
            continue
        if target[index].isspace():
            offset = index % len(target)
            yield pair.flag_target(f"Only the target {edge} with a space.", offset, offset + 1)
        else:
            offset = index % len(source)
            yield pair.flag_source(f"Only the source {edge} with a space.", offset, offset + 1)


def check_end_punctuation(pair: CheckInput) -> Iterator[Violation]:
    source_end, target_end = pair.source[-1:], pair.target[-1:]
    if (source_end.isalnum() and target_end.isalnum()) or (source_end == target_end and pair.source[-2:-1].isalpha()):
        return
    languages = pair.segment.languages
    if {"th", "lo"} & {get_primary_language(languages.source), get_primary_language(languages.target)}:
        return  # Their sentences end without a mark.
    source, target = _strip_after_ending(pair.source), _strip_after_ending(pair.target)
    expected, actual = (_classify_ending(source, languages.source), _classify_ending(target, languages.target))
    if expected == actual:
        return
    # Languages differ in their use of exclamation marks; East Asian questions may end in a full stop.
    is_equivalent = {expected, actual} == {"a full stop", "an exclamation mark"}
    is_worded_question = {expected, actual} == {"a full stop", "a question mark"} and any(
        map(_is_worded_question, (source, target))
    )
    if is_equivalent or is_worded_question:
        return
    if expected and actual:
        message = f"The source ends with {expected}, the target with {actual}."
        yield pair.flag_target(message, len(target) - 1, len(target))
    elif expected and not _can_be_abbreviation(source, languages.source):
        yield pair.flag_source(f"Only the source ends with {expected}.", len(source) - 1, len(source))
    elif actual == "a full stop" and _estimate_word_count(source) >= _MIN_SENTENCE_WORDS:
        return  # The translator has completed a sentence; a heading is shorter.
    elif actual and not _can_be_abbreviation(target, languages.target):
        yield pair.flag_target(f"Only the target ends with {actual}.", len(target) - 1, len(target))


def _is_worded_question(text: str) -> bool:
    """Return whether `text` has a question particle before its final full stop."""
    return text.endswith((".", "。")) and text[-2:-1] in load_language_data("question-endings")["letters"]


def _strip_after_ending(text: str) -> str:
    match = _AFTER_ENDING.match(text)
    return text[: match.start()] if match else text


def _estimate_word_count(text: str) -> int:
    """Count three letters of an unspaced script as a word."""
    return text.count(" ") + 1 + len(UNSPACED.findall(text)) // 3


def _classify_ending(text: str, language: str) -> str:
    if text.endswith(("...", "。。。", "．．．", "・・・")):
        return "an ellipsis"
    language = get_primary_language(language)
    if language == "el" and text.endswith(";"):
        return "a question mark"
    if language == "hy" and text.endswith(("։", ":")):  # The question mark stands inside a word.
        return "a question mark" if "՞" in re.split("[։:]", text)[-2] else "a full stop"
    return _classify_mark(text[-1]) if text and not text[-1].isalnum() else ""


@cache
def _classify_mark(mark: str) -> str:
    name = unicodedata.name(mark, "") if unicodedata.category(mark) == "Po" or mark == "⋯" else ""
    default = "a full stop" if _TERMINATOR.match(mark) else ""
    return next((ending for word, ending in _ENDINGS.items() if word in name), default)


def _can_be_abbreviation(text: str, language: str) -> bool:
    """Also true for an ordinal with a full stop: "am 3."."""
    if not text.endswith("."):
        return False
    is_short = _INITIAL.search(text[-6:]) or _SHORT_LAST_WORD.match(text)
    return bool(is_short) or ends_with_abbreviation(text, language)


def check_doubled_punctuation(pair: CheckInput) -> Iterator[Violation]:
    if ".." in pair.target or ",," in pair.target or ";;" in pair.target:
        for match in _DOUBLED.finditer(pair.target):
            if not _DOUBLED.search(pair.source):
                yield pair.flag_target(f"“{match[0][0]}” is there twice.", *match.span())


def check_brackets(pair: CheckInput) -> Iterator[Violation]:
    """Report an unmatched bracket in the target if the source's brackets are balanced."""
    if not _ANY_BRACKET.search(pair.target):
        return
    for opening, closing in _BRACKETS:
        if opening[0] in pair.target or closing[0] in pair.target or not pair.target.isascii():
            offset = _find_unmatched_bracket(pair.target, opening, closing)
            if offset is not None and _find_unmatched_bracket(pair.source, opening, closing) is None:
                message = f"The bracket “{pair.target[offset]}” has no partner."
                yield pair.flag_target(message, offset, offset + 1)


def _find_unmatched_bracket(text: str, opening: str, closing: str) -> int | None:
    open_offsets = []
    for match in _ANY_BRACKET.finditer(text):
        if match[0] in opening:
            open_offsets.append(match.start())
        elif match[0] in closing and open_offsets:
            open_offsets.pop()
        elif match[0] in closing and not re.fullmatch(r"\s?\w", text[max(match.start() - 2, 0) : match.start()]):
            return match.start()  # A list marker such as "a)" is exempt.
    return open_offsets[0] if open_offsets else None


def _has_unspaced_language(pair: CheckInput) -> bool:
    languages = pair.segment.languages
    return (
        get_primary_language(languages.source) in _UNSPACED_LANGUAGES
        or get_primary_language(languages.target) in _UNSPACED_LANGUAGES
    )
