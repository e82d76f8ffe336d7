"""Writing the TPR-DB tables of each session as tab-separated files."""

import csv
import re
from operator import itemgetter
from pathlib import Path
from typing import override

from app.research.interchange.options import LogExportOptions, ReplayError
from app.research.log.masking_text import mask_string
from app.research.log.model import Log
from app.research.sessions.model import LogSession
from app.research.sessions.offsets import flatten_text
from app.research.tprdb.tables import TABLE_NAMES, TprdbTables
from tm.exchange.tables import unescape_cell, write_columns
from tm.limits import MAX_FILE_BYTES
from tm.progress import Progress, scale_progress


class _MissingValue:
    """The TPR-DB's marker. As a string, it would be escaped like a participant's text."""

    @override
    def __str__(self) -> str:
        return "---"


def _mark_missing_value(cell: object) -> object:
    return _MissingValue() if cell is None else cell


def write_tprdb(log: Log, directory: Path, options: LogExportOptions, progress: Progress) -> None:
    tables = TprdbTables.from_logs([log], options.tprdb, options.mask, scale_progress(progress, 0, 2))
    write_session_tables(tables, directory, scale_progress(progress, 1, 2))


def write_session_tables(tables: TprdbTables, directory: Path, progress: Progress) -> None:
    """Write one file for each session and table, and verify that each KD table replays."""
    for index, words in enumerate(tables.sessions):
        for name in TABLE_NAMES:
            progress(index, len(tables.sessions))
            path, columns = directory / f"{words.session.name}.{name}", tables.build_session_columns(words, name)
            write_columns(path, list(columns), [columns.values()], delimiter="\t", convert=_mark_missing_value)
        _verify_export(directory / f"{words.session.name}.kd", words.session, tables.mask)


def _verify_export(path: Path, session: LogSession, mask: bool) -> None:
    """Replay the written keystrokes on the initial text."""
    csv.field_size_limit(MAX_FILE_BYTES)
    initial, final = (
        re.sub(r"\s", "_", mask_string(text) if mask else text)
        for text in (
            "\n".join(flatten_text(line.initial) for line in session.lines.values()),
            "\n".join(flatten_text(line.final) for line in session.lines.values()),
        )
    )
    # The text on each side of the cursor, so that an edit costs only its distance from the last.
    before: list[str] = []
    after = list(reversed(initial))
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file, delimiter="\t")
        select_cells = itemgetter(*map(next(rows).index, ("Cursor", "Char", "Type")))
        for cursor_cell, text_cell, type_cell in map(select_cells, rows):
            cursor, characters, is_deletion = int(cursor_cell), unescape_cell(text_cell), type_cell.endswith("del")
            after += reversed(before[cursor:])
            del before[cursor:]
            rest = max(len(after) - (cursor - len(before)) - (len(characters) if is_deletion else 0), 0)
            before += reversed(after[rest:])
            del after[rest:], before[cursor:]
            before += "" if is_deletion else characters
    if "".join(before + after[::-1]) != final:
        raise ReplayError(path.name)
