"""The rubric's overall scores by project and grader, and how well the graders agree."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from app.projects.catalog import list_projects
from app.review.agreement import compute_agreement, load_grader_scores
from app.ui.core.shell import Shell
from app.ui.widgets import forms
from tm.errors import CaesuraError


class AgreementDialog(forms.Dialog):
    def __init__(self, shell: Shell) -> None:
        scores = load_grader_scores(shell.context.store, list_projects(shell.context.store))
        graded_projects = {name: scores[name] for name in sorted(scores) if scores[name]}
        graders = sorted({grader for by_grader in graded_projects.values() for grader in by_grader})
        self.projects = forms.name_widget(QTreeWidget(), "Graded projects")
        self.projects.setRootIsDecorated(False)
        self.projects.setHeaderLabels(["Project", *graders])
        self._rows = []
        for name, by_grader in graded_projects.items():
            cells = (f"{by_grader[grader]:.1f}%" if grader in by_grader else "–" for grader in graders)
            item = QTreeWidgetItem(self.projects, [name, *cells])
            state = Qt.CheckState.Checked if len(by_grader) > 1 else Qt.CheckState.Unchecked
            item.setCheckState(0, state)
            self._rows.append((item, by_grader))
        self.projects.resizeColumnToContents(0)
        self.result_label = forms.make_label(wrap=True)
        hint = (
            "The rubric's overall score in each graded project. Tick those to compare."
            if graded_projects
            else "No project has been graded yet. Do that under Specification and rubric."
        )
        widgets = [forms.make_label(hint, muted=True, wrap=True), self.projects, self.result_label]
        super().__init__(shell, "Agreement between graders", widgets)
        self.resize(640, 400)
        self.projects.itemChanged.connect(self._show_agreement)
        self._show_agreement()

    def _show_agreement(self) -> None:
        scores = (by_grader for item, by_grader in self._rows if item.checkState(0) is Qt.CheckState.Checked)
        try:
            self.result_label.setText(str(compute_agreement(scores)))
        except CaesuraError as error:
            self.result_label.setText(str(error))
