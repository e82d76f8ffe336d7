from dataclasses import replace

import pytest

from app.research.comparison.scorecard import compute_totals, create_blank_scorecard, read_scorecard, write_scorecard
from tm.errors import InputError

MTH = (1, 16.3, 27.3, 22.3, 5, 3, 4, 7, 2, 4, 1, 3, 1, 3, 2)
TAPTA = (1, 22, 32.3, 14, 3, 4, 4, 5, 4, 5, 5, 3, 5, 3, 1)
VALID_CSV = "criterion,weight,maximum,A,B\nTerms,3,32,16.5,24\nCost,1,,2,4\n"


@pytest.fixture
def parse_scorecard(tmp_path):
    def parse_text(text):
        (tmp_path / "card.csv").write_text(text, "utf-8")
        return read_scorecard(tmp_path / "card.csv")

    return parse_text


def test_totals_match_published_scorecard(tmp_path):
    scorecard = create_blank_scorecard(["MTH", "TAPTA"])
    rows = zip(scorecard.criteria, MTH, TAPTA, strict=True)
    criteria = [replace(criterion, scores=scores) for criterion, *scores in rows]
    write_scorecard(tmp_path / "card.csv", replace(scorecard, criteria=criteria))
    records = list(compute_totals(read_scorecard(tmp_path / "card.csv")).iter_records())
    assert [row["total"] for row in records] == pytest.approx([176.4, 191.9, 78, 116, 254.4, 307.9])
    assert [row["unweighted"] for row in records[-2:]] == pytest.approx([101.9, 111.3])


def test_scores_are_normalised_by_maximum_or_best_score(parse_scorecard):
    scores = [row["normalised"] for row in compute_totals(parse_scorecard(VALID_CSV)).iter_records()]
    assert scores == pytest.approx([(3 * 16.5 / 32 + 2 / 4) / 4, (3 * 24 / 32 + 1) / 4])


def test_criterion_with_missing_score_is_excluded_for_all_systems(parse_scorecard):
    table = compute_totals(parse_scorecard(VALID_CSV + "Speed,5,,9,\n"))
    assert [row["total"] for row in table.iter_records()] == [51.5, 76]
    assert "Speed" in table.note


def test_group_names_are_case_insensitive(parse_scorecard):
    scorecard = parse_scorecard("group,criterion,weight,A\nCost,Set-up,1,2\nCOST,Users,1,3\nText,Terms,1,4\n")
    assert [row["total"] for row in compute_totals(scorecard).iter_records()] == [5, 4, 9]


def test_spreadsheet_csv_dialect_parses_to_same_scorecard(parse_scorecard):
    spreadsheet_csv = "\ufeffOur choice;;\r\n\r\nCriterion; Weight;MAXIMUM;A;B;\r\nTerms;3;32;16,5;24;\r\n"
    assert parse_scorecard(spreadsheet_csv + ";;;;\r\nCost;1;;2;4\r\n") == parse_scorecard(VALID_CSV)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("16.5", "good", "line 2: under “A”, “good” is not a number"),
        ("16.5", '"1,650"', "thousands or decimals"),
        ("16.5", "16,5", "line 2: a cell stands in a column without a heading"),
        ("16.5", "33", "over its maximum"),
        ("Cost,1", "Cost,", "line 3: a criterion needs a name and a weight"),
        ("weight", "importance", "no row with the headings"),
        ("A,B", "A,A", "two columns"),
    ],
)
def test_invalid_scorecard_is_rejected_with_cause(parse_scorecard, old, new, cause):
    with pytest.raises(InputError, match=cause):
        parse_scorecard(VALID_CSV.replace(old, new))


def test_ambiguous_thousands_separator_is_rejected(parse_scorecard):
    with pytest.raises(InputError, match=r"line 2: “1\.200” could be thousands or decimals"):
        parse_scorecard("criterion;weight;A\nPrice;1,5;1.200\n")
    assert parse_scorecard("criterion,weight,A\nPrice,1.5,1.200\n").criteria[0].scores == (1.2,)
