"""Updating a memory from a project or from bilingual files."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import override

from PySide6.QtWidgets import QCheckBox, QComboBox

from app.memories import from_bilingual
from app.memories.from_bilingual import MemoryUpdate
from app.projects.catalog import list_projects
from app.ui.core.shell import Shell
from app.ui.memories.fields import build_hbox
from app.ui.memories.memory_box import MemoryBox
from app.ui.widgets import forms
from app.ui.widgets.forms import Dialog, Form, make_button, make_label, make_row
from app.ui.widgets.language_box import LanguageBox
from app.ui.widgets.read_options import EncodingBox
from tm.errors import CaesuraError
from tm.text.languages import LanguagePair


class MemoryUpdateDialog(Dialog):
    """Stays open until the update succeeds, so that a missing language or encoding can be added."""

    def __init__(self, shell: Shell) -> None:
        self._shell, self._projects = shell, list_projects(shell.context.store)
        self._paths: list[Path] = []
        self.origin, self.memory = QComboBox(), MemoryBox(shell.context.store)
        self.origin.addItems(["Bilingual files", *(f"Project {project.name}" for project in self._projects)])
        self._file_names = make_label("None chosen", wrap=True)
        self.source_language, self.target_language, self.encoding = LanguageBox(), LanguageBox(), EncodingBox()
        self.statuses = {status: QCheckBox(status.capitalize()) for status in from_bilingual.UPDATE_STATUSES}
        for status in from_bilingual.DEFAULT_STATUSES:
            self.statuses[status].setChecked(True)
        file_rows = (
            ("Files", make_row(self._file_names, make_button("&Choose…", self.choose_files))),
            ("&Source language", self.source_language),
            ("&Target language", self.target_language),
            ("&Encoding", self.encoding),
        )
        form = Form(("&From", self.origin), *file_rows, ("Status", build_hbox(*self.statuses.values(), None)))
        form.add_row("Translation &memory", self.memory, "The update is listed with its imports, and can be undone.")
        super().__init__(shell, "Update a translation memory", [form], self._start_update, "Update")

        def show_file_rows() -> None:
            for _, field in file_rows:
                form.rows.setRowVisible(field, self.origin.currentIndex() == 0)

        self.origin.currentIndexChanged.connect(show_file_rows)
        if shell.context.has_project:
            project_ids = [project.id for project in self._projects]
            self.origin.setCurrentIndex(project_ids.index(shell.context.session.project.id) + 1)

    def choose_files(self) -> None:
        if paths := self._shell.files.choose_files("Bilingual files"):
            self._paths = paths
            self._file_names.setText(paths[0].name if len(paths) == 1 else f"{len(paths):,} files")

    @override
    def accept(self) -> None:
        try:
            self._start_update()
        except CaesuraError as error:
            self.show_error(error)

    def _start_update(self) -> None:
        store, name = self._shell.context.store, self.memory.get_name()
        statuses = [status for status, checkbox in self.statuses.items() if checkbox.isChecked()]
        if index := self.origin.currentIndex():
            work = partial(from_bilingual.update_from_project, store, name, self._projects[index - 1], statuses)
        elif self._paths:
            languages = LanguagePair(self.source_language.get_tag(), self.target_language.get_tag())
            options = statuses, languages, self.encoding.get_encoding()
            work = partial(from_bilingual.update_from_files, store, name, self._paths, *options)
        else:
            raise CaesuraError("Choose the bilingual files first.")
        self.show_error("")
        self._shell.tasks.run_job(f"Updating {name}", work, self._on_updated, self.show_error)

    def _on_updated(self, updates: Sequence[MemoryUpdate]) -> None:
        shell = self._shell
        if any(update.added or update.duplicates for update in updates):
            self.done(Dialog.DialogCode.Accepted)
            shell.context.resources_changed.emit()
            forms.show_message(shell, "\n".join(map(str, updates)))
        else:
            self.show_error("\n".join(map(str, updates)))
