"""Settings are frozen dataclasses whose fields are declared once, with label and help.

The store, the dialogs and the command line all work from these declarations.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any, ClassVar, Protocol

type Bounds = tuple[int, int]


class Settings(Protocol):
    """A group of settings. Values are bools, numbers, strings, string enums or tuples of them."""

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    @property
    def GROUP(self) -> str: ...  # noqa: N802 (a class constant)


@dataclass(frozen=True, slots=True)
class SettingDeclaration:
    key: str
    label: str
    help: str
    bounds: Bounds | None = None
    choices: Mapping[Any, str] | None = None
    normalise: Callable[[str], str] = str.strip  # For typed text. It raises CaesuraError if that is invalid.


def declare_setting[T](
    key: str,
    default: T,
    label: str,
    help: str,
    *,
    bounds: Bounds | None = None,
    choices: Mapping[T, str] | None = None,
    normalise: Callable[[str], str] = str.strip,
) -> T:
    """Return a user-editable field. `key` names it in the store and on the command line, and must never change."""
    declaration = SettingDeclaration(key, label, help, bounds, choices, normalise)
    return field(default=default, metadata={"key": key, SettingDeclaration: declaration})


def declare_stored[T](key: str, default: T) -> T:
    """Return a field that is stored under `key`, but appears in no form."""
    return field(default=default, metadata={"key": key})


def get_keys_by_field(settings: Settings) -> dict[str, str]:
    return {setting_field.name: setting_field.metadata["key"] for setting_field in fields(settings)}


def iter_declarations(settings: Settings) -> Iterator[tuple[str, SettingDeclaration]]:
    for setting_field in fields(settings):
        if SettingDeclaration in setting_field.metadata:
            yield setting_field.name, setting_field.metadata[SettingDeclaration]
