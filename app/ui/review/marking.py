"""The dialog for assigning an error type and severity to a span, with type-ahead filtering."""

from collections.abc import Callable
from dataclasses import replace
from typing import override

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QButtonGroup, QLineEdit, QRadioButton, QWidget

from app.review.typology import MarkType, Typology
from app.ui.widgets import forms
from app.ui.widgets.tagged_table import ItemTable
from tm.errors import CaesuraError
from tm.records.review import ErrorMark
from tm.records.segment import Side
from tm.text.languages import LanguagePair, is_right_to_left

_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)
_MAX_QUOTE_LENGTH = 200  # Characters.


def quote_span(mark: ErrorMark, languages: LanguagePair, max_length: int) -> str:
    """Quote the marked span, with bidi isolates if its language is right-to-left."""
    text = str(mark.span[:max_length]) + ("…" if len(mark.span) > max_length else "")
    if is_right_to_left(languages.source if mark.side is Side.SOURCE else languages.target):
        text = f"\N{RIGHT-TO-LEFT ISOLATE}{text}\N{POP DIRECTIONAL ISOLATE}"
    return f"“{text}”"


def filter_choices(typology: Typology, text: str) -> list[MarkType]:
    """Return the choices whose class and name contain every word of `text`, name matches first."""
    query = text.casefold().strip()
    matches = [
        choice
        for choice in typology.mark_types
        if all(word in f"{choice.class_name} {choice.name}".casefold() for word in query.split())
    ]

    def rank_choice(choice: MarkType) -> tuple[bool, ...]:
        name = choice.name.casefold()
        return name != query, not name.startswith(query), query not in name

    return sorted(matches, key=rank_choice)


class MarkDialog(forms.Dialog):
    def __init__(
        self,
        parent: QWidget,
        typology: Typology,
        mark: ErrorMark,
        languages: LanguagePair,
        on_save: Callable[[ErrorMark], None],
    ) -> None:
        self._typology, self._mark, self._on_save = typology, mark, on_save
        self.search = forms.name_widget(
            QLineEdit(placeholderText="Type part of an error type, or choose with ↑ and ↓"), "Error type"
        )
        self.list: ItemTable[MarkType] = ItemTable(
            ["Type", "Class", "Meaning"], lambda e: [e.name, e.class_name, e.description], wide_column=2
        )
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.severities = QButtonGroup()
        for index, severity in enumerate(typology.severities):
            key = f"&{index + 1}  " if index < 9 else ""
            option = QRadioButton(key + forms.to_menu_text(severity.name))
            option.setToolTip(forms.to_tooltip(severity.description))
            option.setChecked(not index or severity.name == mark.severity)
            self.severities.addButton(option, index)
        self.comment = forms.name_widget(QLineEdit(mark.comment, placeholderText="Comment"), "Comment")
        description = (
            f"In the {mark.side}: {quote_span(mark, languages, _MAX_QUOTE_LENGTH)}"
            if mark.span
            else "The whole segment"
        )
        widgets = [
            forms.make_label(description, wrap=True),
            self.search,
            self.list,
            forms.make_row(forms.make_label("Severity (Alt+number)"), *self.severities.buttons()),
            self.comment,
        ]
        title = f"{'Change' if mark.id else 'Mark'} an error – {typology.title}"
        super().__init__(parent, title, widgets, self._save, "Save" if mark.id else "Mark")
        self.resize(860, 520)
        for widget in (self.search, self.comment):
            widget.installEventFilter(self)
        self.search.textChanged.connect(self._filter_list)
        self.list.item_activated.connect(lambda: self.accept())
        self.severities.idClicked.connect(lambda: self.search.setFocus())
        names = [choice.name for choice in typology.mark_types]
        self.list.show_items(typology.mark_types, names.index(mark.type) if mark.type in names else 0)
        self.search.setFocus()

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_key_press = isinstance(event, QKeyEvent) and event.type() is QEvent.Type.KeyPress
        if is_key_press and isinstance(event, QKeyEvent) and event.key() in _LIST_KEYS:
            self.list.keyPressEvent(event)
            return True
        return False

    def _filter_list(self, text: str) -> None:
        self.list.show_items(filter_choices(self._typology, text))

    def _save(self) -> None:
        if self.list.current is None:
            raise CaesuraError(f"No error type has “{self.search.text()}” in its name.")
        severity = self._typology.severities[self.severities.checkedId()]
        mark = replace(self._mark, type=self.list.current.name, severity=severity.name)
        self._on_save(replace(mark, comment=self.comment.text().strip()))
