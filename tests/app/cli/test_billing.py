import csv

import pytest

from app.analysis.pricing import normalise_amount
from app.editing.confirmation import confirm_segment
from app.editing.session import EditSession
from tests.projects import make_project
from tm.errors import CaesuraError
from tm.records.event import ChangeCause
from tm.text.edits import Edit
from tm.text.tagged import EMPTY, TaggedText


def get_amounts(rows):
    return {row["band"]: row["amount"] for row in rows if row["words"]}


def test_amounts_are_exact_rounded_half_up_and_saved_with_the_project(cli, store, tmp_path):
    make_project(store, tmp_path, "one two three", "one two three")
    rows = cli.json("analyse", "Job", "--rates", "word-rate=0,335", "--rates", "currency=eur")
    assert get_amounts(rows) == {"no match": "1.01", "repetitions": "0.30"}  # In floats, 1.005 rounds to 1.00.
    assert "1.31 EUR in all" in cli("analyse", "Job").stdout
    cli("analyse", "Job", "--rates", "minimum-fee=25", "--html", tmp_path / "q.html", "--csv", tmp_path / "q.csv")
    assert "The minimum fee applies: 25.00 EUR." in (tmp_path / "q.html").read_text(encoding="utf-8")
    assert (tmp_path / "q.csv").read_text(encoding="utf-8").splitlines()[-1] == ",amount due,,,,,,25.00,EUR"
    rows = cli.json("analyse", "Job", "--rates", "word-rate=12.5", "--rates", "currency=JPY")
    assert get_amounts(rows) == {"no match": "38", "repetitions": "11"}


@pytest.mark.parametrize("text", ["1,000", "1.250", "-1", "1e3", "NaN", "0.12 EUR", "1,234.50"])
def test_ambiguous_or_invalid_amount_is_rejected(text):
    with pytest.raises(CaesuraError, match=r"ambiguous|not an amount"):
        normalise_amount(text)


@pytest.mark.parametrize("is_recording", [True, False])
def test_edit_distance_report_classifies_finished_segments_by_their_edits(cli, store, tmp_path, is_recording):
    memory = [("Kept as it is", "Bleibt so"), ("Edit me", "123456789")]
    units = "Kept as it is", "Edit me", "Typed from scratch", "Never finished at all now", ("Done", "Fertig", "final")
    project = make_project(store, tmp_path, *units, memory=memory)
    cli("project", "settings", "Job", f"recording={is_recording}")
    cli("pretranslate", "Job")
    session = EditSession(store, project)
    for segment_id, typed_text in zip(session.cache.order, ("", "0", "Neu"), strict=False):
        session.enter_segment(segment_id)
        if typed_text:
            session.apply_edit(Edit(0, EMPTY, TaggedText.of(typed_text)), ChangeCause.TYPING)
        confirm_segment(session)
    session.close()
    options = "analyse", "Job", "--edit-distance", "--rates", "word-rate=1"
    expected_amounts = {"exact": "1.20", "85-94": "1.20", "no match": "3.00", "confirmed": "0.00"}
    assert get_amounts(cli.json(*options)) == expected_amounts
    output = cli(*options, "--segments-csv", tmp_path / "segments.csv").stdout
    assert "Not counted: 1 unfinished segment with 5 words." in output
    assert "no recorded starting text" not in output
    with (tmp_path / "segments.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.DictReader(file))[1]["relative_edit_distance"] == "0.1"
