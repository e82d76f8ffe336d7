from dataclasses import replace

import pytest

from app.review.config_files import find_review_config, load_built_in_configs, read_review_config, write_review_config
from app.review.guidelines import ExampleCard, Guideline, Guidelines
from app.review.scoring import Score, compute_score, locate_mark
from app.review.specification import ApprovalStatus, Directive, Parameter, Specification, compute_rubric
from app.review.typology import Typology
from tm.errors import InputError
from tm.records.review import ErrorMark
from tm.records.segment import Anchor, Segment, Side
from tm.text.languages import LanguagePair
from tm.text.tagged import EMPTY, TaggedText

TILDE, MQM = find_review_config(Typology, "tilde"), find_review_config(Typology, "mqm-core")


def make_mark(text, marked_text, type="Spelling", severity="Error", id=0):
    target = TaggedText.parse(text)
    start = target.mask_codes().index(marked_text)
    return ErrorMark(1, EMPTY, target, Side.TARGET, start, start + len(marked_text), type, severity, id=id)


@pytest.mark.parametrize(
    ("word_count", "points", "expected_score", "expected_grade"),
    [
        (252, 1, 4, "Superior"),
        (316.6, 15, 47, "Mediocre"),
        (200, 2, 10, "Good"),
        (237.2, 20, 84, "Very poor"),
        (1000, 69, 69, "Poor"),
        (1000, 70, 70, "Very poor"),
    ],
)
def test_tilde_scores_and_grades_match_published_values(word_count, points, expected_score, expected_grade):
    score = Score(word_count, {"Style": points})
    assert (round(score.per_thousand()), score.grade(TILDE)) == (expected_score, expected_grade)


def test_tilde_typology_has_published_weights():
    weights = [[error_type.weight for error_type in error_class.types] for error_class in TILDE.classes]
    assert weights == [[3, 3, 3, 2, 1, 1], [2, 1, 1], [1, 1, 2, 1], [2, 2]]
    assert len(TILDE.mark_types) == 15
    assert TILDE.compute_points("grammar", "preferential") == 0


def test_mqm_weights_errors_by_severity_and_scores_out_of_100():
    errors = [("Omission", "Critical"), ("Accuracy", "Major"), ("Grammar", "Minor")]
    marks = [make_mark("a", "a", *error, id) for id, error in enumerate([*errors, ("Style", "Neutral")])]
    score = compute_score(MQM, marks, 500)
    assert [len(error_class.types) for error_class in MQM.classes] == [3, 7, 6, 7, 8, 2, 5]
    assert (score.per_thousand("Accuracy"), score.per_thousand()) == (60, 62)
    assert score.out_of_100 == pytest.approx(93.8)


def test_only_tilde_counts_repeated_error_once_at_highest_severity():
    marks = [
        make_mark("das Huas", "Huas", severity="Preferential", id=1),
        make_mark("ein Huas", "Huas", id=2),
        make_mark("Huas hier", "Huas", id=3),
        make_mark("Tuer", "Tuer", id=4),
        make_mark("ganz", "", id=5),
        make_mark("ganz", "", id=6),
    ]
    assert compute_score(TILDE, marks, 100).total == 4
    assert compute_score(MQM, [replace(mark, severity="Minor") for mark in marks], 100).total == 6


@pytest.mark.parametrize(
    ("current_target", "span"),
    [
        ("Das {1>rote<1} Huas steht", (11, 15)),
        ("Dieses {1>rote<1} Huas stand da", (14, 18)),
        ("Das rote Huas steht", (9, 13)),
        ("Das {1>rote<1} Haus steht", None),
        ("", None),
    ],
)
def test_mark_span_tracks_edits_until_marked_text_changes(current_target, span):
    assert locate_mark(make_mark("Das {1>rote<1} Huas steht", "Huas"), TaggedText.parse(current_target)) == span


def test_rubric_matches_published_totals_and_aggregates_groups():
    specification = find_review_config(Specification, "post-editing")
    failed_directives = ("Make no needless edits", "Meet the deadline")
    grades = {criterion.key: criterion.key[1] not in failed_directives for criterion in specification.criteria}
    assert len(specification.parameters) == 21
    assert [(r.group, r.possible, round(r.percent, 2)) for r in compute_rubric(specification, grades)] == [
        ("Target", 140, 100),
        ("Production", 35, 57.14),
        ("Environment", 20, 100),
        ("Relationships", 30, 50),
        ("Overall", 225, 86.67),
    ]


