"""The current segment's earlier targets, any of which can be restored."""

from functools import partial

from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from app.editing import commands
from app.ui.core.shell import Shell
from app.ui.core.view_policy import DockId
from app.ui.editing.marks import ORIGIN_NAMES
from app.ui.widgets.forms import make_button, make_label
from app.ui.widgets.tagged_table import Cell, ItemTable
from tm.local_time import to_local_time
from tm.records.segment import TargetVersion
from tm.text.edits import DiffKind


def _format_cells(version: TargetVersion) -> list[Cell]:
    time_text = f"{to_local_time(version.time):%Y-%m-%d %H:%M}" if version.time else "Earlier"
    origin = ORIGIN_NAMES[version.provenance.origin]
    return [time_text, [(version.target, DiffKind.KEPT)], version.status.capitalize(), origin]


class HistoryPane(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self.list = ItemTable(["When", "Earlier target", "Status", "Origin"], _format_cells, wide_column=1)
        self._hint = make_label(muted=True)
        footer = QHBoxLayout()
        footer.setContentsMargins(8, 0, 8, 4)
        footer.addWidget(self._hint, 1)
        footer.addWidget(make_button("Restore", lambda: self._restore_version(self.list.current)))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.list)
        layout.addLayout(footer)
        self.setFocusProxy(self.list)
        self._pane = shell.docks.add_pane(self, DockId.HISTORY)
        self.list.item_activated.connect(
            lambda version: shell.notifier.run_guarded(partial(self._restore_version, version))
        )
        shell.context.segment_entered.connect(lambda: self.list.show_items(()))
        shell.context.segment_settled.connect(lambda: self._load_versions() if self.isVisible() else None)
        shell.context.project_closed.connect(lambda: self.list.show_items(()))

    def show_pane(self) -> None:
        self._shell.context.session.save()
        self._shell.docks.show_pane(self._pane)
        self._load_versions()

    def _load_versions(self) -> None:
        if segment := self._shell.context.session.current:
            versions = commands.list_versions(self._shell.context.session, segment)
            if versions != self.list.items:
                self.list.show_items(versions)
            self._hint.setText("Enter restores a target." if versions else "There are no earlier targets.")

    def _restore_version(self, version: TargetVersion | None) -> None:
        if version:
            commands.restore_version(self._shell.context.session, version)
            self._shell.grid.setFocus()
