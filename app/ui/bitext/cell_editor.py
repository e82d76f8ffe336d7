"""The dialog for editing and splitting the sentences of one cell."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialogButtonBox, QWidget

from app.bitext.model import Cell
from app.ui.core.context import ProjectContext
from app.ui.memories.unit_editor import VariantBox
from app.ui.widgets.forms import Dialog, make_button, make_label, name_widget
from tm.records.memory import UnitVariant
from tm.text.tagged import TaggedText

type SaveCell = Callable[[Sequence[TaggedText], tuple[int, int] | None], None]


class CellEditor(Dialog):
    """`save_cell` receives the texts, and the sentence index and offset at which to split, if any."""

    def __init__(
        self, context: ProjectContext, parent: QWidget, cell: Cell, language: str, save_cell: SaveCell
    ) -> None:
        self.boxes = [
            name_widget(VariantBox(context, UnitVariant(language, sentence.text)), f"Sentence {number}")
            for number, sentence in enumerate(cell, 1)
        ]
        self._save_cell = save_cell
        self._split_point: tuple[int, int] | None = None
        note = make_label("Enter saves. Ctrl+T splits at the caret. An emptied sentence is removed.", muted=True)
        super().__init__(parent, "Edit the text", [*self.boxes, note], self._save_texts, "Save")
        split_button = make_button("Split at the caret", self.split_sentence)
        QShortcut(QKeySequence("Ctrl+T"), self).activated.connect(self.split_sentence)
        split_button.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # The focus tells which sentence to split.
        self.buttons.addButton(split_button, QDialogButtonBox.ButtonRole.ActionRole)
        for box in self.boxes:
            box.edit_rejected.connect(self.show_error)
        self.boxes[0].setFocus()
        self.resize(720, 120 + 100 * min(len(cell), 5))

    def split_sentence(self) -> None:
        index = next((index for index, box in enumerate(self.boxes) if box is self.focusWidget()), 0)
        self._split_point = index, self.boxes[index].caret
        self.accept()
        self._split_point = None

    def _save_texts(self) -> None:
        self._save_cell([box.text for box in self.boxes], self._split_point)
