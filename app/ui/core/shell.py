"""The base window: it creates the parts that features use, and wires them together."""

from PySide6.QtWidgets import QMainWindow, QVBoxLayout, QWidget

from app.ui.core.commands import ActionBinder
from app.ui.core.context import ProjectContext
from app.ui.core.docks import Docks
from app.ui.core.file_dialogs import FileDialogs
from app.ui.core.menus import Menus
from app.ui.core.notifier import Notifier
from app.ui.core.task_runner import GuiDispatcher, TaskRunner
from app.ui.editing.grid import Grid
from tm.store.database import Store


class Shell(QMainWindow):
    def __init__(self, store: Store) -> None:
        super().__init__(dockOptions=QMainWindow.DockOption.AllowNestedDocks)
        self.setCentralWidget(central_widget := QWidget())
        # Banners and job strips are below the content, so that showing one never moves the grid's rows.
        self.banner_layout, self.central_layout = QVBoxLayout(central_widget), QVBoxLayout()
        self.banner_layout.setSpacing(0)
        self.banner_layout.setContentsMargins(0, 0, 0, 0)
        self.banner_layout.addLayout(self.central_layout, 1)
        self.post, self.menus, self.grid, self.notifier = GuiDispatcher(), Menus(self), Grid(), Notifier(self)
        self.context = context = ProjectContext(store, self.grid, self.notifier, self.post)
        self.files = FileDialogs(self, context)
        self.tasks = TaskRunner(context, self.notifier, self.files, self.post, self.banner_layout)
        self.docks = Docks(self, context, self.grid, self.post)
        self.commands = ActionBinder(self.menus, context, self.notifier)
        self.banner_layout.addWidget(self.notifier.write_error_notice)
        self.banner_layout.addWidget(self.notifier.notice)
        self.menus.restrict_shortcuts(self.grid)
        context.checks_finished.connect(self.grid.set_failed_ids)
        self.grid.segment_clicked.connect(context.go_to_segment)
        self.grid.target.edited.connect(lambda edit, cause: context.session.apply_edit(edit, cause))
        self.grid.target.edit_rejected.connect(self.notifier.show_status)
        self.grid.target.escape_pressed.connect(self.docks.hide_bottom_panes)
        self.grid.source.shortcuts = self.grid.target.shortcuts = self.menus.shortcuts
