"""The preview pane."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QBoxLayout, QComboBox, QHBoxLayout, QScrollBar, QWidget

from app.ui.core.shell import Shell
from app.ui.core.view_policy import DockId
from app.ui.preview.outlines import OutlineCache
from app.ui.preview.view import PreviewView
from app.ui.widgets.forms import name_widget
from tm.records.segment import Side

_SIDES = (Side.TARGET, Side.SOURCE)


class PreviewPane(QWidget):
    def __init__(self, shell: Shell, outlines: OutlineCache) -> None:
        super().__init__()
        self._shell = shell
        self.view = PreviewView(shell, outlines)
        # The view's own scroll bar would cover only its excerpt.
        self.scroll_bar = name_widget(QScrollBar(), "Position in the project")
        self.scroll_bar.setPageStep(20)
        self.side_box = name_widget(QComboBox(), "Side to preview")
        self.side_box.addItems([side.capitalize() for side in _SIDES])
        self.side_box.setCurrentIndex(_SIDES.index(shell.context.preferences.preview_side))
        self.side_box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.view, 1)
        layout.addWidget(self.scroll_bar)
        self._dock = shell.docks.add_pane(self, DockId.PREVIEW)
        if isinstance(title_layout := self._dock.titleBarWidget().layout(), QBoxLayout):
            title_layout.insertWidget(1, self.side_box)
        self.side_box.currentIndexChanged.connect(self._show_side)
        self.scroll_bar.valueChanged.connect(self.view.scroll_to_index)
        self.view.scrolled.connect(self._on_view_scrolled)
        self.view.segment_clicked.connect(
            lambda segment_id: shell.notifier.run_guarded(partial(shell.context.go_to_segment, segment_id))
        )

    def toggle_pane(self) -> None:
        shell = self._shell
        self._dock.setVisible(self._dock.isHidden())
        if self._dock.isVisible() and self._dock.height() < shell.height() // 2:
            shell.resizeDocks([self._dock], [shell.height() // 2], Qt.Orientation.Vertical)

    def toggle_side(self) -> None:
        self.side_box.setCurrentIndex(1 - self.side_box.currentIndex())
        if self._dock.isHidden():
            self.toggle_pane()

    def _show_side(self, index: int) -> None:
        self._shell.context.update_preferences(preview_side=_SIDES[index])
        self._shell.context.preferences_changed.emit()

    def _on_view_scrolled(self, index: int) -> None:
        if not self.scroll_bar.isSliderDown():
            with QSignalBlocker(self.scroll_bar):
                self.scroll_bar.setRange(0, len(self._shell.context.session.cache) - 1)
                self.scroll_bar.setValue(index)
