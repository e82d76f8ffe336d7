"""The preview pane and the draft export."""

import base64
import stat
import sys
from functools import partial
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QDesktopServices, QTextCursor, QTextTable

from app.ui.core.actions import Action
from app.ui.core.view_policy import DockId
from app.ui.preview.outlines import OutlineCache
from app.ui.preview.pane import PreviewPane
from tests.app.formats.monolingual import office_files as office
from tests.app.ui.conftest import create_pane, press_keys, wait_for_jobs
from tests.app.ui.editing.test_editor import type_text
from tests.formatted_documents import build_formatted_docx, build_png


@pytest.fixture
def view(window):
    return create_pane(window, DockId.PREVIEW).view


def wait_for_text(qtbot, view, text):
    qtbot.waitUntil(lambda: text in view.toPlainText(), timeout=60_000)


def list_table_rows(view):
    table = next(frame for frame in view.document().rootFrame().childFrames() if isinstance(frame, QTextTable))
    return [
        [table.cellAt(row, column).firstCursorPosition().block().text() for column in range(table.columns())]
        for row in range(table.rows())
    ]


def get_rect(view, position):
    cursor = QTextCursor(view.document())
    cursor.setPosition(position)
    return view.cursorRect(cursor)


def test_preview_shows_the_document_updates_live_and_a_click_enters_the_segment(open_files, window, view, qtbot):
    editor = open_files({"kettle.docx": build_formatted_docx()})
    press_keys(qtbot, "F12")
    qtbot.waitUntil(lambda: bool(view.page and view.page.picture_keys), timeout=60_000)
    lines = view.document().toRawText().split("\u2029")
    assert lines[1:4] == [
        "Kettle manual, part 1",
        "Fill it with cold water, never milk.1 Read the care guide first.",
        "1.\u2002Close the lid firmly.",
    ]
    assert lines[-3:] == ["1\u2002 One litre at most.", "\u2066Footer\u2069", "Page 1"]
    assert list_table_rows(view) == [["Model", "Capacity"], ["Travel kettle", "Half a litre"]]
    type_text(editor, "<b>Kocher</b>")
    wait_for_text(qtbot, view, "\n<b>Kocher</b>\nFill")
    assert view.extraSelections()[0].cursor.selectedText() == "<b>Kocher</b>"
    point = get_rect(view, view.document().find("Close the").position()).center()
    qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=point)
    assert (window.context.session.current.source.plain, editor.hasFocus()) == ("Close the lid firmly.", True)
    window.commands.trigger_action(Action.PREVIEW_SIDE)
    wait_for_text(qtbot, view, "Kettle manual")


def test_preview_holds_an_excerpt_that_follows_the_caret_and_scrolling(open_files, window, view, qtbot):
    open_files({"long.md": "\n\n".join(f"Paragraph {number}" for number in range(1, 501)).encode()})
    press_keys(qtbot, "F12")
    wait_for_text(qtbot, view, "Paragraph 1\n")
    document_id = window.context.session.current.document_id
    qtbot.waitUntil(partial(window.findChild(OutlineCache).is_loaded, document_id), timeout=60_000)
    view.update_page()
    assert len(view.page.spans) < 150
    for _ in range(15):
        window.grid.target.input_handled.emit()  # Scrolling cancels the pending return to the caret.
        scroll_bar = view.verticalScrollBar()
        scroll_bar.setValue(scroll_bar.value() + 200)
        top_text = view.cursorForPosition(view.viewport().rect().topLeft()).block().text()
        view.update_page()
        assert view.cursorForPosition(view.viewport().rect().topLeft()).block().text() == top_text
    assert "Paragraph 1\n" not in view.toPlainText()
    window.commands.trigger_action(Action.LAST)
    wait_for_text(qtbot, view, "Paragraph 500")
    assert view.viewport().rect().contains(get_rect(view, view.page.spans[-1].start))
    window.findChild(PreviewPane).scroll_bar.setValue(250)
    assert "Paragraph 251\n" in view.toPlainText()


def test_preview_loads_only_embedded_pictures_and_shows_fixed_cells(open_files, window, view, qtbot, tmp_path):
    (outside_path := tmp_path / "outside.png").write_bytes(build_png())
    embedded = f"data:image/png;base64,{base64.b64encode(build_png()).decode()}"
    page = f'<h1>A &lt;i&gt; tag</h1><img src="{outside_path}"><p>B <img src="{embedded}"><img src="data:;base64,AAAA">'
    cells = '<s:row><s:c r="A1" t="s"><s:v>0</s:v></s:c><s:c r="B1"><s:v>0.10000000000000001</s:v></s:c></s:row>'
    cells += '<s:row><s:c r="B2" t="s"><s:v>0</s:v></s:c></s:row>'
    editor = open_files({"a.html": page.encode(), "b.xlsx": office.build_xlsx(cells, ["Net"])})
    press_keys(qtbot, "F12")
    wait_for_text(qtbot, view, "A <i> tag\n [Picture: outside.png] \nB \ufffc [Picture] \n b.xlsx – Prices")
    assert [source for _, source in view.page.picture_keys] == [embedded]
    window.commands.trigger_action(Action.LAST)
    window.commands.trigger_action(Action.PREVIOUS)  # The last segment is the sheet's name.
    type_text(editor, "Netto")
    qtbot.waitUntil(lambda: list_table_rows(view) == [["Netto", "0.1"], ["", "Netto"]])


def test_draft_opens_from_a_private_directory_that_closing_the_project_removes(open_files, window, qtbot, monkeypatch):
    opened_paths = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened_paths.append(Path(url.toLocalFile())) or True)
    type_text(open_files({"a.md": b"# Title\n\nText\n", "b.md": b"Other\n"}), "Titel")
    press_keys(qtbot, "Ctrl+F12")
    qtbot.waitUntil(lambda: bool(opened_paths), timeout=60_000)
    wait_for_jobs(qtbot, window)
    (path,) = opened_paths
    assert (list(path.parent.iterdir()), path.read_text()) == ([path], "# Titel\n\nText\n")
    if sys.platform != "win32":  # There, the temporary directory has its own access control list.
        assert [stat.S_IMODE(p.stat().st_mode) for p in (path.parent, path)] == [0o700, 0o400]
    window.context.close_project()
    assert not path.parent.exists()
