"""The first start's explanation of recording. It takes no focus and blocks nothing."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QHBoxLayout, QWidget

from app.ui.core.shell import Shell
from app.ui.widgets.forms import make_button, make_label
lazy from app.projects.recording_choice import disable_recording

_EXPLANATION = (
    "Caesura records your keystrokes, edits and pauses in the translation editor, to show where your time goes. "
    "The recording stays on this computer unless you export it."
)


class RecordingNotice(QWidget):
    """Shown at each start until the user chooses."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(autoFillBackground=True)
        self._shell = shell
        self.keep_button = make_button("Keep recording", self._dismiss)
        self.disable_button = make_button("Switch it off", self._disable_recording)
        self.setBackgroundRole(QPalette.ColorRole.AlternateBase)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(12, 6, 8, 6)
        layout.addWidget(make_label(_EXPLANATION, wrap=True), 1)
        for button in (self.keep_button, self.disable_button):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            layout.addWidget(button)

    def _dismiss(self) -> None:
        self._shell.context.update_preferences(recording_explained=True)
        self.hide()

    def _disable_recording(self) -> None:
        context = self._shell.context
        disable_recording(context.store)
        if context.has_project:
            context.session.reload_settings()
        context.resources_changed.emit()
        self._dismiss()
        self._shell.notifier.show_notice(
            "Recording is off in all projects. Research › Erase the log removes what a project has recorded so far."
        )
