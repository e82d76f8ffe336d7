from collections import Counter
from dataclasses import replace

import pytest

from app.research.studies.assignment import assign_group, assign_texts, describe_imbalance
from app.research.studies.definition import (
    AssignmentMode,
    StudyCondition,
    StudyQuestion,
    StudyText,
    SuggestionMode,
    generate_participant_codes,
    validate_study,
)
from app.research.studies.study_file import read_study, write_study
from tests.app.research.studies.simulation import BLIND, EDITING, SCRATCH, STUDY
from tm.errors import InputError


def list_assignments(study, code):
    return [(t.text.name, t.cycle[0].name) for t in assign_texts(study, code) if not t.text.practice]


def test_rotation_of_six_texts_through_three_conditions_matches_published_design():
    """The expected orders are those of Carl, Gutermuth and Hansen-Schirra's three participants."""
    study = replace(
        STUDY,
        participants=generate_participant_codes(3),
        texts=tuple(StudyText(str(n)) for n in range(1, 7)),
        conditions=tuple(map(StudyCondition, ("HT", "PE", "ED"))),
    )
    assert {" ".join(mode for _, mode in list_assignments(study, code)) for code in study.participants} == {
        "HT HT PE PE ED ED",
        "ED ED HT HT PE PE",
        "PE PE ED ED HT HT",
    }


@pytest.mark.parametrize("seed", range(4))
def test_six_participants_cover_all_orders_of_three_conditions(seed):
    study = replace(STUDY, seed=seed)
    plans = [list_assignments(study, code) for code in study.participants]
    assert len({tuple(condition for _, condition in plan) for plan in plans}) == 6
    assert list(Counter(pair for plan in plans for pair in plan).values()) == [2] * 9
    assert not describe_imbalance(study)


def test_assignment_by_segment_gives_second_group_opposite_parity():
    study = replace(STUDY, assign=AssignmentMode.BY_SEGMENT, conditions=(SCRATCH, EDITING))
    first, second = (assign_texts(study, code)[1] for code in ("P01", "P02"))
    rows = {tuple(assignment.get_condition(n).name for n in range(3)) for assignment in (first, second)}
    assert rows == {("unaided", "editing", "unaided"), ("editing", "unaided", "editing")}


def test_groups_depend_on_seed_and_are_stable_when_participants_are_added():
    def assign_groups(**changes):
        return tuple(assign_group(replace(STUDY, **changes), code) for code in STUDY.participants)

    assert len({assign_groups(seed=seed) for seed in range(10)}) > 3
    assert assign_groups(participants=generate_participant_codes(11)) == assign_groups()
    assert "unequal" in describe_imbalance(replace(STUDY, participants=generate_participant_codes(7)))


def test_write_study_preserves_all_settings_and_file_comments(tmp_path):
    path = tmp_path / "s.toml"
    question = StudyQuestion("q", 'Why "so"?', options=("a", "b"))
    study = replace(STUDY, brief='\n"""One\\\nTwo"', consent="A\nB", mask=True, questions=(question,))
    write_study(path, study)
    path.write_text("# Mine\n" + path.read_text(encoding="utf-8"), encoding="utf-8")
    write_study(path, replace(study, seed=9, rotate_texts=False), path)
    assert read_study(path) == replace(study, seed=9, rotate_texts=False)
    assert path.read_text(encoding="utf-8").startswith("# Mine\n")


def test_read_study_accepts_bom_case_variants_and_shorthand_values(tmp_path):
    path = tmp_path / "s.toml"
    path.write_bytes(
        b'\xef\xbb\xbfAssign = "By segment"\r\nconsent-version = 2026-05-01\r\nparticipants = 2\r\n'
        b'before = "background"\r\n[[conditions]]\r\nsuggestions = "MT"\r\n'
    )
    study = read_study(path)
    assert (study.assign, study.consent_version) == (AssignmentMode.BY_SEGMENT, "2026-05-01")
    assert (study.participants, study.before) == (("P01", "P02"), ("background",))
    assert study.conditions == (StudyCondition(suggestions=SuggestionMode.MT),)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[conditions]]\nblnd = true", "entry 1 of “conditions” has the unknown field “blnd”; .*“blind”"),
        ('[[conditions]]\nblind = "no"', "“blind” of entry 1 of “conditions” must be true or false"),
        ('[[conditions]]\nsuggestions = "tm"', 'one of "none", "memory", "mt", "both"'),
        ("[texts]\nname = 1", r"each headed \[\[texts\]\]"),
        ("seed = 1\ntitle = Speed\n", "line 2: it is not valid TOML"),
        ("minimum_match = 5", "from 50 to 100"),
        ("participants = 1000000000", "1 to 1,000 participants"),
    ],
)
def test_invalid_study_file_is_rejected_with_cause(tmp_path, text, cause):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_study(tmp_path / "s.toml")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"consent": " "}, "needs its “consent”"),
        ({"participants": ("a", "A")}, "“a” is duplicated"),
        ({"participants": ("../a",)}, "not a valid participant code"),
        ({"before": ("backgrund",)}, "none of background"),
        ({"texts": STUDY.texts[:1]}, "not for practice"),
        ({"conditions": (replace(BLIND, concordance=True),)}, "would reveal origins"),
        ({"conditions": (replace(SCRATCH, hide_source=True),)}, "hides the source"),
        ({"conditions": (replace(SCRATCH, concordance=True),)}, "concordance_memory"),
        (
            {"assign": AssignmentMode.BY_SEGMENT, "conditions": (BLIND, replace(EDITING, brief="MT!"))},
            "must agree in “brief”",
        ),
    ],
)
def test_invalid_study_design_is_rejected(changes, cause):
    validate_study(STUDY)
    with pytest.raises(InputError, match=cause):
        validate_study(replace(STUDY, **changes))
