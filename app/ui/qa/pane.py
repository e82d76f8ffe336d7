"""The findings pane, for the current segment or the project."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import batched
from typing import override

from PySide6.QtCore import QItemSelectionModel, Qt, QTimer
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QCheckBox,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QHeaderView,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from app.qa.finding import Finding
from app.qa.ranking import get_rank, summarise_ranks
from app.qa.registry import LABELS
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.core.view_policy import DockId
from app.ui.qa.monitor import CheckMonitor
from app.ui.qa.table import TARGET_COLUMN, FindingTableModel, TargetDelegate
from app.ui.widgets.forms import make_button, make_label
from tm.errors import CaesuraError
from tm.records.segment import Side

_SEGMENT, _PROJECT = range(2)
_BY_SEVERITY = 0
_SEGMENTS_PER_STEP = 3000  # A refresh handles this many between two keystrokes.


class ChecksPane(QWidget):
    def __init__(self, shell: Shell, monitor: CheckMonitor) -> None:
        super().__init__()
        self._shell, self._monitor = shell, monitor
        self.scope = QComboBox()
        self.scope.setAccessibleName("Scope")
        self.scope.addItems(["This segment", "Whole project"])
        self.check_filter = QComboBox()
        self.check_filter.setAccessibleName("Check")
        self.check_filter.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.order = QComboBox()
        self.order.setAccessibleName("Order")
        self.order.addItems(["By severity", "By segment"])
        self.show_ignored = QCheckBox("Show ignored")
        self.summary = make_label(muted=True)
        self.summary.setMinimumWidth(1)
        self.rows = FindingTableModel(shell.context)
        self.table = self._make_table()
        self._ignore_button = make_button("Ignore", self.toggle_ignored)
        self._ignore_button.setToolTip("Delete key")
        self._refresh_steps: Iterator[None] = iter(())
        self._refresh_timer = QTimer(self, interval=0)
        self._refresh_timer.timeout.connect(self._run_refresh_step)
        self._build_layout()
        self.setFocusProxy(self.table)
        self._dock = shell.docks.add_pane(self, DockId.CHECKS)
        self.scope.activated.connect(lambda: shell.notifier.run_guarded(self._on_scope_selected))
        self.check_filter.activated.connect(lambda: self._refresh_table())
        self.order.activated.connect(lambda: self._refresh_table())
        self.show_ignored.toggled.connect(lambda: self._refresh_table())
        monitor.result_changed.connect(self._on_result_changed)
        monitor.findings_changed.connect(self._refresh_table)
        shell.context.project_closed.connect(lambda: self.scope.setCurrentIndex(_SEGMENT))

    def show_segment(self) -> None:
        self.scope.setCurrentIndex(_SEGMENT)
        self._shell.docks.show_pane(self._dock)
        self._refresh_table()

    def check_project(self) -> None:
        initial_segment = self._shell.context.session.current

        def on_checked() -> None:
            self.scope.setCurrentIndex(_PROJECT)
            # Do not take the focus if the user has continued working.
            self._shell.docks.show_pane(self._dock, focus=self._shell.context.session.current == initial_segment)

        self._monitor.check_project(on_checked)

    def toggle_ignored(self) -> None:
        findings = self._get_selected_findings()
        if not findings:
            raise CaesuraError("Select a finding first.")
        self._monitor.set_ignored(findings, not all(finding.ignored for finding in findings))

    def go_to_finding(self) -> None:
        finding, grid = self.rows.findings[self.table.currentIndex().row()], self._shell.grid
        self._shell.context.go_to_segment(finding.segment_id)
        if finding.side and finding in self._monitor.findings.get(finding.segment_id, ()):
            box = grid.source if finding.side is Side.SOURCE else grid.target
            box.set_selection(min(finding.start, len(box.text)), min(finding.end, len(box.text)))

    @override
    def showEvent(self, event: QShowEvent) -> None:
        self._refresh_table()

    def _make_table(self) -> QTableView:
        table = QTableView(showGrid=False, wordWrap=False)
        table.setTabKeyNavigation(False)
        table.setAccessibleName("Findings")
        table.setFrameShape(QFrame.Shape.NoFrame)
        table.setModel(self.rows)
        table.setItemDelegateForColumn(TARGET_COLUMN, TargetDelegate(table))
        table.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        header, digit_width = table.horizontalHeader(), self.fontMetrics().horizontalAdvance("0")
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        # Otherwise the header queries the model for every selected row on each paint.
        header.setSelectionModel(QItemSelectionModel(table.model(), header))
        for column, width in enumerate((10, 30)):
            header.resizeSection(column, width * digit_width)
            header.setSectionResizeMode(column + 2, QHeaderView.ResizeMode.Stretch)
        table.activated.connect(lambda: self._shell.notifier.run_guarded(self.go_to_finding))
        table.selectionModel().currentRowChanged.connect(lambda: self._update_ignore_button())
        shortcut = QShortcut(QKeySequence.StandardKey.Delete, table)
        shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
        shortcut.activated.connect(lambda: self._shell.notifier.run_guarded(self.toggle_ignored))
        return table

    def _build_layout(self) -> None:
        bar = QHBoxLayout()
        bar.setContentsMargins(8, 4, 8, 4)
        bar.setSpacing(8)
        for widget in (self.scope, self.check_filter, self.order, self.show_ignored):
            bar.addWidget(widget)
        bar.addStretch()
        bar.addWidget(self._ignore_button)
        bar.addWidget(make_button("Run QA", self.check_project))
        bar.addWidget(make_button("QA settings…", lambda: self._shell.commands.trigger_action(Action.CHECK_SETTINGS)))
        bar.addWidget(make_button("Export…", lambda: self._shell.commands.trigger_action(Action.EXPORT_QA)))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(bar)
        layout.addWidget(self.table)
        self.summary.setContentsMargins(8, 2, 8, 4)
        layout.addWidget(self.summary)

    def _on_scope_selected(self) -> None:
        if self.scope.currentIndex() == _PROJECT and not self._monitor.is_project_checked:
            self.check_project()
        self._refresh_table()

    def _on_result_changed(self) -> None:
        if self.scope.currentIndex() == _SEGMENT:
            self._refresh_table()

    def _refresh_table(self) -> None:
        """Start a refresh in place of any unfinished one. For few segments, it completes at once."""
        self._refresh_steps = self._iter_refresh_steps()
        self._refresh_timer.start()
        self._run_refresh_step()

    def _run_refresh_step(self) -> None:
        if next(self._refresh_steps, True):
            self._refresh_timer.stop()

    def _iter_refresh_steps(self) -> Iterator[None]:
        if not (self.isVisible() and self._shell.context.has_project):
            self.rows.set_findings([])
            return
        findings, show_ignored = self._monitor.findings, self.show_ignored.isChecked()
        batches: list[list[Finding]] = []
        check_counts: Counter[str] = Counter()
        for index, ids in enumerate(batched(self._list_segment_ids(), _SEGMENTS_PER_STEP, strict=False)):
            if index:
                yield
            batches.append([f for id_ in ids for f in findings.get(id_, ()) if show_ignored or not f.ignored])
            check_counts.update([finding.check for finding in batches[-1]])
        check = self._update_check_filter(check_counts)
        is_ranked = self.scope.currentIndex() == _SEGMENT or self.order.currentIndex() == _BY_SEVERITY
        groups: dict[int, list[Finding]] = defaultdict(list)
        rank_counts: Counter[int] = Counter()
        for index, batch in enumerate(batches):
            if index:
                yield
            for finding in batch:
                if not check or finding.check == check:
                    rank_counts[rank := get_rank(finding)] += 1
                    groups[rank if is_ranked else 0].append(finding)
        self._show_findings([*groups[rank] for rank in sorted(groups)], summarise_ranks(rank_counts))

    def _list_segment_ids(self) -> list[int]:
        session = self._shell.context.session
        if self.scope.currentIndex() == _SEGMENT:
            return [session.current.id] if session.current else []
        return session.cache.order

    def _show_findings(self, findings: list[Finding], summary: str) -> None:
        if findings != self.rows.findings:
            row = self.table.currentIndex().row()
            self.rows.set_findings(findings)
            self.table.selectRow(min(max(row, 0), len(findings) - 1))
        result = self._monitor.result
        self.summary.setText(f"{summary} {result.notice if result else ''}")
        self._update_ignore_button()

    def _update_check_filter(self, counts: Counter[str]) -> str:
        """List the checks that have findings in `counts`, and return the selected check's name."""
        selected_check = self.check_filter.currentData()
        self.check_filter.clear()
        self.check_filter.addItem("All checks", "")
        for name, text in LABELS.items():
            if counts[name]:
                self.check_filter.addItem(f"{text} ({counts[name]:,})", name)
        self.check_filter.setCurrentIndex(max(self.check_filter.findData(selected_check), 0))
        return str(self.check_filter.currentData())

    def _get_selected_findings(self) -> list[Finding]:
        ranges = self.table.selectionModel().selection().toList()
        return [f for span in ranges for f in self.rows.findings[span.top() : span.bottom() + 1]]

    def _update_ignore_button(self) -> None:
        row = self.table.currentIndex().row()
        self._ignore_button.setEnabled(row >= 0)
        self._ignore_button.setText("Restore" if row >= 0 and self.rows.findings[row].ignored else "Ignore")
