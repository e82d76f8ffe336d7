"""`caesura review`: marked errors, the score, the specification, the rubric and guidelines."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from app.cli.common import PATH, json_option, open_project, open_store, print_result, replace_option
from app.cli.settings import show_or_update_settings
from app.projects.catalog import get_project, get_segment
from app.review import assessment
from app.review.agreement import compute_agreement, load_grader_scores
from app.review.config_files import find_review_config, load_built_in_configs, serialise_config, write_review_config
from app.review.configuration import (
    get_typology,
    grade_project,
    load_grading,
    merge_configs,
    number_directives,
    set_typology,
)
from app.review.guidelines import Guidelines
from app.review.report import export_review, list_mark_rows
from app.review.specification import Specification
from app.review.specification import compute_rubric as build_rubric_rows
from app.review.typology import Typology
from tm.errors import CaesuraError
from tm.outputs import output_transaction
from tm.records.review import ReviewSettings
from tm.records.segment import Side
from tm.store.output_identity import get_output_identity
from tm.text.plurals import format_count
from tm.text.tagged import TaggedText

_project_argument = click.argument("project")
_out_option = click.option("--out", type=PATH, help="Write it as a TOML file, to edit or reuse.")
_add_option = click.option(
    "--add", "added", multiple=True, metavar="NAME_OR_FILE", help="Merge this into the project's."
)
_clear_option = click.option("--clear", is_flag=True, help="Remove the project's first.")


@click.group("review")
def review() -> None:
    """Mark and score errors; keep a specification and guidelines."""


@review.command("mark")
@_project_argument
@click.argument("number", type=int)
@click.argument("error_type", metavar="TYPE")
@click.option("--severity", default="", help="Default: the typology's first.")
@click.option("--text", default="", help="The words to mark. Default: the whole segment.")
@click.option("--occurrence", type=click.IntRange(1), help="Which occurrence, if --text occurs more than once.")
@click.option("--source", "in_source", is_flag=True, help="The words are in the source.")
@click.option("--comment", default="")
@json_option
def mark_error(
    project: str,
    number: int,
    error_type: str,
    severity: str,
    text: str,
    occurrence: int | None,
    in_source: bool,
    comment: str,
    as_json: bool,
) -> None:
    """Mark an error in the segment with this number."""
    store, project_record = open_project(project)
    segment = get_segment(store, project_record.id, number)
    side, full_text = (Side.SOURCE, segment.source) if in_source else (Side.TARGET, segment.target)
    draft = assessment.create_draft_mark(segment, side, *_find_span(full_text, text, occurrence))
    draft = replace(draft, type=error_type, severity=severity, comment=comment)
    mark = assessment.save_mark(store, project_record.id, draft)
    print_result({"id": mark.id}, as_json, f"Marked error {mark.id}: {mark.type}, {mark.severity}.")


def _find_span(full_text: TaggedText, words: str, occurrence: int | None) -> tuple[int, int]:
    if not words:
        return 0, 0
    text, needle = full_text.mask_codes(), TaggedText.parse(words).mask_codes()
    starts = [offset for offset in range(len(text)) if text.startswith(needle, offset)]
    if len(starts) < (occurrence or 1) or (len(starts) > 1 and not occurrence):
        hint = "; say which with --occurrence" if starts and not occurrence else ""
        raise CaesuraError(f"“{words}” occurs {format_count(len(starts), 'time')} in “{full_text}”{hint}.")
    start = starts[(occurrence or 1) - 1]
    return start, start + len(needle)


@review.command("unmark")
@_project_argument
@click.argument("ids", type=int, nargs=-1, required=True, metavar="ID...")
def delete_marks(project: str, ids: Sequence[int]) -> None:
    """Delete marks, by the ids that `errors` prints."""
    store, project_record = open_project(project)
    assessment.delete_error_marks(store, project_record.id, ids)


@review.command("errors")
@_project_argument
@json_option
def list_errors(project: str, as_json: bool) -> None:
    """List the marked errors."""
    store, project_record = open_project(project)
    for row in list_mark_rows(store, project_record.id):
        mark = row.mark
        location = f"segment {row.number}" if row.number else "a removed segment"
        cells = (
            f"{mark.id}\t{location}\t{mark.type}, {mark.severity}",
            f"“{mark.span}”" if mark.span else "",
            "(since changed)" if row.changed else "",
            mark.comment,
        )
        print_result(row.record, as_json, "\t".join(filter(None, cells)))


@review.command("score")
@_project_argument
@click.option("--out", type=PATH, help="Write the whole review as .html, or its errors as .csv.")
@replace_option
@json_option
def print_score(project: str, out: Path | None, as_json: bool) -> None:
    """Print the error score: points per 1,000 source words."""
    store, project_record = open_project(project)
    if out:
        export_review(store, project_record, out)
    result = assessment.get_review(store, project_record.id)
    typology, total = result.typology, result.score
    record: dict[str, object] = {"typology": typology.title, "errors": len(result.live_segment_ids)}
    classes = {cls.name: total.per_thousand(cls.name) for cls in typology.classes}
    figures = {
        "words": int(total.words),
        "points": total.total,
        "score": total.per_thousand(),
        "out_of_100": total.out_of_100 if typology.out_of_100 else None,
        "grade": total.grade(typology) or None,
        "classes": classes,
    }
    lines = [f"{value:8.1f}  {name}" for name, value in classes.items() if value and result.scored]
    record |= figures if result.scored else dict.fromkeys(figures)
    print_result(record, as_json, "\n".join([result.summary, *lines]))


@review.command("settings")
@_project_argument
@click.argument("assignments", nargs=-1, metavar="[SETTING=VALUE]...")
@json_option
def configure_review(project: str, assignments: Sequence[str], as_json: bool) -> None:
    """Show the review's settings, or change them: blind=yes all-read=yes."""
    store, project_record = open_project(project)
    show_or_update_settings(store, ReviewSettings, project_record.id, assignments, as_json)


