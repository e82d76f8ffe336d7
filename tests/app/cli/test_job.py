"""End-to-end tests of a translation job on the command line."""

import subprocess
import sys
from dataclasses import replace

import pytest

from app.documents.importer import ImportOptions, import_files
from app.editing import commands
from app.editing.confirmation import confirm_segment
from app.formats.registry import get_format
from tests.projects import write_tmx_file, write_xliff_file
from tests.sessions import type_text
from tm.errors import CancelledError
from tm.records.event import ChangeCause
from tm.records.project import Task
from tm.text.tagged import TaggedText


def get_column(rows, name):
    return [row[name] for row in rows]


def dump_database(store):
    with store.begin_read() as connection:
        lines = connection.connection.driver_connection.iterdump()
        return [line for line in lines if "sqlite_sequence" not in line]


def test_import_pretranslate_and_export(cli, tmp_path):
    job = write_xliff_file(
        tmp_path / "job.xlf", "Save {1>file<1}", "Save files", "Good morning", "Unknown", ("Yes", "Ja")
    )
    memory = write_tmx_file(tmp_path / "tm.tmx", [("Save {1>file<1}", "{1>Datei<1} sichern")])
    cli("mt", "install", write_tmx_file(tmp_path / "mt.tmx", [("Good morning", "Guten Morgen")]), "--as", "E")
    cli("import", job, memory, "--project", "P", "--memory", "M")
    cli("project", "settings", "P", "mt-threshold=74")
    assert "2 segments with matches and 1 with MT; 1 left" in cli("pretranslate", "P", "--engine", "E").stdout
    rows = cli.json("segments", "P")
    assert rows[0] == {
        "document": "job.xlf",
        "number": 1,
        "source": "Save {1>file<1}",
        "target": "{1>Datei<1} sichern",
        "status": "draft",
        "locked": False,
        "origin": "tm",
        "match": 100,
        "system": "M",
    }
    assert [(row["origin"], row["match"]) for row in rows[1:]] == [
        ("tm", 74),
        ("mt", None),
        ("none", None),
        ("file", None),
    ]
    (state,) = cli.json("export", "P", "--out", tmp_path / "out")
    assert (state["empty"], state["unconfirmed"], state["machine_filled"]) == (1, 4, 3)
    assert '<g id="1">Datei</g> sichern</target>' in (tmp_path / "out" / "job.xlf").read_text()
    cli("log", "verify", "P")
    assert (
        cli.json("match", "--memory", "P", "--source-lang", "en", "--target-lang", "de", input="Good morning")[0][
            "matches"
        ]
        == []
    )


def test_tmx_unit_marked_as_mt_is_never_a_match(cli, tmp_path):
    memory = write_tmx_file(tmp_path / "tm.tmx", [("Save file", "Datei retten")], 'creationid="MT!"')
    cli("import", write_xliff_file(tmp_path / "job.xlf", "Save file", "Save files"), memory, "--project", "P")
    cli("pretranslate", "P")
    assert [(row["origin"], row["match"]) for row in cli.json("segments", "P")] == [("mt", None), ("none", None)]


def test_same_named_files_from_different_directories_get_separate_projects_and_memories(cli, tmp_path):
    for client, target in (("a", "Speichern"), ("b", "Sichern")):
        directory = tmp_path / client
        cli(
            "import",
            write_xliff_file(directory / "job.xlf", "Save"),
            write_tmx_file(directory / "memory.tmx", [("Save", target)]),
        )
    for project, target in (("job", "Speichern"), ("job (2)", "Sichern")):
        cli("pretranslate", project)
        assert get_column(cli.json("segments", project), "target") == [target]
    (result,) = cli.json("import", write_tmx_file(tmp_path / "c" / "memory.tmx", [("Save", "Retten")]))
    assert result["into"] == "memory (3)"


