"""`caesura rules learn` and `caesura rules trial`."""

from collections.abc import Sequence
from pathlib import Path

import click

from app.cli.common import PATH, json_option, open_store, print_result, show_progress
from app.projects.catalog import get_project
from app.rules import proposals
from app.rules.ab_test import DEFAULT_SAMPLE_SIZE, AbTestResult, Sampling, Treatment, run_ab_test
from app.rules.catalog import clear_dismissals, ensure_rule_sets, load_rule_sets
from app.rules.effect import Effect
from app.rules.learning import DEFAULT_THRESHOLDS, RuleProposal
from app.rules.proposals import LearningResult
from app.rules.reapply import repair_stored_drafts
from tm.errors import CaesuraError
from tm.records.rule import Rule
from tm.store.database import Store
from tm.text.plurals import format_count
lazy from app.research.judging.rule_task import write_trial_task


@click.command("learn")
@click.argument("project")
@click.option("--accept", multiple=True, metavar="KEY", help="Make this proposal a rule.")
@click.option("--accept-term", multiple=True, metavar="KEY", help="Make this proposal a term.")
@click.option("--dismiss", multiple=True, metavar="KEY", help="Stop proposing this.")
@click.option("--restore", is_flag=True, help="Propose again what was dismissed.")
@click.option(
    "--seen",
    type=click.IntRange(2),
    default=DEFAULT_THRESHOLDS.min_support,
    show_default=True,
    help="In how many segments a correction must have been made.",
)
@json_option
def learn_rules(
    project: str,
    accept: Sequence[str],
    accept_term: Sequence[str],
    dismiss: Sequence[str],
    restore: bool,
    seen: int,
    as_json: bool,
) -> None:
    """Propose rules from recurring corrections. Only what you accept by its key applies."""
    store = open_store()
    project_id = get_project(store, project).id
    if restore:
        clear_dismissals(store, project_id)
    with show_progress("Learning") as progress:
        result = proposals.learn_from_project(store, project_id, seen, progress)
    if accept or accept_term or dismiss:
        rules, terms, dismissed = (_select_proposals(result, keys) for keys in (accept, accept_term, dismiss))
        _apply_decisions(store, project_id, rules, terms, dismissed, as_json)
        return
    for proposal in result.proposals:
        rule, draft_count = proposal.rule, result.affected_draft_counts[proposal.key]
        record = {
            "key": proposal.key,
            "rule": rule_to_record(rule),
            "term": proposal.term,
            "seen": proposal.support_count,
            "contradicted": proposal.contradiction_count,
            "keys_saved": proposal.saved_edits,
            "drafts": draft_count,
            "examples": [example.number for example in proposal.examples],
            "counter_examples": [example.number for example in proposal.counter_examples],
        }
        text = (
            f"{proposal.key}  {rule.name}\n          seen {proposal.support_count:,}, contradicted "
            f"{proposal.contradiction_count:,}, {format_count(proposal.saved_edits, 'key')} saved, "
            f"{format_count(draft_count, 'draft')} to repair"
        )
        print_result(record, as_json, text + (f"; or the term {' = '.join(proposal.term)}" if proposal.term else ""))
    click.echo(str(result), err=as_json)


def _select_proposals(result: LearningResult, keys: Sequence[str]) -> list[RuleProposal]:
    for key in keys:
        if key not in result.affected_draft_counts:
            raise CaesuraError(f"No proposal has the key {key}; list them again.")
    return [proposal for proposal in result.proposals if proposal.key in keys]


def _apply_decisions(
    store: Store,
    project_id: int,
    rules: list[RuleProposal],
    terms: list[RuleProposal],
    dismissed: list[RuleProposal],
    as_json: bool,
) -> None:
    if invalid_keys := [proposal.key for proposal in terms if not proposal.term]:
        raise CaesuraError(f"The proposal {invalid_keys[0]} can only be a rule.")
    for proposal in rules:
        proposals.accept_rule(store, project_id, proposals.build_annotated_rule(proposal))
    for proposal in terms:
        proposals.accept_term(store, project_id, proposal, *proposal.term or ("", ""))
    for proposal in dismissed:
        proposals.dismiss_proposal(store, project_id, proposal)
    repaired_count = repair_stored_drafts(store, project_id, [proposal.rule for proposal in rules + terms])
    record = {"rules": len(rules), "terms": len(terms), "dismissed": len(dismissed)}
    text = (
        f"Accepted {format_count(len(rules), 'rule')} and {format_count(len(terms), 'term')}, "
        "dismissed "
        f"{len(dismissed):,}, and repaired {format_count(repaired_count, 'MT draft')}."
    )
    print_result(record | {"repaired": repaired_count}, as_json, text)


