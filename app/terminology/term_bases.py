"""Termbase operations: import, add, export and term recognition."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched
from pathlib import Path
from typing import override

from app.tasks.gc_control import disable_gc
from tm.errors import CaesuraError, InputError, add_path_to_errors
from tm.exchange.term_file_options import DEFAULT_TERM_FILE_OPTIONS, TbxDialect, TermFileOptions
from tm.outputs import output_transaction
from tm.progress import Progress, ignore_progress
from tm.records.term import Term, TermBase, TermEntry, TermHit, TermStatus, normalise_term
from tm.records.term_detail import TermDetail, iter_visible_details
from tm.store import terms
from tm.store.database import Connection, Store
from tm.store.staging import open_staging
from tm.text.languages import LanguagePair, compare_languages
from tm.text.plurals import format_count
from tm.text.tagged import TaggedText
lazy from app.formats.registry import SUFFIXES
lazy from mt_connectors.protocol import TermHint
lazy from tm.exchange.tbx import read_additional_tbx, write_tbx
lazy from tm.exchange.tbx_details import remove_stale_formatting
lazy from tm.exchange.term_table import has_term_header, read_term_table, write_term_table
lazy from tm.search.terms import TermIndex, filter_outermost
lazy from tm.search.terms_forms import UnformattedText
lazy from tm.store.output_identity import get_output_identity

# Longer text is not a term, but a document imported by mistake or a wrong selection.
MAX_TERM_LENGTH = 1000
_TBX_SUFFIXES = (".tbx", ".xml")
_NO_LANGUAGES = LanguagePair("", "")


@dataclass(frozen=True, slots=True)
class TermImport:
    """Counts of entries. Those without a usable term are skipped."""

    added: int
    duplicates: int
    skipped: int
    warnings: tuple[str, ...] = ()  # A message for each sheet or row that was not read.

    @override
    def __str__(self) -> str:
        counts = f"{format_count(self.added, 'entry')} added"
        counts += f", {self.duplicates:,} already there" if self.duplicates else ""
        return counts + (f", {self.skipped:,} skipped as empty or too long" if self.skipped else "")


def is_term_file(path: Path) -> bool:
    """Return whether `path` is a term file. An XLSX header must name languages or sides."""
    if path.suffix.lower() == ".xlsx":
        try:
            return has_term_header(path)
        except InputError:  # The document reader has other limits, and names the cause if it fails too.
            return False
    return path.suffix.lower() in (".tbx", ".csv", ".tsv")


def is_term_table(path: Path) -> bool:
    """Return whether the term file at `path` is read as a table, not as TBX."""
    return path.suffix.lower() not in _TBX_SUFFIXES


def is_text_table(path: Path) -> bool:
    """Return whether the term file at `path` is plain text, to which an encoding applies."""
    return is_term_table(path) and path.suffix.lower() != ".xlsx"


def import_terms(
    store: Store,
    path: Path,
    project_id: int,
    staging_id: int,
    languages: LanguagePair = _NO_LANGUAGES,
    progress: Progress = ignore_progress,
    options: TermFileOptions = DEFAULT_TERM_FILE_OPTIONS,
) -> TermImport:
    """Import into the project's own termbase.

    Columns without a language header use `languages`, or else the project's languages.
    """
    with store.begin_write() as connection:
        term_base = terms.ensure_writable_term_base(connection, project_id, staging_id)
        project_languages = terms.get_first_language_pair(connection, project_id, staging_id)
    languages = LanguagePair(languages.source or project_languages.source, languages.target or project_languages.target)
    return _import_file(store, path, term_base, staging_id, languages, progress, options)


def import_into_term_base(
    store: Store,
    path: Path,
    name: str,
    languages: LanguagePair,
    progress: Progress = ignore_progress,
    options: TermFileOptions = DEFAULT_TERM_FILE_OPTIONS,
) -> TermImport:
    """Import into a named termbase, which is created if it is new."""
    with open_staging(store) as staging_id:
        with store.begin_write() as connection:
            term_base = terms.find_term_base(connection, name) or terms.create_term_base(connection, name, staging_id)
        return _import_file(store, path, term_base, staging_id, languages, progress, options)


@disable_gc()
def export_terms(
    store: Store,
    term_base: TermBase,
    path: Path,
    progress: Progress = ignore_progress,
    dialect: TbxDialect = TbxDialect.V3,
) -> int:
    """Write TBX, CSV or TSV, depending on the suffix of `path`. Return the entry count."""
    suffix = path.suffix.lower()
    if suffix not in (".tbx", ".csv", ".tsv"):
        raise InputError("the name must end in .tbx, .csv or .tsv", None, str(path))
    if suffix != ".tbx" and dialect is not TbxDialect.V3:
        raise InputError(f"the TBX dialect {dialect} needs a name that ends in .tbx", None, str(path))
    with store.begin_read() as connection:
        entries, headers = terms.list_entries(connection, term_base), terms.list_headers(connection, term_base)
    if not entries:
        raise CaesuraError(f"The termbase “{term_base.name}” has no entries to export.")
    progress(1, 2)
    with output_transaction(get_output_identity(store, "term_bases", term_base.id)):
        if suffix == ".tbx":
            write_tbx(path, term_base.name, entries, headers, dialect)
        else:
            write_term_table(path, entries)
    return len(entries)


def delete_entries_job(store: Store, ids: Sequence[int], progress: Progress = ignore_progress) -> None:
    """Call `delete_entries` with the signature of a background job."""
    terms.delete_entries(store, ids)


def delete_term_base_job(store: Store, term_base: TermBase, progress: Progress = ignore_progress) -> None:
    """Delete `term_base` in a job. It reports no progress, since it cannot be cancelled."""
    terms.delete_term_base(store, term_base)


def add_term(
    store: Store,
    project_id: int,
    languages: LanguagePair,
    source: str,
    target: str,
    *,
    status: TermStatus = TermStatus.ADMITTED,
    note: str = "",
    keep: bool = False,
) -> TermEntry:
    """Add a pair to the project's own termbase, merging it into an entry with `source`.

    `status` applies to `target`. `source` may be empty if the target is forbidden, and `target` may
    be empty if `keep` is True.
    """
    new_terms = Term(languages.source, source), Term(languages.target, target, status)
    entry = validate_entry(TermEntry(new_terms, note, keep))
    if len(entry.terms) < 2 and not (keep and source.strip()) and not entry.terms[0].is_forbidden:
        raise CaesuraError("A term needs both its source and its translation.")
    with store.begin_write() as connection:
        return _add_or_merge_entry(connection, terms.ensure_writable_term_base(connection, project_id), entry)


def add_term_to_base(store: Store, name: str, languages: LanguagePair, source: str, target: str) -> TermEntry:
    """Add a pair as `add_term` does, but to the termbase `name`, which is created if it is new."""
    entry = validate_entry(TermEntry((Term(languages.source, source), Term(languages.target, target))))
    if len(entry.terms) < 2:
        raise CaesuraError("A term needs both its source and its translation.")
    with store.begin_write() as connection:
        term_base = terms.find_term_base(connection, name) or terms.create_term_base(connection, name)
        return _add_or_merge_entry(connection, term_base, entry)


def _add_or_merge_entry(connection: Connection, term_base: TermBase, entry: TermEntry) -> TermEntry:
    first = entry.terms[0]
    for old_entry in terms.list_entries(connection, term_base, first.text):
        if any(_is_same_term(first, term) for term in old_entry.terms):
            merged_entry = _merge_entries(old_entry, entry)
            terms.update_entry(connection, merged_entry)
            return merged_entry
    return terms.add_entry(connection, term_base, entry)


def validate_entry(entry: TermEntry) -> TermEntry:
    """Return a user-entered `entry` normalised for storage. Raise if it is invalid."""
    clean_terms = tuple(t._replace(text=normalise_term(t.text)) for t in entry.terms if t.text.strip())
    if not clean_terms:
        raise CaesuraError("An entry needs a term.")
    if not all(term.language for term in clean_terms):
        raise CaesuraError("Each term needs a language, such as “en” or “de-CH”.")
    if any(len(term.text) > MAX_TERM_LENGTH for term in clean_terms):
        raise CaesuraError(f"A term can have at most {MAX_TERM_LENGTH:,} characters.")
    clean_terms = tuple(
        term._replace(details=remove_stale_formatting(term.details, [term.text, *term.note.splitlines()]))
        for term in clean_terms
    )
    details = remove_stale_formatting(entry.details, entry.note.splitlines())
    return replace(entry, terms=clean_terms, note=entry.note.strip(), details=details)


class Glossary:
    """A project's terms, kept in sync with changes from any process. Not thread-safe."""

    def __init__(self, store: Store, project_id: int) -> None:
        self._store, self._project_id = store, project_id
        self._revisions: list[tuple[int, int]] = []
        self._entries: dict[int, list[TermEntry]] = {}
        self._indexes: dict[tuple[LanguagePair, bool], TermIndex] = {}

    @property
    def revisions(self) -> tuple[tuple[int, int], ...]:
        """The id and revision of each batch of terms, as of the last refresh."""
        return tuple(self._revisions)

    def find_terms(self, source: TaggedText, languages: LanguagePair) -> list[TermHit]:
        """Return all terms in `source` by position, longer terms before those they contain."""
        return self.load_source_index(languages).find_terms(UnformattedText(source))

    def load_source_index(self, languages: LanguagePair) -> TermIndex:
        """Refresh, and return the index of source terms."""
        self.refresh()
        return self.get_source_index(languages)

    def get_hints(self, source: TaggedText, languages: LanguagePair) -> tuple[TermHint, ...]:
        """Return the best translation of each term in `source`, for an MT engine."""
        hits = filter_outermost(hit for hit in self.find_terms(source, languages) if hit.translations)
        hints = (TermHint(h.text, h.text if h.keep else h.translations[0]) for h in hits)
        return tuple(dict.fromkeys(hints))

    def add_term(self, languages: LanguagePair, source: str, target: str) -> TermEntry:
        return add_term(self._store, self._project_id, languages, source, target)

    def get_source_index(self, languages: LanguagePair) -> TermIndex:
        """Return the index of source terms as of the last refresh."""
        return self._get_index(languages, forbidden=False)

    def get_forbidden_index(self, languages: LanguagePair) -> TermIndex:
        """Return the index of target terms forbidden for any source, as of the last refresh."""
        return self._get_index(languages, forbidden=True)

    @disable_gc()
    def refresh(self) -> None:
        with self._store.begin_read() as connection:
            revisions = terms.list_project_batches(connection, self._project_id)
            if revisions == self._revisions:
                return
            changed_batches = {
                batch_id: terms.list_batch_entries(connection, batch_id)
                for batch_id, _ in set(revisions) - set(self._revisions)
            }
        self._revisions = revisions
        order = [batch_id for batch_id, _ in revisions]
        removed_batches: dict[int, list[TermEntry]] = {batch_id: [] for batch_id in self._entries.keys() - order}
        self._entries = {b: changed_batches[b] if b in changed_batches else self._entries[b] for b in order}
        for key, index in self._indexes.items():
            self._update_index(index, *key, changed_batches | removed_batches)

    def _get_index(self, languages: LanguagePair, *, forbidden: bool) -> TermIndex:
        index = self._indexes.get((languages, forbidden))
        if index is None:
            index = TermIndex(LanguagePair(languages.target, "") if forbidden else languages)
            self._update_index(index, languages, forbidden, self._entries)
            self._indexes[languages, forbidden] = index
        return index

    @disable_gc()
    def _update_index(
        self, index: TermIndex, languages: LanguagePair, forbidden: bool, batches: dict[int, list[TermEntry]]
    ) -> None:
        for batch_id, entries in batches.items():
            index.set_batch(batch_id, _iter_forbidden_entries(entries, languages) if forbidden else entries)
        index.set_batch_order(list(self._entries))


