"""Reproduce published results with simulated judges that cast the published votes."""

import pytest

from app.metrics.statistics import (
    compute_exact_interval,
    compute_fleiss_kappa,
    compute_icc,
    compute_margin,
    compute_sample_size,
    is_winner,
    run_sign_test,
)
from tests.app.research.judging.simulated_judges import (
    compute_pairwise_results,
    make_corpus,
    make_design,
    simulate_judges,
)

TERMINOLOGY_RATINGS = {
    "MTH": ("0210001200222021", "1211112101222111", "1200002200222100"),
    "TAPTA": ("0220001211202222", "1221111111202222", "1220112222202222"),
    "Bing": ("0000110000202021", "1101001100202011", "2000200000202001"),
}
READABILITY_RATINGS = {
    "MTH": ("11012212112212112322", "11112222112211002322", "11011211002112112212"),
    "TAPTA": ("11332322222323002333", "11222212223322002222", "00120100112112002222"),
}


def approximate_to_decimals(value, decimal_places):
    return pytest.approx(value, abs=0.51 * 10**-decimal_places)


def test_490_votes_to_207_win_the_weak_test(tmp_path):
    votes = [1] * 490 + [-1] * 207 + [0] * 3
    tables = simulate_judges(
        tmp_path, make_corpus(100), make_design("pairwise", 7), lambda j, line, *_: votes[100 * j + line]
    )
    (weak,) = tables["weak"]
    assert (weak["for_second"], weak["for_first"], weak["same"]) == (490, 207, 3)
    assert (weak["share"], weak["margin"]) == approximate_to_decimals((0.7030, 0.0339), 4)
    assert weak["winner"] == "new"


def test_35_sentences_to_3_win_the_strong_test():
    lines = [[1, 1, 1, 1, 1, -1]] * 35 + [[-1] * 4] * 3 + [[1, 1, 1, 1, -1]] * 5 + [[1]]
    strong = compute_pairwise_results("pairwise", lines)["strong"]
    assert (strong["won_by_second"], strong["won_by_first"], strong["undecided"]) == (35, 3, 6)
    assert (strong["share"], strong["margin"]) == approximate_to_decimals((0.9211, 0.0857), 4)
    assert strong["winner"] == "new"


def test_tied_sentences_count_against_a_strong_win():
    tables = compute_pairwise_results("pairwise", [[1] * 4] * 10 + [[0] * 4] * 10)
    assert (tables["weak"]["winner"], tables["strong"]["winner"]) == ("new", "neither")


def test_five_to_one_and_four_to_zero_win_but_four_to_one_and_three_to_zero_do_not():
    assert (compute_margin(4 / 5, 5), compute_margin(5 / 6, 6)) == approximate_to_decimals((0.3506, 0.2982), 4)
    assert [is_winner(*votes) for votes in ((5, 1), (4, 0), (4, 1), (3, 0))] == [1, 1, 0, 0]
    assert run_sign_test(0, 3) == 0.25


@pytest.mark.parametrize(
    ("counts", "kappa", "observed", "expected", "verdicts"),
    [
        ((760, 191, 148, 139, 562), 0.702, 0.8535, 0.5077, (0.5283, 0.0822, 0.3894)),
        ((1164, 163, 147, 111, 215), 0.630, 0.8694, 0.6467, (0.7372, 0.0817, 0.1811)),
        ((1059, 253, 154, 189, 145), 0.503, 0.8202, 0.6381, (0.7289, 0.0856, 0.1856)),
        ((1068, 258, 99, 104, 271), 0.641, 0.8628, 0.6179, (0.7367, 0.0550, 0.2083)),
    ],
    ids=["French", "German", "Japanese", "Spanish"],
)
def test_kappa_matches_published_values_for_four_languages(tmp_path, counts, kappa, observed, expected, verdicts):
    yes_counts = [4 - no_count for no_count, count in enumerate(counts) for _ in range(count)]
    tables = simulate_judges(
        tmp_path, make_corpus(1800, ["MT"]), make_design("span", 4), lambda j, n, *_: int(j < yes_counts[n])
    )
    (agreement,), (items,) = tables["agreement"], tables["verdicts"]
    assert agreement["kappa"] == approximate_to_decimals(kappa, 3)
    assert (agreement["observed"], agreement["expected"]) == approximate_to_decimals((observed, expected), 4)
    assert (items["correct"], items["inconclusive"], items["incorrect"]) == approximate_to_decimals(verdicts, 4)


