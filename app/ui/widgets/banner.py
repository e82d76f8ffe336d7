"""A non-modal message above the grid, which stays until it is dismissed."""

from typing import override

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from app.ui.widgets.forms import make_close_button, make_label
from app.ui.widgets.theme import get_colours


class Banner(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.is_warning = False
        self.message = make_label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(12, 4, 6, 4)
        layout.addWidget(self.message, 1)
        layout.addWidget(make_close_button("Dismiss", self.hide))
        self.hide()

    def show_message(self, text: str, warning: bool = True) -> None:
        """Show `text`, or hide the banner if `text` is empty."""
        self.is_warning = warning
        self.message.setText(text)
        self.setVisible(bool(text))
        self.update()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        colours = get_colours()  # Read at each paint, since the theme can change while the banner is visible.
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(colours.highlight if self.is_warning else colours.current_row))
