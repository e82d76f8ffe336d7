"""Checking a project: the segment being typed, or all of them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import batched, groupby, islice
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple
lazy from importlib import metadata

from app.qa.finding import SPELLING, Finding
from app.tasks.gc_control import disable_gc
from tm.progress import Progress, ignore_progress
from tm.records.review import ReviewSettings
from tm.records.segment import Segment
from tm.records.term import TermHit
from tm.store.database import Connection, Store
from tm.store.projects import get_revision, list_documents
from tm.store.segments import (
    count_segments,
    get_segments,
    iter_project_segments,
    list_changed_ids,
    list_language_pairs,
    list_segment_ids,
)
from tm.store.settings import load_settings, save_settings
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText
lazy from app.qa.check_input import CheckInput, CheckResources
lazy from app.qa.consistency import TranslationIndex
lazy from app.qa.dictionaries import describe_missing_dictionary, find_dictionary_path
lazy from app.qa.regex_checks import RegexCheck, RegexChecker, validate_regex_checks
lazy from app.qa.registry import CONSISTENCY_CHECKS, EMPTY, CheckSettings, run_checks
lazy from app.qa.result_cache import ResultCache
lazy from app.qa.spell_checker import Dictionary
lazy from app.qa.unit_lengths import UnitLengths
lazy from app.terminology.term_bases import Glossary
lazy from tm.store import quality
lazy from tm.store.paragraphs import get_paragraph_segments
lazy from tm.text.tokens import TOKENISER_VERSION

MAX_SPELLING_SUGGESTIONS = 7
_BATCH_SIZE = 2000  # Segments between two reports of progress.


@dataclass(frozen=True, slots=True)
class CheckResult:
    """The findings for one state of a segment."""

    segment: Segment
    findings: list[Finding]  # Includes those with `ignored` set.
    notice: str = ""  # Why spelling is not checked, if it is not.

    @property
    def active_findings(self) -> list[Finding]:
        """The findings that are not ignored, without `EMPTY` if the segment is unconfirmed."""
        confirmed = self.segment.status.is_confirmed
        return [f for f in self.findings if not f.ignored and (confirmed or f.check != EMPTY)]

    def find_nearest_misspelling(self, offset: int) -> Finding | None:
        """Return the last misspelling at or before `offset`, or else the first after it."""
        misspellings = [finding for finding in self.active_findings if finding.check == SPELLING]
        return next(iter([f for f in misspellings if f.start <= offset][-1:] or misspellings), None)


class Checker:
    """Checks a project's segments and tracks changes made by any process. Not thread-safe."""

    def __init__(self, store: Store, project_id: int) -> None:
        self.glossary = Glossary(store, project_id)
        self._store, self._project_id = store, project_id
        self._translations: dict[tuple[str, str], TranslationIndex] = defaultdict(TranslationIndex)
        self._document_ids: set[int] = set()
        self._revision = 0
        self._dictionaries: dict[str, tuple[tuple[Path, int], Dictionary]] = {}
        self._words_stamps: dict[str, tuple[int, int]] = {}

    def check_segment(self, segment: Segment) -> list[Finding]:
        """Return the active findings of `segment`, which may be an unsaved draft."""
        return self.check_segments([segment])[0].active_findings

    def check_segments(self, segments: Sequence[Segment]) -> list[CheckResult]:
        self.glossary.refresh()
        with self._store.begin_read() as connection:
            settings = self._load_settings(connection)
            self._refresh_index(connection)
            return [self._run_segment_checks(connection, segment, settings) for segment in segments]

    @disable_gc()
    def check_all(
        self,
        progress: Progress = ignore_progress,
        check_names: Collection[str] | None = None,
        cache: ResultCache | None = None,
        after_revision: int | None = None,
        document_ids: Collection[int] = (),
    ) -> list[Finding]:
        """Return the findings of the enabled `check_names` (by default, all) by segment, ignored ones marked.

        With `after_revision`, only the segments changed since are checked, or else those in any `document_ids`.
        """
        findings: list[Finding] = []
        with self._store.begin_read() as connection:
            check = self.bind_checks(connection, check_names, cache)
            segments, total = self._select_segments(connection, after_revision, document_ids)
            for start in range(0, total, _BATCH_SIZE):
                progress(start, total)
                findings += check(islice(segments, _BATCH_SIZE))
        return findings

    def bind_checks(
        self, connection: Connection, check_names: Collection[str] | None, cache: ResultCache | None = None
    ) -> Callable[[Iterable[Segment]], list[Finding]]:
        """Return a function that does the work of `check_all` for some segments, in the transaction `connection`."""
        self.glossary.refresh()
        references: dict[LanguagePair, CheckResources] = {}
        versions: dict[LanguagePair, str] = {}
        settings = self._load_settings(connection)
        names = {c.name for c in settings.checks if check_names is None or c.name in check_names}
        settings = settings.select_checks(names)
        checks = settings.checks
        if any(check.name in CONSISTENCY_CHECKS for check in checks):
            self._refresh_index(connection)
        ignored_keys = quality.get_ignored_in_project(connection, self._project_id)
        lengths = UnitLengths(connection)

        def check_batch(segments: Iterable[Segment]) -> list[Finding]:
            batch = [s for s in segments if settings.locked or not s.locked]
            for languages in {segment.languages for segment in batch} - references.keys():
                references[languages] = self._load_resources(connection, languages, settings)
                versions[languages] = self._get_resource_version(languages, references[languages]) if cache else ""
            pairs = [CheckInput(s, references[s.languages], lengths.count_other_characters(s)) for s in batch]
            findings = cache.run_checks(checks, pairs, versions) if cache else run_checks(checks, pairs)
            return _mark_ignored(findings, ignored_keys)

        return check_batch

    def recognise_terms(self, source: TaggedText, languages: LanguagePair) -> list[TermHit]:
        """Delegate to the glossary, so that a worker holds only one copy of the terms."""
        return self.glossary.find_terms(source, languages)

    def suggest_spellings(self, word: str, language: str) -> list[str]:
        with self._store.begin_read() as connection:
            dictionary = self._load_dictionary(connection, language)
        return dictionary.suggest_corrections(word)[:MAX_SPELLING_SUGGESTIONS] if dictionary else []

    def _select_segments(
        self, connection: Connection, after_revision: int | None, document_ids: Collection[int]
    ) -> tuple[Iterator[Segment], int]:
        """Return the live segments that `check_all` checks, and their count."""
        project_id = self._project_id
        if after_revision is None:
            total = count_segments(connection, project_id, document_ids).segments
            return iter_project_segments(connection, project_id, document_ids), total
        changed_ids = set(list_changed_ids(connection, project_id, after_revision))
        ids = [segment_id for segment_id in list_segment_ids(connection, project_id) if segment_id in changed_ids]
        return (*get_segments(connection, batch) for batch in batched(ids, _BATCH_SIZE, strict=False)), len(ids)

    def _load_settings(self, connection: Connection) -> CheckSettings:
        settings = load_settings(connection, CheckSettings, self._project_id)
        if not load_settings(connection, ReviewSettings, self._project_id).blind:
            return settings
        origin_check = "unedited-fuzzy"  # Its finding would reveal the target's origin.
        enabled = tuple(name for name in settings.switched_on if name != origin_check)
        return replace(settings, switched_on=enabled, switched_off=(*settings.switched_off, origin_check))

    def _run_segment_checks(self, connection: Connection, segment: Segment, settings: CheckSettings) -> CheckResult:
        if segment.locked and not settings.locked:
            return CheckResult(segment, [])
        references = self._load_resources(connection, segment.languages, settings)
        other_length = UnitLengths(connection).count_other_characters(segment)
        findings = run_checks(settings.checks, [CheckInput(segment, references, other_length)])
        findings = _mark_ignored(findings, quality.get_ignored_in_segment(connection, segment.id))
        lacks_speller = references.speller is None and settings.spelling
        notice = describe_missing_dictionary(self._store, segment.languages.target) if lacks_speller else ""
        return CheckResult(segment, findings, notice)

    def _load_resources(
        self, connection: Connection, languages: LanguagePair, settings: CheckSettings
    ) -> CheckResources:
        return CheckResources(
            self.glossary.get_source_index(languages),
            self.glossary.get_forbidden_index(languages),
            self._translations[languages.source, languages.target],
            self._load_dictionary(connection, languages.target) if settings.spelling else None,
            RegexChecker(settings.regex_checks).find_violations,
            settings.subtitle_limits,
            partial(get_paragraph_segments, connection),
        )

    def _get_resource_version(self, languages: LanguagePair, resources: CheckResources) -> str:
        """Return a string that changes with the code, terms, dictionary and personal words behind `resources`."""
        language = languages.target
        spelling = resources.speller and (self._dictionaries[language][0], self._words_stamps[language])
        return repr((metadata.version("caesura-cat"), TOKENISER_VERSION, languages, self.glossary.revisions, spelling))

    def _load_dictionary(self, connection: Connection, language: str) -> Dictionary | None:
        path = find_dictionary_path(self._store, language)
        if path is None:
            return None
        version = path, path.stat().st_mtime_ns  # A newly installed dictionary may replace one at the same path.
        if language not in self._dictionaries or self._dictionaries[language][0] != version:
            self._dictionaries[language] = version, Dictionary(path)
            self._words_stamps.pop(language, None)
        dictionary, stamp = self._dictionaries[language][1], quality.get_words_version(connection)
        if self._words_stamps.get(language) != stamp:
            self._words_stamps[language] = stamp
            dictionary.set_personal_words(quality.list_personal_words(connection, language))
        return dictionary

    def _refresh_index(self, connection: Connection) -> None:
        """Bring the index of translations up to date."""
        revision = get_revision(connection, self._project_id)
        document_ids = {document.id for document in list_documents(connection, self._project_id)}
        if self._document_ids - document_ids:
            self._translations.clear()
            self._document_ids = set()
        if self._document_ids and revision != self._revision:
            for segment_id in list_changed_ids(connection, self._project_id, self._revision):
                for index in self._translations.values():
                    index.remove(segment_id)
            for document_id in self._document_ids:
                self._index_translations(quality.iter_trusted_translations(connection, document_id, self._revision))
        for document_id in sorted(document_ids - self._document_ids):
            self._index_translations(quality.iter_trusted_translations(connection, document_id))
        self._document_ids, self._revision = document_ids, revision

    @disable_gc()
    def _index_translations(self, translations: Iterable[quality.Translation]) -> None:
        for segment_id, source_language, target_language, source, target, plural_form in translations:
            index = self._translations[source_language, target_language]
            index.put(segment_id, source.plain, target.plain, plural_form)


