"""The built-in sentence boundary rules. A missed break is the safer error.

Every sentence terminator in Unicode is a candidate. The rules here are the same for all languages; the words that
they test come from `app.nlp.abbreviations` and LanguageTool's SRX rules.
"""

import re
from bisect import bisect_right
from functools import cache

import regex
lazy from anyascii import anyascii

from app.nlp import srx
from app.nlp.abbreviations import PunctuationProfile, load_punctuation_profile
from tm.text.languages import get_primary_language
from tm.text.tokens import UNSPACED, fold_text

_CONTEXT_LENGTH = 40  # Characters before a terminator that can decide what it means.
_SPACED_TERMINATORS = ".!?…;:"  # These also occur inside words, numbers and addresses.
_TERMINATOR = r"[\p{Sentence_Terminal}--\N{MYANMAR SIGN LITTLE SECTION}]…"  # Burmese uses that sign as a comma.
_CLOSERS = r"""(?:(?:”|(?![)\]}])\p{Pe})++|(?:["“”»«›‹'‘’)\]]|\s[»›])+(?=[\s\d¹²³⁰-⁹\[]|$))?"""
_FOOTNOTE = r"(?:[¹²³⁰-⁹*†‡]++(?:[,˒][¹²³⁰-⁹]++)*+|(?:\[\w{1,3}\])++|(?P<digits>\d{1,3}(?:[,–-]\d{1,3})*+))(?=\s)"
# Most texts are one sentence. They fail this test, and need no profile.
_POSSIBLE_BREAK = regex.compile(rf"[{_TERMINATOR};๚๛\n\u2029].|\p{{Armenian}}|\p{{Thai}} ", regex.DOTALL | regex.V1)
_ASCII_PROSE = re.compile("[ ,0-9A-Za-z]*")  # Skips to the first candidate for that test much faster.
_BLANK_LINE = regex.compile(r"(?<=\S)(?=[^\S\n]*+\n[^\S\n]*+\n|[^\S\u2029]*+\u2029)")
_BRACKET = regex.compile(r"(?P<opening>[\p{Ps}--[„‚⹂]])|\p{Pe}", regex.V1)
_CONTINUATION = regex.compile(r"\s*+(?:(?:[-–—]\s+)?\p{Sentence_Break=Lower}+\b|[,;:)\]、，،]|\.(?!\w))")
_NUMBERING = regex.compile(r"\W*(?:[\d.．]+|[IVX]+\.|\p{L}\.)\W*")
_LAST_WORDS = regex.compile(r"(?r)(?:(?P<previous>[\w.]+)\s+)?(?P<word>(?<![\w.°%$)/])\w[\w.]*(?:-\w+)?|)\Z")
_NEXT_WORD = regex.compile(r"""\s*+(?P<opener>["“„«‘'¿¡(\[]*+)(?P<word>\w*)(?P<stop>\.?)""")
_ORDINAL = regex.compile(r"(?:\d{1,3}\.?[-–])?\d{1,3}|(?:\d{1,2}\.){1,2}\d{1,2}|[IVXLC]+")
_DOTTED_DATE = regex.compile(r"(?r)\b(?:\d{4}|\d\d)\. ?(?:\d{1,2}|[IVX]{1,4})\. ?\d{1,2}\Z")
_DATE_CONTINUATION = regex.compile(r" (?:\d{1,2}|[IVX]{1,4})\.|(?<=\b\d{1,2}\. ?\d{1,2}\.) \d{4}\b")
_INITIALS = regex.compile(r"(?:(?:\p{L}\p{M}*){1,2}\.)+(?:\p{L}\p{M}*){1,4}|\p{Lu}\p{M}*")
# In a script without capitals, an initial is one letter or syllable. A Korean or Chinese one is a word.
_CASELESS_SYLLABLE = r"(?:(?=[\p{Lo}--[\p{ea=W}\p{ea=H}]])\X)"
_CASELESS_INITIAL = regex.compile(_CASELESS_SYLLABLE, regex.V1)
_SHORT_CASELESS_WORD = regex.compile(rf"{_CASELESS_SYLLABLE}{{1,2}}|\p{{L}}[ºª]", regex.V1)
_SHORT_CASED_WORD = regex.compile(r"\p{Lu}?\p{Ll}{1,4}")
_NO_FULL_STOP = regex.compile(r"\p{Line_Break=Complex_Context}")  # Thai, Lao, Khmer and Burmese letters.
_LONG_LAO_PHRASE = regex.compile(r"(?r)(?:\p{Lao}\u200b*){5}")
_THAI_SPACE = regex.compile(r"(?<=\p{Thai}) +(?=(?P<phrase>\p{Thai}+))")
_LEADING_VOWEL = regex.compile(r"\p{Logical_Order_Exception}")  # It belongs to the syllable that follows.
_CONSONANTS = regex.compile(r"[[A-Z]--[AEIOUY]]?[[a-z]--[aeiouy]]{1,4}", regex.V1)
_NUMBER_AFTER = regex.compile(r"\s*(?:[(\[§]?\d|[IVX]+\b(?<!\bI)|\p{Lu}(?:\d|[.,:)]|\s\p{Ll})(?<!\b[AI]\s\p{Ll}))")


