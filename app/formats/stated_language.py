"""Deciding when an export must change the target language that a bilingual file declares."""

from tm.exchange.term_table_words import normalise_words, parse_language_name
from tm.text.languages import LanguagePair, compare_languages


def should_relabel(stated: LanguagePair, target: str) -> bool:
    """Return True if the declared target language must be changed to `target`.

    A regional variant is preserved, because the sender's tool identifies the file by it. A
    `stated.target` that is empty or equals the source language is always replaced.
    """
    if not target or stated.target == target:
        return False
    if stated.target in ("", stated.source):
        return True
    return not compare_languages(parse_language_name(normalise_words(stated.target)) or stated.target, target)


def is_other_target_language(stated: LanguagePair, languages: LanguagePair) -> bool:
    """Return True if the file declares its targets to be in a language other than `languages`.

    A `stated.target` that is unknown, or that repeats a source language, declares nothing.
    """
    if stated.target == stated.source or not should_relabel(stated, languages.target):
        return False
    declared = parse_language_name(normalise_words(stated.target))
    return bool(declared) and not compare_languages(declared, languages.source)
