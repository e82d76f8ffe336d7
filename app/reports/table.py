"""Results as titled tables, for the terminal, the window, HTML pages and CSV files."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from tm.outputs import output_transaction
lazy from app.reports.html import render_page, write_page
lazy from tm.exchange.tables import write_table

SHARE, COUNT, P_VALUE = ".1%", ",d", "p"


class Column(NamedTuple):
    key: str  # In JSON and CSV.
    label: str = ""  # Without one, it is only in JSON and CSV.
    form: str = ""  # The format specification for numbers.
    always_shown: bool = False  # Otherwise it is hidden if all its cells are empty.

    def format_cell(self, value: object) -> str:
        if value is None:
            return "–"
        if isinstance(value, bool):
            return "yes" if value else "no"
        if self.form == P_VALUE and isinstance(value, float):
            return "< 0.001" if value < 0.001 else f"{value:.3f}"
        return format(value, self.form)


@dataclass(frozen=True, slots=True)
class Table:
    key: str
    title: str  # Without one, it is raw data that is only saved.
    columns: Sequence[Column]
    rows: Sequence[Sequence[Any]]
    note: str = ""

    @property
    def keys(self) -> list[str]:
        return [column.key for column in self.columns]

    def iter_records(self) -> Iterator[dict[str, Any]]:
        keys = self.keys
        return (dict(zip(keys, row, strict=True)) for row in self.rows)

    def shown(self) -> list[tuple[Column, list[str]]]:
        """Return each labelled, non-empty column with its formatted cells."""
        return [
            (column, [column.format_cell(cell) for cell in cells])
            for column, cells in zip(self.columns, zip(*self.rows, strict=True), strict=True)
            if column.label and (column.always_shown or any(cell not in (None, "") for cell in cells))
        ]

    def to_text(self) -> str:
        padded_columns = []
        for column, cells in self.shown():
            texts = [replace_control_characters(cell) for cell in (column.label, *cells)]
            pad = str.rjust if column.form else str.ljust
            padded_columns.append([pad(cell, max(map(len, texts))) for cell in texts])
        lines = ("  ".join(cells).rstrip() for cells in zip(*padded_columns, strict=True))
        return "\n".join(filter(None, (self.title, *lines, self.note)))

    def write_csv(self, path: Path, encoding: str = "utf-8") -> None:
        rows = ([str(cell).lower() if isinstance(cell, bool) else cell for cell in row] for row in self.rows)
        write_table(path, self.keys, rows, encoding=encoding)


@dataclass(frozen=True, slots=True)
class TableReport:
    title: str
    notes: Sequence[str]
    tables: Sequence[Table]

    @property
    def summaries(self) -> list[Table]:
        return [table for table in self.tables if table.title and table.rows]

    def to_text(self) -> str:
        head = "\n".join(map(replace_control_characters, (self.title, *self.notes)))
        return "\n\n".join((head, *(table.to_text() for table in self.summaries)))

    def to_html(self) -> str:
        """Return the report as HTML without colours, for display in the window."""
        return render_page("findings-body.html", findings=self)

    def list_output_paths(self, directory: Path) -> list[Path]:
        """Return the paths that `save` writes: the page, then each table that has rows."""
        return [directory / "report.html", *(directory / f"{t.key}.csv" for t in self.tables if t.rows)]

    def save(self, directory: Path, identity: str = "") -> Path:
        """Write a CSV file for each table, and a page, whose path is returned."""
        page, *paths = self.list_output_paths(directory)
        with output_transaction(identity):
            for path, table in zip(paths, (t for t in self.tables if t.rows), strict=True):
                table.write_csv(path)
            write_page(page, "findings.html", findings=self)
        return page


def replace_control_characters(text: str) -> str:
    return "".join(" " if unicodedata.category(char) == "Cc" else char for char in text)
