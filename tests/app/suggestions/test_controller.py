import pytest

from app.editing import commands
from app.editing.confirmation import confirm_segment
from app.suggestions.calibration import CalibrationArm, CalibrationSettings
from app.suggestions.controller import MtState, SuggestionController
from tests.projects import load_events, write_tmx_file
from tests.sessions import go_to_segment, list_session_targets, type_text
from tm.progress import ignore_progress
from tm.records.event import ChangeCause, EventKind
from tm.records.project import Prefill
from tm.records.segment import Origin, Provenance
from tm.store.settings import load_settings, save_settings
from tm.text.tagged import EMPTY

MEMORY = [("Save file", "Datei speichern"), ("Close all open windows now", "Alle Fenster schließen")]
SOURCES = ["Save files", "Close all red doors now", "Good morning"]  # Best matches: 75, 60, none.


class ManualWorker:
    """Queues calls and runs them in this process when the test calls `run_pending`."""

    def __init__(self):
        self.calls, self.completed_count = [], 0

    def submit(self, call):
        self.calls.append(call)

    def run_pending(self):
        while self.calls:
            call = self.calls.pop(0)
            self.completed_count += 1
            call.on_success(call.work(ignore_progress))


class ControllerHarness:
    def __init__(self, session):
        self.session, self.lookup_worker, self.mt_worker, self.error_messages = (
            session,
            ManualWorker(),
            ManualWorker(),
            [],
        )
        self.controller = SuggestionController(
            session, self.lookup_worker, self.mt_worker, lambda suggestion_list: None, self.error_messages.append
        )

    def enter_segment(self, number, prefetch=(), run_mt=True):
        go_to_segment(self.session, number)
        self.controller.enter_segment([self.session.cache.order[next_number - 1] for next_number in prefetch])
        self.lookup_worker.run_pending()
        if run_mt:
            self.mt_worker.run_pending()
        return self.controller.suggestion_list


@pytest.fixture
def make_harness(open_session, cli, tmp_path):
    mt_path = write_tmx_file(tmp_path / "mt.tmx", [(source, f"MT {n}") for n, source in enumerate(SOURCES, 1)])

    def create_harness(*units, **settings):
        session = open_session(*(units or SOURCES), memory=MEMORY, **settings)
        cli("mt", "install", mt_path, "--as", "prepared", "--project", session.project.name)
        return ControllerHarness(session)

    return create_harness


def list_origins(suggestion_list):
    return [(item.provenance.origin.value, item.provenance.match) for item in suggestion_list.suggestions]


def test_match_at_threshold_is_prefilled_without_mt_request(make_harness):
    harness = make_harness()
    assert list_origins(harness.enter_segment(1)) == [("tm", 75)]
    assert (list_session_targets(harness.session)[0], harness.mt_worker.completed_count) == ("Datei speichern", 0)
    harness.controller.request_mt()
    harness.mt_worker.run_pending()
    assert list_origins(harness.controller.suggestion_list) == [("tm", 75), ("mt", None)]
    assert list_session_targets(harness.session)[0] == "Datei speichern"


def test_mt_is_prefilled_below_threshold_and_suggestions_are_logged(make_harness, store):
    harness = make_harness(mt_threshold=76)
    assert list_origins(harness.enter_segment(1)) == [("tm", 75), ("mt", None)]
    assert harness.session.current.provenance == Provenance(Origin.MT, None, "prepared")
    harness.session.save()
    *_, shown_event, prefill = load_events(store, harness.session.project, EventKind.SHOWN, EventKind.CHANGE)
    assert [item["target"] for item in shown_event.detail["suggestions"]] == ["Datei speichern", "MT 1"]
    assert (prefill.cause, str(prefill.inserted), prefill.detail["system"]) == (ChangeCause.MT, "MT 1", "prepared")


