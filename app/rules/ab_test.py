"""A/B test: retranslates a sample with and without some rules or terms. Read-only."""

import random
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import batched, groupby
from typing import override

from app.mt.cache import compute_source_key
from app.mt.translator import MtTranslator
from app.rules.effect import ChangeRating, Effect, Retranslation
from app.rules.engine import RuleEngine
from app.rules.raw_mt import find_raw_mt
from app.rules.sets import iter_memory_pairs
from app.rules.translator import RuleApplyingTranslator, get_engine_name
from app.terminology.term_bases import Glossary
from mt_connectors.protocol import Request
from tm.errors import CaesuraError
from tm.progress import Progress, ignore_progress
from tm.records.rule import RuleStage
from tm.records.segment import Segment
from tm.store import rules as queries
from tm.store.database import Store
from tm.store.segments import iter_project_segments
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

DEFAULT_SAMPLE_SIZE = 300

_BATCH_SIZE = 32
_MAX_SEGMENT_LENGTH = 1_000  # Characters of a segment. TER takes seconds for longer ones.


@dataclass(frozen=True, slots=True)
class Treatment:
    """The rules or terms under test. All others in the project apply to both variants."""

    rule_ids: tuple[int, ...] = ()  # They need not be attached or switched on.
    terms: tuple[str, ...] = ()  # Source terms.
    all_terms: bool = False


@dataclass(frozen=True, slots=True)
class Sampling:
    segments: int = DEFAULT_SAMPLE_SIZE  # Maximum for each of the edited and the held-out text.
    units: int = 0  # Memory units to add to the held-out text.
    engine: str | None = None


@dataclass(frozen=True, slots=True)
class AbTestResult:
    edited: tuple[Retranslation, ...]  # Confirmed before the change was made.
    held_out: tuple[Retranslation, ...]
    untranslated: int  # Segments omitted because no engine returned MT.
    problems: tuple[str, ...]

    @property
    def changed(self) -> list[Retranslation]:
        rows = self.edited + self.held_out
        return [row for row in rows if row.rating is not ChangeRating.UNCHANGED]

    @property
    def table(self) -> list[tuple[str, str, str]]:
        """Each measure, formatted for the edited and for the held-out text."""
        edited, held_out = (_format_measures(Effect.from_retranslations(rows)) for rows in (self.edited, self.held_out))
        return [(name, edited[name], held_out[name]) for name in edited]

    @override
    def __str__(self) -> str:
        effect = Effect.from_retranslations(self.held_out)
        if not effect.segments:
            summary = "There is no held-out text, so the carry-over is not known."
        elif not effect.changed:
            summary = "No carry-over: nothing changes in the held-out text."
        elif effect.overall is None:
            summary = (
                "The carry-over is not known: no held-out segment that changes has a confirmed "
                "translation. Have the changes judged, or take held-out text from the memories."
            )
        else:
            summary = (
                f"Carry-over: {_format_percent(effect.overall)} of the held-out segments improve, "
                "and "
                f"{_format_percent(effect.overall - (effect.net or 0))} get worse."
            )
        omitted_notice = f"Omitted because no MT was available: {self.untranslated:,}." if self.untranslated else ""
        return " ".join(filter(None, (summary, omitted_notice, *self.problems)))


@dataclass(frozen=True, slots=True)
class _SampleItem:
    languages: LanguagePair
    source: TaggedText
    confirmed: TaggedText | None
    edited: bool = False
    number: int | None = None
    existing_output: tuple[str, TaggedText] | None = None  # An engine and its raw output.


