"""Dialogs and forms. All text is shown as plain text, never interpreted as markup."""

import html
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, override

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QMessageBox,
    QProgressBar,
    QPushButton,
    QSpinBox,
    QTabWidget,
    QTextBrowser,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from app.ui.widgets.theme import LIGHT
from tm.errors import CaesuraError
from tm.records.settings import SettingDeclaration, Settings, iter_declarations


def to_tooltip(text: str) -> str:
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>' if text else ""


def to_menu_text(text: str) -> str:
    return text.replace("&", "&&")


def make_label(text: str = "", *, muted: bool = False, wrap: bool = False) -> QLabel:
    widget = QLabel()
    widget.setTextFormat(Qt.TextFormat.PlainText)
    widget.setText(text)
    widget.setWordWrap(wrap)
    if muted:
        widget.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    return widget


def make_button(text: str, handler: Callable[[], object]) -> QPushButton:
    widget = QPushButton(text)
    widget.setAutoDefault(False)
    widget.clicked.connect(lambda: run_guarded(handler, widget))
    return widget


def make_button_row(*commands: tuple[str, Callable[[], object]]) -> QHBoxLayout:
    layout = QHBoxLayout()
    for text, handler in commands:
        layout.addWidget(make_button(text, handler))
    return layout


def name_widget[W: QWidget](widget: W, name: str) -> W:
    """Set the accessible name of `widget` for screen readers, and return `widget`."""
    widget.setAccessibleName(name)
    return widget


def make_close_button(name: str, handler: Callable[[], object]) -> QToolButton:
    widget = name_widget(QToolButton(autoRaise=True), name)
    widget.setText("✕")
    widget.setToolTip(name)
    widget.clicked.connect(lambda: handler())
    return widget


def make_report_view(name: str) -> QTextBrowser:
    """Return a report view that is white in both themes, since plots assume that background."""
    view = name_widget(QTextBrowser(openLinks=False), name)
    palette = view.palette()
    palette.setColor(QPalette.ColorRole.Base, QColor(LIGHT.page))
    palette.setColor(QPalette.ColorRole.Text, QColor(LIGHT.text))
    view.setPalette(palette)
    return view


def show_page(view: QTextBrowser, page: str) -> None:
    """Show the HTML `page` in `view`, with spacing in pixels because Qt lacks `rem` units."""
    spacing = "th, td { padding: 4px 8px; } h2 { margin-top: 32px; }"
    view.document().setDocumentMargin(24)
    view.setHtml(page.replace("</style>", spacing + "</style>", 1))


def make_row(*widgets: QWidget) -> QWidget:
    container = QWidget()
    layout = QHBoxLayout(container)
    layout.setContentsMargins(0, 0, 0, 0)
    for widget in widgets:
        layout.addWidget(widget, 0 if isinstance(widget, QPushButton) else 1)
    return container


def make_tabs(pages: Mapping[str, QWidget]) -> QTabWidget:
    tabs = QTabWidget()
    for title, page in pages.items():
        QVBoxLayout(container := QWidget()).addWidget(page)
        tabs.addTab(container, title)
    return tabs


def _remove_icons(buttons: Sequence[QAbstractButton]) -> None:
    for button in buttons:
        button.setIcon(QIcon())


def run_guarded(handler: Callable[[], object], parent: QWidget) -> None:
    """Call `handler`, and show any CaesuraError in a message box."""
    try:
        handler()
    except CaesuraError as error:
        show_message(parent, str(error), icon=QMessageBox.Icon.Warning)


def make_message_box(parent: QWidget, text: str, icon: QMessageBox.Icon) -> QMessageBox:
    box = QMessageBox(icon, "Caesura", "", parent=QApplication.activeModalWidget() or parent.window())
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


def show_message(
    parent: QWidget, text: str, details: str = "", icon: QMessageBox.Icon = QMessageBox.Icon.NoIcon
) -> None:
    box = make_message_box(parent, text, icon)
    box.setDetailedText(details)
    _remove_icons([box.addButton(QMessageBox.StandardButton.Ok)])
    box.open()


def ask_confirmation(
    parent: QWidget, question: str, button_text: str, on_accept: Callable[[], object], default_accept: bool = False
) -> QMessageBox:
    """Call `on_accept` if the user accepts. Enter cancels unless `default_accept` is true."""
    box = make_message_box(parent, question, QMessageBox.Icon.NoIcon)
    accept = box.addButton(button_text, QMessageBox.ButtonRole.AcceptRole)
    cancel = box.addButton(QMessageBox.StandardButton.Cancel)
    _remove_icons([cancel])
    box.setDefaultButton(accept if default_accept else cancel)
    box.accepted.connect(lambda: run_guarded(on_accept, parent))
    box.open()
    return box


