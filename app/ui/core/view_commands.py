"""View commands: preferences, pane layout, the command palette and shortcuts."""

from functools import partial
lazy from importlib.metadata import version

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import QComboBox

from app.projects.settings import load_settings, save_settings
from app.ui.core.actions import Action, Menu
from app.ui.core.shell import Shell
from app.ui.widgets import forms
from app.ui.widgets.forms import Dialog, SettingsForm
from app.ui.widgets.theme import apply_theme
from tm.records.project import Task, UserSettings
lazy from app.ui.core.palette import CommandPalette
lazy from app.ui.core.shortcuts import ShortcutsDialog


def _encode_base64(data: QByteArray) -> str:
    return bytes(data.toBase64().data()).decode()


class ViewCommands:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        shell.commands.bind_action(Action.PALETTE, lambda: CommandPalette(shell).open())
        shell.commands.bind_action(Action.SHORTCUTS, lambda: ShortcutsDialog(shell).open())
        shell.commands.bind_action(Action.PREFERENCES, self._open_preferences_dialog)
        shell.commands.bind_action(Action.LARGER, partial(self._resize_text, 1))
        shell.commands.bind_action(Action.SMALLER, partial(self._resize_text, -1))
        shell.commands.bind_action(
            Action.WHITESPACE, lambda: self._update_preferences(whitespace=not shell.context.preferences.whitespace)
        )
        shell.commands.bind_action(
            Action.CHANGES, lambda: self._set_changes_visible(not shell.grid.row_painter.show_changes)
        )
        shell.commands.bind_action(
            Action.RESEARCH_MENU,
            lambda: self._update_preferences(research_menu=not shell.context.preferences.research_menu),
        )
        shell.commands.bind_action(Action.RESET_PANES, self._reset_panes)
        shell.commands.bind_action(Action.ABOUT, self._show_about_dialog)
        shell.context.preferences_changed.connect(self.apply_preferences)
        shell.context.project_opened.connect(self._on_project_opened)
        shell.context.resources_changed.connect(self._apply_task_defaults)
        shell.context.project_closed.connect(self._on_project_closed)
        QGuiApplication.styleHints().colorSchemeChanged.connect(shell.context.preferences_changed)
        self._task: Task | None = None
        self.apply_preferences()
        if not shell.restoreGeometry(QByteArray.fromBase64(shell.context.preferences.geometry.encode())):
            shell.resize((shell.screen().availableSize() * 0.92).boundedTo(QSize(1360, 860)))

    def apply_preferences(self) -> None:
        shell = self._shell
        apply_theme(shell.context.preferences.theme)
        shell.grid.apply_preferences(shell.context.preferences)
        shell.menus.set_shortcuts(shell.context.preferences)
        shell.menus.set_menu_hidden(Menu.RESEARCH, not shell.context.preferences.research_menu)

    def save_geometry(self) -> None:
        self._shell.context.update_preferences(geometry=_encode_base64(self._shell.saveGeometry()))

    def _on_project_opened(self) -> None:
        shell = self._shell
        if not shell.restoreState(QByteArray.fromBase64(shell.context.preferences.panes.encode())):
            self._reset_panes()
        self._task = None
        self._apply_task_defaults()

    def _on_project_closed(self) -> None:
        shell = self._shell
        state = _encode_base64(shell.saveState())
        for pane in shell.docks.panes:
            pane.hide()
        shell.notifier.run_guarded(partial(shell.context.update_preferences, panes=state))

    def _reset_panes(self) -> None:
        shell = self._shell
        for pane in shell.docks.panes:
            shell.docks.reset_pane(pane)
        side_panes = [pane for pane, at_side in shell.docks.panes.items() if at_side]
        shell.resizeDocks(side_panes, [shell.width() * 3 // 10] * len(side_panes), Qt.Orientation.Horizontal)
        heights = [shell.height() * 6 // 10, *[shell.height() // 4] * (len(side_panes) - 1)]
        shell.resizeDocks(side_panes, heights, Qt.Orientation.Vertical)

    def _apply_task_defaults(self) -> None:
        if self._shell.context.has_project and self._shell.context.session.settings.task is not self._task:
            self._task = self._shell.context.session.settings.task
            self._set_changes_visible(self._task is Task.REVISE)

    def _set_changes_visible(self, visible: bool) -> None:
        self._shell.grid.row_painter.show_changes = visible
        self._shell.grid.update_layout()

    def _update_preferences(self, **values: object) -> None:
        self._shell.context.update_preferences(**values)
        self._shell.context.preferences_changed.emit()

    def _resize_text(self, points: int) -> None:
        self._update_preferences(font_size=max(7, min(self._shell.context.preferences.font_size + points, 36)))

    def _open_preferences_dialog(self) -> None:
        shell = self._shell
        person = load_settings(shell.context.store, UserSettings)
        font = QComboBox()
        font.addItems(["The system's", *QFontDatabase.families()])
        font.setCurrentIndex(max(font.findText(shell.context.preferences.font_family), 0))
        preferences_form = SettingsForm(shell.context.preferences, ("Font", font))
        research_form = forms.Form()
        research_fields = dict.fromkeys(("participant", "record_new_projects"), research_form)
        person_form = SettingsForm(person, parent_form=preferences_form, forms_by_field=research_fields)

        def save_preferences() -> None:
            if person_form.get_settings() != person:
                save_settings(shell.context.store, person_form.get_settings())
                if shell.context.has_project:
                    shell.context.session.reload_settings()
            values = {name: getattr(preferences_form.get_settings(), name) for name in preferences_form.fields}
            self._update_preferences(font_family=font.currentText() if font.currentIndex() else "", **values)

        tabs = forms.make_tabs({"General": preferences_form, "Recording and research": research_form})
        Dialog(shell, "Preferences", [tabs], save_preferences).open()

    def _show_about_dialog(self) -> None:
        forms.show_message(
            self._shell,
            f"Caesura {version('caesura-cat')}\nFree software: GNU GPL, version 3 or later."
            f"\n\nAll of your work is in this file:\n{self._shell.context.store.path}",
        )
