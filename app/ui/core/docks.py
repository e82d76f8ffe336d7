"""The dock panes at the side and the bottom of a window."""

from collections.abc import Callable
from functools import cache, partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from app.tasks.worker import PostFunction
from app.ui.core.context import ProjectContext
from app.ui.core.view_policy import DockId
from app.ui.editing.grid import Grid
from app.ui.widgets.dock_title import PaneTitle
from app.ui.widgets.forms import make_label

_TITLES = {
    DockId.BRIEF: "Brief", DockId.CHECKS: "QA", DockId.COMMENTS: "Comments", DockId.CONCORDANCE: "Concordance",
    DockId.ERRORS: "Errors", DockId.GUIDELINES: "Guidelines", DockId.HISTORY: "History",
    DockId.SOURCE_CHECKS: "Source checks", DockId.SUGGESTIONS: "Matches", DockId.TERMS: "Terms",
    DockId.TRACKED_CHANGES: "Tracked changes",
    DockId.PREVIEW: "Preview",
}  # fmt: skip
_OPTIONAL_SIDE_PANES = frozenset({DockId.PREVIEW})  # Hidden by default like a bottom pane, but shown at the right.


class Docks:
    def __init__(self, window: QMainWindow, context: ProjectContext, grid: Grid, post: PostFunction) -> None:
        self._window, self._context, self._grid, self._post = window, context, grid, post
        self.panes: dict[QDockWidget, bool] = {}  # Maps each pane to its `at_side` flag.
        self._widgets: dict[QDockWidget, tuple[QWidget, QWidget]] = {}  # Each pane's content and placeholder.
        self._reserved_panes: dict[DockId, QDockWidget] = {}  # These have no content yet.
        context.view_policy_changed.connect(lambda: self._apply_view_policy())

    def add_pane(self, widget: QWidget, dock_id: DockId, at_side: bool = False) -> QDockWidget:
        """Add a pane at the right if `at_side`, else a hidden bottom one. Esc refocuses the grid."""
        pane = self._reserved_panes.pop(dock_id, None) or self._create_pane(dock_id, at_side)
        widget.setParent(pane)
        widget.setAccessibleName(_TITLES[dock_id])
        placeholder = make_label("Hidden while you review blind.", muted=True)
        placeholder.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._widgets[pane] = widget, placeholder
        self._apply_view_policy()
        return pane

    def reserve_pane[W: QWidget](self, dock_id: DockId, create_widget: Callable[[], W]) -> Callable[[], W]:
        """Add a hidden, empty pane, so that a saved layout can position it. Return the getter of its widget.

        `create_widget` must call `add_pane`. It runs at the getter's first call, or when a saved layout shows the pane.
        """
        get_widget = cache(create_widget)
        pane = self._reserved_panes[dock_id] = self._create_pane(dock_id, at_side=False)
        pane.visibilityChanged.connect(lambda: get_widget() if pane.isVisible() else None)
        return get_widget

    def reset_pane(self, pane: QDockWidget) -> None:
        """Move `pane` to its default dock area and restore its default visibility."""
        at_side, area = self.panes[pane], Qt.DockWidgetArea
        is_right = at_side or pane.objectName() in _OPTIONAL_SIDE_PANES
        self._window.addDockWidget(area.RightDockWidgetArea if is_right else area.BottomDockWidgetArea, pane)
        pane.setVisible(at_side and self._context.has_project)

    def show_pane(self, pane: QDockWidget, focus: bool = True) -> None:
        """Show `pane`. In the bottom area, it replaces the currently visible pane."""
        bottom = Qt.DockWidgetArea.BottomDockWidgetArea
        if pane.isHidden() and self._window.dockWidgetArea(pane) is bottom:
            others = [p for p in self.panes if p.isVisible() and self._window.dockWidgetArea(p) is bottom]
            height = others[0].height() if others else self._window.height() * 3 // 10
            for other in others:
                other.hide()
            pane.show()
            self._window.resizeDocks([pane], [height], Qt.Orientation.Vertical)
            self._post(self._grid.scroll_to_current)
        pane.show()
        if focus and (widget := pane.widget()):
            widget.setFocus()

    def hide_bottom_panes(self) -> None:
        for pane, at_side in self.panes.items():
            if not at_side and self._window.dockWidgetArea(pane) is Qt.DockWidgetArea.BottomDockWidgetArea:
                pane.hide()

    def _create_pane(self, dock_id: DockId, at_side: bool) -> QDockWidget:
        pane = QDockWidget(_TITLES[dock_id], self._window)
        pane.setObjectName(dock_id)
        pane.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetMovable)
        pane.setTitleBarWidget(PaneTitle(_TITLES[dock_id], None if at_side else partial(self._leave_pane, pane)))
        self.panes[pane] = at_side
        self.reset_pane(pane)
        escape = QShortcut(QKeySequence.StandardKey.Cancel, pane)
        escape.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
        escape.activated.connect(partial(self._leave_pane, pane))
        return pane

    def _apply_view_policy(self) -> None:
        """Show the placeholder in each disallowed pane. It stays docked, since other projects share the layout."""
        for pane, widgets in self._widgets.items():
            shown, hidden = widgets if pane.objectName() in self._context.view_policy.docks else reversed(widgets)
            if pane.widget() is not shown:
                pane.setWidget(shown)
                hidden.hide()
                shown.show()

    def _leave_pane(self, pane: QDockWidget) -> None:
        pane.setVisible(self.panes[pane])
        self._grid.target.setFocus()
