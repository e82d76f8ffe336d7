"""Finding the raw MT that a project's segments started from."""

from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import groupby

from app.mt.cache import MtCache
from app.mt.configuration import EngineSetup, load_providers
from app.mt.translator import MtTranslator
from app.rules.engine import RuleEngine
from app.rules.translator import is_prepared
from mt_connectors.protocol import Request
from tm.errors import CaesuraError
from tm.records.segment import Origin, Segment
from tm.store.database import Store
from tm.store.rules import get_first_mt_versions, iter_logged_mt_fills, list_project_rules
from tm.text.tagged import TaggedText


@dataclass(frozen=True, slots=True)
class RawMt:
    raw: TaggedText  # The engine's own output.
    fired: tuple[str, ...] = ()  # The rules known to have produced the unedited target.


def find_raw_mt(store: Store, project_id: int, segments: Iterable[Segment]) -> dict[int, RawMt]:
    """Return the raw MT by segment id, for those `segments` where it can be recovered.

    Sources, in order: the log, the file, the MT cache, prepared MT, an unedited target.
    """
    mt_segments = {s.id: s for s in segments if s.provenance.origin is Origin.MT}
    results: dict[int, RawMt] = {}
    with store.begin_read() as connection:
        for segment_id, prefill, detail in iter_logged_mt_fills(connection, project_id):
            segment = mt_segments.get(segment_id)
            if segment and detail.get("system") == segment.provenance.system:
                fired = tuple(detail.get("rules", ())) if prefill == segment.target else ()
                results[segment_id] = RawMt(_parse_raw_mt(detail.get("raw"), prefill, segment), fired)
        unlogged = [s for s in mt_segments.values() if s.id not in results]
        if not unlogged:
            return results
        history = get_first_mt_versions(connection, project_id)
        rule_engine = RuleEngine(list_project_rules(connection, project_id))
        prepared_engines = [name for name, p in load_providers(connection).items() if is_prepared(p)]
    outputs = _find_cached_outputs(store, project_id, unlogged, rule_engine)
    for engine in prepared_engines:
        outputs |= _find_prepared_outputs(store, project_id, unlogged, engine)
    for segment in unlogged:
        first_version = history.get((segment.id, segment.provenance.system), segment.target)
        if segment.imported and first_version == segment.imported:
            results[segment.id] = RawMt(segment.imported)
        elif segment.id in outputs or not segment.edited:
            results[segment.id] = RawMt(outputs.get(segment.id, segment.target))
    return results


def _parse_raw_mt(notation: str | None, prefill: TaggedText, segment: Segment) -> TaggedText:
    if notation is None:
        return prefill
    # Without tags in the text, a "{0}" in the notation is text.
    if not prefill.codes:
        return TaggedText.of(notation)
    return TaggedText.parse(notation).copy_codes_from(prefill, segment.source)


def _find_cached_outputs(
    store: Store, project_id: int, segments: Sequence[Segment], rule_engine: RuleEngine
) -> dict[int, TaggedText]:
    results = {}
    for languages, group in groupby(segments, lambda s: s.languages):
        inputs = [
            (s, source)
            for s in group
            for source in (s.source, rule_engine.rewrite_source(s.source, languages, s.provenance.system).text)
        ]
        cache = MtCache(store, project_id, languages, {source for _, source in inputs})
        for segment, source in dict.fromkeys(inputs):
            if output := dict(cache.iter_latest_outputs(source)).get(segment.provenance.system):
                results[segment.id] = output
    return results


def _find_prepared_outputs(
    store: Store, project_id: int, segments: Sequence[Segment], engine: str
) -> dict[int, TaggedText]:
    """Look up prepared MT again, since it is never cached."""
    results: dict[int, TaggedText] = {}
    engine_segments = (s for s in segments if s.provenance.system == engine)
    with store.begin_read() as connection:
        if EngineSetup.load(connection, project_id).is_replaced(engine):
            return {}  # It may now hold another client's text.
    with closing(MtTranslator(store, project_id, engine)) as translator:
        for languages, group in groupby(engine_segments, lambda s: s.languages):
            batch = list(group)
            with suppress(CaesuraError):  # It has since been replaced by one for other languages.
                reply = translator.suggest([Request(s.source) for s in batch], languages, True)
                pairs = zip(batch, reply.suggestions, strict=True)
                results |= {s.id: suggestions[0].target for s, suggestions in pairs if suggestions}
    return results
