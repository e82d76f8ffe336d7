"""Adding or editing one entry of a termbase."""

from collections.abc import Callable
from itertools import chain, repeat
from typing import NamedTuple

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QGridLayout,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QWidget,
)

from app.terminology.catalog import save_entry
from app.terminology.term_bases import validate_entry
from app.ui.core.context import ProjectContext
from app.ui.terminology.details import DetailTable
from app.ui.widgets.forms import Dialog, Form, make_button, make_label
from tm.records.term import Term, TermBase, TermEntry, TermStatus
from tm.text.languages import normalise_tag

_STATUSES = list(TermStatus)
_HEADINGS = ("Language", "Term", "Status", "Note")
_LINE_BREAK = " ⏎ "  # Represents a newline in a single-line field.


class _TermFields(NamedTuple):
    language: QLineEdit
    text: QLineEdit
    status: QComboBox
    note: QLineEdit

    def to_term(self) -> Term:
        status = _STATUSES[self.status.currentIndex()]
        note = self.note.text().replace(_LINE_BREAK, "\n").strip()
        return Term(normalise_tag(self.language.text()), self.text.text(), status, note)


class EntryDialog(Dialog):
    """An entry without an ID is added to `term_base`, by default the project's own termbase."""

    def __init__(
        self,
        parent: QWidget,
        context: ProjectContext,
        entry: TermEntry,
        term_base: TermBase | None = None,
        on_saved: Callable[[], object] = lambda: None,
    ) -> None:
        self._context, self._entry_id, self._term_base, self._on_saved = (context, entry.id, term_base, on_saved)
        self.fields: list[_TermFields] = []
        table, scroll = QWidget(), QScrollArea(widgetResizable=True)
        self._grid = QGridLayout(table)
        self._grid.setContentsMargins(0, 0, 0, 0)
        for column, (heading, stretch) in enumerate(zip(_HEADINGS, (0, 3, 0, 2), strict=True)):
            self._grid.addWidget(make_label(heading, muted=True), 0, column)
            self._grid.setColumnStretch(column, stretch)
        scroll.setWidget(table)
        scroll.setFrameShape(QScrollArea.Shape.NoFrame)
        self.do_not_translate = QCheckBox("&Do not translate")
        self.do_not_translate.setChecked(entry.keep)
        self._add_button = make_button("&Another term", self._add_synonym)
        options = QWidget()
        row = QHBoxLayout(options)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self._add_button)
        row.addStretch()
        row.addWidget(self.do_not_translate)
        self.note = QPlainTextEdit(entry.note, tabChangesFocus=True)
        self.note.setMaximumHeight(80)
        title = "Edit the entry" if entry.id else "New entry"
        widgets = [scroll, options, Form(("Note", self.note))]
        self.details = DetailTable(entry)
        widgets += [self.details] if self.details.rowCount() else []
        super().__init__(parent, title, widgets, self._save, "Save")
        self.resize(680, 560 if self.details.rowCount() else 360)
        for term in entry.terms:
            self._add_fields(term)
        next((f for f in self.fields if not f.text.text()), self.fields[0]).text.setFocus()

    def _add_synonym(self) -> None:
        self._add_fields(Term(self.fields[-1].language.text(), ""))
        self.fields[-1].text.setFocus()

    def _add_fields(self, term: Term) -> None:
        status = QComboBox()
        status.addItems([s.capitalize() for s in _STATUSES])
        status.setCurrentIndex(_STATUSES.index(term.status))
        note = QLineEdit(term.note.replace("\n", _LINE_BREAK), cursorPosition=0)
        fields = _TermFields(QLineEdit(term.language), QLineEdit(term.text), status, note)
        fields.language.setMaximumWidth(80)
        previous: QWidget = self.fields[-1].note if self.fields else self.buttons
        self.fields.append(fields)
        row = len(self.fields)
        for column, field in enumerate(fields):
            field.setAccessibleName(f"{_HEADINGS[column]} {row}")
            self._grid.addWidget(field, row, column)
            self.setTabOrder(previous, field)
            previous = field
        self.setTabOrder(previous, self._add_button)
        self.setTabOrder(self._add_button, self.do_not_translate)
        self.setTabOrder(self.do_not_translate, self.note)
        self._grid.setRowStretch(row, 0)
        self._grid.setRowStretch(row + 1, 1)

    def _save(self) -> None:
        entry_details, *term_details = self.details.get_details()
        rows = zip(self.fields, chain(term_details, repeat(())), strict=False)
        entry_terms = tuple(fields.to_term()._replace(details=details) for fields, details in rows)
        note, do_not_translate = self.note.toPlainText(), self.do_not_translate.isChecked()
        entry = validate_entry(TermEntry(entry_terms, note, do_not_translate, self._entry_id, entry_details))
        save_entry(self._context.store, self._context.session.project.id, entry, self._term_base)
        self._on_saved()
        self._context.resources_changed.emit()
