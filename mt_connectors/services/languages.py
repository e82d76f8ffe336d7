"""Mapping of a project's language tags to those of a service."""

from collections.abc import Callable, Iterable
from functools import lru_cache

import langcodes

from mt_connectors.protocol import EngineError, Failure
from tm.text.languages import LanguagePair, compare_languages, parse_subtags


def strip_region(tag: str) -> str:
    """Return `tag` without its region. A non-default script is kept, to avoid getting another."""
    language, script, _ = parse_subtags(tag)
    if not script or not langcodes.tag_is_valid(language):
        return language
    default_script = langcodes.get(language).maximize().script
    return language if script == default_script else f"{language}-{script}"


def find_best_pair(
    name: str, available: Iterable[tuple[str, str]], requested: LanguagePair, to_tag: Callable[[str], str] = str
) -> tuple[str, str]:
    """Return the first pair in `available` that best fits `requested`, or raise `EngineError`."""

    def rank_pair(pair: tuple[str, str]) -> tuple[int, int]:
        source = compare_languages(_standardise_tag(to_tag(pair[0])), _standardise_tag(requested.source))
        target = compare_languages(_standardise_tag(to_tag(pair[1])), _standardise_tag(requested.target))
        return (target, source) if source and target else (0, 0)

    best = max(available, key=rank_pair, default=None)
    if best is None or rank_pair(best) == (0, 0):
        raise build_unsupported_error(name, requested)
    return best


def build_unsupported_error(name: str, languages: LanguagePair) -> EngineError:
    return EngineError(Failure.LANGUAGE, f"{name} does not translate {languages.source} into {languages.target}.")


@lru_cache(maxsize=1024)
def _standardise_tag(code: str) -> str:
    """Return the standard tag for `code`, such as `en-US` for `eng_US`."""
    try:
        return langcodes.standardize_tag(code, macro=True)
    except ValueError:
        return code
