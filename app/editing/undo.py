"""The project's undo history: each step is everything that one action changed."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

lazy from rapidfuzz.distance import Prefix

from app.recording.journal import Write
from tm.records.event import ChangeCause
from tm.records.segment import Segment
from tm.text.edits import Edit, compute_edit
from tm.text.tagged import TaggedText

type WritePair = tuple[Write, Write]  # A write, and the one that reverts it.

_MAX_STEPS = 2000
_RELEASE_BATCH_SIZE = 1000  # Changes or writes, a few milliseconds of deallocation.
_COALESCED_CAUSES = frozenset({ChangeCause.TYPING, ChangeCause.DELETE})


@dataclass(frozen=True, slots=True)
class UndoStep:
    name: str
    changes: Sequence[tuple[Segment, Segment]] = ()  # Before and after.
    retired: tuple[int, ...] = ()  # A split or merge replaces these with `created`.
    created: tuple[int, ...] = ()
    is_reversed: bool = False  # Apply `changes` from after to before.
    writes: dict[int, WritePair] = field(default_factory=dict)  # By segment id, for data outside the segment.
    carets: tuple[int, int] | None = None  # After and before the step, if the texts do not imply them.

    def to_inverse(self) -> UndoStep:
        return replace(
            self,
            retired=self.created,
            created=self.retired,
            is_reversed=not self.is_reversed,
        )


def compute_undo_edit(old: TaggedText, new: TaggedText) -> Edit:
    """Return the rightmost edit from `old` to `new`: a step includes a word's trailing space."""
    prefix_length = Prefix.similarity(old.mask_codes(), new.mask_codes())
    return compute_edit(old, new, caret=prefix_length + max(len(new) - len(old), 0))


def _release_in_batches(steps: list[UndoStep]) -> Iterator[None]:
    """Empty `steps`, and free their contents in batches. A step is not modified, since it may still be replaying."""
    while steps:
        contents = [*steps[-1].changes, *steps[-1].writes.values()]
        steps.pop()
        while contents:
            del contents[-_RELEASE_BATCH_SIZE:]
            yield


class UndoHistory:
    def __init__(self) -> None:
        # Receives an idle task that frees discarded bulk steps. Freeing one at once can take 300 ms.
        self.on_discard: Callable[[Iterator[None]], None] = lambda task: None
        self._undo_stack: deque[UndoStep] = deque()
        self._redo_stack: list[UndoStep] = []
        self._last_keystroke: tuple[ChangeCause, Edit] | None = None

    def add_step(self, step: UndoStep) -> None:
        if len(self._undo_stack) == _MAX_STEPS:
            self._discard_steps([self._undo_stack.popleft()])
        self._undo_stack.append(step)
        self._discard_steps(self._redo_stack)
        self._last_keystroke = None

    def add_keystroke(self, before: Segment, after: Segment, cause: ChangeCause, edit: Edit) -> None:
        """Add a keystroke, coalescing typing by word and consecutive deletions into one step."""
        if cause is ChangeCause.INPUT_METHOD and len(edit.inserted) == 1:
            cause = ChangeCause.TYPING  # An accented letter or a syllable is part of its word.
        if self._should_coalesce(before, cause, edit):
            (first, _), *_ = self._undo_stack[-1].changes
            self._undo_stack[-1] = replace(self._undo_stack[-1], changes=((first, after),))
        elif cause is ChangeCause.AUTOCORRECT:
            carets = edit.offset + len(edit.inserted), edit.offset + len(edit.removed)
            self.add_step(UndoStep("AutoCorrect change", ((before, after),), carets=carets))
        else:
            self.add_step(UndoStep("edit", ((before, after),)))
        self._last_keystroke = (cause, edit) if cause in _COALESCED_CAUSES else None

    def undo(self) -> UndoStep | None:
        """Move the last step to the redo stack and return its inverse, or None if empty."""
        self._last_keystroke = None
        if not self._undo_stack:
            return None
        self._redo_stack.append(self._undo_stack.pop())
        return self._redo_stack[-1].to_inverse()

    def redo(self) -> UndoStep | None:
        if not self._redo_stack:
            return None
        self._undo_stack.append(self._redo_stack.pop())
        return self._undo_stack[-1]

    def clear(self) -> None:
        self._last_keystroke = None
        self._discard_steps(self._undo_stack)
        self._discard_steps(self._redo_stack)

    def _discard_steps(self, steps: list[UndoStep] | deque[UndoStep]) -> None:
        """Empty `steps`, passing those with several changes to `on_discard`."""
        if bulk_steps := [step for step in steps if len(step.changes) > 1]:
            self.on_discard(_release_in_batches(bulk_steps))
        steps.clear()

    def _should_coalesce(self, before: Segment, cause: ChangeCause, edit: Edit) -> bool:
        if self._last_keystroke is None or self._last_keystroke[0] is not cause:
            return False
        last = self._last_keystroke[1]
        if self._undo_stack[-1].changes[0][1].id != before.id:
            return False
        if cause is ChangeCause.DELETE:
            return last.offset in (edit.offset, edit.offset + len(edit.removed))
        is_new_word = last.inserted.plain.isspace() and not edit.inserted.plain.isspace()
        return edit.offset == last.offset + len(last.inserted) and not (edit.removed or is_new_word)
