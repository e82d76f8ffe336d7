"""A parser for ICU MessageFormat. Offsets are those of the tagged text, where a code counts as one."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from tm.text.tagged import TaggedText

PLURAL_KINDS = ("plural", "selectordinal")
COUNT_KIND = "#"

_BRANCHING_KINDS = (*PLURAL_KINDS, "select")
_FORMATTED_KINDS = ("number", "date", "time", "spellout", "ordinal", "duration", "choice")
_MAX_DEPTH = 32
_NAME = r"[^\s{},]++"
_TYPED_ARGUMENT = re.compile(rf"\{{\s*+{_NAME}\s*+,\s*+(?:{'|'.join(_BRANCHING_KINDS + _FORMATTED_KINDS)})\s*+[,}}]")
# A doubled brace is the interpolation of Angular, i18next and others.
_SPECIAL = re.compile(r"\{\{[^{}]*+\}\}|[{}#']")
_QUOTED = re.compile(r"''|'[{}#|](?:[^']|'')*+'?")
_ARGUMENT_START = re.compile(rf"\{{\s*+({_NAME})\s*+(?:,\s*+({_NAME})\s*+)?([,}}])")
_OFFSET = re.compile(r"\s*+offset\s*:\s*(\d{1,9})")
_SELECTOR = re.compile(rf"\s*+(?:({_NAME})\s*+\{{|\}})")
_BRACE = re.compile("[{}]")


class MessageSyntaxError(ValueError):
    """The message is not valid at `offset`. The cause is a clause."""

    def __init__(self, cause: str, offset: int) -> None:
        super().__init__(cause)
        self.offset = offset


@dataclass(frozen=True, slots=True)
class Branch:
    selector: str
    start: int  # Of the selector.
    body_start: int  # After the opening brace.
    body_end: int  # At the closing brace.
    arguments: tuple[Argument, ...]


@dataclass(frozen=True, slots=True)
class Argument:
    name: str  # For a `#`, that of the enclosing plural argument.
    kind: str  # Empty for a simple argument such as `{name}`.
    start: int
    end: int
    style: str = ""  # The format, such as "percent", or the offset of a plural.
    branches: tuple[Branch, ...] = ()

    def find_branch(self, *selectors: str) -> Branch | None:
        """Return the branch of the first of `selectors` that has one."""
        return next((b for selector in selectors for b in self.branches if b.selector == selector), None)


type Arguments = Sequence[Argument]


def has_typed_argument(text: TaggedText) -> bool:
    """Return whether `text` has an argument such as `{n, number}`, which only a MessageFormat has."""
    for part in text.parts:
        if isinstance(part, str) and "{" in part:
            return _TYPED_ARGUMENT.search(text.mask_codes()) is not None
    return False


def parse_message(text: TaggedText) -> Arguments:
    """Return the outermost arguments of `text`, or raise MessageSyntaxError."""
    return _parse_text(text.mask_codes())


def find_message(text: TaggedText) -> Arguments:
    """Return the outermost arguments if `text` is a valid message with a typed argument, else none."""
    try:
        return parse_message(text) if has_typed_argument(text) else ()
    except MessageSyntaxError:
        return ()


def walk_arguments(arguments: Arguments) -> Iterator[Argument]:
    """Yield `arguments` and all nested ones, in text order."""
    for argument in arguments:
        yield argument
        for branch in argument.branches:
            yield from walk_arguments(branch.arguments)


def iter_syntax_spans(arguments: Arguments) -> Iterator[tuple[int, int, Argument]]:
    """Yield each span that is not translatable text, in order, with its argument."""
    for argument in arguments:
        start = argument.start
        for branch in argument.branches:
            yield start, branch.body_start, argument
            yield from iter_syntax_spans(branch.arguments)
            start = branch.body_end
        yield start, argument.end, argument


def strip_syntax(text: TaggedText) -> TaggedText:
    """Return `text` with a space for each keyword span and a digit for each value, for counting words."""
    arguments = find_message(text)
    if not arguments:
        return text
    masked, pieces, offset = text.mask_codes(), [], 0
    for start, end, argument in iter_syntax_spans(arguments):
        pieces += [masked[offset:start], " " if argument.branches else "0"]
        offset = end
    return TaggedText.of("".join([*pieces, masked[offset:]]).replace("\ufffc", ""))


@lru_cache(maxsize=32)
def _parse_text(text: str) -> Arguments:
    """Flutter and Angular have no quoting, so an apostrophe quotes only if the text is invalid otherwise."""
    try:
        return _Parser(text, has_quoting=False).parse_body(0, "", 0)[0]
    except MessageSyntaxError:
        if "'" not in text:
            raise
        with suppress(MessageSyntaxError):
            arguments = _Parser(text, has_quoting=True).parse_body(0, "", 0)[0]
            if any(argument.kind for argument in arguments):
                return arguments
        raise


@dataclass(frozen=True, slots=True)
class _Parser:
    text: str
    has_quoting: bool

    def parse_body(self, offset: int, count_name: str, depth: int) -> tuple[tuple[Argument, ...], int]:
        """Return the arguments from `offset` to the body's end, and that end."""
        arguments, start = [], offset
        while match := _SPECIAL.search(self.text, offset):
            offset = match.end()
            if match[0] == "{":
                arguments.append(self._parse_argument(match.start(), count_name, depth))
                offset = arguments[-1].end
            elif match[0] == "}" and depth:
                return tuple(arguments), match.start()
            elif match[0] == "}":
                raise MessageSyntaxError("a closing brace has no opening brace", match.start())
            elif match[0] == "#" and count_name:
                arguments.append(Argument(count_name, COUNT_KIND, *match.span()))
            elif match[0] == "'" and self.has_quoting and (quoted := _QUOTED.match(self.text, match.start())):
                offset = quoted.end()
        if depth:
            raise MessageSyntaxError("a branch has no closing brace", start - 1)
        return tuple(arguments), len(self.text)

    def _parse_argument(self, start: int, count_name: str, depth: int) -> Argument:
        match = _ARGUMENT_START.match(self.text, start)
        if not match or (match[3] == "," and not match[2]):
            raise MessageSyntaxError("an opening brace does not start an argument", start)
        name, kind, has_more = match[1], match[2] or "", match[3] == ","
        if kind in _BRANCHING_KINDS and has_more:
            return self._parse_branches(match, name if kind in PLURAL_KINDS else count_name, depth + 1)
        if kind in _BRANCHING_KINDS:
            raise MessageSyntaxError(f"the argument {name} has no branches", start)
        if kind and kind not in _FORMATTED_KINDS:
            raise MessageSyntaxError(f"“{kind}” is not an argument type", match.start(2))
        end = self._find_style_end(match.end()) if has_more else match.end()
        return Argument(name, kind, start, end, self.text[match.end() : end - 1].strip())

    def _find_style_end(self, start: int) -> int:
        depth = 1
        for brace in _BRACE.finditer(self.text, start):
            depth += 1 if brace[0] == "{" else -1
            if not depth:
                return brace.end()
        raise MessageSyntaxError("an argument has no closing brace", start - 1)

    def _parse_branches(self, head: re.Match[str], count_name: str, depth: int) -> Argument:
        if depth > _MAX_DEPTH:
            raise MessageSyntaxError(f"arguments are nested deeper than {_MAX_DEPTH} levels", head.start())
        plural_offset = _OFFSET.match(self.text, head.end())
        offset, branches = (plural_offset or head).end(), []
        while (match := _SELECTOR.match(self.text, offset)) and match[1]:
            arguments, end = self.parse_body(match.end(), count_name, depth)
            branches.append(Branch(match[1], match.start(1), match.end(), end, arguments))
            offset = end + 1
        if not match:
            cause = f"the argument {head[1]} needs a selector with a branch in braces, or its closing brace"
            raise MessageSyntaxError(cause, min(offset, len(self.text) - 1))
        if not branches:
            raise MessageSyntaxError(f"the argument {head[1]} has no branches", head.start())
        style = plural_offset[1] if plural_offset else ""
        return Argument(head[1], head[2], head.start(), match.end(), style, tuple(branches))
