import random
import sys
from functools import partial

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QInputMethodEvent, QKeyEvent
from PySide6.QtWidgets import QApplication

from app.recording.clock import EventTime
from app.recording.replay import Replay
from app.research.log.model import load_log
from app.research.measures.segment_activity import measure_activities
from app.ui.core.actions import Action
from app.ui.editing.row_context import NO_CONTEXT
from app.ui.widgets import richtext
from tests.app.ui.conftest import press_keys, wait_for_suggestions
from tests.projects import load_events, load_targets, make_project
from tm.records.event import ChangeCause, EventFlag, EventKind


@pytest.fixture
def open_editor(window, qtbot, tmp_path):
    """A function that opens a project containing `units` and returns the target editor."""

    def open_units(*units, **options):
        window.context.open_project(make_project(window.context.store, tmp_path, *units, **options))
        return window.grid.target

    return open_units


def type_text(editor, text):
    for character in text:
        for kind in (QKeyEvent.Type.KeyPress, QKeyEvent.Type.KeyRelease):
            QApplication.sendEvent(editor, QKeyEvent(kind, 0, Qt.KeyboardModifier.NoModifier, character))


def send_ime_event(editor, preedit="", commit=""):
    event = QInputMethodEvent(preedit, [])
    event.setCommitString(commit)
    QApplication.sendEvent(editor, event)


def save_and_get_targets(window):
    window.context.session.save()
    return load_targets(window.context.store, window.context.session.project)


def list_logged_changes(window):
    window.context.session.save()
    events = load_events(window.context.store, window.context.session.project, EventKind.CHANGE)
    return [(e.cause, e.offset, str(e.removed), str(e.inserted)) for e in events if e.visit]


def test_tag_is_deleted_atomically_and_adjacent_input_is_plain_text(open_editor, window, qtbot):
    editor = open_editor("{1>a<1}{2}")
    for _ in range(3):
        press_keys(qtbot, "Ctrl+Comma")
    press_keys(qtbot, "Backspace")
    press_keys(qtbot, "Left")
    type_text(editor, "😀x")
    assert save_and_get_targets(window) == ["{1>😀x<1}"]
    assert list_logged_changes(window)[3:] == [
        (ChangeCause.DELETE, 2, "{2}", ""),
        (ChangeCause.TYPING, 1, "", "😀"),
        (ChangeCause.TYPING, 2, "", "x"),
    ]


def test_copy_preserves_tags_and_paste_drops_tags_absent_from_the_source(open_editor, window, qtbot):
    open_editor("{1>a<1}{2}", "{1>b<1}")
    for keys in ("F6", "Ctrl+A", "Ctrl+C", "F6", "Ctrl+V", "Down", "Ctrl+V"):
        press_keys(qtbot, keys)
    assert QApplication.clipboard().text() == "a"
    assert save_and_get_targets(window) == ["{1>a<1}{2}", "{1>a<1}"]


def test_paste_removes_only_characters_that_files_cannot_store(open_editor, window, qtbot):
    open_editor("One")
    QApplication.clipboard().setText("<b>1\xa0km</b>\x07\ufffc\r\n{1}")
    press_keys(qtbot, "Ctrl+V")
    assert window.context.session.current.target.parts == ("<b>1\xa0km</b>\n{1}",)


def test_special_characters_in_imported_target_are_preserved_by_adjacent_edits(open_editor, window, qtbot):
    special_text = "a\u2029b\u2028c\n\ufffc\xa0👩\u200d👩\u200d👧\td"
    editor = open_editor(("One", special_text))
    type_text(editor, "<")
    editor.set_selection(len(special_text) + 1, len(special_text) + 1)
    type_text(editor, ">")
    assert save_and_get_targets(window) == [f"<{special_text}>"]


def test_arabic_target_with_leading_tag_is_right_to_left(open_editor, window, qtbot):
    editor = open_editor("{1}PDF file", languages=("en", "ar"))
    press_keys(qtbot, "Ctrl+Comma")
    start_x = editor.cursorRect().x()
    type_text(editor, "ملف")
    assert editor.cursorRect().x() < start_x
    assert start_x > editor.width() / 2
    assert save_and_get_targets(window) == ["{1}ملف"]