def _iter_forbidden_entries(entries: list[TermEntry], languages: LanguagePair) -> Iterator[TermEntry]:
    """Yield the entries that have no source term, reduced to their forbidden terms."""
    for entry in entries:
        if not any(compare_languages(term.language, languages.source) for term in entry.terms):
            forbidden_terms = [term for term in entry.get_terms(languages.target) if term.is_forbidden]
            yield replace(entry, terms=tuple(forbidden_terms))


@disable_gc()
def _import_file(
    store: Store,
    path: Path,
    term_base: TermBase,
    staging_id: int,
    languages: LanguagePair,
    progress: Progress,
    options: TermFileOptions,
) -> TermImport:
    # Deferred, so that the readers do not slow the lookup worker's startup.
    suffix = path.suffix.lower()
    if suffix in (*SUFFIXES, ".sdltm") and suffix not in (".txt", ".xlsx", ".xml"):
        cause = f"a {suffix} file cannot be imported as terms; use TBX, CSV, TSV, TXT or XLSX"
        raise InputError(cause, None, str(path))
    warnings: list[str] = []
    new_headers: list[str] = []
    with store.begin_read() as connection:
        stored_headers = terms.list_headers(connection, term_base, staging_id)
    if suffix in _TBX_SUFFIXES:
        entry_iterator = read_additional_tbx(path, progress, options.status_map, stored_headers, new_headers)
    else:
        entry_iterator = read_term_table(path, languages, progress, options, warnings.append)
    with store.begin_read() as connection:
        known_identities = set(map(_get_identity, terms.list_entries(connection, term_base, staging_id=staging_id)))
    added_count = duplicate_count = skipped_count = 0
    for entries in batched(entry_iterator, terms.ENTRIES_PER_BATCH, strict=False):
        new_entries = []
        for entry in entries:
            if not entry.terms or any(len(term.text) > MAX_TERM_LENGTH for term in entry.terms):
                skipped_count += 1
            elif (identity := _get_identity(entry)) in known_identities:
                duplicate_count += 1
            else:
                known_identities.add(identity)
                new_entries.append(entry)
        if new_entries:
            with store.begin_write() as connection:
                terms.add_batch(connection, term_base, new_entries, staging_id)
            added_count += len(new_entries)
    if not added_count + duplicate_count:
        with add_path_to_errors(path):
            raise InputError("it holds no terms")
    if new_headers := [markup for markup in new_headers if markup not in stored_headers]:
        with store.begin_write() as connection:
            terms.add_headers(connection, term_base, new_headers, staging_id)
    return TermImport(added_count, duplicate_count, skipped_count, tuple(warnings))


def _get_identity(entry: TermEntry) -> Hashable:
    """Return a deduplication key of the visible content, ignoring dates and ids."""

    def get_details_key(details: Sequence[TermDetail]) -> Hashable:
        return frozenset((d.name, d.value, d.language) for d in iter_visible_details(details))

    term_keys = frozenset((*term[:4], get_details_key(term.details)) for term in entry.terms)
    return term_keys, entry.note, entry.keep, get_details_key(entry.details)


def _is_same_term(first: Term, second: Term) -> bool:
    return first.language == second.language and first.text == second.text


def _merge_entries(old: TermEntry, new: TermEntry) -> TermEntry:
    merged_terms = list(old.terms)
    for term in new.terms:
        index = next((i for i, old_term in enumerate(merged_terms) if _is_same_term(old_term, term)), None)
        if index is None:
            merged_terms.append(term)
        elif term.status is not TermStatus.ADMITTED:
            merged_terms[index] = merged_terms[index]._replace(status=term.status)
    note = old.note if new.note in old.note else f"{old.note}\n{new.note}".strip()
    return replace(old, terms=tuple(merged_terms), note=note, keep=old.keep or new.keep)
