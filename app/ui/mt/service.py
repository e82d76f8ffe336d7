"""The dialog for adding or editing an MT service and its API key."""

from collections.abc import Callable
from functools import partial
from typing import override

from PySide6.QtWidgets import QComboBox, QDialog, QLineEdit, QWidget

from app.mt import configuration as mt_config
from app.ui.core.context import ProjectContext
from app.ui.core.task_runner import TaskRunner
from app.ui.widgets import forms
from mt_connectors import keys
from mt_connectors.services import Need, Service, ServiceConfig, get_services
from tm.errors import CaesuraError
from tm.progress import Progress


def run_keyring_job(
    tasks: TaskRunner,
    work: Callable[[], None],
    on_success: Callable[[], None],
    on_error: Callable[[Exception], None] | None = None,
) -> None:
    """Run `work` as a job, because a locked keyring blocks until the user responds."""
    job = partial(_ignore_progress, work)
    tasks.run_job("Waiting for the keyring", job, lambda _: on_success(), on_error, kill_on_cancel=True)


def _ignore_progress(work: Callable[[], None], progress: Progress) -> None:
    work()


class ServiceDialog(forms.Dialog):
    def __init__(
        self,
        parent: QWidget,
        context: ProjectContext,
        tasks: TaskRunner,
        config: ServiceConfig | None,
        on_saved: Callable[[str], None],
    ) -> None:
        if config and config.kind not in get_services():
            raise CaesuraError(f"The plug-in for {config.name} is no longer installed.")
        self._context, self._tasks, self._on_saved, self._is_new = context, tasks, on_saved, config is None
        self._has_keyring = keys.has_keyring()
        self.kind = QComboBox()
        for service in get_services().values():
            self.kind.addItem(service.title, service.kind)
        self.fields = {name: QLineEdit(getattr(config, name, "")) for name in ("name", "url", "model", "region")}
        self.key = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.key.setEnabled(self._has_keyring)
        self.note = forms.make_label(muted=True, wrap=True)
        rows = zip(("Name", "Address", "Model", "Region"), self.fields.values(), strict=True)
        self._form = forms.Form(("Service", self.kind), *rows, ("Key", self.key))
        title = "Add a service" if self._is_new else "Edit a service"
        super().__init__(parent, title, [self._form, self.note], self._save, "Save")
        if config:
            self.kind.setCurrentIndex(self.kind.findData(config.kind))
            self.kind.setEnabled(False)
            self.fields["name"].setEnabled(False)
            self.key.setPlaceholderText("Leave empty to keep the saved key" * self._has_keyring)
        self.kind.currentIndexChanged.connect(self._update_fields)
        self.fields["name"].textChanged.connect(self._update_fields)
        self._update_fields()

    @override
    def accept(self) -> None:
        """Save the service. The dialog stays open until the keyring responds."""
        try:
            self._save()
        except CaesuraError as error:
            self.show_error(error)

    def _get_service(self) -> Service:
        return get_services()[self.kind.currentData()]

    def _get_name(self) -> str:
        return self.fields["name"].text().strip() or self._get_service().kind

    def _update_fields(self) -> None:
        """Show only the fields that the selected service kind uses."""
        service = self._get_service()
        self.fields["name"].setPlaceholderText(service.kind)
        for name in ("url", "model", "region"):
            need = getattr(service, name)
            self._form.rows.setRowVisible(self.fields[name], bool(need))
            self.fields[name].setPlaceholderText("Optional" * (need is Need.OPTIONAL))
        self.fields["url"].setPlaceholderText(service.default_url)
        self._form.rows.setRowVisible(self.key, bool(service.key))
        note = "It stays off until you tick it for a project." * self._is_new
        if service.key and self._has_keyring:
            note += " The key goes into this computer's keyring."
        elif service.key:
            note += " This computer has no keyring, so give the key in the environment variable "
            try:
                note += f"{keys.get_variable_name(ServiceConfig(self._get_name(), service.kind))}."
            except CaesuraError as error:
                note = str(error)
        self.note.setText(note.strip())

    def _save(self) -> None:
        service = self._get_service()
        values = (self.fields[name].text() if getattr(service, name) else "" for name in ("url", "model", "region"))
        config = ServiceConfig(self._get_name(), service.kind, *values)
        key = self.key.text().strip() if service.key else ""

        def on_saved() -> None:
            QDialog.accept(self)
            self._on_saved(config.name)

        add_service = partial(mt_config.add_service, self._context.store, config, key, not self._is_new)
        # Changing the URL deletes the key stored for the old URL.
        if key or (self._has_keyring and service.key and not self._is_new):
            run_keyring_job(self._tasks, add_service, on_saved, self.show_error)
        else:
            add_service()
            on_saved()
