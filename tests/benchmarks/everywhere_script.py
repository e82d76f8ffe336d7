"""The rows of the window, in order. See `WindowDriver.time_steps` for the kinds of step."""

from PySide6.QtCore import Qt

from app.ui.core.actions import Action
from tests.benchmarks.everywhere_steps import (
    accept_dialog,
    call_child_method,
    call_method,
    choose_menu_item,
    click_study_button,
    close_dialog,
    export_documents,
    filter_by,
    fire_backup_timer,
    go_to_empty_segment,
    go_to_file,
    go_to_long_segment,
    go_to_segment,
    go_to_tagged_segment,
    press_key,
    scroll_grid,
    select_backup,
    select_choice,
    select_client_memory,
    select_mouse_tracker,
    select_tab,
    select_target_word,
    set_gaze_options,
    set_languages,
    set_path,
    set_text,
    set_text_files,
    trigger_in_study,
    type_text,
)

A = Action
DEBOUNCE = 0.4  # Seconds; longer than the window's debounce intervals.
SKIPPED_ACTIONS = {A.QUIT: "ends the run; bulk_window closes the window during a bulk change"}

_BROWSE_STEPS = (A.MEMORIES, select_client_memory, call_method("browse_memory"))
_SEEK_STEPS = [call_method("slider.setValue", value) for value in (9000, 2000, 10_000, 5000)]
_GRAPH_STEPS = (call_method("graph.reset_view"), call_method("graph.zoom_view", 2.0))
_MATCH_ACTIONS = [A[f"TAKE_{number}"] for number in range(9, 0, -1)]
# Each of these needs one step, and gets a row with its title.
_SINGLE_ACTIONS = (
    A.COPY_SOURCE, A.REMOVE_TAGS, A.NEXT_TAG, A.PICK_TAG, A.ALL_TAGS, A.CHANGE_CASE, A.NO_BREAK_SPACE, A.QUOTES, A.TAB,
    A.SYMBOL, A.AUTOCORRECT, A.CONFIRM_HERE, A.MARK_REVIEWED, A.MARK_REJECTED, A.MARK_TRANSLATED, A.MARK_DRAFT,
    A.COMMENT, A.HISTORY, A.CHECKS, A.MATCH_DETAILS, A.WEB_LOOKUP, A.WEB_LOOKUP_SITES, A.ADD_TERM, A.MARK_ERROR,
    A.CONFIRM, A.NEXT, A.PREVIOUS, A.NEXT_UNFINISHED, A.GO_TO, A.LAST, A.FIRST, A.OTHER_SIDE, A.PROPAGATION, A.ENGINES,
    A.CHECK_SETTINGS, A.REGEX_CHECKS, A.RULES, A.SPECIFICATION, A.AGREEMENT, A.GUIDELINES, A.PALETTE, A.LARGER,
    A.SMALLER, A.SHORTCUTS, A.ABOUT, A.RESET_PANES,
)  # fmt: skip
_TOGGLES = (A.TOOLBAR, A.RESEARCH_MENU, A.LOCK, A.PAUSE, A.WHITESPACE, A.CHANGES)

