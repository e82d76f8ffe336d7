"""A sentence over an empty list or table that says why it is empty."""

from typing import override

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QAbstractItemView, QLabel, QVBoxLayout


class EmptyHint(QLabel):
    """Visible only while `view` has no rows. Create it after the model of `view` is set."""

    def __init__(self, view: QAbstractItemView, text: str = "") -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.PlainText, alignment=Qt.AlignmentFlag.AlignCenter)
        self._model = model = view.model()
        self.setForegroundRole(QPalette.ColorRole.PlaceholderText)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        layout = QVBoxLayout(view.viewport())
        layout.setSizeConstraint(QVBoxLayout.SizeConstraint.SetNoConstraint)
        layout.addWidget(self)
        for signal in (model.modelReset, model.rowsInserted, model.rowsRemoved):
            signal.connect(self._update_visibility)
        self.setText(text)

    @override
    def setText(self, text: str) -> None:
        super().setText(text)
        self._update_visibility()

    def _update_visibility(self) -> None:
        self.setVisible(bool(self.text()) and not self._model.hasIndex(0, 0))
