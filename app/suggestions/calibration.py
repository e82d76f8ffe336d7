"""Randomised prefills, which give unbiased times for estimating the user's MT threshold."""

from dataclasses import dataclass
from enum import StrEnum
from random import Random

from tm.records.settings import declare_setting

MIN_CALIBRATION_MATCH = 50  # The minimum match score during calibration.


class CalibrationArm(StrEnum):
    """The only type of suggestion that a calibration segment gets."""

    SCRATCH = "scratch"
    MATCH = "match"
    MT = "mt"


@dataclass(frozen=True, slots=True)
class CalibrationSettings:
    GROUP = "calibration"

    remaining: int = declare_setting(
        "remaining",
        0,
        "Segments to calibrate",
        "This many empty segments start from a match, from MT or from nothing, at random.",
        bounds=(0, 5000),
    )


def draw_arm(best_score: int, rng: Random) -> CalibrationArm | None:
    """Return a random arm for `best_score`, or None for an exact match, which is exempt."""
    if best_score >= 100:
        return None
    if best_score < MIN_CALIBRATION_MATCH:
        return rng.choices([CalibrationArm.MT, CalibrationArm.SCRATCH], [2, 1])[0]
    return rng.choices([CalibrationArm.MATCH, CalibrationArm.MT, CalibrationArm.SCRATCH], [5, 3, 1])[0]
