"""The three ambiguous uses of -ing words that Aranberri (2009) has authors rewrite."""

from collections.abc import Iterator, Sequence

from app.nlp.pos_tagger import LITERAL, PUNCTUATION_TAG, Word, get_tag_scores, is_known_word
from app.nlp.wordlists import load_word_list
from app.qa.source.flag import SourceCheckInput, SourceViolation, flag_words

_NOUNS = frozenset({"NN0", "NN1", "NN2", "NP0", LITERAL})
_DETERMINERS = frozenset({"AT0", "DT0", "DPS", "DTQ", "POS", "CRD", "ORD"})
_FINITE = frozenset({"VM0", "VBZ", "VBB", "VBD", "VDZ", "VDD", "VHZ", "VHD", "VVZ", "VVD"})
_BASE_VERBS = frozenset({"VVB", "VVI", "VDB", "VDI", "VBI"})
_TIME_CONJUNCTIONS = frozenset({"when", "while", "before", "after"})
_SEMI_MODALS = frozenset({"need", "have", "want"})  # Treated as modals after "you".
_OPENERS = frozenset({"please", "also", "then", "first", "always", "never", "just", "and", "or"})
_ARTICLES = frozenset({"a", "an", "the"})
_CLAUSE_ENDS = frozenset(";:")
_PHRASE_ENDS = frozenset({"PRP", "PRF", "TO0", "CJS", "CJT", "AV0", "AVQ", "DTQ", "PNP", "AT0"})
_ABSTRACT_ENDINGS = ("ion", "ty", "cy", "nce", "ment", "ogy", "ery", "ship")
_CAUSAL_STEMS = ("result", "lead", "led", "due")
_PREVENTION_STEMS = ("prevent", "avoid", "stop", "keep", "leav")


def check_reduced_relatives(source: SourceCheckInput) -> Iterator[SourceViolation]:
    """Flag a noun, optional adverbs and a listed -ing word: "the drive containing the folder"."""
    for words, index in _iter_ing_words(source):
        word, noun_index = words[index], _skip_adverbs_backwards(words, index)
        if word.lower not in load_word_list("relative") or noun_index < 0 or index + 1 == len(words):
            continue
        if _is_noun(words[noun_index]) and _is_clause_start(words, index) and _can_be_head(words, noun_index, index):
            message = f"“{word.text}” shortens a clause about “{words[noun_index].text}”."
            yield flag_words(f"{message} Write it out with “that”.", words[noun_index], word, word)


def check_implicit_subjects(source: SourceCheckInput) -> Iterator[SourceViolation]:
    """Flag an -ing word after a time conjunction, unless the clause addresses the reader."""
    for words, index in _iter_ing_words(source):
        word, time_index = words[index], _skip_adverbs_backwards(words, index)
        if time_index < 0 or words[time_index].lower not in _TIME_CONJUNCTIONS or _is_non_action(word):
            continue
        if not is_reader_addressed(words, time_index):
            message = f"“{words[time_index].text} {word.text}” does not say who acts. Name the subject."
            yield flag_words(message, words[time_index], word, word)


def check_missing_articles(source: SourceCheckInput) -> Iterator[SourceViolation]:
    """Flag an -ing word and a singular count noun with no determiner: "Create cleaning job"."""
    for words, index in _iter_ing_words(source):
        word = words[index]
        if _is_non_action(word) or word.lower in load_word_list("linking") or not _has_no_determiner(words, index):
            continue
        head = _find_singular_head(words, index + 1)
        if head is not None and not _is_omission_intentional(words, index, head):
            message = f"“{head.text}” has no article, so “{word.text}” can be read in two ways."
            yield flag_words(message, word, head, word)


