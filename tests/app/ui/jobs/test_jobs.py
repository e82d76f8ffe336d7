import pytest
from PySide6.QtWidgets import QApplication, QMessageBox

from app.ui.core.actions import Action
from tests.app.formats.packages.test_trados import build_job_package
from tests.app.ui.conftest import wait_for_jobs
from tests.projects import make_project, write_xliff_file
from tm.records.template import Template


@pytest.fixture
def open_dialog(window, monkeypatch):
    def open_dialog(action, *paths):
        monkeypatch.setattr(window.files, "choose_files", lambda *_: list(paths))
        window.commands.trigger_action(action)
        return QApplication.activeModalWidget()

    return open_dialog


@pytest.fixture
def text_file(tmp_path):
    (path := tmp_path / "letter.txt").write_text("Open the door.")
    return path


def click_accept(box):
    next(button for button in box.buttons() if box.buttonRole(button) is QMessageBox.ButtonRole.AcceptRole).click()


def test_project_is_saved_as_template_which_the_import_dialog_applies_on_request(
    window, store, qtbot, cli, tmp_path, open_dialog, text_file
):
    window.context.open_project(make_project(store, tmp_path, "One", languages=("en", "ja")))
    editor = open_dialog(Action.SAVE_TEMPLATE)
    editor.name.setText("Acme")
    editor.rates.fields["word_rate"].setText("0,12")
    editor.accept()
    [template] = cli.json("template", "list")
    assert (template["word_rate"], template["memories"]) == ("0.12", [{"memory": "Job", "writable": True}])

    dialog = open_dialog(Action.NEW_PROJECT, text_file)
    assert (dialog.template.currentText(), dialog.target.get_tag()) == ("None", "")
    dialog.template.setCurrentText("Acme")
    assert dialog.target.get_tag() == "ja"
    dialog.accept()
    wait_for_jobs(qtbot, window)
    assert (window.context.session.project.name, window.context.session.settings.client) == ("letter", "Acme")

    dialog = open_dialog(Action.NEW_PROJECT, text_file)
    assert (dialog.template.currentText(), dialog.source.get_tag(), dialog.target.get_tag()) == ("None", "en", "ja")
    dialog.reject()
    dialog = open_dialog(Action.NEW_PROJECT, write_xliff_file(tmp_path / "own.xlf", "One"))
    assert dialog.target.get_tag() == ""  # The last pair must not override the file's own.


@pytest.mark.parametrize(
    ("choice_index", "expected_memories"), [(None, [{"memory": "Job (2)", "writable": True}]), (1, [])]
)
def test_new_template_gets_its_own_memory_by_default(
    store, cli, tmp_path, open_dialog, choice_index, expected_memories
):
    make_project(store, tmp_path, "One")  # Its memory has the client's name, and must not be reused.
    templates_dialog = open_dialog(Action.TEMPLATES)
    templates_dialog.table.item_activated.emit(Template())
    editor = QApplication.activeModalWidget()
    editor.name.setText("Job")
    if choice_index:
        editor.memories.writable.setCurrentIndex(choice_index)
    editor.accept()
    assert [template["memories"] for template in cli.json("template", "list")] == [expected_memories]

    templates_dialog.table.item_activated.emit(templates_dialog.table.items[0])
    QApplication.activeModalWidget().accept()
    assert [template["memories"] for template in cli.json("template", "list")] == [expected_memories]


def test_template_editor_asks_before_sharing_another_clients_memory(window, store, cli, tmp_path, open_dialog):
    make_project(store, tmp_path, "One")
    cli("project", "settings", "Job", "client=Acme")
    open_dialog(Action.TEMPLATES).table.item_activated.emit(Template())
    editor = QApplication.activeModalWidget()
    editor.name.setText("Globex")
    editor.memories.writable.setCurrentText("Job (used for Acme)")
    editor.accept()
    assert cli.json("template", "list") == []
    click_accept(QApplication.activeModalWidget())
    assert [template["client"] for template in cli.json("template", "list")] == ["Globex"]


def test_package_offers_its_languages_and_shows_its_details(window, qtbot, cli, tmp_path, open_dialog, monkeypatch):
    (path := tmp_path / "job.sdlppx").write_bytes(build_job_package())
    dialog = open_dialog(Action.NEW_PROJECT, path)
    qtbot.waitUntil(lambda: dialog.package_targets.count() == 2)
    assert "Use the formal address." in dialog.package_summary.text()
    dialog.accept()
    assert "Select a target language" in dialog.error_label.text()
    dialog.package_targets.set_checked(["de-DE", "fr-FR"])
    dialog.accept()
    wait_for_jobs(qtbot, window)
    assert {row["project"] for row in cli.json("project", "list")} == {"job (de-DE)", "job (fr-FR)"}
    files = open_dialog(Action.FILES)
    qtbot.waitUntil(lambda: files.references.currentText() == "en-US/style.txt")


def test_file_list_opens_exports_and_removes_single_files(window, store, qtbot, cli, tmp_path, open_dialog, text_file):
    project = make_project(store, tmp_path, "One")
    cli("import", text_file, "--project", "Job")
    window.context.open_project(project)

    def select_text_file():
        dialog = open_dialog(Action.FILES)
        qtbot.waitUntil(lambda: len(dialog.table.items) == 2)
        dialog.table.selectRow(1)
        return dialog

    select_text_file().open_file()
    qtbot.waitUntil(lambda: window.context.session.current.source.plain == "Open the door.")
    select_text_file().export_file()
    qtbot.waitUntil(lambda: hasattr(QApplication.activeModalWidget(), "directory"), timeout=60_000)
    QApplication.activeModalWidget().accept()
    wait_for_jobs(qtbot, window)
    assert [path.name for path in (tmp_path / "de").iterdir()] == ["letter.txt"]
    select_text_file().confirm_removal()
    click_accept(QApplication.activeModalWidget())
    qtbot.waitUntil(lambda: window.notifier.notice.message.text() == "Removed letter.txt.", timeout=60_000)
    assert [segment.source.plain for segment in window.context.session.cache] == ["One"]
    cli("log", "verify", "Job")


def test_open_window_survives_removal_of_its_current_file_by_command(window, store, qtbot, cli, tmp_path, text_file):
    project = make_project(store, tmp_path, "One")
    cli("import", text_file, "--project", "Job")
    window.context.open_project(project)
    window.context.session.save()
    cli("project", "remove-file", "Job", "job.xlf", "--yes")
    qtbot.waitUntil(lambda: len(window.context.session.cache) == 1, timeout=60_000)
    qtbot.keyClicks(window.grid.target, "Auf")
    window.context.session.save()
    assert [segment["target"] for segment in cli.json("segments", "Job")] == ["Auf"]
    cli("log", "verify", "Job")
