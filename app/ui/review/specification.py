"""The project's specification, and the rubric that is graded from its directives."""

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
    QSpinBox,
    QSplitter,
    QTabWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from app.review.configuration import load_grading, save_grading
from app.review.specification import (
    GROUP_BY_PARAMETER,
    PARAMETER_GROUPS,
    ApprovalStatus,
    Directive,
    Parameter,
    Specification,
    compute_rubric,
)
from app.ui.core.shell import Shell
from app.ui.review.config_menus import make_config_button
from app.ui.widgets import forms
from app.ui.widgets.tagged_table import Cell, ItemTable
from tm.errors import CaesuraError
from tm.text.plurals import format_count


def _make_column(*widgets: QWidget) -> QWidget:
    column = QWidget()
    layout = QVBoxLayout(column)
    for widget in widgets:
        layout.addWidget(widget, isinstance(widget, ItemTable | QTreeWidget))
    return column


class SpecificationDialog(forms.Dialog):
    """Nothing is stored until it is accepted."""

    def __init__(self, shell: Shell) -> None:
        self._shell, project_id = shell, shell.context.session.project.id
        self.specification, self._grader, self.grades = load_grading(shell.context.store, project_id)
        self.tabs = QTabWidget()
        self.tabs.addTab(self._build_parameters_tab(), "&Specification")
        self.tabs.addTab(self._build_rubric_tab(), "&Rubric")
        self.tabs.currentChanged.connect(self._show_rubric)
        super().__init__(shell, "Specification and rubric", [self.tabs], self._save, "Save")
        self.resize(1040, 740)
        self._show_parameters()
        self.list.setFocus()

    def merge_specification(self, other: Specification) -> None:
        self.specification = self.specification.merge_with(other)
        self._show_parameters()

    def edit_directive(self, old_directive: Directive | None) -> None:
        text, priority = (QLineEdit(old_directive.text if old_directive else ""), QSpinBox(maximum=1_000_000))
        priority.setValue((old_directive or Directive("")).priority)

        def save_directive() -> None:
            directive, directives = (Directive(text.text().strip(), priority.value()), self._parameter.directives)
            new_directives = (
                (*(directive if d == old_directive else d for d in directives),)
                if old_directive
                else (*directives, directive)
            )
            self._update_parameter(replace(self._parameter, directives=new_directives))
            self.directives.show_items(new_directives, new_directives.index(directive))

        form = forms.Form(("Directive", text), ("Priority", priority))
        forms.Dialog(self, self._parameter.name, [form], save_directive).open()

    def _build_parameters_tab(self) -> QWidget:
        self.list: ItemTable[int] = ItemTable(
            ["Group", "Parameter", "Status", "Priority"], self._format_row, wide_column=1
        )
        self.list.verticalHeader().setDefaultSectionSize(self.list.fontMetrics().height() + 8)
        self._description, self._incomplete_label = (forms.make_label(wrap=True), forms.make_label(muted=True))
        self.status, self.value = QComboBox(), QPlainTextEdit(tabChangesFocus=True)
        self.status.addItems([status.capitalize() for status in ApprovalStatus])
        self.value.setMaximumHeight(110)
        self.directives: ItemTable[Directive] = ItemTable(
            ["Directive", "Priority"], lambda d: [d.text, str(d.priority)], wide_column=0
        )
        buttons = forms.make_row(
            forms.make_label(),
            forms.make_button("&Add a directive…", lambda: self.edit_directive(None)),
            forms.make_button("&Edit…", lambda: self.edit_directive(self._get_selected_directive())),
            forms.make_button("Re&move", self._remove_directive),
        )
        config_button = make_config_button(
            self._shell, "&Library", Specification, self.merge_specification, lambda: self.specification
        )
        form = forms.Form(("S&tatus", self.status), ("&Value", self.value))
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(
            _make_column(
                forms.name_widget(self.list, "Parameters"), forms.make_row(self._incomplete_label, config_button)
            )
        )
        splitter.addWidget(
            _make_column(self._description, form, forms.name_widget(self.directives, "Directives"), buttons)
        )
        splitter.setSizes([500, 500])
        self.list.selectionModel().currentRowChanged.connect(lambda: self._show_parameter())
        self.directives.item_activated.connect(self.edit_directive)
        self.status.activated.connect(
            lambda index: self._update_parameter(replace(self._parameter, status=list(ApprovalStatus)[index]))
        )
        self.value.textChanged.connect(
            lambda: self._update_parameter(replace(self._parameter, value=self.value.toPlainText()))
        )
        return splitter

    def _build_rubric_tab(self) -> QWidget:
        self.checklist = forms.name_widget(QTreeWidget(), "Directives that were met")
        self.checklist.setRootIsDecorated(False)
        self.checklist.setHeaderLabels(["Met", "Group", "Parameter", "Priority"])
        self.checklist.itemChanged.connect(self._on_graded)
        self.score = forms.make_label(wrap=True)
        buttons = forms.make_row(
            self.score,
            forms.make_button("Tic&k all", lambda: self._grade_all(True)),
            forms.make_button("&None was met", lambda: self._grade_all(False)),
            forms.make_button("&Withdraw my grading", lambda: self._grade_all(None)),
        )
        hint = f"Tick each approved directive that was met. Grader: {self._grader}."
        return _make_column(forms.make_label(hint, muted=True), self.checklist, buttons)

    @property
    def _parameter(self) -> Parameter:
        return self.specification.parameters[self.list.current or 0]

    def _format_row(self, index: int) -> list[Cell]:
        parameter = self.specification.parameters[index]
        priority = str(parameter.priority) if parameter.directives else ""
        return [
            GROUP_BY_PARAMETER[parameter.name],
            f"{index + 1}. {parameter.name}",
            parameter.status.capitalize(),
            priority,
        ]

    def _get_selected_directive(self) -> Directive:
        if self.directives.current is None:
            raise CaesuraError("Select a directive first.")
        return self.directives.current

    def _remove_directive(self) -> None:
        directive = self._get_selected_directive()
        directives = tuple(d for d in self._parameter.directives if d != directive)
        self._update_parameter(replace(self._parameter, directives=directives))
        self.directives.show_items(directives)

    def _update_parameter(self, parameter: Parameter) -> None:
        parameters = (parameter if p.name == parameter.name else p for p in self.specification.parameters)
        self.specification = replace(self.specification, parameters=tuple(parameters))
        self.list.viewport().update()
        count = len(self.specification.incomplete_names)
        self._incomplete_label.setText(f"{format_count(count, 'parameter')} still incomplete" if count else "Complete")

    def _show_parameters(self) -> None:
        self.list.show_items(range(len(GROUP_BY_PARAMETER)), self.list.current or 0)
        self._show_parameter()

    def _show_parameter(self) -> None:
        parameter = self._parameter
        self._description.setText(
            f"{parameter.name}. {PARAMETER_GROUPS[GROUP_BY_PARAMETER[parameter.name]][parameter.name]}."
        )
        self.status.setCurrentIndex(list(ApprovalStatus).index(parameter.status))
        self.value.setPlainText(parameter.value)
        self.directives.show_items(parameter.directives)

    def _show_rubric(self) -> None:
        self.checklist.clear()
        for requirement in self.specification.criteria:
            parameter, text = requirement.key
            item = QTreeWidgetItem([text, requirement.group, parameter, str(requirement.priority)])
            is_met = self.grades.get(requirement.key)
            item.setCheckState(0, Qt.CheckState.Checked if is_met else Qt.CheckState.Unchecked)
            self.checklist.addTopLevelItem(item)
        for column in range(3):
            self.checklist.resizeColumnToContents(column)
        self._show_score()

    def _on_graded(self) -> None:
        """Grade all directives at once: an unchecked one counts as not met."""
        items = map(self.checklist.topLevelItem, range(self.checklist.topLevelItemCount()))
        self.grades = {
            requirement.key: item is not None and item.checkState(0) is Qt.CheckState.Checked
            for requirement, item in zip(self.specification.criteria, items, strict=True)
        }
        self._show_score()

    def _grade_all(self, is_met: bool | None) -> None:
        requirements = self.specification.criteria
        self.grades = {} if is_met is None else {r.key: is_met for r in requirements}
        self._show_rubric()

    def _show_score(self) -> None:
        rows = compute_rubric(self.specification, self.grades)
        if not rows:
            self.score.setText("No approved parameter has a directive yet.")
        elif rows[-1].ungraded:
            self.score.setText(f"{format_count(rows[-1].ungraded, 'directive')} not graded yet.")
        else:
            scores = (f"{r.group} {r.percent:.1f}%" for r in rows if r.percent is not None)
            self.score.setText(" · ".join(scores))

    def _save(self) -> None:
        project_id = self._shell.context.session.project.id
        save_grading(self._shell.context.store, project_id, self.specification, self._grader, self.grades)