class ProjectReport(NamedTuple):
    findings: dict[int, list[Finding]]  # By segment id, including those with `ignored` set.
    failing_ids: set[int]  # The segments with a finding that is not ignored.


class ProjectChecker:
    """Checks a whole project, reusing the results of earlier runs for what has not changed."""

    def __init__(self, store: Store, project_id: int) -> None:
        self._checker, self._cache = Checker(store, project_id), ResultCache(store, project_id)
        self._store, self._project_id = store, project_id
        self._revision = 0  # The changes up to this revision have been checked.

    def list_findings(self, progress: Progress = ignore_progress) -> list[Finding]:
        findings = self._run_checks(progress, None)
        self._cache.save_digests()
        return findings

    def check_changes(self, progress: Progress = ignore_progress) -> None:
        """Check the segments changed since the last run, so that the next report finds their results cached."""
        self._run_checks(progress, self._revision)

    def _run_checks(self, progress: Progress, after_revision: int | None) -> list[Finding]:
        with self._store.begin_read() as connection:
            revision = get_revision(connection, self._project_id)
        if revision == after_revision:
            return []
        findings = self._checker.check_all(progress, cache=self._cache, after_revision=after_revision)
        self._revision = revision
        return findings

    @disable_gc()
    def build_report(self, progress: Progress = ignore_progress) -> ProjectReport:
        findings = self.list_findings(progress)
        return ProjectReport(
            {segment_id: list(group) for segment_id, group in groupby(findings, attrgetter("segment_id"))},
            {finding.segment_id for finding in findings if not finding.ignored},
        )