def find_sentence_ends(text: str, language: str) -> list[int]:
    """Return the offsets in `text` at which a sentence ends and another follows."""
    prose = _ASCII_PROSE.match(text)
    if not _POSSIBLE_BREAK.search(text, prose.end() if prose else 0):
        return []
    language = get_primary_language(language)
    profile = load_punctuation_profile(language)
    bracket_edges = _find_bracket_edges(text)
    ends, start = [], 0
    for match in _compile_candidate_pattern(profile.extra_terminators).finditer(text):
        end = match.end()
        is_in_brackets = bisect_right(bracket_edges, end) % 2
        if end == len(text) or is_in_brackets or _CONTINUATION.match(text, end):
            continue
        if not _NUMBERING.fullmatch(text, start, end) and _is_sentence_end(match, language, profile):
            ends.append(start := end)
    if language == "th":
        unmarked_ends = (match.start() for match in _THAI_SPACE.finditer(text) if _is_unmarked_end(match, profile))
        ends = sorted([*ends, *(end for end in unmarked_ends if not bisect_right(bracket_edges, end) % 2)])
    if "\n" in text or "\u2029" in text:
        return sorted({*ends, *(match.start() for match in _BLANK_LINE.finditer(text))})
    return ends


def ends_with_abbreviation(text: str, language: str) -> bool:
    """Return whether the full stop that ends `text` can belong to an abbreviation or an ordinal."""
    last = _LAST_WORDS.search(text[-_CONTEXT_LENGTH:-1])
    if not (text.endswith(".") and last and (word := last["word"])):
        return False
    language = get_primary_language(language)
    profile = load_punctuation_profile(language)
    if word[-1].isdecimal():
        return profile.has_dotted_ordinals
    folded = fold_text(word, language)
    is_listed = folded in profile.number_prefixes and folded not in profile.stop_words
    return is_listed or _is_abbreviation(word, language, profile)


@cache
def _compile_candidate_pattern(extra_terminators: str) -> regex.Pattern[str]:
    terminators = _TERMINATOR + regex.escape(extra_terminators)
    return regex.compile(rf"(?P<stop>[{terminators}]++)(?P<closers>{_CLOSERS})(?P<footnote>{_FOOTNOTE})?", regex.V1)


def _find_bracket_edges(text: str) -> list[int]:
    """Return, for each outermost pair of brackets, the offsets after its opening and its closing bracket."""
    spans: list[tuple[int, int]] = []
    starts = []
    for match in _BRACKET.finditer(text):
        if match["opening"]:
            starts.append(match.end())
        elif starts:
            start = starts.pop()
            while spans and spans[-1][0] > start:
                spans.pop()
            spans.append((start, match.end()))
    return [*span for span in spans]


def _is_unmarked_end(space: regex.Match[str], profile: PunctuationProfile) -> bool:
    """Return whether `space` precedes a word that starts sentences, which stands alone or follows a final particle.

    Thai separates both sentences and clauses by a space, so other spaces are ambiguous.
    """
    before = space.string[max(space.start() - _CONTEXT_LENGTH, 0) : space.start()]
    if not space["phrase"].startswith(tuple(profile.starters)):
        return False
    if space["phrase"] in profile.starters and space.string.startswith(" ", space.end("phrase")):
        return True
    particles = filter(before.endswith, profile.final_particles)
    return any(not _LEADING_VOWEL.match(before.removesuffix(particle)[-1:]) for particle in particles)


