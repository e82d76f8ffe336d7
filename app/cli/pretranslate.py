"""`caesura pretranslate`."""

from dataclasses import asdict

import click

from app.cli.common import json_option, open_store, print_result, show_progress
from app.projects.catalog import get_project
from app.suggestions import pretranslation
from app.suggestions.pretranslation_options import CONTEXT_SCORE, MIN_SCORE, MatchLevel, PretranslationOptions
from tm.errors import CaesuraError
from tm.text.plurals import format_count

_MATCH_LEVEL = click.Choice([level.value for level in MatchLevel])


@click.command("pretranslate")
@click.argument("project")
@click.option("--engine", help="Use this MT engine in place of the project's.")
@click.option("--pseudo", is_flag=True, help="Rewrite targets as ⟦source⟧, to try a round trip.")
@click.option(
    "--min-score",
    type=click.IntRange(MIN_SCORE, CONTEXT_SCORE),
    help="The weakest match to fill with. Default: the MT threshold.",
)
@click.option("--no-mt", is_flag=True, help="Use no machine translation.")
@click.option("--no-numbers", is_flag=True, help="Treat number-only segments like any other.")
@click.option("--confirm", type=_MATCH_LEVEL, default="none", help="Confirm matches of this level and above.")
@click.option("--lock", type=_MATCH_LEVEL, default="none", help="Lock matches of this level and above.")
@json_option
def pretranslate_project(
    project: str,
    engine: str | None,
    pseudo: bool,
    min_score: int | None,
    no_mt: bool,
    no_numbers: bool,
    confirm: str,
    lock: str,
    as_json: bool,
) -> None:
    """Fill empty segments as drafts: the best match at or above the threshold, else MT."""
    options = PretranslationOptions(min_score, not no_mt, not no_numbers, MatchLevel(confirm), MatchLevel(lock))
    if engine and no_mt:
        raise click.UsageError("--engine and --no-mt cannot be used together.")
    if pseudo and options != PretranslationOptions():
        raise click.UsageError("--pseudo cannot be used with the options for matches, MT or numbers.")
    store = open_store()
    project_id = get_project(store, project).id
    if pseudo:
        with show_progress("Pseudo-translating") as progress:
            count = pretranslation.pseudo_translate_project(store, project_id, progress)
        print_result({"pseudo": count}, as_json, f"Pseudo-translated {format_count(count, 'segment')}.")
        return
    with show_progress("Pretranslating") as progress:
        result = pretranslation.pretranslate_project(store, project_id, engine, progress, options)
    record = {
        "matches": result.match_count, "machine": result.mt_count, "left_empty": result.left_empty,
        "problems": result.problems, "without_engine": result.without_engine, "numbers": result.number_count,
        **asdict(result.exact_matches),
    }  # fmt: skip
    print_result(record, as_json, str(result))
    if result.problems:
        raise CaesuraError(" ".join(result.problems))
