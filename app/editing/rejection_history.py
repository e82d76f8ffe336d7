"""Rejecting a segment withdraws its own memory units, and undo restores them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import partial

from app.recording.journal import Write
from tm.records.event import ChangeCause
from tm.records.segment import Segment, Status
from tm.store.database import Connection
lazy from tm.store.confirmed_units import ConfirmedUnit, restore_units, withdraw_units


def is_rejection(before: Segment, after: Segment) -> bool:
    """Return True if the status changes to rejected from `before` to `after`."""
    return after.status is Status.REJECTED and before.status is not Status.REJECTED


class RejectionHistory:
    def __init__(self) -> None:
        # By segment id: a stack with one snapshot per rejection. The journal thread fills them.
        self._snapshots: dict[int, list[list[ConfirmedUnit]]] = defaultdict(list)

    def create_writes(self, changes: Iterable[tuple[Segment, Segment]], cause: ChangeCause | None) -> Iterator[Write]:
        """Yield the writes that withdraw or restore the units of the segments in `changes`."""
        for before, after in changes:
            if cause is not ChangeCause.UNDO:
                if is_rejection(before, after):
                    snapshot: list[ConfirmedUnit] = []
                    self._snapshots[after.id].append(snapshot)
                    yield partial(_withdraw_to_snapshot, segment_id=after.id, snapshot=snapshot)
            elif is_rejection(after, before) and self._snapshots[after.id]:
                yield partial(restore_units, withdrawn_units=self._snapshots[after.id].pop())


def _withdraw_to_snapshot(connection: Connection, segment_id: int, snapshot: list[ConfirmedUnit]) -> None:
    snapshot[:] = withdraw_units(connection, segment_id)
