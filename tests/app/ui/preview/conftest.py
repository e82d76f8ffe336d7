import pytest

from app.documents.importer import ImportOptions, ImportRole, import_files
from app.projects.catalog import get_project
from app.ui.preview.outlines import OutlineCache
from tm.text.languages import LanguagePair


@pytest.fixture
def open_files(window, qtbot, tmp_path):
    """A function that imports files, given as bytes by name, and opens their project with its first outline."""

    def import_and_open(files, target_language="de"):
        for name, data in files.items():
            (tmp_path / name).write_bytes(data)
        options = ImportOptions("Job", languages=LanguagePair("en", target_language), role=ImportRole.DOCUMENT)
        import_files(window.context.store, [tmp_path / name for name in files], options)
        with qtbot.waitSignal(window.findChild(OutlineCache).outline_loaded, timeout=60_000):
            window.context.open_project(get_project(window.context.store, "Job"))
        return window.grid.target

    return import_and_open
