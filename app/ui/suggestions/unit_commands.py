"""Editing and deleting the translation unit behind a match."""

from collections.abc import Callable
from functools import partial

from app.memories import maintenance
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.widgets.forms import ask_confirmation
from tm.errors import CaesuraError
from tm.records.memory import Match
from tm.records.suggestion import Suggestion
lazy from app.qa.check_input import quote_excerpt
lazy from app.ui.memories.unit_editor import UnitEditor


def bind_unit_commands(shell: Shell, get_selected: Callable[[], Suggestion]) -> None:
    def get_match() -> Match:
        match = get_selected().match
        if match is None:
            raise CaesuraError("This suggestion is not from a translation memory.")
        shell.context.session.save()  # A queued confirmation may replace the unit.
        return match

    shell.commands.bind_action(Action.EDIT_UNIT, lambda: _edit_unit(shell, get_match()))
    shell.commands.bind_action(Action.DELETE_UNIT, lambda: _confirm_deletion(shell, get_match()))


def _edit_unit(shell: Shell, match: Match) -> None:
    units = maintenance.read_units(shell.context.store, [match.unit.id])
    if not units:
        raise CaesuraError("That unit is no longer in its translation memory.")
    UnitEditor(shell.context, units[0], shell, shell.context.resources_changed.emit).open()


def _confirm_deletion(shell: Shell, match: Match) -> None:
    texts = "\n".join(quote_excerpt(variant.text.plain, 200) for variant in match.unit.variants)
    question = f"Delete this unit from “{match.memory.name}”? This cannot be undone.\n\n{texts}"
    ask_confirmation(shell, question, "Delete", partial(_delete_unit, shell, match.unit.id))


def _delete_unit(shell: Shell, unit_id: int) -> None:
    store, ids = shell.context.store, [unit_id]
    if maintenance.is_quick_to_discard(store, ids):
        maintenance.discard_units(store, ids)
        shell.context.resources_changed.emit()
    else:
        work = partial(maintenance.delete_units, store, ids)
        shell.tasks.run_job("Deleting", work, lambda _: shell.context.resources_changed.emit())
