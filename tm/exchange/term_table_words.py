"""The words by which term lists name their languages, columns and statuses."""

import re
import unicodedata
from enum import Enum, auto
from functools import cache

lazy from translate.lang.data import languages

from tm.text.languages import get_primary_language, normalise_tag


class ColumnRole(Enum):
    SOURCE = auto()
    TARGET = auto()
    TERM = auto()  # In the language that the heading names.
    STATUS = auto()
    FORBIDDEN = auto()
    DO_NOT_TRANSLATE = auto()
    NOTE = auto()
    ID = auto()
    AMBIGUOUS = auto()  # The heading is a language code and an ordinary word.
    DETAIL = auto()  # A TBX field, with the heading that an export writes.
    OTHER = auto()  # Kept as a note, under its heading.


_ROLE_WORDS = {
    ColumnRole.SOURCE: "source, src, source term, source text, source language, term, terms, original,"
    " quelle, ausgangstext, ausgangssprache, begriff, benennung, terme, término, origen",
    ColumnRole.TARGET: "target, tgt, trg, target term, target text, target language, translation, ziel,"
    " zieltext, zielsprache, übersetzung, cible, traduction, traducción, destino",
    ColumnRole.STATUS: "status, term status, usage, usage status, administrative status, term info,"
    " state, normative authorization, verwendungsstatus, statut, estado, stato",
    ColumnRole.FORBIDDEN: "forbidden, forbidden term, deprecated, do not use, avoid, blacklisted",
    ColumnRole.DO_NOT_TRANSLATE: "do not translate, dnt, non translatable, nontranslatable, untranslatable",
    ColumnRole.NOTE: "note, notes, comment, comments, remark, remarks, definition, def, description,"
    " anmerkung, kommentar",
    ColumnRole.ID: "id, no, nr, entry id, concept id, term id, cid, tid",
}
ROLE_BY_HEADING = {word: role for role, words in _ROLE_WORDS.items() for word in words.split(", ")}

# Names that translate-toolkit's table lacks: endonyms, and a few in common use.
_OTHER_NAMES = {
    "ar": "العربية", "cs": "čeština", "da": "dansk",
    "de": "deutsch allemand alemán tedesco ger deu",
    "el": "greek ελληνικά", "en": "englisch anglais inglés inglese eng",
    "es": "español spanisch espagnol spagnolo spa", "fi": "suomi",
    "fr": "français französisch francés francese fre fra", "hu": "magyar",
    "it": "italiano italienisch italien ita", "ja": "日本語 jpn", "ko": "한국어 kor",
    "nb": "norwegian norsk", "nl": "nederlands niederländisch", "no": "", "pl": "polski polnisch",
    "pt": "português portugiesisch", "ro": "română", "ru": "русский russisch rus", "sv": "svenska",
    "to": "tongan", "tr": "türkçe", "uk": "українська", "zh": "chinese 中文", "zh-Hans": "简体中文",
    "zh-Hant": "繁體中文",
}  # fmt: skip
_SUBTAG_BY_NAME = {
    "united states": "US", "us": "US", "usa": "US", "united kingdom": "GB", "uk": "GB",
    "australia": "AU", "austria": "AT", "belgium": "BE", "brazil": "BR", "canada": "CA",
    "china": "CN", "prc": "CN", "france": "FR", "germany": "DE", "hong kong": "HK", "italy": "IT",
    "mexico": "MX", "netherlands": "NL", "portugal": "PT", "spain": "ES", "switzerland": "CH",
    "taiwan": "TW", "simplified": "Hans", "traditional": "Hant", "latin": "Latn",
    "cyrillic": "Cyrl",
}  # fmt: skip
_TAG = re.compile(r"[a-z]{2,3}( (hans|hant|latn|cyrl|arab))?( [a-z]{2}| \d{3})?")


def normalise_words(cell: str) -> str:
    """Return `cell` in lower case, with each run of punctuation replaced by one space."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", cell).lower()))


def parse_language_name(words: str) -> str:
    """Return the tag for `de de`, `german` or `portuguese brazil`; "" for other `words`."""
    names = _get_language_names()
    if words in names:
        return names[words]
    name, _, qualifier = words.partition(" ")
    if _TAG.fullmatch(words) and name in _get_language_codes():
        return normalise_tag(words.replace(" ", "-"))
    if name in names and qualifier in _SUBTAG_BY_NAME:
        return f"{names[name]}-{_SUBTAG_BY_NAME[qualifier]}"
    if name in _SUBTAG_BY_NAME and qualifier in names:
        return f"{names[qualifier]}-{_SUBTAG_BY_NAME[name]}"
    if name in names and len(qualifier) == 2:
        region = "" if qualifier == names[name] else f"-{qualifier.upper()}"
        return names[name] + region
    return ""


def parse_boolean(value: str) -> bool | None:
    """Return the Boolean in a check box cell, or None if `value` is other text."""
    word = value.strip().lower()
    if word in ("yes", "y", "true", "1", "x", "✓", "ja", "oui", "sí", "wahr", "vrai"):
        return True
    return False if word in ("", "no", "n", "false", "0", "-", "nein", "non", "falsch", "faux") else None


@cache
def _get_language_names() -> dict[str, str]:
    names = {
        normalise_words(name): normalise_tag(code)
        for code, (spellings, *_) in languages.items()
        for name in spellings.split(";")
        if "@" not in code
    }
    return names | {name: tag for tag, aliases in _OTHER_NAMES.items() for name in aliases.split()}


@cache
def _get_language_codes() -> frozenset[str]:
    return frozenset(map(get_primary_language, _get_language_names().values())) | set(_OTHER_NAMES)
