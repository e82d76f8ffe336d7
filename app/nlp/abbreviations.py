"""What a language's full stops can mean, from the word lists of yasbd, Moses, CLDR and Underthesea."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

lazy from langcodes import closest_supported_match
lazy from sacremoses.corpus import NonbreakingPrefixes
lazy from stop_words import safe_get_stop_words
lazy from yasbd import rules as yasbd_rules
lazy from yasbd.rules.base import Rules

from tm.text.cldr import find_locale, has_dotted_ordinals, list_month_names
from tm.text.language_data import load_language_data
from tm.text.tokens import fold_text

_MAX_LANGUAGE_DISTANCE = 12  # In CLDR's language matching. Norwegian is this close to Danish.
_CAPITALISED_TITLE_LANGUAGES = ("de", "en")
_NUMERIC_ONLY = "#NUMERIC_ONLY#"  # Marks a Moses prefix that is an abbreviation only before a number.


@dataclass(frozen=True, slots=True)
class PunctuationProfile:
    """A language's words around a full stop. Abbreviations are case-folded and lack their final full stop."""

    has_word_list: bool  # False if yasbd lacks the language, so that common abbreviations may be unlisted.
    has_full_stop: bool  # False if "." ends no sentence, as in Thai.
    has_dotted_ordinals: bool
    extra_terminators: str  # Besides Unicode's sentence terminators, such as the Greek question mark ";".
    prefixes: frozenset[str]  # Abbreviations that a word usually follows: "dr", "e.g".
    capitalised_prefixes: frozenset[str]  # The same, but ordinary words in lower case: "pen", "co".
    number_prefixes: frozenset[str]  # Abbreviations that a number follows: "fig", "jan".
    labels: frozenset[str]  # Words that a cardinal number follows: "chapter".
    starters: frozenset[str]  # Words that are capitalised only at the start of a sentence, as written there.
    stop_words: frozenset[str]
    exclamation_names: frozenset[str]  # "Yahoo".
    quotative_particles: tuple[str, ...]  # They continue a sentence after a quotation.
    final_particles: tuple[str, ...]  # They end a sentence in a language without a full stop.


@lru_cache(maxsize=16)
def load_punctuation_profile(language: str) -> PunctuationProfile:
    """Return the profile of the primary language subtag `language`, which may be unknown or empty."""
    has_word_list = language in _list_yasbd_languages()
    rules = _find_yasbd_rules(language)
    # Importing sacremoses is slow, so it serves only the languages that yasbd lacks.
    moses_lines = _list_moses_prefixes(language) if language and not has_word_list else []
    moses_prefixes = [line for line in moses_lines if _NUMERIC_ONLY not in line and not line.isdecimal()]
    moses_number_prefixes = [line.split()[0] for line in moses_lines if _NUMERIC_ONLY in line]

    def fold_words(*word_lists: Iterable[str]) -> frozenset[str]:
        return frozenset(fold_text(word, language).rstrip(".") for words in word_lists for word in words)

    titles = fold_words(rules.TITLE_ABBRVS)
    name_parts = fold_words(getattr(rules, "STREET_ABBRVS", ()), rules.DOTTED_GEOPOL_ABBRVS, rules.CORP_ENTITY_ABBRVS)
    name_parts |= fold_words(load_language_data("abbreviations").get(language, ()))
    # Armenian puts its exclamation mark inside a word, and its full stop is commonly typed as a colon.
    extra_terminators = {":"} if language == "hy" else rules.TERMINATORS - Rules.TERMINATORS
    return PunctuationProfile(
        has_word_list=has_word_list,
        has_full_stop="." in rules.TERMINATORS,
        has_dotted_ordinals=has_dotted_ordinals(language),
        extra_terminators="".join(sorted(extra_terminators)),
        prefixes=titles | name_parts | fold_words(rules.INLINE_ONLY_ABBRVS, moses_prefixes),
        capitalised_prefixes=name_parts | titles if language in _CAPITALISED_TITLE_LANGUAGES else name_parts,
        number_prefixes=fold_words(
            rules.REFERENCE_ABBRVS, rules.DATE_ABBRVS, moses_number_prefixes, _list_cldr_abbreviations(language)
        ),
        labels=fold_words(rules.SECTION_MARKERS),
        starters=frozenset(rules.COMMON_SENT_STARTERS),
        stop_words=fold_words(safe_get_stop_words(language)),
        exclamation_names=frozenset(name for name in rules.NAMES_WITH_EXCLAMATION if not name.islower()),
        quotative_particles=tuple(rules.POST_QUOTATIVE_PARTICLES),
        final_particles=tuple(getattr(rules, "DISCOURSE_FINAL_PARTICLES", ())),
    )


def _list_yasbd_languages() -> list[str]:
    # yasbd's own list comes from source files, which a bundle lacks.
    return [module.name for module in iter_modules(yasbd_rules.__path__) if len(module.name) == 2]


def _find_yasbd_rules(language: str) -> Any:
    """Return yasbd's rule class for `language` or a closely related language, else its base class."""
    supported = _list_yasbd_languages()
    if language not in supported:
        related = find_locale(language) and closest_supported_match(language, supported, _MAX_LANGUAGE_DISTANCE)
        if not related:
            return Rules
        language = related
    # The class has the word lists. An instance would compile patterns that are not used here.
    return getattr(import_module(f"yasbd.rules.{language}"), f"{language.title()}Rules")


def _list_moses_prefixes(language: str) -> list[str]:
    prefixes = NonbreakingPrefixes()
    return list(prefixes.words(language)) if language in prefixes.available_langs else []


def _list_cldr_abbreviations(language: str) -> list[str]:
    """Return the abbreviated names of months, weekdays, eras and units that end in a full stop."""
    locale = find_locale(language)
    names = [name for _, name in list_month_names(language, "abbreviated")]
    if locale:
        names += [*locale.days["format"]["abbreviated"].values(), *locale.eras["abbreviated"].values()]
        names += [*widths.values() for widths in locale.unit_display_names.values()]
    return [name.split()[-1] for name in names if name.endswith(".")]
