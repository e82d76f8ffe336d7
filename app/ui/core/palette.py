"""The command palette, which finds actions by name."""

from typing import override

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog, QLineEdit, QVBoxLayout

from app.ui.core.actions import Action, Menu
from app.ui.core.menus import Menus
from app.ui.core.shell import Shell
from app.ui.core.synonyms import SYNONYMS
from app.ui.widgets.empty_hint import EmptyHint
from app.ui.widgets.forms import name_widget
from app.ui.widgets.tagged_table import ItemTable

_LIST_KEYS = (
    Qt.Key.Key_Up,
    Qt.Key.Key_Down,
    Qt.Key.Key_PageUp,
    Qt.Key.Key_PageDown,
    Qt.Key.Key_Return,
    Qt.Key.Key_Enter,
)


def find_actions(menus: Menus, text: str) -> list[Action]:
    """Return the actions whose name or synonyms contain all words of `text`, best first and research last."""
    words = text.casefold().split()
    actions = [
        action
        for action, qt_action in menus.actions.items()
        if qt_action.isVisible() and all(word in _get_search_text(action) for word in words)
    ]
    return sorted(actions, key=lambda action: _get_rank(action, " ".join(words)))


def _get_search_text(action: Action) -> str:
    return f"{action.menu_name} {action.title} {SYNONYMS.get(action, '')}".casefold()


def _get_rank(action: Action, phrase: str) -> tuple[bool, ...]:
    title, synonyms = action.title.casefold(), SYNONYMS.get(action, "").split(", ")
    has_phrase = bool(phrase) and (title.startswith(phrase) or phrase in synonyms)
    is_research = action.value.menu is Menu.RESEARCH
    return is_research, not has_phrase, not title.startswith(phrase), f" {phrase}" not in f" {_get_search_text(action)}"


class CommandPalette(QDialog):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._shell = shell
        self.setWindowTitle("Commands")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(600, 420)
        self.search_field = name_widget(QLineEdit(placeholderText="Type a command"), "Command")
        self.list: ItemTable[Action] = ItemTable(
            ["Command", "Menu", "Keys"],
            lambda action: [action.title, action.menu_name, shell.menus.format_shortcut(action)],
            wide_column=0,
        )
        self.list.horizontalHeader().hide()
        EmptyHint(
            self.list,
            "No command matches." if shell.context.has_project else "No command matches. Most need an open project.",
        )
        layout = QVBoxLayout(self)
        layout.addWidget(self.search_field)
        layout.addWidget(self.list)
        self.search_field.installEventFilter(self)
        self.search_field.textChanged.connect(self._filter_actions)
        self.list.item_activated.connect(self._run_action)
        self._filter_actions("")
        self.list.selectionModel().currentRowChanged.connect(self._hover_current_action)

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() is QEvent.Type.KeyPress and event.key() in _LIST_KEYS:
            self.list.keyPressEvent(event)
            return True
        return False

    def _filter_actions(self, text: str) -> None:
        qt_actions = self._shell.menus.actions
        self.list.show_items(
            [action for action in find_actions(self._shell.menus, text) if qt_actions[action].isEnabled()]
        )

    def _hover_current_action(self) -> None:
        if action := self.list.current:
            self._shell.menus.actions[action].hover()

    def _run_action(self, action: Action) -> None:
        shell = self._shell
        self.accept()
        shell.post(lambda: shell.commands.trigger_action(action))
