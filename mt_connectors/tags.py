"""Tag repair: gives a translation exactly its source's codes, well nested."""

from bisect import bisect_left
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import pairwise

import regex

from tm.limits import MAX_NESTING_DEPTH
from tm.text.tagged import Code, CodeKind, Part, TaggedText
from tm.text.tokens import PLACEHOLDER
from tm.text.words import UNSPACED

type Span = tuple[int, int]
# Given a source span and the free ranges of the target, returns the target span that translates it,
# inside one of those ranges.
type Locate = Callable[[Span, Sequence[Span]], Span]
# Builds a `Locate` for a source and its target, in which a fixed code is one character.
type Align = Callable[[str, str], Locate]

SPACED_LETTER = rf"[\w--[{UNSPACED}]]"  # Or digit. For `regex.V1`.
_WORD = regex.compile(rf"{PLACEHOLDER.pattern}|\d+(?:[.,]\d+)+|{SPACED_LETTER}+|(?!\s)\X", regex.V1)


_default_align: ContextVar[Align | None] = ContextVar("default_align", default=None)


@contextmanager
def use_default_alignment(align: Align | None) -> Iterator[None]:
    """Within the block, `repair_tags` uses `align` where its caller gives no alignment of its own."""
    with _default_align.set(align):
        yield


def find_word_spans(text: str) -> list[Span]:
    """Return the spans of words, placeholders and punctuation, between which codes may go."""
    return [word.span() for word in _WORD.finditer(text)]


def has_valid_tags(source: TaggedText, target: TaggedText) -> bool:
    """Return whether `target` has each code of `source` once, and as well nested."""
    expected, actual = ([(c.kind, c.id) for c in text.codes] for text in (source, target))
    if expected == actual:
        return True
    if sorted(expected) != sorted(actual):
        return False
    trees = _build_tree(source.codes), _build_tree(target.codes)
    if trees[0] is None or trees[1] is None:
        return False
    return _list_unpaired_codes(trees[0], source.codes) == _list_unpaired_codes(trees[1], target.codes)


def repair_tags(source: TaggedText, target: TaggedText, align: Align | None = None) -> TaggedText:
    """Return `target` with exactly the codes of `source`, matched by kind and id.

    Codes keep their offsets if possible. Unknown and repeated codes are dropped, and missing ones
    are placed by `align`, else by that of `use_default_alignment`, else proportionally.
    """
    codes = source.codes
    unused_indexes: dict[tuple[CodeKind, int], deque[int]] = defaultdict(deque)
    for index, code in enumerate(codes):
        unused_indexes[code.kind, code.id].append(index)
    if has_valid_tags(source, target):
        return target.map_codes(lambda code: codes[unused_indexes[code.kind, code.id].popleft()])

    items: list[Part] = []  # Characters, and the standalone codes that keep their offset.
    fixed_indexes: set[int] = set()
    known_offsets: dict[int, int] = {}
    for item in target:
        if isinstance(item, str):
            items.append(item)
        elif unused_indexes[item.kind, item.id]:
            index = unused_indexes[item.kind, item.id].popleft()
            if item.kind is CodeKind.STANDALONE:
                fixed_indexes.add(index)
                items.append(codes[index])
            else:
                known_offsets[index] = len(items)
    align = align or _default_align.get() or align_proportionally
    return _TagPlacer(source, items, fixed_indexes, known_offsets, align).place_tags()


def insert_tags(source: TaggedText, text: str, align: Align | None = None) -> TaggedText:
    """Return the untagged translation `text` with the codes of `source` inserted."""
    return repair_tags(source, TaggedText.of(text), align)