_START_ROWS = {
    "Start page": [lambda driver: driver.window.context.resources_changed.emit()],
    "Open a project, until it is all loaded": [lambda driver: driver.open_project("Job")],
}
_EDITING_ROWS = {
    # Before any edit, since replay opens the latest recording that has one.
    "Log: replay, seek and zoom": [A.REPLAY, *_SEEK_STEPS, *_GRAPH_STEPS],
    "Go to a segment": [go_to_tagged_segment],
    **{f"{action.menu_name} › {action.title}": [action] for action in _SINGLE_ACTIONS},
    **{f"{action.menu_name} › {action.title}": [action, action] for action in _TOGGLES},
    "Matches: insert each": [go_to_empty_segment, A.NEXT_SUGGESTION, A.PREVIOUS_SUGGESTION, A.INSERT, *_MATCH_ACTIONS,
                             A.TAKE],
    "Match repair: insert the unrepaired match, a fragment and a term": [
        go_to_empty_segment, *[A.NEXT_UNFINISHED, A.TAKE_UNREPAIRED, A.INSERT_FRAGMENT, choose_menu_item] * 5,
        A.INSERT_TERM, choose_menu_item],
    "Prediction: type, accept and list alternatives": [
        go_to_empty_segment, A.CLEAR, *type_text("D"), press_key(Qt.Key.Key_Tab), A.ACCEPT_PREDICTION,
        A.ALTERNATIVES, choose_menu_item],
    "Word alignment: place tags": [go_to_tagged_segment, A.REMOVE_TAGS, A.PLACE_TAGS],
    "Spelling: suggest, and add a word": [go_to_long_segment, *type_text("Feler "), A.SPELLING, A.ADD_WORD],
    "Filter by status and kind": [A.FILTER, filter_by("status", 1), filter_by("trait", 2),
                                  lambda driver: driver.window.filter.dismiss_filter()],
    "Split, merge and undo both": [go_to_long_segment, A.SPLIT, A.MERGE, A.UNDO, A.UNDO, A.REDO],
    "Concordance: a common word": [A.CONCORDANCE, call_child_method("ConcordancePane", "query.setText", "the"),
                                   call_child_method("ConcordancePane", "run_search")],
    "Preview: XLIFF": [A.PREVIEW, A.LAST, go_to_long_segment, *type_text("neu"), A.PREVIEW],
    "Manual: open and search": [A.MANUAL, call_child_method("ManualWindow", "search.setText", "scale factor"),
                                call_child_method("ManualWindow", "close")],
    "Project settings: save": [A.SETTINGS, accept_dialog],
    "Preferences: save": [A.PREFERENCES, accept_dialog],
    "Templates: save and list": [A.SAVE_TEMPLATE, set_text("name", "Client"), accept_dialog, A.TEMPLATES],
    "Files: list and open": [A.FILES, call_method("open_file")],
}  # fmt: skip
_REPORT_ROWS = {
    "Terms: search, and go to the end": [A.TERM_BASES, set_text("search", "e"), DEBOUNCE,
                                         call_method("table.scrollToBottom")],
    "Terms: export": [A.TERM_BASES, call_method("export_file")],
    "Memories: browse and search": [*_BROWSE_STEPS, set_text("search_controls.text", "file"), DEBOUNCE],
    "Memories: duplicates, conflicts and cleaning": [
        *_BROWSE_STEPS, *(call_method("tabs.setCurrentIndex", index) for index in (1, 2, 3))],
    "Memories: export": [A.EXPORT_MEMORY, call_method("memory.setCurrentText", "client"), accept_dialog],
    "Analyse": [A.ANALYSE],
    "Edit distance report: save the segments": [A.BILL, lambda driver: driver.dialog._save_buttons[-1].click()],
    "Export documents": [A.EXPORT, export_documents],
    "Export as XLIFF": [A.EXPORT_XLIFF],
    "Export as a Word table": [A.EXPORT_REVIEW],
    "Export the change report": [A.CHANGE_REPORT],
    "Rules: learn": [A.LEARN],
    "Review: errors and score": [A.ERRORS],
    "Log: measures": [A.MEASURES],
    "Log: productivity report": [A.PRODUCTIVITY],
    "Log: own threshold": [A.USER_THRESHOLD],
    "Log: export": ["out", A.EXPORT_LOG, accept_dialog],
    "Log: verify": [A.VERIFY_LOG],
    "Gaze: import a tracker's file": ["trackers/CSV", A.IMPORT_GAZE, set_gaze_options, accept_dialog],
    "Compare engines": [A.COMPARE_ENGINES, set_text_files, accept_dialog],
    "Judging: make a task": [A.DESIGN_JUDGING, set_text_files, set_path("directory.line_edit", "out/task"),
                             accept_dialog],
    "Judging: answer the last 20": ["judging/for-judges/J1.caesura-task", A.JUDGE, *type_text("3" * 20)],
    "Judging: results": [A.JUDGING_RESULTS, set_path("directory.line_edit", "judging"), accept_dialog],
    "Study: write the packages": ["out/packed", A.DESIGN_STUDY,
                                  lambda driver: driver.dialog.load_study(driver.directory / "study.toml"),
                                  select_tab(-1), call_method("write_packages")],
}  # fmt: skip
_BULK_ROWS = {
    "Take back a reviewer's edits": ["returned.xlf", A.IMPORT_EDITS, select_tab(1), accept_dialog],
    "QA: run, and edit with the report open": [A.CHECK_PROJECT, go_to_long_segment, A.CLEAR, DEBOUNCE, A.UNDO,
                                               DEBOUNCE],
    "QA: export the report": [A.EXPORT_QA],
    "QA: ignore all findings": [A.CHECK_PROJECT, DEBOUNCE, call_child_method("ChecksPane", "table.selectAll"),
                                call_child_method("ChecksPane", "toggle_ignored")],
    "Replace in most targets, and undo": [A.REPLACE, set_text("pattern", "e"), set_text("replacement", "é"), DEBOUNCE,
                                          accept_dialog, A.UNDO],
    # Rechecking is debounced; without the wait a small project would skip it.
    "Lock all, open the memories at once, and unlock all": [(A.LOCK_SHOWN, A.MEMORIES), close_dialog, A.UNLOCK_SHOWN,
                                                            DEBOUNCE],
    "Mark all as draft, and undo at once": [(A.DRAFT_SHOWN, A.UNDO), DEBOUNCE],
    "Select rows, and then all": [A.SELECT_NEXT, A.SELECT_PREVIOUS, A.SELECT_SHOWN, A.NEXT],
    "Pretranslate, and undo": [A.PRETRANSLATE, accept_dialog, A.UNDO],
    "New version of the document": ["next/job.xlf", A.NEW_VERSION, accept_dialog],
    "Memories: update from the project": [A.UPDATE_MEMORY, call_method("memory.setEditText", "Updated"), accept_dialog],
    "Matches: edit and delete the unit": [go_to_long_segment, A.EDIT_UNIT, accept_dialog, A.DELETE_UNIT, accept_dialog],
    "Memories: delete a unit": [*_BROWSE_STEPS, call_method("table.selectRow", 9), call_method("delete_selected"),
                                accept_dialog, close_dialog, close_dialog],
    "Background: erase deleted units, and retrain the word alignment": [
        fire_backup_timer("erasure_timer"), call_child_method("AlignmentScheduler", "_check_memories")],
    "Background: automatic backup": [fire_backup_timer("timer")],
    "Back up": [A.BACK_UP],
    "Check the store": [A.CHECK_STORE],
    "Terms: delete all entries": [A.TERM_BASES, call_method("table.selectAll"), call_method("delete_entries"),
                                  accept_dialog],
    "Log: erase": [A.ERASE_LOG, accept_dialog],
    "Background: erase deleted terms and logs": [fire_backup_timer("erasure_timer")],
    "Close the project": [A.PROJECTS],
}  # fmt: skip
_COPY_ROWS = {
    "Pseudo-translate, and undo": [A.PSEUDO, accept_dialog, A.UNDO],
    "Delete the project": [A.DELETE_PROJECT, accept_dialog],
}
_MANUAL_ROWS = {
    "Preview: DOCX": [A.PREVIEW, A.LAST, scroll_grid(0.3), A.PREVIEW_SIDE, A.PREVIEW_SIDE, A.SHOW_TAGS, A.SHOW_TAGS],
    "Formatting: apply": [go_to_segment(lambda segment: len(segment.source.codes) == 4), A.COPY_SOURCE, A.REMOVE_TAGS,
                          select_target_word, A.BOLD, A.ITALIC, A.UNDERLINE, A.ALL_TAGS],
    "Open a draft": [A.OPEN_DRAFT],
}  # fmt: skip
_REVISED_ROWS = {
    "Files: list a package": [A.FILES, call_method("table.scrollToBottom")],
    "Source checks": [A.SOURCE_CHECKS],
    "Term candidates": [A.TERM_CANDIDATES],
    "MT: ask, and test a rule": [A.ASK_MT, A.AB_TEST],
    "Tracked changes: list, accept and reject": [A.LIST_CHANGES, A.NEXT_CHANGE, A.ACCEPT_CHANGE, A.NEXT_CHANGE,
                                                 A.REJECT_CHANGE, A.NEXT, A.ACCEPT_SELECTED, A.NEXT, A.REJECT_SELECTED],
    "Tracked changes: track typing": [A.TRACK_CHANGES, *type_text("neu"), A.TRACK_CHANGES],
    "Tracked changes: reject all, undo and accept all": [A.REJECT_SHOWN, A.UNDO, A.ACCEPT_SHOWN, A.NEXT_CHANGE],
    "Confirm all selected rows, and undo": [A.SELECT_SHOWN, A.CONFIRM, A.UNDO],
    "Export a return package": [A.EXPORT, export_documents],
    "Files: remove one": [A.FILES, call_method("confirm_removal"), accept_dialog],
}  # fmt: skip
_GAZE_ROWS = {
    "Gaze: replay with the heat map": [
        A.REPLAY, call_child_method("ReplayGaze", "heat_map.click"), *_SEEK_STEPS, *_GRAPH_STEPS,
        call_child_method("ReplayGaze", "step_fixations", 1), call_child_method("ReplayGaze", "discard_action.trigger"),
        call_method("graph_panel.export_figure")],
    "Gaze: measures by word and by fixation": [A.MEASURES, call_method("level.setCurrentText", "Gaze: words"),
                                               call_method("level.setCurrentText", "Gaze: fixations"),
                                               call_method("all_columns.click"), call_method("view.sortByColumn", 3,
                                               Qt.SortOrder.DescendingOrder)],
    "Log: word links": [A.WORD_LINKS, call_method("accept_button.click")],
    "Gaze: fixation settings": [A.FIXATION_SETTINGS, accept_dialog],
    "Log: export TPR-DB tables": ["out/tprdb", A.EXPORT_LOG, call_method("format.setCurrentIndex", 3), accept_dialog],
    "Log: merge an Inputlog file": ["session.idfx", A.MERGE_INPUTLOG, accept_dialog],
    "Gaze: set up capture, type and close": [A.TRACKER_SETUP, accept_dialog, select_mouse_tracker, accept_dialog,
                                             *type_text("neu"), DEBOUNCE, A.CONFIRM, DEBOUNCE, A.PROJECTS],
}  # fmt: skip
_OTHER_ROWS = {
    "Study: consent, confirm and rate, and withdraw": [
        "study/packages/P05.caesura-study", A.JOIN_STUDY, *[click_study_button("next_button")] * 2,
        *[trigger_in_study(A.CONFIRM), press_key("2")] * 5, trigger_in_study(A.QUIT),
        click_study_button("withdraw_button"), accept_dialog],
    "Study: preview and save the file to return": [
        "study/packages/P01.caesura-study", A.JOIN_STUDY, click_study_button("preview_button"), select_tab(-1),
        accept_dialog, close_dialog, click_study_button("leave_button")],
    "Study: merge four files": ["unmerged", A.MERGE_STUDY, "*.caesura-result", call_method("add_files")],
    "Study: erase a participant": ["merged", A.MERGE_STUDY, call_method("erase_participant"), select_choice(0),
                                   accept_dialog],
    "Study: replay a participant": ["merged", A.MERGE_STUDY, call_method("choose_replay"), accept_dialog, *_SEEK_STEPS],
    "Study: open its review": ["merged", A.MERGE_STUDY, call_method("start_review"), A.CONFIRM, A.PROJECTS],
    "Alignment: align, correct, find terms and add the units": [
        A.ALIGN_DOCUMENTS, set_path("source", "original.txt"), set_path("target", "translation.txt"), set_languages,
        call_method("memory.setEditText", "Aligned"), accept_dialog, call_method("confirm_link"),
        call_method("go_to_queued_link", 5), call_method("confirm_link"), set_text("search", "password"),
        call_method("table.scrollToBottom"), call_method("propose_terms"), close_dialog, call_method("add_to_memory"),
        accept_dialog],
    "Alignment: delete": [A.ALIGN_DOCUMENTS, call_method("delete_selected"), accept_dialog],
    "Import: propose XML rules": ["formats/guide.xml", A.NEW_PROJECT, call_method("xml_button.click")],
    "Import one file of each format": ["formats/*", A.NEW_PROJECT, set_languages, accept_dialog],
    "Other formats: preview, edit and export": [
        A.PREVIEW_SIDE, A.LAST, go_to_file("film.vtt"), A.COPY_SOURCE, A.FIRST,
        go_to_file("icu.json"), A.COPY_SOURCE, A.PLURAL_BRANCHES,
        A.PREVIEW, A.EXPORT, export_documents],
    "Spelling: install a dictionary": ["de_DE.dic", A.CHECK_SETTINGS, call_method("add_dictionary"), close_dialog,
                                       go_to_empty_segment, A.COPY_SOURCE, DEBOUNCE],
    "Log: import a Qualitivity file": ["qualitivity.xml", A.IMPORT_LOG, accept_dialog],
    "New project": ["job.xlf", A.NEW_PROJECT, accept_dialog],
    "Import an OmegaT project": ["omegat", A.IMPORT_OMEGAT],
    "Open a TMX as a project": ["more.tmx", A.REVISE_TMX],
    "Open the sample": [A.SAMPLE],
    "Import a memory": ["more.tmx", A.IMPORT, accept_dialog],
    "Restore a backup": [A.RESTORE, select_backup, accept_dialog],
}  # fmt: skip
_ROWS_BY_PROJECT = (
    (None, _START_ROWS),
    ("Job", _EDITING_ROWS | _REPORT_ROWS | _BULK_ROWS),
    ("Copy", _COPY_ROWS),
    ("Manual", _MANUAL_ROWS),
    ("Revised", _REVISED_ROWS),
    ("Gaze", _GAZE_ROWS),
    (None, _OTHER_ROWS),
)
# By name: the project that is opened first, if any, and the steps.
ROWS = {name: (project, steps) for project, rows in _ROWS_BY_PROJECT for name, steps in rows.items()}
