"""The user's interface preferences."""

from dataclasses import dataclass
from enum import StrEnum

from tm.records.segment import Side
from tm.records.settings import declare_setting, declare_stored


class Theme(StrEnum):
    SYSTEM = "system"
    LIGHT = "light"
    DARK = "dark"


class ShortcutPreset(StrEnum):
    TRADOS = "trados"
    MEMOQ = "memoq"
    OMEGAT = "omegat"


@dataclass(frozen=True, slots=True)
class Preferences:
    GROUP = "preferences"

    theme: Theme = declare_setting(
        "look",
        Theme.SYSTEM,
        "Colours",
        "Light or dark.",
        choices={Theme.SYSTEM: "As the system", Theme.LIGHT: "Light", Theme.DARK: "Dark"},
    )
    font_size: int = declare_setting("font_size", 11, "Text size", "Of source and target, in points.", bounds=(7, 36))
    source_above: bool = declare_setting("source_above", False, "Source above target", "Else they stand side by side.")
    whitespace: bool = declare_setting("whitespace", False, "Show white space", "Marks spaces, tabs and line breaks.")
    completion: bool = declare_setting("completion", True, "Complete words", "Grey text while typing, which Tab takes.")
    shows_tags: bool = declare_setting(
        "shows_tags", False, "Show formatting tags", "Else only their formatting is shown."
    )
    preview_side: Side = declare_stored("preview_side", Side.TARGET)  # noqa: RUF009 (immutable)
    font_family: str = declare_stored("font_family", "")  # Empty for the system font.
    match_details: tuple[str, ...] = declare_stored("match_details", ("memory", "author", "changed"))
    preset: ShortcutPreset = declare_stored("preset", ShortcutPreset.TRADOS)  # noqa: RUF009 (immutable)
    shortcuts: tuple[tuple[str, str], ...] = declare_stored("shortcuts", ())  # (action name, keys); overrides `preset`.
    last_languages: tuple[str, ...] = declare_stored("last_languages", ())  # The source and the target.
    toolbar: bool = declare_stored("toolbar", True)
    research_menu: bool = declare_stored("research_menu", True)
    recording_explained: bool = declare_stored("recording_explained", False)
    last_project: int = declare_stored("last_project", 0)
    last_directory: str = declare_stored("last_folder", "")
    geometry: str = declare_stored("geometry", "")  # Window geometry, as Qt's bytes in base64.
    panes: str = declare_stored("panes", "")  # Pane layout, encoded in the same way.
