"""The choices that TPR-DB tables depend on."""

from dataclasses import dataclass
from enum import StrEnum

from app.research.gaze.fixation_rule import FixationRule
from app.research.words.deletion_rule import DeletionRule
from tm.records.settings import declare_setting

UNIT_GAP_MS = 1000


class UnitBreak(StrEnum):
    FIXED = "fixed"
    PERSONAL = "personal"


@dataclass(frozen=True, slots=True)
class TprdbParameters:
    GROUP = "tprdb"

    unit_break: UnitBreak = declare_setting(
        "unit_break",
        UnitBreak.FIXED,
        "TPR-DB production units",
        "The pause that ends a unit in the PU and AU tables.",
        choices={UnitBreak.FIXED: "End after 1 second (version 2)", UnitBreak.PERSONAL: "End at PUB (version 3)"},
    )
    deletions: DeletionRule = declare_setting(
        "deletions",
        DeletionRule.IN_PLACE,
        "TPR-DB deletions",
        "The final word that deleted text counts for.",
        choices={
            DeletionRule.IN_PLACE: "The word that replaced it",
            DeletionRule.TPRDB: "As in the published tables",
        },
    )
    fixations: FixationRule = declare_setting(
        "fixations",
        FixationRule.EXACT,
        "TPR-DB fixations",
        "The target word of a fixation in a Translog-II log.",
        choices={FixationRule.EXACT: "The word that was fixated", FixationRule.TPRDB: "As in the published tables"},
    )

    @property
    def signature(self) -> str:
        unit = ">=PUB" if self.unit_break is UnitBreak.PERSONAL else f">{UNIT_GAP_MS}"
        return f"TPR-DB:2|unit:{unit}|away:excluded|deletions:{self.deletions}"


DEFAULT_TPRDB_PARAMETERS = TprdbParameters()
