"""Querying a project's MT engines, with caching and a backoff for engines that fail."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass, replace
from functools import partial
from typing import Protocol, cast

from app.mt.cache import MtCache, cache_output, compute_digest, compute_source_key
from app.mt.configuration import EngineSetup, Provider, describe_replacement
from app.mt.engine_groups import ALL_ENGINES, EngineGroup
from mt_connectors import tags
from mt_connectors.keys import LockedKeyringError
from mt_connectors.local.model_store import Model, ModelKind
from mt_connectors.protocol import Continuation, Engine, EngineError, Failure, Output, Request, TermHint
from mt_connectors.services import ServiceConfig, get_host, get_services, iter_batches, open_service, sort_into_groups
from mt_connectors.services.registry import get_url
from tm.errors import CaesuraError
from tm.limits import describe_long_target, is_target_too_long
from tm.records.engine import Formality, MtSettings
from tm.records.segment import Aid, Origin, Provenance
from tm.records.suggestion import Suggestion
from tm.store.database import Store
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText
lazy from app.nlp.sentences import find_sentence_spans
lazy from mt_connectors.local.engine import NeuralEngine
lazy from mt_connectors.local.pivot import PivotEngine
lazy from mt_connectors.prepared import PreparedEngine
lazy from mt_connectors.services.web import is_private_url

__all__ = ["MATCH_SUFFIX", "MtResponse", "MtTranslator", "cache_output"]

type LocalEngine = NeuralEngine | PivotEngine

MATCH_SUFFIX = " + match"  # Appended to the engine name if a match was used as context.

_MIN_BACKOFF_SECONDS, _MAX_BACKOFF_SECONDS = 30, 600  # Before a failed engine is retried.
_TERM_RETRY_SECONDS = 600  # Before a cached segment is sent again with terms that its service refused.


@dataclass(frozen=True, slots=True)
class MtResponse:
    suggestions: tuple[tuple[Suggestion, ...], ...]  # Per request.
    errors: tuple[str, ...] = ()  # A message is repeated while its engine is unavailable.


@dataclass(frozen=True, slots=True)
class _Outage:
    provider: Provider
    message: str
    backoff_seconds: float
    retry_time: float


class Adapter(Protocol):
    def adapt_targets(
        self,
        drafts: Sequence[tuple[Request, TaggedText]],
        languages: LanguagePair,
        translate: Callable[[Sequence[Request]], Sequence[Output | None]],
        model: object,
    ) -> list[TaggedText]:
        """Return each (request, plain output) in `drafts` in the memories' wording. `model` identifies `translate`."""


