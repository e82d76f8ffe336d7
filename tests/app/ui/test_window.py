from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QApplication, QMessageBox, QSpinBox

from app.projects.preferences import Preferences, ShortcutPreset
from app.ui.application import launch_window
from app.ui.core.actions import Action, format_shortcut_table
from app.ui.editing.keys import parse_chords
from tests.app.ui.conftest import press_keys, wait_for_jobs, wait_for_suggestions
from tests.app.ui.documents.test_exporter import click_button, find_error_list
from tests.platforms import IS_WINDOWS
from tests.projects import load_events, write_tmx_file, write_xliff_file
from tests.sessions import list_session_targets
from tm.records.event import EventKind
from tm.store.backups import list_backups


def get_current_number(window):
    return window.context.session.cache.get_number(window.context.session.current.id)


def go_to_segment(qtbot, window, number):
    window.context.go_to_segment(window.context.session.cache.order[number - 1])
    wait_for_suggestions(qtbot, window)


def wait_for_dialog(qtbot):
    qtbot.waitUntil(lambda: QApplication.activeModalWidget() is not None, timeout=60_000)
    dialog = QApplication.activeModalWidget()
    qtbot.waitUntil(dialog.isActiveWindow)
    return dialog


def reactivate_window(qtbot, window):
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)


def click_accept(box):
    (button,) = (b for b in box.buttons() if box.buttonRole(b) == QMessageBox.ButtonRole.AcceptRole)
    button.click()


def drop_files(window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    window.dropEvent(
        QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier)
    )


def test_the_sample_shows_an_exact_match_a_fuzzy_match_and_mt_without_a_model(sample_window, qtbot):
    provenances = []
    for _ in range(4):
        provenance = sample_window.context.session.current.provenance
        provenances.append((provenance.origin.value, provenance.match, provenance.system))
        press_keys(qtbot, "Ctrl+Return")
        wait_for_suggestions(qtbot, sample_window)
    assert provenances == [
        ("tm", 100, "manuals"),
        ("tm", 92, "manuals"),
        ("tm", 91, "manuals"),
        ("mt", None, "t5-small"),
    ]
    assert sample_window.status.progress.text().startswith("4 of 12 confirmed")
    go_to_segment(qtbot, sample_window, 2)
    assert "use the speaker\u2009light for" in sample_window.suggestions.pane.list.toPlainText()


def test_dropped_files_open_as_a_project_after_asking_for_a_missing_language(window, qtbot, tmp_path):
    xliff_path = write_xliff_file(tmp_path / "job.xlf", "Save", "Unknown words", languages=("en", ""))
    drop_files(window, xliff_path, write_tmx_file(tmp_path / "tm.tmx", [("Save", "Sichern")]))
    dialog = wait_for_dialog(qtbot)
    dialog.target.setEditText("german")
    dialog.accept()
    qtbot.waitUntil(lambda: window.context.has_project, timeout=60_000)
    wait_for_suggestions(qtbot, window)
    assert list_session_targets(window.context.session) == ["Sichern", ""]
    go_to_segment(qtbot, window, 2)
    pane = window.suggestions.pane
    expected = "No match of 60% or more in the translation memories. There is no MT engine for en → de."
    assert (pane.status_label.text(), pane.install_button.isVisible()) == (expected, True)


def test_invalid_file_error_is_shown_as_plain_text(window, qtbot, tmp_path):
    path = tmp_path / ("&lt;b&gt;.xlf" if IS_WINDOWS else "<b>.xlf")  # Windows reserves "<" and ">".
    path.write_text("<xliff>\n<file>")
    drop_files(window, path)
    wait_for_jobs(qtbot, window)
    assert f"{path.name}, line 2: " in window.notifier.notice.message.text()
    assert (window.notifier.notice.message.textFormat(), window.context.has_project) == (Qt.TextFormat.PlainText, False)


