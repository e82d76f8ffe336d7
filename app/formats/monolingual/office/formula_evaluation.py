"""Excel's text functions, applied to the source and the translation of their arguments alike."""

import re
from collections.abc import Callable, Iterator, Sequence

from app.formats.monolingual.office.formula_functions import BRANCH_ARGUMENTS, COMPOSED_ARGUMENTS, SUBSTRING_FUNCTIONS
from app.formats.monolingual.office.formula_syntax import Node, NodeKind, parse_integer
from app.formats.monolingual.office.formula_texts import (
    CHANGED,
    NUMBER,
    UNKNOWN,
    ComputedText,
    is_template,
    make_computed_text,
    may_be_converted,
)
from app.formats.monolingual.office.xlsx_texts import Text

_MAX_LENGTH = 32_767  # Excel's limit for a text result.
_NUMERIC_FORMAT = re.compile(r"(?:(?!mmm|ddd)[ymdhs\W\d_])*", re.IGNORECASE)  # It shows no names or literal words.
_UNARY_FUNCTIONS: dict[str, Callable[[str], str]] = {
    "UPPER": lambda text: "".join([c.upper() if len(c.upper()) == 1 else c for c in text]),  # Excel keeps ß.
    "LOWER": str.lower,
    "PROPER": str.title,
    "TRIM": lambda text: re.sub(" +", " ", text).strip(" "),
    "CLEAN": lambda text: re.sub("[\x00-\x1f]", "", text),
}
_CONCATENATIONS = ("&", "CONCAT", "CONCATENATE")
_SCALAR_OPERAND = re.compile(r"(?:[^:]*!)?\$?[A-Z]{1,3}\$?[0-9]+|[0-9.]+|[^:]*\[#This Row\][^:]*")
_SCALAR_FUNCTIONS = {*BRANCH_ARGUMENTS, *COMPOSED_ARGUMENTS, *SUBSTRING_FUNCTIONS, "CHAR"} - {"TEXTSPLIT"}


def joins_array(call: Node) -> bool:
    """Return True if `call` may join any number of texts, so that its results cannot be listed."""
    return call.text == "TEXTJOIN" or (call.text == "CONCAT" and not _is_scalar(call))


def _is_scalar(node: Node) -> bool:
    if node.kind is NodeKind.OPERAND:
        return bool(_SCALAR_OPERAND.fullmatch(node.text))
    may_be_array = node.kind is NodeKind.RANGE or (node.kind is NodeKind.CALL and node.text not in _SCALAR_FUNCTIONS)
    return not may_be_array and all(map(_is_scalar, node.children))


def compose_text(call: Node, arguments: Sequence[Text]) -> Text:
    """Return the result of a `ValueKind.COMPOSED` call or concatenation for one combination of `arguments`."""
    if call.text == "TEXT":
        return _format_text(call, arguments[0])
    if not any(CHANGED in text.target for text in arguments):
        source = _apply_function(call, [text.source for text in arguments])
        target = _apply_function(call, [text.target for text in arguments])
        if source is not None and target is not None:
            return make_computed_text(source, target, arguments)
    return make_unknown_text(arguments)


def make_unknown_text(inputs: Sequence[Text]) -> Text:
    """Return a text that is computed from `inputs` in an unknown way."""
    return make_computed_text(UNKNOWN, CHANGED if any(text.is_changed for text in inputs) else None, inputs)


def iter_substrings(call: Node, texts: Sequence[Text]) -> Iterator[Text]:
    """Yield the results of a `ValueKind.SUBSTRING` call on the source of each of `texts`."""
    selection: slice | None
    match call.text, [parse_integer(argument) for argument in call.children[1:]] or [1]:
        case "LEFT", [int(count)] if count > 0:
            selection = slice(count)
        case "RIGHT", [int(count)] if count > 0:
            selection = slice(-count, None)
        case "MID", [int(start), int(count)] if start > 0 and count > 0:
            selection = slice(start - 1, start - 1 + count)
        case _:
            selection = None
    sources: list[str] = []
    for text in texts:
        if text.source == NUMBER and not text.is_changed:
            yield text
        elif is_template(text):
            yield make_computed_text(UNKNOWN)
        elif selection:
            yield make_computed_text(text.source[selection])
        else:
            sources.append(text.source.casefold())
    if sources:
        yield ComputedText(UNKNOWN, "", "", superstring="\0".join(sources))


def generate_text(call: Node) -> Text:
    """Return the result of a `ValueKind.GENERATED` call."""
    code = parse_integer(call.children[0]) if call.text in ("CHAR", "UNICHAR") else None
    if code is not None and (0 < code < 128 or code == ord("\xa0")):
        return make_computed_text(chr(code))
    return make_computed_text(NUMBER if call.text in ("FIXED", "DEC2BIN", "DEC2OCT") else UNKNOWN)


def _apply_function(call: Node, arguments: list[str]) -> str | None:
    """Return the result of `call`, or None if it is not known."""
    options = [parse_integer(argument) for argument in call.children[len(arguments) :]]
    result = None
    match call.text, arguments, options:
        case name, _, _ if name in _CONCATENATIONS:
            result = "".join(arguments)
        case name, [text], [] if name in _UNARY_FUNCTIONS:
            result = _UNARY_FUNCTIONS[name](text)
        case "REPT", [text], [int(count)] if len(text) * count <= _MAX_LENGTH:
            result = text * count
        case "SUBSTITUTE", [text, old, new], [] if not {NUMBER, UNKNOWN} & set(old):
            is_too_long = text.count(old) * len(new) > _MAX_LENGTH
            result = None if is_too_long else text.replace(old, new) if old else text
    return None if result is None or len(result) > _MAX_LENGTH else re.sub(f"{NUMBER}+", NUMBER, result)


def _format_text(call: Node, text: Text) -> Text:
    """TEXT formats what it can convert to a number, and returns other text unchanged."""
    number_format = call.children[-1]
    is_constant = number_format.kind is NodeKind.STRING
    if may_be_converted(text) and not text.is_changed:
        return make_computed_text(NUMBER if is_constant and _NUMERIC_FORMAT.fullmatch(number_format.text) else UNKNOWN)
    if may_be_converted(text):  # The formula is rewritten to read its source.
        return make_computed_text(UNKNOWN)
    has_text_section = "@" in number_format.text or number_format.text.count(";") > 2
    return text if is_constant and (number_format.text == "@" or not has_text_section) else make_unknown_text([text])
