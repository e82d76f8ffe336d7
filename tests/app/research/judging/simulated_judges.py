"""Simulated judges whose answers depend only on the displayed texts."""

from app.research.corpus import CorpusLine, EvaluationCorpus
from app.research.judging.design import TaskDesign, build_task_key, create_judgement_task
from app.research.judging.results import build_results
from app.research.judging.task import ANSWERS_SUFFIX, Judgement, build_answers_file, read_judging_package
from app.research.judging.variants import find_variant
from app.research.judging.votes import Vote, VoteSet, collect_votes
from app.research.package_file import write_package_file


def make_corpus(line_count, systems=("old", "new"), identical_count=0):
    """Return a corpus in which system index i translates line n as "text n i"."""
    lines = (
        CorpusLine(n, f"[[source]] {n}", tuple(f"text {n} {i * (n < line_count)}" for i in range(len(systems))))
        for n in range(line_count + identical_count)
    )
    return EvaluationCorpus(tuple(systems), tuple(lines))


def make_design(variant, judge_count, **options):
    codes = [f"J{n}" for n in range(judge_count)]
    return TaskDesign(find_variant(variant), codes, **{"seed": 1, "repeats": 0} | options)


def simulate_judges(directory, corpus, task_design, get_vote):
    """Answer a new task with `get_vote(judge, line, system, question)` and return the result
    tables. In a pair, a positive vote favours the system with the higher index.
    """
    for judge, path in enumerate(create_judgement_task(directory, corpus, task_design).packages):
        package, judgements = read_judging_package(path), []
        for card in package.cards:
            (line, system), *other_outputs = (tuple(map(int, text.split()[1:])) for text in card.texts)
            for question_index, question in enumerate(package.variant.questions):
                value = get_vote(judge, line, system, question_index)
                if value and other_outputs and other_outputs[0][1] < system:
                    value = -value
                judgements.append(Judgement([answer.value for answer in question.answers].index(value)))
        package_file = build_answers_file(package, dict(enumerate(judgements)))
        write_package_file(path.with_suffix(ANSWERS_SUFFIX), package_file)
    return get_table_records(build_results(collect_votes(directory)))


def compute_pairwise_results(variant, votes_by_line, identical_count=0):
    """Return the first row of each result table; `votes_by_line` has one vote per judge."""
    task_design = make_design(variant, max(map(len, votes_by_line)))
    key = build_task_key(make_corpus(len(votes_by_line), identical_count=identical_count), task_design)
    votes = [
        Vote(judge, 1, item, task_design.variant.questions[0], value)
        for item, values in zip(key.items, votes_by_line, strict=True)
        for judge, value in zip(task_design.judges, values, strict=False)
    ]
    return {name: rows[0] for name, rows in get_table_records(build_results(VoteSet(key, votes))).items() if rows}


def get_table_records(findings):
    return {table.key: list(table.iter_records()) for table in findings.tables}
