"""Reports results and errors in the status bar, a banner or a message box."""

from collections.abc import Callable

from PySide6.QtWidgets import QApplication, QMainWindow, QMessageBox

from app.ui.widgets import forms
from app.ui.widgets.banner import Banner
from tm.errors import CaesuraError

_STATUS_TIMEOUT_MS = 6000


class Notifier:
    def __init__(self, window: QMainWindow) -> None:
        self._window, self.notice, self.write_error_notice = window, Banner(), Banner()

    def show_status(self, message: str) -> None:
        """Show `message` temporarily in the status bar."""
        self._window.statusBar().showMessage(message, _STATUS_TIMEOUT_MS)

    def show_notice(self, result: str) -> None:
        """Show a job's `result` above the grid until the user moves to another segment."""
        self.notice.show_message(result, warning=False)

    def dismiss_notice(self) -> None:
        if not self.notice.is_warning:
            self.notice.hide()

    def show_warning(self, error: Exception | str) -> None:
        """Show `error` in a banner, or in a message box if it is unexpected or a dialog is open."""
        if not isinstance(error, CaesuraError | str):
            text = "Caesura has encountered an internal error. What you have typed is saved."
            forms.show_message(self._window, text, str(error), QMessageBox.Icon.Critical)
        elif QApplication.activeModalWidget():
            forms.show_message(self._window, str(error), icon=QMessageBox.Icon.Warning)
        else:
            self.notice.show_message(str(error))

    def show_write_error(self, cause: str) -> None:
        self.write_error_notice.show_message(
            cause and f"Your latest work is not saved yet. {cause} Caesura keeps trying."
        )

    def run_guarded(self, handler: Callable[[], object]) -> None:
        """Run `handler`. Show a plain `CaesuraError` in the status bar, subclasses as warnings."""
        try:
            handler()
        except CaesuraError as error:
            is_transient = type(error) is CaesuraError and not QApplication.activeModalWidget()
            (self.show_status if is_transient else self.show_warning)(str(error))
