"""`caesura judge`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from app.cli.common import PATH, json_option, print_result, replace_option, show_progress
from app.cli.compare import add_corpus_options, out_option, print_findings, resolve_corpus
from app.reports.table import replace_control_characters
from app.research.judging.design import TaskDesign, create_judgement_task, parse_judge_codes
from app.research.judging.results import load_task_results
from app.research.judging.session import JudgingSession
from app.research.judging.task import KEY_FILE
from app.research.judging.variants import find_variant, load_built_in_variants
from app.research.package_file import read_package_file


@click.group("judge")
def judge() -> None:
    """Have people judge translations blind."""


@judge.command("variants")
@json_option
def list_variants(as_json: bool) -> None:
    """List the published kinds of task."""
    for name, variant in load_built_in_variants().items():
        record = {"name": name, "title": variant.title, "credit": variant.credit}
        print_result(record, as_json, f"{name:18}{variant.title}. {variant.credit}.")


@judge.command("make")
@click.argument("directory", type=PATH, metavar="FOLDER")
@click.option("--variant", required=True, help="One of `judge variants`, or your own TOML file.")
@click.option("--judges", required=True, help="How many, or their codes between commas.")
@add_corpus_options
@click.option("--final", is_flag=True, help="A system: the confirmed translations.")
@click.option("--strata", type=PATH, help="A label per line, to sample and report by.")
@click.option("--sample", type=click.IntRange(1), help="How many lines. By default, all.")
@click.option(
    "--margin", type=click.FloatRange(0.1, 50), help="Sample enough lines for shares to within so many points."
)
@click.option(
    "--repeats",
    type=click.IntRange(0, 100),
    default=10,
    show_default=True,
    help="The percentage of items that each judge sees twice.",
)
@click.option("--highlight", default="", help="A regular expression to highlight in the source.")
@click.option("--title", default="", help="Shown to the judges.")
@click.option("--seed", type=int, help="For the same sample and orders again.")
@json_option
def create_task(
    directory: Path,
    variant: str,
    judges: str,
    sample: int | None,
    margin: float | None,
    repeats: int,
    highlight: str,
    title: str,
    seed: int | None,
    as_json: bool,
    **texts: Any,
) -> None:
    """Write a package for each judge, and your key, into FOLDER."""
    task_variant, codes = find_variant(variant), parse_judge_codes(judges)
    design = TaskDesign(task_variant, codes, title, sample or 0, margin or 0, repeats, highlight, seed)
    with show_progress("Translating") as progress:
        task = create_judgement_task(directory, resolve_corpus(**texts), design, progress)
    record = {"key": str(task.key_file), "packages": list(map(str, task.packages))}
    print_result(record | {"items": len(task.key.items), "seed": task.key.seed}, as_json, str(task))


@judge.command("do")
@click.argument("package", type=PATH)
def judge_package(package: Path) -> None:
    """Judge a package in the terminal, from where you stopped."""
    session = JudgingSession(package)
    _print_lines(session.package.title, session.package.variant.instructions)
    _print_lines("Type a digit, with any comment after a space; b goes back, s skips and q stops.")
    while not session.is_at_end:
        _print_question(session)
        keys, line = session.question.keys, sys.stdin.readline()
        key, _, comment = line.strip().partition(" ")
        if not line or key == "q":
            break
        if key in keys:
            session.set_comment(comment or session.judgement.comment)
            session.submit_answer(keys.index(key))
        else:
            session.move_by({"b": -1, "s": 1}.get(key, 0))
    click.echo(f"\nAnswered: {session.answered_count:,} of {session.question_count:,}.")
    if session.answered_count:
        click.echo(f"The file to send back is {session.answers_file}.")


@judge.command("results")
@click.argument("directory", type=PATH, metavar="FOLDER")
@click.argument("returned", nargs=-1, type=PATH)
@out_option
@replace_option
@json_option
def report_results(directory: Path, returned: Sequence[Path], out: Path | None, as_json: bool) -> None:
    """Report on the task in FOLDER, from the RETURNED files or else those in that folder."""
    findings = load_task_results(directory, returned)
    print_findings(findings, out, as_json, f"{read_package_file(directory / KEY_FILE).id}/results")


def _print_lines(*lines: str) -> None:
    for line in filter(None, lines):
        click.echo(replace_control_characters(line))


def _print_question(session: JudgingSession) -> None:
    card, question = session.card, session.question
    source = card.source
    for start, end in reversed(card.spans):
        source = f"{source[:start]}[[{source[start:end]}]]{source[end:]}"
    names = ("A", "B") if len(card.texts) == 2 else ("Translation",)
    click.echo(f"\n{session.index + 1:,} of {session.question_count:,}")
    _print_lines(source and f"Source: {source}", card.reference and f"Reference: {card.reference}")
    _print_lines(*(f"{name}: {text}" for name, text in zip(names, card.texts, strict=True)))
    _print_lines(question.prompt)
    for key, answer in zip(question.keys, question.answers, strict=True):
        _print_lines(f"  {key}  {answer.label}{answer.help and ': '}{answer.help}")
