"""The dialog for pretranslation options."""

from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QSpinBox

from app.projects.settings import load_settings
from app.suggestions.pretranslation import PretranslationResult, pretranslate_project
from app.suggestions.pretranslation_options import CONTEXT_SCORE, MIN_SCORE, PretranslationOptions
from app.ui.core.shell import Shell
from app.ui.widgets.forms import Dialog, SettingsForm, make_label

_HINT = (
    "Only empty segments are filled. A match is confirmed or locked only if the translation memories agree on it. "
    "Nothing is written to a translation memory."
)


class PretranslationDialog(Dialog):
    def __init__(self, shell: Shell) -> None:
        self._shell, session = shell, shell.context.session
        options = load_settings(shell.context.store, PretranslationOptions, session.project.id)
        self.min_score = QSpinBox(minimum=MIN_SCORE - 1, maximum=CONTEXT_SCORE, suffix="%")
        self.min_score.setSpecialValueText(f"The project's MT threshold ({session.settings.mt_threshold}%)")
        self.min_score.setValue(options.min_score or self.min_score.minimum())
        self.form = SettingsForm(options, ("&Minimum match", self.min_score))
        if not session.settings.mt_threshold:
            self.form.fields["use_mt"].setEnabled(False)
            self.form.fields["use_mt"].setToolTip("The project's MT threshold is 0, which switches MT off.")
        widgets = [self.form, make_label(_HINT, muted=True, wrap=True)]
        super().__init__(shell, "Pretranslate", widgets, self._start_job, "Pretranslate")

    def _start_job(self) -> None:
        shell, session, score = self._shell, self._shell.context.session, self.min_score.value()

        def on_finished(result: PretranslationResult) -> None:
            shell.notifier.notice.show_message(" ".join([str(result), *result.problems]), warning=bool(result.problems))

        options = replace(self.form.get_settings(), min_score=score if score >= MIN_SCORE else None)
        session.enqueue_settings(options, session.project.id)
        self.hide()  # So that the job shows in the main window, which stays usable.
        work = partial(pretranslate_project, shell.context.store, session.project.id, None, options=options)
        shell.tasks.run_job("Pretranslating", work, on_finished, undo_name="pretranslation")