def test_ime_preedit_blocks_confirmation_and_is_logged_separately_from_commit(open_editor, window, qtbot):
    editor = open_editor("Japan", "Next", languages=("en", "ja"))
    send_ime_event(editor, commit="あ")
    send_ime_event(editor, preedit="にほん")
    press_keys(qtbot, "Ctrl+Return")
    assert save_and_get_targets(window) == ["あ", ""]
    assert window.statusBar().currentMessage() == "Finish the input method's text first."
    send_ime_event(editor, commit="日本")
    assert save_and_get_targets(window) == ["あ日本", ""]
    events = load_events(window.context.store, window.context.session.project, EventKind.CHANGE, EventKind.PREEDIT)[1:]
    assert [(e.kind, e.cause, str(e.inserted), EventFlag.STAMPED in e.flags) for e in events] == [
        (EventKind.PREEDIT, None, "にほん", False),
        (EventKind.CHANGE, ChangeCause.INPUT_METHOD, "日本", False),
        (EventKind.PREEDIT, None, "", False),
    ]


def test_korean_key_with_multiple_ime_events_counts_as_one_keystroke(open_editor, window, monkeypatch):
    """These are the events that ibus-hangul sends for the keys g, k, s, r, m, f and space."""
    editor, now_ms = open_editor("Hangul", languages=("en", "ko")), [0]
    monkeypatch.setattr(window.context.session.recorder.clock, "now", lambda: EventTime(now_ms[0]))
    clear_preedit, type_space = partial(send_ime_event, editor), partial(type_text, editor, " ")
    preedit, commit = (partial(partial, send_ime_event, editor), partial(partial, send_ime_event, editor, ""))
    keys = [
        [preedit("ㅎ")], [preedit("하")], [preedit("한")], [clear_preedit, commit("한"), preedit("ㄱ")],
        [preedit("그")], [preedit("글")], [clear_preedit, commit("글"), clear_preedit, type_space],
    ]  # fmt: skip
    for number, key_events in enumerate(keys, 1):
        for index, send_event in enumerate(key_events):
            now_ms[0] = 100_000 + 150 * number + 4 * index
            send_event()
    assert save_and_get_targets(window) == ["한글 "]
    with window.context.store.begin_read() as connection:
        (activity,) = measure_activities(load_log(connection, window.context.session.project.id))
    assert activity.effort.keystrokes == len(keys)


def test_undo_groups_composed_letters_with_their_word_but_not_composed_phrases(open_editor, window, qtbot):
    editor = open_editor("One")
    type_text(editor, "un ")
    send_ime_event(editor, commit="é")
    type_text(editor, "t")
    send_ime_event(editor, commit="é")
    send_ime_event(editor, commit="日本")
    press_keys(qtbot, "Ctrl+Z")
    assert save_and_get_targets(window) == ["un été"]
    press_keys(qtbot, "Ctrl+Z")
    assert save_and_get_targets(window) == ["un "]


def test_completion_is_deferred_until_ime_composition_ends(open_editor, window, qtbot):
    editor = open_editor("Use Bluetooth", languages=("en", "ja"))
    send_ime_event(editor, commit="まずBl")
    press_keys(qtbot, "Tab")  # The key that ended the composition.
    assert save_and_get_targets(window) == ["まずBl"]
    qtbot.waitUntil(lambda: editor.ghost_text == "uetooth", timeout=60_000)
    send_ime_event(editor, preedit="う")
    assert editor.ghost_text == ""


def test_auto_repeat_key_does_not_reuse_timestamp_of_first_press(open_editor, window):
    editor = open_editor("One")
    for timestamp, is_auto_repeat in ((5000, False), (5000, True), (5030, True)):  # Wayland's, then X11's.
        event = QKeyEvent(QKeyEvent.Type.KeyPress, 0, Qt.KeyboardModifier.NoModifier, "a", is_auto_repeat)
        event.setTimestamp(timestamp)
        QApplication.sendEvent(editor, event)
    assert save_and_get_targets(window) == ["aaa"]
    keys = load_events(window.context.store, window.context.session.project, EventKind.KEY_DOWN)
    assert [EventFlag.STAMPED in key.flags for key in keys] == [True, False, True]


