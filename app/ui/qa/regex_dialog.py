"""The dialog for a project's regex checks."""

from app.projects.settings import load_settings
from app.qa.finding import Severity
from app.qa.regex_checks import RegexCheck, RegexCondition
from app.qa.registry import CheckSettings
from app.qa.runner import update_regex_checks
from app.ui.core.shell import Shell
from app.ui.widgets.forms import Dialog, make_label
from app.ui.widgets.rows_editor import RowsEditor

_HEADINGS = ("Name", "Source pattern", "Target pattern", "Report if", "Severity", "Case")
_CHOICES: dict[int, dict[str, str]] = {
    3: {
        RegexCondition.FOUND: "the target matches",
        RegexCondition.MISSING: "only the source matches",
        RegexCondition.COUNT: "the counts differ",
    },
    4: {Severity.WARNING: "Warning", Severity.ERROR: "Error"},
    5: {"False": "Ignore", "True": "Match"},
}
_HELP = (
    "With “the target matches”, a source pattern is optional and limits the check to segments that match it. "
    "In a target pattern, $1 stands for the text of the source pattern's first group."
)


class RegexChecksDialog(Dialog):
    def __init__(self, shell: Shell) -> None:
        self._shell, self._project_id = shell, shell.context.session.project.id
        checks = load_settings(shell.context.store, CheckSettings, self._project_id).regex_checks
        self.editor = RowsEditor("Regex checks", _HEADINGS, [list(map(str, check)) for check in checks], _CHOICES)
        widgets = [self.editor, make_label(_HELP, muted=True, wrap=True)]
        super().__init__(shell, "QA regex checks", widgets, self._save_checks, "Save")
        self.resize(940, 400)

    def _save_checks(self) -> None:
        checks = [
            RegexCheck(name.strip(), source, target, RegexCondition(condition), Severity(severity), case == "True")
            for name, source, target, condition, severity, case in self.editor.get_rows()
        ]
        update_regex_checks(self._shell.context.store, self._project_id, lambda _: checks)
        self._shell.context.resources_changed.emit()
