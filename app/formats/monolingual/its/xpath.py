"""XPath 1.0 from users' files, which never runs without a timeout.

libxml2 cannot be interrupted, except by an error in an extension function. So the parts of an expression that can
repeat work get a call to a function that returns its argument until the timeout has elapsed.
"""

import re
import time
from collections.abc import Mapping
from typing import Any

from lxml import etree

from tm.exchange.xml import Element

TIMEOUT_SECONDS = 15.0  # Of CPU time, for all expressions on one document.

_CHECK = "caesura-check-timeout"
_NAME = r"(?:[A-Za-z_]|[^\x00-\x7f])(?:[\w.\-]|[^\x00-\x7f])*"
_STRING = r"""(?:"[^"]*"|'[^']*')"""
_TOKEN = re.compile(
    rf"""(?P<operand>{_STRING}|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\${_NAME}(?::{_NAME})?|\.(?!\.)|\))
    |(?P<node_type>(?:node|text|comment|processing-instruction)\s*\(\s*{_STRING}?\s*\))
    |(?P<axis>{_NAME}\s*::)
    |(?P<name>\*|{_NAME}(?::(?:\*|{_NAME}))?)
    |\.\.|//|[<>!]=|\S""",
    re.VERBOSE,
)
_POSITION = re.compile(r"\s*\[\s*\d+\s*\]")
_PREDICATE = re.compile(r"\s*\[")
_CALL = re.compile(r"\s*\(")
_NAVIGATION = re.compile(r"/|::|\.\.")


class XPathEvaluator:
    """Evaluates expressions until they have used `TIMEOUT_SECONDS` in all, and then raises `TimeoutError`."""

    def __init__(self) -> None:
        self._deadline = time.thread_time() + TIMEOUT_SECONDS
        self._compiled: dict[tuple[str, frozenset[tuple[str, str]]], etree.XPath] = {}

    def evaluate(self, path: str, context: Element, namespaces: dict[str, str], variables: Mapping[str, Any]) -> Any:
        self._check_timeout(None, True)
        key = path, frozenset(namespaces.items())
        if key not in self._compiled:
            etree.XPath(path, namespaces=namespaces, regexp=False)  # The rewriting requires valid syntax.
            self._compiled[key] = etree.XPath(
                insert_timeout_checks(path),
                namespaces=namespaces,
                extensions={(None, _CHECK): self._check_timeout},
                regexp=False,
            )
        return self._compiled[key](context, **variables)

    def _check_timeout(self, _context: object, value: Any) -> bool | float:
        """Return `value` as a predicate would interpret it: a number is a position."""
        if time.thread_time() > self._deadline:
            raise TimeoutError(f"XPath evaluation took more than {TIMEOUT_SECONDS} s")
        return value if isinstance(value, float) else bool(value)


def insert_timeout_checks(path: str) -> str:
    """Return the valid expression `path` with a check in each step and predicate that can visit a node repeatedly."""
    tokens: list[str] = []
    predicate_starts: list[int] = []  # Indexes into `tokens`.
    is_after_operand = is_repeating_step = False
    for match in _TOKEN.finditer(path):
        token, kind = match[0], match.lastgroup
        # After an operand, a name or `*` is an operator (XPath 1.0, section 3.7).
        is_name_test = kind == "name" and not is_after_operand and not _CALL.match(path, match.end())
        is_step = is_name_test or kind == "node_type" or token == ".."
        if token == "..":
            token, is_repeating_step = "parent::node()", True
        elif kind == "axis" or (token == "//" and (is_after_operand or predicate_starts)):
            is_repeating_step = True
        elif is_step and is_repeating_step and tokens[-1] == "//" and not _PREDICATE.match(path, match.end()):
            tokens[-1] = "/descendant::"  # libxml2 makes this optimisation only for a step without a predicate.
        elif token == "[":
            predicate_starts.append(len(tokens) + 1)
        elif token == "]" and predicate_starts:
            start = predicate_starts.pop()
            if _NAVIGATION.search(predicate := " ".join(tokens[start:])):
                tokens[start:] = [f"{_CHECK}({predicate})"]
        tokens.append(token)
        # libxml2 ends a step early only if a position is its only predicate.
        if is_step and is_repeating_step and not _POSITION.match(path, match.end()):
            tokens.append(f"[position() > 1 or {_CHECK}(true())]")
        is_repeating_step &= not is_step
        is_after_operand = is_step or kind == "operand" or token == "]"
    return " ".join(tokens)