def run_ab_test(
    store: Store, project_id: int, treatment: Treatment, sampling: Sampling, progress: Progress = ignore_progress
) -> AbTestResult:
    if not (treatment.rule_ids or treatment.terms or treatment.all_terms):
        raise CaesuraError("Choose the rules or terms to try.")
    with store.begin_read() as connection:
        tested_rules = [queries.get_rule(connection, i) for i in dict.fromkeys(treatment.rule_ids)]
        in_use = queries.list_project_rules(connection, project_id)
        edited_ids = queries.get_known_segment_ids(connection, treatment.rule_ids)
        segments = list(iter_project_segments(connection, project_id))
    tests_terms = bool(treatment.terms or treatment.all_terms)
    if tests_terms:  # Terms have no creation time, so treat all confirmed text as edited.
        edited_ids |= {s.id for s in segments if s.status.is_confirmed}
    ordered_rules = in_use + [rule for rule in tested_rules if rule not in in_use]
    rule_engines = (
        RuleEngine(rule for rule in in_use if rule not in tested_rules),
        RuleEngine(replace(rule, enabled=True) if rule in tested_rules else rule for rule in ordered_rules),
    )
    # Post-MT rules can be tested on existing output, including a file's own MT.
    reuse_output = not (tests_terms or sampling.engine) and all(r.stage is RuleStage.AFTER for r in tested_rules)
    items = _sample_project_items(store, project_id, segments, edited_ids, sampling.segments, reuse_output)
    memory_items = _sample_memory_items(store, project_id, segments, sampling.units)
    rows: dict[bool, list[Retranslation]] = {True: [], False: []}
    with closing(MtTranslator(store, project_id, sampling.engine)) as translator:
        ab_translator = _AbTranslator(store, project_id, translator, rule_engines, treatment)
        try:
            for done, (item, old, new) in enumerate(ab_translator.translate_items(items + memory_items)):
                progress(done, len(items) + len(memory_items))
                if old and new:
                    row = Retranslation.from_texts(item.source, old, new, item.confirmed, item.number)
                    rows[item.edited].append(row)
        finally:
            ab_translator.evict_from_cache(memory_items)
    problems = tuple(dict.fromkeys(ab_translator.problems + rule_engines[1].problems))
    if not rows[True] + rows[False]:
        raise CaesuraError(problems[0] if problems else "No MT engine translates this project.")
    if missing_terms := [term for term in treatment.terms if term.casefold() not in ab_translator.matched_terms]:
        raise CaesuraError(f"“{missing_terms[0]}” is not a project term that occurs in this sample.")
    untranslated_count = len(items) + len(memory_items) - len(rows[True]) - len(rows[False])
    return AbTestResult(tuple(rows[True]), tuple(rows[False]), untranslated_count, problems)


class _AbTranslator:
    """Translates each item without and with the treatment."""

    def __init__(
        self,
        store: Store,
        project_id: int,
        translator: MtTranslator,
        rule_engines: tuple[RuleEngine, RuleEngine],
        treatment: Treatment,
    ) -> None:
        self._store, self._project_id, self._translator = store, project_id, translator
        self._rule_engines, self._treatment = rule_engines, treatment
        self._rule_translator = RuleApplyingTranslator(store, project_id, translator)
        self._glossary = Glossary(store, project_id)
        self._terms = {term.casefold() for term in treatment.terms}
        self.matched_terms: set[str] = set()
        self.problems: list[str] = []

    def translate_items(
        self, items: Sequence[_SampleItem]
    ) -> Iterator[tuple[_SampleItem, TaggedText | None, TaggedText | None]]:
        for languages, group in groupby(items, lambda item: item.languages):
            for batch in batched(group, _BATCH_SIZE, strict=False):
                old, new = (self._translate_batch(batch, languages, treated) for treated in (False, True))
                yield from zip(batch, old, new, strict=True)

    def evict_from_cache(self, items: Sequence[_SampleItem]) -> None:
        """Remove `items` from the project's MT cache, which could outlive their memory."""
        keys = set()
        for languages, group in groupby(items, lambda item: item.languages):
            engines = self._translator.list_engine_names(languages)
            for item in group:
                terms = [hint.source for hint in self._glossary.get_hints(item.source, languages)]
                copies = {
                    rule_engine.rewrite_source(item.source, languages, engine, protected_terms).text
                    for rule_engine in self._rule_engines
                    for engine in engines
                    for protected_terms in (terms, ())
                }
                keys |= {compute_source_key(copy, languages) for copy in (item.source, *copies)}
        if keys:
            with self._store.begin_write() as connection:
                queries.evict_outputs(connection, self._project_id, keys)

    def _translate_batch(
        self, batch: Sequence[_SampleItem], languages: LanguagePair, treated: bool
    ) -> Iterator[TaggedText | None]:
        rule_engine = self._rule_engines[treated]
        requests = [self._build_request(item, treated) for item in batch if not item.existing_output]
        reply = self._rule_translator.suggest(rule_engine, requests, languages, first_only=True)
        self.problems += reply.errors
        answers = iter(reply.suggestions)
        for item in batch:
            if item.existing_output:
                engine, raw = item.existing_output
                yield rule_engine.rewrite_output(item.source, raw, languages, engine).text
            else:
                yield next((s.target for s in next(answers)), None)

    def _build_request(self, item: _SampleItem, treated: bool) -> Request:
        hints = self._glossary.get_hints(item.source, item.languages)
        if self._treatment.all_terms and not treated:
            hints = ()
        if self._terms and not treated:
            hits = self._glossary.find_terms(item.source, item.languages)
            self.matched_terms |= {hit.term.casefold() for hit in hits}
            tested_terms = {hit.text for hit in hits if hit.term.casefold() in self._terms}
            hints = tuple(hint for hint in hints if hint.source not in tested_terms)
        return Request(item.source, hints)


