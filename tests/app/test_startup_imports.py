"""Imports dominate start-up time, so these tests list the slow modules that each entry point must not load."""

import json
import subprocess
import sys
from importlib.util import find_spec

from app.projects.preferences import Preferences
from app.projects.settings import save_settings
from app.ui.core.preloading import EDITING_MODULES
from tests.projects import make_project

SLOW_LIBRARIES = {
    "PIL", "PySide6", "alembic", "babel", "ctranslate2", "httpx", "jinja2", "keyring", "langcodes", "lxml",
    "matplotlib", "numpy", "openpyxl", "rapidfuzz", "regex", "sacrebleu", "scipy", "sqlalchemy", "translate",
}  # fmt: skip
COMMAND_SCRIPT = """
import atexit, json, sys
from app.main import main
atexit.register(lambda: print(json.dumps(list(sys.modules))))
main()
"""


WINDOW_SCRIPT = """
import builtins, gc, json, os, sys
builtin_import = builtins.__import__
import app.main, app.ui
from PySide6.QtWidgets import QApplication
def report_modules(application):
    (window,) = (widget for widget in application.topLevelWidgets() if widget.isVisible())
    assert window.context.session.current
    assert gc.isenabled()
    assert builtins.__import__ is builtin_import, "PySide6's slow import hook is installed"
    print(json.dumps(list(sys.modules)), flush=True)
    window.close()
    os._exit(0)
QApplication.exec = report_modules
app.main.main()
"""
# Only workers, dialogs and hidden panes use these, or they load after the first paint.
DEFERRED_MODULES = {
    "app.documents.exporter", "app.documents.importer", "app.formats.registry", "app.qa.spell_checker",
    "app.review.assessment", "app.rules.engine", "app.suggestions.pretranslation", "tm.exchange.tbx", "tm.exchange.tmx",
    "tm.search.matcher", "tm.store.backups", "tm.store.migrations.format2", "tm.store.schema.all_tables",
    "app.qa.registry", "app.ui.memories.concordance", "app.ui.preview.pane", "app.ui.qa.pane", "app.ui.start",
    "tm.text.tokens",
}  # fmt: skip


def list_imported_modules(script, *arguments):
    """Run `script` in a new process, and return the JSON list on its last line of output as a set."""
    output = subprocess.check_output([sys.executable, "-c", script, *map(str, arguments)], encoding="utf-8")
    return set(json.loads(output.splitlines()[-1]))


def test_help_imports_no_subcommand_and_no_slow_library():
    modules = list_imported_modules(COMMAND_SCRIPT, "--help")
    assert {name for name in modules if name.startswith("app.cli.")} == {"app.cli.root"}
    assert modules & SLOW_LIBRARIES == set()


def test_a_store_command_imports_only_sqlalchemy_and_no_migration(store):
    modules = list_imported_modules(COMMAND_SCRIPT, "project", "list")
    assert modules & SLOW_LIBRARIES == {"sqlalchemy"}
    assert "tm.store.migrations.format2" not in modules


def test_the_window_opens_the_last_project_without_the_modules_of_workers_and_dialogs(store, tmp_path):
    project = make_project(store, tmp_path, "One", "Two")
    save_settings(store, Preferences(last_project=project.id))
    modules = list_imported_modules(WINDOW_SCRIPT)
    assert modules & SLOW_LIBRARIES <= {"PySide6", "regex", "sqlalchemy"}
    assert modules & DEFERRED_MODULES == set()
    assert all(map(find_spec, (*DEFERRED_MODULES, *EDITING_MODULES)))
