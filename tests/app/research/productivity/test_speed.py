import re
from random import Random

import lxml.html
import pytest

from app.research.productivity.report import compute_correlation
from app.research.productivity.speed import SummaryStatistics, compute_gain, compute_time_saved
from app.research.threshold.regression import estimate_threshold
from app.research.threshold.samples import ThresholdFinding, TimingSample
from tests.app.research.recorded_session import SimulatedTranslator, make_project
from tests.app.research.simulation import create_simulated_project, is_crossover_covered, simulate_samples
from tm.records.event import ChangeCause
from tm.records.project import Task


@pytest.mark.parametrize(
    ("baseline", "speed", "expected"),
    [(466, 489, 5), (364, 401, 10), (286, 330, 15), (826, 1105, 34), (555, 678, 22), (654, 792, 21)],
)
def test_gain_matches_values_published_by_depraetere_de_sutter_and_tezcan(baseline, speed, expected):
    assert round(compute_gain(speed, baseline)) == expected


def test_time_saved_and_gain_match_values_published_by_elming_et_al():
    assert (round(compute_time_saved(75.4, 100), 1), round(compute_gain(1 / 75.4, 1 / 100), 1)) == (24.6, 32.6)


@pytest.mark.parametrize(
    ("speeds", "expected"),
    [
        ((27.55, 32.91), (30.23, 3.79, 30.11)),
        ((23.75, 25.78), (24.76, 1.43, 24.74)),
        ((15.69, 16.78), (16.24, 0.77, 16.23)),
    ],
)
def test_summary_statistics_match_values_published_by_guerberof(speeds, expected):
    statistics = SummaryStatistics.from_values(speeds)
    assert (statistics.mean, statistics.deviation, statistics.geometric_mean) == pytest.approx(expected, abs=0.01)


def test_seconds_per_word_match_published_values(cli, store):
    durations = {148: (12, 22), 141: (10, 19), 100: (4, 41), 132: (3, 27)}
    with SimulatedTranslator(
        store, make_project(store, [" ".join(["w"] * words) for words in durations])
    ) as translator:
        for number, (minutes, seconds) in enumerate(durations.values(), 1):
            translator.enter_segment(number)
            translator.advance_clock(60_000 * minutes + 1000 * seconds)
    seconds_per_word = [round(row["seconds_per_word"], 2) for row in cli.json("log", "measures", "job")]
    assert seconds_per_word == [5.01, 4.39, 2.81, 1.57]


def translate_segment(translator, number, seconds, prefill="", typed_text=""):
    translator.enter_segment(number)
    if prefill:
        translator.apply_suggestion(prefill)
    translator.type_text(typed_text, delay_ms=0, interval_ms=0)
    translator.confirm_segment(1000 * seconds)


@pytest.fixture
def job(store):
    project = make_project(store, [" ".join(["secret"] * n) for n in (10, 30, 10, 30, 10, 10, 10, 10)])
    with SimulatedTranslator(store, project, "<b>P1") as translator:
        translate_segment(translator, 1, 60, typed_text="a")
        translate_segment(translator, 2, 84, typed_text="b")  # From scratch: 40 words in 144 s.
        translate_segment(translator, 3, 12, "kept")
        translate_segment(translator, 4, 48, "fixed", "c")
        translate_segment(translator, 5, 421, "slow", "d")
        translator.enter_segment(6)
        translator.apply_suggestion("cleared")
        translator.replace_text(0, 7, "", ChangeCause.DELETE)
        translate_segment(translator, 6, 5, typed_text="e")
        translator.enter_segment(7)
        translator.apply_suggestion("unconfirmed")
        translator.enter_segment(4, delay_ms=1000)
        translator.advance_clock(36_000)  # MT: 40 words in 60 s on first visits, and 96 s in total.
    with SimulatedTranslator(store, project, "<b>P1", task=Task.REVISE) as translator:
        translate_segment(translator, 8, 1, typed_text="f")
    return project


def test_speed_is_a_ratio_of_totals_and_gain_uses_the_participants_baseline(cli, job):
    rows = {row["condition"]: row for row in cli.json("log", "report", "job")}
    assert list(rows) == ["scratch", "mt", "cleared", "revision"]
    assert rows["scratch"]["all_visits"]["words_per_hour"] == 1000
    names = "words_per_hour", "gain", "time_saved", "outliers"
    assert [rows["mt"]["all_visits"][n] for n in names] == pytest.approx([1500, 50, 100 / 3, 1])
    assert [rows["mt"]["first_visit"][n] for n in names] == pytest.approx([2400, 140, 175 / 3, 1])
    assert (rows["mt"]["unedited_segments"], rows["mt"]["unedited_words"]) == (1 / 3, 0.2)
    assert rows["cleared"]["all_visits"]["gain"] is None
    higher_limit_row = cli.json("log", "report", "job", "--total-minutes", 8)[1]
    assert (higher_limit_row["all_visits"]["outliers"], higher_limit_row["first_visit"]["outliers"]) == (0, 1)


