"""The dialog for attaching termbases to a project and editing their entries."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QItemSelectionModel, Qt, QTimer
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QAbstractItemView,
    QGridLayout,
    QHeaderView,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QTableView,
    QWidget,
)

from app.terminology import catalog
from app.terminology.term_bases import (
    TermImport,
    delete_entries_job,
    delete_term_base_job,
    export_terms,
    import_into_term_base,
)
from app.ui.core.shell import Shell
from app.ui.core.task_runner import TaskMode
from app.ui.terminology.entries import EntryTableModel
from app.ui.terminology.entry_dialog import EntryDialog
from app.ui.widgets.forms import (
    Dialog,
    ask_confirmation,
    ask_name,
    make_button,
    make_button_row,
    make_label,
    run_guarded,
)
from app.ui.widgets.read_options import ReadOptionsDialog
from tm.errors import CaesuraError
from tm.exchange.term_file_options import TbxDialect, TermFileOptions
from tm.progress import Progress
from tm.read_errors import ReadOptionError
from tm.records.term import Term, TermBase, TermEntry
from tm.text.languages import LanguagePair
from tm.text.plurals import format_count

_IMPORT_FILTER = "Terms (*.tbx *.csv *.tsv *.xlsx *.txt);;All files (*)"
_TBX_2008_FILTER = "TBX 2008 (*.tbx)"
_EXPORT_FILTER = f"TBX v3 or CSV (*.tbx *.csv *.tsv);;{_TBX_2008_FILTER}"
_DEBOUNCE_MS = 150
_MAX_SYNC_DELETES = 200  # More entries than this are deleted by a job.


class TermBasesDialog(Dialog):
    def __init__(self, shell: Shell) -> None:
        self._shell, self._store, self._project = shell, shell.context.store, shell.context.session.project
        segment = shell.context.session.current
        self._languages = segment.languages if segment else LanguagePair("", "")
        self._term_bases: list[TermBase] = []
        self.term_bases = QListWidget()
        self.term_bases.setAccessibleName("Termbases")
        self.search = QLineEdit(placeholderText="Search terms and notes", clearButtonEnabled=True)
        self.search.setAccessibleName("Search")
        self.entries = EntryTableModel(shell.context.store, self._languages)
        self.table = self._make_table()
        self.status = make_label(muted=True)
        super().__init__(shell, "Termbases", [self._build_body()])
        self.resize(1040, 600)
        debounce = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        debounce.timeout.connect(self._show_entries)
        self.search.textChanged.connect(lambda: debounce.start())
        self.term_bases.currentRowChanged.connect(lambda: self._show_entries())
        self.term_bases.itemChanged.connect(lambda item: run_guarded(partial(self._on_item_toggled, item), self))
        self.table.activated.connect(lambda: run_guarded(self.edit_entry, self))
        shortcut = QShortcut(QKeySequence.StandardKey.Delete, self.table)
        shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
        shortcut.activated.connect(lambda: run_guarded(self.delete_entries, self))
        for dialog_button in self.buttons.buttons():  # Enter must edit an entry, not close.
            dialog_button.setProperty("autoDefault", False)
        self._reload_term_bases()
        self.search.setFocus()

    def create_term_base(self) -> None:
        def on_named(name: str) -> None:
            catalog.create_term_base(self._store, self._project.id, name)
            self._on_changed(name)

        ask_name(self, "New termbase", "", on_named)

    def rename_term_base(self) -> None:
        term_base = self._get_term_base()

        def on_named(name: str) -> None:
            if name != term_base.name:
                catalog.rename_term_base(self._store, term_base, name)
            self._on_changed(name)

        ask_name(self, "Rename the termbase", term_base.name, on_named)

    def make_writable(self) -> None:
        catalog.attach_term_base(self._store, self._project.id, self._get_term_base(), writable=True)
        self._on_changed()

    def delete_term_base(self) -> None:
        term_base = self._get_term_base()
        work = partial(delete_term_base_job, self._store, term_base)
        erase = partial(self._shell.tasks.run_job, "Deleting", work, lambda _: self._on_changed())
        ask_confirmation(self, f"Delete “{term_base.name}” and its entries, for every project?", "Delete", erase)

    def import_file(self) -> None:
        """Import into the selected termbase, or into the project's own if none exists."""
        paths = self._shell.files.choose_files("Import terms", _IMPORT_FILTER)
        if paths and not self._term_bases:
            catalog.ensure_writable_term_base(self._store, self._project.id)
            self._reload_term_bases()

        def import_next(report: str = "") -> None:
            self._on_changed()
            self.status.setText(report.strip())
            if paths:
                import_file(paths.pop(0), TermFileOptions())

        def import_file(path: Path, options: TermFileOptions) -> None:
            def show_result(result: TermImport) -> None:
                import_next("\n".join([f"{path.name}: {result}.", *result.warnings]))

            def show_error(error: Exception) -> None:
                if isinstance(error, ReadOptionError):
                    ReadOptionsDialog(self, error, partial(import_file, path), options).open()
                else:
                    self._shell.notifier.show_warning(error)

            name = self._get_term_base().name
            work = partial(import_into_term_base, self._store, path, name, self._languages, options=options)
            self._shell.tasks.run_job(f"Importing {path.name}", work, show_result, show_error)

        import_next()

    def export_file(self) -> None:
        term_base = self._get_term_base()
        path = self._shell.files.choose_save_path("Export terms", f"{term_base.name}.tbx", _EXPORT_FILTER)
        if path:
            dialect = TbxDialect.V2008 if self._shell.files.selected_filter == _TBX_2008_FILTER else TbxDialect.V3
            work = partial(export_terms, self._store, term_base, path, dialect=dialect)
            self._shell.tasks.run_job(
                "Exporting", work, lambda count: self.status.setText(f"{path.name}: {format_count(count, 'entry')}.")
            )

    def add_entry(self) -> None:
        source, target = self._languages.source, self._languages.target
        entry = TermEntry((Term(source, self.search.text().strip()), Term(target, "")))
        term_base = self._get_term_base() if self._term_bases else None
        EntryDialog(self, self._shell.context, entry, term_base, self._reload_term_bases).open()

    def edit_entry(self) -> None:
        if (entry := self.entries.get_entry(self._get_selected_ranges()[0].start)) is None:
            raise CaesuraError("That entry has since been deleted.")
        EntryDialog(self, self._shell.context, entry, on_saved=self._reload_term_bases).open()

    def delete_entries(self) -> None:
        ids = [*self.entries.entry_ids[span.start : span.stop] for span in self._get_selected_ranges()]

        def on_confirmed() -> None:
            if len(ids) > _MAX_SYNC_DELETES:
                work = partial(delete_entries_job, self._store, ids)
                self._shell.tasks.run_job("Deleting", work, lambda _: self._on_changed())
            else:
                catalog.delete_entries(self._store, ids)
                self._on_changed()

        ask_confirmation(
            self, f"Delete {format_count(len(ids), 'entry')}? This cannot be undone.", "Delete", on_confirmed
        )

    def _make_table(self) -> QTableView:
        table = QTableView(showGrid=False, wordWrap=False)
        table.setTabKeyNavigation(False)
        table.setAccessibleName("Entries")
        table.setModel(self.entries)
        table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        table.verticalHeader().hide()
        header = table.horizontalHeader()
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        # Otherwise the header queries the model for every selected row on each paint.
        header.setSelectionModel(QItemSelectionModel(table.model(), header))
        return table

    def _build_body(self) -> QWidget:
        body = QWidget()
        grid = QGridLayout(body)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(14)
        grid.setColumnStretch(1, 1)
        grid.addWidget(make_label("This project uses the ticked ones."), 0, 0)
        grid.addWidget(self.term_bases, 1, 0)
        grid.addLayout(
            make_button_row(
                ("&New…", self.create_term_base),
                ("&Rename…", self.rename_term_base),
                ("De&lete…", self.delete_term_base),
            ),
            2,
            0,
        )
        grid.addWidget(make_button("Put new &terms in this one", self.make_writable), 3, 0)
        grid.addWidget(self.search, 0, 1)
        grid.addWidget(self.table, 1, 1)
        row = make_button_row(
            ("&Add an entry…", self.add_entry),
            ("&Edit…", self.edit_entry),
            ("&Delete entries…", self.delete_entries),
            ("&Import…", self.import_file),
            ("E&xport…", self.export_file),
        )
        row.insertStretch(3)
        grid.addLayout(row, 2, 1)
        grid.addWidget(self.status, 3, 1)
        return body

    def _get_term_base(self) -> TermBase:
        if self.term_bases.currentRow() < 0:
            raise CaesuraError("There is no termbase yet. Import one, or add an entry.")
        return self._term_bases[self.term_bases.currentRow()]

    def _get_selected_ranges(self) -> list[range]:
        ranges = self.table.selectionModel().selection().toList()
        if not ranges:
            raise CaesuraError("Select an entry first.")
        return [range(span.top(), span.bottom() + 1) for span in ranges]

    def _reload_term_bases(self, selected_name: str = "") -> None:
        """Reload the termbases. By default, keep the selected termbase and entry row."""
        previous = self._get_term_base() if self._term_bases else None
        self._term_bases, attachments = catalog.list_term_bases(self._store, self._project.id)
        writable = {a.term_base: a.writable for a in attachments}
        self.term_bases.blockSignals(True)
        self.term_bases.clear()
        for term_base in self._term_bases:
            suffix = "  · takes new terms" if writable.get(term_base) else ""
            item = QListWidgetItem(term_base.name + suffix, self.term_bases)
            is_attached = term_base in writable
            item.setCheckState(Qt.CheckState.Checked if is_attached else Qt.CheckState.Unchecked)
        ranks = [(b.name == selected_name, b == previous, b in writable) for b in self._term_bases]
        self.term_bases.setCurrentRow(ranks.index(max(ranks)) if ranks else -1)
        self.term_bases.blockSignals(False)
        self._show_entries(keep_row=True)

    def _show_entries(self, keep_row: bool = False) -> None:
        """Search and sort the selected termbase in a thread. With `keep_row`, the same row stays selected."""
        term_base, query = self._get_term_base() if self._term_bases else None, self.search.text()

        def list_ids(progress: Progress) -> list[int]:
            return catalog.list_sorted_entry_ids(self._store, term_base, query) if term_base else []

        def show_ids(ids: list[int]) -> None:
            row = self.table.currentIndex().row()
            self.entries.set_entry_ids(ids)
            if keep_row and row >= 0:
                self.table.selectRow(min(row, len(ids) - 1))
            if not self.status.text():  # An import's report takes precedence.
                self.status.setText(format_count(len(ids), "entry"))

        self.entries.discard_pages()
        self.status.clear()
        self._shell.tasks.run_task(self, list_ids, show_ids, mode=TaskMode.THREAD)

    def _on_item_toggled(self, item: QListWidgetItem) -> None:
        term_base = self._term_bases[self.term_bases.row(item)]
        if item.checkState() is Qt.CheckState.Checked:
            catalog.attach_term_base(self._store, self._project.id, term_base)
        else:
            catalog.detach_term_base(self._store, self._project.id, term_base)
        # Deferred: the list must not be cleared while its item is emitting a signal.
        QTimer.singleShot(0, self, partial(self._on_changed, term_base.name))

    def _on_changed(self, selected_name: str = "") -> None:
        self._reload_term_bases(selected_name)
        self._shell.context.resources_changed.emit()
