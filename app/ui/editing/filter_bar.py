"""The filter bar, which selects the segments that the grid shows."""

from collections.abc import Mapping, Sequence, Set
from typing import Any, cast

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut, QStandardItemModel
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QLineEdit, QWidget

from app.editing.segment_filter import SegmentFilter, SegmentTrait, filter_segment_ids
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.editing.marks import ORIGIN_NAMES
from app.ui.widgets.forms import make_close_button, make_label, name_widget
from tm.records.segment import Segment, Side, Status
from tm.search.bands import Band

_MAX_BLOCKING_LOAD_COUNT = 1000  # With more segments still to load, a filter waits for the background loading.
_TRAIT_LABELS = {
    SegmentTrait.UNFINISHED: "Unfinished",
    SegmentTrait.REPEATED: "Repetitions",
    SegmentTrait.COMMENTED: "With comments",
    SegmentTrait.FAILED_CHECK: "With QA findings",
    SegmentTrait.CHANGED: "Changed since import",
    SegmentTrait.TRACKED: "With tracked changes",
    SegmentTrait.LOCKED: "Locked",
}


class _FilterComboBox(QComboBox):
    """A combo box whose first item means no condition."""

    def __init__(self, any_label: str, options: Mapping[Any, str]) -> None:
        super().__init__()
        self._any_label = any_label
        self.setAccessibleName(any_label)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(7)
        self.set_options(options)

    def set_options(self, options: Mapping[Any, str]) -> None:
        self._values = [None, *options]
        self.clear()
        self.addItems([self._any_label, *options.values()])
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)

    def restrict_options(self, allowed: Set[object]) -> None:
        for index, value in enumerate(self._values[1:], start=1):
            cast("QStandardItemModel", self.model()).item(index).setEnabled(value in allowed)

    @property
    def value(self) -> Any:
        return self._values[max(self.currentIndex(), 0)]


class FilterBar(QWidget):
    """Applies the filter only when it is set, so a row does not vanish during editing."""

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._failed_ids: Set[int] = frozenset()
        self._is_waiting = False
        self.text = name_widget(QLineEdit(placeholderText="Find"), "Text to find")
        self.text.setMinimumWidth(140)
        self.choices = {
            "side": _FilterComboBox("Both sides", {side: side.capitalize() for side in Side}),
            "status": _FilterComboBox("Any status", {status: status.capitalize() for status in Status}),
            "origin": _FilterComboBox("Any origin", ORIGIN_NAMES),
            "band": _FilterComboBox("Any match", {band: band.capitalize() for band in Band}),
            "trait": _FilterComboBox("Any kind", _TRAIT_LABELS),
            "document_id": _FilterComboBox("All files", {}),
        }
        self.count_label = make_label(muted=True)
        close = make_close_button("Show all segments", self.dismiss_filter)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(8, 6, 6, 6)
        layout.addWidget(self.text, 1)
        for widget in (*self.choices.values(), self.count_label, close):
            layout.addWidget(widget)
        self.hide()
        self.text.textEdited.connect(self.apply_filter)
        self.text.returnPressed.connect(self._focus_grid)
        for choice in self.choices.values():
            choice.activated.connect(self.apply_filter)
        self.choices["trait"].activated.connect(self._run_checks_if_needed)
        escape = QShortcut(QKeySequence.StandardKey.Cancel, self)
        escape.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        escape.activated.connect(self.dismiss_filter)
        shell.commands.bind_action(Action.FILTER, self._open_filter)
        shell.context.project_closed.connect(self._on_project_closed)
        shell.context.segments_reordered.connect(self.apply_filter)
        shell.context.segment_entered.connect(self._dismiss_if_filtered_out)
        shell.context.segments_changed.connect(self._on_segments_changed)
        shell.context.checks_finished.connect(self._on_checks_finished)

    def apply_filter(self) -> None:
        if self.isHidden():
            return
        session, grid = self._shell.context.session, self._shell.grid
        segment_filter = SegmentFilter(
            self.text.text(), **{name: choice.value for name, choice in self.choices.items()}
        )
        grid.highlight_matches(segment_filter)
        self._is_waiting = segment_filter != SegmentFilter() and session.cache.unloaded_count > _MAX_BLOCKING_LOAD_COUNT
        if self._is_waiting:
            grid.show_segments([])  # Commands on the shown segments must not reach those that the filter hides.
            self.count_label.clear()
            return
        grid.show_segments(filter_segment_ids(session, segment_filter, self._failed_ids))
        grid.scroll_to_current()
        self.count_label.setText(f"{len(grid.shown_ids):,} of {len(session.cache):,}")

    def dismiss_filter(self) -> None:
        self._clear_filter()
        grid = self._shell.grid
        grid.show_segments(self._shell.context.session.cache.order)
        grid.scroll_to_current()
        grid.setFocus()

    def _open_filter(self) -> None:
        grid, documents = self._shell.grid, self._shell.context.session.documents
        if self.isHidden():
            self.choices["document_id"].set_options({document.id: document.name for document in documents.values()})
            allowed = self._shell.context.view_policy.filters
            for name, choice in self.choices.items():
                choice.setVisible(name in allowed and (name != "document_id" or len(documents) > 1))
            self.choices["trait"].restrict_options(allowed)
            self.show()
        if selected_text := (grid.source if grid.source.hasFocus() else grid.target).selected_text.plain:
            self.text.setText(selected_text)
        self.apply_filter()
        self.text.setFocus()
        self.text.selectAll()

    def _focus_grid(self) -> None:
        grid, segment = self._shell.grid, self._shell.context.session.current
        if segment and grid.contains_segment(segment.id):
            grid.setFocus()
        elif grid.shown_ids:
            self._shell.context.go_to_segment(grid.shown_ids[0])

    def _dismiss_if_filtered_out(self, segment: Segment) -> None:
        if not self._shell.grid.contains_segment(segment.id):
            self.dismiss_filter()
            self._shell.notifier.show_status("Showing all segments again, since the filter hid this one.")

    def _on_segments_changed(self, ids: Sequence[int]) -> None:
        """Apply a waiting filter. Dismiss the filter if a command changed the current segment while it was hidden."""
        if self._is_waiting and self._shell.context.session.cache.is_fully_loaded:
            self.apply_filter()
        segment = self._shell.context.session.current
        if segment and not self.isHidden() and list(ids) == [segment.id]:
            self._dismiss_if_filtered_out(segment)

    def _run_checks_if_needed(self) -> None:
        if self.choices["trait"].value is SegmentTrait.FAILED_CHECK:
            self._shell.commands.trigger_action(Action.CHECK_PROJECT)

    def _on_checks_finished(self, failed_ids: Set[int]) -> None:
        self._failed_ids = failed_ids
        if self.choices["trait"].value is SegmentTrait.FAILED_CHECK and not self._shell.grid.target.hasFocus():
            self.apply_filter()

    def _on_project_closed(self) -> None:
        self._failed_ids = frozenset()
        self._clear_filter()

    def _clear_filter(self) -> None:
        self._is_waiting = False
        self.hide()
        self.text.clear()
        self._shell.grid.highlight_matches(SegmentFilter())
        for choice in self.choices.values():
            choice.setCurrentIndex(0)
