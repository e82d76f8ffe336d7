"""Merges returned files into the study directory, regenerating the results every time."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import override

from app.research.interchange.jsonl import read_jsonl
from app.research.measures.parameters import MeasureParameters
from app.research.package_file import PackageKind, read_package_file
from app.research.productivity.mixed_model import Effect
from app.research.productivity.speed import (
    DEFAULT_CUTOFFS,
    compute_gain_from_log_time,
    compute_speed_by_condition,
)
from app.research.productivity.speed_and_quality import (
    build_assignments,
    compute_outcomes,
)
from app.research.studies.blinding_key import StudyHeader, read_study_header
from app.research.studies.file_names import REPORT_FILE_NAME, RESULT_SUFFIX
from app.research.studies.log_project import get_log_file_name
from app.research.studies.participation import LOG_MEMBER
from app.research.studies.result_file import get_merged_file_path, list_merged_codes, list_merged_paths
from app.research.studies.results_writer import write_results
from app.research.studies.review_project import erase_from_review
from app.research.studies.tables import TABLE_NAMES, StudyTables, load_study_tables
from app.research.studies.thresholds import approve_thresholds_replacement, read_thresholds, write_thresholds
from app.review.scoring import Score
from app.tasks.gc_control import disable_gc
from tm.errors import CaesuraError, InputError, add_path_to_errors
from tm.files import create_temporary_directory, read_file, remove_orphaned_files
from tm.outputs import output_transaction
from tm.progress import Progress, ignore_progress
from tm.store.database import Store
from tm.store.imported_logs import erase_imported_recordings
from tm.text.plurals import format_count

_STAGING_PREFIX = ".merging-"


@dataclass(frozen=True, slots=True)
class ConditionResult:
    condition: str
    words_per_hour: float | None
    error_score: float | None
    reviewed_words: int
    effect: Effect | None = None  # On log time per word. None for the baseline.

    @override
    def __str__(self) -> str:
        speed = self.words_per_hour
        text = f"{self.condition}: " + (f"{speed:,.0f} words an hour" if speed else "only outliers")
        if (effect := self.effect) and not effect.note:
            gain, lower, upper = map(compute_gain_from_log_time, (effect.estimate, effect.upper, effect.lower))
            text += f", modelled gain {gain:+.0f}% (95% interval {lower:+.0f}% to {upper:+.0f}%)"
        if self.error_score is not None:
            word_count = format_count(self.reviewed_words, "reviewed word")
            text += f", error score {self.error_score:,.1f} in {word_count}"
        return text


@dataclass(frozen=True, slots=True)
class StudyMergeResult:
    results: Path
    participants: tuple[str, ...]
    unfinished: tuple[str, ...]
    missing: tuple[str, ...]
    rows: int
    conditions: tuple[ConditionResult, ...]
    remark: str  # Explains a review that has no score yet.

    @override
    def __str__(self) -> str:
        summary = f"Merged {', '.join(self.participants)}: {self.rows:,} rows in {self.results}."
        lines = [summary if self.participants else "No file has been merged."]
        for name, codes in (("Stopped early", self.unfinished), ("Not returned", self.missing)):
            lines += [f"{name}: {', '.join(codes)}."] if codes else []
        return "\n".join(filter(None, [*lines, *map(str, self.conditions), self.remark]))


@disable_gc()
def merge_results(
    store: Store,
    directory: Path,
    paths: Sequence[Path],
    parameters: MeasureParameters | None = None,
    progress: Progress = ignore_progress,
) -> StudyMergeResult:
    """Merge `paths` atomically with the files merged before. `store` may hold their review.

    `parameters` are saved in `directory`. None selects those of the last merge.
    """
    all_paths = [*list_merged_paths(directory, read_study_header(directory).study), *paths]
    parameters = parameters or read_thresholds(directory)
    load_tables = partial(load_study_tables, store, directory, parameters, new_paths=paths)
    with add_path_to_errors(directory), create_temporary_directory(directory) as staging_directory:
        tables = write_results(load_tables, all_paths, staging_directory, progress)
        key, results = tables.key, tables.results
        with approve_thresholds_replacement(directory), output_transaction(f"{key.id}/results") as transaction:
            write_thresholds(directory, parameters)
            for code, path in tables.paths.items():
                if path in paths:
                    transaction.add_file(get_merged_file_path(directory, code)).write_bytes(read_file(path))
            for staged_file in sorted(staging_directory.iterdir()):
                staged_file.replace(transaction.add_file(directory / "results" / staged_file.name))
            for path in _list_result_paths(directory, key):
                transaction.remove_obsolete_file(path)
    return StudyMergeResult(
        directory / "results",
        tuple(result.participant for result in results),
        tuple(result.participant for result in results if not result.finished),
        tuple(code for code in key.study.participants if code not in tables.paths),
        sum(len(result.trials) for result in results),
        tuple(_iter_condition_results(tables)),
        f"Review: {tables.review.summary}" if tables.review and not tables.review.scored else "",
    )


def erase_participant(
    store: Store,
    directory: Path,
    code: str,
    parameters: MeasureParameters | None = None,
    progress: Progress = ignore_progress,
) -> StudyMergeResult:
    """Delete the files of participant `code` from `directory`, and all derived data. Then call `merge_results`."""
    key = read_study_header(directory)
    if code not in list_merged_codes(directory, key.study):
        raise CaesuraError(f"No file from {code} has been merged.")
    parameters = parameters or read_thresholds(directory)  # Before the results, which may hold them, are deleted.
    erase_from_review(store, key, code)
    erase_imported_recordings(store, _read_recording_uuids(get_merged_file_path(directory, code)))
    with add_path_to_errors(directory):
        for path in _list_result_paths(directory, key):
            path.unlink(missing_ok=True)
        for subdirectory in (directory / "results", get_merged_file_path(directory, code).parent):
            remove_orphaned_files(subdirectory)
        get_merged_file_path(directory, code).unlink()
        for copy in directory.rglob(f"*{RESULT_SUFFIX}"):
            with suppress(InputError):
                package_file = read_package_file(copy, PackageKind.STUDY_RESULT)
                if (package_file.id, package_file.participant) == (key.id, code):
                    copy.unlink()
        # Left by a merge that was killed.
        for stale_directory in directory.glob(f"{_STAGING_PREFIX}*"):
            shutil.rmtree(stale_directory)
    return merge_results(store, directory, (), parameters, progress)


def _read_recording_uuids(result_path: Path) -> list[str]:
    """Return no UUIDs for a corrupt result file, which must remain erasable."""
    try:
        log = read_jsonl(read_package_file(result_path, PackageKind.STUDY_RESULT).members[LOG_MEMBER])
    except InputError:
        return []
    return [recording.uuid for recording in log.recordings.values()]


def _list_result_paths(directory: Path, key: StudyHeader) -> list[Path]:
    """Return the path of every file that a merge can write into the results directory."""
    logs = map(get_log_file_name, key.study.participants)
    names = (REPORT_FILE_NAME, "dictionary.csv", *(f"{table}.csv" for table in TABLE_NAMES), *logs)
    return [directory / "results" / name for name in names]


def _iter_condition_results(tables: StudyTables) -> Iterator[ConditionResult]:
    """Yield the figures of the report's first two tables."""
    activities, grouping, review = tables.reported_activities, tables.grouping, tables.review
    assignments = build_assignments(activities, review, DEFAULT_CUTOFFS, grouping) if review else []
    scores = {name: outcome.score for name, outcome in compute_outcomes(assignments)[None].items()}
    effects = {effect.condition: effect for effect in tables.time_model.effects}
    for row in compute_speed_by_condition(activities, DEFAULT_CUTOFFS, grouping.get_condition, grouping.baseline):
        score, speed = scores.get(row.condition, Score(0, {})), row.all_visits.words_per_hour
        yield ConditionResult(row.condition, speed, score.per_thousand(), int(score.words), effects.get(row.condition))
