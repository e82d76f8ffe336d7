import shutil
from collections import Counter
from dataclasses import replace

import pytest

from app.formats.archive import Archive
from app.research.corpus import CorpusLine, EvaluationCorpus
from app.research.judging.design import build_task_key, create_judgement_task, create_pairwise_task
from app.research.judging.results import load_task_results
from app.research.judging.session import JudgingSession
from app.research.judging.task import read_judging_package
from app.research.judging.variants import find_variant, load_built_in_variants
from tests.app.research.judging.simulated_judges import get_table_records, make_corpus, make_design
from tm.errors import CaesuraError


@pytest.mark.parametrize("variant", load_built_in_variants())
def test_package_reveals_no_system_stratum_seed_or_repeat(tmp_path, variant):
    corpus = make_corpus(12, ["Acme", "Zenith"])
    corpus = replace(corpus, lines=tuple(replace(line, stratum="secret") for line in corpus.lines))
    task_files = create_judgement_task(tmp_path, corpus, make_design(variant, 1, seed=987654321, repeats=25))
    archive = Archive(task_files.packages[0].read_bytes())
    contents = str([task_files.packages[0].name, *map(archive.read, archive.names)])
    for word in ("Acme", "Zenith", "secret", "987654321", "repeat", "swapped", '"line"'):
        assert word not in contents
    assert task_files.key_file.parent != task_files.packages[0].parent


def test_reference_equal_to_system_output_is_hidden():
    lines = [CorpusLine(n, "s", (f"mt {n}", f"final {n}"), (f"final {n}",)) for n in range(3)]
    task_design = make_design("pairwise-grammar", 1)
    assert not build_task_key(EvaluationCorpus(("MT", "Final"), lines), task_design).items[0].reference
    lines = [replace(line, references=("other",)) for line in lines]
    assert build_task_key(EvaluationCorpus(("MT", "Final"), lines), task_design).items[0].reference == "other"


def test_item_order_differs_by_judge_and_is_determined_by_seed():
    key, same_seed_key, other_seed_key = (
        build_task_key(make_corpus(40), make_design("pairwise", 2, repeats=10, seed=seed)) for seed in (1, 1, 2)
    )
    assert key.orders == same_seed_key.orders != other_seed_key.orders
    assert key.orders["J0"] != key.orders["J1"]
    for order in key.orders.values():
        assert Counter(showing.swapped for showing in order if not showing.repeat) == {True: 20, False: 20}
        index_by_item = {showing.item: n for n, showing in enumerate(order) if not showing.repeat}
        assert sorted(index_by_item) == list(range(40))
        gaps = [n - index_by_item[showing.item] for n, showing in enumerate(order) if showing.repeat]
        assert len(gaps) == 4
        assert min(gaps) > 10


def test_sample_preserves_proportions_of_strata_and_lengths():
    lines = [CorpusLine(n, "x" * (1 + n % 10), ("t",), stratum="title" if n < 100 else "body") for n in range(500)]
    items = build_task_key(EvaluationCorpus(("MT",), lines), make_design("quality", 1, sample=50)).items
    assert Counter(item.stratum for item in items) == {"title": 10, "body": 40}
    assert set(Counter(len(item.source) for item in items).values()) == {5}
    assert len(build_task_key(make_corpus(1800, ["MT"]), make_design("quality", 1, margin=5)).items) == 317


def test_translations_identical_except_for_whitespace_are_excluded(tmp_path):
    systems = {"raw": ["one  two ", "three"], "repaired": ["one two", "3"]}
    (path,) = create_pairwise_task(tmp_path, ["eins zwei", "drei"], systems, ["J1"])
    assert [(c.source, sorted(c.texts)) for c in read_judging_package(path).cards] == [("drei", ["3", "three"])]


def test_three_systems_are_judged_in_all_pairs():
    items = build_task_key(make_corpus(1, "abc"), make_design("pairwise", 1)).items
    assert ["".join(item.systems) for item in items] == ["ab", "ac", "bc"]


def test_spans_come_from_marks_or_a_pattern():
    def get_highlighted_spans(*sources, **options):
        lines = [CorpusLine(n, source, ("t",)) for n, source in enumerate(sources)]
        items = build_task_key(EvaluationCorpus(("MT",), lines), make_design("span", 1, **options)).items
        return [(item.source, [item.source[a:b] for a, b in item.spans]) for item in items]

    assert get_highlighted_spans("[[Backing]] it [[up]]", "Plain") == [("Backing it up", ["Backing", "up"])]
    assert get_highlighted_spans("On saving it", "Plain", highlight=r"\w+ing\b") == [("On saving it", ["saving"])]
    with pytest.raises(CaesuraError, match="Nothing is highlighted"):
        get_highlighted_spans("Plain")


