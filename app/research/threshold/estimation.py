"""Estimating one participant's MT threshold from the log, and applying it."""

from dataclasses import replace

from app.research.measures.selection import ActivitySelection, load_selected_activities
from app.research.threshold.samples import ThresholdEstimate, collect_samples
from tm.errors import CaesuraError
from tm.progress import Progress, ignore_progress
from tm.records.project import ProjectSettings, UserSettings
from tm.store.database import Store
from tm.store.settings import load_settings
lazy from app.research.threshold.regression import estimate_threshold


def estimate_user_threshold(
    store: Store, selection: ActivitySelection, progress: Progress = ignore_progress
) -> ThresholdEstimate:
    """Estimate for the selected participant, else the log's only one, else the user."""
    activities = load_selected_activities(store, selection, progress)
    codes = sorted({activity.participant for activity in activities})
    if len(codes) > 1:
        with store.begin_read() as connection:
            user_code = load_settings(connection, UserSettings).participant
        if user_code not in codes:
            raise CaesuraError(f"A threshold applies to one participant; choose one of {', '.join(codes)}.")
        activities = [activity for activity in activities if activity.participant == user_code]
    return estimate_threshold(collect_samples(activities), on_step=lambda: progress(1, 1))


def apply_threshold(settings: ProjectSettings, threshold: int) -> ProjectSettings:
    """Set `mt_threshold`, lowering `minimum_match` so that such matches are found."""
    minimum = min(settings.minimum_match, threshold)
    return replace(settings, mt_threshold=threshold, minimum_match=minimum)
