import csv

import pytest
from lxml import html

from app.editing.confirmation import confirm_segment
from app.projects.catalog import get_project
from tests.memories import add_memory_units, make_unit, write_xliff
from tests.sessions import type_text
from tm.records.memory import SegmentContext

TEN_WORDS = "alpha bravo charlie delta echo foxtrot golf hotel india juliet"
BANDS = ["context", "exact", "repetitions", "95-99", "85-94", "75-84", "50-74", "no match", "locked"]


def replace_words(word_count):
    """Return `TEN_WORDS` with `word_count` words replaced: a match of 100 - 10 * `word_count`."""
    return " ".join(["zulu"] * word_count + TEN_WORDS.split()[word_count:])


@pytest.fixture
def import_document(cli, store, tmp_path):
    def import_sources(*sources, memory=(), name="a.xlf", **options):
        add_memory_units(store, "M", *memory)
        cli("import", write_xliff(tmp_path / name, *sources, **options), "--project", "P")
        cli("memory", "attach", "M", "--project", "P")

    return import_sources


def count_by_band(cli, *options):
    rows = cli.json("analyse", "P", *options)
    return {row["band"]: (row["segments"], row["words"]) for row in rows if row["segments"]}


def test_each_segment_is_counted_once_in_its_band_and_weighted(cli, import_document):
    import_document(
        "Good morning", TEN_WORDS, f"{TEN_WORDS}!", *map(replace_words, (1, 2, 5, 6, 6)),
        memory=[(TEN_WORDS, "zehn"), make_unit("Good morning", "Guten Morgen", context=SegmentContext("", TEN_WORDS))],
    )  # fmt: skip
    rows = cli.json("analyse", "P")
    assert [row["band"] for row in rows] == BANDS
    assert [row["segments"] for row in rows] == [1] * 8 + [0]
    assert [row["words"] for row in rows] == [2] + [10] * 7 + [0]
    assert [row["weighted_words"] for row in rows] == [0, 3, 3, 6, 6, 6, 10, 10, 0]
    assert rows[0]["characters"] == 11
    assert cli("analyse", "P").stdout.split()[-5:-2] == ["8", "72", "356"]


def test_exact_match_outranks_repetition_and_repetition_outranks_fuzzy_match(cli, import_document):
    memory_unit = make_unit(TEN_WORDS, "zehn", context=SegmentContext(TEN_WORDS, replace_words(1)))
    import_document(TEN_WORDS, TEN_WORDS, replace_words(1), replace_words(1), memory=[memory_unit])
    expected = {"exact": (1, 10), "context": (1, 10), "85-94": (1, 10), "repetitions": (1, 10)}
    assert count_by_band(cli) == expected


def test_internal_fuzzy_matches_are_counted_only_with_internal_option(cli, import_document):
    import_document(replace_words(5), replace_words(4), "Something else", memory=[(TEN_WORDS, "zehn")])
    assert count_by_band(cli) == {"50-74": (2, 20), "no match": (1, 2)}
    assert count_by_band(cli, "--internal") == {"50-74": (1, 10), "85-94": (1, 10), "no match": (1, 2)}


def test_memory_penalty_moves_matches_to_a_lower_band(cli, import_document):
    import_document(TEN_WORDS, memory=[(TEN_WORDS, "zehn")])
    cli("memory", "attach", "M", "--project", "P", "--penalty", 6)
    assert count_by_band(cli) == {"85-94": (1, 10)}


def test_raw_mt_unit_is_not_a_match_and_does_not_hide_other_matches(cli, import_document):
    mt_units = [make_unit(text, "Maschine", raw_mt=True) for text in (TEN_WORDS, "Good morning")]
    import_document(TEN_WORDS, "Good morning", memory=[*mt_units, (replace_words(4), "Mensch")])
    assert count_by_band(cli) == {"50-74": (1, 10), "no match": (1, 2)}


def build_sdl_unit(number, source, target, attributes):
    return (
        f'<trans-unit id="s{number}">'
        f'<source>{source}</source><seg-source><mrk mtype="seg" mid="{number}">{source}</mrk>'
        f'</seg-source><target><mrk mtype="seg" mid="{number}">{target}</mrk></target>'
        f'<sdl:seg-defs><sdl:seg id="{number}" {attributes}/></sdl:seg-defs></trans-unit>'
    )


