"""A list of values with check boxes."""

from collections.abc import Collection, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from app.ui.widgets.empty_hint import EmptyHint


class CheckList[T](QListWidget):
    def __init__(self, empty_hint: str = "") -> None:
        super().__init__()
        self._items: dict[T, QListWidgetItem] = {}
        EmptyHint(self, empty_hint)

    def show_values(self, labels: Mapping[T, str], checked: Collection[T] = ()) -> None:
        self.clear()
        self._items = {value: QListWidgetItem(label, self) for value, label in labels.items()}
        self.set_checked(checked)

    def set_checked(self, values: Collection[T]) -> None:
        for value, item in self._items.items():
            item.setCheckState(Qt.CheckState.Checked if value in values else Qt.CheckState.Unchecked)

    def list_checked(self) -> list[T]:
        return [value for value, item in self._items.items() if item.checkState() is Qt.CheckState.Checked]
