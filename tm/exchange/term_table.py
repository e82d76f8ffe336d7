"""Term lists as CSV, TSV and XLSX tables."""

import csv
import io
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tm.decoding import read_text
from tm.errors import InputError, add_path_to_errors
from tm.exchange.tables import unescape_cell, write_table
from tm.exchange.term_file_options import DEFAULT_TERM_FILE_OPTIONS, TermFileOptions
from tm.exchange.term_status import StatusMap
from tm.exchange.term_table_columns import (
    TermColumn,
    build_default_columns,
    check_headings,
    has_language_column,
    is_header,
    parse_entry,
    parse_header,
    resolve_columns,
)
from tm.exchange.term_table_details import DetailPath, iter_detail_cells
from tm.exchange.term_table_languages import AMBIGUOUS_CODES
from tm.files import read_file
from tm.progress import Progress, ignore_progress
from tm.records.term import TermEntry, TermStatus
from tm.text.languages import LanguagePair
lazy from tm.exchange.workbook_reader import open_workbook

type _Row = tuple[int, list[str]]  # Its line number and its cells.

_SEPARATORS = "\t;,|"  # A later one is likelier to be part of the text, so it loses a tie.
_MAX_TITLE_ROWS = 10
_SAMPLE_ROWS = 200
_ANY_LANGUAGES = LanguagePair("", "")


def read_term_table(
    path: Path,
    languages: LanguagePair,
    progress: Progress = ignore_progress,
    options: TermFileOptions = DEFAULT_TERM_FILE_OPTIONS,
    warn: Callable[[str], object] = lambda message: None,
) -> Iterator[TermEntry]:
    """Yield an entry for each row. `languages` apply to columns that name no language.

    `warn` receives a message for each sheet or row that is not read as terms.
    """
    with add_path_to_errors(path):
        if path.suffix.lower() == ".xlsx":
            sheets = _read_sheets(path)
            titles = [title for title, rows in sheets.items() if _find_header(rows, languages)]
            titles = titles or list(sheets)[:1]
            for title in sheets:
                if title not in titles:
                    warn(f"{path.name}: sheet “{title}” has no header row and was not imported.")
            tables = {f"sheet “{title}”": sheets[title] for title in titles}
        else:
            tables = {"": _parse_text_rows(read_text(path, options.encoding), languages)}
    for sheet_name, rows in tables.items():
        suffix = sheet_name and f", {sheet_name}"
        header = _find_header(rows, languages)
        for line, cells in rows[: header[0] if header else 0]:
            if _count_filled_cells(cells) > 1:
                cause = f"“{' | '.join(filter(None, cells))}” is above the header and was skipped"
                warn(str(InputError(cause, line, path.name + suffix)))
        with add_path_to_errors(f"{path}{suffix}"):
            yield from _iter_entries(rows, languages, options.status_map, progress)


def has_term_header(path: Path) -> bool:
    """Return whether a workbook has a header row that names languages, or source and target."""
    with add_path_to_errors(path):
        headers = [_find_header(rows, _ANY_LANGUAGES) for rows in _read_sheets(path, _SAMPLE_ROWS).values()]
    return any(is_header(header[1]) for header in headers if header)


def write_term_table(path: Path, entries: Sequence[TermEntry]) -> None:
    """Write a row for each entry, with as many columns for a language as it has synonyms."""
    rows = [dict(_iter_entry_cells(entry)) for entry in entries]
    used_columns = dict.fromkeys(*row for row in rows)
    languages = list(dict.fromkeys(column.language for column in used_columns if column.language))
    columns = sorted(used_columns, key=lambda c: ([*languages, ""].index(c.language), c))
    write_table(
        path,
        [column.heading for column in columns],
        ([row.get(column, "") for column in columns] for row in rows),
        delimiter="\t" if path.suffix.lower() == ".tsv" else ",",
        encoding="utf-8-sig",
    )


class _ExportColumn(NamedTuple):
    """A column of an export. Within one language, the tuple order is the column order."""

    language: str  # Empty for the entry's own columns.
    synonym_index: int
    rank: int
    detail_path: DetailPath | None
    heading: str


def _iter_entry_cells(entry: TermEntry) -> Iterator[tuple[_ExportColumn, str]]:
    synonym_counts: Counter[str] = Counter()
    for term in entry.terms:
        language, build_column = (term.language, partial(_ExportColumn, term.language, synonym_counts[term.language]))
        synonym_counts[language] += 1
        # Alone, a code such as "id" or "it" is an ambiguous heading.
        yield (build_column(0, None, f"{language} term" if language in AMBIGUOUS_CODES else language), term.text)
        if term.status is not TermStatus.ADMITTED:
            yield build_column(1, None, f"{language} status"), term.status.value
        if term.note:
            yield build_column(2, None, f"{language} note"), term.note
        for detail_path, value in iter_detail_cells(term.details):
            yield build_column(3, detail_path, detail_path.format_heading(language)), value
    yield _ExportColumn("", 0, 0, None, "do not translate"), "yes" if entry.keep else ""
    yield _ExportColumn("", 0, 1, None, "note"), entry.note
    for detail_path, value in iter_detail_cells(entry.details):
        yield _ExportColumn("", 0, 2, detail_path, detail_path.format_heading()), value


