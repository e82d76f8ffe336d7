"""Regular expressions from users and their files, which never run without a timeout."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf, prod
from typing import Any

import regex

from tm.errors import CaesuraError

TIMEOUT_SECONDS = 1.0  # Of CPU time, for one pattern on one segment.

_MAX_REPEAT_COUNT = 100_000
_COUNTED_REPEAT = regex.compile(r"(\)?)\{(\d{1,18})")
_deadline: ContextVar[float] = ContextVar("deadline", default=inf)


class PatternLimitError(CaesuraError):
    """A pattern that would take too much time or memory."""


class UserPattern:
    """A compiled pattern whose methods raise `TimeoutError` once the timeout has elapsed."""

    def __init__(self, pattern: regex.Pattern[str]) -> None:
        self._pattern = pattern
        self.groups, self.groupindex = pattern.groups, pattern.groupindex

    def search(self, text: str, start: int = 0) -> regex.Match[str] | None:
        return self._pattern.search(text, start, timeout=_get_timeout())

    def match(self, text: str, start: int = 0) -> regex.Match[str] | None:
        return self._pattern.match(text, start, timeout=_get_timeout())

    def fullmatch(self, text: str) -> regex.Match[str] | None:
        return self._pattern.fullmatch(text, timeout=_get_timeout())

    def finditer(self, text: str) -> Iterator[regex.Match[str]]:
        return self._pattern.finditer(text, timeout=_get_timeout())


def compile_user_pattern(body: str, flags: int = 0, **named_lists: Any) -> UserPattern:
    r"""Compile `body`. `named_lists` holds the words that each `\L<name>` matches."""
    check_repeat_counts(body)
    return UserPattern(regex.compile(body, flags, ignore_unused=True, **named_lists))


def check_repeat_counts(body: str) -> None:
    """Raise `PatternLimitError` for huge counted repeats, which compiling expands with no timeout."""
    repeats = [(bool(group), int(count) or 1) for group, count in _COUNTED_REPEAT.findall(body)]
    largest_count = max((count for is_group, count in repeats if not is_group), default=1)
    if largest_count * prod(count for is_group, count in repeats if is_group) > _MAX_REPEAT_COUNT:
        raise PatternLimitError("The regular expression repeats too much; make it simpler.")


@contextmanager
def share_timeout(seconds: float) -> Iterator[None]:
    """Give all matching inside the block one timeout of `seconds`, instead of one per call."""
    token = _deadline.set(time.thread_time() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


def _get_timeout() -> float:
    if (deadline := _deadline.get()) == inf:
        return TIMEOUT_SECONDS
    if (remaining_seconds := deadline - time.thread_time()) <= 0:
        raise TimeoutError("the shared timeout for regular expressions has elapsed")
    return remaining_seconds