@review.command("presets")
@json_option
def list_presets(as_json: bool) -> None:
    """List the built-in typologies, specifications and guidelines."""
    for configs in (
        load_built_in_configs(Typology),
        load_built_in_configs(Specification),
        load_built_in_configs(Guidelines),
    ):
        for name, config in configs.items():
            record = {"kind": config.KIND, "name": name, "title": config.title}
            print_result(record, as_json, f"{config.KIND:15}{name:15}{config.title}")


@review.command("typology")
@_project_argument
@click.option("--use", metavar="NAME_OR_FILE", help="Review by this one from now on.")
@_out_option
@replace_option
@json_option
def select_typology(project: str, use: str | None, out: Path | None, as_json: bool) -> None:
    """Show or choose the project's error types."""
    store, project_record = open_project(project)
    if use:
        set_typology(store, project_record.id, find_review_config(Typology, use))
    config = get_typology(store, project_record.id)
    if out:
        with output_transaction(get_output_identity(store, "projects", project_record.id, config.KIND)):
            write_review_config(config, out)
    lines = [
        config.title,
        *(f"{choice.weight:4g}  {choice.class_name}: {choice.name}" for choice in config.mark_types),
        "Severities: " + ", ".join(f"{s.name} ×{s.multiplier:g}" for s in config.severities),
    ]
    print_result(serialise_config(config), as_json, "\n".join(lines))


def _update_config[M: (Specification, Guidelines)](
    kind: type[M], project: str, names: Sequence[str], clear: bool, out: Path | None
) -> M:
    store, project_record = open_project(project)
    config = merge_configs(store, project_record.id, kind, names, clear)
    if out:
        with output_transaction(get_output_identity(store, "projects", project_record.id, config.KIND)):
            write_review_config(config, out)
    return config


@review.command("specification")
@_project_argument
@_add_option
@_clear_option
@_out_option
@replace_option
@json_option
def configure_specification(project: str, added: Sequence[str], clear: bool, out: Path | None, as_json: bool) -> None:
    """Show or change the project's specification."""
    config = _update_config(Specification, project, added, clear, out)
    lines = []
    for number, parameter in enumerate(config.parameters, 1):
        lines.append(f"{number:2}. {parameter.name} ({parameter.status}) {parameter.value}".rstrip())
        lines += [f"{directive.priority:8}  {directive.text}" for directive in parameter.directives]
    print_result(serialise_config(config), as_json, "\n".join(lines))


@review.command("guidelines")
@_project_argument
@_add_option
@_clear_option
@_out_option
@replace_option
@json_option
def configure_guidelines(project: str, added: Sequence[str], clear: bool, out: Path | None, as_json: bool) -> None:
    """Show or change the project's post-editing guidelines."""
    config = _update_config(Guidelines, project, added, clear, out)
    lines = [config.title, config.brief]
    for rule in config.rules:
        lines.append(f"{rule.name}{'' if rule.active else ' (off)'}: {rule.instruction}")
        lines += [f"    {example.source} | {example.mt} → {example.edited}" for example in rule.cards]
    text = "\n".join(filter(None, lines)) or "The project has no guidelines."
    print_result(serialise_config(config), as_json, text)


@review.command("rubric")
@_project_argument
@click.option("--failed", type=int, multiple=True, metavar="N", help="Grade: all were met but this one.")
@click.option("--all-met", is_flag=True, help="Grade: every directive was met.")
@click.option("--grader", default="", help="Whose grading it is. Default: yours.")
@json_option
def grade_rubric(project: str, failed: Sequence[int], all_met: bool, grader: str, as_json: bool) -> None:
    """Show the rubric made from the approved directives, or grade the project by it."""
    if failed and all_met:
        raise click.UsageError("Give either --failed or --all-met.")
    store, project_record = open_project(project)
    if failed or all_met:
        grade_project(store, project_record.id, failed, grader)
    config, grader, verdicts = load_grading(store, project_record.id, grader)
    directives = number_directives(config)
    labels = {True: "met", False: "not met", None: "ungraded"}
    for number, directive in directives.items() if not as_json else ():
        label = labels[verdicts.get(directive.key)]
        click.echo(f"{number:3}. {label:9}{directive.priority:4}  {': '.join(directive.key)}")
    for row in build_rubric_rows(config, verdicts):
        result = "no score" if row.percent is None else f"{row.percent:.2f}%"
        record = {
            "group": row.group, "met": row.met, "possible": row.possible, "ungraded": row.ungraded,
            "percent": row.percent, "grader": grader,
        }  # fmt: skip
        print_result(record, as_json, f"{row.group:14}{row.met:5} of {row.possible:<5}{result}")


@review.command("agreement")
@click.argument("projects", nargs=-1, required=True, metavar="PROJECT...")
@json_option
def print_agreement(projects: Sequence[str], as_json: bool) -> None:
    """How well graders agree on the rubric's overall score (ICC), over several projects."""
    store = open_store()
    result = compute_agreement(load_grader_scores(store, [get_project(store, name) for name in projects]).values())
    print_result({"single": result.single, "group": result.group, "graders": result.graders}, as_json, str(result))