def test_late_mt_response_changes_neither_another_segment_nor_typed_text(make_harness):
    harness = make_harness()
    assert harness.enter_segment(2, run_mt=False).mt_state is MtState.WAITING
    harness.enter_segment(3, run_mt=False)
    type_text(harness.session, "Guten")
    harness.mt_worker.run_pending()
    assert list_session_targets(harness.session) == ["", "", "Guten"]
    assert str(harness.controller.suggestion_list.suggestions[-1].target) == "MT 3"


def test_mt_is_prefetched_for_next_segments(make_harness):
    harness = make_harness()
    harness.enter_segment(1, prefetch=[2, 3])
    assert harness.enter_segment(3, run_mt=False).mt_state is MtState.ANSWERED
    assert list_session_targets(harness.session) == ["Datei speichern", "", "MT 3"]


def test_cleared_mt_is_not_prefilled_again_and_origin_becomes_typed(make_harness):
    harness = make_harness()
    harness.enter_segment(3)
    commands.set_target(harness.session, EMPTY, ChangeCause.DELETE)
    harness.enter_segment(1)
    harness.enter_segment(3)
    assert (list_session_targets(harness.session)[2], harness.session.current.provenance.origin) == ("", Origin.TYPED)


def test_prefill_does_not_affect_undo_history(make_harness):
    harness = make_harness()
    harness.enter_segment(1)
    type_text(harness.session, "!")
    harness.session.undo()
    harness.enter_segment(3)
    harness.session.redo()
    assert list_session_targets(harness.session) == ["Datei speichern!", "", "MT 3"]


def test_prefill_replaces_source_copy_but_not_translation(make_harness):
    harness = make_harness(("Save file", "Save file"), ("Save file", "Sichern"), ("Save file", "Save file", "final"))
    for number in (1, 2, 3):
        harness.enter_segment(number)
    assert list_session_targets(harness.session) == ["Datei speichern", "Sichern", "Save file"]


def test_show_mode_lists_suggestions_without_prefill(make_harness):
    harness = make_harness(prefill=Prefill.SHOW)
    assert list_origins(harness.enter_segment(2)) == [("tm", 60), ("mt", None)]
    assert list_session_targets(harness.session) == ["", "", ""]


def test_hide_mt_mode_fetches_mt_only_on_request(make_harness):
    harness = make_harness(prefill=Prefill.HIDE_MT)
    assert (list_origins(harness.enter_segment(3, prefetch=[2])), harness.mt_worker.completed_count) == ([], 0)
    harness.controller.request_mt()
    harness.mt_worker.run_pending()
    assert list_session_targets(harness.session)[2] == "MT 3"


def test_confirmed_segment_is_immediately_a_match_for_next_segment(make_harness):
    harness = make_harness("Press the red button twice", "Press the blue button twice")
    harness.enter_segment(1, prefetch=[2])
    type_text(harness.session, "Zweimal drücken")
    confirm_segment(harness.session)
    assert list_origins(harness.enter_segment(2)) == [("tm", 80)]


def test_mt_state_is_no_engine_if_none_is_configured(open_session):
    assert ControllerHarness(open_session("Good morning")).enter_segment(1).mt_state is MtState.NO_ENGINE


def test_calibration_assigns_one_arm_per_segment_and_decrements_remaining_count(make_harness, store):
    harness = make_harness(*["Save files"] * 100, propagate=False)
    with store.begin_write() as connection:
        save_settings(connection, CalibrationSettings(99), harness.session.project.id)
    harness.controller.invalidate_cache()
    harness.controller._rng.seed(1)
    outcomes = set()
    for number in range(1, 100):
        suggestion_list = harness.enter_segment(number)
        outcomes.add((suggestion_list.arm, str(harness.session.current.target), len(suggestion_list.suggestions)))
    assert outcomes == {
        (CalibrationArm.MATCH, "Datei speichern", 1),
        (CalibrationArm.MT, "MT 1", 1),
        (CalibrationArm.SCRATCH, "", 0),
    }
    assert harness.enter_segment(100).arm is None
    harness.session.save()
    with store.begin_read() as connection:
        assert load_settings(connection, CalibrationSettings, harness.session.project.id).remaining == 0
