"""Checking a project's English source before it goes to MT."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import zip_longest
from pathlib import Path

from app.qa.dictionaries import find_dictionary_path
from app.qa.finding import Finding
from app.qa.source.flag import SourceCheckInput, Span
from app.qa.source.registry import CHECKS_BY_NAME, TYPOS, SourceSettings, run_source_checks
from app.qa.spell_checker import Dictionary
from app.tasks.gc_control import disable_gc
from app.terminology.term_bases import Glossary
from tm.errors import CaesuraError
from tm.exchange.tables import write_table
from tm.progress import Progress, ignore_progress
from tm.records.segment import Segment, Side
from tm.search.terms import TermIndex
from tm.search.terms_forms import UnformattedText
from tm.store import quality
from tm.store.database import Store
from tm.store.segments import iter_project_segments
from tm.store.settings import load_settings
from tm.text.languages import get_primary_language
from tm.text.tagged import TaggedText
from tm.text.tokens import extract_words

_MIN_WORD_FREQUENCY = 3  # Counted in distinct segments.


@dataclass(frozen=True, slots=True)
class SourceFlag:
    number: int  # The segment's.
    source: TaggedText
    finding: Finding

    @property
    def words(self) -> str:
        return self.source[self.finding.start : self.finding.end].plain

    def with_ignored(self, ignored: bool) -> SourceFlag:
        return SourceFlag(self.number, self.source, self.finding._replace(ignored=ignored))


@dataclass(frozen=True, slots=True)
class SourceReport:
    flags: list[SourceFlag]  # In order, including ignored ones.
    segment_count: int  # How many were checked.
    notice: str = ""  # Why the typo check was skipped, if it was.


@disable_gc()
def check_source(store: Store, project_id: int, progress: Progress = ignore_progress) -> SourceReport:
    """Check each unlocked segment whose source is English."""
    with store.begin_read() as connection:
        settings = load_settings(connection, SourceSettings, project_id)
        segments = list(iter_project_segments(connection, project_id))
        ignored_keys = quality.get_ignored_in_project(connection, project_id)
    english_tags = {s.languages.source for s in segments if get_primary_language(s.languages.source) == "en"}
    if not english_tags:
        raise CaesuraError("The source checks are for English; this project has no English source.")
    glossary, checks = Glossary(store, project_id), settings.checks
    glossary.refresh()
    check_typos = TYPOS not in settings.switched_off
    frequent_words = _find_frequent_words(segments) if check_typos else set()
    spellers = {tag: _build_typo_predicate(store, tag, frequent_words) if check_typos else None for tag in english_tags}
    flags, checked_count = [], 0
    for number, (segment, next_segment) in enumerate(zip_longest(segments, segments[1:]), 1):
        progress(number, len(segments))
        if segment.locked or segment.languages.source not in english_tags:
            continue
        checked_count += 1
        prose = UnformattedText(segment.source)
        source = SourceCheckInput(
            prose.text,
            list(_find_approved_spans(prose.text, glossary.get_source_index(segment.languages))),
            settings.max_words,
            next_segment.source.plain if next_segment and _is_same_paragraph(segment, next_segment) else "",
            spellers[segment.languages.source],
        )
        for check, flag in run_source_checks(checks, source):
            start, end = prose.map_span(flag.start, flag.end)
            subject = prose.text[flag.start : flag.end]
            finding = Finding(segment.id, check.name, flag.message, Side.SOURCE, start, end, subject=subject)
            flags.append(SourceFlag(number, segment.source, finding).with_ignored(finding.key in ignored_keys))
    missing_tags = sorted(language for language in english_tags if check_typos and not spellers[language])
    notice = f"Typos are not checked: there is no dictionary for {', '.join(missing_tags)}."
    return SourceReport(flags, checked_count, notice if missing_tags else "")


def write_flags(path: Path, flags: Sequence[SourceFlag]) -> None:
    """Write `flags` to `path` as a table for the source's author."""
    header = ("Segment", "Check", "Words", "Finding", "Source", "Example", "Rewritten")
    rows = (
        (f.number, check.label, f.words, f.finding.message, f.source.plain, *check.examples[0])
        for f in flags
        for check in [CHECKS_BY_NAME[f.finding.check]]
    )
    write_table(path, header, rows, encoding="utf-8-sig")


def _is_same_paragraph(segment: Segment, next_segment: Segment) -> bool:
    first, second = segment.anchor, next_segment.anchor
    same_paragraph = first.key == second.key or bool(first.paragraph and first.paragraph == second.paragraph)
    return same_paragraph and segment.document_id == next_segment.document_id


def _find_approved_spans(text: str, terms: TermIndex) -> Iterator[Span]:
    for hit in terms.find_terms(UnformattedText(TaggedText.of(text))):
        matching_terms = (term for entry in hit.entries for term in entry.terms if term.text == hit.term)
        # The term "run" matches "running", but does not approve that use of it.
        is_listed_form = hit.text.lower().count("ing") <= hit.term.lower().count("ing")
        if is_listed_form and not all(term.is_forbidden for term in matching_terms):
            yield hit.start, hit.end


def _find_frequent_words(segments: list[Segment]) -> set[str]:
    """Return the recurring words, which are accepted as the author's vocabulary."""
    texts = {segment.source.plain for segment in segments}
    counts = Counter(*set(extract_words(text)) for text in texts)
    return {word for word, count in counts.items() if count >= _MIN_WORD_FREQUENCY}


def _build_typo_predicate(store: Store, language: str, frequent_words: set[str]) -> Callable[[str], bool] | None:
    path = find_dictionary_path(store, language)
    if path is None:
        return None
    dictionary = Dictionary(path)
    with store.begin_read() as connection:
        dictionary.set_personal_words(quality.list_personal_words(connection, language))
    return cache(lambda word: word not in frequent_words and bool(dictionary.find_misspellings(word, "")))
