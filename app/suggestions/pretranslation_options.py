"""A project's options for pretranslation."""

from dataclasses import dataclass, replace
from enum import StrEnum

from tm.records.project import ProjectSettings
from tm.records.settings import declare_setting, declare_stored

MIN_SCORE, CONTEXT_SCORE = 50, 101


class MatchLevel(StrEnum):
    """The weakest match that an option applies to."""

    NONE = "none"
    CONTEXT = "context"
    EXACT = "exact"

    def includes_score(self, score: int) -> bool:
        return self is not MatchLevel.NONE and score >= (CONTEXT_SCORE if self is MatchLevel.CONTEXT else 100)


_LEVEL_LABELS = {
    MatchLevel.NONE: "Nothing",
    MatchLevel.CONTEXT: "Context matches (101%)",
    MatchLevel.EXACT: "Context and exact matches (100%)",
}


@dataclass(frozen=True, slots=True)
class PretranslationOptions:
    GROUP = "pretranslation"

    # None follows the project's MT threshold.
    min_score: int | None = declare_stored("min_score", None)
    use_mt: bool = declare_setting("mt", True, "Fill the rest with machine translation", "")
    fill_numbers: bool = declare_setting("numbers", True, "Fill number-only segments in the target's format", "")
    confirm: MatchLevel = declare_setting("confirm", MatchLevel.NONE, "Confirm", "", choices=_LEVEL_LABELS)
    lock: MatchLevel = declare_setting("lock", MatchLevel.NONE, "Lock", "", choices=_LEVEL_LABELS)

    def is_mt_allowed(self, settings: ProjectSettings) -> bool:
        """An `mt_threshold` of 0 switches MT off for the whole project."""
        return self.use_mt and settings.mt_threshold > 0

    def override_thresholds(self, settings: ProjectSettings) -> ProjectSettings:
        """Return `settings` with the thresholds under which the prefill rule applies these options."""
        if self.min_score is not None:
            minimum_match = min(settings.minimum_match, self.min_score)
            return replace(settings, mt_threshold=self.min_score, minimum_match=minimum_match)
        if not self.use_mt and settings.mt_threshold > CONTEXT_SCORE:  # "Always MT" would fill nothing.
            return replace(settings, mt_threshold=ProjectSettings().mt_threshold)
        return settings
