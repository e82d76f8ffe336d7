import zipfile

import pytest

from app.qa.dictionaries import get_dictionary_directory
from tests.app.qa.projects import make_project, make_segment, write_dictionary
from tm.text.languages import LanguagePair


@pytest.fixture
def job(store):
    write_dictionary(get_dictionary_directory(store))
    make_project(store, make_segment("File", "Datei"), make_segment("Open 25", "26 öffnen"), make_segment("Name"))


def test_findings_report_segment_side_and_span(cli, job):
    assert cli.json("qa", "Job")[0] == {
        "number": 2,
        "check": "numbers",
        "severity": "warning",
        "message": "Number 25 is missing.",
        "side": "source",
        "start": 5,
        "end": 7,
        "ignored": False,
    }
    assert cli("qa", "Job").stdout.endswith("3 findings in 3 segments.\n")


def test_strict_mode_fails_until_all_findings_are_ignored_or_disabled(cli, job):
    cli("qa", "Job", "--strict", status=1)
    cli("qa", "Job", "--ignore", 2, "numbers", "--off", "empty")
    cli("qa", "Job", "--strict")
    assert [finding["ignored"] for finding in cli.json("qa", "Job", "--ignored")] == [True, True]
    assert {check["check"]: check["on"] for check in cli.json("qa", "Job", "--list")}["empty"] is False
    assert "finds nothing" in cli("qa", "Job", "--ignore", 1, "tags", status=1).stderr


def test_spell_check_runs_after_a_dictionary_is_installed(cli, store, tmp_path):
    make_project(store, make_segment("Hello friend", "nuqneH jupp", LanguagePair("en", "tlh")))
    assert "no dictionary for tlh" in cli("qa", "Job").stderr
    dic_path = write_dictionary(tmp_path, "tlh", "jup")
    with zipfile.ZipFile(tmp_path / "pack.oxt", "w") as archive:
        for path in (dic_path, dic_path.with_suffix(".aff")):
            archive.write(path, f"dictionaries/{path.name}")
    cli("spelling", "install", tmp_path / "pack.oxt")
    assert [finding["message"] for finding in cli.json("qa", "Job")] == ["“jupp” is not in the dictionary."]
    cli("spelling", "words", "tlh", "--add", "jupp")
    assert cli.json("qa", "Job") == []
    assert cli.json("spelling", "words", "tlh", "--remove", "jupp") == []


def test_dictionary_without_aff_file_is_rejected(cli, tmp_path):
    dic_path = write_dictionary(tmp_path)
    dic_path.with_suffix(".aff").unlink()
    assert "needs both de.dic and de.aff" in cli("spelling", "install", dic_path, status=1).stderr
