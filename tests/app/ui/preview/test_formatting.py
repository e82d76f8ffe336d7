"""Tags shown as formatting, and the commands that apply them."""

import random
from dataclasses import replace

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QMenu

from app.editing import commands
from app.projects.preferences import Preferences
from app.ui.core.actions import Action
from app.ui.editing.formatted_box import FormattedBox
from app.ui.editing.text_box import create_span_cursor
from app.ui.widgets import richtext
from app.ui.widgets.theme import get_colours
from tests.app.ui.conftest import press_keys
from tests.app.ui.editing.test_editor import list_logged_changes, send_ime_event, type_text
from tests.formatted_documents import build_formatted_docx
from tests.projects import load_events
from tm.records.event import ChangeCause, EventKind
from tm.text.edits import Edit
from tm.text.tagged import EMPTY, TaggedText


@pytest.fixture
def editor(open_files, window):
    """The target box, on "Fill it with {1>cold<1} water, {2>never<2} milk.{3}": bold, italic and a footnote."""
    box = open_files({"kettle.docx": build_formatted_docx()})
    window.context.update_preferences(completion=False)
    go_to_number(window, 2)
    return box


def go_to_number(window, number):
    window.context.go_to_segment(window.context.session.cache.order[number - 1])


def set_target(window, notation, start=None, end=None):
    session = window.context.session
    target = TaggedText.parse(notation).copy_codes_from(session.current.source)
    commands.set_target(session, target, ChangeCause.PASTE)
    start = len(target) if start is None else start
    window.grid.target.set_selection(start, start if end is None else end)


def select_text(box, predicate):
    """Return the characters of `box` whose format satisfies `predicate`."""
    return "".join(
        item
        for offset, item in enumerate(box.text)
        if isinstance(item, str) and predicate(create_span_cursor(box.document(), offset, offset + 1).charFormat())
    )


def is_bold(char_format):
    return char_format.font().bold()


def get_width(box, offset):
    left, right = (box.cursorRect(create_span_cursor(box.document(), n, n)).x() for n in (offset, offset + 1))
    return right - left


def test_source_shows_formatting_and_structure_and_one_key_shows_the_tags(editor, window, qtbot):
    window.resize(1400, 800)
    source = window.grid.source
    assert (select_text(source, is_bold), select_text(source, lambda f: f.fontItalic())) == ("cold", "never")
    assert (get_width(source, 13), len(source.hidden_offsets)) == (0, 4)
    press_keys(qtbot, "Shift+F2")
    assert get_width(source, 13) > get_width(source, 18) > 0  # Only the opening pill has a name.
    assert (select_text(source, is_bold), list_logged_changes(window)) == ("cold", [])
    go_to_number(window, 5)
    assert select_text(source, is_bold) == "Start"  # By a character style.
    go_to_number(window, 6)
    alignments = [create_span_cursor(source.document(), n, n + 1).charFormat().verticalAlignment() for n in (7, 18)]
    assert [alignment.name for alignment in alignments] == ["AlignSubScript", "AlignSuperScript"]
    contexts = [window.grid.row_painter.describe_row(segment) for segment in window.context.session.cache]
    assert [context.badge for context in contexts] == [
        "H1", "¶", "", "List 1.", "List 2.", "¶", "Cell", "Cell", "Cell", "Cell", "Footn.", "Footer",
    ]  # fmt: skip
    assert [context.ends_paragraph for context in contexts[:3]] == [True, False, True]


