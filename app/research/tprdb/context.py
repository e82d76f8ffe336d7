"""What the builders of a session's tables share."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from app.research.log.masking_text import mask_string
from app.research.measures.tables import Cell
from app.research.tprdb.entropy import TokenChoices, compute_cross
from app.research.tprdb.parameters import UNIT_GAP_MS, TprdbParameters, UnitBreak
from app.research.tprdb.thresholds import PauseThresholds
from app.research.tprdb.units import Unit, split_units
from app.research.words.model import TokenSide, WordSession

type Columns = dict[str, list[Cell]]
type ColumnViews = dict[str, Sequence[Cell]]  # Some are dictionary-encoded, and so small and quick to write.

_WHITESPACE = re.compile(r"\s")


class RowScope(NamedTuple):
    """The text and the time that a row describes."""

    segment: int = 0  # The number of its first segment, or 0.
    source_ids: Sequence[int] = ()
    target_ids: Sequence[int] = ()
    units: Sequence[Unit] = ()


class TableData(NamedTuple):
    scopes: Sequence[RowScope]  # One for each row.
    columns: Mapping[str, Sequence[Cell]]


@dataclass(eq=False)
class SessionContext:
    words: WordSession
    parameters: TprdbParameters
    thresholds: PauseThresholds
    choices: Mapping[int, TokenChoices]  # By source token id.
    mask: bool = False
    cache: dict[str, Any] = field(default_factory=dict)  # For results that several tables share.

    @cached_property
    def unit_gap(self) -> int:
        """The shortest gap that ends a production unit, in milliseconds."""
        is_personal = self.parameters.unit_break is UnitBreak.PERSONAL
        return self.thresholds.production_unit if is_personal else UNIT_GAP_MS + 1

    @cached_property
    def production_units(self) -> list[Unit]:
        return split_units(self.words.actions, self.unit_gap)

    @cached_property
    def source_cross(self) -> list[int]:
        return compute_cross(self.words.source)

    @cached_property
    def target_cross(self) -> list[int]:
        return compute_cross(self.words.target)

    def format_text(self, text: str) -> str:
        """Return `text` as a cell: masked if requested, and with `_` for whitespace."""
        text = mask_string(text) if self.mask else text
        return text.replace(" ", "_") if text.isprintable() else _WHITESPACE.sub("_", text)

    def format_tokens(self, side: TokenSide, ids: Iterable[int]) -> str | None:
        return self.format_text(side.join_tokens(ids)) or None

    def format_edit(self, units: Iterable[Unit]) -> str | None:
        return "".join([unit.format_edit(self.format_text) for unit in units]) or None

    def build_scope(self, unit: Unit) -> RowScope:
        """Return the scope of a row that describes `unit`."""
        target_ids = sorted({keystroke.token for keystroke in unit.keystrokes} - {0})
        source_ids = sorted({*self.words.target.links[token_id] for token_id in target_ids})
        return RowScope(unit.keystrokes[0].segment if unit.keystrokes else 0, source_ids, target_ids, (unit,))


def join_ids(ids: Iterable[int]) -> str | None:
    return "+".join(map(str, ids)) or None


def compute_mean(values: Sequence[float], digits: int = 2) -> float:
    """Return the rounded mean of `values`, or 0 if there are none."""
    return round(sum(values) / len(values), digits) if values else 0.0