def _is_sentence_end(match: regex.Match[str], language: str, profile: PunctuationProfile) -> bool:
    text, stop, end = match.string, match["stop"], match.end()
    if (match["closers"] or stop[-1] in "!?") and text.startswith(profile.quotative_particles, end):
        return False
    if not text[end].isspace():
        if stop[-1] == "．":  # Also a full-width decimal point.
            return not text[match.start() - 1 : match.start()].isdecimal() and bool(UNSPACED.match(text, end))
        is_unspaced = stop[-1] in "!?" and UNSPACED.match(text, end) and not match["closers"]
        return bool(stop[-1] not in _SPACED_TERMINATORS or is_unspaced)
    before = text[max(match.start() - _CONTEXT_LENGTH, 0) : match.start()]
    last, following = _LAST_WORDS.search(before), _NEXT_WORD.match(text, end)
    assert last is not None
    assert following is not None
    word, next_word = last["word"], following["word"]
    is_starter = next_word in profile.starters and not following["stop"]
    if match["digits"]:  # Not "2.5", "v.2" or "Fig.3".
        is_word = word.isalpha() and len(word) > 1 and not _is_listed(word, language, profile)
        is_after_word = bool(match["closers"]) or is_word or (not word and before.endswith((")", "”", '"', "»")))
        return is_after_word and next_word[:1].isalpha()
    if stop.endswith(("…", "..")):
        return next_word[:1].isupper()
    if stop != ".":
        return is_starter or not (stop == "!" and word in profile.exclamation_names and not match["closers"])
    if match["closers"] or match["footnote"]:
        return is_starter or not (word and _is_abbreviation(word, language, profile))
    if not profile.has_full_stop or _NO_FULL_STOP.match(before[-1:]):
        return bool(_LONG_LAO_PHRASE.match(before))  # Lao ends sentences and short abbreviations with a full stop.
    if word[:1].isdecimal() or _ORDINAL.fullmatch(word):
        if not is_starter and _is_ordinal(before, last, text, end, language, profile):
            return False
    elif word and not is_starter:
        if _is_abbreviation(word, language, profile):
            return False
        if _NUMBER_AFTER.match(text, end) and _can_precede_number(word, language, profile):
            return False
    # "Plan B. Then" and "in 44 B.C. The", but not "z. B. Die".
    is_final_initial = is_starter and word[:1].isupper() and _INITIALS.fullmatch(word) and len(next_word) > 1
    return bool(is_final_initial and not (last["previous"] or "").endswith(".")) or not srx.is_abbreviation(
        text, end, language
    )


def _is_ordinal(
    before: str, last: regex.Match[str], text: str, end: int, language: str, profile: PunctuationProfile
) -> bool:
    """Return whether the number that ends `before` is an ordinal or part of a date. `last` has its last words."""
    if _DATE_CONTINUATION.match(text, end) or _DOTTED_DATE.search(before):
        return True
    previous = fold_text(last["previous"] or "", language)
    is_label = previous in profile.labels or (previous.endswith(".") and previous[:-1] in profile.number_prefixes)
    is_ordinal = profile.has_dotted_ordinals and _ORDINAL.fullmatch(last["word"]) and not is_label
    return bool(is_ordinal or _INITIALS.fullmatch(last["word"]))


def _is_abbreviation(word: str, language: str, profile: PunctuationProfile) -> bool:
    """Return whether `word` is an abbreviation or initial that rarely ends a sentence."""
    if _INITIALS.fullmatch(word):
        return True
    folded = fold_text(word, language)
    if folded in profile.prefixes:
        is_ordinary_word = word.islower() and (folded in profile.capitalised_prefixes or folded in profile.stop_words)
        # "MS" and "CA" are not "Ms." and "ca.", unless the language's own list has them.
        return not is_ordinary_word and not (word.isupper() and folded in load_punctuation_profile("en").prefixes)
    if _CASELESS_INITIAL.fullmatch(word):
        return folded not in profile.stop_words
    # A word without a vowel. In ASCII lower case it is as likely a unit or a file type, which a list would lack.
    is_symbol = profile.has_word_list and word.isascii() and word.islower()
    return bool(not is_symbol and _SHORT_CASED_WORD.fullmatch(word) and _CONSONANTS.fullmatch(anyascii(word)))


def _can_precede_number(word: str, language: str, profile: PunctuationProfile) -> bool:
    """Return whether `word` is listed, or is short enough to be an abbreviation that the lists lack."""
    is_short = _SHORT_CASELESS_WORD.fullmatch(word) or (not profile.has_word_list and _SHORT_CASED_WORD.fullmatch(word))
    return _is_listed(word, language, profile) or bool(is_short and fold_text(word, language) not in profile.stop_words)


def _is_listed(word: str, language: str, profile: PunctuationProfile) -> bool:
    folded = fold_text(word, language)
    return folded in profile.prefixes or folded in profile.number_prefixes
