"""Language tags: normalisation and compatibility."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import override

from tm.errors import CaesuraError

_RIGHT_TO_LEFT = frozenset({"ar", "arc", "ckb", "dv", "fa", "he", "ks", "prs", "ps", "sd", "syr", "ug", "ur", "yi"})
_RIGHT_TO_LEFT_SCRIPTS = frozenset({"Adlm", "Arab", "Hebr", "Nkoo", "Syrc", "Thaa"})
_ALIASES = {"iw": "he", "in": "id", "ji": "yi", "no": "nb"}
_IMPLIED_SCRIPT = {
    ("zh", "CN"): "Hans", ("zh", "SG"): "Hans", ("zh", "MY"): "Hans", ("zh", ""): "Hans",
    ("zh", "TW"): "Hant", ("zh", "HK"): "Hant", ("zh", "MO"): "Hant",
}  # fmt: skip


@dataclass(frozen=True, slots=True)
class LanguagePair:
    """Normalised tags. One is empty only where a file does not give it."""

    source: str
    target: str

    @override
    def __str__(self) -> str:
        return f"{self.source} → {self.target}"


class LanguageFit(IntEnum):
    """How well one language tag substitutes for another. Higher is better."""

    NONE = 0
    OTHER_REGION = 1  # pt-PT for pt-BR: only with a visible penalty.
    GENERAL = 2  # en for en-US, or en-US for en.
    SAME = 3


@lru_cache(maxsize=1024)
def normalise_tag(tag: str) -> str:
    """Return `tag` in BCP 47 form: `EN_us` becomes `en-US`."""
    first, *rest = re.split(r"[-_]", tag.strip().lower())
    cased = [s.upper() if len(s) == 2 else s.title() if len(s) == 4 else s for s in rest]
    return "-".join([first, *cased])


def check_tag(tag: str) -> None:
    """Raise CaesuraError if `tag` is malformed, such as a language name. It may be empty."""
    if tag and not re.fullmatch(r"([a-z]{2,3}|[ix](?=-))(-[a-zA-Z0-9]{1,8})*", normalise_tag(tag)):
        raise CaesuraError(f"“{tag}” is not a language tag, such as de or pt-BR.")


def get_primary_language(tag: str) -> str:
    """Return the language subtag: `en` for `en-US`."""
    return parse_subtags(tag)[0]


@lru_cache(maxsize=1024)
def parse_subtags(tag: str) -> tuple[str, str, str]:
    """Return the language, script and region of `tag`; the last two may be empty."""
    language, *rest = normalise_tag(tag).partition("-x-")[0].split("-")
    script = next((s for s in rest if len(s) == 4 and s.isalpha()), "")
    region = next((s for s in rest if len(s) == 2 or (len(s) == 3 and s.isdigit())), "")
    language = _ALIASES.get(language, language)
    return language, script or _IMPLIED_SCRIPT.get((language, region), ""), region


def compare_languages(available: str, requested: str) -> LanguageFit:
    language, script, region = parse_subtags(available)
    other_language, other_script, other_region = parse_subtags(requested)
    if language != other_language or (script and other_script and script != other_script):
        return LanguageFit.NONE
    if region and other_region and region != other_region:
        return LanguageFit.OTHER_REGION
    return LanguageFit.SAME if (script, region) == (other_script, other_region) else LanguageFit.GENERAL


def is_right_to_left(tag: str) -> bool:
    language, script, _ = parse_subtags(tag)
    return script in _RIGHT_TO_LEFT_SCRIPTS if script else language in _RIGHT_TO_LEFT