def align_proportionally(source: str, target: str) -> Locate:
    """Return a locator that finds a span by its untranslated text, else by relative offset."""
    words = find_word_spans(target)
    starts, ends = [start for start, _ in words], [end for _, end in words]

    def locate(span: Span, gaps: Sequence[Span]) -> Span:
        span_text = source[span[0] : span[1]]
        start = target.find(span_text)
        end = start + len(span_text)
        is_whole_word = _find_nearest(starts, start) == start and _find_nearest(ends, end) == end
        if not (is_whole_word and target.count(span_text) == source.count(span_text) == 1):
            start, end = (offset * len(target) // len(source) for offset in span)
            start = _find_nearest(starts, start)
            end = _find_nearest(ends, end, bisect_left(ends, start + 1))
        return clip_span((start, max(start, end)), gaps)

    return locate


def clip_span(span: Span, gaps: Sequence[Span]) -> Span:
    """Clip `span` to the gap that overlaps it most, or to the nearest point of any gap."""
    low, high = max(gaps, key=lambda gap: min(span[1], gap[1]) - max(span[0], gap[0]))
    return min(max(span[0], low), high), min(max(span[1], low), high)


def _find_nearest(offsets: Sequence[int], value: int, start_index: int = 0) -> int:
    index = bisect_left(offsets, value, start_index)
    candidates = offsets[max(index - 1, start_index) : index + 1]
    return min(candidates, key=lambda offset: abs(offset - value), default=value)


@dataclass(slots=True)
class _Node:
    """A pair or a standalone code, by index. A half that is in another segment is None."""

    first: int | None
    last: int | None
    children: list[_Node] = field(default_factory=list)


def _build_tree(codes: Sequence[Code]) -> _Node | None:
    """Return the tree of `codes`, or None if pairs overlap or are nested too deeply."""
    path = [_Node(None, None)]
    open_ids: list[int] = []
    depth = 0
    for index, code in enumerate(codes):
        if code.kind is CodeKind.STANDALONE:
            path[-1].children.append(_Node(index, index))
        elif code.kind is CodeKind.OPEN:
            path[-1].children.append(_Node(index, None))
            path.append(path[-1].children[-1])
            open_ids.append(code.id)
        elif not open_ids:
            path[0].children = [_Node(None, index, path[0].children)]
            depth += 1
        elif open_ids.pop() == code.id:
            path.pop().last = index
        else:
            return None
        if depth + len(open_ids) > MAX_NESTING_DEPTH:
            return None
    return path[0]


def _list_unpaired_codes(node: _Node, codes: Sequence[Code]) -> list[tuple[CodeKind, int]]:
    unpaired_codes = []
    for child in node.children:
        halves = [codes[index] for index in (child.first, child.last) if index is not None]
        if len(halves) == 1:
            unpaired_codes += [(halves[0].kind, halves[0].id), *_list_unpaired_codes(child, codes)]
    return unpaired_codes


class _TagPlacer:
    """Places each pair inside its parent and outside its siblings, so that none overlap."""

    def __init__(
        self,
        source: TaggedText,
        items: Sequence[Part],
        fixed_indexes: set[int],
        known_offsets: Mapping[int, int],
        align: Align,
    ) -> None:
        self._codes, self._items, self._fixed_indexes, self._known_offsets = (
            source.codes,
            items,
            fixed_indexes,
            known_offsets,
        )
        self._offsets: list[int] = []
        self._source = ""
        for part in source.parts:
            if isinstance(part, str):
                self._source += part
            else:
                self._offsets.append(len(self._source))
                self._source += "\ufffc" * (len(self._offsets) - 1 in fixed_indexes)
        self._target = "".join(item if isinstance(item, str) else "\ufffc" for item in items)
        # A standalone code, such as a line break, separates the words on either side of it.
        breaks = [n for n, code in zip(self._offsets, self._codes, strict=True) if code.kind is CodeKind.STANDALONE]
        self._words = [
            (low + start, low + end)
            for low, high in pairwise([0, *breaks, len(self._source)])
            for start, end in find_word_spans(self._source[low:high])
        ]
        self._align = align
        self._locate: Locate | None = None

    def place_tags(self) -> TaggedText:
        tree = _build_tree(self._codes)
        full_spans = (0, len(self._source)), (0, len(self._target))
        return TaggedText.from_parts(self._place_children(tree, *full_spans) if tree else self._place_in_source_order())

    def _place_in_source_order(self) -> Iterator[Part]:
        """Place overlapping pairs in source order, the only order known to be valid."""
        full_spans = (0, len(self._source)), (0, len(self._target))
        item_offsets = {id(item): offset for offset, item in enumerate(self._items) if isinstance(item, Code)}
        cursor = 0
        for index, code in enumerate(self._codes):
            offset = self._known_offsets.get(index, item_offsets.get(id(code)))
            offset = max(cursor, self._find_insertion_offset(index, *full_spans) if offset is None else offset)
            yield from (item for item in self._items[cursor:offset] if isinstance(item, str))
            yield code
            cursor = offset
        yield from (item for item in self._items[cursor:] if isinstance(item, str))

    def _place_children(self, parent: _Node, source: Span, target: Span) -> Iterator[Part]:
        gaps = [target]
        placements: list[tuple[Span, int, _Node]] = []
        children = [(n, c) for n, c in enumerate(parent.children) if c.first not in self._fixed_indexes]
        for order, child in sorted(children, key=lambda entry: self._get_priority(entry[1])):
            span = self._get_target_span(child, source, target, gaps)
            gap_index = next(n for n, gap in enumerate(gaps) if gap[0] <= span[0] and span[1] <= gap[1])
            before = [] if child.first is None else [(gaps[gap_index][0], span[0])]
            after = [] if child.last is None else [(span[1], gaps[gap_index][1])]
            gaps[gap_index : gap_index + 1] = before + after
            placements.append((span, order, child))
        cursor = target[0]
        for span, _, child in sorted(placements, key=lambda entry: entry[:2]):
            yield from self._items[cursor : span[0]]
            if child.first is not None:
                yield self._codes[child.first]
            if child.first != child.last:
                yield from self._place_children(child, self._get_source_span(child), span)
                if child.last is not None:
                    yield self._codes[child.last]
            cursor = span[1]
        yield from self._items[cursor : target[1]]

    def _get_priority(self, node: _Node) -> int:
        """Return a sort key: halves that reach the segment's edge first, codes without text last."""
        if node.first is None or node.last is None:
            return 0
        if node.first in self._known_offsets or node.last in self._known_offsets:
            return 1
        start, end = self._get_source_span(node)
        return 2 if self._source[start:end].strip() else 3

    def _get_source_span(self, node: _Node) -> Span:
        start = 0 if node.first is None else self._offsets[node.first]
        return start, len(self._source) if node.last is None else self._offsets[node.last]

    def _get_target_span(self, node: _Node, source: Span, target: Span, gaps: Sequence[Span]) -> Span:
        start = target[0] if node.first is None else self._known_offsets.get(node.first)
        end = target[1] if node.last is None else self._known_offsets.get(node.last)
        if start is None or end is None:
            estimate = self._estimate_target_span(node, source, target, gaps)
            start = min(estimate[0], end) if start is None and end is not None else start
            start = estimate[0] if start is None else start
            end = max(estimate[1], start) if end is None else end
        if node.first is None or node.last is None:
            gaps = gaps[:1] if node.first is None else gaps[-1:]
        return clip_span((min(start, end), max(start, end)), gaps)

    def _estimate_target_span(self, node: _Node, source: Span, target: Span, gaps: Sequence[Span]) -> Span:
        start, end = self._get_source_span(node)
        span_text = self._source[start:end]
        if not span_text.strip():
            index = node.first if node.first is not None else node.last
            offset = self._find_insertion_offset(index or 0, source, target)
            return offset, offset + (bool(span_text) and self._target[offset : offset + 1].isspace())
        if not self._source[source[0] : start].strip() + self._source[end : source[1]].strip():
            parent_text = self._target[target[0] : target[1]]
            low, high = _get_trimmed_span(parent_text, target[0])
            return target[0] if start == source[0] else low, target[1] if end == source[1] else high
        low, high = self._locate_span(_get_trimmed_span(span_text, start), gaps)
        first, last = span_text.strip()[0], span_text.strip()[-1]
        low -= not first.isalnum() and self._target[low - 1 : low] == first
        high += not last.isalnum() and self._target[high : high + 1] == last
        low -= span_text[0].isspace() and self._target[low - 1 : low].isspace()
        return low, high + (span_text[-1].isspace() and self._target[high : high + 1].isspace())

    def _find_insertion_offset(self, index: int, source: Span, target: Span) -> int:
        """Return the offset for a code without text: its parent's edge, or by the adjacent word."""
        offset = self._offsets[index]
        if not self._source[source[0] : offset].strip():
            return target[0]
        if not self._source[offset : source[1]].strip():
            return target[1]
        next_word = bisect_left(self._words, (offset, 0))
        touches_previous = not self._source[offset - 1].isspace() and self._source[offset].isspace()
        if touches_previous or next_word == len(self._words):
            return self._locate_span(self._words[next_word - 1], [target])[1]
        target_offset = self._locate_span(self._words[next_word], [target])[0]
        # A translator leaves two spaces around a code that stands for a word.
        return target_offset - (target_offset >= 2 and self._target[target_offset - 2 : target_offset] == "  ")

    def _locate_span(self, span: Span, gaps: Sequence[Span]) -> Span:
        self._locate = self._locate or self._align(self._source, self._target)
        return self._locate(span, gaps)


def _get_trimmed_span(text: str, offset: int) -> Span:
    start = offset + len(text) - len(text.lstrip())
    return start, max(start, offset + len(text.rstrip()))
