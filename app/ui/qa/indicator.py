"""The status-bar button that shows the current segment's most severe finding."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolButton

from app.qa.finding import Severity
from app.qa.ranking import rank_findings
from app.ui.core.shell import Shell
from app.ui.qa.monitor import CheckMonitor
from app.ui.widgets.forms import to_menu_text, to_tooltip


class CheckIndicator(QToolButton):
    def __init__(self, shell: Shell, monitor: CheckMonitor) -> None:
        super().__init__(autoRaise=True)
        self._shell, self._monitor = shell, monitor
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        shell.statusBar().insertPermanentWidget(0, self)
        self.hide()
        monitor.result_changed.connect(self._show_findings)

    def _show_findings(self) -> None:
        findings = rank_findings(self._monitor.visible_findings)
        if findings:
            symbol = "✕" if findings[0].severity is Severity.ERROR else "⚠"
            message = self.fontMetrics().elidedText(
                findings[0].message, Qt.TextElideMode.ElideRight, self._shell.width() // 4
            )
            suffix = f" +{len(findings) - 1}" if len(findings) > 1 else ""
            self.setText(to_menu_text(f"{symbol} {message}{suffix}"))
        self.setToolTip(to_tooltip("\n".join(finding.message for finding in findings[:12])))
        self.setVisible(bool(findings))
