"""The dialog for selecting a project's source checks."""

from collections.abc import Callable

from PySide6.QtWidgets import QCheckBox, QGroupBox, QVBoxLayout

from app.projects.settings import load_settings, save_settings
from app.qa.source.registry import GROUPS, SOURCE_CHECKS, SourceSettings
from app.ui.core.shell import Shell
from app.ui.widgets.forms import Dialog, SettingsForm, make_row, to_tooltip


class SourceSettingsDialog(Dialog):
    def __init__(self, shell: Shell, on_saved: Callable[[], object]) -> None:
        self._store, self._project_id = shell.context.store, shell.context.session.project.id
        settings = load_settings(shell.context.store, SourceSettings, self._project_id)
        self.boxes: dict[str, QCheckBox] = {}
        self.form = SettingsForm(settings)
        groups = make_row(*(self._build_group(name, settings) for name in GROUPS))
        super().__init__(shell, "Source checks", [groups, self.form], self._save, "Save and check")
        self.accepted.connect(lambda: shell.notifier.run_guarded(on_saved))

    def _build_group(self, name: str, settings: SourceSettings) -> QGroupBox:
        group = QGroupBox(GROUPS[name])
        layout = QVBoxLayout(group)
        for check in SOURCE_CHECKS:
            if check.group == name:
                box = self.boxes[check.name] = QCheckBox(check.label)
                box.setChecked(check in settings.checks)
                box.setToolTip(to_tooltip(check.explanation))
                layout.addWidget(box)
        layout.addStretch()
        return group

    def _save(self) -> None:
        enabled_checks = {name for name, box in self.boxes.items() if box.isChecked()}
        save_settings(self._store, self.form.get_settings().select_checks(enabled_checks), self._project_id)
