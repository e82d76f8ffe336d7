"""`caesura study`: from a study's definition to its merged table."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from app.cli.common import PATH, get_store_path, json_option, open_store, print_result, replace_option, show_progress
from app.cli.setting_options import add_setting_options, apply_given_options
from app.research.measures.parameters import DEFAULT_PARAMETERS
from app.research.package_file import PackageKind, read_package_file
from app.research.studies import merging, package_builder
from app.research.studies.assignment import assign_group, assign_texts, describe_imbalance
from app.research.studies.definition import validate_study
from app.research.studies.log_project import import_study_logs
from app.research.studies.package import read_study_package
from app.research.studies.participation import Participation
from app.research.studies.result_file import format_result_preview
from app.research.studies.review_project import import_for_review
from app.research.studies.study_file import create_default_study, read_study, write_study
from app.research.studies.thresholds import read_thresholds
from tm.errors import CaesuraError, add_path_to_errors

_yes_option = click.option("--yes", is_flag=True, help="Confirm it; it cannot be undone.")


@click.group("study")
def study() -> None:
    """Design a post-editing study, write its packages, and merge what comes back."""


@study.command("new")
@click.argument("file", type=PATH)
@click.option("--project", required=True, help="Your project with the texts, memories and engine.")
@replace_option
def create_study(file: Path, project: str) -> None:
    """Write a definition to start from."""
    write_study(file, create_default_study(open_store(), project))
    click.echo(f"Wrote {file}")


@study.command("plan")
@click.argument("file", type=PATH)
@json_option
def print_plan(file: Path, as_json: bool) -> None:
    """Check a definition, and list who gets which text in which conditions."""
    definition = read_study(file)
    with add_path_to_errors(file):
        validate_study(definition)
    for code in definition.participants:
        for position, turn in enumerate(assign_texts(definition, code), 1):
            names, text = [condition.name for condition in turn.cycle], turn.text
            record = {
                "participant": code,
                "group": assign_group(definition, code) + 1,
                "order": position,
                "text": text.name,
                "practice": text.practice,
                "conditions": names,
            }
            print_result(record, as_json, f"{code}  {position}. {text.name}: {', '.join(names)}")
    if warning := describe_imbalance(definition):
        click.echo(warning, err=True)


@study.command("pack")
@click.argument("file", type=PATH)
@click.option("--out", type=PATH, required=True, help="The study's folder.")
@replace_option
@json_option
def pack_study(file: Path, out: Path, as_json: bool) -> None:
    """Freeze the suggestions, and write the key and a package per participant."""
    with show_progress("Freezing suggestions") as progress:
        result = package_builder.pack_study(open_store(), file, out, progress)
    record = {"packages": list(map(str, result.packages)), "starts": result.starts}
    print_result(record, as_json, str(result))


@study.command("merge")
@click.argument("directory", type=PATH, metavar="FOLDER")
@click.argument("returned", type=PATH, nargs=-1)
@add_setting_options(DEFAULT_PARAMETERS, is_saved=True)
@replace_option
@json_option
def merge_results(directory: Path, returned: Sequence[Path], as_json: bool, **thresholds: Any) -> None:
    """Add returned files to a study's folder, and write its tables and report."""
    parameters = apply_given_options(read_thresholds(directory), thresholds)
    with show_progress("Merging") as progress:
        result = merging.merge_results(open_store(), directory, returned, parameters, progress)
    conditions = [
        {
            "condition": row.condition, "words_per_hour": row.words_per_hour, "error_score": row.error_score,
            "reviewed_words": row.reviewed_words, "effect": row.effect and asdict(row.effect),
        }
        for row in result.conditions
    ]  # fmt: skip
    record = {
        "results": str(result.results), "participants": result.participants, "unfinished": result.unfinished,
        "missing": result.missing, "rows": result.rows, "conditions": conditions, "remark": result.remark,
    }  # fmt: skip
    print_result(record, as_json, str(result))


@study.command("review")
@click.argument("directory", type=PATH, metavar="FOLDER")
@click.option("--project", default="", help="A name for it, the first time.")
@json_option
def create_review(directory: Path, project: str, as_json: bool) -> None:
    """Put the merged translations into a project, to mark their errors blind."""
    with show_progress("Gathering the translations") as progress:
        result = import_for_review(open_store(), directory, project, progress)
    text = f"{result}\nReview them there, and merge again for the error score by condition."
    print_result({"project": result.project.name, "added": result.added}, as_json, text)


@study.command("replay")
@click.argument("directory", type=PATH, metavar="FOLDER")
@click.argument("participants", nargs=-1)
@json_option
def import_logs_for_replay(directory: Path, participants: Sequence[str], as_json: bool) -> None:
    """Put the merged logs, or those of PARTICIPANTS, into a project for replay, graphs and word links."""
    with show_progress("Importing") as progress:
        result = import_study_logs(open_store(), directory, participants, progress)
    text = f"{result}\nOpen it and choose Research › Replay, or name it in `caesura log` commands."
    print_result({"project": result.project.name, "participants": result.participants}, as_json, text)


@study.command("erase")
@click.argument("directory", type=PATH, metavar="FOLDER")
@click.argument("participant")
@add_setting_options(DEFAULT_PARAMETERS, is_saved=True)
@_yes_option
def erase_participant(directory: Path, participant: str, yes: bool, **thresholds: Any) -> None:
    """Delete one participant's data from a study's folder, and from its review."""
    if not yes:
        raise CaesuraError(f"This deletes all data of {participant} for good; add --yes.")
    parameters = apply_given_options(read_thresholds(directory), thresholds)
    with show_progress("Merging") as progress:
        result = merging.erase_participant(open_store(), directory, participant, parameters, progress)
    click.echo(f"Erased {participant}.\n{result}")


@study.command("show")
@click.argument("returned", type=PATH)
def show_result_file(returned: Path) -> None:
    """Print what a file for the researcher holds."""
    with add_path_to_errors(returned):
        click.echo(format_result_preview(read_package_file(returned, PackageKind.STUDY_RESULT)))


@study.command("withdraw")
@click.argument("package", type=PATH)
@_yes_option
def withdraw_participant(package: Path, yes: bool) -> None:
    """As a participant, erase all that a study has recorded on this computer."""
    participation = Participation(read_study_package(package), get_store_path().absolute().parent)
    if not participation.directory.exists():
        raise CaesuraError("Nothing has been recorded here for this package.")
    if not yes:
        raise CaesuraError("This erases your work in the study for good; add --yes.")
    participation.withdraw_consent()
    click.echo("Erased. If you have sent a file, ask the researcher to erase it too.")
