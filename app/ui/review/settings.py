"""The review settings dialog: the typology, blind mode, and which segments count as read."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox

from app.projects.catalog import get_project
from app.projects.settings import load_settings
from app.review.configuration import configure_review, get_typology
from app.review.typology import Typology
from app.ui.core.shell import Shell
from app.ui.core.view_policy import BLIND_REVIEW_POLICY
from app.ui.review.config_menus import make_config_button
from app.ui.widgets import forms
from tm.records.project import Task
from tm.records.review import ReviewSettings


class ReviewSettingsDialog(forms.Dialog):
    def __init__(self, shell: Shell, on_saved: Callable[[], object]) -> None:
        self._shell, self._on_saved = shell, on_saved
        self._typology = get_typology(shell.context.store, shell.context.session.project.id)
        settings = load_settings(shell.context.store, ReviewSettings, shell.context.session.project.id)
        self._name = forms.make_label(self._typology.title)
        config_button = make_config_button(shell, "Choose", Typology, self.set_typology, lambda: self._typology)
        self.form = forms.SettingsForm(settings, ("Typology", forms.make_row(self._name, config_button)))
        self.revise = QCheckBox("Confirm segments as reviewed")
        self.revise.setChecked(shell.context.session.settings.task is Task.REVISE)
        self.form.add_row("", self.revise, "It also keeps your time out of the translator's speed.")
        super().__init__(shell, "Review settings", [self.form], self._save)

    def set_typology(self, typology: Typology) -> None:
        self._typology = typology
        self._name.setText(typology.title)

    def _save(self) -> None:
        shell, project, settings = (self._shell, self._shell.context.session.project, self.form.get_settings())
        task = Task.REVISE if self.revise.isChecked() else Task.TRANSLATE
        shell.context.session.save()
        configure_review(shell.context.store, project.id, self._typology, settings, task)
        project = get_project(shell.context.store, project.name)
        if settings.blind != (shell.context.view_policy is BLIND_REVIEW_POLICY):
            shell.context.open_project(project)  # Reopen to reset all panes, filters and findings.
        elif task is not shell.context.session.settings.task:
            shell.context.session.reload_settings()
            shell.context.resources_changed.emit()
        self._on_saved()