@click.command("trial")
@click.argument("project")
@click.option("--rule", "numbers", type=int, multiple=True, help="Try the rule of this number.")
@click.option("--set", "sets", multiple=True, help="Try this rule set or preset.")
@click.option("--term", "terms", multiple=True, help="Try this source term.")
@click.option("--all-terms", is_flag=True, help="Try all of the project's terms.")
@click.option("--engine", help="Retranslate with this engine, in place of the project's.")
@click.option(
    "--sample",
    type=click.IntRange(1),
    default=DEFAULT_SAMPLE_SIZE,
    show_default=True,
    help="The most segments of edited text, and of held-out text.",
)
@click.option(
    "--from-memories",
    "units",
    type=click.IntRange(0),
    default=0,
    help="Add this many units of the attached memories to the held-out text.",
)
@click.option("--changes", is_flag=True, help="Also print each segment that changes.")
@click.option("--task", type=PATH, help="Write a blind comparison of the changes to this folder.")
@click.option("--judge", "judges", multiple=True, help="A judge's code, for --task.")
@json_option
def run_rule_trial(
    project: str,
    numbers: tuple[int, ...],
    sets: Sequence[str],
    terms: tuple[str, ...],
    all_terms: bool,
    engine: str | None,
    sample: int,
    units: int,
    changes: bool,
    task: Path | None,
    judges: Sequence[str],
    as_json: bool,
) -> None:
    """Did it help? Retranslate with and without rules or terms; by default, all its rules."""
    if bool(task) != bool(judges):
        raise CaesuraError("Give --task together with at least one --judge.")
    store = open_store()
    project_id = get_project(store, project).id
    has_selection = numbers or sets or terms or all_terms
    rule_sets = ensure_rule_sets(store, sets) if has_selection else load_rule_sets(store, project_id)
    rules = [rule for set_rules in rule_sets.values() for rule in set_rules]
    change = Treatment(numbers + tuple(rule.id for rule in rules if rule.enabled), terms, all_terms)
    with show_progress("Retranslating") as progress:
        result = run_ab_test(store, project_id, change, Sampling(sample, units, engine), progress)
    _print_trial(result, changes, as_json)
    if task:
        for package in write_trial_task(task, result, judges):
            print_result({"type": "package", "path": str(package)}, as_json, str(package))


def _print_trial(result: AbTestResult, changes: bool, as_json: bool) -> None:
    for name, rows in (("edited", result.edited), ("held_out", result.held_out)):
        for row in rows if changes else ():
            if row.old != row.new:
                texts = {"source": str(row.source), "without": str(row.old), "with": str(row.new)}
                record = {"type": "change", "text": name, "number": row.number, **texts}
                text = f"{row.number or 'Memory'} ({row.rating})\n  - {row.old}\n  + {row.new}"
                print_result(record | {"verdict": row.rating}, as_json, text)
        if as_json:
            effect = Effect.from_retranslations(rows)
            summary = {
                "type": "effect", "text": name, "segments": effect.segments, "changed": effect.changed,
                "better": effect.better, "worse": effect.worse, "same": effect.same, "ter_without": effect.ter_without,
                "ter_with": effect.ter_with, "affected": effect.affected, "improved": effect.improved,
                "worsened": effect.worsened, "overall": effect.overall, "margin": effect.margin, "net": effect.net,
            }  # fmt: skip
            print_result(summary, True, "")
    for line in [] if as_json else [("", "Edited text", "Held-out text"), *result.table]:
        click.echo("{:<29}{:<24}{}".format(*line))
    click.echo(str(result), err=as_json)


def rule_to_record(rule: Rule) -> dict[str, object]:
    return {
        "name": rule.name, "pattern": rule.pattern, "replacement": rule.replacement, "stage": rule.stage,
        "condition": rule.condition, "is_regex": rule.is_regex, "match_case": rule.match_case, "place": rule.place,
        "table": rule.table, "source_language": rule.source_language, "target_languages": rule.target_languages,
        "engine": rule.engine, "enabled": rule.enabled, "note": rule.note, "id": rule.id,
    }  # fmt: skip
