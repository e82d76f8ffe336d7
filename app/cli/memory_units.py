"""The `caesura memory` commands that work on units."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice

import click

from app.cli.common import json_option, open_store, print_result, show_progress
from app.memories import maintenance
from app.memories.audit import find_duplicate_groups, find_rule_violations
from app.memories.catalog import get_memory, list_imports
from tm.errors import CaesuraError
from tm.local_time import to_utc_time
from tm.records.memory import Memory, MemoryImport, Unit, UnitScope
from tm.records.segment import Side
from tm.search.cleaning import CleaningRule
from tm.store.database import Store
from tm.text.languages import normalise_tag

_DAY = click.DateTime(["%Y-%m-%d"])
_READ_BATCH_SIZE = 500

yes_option = click.option("--yes", is_flag=True, help="Do not ask before deleting.")


def add_filter_options[F: Callable[..., None]](command: F) -> F:
    click.option("--author", help="Only units that this person created or changed.")(command)
    click.option("--until", type=_DAY, help="Only units last changed by this day.")(command)
    return click.option("--since", type=_DAY, help="Only units changed from this day on.")(command)


def open_memory(name: str) -> tuple[Store, Memory]:
    store = open_store()
    return store, get_memory(store, name)


def ask_confirmation(question: str, yes: bool) -> None:
    if not yes:
        click.confirm(question, abort=True, err=True)


@click.command("units")
@click.argument("name")
@click.argument("text", default="")
@click.option("--side", type=click.Choice([side.value for side in Side]), help="Where to look.")
@add_filter_options
@click.option("--import", "import_id", type=int, help="Only units from this import.")
@click.option("--limit", type=click.IntRange(1, 10**9), help="Stop after this many.")
@json_option
def list_units(
    name: str,
    text: str,
    side: str | None,
    since: datetime | None,
    until: datetime | None,
    author: str | None,
    import_id: int | None,
    limit: int | None,
    as_json: bool,
) -> None:
    """List a memory's units, newest first, or those that hold a text."""
    store, memory = open_memory(name)
    if import_id is not None:
        _get_import(store, memory, import_id)
    period = maintenance.dates_to_timestamps(since and since.date(), until and until.date())
    scope = UnitScope(memory.id, import_id, author or "", *period)
    search = maintenance.UnitSearch(scope, text, Side(side) if side else None)
    for unit in _iter_units(store, islice(maintenance.find_units(store, search), limit)):
        _print_unit(unit, as_json)


@click.command("edit-unit")
@click.argument("name")
@click.argument("unit_id", metavar="UNIT", type=int)
@click.option("--source", help="The new source, with its tags as `units` prints them.")
@click.option("--target", help="The new target, likewise.")
@click.option("--target-lang", help="Which target, if the unit has several.")
@json_option
def edit_unit(
    name: str, unit_id: int, source: str | None, target: str | None, target_lang: str | None, as_json: bool
) -> None:
    """Correct a unit's source or target."""
    if source is None and target is None:
        raise CaesuraError("Give the new text with --source or --target.")
    store, memory = open_memory(name)
    maintenance.check_units_in_memory(store, memory, [unit_id])
    (unit,) = maintenance.read_units(store, [unit_id])
    new_texts = {} if source is None else {0: source}
    if target is not None:
        new_texts[_get_target_index(unit, target_lang)] = target
    texts = {index: maintenance.parse_edited_text(unit.variants[index].text, text) for index, text in new_texts.items()}
    _print_unit(maintenance.edit_unit(store, unit_id, texts), as_json)


@click.command("delete-units")
@click.argument("name")
@click.argument("ids", metavar="UNIT...", type=int, nargs=-1, required=True)
def delete_units(name: str, ids: Sequence[int]) -> None:
    """Delete units by their ids: all of them, or none."""
    store, memory = open_memory(name)
    maintenance.check_units_in_memory(store, memory, ids)
    _delete_with_progress(store, sorted(set(ids)))


@click.command("imports")
@click.argument("name")
@json_option
def print_imports(name: str, as_json: bool) -> None:
    """List the files that were imported into a memory."""
    store, memory = open_memory(name)
    for entry in list_imports(store, memory.id):
        record = {"import": entry.id, "file": entry.file, "time": _format_iso_time(entry.time)}
        size = maintenance.format_unit_count(entry.unit_count)
        text = f"{entry.id}\t{maintenance.to_local_date(entry.time)}\t{size}\t{entry.file}"
        print_result({**record, "units": entry.unit_count}, as_json, text)


@click.command("undo-import")
@click.argument("name")
@click.argument("import_id", metavar="IMPORT", type=int)
@yes_option
def undo_import(name: str, import_id: int, yes: bool) -> None:
    """Delete all the units that an import added."""
    store, memory = open_memory(name)
    entry = _get_import(store, memory, import_id)
    ask_confirmation(maintenance.format_undo_import_prompt(entry), yes)
    with show_progress("Undoing") as progress:
        maintenance.undo_import(store, entry.id, progress)
    click.echo(f"Deleted {maintenance.format_unit_count(entry.unit_count)}.", err=True)