def is_reader_addressed(words: Sequence[Word], index: int) -> bool:
    """Return whether the main clause around `words[index]` is imperative or has "you" + modal."""
    start = max((i + 1 for i in range(index) if words[i].text in _CLAUSE_ENDS), default=0)
    end = next((i for i in range(index, len(words)) if words[i].text == ";"), len(words))
    for i in range(start, end - 1):
        next_word = words[i + 1]
        if words[i].lower == "you" and (next_word.tag == "VM0" or next_word.lower in _SEMI_MODALS):
            return True
    starts = [start, *(i + 1 for i in range(start, end - 1) if words[i].text in ",:(")]
    if any(_is_imperative(words, i) for i in starts if i < end):
        return True
    # The comma may be missing: "when using ADBO note the following".
    starts_clause = index == start or words[index - 1].text == ","
    rest = words[index + 2 : end]
    if not starts_clause or any(word.tag in _FINITE or word.text == "," for word in rest):
        return False
    return any(words[i].tag in _BASE_VERBS and words[i - 1].lower != "to" for i in range(index + 2, end))


def _is_imperative(words: Sequence[Word], index: int) -> bool:
    while index < len(words) - 1 and (
        words[index].lower in _OPENERS or words[index].tag == PUNCTUATION_TAG or words[index].lower.endswith("ly")
    ):
        index += 1
    word, next_word = words[index], words[index + 1] if index + 1 < len(words) else None
    if (
        word.tag in (PUNCTUATION_TAG, LITERAL)
        or next_word is None
        or next_word.tag in _FINITE
        or next_word.lower == "of"
    ):
        return False
    if word.tag in _BASE_VERBS or word.lower in ("be", "have", "do"):
        return True
    # Imperatives are rare in the tagger's training data, so it mistags their verbs as nouns.
    tags = get_tag_scores(word.lower)
    verb_score = max(tags.get("VVB", -99), tags.get("VVI", -99))
    if word.tag == "NN1" and next_word.tag in ("AT0", "DPS"):
        return True
    if next_word.tag in _DETERMINERS or next_word.lower in ("it", "them"):
        return verb_score > max(tags.values()) - 5 and word.tag not in ("PRP", "CJS", "AV0")
    return verb_score > max(tags.values()) - 1.5 and not any(w.tag in _FINITE for w in words[index:][:4])


def _iter_ing_words(source: SourceCheckInput) -> Iterator[tuple[list[Word], int]]:
    if "ing" not in source.text.lower():
        return
    for words in source.sentences:
        for index, word in enumerate(words):
            is_ing_form = word.lower.endswith("ing") and word.text.isalpha() and word.tag != LITERAL
            if is_ing_form and word.lower not in load_word_list("not_verbs"):
                yield words, index


def _is_non_action(word: Word) -> bool:
    return word.lower in load_word_list("not_actions")


def _skip_adverbs_backwards(words: Sequence[Word], index: int) -> int:
    index -= 1
    while index >= 0 and words[index].tag == "AV0" and words[index].lower not in _TIME_CONJUNCTIONS:
        index -= 1
    return index


def _is_noun(word: Word) -> bool:
    return word.tag in _NOUNS and word.lower not in ("error", "time", "problem", "trouble")


def _is_clause_start(words: Sequence[Word], index: int) -> bool:
    next_word = words[index + 1]
    if words[index].lower == "being":
        return next_word.tag in ("VVN", "VVD")
    return next_word.tag not in _FINITE and next_word.text not in ".,;:)" and next_word.lower != "of"


def _can_be_head(words: Sequence[Word], noun_index: int, index: int) -> bool:
    """False where the noun is the subject of a gerund: "prevents the file being read"."""
    if words[index].lower not in ("being", "failing", "appearing", "occurring", "running"):
        return True
    while noun_index >= 0 and (words[noun_index].tag in _NOUNS | _DETERMINERS or words[noun_index].tag == "AJ0"):
        noun_index -= 1
    if noun_index < 0:
        return True
    governor = words[noun_index].lower
    if governor in ("in", "to") and noun_index and words[noun_index - 1].lower.startswith(_CAUSAL_STEMS):
        return False
    return governor not in ("without", "despite", "with") and not governor.startswith(_PREVENTION_STEMS)


def _has_no_determiner(words: Sequence[Word], index: int) -> bool:
    """Return whether no determiner before the -ing word can apply to the noun after it."""
    if index == 0:
        return True
    previous = words[index - 1]
    if previous.lower == "per":
        return False
    if previous.tag == PUNCTUATION_TAG:
        return previous.text in ",:;(" and words[index].tag == "VVG"
    if previous.lower in ("error", "failed") or previous.tag in ("PRP", "PRF", "CJS", "AVQ", "XX0"):
        return True
    return (
        previous.tag.startswith("V")
        and previous.tag not in ("VVN", "VVG")
        and not (index > 1 and words[index - 2].tag in _DETERMINERS)
    )