def test_kappa_for_even_splits_and_constant_answers():
    splits = ["aabb"] * 12
    assert compute_fleiss_kappa(splits).kappa == pytest.approx(-1 / 3)
    assert compute_fleiss_kappa([*splits, *["aaaa"] * 3]).kappa == pytest.approx(-1 / 9)
    assert compute_fleiss_kappa(["aaa"] * 7).kappa is None
    assert compute_fleiss_kappa(["a", "b"]) is None


def test_terminology_results_match_published_values(tmp_path):
    ratings = list(TERMINOLOGY_RATINGS.values())
    tables = simulate_judges(
        tmp_path,
        make_corpus(16, TERMINOLOGY_RATINGS),
        make_design("terminology", 3),
        lambda judge, line, system, _: int(ratings[system][judge][line]),
    )
    assert [row["points"] for row in tables["ratings"]] == approximate_to_decimals([16.3, 22.0, 9.7], 1)
    shares = {(row["system"], row["answer"]): row["share"] for row in tables["shares"]}
    assert [shares[name, "Correct"] for name in TERMINOLOGY_RATINGS] == approximate_to_decimals(
        [0.354, 0.542, 0.188], 3
    )
    mth_rows = [row for row in tables["shares_by_judge"] if row["system"] == "MTH"]
    totals = [sum(r["value"] * r["votes"] for r in mth_rows if r["judge"] == f"J{n}") for n in range(3)]
    assert totals == [15, 20, 14]
    assert tables["agreement"][0]["kappa"] == approximate_to_decimals(0.392, 3)  # As NLTK's AnnotationTask.pi.


def test_readability_sums_adequacy_and_fluency(tmp_path):
    ratings = list(READABILITY_RATINGS.values())
    tables = simulate_judges(
        tmp_path,
        make_corpus(10, READABILITY_RATINGS),
        make_design("readability", 3),
        lambda judge, line, system, question: int(ratings[system][judge][2 * line + question]),
    )
    totals = [row["points"] for row in tables["ratings"] if row["question"] == "all"]
    assert totals == approximate_to_decimals([27.3, 32.3], 1)


def test_the_grammar_test_gives_61_and_42_points(tmp_path):
    judges = [
        [value for value, n in zip((-2, -1, 0, 2, 1), counts, strict=True) for _ in range(n)]
        for counts in ((5, 13, 2, 6, 3), (5, 11, 2, 1, 10), (4, 9, 6, 5, 5))
    ]
    tables = simulate_judges(
        tmp_path, make_corpus(29), make_design("pairwise-grammar", 3), lambda j, n, *_: judges[j][n]
    )
    (points,) = tables["improvement"]
    assert (points["points_first"], points["points_second"]) == pytest.approx((61 / 3, 42 / 3))
    shares = {row["answer"]: row["share"] for row in tables["shares"]}
    assert (shares["old better by 2"], shares["old better by 1"]) == approximate_to_decimals((0.16, 0.38), 2)


