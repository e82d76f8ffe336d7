import pytest

from tests.projects import load_segments, load_targets, make_project, write_tmx_file

MEMORY = [
    ("Open the door.", "Öffne die Tür."),
    ("Close the big window now.", "Schließe das große Fenster."),
    ("Save", "Speichern"),
    ("Save", "Sichern"),
    ("Press {1>OK<1}.", "Drücke OK."),
]


def list_states(store, project):
    return [(segment.status.value, segment.locked) for segment in load_segments(store, project)]


@pytest.mark.parametrize(("min_score", "is_filled"), [(80, True), (81, False)])
def test_min_score_decides_which_matches_fill(cli, store, tmp_path, min_score, is_filled):
    project = make_project(store, tmp_path, "Close the small window now.", memory=MEMORY)
    cli("pretranslate", "Job", "--min-score", min_score)
    assert load_targets(store, project) == ["Schließe das große Fenster." if is_filled else ""]


def test_no_mt_leaves_segments_without_matches_empty(cli, store, tmp_path):
    project = make_project(store, tmp_path, "Open the door.", "Something else", memory=MEMORY)
    cli("mt", "install", write_tmx_file(tmp_path / "mt.tmx", [("Something else", "Anderes")]), "--project", "Job")
    cli("project", "settings", "Job", "mt-threshold=102")
    cli("pretranslate", "Job", "--no-mt")
    assert load_targets(store, project) == ["Öffne die Tür.", ""]
    cli("pretranslate", "Job")
    assert load_targets(store, project) == ["Öffne die Tür.", "Anderes"]


def test_only_unambiguous_exact_matches_are_confirmed_and_no_memory_is_written(cli, store, tmp_path):
    sources = "Open the door.", "Close the small window now.", "Save", "Press {1>OK<1}."
    project = make_project(store, tmp_path, *sources, memory=MEMORY)
    memories_before = cli.json("memory", "list")
    [result] = cli.json("pretranslate", "Job", "--confirm", "exact", "--lock", "exact")
    assert list_states(store, project) == [("translated", True), *[("draft", False)] * 3]
    assert (result["confirmed"], result["locked"], result["unverified"]) == (1, 1, 2)
    assert cli.json("memory", "list") == memories_before
    cli("log", "verify", "Job")
    cli("export", "Job", "--out", tmp_path / "out")
    assert "Öffne die Tür." in (tmp_path / "out" / "job.xlf").read_text(encoding="utf-8")


def test_context_level_skips_exact_matches_and_a_second_run_confirms_earlier_drafts(cli, store, tmp_path):
    project = make_project(store, tmp_path, "Open the door.", memory=MEMORY)
    cli("pretranslate", "Job", "--confirm", "context", "--lock", "context")
    assert list_states(store, project) == [("draft", False)]
    cli("pretranslate", "Job", "--confirm", "exact")
    assert list_states(store, project) == [("translated", False)]


@pytest.mark.parametrize(
    ("languages", "expected_targets"),
    [
        (
            ("en", "de"),
            {
                "1,234.50": "1.234,50", "{1>-3.5%<1}": "{1>-3,5%<1}", "1.5–2.5%": "1,5–2,5%", "2027": "2027",
                "$9.99": "$9,99", "12/03/2027": "", "2027-03-12": "", "10:30": "", "1.2.3": "", "3.5 kg": "",
                "1{1}.5": "",
            },
        ),
        (("en", "de"), {text: text for text in ("2.1", "2.10.", "(3.4)", "{1>2.1<1}", "2.1-2.5", "2.1–3", "≥ 3.11")}),
        (("en", "de"), {"-2.1": "-2,1", "2.1°": "2,1°", "2.125": "2,125", "2.1–1,000": "2,1–1.000"}),
        (("en", "de"), {"2.1": "2.1", "12.50": "12,50", "2.2": "2.2", "4.15": "4,15", "(3.99)": "(3,99)"}),
        (("en", "de"), {"2.1": "2,1", "0.5": "0,5", "3.7": "3,7"}),
        (("en", "de"), {"3.7": "", "12.4": "", "5.2": "5.2", "5.3 Care": "", "1.2.3": ""}),
        (("en", "de"), {"1.01": "1.01", "1.02": "1.02", "Version:": "", "22.04": "22.04"}),
        (("en", "de"), {"9.30": "9.30", "See clause 9.30": ""}),
        (("en", "de"), {**{f"3.{n}": f"3.{n}" for n in range(1, 22)}, "3.05": "3,05"}),
        (("en", "ja"), {"3.7": "3.7"}),
        (("de", "fr"), {"1.234,5": "1\u00a0234,5", "1.2": ""}),
        (("fr", "ja"), {"1\u202f234,5": "1,234.5"}),
        (("en", "de-CH"), {"1.5": "", "15": "15"}),
    ],
)  # fmt: skip
def test_number_only_segments_get_the_target_format(cli, store, tmp_path, languages, expected_targets):
    project = make_project(store, tmp_path, *expected_targets, languages=languages)
    cli("pretranslate", "Job")
    assert load_targets(store, project) == list(expected_targets.values())
    cli("log", "verify", "Job")


def test_exact_match_wins_over_number_format_and_numbers_can_be_switched_off(cli, store, tmp_path):
    project = make_project(store, tmp_path, "2.1", "7.5%", memory=[("2.1", "II.1")])
    cli("pretranslate", "Job", "--no-numbers", "--min-score", 100)
    assert load_targets(store, project) == ["II.1", ""]
    assert cli.json("pretranslate", "Job")[0]["numbers"] == 1
    assert load_targets(store, project) == ["II.1", "7,5%"]
