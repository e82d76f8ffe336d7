import pytest

from tests.tm.search.memories import make_memory, make_unit

LANGUAGE_OPTIONS = ("--source-lang", "EN_us", "--target-lang", "de")
NOON_TIMESTAMP = 1_000_036_800  # 2001-09-09, UTC.


@pytest.fixture(autouse=True)
def memories(store):
    make_memory(store, [make_unit("Save {1>3<1} files", "{1>3<1} Dateien sichern", created=NOON_TIMESTAMP)], "a")
    make_memory(store, [make_unit("Save 3 files", "3 Dateien speichern", created_by="T1")], "b")


def list_match_scores(cli, *options):
    memory_options = ("--memory", "a", "--memory", "b")
    (result,) = cli.json("match", *memory_options, *LANGUAGE_OPTIONS, *options, input="Save 3 files")
    return [(match["score"], match["memory"]) for match in result["matches"]]


def test_each_input_line_returns_one_result_with_adapted_matches(cli):
    first, blank = cli.json("match", "--memory", "a", *LANGUAGE_OPTIONS, input="Save 7 files\r\n\n")
    (match,) = first["matches"]
    assert (first["query"], blank) == ("Save 7 files", {"query": "", "matches": []})
    assert (match["score"], match["source"]) == (98, "Save {1>3<1} files")
    assert (match["target"], match["penalties"]) == ("7 Dateien sichern", {"numbers": 1, "tags": 1})
    assert match["created"] == "2001-09-09T12:00:00+00:00"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ((), [(100, "b"), (99, "a")]),
        (("--limit", 1), [(100, "b")]),
        (("--min", 100), [(100, "b")]),
        (("--penalty", "b", 1), [(99, "a"), (99, "b")]),
        (("--author", "T1"), [(100, "b")]),
        (("--since", "2001-09-09", "--until", "2001-09-09"), [(99, "a")]),
        (("--until", "2001-09-08"), []),
    ],
)
def test_options_filter_and_rank_matches_from_several_memories(cli, options, expected):
    assert list_match_scores(cli, *options) == expected


def test_text_output_shows_score_source_and_target(cli):
    output = cli("match", "--memory", "b", *LANGUAGE_OPTIONS, input="Save 3 file\nQuit").stdout
    assert output.split() == [
        "Save",
        "3",
        "file",
        "83",
        "Save",
        "3",
        "files",
        "3",
        "Dateien",
        "speichern",
        "Quit",
        "No",
        "match.",
    ]


def test_unknown_memory_missing_language_and_invalid_encoding_are_reported(cli):
    assert "no memory named “c”" in cli("match", "--memory", "c", *LANGUAGE_OPTIONS, status=1).stderr
    invalid_options = ("--memory", "a", "--source-lang", "en", "--target-lang", "ger")
    assert "no units for en → ger; it holds de, en" in cli("match", *invalid_options, input="").stderr
    latin1_result = cli("match", "--memory", "a", *LANGUAGE_OPTIONS, input=b"\xe9t\xe9\n", status=1)
    assert "not UTF-8" in latin1_result.stderr


def test_the_concordance_marks_its_hits(cli):
    assert "[[Save]] 3 [[files]]" in cli("concordance", "--memory", "b", *LANGUAGE_OPTIONS, "file", "saved").stdout
    (hit,) = cli.json("concordance", "--memory", "a", *LANGUAGE_OPTIONS, "--target", "Datei")
    assert (hit["source_spans"], hit["target_spans"]) == ([], [[4, 11]])
