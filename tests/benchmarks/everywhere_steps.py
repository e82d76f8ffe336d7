"""The steps that the window's rows are made of. Each is a function of the `WindowDriver`, or returns one."""

from operator import attrgetter

from PySide6.QtCore import QObject, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QComboBox, QTabWidget


def accept_dialog(driver):
    driver.accept_dialog()


def close_dialog(driver):
    driver.dialog.close()


def call_method(path, *arguments):
    """Call the current dialog's method at the dotted `path`."""
    return lambda driver: attrgetter(path)(driver.dialog)(*arguments)


def call_child_method(class_name, path, *arguments):
    """Like `call_method`, on the main window's descendant of the class `class_name`."""

    def call_on_child(driver):
        child = next(w for w in driver.window.findChildren(QObject) if type(w).__name__ == class_name)
        attrgetter(path)(child)(*arguments)

    return call_on_child


def set_text(field, text):
    return call_method(f"{field}.setText", text)


def set_path(field, name):
    return lambda driver: attrgetter(field)(driver.dialog).setText(str(driver.directory / name))


def select_tab(index):
    def select_index(driver):
        tabs = driver.dialog.findChild(QTabWidget)
        tabs.setCurrentIndex(index % tabs.count())

    return select_index


def select_choice(index):
    return lambda driver: driver.dialog.findChild(QComboBox).setCurrentIndex(index)


def press_key(key):
    return lambda driver: QTest.keyClick(driver.dialog or driver.window.grid.target, key)


def type_text(text):
    """Return one step for each key."""
    return [press_key(character) for character in text]


def choose_menu_item(driver):
    if menu := QApplication.activePopupWidget():
        QTest.keyClick(menu, Qt.Key.Key_Return)


def go_to_segment(condition):
    """Go to the first segment in the second half that meets `condition`, and put the caret in its source."""

    def find_and_enter(driver):
        context = driver.window.context
        cache = context.session.cache
        segment = next(filter(condition, map(cache.get_at, range(len(cache) // 2, len(cache)))))
        context.go_to_segment(segment.id)
        driver.window.grid.source.set_selection(len(segment.source) // 2, len(segment.source) // 2)

    return find_and_enter


go_to_long_segment = go_to_segment(lambda s: s.words > 6 and s.target and not s.locked)
go_to_tagged_segment = go_to_segment(lambda s: s.words > 6 and s.target and s.source.codes and not s.locked)
go_to_empty_segment = go_to_segment(lambda s: s.words > 6 and not s.target)


def go_to_file(name):
    def enter_first_segment(driver):
        session = driver.window.context.session
        document_id = next(document.id for document in session.documents.values() if document.name == name)
        driver.window.context.go_to_segment(next(s.id for s in session.cache if s.document_id == document_id))

    return enter_first_segment


def select_target_word(driver):
    box = driver.window.grid.target
    start = box.text.mask_codes().index(word := max(box.text.plain.split(), key=len))
    box.set_selection(start, start + len(word))


def scroll_grid(fraction):
    def set_position(driver):
        scroll_bar = driver.window.grid.verticalScrollBar()
        scroll_bar.setValue(round(fraction * scroll_bar.maximum()))

    return set_position


def filter_by(name, index):
    def apply_filter(driver):
        driver.window.filter.choices[name].setCurrentIndex(index)
        driver.window.filter.apply_filter()

    return apply_filter


def select_client_memory(driver):
    table = driver.dialog.table
    table.selectRow([table.item(row, 0).text() for row in range(table.rowCount())].index("client"))


def set_text_files(driver):
    form = driver.dialog.form
    form.origin.setCurrentIndex(0)
    form.outputs.add_paths([driver.directory / "a.txt", driver.directory / "b.txt"])
    form.source.line_edit.setText(str(driver.directory / "source.txt"))
    form.reference.line_edit.setText(str(driver.directory / "ref.txt"))


def set_languages(driver):
    fields = getattr(driver.dialog, "form", driver.dialog)
    fields.source.setEditText("en")
    fields.target.setEditText("de")


def set_gaze_options(driver):
    dialog = driver.dialog
    for name, column in {"time": "time", "x": "lx", "y": "ly"}.items():
        dialog.column_map.columns[name].setCurrentText(column)
    dialog.column_map.time_unit.setCurrentText("Milliseconds")
    for name, value in {"width_px": 1920, "height_px": 1080, "width_mm": 530, "distance_mm": 650}.items():
        getattr(dialog, name).setValue(value)
    dialog.recording.setCurrentIndex(1)
    dialog.sync_points.setText("0=0")


def select_mouse_tracker(driver):
    box = driver.dialog.form.fields["tracker"]
    box.setCurrentIndex(box.findText("mouse", Qt.MatchFlag.MatchContains))


def export_documents(driver):
    if driver.dialog.windowTitle() == "Export stopped":
        driver.dialog.buttons.buttons()[-1].click()  # Export anyway.
    driver.dialog.directory.setText(str(driver.directory / "out"))
    driver.accept_dialog()


def click_study_button(name):
    return lambda driver: getattr(driver.participant_window, name).click()


def trigger_in_study(action):
    return lambda driver: driver.participant_window.editor.commands.trigger_action(action)


def fire_backup_timer(name):
    return lambda driver: getattr(driver.window.backups, name).timeout.emit()


def select_backup(driver):
    driver.dialog._browsed_path = next((driver.directory / "out").glob("caesura-*.db"))
