"""Exporting documents and the change report."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from shiboken6 import isValid

from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.widgets.forms import Dialog
from tm.text.plurals import format_count
lazy from app.documents.export_preflight import find_export_errors, propose_export_directory
lazy from app.documents.exporter import (
    ExportError,
    ExportReadiness,
    ExportStoppedError,
    count_unfinished_segments,
    export_project,
    ignore_formula_change,
)
lazy from app.review.change_report import write_change_report
lazy from app.ui.documents.export_dialogs import ExportDirectoryDialog, show_export_errors


class ExportController:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._error_dialog: Dialog | None = None
        self._last_directories: dict[int, Path] = {}  # By project id.
        shell.commands.bind_action(Action.EXPORT, self.start_export)
        shell.commands.bind_action(Action.CHANGE_REPORT, self._export_change_report)

    def start_export(self, document_ids: Collection[int] = ()) -> None:
        """Export the documents in `document_ids`, or all if it is empty."""
        shell, project_id = self._shell, self._shell.context.session.project.id
        choose_directory = partial(self._choose_directory, document_ids)

        def continue_export(errors: list[ExportError]) -> None:
            if not (shell.context.has_project and shell.context.session.project.id == project_id):
                return
            if errors:
                explanation = (
                    "Nothing was exported, since QA found "
                    f"{format_count(len(errors), 'error')}"
                    " that may break the delivered files."
                )
                self._error_dialog = show_export_errors(shell, explanation, errors, choose_directory)
            else:
                choose_directory()

        self._close_error_dialog()
        work = partial(find_export_errors, shell.context.store, project_id, document_ids=document_ids)
        shell.tasks.run_job("Checking", work, continue_export)

    def _choose_directory(self, document_ids: Collection[int]) -> None:
        self._close_error_dialog()
        shell, session = self._shell, self._shell.context.session
        project_id, segments = session.project.id, list(session.cache)
        default_directory = self._last_directories.get(project_id) or propose_export_directory(
            session.documents.values(), segments, Path(shell.context.preferences.last_directory or Path.home())
        )
        if document_ids:
            segments = [segment for segment in segments if segment.document_id in document_ids]
        counts = count_unfinished_segments(segments, session.settings.task)
        export = partial(self._export_documents, project_id, document_ids)
        ExportDirectoryDialog(shell, counts, default_directory, export).open()

    def _export_documents(
        self, project_id: int, document_ids: Collection[int], directory: Path, allow_formula_changes: bool = False
    ) -> None:
        self._close_error_dialog()
        shell = self._shell

        def on_error(error: Exception) -> None:
            if isinstance(error, ExportStoppedError) and error.has_only_formula_changes:
                explanation = (
                    "Nothing was exported, since these targets may change the results of formulas. Change each "
                    "target or copy its source, or choose Export anyway to accept the new results."
                )
                export_anyway = partial(self._export_documents, project_id, document_ids, directory, True)
                self._error_dialog = show_export_errors(shell, explanation, error.errors, export_anyway)
            elif isinstance(error, ExportStoppedError):
                explanation = "Nothing was exported, since these targets would break the file."
                self._error_dialog = show_export_errors(shell, explanation, error.errors)
            else:
                shell.notifier.show_warning(error)

        def on_success(result: tuple[list[Path], ExportReadiness]) -> None:
            self._last_directories[project_id] = directory
            paths = result[0]
            description = paths[0] if len(paths) == 1 else f"{len(paths)} documents to {directory}"
            shell.notifier.show_notice(f"Exported {description}.")

        work = partial(
            export_project,
            shell.context.store,
            project_id,
            directory,
            False,
            document_ids=document_ids,
            on_formula_change=ignore_formula_change if allow_formula_changes else None,
        )
        shell.tasks.run_job("Exporting", work, on_success, on_error)

    def _close_error_dialog(self) -> None:
        if self._error_dialog and isValid(self._error_dialog):
            self._error_dialog.close()

    def _export_change_report(self) -> None:
        shell, project = self._shell, self._shell.context.session.project
        if path := shell.files.choose_save_path("Change report", f"{project.name} changes.html", "HTML (*.html)"):
            shell.tasks.run_job(
                "Writing the change report",
                partial(write_change_report, shell.context.store, project, path),
                lambda count: shell.notifier.show_notice(f"Wrote {path}: changes in {format_count(count, 'segment')}."),
            )
