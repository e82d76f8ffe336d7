from dataclasses import replace

from PySide6.QtWidgets import QLabel

from app.ui.core.actions import Action
from app.ui.core.view_policy import BLIND_REVIEW_POLICY, UNRESTRICTED_POLICY, DockId


def test_dock_added_under_policy_shows_placeholder_until_allowed(window):
    window.context.set_view_policy(BLIND_REVIEW_POLICY)
    content = QLabel("87% match")
    pane = window.docks.add_pane(content, DockId.BRIEF)
    assert (pane.objectName(), pane.widget().text()) == ("Brief", "Hidden while you review blind.")
    window.context.set_view_policy(UNRESTRICTED_POLICY)
    assert pane.widget() is content


def test_action_is_hidden_and_does_not_run_unless_policy_lists_it(window):
    calls = []
    window.context.set_view_policy(replace(UNRESTRICTED_POLICY, actions=frozenset()))
    window.commands.bind_action(Action.ABOUT, lambda: calls.append(Action.ABOUT))
    window.commands.trigger_action(Action.ABOUT)
    assert (window.menus.actions[Action.ABOUT].isVisible(), calls) == (False, [])
    window.context.set_view_policy(UNRESTRICTED_POLICY)
    window.commands.trigger_action(Action.ABOUT)
    assert (window.menus.actions[Action.ABOUT].isVisible(), calls) == (True, [Action.ABOUT])
