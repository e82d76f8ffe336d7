"""Prefetched matches are shown without a lookup only if the lookup would find the same ones."""

import pytest

from app.editing import commands
from app.editing.confirmation import confirm_segment
from tests.app.suggestions.test_controller import MEMORY, ControllerHarness, list_origins
from tests.projects import load_events, write_tmx_file
from tests.sessions import go_to_segment, type_text
from tm.records.event import ChangeCause, EventKind
from tm.store.memories import list_attachments, set_attachments
from tm.store.units import delete_units
from tm.text.tagged import EMPTY


@pytest.fixture
def confirm_first(open_session):
    def create_harness(*sources):
        """Confirm the first of `sources` after the second has been prefetched."""
        harness = ControllerHarness(open_session(*sources, memory=MEMORY))
        harness.enter_segment(1, prefetch=[2])
        commands.set_target(harness.session, EMPTY, ChangeCause.DELETE)
        type_text(harness.session, "Guten Morgen")
        confirm_segment(harness.session)
        harness.session.save()
        return harness

    return create_harness


def show_second_without_lookup(harness):
    go_to_segment(harness.session, 2)
    harness.controller.enter_segment([])
    harness.controller.show_prefetched()
    return harness.controller.suggestion_list


def list_shown_targets(harness):
    harness.session.save()
    events = load_events(harness.session.store, harness.session.project, EventKind.SHOWN)
    current_id = harness.session.current.id
    return [[item["target"] for item in e.detail["suggestions"]] for e in events if e.segment_id == current_id]


def test_exact_match_is_shown_and_prefilled_at_once_and_logged_once(confirm_first):
    harness = confirm_first("Good morning", "Save file")
    assert list_origins(show_second_without_lookup(harness)) == [("tm", 100)]
    assert str(harness.session.current.target) == "Datei speichern"
    harness.lookup_worker.run_pending()
    assert list_shown_targets(harness) == [["Datei speichern"]]


def test_fuzzy_match_is_shown_at_once_and_prefilled_after_the_lookup(confirm_first):
    harness = confirm_first("Good morning", "Save files")
    assert list_origins(show_second_without_lookup(harness)) == [("tm", 75)]
    assert not harness.session.current.target
    harness.lookup_worker.run_pending()
    assert str(harness.session.current.target) == "Datei speichern"
    assert list_shown_targets(harness) == [["Datei speichern"]]


def test_confirmed_unit_that_matches_is_in_the_first_list_shown(confirm_first):
    harness = confirm_first("Good morning everyone", "Good morning everyone!")
    assert show_second_without_lookup(harness) is None
    harness.lookup_worker.run_pending()
    assert list_origins(harness.controller.suggestion_list) == [("tm", 99)]
    assert len(list_shown_targets(harness)) == 1


@pytest.mark.parametrize("change", ["delete", "detach", "import"])
def test_change_to_a_memory_outside_the_session_invalidates_the_prefetched_matches(
    confirm_first, store, cli, tmp_path, change
):
    harness = confirm_first("Good morning", "Save file")
    with store.begin_write() as connection:
        *other_attachments, attachment = list_attachments(connection, harness.session.project.id)
        if change == "delete":
            delete_units(connection, [1])
        elif change == "detach":
            set_attachments(connection, harness.session.project.id, other_attachments)
    if change == "import":
        path = write_tmx_file(tmp_path / "more.tmx", [("Save file", "Datei sichern")])
        cli("import", path, "--memory", attachment.memory.name)
    assert show_second_without_lookup(harness) is None
