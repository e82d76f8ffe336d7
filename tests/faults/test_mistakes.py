"""A user error or an internal error causes no data loss."""

import pytest

from app.documents.exporter import export_project
from tests.projects import load_targets, make_project, write_tmx_file, write_xliff_file
from tests.sessions import type_text
from tm.records.project import Task
from tm.store.memories import create_memory, find_memory


def test_backup_overwrites_only_a_previous_backup(cli, tmp_path):
    original_bytes = write_xliff_file(tmp_path / "keep.xlf", "One").read_bytes()
    assert "no earlier backup" in cli("backup", tmp_path / "keep.xlf", status=1).stderr
    assert (tmp_path / "keep.xlf").read_bytes() == original_bytes
    for _ in range(2):
        cli("backup", tmp_path / "copy.db")


def test_memory_export_overwrites_only_its_own_previous_output(cli, tmp_path):
    original, export_path = (write_tmx_file(tmp_path / "client.tmx", [("One", "Eins")]), tmp_path / "own.tmx")
    original_bytes = original.read_bytes()
    cli("import", original)
    assert "--replace" in cli("memory", "export", "client", "--out", original, status=1).stderr
    assert original.read_bytes() == original_bytes
    for _ in range(2):
        cli("memory", "export", "client", "--out", export_path)
    cli("import", export_path)
    cli("memory", "export", "own", "--out", export_path, status=1)
    cli("memory", "export", "client", "--out", original, "--replace")
    assert original.read_bytes() != original_bytes


def test_term_export_overwrites_a_file_only_with_replace_flag(cli, tmp_path):
    (path := tmp_path / "terms.csv").write_text("en;de\nvalve;Ventil\n")
    cli("terms", "import", "T", path)
    assert "--replace" in cli("terms", "export", "T", "--out", path, status=1).stderr
    assert path.read_text() == "en;de\nvalve;Ventil\n"
    cli("terms", "export", "T", "--out", path, "--replace")
    assert "valve,Ventil" in path.read_text()


@pytest.mark.parametrize("tag", ["german", "de de", "d"])
def test_invalid_language_tag_is_rejected(cli, tmp_path, tag):
    path = write_xliff_file(tmp_path / "job.xlf", "One")
    assert "not a language tag" in cli("import", path, "--target-lang", tag, status=1).stderr
    assert cli.json("project", "list") == []
    cli("import", path, "--target-lang", "SR_latn-rs")


def test_export_in_revise_task_counts_unreviewed_segments_as_unconfirmed(store, open_session, tmp_path):
    project = make_project(store, tmp_path, ("One", "Eins", "translated"))
    assert export_project(store, project.id, tmp_path / "out")[1].is_ready
    open_session(project=project, task=Task.REVISE)
    assert export_project(store, project.id, tmp_path / "out")[1].unconfirmed == 1


def test_failing_write_is_rolled_back_and_reported_and_the_target_is_saved(store, open_session):
    def write_and_raise(connection):
        create_memory(connection, "Half")
        raise ZeroDivisionError

    session = open_session("One")
    session.enqueue_write(write_and_raise)
    session.enqueue_write(lambda connection: create_memory(connection, "Sound"))
    type_text(session, "Eins")
    session.save()
    assert load_targets(store, session.project) == ["Eins"]
    with store.begin_read() as connection:
        assert find_memory(connection, "Sound")
        assert not find_memory(connection, "Half")
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        session.refresh()
    session.refresh()


def test_score_ignores_trailing_blank_lines(cli, tmp_path):
    (hyp := tmp_path / "hyp.txt").write_text("a b c d\n\n  \n")
    (ref := tmp_path / "ref.txt").write_text("a b c x\n")
    assert cli.json("score", "--metric", "hter", "--hyp", hyp, "--ref", ref)[0]["score"] == 0.25