def test_relaunch_restores_segment_preferences_and_panes(sample_window, qtbot):
    go_to_segment(qtbot, sample_window, 5)
    press_keys(qtbot, "X")
    sample_window.commands.trigger_action(Action.LARGER)
    sample_window.commands.trigger_action(Action.COMMENT)
    sample_window.close()
    new_window = launch_window(sample_window.context.store)
    assert (get_current_number(new_window), str(new_window.grid.target.text)[:4]) == (5, "xDas")
    assert (new_window.context.preferences.font_size, new_window.comments.isVisible()) == (12, True)
    new_window.close()


def test_confirm_respects_filter_and_go_to_clears_it(sample_window, qtbot):
    press_keys(qtbot, "Ctrl+F")
    qtbot.keyClicks(sample_window.filter.text, "battery")
    assert sample_window.filter.count_label.text() == "3 of 12"
    press_keys(qtbot, "Return")
    wait_for_suggestions(qtbot, sample_window)
    press_keys(qtbot, "Ctrl+Return")
    assert get_current_number(sample_window) == 4
    press_keys(qtbot, "Ctrl+G")
    dialog = wait_for_dialog(qtbot)
    dialog.findChild(QSpinBox).setValue(12)
    dialog.accept()
    assert (get_current_number(sample_window), len(sample_window.grid.shown_ids), sample_window.filter.isVisible()) == (
        12,
        12,
        False,
    )


def test_pretranslating_and_replacing_each_undo_as_one_step(sample_window, qtbot):
    before = list_session_targets(sample_window.context.session)
    sample_window.commands.trigger_action(Action.PRETRANSLATE)
    wait_for_dialog(qtbot).accept()
    wait_for_jobs(qtbot, sample_window)
    pretranslated_targets = list_session_targets(sample_window.context.session)
    assert all(pretranslated_targets)
    sample_window.commands.trigger_action(Action.REPLACE)
    replace_dialog = wait_for_dialog(qtbot)
    replace_dialog.pattern.setText("Akku")
    replace_dialog.replacement.setText("Zelle")
    qtbot.waitUntil(lambda: len(replace_dialog.list.items) == 3, timeout=60_000)
    replace_dialog.accept()
    assert list_session_targets(sample_window.context.session) == [
        text.replace("Akku", "Zelle") for text in pretranslated_targets
    ]
    sample_window.commands.trigger_action(Action.UNDO)
    assert list_session_targets(sample_window.context.session) == pretranslated_targets
    sample_window.commands.trigger_action(Action.UNDO)
    assert list_session_targets(sample_window.context.session) == before


def test_the_threshold_is_set_in_the_settings_and_takes_effect_at_once(sample_window, qtbot):
    sample_window.commands.trigger_action(Action.SETTINGS)
    settings = wait_for_dialog(qtbot)
    settings.findChildren(QSpinBox)[0].setValue(95)
    settings.accept()
    go_to_segment(qtbot, sample_window, 2)
    assert sample_window.context.session.current.provenance.system == "t5-small"
    reactivate_window(qtbot, sample_window)
    press_keys(qtbot, "Ctrl+1")
    assert sample_window.context.session.current.provenance.match == 92


def test_invalid_tags_block_export_and_error_list_navigates_to_segment(sample_window, qtbot, tmp_path):
    go_to_segment(qtbot, sample_window, 3)
    sample_window.commands.trigger_action(Action.REMOVE_TAGS)
    sample_window.commands.trigger_action(Action.NEXT_TAG)
    go_to_segment(qtbot, sample_window, 1)
    sample_window.commands.trigger_action(Action.EXPORT)
    wait_for_jobs(qtbot, sample_window)
    click_button(find_error_list(sample_window).window(), "anyway")
    export_dialog = wait_for_dialog(qtbot)
    assert (
        export_dialog.counts.text()
        == "12 segments: 10 empty and 2 unconfirmed, 1 of those machine-filled and untouched."
    )
    export_dialog.directory.setText(str(tmp_path / "out"))
    export_dialog.accept()
    wait_for_jobs(qtbot, sample_window)
    error_list = find_error_list(sample_window)
    qtbot.keyClick(error_list, Qt.Key.Key_Return)
    assert (get_current_number(sample_window), list((tmp_path / "out").glob("*"))) == (3, [])


