"""`caesura rules`: rule sets and their rules."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from app.cli.common import PATH, json_option, open_project, open_store, print_result, replace_option, show_progress
from app.cli.rules_learning import learn_rules, rule_to_record, run_rule_trial
from app.projects.catalog import get_project
from app.rules import catalog, yaml_io
from app.rules import sets as rules_sets
from app.rules.engine import describe_rule, describe_scope, validate_rule
from app.rules.reapply import repair_stored_drafts
from tm.errors import CaesuraError
from tm.outputs import output_transaction
from tm.records.rule import MatchPosition, Rule, RuleStage
from tm.store.database import Store
from tm.store.output_identity import get_output_identity
from tm.text.plurals import format_count
from tm.text.substitution import apply_edits

_BLANK_RULE = Rule("", "", "")
_FIELD_OPTIONS = (
    click.option("--find", "pattern", help="Whole words, or a regular expression with --regex."),
    click.option("--replace", "replacement", help="What takes their place."),
    click.option("--before/--after", "before", default=None, help="When it runs. Default: after MT."),
    click.option("--if-source", "condition", help="Only if the source holds this."),
    click.option("--regex/--words", "is_regex", default=None, help="How to read --find and --if-source."),
    click.option("--match-case/--ignore-case", default=None, help="Default: match case."),
    click.option("--place", type=click.Choice([position.value for position in MatchPosition])),
    click.option("--source-lang", "source_language", help="Only from this language."),
    click.option("--target-lang", "target_languages", help="Only into these, such as de,fr."),
    click.option("--engine", help="Only for this engine."),
    click.option("--name", help="Shown when it fires."),
    click.option("--note"),
    click.option("--on/--off", "enabled", default=None),
)


def _add_field_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_FIELD_OPTIONS):
        command = option(command)
    return command


def _add_set_options(command: Callable[..., None]) -> Callable[..., None]:
    command = click.option("--project", help="This project's own rules.")(command)
    return click.option("--set", "set_name", help="The rule set of this name.")(command)


@click.group("rules")
def rules() -> None:
    """Rules before and after MT: write, learn, try and apply them."""


rules.add_command(learn_rules)
rules.add_command(run_rule_trial)


@rules.command("list")
@json_option
def list_rule_sets(as_json: bool) -> None:
    """List the rule sets and presets, and the projects that use them."""
    stored_sets = catalog.list_rule_set_usage(open_store())
    presets = {name: yaml_io.load_preset(name) for name in yaml_io.list_preset_names()}
    preset_sets = {name: (len(preset.rules), list[str]()) for name, preset in presets.items()}
    for name, (count, users) in (preset_sets | stored_sets).items():
        description = presets[name].description if name in presets else ""
        record = {"name": name, "rules": count, "projects": users, "description": description}
        text = f"{name}: {format_count(count, 'rule')}, used by {', '.join(users) or 'no project'}"
        print_result(record, as_json, f"{text}\n    {description}" if description else text)


@rules.command("show")
@click.option("--set", "set_name", help="A rule set or preset.")
@click.option("--project", help="All that this project uses, in the order in which they run.")
@json_option
def show_rules(set_name: str | None, project: str | None, as_json: bool) -> None:
    """Print rules with their numbers."""
    store = open_store()
    key = _get_set_key(store, set_name, project)
    sets = catalog.ensure_rule_sets(store, [key]) if isinstance(key, str) else catalog.load_rule_sets(store, key.id)
    entries = [(rule_set.name, rule) for rule_set, set_rules in sets.items() for rule in set_rules]
    for name, rule in entries:
        print_result(_rule_to_record(rule) | {"set": name}, as_json, _format_rule(rule))


@rules.command("add")
@_add_set_options
@_add_field_options
@json_option
def add_rule(set_name: str | None, project: str | None, as_json: bool, **fields: Any) -> None:
    """Add a rule to a project's own rules, or to a set, which is created if it is new."""
    rule = _create_rule(fields)
    store = open_store()
    rule = catalog.add_rule(store, _get_set_key(store, set_name, project), rule)
    print_result(_rule_to_record(rule), as_json, _format_rule(rule))


@rules.command("edit")
@click.argument("number", type=int)
@_add_field_options
def edit_rule(number: int, **fields: Any) -> None:
    """Change a rule, or switch it on or off."""
    _, rule = catalog.update_rule(open_store(), number, lambda rule: _update_rule_fields(rule, fields))
    click.echo(_format_rule(rule))


@rules.command("remove")
@click.argument("numbers", type=int, nargs=-1, required=True)
def remove_rules(numbers: tuple[int, ...]) -> None:
    """Delete rules."""
    store = open_store()
    ids = [catalog.get_rule(store, number).id for number in numbers]
    catalog.delete_rules(store, ids)


