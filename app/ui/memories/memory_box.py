"""Selectors for the memory or termbase that receives new entries."""

from collections.abc import Sequence

from PySide6.QtWidgets import QComboBox

from app.memories.catalog import list_memories
from tm.errors import CaesuraError
from tm.store.database import Store


class NameBox(QComboBox):
    """Offers the existing `names` of a kind of resource, called `noun`, and accepts a new one."""

    def __init__(self, names: Sequence[str], noun: str, name: str = "") -> None:
        super().__init__(editable=True)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self._noun = noun
        self.addItems(list(names))
        self.setCompleter(None)  # type: ignore[arg-type]  # It would extend a new name to an existing one.
        self.setCurrentIndex(self.findText(name))
        self.setEditText(name)
        if line_edit := self.lineEdit():
            line_edit.setPlaceholderText("Choose one, or type a new name")

    def get_name(self) -> str:
        if not (name := self.currentText().strip()):
            raise CaesuraError(f"Choose a {self._noun}, or type the name of a new one.")
        return name


class MemoryBox(NameBox):
    """No memory is preselected, since it may be another client's."""

    def __init__(self, store: Store) -> None:
        super().__init__([memory.name for memory in list_memories(store)], "translation memory")
