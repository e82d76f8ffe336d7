"""Error types in classes, with their weights, the severities and the grades."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from msgspec import field

from app.review.config_files import Number, normalise_name, require_distinct
from tm.errors import CaesuraError, InputError
from tm.schemas import ClosedSchema

DEFAULT_TYPOLOGY = "mqm-core"


class ErrorType(ClosedSchema, frozen=True):
    name: str = field(name="name")
    weight: Number = field(name="weight", default=1)
    description: str = field(name="description", default="")


class ErrorClass(ClosedSchema, frozen=True):
    name: str = field(name="name")
    description: str = field(name="description", default="")
    markable: bool = field(name="markable", default=True)  # The class itself can be a mark's type,
    weight: Number = field(name="weight", default=1)  # with this weight.
    types: tuple[ErrorType, ...] = field(name="types", default=())


class Severity(ClosedSchema, frozen=True):
    name: str = field(name="name")
    multiplier: Number = field(name="multiplier")
    description: str = field(name="description", default="")


class Grade(ClosedSchema, frozen=True):
    name: str = field(name="name")
    starts_at: Number = field(name="starts_at")  # Points per 1,000 words.


@dataclass(frozen=True, slots=True)
class MarkType:
    """An error type or markable class that can be assigned to a mark."""

    name: str
    class_name: str
    weight: float
    description: str


class Typology(ClosedSchema, frozen=True, dict=True):
    KIND: ClassVar[str] = "typology"

    title: str = field(name="title")
    classes: tuple[ErrorClass, ...] = field(name="classes")
    credit: str = field(name="credit", default="")
    repeats_count_once: bool = field(name="repeats_count_once", default=False)
    out_of_100: bool = field(name="out_of_100", default=False)  # Also give 100 × (1 − points / words).
    severities: tuple[Severity, ...] = field(
        name="severities", default=(Severity("Error", 1),)
    )  # The first is the default.
    grades: tuple[Grade, ...] = field(name="grades", default=())

    def __post_init__(self) -> None:
        if not (self.mark_types and self.severities):
            raise InputError("a typology needs at least one error type and one severity")
        require_distinct((item.name for item in self.classes), "class")
        require_distinct((item.name for item in self.mark_types), "error type")
        require_distinct((item.name for item in self.severities), "severity")
        starts = sorted(grade.starts_at for grade in self.grades)
        if starts and (starts[0] or len(set(starts)) < len(starts)):
            raise InputError("one grade must start at 0, and no two at the same score")

    @cached_property
    def mark_types(self) -> list[MarkType]:
        mark_types = []
        for error_class in self.classes:
            class_types = (
                [ErrorType(error_class.name, error_class.weight, error_class.description)]
                if error_class.markable
                else []
            )
            mark_types += [
                MarkType(t.name, error_class.name, t.weight, t.description) for t in (*error_class.types, *class_types)
            ]
        return mark_types

    def get_mark_type(self, name: str) -> MarkType:
        return self._get_by_name(self.mark_types, name, "error type")

    def get_severity(self, name: str) -> Severity:
        return self._get_by_name(self.severities, name, "severity")

    def compute_points(self, type_name: str, severity_name: str) -> float:
        return self.get_mark_type(type_name).weight * self.get_severity(severity_name).multiplier

    def get_grade(self, score: float) -> str:
        """Return the grade of the unrounded `score`: 29.96 is still under 30."""
        reached = [grade for grade in self.grades if grade.starts_at <= score]
        return max(reached, key=lambda grade: grade.starts_at).name if reached else ""

    def _get_by_name[N: (MarkType, Severity)](self, options: Sequence[N], name: str, description: str) -> N:
        match = next((item for item in options if item.name == name), None) or next(
            (item for item in options if normalise_name(item.name) == normalise_name(name)), None
        )
        if match is None:
            names = ", ".join(item.name for item in options)
            raise CaesuraError(f"“{self.title}” has no {description} “{name}”; it has {names}.")
        return match