@rules.command("preview")
@click.argument("project")
@click.argument("number", type=int, required=False)
@_add_field_options
@click.option("--memories/--no-memories", default=True, help="Also search the attached memories.")
@json_option
def preview_rule(project: str, number: int | None, memories: bool, as_json: bool, **fields: Any) -> None:
    """Print each hit of a stored rule, or of one that the options describe. Nothing changes."""
    store = open_store()
    project_id = get_project(store, project).id
    stored_rule = None if number is None else catalog.get_rule(store, number)
    rule = _update_rule_fields(stored_rule, fields) if stored_rule else _create_rule(fields)
    with show_progress("Searching") as progress:
        preview = rules_sets.preview_rule(store, project_id, rule, None, memories, progress)
    for hit in preview.hits:
        result = apply_edits(hit.text, hit.edits)
        record = {"in": hit.kind, "number": hit.number, "source": str(hit.source)}
        location = f"{hit.number} ({hit.kind})" if hit.number else hit.kind
        text = f"{location}\n  - {hit.text}\n  + {result}"
        print_result(record | {"text": str(hit.text), "result": str(result)}, as_json, text)
    if not as_json:
        click.echo(str(preview))


@rules.command("apply")
@click.argument("project")
@json_option
def apply_project_rules(project: str, as_json: bool) -> None:
    """Run a project's rules after MT on its untouched MT drafts."""
    store = open_store()
    project_id = get_project(store, project).id
    count = repair_stored_drafts(store, project_id)
    print_result({"repaired": count}, as_json, f"Repaired {format_count(count, 'MT draft')}.")


@rules.command("attach")
@click.argument("name")
@click.option("--project", required=True)
def attach_rule_set(name: str, project: str) -> None:
    """Let a project use a rule set or a preset."""
    store, project_record = open_project(project)
    catalog.attach_rule_set(store, project_record.id, name)


@rules.command("detach")
@click.argument("name")
@click.option("--project", required=True)
def detach_rule_set(name: str, project: str) -> None:
    """Stop a project using a rule set."""
    store = open_store()
    rule_set = catalog.get_rule_set(store, name)
    catalog.detach_rule_set(store, get_project(store, project).id, rule_set)


@rules.command("import")
@click.argument("file", type=PATH)
@click.option("--as", "name", default="", help="The new set's name, in place of the file's.")
@json_option
def import_rule_set(file: Path, name: str, as_json: bool) -> None:
    """Read a YAML file into a new rule set. No project uses it until it is attached."""
    rule_set, count = rules_sets.import_rule_set(open_store(), file, name)
    text = f"{rule_set.name}: {format_count(count, 'rule')}."
    print_result({"name": rule_set.name, "rules": count}, as_json, text)


@rules.command("export")
@_add_set_options
@click.option("--out", type=PATH, required=True, help="A .yaml file.")
@replace_option
def export_rule_set(set_name: str | None, project: str | None, out: Path) -> None:
    """Write a rule set, or a project's own rules, as YAML."""
    store = open_store()
    [(rule_set, set_rules)] = catalog.ensure_rule_sets(store, [_get_set_key(store, set_name, project)]).items()
    with output_transaction(get_output_identity(store, "rule_sets", rule_set.id)):
        yaml_io.write_rules(out, set_name or out.stem, set_rules)
    click.echo(f"{out}: {format_count(len(set_rules), 'rule')}.")


@rules.command("rename")
@click.argument("name")
@click.argument("new_name")
def rename_rule_set(name: str, new_name: str) -> None:
    """Rename a rule set."""
    store = open_store()
    catalog.rename_rule_set(store, catalog.get_rule_set(store, name), new_name)


@rules.command("delete")
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask first.")
def delete_rule_set(name: str, yes: bool) -> None:
    """Erase a rule set. A preset returns to what was shipped."""
    store = open_store()
    rule_set = catalog.get_rule_set(store, name)
    count = format_count(len(catalog.list_rules(store, rule_set)), "rule")
    if not yes:
        click.confirm(f"Erase “{name}” and its {count}?", abort=True, err=True)
    catalog.delete_rule_set(store, rule_set)


def _get_set_key(store: Store, set_name: str | None, project: str | None) -> catalog.RuleSetKey:
    if project and not set_name:
        return get_project(store, project)
    if set_name and not project:
        return set_name
    raise CaesuraError("Give either --set or --project.")


def _create_rule(fields: dict[str, Any]) -> Rule:
    if fields["pattern"] is None or fields["replacement"] is None:
        raise CaesuraError("A new rule needs --find and --replace.")
    return _update_rule_fields(_BLANK_RULE, fields)


def _update_rule_fields(rule: Rule, fields: dict[str, Any]) -> Rule:
    updates = {name: value for name, value in fields.items() if value is not None}
    if "before" in updates:
        updates["stage"] = RuleStage.BEFORE if updates.pop("before") else RuleStage.AFTER
    if "place" in updates:
        updates["place"] = MatchPosition(updates["place"])
    if "target_languages" in updates:
        updates["target_languages"] = (updates["target_languages"],)
    if rule.name == describe_rule(rule):
        updates.setdefault("name", "")  # Regenerate the default name from the updated rule.
    return validate_rule(replace(rule, **updates))


def _rule_to_record(rule: Rule) -> dict[str, object]:
    return rule_to_record(rule) | {"table": dict(rule.table)}


def _format_rule(rule: Rule) -> str:
    state = "" if rule.enabled else ", off"
    return f"{rule.id}  {rule.name}  [{rule.stage} MT, {describe_scope(rule)}{state}]"
