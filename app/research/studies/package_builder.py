"""Freezing a study's suggestions, and writing its key and packages."""

import json
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import batched, groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import override

from app.editing import prefill
from app.editing.context import list_contexts
from app.mt.translator import MtTranslator
from app.research.measures import segment_activity
from app.research.package_file import CompressedMember, PackageKind, compress_member, read_package_file
from app.research.productivity.speed import COMPARABLE_CONDITIONS
from app.research.studies.assignment import describe_imbalance
from app.research.studies.blinding_key import KEY_FILE_NAME, StudyKey, needs_mt, read_study_key, write_study_key
from app.research.studies.definition import STAGES, Study, StudyText, validate_study
from app.research.studies.file_names import PACKAGE_SUFFIX
from app.research.studies.package import MEMORY_MEMBER, FrozenRepair, StudyItem, UnitTuple, write_study_packages
from app.research.studies.study_file import read_study
from app.suggestions.providers import MatchProvider, MtProvider, MtQuery
from app.tasks.gc_control import disable_gc
from mt_connectors.tags import repair_tags
from tm.decoding import LINE_END, read_text
from tm.errors import InputError, add_path_to_errors
from tm.files import read_file
from tm.outputs import Approval, approve_replacement, output_transaction, write_output
from tm.progress import Progress, ignore_progress, scale_progress
from tm.read_errors import EncodingError
from tm.records.project import ProjectSettings
from tm.records.segment import Aid, AlternativeTranslation, Origin, Provenance, Segment
from tm.records.suggestion import Suggestion
from tm.store.database import Store
from tm.store.memories import get_memory
from tm.store.projects import get_project, list_documents
from tm.store.segments import iter_document_segments
from tm.store.units import list_unit_ids, load_stored_units
from tm.text.languages import LanguagePair, compare_languages
from tm.text.plurals import format_count
from tm.text.tagged import EMPTY, TaggedText

_MT_BATCH_SIZE = 32
_UNIT_PAGE_SIZE = 4000
_UNITS_PER_CHUNK = 16_000  # The compressing thread waits for the GIL several times in each chunk.
_MT_ONLY_SETTINGS = ProjectSettings(mt_threshold=102)


@dataclass(frozen=True, slots=True)
class PackResult:
    directory: Path
    packages: tuple[Path, ...]
    starts: Mapping[str, Mapping[str, int]]  # By condition: item counts by prefill type.
    remark: str

    @override
    def __str__(self) -> str:
        lines = [
            f"{name}: " + ", ".join(f"{start} {count:,}" for start, count in counts.items())
            for name, counts in self.starts.items()
        ]
        summary = f"Wrote {format_count(len(self.packages), 'package')} to {self.directory / 'packages'}."
        key_notice = f"Keep {self.directory / KEY_FILE_NAME} to yourself: merging needs it."
        heading = "Items over all participants, by what they start from:"
        return "\n".join(filter(None, [summary, key_notice, heading, *lines, self.remark]))


def pack_study(store: Store, path: Path, directory: Path, progress: Progress = ignore_progress) -> PackResult:
    """Write the key and packages. An existing key is reused and may only gain participants."""
    study = read_study(path)
    with add_path_to_errors(path):
        validate_study(study)
        for name in {c.name for c in study.conditions} & (
            set(segment_activity.StartCondition) - set(COMPARABLE_CONDITIONS)
        ):
            raise InputError(f"the name “{name}” is reserved by the report; rename that condition")
        key_exists = (directory / KEY_FILE_NAME).exists()
        key = _extend_key(directory, study) if key_exists else _freeze_study(store, study, path.parent, progress)
    paths = [directory / "packages" / f"{code}{PACKAGE_SUFFIX}" for code in study.participants]
    # The key was just read and is only extended, so these are earlier versions on any computer.
    earlier_paths = [directory / KEY_FILE_NAME, *(p for p in paths if _is_package_of(p, key))] if key_exists else []
    with add_path_to_errors(path), approve_replacement(Approval.for_paths(earlier_paths)), output_transaction():
        memory = _freeze_memory(store, key, directory / MEMORY_MEMBER, key_exists)
        write_study_key(directory, key)
        write_study_packages(map(key.build_package, study.participants, paths, strict=True), memory)
    starts = {condition.name: Counter[str]() for condition in study.conditions}
    for code in study.participants:
        for trial in key.list_trials(code):
            if not trial.text.practice:
                starts[trial.condition.name][_classify_prefill(trial.item)] += 1
    return PackResult(directory, tuple(paths), starts, describe_imbalance(study))


