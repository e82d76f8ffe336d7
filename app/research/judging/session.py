"""A judge's session on a package. Each answer is saved immediately to the answers file."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

from app.research.judging.task import (
    ANSWERS_SUFFIX,
    BlindedItem,
    Judgement,
    build_answers_file,
    read_judgements,
    read_judging_package,
)
from app.research.judging.variants import JudgingQuestion
from app.research.package_file import PackageKind, read_returned_files, write_package_file
from tm.errors import add_path_to_errors
from tm.outputs import Approval, approve_replacement

_BLANK = Judgement()


class JudgingSession:
    """Opens at the first unanswered question."""

    def __init__(self, package: Path) -> None:
        self.package = read_judging_package(package)
        self.answers_file = package.with_suffix(ANSWERS_SUFFIX)
        self._questions = self.package.variant.questions
        self.question_count = len(self.package.cards) * len(self._questions)
        self._judgements = self._load_judgements()
        self.index = self._find_unanswered()  # `question_count` means the end.

    @property
    def is_at_end(self) -> bool:
        return self.index == self.question_count

    @property
    def card(self) -> BlindedItem:
        return self.package.cards[self.index // len(self._questions)]

    @property
    def question(self) -> JudgingQuestion:
        return self._questions[self.index % len(self._questions)]

    @property
    def judgement(self) -> Judgement:
        return self._judgements.get(self.index, _BLANK)

    @property
    def answered_count(self) -> int:
        return sum(j.answer is not None for j in self._judgements.values())

    def submit_answer(self, choice: int) -> None:
        """Save `choice` and go to the next unanswered question. If saving fails, stay in place."""
        self._save_judgement(replace(self.judgement, answer=choice))
        self.index = self._find_unanswered(self.index)

    def set_comment(self, text: str) -> None:
        if text != self.judgement.comment:
            self._save_judgement(replace(self.judgement, comment=text))

    def move_by(self, step: int) -> None:
        """Move by `step` questions. Past the last one, go to the first unanswered question."""
        self.index = max(self.index + step, 0)
        if self.index >= self.question_count:
            self.index = self._find_unanswered()

    def _find_unanswered(self, start: int = 0) -> int:
        indexes = chain(range(start, self.question_count), range(start))
        return next((n for n in indexes if self._judgements.get(n, _BLANK).answer is None), self.question_count)

    def _save_judgement(self, judgement: Judgement) -> None:
        # Read again, in case the package is open twice.
        judgements = self._judgements | self._load_judgements() | {self.index: judgement}
        # `_load_judgements` verified that an existing file is this judge's, for this package.
        with approve_replacement(Approval.for_paths([self.answers_file])):
            write_package_file(self.answers_file, build_answers_file(self.package, judgements))
        self._judgements = judgements

    def _load_judgements(self) -> dict[int, Judgement]:
        package, path = self.package, self.answers_file
        if not path.exists():
            return {}
        ((_, package_file),) = read_returned_files([path], PackageKind.JUDGEMENTS, package.id, [package.judge])
        with add_path_to_errors(path):
            return read_judgements(package_file, package.variant, len(package.cards))
