"""XML elements on one line each, with double-quoted attributes, as CRITT's scripts require."""

from functools import lru_cache
from xml.sax.saxutils import escape


def escape_xml(text: str) -> str:
    return escape(text, {'"': "&quot;", "\n": "&#xA;"})


_escape_value = lru_cache(maxsize=1024)(escape_xml)  # Most values are a name or one character.


def format_element(name: str, **attributes: object) -> str:
    """Return an empty element. An attribute that is None or an empty string is omitted."""
    parts = [
        f'{key}="{value if isinstance(value, int) else _escape_value(str(value))}"'
        for key, value in attributes.items()
        if value is not None and value != ""
    ]
    return f"<{name} {' '.join(parts)} />"
