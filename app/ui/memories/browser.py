"""The memory browser: units, duplicates, conflicts and cleaning rule violations."""

from collections.abc import Callable, Collection, Sequence
from enum import IntEnum
from functools import partial
from typing import override

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QTabBar, QWidget

from app.memories import maintenance
from app.memories.audit import DuplicateGroups, find_duplicate_groups, find_rule_violations
from app.memories.maintenance import UnitSearch, format_unit_count
from app.ui.core.shell import Shell
from app.ui.editing.keys import get_chord
from app.ui.memories.browser_controls import CleaningControls, DuplicateControls, SearchControls
from app.ui.memories.fields import build_hbox, keep_open_on_enter
from app.ui.memories.unit_editor import UnitEditor
from app.ui.memories.unit_table import UnitTable
from app.ui.widgets import forms
from app.ui.widgets.forms import Dialog, make_button, make_label, make_progress_bar
from tm.errors import CaesuraError
from tm.records.memory import MAX_UNIT_ID, Memory
from tm.search.cleaning import CleaningRule


class BrowserView(IntEnum):
    UNITS = 0
    DUPLICATES = 1
    CONFLICTS = 2
    CLEANING = 3


class MemoryBrowser(Dialog):
    index_outdated = Signal()  # The index still contains the old words of an edited unit.

    def __init__(self, shell: Shell, memory: Memory, parent: QWidget) -> None:
        self._shell, self._memory = shell, memory
        self._duplicate_groups: DuplicateGroups | None = None
        self._violations: dict[CleaningRule, list[int]] | None = None
        self.tabs, self.table = QTabBar(expanding=False), UnitTable(shell.context.store)
        self.search_controls = SearchControls(shell.context.store, memory, self.undo_import)
        self.duplicates = DuplicateControls(self.delete_duplicates)
        self.cleaning = CleaningControls(self.delete_listed)
        conflicts = make_label("The same source with different targets, newest first.", muted=True)
        self._controls = (self.search_controls, self.duplicates, conflicts, self.cleaning)
        self.status, self.progress_bar = make_label(), make_progress_bar()
        self._keep_button = make_button("&Keep, and take off this list", self.keep_selected)
        buttons = (
            self._keep_button,
            make_button("&Edit…", self.edit_unit),
            make_button("&Delete…", self.delete_selected),
        )
        footer = build_hbox(self.status, self.progress_bar, None, *buttons)
        super().__init__(parent, memory.name, [self.tabs, *self._controls, self.table, footer])
        for view in BrowserView:
            self.tabs.addTab(view.name.capitalize())
        for signal in (self.tabs.currentChanged, self.search_controls.edited, self.cleaning.edited):
            signal.connect(lambda *_: self.refresh())
        self.duplicates.edited.connect(self._reload_duplicates)
        self.table.doubleClicked.connect(lambda: forms.run_guarded(self.edit_unit, self))
        keep_open_on_enter(self)
        self.resize(1040, 680)
        self.search_controls.text.setFocus()
        self.refresh()

    @property
    def view(self) -> BrowserView:
        return BrowserView(self.tabs.currentIndex())

    def refresh(self) -> None:
        view, store, memory_id = self.view, self._shell.context.store, self._memory.id
        for tab_view, controls in zip(BrowserView, self._controls, strict=True):
            controls.setVisible(tab_view is view)
        self._keep_button.setVisible(view is not BrowserView.UNITS)
        self._shell.tasks.cancel_task(self)
        self.show_error("")
        self.table.unit_model.search = None
        self.table.set_units(())
        self.status.setText("Reading the memory…")
        if view is BrowserView.UNITS:
            self._begin_search()
        elif view is BrowserView.CLEANING and self._violations is None:
            work = partial(find_rule_violations, store, memory_id)
            self._shell.tasks.run_task(self, work, self._on_violations_found, progress_bar=self.progress_bar)
        elif view is not BrowserView.CLEANING and self._duplicate_groups is None:
            any_context = self.duplicates.any_context.isChecked()
            find = partial(find_duplicate_groups, store, memory_id, any_context)
            self._shell.tasks.run_task(self, find, self._on_duplicates_found, progress_bar=self.progress_bar)
        self._show_audit_results()

    def edit_unit(self) -> None:
        unit = self.table.unit_model.get_unit(self.table.currentIndex().row())
        if unit is None:
            raise CaesuraError("Choose a unit first.")
        UnitEditor(self._shell.context, unit, self, partial(self._on_unit_edited, unit.id)).open()

    def keep_selected(self) -> None:
        self._update_keeping_position(partial(self._remove_from_list, set(self.table.get_selected_ids())))

    def delete_selected(self) -> None:
        self._delete_units(self.table.get_selected_ids(), "Delete {} for good?")

    def delete_duplicates(self) -> None:
        self._delete_units(
            self._duplicate_groups.redundant_ids if self._duplicate_groups else (), "Delete {} marked surplus for good?"
        )

    def delete_listed(self) -> None:
        self._delete_units(list(self.table.unit_model.ids), "Delete the {} on this list for good?")

    def undo_import(self) -> None:
        shell, selected_import = self._shell, self.search_controls.get_selected_import()
        if selected_import is None:
            raise CaesuraError("Choose the import to undo.")
        work = partial(maintenance.undo_import, shell.context.store, selected_import.id)
        start_job = partial(shell.tasks.run_job, "Undoing the import", work, lambda _: self._reload_all())
        forms.ask_confirmation(
            self, maintenance.format_undo_import_prompt(selected_import), "Undo the import", start_job
        )

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        keys: dict[int, Callable[[], None]] = {
            Qt.Key.Key_Return: self.edit_unit,
            Qt.Key.Key_Delete: self.delete_selected,
        }
        if self.focusWidget() is self.table and (command := keys.get(get_chord(event))):
            forms.run_guarded(command, self)
        else:
            super().keyPressEvent(event)

    def _begin_search(self) -> None:
        try:
            self.table.unit_model.search = search = self.search_controls.build_search()
        except CaesuraError as error:
            self.status.clear()
            self.show_error(error)
        else:
            self._continue_search(search, MAX_UNIT_ID)

    def _continue_search(self, search: UnitSearch, before: int) -> None:
        """Search one batch at a time, so that the first rows appear immediately."""

        def on_batch_found(result: tuple[list[int], int | None]) -> None:
            ids, next_before = result
            self.table.unit_model.append_units(ids)
            if next_before is not None:
                self._continue_search(search, next_before)
            self._show_unit_count()

        work = partial(maintenance.search_batch, self._shell.context.store, search, before)
        self._shell.tasks.run_task(self, work, on_batch_found, progress_bar=self.progress_bar)

    def _on_violations_found(self, violations: dict[CleaningRule, list[int]]) -> None:
        self._violations = violations
        self._show_audit_results()

    def _on_duplicates_found(self, groups: DuplicateGroups) -> None:
        self._duplicate_groups = groups
        self._show_audit_results()

    def _reload_duplicates(self) -> None:
        self._duplicate_groups = None
        self.refresh()

    def _reload_all(self) -> None:
        self._duplicate_groups = self._violations = None
        self.search_controls.reload_imports()
        self.refresh()

    def _show_audit_results(self) -> None:
        view, groups = self.view, self._duplicate_groups
        self.cleaning.show_counts(self._violations)
        self.duplicates.show_count(len(groups.redundant_ids) if groups else 0)
        if view is BrowserView.CLEANING and self._violations is not None:
            self.table.set_units(self._violations[self.cleaning.rule])
        elif view is BrowserView.DUPLICATES and groups:
            self._show_groups(groups.duplicates, "keep", "surplus")
        elif view is BrowserView.CONFLICTS and groups:
            self._show_groups(groups.conflicts, "", "")
        else:
            return
        self._show_unit_count()

    def _show_groups(self, groups: Sequence[Sequence[int]], first_label: str, other_label: str) -> None:
        group_labels = [
            (number, other_label if index else first_label)
            for number, group in enumerate(groups, 1)
            for index in range(len(group))
        ]
        self.table.set_units([unit_id for group in groups for unit_id in group], group_labels)

    def _show_unit_count(self) -> None:
        count = format_unit_count(len(self.table.unit_model.ids))
        self.status.setText(f"{count} so far…" if self._shell.tasks.is_busy(self) else count)

    def _delete_units(self, ids: Sequence[int], question: str) -> None:
        if not ids:
            raise CaesuraError("Choose the units to delete.")
        shell = self._shell

        def on_deleted(result: object = None) -> None:
            self.search_controls.reload_imports()
            self._update_keeping_position(partial(self._invalidate_units, set(ids)))

        def start_deletion() -> None:
            if maintenance.is_quick_to_discard(shell.context.store, ids):
                maintenance.discard_units(shell.context.store, ids)
                on_deleted()
            else:
                shell.tasks.run_job("Deleting", partial(maintenance.delete_units, shell.context.store, ids), on_deleted)

        forms.ask_confirmation(self, question.format(format_unit_count(len(ids))), "Delete", start_deletion)

    def _on_unit_edited(self, unit_id: int) -> None:
        self.index_outdated.emit()
        self._update_keeping_position(partial(self._invalidate_units, {unit_id}, deleted=False))

    def _invalidate_units(self, ids: Collection[int], deleted: bool = True) -> None:
        """Drop `ids` from the audit results, so stale results cannot cause other deletions."""
        self._duplicate_groups = self._duplicate_groups and self._duplicate_groups.exclude_units(ids)
        if self._violations:
            self._violations = {rule: _exclude_ids(unit_ids, ids) for rule, unit_ids in self._violations.items()}
        self.table.set_units(_exclude_ids(self.table.unit_model.ids, ids if deleted else ()))

    def _remove_from_list(self, ids: Collection[int]) -> None:
        if self.view is BrowserView.CLEANING and self._violations:
            self._violations[self.cleaning.rule] = _exclude_ids(self._violations[self.cleaning.rule], ids)
        elif self._duplicate_groups:
            self._duplicate_groups = self._duplicate_groups.exclude_units(ids)

    def _update_keeping_position(self, change: Callable[[], None]) -> None:
        """Run `change`, then restore the selected row and the scroll position."""
        row, top = self.table.currentIndex().row(), self.table.verticalScrollBar().value()
        change()
        self._show_audit_results()
        self._show_unit_count()
        self.table.selectRow(min(row, len(self.table.unit_model.ids) - 1))
        self.table.verticalScrollBar().setValue(top)


def _exclude_ids(ids: Sequence[int], excluded_ids: Collection[int]) -> list[int]:
    return [unit_id for unit_id in ids if unit_id not in excluded_ids]
