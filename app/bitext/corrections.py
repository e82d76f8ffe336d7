"""Corrections to a bitext. Each returns a `Correction` and changes nothing itself.

A correction pins the link that it makes. What it leaves of other links becomes stale, and is realigned later.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from app.alignment.sentence_links import Sentence
from app.bitext.model import SOURCE, TARGET, BitextLink, Cell, LinkState, Splice
from tm.errors import CaesuraError
from tm.limits import check_segment_length
from tm.text.tagged import CodeKind, TaggedText

type Links = Sequence[BitextLink]


@dataclass(frozen=True, slots=True)
class Correction:
    splice: Splice
    row: int  # The index of the corrected link after the splice.


def set_state(links: Links, row: int, state: LinkState) -> Correction:
    return _replace_link(links, row, replace(links[row], state=state))


def merge_with_next(links: Links, row: int) -> Correction:
    if row + 1 == len(links):
        raise CaesuraError("This is the last link.")
    offsets = _Offsets(links)
    source, target = (range(offsets.get_span(row, side).start, offsets.get_span(row + 1, side).stop) for side in (0, 1))
    return _relink(links, offsets, source, target)


def split_link(links: Links, row: int, side: int) -> Correction:
    """Keep the first sentence of each side linked. A link of two sentences keeps only that of `side`."""
    source_count, target_count = map(len, links[row].sides)
    if source_count + target_count == 1:
        raise CaesuraError("This link has one sentence. To split the sentence, edit it.")
    offsets = _Offsets(links)
    spans = [offsets.get_span(row, SOURCE)[:1], offsets.get_span(row, TARGET)[:1]]
    if source_count == target_count == 1:
        spans[1 - side] = spans[1 - side][:0]
    return _relink(links, offsets, *spans)


def move_edges(links: Links, row: int, side: int, start_offset: int, stop_offset: int) -> Correction:
    """Move the first and the last sentence boundary of a cell. Equal offsets shift it along its document."""
    offsets = _Offsets(links)
    spans = [offsets.get_span(row, SOURCE), offsets.get_span(row, TARGET)]
    start, stop = spans[side].start + start_offset, spans[side].stop + stop_offset
    if not spans[side] and start_offset == stop_offset:  # An empty cell takes the adjacent sentence.
        start, stop = min(start, spans[side].start), max(stop, spans[side].stop)
    if start < 0 or stop > offsets.get_total(side):
        raise CaesuraError(f"The document has no {'previous' if start < 0 else 'next'} sentence.")
    if start > stop or (start == stop and not spans[1 - side]):
        raise CaesuraError("There is no sentence to remove from this link.")
    spans[side] = range(start, stop)
    return _relink(links, offsets, *spans)


def link_cells(links: Links, source_row: int, target_row: int, keeps_order: bool) -> Correction:
    """Link the source of `source_row` with the target of `target_row`.

    If `keeps_order` is true, the links between the two are broken up, and a reviewed one raises CaesuraError.
    Otherwise the target moves past them.
    """
    source, target = links[source_row].sides[SOURCE], links[target_row].sides[TARGET]
    if not (source and target):
        raise CaesuraError("An empty cell cannot be linked.")
    if keeps_order or source_row == target_row:
        for row in range(min(source_row, target_row) + 1, max(source_row, target_row)):
            if links[row].state is LinkState.REVIEWED and all(links[row].sides):  # A one-sided link stays intact.
                raise CaesuraError(
                    f"Linking these cells would break the reviewed link in row {row + 1}. Unconfirm that link first."
                )
        offsets = _Offsets(links)
        return _relink(links, offsets, offsets.get_span(source_row, SOURCE), offsets.get_span(target_row, TARGET))
    pinned = BitextLink((source, target), state=LinkState.REVIEWED)
    replacements = {
        source_row: [pinned, *_keep_remainder(links[source_row], (), links[source_row].sides[TARGET])],
        target_row: _keep_remainder(links[target_row], links[target_row].sides[SOURCE], ()),
    }
    start, stop = min(replacements), max(replacements) + 1
    inserted = [*replacements.get(row, [links[row]]) for row in range(start, stop)]
    index = next(index for index, link in enumerate(inserted) if link is pinned)
    return Correction(Splice(start, tuple(links[start:stop]), tuple(inserted)), start + index)


def edit_cell(
    links: Links, row: int, side: int, texts: Sequence[TaggedText], split_point: tuple[int, int] | None = None
) -> Correction:
    """Give the sentences of a cell `texts`, dropping the blank ones.

    `split_point` is the index of a sentence and the offset at which to split it. The link is then realigned.
    """
    link, sentences = links[row], list[Sentence]()
    for index, (sentence, text) in enumerate(zip(link.sides[side], texts, strict=True)):
        check_segment_length(len(text))
        pieces = _split_text(text, split_point[1]) if split_point and split_point[0] == index else [text]
        sentences += [replace(sentence, text=piece) for piece in pieces if piece.plain.strip()]
    source, target = (tuple(sentences) if index == side else cell for index, cell in enumerate(link.sides))
    if not (source or target):
        raise CaesuraError("This is the only sentence of its link; delete the link instead.")
    if len(sentences) != len(texts) or split_point:
        return _replace_link(links, row, BitextLink((source, target)))
    return _replace_link(links, row, replace(link, sides=(source, target)))


def _split_text(text: TaggedText, offset: int) -> list[TaggedText]:
    """Split at `offset`, dropping the spaces there. A tag at the split stays with the text that it encloses."""
    items = list(text)

    def is_code(index: int, kind: CodeKind) -> bool:
        return 0 <= index < len(items) and getattr(items[index], "kind", None) is kind

    while is_code(offset, CodeKind.CLOSE):
        offset += 1
    while is_code(offset - 1, CodeKind.OPEN):
        offset -= 1
    masked = text.mask_codes()
    pieces = [text[: len(masked[:offset].rstrip())], text[len(masked) - len(masked[offset:].lstrip()) :]]
    if not all(piece.plain.strip() for piece in pieces):
        raise CaesuraError("Put the caret inside the sentence, where it should be split.")
    return pieces


class _Offsets:
    """The position of each cell among the sentences of its side."""

    def __init__(self, links: Links) -> None:
        self.boundaries = [[*accumulate([len(link.sides[side]) for link in links], initial=0)] for side in (0, 1)]

    def get_span(self, row: int, side: int) -> range:
        return range(*self.boundaries[side][row : row + 2])

    def get_total(self, side: int) -> int:
        return self.boundaries[side][-1]


def _relink(links: Links, offsets: _Offsets, *spans: range) -> Correction:
    """Pin a link between the source and target sentences in `spans`. Both documents keep their order."""
    start = min(bisect_right(offsets.boundaries[side], span.start) - 1 for side, span in enumerate(spans))
    stop = max(bisect_left(offsets.boundaries[side], span.stop) for side, span in enumerate(spans))
    before: list[BitextLink] = []
    after: list[BitextLink] = []
    source: Cell = ()
    target: Cell = ()
    for row in range(start, stop):
        parts = []
        for side, cell in enumerate(links[row].sides):
            first, last = (max(i - offsets.boundaries[side][row], 0) for i in (spans[side].start, spans[side].stop))
            parts.append((cell[:first], cell[first:last], cell[last:]))
        leading, inner, trailing = zip(*parts, strict=True)
        before += _keep_remainder(links[row], *leading)
        after += _keep_remainder(links[row], *trailing)
        source, target = source + inner[SOURCE], target + inner[TARGET]
    pinned = BitextLink((source, target), state=LinkState.REVIEWED)
    return Correction(Splice(start, tuple(links[start:stop]), (*before, pinned, *after)), start + len(before))


def _keep_remainder(link: BitextLink, source: Cell, target: Cell) -> list[BitextLink]:
    """Return what remains of `link` when it is reduced to `source` and `target`: one link, or none."""
    if (source, target) == link.sides:
        return [link]
    state = LinkState.DELETED if link.state is LinkState.DELETED else LinkState.STALE
    return [BitextLink((source, target), 0.0, state)] if source or target else []


def _replace_link(links: Links, row: int, link: BitextLink) -> Correction:
    return Correction(Splice(row, (links[row],), (link,)), row)
