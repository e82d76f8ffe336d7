"""`caesura log`: exporting, importing, checking, measuring and erasing a project's log."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from app.cli.common import PATH, json_option, open_store, print_result, replace_option, show_progress
from app.cli.inputlog import merge_idfx_files
from app.cli.progression import export_graph, print_recordings
from app.cli.setting_options import Command, add_setting_options
from app.cli.word_links import links_group
from app.projects.catalog import get_project
from app.research.gaze.fixation_rule import FixationRule
from app.research.interchange.exporter import DamagedLogError, export_log
from app.research.interchange.options import LogExportOptions, LogFormat
from app.research.measures.parameters import DEFAULT_PARAMETERS, MeasureParameters
from app.research.measures.tables import LEVELS, MAIN_COLUMNS, build_measure_table, format_cell
from app.research.productivity.speed import (
    DEFAULT_CUTOFFS,
    Cutoffs,
    Speed,
    compute_speed_by_condition,
    require_finished,
)
from app.research.tprdb.parameters import DEFAULT_TPRDB_PARAMETERS, TprdbParameters, UnitBreak
from app.research.words.deletion_rule import DeletionRule
from tm.errors import CaesuraError
from tm.outputs import write_output
from tm.records.project import ProjectSettings
from tm.store.database import Store
from tm.store.output_identity import get_output_identity
from tm.text.languages import LanguagePair, normalise_tag
lazy from app.cli.settings import show_or_update_settings
lazy from app.projects.settings import update_settings
lazy from app.research.interchange.importer import import_logs
lazy from app.research.log.maintenance import erase_project_log, format_verification, list_gap_segments, verify_log
lazy from app.research.measures.selection import ActivitySelection, load_selected_activities
lazy from app.research.productivity.report import read_project_review, render_report
lazy from app.research.threshold.estimation import apply_threshold, estimate_user_threshold
lazy from app.suggestions.calibration import CalibrationSettings


def _add_selection_options(command: Command) -> Command:
    command = click.option("--participant", default="", help="Only this participant code.")(command)
    help = "Add your own work in all projects of the same language pair."
    return click.option("--all-projects", is_flag=True, help=help)(command)


def _open_project(name: str) -> tuple[Store, int]:
    store = open_store()
    return store, get_project(store, name).id


@click.group("log")
def log() -> None:
    """Export, import, check and measure the keystroke log."""


log.add_command(links_group)
log.add_command(print_recordings)
log.add_command(export_graph)
log.add_command(merge_idfx_files)


@log.command("export")
@click.argument("project")
@click.option(
    "--format",
    "format_",
    required=True,
    type=click.Choice([log_format.value for log_format in LogFormat], case_sensitive=False),
)
@click.option("--out", "output_directory", required=True, type=PATH, help="The folder to write to.")
@click.option("--mask", is_flag=True, help="Hide all text and shift dates; keep durations, lengths and key classes.")
@click.option("--despite-faults", is_flag=True, help="Export a damaged log as it is.")
@add_setting_options(DEFAULT_PARAMETERS)
@add_setting_options(DEFAULT_TPRDB_PARAMETERS)
@replace_option
@json_option
def export_project_log(
    project: str,
    format_: str,
    output_directory: Path,
    mask: bool,
    despite_faults: bool,
    unit_break: UnitBreak,
    deletions: DeletionRule,
    fixations: FixationRule,
    as_json: bool,
    **thresholds: Any,
) -> None:
    """Write the log and its measures, under participant codes."""
    tprdb = TprdbParameters(unit_break, deletions, fixations)
    options = LogExportOptions(LogFormat(format_), MeasureParameters(**thresholds), mask, despite_faults, tprdb)
    try:
        with show_progress("Exporting") as progress:
            result = export_log(*_open_project(project), output_directory, options, progress)
    except DamagedLogError as error:
        hint = "`log verify` says where, and --despite-faults exports it as it is"
        raise CaesuraError(f"{str(error).removesuffix('.')}; {hint}.") from error
    print_result({"files": list(map(str, result.files)), "faulty": result.replay_error_count}, as_json, str(result))


@log.command("verify")
@click.argument("project")
@json_option
def verify_project_log(project: str, as_json: bool) -> None:
    """Check that replaying each segment's changes gives its text. Gaps are only listed."""
    result = verify_log(*_open_project(project))
    record = {
        "segments": result.segment_count,
        "exact": not result.errors,
        "faults": result.errors,
        "gaps": list_gap_segments(result),
    }
    print_result(record, as_json, "\n".join(format_verification(result)))
    if result.errors:
        raise CaesuraError(f"The log of “{project}” does not replay exactly.")


@log.command("erase")
@click.argument("project")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def erase_log(project: str, yes: bool) -> None:
    """Erase a project's log for good. Its translations stay."""
    store, project_id = _open_project(project)
    if not yes:
        click.confirm(f"Erase every recording of “{project}” for good?", abort=True, err=True)
    erase_project_log(store, project_id)
    click.echo(f"Erased the log of “{project}”.")


