"""Widgets for the options with which text files and term files are read."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from app.ui.widgets.forms import Dialog, Form, make_label
from tm.decoding import normalise_encoding
from tm.errors import InputError
from tm.exchange.term_file_options import DEFAULT_TERM_FILE_OPTIONS, TermFileOptions
from tm.exchange.term_status import StatusMap, parse_status_map
from tm.read_errors import ReadOptionError, UnknownStatusError

_ENCODINGS = {
    "UTF-8, or as marked in the file": "",
    "Western European (Windows-1252)": "cp1252",
    "Western European (ISO-8859-15)": "iso8859-15",
    "Western European (Mac Roman)": "mac-roman",
    "Central European (Windows-1250)": "cp1250",
    "Central European (ISO-8859-2)": "iso8859-2",
    "Cyrillic (Windows-1251)": "cp1251",
    "Cyrillic (KOI8-R)": "koi8-r",
    "Greek (Windows-1253)": "cp1253",
    "Turkish (Windows-1254)": "cp1254",
    "Hebrew (Windows-1255)": "cp1255",
    "Arabic (Windows-1256)": "cp1256",
    "Baltic (Windows-1257)": "cp1257",
    "Vietnamese (Windows-1258)": "cp1258",
    "Thai (Windows-874)": "cp874",
    "Japanese (Shift JIS)": "cp932",
    "Japanese (EUC-JP)": "euc_jp",
    "Korean (EUC-KR)": "cp949",
    "Simplified Chinese (GB18030)": "gb18030",
    "Traditional Chinese (Big5)": "cp950",
    "UTF-16 little-endian": "utf-16-le",
    "UTF-16 big-endian": "utf-16-be",
    "UTF-32": "utf-32",
}


class EncodingBox(QComboBox):
    """Offers the common encodings, and accepts the typed name of any other."""

    def __init__(self, encoding: str = "") -> None:
        super().__init__(editable=True)
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.addItems(list(_ENCODINGS))
        titles = {name: title for title, name in _ENCODINGS.items()}
        self.setCurrentText(titles.get(encoding, encoding))

    def get_encoding(self) -> str:
        """Return the codec name, or "" for the default. Raise InputError if it is unknown."""
        text = self.currentText().strip()
        return normalise_encoding(_ENCODINGS.get(text, text))


class StatusMapEdit(QLineEdit):
    """Edits a status map as `VALUE=STATUS` assignments, separated by semicolons."""

    def __init__(self, status_map: StatusMap) -> None:
        super().__init__("; ".join(f"{value}={status}" for value, status in status_map.items()))
        self.setPlaceholderText("Such as: draft=admitted; old=forbidden")

    def get_status_map(self) -> StatusMap:
        return parse_status_map(self.text().split(";"))


def format_read_error(error: InputError) -> str:
    """Return the message of `error` with the file's base name, and without command-line advice."""
    return str(InputError(error.cause, error.line, Path(error.file).name))


class ReadOptionsDialog(Dialog):
    """Shows `error`, asks for the option that resolves it, and passes the result to `retry`."""

    def __init__(
        self,
        parent: QWidget,
        error: ReadOptionError,
        retry: Callable[[TermFileOptions], object],
        options: TermFileOptions = DEFAULT_TERM_FILE_OPTIONS,
    ) -> None:
        self.encoding = EncodingBox(options.encoding)
        self.statuses = StatusMapEdit(options.status_map)
        form = Form(("&Encoding", self.encoding), ("Term &statuses", self.statuses))
        form.rows.setRowVisible(self.encoding, not isinstance(error, UnknownStatusError))
        form.rows.setRowVisible(self.statuses, isinstance(error, UnknownStatusError))

        def submit_options() -> None:
            new_options = TermFileOptions(self.encoding.get_encoding(), self.statuses.get_status_map())
            self.hide()
            retry(new_options)

        widgets = [make_label(format_read_error(error), wrap=True), form]
        super().__init__(parent, "Read the file again", widgets, submit_options, "Read")
