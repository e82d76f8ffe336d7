from PySide6.QtCore import Qt

from app.ui.core.view_policy import DockId
from tests.app.ui.conftest import create_pane
from tests.memories import add_memory_units
from tm.records.event import ChangeCause, EventKind
from tm.store import log

Key = Qt.Key


def test_selection_is_searched_logged_and_inserted_by_keyboard(window, open_project, store, cli, qtbot, wait_until):
    open_project("Check the {1} valves.")
    add_memory_units(store, "P", ("Open the {1>valve<1}.", "Das {1>Ventil<1} öffnen."))
    add_memory_units(store, "Another client", ("Secret valves", "Geheime Ventile"))
    pane, grid = create_pane(window, DockId.CONCORDANCE), window.grid

    grid.source.setFocus()
    grid.source.set_selection(14, 20)
    qtbot.keyClick(grid.source, Key.Key_F3)
    wait_until(lambda: pane.hits)
    (hit,) = pane.hits
    assert [hit.source[slice(*span)].plain for span in hit.source_spans] == ["valve"]
    assert pane.table.hasFocus()
    qtbot.keyClick(pane.table, Key.Key_Return)
    assert str(window.context.session.current.target) == "Das Ventil öffnen."

    grid.source.set_selection(0, 5)
    grid.target.set_selection(11, 17)
    qtbot.keyClick(grid.target, Key.Key_F3)
    wait_until(lambda: pane.hits)
    assert (pane.query.text(), pane.hits[0].target_spans) == ("öffnen", ((13, 19),))
    qtbot.keyClick(pane.table, Key.Key_Tab)
    assert pane.target_box.hasFocus()
    pane.target_box.set_selection(0, 3)
    qtbot.keyClick(pane.target_box, Key.Key_Return)
    assert str(window.context.session.current.target) == "Das Ventil Das."
    assert grid.target.hasFocus()

    window.context.session.save()
    with store.begin_read() as connection:
        events = list(log.iter_project_events(connection, window.context.session.project.id))
    lookups = [(str(e.inserted), e.detail["side"]) for e in events if e.kind is EventKind.LOOKUP]
    assert lookups == [("valves", "source"), ("öffnen", "target")]
    assert [e.cause for e in events if e.kind is EventKind.CHANGE] == [ChangeCause.PASTE] * 2

    window.context.close_project()
    assert (pane.query.text(), pane.table.rowCount(), pane.target_box.toPlainText()) == ("", 0, "")


def test_repeated_query_searches_newly_attached_memory(window, open_project, store, cli, qtbot, wait_until):
    open_project("Anything")
    add_memory_units(store, "M", ("Close the valve.", "Das Ventil schließen."))
    pane = create_pane(window, DockId.CONCORDANCE)
    qtbot.keyClick(window.grid.target, Key.Key_F3)
    qtbot.keyClicks(window.focusWidget(), "valve")
    qtbot.keyClick(pane.query, Key.Key_Return)
    wait_until(lambda: pane.status.text().startswith("Nothing"))
    assert pane.query.hasFocus()
    cli("memory", "attach", "M", "--project", "P")
    qtbot.keyClick(pane.query, Key.Key_Return)
    wait_until(lambda: pane.hits)
    assert pane.table.item(0, 2).text() == "M"
