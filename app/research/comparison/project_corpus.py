"""An evaluation corpus from a project's confirmed segments, whose targets are the references."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import astuple, dataclass
from itertools import batched

from app.mt.cache import MtCache, compute_digest
from app.mt.configuration import EngineSetup, Provider
from app.mt.translator import MtTranslator
from app.research.corpus import CorpusLine, EvaluationCorpus, Observation, normalise_text
from app.research.measures.segment_activity import MT_CONDITIONS, SegmentActivity
from app.research.measures.selection import ActivitySelection, load_selected_activities
from app.research.productivity.speed import DEFAULT_CUTOFFS
from mt_connectors.local.model_store import Model
from mt_connectors.protocol import Request
from mt_connectors.services import ServiceConfig, iter_batches, open_service
from tm.errors import CaesuraError
from tm.progress import Progress, ignore_progress, scale_progress
from tm.records.segment import Origin, Segment
from tm.store.database import Store
from tm.store.segments import iter_project_segments, list_language_pairs
from tm.text.languages import compare_languages
from tm.text.tagged import TaggedText

SHOWN_MT = "MT as shown"  # What the translator started from, according to the log.
FINAL_TARGET = "Confirmed translation"

_BATCH_SIZE = 32


@dataclass(frozen=True, slots=True)
class ProjectCorpusSource:
    store: Store
    project_id: int
    # Engine names, `SHOWN_MT` or `FINAL_TARGET`. Default: active engines.
    systems: Sequence[str] = ()
    language: str = ""  # The target's, where the project has several.

    def load_corpus(self, progress: Progress = ignore_progress) -> EvaluationCorpus:
        return _build_corpus(self.store, self, progress)


def list_engine_choices(store: Store, project_id: int) -> dict[str, bool]:
    """Map each engine that may receive the project's text to whether it is active."""
    with store.begin_read() as connection:
        setup, pairs = (EngineSetup.load(connection, project_id), list_language_pairs(connection, project_id))
    active = {p.name: True for pair in pairs for p in setup.list_active_providers(pair)}
    return active | {
        name: name in active
        for name, provider in setup.providers.items()
        if setup.is_allowed(provider)
        and not (isinstance(provider, Model) and all(provider.find_route(pair) is None for pair in pairs))
    }


def _build_corpus(store: Store, texts: ProjectCorpusSource, progress: Progress) -> EvaluationCorpus:
    with store.begin_read() as connection:
        setup = EngineSetup.load(connection, texts.project_id)
        by_number = _select_confirmed(list(iter_project_segments(connection, texts.project_id)), texts.language)
    segments = list(by_number.values())
    languages = segments[0].languages
    systems = tuple(dict.fromkeys(texts.systems or [p.name for p in setup.list_active_providers(languages)]))
    systems = systems or (SHOWN_MT,)
    # Validate all engines before sending text to any of them.
    engines = [setup.get_allowed_provider(name) for name in systems if name not in (SHOWN_MT, FINAL_TARGET)]
    step_count = len(engines) + 1
    activities = load_selected_activities(
        store, ActivitySelection(texts.project_id), scale_progress(progress, 0, step_count)
    )
    mt_activities = [activity for activity in activities if activity.condition in MT_CONDITIONS and not activity.masked]
    targets: dict[str, Mapping[int, TaggedText]] = {
        SHOWN_MT: {activity.segment.id: activity.prefill for activity in mt_activities},
        FINAL_TARGET: {segment.id: segment.target for segment in segments},
    }
    for step, engine in enumerate(engines, 1):
        targets[engine.name] = outputs = {}
        for segment, target in _translate_segments(store, texts.project_id, engine, segments):
            if target is not None:
                outputs[segment.id] = target
            scale_progress(progress, step, step_count)(len(outputs), len(segments))
    lines = {
        segment.id: _build_line(number, segment, [targets[name][segment.id] for name in systems])
        for number, segment in by_number.items()
        if all(segment.id in targets[name] for name in systems)
    }
    if not lines:
        if systems == (SHOWN_MT,):
            raise CaesuraError("No engine is chosen, and no confirmed segment started from MT.")
        raise CaesuraError(f"No confirmed segment has a translation from {' and '.join(systems)}.")
    notes = _build_notes([s for s in segments if s.id in lines], len(segments) - len(lines), systems)
    times = tuple(_iter_time_observations(mt_activities, lines))
    return EvaluationCorpus(systems, tuple(lines.values()), languages.target, times, tuple(notes), languages.source)