@log.command("import")
@click.argument("files", nargs=-1, required=True, type=PATH)
@click.option("--project", required=True, help="The project to add to; it is made if it is new.")
@click.option("--participant", default="", help="The code to use, in place of the files' own.")
@click.option("--source-lang", default="", help="In place of the files' own.")
@click.option("--target-lang", default="", help="In place of the files' own.")
@json_option
def import_log_files(
    files: Sequence[Path], project: str, participant: str, source_lang: str, target_lang: str, as_json: bool
) -> None:
    """Read Caesura's JSON Lines, Translog-II XML, PET results or Qualitivity XML."""
    languages = LanguagePair(normalise_tag(source_lang), normalise_tag(target_lang))
    with show_progress("Importing") as progress:
        _, logs = import_logs(open_store(), files, project, languages, participant, progress)
    for imported in logs:
        record = {
            "file": imported.file, "participants": imported.participants, "segments": imported.segments,
            "events": imported.events, "faulty": imported.mismatch_count, "duplicate": imported.duplicate,
        }  # fmt: skip
        print_result(record, as_json, str(imported))


@log.command("measures")
@click.argument("project")
@click.option("--by", "level", type=click.Choice(list(LEVELS)), default="segments", show_default=True)
@add_setting_options(DEFAULT_PARAMETERS)
@json_option
def print_measures(project: str, level: str, as_json: bool, **thresholds: Any) -> None:
    """Print one table of measures. --json gives all of its columns."""
    with show_progress("Measuring") as progress:
        table = build_measure_table(*_open_project(project), level, MeasureParameters(**thresholds), progress)
    columns = [name for name in table.keys if name in MAIN_COLUMNS]
    if not as_json:
        click.echo(f"# {table.note}\n" + "\t".join(columns))
    for row in table.iter_records():
        print_result(row, as_json, "\t".join(format_cell(row[name]) for name in columns))


@log.command("report")
@click.argument("project")
@click.option("--out", "file", type=PATH, help="Write the whole report, with plots, as HTML.")
@_add_selection_options
@add_setting_options(DEFAULT_CUTOFFS)
@click.option("--count-away", is_flag=True, help="Count time in other programs.")
@replace_option
@json_option
def report_productivity(
    project: str,
    file: Path | None,
    participant: str,
    all_projects: bool,
    count_away: bool,
    as_json: bool,
    **minutes: int,
) -> None:
    """Words per hour from scratch, with MT and in each match band."""
    store, project_id = _open_project(project)
    selection = ActivitySelection(project_id, participant, all_projects, MeasureParameters(count_away=count_away))
    with show_progress("Measuring") as progress:
        activities = load_selected_activities(store, selection, progress)
    rows = compute_speed_by_condition(require_finished(activities), Cutoffs(**minutes))
    if file:
        identity = get_output_identity(store, "projects", project_id, "productivity", participant, all_projects)
        with show_progress("Reporting") as progress, write_output(file, identity) as temp_path:
            review = read_project_review(store, project_id)
            page = render_report(
                activities, Cutoffs(**minutes), progress=progress, review=review, counts_away=count_away
            )
            temp_path.write_text(page, "utf-8")
    for row in rows:
        speed = row.all_visits
        record = {
            "condition": row.condition, "all_visits": _speed_to_record(speed),
            "first_visit": _speed_to_record(row.first_visit), "unedited_segments": row.unedited_segments,
            "unedited_words": row.unedited_words,
        }  # fmt: skip
        text = f"{row.condition}: {speed.words_per_hour or 0:,.0f} words an hour"
        if speed.gain is not None:
            text += f", gain {speed.gain:+.0f}%, time saved {speed.time_saved:.0f}%"
        if not speed.segments:
            text = f"{row.condition}: only outliers"
        print_result(record, as_json, f"{text} (segments: {speed.segments:,}, outliers: {speed.outliers:,})")


@log.command("threshold")
@click.argument("project")
@click.option("--set", "adopt", is_flag=True, help="Make it the project's MT threshold.")
@_add_selection_options
@json_option
def estimate_mt_threshold(project: str, adopt: bool, participant: str, all_projects: bool, as_json: bool) -> None:
    """Estimate the match score at which you fix a match as fast as MT."""
    store, project_id = _open_project(project)
    with show_progress("Estimating") as progress:
        estimate = estimate_user_threshold(store, ActivitySelection(project_id, participant, all_projects), progress)
    text = f"{estimate} {estimate.caveat}".strip()
    if adopt:
        if estimate.suggested is None:
            raise CaesuraError(f"The threshold is unchanged ({estimate.finding}).")
        suggested = estimate.suggested
        update_settings(store, ProjectSettings, project_id, lambda settings: apply_threshold(settings, suggested))
        text += f" The threshold is now {estimate.suggested}."
    record = {
        "finding": estimate.finding, "matches": estimate.match_count, "machine": estimate.mt_count,
        "observed": estimate.observed, "crossover": estimate.crossover, "lower": estimate.lower,
        "upper": estimate.upper, "suggested": estimate.suggested, "overlapping": estimate.overlapping,
    }  # fmt: skip
    print_result(record, as_json, text)


@log.command("calibrate")
@click.argument("project")
@click.argument("segments", required=False, type=click.IntRange(min=0))
@json_option
def calibrate_prefill(project: str, segments: int | None, as_json: bool) -> None:
    """Randomise the prefill of the next SEGMENTS empty segments; 0 stops."""
    store, project_id = _open_project(project)
    assignments = [] if segments is None else [f"remaining={segments}"]
    show_or_update_settings(store, CalibrationSettings, project_id, assignments, as_json)


def _speed_to_record(speed: Speed) -> dict[str, object]:
    return {
        "segments": speed.segments, "words": speed.words, "time": speed.time, "outliers": speed.outliers,
        "gain": speed.gain, "time_saved": speed.time_saved, "words_per_hour": speed.words_per_hour,
    }  # fmt: skip
