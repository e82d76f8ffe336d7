import subprocess
import sys

from tests.projects import make_project


def test_start_page_shows_client_due_date_and_progress_per_project(window, store, tmp_path, qtbot, cli):
    make_project(store, tmp_path, "One", ("Two", "Zwei", "translated"), name="First")
    make_project(store, tmp_path, "Three", name="Second")
    cli("project", "settings", "First", "client=Acme", "due=2001-02-03")
    window.context.resources_changed.emit()
    model = window.start_page.projects.model()

    def get_counts():
        return {
            model.index(n, 0).data(): [model.index(n, column).data() for column in (1, 3, 4)]
            for n in range(model.rowCount())
        }

    expected = {"First": ["Acme", "⚠ 2001-02-03, overdue", "50% · 1 of 2"], "Second": ["", "", "0% · 0 of 1"]}
    qtbot.waitUntil(lambda: get_counts() == expected)


def test_the_window_starts_without_numpy():
    script = "import sys, app.cli.root, app.ui.application; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