def _select_confirmed(segments: Sequence[Segment], language: str) -> dict[int, Segment]:
    selected = {
        number: segment
        for number, segment in enumerate(segments, 1)
        if segment.status.is_confirmed
        and segment.provenance.origin is not Origin.PSEUDO
        and segment.source.plain.strip()
        and segment.target.plain.strip()
    }
    if language:
        fits = {number: compare_languages(s.languages.target, language) for number, s in selected.items()}
        best = max(fits.values(), default=None)
        selected = {number: s for number, s in selected.items() if best and fits[number] == best}
    if not selected:
        raise CaesuraError(f"The project has no confirmed segment{language and ' in ' + language}.")
    if len(pairs := {s.languages for s in selected.values()}) > 1:
        pair_list = ", ".join(sorted(map(str, pairs)))
        raise CaesuraError(f"The project has several language pairs ({pair_list}); name one target.")
    return selected


def _build_line(number: int, segment: Segment, outputs: Sequence[TaggedText]) -> CorpusLine:
    source, reference, *rest = (normalise_text(t.plain) for t in (segment.source, segment.target, *outputs))
    return CorpusLine(number, source, tuple(rest), (reference,), segment.provenance.origin.value)


def _translate_segments(
    store: Store, project_id: int, engine: Provider, segments: Sequence[Segment]
) -> Iterator[tuple[Segment, TaggedText | None]]:
    """Translate from the source alone, since matches and terms may derive from the references."""
    if not isinstance(engine, Model):
        yield from _translate_with_service(store, project_id, engine, segments)
        return
    with closing(MtTranslator(store, project_id, engine.name)) as translator:
        for batch in batched(segments, _BATCH_SIZE, strict=False):
            response = translator.suggest([Request(s.source) for s in batch], batch[0].languages, True)
            if response.errors:
                raise CaesuraError(response.errors[0])
            for segment, suggestions in zip(batch, response.suggestions, strict=True):
                yield segment, suggestions[0].target if suggestions else None


def _translate_with_service(
    store: Store, project_id: int, service: ServiceConfig, segments: Sequence[Segment]
) -> Iterator[tuple[Segment, TaggedText | None]]:
    # Output cached by the editor may have been guided by a match, so it is not reused.
    conditions, languages = compute_digest("source alone", astuple(service)), segments[0].languages
    cache = MtCache(store, project_id, languages, (segment.source for segment in segments))
    pending: dict[TaggedText, list[Segment]] = {}
    for segment in segments:
        if (cached := cache.get(service.name, conditions, segment.source)) is not None:
            yield segment, cached
        else:
            pending.setdefault(segment.source, []).append(segment)
    if not pending:
        return
    with closing(open_service(service)) as engine:
        for batch in iter_batches(engine, map(Request, pending)):
            responses = zip(batch, engine.translate(batch, languages), strict=True)
            rows = [(conditions, request.source, out.target) for request, out in responses if out]
            cache.put(service.name, rows)
            yield from ((s, target) for _, source, target in rows for s in pending[source])


def _iter_time_observations(
    mt_activities: Sequence[SegmentActivity], lines: Mapping[int, CorpusLine]
) -> Iterator[Observation]:
    for activity in mt_activities:
        line, time, word_count = (lines.get(activity.segment.id), activity.effort.time, activity.segment.words)
        if line and activity.confirmed and word_count and 0 < time <= 60_000 * DEFAULT_CUTOFFS.total_minutes:
            yield Observation(line, (normalise_text(activity.prefill.plain),), time / 1000 / word_count)


def _build_notes(segments: Sequence[Segment], excluded_count: int, systems: Sequence[str]) -> Iterator[str]:
    if excluded_count:
        yield f"Confirmed segments left out because a system has nothing for them: {excluded_count:,}."
    engine_counts = Counter(s.provenance.system for s in segments if s.provenance.origin is Origin.MT)
    for name, count in engine_counts.most_common() if len(systems) > 1 else ():
        yield (
            f"{count:,} of the {len(segments):,} references were post-edited from"
            f" {name or 'MT'}, which favours it in every metric."
        )