def _is_package_of(path: Path, key: StudyKey) -> bool:
    """Return whether `path` is an intact package of `key` for the participant in its name."""
    try:
        package_file = read_package_file(path, PackageKind.STUDY)
    except InputError:
        return False
    return package_file.id == key.id and path.name == f"{package_file.participant}{PACKAGE_SUFFIX}"


def _classify_prefill(item: StudyItem) -> str:
    if not item.suggestions:
        return "empty"
    provenance = item.list_suggestions()[0].provenance
    if provenance.aid in (Aid.REPAIR, Aid.ADAPTED):
        return "repaired match" if provenance.aid is Aid.REPAIR else "adapted MT"
    match = provenance.match
    return "MT" if match is None else "exact match" if match >= 100 else "fuzzy match"


def _extend_key(directory: Path, study: Study) -> StudyKey:
    key = read_study_key(directory)
    existing_codes = study.participants[: len(key.study.participants)]
    if replace(study, participants=existing_codes) != key.study:
        raise InputError(
            "it holds the key to another design, whose packages may have been sent; choose a new directory",
            file=str(directory),
        )
    return replace(key, study=study)


def _freeze_study(store: Store, study: Study, base_directory: Path, progress: Progress) -> StudyKey:
    with store.begin_read() as connection:
        project_id = get_project(connection, study.project).id
    freezer = _SuggestionFreezer(store, project_id, study, base_directory)
    items = {
        text.name: freezer.build_items(text, scale_progress(progress, index, len(study.texts)))
        for index, text in enumerate(study.texts)
    }
    questions_by_stage = {stage: study.get_questions(stage) for stage in STAGES}
    return StudyKey(uuid.uuid4().hex, study, questions_by_stage, items)


def _freeze_memory(store: Store, key: StudyKey, path: Path, key_exists: bool) -> CompressedMember:
    """Return the concordance memory. It is saved beside the key, for later participants."""
    if not any(condition.concordance for condition in key.study.conditions):
        return CompressedMember(b"", b"")
    if key_exists:
        return compress_member(MEMORY_MEMBER, [read_file(path)])
    with disable_gc():
        units = _iter_memory_units(store, key.study.concordance_memory, key.items)
        memory = compress_member(MEMORY_MEMBER, _iter_json_chunks(units))
    with write_output(path) as temporary_path:
        temporary_path.write_bytes(memory.data)
    return memory


def _iter_json_chunks(units: Iterable[UnitTuple]) -> Iterator[bytes]:
    """Yield the JSON list of `units` in parts."""
    yield b"["
    for index, batch in enumerate(batched(units, _UNITS_PER_CHUNK, strict=False)):
        yield b", " * bool(index) + json.dumps(batch, ensure_ascii=False).encode()[1:-1]
    yield b"]"


def _iter_memory_units(store: Store, name: str, items: Mapping[str, Mapping[int, StudyItem]]) -> Iterator[UnitTuple]:
    """Yield the memory's texts in the study's languages, without authors, clients or dates."""
    pairs = dict.fromkeys(item.languages for text_items in items.values() for item in text_items.values())
    select_variants = cache(partial(_select_variants, pairs))
    with store.begin_read() as connection:
        for ids in batched(list_unit_ids(connection, get_memory(connection, name).id), _UNIT_PAGE_SIZE, strict=False):
            for _, _, unit in sorted(load_stored_units(connection, ids), key=itemgetter(0)):
                texts = unit.unpack_texts()
                for pair, source_index, target_index in select_variants(unit.languages):
                    yield pair.source, pair.target, texts[source_index].plain, texts[target_index].plain


