"""The options that tables depend on."""

from dataclasses import dataclass, replace
from typing import Literal

from app.research.measures.parameters import DEFAULT_PARAMETERS
from app.research.tprdb.parameters import DEFAULT_TPRDB_PARAMETERS
from tm.errors import CaesuraError
from tm.records.settings import Settings, iter_declarations


@dataclass(frozen=True, slots=True, kw_only=True)
class TableOptions:
    """The options of `caesura log export`, with the same defaults.

    `pause`, `unit_gap` and `event_gap` (in milliseconds) and `count_away` apply to the measure tables. `unit_break`,
    `deletions` and `fixations` apply to the TPR-DB tables. `mask` hides the text in every table.
    """

    pause: int = DEFAULT_PARAMETERS.pause
    unit_gap: int = DEFAULT_PARAMETERS.unit_gap
    event_gap: int = DEFAULT_PARAMETERS.event_gap
    count_away: bool = DEFAULT_PARAMETERS.count_away
    unit_break: Literal["fixed", "personal"] = "fixed"
    deletions: Literal["in-place", "tprdb"] = "in-place"
    fixations: Literal["exact", "tprdb"] = "exact"
    mask: bool = False

    def __post_init__(self) -> None:
        apply_options(self, DEFAULT_PARAMETERS)
        apply_options(self, DEFAULT_TPRDB_PARAMETERS)


def apply_options[S: Settings](options: TableOptions, defaults: S) -> S:
    """Return the settings group `defaults` with the values of `options`. Raise CaesuraError for an invalid one."""
    values = {}
    for name, declaration in iter_declarations(defaults):
        default = getattr(defaults, name)
        value = getattr(options, name, default)
        if declaration.choices and value not in declaration.choices:
            raise CaesuraError(f"{name} is {value!r}; expected one of {', '.join(declaration.choices)}.")
        if declaration.bounds:
            check_range(name, value, *declaration.bounds)
        values[name] = type(default)(value)
    return replace(defaults, **values)


def check_range(name: str, value: int, minimum: int, maximum: int) -> None:
    if value not in range(minimum, maximum + 1):
        raise CaesuraError(f"{name} is {value!r}; expected an integer from {minimum:,} to {maximum:,}.")


DEFAULT_OPTIONS = TableOptions()
