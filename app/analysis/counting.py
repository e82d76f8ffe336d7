"""Classifying a project's segments by match band."""

from collections import defaultdict
from collections.abc import Container
from contextlib import closing

from app.analysis.model import Analysis, AnalysisOptions, Category, TextCounts, UnscoredCategory
from app.analysis.scoring import MIN_SCORE, score_segments
from app.editing.context import list_contexts
from app.suggestions.providers import iter_file_suggestions
from tm.progress import Progress, ignore_progress
from tm.records.memory import SegmentContext
from tm.records.project import Project, ProjectSettings
from tm.records.segment import Origin, Segment
from tm.search.bands import get_band
from tm.store.database import Store
from tm.store.memories import list_attachments
from tm.store.projects import list_documents
from tm.store.segments import iter_project_segments
from tm.store.settings import load_settings
from tm.text.languages import LanguagePair
lazy from app.analysis.edit_distance import iter_segment_edits
lazy from app.analysis.starting_texts import load_starting_texts
lazy from tm.search.internal_matches import InternalMatcher

_FUZZY_FLOORS = (MIN_SCORE, 75, 85, 95)
_PROGRESS_INTERVAL = 200  # Segments.


def analyse_project(
    store: Store, project: Project, options: AnalysisOptions, progress: Progress = ignore_progress
) -> Analysis:
    with store.begin_read() as connection:
        attachments = list_attachments(connection, project.id)
        documents = list_documents(connection, project.id)
        task = load_settings(connection, ProjectSettings, project.id).task
        segments = list(iter_project_segments(connection, project.id))
        starts = load_starting_texts(connection, project.id, segments, task) if options.edit_distance else {}
    counts: defaultdict[int, defaultdict[Category, TextCounts]] = defaultdict(lambda: defaultdict(TextCounts))
    pending_by_pair: dict[LanguagePair, list[tuple[Segment, SegmentContext]]] = {}
    done_count = 0

    def count_segment(segment: Segment, category: Category) -> None:
        nonlocal done_count
        counts[segment.document_id][category] += _count_text(segment)
        if done_count % _PROGRESS_INTERVAL == 0:
            progress(done_count, len(segments))
        done_count += 1

    names = {document.id: document.name for document in documents}
    edits = list(iter_segment_edits(segments, starts, task, names)) if options.edit_distance else []
    categories = {segment.id: edit.category for segment, edit in edits}
    unfinished = TextCounts()
    for segment, context in zip(segments, list_contexts(segments), strict=True):
        if segment.id in categories:
            count_segment(segment, categories[segment.id])
        elif options.edit_distance:
            unfinished += _count_text(segment)
        elif segment.locked:
            count_segment(segment, UnscoredCategory.LOCKED)
        elif options.confirmed_apart and task.is_done(segment.status):
            count_segment(segment, UnscoredCategory.CONFIRMED)
        else:
            pending_by_pair.setdefault(segment.languages, []).append((segment, context))
    # The project's own translations are matches only for its remaining work.
    excluded_project_id = None if options.confirmed_apart else project.id
    written_memories = {a.memory.name for a in attachments if a.writable and not options.confirmed_apart}
    for languages, pending in pending_by_pair.items():
        earlier_texts = InternalMatcher(languages.source) if options.internal else None
        with closing(score_segments(store, attachments, languages, pending, excluded_project_id)) as results:
            for segment, memory_score, is_repeated in results:
                score = max(memory_score, _get_existing_score(segment, written_memories))
                count_segment(segment, _classify_segment(segment, score, is_repeated, earlier_texts))
    return Analysis(
        project.name,
        tuple(dict.fromkeys(segment.languages for segment in segments)),
        tuple(attachments),
        options,
        [(document.name, dict(counts[document.id])) for document in documents],
        [edit for _, edit in edits],
        unfinished,
    )


def _count_text(segment: Segment) -> TextCounts:
    return TextCounts(1, segment.words, sum(map(len, segment.source.plain.split())))


def _classify_segment(
    segment: Segment, score: int, is_repeated: bool, earlier_texts: InternalMatcher | None
) -> Category:
    if is_repeated:
        return get_band(score) if score >= 100 else UnscoredCategory.REPETITIONS
    if earlier_texts:
        higher_floors = [floor for floor in _FUZZY_FLOORS if floor > score]
        score = max(score, earlier_texts.find_highest_threshold(segment.source, higher_floors))
        earlier_texts.add(segment.source)
    return get_band(score)


def _get_existing_score(segment: Segment, written_memories: Container[str]) -> int:
    """Return the best TM score among the segment's current target and its proposals.

    A target that was filled from one of `written_memories` is skipped, since it may be the project's own translation.
    """
    provenances = [suggestion.provenance for suggestion in iter_file_suggestions(segment)]
    if not (segment.is_empty or (segment.touched and segment.provenance.system in written_memories)):
        provenances.append(segment.provenance)
    return max((p.match or 0 for p in provenances if p.origin is Origin.TM), default=0)
