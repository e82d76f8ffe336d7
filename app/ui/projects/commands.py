"""Project commands: settings, pretranslation, deletion and opening the sample."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QCheckBox, QLineEdit

from app.projects.catalog import configure_project
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.widgets import forms
from app.ui.widgets.forms import Dialog, SettingsForm
lazy from app.documents.sample import get_or_create_sample
lazy from app.projects.lifecycle import OwnedResources, delete_project, get_owned_resources
lazy from app.suggestions.pretranslation import pseudo_translate_project
lazy from app.ui.projects.pretranslation import PretranslationDialog


class ProjectCommands:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        shell.commands.bind_action(Action.PROJECTS, partial(shell.context.close_project, wait=False))
        shell.commands.bind_action(Action.SETTINGS, self._edit_settings)
        shell.commands.bind_action(Action.PRETRANSLATE, lambda: PretranslationDialog(shell).open())
        shell.commands.bind_action(Action.PSEUDO, self._pseudo_translate)
        shell.commands.bind_action(Action.DELETE_PROJECT, self._confirm_delete)
        shell.commands.bind_action(Action.SAMPLE, self._open_sample)

    def _edit_settings(self) -> None:
        shell, session = self._shell, self._shell.context.session
        name = QLineEdit(session.project.name)
        job_form, recording_form = forms.Form(("Name", name)), forms.Form()
        forms_by_field = dict.fromkeys(("task", "client", "subject", "due"), job_form)
        forms_by_field |= dict.fromkeys(("recording", "gaze"), recording_form)
        form = SettingsForm(session.settings, forms_by_field=forms_by_field)
        tabs = forms.make_tabs({"Job": job_form, "Matches and MT": form, "Recording": recording_form})

        def save_form() -> None:
            new_name = name.text().strip()
            configure_project(shell.context.store, session.project, new_name, form.get_settings())
            session.project = replace(session.project, name=new_name)
            session.reload_settings()
            shell.context.resources_changed.emit()

        Dialog(shell, "Project settings", [tabs], save_form).open()

    def _pseudo_translate(self) -> None:
        shell = self._shell
        work = partial(pseudo_translate_project, shell.context.store, shell.context.session.project.id)
        question = "Rewrite every unlocked target as ⟦its source⟧, to see how an export comes out?"
        forms.ask_confirmation(
            shell,
            question,
            "Rewrite",
            lambda: shell.tasks.run_job("Pseudo-translating", work, undo_name="pseudo-translation"),
        )

    def _confirm_delete(self) -> None:
        shell, project = self._shell, self._shell.context.session.project
        resources = get_owned_resources(shell.context.store, project.id)
        checkbox = QCheckBox(forms.to_menu_text(f"Also delete {resources}"))

        def start_deletion() -> None:
            shell.context.abandon_project(wait=False)
            shell.context.update_preferences(last_directory="")  # A directory name can reveal the client.
            work = partial(
                delete_project, shell.context.store, project.id, resources if checkbox.isChecked() else OwnedResources()
            )
            shell.tasks.run_job("Deleting", work, lambda _: shell.context.resources_changed.emit())

        question = f"Delete “{project.name}” with its documents, history and log? This cannot be undone."
        box = forms.ask_confirmation(shell, question, "Delete", start_deletion)
        if str(resources):
            box.setCheckBox(checkbox)

    def _open_sample(self) -> None:
        shell = self._shell
        shell.tasks.run_job(
            "Opening the sample", partial(get_or_create_sample, shell.context.store), shell.context.open_project
        )
