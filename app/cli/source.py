"""`caesura source`: translatability checks and term extraction on a project's source."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from app.cli.common import PATH, json_option, open_store, print_result, replace_option, show_progress
from app.projects.catalog import get_project, get_segment_numbers
from app.projects.settings import load_settings, update_settings
from app.qa.runner import set_findings_ignored
from app.qa.source.registry import CHECKS_BY_NAME, GROUPS, SOURCE_CHECKS, SourceSettings
from app.qa.source.runner import SourceFlag, check_source, write_flags
from app.terminology.candidates import Candidate
from app.terminology.equivalents import TranslationProposal
from app.terminology.extraction import TranslationProposer, find_candidates, load_dismissed_terms, set_terms_dismissed
from app.terminology.term_bases import add_term
from tm.errors import CaesuraError
from tm.exchange.tables import write_table
from tm.outputs import output_transaction
from tm.records.settings import iter_declarations
from tm.store.database import Store
from tm.store.output_identity import get_output_identity
from tm.text.tokens import fold_text

_CHECK_OR_GROUP = click.Choice([*CHECKS_BY_NAME, *GROUPS])
_MAX_WORDS_RANGE = click.IntRange(*dict(iter_declarations(SourceSettings()))["max_words"].bounds or ())


@click.group("source")
def source() -> None:
    """Check a project's source, and find its terms."""


@source.command("check")
@click.argument("project")
@click.option("--on", multiple=True, type=_CHECK_OR_GROUP, metavar="CHECK", help="Switch on, for good.")
@click.option("--off", multiple=True, type=_CHECK_OR_GROUP, metavar="CHECK", help="Switch off, for good.")
@click.option("--max-words", type=_MAX_WORDS_RANGE, help="The longest sentence that passes, for good.")
@click.option("--list", "listing", is_flag=True, help="Explain the checks; do not run them.")
@click.option(
    "--ignore",
    "ignoring",
    multiple=True,
    type=(int, click.Choice(list(CHECKS_BY_NAME))),
    metavar="NUMBER CHECK",
    help="Ignore what this check flags in this segment from now on.",
)
@click.option("--ignored", "with_ignored", is_flag=True, help="Print ignored flags too.")
@click.option("--out", type=PATH, help="Also write a CSV table for the source's author.")
@click.option("--strict", is_flag=True, help="Exit with status 1 if anything is flagged.")
@replace_option
@json_option
def check_project_source(
    project: str,
    on: Sequence[str],
    off: Sequence[str],
    max_words: int | None,
    listing: bool,
    ignoring: Sequence[tuple[int, str]],
    with_ignored: bool,
    out: Path | None,
    strict: bool,
    as_json: bool,
) -> None:
    """Flag English that is hard to translate: -ing words, passives, long sentences and more."""
    store, project_id = _open_project(project)
    settings = _update_settings(store, project_id, on, off, max_words)
    if listing:
        _print_checks(settings, as_json)
        return
    with show_progress("Checking") as progress:
        report = check_source(store, project_id, progress)
    flags = _ignore_flags(store, report.flags, ignoring)
    active_flags = [flag for flag in flags if not flag.finding.ignored]
    if out:
        with output_transaction(get_output_identity(store, "projects", project_id, "source flags")):
            write_flags(out, active_flags)
    for flag in flags if with_ignored else active_flags:
        _print_flag(flag, as_json)
    if report.notice:
        click.echo(f"{report.notice} Add one with “caesura spelling install FILE”.", err=True)
    summary = f"Flags: {len(active_flags):,}. Segments checked: {report.segment_count:,}."
    if strict and active_flags:
        raise CaesuraError(summary)
    if not as_json:
        click.echo(summary)


@source.command("terms")
@click.argument("project")
@click.option("--limit", type=click.IntRange(1), default=100, show_default=True)
@click.option("--add", multiple=True, metavar="TERM", help="Add it, with its first proposal.")
@click.option("--dismiss", "dismissing", multiple=True, metavar="TERM", help="List it no more.")
@click.option("--restore", multiple=True, metavar="TERM", help="List a dismissed one again.")
@click.option("--out", type=PATH, help="Also write a CSV term table, to edit and import.")
@replace_option
@json_option
def list_term_candidates(
    project: str,
    limit: int,
    add: Sequence[str],
    dismissing: Sequence[str],
    restore: Sequence[str],
    out: Path | None,
    as_json: bool,
) -> None:
    """List term candidates, best first, with translations from the project's memories."""
    store, project_id = _open_project(project)
    with show_progress("Reading the source") as progress:
        candidates = find_candidates(store, project_id, progress)
    proposer = TranslationProposer(store, project_id)
    new_terms = [_get_first_proposal(c, proposer) for c in _select_candidates(candidates, add)]
    if dismissing or restore:
        set_terms_dismissed(store, project_id, [c.term for c in _select_candidates(candidates, dismissing)])
        set_terms_dismissed(store, project_id, restore, dismissed=False)
    for candidate, translation in new_terms:
        add_term(store, project_id, candidate.languages, candidate.term, translation)
        click.echo(f"Term added: {candidate.term} → {translation}", err=True)
    hidden = load_dismissed_terms(store, project_id).union(map(fold_text, add))
    visible = [c for c in candidates if fold_text(c.term) not in hidden][:limit]
    rows = []
    with show_progress("Reading the memories") as progress:
        for done_count, candidate in enumerate(visible, 1):
            rows.append((candidate, proposer.propose_translations([candidate])[0]))
            progress(done_count, len(visible))
    if out:
        with output_transaction(get_output_identity(store, "projects", project_id, "term candidates")):
            _write_terms(out, rows)
    numbers = get_segment_numbers(store, project_id)
    for candidate, proposals in rows:
        _print_candidate(candidate, proposals, numbers, as_json)
    if not (rows or as_json):
        click.echo("There are no term candidates.")


