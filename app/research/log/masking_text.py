"""Replacing each character of a string with a placeholder of its key class."""

from functools import lru_cache

from app.research.log.event_classes import KeyClass, classify_character

_PLACEHOLDERS = {
    KeyClass.LETTER: "x", KeyClass.DIGIT: "0", KeyClass.SPACE: " ", KeyClass.SYMBOL: "*",
}  # fmt: skip


@lru_cache(maxsize=8192)
def _get_placeholder(character: str) -> str:
    return _PLACEHOLDERS[classify_character(character)]


def mask_string(text: str) -> str:
    return "".join(map(_get_placeholder, text))
