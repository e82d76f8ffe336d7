"""Window actions for handoffs to colleagues and reviewers, and new document versions."""

from functools import partial
from pathlib import Path

from app.ui.core.actions import Action
from app.ui.core.file_dialogs import FileDialogs
from app.ui.core.shell import Shell
from tm.errors import CaesuraError
lazy from app.handoff.receive import preview_return
lazy from app.handoff.send import send_project
lazy from app.ui.documents.update import NewVersionDialog
lazy from app.ui.handoff.dialog import show_return_preview

_RETURN_FILE_FILTER = "XLIFF or Word (*.xlf *.xliff *.docx);;All files (*)"


def install(shell: Shell) -> None:
    shell.commands.bind_action(
        Action.EXPORT_XLIFF, partial(_export_handoff, shell, "xliff", "XLIFF", ".xlf", "colleague")
    )
    shell.commands.bind_action(
        Action.EXPORT_REVIEW, partial(_export_handoff, shell, "docx", "Word", ".docx", "reviewer")
    )
    shell.commands.bind_action(Action.IMPORT_EDITS, partial(_import_return, shell))
    shell.commands.bind_action(Action.NEW_VERSION, partial(_import_new_version, shell))


def _export_handoff(shell: Shell, format: str, format_label: str, suffix: str, recipient: str) -> None:
    project = shell.context.session.project
    name = f"{project.name} for a {recipient}{suffix}"
    if path := shell.files.choose_save_path(f"Export for a {recipient}", name, f"{format_label} (*{suffix})"):
        shell.tasks.run_job(
            "Exporting",
            partial(send_project, shell.context.store, project.id, format, path),
            lambda state: shell.notifier.notice.show_message(f"Exported {path}. {state}", warning=False),
        )


def _import_return(shell: Shell) -> None:
    project = shell.context.session.project
    if path := _choose_single_file(shell.files, "The file that came back", _RETURN_FILE_FILTER):
        shell.tasks.run_job(
            f"Reading {path.name}",
            partial(preview_return, shell.context.store, project.id, path),
            partial(show_return_preview, shell, project, path.name),
        )


def _import_new_version(shell: Shell) -> None:
    documents = list(shell.context.session.documents.values())
    if path := _choose_single_file(shell.files, "The new version"):
        NewVersionDialog(shell, documents, path).open()


def _choose_single_file(files: FileDialogs, title: str, name_filter: str = "") -> Path | None:
    paths = files.choose_files(title, name_filter)
    if len(paths) > 1:
        raise CaesuraError("Choose one file at a time.")
    return paths[0] if paths else None