def test_keys_are_logged_only_in_target_editor(open_editor, window, qtbot):
    open_editor(("One", "Eins"))
    for keys in ("X", "Shift+Right", "F6", "Q", "Ctrl+F", "Z"):
        press_keys(qtbot, keys)
    window.context.session.save()
    events = load_events(window.context.store, window.context.session.project, EventKind.KEY_DOWN, EventKind.CARET)
    assert [e.key or (e.anchor, e.offset) for e in events] == ["x", "Shift", "Right", (1, 2), "F6"]


def test_locked_segment_rejects_input(open_editor, window, qtbot):
    editor = open_editor(("One", "Eins"))
    press_keys(qtbot, "Ctrl+L")
    QApplication.clipboard().setText("pasted")
    for keys in ("X", "Delete", "Ctrl+V", "Ctrl+Insert"):
        press_keys(qtbot, keys)
    send_ime_event(editor, commit="日")
    assert (save_and_get_targets(window), str(editor.text)) == (["Eins"], "Eins")
    assert window.statusBar().currentMessage() == "This segment is locked."


def test_completion_is_inserted_only_when_tab_accepts_it(sample_window, qtbot):
    editor = sample_window.grid.target
    press_keys(qtbot, "Alt+Delete")
    type_text(editor, "Fah")
    qtbot.waitUntil(lambda: editor.ghost_text == "rradleuchte", timeout=60_000)
    assert save_and_get_targets(sample_window)[0] == "Fah"
    press_keys(qtbot, "Tab")
    assert list_logged_changes(sample_window)[-1] == (ChangeCause.COMPLETION, 3, "", "rradleuchte")
    (offered_event,) = load_events(
        sample_window.context.store, sample_window.context.session.project, EventKind.OFFERED
    )
    assert (offered_event.offset, str(offered_event.inserted)) == (3, "rradleuchte")


def test_filter_text_is_highlighted_on_selected_side_until_filter_is_closed(open_editor, window, qtbot):
    editor = open_editor(("😀 Strasse", "{1}😀 Die Straße"))
    press_keys(qtbot, "Ctrl+F")
    window.filter.choices["side"].setCurrentText("Target")
    qtbot.keyClicks(window.filter.text, "STRASSE")
    assert [selection.cursor.selectedText() for selection in editor.extraSelections()] == ["Straße"]
    row = window.grid.row_painter.lay_out_row(window.context.session.current, "", NO_CONTEXT, None)
    backgrounds = [text.find("Stra").charFormat().background().style() for text in row.texts]
    assert backgrounds == [Qt.BrushStyle.NoBrush, Qt.BrushStyle.SolidPattern]
    window.filter.dismiss_filter()
    assert editor.extraSelections() == []


def test_escape_in_target_editor_closes_comments_pane(open_editor, window, qtbot):
    editor = open_editor("One")
    window.commands.trigger_action(Action.COMMENT)
    qtbot.keyClicks(window.comments.input_field, "Ask")
    press_keys(qtbot, "Return")
    assert (editor.hasFocus(), window.comments.isVisible()) == (True, True)
    press_keys(qtbot, "Escape")
    assert (window.comments.isVisible(), window.suggestions.pane.isVisible()) == (False, True)


def test_applying_prefilled_match_moves_caret_to_end(sample_window, qtbot):
    press_keys(qtbot, "Ctrl+1")
    assert sample_window.grid.target.caret == len("Kurzanleitung für Ihre Fahrradleuchte")


def test_click_activates_row_and_long_text_increases_row_height(open_editor, window, qtbot):
    editor = open_editor("One", "Two", "Three")
    qtbot.wait(1)
    next_row_point = editor.geometry().center() + QPoint(0, editor.height() + 16)
    qtbot.mouseClick(window.grid.viewport(), Qt.MouseButton.LeftButton, pos=next_row_point)
    height = editor.height()
    type_text(editor, "lang " * 60)
    assert save_and_get_targets(window) == ["", "lang " * 60, ""]
    assert editor.height() > 2 * height