def _open_project(project: str) -> tuple[Store, int]:
    store = open_store()
    return store, get_project(store, project).id


def _update_settings(
    store: Store, project_id: int, on: Sequence[str], off: Sequence[str], max_words: int | None
) -> SourceSettings:
    def apply_options(settings: SourceSettings) -> SourceSettings:
        enabled = {check.name for check in settings.checks}
        # Apply groups first, so that "--off style --on passive" leaves that check on.
        enabled |= {check.name for check in SOURCE_CHECKS if check.group in on}
        enabled -= {check.name for check in SOURCE_CHECKS if check.group in off}
        settings = settings.select_checks(enabled.union(on).difference(off))
        return replace(settings, max_words=max_words or settings.max_words)

    if on or off or max_words:
        return update_settings(store, SourceSettings, project_id, apply_options)
    return load_settings(store, SourceSettings, project_id)


def _print_checks(settings: SourceSettings, as_json: bool) -> None:
    for check in SOURCE_CHECKS:
        state = "on" if check in settings.checks else "off"
        lines = [f"{check.name} ({check.group}, {state})", check.explanation]
        lines += [f"{wrong} → {right}" for wrong, right in check.examples]
        record = {
            "check": check.name,
            "group": check.group,
            "on": state == "on",
            "explanation": check.explanation,
            "examples": check.examples,
        }
        print_result(record, as_json, "\n    ".join(lines))


def _ignore_flags(store: Store, flags: list[SourceFlag], to_ignore: Sequence[tuple[int, str]]) -> list[SourceFlag]:
    selected = [flag for flag in flags if (flag.number, flag.finding.check) in to_ignore]
    for number, name in set(to_ignore) - {(flag.number, flag.finding.check) for flag in selected}:
        raise CaesuraError(f"The check “{name}” flags nothing in segment {number}.")
    if selected:
        set_findings_ignored(store, [flag.finding for flag in selected])
    return [flag.with_ignored(True) if flag in selected else flag for flag in flags]


def _print_flag(flag: SourceFlag, as_json: bool) -> None:
    finding = flag.finding
    wrong, right = CHECKS_BY_NAME[finding.check].examples[0]
    record = {
        "number": flag.number,
        "check": finding.check,
        "message": finding.message,
        "words": flag.words,
        "start": finding.start,
        "end": finding.end,
        "example": [wrong, right],
        "ignored": finding.ignored,
    }
    line = f"{flag.number}: {'ignored: ' * finding.ignored}{finding.message} [{finding.check}]"
    print_result(record, as_json, f"{line}\n    For example: {wrong} → {right}")


def _select_candidates(candidates: list[Candidate], names: Sequence[str]) -> list[Candidate]:
    requested = {fold_text(name): name for name in names}
    matches = [c for c in candidates if fold_text(c.term) in requested]
    for missing in requested.keys() - {fold_text(c.term) for c in matches}:
        raise CaesuraError(f"“{requested[missing]}” is not among the candidates.")
    return matches


def _get_first_proposal(candidate: Candidate, proposer: TranslationProposer) -> tuple[Candidate, str]:
    (proposals,) = proposer.propose_translations([candidate])
    if not proposals:
        raise CaesuraError(f"The memories propose no translation of “{candidate.term}”.")
    return candidate, proposals[0].translation


def _write_terms(path: Path, rows: list[tuple[Candidate, list[TranslationProposal]]]) -> None:
    """Write a CSV table with one column per language, as `caesura import` reads it."""
    entries = [
        {c.languages.source: c.term, c.languages.target: options[0].translation if options else ""}
        for c, options in rows
    ]
    header = list(dict.fromkeys(language for entry in entries for language in entry))
    cells = ([entry.get(language) for language in header] for entry in entries)
    write_table(path, header, cells, encoding="utf-8-sig")


def _print_candidate(
    candidate: Candidate, proposals: list[TranslationProposal], numbers: dict[int, int], as_json: bool
) -> None:
    record = {
        "term": candidate.term,
        "source_language": candidate.languages.source,
        "target_language": candidate.languages.target,
        "count": candidate.count,
        "score": round(candidate.score, 3),
        "segments": [numbers.get(occurrence.segment_id) for occurrence in candidate.locations],
        "proposals": [
            {
                "translation": proposal.translation,
                "units": proposal.unit_count,
                "of": proposal.total_count,
                "strength": round(proposal.strength, 3),
                "examples": [
                    {"source": e.source, "target": e.target, "memory": e.memory, "start": e.start, "end": e.end}
                    for e in proposal.examples
                ],
            }
            for proposal in proposals
        ],
    }
    summary = ", ".join(f"{p.translation} ({p.unit_count} of {p.total_count})" for p in proposals)
    print_result(record, as_json, f"{candidate.count:6}  {candidate.term}{summary and ' → '}{summary}")
