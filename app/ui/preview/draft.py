"""Opens a draft export of the current document in its own application."""

from contextlib import ExitStack
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QUrl
from PySide6.QtGui import QDesktopServices

from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from tm.errors import CaesuraError
from tm.files import create_temporary_directory
lazy from app.documents.draft import export_draft
lazy from app.documents.exporter import ExportStoppedError
lazy from app.ui.documents.export_dialogs import show_export_errors


class DraftController(QObject):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._shell = shell
        self._directories = ExitStack()
        shell.commands.bind_action(Action.OPEN_DRAFT, self._export_draft)
        shell.context.project_closed.connect(self._remove_drafts)

    def _export_draft(self) -> None:
        shell, session = self._shell, self._shell.context.session
        if session.current is None:
            raise CaesuraError("The project has no document to open.")
        # Each draft has its own directory, since the application may still have the previous one open.
        directory = self._directories.enter_context(create_temporary_directory())
        work = partial(export_draft, shell.context.store, session.documents[session.current.document_id], directory)
        shell.tasks.run_job("Exporting a draft", work, self._open_draft, self._show_error, owner=self)

    def _open_draft(self, path: Path) -> None:
        if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
            raise CaesuraError(f"No application on this computer opens {path.suffix} files.")
        self._shell.notifier.show_status(f"Opened a draft of {path.name}. It is deleted when you close the project.")

    def _show_error(self, error: Exception) -> None:
        if isinstance(error, ExportStoppedError):
            explanation = "No draft was opened, since these targets would break the file."
            show_export_errors(self._shell, explanation, error.errors)
        else:
            self._shell.notifier.show_warning(error)

    def _remove_drafts(self) -> None:
        self._shell.tasks.close_owner(self)
        self._directories.close()
