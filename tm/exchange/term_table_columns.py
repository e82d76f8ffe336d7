"""Classification of a term table's columns, and parsing of a row into an entry."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from tm.errors import InputError, LanguagesNeededError
from tm.exchange.term_status import StatusMap, combine_statuses, find_status, parse_status
from tm.exchange.term_table_details import DetailPath, build_details, parse_detail_heading
from tm.exchange.term_table_languages import AMBIGUOUS_CODES, IDENTIFIER_CODES, ColumnKind, classify_column
from tm.exchange.term_table_words import (
    ROLE_BY_HEADING,
    ColumnRole,
    normalise_words,
    parse_boolean,
    parse_language_name,
)
from tm.records.term import Term, TermEntry, TermStatus, normalise_term
from tm.records.term_detail import IDENTIFIER, TermDetail
from tm.text.languages import LanguagePair, compare_languages

_TERM_ROLES = (ColumnRole.SOURCE, ColumnRole.TARGET, ColumnRole.TERM)
_MAX_HEADING_LENGTH = 60
_ROLE_BY_KIND = {
    ColumnKind.LANGUAGE: ColumnRole.TERM,
    ColumnKind.IDENTIFIER: ColumnRole.ID,
    ColumnKind.AMBIGUOUS: ColumnRole.AMBIGUOUS,
}


@dataclass(frozen=True, slots=True)
class TermColumn:
    role: ColumnRole
    language: str = ""
    heading: str = ""
    term_index: int | None = None  # The column of the term that a status or note belongs to.
    detail_path: DetailPath | None = None


def parse_header(
    cells: Sequence[str], languages: LanguagePair, rows: Sequence[Sequence[str]]
) -> list[TermColumn] | None:
    """Return the columns that `cells` name above the data `rows`, or None if it is no header."""
    columns = [_parse_heading(cell) for cell in cells]
    for index, cell in enumerate(cells):
        if (code := normalise_words(cell)) in AMBIGUOUS_CODES and not columns[index].detail_path:
            role = _ROLE_BY_KIND[classify_column(index, cells, rows, languages)]
            columns[index] = TermColumn(role, "" if role is ColumnRole.ID else code, cell.strip())
    # Beside a column of terms, an ambiguous column makes a header, for `check_headings` to reject.
    is_ambiguous_header = {ColumnRole.AMBIGUOUS, ColumnRole.TERM} <= {column.role for column in columns}
    return columns if is_ambiguous_header or is_header(columns) else None


def build_default_columns(width: int) -> list[TermColumn]:
    """Return the columns of a table without a header: source, target, then notes."""
    return [TermColumn(ColumnRole.SOURCE), TermColumn(ColumnRole.TARGET), *[TermColumn(ColumnRole.OTHER)] * (width - 2)]


def has_language_column(columns: Sequence[TermColumn], languages: LanguagePair) -> bool:
    """Return whether `columns` include a term column for either of `languages`."""
    return any(
        not column.language or _is_requested_language(column.language, languages)
        for column in columns
        if column.role in (*_TERM_ROLES, ColumnRole.AMBIGUOUS)
    )


def check_headings(columns: Sequence[TermColumn], line: int) -> None:
    """Raise InputError if a heading on `line` may or may not name a language."""
    for column in columns:
        if column.role is ColumnRole.AMBIGUOUS:
            code = column.language
            alternative = "Entry ID" if code in IDENTIFIER_CODES else "Note"
            raise InputError(
                f"the column “{column.heading}” may or may not hold {AMBIGUOUS_CODES[code]} terms; "
                f"rename it to “{code} term” if it does, or else to “{alternative}”",
                line,
            )


def resolve_columns(columns: Sequence[TermColumn], languages: LanguagePair) -> list[TermColumn]:
    """Return `columns` with a language for each term, and a term column for each status."""
    header_languages = {c.language for c in columns if c.role in _TERM_ROLES and c.language}
    # Beside two languages, a bare "Source" says where a term was found.
    if len(header_languages) > 1:
        columns = [
            TermColumn(ColumnRole.OTHER, heading=c.heading) if c.role in _TERM_ROLES and not c.language else c
            for c in columns
        ]
    default_languages = {ColumnRole.SOURCE: languages.source, ColumnRole.TARGET: languages.target}
    columns = [replace(c, language=c.language or default_languages.get(c.role, "")) for c in columns]
    term_indexes = [index for index, column in enumerate(columns) if column.role in _TERM_ROLES]
    if not all(columns[index].language for index in term_indexes):
        raise LanguagesNeededError("it does not say which languages its columns are in")
    # A status column without a language applies to the target term.
    target_indexes = [i for i in term_indexes if columns[i].role is ColumnRole.TARGET]
    target_indexes = target_indexes or [
        i for i in term_indexes if compare_languages(columns[i].language, languages.target)
    ]
    count_role = [c.role for c in columns if not c.language].count
    for index, column in enumerate(columns):
        previous_indexes = [i for i in term_indexes if i < index]
        if column.language and index not in term_indexes:
            language_indexes = [i for i in term_indexes if columns[i].language == column.language]
            term_index = max((i for i in language_indexes if i < index), default=min(language_indexes, default=None))
        elif column.role in (ColumnRole.STATUS, ColumnRole.FORBIDDEN):
            term_index = (
                previous_indexes[-1]
                if count_role(column.role) > 1 and previous_indexes
                else (target_indexes or term_indexes)[-1]
            )
        else:
            continue
        columns[index] = replace(column, term_index=term_index)
    return columns


def parse_entry(cells: Sequence[str], columns: Sequence[TermColumn], line: int, status_map: StatusMap) -> TermEntry:
    if any(cell.strip() for cell in cells[len(columns) :]):
        cause = f"this row has more cells than the header's {len(columns)}"
        raise InputError(f"{cause}; put quotes around text that holds the separator", line)
    filled_cells = [(i, c, v.strip()) for i, (c, v) in enumerate(zip(columns, cells, strict=False))]
    filled_cells = [cell for cell in filled_cells if cell[2]]
    terms = {i: Term(c.language, normalise_term(v)) for i, c, v in filled_cells if c.role in _TERM_ROLES}
    notes, identifiers, do_not_translate = [], [], False
    for index, column, value in filled_cells:
        term_index = column.term_index if column.term_index in terms else None
        if column.role is ColumnRole.DO_NOT_TRANSLATE:
            do_not_translate = _parse_do_not_translate(value, terms.values(), line) or do_not_translate
        elif (
            column.role is ColumnRole.STATUS
            and ROLE_BY_HEADING.get(normalise_words(value)) is ColumnRole.DO_NOT_TRANSLATE
        ):
            do_not_translate = True
        elif column.role is ColumnRole.STATUS:
            status = parse_status(value, status_map, line)
            _apply_status(terms, column, status, value, line)
        elif column.role is ColumnRole.FORBIDDEN:
            _apply_forbidden_cell(terms, index, columns, value, line)
        elif column.role is ColumnRole.ID:
            identifiers.append(TermDetail(IDENTIFIER, "", normalise_term(value)))
        elif column.detail_path and column.term_index is not None and term_index is None:
            notes.append(f"{column.detail_path.format_heading(column.language)}: {value}")
        elif column.role is ColumnRole.NOTE and term_index is not None:
            terms[term_index] = terms[term_index]._replace(note=f"{terms[term_index].note}\n{value}".strip())
        elif column.role is ColumnRole.NOTE:
            notes.append(value)
        elif column.role is ColumnRole.OTHER:
            _check_not_status(value, index, line)
            notes.append(f"{column.heading}: {value}" if column.heading else value)
    details = (*identifiers, *_attach_details(terms, cells, columns))
    return TermEntry(tuple(terms.values()), "\n".join(notes), do_not_translate, details=details)


def _attach_details(
    terms: dict[int, Term], cells: Sequence[str], columns: Sequence[TermColumn]
) -> tuple[TermDetail, ...]:
    """Add the TBX fields in `cells` to their `terms`, and return those of the entry."""
    fields: defaultdict[int | None, list[tuple[DetailPath, str]]] = defaultdict(list)
    for column, value in zip(columns, cells, strict=False):
        if column.detail_path:
            fields[column.term_index].append((column.detail_path, value))
    for index, term in terms.items():
        if index in fields:
            terms[index] = term._replace(details=build_details(fields[index]))
    return build_details(fields[None])


def _check_not_status(value: str, index: int, line: int) -> None:
    """Raise InputError if `value`, in the unrecognised column `index`, would forbid a term."""
    if find_status(value) is TermStatus.FORBIDDEN:
        raise InputError(
            f"“{value}” in column {index + 1} looks like a term status; give the column "
            "the heading “Status” if it is one, or else “Note”",
            line,
        )


def _parse_do_not_translate(value: str, terms: Iterable[Term], line: int) -> bool:
    """Parse a "Do not translate" cell, which holds a Boolean, the heading or the term itself."""
    if (is_set := parse_boolean(value)) is not None:
        return is_set
    if ROLE_BY_HEADING.get(normalise_words(value)) is ColumnRole.DO_NOT_TRANSLATE or normalise_term(value) in (
        term.text for term in terms
    ):
        return True
    raise InputError(f"the do-not-translate value “{value}” must be yes or no", line)


def _apply_status(terms: dict[int, Term], column: TermColumn, status: TermStatus, value: str, line: int) -> None:
    """Set `status` on the term of `column`. A column without a language also fits a sole term."""
    index = next(iter(terms)) if len(terms) == 1 and not column.language else column.term_index
    if index is not None and index in terms:
        terms[index] = terms[index]._replace(status=combine_statuses((terms[index].status, status)))
    elif terms and status is not TermStatus.ADMITTED:
        raise InputError(f"the status “{value}” belongs to a term whose cell is empty", line)


def _apply_forbidden_cell(
    terms: dict[int, Term], index: int, columns: Sequence[TermColumn], value: str, line: int
) -> None:
    """Apply a "Forbidden" cell, which holds a Boolean for the row's term or a forbidden term."""
    column, flag = columns[index], parse_boolean(value)
    if flag or find_status(value) is TermStatus.FORBIDDEN:
        _apply_status(terms, column, TermStatus.FORBIDDEN, value, line)
    elif flag is None:
        language = columns[index if column.term_index is None else column.term_index].language
        terms[index] = Term(language, normalise_term(value), TermStatus.FORBIDDEN)


