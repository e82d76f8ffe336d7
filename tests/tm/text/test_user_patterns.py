"""Every feature that accepts a regular expression stops catastrophic backtracking."""

import pytest

from app.editing.replace import ReplaceQuery, preview_replacements
from tests.projects import make_project
from tm.errors import CaesuraError
from tm.text.user_patterns import compile_user_pattern, share_timeout

SLOW_PATTERN = r"(a|aa)+\d$"
TEXT = "a" * 80 + ". Then 1 more."


@pytest.fixture(autouse=True)
def shorten_timeout(monkeypatch):
    monkeypatch.setattr("tm.text.user_patterns.TIMEOUT_SECONDS", 0.02)


@pytest.mark.parametrize("method", ["search", "match", "fullmatch", "finditer"])
def test_each_method_times_out(method):
    with pytest.raises(TimeoutError):
        list(getattr(compile_user_pattern(SLOW_PATTERN), method)(TEXT))


def test_shared_timeout_stops_calls_that_are_each_fast():
    pattern = compile_user_pattern("a")
    with pytest.raises(TimeoutError), share_timeout(0):
        pattern.search("a")
    assert pattern.search("a")


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"before": SLOW_PATTERN}, "exceeded the timeout"),
        ({"before": "^", "after": SLOW_PATTERN}, "exceeded the timeout"),
        ({"before": "^a", "exception": SLOW_PATTERN}, "exceeded the timeout"),
        ({"language": r"(?:(?:.?|.?){40}){40}(?<=\d)"}, "exceeded the timeout"),
        ({"before": "(?:(?:a{999}){999}){999}"}, "too high a repeat count"),
    ],
    ids=["beforebreak", "afterbreak", "exception", "languagepattern", "repeat"],
)
def test_slow_srx_pattern_is_refused_and_nothing_is_imported(cli, tmp_path, fields, expected):
    fields = {"before": r"\.", "after": "", "exception": "z", "language": ".*"} | fields
    before, after, exception, language = (text.replace("<", "&lt;") for text in fields.values())
    (tmp_path / "a.srx").write_text(
        '<srx><body><languagerule languagerulename="R">'
        f'<rule break="no"><afterbreak>{exception}</afterbreak></rule>'
        f"<rule><beforebreak>{before}</beforebreak><afterbreak>{after}</afterbreak></rule>"
        f'</languagerule><languagemap languagepattern="{language}" languagerulename="R"/>'
        "</body></srx>"
    )
    (tmp_path / "a.txt").write_text(TEXT)
    options = "--source-lang", "en", "--target-lang", "de", "--srx", tmp_path / "a.srx"
    assert expected in cli("import", tmp_path / "a.txt", *options, status=1).stderr
    assert cli.json("project", "list") == []


def test_slow_replace_pattern_is_refused(store, tmp_path):
    project = make_project(store, tmp_path, ("One", TEXT))
    with pytest.raises(CaesuraError, match="takes too long"):
        preview_replacements(store, project.id, ReplaceQuery(SLOW_PATTERN, is_regex=True))


def test_slow_highlight_pattern_is_refused(cli, tmp_path):
    options = ["--variant", "span", "--judges", "1", "--highlight", SLOW_PATTERN]
    for index, (option, text) in enumerate([("--source", TEXT), ("--hyp", "A"), ("--hyp", "B")]):
        (tmp_path / f"{index}.txt").write_text(text)
        options += [option, tmp_path / f"{index}.txt"]
    assert "takes too long" in cli("judge", "make", tmp_path / "task", *options, status=1).stderr
