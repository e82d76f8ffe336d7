"""Filling a whole project with matches and MT, or with a pseudo-translation."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from itertools import batched, groupby
from typing import override

from app.editing import prefill
from app.editing.context import list_confirmed_neighbours, list_contexts
from app.recording.recorder import Recorder
from app.suggestions.exact_matches import ExactMatchCounts, finalise_exact_matches
from app.suggestions.number_segments import fill_number_segments
from app.suggestions.prefill_lookup import PrefillLookup
from app.suggestions.pretranslation_options import PretranslationOptions
from app.suggestions.providers import MtProvider, MtQuery
from tm.errors import CaesuraError
from tm.limits import check_target_length
from tm.progress import Progress, ignore_progress
from tm.records.event import ChangeCause
from tm.records.project import ProjectSettings
from tm.records.segment import Origin, Provenance, Segment, Status
from tm.records.suggestion import Suggestion
from tm.store.changes import commit_changes
from tm.store.database import Store
from tm.store.projects import list_documents
from tm.store.segments import get_segments, iter_project_segments
from tm.store.settings import load_settings
from tm.text.plurals import format_count
from tm.text.tagged import TaggedText

_LOOKUP_BATCH_SIZE = 500
_MT_BATCH_SIZE = 32
_PSEUDO_BATCH_SIZE = 1000


@dataclass(frozen=True, slots=True)
class PretranslationResult:
    match_count: int
    mt_count: int
    left_empty: int
    problems: tuple[str, ...] = ()  # Engines' failures.
    without_engine: tuple[str, ...] = ()  # Language pairs that needed MT and have no engine.
    number_count: int = 0
    exact_matches: ExactMatchCounts = field(default_factory=ExactMatchCounts)

    @override
    def __str__(self) -> str:
        summary = (
            f"Filled {format_count(self.match_count, 'segment')} with matches and {self.mt_count:,} "
            "with MT; "
            f"{self.left_empty:,} left empty."
        )
        exact = self.exact_matches
        optional_sentences = (
            self.number_count and f"Filled {format_count(self.number_count, 'number-only segment')}.",
            exact.confirmed and f"Confirmed {format_count(exact.confirmed, 'segment')}.",
            exact.locked and f"Locked {format_count(exact.locked, 'segment')}.",
            exact.unverified
            and f"Left {format_count(exact.unverified, 'draft')} to review: the translation memories disagree, "
            "or tags differ.",
        )
        summary = " ".join([summary, *(sentence for sentence in optional_sentences if sentence)])
        return " ".join([summary, *(f"No MT engine serves {pair}." for pair in self.without_engine)])


def pretranslate_project(
    store: Store,
    project_id: int,
    engine: str | None = None,
    progress: Progress = ignore_progress,
    options: PretranslationOptions | None = None,
) -> PretranslationResult:
    """Fill empty segments as drafts, then apply `options` to exact matches. Each batch is saved, so a rerun resumes."""
    options = options or PretranslationOptions()
    with store.begin_read() as connection:
        settings = load_settings(connection, ProjectSettings, project_id)
        recorder = Recorder.for_project(connection, project_id, "pretranslate")
        segments = list(iter_project_segments(connection, project_id))
    pending = [pair for pair in zip(segments, list_contexts(segments), strict=True) if prefill.can_prefill(pair[0])]
    index_by_id = {segment.id: index for index, segment in enumerate(segments)}

    def add_neighbours(query: MtQuery) -> MtQuery:
        index = index_by_id[query.segment.id]
        return replace(query, neighbours=list_confirmed_neighbours(index, len(segments), segments.__getitem__))

    is_mt_allowed, settings = options.is_mt_allowed(settings), options.override_thresholds(settings)
    settings = replace(settings, fragments=False)  # They are never inserted.
    lookup, mt_provider = PrefillLookup(store, project_id, settings), MtProvider(store, project_id, engine)
    match_provider = lookup.provider
    number_ids = fill_number_segments(store, recorder, match_provider, pending) if options.fill_numbers else set()
    pending = [pair for pair in pending if pair[0].id not in number_ids]
    fill_counts: Counter[Origin] = Counter()
    problems: dict[str, None] = {}
    without_engine: dict[str, None] = {}
    done = 0
    with closing(mt_provider.translator), ExitStack() as stack:
        for languages, group in groupby(pending, lambda pair: pair[0].languages):
            has_engine = is_mt_allowed and bool(mt_provider.translator.list_engine_names(languages))
            batches = list(batched(group, _LOOKUP_BATCH_SIZE, strict=False))
            lookups = lookup.map_batches(batches, has_engine)
            progress(done, len(pending))
            for batch, results in zip(batches, stack.enter_context(closing(lookups)), strict=True):
                queries = [result.build_query(*pair) for pair, result in zip(batch, results, strict=True)]
                matched: list[MtQuery] = []
                for query in (q for q in queries if not prefill.should_request_mt(q.matches, settings)):
                    progress(done + len(matched), len(pending))
                    repair = mt_provider.repair_match(query) if has_engine else query.repair
                    matched.append(replace(query, matches=query.substitute_repair(repair)) if repair else query)
                fill_counts += _prefill_segments(store, recorder, settings, matched, {})
                done += len(matched)
                mt_queries = [q for q in queries if prefill.should_request_mt(q.matches, settings)]
                if not is_mt_allowed:
                    done += len(mt_queries)
                    progress(done, len(pending))
                    continue
                for mt_batch in batched(mt_queries, _MT_BATCH_SIZE if has_engine else len(batch), strict=False):
                    progress(done, len(pending))
                    sent_queries = [*map(add_neighbours, mt_batch)] if has_engine else mt_batch
                    reply = mt_provider.translate_segments(sent_queries, first_only=True, with_terms=has_engine)
                    problems |= dict.fromkeys(reply.errors)
                    ids = (query.segment.id for query in mt_batch)
                    mt_by_id = dict(zip(ids, reply.suggestions, strict=True))
                    fill_counts += _prefill_segments(store, recorder, settings, mt_batch, mt_by_id)
                    done += len(mt_batch)
                    if not (has_engine or all(reply.suggestions)):
                        without_engine[str(languages)] = None
    empty_count = len(pending) - fill_counts.total()
    exact_matches = finalise_exact_matches(store, recorder, match_provider, options, progress)
    return PretranslationResult(
        fill_counts[Origin.TM],
        fill_counts[Origin.MT],
        empty_count,
        tuple(problems),
        tuple(without_engine),
        len(number_ids),
        exact_matches,
    )


def _prefill_segments(
    store: Store,
    recorder: Recorder,
    settings: ProjectSettings,
    queries: Sequence[MtQuery],
    mt_by_id: Mapping[int, Sequence[Suggestion]],
) -> Counter[Origin]:
    prefills = {
        q.segment.id: suggestion
        for q in queries
        if (suggestion := prefill.select_prefill(q.segment, q.matches, mt_by_id.get(q.segment.id, ()), settings))
    }
    if not prefills:
        return Counter()
    with store.begin_write() as connection:
        # Read again under the lock: someone may have typed there in the meantime.
        changes = [
            recorder.record_change(
                segment, *prefill.fill_segment(segment, prefills[segment.id]), detail=prefills[segment.id].detail
            )
            for segment in get_segments(connection, prefills)
            if prefill.can_prefill(segment)
        ]
        commit_changes(connection, recorder.recording, changes)
    return Counter(change.after.provenance.origin for change in changes)


def pseudo_translate_project(store: Store, project_id: int, progress: Progress = ignore_progress) -> int:
    """Rewrite every unlocked target as its source in brackets, and return how many."""
    with store.begin_read() as connection:
        recorder = Recorder.for_project(connection, project_id, "pretranslate")
        segments = list(iter_project_segments(connection, project_id))
        workbook_ids = {document.id for document in list_documents(connection, project_id) if document.format == "xlsx"}
    if any(s.edited or (s.touched and s.provenance.origin is not Origin.PSEUDO) for s in segments):
        raise CaesuraError(
            "The project holds work done in Caesura, which a pseudo-translation would overwrite; "
            "import its files into a new project for that."
        )
    for number, segment in enumerate(segments, 1):
        if not segment.locked:
            check_target_length(len(segment.source) + len("⟦⟧"), number=number)
    unlocked = [segment for segment in segments if not segment.locked]
    for index, batch in enumerate(batched(unlocked, _PSEUDO_BATCH_SIZE, strict=False)):
        progress(index * _PSEUDO_BATCH_SIZE, len(unlocked))
        changes = [
            recorder.record_change(s, _pseudo_translate_segment(s, s.document_id in workbook_ids), ChangeCause.PSEUDO)
            for s in batch
        ]
        with store.begin_write() as connection:
            commit_changes(connection, recorder.recording, changes)
    return len(unlocked)


def _pseudo_translate_segment(segment: Segment, enforces_max_length: bool) -> Segment:
    """If `enforces_max_length`, the export would reject a longer target, so the middle of the source is cut."""
    source, max_length = segment.source, segment.remarks.max_length
    if enforces_max_length and max_length:
        excess = len(segment.anchor.lead + source + segment.anchor.trail) + len("⟦⟧") - max_length
        if 0 < excess <= (middle := len(source) // 2):
            source = source[: middle - excess] + source[middle:]
    target = TaggedText.of("⟦", *source.parts, "⟧")
    return replace(segment, target=target, status=Status.DRAFT, provenance=Provenance(Origin.PSEUDO))
