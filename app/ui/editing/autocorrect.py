"""Applies AutoCorrect to typing in the target box, and edits its settings."""

from dataclasses import replace

from app.editing.autocorrect import AutoCorrectSettings, find_correction, parse_replacements
from app.projects.settings import load_settings, save_settings
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.editing.quotation_marks import get_quotation_marks
from app.ui.widgets.forms import Dialog, SettingsForm, make_label
from tm.limits import is_target_too_long
from tm.records.event import ChangeCause
from tm.text.edits import Edit
lazy from app.ui.widgets.rows_editor import RowsEditor

_HELP = 'For other quotation marks, replace " with the opening and the closing mark, such as »«.'


class AutoCorrector:
    """Only the main window has one, so typing in a study is never corrected."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._settings = load_settings(shell.context.store, AutoCorrectSettings)
        shell.grid.target.edited.connect(self._correct_typing)
        shell.commands.bind_action(Action.AUTOCORRECT, self._open_settings)

    def _correct_typing(self, edit: Edit, cause: ChangeCause) -> None:
        typed, session = edit.inserted.bare or "", self._shell.context.session
        # On layouts with dead keys, the input method commits quotation marks.
        is_dead_key = cause is ChangeCause.INPUT_METHOD and typed in "\"'" and not self._shell.grid.target.composing
        if len(typed) != 1 or not (cause is ChangeCause.TYPING or is_dead_key) or not (segment := session.current):
            return
        language = segment.languages.target
        marks = get_quotation_marks(language), get_quotation_marks(language, alternate=True)
        correction = find_correction(segment, edit.offset + 1, self._settings, *marks)
        if correction and not is_target_too_long(len(segment.target) + len(correction.inserted)):
            session.apply_edit(correction, ChangeCause.AUTOCORRECT)

    def _open_settings(self) -> None:
        form = SettingsForm(self._settings)
        editor = RowsEditor("Replacements", ["Replace", "With", "Language"], self._settings.replacements)

        def save_form() -> None:
            rows = ([cell.strip(" ") for cell in row] for row in editor.get_rows())
            settings = replace(form.get_settings(), replacements=parse_replacements(rows))
            save_settings(self._shell.context.store, settings)
            self._settings = settings

        Dialog(
            self._shell, "AutoCorrect", [form, editor, make_label(_HELP, muted=True, wrap=True)], save_form, "Save"
        ).open()