def _find_singular_head(words: Sequence[Word], start: int) -> Word | None:
    """Return the last noun of the phrase at `start` if it needs an article, else None."""
    end = start
    while end < len(words) and _is_phrase_member(words, end, start):
        end += 1
    if end == start:
        return None
    head, next_word = words[end - 1], words[end] if end < len(words) else None
    if head.tag != "NN1" or not _is_countable(head.lower):
        return None
    if not head.text.islower() and any(w.text.islower() and len(w.text) > 3 for w in words):
        return None  # A proper noun, unless the sentence is in title case.
    return head if next_word is None or _is_phrase_end(words, end) else None


def _is_phrase_member(words: Sequence[Word], index: int, start: int) -> bool:
    word = words[index]
    if word.tag in ("AJ0", "VVN"):  # After a noun these open a phrase of their own.
        return index == start or words[index - 1].tag != "NN1" or _is_before_noun(words, index)
    return word.tag in ("NN0", "NN1", "NN2", "NP0")


def _is_before_noun(words: Sequence[Word], index: int) -> bool:
    return index + 1 < len(words) and words[index + 1].tag in _NOUNS


def _is_phrase_end(words: Sequence[Word], index: int) -> bool:
    """False if the phrase may go on to another head, or to a name: "using option -x"."""
    word = words[index]
    if word.tag == PUNCTUATION_TAG:
        if word.text in ".:" and index + 1 < len(words) and words[index + 1].start == word.end:
            return False  # The noun is part of a name, as in "application:stop".
        return word.text in ".:;!?)" or (word.text == "," and not _is_coordinated(words, index))
    if word.text.isupper() and not words[index - 1].text.isupper():
        return False  # A keyword, as in "foreign key ON DELETE".
    if word.tag == "CJC":
        return not _is_coordinated(words, index)
    return word.tag in _FINITE - {"VVZ"} or word.tag in _PHRASE_ENDS


def _is_coordinated(words: Sequence[Word], index: int) -> bool:
    return index + 1 < len(words) and words[index + 1].tag in _NOUNS | {"AJ0"}


def _is_countable(noun: str) -> bool:
    if noun in load_word_list("uncountable") or noun.endswith(("ness", "ics", "ware", "ism")):
        return False
    if noun.endswith("ing") and noun not in load_word_list("not_verbs"):
        return False
    return len(noun) > 2 and is_known_word(noun)


def _is_omission_intentional(words: Sequence[Word], index: int, head: Word) -> bool:
    """Return whether `head` is more likely a name or uncountable than missing an article."""
    if any(word.lower in _ARTICLES for word in words):
        # A writer who uses articles has a reason to leave one out, except in a heading.
        is_heading = index == 0 and not any(word.tag in _FINITE for word in words)
        if not is_heading and (head is words[index + 1] or not _is_often_plural(head.lower)):
            return True
    if head is words[index + 1] and words[index].lower in load_word_list("naming"):
        return True
    if index == 0:
        return _is_label(words, head)
    is_abstract = head.lower.endswith(_ABSTRACT_ENDINGS) and head.lower not in load_word_list("countable")
    return is_abstract or (words[index - 1].lower == "for" and not _is_often_plural(head.lower))


def _is_label(words: Sequence[Word], head: Word) -> bool:
    """Return whether the initial -ing word is a modifier and not an action: "Closing Date"."""
    first = words[0]
    if first.lower in load_word_list("describing") or head.lower in load_word_list("described"):
        return True
    tags = get_tag_scores(first.lower)
    is_rarely_verb = tags.get("VVG", -99) < max(tags.get("NN1", -99), tags.get("AJ0", -99)) + 1
    return is_rarely_verb and len(words) == 2 and words[1].text.istitle()


def _is_often_plural(noun: str) -> bool:
    plural = f"{noun}s"
    return is_known_word(plural) and get_tag_scores(plural).get("NN2", -99) > get_tag_scores(noun).get("NN1", 0) - 1
