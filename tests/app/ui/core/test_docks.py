import pytest
from PySide6.QtWidgets import QDockWidget

from app.editing.commands import add_comment
from app.ui.application import launch_window
from app.ui.core.actions import Action
from app.ui.core.view_policy import BLIND_REVIEW_POLICY, UNRESTRICTED_POLICY, DockId


def list_empty_panes(window):
    return {pane.objectName() for pane in window.docks.panes if pane.widget() is None}


@pytest.fixture
def relaunch(sample_window):
    """A function that closes `sample_window` and returns a new window on its store."""
    windows = []

    def relaunch_window():
        sample_window.close()
        windows.append(launch_window(sample_window.context.store))
        return windows[-1]

    yield relaunch_window
    for window in windows:
        window.close()
        window.deleteLater()


def test_launch_creates_only_the_hidden_panes_that_the_saved_layout_shows(sample_window, relaunch, qtbot):
    session = sample_window.context.session
    add_comment(session, session.current.id, "Too long?")
    for action in (Action.PREVIEW, Action.COMMENT):
        sample_window.commands.trigger_action(action)
    window = relaunch()
    assert list_empty_panes(window) == {DockId.CHECKS, DockId.CONCORDANCE, DockId.HISTORY}
    comments, preview = (window.findChild(QDockWidget, name).widget() for name in (DockId.COMMENTS, DockId.PREVIEW))
    assert (comments.isVisible(), comments.list.item(0).text().endswith("Too long?")) == (True, True)
    qtbot.waitUntil(lambda: preview.view.page is not None)
    assert window.focusWidget() is window.grid.target


def test_pane_that_a_layout_shows_in_blind_review_is_created_behind_the_placeholder(window):
    window.context.set_view_policy(BLIND_REVIEW_POLICY)
    pane = window.findChild(QDockWidget, DockId.HISTORY)
    pane.show()
    assert (pane.widget().text(), window.history.isVisible()) == ("Hidden while you review blind.", False)
    window.context.set_view_policy(UNRESTRICTED_POLICY)
    assert (pane.widget(), window.history.isVisible()) == (window.history, True)
