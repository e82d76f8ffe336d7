"""Inserting a fragment match at the caret."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu

from app.editing import commands
from app.ui.core.shell import Shell
from app.ui.widgets.forms import to_menu_text
from tm.errors import CaesuraError
from tm.records.event import ChangeCause, EventKind
from tm.records.suggestion import Fragment
from tm.text.tagged import TaggedText


def choose_fragment(shell: Shell, fragments: Sequence[Fragment]) -> None:
    """Insert the only one of `fragments`, or show a menu at the caret if there are several."""
    target = shell.context.session.editable_segment.target.plain
    if not fragments:
        raise CaesuraError("This segment has no fragment match to insert.")
    if len(fragments) == 1:
        insert_fragment(shell, fragments[0])
        return
    box = shell.grid.target
    menu = QMenu(box)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for number, fragment in enumerate(fragments, 1):
        insert = partial(shell.notifier.run_guarded, partial(insert_fragment, shell, fragment))
        menu.addAction(f"&{number}  " + to_menu_text(f"{fragment.target}\t{fragment.source}"), insert)
    menu.popup(box.viewport().mapToGlobal(box.cursorRect().bottomLeft()))
    menu.setActiveAction(menu.actions()[next((n for n, f in enumerate(fragments) if f.target not in target), 0)])


def insert_fragment(shell: Shell, fragment: Fragment) -> None:
    """Replace the target's selection with the translation of `fragment`."""
    session, box = shell.context.session, shell.grid.target
    if session.editable_segment:
        session.record_event(EventKind.TAKEN, detail={"origin": "tm", "fragment": True} | fragment.detail)
        commands.insert_text(session, *box.selection, TaggedText.of(fragment.target), ChangeCause.FRAGMENT)
    box.setFocus()