def test_rubric_counts_only_approved_directives_and_has_no_percent_if_one_is_ungraded():
    specification = Specification(
        "",
        (
            Parameter("register", ApprovalStatus.APPROVED, "", (Directive("Sie", 3), Directive("Ernst"))),
            Parameter("Layout", ApprovalStatus.PROPOSED, "", (Directive("A4"),)),
        ),
    )
    overall = compute_rubric(specification, {("Register", "Sie"): True})[-1]
    assert (overall.met, overall.possible, overall.percent) == (3, 13, None)


def test_merging_specifications_adds_directives_and_preserves_values_not_overridden():
    style = Parameter("Style", ApprovalStatus.PROPOSED, "plain", (Directive("Short"), Directive("Calm")))
    base = Specification("", (style, Parameter("Volume", ApprovalStatus.APPROVED, "2,000 words")))
    override = Parameter("Style", ApprovalStatus.APPROVED, "", (Directive("Short", 1), Directive("Warm", 2)))
    parameters = {parameter.name: parameter for parameter in base.merge_with(Specification("", (override,))).parameters}
    assert (parameters["Style"].status, parameters["Style"].value) == (ApprovalStatus.APPROVED, "plain")
    assert parameters["Style"].priority == 13
    assert parameters["Volume"] == Parameter("Volume", ApprovalStatus.APPROVED, "2,000 words")


def test_merging_guidelines_preserves_example_cards_of_replaced_rule():
    card = ExampleCard("a", "b", "c")
    base = Guidelines(rules=(Guideline("style", "Mine", cards=(card,)),))
    guidelines = base.merge_with(find_review_config(Guidelines, "light"))
    assert (len(guidelines.rules), guidelines.rules[0].name, guidelines.rules[0].cards) == (8, "Style", (card,))


@pytest.mark.parametrize(
    ("cue", "source", "expected"),
    [("is to", "It IS TO open", True), ("is to", "this tool", False), ("設定", "の設定を", True)],
)
def test_cue_matches_whole_words_only(cue, source, expected):
    segment = Segment(1, 1, Anchor("", 0), LanguagePair("en", "es"), TaggedText.of(source))
    assert Guideline("Rule", cues=(cue,)).applies_to(segment) is expected


@pytest.mark.parametrize("kind", [Typology, Specification, Guidelines])
def test_every_built_in_review_config_round_trips(kind, tmp_path):
    assert load_built_in_configs(kind)
    for name, config in load_built_in_configs(kind).items():
        write_review_config(config, tmp_path / f"{name}.toml")
        assert read_review_config(kind, tmp_path / f"{name}.toml") == config


def test_config_file_accepts_bom_crlf_and_case_variants(tmp_path):
    text = '[[Parameters]]\r\nName = "file-format "\r\nstatus = "Not Specified"\r\n'
    (tmp_path / "own.toml").write_bytes(text.encode("utf-8-sig"))
    expected = Specification("", (Parameter("File format", ApprovalStatus.NOT_SPECIFIED),))
    assert read_review_config(Specification, tmp_path / "own.toml") == expected


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("", "has no field “classes”"),
        ("classes = []", "at least one error type"),
        ("classes = [", "not valid TOML"),
        ('classes = [{name = "A", wieght = 2}]', "unknown field “wieght”; did you mean “weight”"),
        ('classes = [{name = "A", weight = -1}]', "“weight” of entry 1 of “classes” .* from 0 to 1,000,000"),
        ('classes = [{name = "A", weight = nan}]', "must be a number"),
        ('classes = [{name = "A", weight = "1,5"}]', "must be a number"),
        ('classes = [{name = "A", types = [{name = "a"}]}]', "is duplicated"),
        ('classes = [{name = "A"}]\ngrades = [{name = "B", starts_at = 5}]', "start at 0"),
    ],
)
def test_invalid_typology_is_rejected_with_file_name_and_cause(tmp_path, body, cause):
    (tmp_path / "own.toml").write_text(f'title = "Own"\n{body}')
    with pytest.raises(InputError, match=f"own.toml.*{cause}"):
        read_review_config(Typology, tmp_path / "own.toml")
