import csv

import pytest

from app.editing.confirmation import confirm_segment
from app.qa.runner import check_project
from app.suggestions.duplicates import merge_identical
from app.suggestions.providers import MatchProvider
from tests.projects import make_project
from tm.records.segment import Origin, Provenance
from tm.records.suggestion import Suggestion
from tm.text.tagged import TaggedText


def list_regex_findings(cli):
    return [(f["number"], f["severity"], f["message"]) for f in cli.json("qa", "Job") if f["check"] == "regex"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--target", r"\d%"], [(1, "warning", "Rule: The target has “5%”.")]),
        (["--target", "teil", "--match-case"], []),
        (["--source", "part", "--target", "teil", "--error"], [(2, "error", "Rule: The target has “Teil”.")]),
        (
            ["--source", r"Part (\S+)", "--target", "Teil $1", "--report-if", "missing"],
            [(2, "warning", "Rule: The target has no counterpart of “Part A.1”.")],
        ),
        (
            ["--source", "®", "--target", "®", "--report-if", "count"],
            [(1, "warning", "Rule: The source has 1 and the target has 0.")],
        ),
    ],
)
def test_regex_check_reports_its_condition_until_removed(cli, store, tmp_path, options, expected):
    make_project(store, tmp_path, ("Save® 5%", "Ein Teil spart {1}5%"), ("Part A.1", "Teil AX1"))
    cli("qa-regex", "add", "Job", "Rule", *options)
    assert list_regex_findings(cli) == expected
    assert [check["name"] for check in cli.json("qa-regex", "list", "Job")] == ["Rule"]
    cli("qa-regex", "remove", "Job", "Rule")
    assert list_regex_findings(cli) == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target", "("], "is faulty"),
        (["--target", "$1"], "no group for $1"),
        (["--target", "a", "--report-if", "missing"], "needs a source pattern"),
        (["--target", "(a{9999}){9999}"], "repeats too much"),
    ],
)
def test_invalid_regex_check_is_refused(cli, store, tmp_path, options, message):
    make_project(store, tmp_path, "a")
    assert message in cli("qa-regex", "add", "Job", "Rule", *options, status=1).stderr
    assert cli.json("qa-regex", "list", "Job") == []


def test_regex_check_that_times_out_is_reported_once(cli, store, tmp_path, monkeypatch):
    monkeypatch.setattr("app.qa.regex_checks.TIMEOUT_SECONDS", 0.02)
    make_project(store, tmp_path, *[("a", "a" * 60 + "!")] * 3)
    cli("qa-regex", "add", "Job", "Slow", "--target", "^(a|aa)+$")
    ((number, severity, message),) = list_regex_findings(cli)
    assert (number, severity) == (1, "error")
    assert "takes too long" in message


def test_report_ranks_findings_and_keeps_text_as_text(cli, store, tmp_path):
    units = ("One word", "=One wrrd"), ("Page 5", "Page 6"), ("A {1}dog", "A cat"), ("Hi %s", "Hi <b>")
    make_project(store, tmp_path, *units, languages=("en-GB", "en-US"))
    cli("qa", "Job", "--out", tmp_path / "qa.csv")
    with (tmp_path / "qa.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["check"] for row in (*rows[:3], rows[-1])] == ["placeholders", "tags", "numbers", "spelling"]
    assert rows[-1]["target"] == "'=One wrrd"
    cli("qa", "Job", "--out", tmp_path / "qa.html")
    assert "Hi &lt;b&gt;" in (tmp_path / "qa.html").read_text(encoding="utf-8")
    assert ".html or .csv" in cli("qa", "Job", "--out", tmp_path / "qa.pdf", status=1).stderr


@pytest.mark.parametrize(
    ("unit", "is_reported"),
    [
        (("Wait for 20 minutes now.", "Jetzt 20 Minuten warten."), False),
        (("Wait for 20 minutes now.", "Jetzt zwanzig Minuten warten."), True),
        (("Wait for 20 minutes now!", "Jetzt 20 Minuten warten!"), True),
        (("Wait for 20 seconds now.", "Jetzt 20 Sekunden warten."), True),
    ],
)
def test_only_a_correct_number_substitution_is_no_unedited_fuzzy_match(open_session, store, unit, is_reported):
    session = open_session("Wait for 35 minutes now.", memory=[unit])
    context = session.cache.get_context(session.current.id)
    session.apply_suggestion(MatchProvider(store, session.project.id).find_suggestions(session.current, context, 60)[0])
    confirm_segment(session)
    session.save()
    assert ("unedited-fuzzy" in {f.check for f in check_project(store, session.project.id)}) is is_reported


def test_identical_suggestions_are_merged_into_the_first():
    entries = [
        ("Auf", 100, "Main"),
        ("Zu", 100, "Main"),
        ("Auf", 90, "Main"),
        ("Auf", 80, "Old"),
        ("{1}Auf", 70, "Old"),
    ]
    merged = merge_identical(Suggestion(TaggedText.parse(t), Provenance(Origin.TM, m, s)) for t, m, s in entries)
    assert [(str(s.target), s.provenance.match, s.other_systems) for s in merged] == [
        ("Auf", 100, ("Old",)),
        ("Zu", 100, ()),
        ("{1}Auf", 70, ()),
    ]
