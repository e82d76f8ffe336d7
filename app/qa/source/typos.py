"""Checks for typing, OCR and conversion errors in a source."""

import re
from collections.abc import Iterator

from app.nlp.pos_tagger import LITERAL, PUNCTUATION_TAG, is_known_word
from app.qa.source.flag import SourceCheckInput, SourceViolation, flag_words

_STRAY_SPACING = {
    re.compile(r"(?<=[a-z,]) ?\r?\n(?=[a-z])"): "A line break interrupts the sentence.",
    re.compile(r"(?<=[A-Za-z,])  (?=[a-z])"): "There are two spaces between these words.",
    re.compile(r"(?<=[a-z]) [,.;](?= [A-Za-z]|$)"): "There is a space before the punctuation.",
}
_MOJIBAKE = re.compile("\ufffd+|â€.?|Ã[\u00a0-\u00bf]|[\ufb00-\ufb04]")
_OCR_ERROR = re.compile(r"\b[A-Za-z][a-z]*[01][a-z01]*[a-z]\b")
_HYPHENATED = re.compile(r"\b([A-Za-z]{2,})-\s+(?!(?:and|or|to)\b)([a-z]{2,})\b")
_TYPED_TAG = re.compile(r"</?[A-Za-z][\w:-]*(?: [^<>]{0,200})?/?>|\[/?(?:b|i|u|url)\]|&[a-z]{2,6};")


def check_stray_spacing(source: SourceCheckInput) -> Iterator[SourceViolation]:
    for pattern, message in _STRAY_SPACING.items():
        for match in pattern.finditer(source.text):
            yield SourceViolation(message, *match.span())


def check_damaged_text(source: SourceCheckInput) -> Iterator[SourceViolation]:
    for match in _MOJIBAKE.finditer(source.text):
        yield SourceViolation(f"“{match[0]}” is left over from a conversion.", *match.span())
    for pattern in (_OCR_ERROR, _HYPHENATED):
        for match in pattern.finditer(source.text):
            correction = "".join(match.groups()) or match[0].replace("0", "o").replace("1", "l")
            if len(correction) > 3 and is_known_word(correction.lower()):
                yield SourceViolation(f"This may be “{correction}”, damaged.", *match.span(), match.span())


def check_typed_tags(source: SourceCheckInput) -> Iterator[SourceViolation]:
    if match := _TYPED_TAG.search(source.text):
        yield SourceViolation(f"“{match[0]}” is markup typed as text; MT may change it.", *match.span())


def check_wrong_splits(source: SourceCheckInput) -> Iterator[SourceViolation]:
    if not (source.next_text.lstrip()[:1].islower() and source.sentences):
        return
    last = source.sentences[-1][-1]
    if last.text not in ":;!?":
        yield flag_words("The sentence seems to go on in the next segment.", last, last)


def check_typos(source: SourceCheckInput) -> Iterator[SourceViolation]:
    """Flag unknown lower-case words. Proper nouns are skipped, as dictionaries lack them."""
    if source.is_misspelt is None:
        return
    for words in source.sentences:
        for word in words:
            is_plain = word.tag not in (LITERAL, PUNCTUATION_TAG) and word.text.isalpha() and word.text.islower()
            is_contraction = source.text.startswith(("n'", "n’"), word.end)
            if is_plain and not is_contraction and len(word.text) > 3 and source.is_misspelt(word.text):
                yield flag_words(f"“{word.text}” is not in the dictionary.", word, word, word)
