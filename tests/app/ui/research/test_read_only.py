from app.research.interchange.importer import import_logs
from app.ui.status import StatusStrip
from tests.app.research.interchange.test_read_only import PET_LOG
from tests.app.ui.conftest import press_keys, wait_for_suggestions
from tests.projects import load_events, load_targets, make_project
from tm.records.event import EventKind
from tm.text.languages import LanguagePair


def test_read_only_segment_shows_notice_and_is_not_prefilled_or_recorded(window, qtbot, tmp_path):
    store, path = window.context.store, tmp_path / "P02_P1.per"
    project = make_project(store, tmp_path, "Hello", memory=[("Close the lid", "Deckel zu")])
    path.write_text(PET_LOG, encoding="utf-8")
    import_logs(store, [path], project.name, LanguagePair("en", "de"))
    imported_events = load_events(store, project, *EventKind)
    window.context.open_project(project)
    status, (editable_id, *imported_ids) = window.findChild(StatusStrip), window.context.session.cache.order
    for segment_id in imported_ids:
        window.context.go_to_segment(segment_id)
        wait_for_suggestions(qtbot, window)
        qtbot.keyClicks(window.grid.target, "abc")
        assert status.read_only_notice.isVisible()
        assert "imported log" in status.read_only_notice.message.text()
        assert status.indicator.text() == "Read-only"
    press_keys(qtbot, "Ctrl+Return")
    assert window.context.session.current.id == editable_id
    assert (status.read_only_notice.isVisible(), status.indicator.text()) == (False, "Recording")
    qtbot.keyClicks(window.grid.target, "Hallo")
    window.context.session.save()
    assert load_targets(store, project) == ["Hallo", "Tür auf!", ""]
    events = load_events(store, project, *EventKind)
    assert [event for event in events if event.segment_id in imported_ids] == imported_events