@pytest.mark.parametrize(
    ("worse", "same", "better", "total", "share"),
    [
        (97, 227, 157, 557, 0.3264), (11, 138, 357, 557, 0.7055), (34, 102, 320, 557, 0.7018),
        (69, 88, 234, 557, 0.5985), (23, 81, 323, 557, 0.7564), (0, 1, 28, 36, 0.9655),
        (0, 13, 3, 36, 0.1875), (1, 4, 8, 18, 0.6154), (0, 3, 12, 18, 0.8), (0, 3, 0, 15, 0),
        (25, 161, 63, 317, 0.2530), (14, 214, 15, 317, 0.0617), (62, 128, 58, 317, 0.2339),
    ],
)  # fmt: skip
def test_share_better_denominator_is_agreed_and_identical_sentences(worse, same, better, total, share):
    lines = [[-1, -1, -1, 1]] * worse + [[0] * 4] * (same // 2) + [[1, 1, 0, 1]] * better
    lines += [[1, 1, 0, 0]] * (total - worse - same - better)
    consensus = compute_pairwise_results("pairwise", lines, identical_count=same - same // 2)["consensus"]
    assert [consensus[key] for key in ("worse", "same", "sentences")] == [worse, same, total]
    assert consensus["share_better"] == approximate_to_decimals(share, 4)


@pytest.mark.parametrize(("affected", "improved", "overall"), [(63, 79, 0.498), (57, 70, 0.399), (67, 61, 0.409)])
def test_overall_improvement_is_affected_times_improved(affected, improved, overall):
    votes = [1] * improved + [-1] * 10 + [None] * (90 - improved)
    improvement = compute_pairwise_results("pairwise-update", [votes] * affected, identical_count=100 - affected)[
        "improvement"
    ]
    assert improvement["overall"] == approximate_to_decimals(overall, 3)
    assert improvement["net"] == pytest.approx(affected * (improved - 10) / 10_000)


@pytest.mark.parametrize(
    ("item_count", "before", "after", "gain"),
    [
        (74, 45, 59, 48), (74, 47, 46, -4), (74, 57, 66, 53), (51, 12, 41, 74), (51, 26, 39, 52),
        (51, 42, 46, 44), (51, 43, 38, -62), (18, 5, 10, 38), (18, 13, 10, -60),
        (18, 16, 14, -100), (18, 9, 7, -22),
    ],
)  # fmt: skip
def test_gain_is_relative_to_previously_incorrect_items(tmp_path, item_count, before, after, gain):
    tables = simulate_judges(
        tmp_path, make_corpus(item_count), make_design("span", 1), lambda _, n, s, q: int(n < (before, after)[s])
    )
    assert 100 * tables["verdicts"][1]["gain"] == approximate_to_decimals(gain, 0)


def test_intervals_and_sample_sizes_match_reference_values():
    assert compute_exact_interval(5, 10) == approximate_to_decimals((0.187, 0.813), 3)
    assert (compute_exact_interval(0, 10)[0], compute_exact_interval(10, 10)[1]) == (0, 1)
    assert (compute_margin(0.5, 7000) / 1.96, compute_margin(0.4, 6400) / 1.96) == approximate_to_decimals(
        (0.00598, 0.00612), 5
    )
    assert [compute_sample_size(error_margin) for error_margin in (0.01, 0.02, 0.05)] == [9604, 2401, 385]
    assert compute_sample_size(0.05, population=1800) == 317


def test_icc_matches_example_of_shrout_and_fleiss():
    rows = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    result = compute_icc(rows)
    assert result == approximate_to_decimals((0.29, 0.62), 2)
    assert result.group == pytest.approx(4 * result.single / (1 + 3 * result.single))
    assert compute_icc([[3, 3], [3, 3]]) is None


def test_repeats_measure_consistency_and_are_not_counted_twice(tmp_path):
    judged_items = set()

    def vote_inconsistently(judge, line, *_):
        is_repeat = (judge, line) in judged_items
        judged_items.add((judge, line))
        return -1 if is_repeat and judge else 1

    tables = simulate_judges(tmp_path, make_corpus(40), make_design("pairwise", 2, repeats=10), vote_inconsistently)
    assert [(row["repeats"], row["consistency"]) for row in tables["judges"]] == [(4, 1), (4, 0)]
    assert (tables["weak"][0]["for_second"], tables["weak"][0]["for_first"]) == (80, 0)


@pytest.mark.parametrize("judge_count", [1, 8])
def test_judges_who_all_agree_do_not_narrow_the_interval(judge_count):
    row = compute_pairwise_results("pairwise", [[1] * judge_count] * 5 + [[-1] * judge_count] * 5)["shares"]
    assert (row["low"], row["high"]) == approximate_to_decimals((0.187, 0.813), 3)