def _select_variants(pairs: Iterable[LanguagePair], unit_languages: str) -> list[tuple[LanguagePair, int, int]]:
    """Return each of `pairs` that a unit in `unit_languages` serves, with the indexes of its best two variants."""
    selections = []
    for pair in pairs:
        source_scores, target_scores = (
            [compare_languages(variant_language, language) for variant_language in unit_languages.split(" ")]
            for language in (pair.source, pair.target)
        )
        source_index, target_index = (scores.index(max(scores)) for scores in (source_scores, target_scores))
        if source_scores[source_index] and target_scores[target_index] and source_index != target_index:
            selections.append((pair, source_index, target_index))
    return selections


class _SuggestionFreezer:
    def __init__(self, store: Store, project_id: int, study: Study, base_directory: Path) -> None:
        self._store, self._project_id, self._study, self._base_directory = (store, project_id, study, base_directory)
        self._match_provider = MatchProvider(store, project_id, build_missing=True)
        self._match_provider.tag_placement.is_enabled = False  # A study definition keeps giving the same suggestions.
        self._text_names: dict[int, str] = {}  # By segment id.

    def build_items(self, text: StudyText, progress: Progress) -> dict[int, StudyItem]:
        study, queries, items = self._study, self._find_matches(text, progress), {}
        for number, query in queries.items():
            segment = query.segment
            matches = tuple(
                AlternativeTranslation(s.source or EMPTY, s.target, s.provenance)
                for s in query.matches
                if (s.provenance.match or 0) >= study.minimum_match and s.provenance.origin is Origin.TM
            )
            items[number] = StudyItem(segment.languages, segment.source, segment.words, matches)
        file_mt = self._read_mt_file(text, queries)
        eligible = {
            number: queries[number]
            for number, item in items.items()
            if item.words and not queries[number].segment.locked
        }
        if not eligible:
            raise InputError(f"text “{text.name}” has no unlocked segment with words")
        mt_queries = {
            number: query
            for number, query in eligible.items()
            if any(needs_mt(items[number], c, study.mt_threshold) for c in study.conditions)
        }
        mt_by_number = file_mt if text.mt_file else dict(self._translate_segments(text, mt_queries, progress))
        for number in mt_queries:
            mt = mt_by_number[number]
            if not mt.target.plain.strip():
                raise InputError(f"the MT for segment {number} of text “{text.name}” is empty")
            suggestions = (*items[number].suggestions, AlternativeTranslation(EMPTY, mt.target, mt.provenance))
            items[number] = replace(items[number], suggestions=suggestions)
        if not text.mt_file and any(condition.adapted_mt for condition in study.conditions):
            for number, mt in self._translate_segments(text, mt_queries, progress, is_adapted=True):
                if mt.provenance.aid is Aid.ADAPTED:
                    adapted = AlternativeTranslation(EMPTY, mt.target, mt.provenance)
                    items[number] = replace(items[number], suggestions=(*items[number].suggestions, adapted))
        return dict(self._add_aids({number: items[number] for number in eligible}, queries, progress))

    def _add_aids(
        self, items: Mapping[int, StudyItem], queries: Mapping[int, MtQuery], progress: Progress
    ) -> Iterator[tuple[int, StudyItem]]:
        """Yield `items` with the repairs and fragments that some condition shows."""
        conditions = self._study.conditions
        settings = ProjectSettings(
            repair=any(c.repair for c in conditions), fragments=any(c.fragments for c in conditions)
        )
        mt_provider = MtProvider(self._store, self._project_id)
        with closing(mt_provider.translator):
            for done, (number, item) in enumerate(items.items()):
                progress(done, len(items))
                query = self._match_provider.add_aids(queries[number], settings)
                repair = mt_provider.repair_match(query)
                frozen = FrozenRepair(repair.target, repair.marked_spans) if repair else None
                yield number, replace(item, repair=frozen, fragments=query.fragments)

    def _find_matches(self, text: StudyText, progress: Progress) -> dict[int, MtQuery]:
        segments = self._load_segments(text)
        last, queries = text.last or len(segments), {}
        if not text.first <= last <= len(segments):
            raise InputError(
                f"text “{text.name}” runs from segment {text.first} to {last}, and its document has {len(segments):,}"
            )
        numbered = enumerate(zip(segments, list_contexts(segments), strict=True), 1)
        for number, (segment, context) in islice(numbered, text.first - 1, last):
            progress(0, 1)
            if (other := self._text_names.setdefault(segment.id, text.name)) != text.name:
                raise InputError(f"texts “{other}” and “{text.name}” share segment {number}")
            matches = self._match_provider.find_suggestions(segment, context, self._study.minimum_match)
            queries[number] = MtQuery(segment, context, matches)
        return queries

    def _load_segments(self, text: StudyText) -> list[Segment]:
        with self._store.begin_read() as connection:
            documents = {d.name: d.id for d in list_documents(connection, self._project_id)}
            name = text.document or text.name
            if name not in documents:
                raise InputError(f"the project has no document “{name}”; it has {', '.join(documents) or 'none'}")
            # The segment after the text's last is that one's context. An invalid range needs the full count.
            stop = text.last + 1 if text.last and text.first <= text.last else None
            return list(islice(iter_document_segments(connection, documents[name]), stop))

    def _read_mt_file(self, text: StudyText, queries: Mapping[int, MtQuery]) -> dict[int, Suggestion]:
        if not text.mt_file:
            return {}
        path = self._base_directory / text.mt_file
        try:
            content = read_text(path, text.mt_encoding)
        except EncodingError as error:
            cause = f"{error.cause}; save it as UTF-8, or set the text's “mt_encoding”"
            raise InputError(cause, error.line, error.file) from error
        lines = [line.strip() for line in LINE_END.split(content) if line.strip()]
        if len(lines) != len(queries):
            cause = f"it has {format_count(len(lines), 'line')} for {format_count(len(queries), 'segment')}"
            raise InputError(cause, file=str(path))
        provenance = Provenance(Origin.MT, None, path.stem)
        return {
            number: Suggestion(repair_tags(query.segment.source, TaggedText.parse(line)), provenance)
            for (number, query), line in zip(queries.items(), lines, strict=True)
        }

    def _translate_segments(
        self, text: StudyText, queries: Mapping[int, MtQuery], progress: Progress, is_adapted: bool = False
    ) -> Iterator[tuple[int, Suggestion]]:
        mt_provider, done = MtProvider(self._store, self._project_id, adapted=is_adapted), 0
        mt_provider.tag_placement.is_enabled = False
        with closing(mt_provider.translator):
            for pair, numbers in groupby(queries, lambda n: queries[n].segment.languages):
                first_engine = mt_provider.translator.list_engine_names(pair)[:1]
                translators = (MtTranslator(self._store, self._project_id, name) for name in first_engine)
                if is_adapted and not any(translator.has_local_model(pair) for translator in translators):
                    continue  # Only a local model adapts, and a remote engine must not receive the matches.
                for batch in batched(numbers, _MT_BATCH_SIZE, strict=False):
                    progress(done, len(queries))
                    done += len(batch)
                    # An engine that saw the matches would carry them into an MT-only condition.
                    requests = [
                        queries[n] if is_adapted else replace(queries[n], matches=(), unguided=True) for n in batch
                    ]
                    reply = mt_provider.translate_segments(requests, first_only=True)
                    for number, mt_suggestions in zip(batch, reply.suggestions, strict=True):
                        mt = _select_mt(queries[number], mt_suggestions)
                        # Falling back to another engine after a failure would change the study.
                        failed = reply.errors and first_engine not in ([], _list_systems(mt_suggestions))
                        if failed or not mt:
                            cause = " ".join(reply.errors).rstrip(".")
                            raise InputError(
                                f"there is no MT for segment {number} of text “{text.name}”: "
                                + (cause or "give the project an engine, or the text an “mt_file”")
                            )
                        yield number, mt


def _list_systems(suggestions: Sequence[Suggestion]) -> list[str]:
    return [s.provenance.system for s in suggestions]


def _select_mt(query: MtQuery, mt_suggestions: Sequence[Suggestion]) -> Suggestion | None:
    """Return the engine's MT, else the file's proposal, else unedited MT in the target."""
    segment = query.segment
    is_raw_mt = segment.provenance.origin is Origin.MT and segment.target and not segment.edited
    target_mt = Suggestion(segment.target, segment.provenance) if is_raw_mt else None
    return prefill.select_prefill(segment, query.matches, mt_suggestions, _MT_ONLY_SETTINGS) or target_mt
