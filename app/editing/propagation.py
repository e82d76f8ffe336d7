"""Which repetitions receive a confirmed target."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from app.editing.session import EditSession
from app.projects.settings import load_settings
from tm.limits import is_target_too_long
from tm.records.segment import Origin, Provenance, Segment, Status
from tm.records.settings import declare_setting
from tm.search.adapt import adapt_target


class PropagationScope(StrEnum):
    PROJECT = "project"
    DOCUMENT = "document"
    BELOW = "below"


class ConfirmedRepetitions(StrEnum):
    KEEP = "keep"
    CORRECT = "correct"
    OVERWRITE = "overwrite"


@dataclass(frozen=True, slots=True)
class PropagationSettings:
    GROUP = "propagation"

    scope: PropagationScope = declare_setting(
        "scope",
        PropagationScope.PROJECT,
        "Propagate to",
        "Locked segments never change.",
        choices={
            PropagationScope.PROJECT: "Repetitions in the whole project",
            PropagationScope.DOCUMENT: "Repetitions in the same file",
            PropagationScope.BELOW: "Repetitions below the segment",
        },
    )
    confirmed: ConfirmedRepetitions = declare_setting(
        "confirmed",
        ConfirmedRepetitions.KEEP,
        "Confirmed repetitions",
        "A changed one stays confirmed, and its translation unit is updated.",
        choices={
            ConfirmedRepetitions.KEEP: "Leave unchanged",
            ConfirmedRepetitions.CORRECT: "Correct those that had the same translation",
            ConfirmedRepetitions.OVERWRITE: "Overwrite all, even if translated differently",
        },
    )
    confirm: bool = declare_setting("confirm", False, "Confirm propagated segments", "Otherwise they are drafts.")


def iter_propagated_changes(session: EditSession, confirmed: Segment) -> Iterator[tuple[Segment, Segment]]:
    """Yield (before, after) for each repetition of `confirmed` that the project's settings allow to change."""
    if (repetition_ids := session.cache.get_repetition_ids(confirmed)) == [confirmed.id]:
        return
    settings = load_settings(session.store, PropagationSettings, session.project.id)
    entry_target = session.entry_snapshot.target if session.entry_snapshot else confirmed.target
    old_targets = {str(entry_target), str(session.corrected_targets.get(confirmed.id, entry_target))}
    for other in map(session.cache.__getitem__, repetition_ids):
        if other.id == confirmed.id or other.is_protected or not _is_in_scope(session, other, confirmed, settings):
            continue
        is_done, had_same_target = session.is_done(other), str(other.target) in old_targets
        if is_done:
            is_correction = settings.confirmed is ConfirmedRepetitions.CORRECT and had_same_target
            can_change = is_correction or settings.confirmed is ConfirmedRepetitions.OVERWRITE
        else:
            is_manual = other.edited or other.user_selected or other.id in session.declined_ids
            is_auto_draft = other.provenance.origin.is_automatic and not other.status.is_confirmed
            can_change = not is_manual and (other.is_empty or is_auto_draft or had_same_target)
        if not can_change:
            continue
        target = adapt_target(other.source, confirmed.source, confirmed.target, other.languages)
        status = session.settings.task.confirmed_status if is_done or settings.confirm else Status.DRAFT
        is_new = target != other.target or other.is_empty or (settings.confirm and not is_done)
        if is_new and not is_target_too_long(len(target)):
            provenance = Provenance(Origin.PROPAGATED, 100)
            yield (
                other,
                replace(other, target=target, status=status, provenance=provenance, edited=False, user_selected=False),
            )


def _is_in_scope(session: EditSession, other: Segment, confirmed: Segment, settings: PropagationSettings) -> bool:
    if settings.scope is PropagationScope.BELOW:
        return session.cache.get_number(other.id) > session.cache.get_number(confirmed.id)
    return settings.scope is PropagationScope.PROJECT or other.document_id == confirmed.document_id
