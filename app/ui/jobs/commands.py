"""The actions for the file list, client templates and billing."""

from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.documents.exporter import ExportController
lazy from app.projects.templates import build_template
lazy from app.ui.analysis.dialog import AnalysisDialog
lazy from app.ui.jobs.files import FilesDialog
lazy from app.ui.jobs.templates import TemplateEditor, TemplatesDialog


class JobCommands:
    def __init__(self, shell: Shell, exporter: ExportController) -> None:
        self._shell, self._exporter = shell, exporter
        shell.commands.bind_action(Action.FILES, self._open_file_list)
        shell.commands.bind_action(Action.TEMPLATES, lambda: TemplatesDialog(shell).open())
        shell.commands.bind_action(Action.SAVE_TEMPLATE, self._save_project_as_template)
        shell.commands.bind_action(Action.BILL, self._open_edit_distance_report)

    def _open_file_list(self) -> None:
        self._shell.context.session.save()
        FilesDialog(self._shell, self._exporter).open()

    def _save_project_as_template(self) -> None:
        shell, session = self._shell, self._shell.context.session
        session.save()
        TemplateEditor(shell, shell, build_template(shell.context.store, session.project)).open()

    def _open_edit_distance_report(self) -> None:
        self._shell.context.session.save()
        AnalysisDialog(self._shell, edit_distance=True).open()
