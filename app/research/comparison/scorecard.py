"""A weighted scorecard for choosing among systems (Lubrina 2015), kept as a CSV file."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from app.reports.table import SHARE, Column, Table, TableReport
from app.research.corpus import parse_number, unify_labels
from resources import ROOT
from tm.decoding import read_text
from tm.errors import CaesuraError, InputError, add_path_to_errors
from tm.exchange.tables import unescape_cell, write_table

HEADER = ("group", "criterion", "weight", "maximum")
TEMPLATE = ROOT / "judging" / "scorecard.csv"

_MAX_HEADER_SEARCH_ROWS = 20
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_ERROR_RATES = ("TER", "WER", "PER")


@dataclass(frozen=True, slots=True)
class Criterion:
    group: str
    name: str
    weight: float
    maximum: float | None  # If None, the best system's score is used.
    scores: tuple[float | None, ...]  # In the order of the systems.


@dataclass(frozen=True, slots=True)
class Scorecard:
    systems: tuple[str, ...]
    criteria: tuple[Criterion, ...]

    def to_rows(self) -> list[list[object]]:
        return [[c.group, c.name, c.weight, c.maximum, *c.scores] for c in self.criteria]


def read_scorecard(path: Path, encoding: str = "") -> Scorecard:
    with add_path_to_errors(path):
        text = read_text(path, encoding)
        for separator in ",;\t|":
            rows = _read_rows(text, separator)
            for _, (_, cells) in zip(range(_MAX_HEADER_SEARCH_ROWS), rows, strict=False):
                if {"criterion", "weight"} <= {cell.lower() for cell in cells}:
                    body = list(rows)
                    if separator == ";":
                        _reject_ambiguous_numbers(body)
                    return parse_scorecard(cells, body)
        raise InputError("it has no row with the headings “criterion” and “weight”")


def _reject_ambiguous_numbers(rows: Sequence[tuple[int, Sequence[str]]]) -> None:
    """Reject cells like 1.000: locales that use semicolons may group thousands with a point."""
    for line, cells in rows:
        for cell in filter(_THOUSANDS.fullmatch, cells):
            cause = f"“{cell}” could be thousands or decimals"
            raise InputError(f"{cause}, so write it without a point or with a decimal comma", line)


def parse_scorecard(header: Sequence[str], rows: Sequence[tuple[int, Sequence[str]]]) -> Scorecard:
    """Parse (line number, cells) `rows`. Each heading that is not in `HEADER` names a system."""
    keys = [cell.lower() if cell.lower() in HEADER else cell for cell in header]
    if duplicate := next((key for key in keys if key and keys.count(key) > 1), None):
        raise InputError(f"two columns are headed “{duplicate}”")
    systems = tuple(key for key in keys if key and key not in HEADER)
    criteria = []
    for line, cells in rows:
        if not any(cells) or list(cells) == list(header):
            continue
        if any(cell for n, cell in enumerate(cells) if n >= len(keys) or not keys[n]):
            raise InputError("a cell stands in a column without a heading", line)
        row = dict(zip(keys, cells, strict=False))
        name = row.get("criterion", "")
        weight, maximum, *scores = (_parse_cell(row, key, line) for key in (*HEADER[2:], *systems))
        if weight is None or not name:
            raise InputError("a criterion needs a name and a weight", line)
        if any(number and number < 0 for number in (weight, maximum, *scores)):
            raise InputError(f"“{name}” has a negative number", line)
        if maximum is not None and any(score and score > maximum for score in scores):
            raise InputError(f"“{name}” has a score over its maximum of {maximum:g}", line)
        criteria.append(Criterion(row.get("group", ""), name, weight, maximum, tuple(scores)))
    if not criteria:
        raise InputError("the scorecard has no criteria")
    groups = zip(criteria, unify_labels(c.group for c in criteria), strict=True)
    return Scorecard(systems, tuple(replace(c, group=group) for c, group in groups))


def create_blank_scorecard(systems: Sequence[str]) -> Scorecard:
    systems = systems or ("System 1", "System 2")
    blank = (replace(c, scores=(None,) * len(systems)) for c in read_scorecard(TEMPLATE).criteria)
    return Scorecard(tuple(systems), tuple(blank))


def write_scorecard(path: Path, card: Scorecard) -> None:
    rows = ([format_cell(cell) for cell in row] for row in card.to_rows())
    write_table(path, (*HEADER, *card.systems), rows, encoding="utf-8-sig")


def format_cell(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:f}".rstrip("0").rstrip(".")
    return "" if cell is None else str(cell)


def fill_metric_scores(card: Scorecard, comparison: TableReport) -> Scorecard:
    """Fill the empty scores of criteria named after a metric; an error rate gives 100 - score."""
    metric_scores = {
        (row["metric"].lower(), row["system"]): round(
            max(100 - row["score"], 0.0) if row["metric"] in _ERROR_RATES else row["score"], 4
        )
        for row in comparison.tables[0].iter_records()
    }

    def merge_scores(criterion: Criterion) -> Iterator[float | None]:
        for system, score in zip(card.systems, criterion.scores, strict=True):
            yield metric_scores.get((criterion.name.lower(), system)) if score is None else score

    return replace(card, criteria=tuple(replace(c, scores=tuple(merge_scores(c))) for c in card.criteria))


def compute_totals(card: Scorecard) -> Table:
    """Total = sum of weight * score. Normalised = the weighted mean of score / maximum."""
    scored = [c for c in card.criteria if card.systems and None not in c.scores]
    if not scored:
        raise CaesuraError("No criterion has a score for every system yet.")
    groups = list(dict.fromkeys(c.group for c in scored if c.group))
    parts = [(group, [c for c in scored if c.group == group]) for group in groups]
    rows = [
        (group, system, *_sum_scores(criteria, index))
        for group, criteria in [*(parts if len(parts) > 1 else ()), ("All", scored)]
        for index, system in enumerate(card.systems)
    ]
    columns = (
        Column("group", "Group"),
        Column("system", "System"),
        Column("total", "Weighted total", ",.1f"),
        Column("unweighted", "Unweighted", ",.1f"),
        Column("normalised", "Normalised", SHARE),
    )
    excluded_names = ", ".join(c.name for c in card.criteria if None in c.scores)
    note = excluded_names and f"Left out until every system has a score: {excluded_names}."
    return Table("scorecard_totals", "Scorecard", columns, rows, note)


def _parse_cell(row: Mapping[str, str], key: str, line: int) -> float | None:
    try:
        return parse_number(row[key], line) if row.get(key) else None
    except InputError as error:
        raise InputError(f"under “{key}”, {error.cause}", line) from error


def _sum_scores(criteria: Sequence[Criterion], index: int) -> tuple[float, float, float | None]:
    total = unweighted = normalised = 0.0
    for criterion in criteria:
        scores = [score or 0.0 for score in criterion.scores]
        total += criterion.weight * scores[index]
        unweighted += scores[index]
        normalised += criterion.weight * scores[index] / (criterion.maximum or max(scores) or 1)
    total_weight = sum(criterion.weight for criterion in criteria)
    return total, unweighted, normalised / total_weight if total_weight else None


def _read_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, [unescape_cell(cell.strip()) for cell in cells]
    except csv.Error as error:
        raise InputError("it cannot be read as a table", reader.line_num) from error
