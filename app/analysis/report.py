"""Writing an analysis as CSV or HTML, to attach to a quote or an invoice."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

from app.analysis.model import Analysis, AnalysisLine, Weights
from app.analysis.pricing import NO_RATES, Rates
from app.reports.table import Column, Table
from tm.progress import Progress, ignore_progress
from tm.text.plurals import format_count
lazy from app.reports.html import write_page

HEADINGS = ("Band", "Segments", "Words", "Characters", "Share", "Weight", "Weighted words", "Amount")
_COLUMNS = tuple(Column(label, label, ">" if index else "", always_shown=True) for index, label in enumerate(HEADINGS))
_EDIT_KEYS = ("number", "document", "words", "origin", "relative_edit_distance", "band", "unrecorded")


def line_to_record(line: AnalysisLine, rates: Rates) -> dict[str, object]:
    """Return `line` as a record for JSON and CSV output. The amount is text, so that it stays exact."""
    price = {} if line.amount is None else {"amount": f"{line.amount:f}", "currency": rates.currency}
    return {
        "band": line.name,
        "segments": line.count.segments,
        "words": line.count.words,
        "characters": line.count.characters,
        "weight": line.weight,
        "weighted_words": line.weighted_words,
        **price,
    }


def format_rows(lines: list[AnalysisLine], rates: Rates) -> Iterator[tuple[str, ...]]:
    """Yield each line as display cells in the order of `HEADINGS`."""
    total = lines[-1].count.words
    for line in lines:
        count = line.count
        yield (
            line.name.capitalize(),
            *(f"{number:,}" for number in (count.segments, count.words, count.characters)),
            f"{count.words / total:.1%}" if total else "",
            "" if line.weight is None else f"{line.weight}%",
            f"{line.weighted_words:,.2f}",
            "" if line.amount is None else rates.format_amount(line.amount),
        )


def build_table(document: str, lines: list[AnalysisLine], rates: Rates) -> Table:
    columns = _COLUMNS if rates.word_rate else _COLUMNS[:-1]
    return Table("analysis", document, columns, [row[: len(columns)] for row in format_rows(lines, rates)])


def list_notes(analysis: Analysis, weights: Weights, rates: Rates) -> list[str]:
    """Return a sentence each on the project's price and on the segments that an edit distance report lacks."""
    notes, total_line = [], analysis.build_lines(weights, rates=rates)[-1]
    if (total := total_line.amount) is not None:
        notes.append(
            f"{rates.format_amount(total)} in all, at {rates.format_amount(rates.word_rate)} per weighted word."
        )
        if total_line.count.segments and (amount_due := rates.compute_amount_due(total)) > total:
            notes.append(f"The minimum fee applies: {rates.format_amount(amount_due)}.")
    if analysis.unfinished.segments:
        unfinished = format_count(analysis.unfinished.segments, "unfinished segment")
        notes.append(f"Not counted: {unfinished} with {format_count(analysis.unfinished.words, 'word')}.")
    if unrecorded_count := sum(edit.is_unrecorded for edit in analysis.edits):
        notes.append(
            f"Counted by match score: {format_count(unrecorded_count, 'segment')} with no recorded starting text."
        )
    return notes


def write_segment_edits(path: Path, analysis: Analysis, progress: Progress = ignore_progress) -> None:
    """Write a CSV row for each segment that the edit distance report counts, without any text."""
    rows = [
        (
            e.number,
            e.document,
            e.words,
            e.origin.value,
            e.distance and round(e.distance, 4),
            str(e.category),
            e.is_unrecorded,
        )
        for e in analysis.edits
    ]
    Table("edits", "", list(map(Column, _EDIT_KEYS)), rows).write_csv(path, encoding="utf-8-sig")


def write_csv(path: Path, analysis: Analysis, weights: Weights, rates: Rates = NO_RATES) -> None:
    """Write the project's lines (empty `document`), then each document's if there are several."""
    records = [
        {"document": document, **line_to_record(line, rates)}
        for document, lines in _iter_tables(analysis, weights, rates)
        for line in lines
    ]
    if (total := analysis.build_lines(weights, rates=rates)[-1].amount) is not None and rates.minimum_fee:
        amount_due = {
            "document": "",
            "band": "amount due",
            "amount": f"{rates.compute_amount_due(total):f}",
            "currency": rates.currency,
        }
        records.append(dict.fromkeys(records[0]) | amount_due)
    rows = [tuple(record.values()) for record in records]
    Table("analysis", "", list(map(Column, records[0])), rows).write_csv(path, encoding="utf-8-sig")


def write_html(path: Path, analysis: Analysis, weights: Weights, rates: Rates = NO_RATES) -> None:
    tables = [build_table(document, lines, rates) for document, lines in _iter_tables(analysis, weights, rates)]
    notes = list_notes(analysis, weights, rates)
    write_page(path, "analysis.html", analysis=analysis, tables=tables, notes=notes, day=date.today())


def _iter_tables(analysis: Analysis, weights: Weights, rates: Rates) -> Iterator[tuple[str, list[AnalysisLine]]]:
    yield "", analysis.build_lines(weights, rates=rates)
    if len(analysis.documents) > 1:
        for name, counts in analysis.documents:
            yield name, analysis.build_lines(weights, counts, rates)
