"""An alignment that is open for correction: its links, undo history and unsaved changes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from app.bitext.corrections import Correction
from app.bitext.model import BitextLink, Splice
from tm.errors import CaesuraError
from tm.records.bitext import Alignment


@dataclass(slots=True)
class _UndoStep:
    row_before: int
    row_after: int
    splices: list[Splice] = field(default_factory=list)


class BitextSession:
    def __init__(self, alignment: Alignment, links: list[BitextLink]) -> None:
        self.alignment, self.links = alignment, links
        self.unsaved_splices: list[Splice] = []  # The caller saves and removes them.
        self._undo_steps: list[_UndoStep] = []
        self._redo_steps: list[_UndoStep] = []

    def apply_correction(self, correction: Correction, current_row: int) -> None:
        """Apply `correction` as a new undo step, which returns to `current_row`."""
        if correction.splice.removed != correction.splice.inserted:
            self._undo_steps.append(_UndoStep(current_row, correction.row))
            self._record_splice(correction.splice)

    def apply_realignment(self, window: range, new_links: Sequence[BitextLink], current_row: int) -> int:
        """Replace the rows `window` as part of the latest undo step. Return the new index of `current_row`."""
        old_links = self.links[window.start : window.stop]
        # Each side keeps a link, since the store cannot splice an empty range.
        max_shared = min(len(old_links), len(new_links)) - 1
        head = next((i for i in range(max_shared) if old_links[i] != new_links[i]), max_shared)
        tail = next((i for i in range(max_shared - head) if old_links[~i] != new_links[~i]), max_shared - head)
        removed, inserted = (tuple(links[head : len(links) - tail]) for links in (old_links, new_links))
        splice = Splice(window.start + head, removed, inserted)
        self._record_splice(splice)
        if self._undo_steps:
            self._undo_steps[-1].row_after = _map_row(self._undo_steps[-1].row_after, splice)
        return _map_row(current_row, splice)

    def undo(self) -> int:
        """Revert the latest correction with its realignment, and return the row to show."""
        if not self._undo_steps:
            raise CaesuraError("There is nothing to undo.")
        self._redo_steps.append(step := self._undo_steps.pop())
        for splice in reversed(step.splices):
            self._apply_splice(splice.invert())
        return step.row_before

    def redo(self) -> int:
        if not self._redo_steps:
            raise CaesuraError("There is nothing to redo.")
        self._undo_steps.append(step := self._redo_steps.pop())
        for splice in step.splices:
            self._apply_splice(splice)
        return step.row_after

    def list_review_queue(self) -> list[int]:
        """Return the rows of the links that are not pinned, least certain first. Copies give no unit, and come last."""
        keys = [(link.is_copy, link.confidence, row) for row, link in enumerate(self.links) if not link.is_pinned]
        return [row for _, _, row in sorted(keys)]

    def find_text(self, query: str, row: int, side: int) -> tuple[int, int]:
        """Return the next cell after (`row`, `side`) that contains `query`, ignoring case and wrapping around."""
        cell_count, folded_query = 2 * len(self.links), query.casefold()
        for offset in range(1, cell_count + 1):
            cell_row, cell_side = divmod((2 * row + side + offset) % cell_count, 2)
            if any(
                folded_query in sentence.text.plain.casefold() for sentence in self.links[cell_row].sides[cell_side]
            ):
                return cell_row, cell_side
        raise CaesuraError(f"Neither document contains “{query}”.")

    def _record_splice(self, splice: Splice) -> None:
        if self._undo_steps:
            self._undo_steps[-1].splices.append(splice)
        self._redo_steps.clear()
        self._apply_splice(splice)

    def _apply_splice(self, splice: Splice) -> None:
        self.links[splice.start : splice.stop] = splice.inserted
        self.unsaved_splices.append(splice)


def _map_row(row: int, splice: Splice) -> int:
    """Return the index after `splice` of the link that holds the first sentence of the link at `row`."""
    if row < splice.start:
        return row
    if row >= splice.stop:
        return row + len(splice.inserted) - len(splice.removed)
    side = 0 if splice.removed[row - splice.start].sides[0] else 1
    position = sum(len(link.sides[side]) for link in splice.removed[: row - splice.start])
    for index, link in enumerate(splice.inserted):
        if (position := position - len(link.sides[side])) < 0:
            return splice.start + index
    return splice.start
