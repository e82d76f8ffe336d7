from app.editing.confirmation import confirm_segment
from app.memories.maintenance import edit_unit
from tests.app.editing.test_session import list_memory_pairs, list_memory_units
from tests.sessions import type_text
from tm.text.tagged import TaggedText


def test_undo_removes_the_confirmed_unit_and_redo_stores_it_again(open_session, store):
    session = open_session("Open")
    type_text(session, "Zu")
    confirm_segment(session)
    session.undo()
    session.save()
    assert list_memory_pairs(store) == []
    session.redo()
    session.save()
    assert list_memory_pairs(store) == [("Open", "Zu")]


def test_undoing_a_second_confirmation_restores_the_first_unit(open_session, store):
    session = open_session("Open")
    type_text(session, "Auf")
    confirm_segment(session)
    session.save()
    expected = list_memory_units(store)
    type_text(session, "x")
    confirm_segment(session)
    session.undo()
    session.save()
    assert list_memory_units(store) == expected


def test_undo_keeps_a_unit_that_was_edited_in_the_memory(open_session, store):
    session = open_session("Open")
    type_text(session, "Auf")
    confirm_segment(session)
    session.save()
    edit_unit(store, list_memory_units(store)[0].id, {1: TaggedText.of("Offen")})
    session.undo()
    session.save()
    assert list_memory_pairs(store) == [("Open", "Offen")]