def make_progress_bar() -> QProgressBar:
    bar = name_widget(QProgressBar(textVisible=False), "Progress")
    bar.setFixedSize(160, 8)
    bar.hide()
    return bar


def show_progress(bar: QProgressBar, done: int, total: int) -> None:
    bar.setMaximum(1000 if total else 0)
    bar.setValue(1000 * done // max(total, 1))
    bar.show()


class Dialog(QDialog):
    """A column of widgets over buttons. It stays open if `on_accept` raises a CaesuraError."""

    def __init__(
        self,
        parent: QWidget | None,
        title: str,
        widgets: Sequence[QWidget],
        on_accept: Callable[[], object] | None = None,
        button_text: str = "OK",
    ) -> None:
        super().__init__(parent)
        self._on_accept = on_accept
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(480)
        standard = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(standard.Ok | standard.Cancel if on_accept else standard.Close)
        if on_accept:
            self.buttons.button(standard.Ok).setText(button_text)
        _remove_icons(self.buttons.buttons())
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.error_label = make_label(wrap=True)
        self.error_label.hide()
        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        for widget in (*widgets, self.error_label, self.buttons):
            layout.addWidget(widget)

    def show_error(self, error: object) -> None:
        self.error_label.setText(f"⚠ {error}")
        self.error_label.setVisible(bool(str(error)))

    @override
    def accept(self) -> None:
        try:
            if self._on_accept:
                self._on_accept()
        except CaesuraError as error:
            self.show_error(error)
        else:
            super().accept()


class Form(QWidget):
    """Labelled fields."""

    def __init__(self, *fields: tuple[str, QWidget]) -> None:
        super().__init__()
        self.rows = QFormLayout(self)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self.rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for name, field in fields:
            self.add_row(name, field)

    def add_row(self, name: str, field: QWidget, help: str = "") -> None:
        if name:
            field.setAccessibleName(name.replace("&", ""))
        self.rows.addRow(name, field)
        if help:
            field.setAccessibleDescription(help)
            self.rows.addRow("", make_label(help, muted=True))


def ask_name(parent: QWidget, title: str, name: str, on_accept: Callable[[str], None]) -> None:
    field = QLineEdit(name)
    field.selectAll()
    Dialog(parent, title, [Form(("Name", field))], lambda: on_accept(field.text().strip())).open()


class SettingsForm[S: Settings](Form):
    """A field for each declared setting of a group, after any `leading_fields`."""

    def __init__(
        self,
        settings: S,
        *leading_fields: tuple[str, QWidget],
        parent_form: Form | None = None,
        forms_by_field: Mapping[str, Form] = frozendict(),
        show_help: bool = True,
    ) -> None:
        """If `parent_form` is given, add the fields to it, so that their labels align.

        `forms_by_field` puts single fields on other forms, such as the pages of `make_tabs`.
        """
        super().__init__(*leading_fields)
        self._settings = settings
        self._readers: dict[str, Callable[[], Any]] = {}
        self.fields: dict[str, QWidget] = {}
        for name, declaration in iter_declarations(settings):
            field, self._readers[name] = _make_field(getattr(settings, name), declaration)
            self.fields[name] = field
            forms_by_field.get(name, parent_form or self).add_row(
                "" if isinstance(field, QCheckBox) else declaration.label, field, declaration.help if show_help else ""
            )

    def get_settings(self) -> S:
        return replace(self._settings, **{name: read() for name, read in self._readers.items()})


def _make_field(value: Any, declaration: SettingDeclaration) -> tuple[QWidget, Callable[[], Any]]:
    if declaration.choices:
        choices, combo = list(declaration.choices), QComboBox()
        combo.addItems(list(declaration.choices.values()))
        combo.setCurrentIndex(choices.index(value))
        return combo, lambda: choices[combo.currentIndex()]
    if isinstance(value, bool):
        checkbox = QCheckBox(declaration.label)
        checkbox.setChecked(value)
        return checkbox, checkbox.isChecked
    if isinstance(value, int):
        spin = QSpinBox()
        spin.setRange(*declaration.bounds or (0, 1_000_000))
        spin.setValue(value)
        return spin, spin.value
    line_edit = QLineEdit(value)
    return line_edit, lambda: declaration.normalise(line_edit.text())
