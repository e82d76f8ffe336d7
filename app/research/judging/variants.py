"""Task variants: the fields shown and questions asked. Built-ins are in resources/judging."""

from pathlib import Path
from typing import Annotated

from msgspec import Meta, field

from resources import ROOT
from tm.errors import CaesuraError, InputError, add_path_to_errors
from tm.exchange.toml import read_toml
from tm.schemas import ClosedSchema, convert_data

_MAX_ANSWERS = 9  # Each has a digit key.

type _RequiredText = Annotated[str, Meta(min_length=1)]


class Answer(ClosedSchema, frozen=True):
    label: _RequiredText = field(name="label")
    value: int | None = field(name="value", default=None)  # Higher is better; in a pair, it favours B. None abstains.
    help: str = field(name="help", default="")


class JudgingQuestion(ClosedSchema, frozen=True):
    name: _RequiredText = field(name="name")
    prompt: _RequiredText = field(name="prompt")
    answers: tuple[Answer, ...] = field(name="answers")

    def __post_init__(self) -> None:
        distinct_count = len({answer.value for answer in self.answers})
        if len(self.values) < 2 or not distinct_count == len(self.answers) <= _MAX_ANSWERS:
            raise InputError(f"“{self.name}” needs 2 to {_MAX_ANSWERS} answers whose values differ")

    @property
    def values(self) -> list[int]:
        return sorted(answer.value for answer in self.answers if answer.value is not None)

    @property
    def keys(self) -> list[str]:
        """The digit key of each answer: its value on a scale, else its 1-based position."""
        values = [answer.value for answer in self.answers]
        is_scale = values == self.values and values[0] in (0, 1) and self.values[-1] <= 9
        return [str(digit) for digit in (values if is_scale else range(1, len(values) + 1))]


class TaskVariant(ClosedSchema, frozen=True):
    title: _RequiredText = field(name="title")
    questions: tuple[JudgingQuestion, ...] = field(name="questions")
    instructions: str = field(name="instructions", default="")
    credit: str = field(name="credit", default="")
    pairwise: bool = field(name="pairwise", default=False)
    source: bool = field(name="source", default=True)
    reference: bool = field(name="reference", default=False)  # Shown if there is one.
    highlight: bool = field(name="highlight", default=False)  # Only lines with a highlighted span are judged.

    def __post_init__(self) -> None:
        names = [question.name for question in self.questions]
        if not names or len(set(names)) < len(names):
            raise InputError("the variant needs one or more questions, each with a unique name")
        for question in self.questions if self.pairwise else ():
            if question.values != sorted(-value for value in question.values):
                raise InputError(f"the values of “{question.name}” must mirror each other, as -1 and 1")


def load_built_in_variants() -> dict[str, TaskVariant]:
    paths = sorted((ROOT / "judging").glob("*.toml"), key=lambda path: path.stem)
    return {path.stem: _read_variant(path) for path in paths}


def find_variant(name: str) -> TaskVariant:
    """Return the built-in variant called `name`, or else read `name` as a file path."""
    variants = load_built_in_variants()
    if name.lower() in variants:
        return variants[name.lower()]
    if not Path(name).suffix:
        raise CaesuraError(f"There is no variant named “{name}”; there are {', '.join(variants)}.")
    return _read_variant(Path(name))


def _read_variant(path: Path) -> TaskVariant:
    with add_path_to_errors(path):
        return convert_data(read_toml(path), TaskVariant, "the variant")
