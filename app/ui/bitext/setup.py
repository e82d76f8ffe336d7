"""The dialog for choosing the documents to align, and how."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import override

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QLineEdit, QListWidget, QListWidgetItem, QWidget

from app.bitext.documents import AlignOptions, align_for_review, list_lexicon_names
from app.terminology.catalog import get_first_language_pair
from app.ui.bitext.encoder_field import EncoderField
from app.ui.core.shell import Shell
from app.ui.memories.memory_box import MemoryBox
from app.ui.mt.download import LanguageFields
from app.ui.widgets.forms import Dialog, make_button, make_row
from app.ui.widgets.read_options import EncodingBox, format_read_error
from tm.errors import CaesuraError, InputError
from tm.text.languages import LanguagePair


class AlignDialog(Dialog):
    """Stays open until the documents are aligned, so that a wrong choice can be corrected."""

    def __init__(self, shell: Shell, parent: QWidget, on_aligned: Callable[[list[int], list[str]], None]) -> None:
        self._shell, self._on_aligned, context = shell, on_aligned, shell.context
        languages = LanguagePair("", "")
        if context.has_project:
            languages = get_first_language_pair(context.store, context.session.project.id)
        self.form = form = LanguageFields(languages)
        self.source, self.target = QLineEdit(), QLineEdit()
        for row, (name, field) in enumerate((("Original", self.source), ("Translation", self.target))):
            field.setAccessibleName(name)
            field.setPlaceholderText("A document, or a directory of documents")
            file_button = make_button("File…", partial(self._choose_file, name, field))
            directory_button = make_button("Directory…", partial(self._choose_directory, name, field))
            form.rows.insertRow(row, name, make_row(field, file_button, directory_button))
        self.memory, self.encoding = MemoryBox(context.store), EncodingBox()
        self.encoder = EncoderField(shell.tasks)
        self.comparable = QCheckBox("&Comparable text: only partly translated, or reordered")
        self.lexicon = QListWidget()
        self.lexicon.setMaximumHeight(90)
        for name in list_lexicon_names(context.store):
            QListWidgetItem(name, self.lexicon).setCheckState(Qt.CheckState.Unchecked)
        form.add_row("Translation &memory", self.memory, "It receives the units when you add them.")
        form.add_row("Also &learn from", self.lexicon)
        form.rows.setRowVisible(self.lexicon, self.lexicon.count() > 0)
        form.add_row("&Encoding", self.encoding)
        form.add_row("Method", self.encoder)
        form.add_row("", self.comparable)
        super().__init__(parent, "Align documents", [form], self._start_alignment, "Align")
        self.setMinimumWidth(680)
        self._set_tab_order()

    @override
    def accept(self) -> None:
        try:
            self._start_alignment()
        except CaesuraError as error:
            self.show_error(error)

    def _set_tab_order(self) -> None:
        """The path rows were created after the language fields, but are shown above them."""
        rows = (field.parentWidget() for field in (self.source, self.target))
        widgets = [*row.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly) for row in rows if row]
        widgets += [self.form.source, self.form.target, self.memory, self.lexicon, self.encoding]
        widgets += [self.encoder.method, self.encoder.button, self.comparable]
        for previous, widget in pairwise(widgets):
            self.setTabOrder(previous, widget)
        self.source.setFocus()

    def _choose_file(self, title: str, field: QLineEdit) -> None:
        for path in self._shell.files.choose_files(title)[:1]:
            field.setText(str(path))

    def _choose_directory(self, title: str, field: QLineEdit) -> None:
        if path := self._shell.files.choose_directory(title):
            field.setText(str(path))

    def _start_alignment(self) -> None:
        if not (self.source.text().strip() and self.target.text().strip()):
            raise CaesuraError("Choose the original and its translation.")
        source, target = (Path(field.text().strip()).expanduser() for field in (self.source, self.target))
        items = map(self.lexicon.item, range(self.lexicon.count()))
        options = AlignOptions(
            self.form.get_languages(),
            self.memory.get_name(),
            [item.text() for item in items if item.checkState() is Qt.CheckState.Checked],
            self.encoder.get_model(),
            self.comparable.isChecked(),
            encoding=self.encoding.get_encoding(),
        )
        self.show_error("")
        work = partial(align_for_review, self._shell.context.store, source, target, options)
        self._shell.tasks.run_job("Aligning", work, self._on_success, self._on_error)

    def _on_success(self, result: tuple[list[int], list[str]]) -> None:
        on_aligned = self._on_aligned
        self.done(Dialog.DialogCode.Accepted)
        on_aligned(*result)

    def _on_error(self, error: Exception) -> None:
        if isinstance(error, CaesuraError):
            self.show_error(format_read_error(error) if isinstance(error, InputError) else error)
        else:
            self._shell.notifier.show_warning(error)
