"""Conversion between a paragraph's inline content and minimally tagged text.

A format supplies runs, inline objects and spans, and receives the same item types in target order.
It stores their original file representation in the `native` fields.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import lru_cache
from typing import Any

from app.formats.base import UnwritableTargetError
from tm.exchange.xml import FORBIDDEN_CHARACTERS
from tm.text.tagged import EMPTY, Code, CodeKind, Part, TaggedText

# Traits that emphasise text, as opposed to typeface traits.
_EMPHASIS = frozenset({"bold", "italic", "underline", "strike", "position", "highlight", "capitals", "link"})
_WHITESPACE_VISIBLE_TRAITS = frozenset({"underline", "strike", "highlight", "link", "style"})

type _Traits = frozenset[tuple[str, str]]  # Pairs of trait name and value.


@dataclass(frozen=True, slots=True)
class CharacterFormat:
    """Character formatting. Two instances are equal if their visible `traits` are equal."""

    traits: _Traits = frozenset()
    native: Any = field(default=None, compare=False)


PLAIN = CharacterFormat()


@dataclass(slots=True)
class Run:
    text: str
    style: CharacterFormat = PLAIN
    native: Any = None  # Set only on a run that is returned unchanged.


class InlineRole(Enum):
    FLOATING = auto()  # Its position in the paragraph is irrelevant, so it needs no tag.
    MARKER = auto()  # Invisible. Needs no tag at an edge; preserved if its tag is omitted.
    OPTIONAL = auto()  # A target may omit or repeat it.
    CONTENT = auto()  # A target must contain it exactly once.


@dataclass(slots=True)
class InlineObject:
    """A non-translatable inline item, such as a picture, a field or a bookmark."""

    label: str
    role: InlineRole
    native: Any
    data: str = ""
    has_nested_text: bool = False  # Contains other passages, which are keyed by order.


@dataclass(slots=True)
class Span:
    """An inline container of text, such as a link, a content control or an HTML element."""

    label: str
    items: list[Item]
    native: Any
    data: tuple[str, str] = ("", "")
    role: InlineRole = InlineRole.OPTIONAL
    has_nested_text: bool = False


type Item = Run | InlineObject | Span


class InlineContent:
    """A paragraph's items as tagged text. `source` is empty if they contain no text."""

    def __init__(self, items: Sequence[Item], has_movable_tags: bool = False) -> None:
        """If `has_movable_tags`, the passages nested in tags have keys with `NESTED_KEY_SEPARATOR`."""
        self._has_movable_tags = has_movable_tags
        # Items excluded from the passage, outermost first: (leading, enclosing span, trailing).
        self._frames: list[tuple[list[Item], Span | None, list[Item]]] = []
        self.items = list(items)
        # By code id minus 1. The item is None for a pair that only changes the character format.
        self.tags: list[tuple[InlineObject | Span | None, CharacterFormat]] = []
        # Floating text boxes, by the `id` of the item with nested text that precedes them.
        self._floating_successors: dict[int, list[Item]] = {}
        self.base_style = PLAIN
        self.source = EMPTY
        if len(items) == 1 and isinstance(run := items[0], Run):  # As in most cells and labels.
            if run.text.strip():
                self.base_style, self.source = run.style, TaggedText((run.text,))
        elif any(map(_has_text, items)):
            core = self._extract_core(items)
            self.base_style = _find_base_style(core, PLAIN)
            self.source = TaggedText.from_parts(self._iter_parts(core, self.base_style))

    @property
    def enclosing_spans(self) -> list[Span]:
        """The spans around all of the text, which have no tags."""
        return [span for _, span, _ in self._frames if span]

    def differs_from(self, target: TaggedText) -> bool:
        """Return True if `target` differs from `source`. Return False if either is blank."""
        if not self.source.parts or not (text := target.plain).strip():
            return False
        return text != self.source.plain or _get_comparison_key(target) != _get_comparison_key(self.source)

    def build_paragraph(self, target: TaggedText) -> list[Item]:
        """Return all of the paragraph's items, with `target` substituted for the source."""
        items = self._parse_target(target)
        for before, span, after in reversed(self._frames):
            items = [*before, *([replace(span, items=items)] if span else items), *after]
        return items

    def _extract_core(self, items: Sequence[Item]) -> list[Item]:
        """Move the items that need no tag to `_frames` and return the remaining items."""
        start, end = 0, len(items)
        while not _has_text(items[start]):
            start += 1
        while not _has_text(items[end - 1]):
            end -= 1
        start -= _count_attached_items(items[:start][::-1])
        end += _count_attached_items(items[end:])
        core: list[Item] = []
        floating_items: list[Item] = []
        predecessor: Item | None = None
        for item in items[start:end]:
            if isinstance(item, Run):
                core.append(item)
            elif not (isinstance(item, InlineObject) and item.role is InlineRole.FLOATING):
                core.append(item)
                predecessor = _find_last_container(item) or predecessor
            elif predecessor and item.has_nested_text:  # Moving it to the front would change the keys.
                self._floating_successors.setdefault(id(predecessor), []).append(item)
            else:
                floating_items.append(item)
        span = core[0] if len(core) == 1 and isinstance(core[0], Span) else None
        self._frames.append(([*items[:start], *floating_items], span, list(items[end:])))
        return self._extract_core(span.items) if span else core

    def _iter_parts(self, items: list[Item], base_style: CharacterFormat) -> Iterator[Part]:
        current, closing = base_style, None
        for item, style in zip(items, _resolve_styles(items, base_style), strict=True):
            if style.traits != current.traits:
                if closing:
                    yield closing
                current, closing = style, None
                if style.traits != base_style.traits:
                    opening, closing = self._add_tag_pair(
                        None, style, _describe_difference(style.traits, base_style.traits), ("", "")
                    )
                    yield opening
            if isinstance(item, Run):
                yield item.text
            elif isinstance(item, Span) and _has_text(item):
                inner_style = _find_base_style(item.items, base_style)
                open_code, close_code = self._add_tag_pair(item, inner_style, item.label, item.data)
                yield from (open_code, *self._iter_parts(item.items, inner_style), close_code)
            else:
                self.tags.append((item, style))
                data = item.data if isinstance(item, InlineObject) else "".join(item.data)
                number = len(self.tags)
                yield Code(CodeKind.STANDALONE, number, item.label, data, str(number))
        if closing:
            yield closing

    def _add_tag_pair(
        self, span: Span | None, style: CharacterFormat, label: str, data: tuple[str, str]
    ) -> tuple[Code, Code]:
        self.tags.append((span, style))
        number = len(self.tags)
        return (
            Code(CodeKind.OPEN, number, label, data[0], str(number)),
            Code(CodeKind.CLOSE, number, label, data[1], str(number)),
        )

    def _parse_target(self, target: TaggedText) -> list[Item]:
        source_codes = {(code.kind, code.markup): code for code in self.source.codes} if self.tags else {}
        root_items: list[Item] = []
        stack: list[tuple[Code | None, list[Item], CharacterFormat]] = [(None, root_items, self.base_style)]
        tag_indexes: list[int] = []
        for part in target.parts:
            opening, items, style = stack[-1]
            if isinstance(part, str):
                items.append(Run(_normalise_newlines(part), style))
                continue
            if (part.kind, part.markup) not in source_codes:
                raise UnwritableTargetError(f"the tag {part} is not in the source")
            if part.kind is CodeKind.CLOSE:
                if not opening or opening.markup != part.markup:
                    raise UnwritableTargetError(f"the tag {part} does not close the last one opened")
                stack.pop()
                continue
            tag_indexes.append(int(part.markup) - 1)
            item, inner_style = self.tags[tag_indexes[-1]]
            successors = self._floating_successors.get(id(item), ())
            if part.kind is CodeKind.OPEN and isinstance(item, Span):
                item = replace(item, items=[])
                stack.append((part, item.items, inner_style))
            elif part.kind is CodeKind.OPEN:
                stack.append((part, items, _resolve_nested_style(inner_style, style, self.base_style)))
            if item:
                items += [item, *successors]
        if stack[-1][0]:
            raise UnwritableTargetError(f"the tag {stack[-1][0]} is not closed")
        return root_items + self._collect_omitted_markers(tag_indexes) if self.tags else root_items

    def _collect_omitted_markers(self, tag_indexes: list[int]) -> list[Item]:
        """Return the markers whose tags are omitted. Raise for any other invalid tag use."""
        counts = Counter(tag_indexes)
        markers: list[Item] = []
        container_positions = []
        for index, (item, _) in enumerate(self.tags):
            if not item:
                continue
            role = _get_role(item)
            if counts[index] > 1 and role is not InlineRole.OPTIONAL:
                raise UnwritableTargetError(f"the tag for the {item.label} is there twice")
            if not counts[index] and role is InlineRole.CONTENT:
                raise UnwritableTargetError(f"the tag for the {item.label} is missing")
            if not counts[index] and role is not InlineRole.OPTIONAL:
                markers += [item, *self._floating_successors.get(id(item), ())]
            elif _has_nested_text(item):
                container_positions.append(tag_indexes.index(index))
        if not self._has_movable_tags and container_positions != sorted(container_positions):
            raise UnwritableTargetError("tags that contain nested text, such as text boxes, must stay in source order")
        return markers


