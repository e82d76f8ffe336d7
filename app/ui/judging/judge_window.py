"""The judge's window: one question at a time, each answered with a digit key."""

from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from pathlib import Path
from typing import override

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QDialogButtonBox,
    QLineEdit,
    QProgressBar,
    QPushButton,
    QRadioButton,
    QTextBrowser,
    QVBoxLayout,
    QWidget,
)

from app.research.judging.session import JudgingSession
from app.research.judging.task import BlindedItem, Span
from app.ui.core.shell import Shell
from app.ui.widgets.forms import Dialog, make_button, make_label, make_row, name_widget, to_menu_text
from app.ui.widgets.theme import get_colours, get_text_font
from tm.errors import CaesuraError

_KEYBOARD_HINT = "A digit answers and moves on. ← and → move without answering; C starts a comment."


class JudgeWindow(Dialog):
    def __init__(self, shell: Shell, package: Path) -> None:
        self.session = session = JudgingSession(package)
        variant = session.package.variant
        self._directions = ["rtl" if is_rtl else "ltr" for is_rtl in session.package.detect_right_to_left()]
        self.position, self.prompt = make_label(), make_label(wrap=True)
        self.progress_bar = name_widget(QProgressBar(maximum=session.question_count, textVisible=False), "Answered")
        self.progress_bar.setFixedHeight(8)
        self.card = name_widget(QTextBrowser(openLinks=False), "The texts to judge")
        self.card.setFont(get_text_font(shell.context.preferences))
        self.card.document().setDocumentMargin(16)
        self.comment = name_widget(QLineEdit(placeholderText="Comment (optional)"), "Comment")
        self._answers = QWidget()
        layout = QVBoxLayout(self._answers)
        layout.setContentsMargins(0, 0, 0, 0)
        self.choices: list[QRadioButton] = []
        for index in range(max(len(question.answers) for question in variant.questions)):
            self.choices.append(choice := QRadioButton())
            choice.setAutoExclusive(False)
            choice.clicked.connect(lambda _=False, index=index: self._submit_answer(index))
            layout.addWidget(choice)
        self._hint_label = make_label(_KEYBOARD_HINT, muted=True, wrap=True)
        widgets = [
            make_row(self.position, self.progress_bar),
            *([make_label(variant.instructions, wrap=True)] if variant.instructions else ()),
            *(self.card, self.prompt, self._answers, self.comment, self._hint_label),
        ]
        super().__init__(shell, session.package.title, widgets)
        font = self.prompt.font()
        font.setBold(True)
        self.prompt.setFont(font)
        self._previous_button = self._add_button("Previous", partial(self._move_by, -1))
        self._skip_button = self._add_button("Skip", partial(self._move_by, 1))
        self._add_button("Show the file to send back", self._open_answers_directory)
        for digit in "0123456789":
            self._add_shortcut(digit, partial(self._on_digit_pressed, digit))
        self._add_shortcut("Left", partial(self._move_by, -1))
        self._add_shortcut("Right", partial(self._move_by, 1))
        self._add_shortcut("C", self.comment.setFocus)
        self.resize(820, 620)
        self._show_question()

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter and Esc end a comment; Enter never closes the window."""
        enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if self.comment.hasFocus() and (enter or event.key() == Qt.Key.Key_Escape):
            self._save_and_run(lambda: None)
        elif not enter or isinstance(self.focusWidget(), QPushButton):
            super().keyPressEvent(event)

    @override
    def reject(self) -> None:
        has_error = self.error_label.isVisible()
        if self._save_and_run(lambda: None) or has_error:
            super().reject()

    def _add_button(self, text: str, handler: Callable[[], object]) -> QPushButton:
        new_button = make_button(text, handler)
        self.buttons.addButton(new_button, QDialogButtonBox.ButtonRole.ActionRole)
        return new_button

    def _add_shortcut(self, key: str, handler: Callable[[], object]) -> None:
        shortcut = QShortcut(QKeySequence(key), self)
        shortcut.setAutoRepeat(False)  # Auto-repeat must not answer unread questions.
        shortcut.activated.connect(handler)

    def _on_digit_pressed(self, digit: str) -> None:
        if not self.session.is_at_end and digit in (keys := self.session.question.keys):
            self._submit_answer(keys.index(digit))

    def _submit_answer(self, index: int) -> None:
        self._save_and_run(partial(self.session.submit_answer, index))

    def _move_by(self, step: int) -> None:
        self._save_and_run(partial(self.session.move_by, step))

    def _save_and_run(self, action: Callable[[], object]) -> bool:
        """Save the comment, then run `action`. On failure, keep the question and return False."""
        comment_text = self.comment.text()
        try:
            if not self.session.is_at_end:
                self.session.set_comment(comment_text.strip())
            action()
        except CaesuraError as error:
            self._show_question()
            self.comment.setText(comment_text)
            self.show_error(f"That was not saved. {error}")
            return False
        self.show_error("")
        self._show_question()
        return True

    def _open_answers_directory(self) -> None:
        if not self.session.answers_file.exists():
            raise CaesuraError("There is nothing to send back yet.")
        QDesktopServices.openUrl(QUrl.fromLocalFile(self.session.answers_file.absolute().parent))

    def _show_question(self) -> None:
        session = self.session
        self.progress_bar.setValue(session.answered_count)
        self._previous_button.setEnabled(session.index > 0)
        self._skip_button.setEnabled(not session.is_at_end)
        for widget in (self.prompt, self._answers, self.comment, self._hint_label):
            widget.setVisible(not session.is_at_end)
        self.card.setFocus()
        if session.is_at_end:
            self.position.setText(f"All {session.question_count:,} answered")
            path = session.answers_file.absolute()
            self.card.setPlainText(f"Thank you. Send back this file:\n\n{path}")
            return
        question, judgement = session.question, session.judgement
        self.position.setText(f"{session.index + 1:,} of {session.question_count:,}")
        self.card.setHtml(_render_card_html(session.card, *self._directions))
        self.prompt.setText(question.prompt)
        self.comment.setText(judgement.comment)
        for index, choice in enumerate(self.choices):
            choice.setVisible(index < len(question.answers))
            choice.setChecked(index == judgement.answer)
        for choice, key, answer in zip(self.choices, question.keys, question.answers, strict=False):
            help = answer.help and f": {answer.help}"
            choice.setText(to_menu_text(f"{key}   {answer.label}{help}"))


def _render_card_html(card: BlindedItem, source_direction: str, target_direction: str) -> str:
    names = ("A", "B") if len(card.texts) == 2 else ("Translation",)
    parts = [("Source", _highlight_spans(card.source, card.spans)), ("Reference", escape(card.reference))]
    parts += [(n, escape(t) or "<i>(empty)</i>") for n, t in zip(names, card.texts, strict=True)]
    directions = [source_direction] + [target_direction] * (len(parts) - 1)
    return "".join(
        f'<p dir="{direction}" style="color: {get_colours().muted}; font-size: small; margin: '
        f'0">{name}</p>'
        f'<p dir="{direction}" style="line-height: 130%; margin: 2px 0 16px 0">{text}</p>'
        for (name, text), direction in zip(parts, directions, strict=True)
        if text
    )


def _highlight_spans(text: str, spans: Sequence[Span]) -> str:
    pieces, offset = [], 0
    for start, end in spans:
        span_html = f'<b style="background: {get_colours().highlight}"><u>{escape(text[start:end])}</u></b>'
        pieces += [escape(text[offset:start]), span_html]
        offset = end
    return "".join((*pieces, escape(text[offset:])))
