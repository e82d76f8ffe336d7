"""MT wrapped in pre-MT and post-MT rules. The cache is inside, so it stores raw output."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from app.mt.configuration import Provider, load_providers
from app.mt.translator import MATCH_SUFFIX, Adapter, MtResponse, MtTranslator
from app.rules.engine import RewriteResult, RuleEngine
from mt_connectors.local.model_store import Model, ModelKind
from mt_connectors.protocol import Request
from tm.records.rule import RuleStage
from tm.records.suggestion import Suggestion
from tm.store.database import Store
from tm.text.edits import diff_words
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText


def get_engine_name(system: str) -> str:
    """Return the engine name in the `system` label of a suggestion or a segment."""
    return system.removesuffix(MATCH_SUFFIX)


def is_prepared(provider: Provider | None) -> bool:
    return isinstance(provider, Model) and provider.card.kind is ModelKind.PREPARED


class RuleApplyingTranslator:
    """Applies rules around a translator. Not thread-safe."""

    def __init__(self, store: Store, project_id: int, translator: MtTranslator) -> None:
        self._store, self._project_id, self._translator = store, project_id, translator
        self._engine_translators: dict[str, MtTranslator] = {}

    def retry(self) -> None:
        for translator in self._engine_translators.values():
            translator.reset_backoff()

    def suggest(
        self,
        rule_engine: RuleEngine,
        requests: Sequence[Request],
        languages: LanguagePair,
        first_only: bool,
        adapter: Adapter | None = None,
    ) -> MtResponse:
        if not rule_engine.rules:
            return self._translator.suggest(requests, languages, first_only, adapter)
        results: list[tuple[Suggestion, ...]] = [() for _ in requests]
        problems: list[str] = []
        for translator, rewrites in self._iter_source_rewrites(rule_engine, requests, languages):
            indices = [n for n, result in enumerate(results) if not (first_only and result)]
            engine_requests = [replace(requests[n], source=rewrites[n].text) for n in indices]
            reply = translator.suggest(engine_requests, languages, first_only, adapter)
            problems += reply.errors
            for n, suggestions in zip(indices, reply.suggestions, strict=True):
                for suggestion in suggestions:
                    source, engine = (requests[n].source, get_engine_name(suggestion.provenance.system))
                    repair = rule_engine.rewrite_output(source, suggestion.target, languages, engine)
                    results[n] += (_apply_rewrites(suggestion, rewrites[n], repair),)
        return MtResponse(tuple(results), tuple(dict.fromkeys(problems + rule_engine.problems)))

    def _iter_source_rewrites(
        self, rule_engine: RuleEngine, requests: Sequence[Request], languages: LanguagePair
    ) -> Iterator[tuple[MtTranslator, list[RewriteResult]]]:
        """Yield (translator, rewritten sources): one for all engines, unless rewrites differ."""
        originals = [RewriteResult(request.source) for request in requests]
        by_engine = {}
        if any(rule.stage is RuleStage.BEFORE for rule in rule_engine.rules):
            with self._store.begin_read() as connection:
                providers_by_name = load_providers(connection)
            for engine in self._translator.list_engine_names(languages):
                # Prepared MT is looked up by the unmodified source.
                prepared = is_prepared(providers_by_name.get(engine))
                by_engine[engine] = (
                    originals
                    if prepared
                    else [
                        rule_engine.rewrite_source(r.source, languages, engine, [t.source for t in r.terms])
                        for r in requests
                    ]
                )
        first = next(iter(by_engine.values()), originals)
        if all(rewrites == first for rewrites in by_engine.values()):
            yield self._translator, first
            return
        for engine, rewrites in by_engine.items():
            if engine not in self._engine_translators:
                self._engine_translators[engine] = MtTranslator(self._store, self._project_id, engine)
            yield self._engine_translators[engine], rewrites


def _apply_rewrites(suggestion: Suggestion, source_rewrite: RewriteResult, repair: RewriteResult) -> Suggestion:
    if source_rewrite.fired:
        suggestion = replace(suggestion, source=source_rewrite.text, rules=source_rewrite.fired)
    if not repair.fired:
        return suggestion
    return replace(
        suggestion,
        target=repair.text,
        raw_target=suggestion.target,
        rules=source_rewrite.fired + repair.fired,
        low_confidence_spans=tuple(_remap_spans(suggestion.low_confidence_spans, suggestion.target, repair.text)),
    )


def _remap_spans(spans: Sequence[tuple[int, int]], old: TaggedText, new: TaggedText) -> Iterator[tuple[int, int]]:
    """Yield the `spans` that the repair did not touch, shifted to their offsets in `new`."""
    edits = list(diff_words(old, new)) if spans else []
    for start, end in spans:
        earlier = [edit for edit in edits if edit.offset < end]
        if all(edit.offset + len(edit.removed) <= start for edit in earlier):
            shift = sum(len(edit.inserted) - len(edit.removed) for edit in earlier)
            yield start + shift, end + shift
