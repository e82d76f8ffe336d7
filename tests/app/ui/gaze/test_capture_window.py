from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication, QMessageBox

from app.gaze.live.messages import MarkerMessage, read_system_time
from app.gaze.live.settings import TrackerSettings, TrackerType
from app.gaze.mapping import LayoutIndex
from app.projects.settings import save_settings
from app.research.studies.definition import StudyText
from app.ui.core.actions import Action
from app.ui.editing.text_box import create_span_cursor
from app.ui.gaze import GazeSwitch, validation_grid
from app.ui.studies import open_package
from app.ui.studies.participant_window import ParticipantWindow
from tests.app.research.studies.simulation import SCRATCH, build_study, create_study_project, get_package_path
from tests.gaze_trackers import GazepointServer
from tests.projects import load_events, load_targets, make_project
from tm.records.event import EventKind
from tm.records.gaze import Pane, TextLocation
from tm.store import gaze as queries
from tm.store.log import list_recordings

TIMEOUT_MS = 60_000


def load_gaze(store, project):
    """Return the gaze data of each recording that has any."""
    with store.begin_read() as connection:
        recordings = list_recordings(connection, project.id)
        return list(filter(None, (queries.load_recording_gaze(connection, item.id) for item in recordings)))


def wait_for_label(qtbot, controller, label):
    qtbot.waitUntil(lambda: controller.indicator.text().endswith(label), timeout=TIMEOUT_MS)


def test_gaze_is_recorded_only_while_switched_on_and_survives_a_lost_tracker(window, qtbot, store, tmp_path):
    project = make_project(store, tmp_path, ("Open the door.", "Tür auf"), "Close it.")
    window.context.open_project(project)
    switch, session, box = window.findChild(GazeSwitch), window.context.session, window.grid.target
    assert switch.controller is None
    with GazepointServer() as server:
        save_settings(store, server.settings)
        window.commands.trigger_action(Action.TRACKER_SETUP)
        box_buttons = window.findChild(QMessageBox).buttons()
        next(button for button in box_buttons if button.text() == "Switch on").click()
        dialog, controller = QApplication.activeModalWidget(), switch.controller
        qtbot.waitUntil(lambda: "100% valid" in dialog.status_label.text(), timeout=TIMEOUT_MS)
        dialog.accept()
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        window.commands.trigger_action(Action.PAUSE)
        assert controller.indicator.text() == "Gaze: not recorded"
        qtbot.wait(100)
        window.commands.trigger_action(Action.PAUSE)
        server.is_streaming = False
        wait_for_label(qtbot, controller, "tracker lost")
        assert controller.banner.isVisible()
        qtbot.keyClicks(box, "Die ")
        qtbot.wait(1100)  # For a checkpoint.
        point = box.viewport().mapToGlobal(box.cursorRect(create_span_cursor(box.document(), 4, 4)).center())
        point, time_ms = point + QPoint(3, 0), read_system_time() - session.recorder.clock.origin_ms
        server.is_streaming = True
        wait_for_label(qtbot, controller, "tracking")
        commands, controller.settings = [], replace(controller.settings, markers=True)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(controller, "send_command", commands.append)
            window.commands.trigger_action(Action.NEXT)
        controller.settings = server.settings
        window.context.close_project()
    assert (switch.controller, load_targets(store, project)[0]) == (None, "Die Tür auf")
    (gaze,) = load_gaze(store, project)
    first, last = gaze.streams[0], gaze.streams[-1]
    assert first.stream.interruptions[0].start_ms < time_ms < first.stream.interruptions[-1].end_ms
    assert last.stream.sample_count > 0
    pause, resume = load_events(store, project, EventKind.PAUSE, EventKind.RESUME)
    index = LayoutIndex(gaze.layouts, gaze.geometries)
    times = first.samples.convert_clock(first.stream.clock).times_ms
    assert not ((times > pause.time + 50) & (times < resume.time - 20)).any()
    assert index.get_layout(resume.time).panes == index.layouts[-1].panes == ()
    assert index.locate_point(time_ms, point.x(), point.y(), 0).location == TextLocation(Pane.TARGET, 1, 4)
    end, start = load_events(store, project, EventKind.VISIT_START, EventKind.VISIT_END)[-3:-1]
    uuid = session.recorder.recording.uuid
    assert [command.text for command in commands if isinstance(command, MarkerMessage)] == [
        f"caesura {uuid} {end.time} visit_end 1", f"caesura {uuid} {start.time} visit_start 2",
    ]  # fmt: skip


def test_study_text_starts_after_setup_and_is_validated_before_and_after(window, qtbot, store, tmp_path, monkeypatch):
    for name, value in {"INTRODUCTION_MS": 0, "TARGET_MS": 40, "SETTLING_MS": 0}.items():
        monkeypatch.setattr(validation_grid, name, value)
    create_study_project(store, tmp_path)
    study = build_study(store, tmp_path, gaze=True, conditions=(SCRATCH,), texts=(StudyText("A", "texts.txt", 2, 2),))
    save_settings(store, TrackerSettings(TrackerType.MOUSE))
    open_package(window, get_package_path(study))
    qtbot.waitUntil(lambda: ParticipantWindow.current is not None)
    participant_window = ParticipantWindow.current
    participation = participant_window.participation
    participation.record_consent()
    with participation.open_store() as study_store:
        project = participation.load_part_project(study_store, 0)
    participant_window._open_text(0)
    qtbot.waitUntil(lambda: participant_window.editor is not None, timeout=TIMEOUT_MS)
    editor, dialog = participant_window.editor, QApplication.activeModalWidget()
    try:
        wait_for_label(qtbot, editor.gaze.controller, "simulated (mouse)")
        dialog.validate_button.click()
        qtbot.waitUntil(lambda: "Validation error" in dialog.validation_label.text(), timeout=TIMEOUT_MS)
        assert not editor.context.has_project
        dialog.accept()
        assert editor.menus.actions[Action.TRACKER_SETUP].isVisible()
        qtbot.keyClicks(editor.grid.target, "Eins")
        editor.commands.trigger_action(Action.CONFIRM)
        qtbot.waitUntil(lambda: participant_window.editor is None, timeout=TIMEOUT_MS)
    finally:
        if participant_window.editor:
            editor.close()
        participant_window.close()
    with participation.open_store() as study_store:
        (gaze,) = load_gaze(study_store, project)
    (data,) = gaze.streams
    assert data.stream.simulated
    assert [validation.time_ms + data.stream.clock.offset_ms > 0 for validation in data.stream.validations] == [0, 1]
    assert data.samples.convert_clock(data.stream.clock).times_ms.min() >= 0
    assert load_gaze(store, project) == []
