"""The rule editor, with a preview of the rule's hits in the project and its memories."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QPlainTextEdit, QWidget

from app.mt.configuration import load_engine_setup
from app.rules.engine import POSITION_LABELS, describe_rule, validate_rule
from app.rules.sets import RuleHit, RulePreview, preview_rule
from app.ui.core.shell import Shell
from app.ui.widgets.forms import Dialog, Form, make_label, make_row, name_widget
from app.ui.widgets.tagged_table import Cell, ItemTable
from tm.errors import CaesuraError
from tm.records.rule import Rule, RuleStage
from tm.text.edits import annotate_edits

_STAGES = {
    RuleStage.AFTER: "After MT: repair its output",
    RuleStage.BEFORE: "Before MT: rewrite the engine's copy of the source",
}
_MAX_HITS = 2000
_DEBOUNCE_MS = 300
_REGEX_HELP = (
    r"\1 is a group, \U<1> the group with a capital, and \T<1> what the table has for it. "
    r"\L<words> finds any word of the table."
)


def _format_row(hit: RuleHit) -> list[Cell]:
    return [str(hit.number or ""), hit.kind, annotate_edits(hit.text, hit.edits)]


class _MultilineEdit(QPlainTextEdit):
    """A multi-line field with the `text` method of QLineEdit, for regular expressions."""

    def text(self) -> str:
        return self.toPlainText()


def _make_field(text: str, hint: str = "") -> QLineEdit | _MultilineEdit:
    if "\n" not in text:
        return QLineEdit(text, placeholderText=hint)
    box = _MultilineEdit(text)
    box.setTabChangesFocus(True)
    box.setFixedHeight(5 * box.fontMetrics().lineSpacing())
    return box


class RuleEditor(Dialog):
    def __init__(self, parent: QWidget, shell: Shell, rule: Rule, on_save: Callable[[Rule], object]) -> None:
        shell.context.session.save()
        self._shell, self._rule = shell, rule
        self._failure: tuple[Rule, Exception] | None = None
        self.pattern, self.replacement = _make_field(rule.pattern), _make_field(rule.replacement)
        self.condition = _make_field(rule.condition, "Anything")
        self.stage, self.position = QComboBox(), name_widget(QComboBox(), "Place")
        self.stage.addItems(list(_STAGES.values()))
        self.stage.setCurrentIndex(list(_STAGES).index(rule.stage))
        self.position.addItems([name.capitalize() for name in POSITION_LABELS.values()])
        self.position.setCurrentIndex(list(POSITION_LABELS).index(rule.place))
        self.is_regex, self.match_case = QCheckBox("Regular e&xpressions"), QCheckBox("Match &case")
        self.is_regex.setChecked(rule.is_regex)
        self.match_case.setChecked(rule.match_case)
        self.table = _MultilineEdit("\n".join(f"{word} = {value}" for word, value in rule.table))
        self.table.setPlaceholderText("installing = installation")
        self.table.setTabChangesFocus(True)
        self.table.setFixedHeight(4 * self.table.fontMetrics().lineSpacing())
        self.source = name_widget(QLineEdit(rule.source_language, placeholderText="Any"), "From")
        self.targets = name_widget(QLineEdit(", ".join(rule.target_languages), placeholderText="Any"), "Into")
        self.engine = name_widget(QComboBox(editable=True), "Engine")
        self.engine.addItems(["", *load_engine_setup(shell.context.store).providers])
        self.engine.setEditText(rule.engine)
        if line_edit := self.engine.lineEdit():
            line_edit.setPlaceholderText("Any engine")
        self.name = QLineEdit("" if rule.name == describe_rule(rule) else rule.name)
        self.name.setPlaceholderText("Shown when it fires")
        self.note = QLineEdit(rule.note)
        self.hits = name_widget(ItemTable(["No.", "In", "What it would do"], _format_row, wide_column=2), "Hits")
        self.count_label, self._help = make_label(muted=True), make_label(_REGEX_HELP, muted=True)
        self._form = self._build_form()
        widgets = [self._form, self.hits, self.count_label]
        super().__init__(parent, "Rule", widgets, lambda: on_save(self._build_valid_rule()), "Save")
        self.resize(900, 680)
        self._connect_signals()
        self.pattern.setFocus()

    def build_rule(self) -> Rule:
        is_regex = self.is_regex.isChecked()
        return validate_rule(
            replace(
                self._rule,
                name=self.name.text(),
                pattern=self.pattern.text(),
                replacement=self.replacement.text(),
                stage=list(_STAGES)[self.stage.currentIndex()],
                condition=self.condition.text(),
                is_regex=is_regex,
                match_case=self.match_case.isChecked(),
                place=list(POSITION_LABELS)[self.position.currentIndex()],
                table=self._parse_table() if is_regex else (),
                source_language=self.source.text(),
                target_languages=(self.targets.text(),),
                engine=self.engine.currentText(),
                note=self.note.text().strip(),
            )
        )

    def _build_valid_rule(self) -> Rule:
        rule = self.build_rule()
        if self._failure and self._failure[0] == rule:
            raise CaesuraError(str(self._failure[1]))
        return rule

    def _parse_table(self) -> tuple[tuple[str, str], ...]:
        rows = [line.replace("\t", "=").partition("=") for line in self.table.text().splitlines()]
        for number, (word, separator, value) in enumerate(rows, 1):
            if (word + separator + value).strip() and not (word.strip() and separator):
                raise CaesuraError(f"Line {number} of the table must read “word = replacement”.")
        return tuple((word.strip(), value.strip()) for word, _, value in rows if word.strip())

    def _build_form(self) -> Form:
        arrow = make_label("→")
        arrow.setFixedWidth(arrow.sizeHint().width())
        scope = make_row(self.source, arrow, self.targets, self.engine)
        return Form(
            ("&Runs", self.stage),
            ("&Find", self.pattern),
            ("Re&place with", self.replacement),
            ("If the s&ource has", self.condition),
            ("", make_row(self.position, self.match_case, self.is_regex)),
            ("&Table", self.table),
            ("", self._help),
            ("Languages", scope),
            ("&Name", self.name),
            ("Not&e", self.note),
        )

    def _connect_signals(self) -> None:
        debounce = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        debounce.timeout.connect(self._update_preview)
        fields = (self.pattern, self.replacement, self.condition, self.table, self.source, self.targets)
        for signal in (
            *(field.textChanged for field in fields),
            *(box.currentTextChanged for box in (self.stage, self.position, self.engine)),
            *(box.toggled for box in (self.is_regex, self.match_case)),
        ):
            signal.connect(lambda: debounce.start())
        self.is_regex.toggled.connect(lambda: self._show_table())
        self._show_table()
        self._update_preview()

    def _show_table(self) -> None:
        for widget in (self.table, self._help):
            self._form.rows.setRowVisible(widget, self.is_regex.isChecked())

    def _update_preview(self) -> None:
        self._shell.tasks.cancel_task(self)
        self.hits.show_items([])
        self.count_label.setText("")
        self.show_error("")
        try:
            if self.pattern.text():
                self._search_hits(self.build_rule(), include_memories=False)
        except CaesuraError as error:
            self.show_error(error)

    def _search_hits(self, rule: Rule, include_memories: bool) -> None:
        """Search the project first and the memories afterwards, since a large memory is slow."""
        shell = self._shell

        def show_hits(result: RulePreview) -> None:
            self.hits.show_items(result.hits, max(self.hits.currentIndex().row(), 0))
            if include_memories:
                self.count_label.setText(str(result))
            else:
                self._search_hits(rule, include_memories=True)

        def on_error(error: Exception) -> None:
            self._failure = rule, error
            self.count_label.setText("")
            self.show_error(error)

        self.count_label.setText("Searching the memories…" if include_memories else "Searching…")
        work = partial(
            preview_rule, shell.context.store, shell.context.session.project.id, rule, _MAX_HITS, include_memories
        )
        shell.tasks.run_task(self, work, show_hits, on_error)
