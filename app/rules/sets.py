"""Bringing rule sets into the store, and previewing a rule."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import override

from app.projects.lifecycle import make_unique_name
from app.rules import yaml_io
from app.rules.engine import CompiledRule
from app.rules.raw_mt import find_raw_mt
from app.rules.reapply import is_mt_draft
from app.rules.translator import get_engine_name
from tm.progress import Progress, ignore_progress
from tm.records.rule import Rule, RuleSet, RuleStage
from tm.records.segment import Origin
from tm.store import rules as queries
from tm.store.database import Store
from tm.store.memories import list_attachments
from tm.store.segments import iter_project_segments, list_language_pairs
from tm.store.units import stream_units
from tm.text.edits import Edit
from tm.text.languages import LanguagePair, compare_languages
from tm.text.substitution import convert_regex_errors
from tm.text.tagged import TaggedText

KIND_MT, KIND_DRAFT, KIND_CONFIRMED, KIND_SOURCE = "MT", "Draft", "Confirmed", "Source"


@dataclass(frozen=True, slots=True)
class RuleHit:
    kind: str  # A `KIND_*` constant, or the name of the memory that holds the text.
    number: int | None  # The segment's; None in a memory.
    source: TaggedText
    text: TaggedText
    edits: tuple[Edit, ...]


@dataclass(frozen=True, slots=True)
class RulePreview:
    hits: tuple[RuleHit, ...]  # The first of the project's, then the first of the memories'.
    in_project: int
    in_memories: int

    @override
    def __str__(self) -> str:
        counts = f"Hits: {self.in_project:,} in the project, {self.in_memories:,} in its memories."
        is_truncated = len(self.hits) < self.in_project + self.in_memories
        return f"{counts} The first {len(self.hits):,} are shown." if is_truncated else counts


def import_rule_set(
    store: Store, path: Path, name: str = "", progress: Progress = ignore_progress
) -> tuple[RuleSet, int]:
    """Import `path` as a new rule set. Return the set and its rule count."""
    rule_file = yaml_io.read_rules(path)
    with store.begin_write() as connection:
        used_names = [s.name for s in queries.list_rule_sets(connection)] + yaml_io.list_preset_names()
        rule_set = queries.create_rule_set(connection, name or make_unique_name(rule_file.name, used_names))
        queries.add_rules(connection, rule_set, rule_file.rules)
    return rule_set, len(rule_file.rules)


def preview_rule(
    store: Store,
    project_id: int,
    rule: Rule,
    limit: int | None = None,
    include_memories: bool = True,
    progress: Progress = ignore_progress,
) -> RulePreview:
    """Find where `rule` would fire, with at most `limit` hits each from project and memories."""
    compiled_rule, hits, counts = CompiledRule(rule), [], [0, 0]
    text_sources = (
        _iter_project_texts(store, project_id, compiled_rule),
        _iter_memory_texts(store, project_id, compiled_rule) if include_memories else iter(()),
    )
    with convert_regex_errors():
        for index, texts in enumerate(text_sources):
            for kind, number, source, text in texts:
                progress(0, 0)
                if edits := compiled_rule.find_edits(source, text):
                    counts[index] += 1
                    if limit is None or counts[index] <= limit:
                        hits.append(RuleHit(kind, number, source, text, tuple(edits)))
    return RulePreview(tuple(hits), *counts)


def iter_memory_pairs(
    store: Store, project_id: int, languages: LanguagePair
) -> Iterator[tuple[str, TaggedText, TaggedText]]:
    """Yield (memory name, source, target) of attached units in `languages`, except raw MT."""
    with store.begin_read() as connection:
        attachments = list_attachments(connection, project_id)
    variant_indices: dict[str, list[int | None]] = {}
    for attachment in attachments:
        for _, _, unit in stream_units(store, attachment.memory.id):
            if unit.languages not in variant_indices:
                tags = unit.languages.split(" ")
                variant_indices[unit.languages] = [
                    _find_best_tag_index(tags, language) for language in (languages.source, languages.target)
                ]
            source, target = variant_indices[unit.languages]
            if source is None or target is None or source == target or unit.raw_mt:
                continue
            if source == 0 or attachment.reverse:
                texts = unit.unpack_texts()
                yield attachment.memory.name, texts[source], texts[target]


def _find_best_tag_index(tags: list[str], language: str) -> int | None:
    best = max(tags, key=lambda tag: compare_languages(tag, language))
    return tags.index(best) if compare_languages(best, language) else None


def _iter_project_texts(
    store: Store, project_id: int, compiled_rule: CompiledRule
) -> Iterator[tuple[str, int | None, TaggedText, TaggedText]]:
    with store.begin_read() as connection:
        segments = list(iter_project_segments(connection, project_id))
    is_pre_mt = compiled_rule.rule.stage is RuleStage.BEFORE
    raw_outputs = {} if is_pre_mt else find_raw_mt(store, project_id, (s for s in segments if s.edited))
    for number, segment in enumerate(segments, 1):
        provenance = segment.provenance
        engine = get_engine_name(provenance.system) if provenance.origin is Origin.MT else None
        if is_pre_mt:
            if compiled_rule.applies_to(segment.languages):
                yield KIND_SOURCE, number, segment.source, segment.source
        elif compiled_rule.applies_to(segment.languages, engine):
            if segment.id in raw_outputs:
                yield KIND_MT, number, segment.source, raw_outputs[segment.id].raw
            kind = KIND_CONFIRMED if segment.status.is_confirmed else KIND_DRAFT
            yield KIND_MT if is_mt_draft(segment) else kind, number, segment.source, segment.target


def _iter_memory_texts(
    store: Store, project_id: int, compiled_rule: CompiledRule
) -> Iterator[tuple[str, int | None, TaggedText, TaggedText]]:
    with store.begin_read() as connection:
        pairs = list_language_pairs(connection, project_id)
    for languages in filter(compiled_rule.applies_to, pairs):
        for name, source, target in iter_memory_pairs(store, project_id, languages):
            yield (name, None, source, source if compiled_rule.rule.stage is RuleStage.BEFORE else target)
