"""The shortcut editor."""

from dataclasses import replace

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QComboBox, QKeySequenceEdit, QLineEdit

from app.projects.preferences import ShortcutPreset
from app.ui.core.actions import Action
from app.ui.core.palette import find_actions
from app.ui.core.shell import Shell
from app.ui.editing.keys import is_text_chord, parse_chords
from app.ui.widgets.forms import Dialog, Form, make_button, make_row
from app.ui.widgets.tagged_table import ItemTable

_PRESET_LABELS = {
    ShortcutPreset.TRADOS: "Like Trados",
    ShortcutPreset.MEMOQ: "Like memoQ",
    ShortcutPreset.OMEGAT: "Like OmegaT",
}


class ShortcutsDialog(Dialog):
    def __init__(self, shell: Shell) -> None:
        self._shell, self._preferences = shell, shell.context.preferences
        self.preset = QComboBox()
        self.preset.addItems(list(_PRESET_LABELS.values()))
        self.preset.setCurrentIndex(list(_PRESET_LABELS).index(self._preferences.preset))
        self.search = QLineEdit()
        self.list: ItemTable[Action] = ItemTable(
            ["Command", "Menu", "Keys"],
            lambda action: [action.title, action.menu_name, action.get_keys(self._preferences)],
            wide_column=0,
        )
        self.key_edit = QKeySequenceEdit(maximumSequenceLength=1)
        key_row = make_row(
            self.key_edit,
            make_button("None", lambda: self.assign_keys("")),
            make_button("Reset all", self._reset_shortcuts),
        )
        widgets = [Form(("Preset", self.preset), ("Find", self.search)), self.list, Form(("New keys", key_row))]
        super().__init__(shell, "Shortcuts", widgets, self._save_shortcuts)
        self.resize(680, 600)
        self.preset.activated.connect(self._reset_shortcuts)
        self.search.textChanged.connect(self._populate_list)
        self.list.item_activated.connect(lambda: self.key_edit.setFocus())
        self.key_edit.editingFinished.connect(self._on_keys_entered)
        self._populate_list()

    def assign_keys(self, keys: str) -> None:
        """Assign `keys` to the selected action and remove them from all other actions."""
        action, new_chords = self.list.current, set(parse_chords(keys))
        if action is None:
            return
        if any(map(is_text_chord, new_chords)):
            self.show_error(f"{keys} types text; add Ctrl or Alt.")
            return
        overrides = dict(self._preferences.shortcuts) | {action.value.id: keys}
        self.show_error("")
        for other in Action:
            old_keys = other.get_keys(self._preferences).split("; ")
            remaining_keys = [key for key in old_keys if not new_chords & set(parse_chords(key))]
            if other is not action and remaining_keys != old_keys:
                overrides[other.name] = "; ".join(remaining_keys)
                self.show_error(f"{keys} was “{other.title}”, which loses it.")
        self._preferences = replace(self._preferences, shortcuts=tuple(overrides.items()))
        self.list.viewport().update()

    def _on_keys_entered(self) -> None:
        if keys := self.key_edit.keySequence().toString(QKeySequence.SequenceFormat.PortableText):
            self.key_edit.clear()
            self.assign_keys(keys)
            self.list.setFocus()

    def _reset_shortcuts(self) -> None:
        self._preferences = replace(
            self._preferences, preset=list(_PRESET_LABELS)[self.preset.currentIndex()], shortcuts=()
        )
        self._populate_list()

    def _populate_list(self) -> None:
        self.list.show_items(find_actions(self._shell.menus, self.search.text()))

    def _save_shortcuts(self) -> None:
        self._shell.context.update_preferences(preset=self._preferences.preset, shortcuts=self._preferences.shortcuts)
        self._shell.context.preferences_changed.emit()