def test_comments_and_history_work_by_keyboard(sample_window, qtbot):
    prefill = list_session_targets(sample_window.context.session)[0]
    press_keys(qtbot, "Ctrl+Shift+N")
    qtbot.keyClicks(QApplication.focusWidget(), "Too long?")
    press_keys(qtbot, "Return")
    assert sample_window.comments.list.item(0).text().endswith("Too long?")
    for keys in ("Alt+Delete", "X", "Ctrl+Shift+H", "Return"):
        press_keys(qtbot, keys)
    assert (list_session_targets(sample_window.context.session)[0], sample_window.grid.target.hasFocus()) == (
        prefill,
        True,
    )


def test_pause_updates_status_indicator_and_stops_key_logging(sample_window, qtbot):
    press_keys(qtbot, "F4")
    assert sample_window.status.indicator.text() == "Paused"
    press_keys(qtbot, "Q")
    sample_window.status.indicator.click()
    press_keys(qtbot, "W")
    sample_window.context.session.save()
    assert sample_window.status.indicator.text() == "Recording"
    assert [
        e.key
        for e in load_events(sample_window.context.store, sample_window.context.session.project, EventKind.KEY_DOWN)
    ] == [
        "F4",
        "w",
    ]


def test_cli_changes_appear_in_open_window(sample_window, qtbot, cli):
    cli("pretranslate", "Sample")
    qtbot.waitUntil(lambda: all(list_session_targets(sample_window.context.session)), timeout=60_000)
    cli("project", "delete", "Sample", "--yes")
    qtbot.waitUntil(lambda: not sample_window.context.has_project, timeout=60_000)
    assert sample_window.notifier.notice.message.text() == "The project has been deleted."


def test_project_deletion_requires_confirmation(sample_window, qtbot, cli):
    sample_window.commands.trigger_action(Action.DELETE_PROJECT)
    dialog = wait_for_dialog(qtbot)
    dialog.checkBox().setChecked(True)
    click_accept(dialog)
    wait_for_jobs(qtbot, sample_window)
    assert sample_window.notifier.notice.message.text() == ""
    assert (cli.json("project", "list"), sample_window.start_page.projects.items) == ([], [])
    assert [row["memory"] for row in cli.json("memory", "list")] == ["manuals"]


def test_the_palette_runs_a_command_by_its_name(sample_window, qtbot):
    press_keys(qtbot, "F1")
    palette = wait_for_dialog(qtbot)
    qtbot.keyClicks(palette.search_field, "copy sou")
    press_keys(qtbot, "Return")
    qtbot.waitUntil(
        lambda: list_session_targets(sample_window.context.session)[0] == "Quick guide to your bicycle light"
    )


def test_reassigned_shortcut_is_removed_from_previous_action(sample_window, qtbot):
    sample_window.commands.trigger_action(Action.SHORTCUTS)
    editor = wait_for_dialog(qtbot)
    editor.search.setText("clear target")
    editor.assign_keys("X")
    assert "types text" in editor.error_label.text()
    editor.assign_keys("Ctrl+L")
    editor.accept()
    reactivate_window(qtbot, sample_window)
    press_keys(qtbot, "Ctrl+L")
    assert (list_session_targets(sample_window.context.session)[0], sample_window.context.session.current.locked) == (
        "",
        False,
    )


@pytest.mark.parametrize("preset", ShortcutPreset)
def test_presets_have_no_duplicate_or_reserved_chords(preset):
    keys = [action.get_keys(replace(Preferences(), preset=preset)) for action in Action]
    all_chords = [chord for shortcut in keys for chord in parse_chords(shortcut)]
    assert len(all_chords) == len(set(all_chords)) == sum(len(shortcut.split("; ")) for shortcut in keys if shortcut)
    assert not [shortcut for shortcut in keys if "Ctrl+Alt+" in shortcut or "Ctrl+Space" in shortcut]


