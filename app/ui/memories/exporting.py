"""Exporting a memory as TMX."""

from collections.abc import Callable
from functools import partial
from typing import override

from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from app.memories.catalog import list_attachments, list_memories
from app.memories.maintenance import format_unit_count
from app.memories.tmx_io import export_tmx
from app.projects.catalog import list_projects
from app.ui.core.shell import Shell
from app.ui.widgets.forms import Dialog, Form
from tm.errors import CaesuraError
from tm.records.memory import Memory


class MemoryExportDialog(Dialog):
    """Preselects `memory`, or else the memory that the open project writes to."""

    def __init__(
        self,
        shell: Shell,
        memory: Memory | None = None,
        parent: QWidget | None = None,
        show_message: Callable[[str], None] | None = None,
    ) -> None:
        memories, projects = list_memories(shell.context.store), list_projects(shell.context.store)
        attachments = (
            list_attachments(shell.context.store, shell.context.session.project.id) if shell.context.has_project else []
        )
        if not memories:
            raise CaesuraError("There is no translation memory to export yet.")
        form = Form()
        super().__init__(parent or shell, "Export a translation memory", [form], lambda: None, "Export…")
        self._shell, self._memories, self._show_message = (shell, memories, show_message or shell.notifier.show_status)
        self.memory, self.project = QComboBox(), QComboBox()
        self.memory.addItems([item.name for item in memories])
        default_memory = memory or next(
            (attachment.memory for attachment in attachments if attachment.writable), memories[0]
        )
        self.memory.setCurrentText(default_memory.name)
        self.project.addItem("All")
        for project in projects:
            self.project.addItem(f"Only those confirmed in {project.name}", project.id)
        self.properties = QCheckBox("Add the client, project and file of units confirmed in Caesura")
        form.add_row("Translation memory", self.memory)
        form.add_row("Units", self.project)
        form.add_row(
            "",
            self.properties,
            "Leave this off for a file that goes to someone else. Imported units keep their properties.",
        )

    @override
    def accept(self) -> None:
        shell, memory = self._shell, self._memories[self.memory.currentIndex()]
        path = shell.files.choose_save_path("Export a translation memory", f"{memory.name}.tmx", "TMX (*.tmx)")
        if path is None:
            return
        options = self.project.currentData(), self.properties.isChecked()
        show_message = self._show_message
        super().accept()
        shell.tasks.run_job(
            f"Exporting {memory.name}",
            partial(export_tmx, shell.context.store, memory, path, *options),
            lambda count: show_message(f"Wrote {path}: {format_unit_count(count)}."),
        )
