"""Plain text for a participant to read."""

from PySide6.QtWidgets import QPlainTextEdit, QSpinBox, QVBoxLayout, QWidget

from app.ui.widgets import forms

_PAGE_BYTES = 100_000


def make_text_view(text: str, name: str) -> QPlainTextEdit:
    view = forms.name_widget(QPlainTextEdit(readOnly=True, tabChangesFocus=True), name)
    view.document().setDocumentMargin(14)
    view.setPlainText(text)
    return view


class PagedTextView(QWidget):
    """UTF-8 text, paginated at line breaks, since laying out a whole log would block the UI."""

    def __init__(self, data: bytes, name: str, wrap: bool) -> None:
        super().__init__()
        self._data, self._page_offsets = data, [0]
        while 0 < (offset := data.find(b"\n", self._page_offsets[-1] + _PAGE_BYTES) + 1) < len(data):
            self._page_offsets.append(offset)
        page_count = len(self._page_offsets)
        self._page_offsets.append(len(data))
        self.view = make_text_view("", name)
        if not wrap:
            self.view.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.page_number = QSpinBox(minimum=1, maximum=page_count, prefix="Page ", suffix=f" of {page_count:,}")
        self.page_number.valueChanged.connect(self._show_page)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.view)
        layout.addWidget(forms.name_widget(self.page_number, "Page"))
        self.page_number.setVisible(page_count > 1)
        self._show_page(1)

    def _show_page(self, number: int) -> None:
        self.view.setPlainText(self._data[self._page_offsets[number - 1] : self._page_offsets[number]].decode())
