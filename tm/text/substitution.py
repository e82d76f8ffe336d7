"""Search and replace in tagged text, with a timeout. Tags are never moved, removed or added."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import regex

from tm.errors import CaesuraError
from tm.text.tagged import Code, CodeKind, TaggedText
lazy from tm.text.edits import Edit, diff_words
lazy from tm.text.user_patterns import PatternLimitError, UserPattern, compile_user_pattern

type RegexMatch = regex.Match[str]
type MatchExpander = Callable[[RegexMatch], str]

TAG = "\ufffc"


@contextmanager
def convert_regex_errors() -> Iterator[None]:
    """Convert regular expression failures to CaesuraError with a user-facing message."""
    try:
        yield
    except (regex.error, IndexError, ValueError) as error:
        message = f"The regular expression or its replacement is faulty: {error}."
        raise CaesuraError(message) from error
    except (TimeoutError, RecursionError, MemoryError) as error:
        raise PatternLimitError("The regular expression takes too long; make it simpler.") from error


def compile_pattern(body: str, match_case: bool, **named_lists: Any) -> UserPattern:
    """Compile `body`. `named_lists` holds the words that each named list in it matches."""
    with convert_regex_errors():
        flags = 0 if match_case else regex.IGNORECASE
        return compile_user_pattern(body, flags, **named_lists)


def find_edits_within_runs(text: TaggedText, pattern: UserPattern, expand: MatchExpander) -> Iterator[Edit]:
    """Yield, in order, the edits for the matches of `pattern` that contain no tag."""
    for match in pattern.finditer(text.mask_codes(TAG)):
        new = expand(match)
        if TAG not in match[0] and TAG not in new and new != match[0]:
            yield Edit(match.start(), TaggedText.of(match[0]), TaggedText.of(new))


def strip_formatting(text: TaggedText) -> str:
    """Return `text` without paired codes, and with `TAG` for each standalone code."""
    if (bare := text.bare) is not None:
        return bare
    return "".join([p if isinstance(p, str) else TAG for p in text.parts if not _is_paired_code(p)])


def find_edits_across_tags(text: TaggedText, pattern: UserPattern, expand: MatchExpander) -> Iterator[Edit]:
    """Yield, in order, the edits for the matches of `pattern` in `strip_formatting(text)`.

    A match may span tags, but is skipped if a tag is inside a changed span.
    """
    if text.bare is not None:
        yield from find_edits_within_runs(text, pattern, expand)
        return
    offsets: list[int] = []
    for match in pattern.finditer(strip_formatting(text)):
        offsets = offsets or [i for i, part in enumerate(text) if not _is_paired_code(part)]
        changes = diff_words(TaggedText.of(match[0]), TaggedText.of(expand(match)))
        edits = [_map_edit(change, match.start(), offsets) for change in changes]
        if all(e.can_apply(text) and TAG not in e.removed.plain + e.inserted.plain for e in edits):
            yield from edits


def apply_edits(text: TaggedText, edits: Iterable[Edit]) -> TaggedText:
    """Apply `edits`, which must be in order, with offsets into `text`."""
    parts: list[str | Code] = []
    bare, end = text.bare, 0
    for edit in edits:
        parts += text[end : edit.offset].parts if bare is None else (bare[end : edit.offset],)
        parts += edit.inserted.parts
        end = edit.offset + len(edit.removed)
    return TaggedText.from_parts((*parts, *text[end:].parts))


def _is_paired_code(part: str | Code) -> bool:
    return isinstance(part, Code) and part.kind is not CodeKind.STANDALONE


def _map_edit(edit: Edit, start: int, offsets: Sequence[int]) -> Edit:
    """Map `edit` to tagged offsets. An insertion goes on the adjacent word's side of any tag."""
    index = start + edit.offset
    is_suffix = not edit.removed and index > 0 and not edit.inserted.plain[-1:].isspace()
    if is_suffix or index == len(offsets):
        return Edit(offsets[index - 1] + 1 if index else 0, edit.removed, edit.inserted)
    return Edit(offsets[index], edit.removed, edit.inserted)
