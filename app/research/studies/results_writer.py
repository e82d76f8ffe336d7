"""Writes a study's tables, logs and report.

For large files, a second process reads the results too and writes the logs and the word-level tables. Sending it the
parsed logs would take longer than parsing them again.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from app.research.gaze_tables.tables import GAZE_LEVELS
from app.research.interchange.jsonl import write_jsonl
from app.research.interchange.options import LogExportOptions, LogFormat
from app.research.interchange.tidy_csv import to_csv_cell
from app.research.productivity.report import render_report
from app.research.productivity.speed import filter_finished
from app.research.studies.dictionary import DICTIONARY_HEADER, iter_dictionary_rows
from app.research.studies.file_names import REPORT_FILE_NAME
from app.research.studies.log_project import get_log_file_name
from app.research.studies.participation import LOG_MEMBER
from app.research.studies.tables import TABLE_NAMES, WORD_TABLES, StudyTables
from app.tasks.side_worker import SideWorker
from tm.errors import CaesuraError
from tm.exchange.tables import write_columns, write_table
from tm.progress import Progress, ignore_progress, scale_progress

type _Headers = dict[str, Sequence[str]]  # Of the written tables, by name.

MIN_PARALLEL_BYTES = 500_000  # Of all result files: about 50,000 events.

_OPTIONAL_TABLES = ("errors", "effects", *GAZE_LEVELS)  # Not written if they have no rows.
_WORD_LEVEL_TABLES = (*WORD_TABLES, *GAZE_LEVELS)


def write_results(
    load_tables: Callable[[Progress], StudyTables], paths: Sequence[Path], directory: Path, progress: Progress
) -> StudyTables:
    """Write the results of `load_tables`, which is picklable and reads the files at `paths`, into `directory`."""
    is_long_job = sum(path.stat().st_size for path in paths if path.is_file()) >= MIN_PARALLEL_BYTES
    with SideWorker(is_long_job, __name__) as side_worker:
        wait_for_word_tables = side_worker.submit(
            partial(_load_and_write_word_level, load_tables, directory),
            lambda step_progress: _write_word_level(tables, directory, step_progress),
        )
        tables = load_tables(scale_progress(progress, 0, 3))
        if not tables.results:
            return tables
        names = [name for name in TABLE_NAMES if name not in _WORD_LEVEL_TABLES]
        headers = _write_tables(tables, names, directory, scale_progress(progress, 1, 3))
        _write_report(tables, directory / REPORT_FILE_NAME)
        word_headers, fingerprints = wait_for_word_tables(scale_progress(progress, 2, 3))
    if fingerprints != _list_fingerprints(tables):
        raise CaesuraError("A result file changed during the merge; merge again.")
    write_table(
        directory / "dictionary.csv", DICTIONARY_HEADER, iter_dictionary_rows(tables.key, headers | word_headers)
    )
    return tables


def _load_and_write_word_level(
    load_tables: Callable[[Progress], StudyTables], directory: Path, progress: Progress
) -> tuple[_Headers, list[str]]:
    return _write_word_level(load_tables(progress), directory, progress)


def _write_word_level(tables: StudyTables, directory: Path, progress: Progress) -> tuple[_Headers, list[str]]:
    """Write the logs and the word-level tables. Return those tables' headers and the results' fingerprints."""
    for done, result in enumerate(tables.results):
        progress(done, 2 * len(tables.results))
        write_jsonl(result.log, directory, LogExportOptions(LogFormat.JSONL), ignore_progress)
        (directory / LOG_MEMBER).rename(directory / get_log_file_name(result.participant))
    headers = _write_tables(tables, _WORD_LEVEL_TABLES, directory, scale_progress(progress, 1, 2))
    return headers, _list_fingerprints(tables)


def _write_tables(tables: StudyTables, names: Sequence[str], directory: Path, progress: Progress) -> _Headers:
    headers = {}
    for step, name in enumerate(names):
        header, blocks = tables.stream_table(name, scale_progress(progress, step, len(names)))
        if blocks or name not in _OPTIONAL_TABLES:
            headers[name] = header
            write_columns(directory / f"{name}.csv", header, blocks, convert=to_csv_cell)
    return headers


def _write_report(tables: StudyTables, path: Path) -> None:
    if filter_finished(activities := tables.reported_activities):
        page = render_report(
            activities,
            grouping=tables.grouping,
            review=tables.review,
            model=tables.time_model,
            counts_away=tables.parameters.count_away,
        )
        path.write_text(page, encoding="utf-8")


def _list_fingerprints(tables: StudyTables) -> list[str]:
    return [result.fingerprint for result in tables.results]
