"""The form for the settings of a memory's attachment to a project."""

from dataclasses import replace

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QGroupBox, QSpinBox, QVBoxLayout

from app.memories.maintenance import MAX_PENALTY
from app.ui.memories.fields import UnitFilterFields, build_hbox
from app.ui.widgets.forms import Form, make_button, make_label
from tm.records.memory import Attachment, Memory


class AttachmentForm(QGroupBox):
    edited = Signal()
    move_requested = Signal(int)  # The signed offset in the attachment order.

    def __init__(self) -> None:
        super().__init__("How this project uses it")
        self.attachment: Attachment | None = None
        self.writable = QCheckBox("&Write confirmed segments to it")
        self.reverse = QCheckBox("Also use units made in the &opposite direction")
        self.penalty = QSpinBox(maximum=MAX_PENALTY)
        self.penalty.setKeyboardTracking(False)
        self.penalty.setAccessibleName("Penalty")
        self.filters = UnitFilterFields()
        self.up_button = make_button("Move &up", lambda: self.move_requested.emit(-1))
        self.down_button = make_button("&Move down", lambda: self.move_requested.emit(1))
        form = Form(
            ("Use", build_hbox(self.writable, self.reverse, None)),
            ("Penalty", build_hbox(self.penalty, make_label("points off each match", muted=True), None)),
            ("Filter", build_hbox(self.filters, None)),
            ("Order", build_hbox(self.up_button, self.down_button, None)),
        )
        QVBoxLayout(self).addWidget(form)
        signals = self.writable.clicked, self.reverse.clicked, self.penalty.valueChanged
        for signal in (*signals, self.filters.edited):
            signal.connect(lambda *_: self.edited.emit())

    def show_attachment(self, attachment: Attachment | None) -> None:
        self.attachment = None  # So that populating the fields is not treated as an edit.
        values = attachment or Attachment(Memory(0, ""))
        self.setEnabled(attachment is not None)
        self.writable.setChecked(values.writable)
        self.reverse.setChecked(values.reverse)
        self.penalty.setValue(values.penalty)
        self.filters.show_values(values.author, values.since, values.until)
        self.attachment = attachment

    def apply_values(self, attachment: Attachment) -> Attachment:
        self.penalty.interpretText()
        since, until = self.filters.get_period()
        return replace(
            attachment,
            penalty=self.penalty.value(),
            writable=self.writable.isChecked(),
            reverse=self.reverse.isChecked(),
            since=since,
            until=until,
            author=self.filters.author.text().strip(),
        )
