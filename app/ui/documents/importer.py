"""Imports files from the menu, drag and drop, or the command line."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from textwrap import shorten

from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.widgets import forms
from tm.errors import CaesuraError, LanguagesNeededError
lazy from app.documents.importer import ImportOptions, ImportReport, ImportRole, find_project_by_file, import_files
lazy from app.formats.registry import SUFFIXES
lazy from app.projects.templates import list_templates
lazy from app.ui.documents.import_dialog import ImportDialog
lazy from tm.read_errors import ReadOptionError

_MAX_DETAILS_LENGTH = 300
_MEMORY_SUFFIXES = (".tmx", ".sdltm")
_TERM_SUFFIXES = (".tbx", ".csv", ".tsv")


def _build_name_filter() -> str:
    groups = {"Documents": SUFFIXES, "Translation memories": _MEMORY_SUFFIXES, "Termbases": (*_TERM_SUFFIXES, ".xlsx")}
    groups = {"All that Caesura reads": tuple(sorted({s for suffixes in groups.values() for s in suffixes})), **groups}
    filters = (f"{name} ({' '.join('*' + suffix for suffix in suffixes)})" for name, suffixes in groups.items())
    return ";;".join([*filters, "All files (*)"])


class ImportController:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        shell.commands.bind_action(Action.NEW_PROJECT, lambda: self._choose_files("Files for a new project", False))
        shell.commands.bind_action(Action.IMPORT, lambda: self._choose_files("Import files", shell.context.has_project))
        shell.commands.bind_action(Action.IMPORT_OMEGAT, self._choose_directory)
        shell.commands.bind_action(Action.REVISE_TMX, self._choose_tmx)

    def import_dropped_files(self, paths: Sequence[Path]) -> None:
        """Import `paths`. Show the dialog for a document if a project is open, or a template could apply."""
        shell = self._shell
        are_resources = all(path.suffix.lower() in _MEMORY_SUFFIXES + _TERM_SUFFIXES for path in paths)
        if not shell.context.has_project:
            project = find_project_by_file(shell.context.store, paths)
            if project or are_resources or not list_templates(shell.context.store):
                self.start_import(paths, ImportOptions(project.name if project else ""))
            else:
                self._open_dialog(paths, ImportOptions())
        elif are_resources:
            self.start_import(paths, ImportOptions(shell.context.session.project.name))
        else:
            self._open_dialog(paths, ImportOptions(shell.context.session.project.name))

    def _choose_files(self, title: str, into_open_project: bool) -> None:
        if paths := self._shell.files.choose_files(title, _build_name_filter()):
            name = self._shell.context.session.project.name if into_open_project else ""
            self._open_dialog(paths, ImportOptions(name))

    def _open_dialog(
        self, paths: Sequence[Path], options: ImportOptions, error: LanguagesNeededError | ReadOptionError | None = None
    ) -> None:
        ImportDialog(self._shell, paths, options, partial(self.start_import, paths), error).open()

    def _choose_directory(self) -> None:
        if directory := self._shell.files.choose_directory("The OmegaT project's folder"):
            self.start_import([directory], ImportOptions())

    def _choose_tmx(self) -> None:
        if paths := self._shell.files.choose_files("Open a TMX as a project", "TMX (*.tmx)"):
            self.start_import(paths, ImportOptions(role=ImportRole.DOCUMENT))

    def start_import(self, paths: Sequence[Path], options: ImportOptions) -> None:
        def on_error(error: Exception) -> None:
            if isinstance(error, LanguagesNeededError | ReadOptionError):
                self._open_dialog(paths, options, error)
            else:
                self._shell.notifier.show_warning(
                    f"Nothing was imported. {error}" if isinstance(error, CaesuraError) else error
                )

        description = paths[0].name if len(paths) == 1 else f"{len(paths)} files"
        work = partial(import_files, self._shell.context.store, paths, options)
        self._shell.tasks.run_job(f"Importing {description}", work, partial(self._on_imported, options), on_error)

    def _on_imported(self, options: ImportOptions, report: ImportReport) -> None:
        shell, project = self._shell, report.project
        if options.languages.source and options.languages.target:
            shell.context.update_preferences(last_languages=(options.languages.source, options.languages.target))
        if project and not (shell.context.has_project and shell.context.session.project.id == project.id):
            shell.context.open_project(project)
        else:
            shell.context.resources_changed.emit()
        summary = "\n".join([*report.language_warnings, *map(str, report.files), *report.warnings])
        skips = [f"{f.file}, line {skip.line}: {skip.reason}" for f in report.files for skip in f.skips]
        if skips or report.language_warnings or report.warnings or len(report.files) > 4:
            forms.show_message(shell, "\n".join(summary.splitlines()[:20]), "\n".join([summary, *skips]))
        else:
            details = [
                shorten(str(package).replace("\n", " · "), _MAX_DETAILS_LENGTH, placeholder="…")
                for package in report.packages
            ]
            if details := [text for text in details if text]:
                summary = "\n".join([summary, *details, "Project › Files shows the package's details."])
            shell.notifier.show_notice(summary)
