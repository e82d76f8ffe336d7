import threading

import pytest

from app.ui.core.actions import Action
from tm.errors import CaesuraError


def test_closing_from_the_menu_does_not_wait_for_a_pending_write_but_later_actions_do(sample_window, qtbot):
    context, is_written, calls = sample_window.context, threading.Event(), []
    context.project_closed.connect(lambda: context.add_pending_write(is_written.wait))
    sample_window.commands.bind_action(Action.BACK_UP, lambda: calls.append(is_written.is_set()))
    try:
        sample_window.commands.trigger_action(Action.PROJECTS)
        sample_window.commands.trigger_action(Action.BACK_UP)
        assert (sample_window.start_page.isVisible(), sample_window.close(), calls) == (True, False, [])
    finally:
        is_written.set()
    qtbot.waitUntil(lambda: not sample_window.isVisible())
    assert calls == [True]


def test_quitting_waits_for_the_write_that_closing_the_project_starts(sample_window):
    context, writes = sample_window.context, []

    def write_after_delay():
        threading.Event().wait(0.05)
        writes.append("samples")

    context.project_closed.connect(lambda: context.add_pending_write(write_after_delay))
    assert (sample_window.close(), writes) == (True, ["samples"])


def test_start_page_is_shown_if_the_next_project_fails_to_open(sample_window, qtbot, monkeypatch):
    def raise_error(*arguments):
        raise CaesuraError("The project has been deleted.")

    monkeypatch.setattr("app.ui.core.context.EditSession", raise_error)
    with pytest.raises(CaesuraError):
        sample_window.context.open_project(sample_window.context.session.project)
    qtbot.waitUntil(sample_window.start_page.isVisible)
