"""The dialogs of the export of target files."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QDialogButtonBox, QLineEdit

from app.documents.exporter import ExportError, ExportReadiness
from app.ui.core.shell import Shell
from app.ui.widgets import forms
from app.ui.widgets.tagged_table import ItemTable
from tm.errors import CaesuraError


class ExportDirectoryDialog(forms.Dialog):
    """Shows the counts of unfinished segments, and passes the chosen directory to `export`."""

    def __init__(
        self, shell: Shell, counts: ExportReadiness, default_directory: Path, export: Callable[[Path], None]
    ) -> None:
        self._shell, self._default_directory = shell, default_directory
        self.counts = forms.make_label(str(counts), wrap=True)
        self.directory = forms.name_widget(QLineEdit(str(default_directory)), "Folder")
        self.directory.selectAll()
        form = forms.Form()
        row = forms.make_row(self.directory, forms.make_button("Choose…", self._choose_directory))
        form.add_row("Folder", row, "It is created if it does not exist.")
        accept_label = "Export" if counts.is_ready else "Export anyway"
        super().__init__(shell, "Export target files", [self.counts, form], self._get_directory, accept_label)
        self.setMinimumWidth(640)
        self.accepted.connect(lambda: shell.notifier.run_guarded(partial(export, self._get_directory())))

    def _get_directory(self) -> Path:
        if not (text := self.directory.text().strip()):
            raise CaesuraError("Choose a folder to export to.")
        try:
            return self._default_directory.parent / Path(text).expanduser()
        except RuntimeError as error:
            raise CaesuraError(f"The home directory in “{text}” does not exist.") from error

    def _choose_directory(self) -> None:
        if directory := self._shell.files.choose_directory("Export to"):
            self.directory.setText(str(directory))


def show_export_errors(
    shell: Shell, explanation: str, errors: Sequence[ExportError], export_anyway: Callable[[], None] | None = None
) -> forms.Dialog:
    """List `errors` in a modeless dialog, so that their segments can be edited beside it."""
    error_list: ItemTable[ExportError] = ItemTable(
        ["No.", "Error (Enter leads to its segment)"], lambda error: [str(error.number), error.cause], wide_column=1
    )
    error_list.show_items(errors)
    dialog = forms.Dialog(shell, "Export stopped", [forms.make_label(explanation, wrap=True), error_list])

    def go_to_segment(error: ExportError) -> None:
        shell.activateWindow()
        shell.context.go_to_segment(error.segment_id)

    error_list.item_activated.connect(lambda error: shell.notifier.run_guarded(partial(go_to_segment, error)))
    if export_anyway:
        button = forms.make_button("Export &anyway…", export_anyway)
        dialog.buttons.addButton(button, QDialogButtonBox.ButtonRole.ActionRole)
    shell.context.project_closed.connect(dialog.close)
    dialog.resize(640, 320)
    dialog.show()
    return dialog
