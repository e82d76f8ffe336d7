"""TM and MT lookups for a project. The window runs them in worker processes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial

from app.mt.engine_groups import ALL_ENGINES, EngineGroup, EnginePlan, load_engine_plan
from mt_connectors.protocol import Continuation, Example, Request
from tm.records.memory import Attachment, Match, SegmentContext
from tm.records.project import Prefill, ProjectSettings
from tm.records.segment import Aid, Origin, Provenance, Segment
from tm.records.suggestion import Fragment, SpanOrigin, Suggestion
from tm.store.database import Store
from tm.store.settings import load_settings
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText
lazy from app.alignment.aligner import ProjectAligners
lazy from app.editing.prefill import get_best_match, get_best_score
lazy from app.mt.translator import MtResponse, MtTranslator
lazy from app.prediction.adaptation import MtAdapter
lazy from app.prediction.builder import EvidenceBuilder
lazy from app.rules.engine import RuleEngine
lazy from app.rules.translator import RuleApplyingTranslator
lazy from app.suggestions.fragments import find_fragments
lazy from app.suggestions.icu_mt import translate_messages
lazy from app.suggestions.repair.repairer import repair_best_match
lazy from app.suggestions.tag_placement import TagPlacement
lazy from app.terminology.term_bases import Glossary
lazy from tm.search.adapt import adapt_target, differs_only_in_numbers
lazy from tm.search.matcher import Matcher
lazy from tm.search.score import compute_score
lazy from tm.store.confirmed_units import is_project_unit
lazy from tm.store.memories import list_attachments
lazy from tm.store.rules import list_project_rules

MAX_MATCHES = 7
MIN_GOOD_MATCH = 75  # Below this score, fragment matches are shown.


class MatchProvider:
    """Finds matches in the project's currently attached memories and imported files."""

    def __init__(self, store: Store, project_id: int, build_missing: bool = False) -> None:
        self.aligners = ProjectAligners(store, project_id, build_missing)
        self.tag_placement = TagPlacement(store, project_id, self.aligners)
        self._store, self._project_id = store, project_id
        self._attachments: list[Attachment] = []
        self._matchers: dict[LanguagePair, Matcher] = {}

    def get_matcher(self, languages: LanguagePair) -> Matcher:
        with self._store.begin_read() as connection:
            attachments = list_attachments(connection, self._project_id)
        if attachments != self._attachments:
            self._attachments, self._matchers = attachments, {}
        if languages not in self._matchers:
            self._matchers[languages] = Matcher(self._store, attachments, languages)
        return self._matchers[languages]

    def find_suggestions(self, segment: Segment, context: SegmentContext, min_score: int) -> list[Suggestion]:
        """Return suggestions by descending score, with unscored ones last."""
        return self.find_batch_suggestions([(segment, context)], min_score)[0]

    def find_batch_suggestions(
        self, batch: Sequence[tuple[Segment, SegmentContext]], min_score: int, limit: int = MAX_MATCHES
    ) -> list[list[Suggestion]]:
        """Return the suggestions for each segment of `batch`. All must have the same language pair."""
        if not batch:
            return []
        queries = [(segment.source, context) for segment, context in batch]
        results = self.get_matcher(batch[0][0].languages).find_batch_matches(queries, min_score, limit)
        return [self._build_suggestions(segment, matches) for (segment, _), matches in zip(batch, results, strict=True)]

    def _build_suggestions(self, segment: Segment, matches: Sequence[Match]) -> list[Suggestion]:
        suggestions = [*map(_from_match, matches)]
        suggestions += iter_file_suggestions(segment)
        suggestions = [self.tag_placement.add_missing_tags(suggestion, segment) for suggestion in suggestions]
        suggestions = [_mark_number_substitution(suggestion, segment) for suggestion in suggestions]
        return sorted(suggestions, key=lambda suggestion: -(suggestion.provenance.match or 0))

    def build_query(
        self, segment: Segment, context: SegmentContext, min_score: int, settings: ProjectSettings
    ) -> MtQuery:
        """Return the segment's matches, with the repair and the fragments that `settings` allow."""
        plan = load_engine_plan(self._store, self._project_id, segment.languages)
        query = MtQuery(segment, context, self.find_suggestions(segment, context, min_score), engine_plan=plan)
        return self.add_aids(query, settings)

    def add_aids(self, query: MtQuery, settings: ProjectSettings) -> MtQuery:
        """Return `query` with its best match repaired from terms and memories, and with its fragments."""
        return self.add_batch_aids([query], settings)[0]

    def add_batch_aids(self, queries: Sequence[MtQuery], settings: ProjectSettings) -> list[MtQuery]:
        """Return the result of `add_aids` for each of `queries`, with one refresh of the alignment and the terms."""
        get_aligner = cache(self.aligners.get_aligner)
        load_terms = cache(lambda languages: self._glossary.load_source_index(languages))
        has_local_model = cache(MtTranslator(self._store, self._project_id).has_local_model)

        def add_query_aids(query: MtQuery) -> MtQuery:
            segment, score = query.segment, get_best_score(query.matches)
            source, languages = segment.source, segment.languages
            if settings.fragments and score < MIN_GOOD_MATCH:
                query = replace(query, fragments=find_fragments(source, languages, get_aligner(languages)))
            if not (settings.repair and 0 < score < 100):
                return query
            repair = repair_best_match(segment, query.matches, get_aligner(languages), load_terms(languages))
            needs_engine = (
                settings.mt_threshold > 0
                and settings.prefill is not Prefill.HIDE_MT
                and any(s.origin is SpanOrigin.UNPATCHED and s.source for s in (repair.marked_spans if repair else ()))
                and has_local_model(languages)
            )
            return replace(query, repair=repair, needs_engine_repair=needs_engine)

        return [*map(add_query_aids, queries)]

    @cached_property
    def _glossary(self) -> Glossary:
        return Glossary(self._store, self._project_id)


