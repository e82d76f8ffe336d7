"""Helpers that drive an `EditSession` as the window does, without a UI."""

import pytest

from app.editing import commands
from app.editing.session import EditSession
from app.recording.replay import verify_replay
from tests.projects import make_project
from tm.records.event import ChangeCause
from tm.records.project import ProjectSettings
from tm.store.settings import save_settings
from tm.text.tagged import TaggedText


@pytest.fixture
def open_session(store, tmp_path):
    """Factory that opens a project at its first segment. Teardown verifies that the log replays."""
    sessions = []

    def create_session(*units, memory=(), project=None, **settings):
        project = project or make_project(store, tmp_path, *units, memory=memory)
        with store.begin_write() as connection:
            save_settings(connection, ProjectSettings(**settings), project.id)
        sessions.append(EditSession(store, project))
        go_to_segment(sessions[-1], 1)
        return sessions[-1]

    yield create_session
    for session in sessions:
        session.close()
        with store.begin_read() as connection:
            assert verify_replay(connection, session.project.id).errors == []


def go_to_segment(session, number):
    session.enter_segment(session.cache.order[number - 1])


def type_text(session, text):
    """Type at the end of the target, a character or tag at a time."""
    for part in TaggedText.parse(text):
        end = len(session.current.target)
        commands.insert_text(session, end, end, TaggedText.of(part), ChangeCause.TYPING)


def list_session_targets(session):
    return [str(segment.target) for segment in session.cache]


def list_session_statuses(session):
    return [segment.status.value for segment in session.cache]