def test_deleting_keys_pass_over_hidden_tags_and_a_selection_reveals_them(editor, window, qtbot):
    set_target(window, "a {1>kalt<1}")
    press_keys(qtbot, "Backspace")
    type_text(editor, "tes")
    assert (str(editor.text), select_text(editor, is_bold)) == ("a {1>kaltes<1}", "kaltes")
    editor.set_selection(2, 2)
    press_keys(qtbot, "Delete")
    press_keys(qtbot, "Left")  # One key crosses the tag and the space.
    assert (str(editor.text), editor.caret) == ("a {1>altes<1}", 1)
    editor.set_selection(0, 4)
    assert not editor.hidden_offsets
    assert get_width(editor, 2) > 0
    press_keys(qtbot, "End")
    press_keys(qtbot, "Ctrl+Backspace")
    assert (str(editor.text), editor.hidden_offsets) == ("a {1><1}", frozenset())  # An empty pair is visible.
    assert list_logged_changes(window)[-1] == (ChangeCause.DELETE, 3, "altes", "")
    type_text(editor, "x")
    assert (str(editor.text), select_text(editor, is_bold)) == ("a {1>x<1}", "x")
    set_target(window, "a {1>kalt<1} b")
    point = editor.cursorRect(create_span_cursor(editor.document(), 5, 5)).center()
    qtbot.mouseDClick(editor.viewport(), Qt.MouseButton.LeftButton, pos=point)
    qtbot.mouseRelease(editor.viewport(), Qt.MouseButton.LeftButton, pos=point)
    type_text(editor, "warm")
    assert (str(editor.text), select_text(editor, is_bold)) == ("a {1>warm<1} b", "warm")


def describe_formats(box):
    """Return the hidden offsets, and the weight, slant and pill label of each character and code."""
    formats = [create_span_cursor(box.document(), n, n + 1).charFormat() for n in range(len(box.text))]
    labels = [f.stringProperty(richtext._TEXT) if richtext.get_code(f) else None for f in formats]
    return box.hidden_offsets, [(is_bold(f), f.fontItalic()) for f in formats], labels


def test_many_tags_become_images_of_the_same_width(editor, window, monkeypatch):
    def measure_pills():
        set_target(window, "")
        set_target(window, "a {1>kalt<1} {2><2}{3}")
        is_image = create_span_cursor(editor.document(), 9, 10).charFormat().isImageFormat()
        pill_box = editor.cursorRect(create_span_cursor(editor.document(), 9, 9)).adjusted(2, 0, 6, 0)
        image = editor.viewport().grab(pill_box).toImage()
        colours = {image.pixelColor(x, y).name() for x in range(image.width()) for y in range(image.height())}
        return is_image, get_colours().pill in colours, [get_width(editor, offset) for offset in (2, 7, 9, 10, 11)]

    window.resize(1400, 800)
    is_image, is_painted, widths = measure_pills()
    assert (is_image, is_painted, widths[:2], min(widths[2:]) > 0) == (False, True, [0, 0], True)
    monkeypatch.setattr(richtext, "_MAX_DRAWN_PILLS", 4)
    assert measure_pills() == (True, True, widths)


@pytest.mark.parametrize("max_drawn_pills", [60, 0])
def test_random_editing_loses_no_hidden_tag_and_replays_exactly(editor, window, qtbot, monkeypatch, max_drawn_pills):
    monkeypatch.setattr(richtext, "_MAX_DRAWN_PILLS", max_drawn_pills)
    rng, fresh_box = random.Random(3 + max_drawn_pills), FormattedBox(window)
    fresh_box.set_text_style(window.grid.row_painter.describe_row(window.context.session.current).text_style, False)
    keys = """Backspace Delete Ctrl+Backspace Ctrl+Delete Left Right Ctrl+Left Shift+Left Shift+Right Ctrl+Shift+Right
        Home End Ctrl+X Ctrl+V""".split()  # noqa: SIM905
    for step in range(300):
        if step % 20 == 0:
            set_target(window, "😀 {1>kalt es<1}{2>nie<2} x{3}", rng.randrange(18))
        items = list(editor.text)
        hidden_codes = [items[offset] for offset in editor.hidden_offsets]
        choice = rng.random()
        if choice < 0.7:
            press_keys(qtbot, rng.choice(keys))
        elif choice < 0.9:
            type_text(editor, rng.choice("ab 😀"))
        else:
            send_ime_event(editor, preedit="に")
            send_ime_event(editor, commit="日本")
        assert all(editor.text.codes.count(code) >= hidden_codes.count(code) for code in hidden_codes)
        assert editor.text == richtext.read_text(editor.document()) == window.context.session.current.target
        fresh_box.show_text(editor.text, "de")
        fresh_box.set_selection(*editor.selection)
        assert describe_formats(editor) == describe_formats(fresh_box)
    session, replayed_text = window.context.session, EMPTY
    session.save()
    for event in load_events(session.store, session.project, EventKind.CHANGE):
        edit = Edit(event.offset, event.removed, event.inserted)
        assert edit.can_apply(replayed_text)
        replayed_text = edit.apply(replayed_text)
    assert replayed_text == editor.text


