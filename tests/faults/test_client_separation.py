"""Prepared MT is limited to projects that selected it, and exports omit the account name."""

import json
import lzma
import os
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from app.editing.commands import add_comment
from app.editing.confirmation import confirm_segment
from tests.projects import load_targets, make_project, write_tmx_file
from tests.sessions import type_text
from tm.records.event import EventKind

ACCOUNT_NAME = "account7q"
SOURCE = "Call us"


@pytest.fixture(autouse=True)
def set_account_name(monkeypatch):
    monkeypatch.setenv("LOGNAME", ACCOUNT_NAME)


def install_prepared_mt(cli, directory, target, *options, name="job"):
    cli("mt", "install", write_tmx_file(directory / "mt.tmx", [(SOURCE, target)]), "--as", name, *options)


def create_format1_store(script):
    """Unpack the released store, and run the SQL `script` on it before any migration."""
    path = Path(os.environ["CAESURA_DB"])
    path.parent.mkdir()
    fixture_path = Path(__file__).parents[1] / "tm/store/released/1.db.xz"
    path.write_bytes(lzma.decompress(fixture_path.read_bytes()))
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def export_all_formats(cli, project_name, directory):
    """Return the names and unpacked contents of all of the project's exports."""
    directory.mkdir()
    cli("export", project_name, "--out", directory / "documents")
    cli("memory", "export", project_name, "--out", directory / "memory.tmx")
    cli("terms", "export", project_name, "--out", directory / "terms.tbx")
    for format_name, suffix in (("xliff", "xlf"), ("docx", "docx")):
        cli("send", project_name, "--format", format_name, "--out", directory / f"sent.{suffix}")
    for suffix in ("csv", "html"):
        cli("review", "score", project_name, "--out", directory / f"review.{suffix}")
    for format_name in ("jsonl", "csv", "translog", "tprdb"):
        cli("log", "export", project_name, "--format", format_name, "--out", directory / format_name)
    contents = []
    for path in filter(Path.is_file, directory.rglob("*")):
        contents += [path.name.encode(), path.read_bytes()]
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                contents += map(archive.read, archive.namelist())
    return b"\n".join(contents).decode(errors="replace")


def test_prepared_mt_prefills_only_the_project_that_selected_it(cli, store, tmp_path):
    first, second = (make_project(store, tmp_path, SOURCE, name=name) for name in "AB")
    install_prepared_mt(cli, tmp_path, "Client A", "--project", "A")
    for name in "AB":
        cli("pretranslate", name)
    cli("mt", "remove", "job")  # A removed engine's cache is still used, in its own project.
    cli("pretranslate", "B")
    assert (load_targets(store, first), load_targets(store, second)) == (["Client A"], [""])


def test_replaced_prepared_mt_must_be_selected_again(cli, store, tmp_path):
    project = make_project(store, tmp_path, SOURCE, name="A")
    install_prepared_mt(cli, tmp_path, "Client A")
    cli("mt", "use", "A", "job")
    install_prepared_mt(cli, tmp_path, "Client B", "--replace")
    assert "“job” was replaced" in cli("pretranslate", "A", status=1).stderr
    assert "“job” was replaced" in cli("pretranslate", "A", "--engine", "job", status=1).stderr
    assert load_targets(store, project) == [""]
    cli("mt", "use", "A", "job")
    cli("pretranslate", "A")
    assert load_targets(store, project) == ["Client B"]


SHOWN_DETAIL = json.dumps({"suggestions": [{"origin": "mt", "system": "job"}]})


@pytest.mark.parametrize(
    "script",
    [
        "UPDATE segments SET system = 'job' WHERE origin = 'mt'",
        f"UPDATE events SET kind = {EventKind.SHOWN.value}, detail = '{SHOWN_DETAIL}'"
        f" WHERE kind = {EventKind.KEY_DOWN.value}",
        """INSERT INTO settings SELECT id, 'machine', '{"chosen": true, "engines": ["job"]}'
        FROM projects""",
    ],
    ids=["filled", "shown", "chosen"],
)
def test_format1_project_keeps_only_the_prepared_mt_that_it_used(cli, tmp_path, monkeypatch, script):
    from mt_connectors.local.install import install_model

    with monkeypatch.context() as patch:
        patch.setattr("mt_connectors.local.model_store._STAMP_PREFIX", "")
        for name in ("job", "unused"):
            install_model(str(write_tmx_file(tmp_path / "mt.tmx", [(SOURCE, "Client A")])), name)
    create_format1_store(script)
    assert [engine["name"] for engine in cli.json("mt", "use", "Sample")] == ["job"]
    install_prepared_mt(cli, tmp_path, "Client B", "--replace")
    assert cli.json("mt", "use", "Sample") == []


@pytest.mark.parametrize("author", ["", ACCOUNT_NAME])
def test_exports_contain_the_account_name_only_if_set_as_author(cli, store, open_session, tmp_path, author):
    cli("settings", f"author={author}")
    session = open_session(project=make_project(store, tmp_path / ACCOUNT_NAME, SOURCE))
    type_text(session, "Anrufen")
    confirm_segment(session)
    add_comment(session, session.current.id, "Check this")
    session.save()
    cli("terms", "add", "Job", "call", "anrufen")
    cli("review", "mark", "Job", 1, "Mistranslation", "--text", "Anrufen")
    exported_text = export_all_formats(cli, "Job", tmp_path / "exports")
    assert (ACCOUNT_NAME in exported_text) == bool(author)
    assert f'creationid="{author or "Translator"}"' in exported_text


@pytest.mark.parametrize(
    ("stored_name", "author", "is_exported"),
    [
        (ACCOUNT_NAME, "", False),
        (ACCOUNT_NAME, "Chosen name", False),
        (ACCOUNT_NAME, ACCOUNT_NAME, True),
        ("earlier-account", None, False),
        ("Earlier chosen name", "", True),
    ],
)
def test_migration_replaces_only_names_stored_by_default(cli, tmp_path, stored_name, author, is_exported):
    person_row = f"INSERT INTO settings VALUES (NULL, 'person', '{json.dumps({'author': author})}')"
    create_format1_store(f"""
        UPDATE units SET created_by = '{stored_name}', changed_by = '{stored_name}'
            WHERE segment_id IS NOT NULL;
        UPDATE comments SET author = '{stored_name}';
        UPDATE error_marks SET reviewer = '{stored_name}';
        INSERT INTO rubric_verdicts SELECT id, '{stored_name}', 'p', 'd', 1 FROM projects;
        INSERT INTO rubric_verdicts SELECT id, 'Translator', 'p', 'd', 0 FROM projects;
        DELETE FROM settings WHERE "group" = 'person';
        {"" if author is None else person_row}
    """)
    assert (stored_name in export_all_formats(cli, "Sample", tmp_path / "exports")) == is_exported
    with closing(sqlite3.connect(os.environ["CAESURA_DB"])) as connection:
        verdicts = dict(connection.execute("SELECT grader, met FROM rubric_verdicts"))
    assert verdicts == {"Translator": 0, stored_name if is_exported else "Translator 2": 1}