def test_every_action_is_in_a_menu_and_every_shortcut_in_the_docs(window):
    assert [action.name for action, item in window.menus.actions.items() if not item.isVisible()] == []
    page = (Path(__file__).parents[3] / "docs" / "shortcuts.md").read_text(encoding="utf-8")
    assert "\n".join(format_shortcut_table()) in page


def test_automatic_backup_is_created_and_restored_from_menu(sample_window, qtbot):
    sample_window.backups.timer.timeout.emit()
    qtbot.waitUntil(lambda: bool(list_backups(sample_window.context.store.path)), timeout=60_000)
    press_keys(qtbot, "X")
    sample_window.commands.trigger_action(Action.RESTORE)
    wait_for_dialog(qtbot).accept()
    qtbot.waitUntil(lambda: "restored" in sample_window.notifier.notice.message.text(), timeout=60_000)
    sample_window.context.open_project(sample_window.start_page.projects.current)
    assert not list_session_targets(sample_window.context.session)[0].startswith("x")


def test_dialog_logs_focus_out_and_focus_in(sample_window, qtbot):
    def get_focus_kinds():
        sample_window.context.session.save()
        return [
            e.kind
            for e in load_events(
                sample_window.context.store,
                sample_window.context.session.project,
                EventKind.FOCUS_OUT,
                EventKind.FOCUS_IN,
            )
        ]

    sample_window.commands.trigger_action(Action.PREFERENCES)
    preferences = wait_for_dialog(qtbot)
    qtbot.waitUntil(lambda: get_focus_kinds() == [EventKind.FOCUS_OUT])
    preferences.reject()
    reactivate_window(qtbot, sample_window)
    qtbot.waitUntil(lambda: get_focus_kinds() == [EventKind.FOCUS_OUT, EventKind.FOCUS_IN])


def test_propagation_does_not_overwrite_applied_suggestion(sample_window, qtbot):
    go_to_segment(qtbot, sample_window, 11)
    press_keys(qtbot, "Ctrl+1")
    suggestion = list_session_targets(sample_window.context.session)[10]
    go_to_segment(qtbot, sample_window, 6)
    press_keys(qtbot, "X")
    press_keys(qtbot, "Ctrl+Return")
    assert (
        list_session_targets(sample_window.context.session)[5],
        list_session_targets(sample_window.context.session)[10],
    ) == (
        f"x{suggestion}",
        suggestion,
    )


@pytest.mark.parametrize(
    ("preset", "keys"), [(ShortcutPreset.OMEGAT, "Return"), (ShortcutPreset.TRADOS, "Ctrl+Return")]
)
def test_the_confirming_key_in_the_comment_box_adds_the_comment(sample_window, qtbot, preset, keys):
    sample_window.context.update_preferences(preset=preset)
    sample_window.context.preferences_changed.emit()
    sample_window.commands.trigger_action(Action.COMMENT)
    qtbot.keyClicks(QApplication.focusWidget(), "Why?")
    press_keys(qtbot, keys)
    assert (sample_window.comments.list.count(), sample_window.context.session.cache.get_at(0).status) == (1, "draft")
    press_keys(qtbot, keys)
    assert sample_window.context.session.cache.get_at(0).status == "translated"


def test_action_on_filtered_out_row_clears_filter(sample_window, qtbot):
    press_keys(qtbot, "Ctrl+F")
    qtbot.keyClicks(sample_window.filter.text, "battery")
    press_keys(qtbot, "Alt+Delete")
    assert (bool(list_session_targets(sample_window.context.session)[0]), len(sample_window.grid.shown_ids)) == (
        True,
        3,
    )
    sample_window.commands.trigger_action(Action.CLEAR)
    assert (list_session_targets(sample_window.context.session)[0], len(sample_window.grid.shown_ids)) == ("", 12)