def _parse_heading(cell: str) -> TermColumn:
    heading = cell.strip()
    if detail := parse_detail_heading(heading):
        return TermColumn(ColumnRole.DETAIL, detail[0], detail_path=detail[1])
    words = normalise_words(heading) if len(heading) <= _MAX_HEADING_LENGTH else ""
    has_bracketed_code = heading.lower().endswith(("(id)", "(no)", "(nr)"))
    if words in ROLE_BY_HEADING and not has_bracketed_code:
        return TermColumn(ROLE_BY_HEADING[words], heading=heading)
    if language := parse_language_name(words):
        return TermColumn(ColumnRole.TERM, language)
    pieces = words.split()
    for split_index in range(1, len(pieces)):
        first, last = " ".join(pieces[:split_index]), " ".join(pieces[split_index:])
        if last in IDENTIFIER_CODES and not has_bracketed_code:
            continue  # "Source ID" and "Note no." name no language.
        for role, name in ((ROLE_BY_HEADING.get(first), last), (ROLE_BY_HEADING.get(last), first)):
            language = name if name in AMBIGUOUS_CODES else parse_language_name(name)
            if role and role is not ColumnRole.ID and language:
                return TermColumn(ColumnRole.TERM if role in _TERM_ROLES else role, language)
    return TermColumn(ColumnRole.OTHER, heading=heading)


def is_header(columns: Sequence[TermColumn]) -> bool:
    sides = {column.language or column.role for column in columns if column.role in _TERM_ROLES}
    has_status_column = any(
        column.role in (ColumnRole.STATUS, ColumnRole.FORBIDDEN, ColumnRole.DO_NOT_TRANSLATE) for column in columns
    )
    # A single term column must name its language: "Source, Status" also heads other tables.
    return len(sides) > 1 or (has_status_column and any(c.role is ColumnRole.TERM for c in columns))


def _is_requested_language(language: str, languages: LanguagePair) -> bool:
    return any(compare_languages(language, requested) for requested in (languages.source, languages.target))
