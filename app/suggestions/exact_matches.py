"""Confirming and locking the exact matches of a pretranslated project. Nothing here writes to a memory."""

from dataclasses import dataclass, replace
from itertools import batched

from app.editing.context import list_contexts
from app.qa.tags import find_tag_violations
from app.recording.recorder import Recorder
from app.suggestions.pretranslation_options import MatchLevel, PretranslationOptions
from app.suggestions.providers import MatchProvider
from tm.progress import Progress
from tm.records.memory import SegmentContext
from tm.records.segment import Origin, Segment, Status
from tm.store.changes import commit_changes
from tm.store.database import Store
from tm.store.segments import get_segments, iter_project_segments

_BATCH_SIZE = 256


@dataclass(slots=True)
class ExactMatchCounts:
    confirmed: int = 0
    locked: int = 0
    unverified: int = 0  # Left as unlocked drafts; see `_verify_score`.


def finalise_exact_matches(
    store: Store, recorder: Recorder, match_provider: MatchProvider, options: PretranslationOptions, progress: Progress
) -> ExactMatchCounts:
    """Apply `options.confirm` and `options.lock` to the drafts that hold an unedited exact or context match."""
    counts = ExactMatchCounts()
    if options.confirm is options.lock is MatchLevel.NONE:
        return counts
    with store.begin_read() as connection:
        segments = list(iter_project_segments(connection, recorder.recording.project_id))
    candidates = [
        pair for pair in zip(segments, list_contexts(segments), strict=True) if _is_candidate(pair[0], options)
    ]
    for index, batch in enumerate(batched(candidates, _BATCH_SIZE, strict=False)):
        progress(index * _BATCH_SIZE, len(candidates))
        updates = {}
        for segment, context in batch:
            score = _verify_score(match_provider, segment, context)
            status = Status.TRANSLATED if options.confirm.includes_score(score) else segment.status
            after = replace(segment, status=status, locked=options.lock.includes_score(score))
            if after == segment:
                counts.unverified += 1
            else:
                updates[segment.id] = segment, after
        with store.begin_write() as connection:
            changes = [
                recorder.record_change(*updates[stored.id])
                for stored in get_segments(connection, updates)
                if stored == updates[stored.id][0]  # The user may have edited it during the lookups.
            ]
            commit_changes(connection, recorder.recording, changes)
        counts.confirmed += sum(change.after.status.is_confirmed for change in changes)
        counts.locked += sum(change.after.locked for change in changes)
    return counts


def _is_candidate(segment: Segment, options: PretranslationOptions) -> bool:
    score = (segment.provenance.match or 0) if segment.provenance.origin is Origin.TM else 0
    is_unedited_draft = segment.status is Status.DRAFT and not (segment.edited or segment.is_protected)
    return is_unedited_draft and (options.confirm.includes_score(score) or options.lock.includes_score(score))


def _verify_score(match_provider: MatchProvider, segment: Segment, context: SegmentContext) -> int:
    """Return the best memory score if all matches with that score equal the target and no tag is wrong, else 0.

    A file's embedded suggestions do not count, since only the file vouches for their scores.
    """
    matches = match_provider.get_matcher(segment.languages).find_matches(segment.source, context, 100, 50)
    best_score = max((match.score for match in matches), default=0)
    best_matches = [match for match in matches if match.score == best_score]
    is_unanimous = all(match.target == segment.target and not match.unit.raw_mt for match in best_matches)
    return best_score if is_unanimous and not find_tag_violations(segment.source, segment.target) else 0
