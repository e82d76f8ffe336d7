"""The plural branches that a target language needs, and the sentences that a message can produce."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tm.text.icu.parser import PLURAL_KINDS, Argument, Arguments, Branch, parse_message
from tm.text.tagged import Part, TaggedText
lazy from tm.text.plural_rules import CATEGORIES, group_counts

type Selection = Mapping[str, tuple[str, ...]]  # By argument name: the selectors to try before "other".

_MAX_EXPANDED_LENGTH = 100_000  # Nested plurals multiply.


def list_missing_categories(argument: Argument, language: str) -> list[str]:
    """Return the categories of `language` with an integer that only the `other` branch would match."""
    if argument.kind not in PLURAL_KINDS:
        return []
    selectors, offset = {branch.selector for branch in argument.branches}, int(argument.style or 0)
    groups = group_counts(language, argument.kind == "selectordinal")
    return [
        category
        for category in CATEGORIES[:-1]
        if category not in selectors
        and any(f"={count + offset}" not in selectors for count in groups.get(category, ()))
    ]


def add_missing_branches(text: TaggedText, language: str) -> TaggedText:
    """Return the valid message `text` with a copy of each `other` branch for the missing categories."""
    items = list(text)

    def expand_span(start: int, end: int, arguments: Arguments) -> list[Part]:
        parts: list[Part] = []
        for argument in arguments:
            for index, branch in enumerate(argument.branches):
                parts += items[start : branch.start]
                body = expand_span(branch.body_start, branch.body_end, branch.arguments)
                opening = items[branch.start + len(branch.selector) : branch.body_start]
                gap = items[argument.branches[index - 1].body_end + 1 : branch.start] if index else [" "]
                for category in list_missing_categories(argument, language) if branch.selector == "other" else ():
                    if len(parts) < _MAX_EXPANDED_LENGTH:
                        parts += [category, *opening, *body, "}", *gap]
                parts += [branch.selector, *opening, *body]
                start = branch.body_end
        return [*parts, *items[start:end]]

    return TaggedText.from_parts(expand_span(0, len(items), parse_message(text)))


@dataclass(frozen=True, slots=True)
class Sentence:
    """A message with one branch of each argument selected, and every value written as `{name}`."""

    text: TaggedText
    spans: tuple[tuple[int, int], ...]  # For each offset of `text`, its span in the message.

    def map_span(self, start: int, end: int) -> tuple[int, int]:
        """Convert a span of `text` to offsets into the message."""
        if not self.spans:
            return 0, 0
        first = self.spans[start][0] if start < len(self.spans) else self.spans[-1][1]
        return first, self.spans[min(end, len(self.spans)) - 1][1] if start < end else first


def build_sentence(text: TaggedText, arguments: Arguments, selection: Selection) -> Sentence:
    items = list(text)
    parts: list[Part] = []
    spans: list[tuple[int, int]] = []

    def add_text(start: int, end: int) -> None:
        parts.extend(items[start:end])
        spans.extend((offset, offset + 1) for offset in range(start, end))

    def add_body(start: int, end: int, arguments: Arguments) -> None:
        for argument in arguments:
            add_text(start, argument.start)
            if argument.branches:
                branch = argument.find_branch(*selection.get(argument.name, ()), "other") or argument.branches[-1]
                add_body(branch.body_start, branch.body_end, branch.arguments)
            elif not argument.kind and "\ufffc" in argument.name:
                add_text(argument.start, argument.end)
            else:
                parts.append(placeholder := f"{{{argument.name}}}")
                spans.extend([(argument.start, argument.end)] * len(placeholder))
            start = argument.end
        add_text(start, end)

    add_body(0, len(items), arguments)
    return Sentence(TaggedText.from_parts(parts), tuple(spans))


def iter_branch_paths(arguments: Arguments) -> Iterator[tuple[tuple[Argument, Branch], ...]]:
    """Yield each innermost branch with its argument, preceded by the enclosing ones."""
    for argument in arguments:
        for branch in argument.branches:
            for path in list(iter_branch_paths(branch.arguments)) or [()]:
                yield (argument, branch), *path
