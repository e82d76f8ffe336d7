from dataclasses import replace

import pytest

from app.editing.commands import set_status
from app.editing.confirmation import confirm_segment
from app.handoff.receive import apply_return_in_session, preview_return
from app.handoff.send import send_project
from tests.app.editing.test_session import list_memory_pairs, list_memory_units
from tests.sessions import type_text
from tm.records.segment import Status

REMAINING_PAIRS = [("Close", "Zu")]


@pytest.fixture
def session(open_session):
    session = open_session("Open", "Close")
    for segment_id, target in zip(session.cache.order, ("Auf", "Zu"), strict=True):
        session.enter_segment(segment_id)
        type_text(session, target)
        confirm_segment(session)
    session.enter_segment(session.cache.order[0])
    session.save()
    return session


def get_units_without_ids(store):
    return sorted((replace(unit, id=0) for unit in list_memory_units(store)), key=repr)


def test_rejection_removes_only_the_segments_unit_and_undo_restores_it(session, store):
    expected = get_units_without_ids(store)
    set_status(session, session.cache.order[:1], Status.REJECTED)
    for _ in range(2):
        session.save()
        assert list_memory_pairs(store) == REMAINING_PAIRS
        session.undo()
        session.save()
        assert get_units_without_ids(store) == expected
        session.redo()


def test_undo_through_a_later_confirmation_restores_the_first_unit(session, store):
    expected = get_units_without_ids(store)
    set_status(session, session.cache.order[:1], Status.REJECTED)
    type_text(session, "x")
    confirm_segment(session)
    for _ in range(3):
        session.undo()
    session.save()
    assert get_units_without_ids(store) == expected


@pytest.mark.parametrize("interface", ["window", "command line"])
def test_rejection_in_a_returned_file_removes_the_unit(session, store, cli, tmp_path, interface):
    path = tmp_path / "returned.xlf"
    send_project(store, session.project.id, "xliff", path)
    rejected_state = b'state="needs-review-translation" state-qualifier="x-rejected"'
    path.write_bytes(path.read_bytes().replace(b'state="translated"', rejected_state, 1))
    if interface == "window":
        apply_return_in_session(session, preview_return(store, session.project.id, path).safe_edits, ())
        session.save()
    else:
        cli("receive", session.project.name, path, "--apply")
    assert list_memory_pairs(store) == REMAINING_PAIRS