class MtTranslator:
    """Not thread-safe. If `engine` is given, only that engine is queried."""

    def __init__(
        self, store: Store, project_id: int, engine: str | None = None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._store, self._project_id, self._engine_name, self._clock = (store, project_id, engine, clock)
        self._open_engines: dict[str, tuple[Provider, Engine]] = {}
        self._group = ALL_ENGINES
        self._outages: dict[tuple[str, LanguagePair], _Outage] = {}
        self._term_retry_times: dict[tuple[str, LanguagePair, tuple[TermHint, ...]], float] = {}
        if engine is not None:
            self._load_setup().get_allowed_provider(engine)

    def close(self) -> None:
        while self._open_engines:
            self._open_engines.popitem()[1][1].close()

    def reset_backoff(self) -> None:
        """Let the next call retry the failed engines, e.g. after an API key has changed."""
        for name, *_ in (*self._outages, *self._term_retry_times):
            if name in self._open_engines and not isinstance(self._open_engines[name][0], Model):
                self._open_engines.pop(name)[1].close()  # An open engine caches its API key.
        self._outages.clear()
        self._term_retry_times.clear()

    @contextmanager
    def restrict_to_group(self, group: EngineGroup) -> Iterator[None]:
        """Within the block, query only those of the project's engines that are in `group`."""
        self._group = group
        try:
            yield
        finally:
            self._group = ALL_ENGINES

    def list_engine_names(self, languages: LanguagePair) -> list[str]:
        """Return the names of the engines that will be queried, in order."""
        return [provider.name for provider in self._select_providers(self._load_setup(), languages)]

    def suggest(
        self,
        requests: Sequence[Request],
        languages: LanguagePair,
        first_only: bool = False,
        adapter: Adapter | None = None,
    ) -> MtResponse:
        """Return one suggestion per engine, then one that used the request's match as context.

        With an `adapter`, the first local model's adapted output precedes its plain one and replaces that last one.
        With `first_only`, a request gets only the suggestion of the first engine that answers.
        """
        setup = self._load_setup()
        providers = self._select_providers(setup, languages)
        cache = MtCache(self._store, self._project_id, languages, (r.source for r in requests))
        results: list[list[Suggestion]] = [[] for _ in requests]
        is_single_engine = self._engine_name is not None or bool(self._group.service)
        selected_names = setup.settings.engines if setup.settings.has_selection and not is_single_engine else ()
        errors = [
            f"The engine “{name}” is missing; install it again, or choose another."
            for name in selected_names
            if name not in setup.providers
        ]
        if not is_single_engine:
            errors += map(describe_replacement, filter(setup.is_replaced, setup.providers))

        def add_suggestion(provider: Provider, label: str, index: int, target: TaggedText, aid: Aid = Aid.NONE) -> None:
            if is_target_too_long(len(target)):
                cause = describe_long_target(len(target))
                errors.append(f"An output of {provider.name} was dropped: {cause}.")
                return
            should_mark = setup.settings.mark_low_confidence and not first_only
            spans = self._find_low_confidence_spans(provider, requests[index], target, languages) if should_mark else ()
            results[index].append(_build_suggestion(target, label, spans, aid))

        for provider in providers:
            indexes = [n for n, result in enumerate(results) if not (first_only and result)]
            pending_requests = [_prepare_request(provider, setup.settings, requests[n]) for n in indexes]
            targets = self._translate_with_cache(provider, pending_requests, languages, cache, errors)
            outputs_by_index = {n: target for n, target in zip(indexes, targets, strict=True) if target}
            drafts = {n: (requests[n], target) for n, target in outputs_by_index.items() if not requests[n].unguided}
            if adapter and drafts and (model := _find_neural_model(providers)) is provider and model:
                # Never cached: it contains TM text, which must be erased with that memory.
                with _collect_errors(errors), self._use_engine(model, languages) as engine:
                    translate = partial(cast("LocalEngine", engine).try_examples, languages=languages)
                    adapted_targets = adapter.adapt_targets([*drafts.values()], languages, translate, model.stamp)
                    for n, target in zip(drafts, adapted_targets, strict=True):
                        if target != outputs_by_index[n]:
                            add_suggestion(provider, provider.name, n, target, Aid.ADAPTED)
            for n, target in outputs_by_index.items():
                add_suggestion(provider, provider.name, n, target)
        indexes = [n for n, request in enumerate(requests) if request.example and not adapter]
        if indexes and setup.settings.use_match and not first_only and (model := _find_neural_model(providers)):
            # Never cached: it contains TM text, which must be erased with that memory.
            with _collect_errors(errors), self._use_engine(model, languages) as engine:
                outputs = engine.translate([requests[n] for n in indexes], languages)
                for n, output in zip(indexes, outputs, strict=True):
                    if output and output.used_example and all(s.target != output.target for s in results[n]):
                        add_suggestion(model, model.name + MATCH_SUFFIX, n, output.target)
        for request, result in zip(requests, results, strict=True) if not is_single_engine else ():
            result += _suggest_from_uninstalled_engines(setup, cache, request.source)
        suggestions = tuple(tuple(result[:1] if first_only else result) for result in results)
        return MtResponse(suggestions, tuple(dict.fromkeys(errors)))

    def get_completion_model(self, languages: LanguagePair) -> Model | None:
        """Return the local model that prediction may use, if any."""
        setup = self._load_setup()
        return _find_neural_model(self._select_providers(setup, languages)) if setup.settings.completion else None

    def list_continuations(self, request: Request, languages: LanguagePair, prefix: str) -> list[Continuation]:
        """Return the next few words that a local model proposes after `prefix`. No remote engine is queried."""
        if model := self.get_completion_model(languages):
            with suppress(EngineError), self._use_engine(model, languages) as engine:
                return cast("LocalEngine", engine).list_continuations(request, languages, prefix)
        return []

    def has_local_model(self, languages: LanguagePair) -> bool:
        """Return whether one of the project's engines is a neural model on this computer."""
        return _find_neural_model(self._select_providers(self._load_setup(), languages)) is not None

    def continue_locally(self, request: Request, languages: LanguagePair, prefix: str) -> str:
        """Return a local model's continuation of `prefix`, or "" without one. No remote engine is queried."""
        if model := _find_neural_model(self._select_providers(self._load_setup(), languages)):
            with suppress(EngineError), self._use_engine(model, languages) as engine:
                return cast("LocalEngine", engine).complete(request, languages, prefix)
        return ""

    def place_tags(self, source: TaggedText, target: TaggedText, languages: LanguagePair) -> TaggedText:
        """Return `target` with its missing tags, placed by alignment or else proportionally."""
        setup = self._load_setup()
        supporting_models = (p for p in setup.providers.values() if isinstance(p, Model) and p.find_route(languages))
        if model := _find_neural_model([*self._select_providers(setup, languages), *supporting_models]):
            with suppress(EngineError), self._use_engine(model, languages) as engine:
                return cast("LocalEngine", engine).place_tags(source, target, languages)
        return tags.repair_tags(source, target)

    def _load_setup(self) -> EngineSetup:
        with self._store.begin_read() as connection:
            setup = EngineSetup.load(connection, self._project_id)
        for name in [n for n, (provider, _) in self._open_engines.items() if setup.providers.get(n) != provider]:
            self._open_engines.pop(name)[1].close()
        return setup

    def _select_providers(self, setup: EngineSetup, languages: LanguagePair) -> list[Provider]:
        if self._engine_name is None:
            return [provider for provider in setup.list_active_providers(languages) if provider.name in self._group]
        provider = setup.get_allowed_provider(self._engine_name)
        if isinstance(provider, Model) and provider.find_route(languages) is None:
            raise CaesuraError(f"{provider.name} translates {provider.languages}, not {languages}.")
        return [provider]

    def _translate_with_cache(
        self,
        provider: Provider,
        requests: Sequence[Request],
        languages: LanguagePair,
        cache: MtCache,
        errors: list[str],
    ) -> list[TaggedText | None]:
        """Return the cached or new target for each request. Each batch is cached on arrival."""
        start_time = self._clock()

        def get_cached_target(conditions: bytes, request: Request) -> TaggedText | None:
            target = cache.get(provider.name, conditions, request.source)
            retry_time = self._term_retry_times.get((provider.name, languages, request.terms), -math.inf)
            if target is None and start_time < retry_time:
                return cache.get(provider.name, _hash_conditions(provider, replace(request, terms=())), request.source)
            return target

        def build_row(request: Request, output: Output) -> tuple[bytes, TaggedText, TaggedText]:
            if output.ignored_terms:  # Cached under the conditions that really applied.
                self._term_retry_times[provider.name, languages, request.terms] = self._clock() + _TERM_RETRY_SECONDS
                request = replace(request, terms=())
            return _hash_conditions(provider, request), request.source, output.target

        keyed_requests = [(_hash_conditions(provider, request), request) for request in requests]
        cache_misses = {
            (key, compute_source_key(request.source, languages)): request
            for key, request in keyed_requests
            if get_cached_target(key, request) is None
        }
        if cache_misses:
            with _collect_errors(errors), self._use_engine(provider, languages) as engine:
                if isinstance(provider, Model) and provider.card.kind is ModelKind.PREPARED:
                    return [o.target if o else None for o in engine.translate(requests, languages)]
                pending = sort_into_groups(engine, cache_misses.values())
                for batch in [pending] if isinstance(provider, Model) else iter_batches(engine, pending):
                    responses = zip(batch, engine.translate(batch, languages), strict=True)
                    cache.put(provider.name, [build_row(request, output) for request, output in responses if output])
                    warnings = getattr(engine, "warnings", [])
                    errors += warnings
                    warnings.clear()
        return [get_cached_target(key, request) for key, request in keyed_requests]

    def _find_low_confidence_spans(
        self, provider: Provider, request: Request, target: TaggedText, languages: LanguagePair
    ) -> tuple[tags.Span, ...]:
        if _find_neural_model([provider]):
            with suppress(EngineError), self._use_engine(provider, languages) as engine:
                return cast("LocalEngine", engine).find_low_confidence_spans(request, target, languages)
        return ()

    @contextmanager
    def _use_engine(self, provider: Provider, languages: LanguagePair) -> Iterator[Engine]:
        """Yield the open engine. After a failure, raise immediately until the backoff expires."""
        key = provider.name, languages
        outage = self._outages.get(key)
        outage = outage if outage and outage.provider == provider else None
        if outage and self._clock() < outage.retry_time:
            raise EngineError(Failure.CONNECTION, outage.message)
        try:
            if provider.name not in self._open_engines:
                self._open_engines[provider.name] = provider, _open_engine(provider)
            yield self._open_engines[provider.name][1]
        except EngineError as error:
            rest = min(2 * outage.backoff_seconds, _MAX_BACKOFF_SECONDS) if outage else _MIN_BACKOFF_SECONDS
            if isinstance(error, LockedKeyringError):
                rest = math.inf  # Otherwise the password prompt would reappear during typing.
            # One invalid reply may be specific to its segment, so it starts no backoff.
            skip_backoff = error.failure is Failure.REPLY and not outage
            self._outages[key] = _Outage(provider, str(error), rest, self._clock() + rest * (not skip_backoff))
            raise
        self._outages.pop(key, None)


def _open_engine(provider: Provider) -> Engine:
    if not isinstance(provider, Model):
        return open_service(provider)
    if provider.card.kind is ModelKind.PREPARED:
        return PreparedEngine(provider)
    if provider.card.kind is ModelKind.PIVOT:
        return PivotEngine.load(provider, find_sentence_spans)
    return NeuralEngine(provider, find_sentence_spans)


def _find_neural_model(providers: Sequence[Provider]) -> Model | None:
    models = (provider for provider in providers if isinstance(provider, Model))
    return next((model for model in models if model.card.kind is not ModelKind.PREPARED), None)


@contextmanager
def _collect_errors(errors: list[str]) -> Iterator[None]:
    try:
        yield
    except CaesuraError as error:
        errors.append(str(error))


def _prepare_request(provider: Provider, settings: MtSettings, request: Request) -> Request:
    """Add the project's options to `request`, and remove the text that `provider` is not to receive."""
    if isinstance(provider, Model):
        return replace(request, example=None, neighbours=())
    service = get_services().get(provider.kind)
    request = request if settings.send_context else replace(request, before="", after="", neighbours=())
    if request.example and not (request.example.is_from_project or settings.send_matches or _is_private(provider)):
        request = replace(request, example=None)  # The consent to a host does not cover other projects' text.
    return replace(
        request,
        terms=request.terms if settings.send_terms else (),
        neighbours=request.neighbours if service and service.uses_neighbours and not request.unguided else (),
        instructions=settings.instructions if service and service.uses_instructions else "",
        formality=settings.formality if service and service.uses_formality else Formality.DEFAULT,
    )


def _is_private(config: ServiceConfig) -> bool:
    """Return whether the service runs on this computer or a private network."""
    return is_private_url(url) if (url := get_url(config)) else not get_host(config)


def _hash_conditions(provider: Provider, request: Request) -> bytes:
    """Hash the other inputs of an output. Context and match are omitted to avoid paying twice."""
    terms = sorted(map(astuple, request.terms))
    if isinstance(provider, Model):
        return compute_digest(provider.stamp, terms)
    service = get_services().get(provider.kind)
    uses_terms = service and service.uses_terms
    suffix = ["unguided"] if request.unguided and service and service.uses_example else []
    if request.instructions or request.formality is not Formality.DEFAULT:
        suffix += [request.instructions, request.formality]
    return compute_digest(provider.kind, provider.url, provider.model, terms if uses_terms else [], *suffix)


def _suggest_from_uninstalled_engines(setup: EngineSetup, cache: MtCache, source: TaggedText) -> list[Suggestion]:
    """Return the cached output of uninstalled engines, unless the project has deselected them."""
    return [
        _build_suggestion(target, engine)
        for engine, target in cache.iter_latest_outputs(source)
        if engine not in setup.providers
        and not is_target_too_long(len(target))
        and (engine in setup.settings.engines or not setup.settings.has_selection)
    ]


def _build_suggestion(
    target: TaggedText, engine: str, low_confidence_spans: tuple[tags.Span, ...] = (), aid: Aid = Aid.NONE
) -> Suggestion:
    return Suggestion(target, Provenance(Origin.MT, None, engine, aid), low_confidence_spans=low_confidence_spans)