@click.command("duplicates")
@click.argument("name")
@click.option("--any-context", is_flag=True, help="Include copies that have other neighbours.")
@click.option("--apply", is_flag=True, help="Delete all but the first of each group.")
@json_option
def list_duplicates(name: str, any_context: bool, apply: bool, as_json: bool) -> None:
    """List units that repeat another's source and target."""
    store, memory = open_memory(name)
    with show_progress("Comparing") as progress:
        groups = find_duplicate_groups(store, memory.id, any_context, progress)
    for number, group in enumerate(groups.duplicates, 1):
        for unit in _iter_units(store, group):
            keep = unit.id == group[0]
            label = f"{number}\t{'keep' if keep else 'surplus'}\t"
            _print_unit(unit, as_json, {"group": number, "keep": keep}, label)
    if apply:
        _delete_with_progress(store, groups.redundant_ids)


@click.command("conflicts")
@click.argument("name")
@json_option
def list_conflicts(name: str, as_json: bool) -> None:
    """List units that translate the same source differently."""
    store, memory = open_memory(name)
    with show_progress("Comparing") as progress:
        groups = find_duplicate_groups(store, memory.id, progress=progress)
    for number, group in enumerate(groups.conflicts, 1):
        for unit in _iter_units(store, group):
            _print_unit(unit, as_json, {"group": number}, f"{number}\t")


@click.command("clean")
@click.argument("name")
@click.option(
    "--rule",
    "names",
    multiple=True,
    type=click.Choice([rule.value for rule in CleaningRule], case_sensitive=False),
    help="List the units that break this rule. May be repeated.",
)
@click.option("--apply", is_flag=True, help="Delete the units that the given rules list.")
@json_option
def clean_memory(name: str, names: Sequence[str], apply: bool, as_json: bool) -> None:
    """Count the units that break each cleaning rule. Nothing is deleted without --apply."""
    if apply and not names:
        raise CaesuraError("No rule is applied by default; name each one with --rule.")
    store, memory = open_memory(name)
    with show_progress("Checking") as progress:
        hits = find_rule_violations(store, memory.id, progress)
    if not names:
        for rule, ids in hits.items():
            record = {"rule": rule, "description": rule.description, "units": len(ids)}
            print_result(record, as_json, f"{rule:<16}{len(ids):>9,}  {rule.description}")
        return
    violations: dict[int, list[CleaningRule]] = {}
    for rule in dict.fromkeys(map(CleaningRule, names)):
        for unit_id in hits[rule]:
            violations.setdefault(unit_id, []).append(rule)
    for unit in _iter_units(store, sorted(violations, reverse=True)):
        _print_unit(unit, as_json, {"rules": violations[unit.id]}, f"{','.join(violations[unit.id])}\t")
    if apply:
        _delete_with_progress(store, list(violations))


COMMANDS = [
    list_units,
    edit_unit,
    delete_units,
    print_imports,
    undo_import,
    list_duplicates,
    list_conflicts,
    clean_memory,
]


def _get_import(store: Store, memory: Memory, import_id: int) -> MemoryImport:
    for entry in list_imports(store, memory.id):
        if entry.id == import_id:
            return entry
    raise CaesuraError(f"The memory “{memory.name}” has no import {import_id}.")


def _get_target_index(unit: Unit, language: str | None) -> int:
    targets = [variant.language for variant in unit.variants[1:]]
    if language is None and len(targets) == 1:
        return 1
    if language is None or normalise_tag(language) not in targets:
        raise CaesuraError(f"Give --target-lang as one of this unit's: {', '.join(targets)}.")
    return 1 + targets.index(normalise_tag(language))


def _delete_with_progress(store: Store, ids: Sequence[int]) -> None:
    with show_progress("Deleting") as progress:
        maintenance.delete_units(store, ids, progress)
    click.echo(f"Deleted {maintenance.format_unit_count(len(ids))}.", err=True)


def _iter_units(store: Store, ids: Iterable[int]) -> Iterator[Unit]:
    remaining = iter(ids)
    while batch := list(islice(remaining, _READ_BATCH_SIZE)):
        yield from maintenance.read_units(store, batch)


def _print_unit(unit: Unit, as_json: bool, finding: Mapping[str, object] | None = None, label: str = "") -> None:
    source, target, *others = unit.variants
    record = {
        **(finding or {}),
        "unit": unit.id,
        "source": str(source.text),
        "target": str(target.text),
        "source_lang": source.language,
        "target_lang": target.language,
        "others": [{"lang": other.language, "text": str(other.text)} for other in others],
        "created": _format_iso_time(unit.created), "changed": _format_iso_time(unit.changed),
        "used": _format_iso_time(unit.used), "created_by": unit.created_by, "changed_by": unit.changed_by,
        "used_by": unit.used_by, "uses": unit.uses, "origin": unit.origin, "project": unit.project, "file": unit.file,
        "client": unit.client, "subject": unit.subject,
    }  # fmt: skip
    texts = "\t".join(" ".join(str(variant.text).split()) for variant in unit.variants)
    print_result(record, as_json, f"{label}{unit.id}\t{texts}")


def _format_iso_time(timestamp: int | None) -> str | None:
    return None if timestamp is None else to_utc_time(timestamp).isoformat()
