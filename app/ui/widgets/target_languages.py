"""The selector for one or more target languages."""

from collections.abc import Sequence

from PySide6.QtWidgets import QVBoxLayout, QWidget

from app.ui.widgets.forms import make_button, make_row, name_widget
from app.ui.widgets.language_box import LanguageBox, format_language


class TargetLanguages(QWidget):
    """A `LanguageBox` per language. An emptied box is ignored."""

    def __init__(self, tags: Sequence[str] = ()) -> None:
        super().__init__()
        self.boxes = [name_widget(LanguageBox(), "Target language")]
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.addWidget(make_row(self.boxes[0], make_button("Add &language", self._add_required_box)))
        self.setFocusProxy(self.boxes[0])
        self.set_tags(tags)

    def set_tags(self, tags: Sequence[str]) -> None:
        while len(self.boxes) > max(len(tags), 1):
            self.boxes.pop().deleteLater()
        while len(self.boxes) < len(tags):
            self._add_box()
        for box, tag in zip(self.boxes, tags or [""], strict=True):
            box.setEditText(tag and format_language(tag))

    def get_tags(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(tag for box in self.boxes if (tag := box.get_tag())))

    def _add_required_box(self) -> None:
        self._add_box()
        self.boxes[-1].prompt_for_language()

    def _add_box(self) -> None:
        self.boxes.append(box := name_widget(LanguageBox(), f"Target language {len(self.boxes) + 1}"))
        self._layout.addWidget(box)
        QWidget.setTabOrder(self.boxes[-2], box)
