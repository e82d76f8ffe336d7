"""The main window: it wires the parts together."""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import override

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QVBoxLayout, QWidget

from app.ui import (
    bitext,
    gaze,
    handoff,
    help,
    judging,
    memories,
    mt,
    preview,
    qa,
    research,
    review,
    rules,
    studies,
    terminology,
)
from app.ui.core.actions import Action
from app.ui.core.idle_tasks import IdleTaskRunner
from app.ui.core.preloading import EditingPreloader, MenuPreloader
from app.ui.core.shell import Shell
from app.ui.core.toolbar import Toolbar
from app.ui.core.view_commands import ViewCommands
from app.ui.core.view_policy import DockId
from app.ui.documents.exporter import ExportController
from app.ui.documents.importer import ImportController
from app.ui.editing.filter_bar import FilterBar
from app.ui.editing.header import GridHeader
from app.ui.editing.icu_messages import IcuMessages
from app.ui.editing.navigation import NavigationCommands
from app.ui.editing.segment_commands import SegmentCommands
from app.ui.editing.tools import EditingTools
from app.ui.jobs.commands import JobCommands
from app.ui.projects.backups import BackupController
from app.ui.projects.commands import ProjectCommands
from app.ui.qa import source
from app.ui.status import StatusStrip
from app.ui.suggestions.controller import SuggestionsPaneController
from app.ui.widgets import forms
from resources import ROOT
from tm.errors import StoreError
from tm.store.database import Store
lazy from app.ui.editing.comments import CommentsPane
lazy from app.ui.editing.history import HistoryPane
lazy from app.ui.editing.replace import ReplaceDialog
lazy from app.ui.start import StartPage

# Each has `install(shell)`.
FEATURES = (
    help,
    bitext,
    preview,
    terminology,
    memories,
    qa,
    mt,
    handoff,
    rules,
    source,
    research,
    gaze,
    studies,
    judging,
    review,
)
# File types that a feature opens instead of the importer.
_PACKAGE_OPENERS = {studies.PACKAGE_SUFFIX: studies.open_package, ".caesura-task": judging.open_package}


class MainWindow(Shell):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.setWindowIcon(QIcon(str(ROOT / "icons" / "caesura.svg")))
        self.setAcceptDrops(True)
        self.setCorner(Qt.Corner.BottomRightCorner, Qt.DockWidgetArea.RightDockWidgetArea)
        self._view = ViewCommands(self)
        self.importer, self.filter = ImportController(self), FilterBar(self)
        self.suggestions, self.status = SuggestionsPaneController(self), StatusStrip(self)
        self._commands = (
            NavigationCommands(self),
            SegmentCommands(self),
            IcuMessages(self),
            exporter := ExportController(self),
            JobCommands(self, exporter),
            ProjectCommands(self),
        )
        for feature in FEATURES:
            feature.install(self)
        self.backups = BackupController(self)
        self._get_comments = self.docks.reserve_pane(DockId.COMMENTS, lambda: CommentsPane(self))
        self._get_history = self.docks.reserve_pane(DockId.HISTORY, lambda: HistoryPane(self))
        self.commands.bind_action(Action.COMMENT, lambda: self.comments.show_pane())
        self.commands.bind_action(Action.HISTORY, lambda: self.history.show_pane())
        self.tools = EditingTools(self)
        self.commands.bind_action(Action.REPLACE, lambda: ReplaceDialog(self).open())
        self.commands.bind_action(Action.QUIT, self.close)
        self._editor, self._blank_page, self._pages = QWidget(), QWidget(), QStackedWidget()
        self._build_layout()
        self.toolbar, self._preloaders = Toolbar(self), (EditingPreloader(self), MenuPreloader(self))
        self._idle_runner, self._is_quitting = IdleTaskRunner(self), False
        for signal in (self.context.project_opened, self.context.project_closed, self.context.resources_changed):
            signal.connect(self._on_project_changed)
        self._on_project_changed()

    @property
    def comments(self) -> CommentsPane:
        return self._get_comments()

    @property
    def history(self) -> HistoryPane:
        return self._get_history()

    @cached_property
    def start_page(self) -> StartPage:
        self._pages.addWidget(page := StartPage(self, self.windowIcon()))
        return page

    def open_files(self, files: Sequence[Path], sample: bool) -> None:
        """Open or import `files`. If there are none and `sample` is true, open the sample."""
        if len(files) == 1 and files[0].suffix in _PACKAGE_OPENERS:
            self.notifier.run_guarded(partial(_PACKAGE_OPENERS[files[0].suffix], self, files[0]))
        elif files:
            self.notifier.run_guarded(partial(self.importer.import_dropped_files, files))
        elif sample:
            self.commands.trigger_action(Action.SAMPLE)

    @override
    def showEvent(self, event: QShowEvent) -> None:
        self._on_project_changed()

    @override
    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    @override
    def dropEvent(self, event: QDropEvent) -> None:
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        self.open_files(paths, False)

    @override
    def closeEvent(self, event: QCloseEvent) -> None:
        if self.context.has_bulk_work and not self._is_quitting:
            event.ignore()
            self.notifier.show_status("Caesura will close when the current change is saved.")
            self.context.run_after_bulk_work(self.close)
            return
        if not self._is_quitting and (warning := self._check_before_quit()):
            event.ignore()
            forms.ask_confirmation(self, warning, "Quit anyway", self._force_quit)
            return
        for job in self.tasks.jobs:
            job.dispose()
        self.tasks.jobs.clear()
        self.notifier.run_guarded(self._view.save_geometry)
        self.notifier.run_guarded(self.context.close_project)
        if self.context.has_project:
            self.context.abandon_project()
        event.accept()

    def _build_layout(self) -> None:
        header = GridHeader(self.grid)
        self.context.segment_entered.connect(header.show_languages)
        self.context.preferences_changed.connect(header.update)
        column = QVBoxLayout(self._editor)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        for widget in (self.filter, header, self.grid):
            column.addWidget(widget)
        self._pages.addWidget(self._editor)
        self._pages.addWidget(self._blank_page)
        self.central_layout.addWidget(self._pages, 1)

    def _on_project_changed(self) -> None:
        is_open = self.context.has_project
        self.menus.set_project_open(is_open)
        if self.context.is_switching_project:
            self._pages.setCurrentWidget(self._blank_page)  # A hidden grid is not laid out at every step of opening.
            QTimer.singleShot(0, self, self._on_project_changed)  # In case the next project fails to open.
        elif is_open or self.isVisible():  # A launch that opens a project needs no start page.
            self._pages.setCurrentWidget(self._editor if is_open else self.start_page)
        self.setWindowTitle(f"{self.context.session.project.name} – Caesura" if is_open else "Caesura")

    def _check_before_quit(self) -> str:
        try:
            if self.context.has_project:
                self.context.session.save()
        except StoreError as error:
            return f"Your latest work could not be saved, and would be lost. {error}"
        return "Work is still going on in the background, and would be stopped." if self.tasks.jobs else ""

    def _force_quit(self) -> None:
        self._is_quitting = True
        self.close()
