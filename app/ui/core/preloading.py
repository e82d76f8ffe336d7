"""Imports modules that launch omits, before the user needs them."""

import importlib
import sys
from collections.abc import Sequence
from functools import partial
lazy import pkgutil

from PySide6.QtCore import QObject, QTimer

from app.tasks.worker import Worker, WorkerCall
from app.ui.core.actions import Menu
from app.ui.core.shell import Shell
from tm.progress import Progress

# Subpackages of `app.ui`. The other menus' features are loaded at launch, or are small.
PACKAGES_BY_MENU = {
    Menu.FILE: ("documents", "handoff", "memories", "jobs"),
    Menu.PROJECT: ("jobs", "analysis", "memories", "terminology", "projects", "qa", "bitext", "mt", "rules", "review"),
    Menu.RESEARCH: ("research", "studies", "judging", "gaze"),
    Menu.HELP: ("help",),
}
# Typing, confirming and the workers' results need these. In this order, none takes much over 10 ms.
EDITING_MODULES = (
    "rapidfuzz.distance", "tm.text.tokens", "tm.search.terms", "app.qa.icu", "app.qa.registry", "tm.store.units",
    "app.editing.confirmation", "app.editing.prefill", "app.suggestions.prediction", "app.terminology.catalog",
)  # fmt: skip
_EDITING_DELAY_MS = 250  # After the first paint of the window or of a project.
_EDITING_INTERVAL_MS = 5
# An earlier build may hold the global import lock while it resolves a lazy import, and deadlock with the thread.
_CAN_IMPORT_IN_THREAD = sys.version_info >= (3, 15, 1)


def _import_packages(names: Sequence[str], progress: Progress) -> None:
    for name in names:
        package = importlib.import_module(f"app.ui.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)


class EditingPreloader(QObject):
    """Imports `EDITING_MODULES` one at a time, between keystrokes."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._pending_names = iter(EDITING_MODULES)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._import_next_module)
        self._timer.start(_EDITING_DELAY_MS)
        shell.context.project_opened.connect(partial(self._timer.start, _EDITING_DELAY_MS))

    def _import_next_module(self) -> None:
        if name := next(self._pending_names, None):
            importlib.import_module(name)
            self._timer.start(_EDITING_INTERVAL_MS)


class MenuPreloader(QObject):
    """Imports a menu's features in a thread while the user chooses from it. One can take 0.4 s."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._pending_packages = dict(PACKAGES_BY_MENU) if _CAN_IMPORT_IN_THREAD else {}
        self._worker = Worker(shell.post, in_thread=True)  # One thread for all menus, which share most modules.
        self.destroyed.connect(self._worker.close)
        for menu in PACKAGES_BY_MENU:
            shell.menus.get_menu(menu).aboutToShow.connect(partial(self._preload_menu, menu))
        for action, qt_action in shell.menus.actions.items():
            if action.value.menu in PACKAGES_BY_MENU:  # The toolbar and the palette show no menu.
                qt_action.hovered.connect(partial(self._preload_menu, action.value.menu))

    def _preload_menu(self, menu: Menu) -> None:
        """An error is ignored here, since the action that needs the module raises it again."""
        if names := self._pending_packages.pop(menu, None):
            work = partial(_import_packages, names)
            self._worker.submit(WorkerCall(work, lambda _: None, lambda _: None))
