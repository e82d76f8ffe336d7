"""Checks for empty, untranslated, overlong and unedited targets."""

import re
from collections.abc import Iterator

from app.qa.check_input import CheckInput
from app.qa.finding import Severity, Violation
from app.qa.numbers import check_numbers
from tm.records.segment import Aid, Origin, Side
from tm.text.languages import get_primary_language
lazy from app.qa.placeholders import mask_placeholders

# Names, labels and code stay as they are; a run of three plain words is a sentence.
_SENTENCE = re.compile(r"(?<!\S)[^\W\d_]{2,} [^\W\d_A-Z]{2,} [^\W\d_A-Z]{2,}(?![^\s.,:;!?])")
_UNSPACED_SENTENCE = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]{8}")


def check_empty(pair: CheckInput) -> Iterator[Violation]:
    if is_blank(pair) and _has_text(pair.source):
        severity = Severity.ERROR if pair.segment.status.is_confirmed else Severity.WARNING
        yield Violation("The segment has no translation.", severity=severity)


def is_blank(pair: CheckInput) -> bool:
    if pair.source == pair.target:
        return pair.segment.is_empty
    if pair.target[:1].isalnum():
        return False
    return not _has_text(pair.target) and (_has_text(pair.source) or not pair.segment.target)


def _has_text(text: str) -> bool:
    return bool(text.replace("\ufffc", "").strip())


def check_untranslated(pair: CheckInput) -> Iterator[Violation]:
    if pair.source.strip() != pair.target.strip():
        return
    languages = pair.segment.languages
    if get_primary_language(languages.source) == get_primary_language(languages.target):
        return
    text = mask_placeholders(pair.source)
    protected_length = sum(hit.end - hit.start for hit in pair.hits if hit.keep)
    if (_SENTENCE.search(text) or _UNSPACED_SENTENCE.search(text)) and protected_length < len(text) / 2:
        yield Violation("The target is the same as the source.")


def check_length_limit(pair: CheckInput) -> Iterator[Violation]:
    limit = pair.segment.remarks.max_length
    if limit is None:
        return
    target = pair.segment.target
    offsets = [offset for offset, item in enumerate(target) if isinstance(item, str)]
    length = len(offsets) + pair.other_length
    if offsets and length > limit:
        subject = "The unit's segments have" if pair.other_length else "The target has"
        message = f"{subject} {length:,} characters; the limit is {limit:,}."
        span = offsets[max(limit - pair.other_length, 0)], offsets[-1] + 1
        yield Violation(message, Side.TARGET, *span, Severity.ERROR, str(length))


def check_unedited_fuzzy(pair: CheckInput) -> Iterator[Violation]:
    segment = pair.segment
    provenance = segment.provenance
    is_fuzzy = provenance.origin is Origin.TM and provenance.match is not None and provenance.match < 100
    # A file does not say whether a match was edited before it was confirmed in another tool.
    is_local_match = segment.target != segment.imported if is_fuzzy else False
    if not (is_local_match and segment.status.is_confirmed) or segment.edited:
        return
    if provenance.aid is not Aid.NUMBERS or any(check_numbers(pair)):
        yield Violation(f"This {provenance.match}% match was confirmed without a change.")
