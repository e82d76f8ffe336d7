"""Colours and fonts. Colour is never the only cue: a shape or a word conveys the same."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

from app.projects.preferences import Preferences, Theme


@dataclass(frozen=True, slots=True)
class Colours:
    window: str
    page: str
    text: str
    muted: str
    line: str
    accent: str
    selection: str
    current_row: str  # Background.
    pill: str
    added: str
    removed: str
    highlight: str  # Background of terms and search hits.
    success: str
    warning: str
    error: str
    mt: str


LIGHT = Colours(
    window="#f3f4f6", page="#ffffff", text="#1f2328", muted="#636c76", line="#e1e4e8",
    accent="#2560c4", selection="#c3d9fb", current_row="#eef4fd", pill="#dbe3f1", added="#c9efd3",
    removed="#fbdad7", highlight="#fdf0c2", success="#1a7f37", warning="#946200", error="#c3312a",
    mt="#7a46c0",
)  # fmt: skip
DARK = Colours(
    window="#25282d", page="#1b1d21", text="#dfe3e8", muted="#98a1ad", line="#363a41",
    accent="#74a7f7", selection="#2f4d7d", current_row="#222b39", pill="#3a465c", added="#1f4a2c",
    removed="#5a2a2a", highlight="#4a4020", success="#5dc77a", warning="#dfb04b", error="#f4807a",
    mt="#bd9af0",
)  # fmt: skip

_colours = LIGHT


def get_colours() -> Colours:
    return _colours


def get_text_font(preferences: Preferences) -> QFont:
    """Return the font for source and target text."""
    font = QFont(preferences.font_family) if preferences.font_family else QApplication.font()
    font.setPointSize(preferences.font_size)
    return font


def apply_theme(theme: Theme) -> None:
    global _colours
    system_dark = QGuiApplication.styleHints().colorScheme() is Qt.ColorScheme.Dark
    _colours = c = DARK if theme is Theme.DARK or (theme is Theme.SYSTEM and system_dark) else LIGHT
    palette = QPalette(QColor(c.window), QColor(c.window))
    role = QPalette.ColorRole
    for colour, roles in (
        (c.page, (role.Base, role.ToolTipBase)),
        (c.text, (role.Text, role.WindowText, role.ButtonText, role.ToolTipText)),
        (c.text, (role.HighlightedText,)),
        (c.muted, (role.PlaceholderText,)),
        (c.current_row, (role.AlternateBase,)),
        (c.selection, (role.Highlight,)),
        (c.accent, (role.Link, role.Accent)),
        (c.line, (role.Mid, role.Midlight)),
    ):
        for colour_role in roles:
            palette.setColor(colour_role, QColor(colour))
    disabled_colour = QColor(c.muted)
    disabled_colour.setAlpha(150)
    for colour_role in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, colour_role, disabled_colour)
    QApplication.setPalette(palette)
    menu_palette = QPalette(palette)  # Otherwise a dark menu blends into the page.
    menu_palette.setColor(role.Base, QColor(c.line if c is DARK else c.page))
    QApplication.setPalette(menu_palette, "QMenu")  # type: ignore[arg-type]
    # Fusion outlines check boxes in a darker shade of the window, invisible in the dark theme.
    outline_palette = QPalette(palette)
    outline_palette.setColor(role.Window, QColor(c.muted if c is DARK else c.window))
    for widget_class in ("QCheckBox", "QRadioButton", "QListView", "QTreeView", "QTableView"):
        QApplication.setPalette(outline_palette, widget_class)  # type: ignore[arg-type]
    QApplication.setPalette(palette, "QHeaderView")  # type: ignore[arg-type]
