"""The pane of source check flags and their explanations."""

from collections import Counter
from functools import partial
from typing import override

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QSplitter, QVBoxLayout, QWidget

from app.qa.runner import set_findings_ignored
from app.qa.source.registry import CHECKS_BY_NAME, SOURCE_CHECKS
from app.qa.source.runner import SourceFlag, SourceReport, check_source, write_flags
from app.ui.core.shell import Shell
from app.ui.core.view_policy import DockId
from app.ui.editing.text_box import Highlight, HighlightKind
from app.ui.qa.source.detail_view import DetailView
from app.ui.qa.source.settings_dialog import SourceSettingsDialog
from app.ui.widgets.forms import make_button, make_label, name_widget
from app.ui.widgets.tagged_table import ItemTable
from tm.errors import CaesuraError
from tm.records.segment import Segment

_EMPTY_REPORT = SourceReport([], 0)


class SourcePane(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, self._report = shell, _EMPTY_REPORT
        self.check_filter = name_widget(QComboBox(), "Check")
        self.check_filter.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.show_ignored = QCheckBox("Show ignored")
        self.summary = make_label(muted=True)
        self.summary.setMinimumWidth(1)
        self.rows = name_widget(ItemTable(("Segment", "Check", "Finding"), self._format_row, 2), "Flags")
        self.explanation = DetailView("Explanation")
        self._ignore_button = make_button("Ignore", self.toggle_ignored)
        self._ignore_button.setToolTip("Delete key")
        self._build_layout()
        self.setFocusProxy(self.rows)
        self._dock = shell.docks.add_pane(self, DockId.SOURCE_CHECKS)
        self.check_filter.activated.connect(lambda: self._refresh_list())
        self.show_ignored.toggled.connect(lambda: self._refresh_list())
        self.rows.item_activated.connect(lambda flag: shell.notifier.run_guarded(partial(self._go_to_flag, flag)))
        self.rows.selectionModel().currentRowChanged.connect(lambda: self._show_explanation())
        shortcut = QShortcut(QKeySequence.StandardKey.Delete, self.rows)
        shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
        shortcut.activated.connect(lambda: shell.notifier.run_guarded(self.toggle_ignored))
        shell.context.segment_entered.connect(self._underline_flags)
        shell.context.segments_reordered.connect(self._refresh_list)
        shell.context.preferences_changed.connect(self._show_explanation)
        shell.context.project_closed.connect(self._clear_report)

    def run_checks(self) -> None:
        shell, session = self._shell, self._shell.context.session
        initial_state = _get_edit_state(session.current)

        def on_checked(report: SourceReport) -> None:
            if shell.context.has_project and shell.context.session is session:
                self._report = report
                # Do not take the focus if the user has continued working.
                shell.docks.show_pane(self._dock, focus=_get_edit_state(session.current) == initial_state)
                self._refresh_list()

        work = partial(check_source, shell.context.store, session.project.id)
        shell.tasks.run_job("Checking the source", work, on_checked)

    def toggle_ignored(self) -> None:
        if (flag := self.rows.current) is None:
            raise CaesuraError("Select a flag first.")
        key, ignored, flags = flag.finding.key, not flag.finding.ignored, self._report.flags
        set_findings_ignored(self._shell.context.store, [flag.finding], ignored)
        flags[:] = [f.with_ignored(ignored) if f.finding.key == key else f for f in flags]
        self._refresh_list(self.rows.currentIndex().row())

    def save_table(self) -> None:
        name = f"{self._shell.context.session.project.name} source queries.csv"
        if path := self._shell.files.choose_save_path("Save the flags", name, "CSV (*.csv)"):
            get_number = self._shell.context.session.cache.get_number
            flags = [SourceFlag(get_number(f.finding.segment_id), f.source, f.finding) for f in self.rows.items]

            def write_file() -> None:
                write_flags(path, flags)
                self._shell.notifier.show_status(f"Saved {path.name}.")

            self._shell.files.save_output(write_file)

    @override
    def showEvent(self, event: QShowEvent) -> None:
        self._underline_flags()

    @override
    def hideEvent(self, event: QHideEvent) -> None:
        self._shell.grid.source.set_highlights("source", [])

    def _build_layout(self) -> None:
        bar = QHBoxLayout()
        bar.setContentsMargins(8, 4, 8, 4)
        bar.setSpacing(8)
        bar.addWidget(self.check_filter)
        bar.addWidget(self.show_ignored)
        bar.addWidget(self.summary, 1)
        bar.addWidget(self._ignore_button)
        bar.addWidget(make_button("Check again", self.run_checks))
        bar.addWidget(make_button("Save as table…", self.save_table))
        bar.addWidget(make_button("Choose checks…", self.open_settings))
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(self.rows)
        splitter.addWidget(self.explanation)
        splitter.setSizes([600, 400])
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(bar)
        layout.addWidget(splitter, 1)

    def open_settings(self) -> None:
        SourceSettingsDialog(self._shell, self.run_checks).open()

    def _clear_report(self) -> None:
        self._report = _EMPTY_REPORT
        self.rows.show_items([])
        self._dock.hide()

    def _format_row(self, flag: SourceFlag) -> tuple[str, str, str]:
        finding, segment_cache = flag.finding, self._shell.context.session.cache
        number = str(segment_cache.get_number(finding.segment_id)) if finding.segment_id in segment_cache else ""
        return (number, "Ignored: " * finding.ignored + CHECKS_BY_NAME[finding.check].label, finding.message)

    def _refresh_list(self, row: int = 0) -> None:
        segment_cache, show_ignored = self._shell.context.session.cache, self.show_ignored.isChecked()
        flags = [
            flag
            for flag in self._report.flags
            if flag.finding.segment_id in segment_cache and (show_ignored or not flag.finding.ignored)
        ]
        counts, selected_check = (Counter(flag.finding.check for flag in flags), self.check_filter.currentData())
        self.check_filter.clear()
        self.check_filter.addItem(f"All checks ({len(flags):,})", "")
        for check in SOURCE_CHECKS:
            if counts[check.name]:
                self.check_filter.addItem(f"{check.label} ({counts[check.name]:,})", check.name)
        self.check_filter.setCurrentIndex(max(self.check_filter.findData(selected_check), 0))
        selected_check = self.check_filter.currentData()
        self.rows.show_items([f for f in flags if selected_check in ("", f.finding.check)], row)
        self.summary.setText(f"{'' if flags else 'No flags. '}{self._report.notice}")
        self._show_explanation()
        self._underline_flags()

    def _show_explanation(self) -> None:
        flag, view = self.rows.current, self.explanation
        self._ignore_button.setEnabled(flag is not None)
        self._ignore_button.setText("Restore" if flag and flag.finding.ignored else "Ignore")
        view.clear()
        if flag is None:
            return
        check, finding = CHECKS_BY_NAME[flag.finding.check], flag.finding
        start = len(str(flag.source[: finding.start]))
        view.add_line(str(flag.source), highlight=(start, len(str(flag.source[: finding.end]))))
        view.add_line(check.explanation, spaced=True)
        for bad_example, good_example in check.examples:
            view.add_line(f"✕ {bad_example}", spaced=True, muted=True)
            view.add_line(f"✓ {good_example}")

    def _underline_flags(self, *_: object) -> None:
        current = self._shell.context.session.current if self._shell.context.has_project else None
        if current is None or not self.isVisible():
            return
        findings = (f.finding for f in self._report.flags if f.finding.segment_id == current.id)
        highlights = [Highlight(f.start, f.end, HighlightKind.WARNING, f.message) for f in findings if not f.ignored]
        self._shell.grid.source.set_highlights("source", highlights)

    def _go_to_flag(self, flag: SourceFlag) -> None:
        self._shell.context.go_to_segment(flag.finding.segment_id)
        self._shell.grid.source.set_selection(flag.finding.start, flag.finding.end)


def _get_edit_state(segment: Segment | None) -> object:
    """Return a value that changes when the user navigates or types, but not on a prefill."""
    return segment and (segment.id, segment.edited and segment.target)
