"""The dialog that selects a backup to restore."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from app.ui.widgets.forms import Dialog, make_button, make_label
from app.ui.widgets.tagged_table import ItemTable
from tm.errors import CaesuraError
from tm.store.backups import Backup, list_backups


def _format_row(backup: Backup) -> list[str]:
    created_at = f"{backup.created_at:%A %Y-%m-%d, %H:%M}"
    return [created_at, backup.occasion.capitalize(), f"{backup.size / 1e6:,.1f} MB"]


class RestoreDialog(Dialog):
    """It needs no main window, because none opens if the store is corrupt."""

    def __init__(
        self, parent: QWidget | None, store_path: Path, on_selected: Callable[[Path], None], reason: str = ""
    ) -> None:
        self._on_selected = on_selected
        self._browsed_path: Path | None = None
        self.list = ItemTable(["Made", "Occasion", "Size"], _format_row, wide_column=0)
        self.list.show_items(list_backups(store_path))
        explanation = (
            "Restoring takes all projects, memories, terms and logs back to how they were then. "
            "What is here now is kept in the backup folder."
        )
        widgets = [make_label(f"{reason} {explanation}".strip(), wrap=True), self.list]
        super().__init__(parent, "Restore a backup", widgets, self._restore_backup, "&Restore")
        self.buttons.addButton(make_button("Another file…", self._browse_file), self.buttons.ButtonRole.ResetRole)
        self.resize(620, 380)

    def _browse_file(self) -> None:
        if name := QFileDialog.getOpenFileName(self, "Restore a backup")[0]:
            self._browsed_path = Path(name)
            self.accept()

    def _restore_backup(self) -> None:
        path, self._browsed_path = (self._browsed_path or (self.list.current and self.list.current.path), None)
        if not path:
            raise CaesuraError("There is no automatic backup yet; choose a file.")
        self._on_selected(path)
