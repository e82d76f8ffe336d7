"""A termbase's entries as a table, read a page at a time."""

from typing import Any, override

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt

from app.terminology.catalog import get_entries
from app.terminology.entry_text import format_entry_notes, format_term_notes
from app.ui.widgets.forms import to_tooltip
from tm.records.term import Term, TermEntry, TermStatus
from tm.store.database import Store
from tm.text.languages import LanguagePair

_PAGE_SIZE = 200
_ROOT = QModelIndex()
_STATUS_FORMATS = {TermStatus.PREFERRED: "{} ★", TermStatus.ADMITTED: "{}", TermStatus.FORBIDDEN: "✕ not {}"}

_Index = QModelIndex | QPersistentModelIndex


class EntryTableModel(QAbstractTableModel):
    def __init__(self, store: Store, languages: LanguagePair) -> None:
        super().__init__()
        self._store, self._languages = store, languages
        self._headings = (languages.source, languages.target, "Other languages", "Note")
        self.entry_ids: list[int] = []  # One for each row.
        self._pages: dict[int, dict[int, TermEntry]] = {}  # The entries of each page, by id.

    def set_entry_ids(self, entry_ids: list[int]) -> None:
        self.beginResetModel()
        self.entry_ids, self._pages = entry_ids, {}
        self.endResetModel()

    def discard_pages(self) -> None:
        self._pages = {}

    def get_entry(self, row: int) -> TermEntry | None:
        """Return the entry at `row`, or None if it has been deleted meanwhile."""
        page = row // _PAGE_SIZE
        if page not in self._pages:
            entries = get_entries(self._store, self.entry_ids[page * _PAGE_SIZE : (page + 1) * _PAGE_SIZE])
            self._pages[page] = {entry.id: entry for entry in entries}
        return self._pages[page].get(self.entry_ids[row])

    @override
    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.entry_ids)

    @override
    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(self._headings)

    @override
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        is_title = role == Qt.ItemDataRole.DisplayRole and orientation is Qt.Orientation.Horizontal
        return self._headings[section] if is_title else None

    @override
    def data(self, index: _Index, role: int = 0) -> Any:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        entry = self.get_entry(index.row())
        text = self._format_row(entry)[index.column()] if entry else ""
        return to_tooltip(text) if role == Qt.ItemDataRole.ToolTipRole else " ".join(text.split())

    def _format_row(self, entry: TermEntry) -> tuple[str, str, str, str]:
        sources = entry.get_terms(self._languages.source)
        targets = entry.get_terms(self._languages.target)
        other_terms = [term for term in entry.terms if term not in sources + targets]
        notes = format_entry_notes(entry, sources + targets)
        notes += [note for term in sources + targets for note in format_term_notes(term)]
        return (
            "; ".join(map(_format_term, sources)),
            "; ".join(["= do not translate"] * entry.keep + list(map(_format_term, targets))),
            "; ".join(f"{term.language}: {_format_term(term)}" for term in other_terms),
            "\n".join(notes),
        )


def _format_term(term: Term) -> str:
    return _STATUS_FORMATS[term.status].format(term.text)
