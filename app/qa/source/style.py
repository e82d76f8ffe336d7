"""Checks for correct English that is hard to translate, especially for MT."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from app.nlp.pos_tagger import PUNCTUATION_TAG, Word, is_known_word
from app.nlp.wordlists import load_word_list
from app.qa.source.flag import SourceCheckInput, SourceViolation, flag_words
from tm.text.tagged import TaggedText
from tm.text.words import count_words

MAX_NOUNS = 3

_GET_FORMS = frozenset({"get", "gets", "got", "getting"})
_SUBJECT_VERBS = frozenset({"VBZ", "VBD", "VM0", "VVZ", "VDZ", "VHZ"})
_SHORTHAND = re.compile(r"\b[A-Za-z]{2,}\((?:e?s|ies)\)|\b(?:[Aa]nd/or|[Hh]e/she|his/her|s/he)\b")
_NEGATIVES = frozenset({"not", "n't", "cannot", "never"})


def check_long_sentences(source: SourceCheckInput) -> Iterator[SourceViolation]:
    if len(source.text) <= 2 * source.max_words:
        return
    for words in source.sentences:
        count = count_words(TaggedText.of(source.text[words[0].start : words[-1].end]))
        if count > source.max_words:
            message = f"The sentence has {count} words; the limit is {source.max_words}."
            yield flag_words(message, words[0], words[-1])


def check_passives(source: SourceCheckInput) -> Iterator[SourceViolation]:
    for words in source.sentences:
        verbs = [word for word in words if word.tag not in ("AV0", "XX0")]
        for index, (auxiliary, verb) in enumerate(pairwise(verbs)):
            if not (auxiliary.tag.startswith("VB") or auxiliary.lower in _GET_FORMS) or auxiliary.lower == "'s":
                continue
            has_agent = index + 2 < len(verbs) and verbs[index + 2].lower == "by"
            if verb.tag in ("VVN", "VDN") and (has_agent or verb.lower not in load_word_list("states")):
                hint = "Put the doer first." if has_agent else "Say who or what acts."
                phrase = source.text[auxiliary.start : verb.end]
                yield flag_words(f"“{phrase}” is passive. {hint}", auxiliary, verb, verb)


def check_noun_clusters(source: SourceCheckInput) -> Iterator[SourceViolation]:
    """An approved term counts as one noun."""
    for words in source.sentences:
        for are_nouns, group in groupby(words, _is_common_noun):
            nouns = list(group)
            count = 1 + sum(not source.is_in_term(a.start, b.end) for a, b in pairwise(nouns))
            if are_nouns and count > MAX_NOUNS:
                message = f"{count} nouns in a row do not show which belongs to which."
                yield flag_words(message, nouns[0], nouns[-1])


def check_vague_pronouns(source: SourceCheckInput) -> Iterator[SourceViolation]:
    """Flag an initial pronoun: a segment is translated alone, so its gender is unknown."""
    for first, second, *_ in (words for words in source.sentences[:1] if len(words) > 1):
        is_plural = first.lower in ("these", "they") and second.tag in ("VBB", "VM0", "VHB", "VVB")
        if is_plural or (first.lower == "this" and second.tag in _SUBJECT_VERBS):
            message = f"“{first.text}” stands for something outside the segment. Name it."
            yield flag_words(message, first, first)


def check_omitted_conjunctions(source: SourceCheckInput) -> Iterator[SourceViolation]:
    for words in source.sentences:
        for index, (word, next_word) in enumerate(pairwise(words)):
            is_reporting_verb = word.lower in load_word_list("reporting") and word.tag.startswith("VV")
            if (is_reporting_verb or word.lower == "sure") and _is_clause(words[index + 1 : index + 7]):
                message = f"A clause follows “{word.text}” without “that”."
                yield flag_words(message, word, next_word, word)


def check_double_negatives(source: SourceCheckInput) -> Iterator[SourceViolation]:
    for words in source.sentences:
        first: Word | None = None
        for index, word in enumerate(words):
            if word.lower in _NEGATIVES or word.text in ";:()":
                first = None if word.tag == PUNCTUATION_TAG else word
            elif first and (word.lower == "unless" or _is_negated_antonym(words, index)):
                yield flag_words("Two negatives cancel out, and MT may drop one.", first, word)
                first = None


def check_shorthand(source: SourceCheckInput) -> Iterator[SourceViolation]:
    for match in _SHORTHAND.finditer(source.text):
        message = f"“{match[0]}” packs two readings into one, as few languages can."
        yield SourceViolation(message, *match.span(), match.span())


def _is_negated_antonym(words: list[Word], index: int) -> bool:
    """As in "is not unusual"."""
    word = words[index]
    is_negated = index > 1 and words[index - 1].lower in _NEGATIVES and words[index - 2].tag.startswith("VB")
    return is_negated and word.tag == "AJ0" and word.lower[:2] == "un" and is_known_word(word.lower[2:])


def _is_common_noun(word: Word) -> bool:
    return word.tag in ("NN0", "NN1", "NN2") and len(word.text) > 2 and word.text[1:].islower()


def _is_clause(words: list[Word]) -> bool:
    """Return whether `words` start with a subject and its verb."""
    if words[0].tag not in ("AT0", "PNP", "DPS"):
        return False
    for word in words[1:]:
        if word.tag in _SUBJECT_VERBS or word.tag in ("VBB", "VHB"):
            return True
        if word.tag in (PUNCTUATION_TAG, "CJT", "CJS", "CJC", "DTQ", "AVQ", "PRP", "TO0", "PNP", "AT0"):
            return False
    return False