def test_matches_stored_in_file_are_counted_except_mt_and_source_copies(cli, import_document):
    import_document(
        build_sdl_unit(1, "One", "Eins", 'conf="Draft" origin="tm" percent="90"'),
        build_sdl_unit(2, "Two more", "Zwei mehr", 'conf="Draft" origin="mt" percent="100"'),
        build_sdl_unit(3, "Three of these", "Three of these", 'conf="Draft" origin="tm" percent="100"'),
        name="a.sdlxliff",
    )
    assert count_by_band(cli) == {"85-94": (1, 1), "no match": (2, 5)}


def test_locked_and_confirmed_segments_are_counted_separately_and_start_no_repetition(cli, import_document):
    import_document(
        build_sdl_unit(1, "One", "Eins", 'locked="true"'),
        build_sdl_unit(2, "One", "", ""),
        build_sdl_unit(3, "Two more", "Zwei mehr", 'conf="Translated"'),
        name="a.sdlxliff",
    )
    assert count_by_band(cli) == {"locked": (1, 1), "no match": (2, 3)}
    expected = {"locked": (1, 1), "confirmed": (1, 2), "no match": (1, 1)}
    assert count_by_band(cli, "--confirmed-apart") == expected


def test_own_translations_are_matches_only_for_the_remaining_work(cli, store, open_session, import_document):
    import_document(TEN_WORDS, replace_words(1), "Good morning", memory=[("Good morning", "Guten Morgen")])
    expected = {"exact": (1, 2), "no match": (2, 20)}
    assert count_by_band(cli) == expected
    session = open_session(project=get_project(store, "P"))
    type_text(session, "zehn")
    confirm_segment(session)
    session.save()
    assert cli.json("pretranslate", "P")[0]["matches"] == 2
    cli("memory", "update", "M", "--project", "P")
    assert count_by_band(cli) == expected
    assert count_by_band(cli, "--confirmed-apart") == {"exact": (1, 2), "85-94": (1, 10), "confirmed": (1, 10)}


def test_repetitions_are_counted_across_documents_but_not_language_pairs(cli, import_document):
    import_document("Good morning", name="a.xlf")
    import_document("Good morning", name="b.xlf")
    import_document("Good morning", name="c.xlf", target_language="fr")
    rows = cli.json("analyse", "P", "--per-document")
    assert [(row["document"], row["band"]) for row in rows if row["segments"]] == [
        ("a.xlf", "no match"), ("b.xlf", "repetitions"), ("c.xlf", "no match"),
    ]  # fmt: skip


def test_weights_are_stored_per_project(cli, import_document, tmp_path):
    import_document("One two three")
    cli("import", write_xliff(tmp_path / "b.xlf", "One two three"), "--project", "Q")
    cli("analyse", "P", "--weight", "No match=85%")
    weighted_totals = [sum(row["weighted_words"] for row in cli.json("analyse", name)) for name in "PQ"]
    assert weighted_totals == [2.55, 3]


@pytest.mark.parametrize(("weight", "cause"), [("fuzzy=1", "no band"), ("exact=0.3", "whole")])
def test_invalid_weight_is_rejected_and_no_weight_is_stored(cli, import_document, weight, cause):
    import_document("One")
    result = cli("analyse", "P", "--weight", "context=9", "--weight", weight, status=1)
    assert cause in result.stderr
    assert cli.json("analyse", "P")[0]["weight"] == 0


def test_csv_and_html_reports_contain_totals_and_escape_document_names(cli, import_document, tmp_path):
    import_document("One two three", name="=a&b.xlf")
    import_document("One two three", name="c.xlf")
    cli("analyse", "P", "--csv", tmp_path / "q.csv", "--html", tmp_path / "q.html")
    with (tmp_path / "q.csv").open(encoding="utf-8-sig") as file:
        totals = [row for row in csv.DictReader(file) if row["band"] == "total"]
    assert [(row["document"], row["words"], row["weighted_words"]) for row in totals] == [
        ("", "6", "3.9"), ("'=a&b.xlf", "3", "3.0"), ("c.xlf", "3", "0.9"),
    ]  # fmt: skip
    page = html.parse(tmp_path / "q.html")
    assert page.xpath("//h2/text()") == ["All 2 documents", "=a&b.xlf", "c.xlf"]
    assert page.xpath("//table/tr[last()]/th[last()]/text()") == ["3.90", "3.00", "0.90"]
