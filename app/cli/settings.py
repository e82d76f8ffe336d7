"""`caesura settings`, and showing or updating any settings group."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum
from typing import Any

import click

from app.cli.common import json_option, open_store, print_result
from app.projects.settings import load_settings, update_settings
from tm.errors import CaesuraError
from tm.records.project import UserSettings
from tm.records.settings import SettingDeclaration, Settings, iter_declarations
from tm.store.database import Store


@click.command("settings")
@click.argument("assignments", nargs=-1, metavar="[SETTING=VALUE]...")
@json_option
def configure_personal_settings(assignments: Sequence[str], as_json: bool) -> None:
    """Show your own settings, or change them: participant=P07."""
    show_or_update_settings(open_store(), UserSettings, None, assignments, as_json)


def show_or_update_settings(
    store: Store, group: type[Settings], project_id: int | None, assignments: Sequence[str], as_json: bool
) -> None:
    if assignments:
        update_settings(store, group, project_id, lambda current: apply_assignments(current, assignments))
    current = load_settings(store, group, project_id)
    values = {declaration.key: getattr(current, name) for name, declaration in iter_declarations(current)}
    lines = (f"{key.replace('_', '-')}={value}" for key, value in values.items())
    print_result(values, as_json, "\n".join(lines))


def apply_assignments[S: Settings](current: S, assignments: Sequence[str]) -> S:
    """Return `current` with each `SETTING=VALUE` in `assignments` applied."""
    declared = {declaration.key: (name, declaration) for name, declaration in iter_declarations(current)}
    for assignment in assignments:
        raw_name, _, text = assignment.partition("=")
        if (key := raw_name.replace("-", "_")) not in declared:
            valid_names = ", ".join(declared).replace("_", "-")
            raise CaesuraError(f"There is no setting “{raw_name}”; there are {valid_names}.")
        name, declaration = declared[key]
        current = replace(current, **{name: _parse_value(raw_name, text, getattr(current, name), declaration)})
    return current


def _parse_value(name: str, text: str, current: object, declaration: SettingDeclaration) -> Any:
    if type(current) is str:
        return declaration.normalise(text)
    param_type: click.ParamType[Any] = click.types.convert_type(type(current))
    if isinstance(current, Enum):
        param_type = click.Choice([member.value for member in type(current)], case_sensitive=False)
    elif declaration.bounds:
        param_type = click.IntRange(*declaration.bounds)
    try:
        value = param_type.convert(text, None, None)
    except click.BadParameter as error:
        raise CaesuraError(f"{name}: {error.message}") from error
    return type(current)(value) if isinstance(current, Enum) else value