def test_existing_key_file_is_not_overwritten(tmp_path):
    key = create_judgement_task(tmp_path, make_corpus(3), make_design("quality", 1)).key_file
    before = key.read_bytes()
    with pytest.raises(CaesuraError, match="holds a task already"):
        create_judgement_task(tmp_path, make_corpus(3), make_design("quality", 1))
    assert key.read_bytes() == before


@pytest.mark.parametrize("judges", [[], ["../J1"], ["j1", "J1"]])
def test_invalid_judge_codes_are_rejected_without_output(tmp_path, judges):
    with pytest.raises(CaesuraError):
        create_judgement_task(tmp_path / "task", make_corpus(3), replace(make_design("quality", 1), judges=judges))
    assert not (tmp_path / "task").exists()


def test_session_resumes_at_skipped_item(tmp_path):
    (path,) = create_judgement_task(tmp_path, make_corpus(4, ["MT"]), make_design("quality", 1)).packages
    session = JudgingSession(path)
    session.submit_answer(4)
    session.set_comment("unsure")
    session.move_by(1)
    session.submit_answer(0)
    session.submit_answer(0)
    assert session.index == 1
    resumed_session = JudgingSession(path)
    assert (resumed_session.index, resumed_session.answered_count, resumed_session.judgement.comment) == (
        1,
        3,
        "unsure",
    )
    result_tables = get_table_records(load_task_results(tmp_path))
    assert (result_tables["ratings"][0]["votes"], result_tables["comments"][0]["comment"]) == (3, "unsure")
    resumed_session.submit_answer(2)
    assert resumed_session.is_at_end


def test_concurrent_sessions_on_one_package_lose_no_answer(tmp_path):
    (path,) = create_judgement_task(tmp_path, make_corpus(4, ["MT"]), make_design("quality", 1)).packages
    first, second = JudgingSession(path), JudgingSession(path)
    first.submit_answer(0)
    second.move_by(1)
    second.submit_answer(1)
    assert JudgingSession(path).answered_count == 2


def test_corrupt_duplicate_and_other_task_answer_files_are_rejected(tmp_path):
    def create_answers_file(name):
        session = JudgingSession(
            create_judgement_task(tmp_path / name, make_corpus(3), make_design("quality", 1)).packages[0]
        )
        session.submit_answer(0)
        return session.answers_file

    answers_path, other_task_path = create_answers_file("own"), create_answers_file("foreign")
    copy = shutil.copy(answers_path, tmp_path / "copy")
    (tmp_path / "cut").write_bytes(answers_path.read_bytes()[:-30])
    for files, cause in (
        ([answers_path, copy], "second file from J0"),
        ([other_task_path], "comes from another task"),
        ([tmp_path / "cut"], "damaged or cut short"),
        ([answers_path.with_suffix(".caesura-task")], "is a judgement package, not a set of judgements"),
    ):
        with pytest.raises(CaesuraError, match=cause):
            load_task_results(tmp_path / "own", files)


CUSTOM_VARIANT = """title = "Own"
source = false
[[questions]]
name = "clear"
prompt = "Clear?"
answers = [{ value = 0, label = "No" }, { value = 1, label = "Yes" }]
"""


def test_custom_variant_can_hide_source(tmp_path):
    (tmp_path / "own.toml").write_text(CUSTOM_VARIANT)
    (path,) = create_judgement_task(tmp_path, make_corpus(2), make_design(str(tmp_path / "own.toml"), 1)).packages
    assert {card.source for card in read_judging_package(path).cards} == {""}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("source", "sauce", "unknown field “sauce”"),
        ("false", '"no"', "must be true or false"),
        ("value = 1", "value = 0", "values differ"),
        ("source = false", "pairwise = true", "mirror each other"),
        ('prompt = "Clear?"', "", "entry 1 of “questions” of the variant has no field “prompt”"),
        ('"Own"', "Own", "line 1: it is not valid TOML"),
    ],
)
def test_invalid_variant_is_rejected_with_cause(tmp_path, old, new, cause):
    (tmp_path / "own.toml").write_text(CUSTOM_VARIANT.replace(old, new))
    with pytest.raises(CaesuraError, match=cause):
        find_variant(str(tmp_path / "own.toml"))
