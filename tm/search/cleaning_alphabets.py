"""The alphabet of each language. The letters a to z are allowed in all of them."""

from functools import cache

import regex

from tm.text.languages import get_primary_language

# The alphabet's letters beyond a to z, then those of established loanwords.
_LATIN = {
    "af": "áâäéèêëíîïóôöúûüýŉ", "az": "çəğıöşüİ", "ca": "àçéèíïóòúüŀ", "cs": "áčďéěíňóřšťúůýž",
    "cy": "áàâäéèêëíìîïóòôöúùûüẃẁŵẅýỳŷÿ", "da": "æøåé", "de": "äöüßàé", "en": "àâæçéèêëïñôœ",
    "eo": "ĉĝĥĵŝŭ", "es": "áéíñóúü", "et": "äõöüšž", "eu": "ñüç", "fi": "äöåšžé",
    "fr": "àâæçéèêëîïôœùûüÿ", "ga": "áéíóú", "gl": "áéíïñóúü", "hr": "čćđšž", "bs": "čćđšž",
    "hu": "áéíóöőúüű", "id": "é", "is": "áðéíóúýþæö", "it": "àéèíìîóòúù", "lt": "ąčęėįšųūž",
    "lv": "āčēģīķļņšūž", "ms": "é", "mt": "àċèġħìòùż", "nb": "æøåàéèêóòô", "nn": "æøåàéèêóòô",
    "nl": "áàäçéèêëíîïóôöúûüĳ", "pl": "ąćęłńóśźż", "pt": "áàâãçéêíóôõúü", "ro": "ăâîșțşţ",
    "sk": "áäčďéíĺľňóôŕšťúýž", "sl": "čšžćđ", "sq": "çë", "sv": "åäöàé", "tr": "âçğıîöşûüİ",
}  # fmt: skip
_COMMON_CYRILLIC = "абвгдежзклмнопрстуфхцчш"
_CYRILLIC = {
    "be": "ёійўыьэюяʼ", "bg": "иѝйщъьюя", "mk": "ѓѐѕиѝјљњќџ", "ru": "ёийщъыьэюя",
    "sr": "ђијљњћџčćđšž", "uk": "ґєиіїйщьюяʼ",
}  # fmt: skip
_SCRIPTS = {
    "Arabic": "ar ckb fa ps ur", "Armenian": "hy", "Bengali": "as bn", "Bopomofo": "zh",
    "Cyrillic": "kk ky mn tg", "Devanagari": "hi mr ne", "Ethiopic": "am ti", "Georgian": "ka",
    "Greek": "el", "Gujarati": "gu", "Han": "ja ko zh", "Hangul": "ko", "Hebrew": "he yi",
    "Hiragana": "ja", "Kannada": "kn", "Katakana": "ja", "Khmer": "km", "Lao": "lo",
    "Latin": "vi", "Malayalam": "ml", "Myanmar": "my", "Sinhala": "si", "Tamil": "ta",
    "Telugu": "te", "Thai": "th",
}  # fmt: skip
# Signs that Unicode counts as letters: ordinals, micro, ohm, full-width a to z, length marks.
_UNIVERSAL = r"a-zA-ZªºµμΩａ-ｚＡ-Ｚ\p{Script=Common}"


@cache
def compile_foreign_letter_pattern(language: str) -> regex.Pattern[str] | None:
    """Return a pattern for NFC letters foreign to `language`; None if its alphabet is unknown."""
    name = get_primary_language(language)
    letters = _COMMON_CYRILLIC + _CYRILLIC[name] if name in _CYRILLIC else _LATIN.get(name, "")
    scripts = [rf"\p{{{script}}}" for script, tags in _SCRIPTS.items() if name in tags.split()]
    if not (letters or scripts):
        return None
    return regex.compile(rf"[\p{{L}}--[{_UNIVERSAL}{letters}{letters.upper()}{''.join(scripts)}]]", regex.V1)