def test_participant_without_baseline_is_excluded_from_gain(cli, store, job):
    other_project = make_project(store, ["a b c"], "other")
    with SimulatedTranslator(store, other_project, "P2") as translator:
        translate_segment(translator, 1, 1, "quick")
    mt_speed = cli.json("log", "report", "job", "--all-projects")[1]["all_visits"]
    assert (mt_speed["words"], mt_speed["gain"]) == (43, pytest.approx(50))
    assert "there are <b>P1" in cli("log", "report", "job", "--participant", "P2", status=1).stderr


def test_html_report_embeds_plots_and_contains_no_segment_text(cli, job, tmp_path):
    cli("log", "report", "job", "--out", tmp_path / "report.html")
    page = lxml.html.parse(tmp_path / "report.html").getroot()
    assert [link[:22] for _, _, link, _ in page.iterlinks()] == ["data:image/png;base64,"] * 4
    assert page.findtext(".//h1") == "Productivity of <b>P1"
    cells = [[cell.text for cell in row] for row in page.iter("tr")]
    assert ["MT", "2", "40", "1.6", "1,500", "+50%", "33%", "33%"] in cells
    assert ["<b>P1: MT", "5", "10", "7.0", "7.0"] in cells
    assert ["MT", "1,286", "2,143", "2,143", "1,964", "3,000", "1,212"] in cells
    assert not re.search("secret|fixed", page.text_content())


def test_rank_correlations_match_manual_calculation():
    correlation = compute_correlation("", "", list(zip([1, 2, 3, 4, 5], [10, 30, 20, 90, 500], strict=True)))
    assert (correlation.spearman, correlation.kendall) == pytest.approx((1 - 6 * 2 / 120, (9 - 1) / 10))
    assert compute_correlation("", "", [(1, n) for n in range(9)]) is None


@pytest.mark.parametrize("is_calibrating", [False, True])
def test_confidence_interval_has_nominal_coverage_of_known_crossover(is_calibrating):
    """`tests.benchmarks.log_accuracy` simulates more translators and harder cases."""
    estimates = [estimate_threshold(simulate_samples(seed, 300, 82, is_calibrating), 200) for seed in range(150)]
    assert 0.9 <= sum(is_crossover_covered(result, 82) for result in estimates) / 150 <= 0.99
    crossovers = sorted(result.crossover for result in estimates if result.crossover)
    assert len(crossovers) > 120
    assert 81 <= crossovers[len(crossovers) // 2] <= 83


def test_crossover_outside_observed_score_range_is_not_extrapolated():
    below, above = (estimate_threshold(simulate_samples(1, 600, crossover, False)) for crossover in (55, 115))
    assert (below.finding, below.crossover, below.suggested) == (ThresholdFinding.MATCHES_FASTER, None, 75)
    assert (above.finding, above.crossover, above.suggested) == (ThresholdFinding.MT_FASTER, None, 100)


def test_no_threshold_is_suggested_if_match_and_mt_times_do_not_differ():
    rng = Random(2)
    similar_samples = [TimingSample(n % 2 == 0, rng.randint(50, 99), 10, rng.randint(9000, 30_000)) for n in range(200)]
    assert (estimate_threshold(similar_samples).finding, estimate_threshold(similar_samples).suggested) == (
        ThresholdFinding.UNCLEAR,
        None,
    )


def test_insufficient_data_is_reported_and_set_option_fails(cli, job):
    assert "too little data: 0 fuzzy matches and 2 MT" in cli("log", "threshold", "job").stdout
    cli("log", "threshold", "job", "--set", status=1)


def test_threshold_is_estimated_from_log_and_stored_with_set_option(cli, store):
    create_simulated_project(store, 500, crossover=66)
    (result,) = cli.json("log", "threshold", "job", "--set")
    assert result["overlapping"]
    assert result["lower"] < 66 < result["upper"]
    assert cli.json("project", "settings", "job")[0]["mt_threshold"] == result["suggested"]
    assert cli.json("log", "calibrate", "job", 40) == [{"remaining": 40}]