def _from_match(match: Match) -> Suggestion:
    name = match.memory.name
    provenance = Provenance(Origin.MT, None, name) if match.unit.raw_mt else Provenance(Origin.TM, match.score, name)
    return Suggestion(match.target, provenance, match.source, match)


def _mark_number_substitution(suggestion: Suggestion, segment: Segment) -> Suggestion:
    provenance, source = suggestion.provenance, suggestion.source
    if provenance.origin is Origin.TM and source and differs_only_in_numbers(segment.source, source):
        return replace(suggestion, provenance=replace(provenance, aid=Aid.NUMBERS))
    return suggestion


def iter_file_suggestions(segment: Segment) -> Iterator[Suggestion]:
    """Yield the file's proposals, with stated scores capped by the recomputed score."""
    for proposal in segment.remarks.proposals:
        provenance, source = proposal.provenance, proposal.source or segment.source
        if provenance.match is not None and source != segment.source:
            computed_score = compute_score(segment.source, source, segment.languages.source)
            provenance = replace(
                provenance, match=min(provenance.match, computed_score if computed_score < 100 else 101)
            )
        target = adapt_target(segment.source, source, proposal.target, segment.languages)
        yield Suggestion(target, replace(provenance, system=provenance.system or "the file"), source)


@dataclass(frozen=True, slots=True)
class MtQuery:
    """A segment to machine-translate, with its context and TM matches."""

    segment: Segment
    context: SegmentContext
    matches: Sequence[Suggestion]
    unguided: bool = False  # If True, no TM match may influence the output.
    is_plain: bool = False  # If True, a local model's output is not adapted to the memories.
    repair: Suggestion | None = None  # The best of `matches`, with patches from terms and memories.
    needs_engine_repair: bool = False  # The local engine may patch a difference that `repair` leaves.
    fragments: tuple[Fragment, ...] = ()
    neighbours: tuple[Example, ...] = ()  # Confirmed segments near `segment`.
    engine_plan: EnginePlan = field(default_factory=EnginePlan)

    def substitute_repair(self, repair: Suggestion | None) -> tuple[Suggestion, ...]:
        """Return `matches` with `repair`, if there is one, instead of the best match."""
        best = get_best_match(self.matches)
        return tuple(repair if repair and match is best else match for match in self.matches)


@dataclass(frozen=True, slots=True)
class MtResult:
    suggestions: tuple[Suggestion, ...] = ()
    problems: tuple[str, ...] = ()
    has_engine: bool = True
    is_adapted: bool = False  # If True, a confirmation may change it.