def get_plain_text(items: Sequence[Item]) -> str:
    if len(items) == 1 and isinstance(items[0], Run):
        return items[0].text
    return "".join(
        [i.text if isinstance(i, Run) else get_plain_text(i.items) for i in items if not isinstance(i, InlineObject)]
    )


def _has_text(item: Item) -> bool:
    if isinstance(item, Run):
        return bool(item.text.strip())
    return isinstance(item, Span) and any(map(_has_text, item.items))


def _has_nested_text(item: Item) -> bool:
    if isinstance(item, Span) and not _has_text(item):
        return item.has_nested_text or any(map(_has_nested_text, item.items))
    return not isinstance(item, Run) and item.has_nested_text


def _find_last_container(item: Item) -> Item | None:
    """Return the last item with a tag and nested text: `item` itself, a descendant or None."""
    if isinstance(item, Span) and _has_text(item):
        return next(filter(None, map(_find_last_container, reversed(item.items))), None)
    return item if _has_nested_text(item) else None


def _get_role(item: InlineObject | Span) -> InlineRole:
    if item.has_nested_text and item.role is not InlineRole.FLOATING:
        return InlineRole.CONTENT
    if isinstance(item, Span) and not _has_text(item):
        # A single tag represents the span and all of its children.
        roles = {_get_role(child) for child in item.items if not isinstance(child, Run)}
        return InlineRole.CONTENT if InlineRole.CONTENT in roles else InlineRole.MARKER
    return item.role


