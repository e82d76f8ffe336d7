"""The editing features that only the main window has."""

from functools import partial

from app.projects.settings import load_settings, save_settings
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.editing.autocorrect import AutoCorrector
from app.ui.editing.selection import RowSelection
from app.ui.editing.symbols import open_symbol_menu
from app.ui.editing.tracked_changes import TrackedChangesPane
from app.ui.editing.web_lookup import WebLookup
from app.ui.widgets.forms import Dialog, SettingsForm, make_label
lazy from app.editing.propagation import PropagationSettings


class EditingTools:
    def __init__(self, shell: Shell) -> None:
        self.selection, self.tracked_changes = RowSelection(shell), TrackedChangesPane(shell)
        self._auto_corrector, self._web_lookup = AutoCorrector(shell), WebLookup(shell)
        shell.commands.bind_action(Action.SYMBOL, partial(open_symbol_menu, shell))
        shell.commands.bind_action(Action.PROPAGATION, partial(_open_propagation_options, shell))


def _open_propagation_options(shell: Shell) -> None:
    store, session = shell.context.store, shell.context.session
    form = SettingsForm(load_settings(store, PropagationSettings, session.project.id))
    notices = [] if session.settings.propagate else [make_label("Propagation is off in the project settings.")]
    Dialog(
        shell,
        "Auto-propagation",
        [*notices, form],
        lambda: save_settings(store, form.get_settings(), session.project.id),
        "Save",
    ).open()