def test_current_row_remains_visible_in_long_document(open_editor, window, qtbot):
    editor = open_editor(*(f"Sentence {number}. " * (number % 9 + 1) for number in range(3000)))
    for keys, number in (("Ctrl+End", 3000), ("PageUp", 2990), ("Ctrl+Home", 1), ("Down", 2)):
        press_keys(qtbot, keys)
        assert window.context.session.cache.get_number(window.context.session.current.id) == number
        assert window.grid.viewport().rect().contains(editor.geometry())
    window.grid.verticalScrollBar().setValue(1500)
    type_text(editor, "x")
    assert window.grid.viewport().rect().contains(editor.geometry())


def test_view_actions_change_neither_text_nor_log(open_editor, window):
    editor = open_editor(("{1}One", "{1}Ein\xa0s"))
    for action in (Action.WHITESPACE, Action.LARGER, Action.CHANGES, Action.RESET_PANES):
        window.commands.trigger_action(action)
    type_text(editor, "x")
    assert list_logged_changes(window) == [(ChangeCause.TYPING, 0, "", "x")]


KEY_COMBINATIONS = (
    "Backspace Delete Left Right Home End Shift+Left Shift+Right Ctrl+Shift+Left Ctrl+Backspace "
    "Ctrl+A Ctrl+C Ctrl+X Ctrl+V Ctrl+Z Ctrl+Z Ctrl+Y Ctrl+1 Ctrl+Shift+I Ctrl+Comma Ctrl+Period "
    "Ctrl+Insert Ctrl+F8 Shift+F3 Shift+Return Ctrl+Apostrophe Tab Ctrl+Return Alt+Up Alt+Down"
)


@pytest.mark.parametrize("seed", range(3))
def test_replay_equals_saved_text_after_random_actions(open_editor, window, qtbot, seed):
    units = ["Save {1>the file<1}{2}", "Save {1>the files<1}", "Save {1>the file<1}{2}"]
    editor = open_editor(*units, memory=[("Save {1>the file<1}", "{1>Datei<1} 😀 sichern")])
    rng = random.Random(seed)
    actions = [
        lambda: type_text(editor, rng.choice(["a", "aa", " ", "😀", "ب", "\xa0", "e\u0301", "Dat"])),
        lambda: (send_ime_event(editor, preedit="に"), send_ime_event(editor, commit=rng.choice(["日本", ""]))),
        lambda: QApplication.clipboard().setText(rng.choice(["aa", "x\ny", "𝒳"])),
        *[lambda: press_keys(qtbot, rng.choice(KEY_COMBINATIONS.split()))] * 5,
    ]
    for step in range(400):
        if step % 20 == 0:
            wait_for_suggestions(qtbot, window)
        rng.choice(actions)()
        assert richtext.read_text(editor.document()) == window.context.session.current.target
    window.context.session.save()
    events = load_events(window.context.store, window.context.session.project)
    replay = Replay(events)
    assert (replay.errors, replay.gaps) == ({}, set())
    assert [
        str(replay.targets[segment_id]) for segment_id in window.context.session.cache.order
    ] == save_and_get_targets(window)
    causes = {event.cause for event in events}
    assert {ChangeCause.TYPING, ChangeCause.PASTE, ChangeCause.UNDO, ChangeCause.TM, ChangeCause.INPUT_METHOD} <= causes


def test_closing_project_releases_segment_references(window, qtbot, open_editor):
    type_text(open_editor("Wombat one.", "Wombat two."), "Eins")
    qtbot.waitUntil(lambda: window.context.session.cache.is_fully_loaded)
    segment = window.context.session.cache.get_at(1)
    reference_count = sys.getrefcount(segment)
    closed_session = window.context.session  # Simulates an uncollected reference cycle.
    window.context.close_project()
    qtbot.waitUntil(lambda: sys.getrefcount(segment) < reference_count)
    assert closed_session.history.undo() is None
