"""The toolbar. It shares the menu bar's row, so that showing it moves nothing."""

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtWidgets import QToolBar

from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.widgets.icons import read_icon_sources, render_icon
from app.ui.widgets.theme import get_colours

# Groups of actions, with their Lucide icon names.
_GROUPS = (
    {Action.PROJECTS: "layout-list", Action.FILES: "files", Action.IMPORT: "file-plus", Action.EXPORT: "file-output"},
    {Action.UNDO: "undo-2", Action.REDO: "redo-2"},
    {Action.CONFIRM: "check", Action.COPY_SOURCE: "copy", Action.NEXT_TAG: "tag", Action.COMMENT: "message-square"},
    {Action.FILTER: "funnel", Action.CONCORDANCE: "text-search", Action.ADD_TERM: "book-plus"},
    {Action.PRETRANSLATE: "zap", Action.ANALYSE: "calculator", Action.CHECK_PROJECT: "list-checks"},
)
_LOAD_DELAY_MS = 150  # The icons load after the window's first paint.
_ICON_NAMES = {action: name for group in _GROUPS for action, name in group.items()}


class Toolbar(QToolBar):
    def __init__(self, shell: Shell) -> None:
        super().__init__("Toolbar", shell, movable=False, iconSize=QSize(16, 16))
        self._shell = shell
        self._icon_sources: dict[str, bytes] = {}
        self.setObjectName("Toolbar")
        self.toggleViewAction().setVisible(False)  # The preference is the only switch.
        for index, group in enumerate(_GROUPS):
            if index:
                self.addSeparator()
            for action in group:
                self.addAction(qt_action := shell.menus.actions[action])
                qt_action.setIconVisibleInMenu(False)
                self.widgetForAction(qt_action).setFixedWidth(26)
        menu_bar = shell.menuBar()
        if menu_bar.isNativeMenuBar():  # A system-wide menu bar shows no widgets.
            shell.addToolBar(self)
        else:
            if layout := self.layout():
                layout.setContentsMargins(0, 0, 4, 0)
            self.setMaximumHeight(menu_bar.sizeHint().height())
            menu_bar.setCornerWidget(self, Qt.Corner.TopRightCorner)
        self.hide()
        shell.commands.bind_action(Action.TOOLBAR, self._toggle_visibility)
        shell.context.preferences_changed.connect(self._apply_preferences)
        self._load_timer = QTimer(self, singleShot=True, interval=_LOAD_DELAY_MS)
        self._load_timer.timeout.connect(self._apply_preferences)
        self._load_timer.start()
        shell.context.project_opened.connect(self._load_timer.start)

    def _toggle_visibility(self) -> None:
        self._shell.context.update_preferences(toolbar=not self._shell.context.preferences.toolbar)
        self._apply_preferences()

    def _apply_preferences(self) -> None:
        menus, is_visible = self._shell.menus, self._shell.context.preferences.toolbar
        if is_visible:
            self._icon_sources = self._icon_sources or read_icon_sources(_ICON_NAMES.values())
            for action, name in _ICON_NAMES.items():
                label, keys = action.value.label.rstrip("…"), menus.format_shortcut(action)
                menus.actions[action].setIcon(render_icon(self._icon_sources[name], get_colours().text))
                menus.actions[action].setToolTip(f"{label} ({keys})" if keys else label)
        self.setVisible(is_visible)
