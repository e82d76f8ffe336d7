import re

import pytest
from PySide6.QtCore import QPoint, QUrl

from app.projects.preferences import Preferences, Theme
from app.projects.settings import load_settings
from app.ui.core.actions import Action
from app.ui.core.palette import find_actions
from app.ui.help.manual import ManualWindow, load_pages, render_markdown
from app.ui.help.recording_notice import RecordingNotice
from app.ui.terminology.pane import TermsPane
from app.ui.widgets.banner import Banner
from app.ui.widgets.theme import DARK, LIGHT
from tests.app.ui.conftest import press_keys
from tests.projects import load_events, make_project
from tm.records.event import EventKind


@pytest.fixture
def project_window(window, store, tmp_path):
    window.context.open_project(make_project(store, tmp_path, "One", "Two"))
    return window


def test_palette_finds_commands_by_the_trades_terms(window):
    expected_actions = {
        "QA": Action.CHECKS, "termbase": Action.TERM_BASES, "save target": Action.EXPORT, "tm": Action.MEMORIES,
        "return package": Action.EXPORT, "insert match": Action.TAKE, "word count": Action.ANALYSE,
    }  # fmt: skip
    assert [
        text for text, action in expected_actions.items() if action not in find_actions(window.menus, text)[:3]
    ] == []
    assert find_actions(window.menus, "export")[-1] is Action.EXPORT_LOG


def test_manual_opens_searches_and_follows_links(window):
    window.commands.trigger_action(Action.MANUAL)
    manual = window.findChild(ManualWindow)
    manual.search.setText("minimum fee")
    assert manual.view.textCursor().selectedText().casefold() == "minimum fee"
    manual.view.open_link(QUrl("projects.md#limits"))
    assert "100,000 characters" in manual.view.toPlainText()


def test_every_link_between_manual_pages_has_a_target():
    pages = {page.name: render_markdown(page.text) for page in load_pages()}
    links = [
        (name, *link) for name, html in pages.items() for link in re.findall(r'href="([\w-]+\.md)?(?:#(.+?))?"', html)
    ]
    assert links
    assert [
        (name, target, anchor)
        for name, target, anchor in links
        if (target or name) not in pages or (anchor and f'id="{anchor}"' not in pages[target or name])
    ] == []


def test_first_start_notice_takes_no_focus_and_switches_recording_off(project_window, store, qtbot):
    notice, session = project_window.findChild(RecordingNotice), project_window.context.session
    assert (notice.isVisible(), project_window.grid.target.hasFocus()) == (True, True)
    notice.disable_button.click()
    press_keys(qtbot, "X")
    session.save()
    assert (notice.isVisible(), project_window.status.indicator.text()) == (False, "Not recording")
    assert load_events(store, session.project, EventKind.KEY_DOWN) == []
    assert load_settings(store, Preferences).recording_explained


def test_visible_banner_follows_a_theme_change(project_window, qtbot):
    qtbot.addWidget(banner := Banner())
    banner.show_message("A warning")
    for theme, colours in ((Theme.DARK, DARK), (Theme.LIGHT, LIGHT)):
        project_window.context.update_preferences(theme=theme)
        project_window.context.preferences_changed.emit()
        assert banner.grab().toImage().pixelColor(1, 1).name() == colours.highlight


def test_banners_and_toolbar_do_not_move_the_rows(project_window, qtbot, qapp):
    def get_row_position():
        qapp.processEvents()
        return project_window.grid.target.mapTo(project_window, QPoint())

    qtbot.waitUntil(project_window.toolbar.isVisible)
    assert not any(action.icon().isNull() for action in project_window.toolbar.actions() if not action.isSeparator())
    position = get_row_position()
    project_window.notifier.show_warning("A warning")
    project_window.commands.trigger_action(Action.PAUSE)
    project_window.commands.trigger_action(Action.TOOLBAR)
    assert (get_row_position(), project_window.toolbar.isVisible()) == (position, False)


def test_hidden_research_menu_keeps_its_shortcuts(project_window, qtbot):
    project_window.commands.trigger_action(Action.RESEARCH_MENU)
    assert "&Research" not in [menu.text() for menu in project_window.menuBar().actions() if menu.isVisible()]
    press_keys(qtbot, "F4")
    assert project_window.status.indicator.text() == "Paused"
    assert Action.REPLAY in find_actions(project_window.menus, "replay")


def test_empty_panes_say_why(project_window, qtbot):
    hint = project_window.findChild(TermsPane).empty_hint
    qtbot.waitUntil(lambda: hint.isVisible() and "no termbase" in hint.text(), timeout=60_000)
    status_label = project_window.suggestions.pane.status_label
    qtbot.waitUntil(lambda: "No match of 60% or more" in status_label.text(), timeout=60_000)
