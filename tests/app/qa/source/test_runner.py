import csv

import pytest

from app.documents.importer import ImportOptions, import_files
from app.qa.dictionaries import get_dictionary_directory
from app.qa.source.runner import check_source
from app.terminology.term_bases import add_term
from tests.projects import make_project
from tm.records.term import Term, TermEntry, TermStatus
from tm.store import quality, terms
from tm.text.languages import LanguagePair

EN_DE = LanguagePair("en", "de")
WORDS = "create paging file open the folder containing report door was removed stop wait then minutes"


@pytest.fixture(autouse=True)
def dictionary(store):
    directory = get_dictionary_directory(store)
    directory.mkdir()
    (directory / "en.aff").write_text("SET UTF-8\n")
    (directory / "en.dic").write_text("\n".join(["20", *WORDS.split()]))


def list_flags(store, project):
    return [(f.number, f.finding.check, f.words) for f in check_source(store, project.id).flags]


def test_flag_offsets_refer_to_tagged_text(store, tmp_path):
    project = make_project(store, tmp_path, "Stop", "{1}Open the {2>folder<2} containing the report.")
    (flag,) = check_source(store, project.id).flags
    assert flag.number == 2
    assert str(flag.source[flag.finding.start : flag.finding.end]) == "folder<2} containing"


def test_an_approved_term_suppresses_a_flag(store, tmp_path):
    project = make_project(store, tmp_path, "Create paging file")
    add_term(store, project.id, EN_DE, "page", "Seite")
    add_term(store, project.id, EN_DE, "file", "Datei")
    assert list_flags(store, project) == [(1, "missing-article", "paging file")]
    add_term(store, project.id, EN_DE, "paging file", "Auslagerungsdatei")
    assert list_flags(store, project) == []


def test_a_forbidden_source_term_suppresses_nothing(store, tmp_path):
    project = make_project(store, tmp_path, "Create paging file")
    entry = TermEntry((Term("en", "paging file", TermStatus.FORBIDDEN), Term("de", "Auslagerung")))
    with store.begin_write() as connection:
        terms.add_entry(connection, terms.ensure_writable_term_base(connection, project.id), entry)
    assert len(list_flags(store, project)) == 1


def test_typo_is_flagged_until_added_to_user_dictionary(store, tmp_path):
    project = make_project(store, tmp_path, "Open the dooor in Zorblat.")
    assert list_flags(store, project) == [(1, "typos", "dooor")]
    with store.begin_write() as connection:
        quality.add_words(connection, "en", ["dooor"])
    assert list_flags(store, project) == []


def test_word_in_three_distinct_segments_is_not_a_typo(store, tmp_path):
    sources = "Open the recordset.", "Create the recordset.", "Stop the recordset."
    project = make_project(store, tmp_path, *sources, *["Open the dooor."] * 3)
    assert {words for *_, words in list_flags(store, project)} == {"dooor"}


def test_missing_dictionary_is_reported(store, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("app.qa.source.runner.find_dictionary_path", lambda *_: None)
    make_project(store, tmp_path, "Open the dooor.")
    assert "no dictionary for en" in cli("source", "check", "Job").stderr


def test_wrong_split_is_flagged_only_within_paragraph(store, tmp_path):
    text_path, srx_path = tmp_path / "job.txt", tmp_path / "rules.srx"
    text_path.write_text("Wait. then stop.\n\nopen the door.")
    srx_path.write_text(
        '<srx xmlns="http://www.lisa.org/srx20" version="2.0"><header cascade="no"'
        ' segmentsubflows="yes"/><body><languagerules><languagerule languagerulename="all">'
        r'<rule break="yes"><beforebreak>\.</beforebreak><afterbreak>\s</afterbreak></rule>'
        '</languagerule></languagerules><maprules><languagemap languagepattern=".*"'
        ' languagerulename="all"/></maprules></body></srx>'
    )
    project = import_files(store, [text_path], ImportOptions(languages=EN_DE, srx=srx_path)).project
    assert list_flags(store, project) == [(1, "wrong-split", ".")]


def test_command_rejects_non_english_source(store, cli, tmp_path):
    make_project(store, tmp_path, "Die Tür", languages=("de", "en"))
    assert "no English source" in cli("source", "check", "Job", status=1).output


def test_command_persists_options_and_ignored_flags(store, cli, tmp_path):
    make_project(store, tmp_path, "Create paging file", "The door was removed, then stop.")

    def run_check_command(*options):
        return [record["check"] for record in cli.json("source", "check", "Job", *options)]

    assert run_check_command() == ["missing-article", "passive"]
    assert run_check_command("--off", "disambiguate_ing_words") == run_check_command() == ["passive"]
    assert run_check_command("--max-words", 5, "--ignore", 2, "passive") == run_check_command() == ["long-sentence"]
    assert run_check_command("--ignored") == ["long-sentence", "passive"]
    cli("source", "check", "Job", "--strict", status=1)
    cli("source", "check", "Job", "--strict", "--max-words", 6)
    assert "nothing in segment 1" in cli("source", "check", "Job", "--ignore", 1, "passive", status=1).output
    enabled_by_check = {r["check"]: r["on"] for r in cli.json("source", "check", "Job", "--list")}
    assert (enabled_by_check["implicit-subject"], enabled_by_check["passive"]) == (False, True)


def test_csv_report_escapes_formulas(store, cli, tmp_path):
    make_project(store, tmp_path, "=1+1 was removed.")
    cli("source", "check", "Job", "--out", tmp_path / "flags.csv")
    with (tmp_path / "flags.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)
    assert (row["Words"], row["Source"]) == ("was removed", "'=1+1 was removed.")
