"""The dialog that previews and imports a new version of a document."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import override

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QDialogButtonBox

from app.documents.update.updater import UpdateSummary, list_updatable_documents, select_document, update_document
from app.formats.registry import FORMATS
from app.projects.catalog import list_projects
from app.ui.core.shell import Shell
from app.ui.widgets.forms import Dialog, Form, make_label, run_guarded
from app.ui.widgets.read_options import EncodingBox
from tm.errors import CaesuraError
from tm.records.project import Document


class NewVersionDialog(Dialog):
    def __init__(self, shell: Shell, documents: Sequence[Document], path: Path) -> None:
        self._shell, self._path, self._documents = shell, path, list_updatable_documents(documents)
        self._project = shell.context.session.project
        self.document = QComboBox()
        self.document.setPlaceholderText("Choose a document")
        self.document.addItems([document.name for document in self._documents])
        with suppress(CaesuraError):
            self.document.setCurrentIndex(self._documents.index(select_document(documents, path)))
        self.split = QCheckBox("Cut new and changed text into sentences")
        self.split.setChecked(True)
        self.encoding = EncodingBox()
        self.outcome = make_label(wrap=True)
        self.outcome.setMinimumHeight(4 * self.outcome.fontMetrics().lineSpacing())
        form = Form(
            ("New version", make_label(path.name)),
            ("&Replaces", self.document),
            ("&Encoding", self.encoding),
            ("", self.split),
        )
        is_text = any(f.is_text and path.suffix.lower() in f.suffixes for f in FORMATS)
        form.rows.setRowVisible(self.encoding, is_text)
        hint = (
            "Unchanged segments keep their translations, comments and logs. A changed segment is "
            "offered its earlier translation as a suggestion. Undo does not take this back."
        )
        widgets = [form, self.outcome, make_label(hint, muted=True, wrap=True)]
        super().__init__(shell, "New version of a document", widgets, lambda: None, "&Update")
        self.update_button = self.buttons.button(QDialogButtonBox.StandardButton.Ok)
        self.update_button.setEnabled(False)
        self.document.currentIndexChanged.connect(self._preview_update)
        self.split.toggled.connect(self._preview_update)
        self.encoding.currentIndexChanged.connect(self._preview_update)
        if line_edit := self.encoding.lineEdit():
            line_edit.editingFinished.connect(self._on_encoding_edited)
        QTimer.singleShot(0, self, self._preview_update)

    @override
    def accept(self) -> None:
        run_guarded(self._apply_update, self)

    def _build_work(self, apply: bool) -> partial[UpdateSummary]:
        document, split = self._documents[self.document.currentIndex()], self.split.isChecked()
        return partial(
            update_document,
            self._shell.context.store,
            document,
            self._path,
            apply,
            split,
            None,
            encoding=self.encoding.get_encoding(),
        )

    def _on_encoding_edited(self) -> None:
        if (line_edit := self.encoding.lineEdit()) and line_edit.isModified():
            line_edit.setModified(False)
            self._preview_update()

    def _preview_update(self) -> None:
        def on_preview_ready(update: UpdateSummary) -> None:
            self.outcome.setText(str(update))
            self.update_button.setEnabled(True)
            self.update_button.setFocus()

        self.update_button.setEnabled(False)
        self.outcome.clear()
        self.show_error("")
        if self.document.currentIndex() >= 0:
            run_guarded(
                lambda: self._shell.tasks.run_job(
                    "Comparing", self._build_work(apply=False), on_preview_ready, self.show_error
                ),
                self,
            )

    def _apply_update(self) -> None:
        # Loaded segments and undo steps refer to the old file, so close the project first.
        shell, work = self._shell, self._build_work(apply=True)
        shell.context.close_project(wait=False)
        self.update_button.setEnabled(False)

        def on_success(update: UpdateSummary) -> None:
            self.done(QDialog.DialogCode.Accepted)
            shell.notifier.notice.show_message(str(update), warning=bool(update.warnings))

        def on_error(error: Exception) -> None:
            self.done(QDialog.DialogCode.Rejected)
            shell.notifier.show_warning(error)

        self.finished.connect(lambda: shell.notifier.run_guarded(self._reopen_project))
        job = shell.tasks.run_job("Updating", work, on_success, on_error)
        # Cancelling calls neither callback.
        job.destroyed.connect(self.reject, Qt.ConnectionType.QueuedConnection)

    def _reopen_project(self) -> None:
        projects = [project for project in list_projects(self._shell.context.store) if project.id == self._project.id]
        if projects and not self._shell.context.has_project:
            self._shell.context.open_project(projects[0])