def _count_attached_items(edge: Sequence[Item]) -> int:
    """Count the items of `edge`, nearest to the text first, that belong to the sentence."""
    count = 0
    for index, item in enumerate(edge):
        if isinstance(item, Run):
            if "\t" in item.text:  # A tab separates the text from a page number or similar.
                break
        elif _get_role(item) is InlineRole.CONTENT:
            count = index + 1
    return count


def _find_base_style(items: Sequence[Item], default: CharacterFormat) -> CharacterFormat:
    """Return the untagged style: the least emphasised one in the most used typeface."""
    # By traits, which are faster to hash than a format.
    styles: dict[_Traits, CharacterFormat] = {}
    sizes: dict[_Traits, int] = {}
    for item in items:
        if isinstance(item, Run) and (size := len(item.text.strip())):
            styles.setdefault(traits := item.style.traits, item.style)
            sizes[traits] = sizes.get(traits, 0) + size
    if len(styles) < 2:
        return next(iter(styles.values()), default)
    face_sizes: dict[_Traits, int] = {}
    for traits, size in sizes.items():
        face = _get_typeface(traits)
        face_sizes[face] = face_sizes.get(face, 0) + size
    return styles[max(sizes, key=lambda traits: (face_sizes[_get_typeface(traits)], -len(traits), sizes[traits]))]


@lru_cache(1024)
def _get_typeface(traits: _Traits) -> _Traits:
    return frozenset(trait for trait in traits if trait[0] not in _EMPHASIS)


def _resolve_styles(items: Sequence[Item], base_style: CharacterFormat) -> list[CharacterFormat]:
    """Return each item's style. Spaces and objects between same-style runs share that style."""
    styles = [base_style] * len(items)
    previous_index = -1
    for index, item in enumerate(items):
        if isinstance(item, Span):
            previous_index = -1
        elif isinstance(item, Run) and (item.text.strip() or _differs_on_whitespace(item.style, base_style)):
            styles[index] = item.style
            if 0 <= previous_index < index - 1 and item.style == styles[previous_index]:
                gap_items = items[previous_index + 1 : index]
                if not any(isinstance(i, Run) and _differs_on_whitespace(i.style, item.style) for i in gap_items):
                    styles[previous_index + 1 : index] = [item.style] * len(gap_items)
            previous_index = index
    return styles


def _differs_on_whitespace(style: CharacterFormat, other: CharacterFormat) -> bool:
    """Return True if whitespace in `style` is visibly different from whitespace in `other`."""
    return any(name in _WHITESPACE_VISIBLE_TRAITS for name, _ in style.traits ^ other.traits)


def _resolve_nested_style(
    inner: CharacterFormat, outer: CharacterFormat, base_style: CharacterFormat
) -> CharacterFormat:
    """Return `inner`, or `outer` if applying `inner` would remove a link."""
    if any(name == "link" for name, _ in outer.traits - base_style.traits - inner.traits):
        return outer
    return inner


@lru_cache(1024)
def _describe_difference(traits: _Traits, base_traits: _Traits) -> str:
    added_traits = {name for name, _ in traits - base_traits}
    removed_traits = {name for name, _ in base_traits - traits} - added_traits
    names = sorted(added_traits) + sorted(f"no {name}" if name in _EMPHASIS else name for name in removed_traits)
    return ", ".join(names)


def _get_comparison_key(text: TaggedText) -> list[object]:
    return [part if isinstance(part, str) else (part.kind, part.markup) for part in text.parts]


def _normalise_newlines(text: str) -> str:
    """Convert every kind of line break to LF; text from word processors has several kinds."""
    return "\n".join(f"{text}.".splitlines())[:-1] if not text.isprintable() else text


def validate_xml_text(text: str) -> str:
    if match := FORBIDDEN_CHARACTERS.search(text):
        raise UnwritableTargetError(f"the file cannot hold the character U+{ord(match[0]):04X}")
    return text
