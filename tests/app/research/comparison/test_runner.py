import csv

import pytest
import sacrebleu
from sacrebleu.significance import PairedTest
from scipy import stats

from app.research.comparison.correlation import compute_correlation
from app.research.comparison.runner import find_significant
from tests.app.metrics.test_scorers import generate_noisy_texts
from tests.app.research.judging.simulated_judges import make_corpus, make_design, simulate_judges


@pytest.fixture(autouse=True)
def write_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write_texts(**texts):
        for name, lines in texts.items():
            (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), "utf-8")

    return write_texts


@pytest.fixture
def run_compare(cli):
    def run_command(options, table="scores"):
        return [row for row in cli.json("compare", *options.split()) if row["table"] == table]

    return run_command


def test_bootstrap_p_value_interval_and_signature_match_sacrebleu(write_files, run_compare):
    (a, ref), (b, _) = generate_noisy_texts(41), generate_noisy_texts(41, seed=2, noise=0.22)
    write_files(a=a, b=b, ref=ref)
    metrics = {name: getattr(sacrebleu, name)() for name in ("BLEU", "CHRF", "TER")}
    signatures, expected = PairedTest([("a", a), ("b", b)], metrics, [ref], "bs")()
    rows = run_compare("--hyp a --hyp b --ref ref --metric bleu --metric chrf --metric ter")
    for row, name in zip(rows[1::2], ("BLEU", "chrF2", "TER"), strict=True):
        expected_result = expected[name][1]
        assert 0.002 < expected_result.p_value < 0.5
        assert (row["score"], row["p"]) == pytest.approx((expected_result.score, expected_result.p_value))
        assert (row["high"] - row["low"]) / 2 == pytest.approx(expected_result.ci, rel=1e-4)
        assert set(row["signature"].split("|")) == set(signatures[name].format().split("|"))


def test_every_metric_detects_better_system_and_gives_identical_system_p_of_one(write_files, run_compare):
    (a, ref), (b, _) = generate_noisy_texts(30, noise=0.5), generate_noisy_texts(30, noise=0.05)
    write_files(a=a, b=b, ref=ref)
    rows = run_compare("--hyp a --hyp Good=b --hyp Twin=a --ref ref")
    assert [row["verdict"] for row in rows if row["system"] == "Good"] == ["better"] * 8
    assert [row["p"] for row in rows if row["system"] == "Twin"] == [1] * 8


def test_single_segment_gives_no_significant_difference(write_files, run_compare):
    write_files(a=["x y"], ref=["a b"])
    assert run_compare("--hyp a --hyp ref --ref ref --metric wer")[1]["verdict"] == "no clear difference"


def test_line_count_mismatch_and_missing_reference_are_rejected(write_files, cli, run_compare):
    write_files(short=["a"], ref=["a", "b"], padded=["a", "b", "", ""])
    error_message = cli("compare", "--hyp", "short", "--ref", "ref", status=1).stderr
    assert "short has 1 lines, but ref has 2" in error_message
    assert run_compare("--hyp padded --ref ref --metric wer")[0]["score"] == 0
    assert "reference" in cli("compare", "--hyp", "ref", status=1).stderr


def test_empty_output_is_scored_and_empty_reference_is_excluded(write_files, run_compare):
    write_files(a=["a b", "", "c d"], ref=["a b", "c d", ""])
    assert run_compare("--hyp a --ref ref --metric wer")[0]["score"] == 50
    assert "empty reference" in run_compare("--hyp a --ref ref --metric wer", "notes")[1]["note"]


def test_time_is_correlated_per_word(write_files, run_compare):
    write_files(a=["a b c d", "a b c x", "a x", "x y z w"], ref=["a b c d", "a b c d", "a b", "a b c d"])
    write_files(times=[4, "8,0", 6, 36])
    (row,) = run_compare("--hyp a --ref ref --times times --metric wer", "correlations")
    assert row["pearson"] == pytest.approx(stats.pearsonr([1, 2, 3, 9], [0, 25, 50, 100])[0])
    assert (row["spearman"], row["kendall"]) == pytest.approx((1, 1))


def test_pairwise_judgements_are_correlated_with_score_difference(write_files, run_compare, tmp_path):
    simulate_judges(tmp_path / "task", make_corpus(6), make_design("pairwise", 2), lambda j, n, *_: (-1, 1)[n % 2])
    write_files(old=[f"text {n} 0" for n in range(1, 6)], new=[f"text {n} 1" for n in range(1, 6)])
    write_files(ref=[f"text {n} {n % 2}" for n in range(1, 6)])
    (row,) = run_compare("--hyp old --hyp new --ref ref --judgements task --metric wer", "correlations")
    assert (row["with"], row["items"], row["pearson"]) == ("preference", 5, pytest.approx(-1))


def test_levels_are_correlated_by_their_mean_scores():
    correlation = compute_correlation([0, 0, 1, 1, 2, 2], [0, 20, 10, 30, 50, 10])
    assert correlation.by_level == pytest.approx(1)
    assert correlation.pearson < 0.6
    assert compute_correlation([1, 1, 1], [1, 2, 3]).pearson is None


def test_scorecard_criterion_uses_metric_score(write_files, run_compare):
    write_files(a=["a b c x"], ref=["a b c d"], card=["criterion,weight,a,ref", "WER,2,,", "Cost,1,5,1"])
    rows = run_compare("--hyp a --hyp ref --ref ref --metric wer --scorecard card", "scorecard_totals")
    assert [row["total"] for row in rows] == [155, 201]


def test_system_names_are_escaped_in_html_and_csv_reports(write_files, cli, tmp_path):
    write_files(a=["a b"])
    cli("compare", "--hyp", "@<b>x=a", "--ref", "a", "--metric", "wer", "--out", "out")
    assert "@&lt;b&gt;x" in (tmp_path / "out" / "report.html").read_text("utf-8")
    with (tmp_path / "out" / "segments.csv").open() as file:
        assert list(csv.reader(file)) == [["segment", "system", "wer"], ["1", "'@<b>x", "0.0"]]


@pytest.mark.parametrize(
    ("p_values", "expected"),
    [
        ([0.04], {0.04}),
        ([0.04, 0.5, 0.9], set()),
        ([0.04, 0.01, 0.02], {0.01, 0.02, 0.04}),
        ([0.04, 0.01, 0.03], {0.01}),
    ],
)
def test_significance_is_corrected_for_the_system_count(p_values, expected):
    assert find_significant(p_values) == expected