def check_project(store: Store, project_id: int, progress: Progress = ignore_progress) -> list[Finding]:
    """Return all findings in segment order, including those with `ignored` set."""
    return ProjectChecker(store, project_id).list_findings(progress)


def list_spelling_notices(store: Store, project_id: int) -> list[str]:
    """Return a notice for each of the project's target languages that has no dictionary."""
    with store.begin_read() as connection:
        settings = load_settings(connection, CheckSettings, project_id)
        languages = dict.fromkeys(pair.target for pair in list_language_pairs(connection, project_id))
    if not settings.spelling:
        return []
    return list(filter(None, (describe_missing_dictionary(store, language) for language in languages)))


def set_findings_ignored(
    store: Store, findings: Iterable[Finding], ignored: bool = True, progress: Progress = ignore_progress
) -> None:
    progress(0, 0)
    with store.begin_write() as connection:
        quality.set_ignored(connection, (finding.key for finding in findings), ignored)


def _mark_ignored(findings: list[Finding], ignored_keys: set[quality.FindingKey]) -> list[Finding]:
    if not ignored_keys:
        return findings
    return [f._replace(ignored=True) if f.key in ignored_keys else f for f in findings]


def update_regex_checks(
    store: Store, project_id: int, update: Callable[[Sequence[RegexCheck]], Sequence[RegexCheck]]
) -> None:
    """Atomically replace the project's regex checks with the result of `update`, if they are all valid."""
    with store.begin_write() as connection:
        settings = load_settings(connection, CheckSettings, project_id)
        checks = tuple(update(settings.regex_checks))
        validate_regex_checks(checks)
        save_settings(connection, replace(settings, regex_checks=checks), project_id)


def save_check_settings(
    store: Store, project_id: int, settings: CheckSettings, language: str, words: Iterable[str]
) -> None:
    """Save `settings` and add the personal `words` for `language`, atomically."""
    with store.begin_write() as connection:
        save_settings(connection, settings, project_id)
        quality.add_words(connection, language, words)
