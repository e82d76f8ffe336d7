"""The controls above the memory browser's table, for each of its views."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QRadioButton, QVBoxLayout, QWidget

from app.memories.catalog import list_imports
from app.memories.maintenance import UnitSearch, format_unit_count, to_local_date
from app.ui.memories.fields import UnitFilterFields, build_hbox, build_line_edit
from app.ui.widgets.forms import make_button, make_label
from tm.records.memory import Memory, MemoryImport, UnitScope
from tm.records.segment import Side
from tm.search.cleaning import CleaningRule
from tm.store.database import Store

_DEBOUNCE_MS = 200


class BrowserControls(QWidget):
    edited = Signal()

    def __init__(self, *rows: QWidget) -> None:
        super().__init__()
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        for row in rows:
            column.addWidget(row)


class SearchControls(BrowserControls):
    def __init__(self, store: Store, memory: Memory, undo_import: Callable[[], None]) -> None:
        self._store, self._memory = store, memory
        self._imports: list[MemoryImport] = []
        self._last_search_state: tuple[object, ...] = ()
        self.text, self.side, self.filters = (build_line_edit("Find", "Find text"), QComboBox(), UnitFilterFields())
        self.side.setAccessibleName("Side")
        self.side.addItems(["On both sides", *(f"In {side}s" for side in Side)])
        self.origin, self.undo_button = QComboBox(), make_button("&Undo this import…", undo_import)
        self.origin.setAccessibleName("Import")
        self.origin.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        super().__init__(
            build_hbox(self.text, self.side), build_hbox(self.filters, None, self.origin, self.undo_button)
        )
        debounce_timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self.text.textChanged.connect(lambda: debounce_timer.start())
        for signal in (debounce_timer.timeout, self.side.activated, self.origin.activated, self.filters.edited):
            signal.connect(lambda *_: self._on_field_edited())
        self.reload_imports()

    def reload_imports(self) -> None:
        selected_import = self.get_selected_import()
        self._imports = list_imports(self._store, self._memory.id)
        self.origin.clear()
        self.origin.addItem("From anywhere")
        for record in self._imports:
            self.origin.addItem(f"{record.file}, {to_local_date(record.time)}, {format_unit_count(record.unit_count)}")
            if selected_import and record.id == selected_import.id:
                self.origin.setCurrentIndex(self.origin.count() - 1)
        self.undo_button.setEnabled(self.get_selected_import() is not None)

    def get_selected_import(self) -> MemoryImport | None:
        return [None, *self._imports][max(self.origin.currentIndex(), 0)]

    def build_search(self) -> UnitSearch:
        self._last_search_state = self._get_state()
        selected_import, author = self.get_selected_import(), self.filters.author.text().strip()
        scope = UnitScope(
            self._memory.id, selected_import.id if selected_import else None, author, *self.filters.get_period()
        )
        return UnitSearch(scope, self.text.text(), [None, *Side][self.side.currentIndex()])

    def _get_state(self) -> tuple[object, ...]:
        fields = self.text, self.filters.author, self.filters.from_date, self.filters.to_date
        return (*(field.text() for field in fields), self.side.currentIndex(), self.origin.currentIndex())

    def _on_field_edited(self) -> None:
        """Emit `edited` only if a value changed, so that losing focus starts no search."""
        self.undo_button.setEnabled(self.get_selected_import() is not None)
        if self._get_state() != self._last_search_state:
            self.edited.emit()


class DuplicateControls(BrowserControls):
    def __init__(self, on_delete: Callable[[], None]) -> None:
        self.any_context = QCheckBox("&Include copies that give other context matches")
        self.delete_button = make_button("", on_delete)
        super().__init__(build_hbox(self.any_context, None, self.delete_button))
        self.any_context.toggled.connect(lambda: self.edited.emit())

    def show_count(self, duplicate_count: int) -> None:
        self.delete_button.setText(f"Delete the &surplus ({duplicate_count:,})…")
        self.delete_button.setEnabled(duplicate_count > 0)


class CleaningControls(BrowserControls):
    def __init__(self, on_delete: Callable[[], None]) -> None:
        self.choices = {rule: QRadioButton() for rule in CleaningRule}
        self.delete_button = make_button("Delete &all on this list…", on_delete)
        rules = QWidget()
        grid = QGridLayout(rules)
        grid.setContentsMargins(0, 0, 0, 0)
        for index, choice in enumerate(self.choices.values()):
            grid.addWidget(choice, index % 3, index // 3)
        note = "Look before you delete: numbers, names and code often break these rules rightly."
        super().__init__(rules, build_hbox(make_label(note, muted=True), None, self.delete_button))
        self.choices[CleaningRule.LONG_WORD].setChecked(True)
        for choice in self.choices.values():
            choice.toggled.connect(lambda checked: self.edited.emit() if checked else None)

    @property
    def rule(self) -> CleaningRule:
        return next(rule for rule, choice in self.choices.items() if choice.isChecked())

    def show_counts(self, violations: Mapping[CleaningRule, Sequence[int]] | None) -> None:
        for rule, choice in self.choices.items():
            choice.setText(rule.description + (f" ({len(violations[rule]):,})" if violations else ""))
        self.delete_button.setEnabled(bool(violations and violations[self.rule]))
