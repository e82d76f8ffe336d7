"""The character formatting that an inline code stands for, in any format."""

import re
from enum import Flag, auto
from functools import lru_cache

from tm.text.tagged import Code


class Formatting(Flag):
    BOLD = auto()
    ITALIC = auto()
    UNDERLINE = auto()
    STRIKE = auto()
    SUPERSCRIPT = auto()
    SUBSCRIPT = auto()
    LINK = auto()


NO_FORMATTING = Formatting(0)

_LABELS = {
    Formatting.BOLD: ("bold", "b", "strong"),
    Formatting.ITALIC: ("italic", "i", "em"),
    Formatting.UNDERLINE: ("underline", "underlined", "u"),
    Formatting.STRIKE: ("strike", "strikethrough", "s", "del"),
    Formatting.SUPERSCRIPT: ("superscript", "sup"),
    Formatting.SUBSCRIPT: ("subscript", "sub"),
    Formatting.LINK: ("link", "a", "hyperlink", "hlnk"),
}
_FORMATTING_BY_LABEL = {label: formatting for formatting, labels in _LABELS.items() for label in labels}
_NAMES = {
    "br": "line break", "lb": "line break", "img": "picture", "image": "picture", "drawing": "picture",
    "cf": "formatting", "fmt": "formatting", "rpr": "formatting", "footnotereference": "footnote",
}  # fmt: skip
# Native code of Trados, such as <cf bold=True>, and inline CSS.
_NATIVE_PATTERNS = {
    Formatting.BOLD: r"\bbold=\"?(true|on)|font-weight:\s*(bold|[6-9]00)",
    Formatting.ITALIC: r"\bitalic=\"?(true|on)|font-style:\s*italic",
    Formatting.UNDERLINE: r"\bunderline(style)?=\"?+(?!none|false|off)|text-decoration:\s*underline",
    Formatting.STRIKE: r"\bstrikethrough=\"?(true|on)|text-decoration:\s*line-through",
    Formatting.SUPERSCRIPT: r"\bsuperscript=\"?(true|on)|(position|vertalign)=\"?super|vertical-align:\s*super",
    Formatting.SUBSCRIPT: r"\bsubscript=\"?(true|on)|(position|vertalign)=\"?sub|vertical-align:\s*sub",
}
_MAX_NATIVE_LENGTH = 500


def get_formatting(code: Code) -> Formatting:
    """Return the formatting that `code` names. The closing half of a pair may name none."""
    return parse_formatting(code.label, code.data[:_MAX_NATIVE_LENGTH])


@lru_cache(maxsize=1024)
def parse_formatting(label: str, native_code: str = "") -> Formatting:
    """Return the formatting in `label`, a comma-separated list of names, and in `native_code`."""
    formatting = NO_FORMATTING
    for name in label.lower().split(","):
        formatting |= _FORMATTING_BY_LABEL.get(name.strip().removeprefix("html-"), NO_FORMATTING)
    if native_code.startswith("<"):
        for candidate, pattern in _NATIVE_PATTERNS.items():
            if re.search(pattern, native_code, re.IGNORECASE):
                formatting |= candidate
    return formatting


def describe_formatting(formatting: Formatting) -> str:
    """Return the names of the members of `formatting`, such as "bold, italic"."""
    return "link" if Formatting.LINK in formatting else ", ".join(_LABELS[member][0] for member in formatting)


def get_code_name(code: Code) -> str:
    """Return the kind of `code` under the same name for every format, or "" if it is unknown."""
    return describe_formatting(get_formatting(code)) or _NAMES.get(code.label.lower(), code.label)
