from datetime import datetime

import pytest

from app.documents.export_preflight import find_export_errors
from app.editing.confirmation import confirm_segment
from app.editing.session import EditSession
from app.projects.catalog import get_project
from app.projects.recording_choice import disable_recording
from tests.app.formats.packages.test_trados import build_job_package
from tests.projects import load_segments, make_project, write_tmx_file, write_xliff_file
from tm.store.copies import create_automatic_backup
from tm.store.projects import list_documents
from tm.text.due_dates import is_overdue


def write_text(path, text):
    path.write_text(text, encoding="utf-8")
    return path


def get_pairs(cli):
    return {
        row["project"]: [f"{pair['source']}>{pair['target']}" for pair in row["languages"]]
        for row in cli.json("project", "list")
    }


def read_store_bytes(store):
    return b"".join(path.read_bytes() for path in store.path.parent.rglob("*") if path.is_file())


@pytest.fixture
def acme(cli, store, tmp_path):
    """The template Acme, saved from the project Job."""
    make_project(store, tmp_path, "Open the door.", memory=[("Open the door.", "Öffne die Tür.")])
    cli("project", "settings", "Job", "client=Acme", "mt-threshold=80", "due=2027-03-31")
    cli("terms", "add", "Job", "door", "Tür")
    cli("analyse", "Job", "--rates", "word-rate=0.1", "--weight", "exact=50")
    cli("template", "save", "Acme", "--from", "Job")


def test_template_gives_a_new_project_its_languages_resources_settings_and_rates(cli, acme, tmp_path):
    cli("import", write_text(tmp_path / "next.txt", "Open the door."), "--template", "Acme")
    [settings] = cli.json("project", "settings", "next")
    assert (settings["client"], settings["mt_threshold"], settings["due"]) == ("Acme", 80, "")
    assert get_pairs(cli)["next"] == ["en>de"]
    assert [(row["band"], row["amount"]) for row in cli.json("analyse", "next") if row["words"]] == [("exact", "0.15")]
    assert {row["memory"] for row in cli.json("memory", "list")} == {"Job", "client"}
    assert "next" in cli("terms", "list").stdout


def test_template_is_applied_only_on_request_and_never_across_clients(cli, acme, tmp_path):
    path = write_xliff_file(tmp_path / "other.xlf", "Open the door.")
    cli("import", path, "--client", "Globex")
    assert [row["band"] for row in cli.json("analyse", "other") if row["words"]] == ["no match"]
    assert "new project" in cli("import", path, "--project", "other", "--template", "Acme", status=1).stderr
    assert "not for “Globex”" in cli("import", path, "--client", "Globex", "--template", "Acme", status=1).stderr
    assert "is for “Globex”" in cli("template", "save", "Acme", "--from", "other", status=1).stderr
    assert "would mix" in cli("template", "save", "Globex", "--memory", "Job", status=1).stderr
    cli("template", "save", "Globex", "--memory", "Job", "--share")


def test_template_keeps_its_memories_when_a_project_is_deleted_and_is_erased_from_backups(cli, store, acme):
    cli("project", "delete", "Job", "--with-memory", "--yes")
    assert [memory["memory"] for memory in cli.json("template", "list")[0]["memories"]] == ["Job", "client"]
    create_automatic_backup(store, "automatic")
    cli("template", "delete", "Acme")
    assert b"Acme" not in read_store_bytes(store)


def test_disabled_recording_applies_to_existing_new_and_template_projects(cli, store, acme, tmp_path):
    disable_recording(store)
    cli("import", write_xliff_file(tmp_path / "a.xlf", "One"))
    cli("import", write_xliff_file(tmp_path / "b.xlf", "One"), "--template", "Acme")
    assert [cli.json("project", "settings", name)[0]["recording"] for name in ("Job", "a", "b")] == [False] * 3


def test_added_file_takes_only_the_languages_that_it_does_not_name(cli, store, tmp_path):
    project = make_project(store, tmp_path, "One")
    no_target = write_xliff_file(tmp_path / "b.xlf", "Trois", languages=("fr", ""))
    own_pair = write_xliff_file(tmp_path / "c.xlf", "Four", languages=("en", "ja"))
    cli("import", write_text(tmp_path / "a.txt", "Two"), no_target, own_pair, "--project", "Job")
    assert [str(s.languages) for s in load_segments(store, project)] == ["en → de", "en → de", "fr → de", "en → ja"]
    assert "--source-lang" in cli("import", write_text(tmp_path / "d.txt", "Five"), "--project", "Job", status=1).stderr


