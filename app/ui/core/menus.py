"""The menu bar and shortcuts, built from the action table."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QWidget

from app.projects.preferences import Preferences
from app.ui.core.actions import Action, Menu
from app.ui.editing.keys import parse_chords

_WINDOW_WIDE_ACTIONS = frozenset(
    {Action.FILTER, Action.REPLACE, Action.COMMENT, Action.HISTORY, Action.GO_TO, Action.OTHER_SIDE}
)


class Menus:
    """Builds the menu bar. An action is hidden until a handler is bound to it."""

    def __init__(self, window: QMainWindow) -> None:
        self.actions: dict[Action, QAction] = {}
        self.shortcuts: dict[int, Callable[[], None]] = {}
        self._window = window
        self._hidden_menus: set[QMenu] = set()
        menus = self._menus = {menu: window.menuBar().addMenu(menu.value) for menu in Menu}
        self._parent_menus: dict[Action, tuple[QMenu, QMenu]] = {}
        submenus: dict[str, QMenu] = {}
        for action in Action:
            spec = action.value
            menu = menus[spec.menu]
            if spec.separator:
                menu.addSeparator()
            if spec.submenu:
                menu = submenus[spec.submenu] = submenus.get(spec.submenu) or menu.addMenu(spec.submenu)
            self.actions[action] = menu.addAction(spec.label)
            self._parent_menus[action] = menus[spec.menu], menu
            for qt_action in (self.actions[action], menu.menuAction()):
                qt_action.setVisible(False)

    def get_menu(self, menu: Menu) -> QMenu:
        return self._menus[menu]

    def set_visible(self, action: Action, is_visible: bool) -> None:
        self.actions[action].setVisible(is_visible)
        for menu in self._parent_menus[action] if is_visible else ():
            menu.menuAction().setVisible(menu not in self._hidden_menus)

    def set_menu_hidden(self, menu: Menu, is_hidden: bool) -> None:
        """Hide or show `menu`. Its actions keep their shortcuts, and stay in the command palette."""
        qt_menu = self._menus[menu]
        qt_actions = [qt_action for action, qt_action in self.actions.items() if action.value.menu is menu]
        (self._hidden_menus.add if is_hidden else self._hidden_menus.discard)(qt_menu)
        qt_menu.menuAction().setVisible(not is_hidden and any(qt_action.isVisible() for qt_action in qt_actions))
        self._window.addActions(qt_actions)

    def restrict_shortcuts(self, grid: QWidget) -> None:
        """Limit editing and navigation shortcuts to `grid`, so text fields in docks keep them."""
        for action, qt_action in self.actions.items():
            if action.value.menu in (Menu.EDIT, Menu.SEGMENT, Menu.GO) and action not in _WINDOW_WIDE_ACTIONS:
                qt_action.setShortcutContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
                grid.addAction(qt_action)

    def set_shortcuts(self, preferences: Preferences) -> None:
        self.shortcuts.clear()
        for action, qt_action in self.actions.items():
            keys = action.get_keys(preferences)
            qt_action.setShortcuts(QKeySequence.listFromString(keys))
            self.shortcuts |= dict.fromkeys(parse_chords(keys), qt_action.trigger)

    def set_project_open(self, is_open: bool) -> None:
        for action, qt_action in self.actions.items():
            qt_action.setEnabled(is_open or action.value.always_enabled)

    def format_shortcut(self, action: Action) -> str:
        """Return the first shortcut of `action` in the platform's native format."""
        return self.actions[action].shortcut().toString(QKeySequence.SequenceFormat.NativeText)
