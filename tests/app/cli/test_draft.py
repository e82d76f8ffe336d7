"""`caesura draft`."""

import io
from pathlib import Path

import click
import pytest

from app.cli.root import caesura
from tests.projects import write_xliff_file


def test_draft_has_its_formats_suffix_and_exists_until_enter_is_pressed(tmp_path, monkeypatch):
    def run_command(*arguments):
        caesura.main(["--db", str(tmp_path / "store.db"), *arguments], standalone_mode=False)

    drafts = {}
    monkeypatch.setattr(click, "launch", lambda path: drafts.update({Path(path): Path(path).read_text()}))
    monkeypatch.setattr("sys.stdin", terminal := io.StringIO("\n"))
    run_command("import", str(write_xliff_file(tmp_path / "job.bat", ("Open", "Auf"))), "--project", "Job")
    with pytest.raises(click.ClickException, match="needs a terminal"):
        run_command("draft", "Job")
    terminal.isatty = lambda: True
    run_command("draft", "Job")
    ((path, text),) = drafts.items()
    assert (path.name, "<target>Auf</target>" in text, path.parent.exists()) == ("job.bat.xlf", True, False)