def test_bold_and_italic_keys_apply_and_remove_the_source_tags(editor, window, qtbot):
    for keys, text in (("Ctrl+B", "kalt"), ("Ctrl+B", " und "), ("Ctrl+I", "nie")):
        press_keys(qtbot, keys)
        type_text(editor, text)
    assert (str(editor.text), select_text(editor, is_bold)) == ("{1>kalt<1} und {2>nie<2}", "kalt")
    press_keys(qtbot, "Ctrl+U")
    assert window.statusBar().currentMessage() == "The source has no underline tag."
    for notation, start, end, expected in (
        ("sehr kalt ist", 5, 10, "sehr {1>kalt<1} ist"),
        ("{1>sehr kalt<1}", 0, 11, "sehr kalt"),
        ("{1>sehr kalt<1}", 3, 3, "sehr kalt"),
        ("{1>sehr kalt<1}", 6, 10, "{1>sehr <1}kalt"),
        ("{1>a b c<1}", 3, 4, "{1>a <1}b{1> c<1}"),
        ("{1><1}kalt", 2, 6, "{1>kalt<1}"),
        ("a {2>b c<2}", 0, 4, "a {2>b c<2}"),  # It would overlap the italic pair.
    ):
        set_target(window, notation, start, end)
        press_keys(qtbot, "Ctrl+B")
        assert str(editor.text) == expected
    assert list_logged_changes(window)[0] == (ChangeCause.TAG, 0, "", "{1><1}")


def test_picker_and_control_click_insert_or_move_a_source_tag(editor, window, qtbot):
    set_target(window, "{1>kalt<1} nie", 7, 10)
    press_keys(qtbot, "F2")
    menu = QApplication.activePopupWidget()
    assert isinstance(menu, QMenu)
    assert [a.text() for a in menu.actions()] == ["&2  italic: never", "&3  footnote", "&1  bold: cold\tmove here"]
    qtbot.keyClick(menu, Qt.Key.Key_Return)
    assert str(editor.text) == "{1>kalt<1} {2>nie<2}"
    source = window.grid.source
    for source_offset, selection, expected in (
        (len(source.text) - 1, (12, 12), "{1>kalt<1} {2>nie<2}{3}"),
        (15, (8, 11), "kalt {2>{1>nie<1}<2}{3}"),  # In the bold word, whose tags are hidden.
    ):
        editor.set_selection(*selection)
        rect = source.cursorRect(create_span_cursor(source.document(), source_offset, source_offset))
        point, modifier = rect.center() + QPoint(3, 0), Qt.KeyboardModifier.ControlModifier
        qtbot.mouseClick(source.viewport(), Qt.MouseButton.LeftButton, modifier, point)
        assert (str(editor.text), editor.hasFocus()) == (expected, True)


def test_new_default_key_yields_to_a_custom_shortcut():
    preferences = replace(Preferences(), shortcuts=(("CONCORDANCE", "Ctrl+B"),))
    assert (Action.BOLD.get_keys(preferences), Action.CONCORDANCE.get_keys(preferences)) == ("", "Ctrl+B")
