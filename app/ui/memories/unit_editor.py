"""The editor for a single translation unit, with inline tags."""

from collections.abc import Callable
from typing import override

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QFrame, QWidget

from app.memories import maintenance
from app.ui.core.context import ProjectContext
from app.ui.editing.edit_box import EditBox
from app.ui.editing.keys import get_chord
from app.ui.widgets import richtext
from app.ui.widgets.forms import Dialog, Form, make_label
from app.ui.widgets.theme import get_text_font
from tm.records.memory import Unit, UnitVariant
from tm.text.edits import Edit


class VariantBox(EditBox):
    """An edit box with its own undo stack, since the grid's belongs to the project."""

    def __init__(self, context: ProjectContext, variant: UnitVariant) -> None:
        super().__init__()
        self._undo_stack: list[Edit] = []
        self._redo_stack: list[Edit] = []
        self.known_codes = (variant.text,)
        richtext.configure_document(self.document(), get_text_font(context.preferences)).setDocumentMargin(5)
        self.setFrameShape(QFrame.Shape.StyledPanel)
        self.show_text(variant.text, variant.language, len(variant.text))
        self.edited.connect(self._record_edit)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Undo):
            self._revert_edit(self._undo_stack, self._redo_stack)
        elif event.matches(QKeySequence.StandardKey.Redo):
            self._revert_edit(self._redo_stack, self._undo_stack)
        elif get_chord(event) == Qt.Key.Key_Return:
            event.ignore()  # The dialog saves; Shift+Enter breaks the line.
        else:
            super().keyPressEvent(event)

    def _record_edit(self, edit: Edit) -> None:
        self._undo_stack.append(edit)
        self._redo_stack.clear()

    def _revert_edit(self, from_stack: list[Edit], to_stack: list[Edit]) -> None:
        if from_stack:
            edit = from_stack.pop()
            to_stack.append(inverse := Edit(edit.offset, edit.inserted, edit.removed))
            self.show_text(inverse.apply(self.text), self.language, inverse.offset + len(inverse.inserted))


class UnitEditor(Dialog):
    def __init__(self, context: ProjectContext, unit: Unit, parent: QWidget, on_changed: Callable[[], None]) -> None:
        self.boxes = [VariantBox(context, variant) for variant in unit.variants]
        form = Form(*((box.language, box) for box in self.boxes))
        history = make_label("\n".join(maintenance.describe_unit(unit)), muted=True, wrap=True)

        def save_unit() -> None:
            pairs = enumerate(zip(self.boxes, unit.variants, strict=True))
            texts = {index: box.text for index, (box, variant) in pairs if box.text != variant.text}
            if texts:
                maintenance.edit_unit(context.store, unit.id, texts)
                on_changed()

        super().__init__(parent, "Edit a unit", [form, history], save_unit, "Save")
        for box in self.boxes:
            box.edit_rejected.connect(self.show_error)
        self.boxes[1].setFocus()
        self.resize(720, 320)