def _iter_entries(
    rows: list[_Row], languages: LanguagePair, status_map: StatusMap, progress: Progress
) -> Iterator[TermEntry]:
    if not rows:
        return
    header = _find_header(rows, languages)
    if header is None and max(_count_filled_cells(cells) for _, cells in rows) < 2:
        raise InputError("it has one column, where a term list needs a source and a target")
    start, columns = header or (-1, build_default_columns(max(len(cells) for _, cells in rows)))
    if header and languages != _ANY_LANGUAGES and not has_language_column(columns, languages):
        header_languages = " and ".join(dict.fromkeys(c.language for c in columns if c.language))
        cause = f"this row reads as a header for {header_languages}, but the terms are to be {languages}"
        raise InputError(f"{cause}; put a row naming the languages above it", rows[start][0])
    check_headings(columns, rows[start][0])
    columns = resolve_columns(columns, languages)
    for index, (line, cells) in enumerate(islice(rows, start + 1, None)):
        if index % 1000 == 0:
            progress(index, len(rows))
        if header is None and _count_filled_cells(cells) < 2:
            yield TermEntry(())  # Assumed to be a title row.
        elif not (header and cells == rows[start][1]):  # Concatenated lists repeat their header.
            yield parse_entry(cells, columns, line, status_map)


def _find_header(rows: Sequence[_Row], languages: LanguagePair) -> tuple[int, list[TermColumn]] | None:
    """Return the header's row index and columns, or None. Title rows may precede it."""
    is_below_terms = False
    for index, (_, cells) in enumerate(rows[:_MAX_TITLE_ROWS]):
        sample = [row for _, row in rows[index + 1 : index + _SAMPLE_ROWS] if row != cells]
        columns = parse_header(cells, languages, sample)
        # Further down in a list without a header, "it, es" is a pair of terms.
        if columns and (not is_below_terms or languages == _ANY_LANGUAGES or has_language_column(columns, languages)):
            return index, columns
        is_below_terms = is_below_terms or _count_filled_cells(cells) > 1
    return None


def _count_filled_cells(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _parse_text_rows(text: str, languages: LanguagePair) -> list[_Row]:
    def score_separator(separator: str) -> tuple[bool, int]:
        try:
            sample = list(islice(_iter_csv_rows(text, separator, strict=False), _SAMPLE_ROWS))
        except InputError:
            return False, 0
        return bool(_find_header(sample, languages)), sum(_count_filled_cells(cells) > 1 for _, cells in sample)

    separator = max(_SEPARATORS, key=score_separator)
    try:
        return _strip_empty_columns(list(_iter_csv_rows(text, separator, strict=True)))
    except InputError:
        if separator != "\t":
            raise
    # Tab-separated glossaries are mostly written by hand, with literal quotation marks.
    return _strip_empty_columns(list(_iter_csv_rows(text, separator, strict=True, quote=None)))


def _iter_csv_rows(text: str, separator: str, *, strict: bool, quote: str | None = '"') -> Iterator[_Row]:
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        quotechar=quote,
        quoting=csv.QUOTE_MINIMAL if quote else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    line = 1
    try:
        for cells in reader:
            filled_count = _count_filled_cells(cells)
            if filled_count > 1 or (filled_count and not cells[0].startswith(("# ", "sep="))):
                yield line, [unescape_cell(cell) for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"a quoted cell does not end as it should ({error})", line) from error


def _strip_empty_columns(rows: list[_Row]) -> list[_Row]:
    """Return `rows` without their leading empty columns."""
    starts = (next(i for i, cell in enumerate(cells) if cell.strip()) for _, cells in rows)
    first_column = min(starts, default=0)
    return [(line, cells[first_column:]) for line, cells in rows] if first_column else rows


def _read_sheets(path: Path, limit: int | None = None) -> dict[str, list[_Row]]:
    """Return the non-blank rows of each sheet that has any, up to `limit` rows per sheet."""
    with open_workbook(read_file(path)) as workbook:
        sheets = {
            title: list(islice((row for row in workbook.iter_rows(part) if _count_filled_cells(row[1])), limit))
            for part, title in workbook.sheet_titles.items()
        }
    return {title: _strip_empty_columns(rows) for title, rows in sheets.items() if rows}
