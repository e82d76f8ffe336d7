"""The judges' returned files, unblinded with the key."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from app.research.corpus import CorpusLine, Observation
from app.research.judging.task import ANSWERS_SUFFIX, JudgingItem, JudgingKey, read_judgements, read_judging_key
from app.research.judging.variants import JudgingQuestion
from app.research.package_file import PackageKind, read_returned_files
from tm.errors import CaesuraError, add_path_to_errors


@dataclass(frozen=True, slots=True)
class Vote:
    judge: str
    position: int  # In that judge's order, from 1.
    item: JudgingItem
    question: JudgingQuestion
    value: int | None  # In a pair it favours the item's second system, on whichever side.
    swapped: bool = False
    repeat: bool = False
    comment: str = ""
    answered: bool = True  # False if there is only a comment.


@dataclass(frozen=True, slots=True)
class VoteSet:
    key: JudgingKey
    all: Sequence[Vote]

    def list_first_votes(self, question: JudgingQuestion) -> list[Vote]:
        """Return each judge's first answer on each item. Repeats only measure consistency."""
        return [v for v in self.all if v.question is question and v.answered and not v.repeat]


def collect_votes(task_path: Path, answer_paths: Sequence[Path] = ()) -> VoteSet:
    """Read `answer_paths`, or if it is empty all answer files under the task directory."""
    key = read_judging_key(task_path)
    directory = task_path if task_path.is_dir() else task_path.parent
    if not (paths := answer_paths or sorted(directory.rglob(f"*{ANSWERS_SUFFIX}"))):
        raise CaesuraError(f"There is no returned {ANSWERS_SUFFIX} file in {directory}.")
    questions, votes = key.variant.questions, []
    for path, package_file in read_returned_files(paths, PackageKind.JUDGEMENTS, key.id, key.orders):
        order = key.orders[package_file.participant]
        with add_path_to_errors(path):
            judgements = read_judgements(package_file, key.variant, len(order))
        for index, judgement in sorted(judgements.items()):
            position, question_index = divmod(index, len(questions))
            showing, question = order[position], questions[question_index]
            value = None if judgement.answer is None else question.answers[judgement.answer].value
            vote = Vote(
                package_file.participant,
                position + 1,
                key.items[showing.item],
                question,
                -value if value and showing.swapped else value,
                showing.swapped,
                showing.repeat,
                judgement.comment,
                judgement.answer is not None,
            )
            votes.append(vote)
    if not any(vote.answered for vote in votes):
        raise CaesuraError("The returned files hold no answers yet.")
    return VoteSet(key, votes)


def group_by_item(votes: Iterable[Vote]) -> dict[JudgingItem, list[Vote]]:
    groups = defaultdict(list)
    for vote in votes:
        groups[vote.item].append(vote)
    return groups


def list_vote_values(votes: Iterable[Vote]) -> list[int]:
    return [vote.value for vote in votes if vote.value is not None]


def iter_observations(votes: VoteSet, lines: Sequence[CorpusLine]) -> Iterator[tuple[str, list[Observation]]]:
    """Yield, per question, the mean vote on each item whose texts match its corpus line."""
    lines_by_number = {line.number: line for line in lines}
    for question in votes.key.variant.questions:
        observations = [
            Observation(line, item.texts, fmean(values))
            for item, item_votes in group_by_item(votes.list_first_votes(question)).items()
            if (values := list_vote_values(item_votes))
            and (line := lines_by_number.get(item.line))
            and set(item.texts) <= set(line.outputs)
        ]
        if observations:
            yield question.name, observations