def _sample_project_items(
    store: Store, project_id: int, segments: Sequence[Segment], edited_ids: set[int], limit: int, reuse_output: bool
) -> list[_SampleItem]:
    raw_outputs = find_raw_mt(store, project_id, segments) if reuse_output else {}
    distinct: dict[tuple[LanguagePair, str], _SampleItem] = {}
    # A repetition counts once, and one of edited text is not held out.
    for number, segment in sorted(
        enumerate(segments, 1), key=lambda p: (p[1].id not in edited_ids, not p[1].status.is_confirmed)
    ):
        if _is_testable(segment.source, segment.target):
            output = raw_outputs.get(segment.id)
            # A target imported as confirmed is not raw engine output.
            if segment.status.is_confirmed and not segment.touched:
                output = None
            item = _SampleItem(
                segment.languages,
                segment.source,
                segment.target if segment.status.is_confirmed else None,
                segment.id in edited_ids,
                number,
                (get_engine_name(segment.provenance.system), output.raw) if output else None,
            )
            distinct.setdefault((segment.languages, segment.source.plain), item)
    sample = []
    for edited in (True, False):
        candidates = [item for item in distinct.values() if item.edited is edited]
        sample += random.Random(0).sample(candidates, min(limit, len(candidates)))
    return sorted(sample, key=lambda item: item.number or 0)


def _sample_memory_items(store: Store, project_id: int, segments: Sequence[Segment], limit: int) -> list[_SampleItem]:
    """Return a reservoir sample of the units whose source is not in the project."""
    sample: list[_SampleItem] = []
    project_sources, rng = {s.source.plain for s in segments}, random.Random(0)
    count = 0
    for languages in dict.fromkeys(s.languages for s in segments) if limit else ():
        for _, source, target in iter_memory_pairs(store, project_id, languages):
            if source.plain not in project_sources and _is_testable(source, target):
                count += 1
                if len(sample) < limit:
                    sample.append(_SampleItem(languages, source, target))
                elif (index := rng.randrange(count)) < limit:
                    sample[index] = _SampleItem(languages, source, target)
    return sorted(sample, key=lambda item: str(item.languages))


def _is_testable(source: TaggedText, target: TaggedText) -> bool:
    return bool(source.plain.strip()) and max(len(source), len(target)) <= _MAX_SEGMENT_LENGTH


def _format_measures(effect: Effect) -> dict[str, str]:
    def format_fraction(fraction: float | None, count: int, total: int) -> str:
        return "–" if fraction is None else f"{_format_percent(fraction)} ({count:,} of {total:,})"

    margin = "" if effect.margin is None else f" ± {_format_percent(effect.margin)}"
    return {
        "Affected": format_fraction(effect.affected, effect.changed, effect.segments),
        "Improved, of those judged": format_fraction(effect.improved, effect.better, effect.judged),
        "Worsened, of those judged": format_fraction(effect.worsened, effect.worse, effect.judged),
        "Affected × improved": _format_percent(effect.overall) + margin,
        "The same, less the worsened": _format_percent(effect.net),
        "TER without": _format_percent(effect.ter_without),
        "TER with": _format_percent(effect.ter_with),
    }


def _format_percent(fraction: float | None) -> str:
    return "–" if fraction is None else f"{fraction:.1%}"