def test_importing_the_same_files_again_adds_nothing(cli, tmp_path):
    files = (write_xliff_file(tmp_path / "job.xlf", "One"), write_tmx_file(tmp_path / "tm.tmx", [("One", "Eins")]))
    assert get_column(cli.json("import", *files, "--project", "P"), "added") == [1, 1]
    assert get_column(cli.json("import", *files, "--project", "P"), "added") == [0, 0]
    standalone_tmx = write_tmx_file(tmp_path / "loose.tmx", [("Two", "Zwei")])
    assert get_column(cli.json("import", standalone_tmx) + cli.json("import", standalone_tmx), "added") == [1, 0]
    write_xliff_file(files[0], "Other")
    assert "different document of this name" in cli("import", files[0], "--project", "P", status=1).stderr


def test_same_named_documents_are_exported_to_their_subdirectories(cli, tmp_path):
    files = [write_xliff_file(tmp_path / tag / "ui.xlf", "One", languages=("en", tag)) for tag in ("de", "fr")]
    cli("import", *files, "--project", "P")
    cli("export", "P", "--out", tmp_path / "out")
    assert (tmp_path / "out/fr/ui.xlf").read_bytes() == files[1].read_bytes()


@pytest.mark.parametrize(
    ("languages", "hint"),
    [
        (("en", ""), "; give --target-lang."),
        (("en", "EN"), "both en; give --target-lang."),
        (("", ""), "--source-lang"),
    ],
)
def test_missing_or_equal_languages_error_names_the_required_option(cli, tmp_path, languages, hint):
    job = write_xliff_file(tmp_path / "job.xlf", "One", languages=languages)
    assert hint in cli("import", job, status=1).stderr
    cli("import", job, "--source-lang", "en", "--target-lang", "FR_ca")
    assert cli.json("project", "list")[0]["languages"] == [{"source": "en", "target": "fr-CA"}]


