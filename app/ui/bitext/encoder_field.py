"""The choice between the alignment methods, with the button that installs or removes the encoder."""

from functools import partial

from PySide6.QtWidgets import QComboBox, QHBoxLayout, QWidget

from app.alignment import encoder_install
from app.ui.core.task_runner import TaskRunner
from app.ui.widgets import forms
from tm.errors import CaesuraError

_ENCODER = "labse"


class EncoderField(QWidget):
    """Preselects the encoder if it is installed. No host is contacted until the user agrees."""

    def __init__(self, tasks: TaskRunner) -> None:
        super().__init__()
        self._tasks = tasks
        self.method = forms.name_widget(QComboBox(), "Method")
        self.method.addItem("Fast: no download", "")
        self.method.addItem("LaBSE encoder: more accurate, slower", _ENCODER)
        self.button = forms.make_button("", self._ask_to_install_or_remove)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.method, 1)
        layout.addWidget(self.button)
        self.setFocusProxy(self.method)
        self._show_state()

    def get_model(self) -> str:
        model: str = self.method.currentData()
        if model and not encoder_install.is_encoder_installed(model):
            raise CaesuraError("Install the LaBSE encoder first, or choose the fast method.")
        return model

    def _ask_to_install_or_remove(self) -> None:
        if encoder_install.is_encoder_installed(_ENCODER):
            forms.ask_confirmation(self, "Remove the LaBSE encoder from this computer?", "Remove", self._remove_encoder)
        else:
            question = (
                f"Download LaBSE from Hugging Face? The download is {encoder_install.DOWNLOAD_BYTES / 1e9:.1f} GB, and"
                f" the installed encoder takes {encoder_install.INSTALLED_BYTES / 1e9:.1f} GB. It then works offline."
            )
            forms.ask_confirmation(self, question, "Download", self._install_encoder, default_accept=True)

    def _install_encoder(self) -> None:
        work = partial(encoder_install.install_encoder, _ENCODER, None)
        self._tasks.run_job("Installing LaBSE", work, lambda _: self._show_state())

    def _remove_encoder(self) -> None:
        encoder_install.remove_encoder(_ENCODER)
        self._show_state()

    def _show_state(self) -> None:
        is_installed = encoder_install.is_encoder_installed(_ENCODER)
        self.button.setText("&Remove LaBSE…" if is_installed else "&Install LaBSE…")
        self.method.setCurrentIndex(int(is_installed))