def test_several_targets_give_one_project_each_with_a_shared_tmx_or_nothing(cli, tmp_path):
    paths = write_text(tmp_path / "a.txt", "One"), write_tmx_file(tmp_path / "tm.tmx", [("One", "Eins")])
    options = "--source-lang", "en", "--target-lang", "de", "--target-lang"
    cli("import", *paths, *options, "en", status=1)
    assert get_pairs(cli) == {}
    cli("import", *paths, *options, "ja", "--due", "2027-03-31T17:00")
    assert get_pairs(cli) == {"a (de)": ["en>de"], "a (ja)": ["en>ja"]}
    assert {row["due"] for row in cli.json("project", "list")} == {"2027-03-31 17:00"}
    assert {row["memory"] for row in cli.json("memory", "list")} == {"a (de)", "a (ja)", "tm"}


def test_existing_memory_is_attached_on_import(cli, acme, tmp_path):
    cli("import", write_xliff_file(tmp_path / "b.xlf", "Open the door."), "--attach-memory", "client")
    assert [row["band"] for row in cli.json("analyse", "b") if row["words"]] == ["exact"]


def test_package_shows_comment_due_date_and_reference_files(cli, tmp_path):
    (path := tmp_path / "job.sdlppx").write_bytes(build_job_package())
    assert "Comment: Use the formal address." in cli("import", path, "--target-lang", "de-DE").stderr
    assert cli.json("project", "files", "job")[0]["package"] == {
        "comment": "Use the formal address.",
        "due": "2027-03-31 17:00",
        "reference_files": ["en-US/style.txt"],
    }
    assert cli.json("project", "list")[0]["due"] == "2027-03-31 17:00"
    cli("project", "reference", "job", "job.sdlppx", "en-US/style.txt", "--out", tmp_path / "style.txt")
    assert (tmp_path / "style.txt").read_text() == "Be brief."


@pytest.mark.parametrize("with_units", [True, False])
def test_removed_file_is_erased_from_store_log_and_backups(cli, store, tmp_path, with_units):
    removed = write_xliff_file(
        tmp_path / "a.xlf", ("Zanzibar", "Sansibar"), "The unit's context", ("Quokka", "Kurzschwanz")
    )
    kept = write_xliff_file(tmp_path / "b.xlf", ("One", "Eins", "translated"), "Two words")
    cli("import", removed, kept, "--project", "P")
    session = EditSession(store, get_project(store, "P"))
    session.enter_segment(session.cache.order[0])
    confirm_segment(session)
    session.enter_segment(session.cache.order[3])
    session.close()
    cli("send", "P", "--format", "xliff", "--out", tmp_path / "sent.xlf")
    create_automatic_backup(store, "automatic")
    cli("project", "remove-file", "P", "a.xlf", "--yes", *["--with-units"] * with_units)
    data = read_store_bytes(store)
    assert (b"Quokka" in data, b"Kurzschwanz" in data, b"Sansibar" in data) == (False, False, not with_units)
    assert [(f["document"], f["done_segments"], f["words"]) for f in cli.json("project", "files", "P")] == [
        ("b.xlf", 1, 3)
    ]
    cli("check")
    for backup in store.backup_directory.glob("*.db"):
        cli("--db", backup, "log", "verify", "P")


def test_export_checks_only_the_selected_documents_and_keeps_project_numbers(cli, store, tmp_path):
    files = [write_xliff_file(tmp_path / f"{name}.xlf", ("One", "Eins"), ("Page %s", "Seite")) for name in "abc"]
    cli("import", *files, "--project", "P")
    project_id = get_project(store, "P").id
    with store.begin_read() as connection:
        first, _, third = (document.id for document in list_documents(connection, project_id))
    for document_ids, expected_numbers in (((), [2, 4, 6]), ([third], [6]), ({third, first}, [2, 6])):
        errors = find_export_errors(store, project_id, document_ids=document_ids)
        assert [error.number for error in errors] == expected_numbers


def test_single_file_is_exported(cli, tmp_path):
    cli("import", *(write_xliff_file(tmp_path / f"{name}.xlf", "One") for name in "ab"), "--project", "P")
    [result] = cli.json("export", "P", "--file", "b.xlf", "--out", tmp_path / "out")
    assert ([path.name for path in (tmp_path / "out").iterdir()], result["segments"]) == (["b.xlf"], 1)
    assert "it has a.xlf, b.xlf" in cli("export", "P", "--file", "c", "--out", tmp_path / "out", status=1).stderr


@pytest.mark.parametrize("due", ["03/04/2027", "2027-02-30", "tomorrow"])
def test_invalid_due_date_is_rejected(cli, store, tmp_path, due):
    make_project(store, tmp_path, "One")
    assert "is not a date" in cli("project", "settings", "Job", f"due={due}", status=1).stderr


def test_due_date_without_time_lasts_all_day():
    now = datetime(2027, 3, 31, 18)
    assert [is_overdue(due, now) for due in ("2027-03-31", "2027-03-31 17:00", "2027-03-30", "")] == [0, 1, 1, 0]