def test_malformed_file_prints_one_error_line_and_rolls_back_the_import(store, tmp_path):
    valid_files = (
        write_xliff_file(tmp_path / "a.xlf", ("One", "Eins")),
        write_tmx_file(tmp_path / "tm.tmx", [("One", "Eins")]),
    )
    (tmp_path / "b.xlf").write_text(valid_files[0].read_text().replace("</source>", "</sauce>"))
    before = dump_database(store)
    command = [sys.executable, "-m", "app.main", "import", *valid_files, tmp_path / "b.xlf", "--memory", "M"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "b.xlf, line 3: the XML is not well-formed" in result.stderr
    assert dump_database(store) == before


def test_cancelled_import_leaves_database_unchanged(store, tmp_path):
    def cancel_import(completed_count, total):
        raise CancelledError

    before = dump_database(store)
    with pytest.raises(CancelledError):
        import_files(store, [write_xliff_file(tmp_path / "a.xlf", ("One", "Eins"))], ImportOptions(), cancel_import)
    assert dump_database(store) == before


def test_oversized_segment_is_rejected_with_its_line_number(cli, tmp_path):
    job = write_xliff_file(tmp_path / "job.xlf", "One", "x" * 100_001)
    assert "line 4: a segment of 100,001 characters" in cli("import", job, status=1).stderr


def test_units_are_split_into_sentences_and_rejoined_unless_matched_whole(cli, tmp_path):
    job = write_xliff_file(tmp_path / "job.xlf", "Go {1>on. Stop<1} here.", "Look up. Look down.")
    memory = write_tmx_file(tmp_path / "tm.tmx", [("Look up. Look down.", "Schau.")])
    cli("import", job, memory, "--project", "P")
    assert get_column(cli.json("segments", "P"), "source") == ["Go {1>on.", "Stop<1} here.", "Look up. Look down."]
    cli("pretranslate", "P", "--pseudo")
    cli("export", "P", "--out", tmp_path / "out")
    assert '⟦Go <g id="1">on.⟧ ⟦Stop</g> here.⟧' in (tmp_path / "out/job.xlf").read_text()
    cli("import", job, "--project", "Whole", "--no-split")
    assert len(cli.json("segments", "Whole")) == 2


@pytest.mark.parametrize(
    ("languages", "source", "expected"),
    [
        (("en", "ja"), "Go on. Stop here.", "⟦Go on.⟧⟦Stop here.⟧"),
        (("ja", "en"), "行く。止まる。", "⟦行く。⟧ ⟦止まる。⟧"),
    ],
)
def test_sentence_spacing_follows_the_target_language(cli, tmp_path, languages, source, expected):
    cli("import", write_xliff_file(tmp_path / "job.xlf", source, languages=languages))
    cli("pretranslate", "job", "--pseudo")
    cli("export", "job", "--out", tmp_path / "out")
    assert expected in (tmp_path / "out/job.xlf").read_text()


def test_pseudo_translation_rejects_edited_project_and_never_writes_to_memory(cli, open_session):
    session = open_session("One", "Two")
    cli("pretranslate", "Job", "--pseudo")
    session.save()
    session.refresh()
    confirm_segment(session)
    assert get_column(cli.json("memory", "list"), "units") == [0]
    commands.set_target(session, TaggedText.of("Eins"), ChangeCause.TYPING)
    session.save()
    assert "holds work" in cli("pretranslate", "Job", "--pseudo", status=1).stderr


def test_export_overwrites_original_only_with_replace_originals_option(cli, tmp_path):
    job = write_xliff_file(tmp_path / "job.xlf", "One")
    original = job.read_bytes()
    cli("import", job)
    cli("pretranslate", "job", "--pseudo")
    assert "--replace" in cli("export", "job", "--out", tmp_path, status=1).stderr
    assert job.read_bytes() == original
    cli("export", "job", "--out", tmp_path, "--replace-originals")
    assert "⟦One⟧" in job.read_text()


def test_invalid_tags_abort_the_export_and_report_the_segment_number(cli, open_session, tmp_path):
    session = open_session("{1>Bold<1}")
    cli("import", write_xliff_file(tmp_path / "fine.xlf", "Fine"), "--project", "Job")
    type_text(session, "{1>Fett")
    session.save()
    assert "segment 1: " in cli("export", "Job", "--out", tmp_path / "out", status=1).stderr
    assert list((tmp_path / "out").glob("*")) == []


def test_export_that_fails_round_trip_verification_is_deleted(cli, tmp_path, monkeypatch):
    cli("import", write_xliff_file(tmp_path / "job.xlf", "One"))
    cli("pretranslate", "job", "--pseudo")
    monkeypatch.setattr(
        "app.documents.document_writer.get_format",
        lambda name: replace(get_format(name), write=lambda data, languages, changed: data, bind_options=None),
    )
    assert "did not read back" in cli("export", "job", "--out", tmp_path / "out", status=1).stderr
    assert not (tmp_path / "out").exists()
    assert list(tmp_path.glob(".caesura-*")) == []


def test_change_report_marks_changes_and_escapes_markup(cli, open_session, tmp_path):
    session = open_session(("One", "Eins"), ("Two", "Zwei"))
    type_text(session, " <b>")
    commands.add_comment(session, session.current.id, "<script>why</script>")
    session.save()
    cli("project", "changes", "Job", "--out", tmp_path / "changes.html")
    page = (tmp_path / "changes.html").read_text()
    assert "Eins<ins> &lt;b&gt;</ins>" in page
    assert "&lt;script&gt;why" in page
    assert "Zwei" not in page


def test_export_of_revision_project_counts_unreviewed_segments_as_unconfirmed(cli, open_session, tmp_path):
    open_session(("One", "Eins", "translated"), task=Task.REVISE)
    assert cli.json("export", "Job", "--out", tmp_path / "out")[0]["unconfirmed"] == 1


def test_backup_contains_all_data_and_warns_about_the_keystroke_log(cli, open_session, tmp_path):
    session = open_session("One")
    type_text(session, "Eins")
    session.save()
    assert "keystroke log" in cli("backup", tmp_path / "copy.db").stdout
    assert get_column(cli.json("--db", tmp_path / "copy.db", "segments", "Job"), "target") == ["Eins"]
    cli("--db", tmp_path / "copy.db", "check")


def test_settings_are_validated(cli, open_session):
    open_session("One")
    assert "not in the range" in cli("project", "settings", "Job", "minimum-match=5", status=1).stderr
    assert "no setting “colour”" in cli("settings", "colour=red", status=1).stderr
    (settings,) = cli.json("project", "settings", "Job", "task=Revise", "propagate=no")
    assert (settings["task"], settings["propagate"], settings["mt_threshold"]) == ("revise", False, 75)
