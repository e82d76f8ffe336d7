"""Questionnaires, and the rating after a segment. Any question may be left unanswered."""

from collections.abc import Sequence
from typing import override

from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QCheckBox,
    QDialogButtonBox,
    QGridLayout,
    QPlainTextEdit,
    QRadioButton,
    QVBoxLayout,
    QWidget,
)

from app.research.studies.definition import StudyQuestion
from app.research.studies.participation import Reply
from app.ui.widgets.forms import Dialog, make_label, name_widget, to_menu_text

_MAX_ROW_CHARACTERS = 72  # Options with a greater total length are stacked vertically.


class Questionnaire(QWidget):
    def __init__(self, questions: Sequence[StudyQuestion], numbered: bool = False) -> None:
        super().__init__()
        self.options: dict[str, list[QAbstractButton]] = {}
        self.texts: dict[str, QPlainTextEdit] = {}
        layout = QVBoxLayout(self)
        layout.setSpacing(2)
        for question in questions:
            layout.addWidget(make_label(question.text, wrap=True))
            layout.addWidget(name_widget(self._build_field(question, numbered), question.text))
            layout.addSpacing(12)
        layout.addStretch()

    def get_replies(self) -> dict[str, Reply]:
        replies: dict[str, Reply] = {n: box.toPlainText().strip() for n, box in self.texts.items()}
        for name, buttons in self.options.items():
            replies[name] = tuple(n for n, button in enumerate(buttons, 1) if button.isChecked())
        return replies

    def _build_field(self, question: StudyQuestion, numbered: bool) -> QWidget:
        if not question.options:
            box = self.texts[question.name] = QPlainTextEdit(tabChangesFocus=True)
            box.setFixedHeight(5 * box.fontMetrics().height())
            return box
        field, button_class = QWidget(), QCheckBox if question.multiple else QRadioButton
        grid = QGridLayout(field)
        grid.setHorizontalSpacing(16)
        is_horizontal = sum(map(len, question.options)) <= _MAX_ROW_CHARACTERS and not numbered
        self.options[question.name] = []
        for index, option in enumerate(question.options):
            button = button_class(to_menu_text(f"{index + 1}   {option}" if numbered else option))
            grid.addWidget(button, 0 if is_horizontal else index, index if is_horizontal else 0)
            self.options[question.name].append(button)
        grid.setColumnStretch(grid.columnCount(), 1)
        return field


class RatingDialog(Dialog):
    """A digit key answers the first unanswered question; the last answer can close the dialog."""

    def __init__(self, parent: QWidget, questions: Sequence[StudyQuestion]) -> None:
        self.form = Questionnaire(questions, numbered=True)
        self._auto_accept = all(q.options and not q.multiple for q in questions)
        super().__init__(parent, "This segment", [self.form], lambda: None, "Go on")
        self.buttons.button(QDialogButtonBox.StandardButton.Cancel).setText("Skip")
        self.buttons.button(QDialogButtonBox.StandardButton.Ok).setFocus()

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        replies = self.form.get_replies()
        unanswered = [buttons for name, buttons in self.form.options.items() if not replies[name]]
        digit = int(event.text()) if event.text().isdecimal() else 0
        if unanswered and 0 < digit <= len(unanswered[0]):
            unanswered[0][digit - 1].setChecked(True)
            if self._auto_accept and len(unanswered) == 1:
                self.accept()
        elif not event.isAutoRepeat():  # A held Ctrl+Enter must not answer the rating too.
            super().keyPressEvent(event)
