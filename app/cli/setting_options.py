"""Command-line options that are generated from a settings dataclass."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import click
from click.core import ParameterSource

from tm.records.settings import SettingDeclaration, Settings, iter_declarations

type Command = Callable[..., Any]


def add_setting_options(defaults: Settings, is_saved: bool = False) -> Callable[[Command], Command]:
    """Return a decorator that adds an option for each declared setting in `defaults`.

    If `is_saved` is true, the options override saved values: the command calls `apply_given_options`.
    """

    def decorate(command: Command) -> Command:
        for name, declaration in reversed(list(iter_declarations(defaults))):
            command = _create_option(name, declaration, getattr(defaults, name), is_saved)(command)
        return command

    return decorate


def apply_given_options[S: Settings](saved: S, options: Mapping[str, Any]) -> S:
    """Return `saved` with the values of those `options` that the user gave to the current command."""
    get_source = click.get_current_context().get_parameter_source
    changes = {name: value for name, value in options.items() if get_source(name) is not ParameterSource.DEFAULT}
    return replace(saved, **changes)


def _create_option(
    name: str, declaration: SettingDeclaration, default: object, is_saved: bool
) -> Callable[[Command], Command]:
    flag = declaration.key.replace("_", "-")
    attributes: dict[str, Any] = {"help": f"{declaration.label}. {declaration.help}"}
    if isinstance(default, bool):
        flags = f"--{flag}/--no-{flag}" if default or is_saved else f"--{flag}"
        return click.option(flags, name, default=default, is_flag=True, **attributes)
    if declaration.choices:
        values = {str(value): value for value in declaration.choices}
        attributes |= {"type": click.Choice(list(values)), "callback": lambda _, __, text: values[text]}
        default = str(default)
    elif isinstance(default, int):
        attributes["type"] = click.IntRange(*declaration.bounds or ())
    else:
        attributes["callback"] = lambda _, __, text: declaration.normalise(text)
    attributes["show_default"] = f"as last time, or {default}" if is_saved else default != ""
    return click.option(f"--{flag}", name, default=default, **attributes)
