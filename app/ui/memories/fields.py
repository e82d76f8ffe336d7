"""Widgets and helpers shared by the memory dialogs."""

from datetime import date

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialogButtonBox, QHBoxLayout, QLineEdit, QWidget

from app.memories import maintenance
from app.ui.widgets.forms import Dialog, make_label
from tm.errors import CaesuraError


def build_hbox(*widgets: QWidget | None) -> QWidget:
    """Lay out `widgets` horizontally. None adds a stretch."""
    row = QWidget()
    layout = QHBoxLayout(row)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        if widget is None:
            layout.addStretch(1)
        else:
            layout.addWidget(widget)
    return row


def keep_open_on_enter(dialog: Dialog) -> None:
    """Prevent Enter in a field from also activating the Close button."""
    dialog.buttons.button(QDialogButtonBox.StandardButton.Close).setAutoDefault(False)


def build_line_edit(name: str, hint: str, width_in_characters: int = 0) -> QLineEdit:
    field = QLineEdit(placeholderText=hint)
    field.setAccessibleName(name)
    if width_in_characters:
        field.setFixedWidth(field.fontMetrics().horizontalAdvance("0" * width_in_characters))
    return field


class UnitFilterFields(QWidget):
    """Fields that filter units by author and by the date range of the last change."""

    edited = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.author = build_line_edit("Author", "Anyone", 16)
        self.from_date, self.to_date = (
            build_line_edit("From", "YYYY-MM-DD", 13),
            build_line_edit("To", "YYYY-MM-DD", 13),
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        for name, field in (("By", self.author), ("from", self.from_date), ("to", self.to_date)):
            layout.addWidget(make_label(name))
            layout.addWidget(field)
            field.editingFinished.connect(self.edited)

    def show_values(self, author: str, since: int | None, until: int | None) -> None:
        self.author.setText(author)
        for field, day in zip(
            (self.from_date, self.to_date), maintenance.timestamps_to_dates(since, until), strict=True
        ):
            field.setText(str(day or ""))

    def get_period(self) -> tuple[int | None, int | None]:
        return maintenance.dates_to_timestamps(
            _parse_date(self.from_date.text().strip()), _parse_date(self.to_date.text().strip())
        )


def _parse_date(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if text else None
    except ValueError as error:
        raise CaesuraError(f"“{text}” is no day written as year-month-day: 2024-03-31.") from error