class MtProvider:
    """Queries the project's engines with terms, the best match and adjacent segments.

    The project's rules are applied before and after translation.
    """

    def __init__(
        self,
        store: Store,
        project_id: int,
        engine: str | None = None,
        build_missing: bool = False,
        adapted: bool | None = None,
    ) -> None:
        """`adapted` overrides the project's `adapted_mt` setting."""
        self._adapted = adapted
        self.aligners = ProjectAligners(store, project_id, build_missing)
        self.tag_placement = TagPlacement(store, project_id, self.aligners)
        self.translator = MtTranslator(store, project_id, engine)
        self._store, self._project_id = store, project_id
        self.glossary = Glossary(store, project_id)
        self._rule_translator = RuleApplyingTranslator(store, project_id, self.translator)
        self._rule_engine = RuleEngine([])

    @cached_property
    def evidence_builder(self) -> EvidenceBuilder:
        return EvidenceBuilder(self._store, self._project_id, self.aligners)

    @cached_property
    def _adapter(self) -> MtAdapter:
        return MtAdapter(self.evidence_builder)

    def translate_segment(self, query: MtQuery, group: EngineGroup = ALL_ENGINES) -> MtResult:
        with self.translator.restrict_to_group(group):
            reply = self.translate_segments([query], first_only=False)
            engines = self.translator.list_engine_names(query.segment.languages)
            return MtResult(reply.suggestions[0], reply.errors, bool(engines), self._should_adapt(query))

    def translate_segments(self, queries: Sequence[MtQuery], first_only: bool, with_terms: bool = True) -> MtResponse:
        """Translate `queries`, which must all have the same language pair. Only an engine needs `with_terms`."""
        requests = [self._build_request(query, with_terms) for query in queries]
        languages = queries[0].segment.languages
        adapter = self._adapter if self._should_adapt(queries[0]) else None

        def translate_requests(batch: Sequence[Request]) -> MtResponse:
            return self._rule_translator.suggest(self.get_rule_engine(), batch, languages, first_only, adapter)

        with self.tag_placement.apply_to_engines(languages):
            return translate_messages(requests, languages.target, translate_requests)

    def repair_match(self, query: MtQuery) -> Suggestion | None:
        """Return the best match, repaired with the help of the local engine if `query` needs that."""
        if not query.needs_engine_repair:
            return query.repair
        segment, languages = query.segment, query.segment.languages
        request = Request(segment.source, self.glossary.get_hints(segment.source, languages))
        continue_prefix = partial(self.translator.continue_locally, request, languages)
        aligner, term_index = self.aligners.get_aligner(languages), self.glossary.get_source_index(languages)
        return repair_best_match(segment, query.matches, aligner, term_index, continue_prefix)

    def reset_backoff(self) -> None:
        """Allow failed engines to be queried again immediately."""
        self.translator.reset_backoff()
        self._rule_translator.retry()

    def list_continuations(
        self, source: TaggedText, languages: LanguagePair, example: Example | None, prefix: str
    ) -> list[Continuation]:
        """Return a local model's next words after `prefix`, repaired by the rules unless they change `prefix`."""
        request = Request(source, self.glossary.get_hints(source, languages), example)
        continuations = self.translator.list_continuations(request, languages, prefix)
        if not continuations or not (rule_engine := self.get_rule_engine()).rules:
            return continuations
        engine = next(iter(self.translator.list_engine_names(languages)), "")

        def apply_rules(continuation: Continuation) -> Continuation:
            text = rule_engine.rewrite_output(source, TaggedText.of(prefix + continuation.text), languages, engine).text
            has_prefix = text.plain.startswith(prefix)
            return replace(continuation, text=text.plain.removeprefix(prefix)) if has_prefix else continuation

        return [*map(apply_rules, continuations)]

    def place_tags(self, segment: Segment) -> TaggedText:
        untagged_target = TaggedText.of(segment.target.plain)
        with self.tag_placement.apply_to_engines(segment.languages):
            return self.translator.place_tags(segment.source, untagged_target, segment.languages)

    def get_rule_engine(self) -> RuleEngine:
        with self._store.begin_read() as connection:
            rules = [rule for rule in list_project_rules(connection, self._project_id) if rule.enabled]
        if rules != self._rule_engine.rules:
            self._rule_engine = RuleEngine(rules)
        return self._rule_engine

    def _should_adapt(self, query: MtQuery) -> bool:
        with self._store.begin_read() as connection:
            is_enabled = load_settings(connection, ProjectSettings, self._project_id).adapted_mt
        is_enabled = is_enabled if self._adapted is None else self._adapted
        is_guided = not (query.unguided or query.is_plain)
        return is_enabled and is_guided and self.translator.has_local_model(query.segment.languages)

    def _build_example(self, best: Suggestion | None) -> Example | None:
        if not (best and best.source):
            return None
        if not best.match:
            return Example(best.source.plain, best.target.plain)
        with self._store.begin_read() as connection:
            is_from_project = is_project_unit(connection, best.match.unit.id, self._project_id)
        return Example(best.source.plain, best.target.plain, is_from_project)

    def _build_request(self, query: MtQuery, with_terms: bool) -> Request:
        segment, example = query.segment, self._build_example(get_best_match(query.matches))
        terms = self.glossary.get_hints(segment.source, segment.languages) if with_terms else ()
        before, after = query.context.before, query.context.after
        return Request(segment.source, terms, example, before, after, query.unguided, query.neighbours)
