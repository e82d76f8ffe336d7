"""A translation specification and its rubric (after Melby, Fields and Housley 2014)."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar, override

from msgspec import field
from msgspec.structs import force_setattr, replace

from app.review.config_files import WholeNumber, normalise_name, require_distinct
from tm.errors import InputError
from tm.schemas import ClosedSchema

# Each group's parameters, in their published order, with what they cover.
PARAMETER_GROUPS = {
    "Source": {
        "Textual characteristics": "The source's language, text type, audience and purpose",
        "Specialised language": "Subject field and source terms",
        "Volume": "How much there is to translate",
        "Complexity": "What makes the source hard to handle",
        "Origin": "Where the source comes from",
    },
    "Target": {
        "Target language": "Language, region and target terms",
        "Audience": "Who will read the translation",
        "Purpose": "What the translation is for",
        "Content correspondence": "How closely it follows the source",
        "Register": "How formal it is",
        "File format": "The format to deliver",
        "Style": "The style guide, and how much style matters",
        "Layout": "Margins, fonts and the like",
    },
    "Production": {
        "Typical tasks": "Preparation, first translation and checks on the way",
        "Additional tasks": "Any other work",
    },
    "Environment": {
        "Technology": "Tools to use or to avoid",
        "Reference materials": "Memories, termbases and earlier texts",
        "Workplace requirements": "Where, and how securely, the work is done",
    },
    "Relationships": {
        "Permissions": "Copyright, recognition and restrictions",
        "Submissions": "Qualifications, deliverables, delivery and deadline",
        "Expectations": "Payment and communication",
    },
}
GROUP_BY_PARAMETER = frozendict({name: group for group, names in PARAMETER_GROUPS.items() for name in names})
_CANONICAL_NAMES = {normalise_name(name): name for name in GROUP_BY_PARAMETER}

# Whether each directive was met, by parameter and text. Rewording one discards its grade.
type DirectiveGrades = Mapping[tuple[str, str], bool]


class ApprovalStatus(StrEnum):
    INCOMPLETE = "incomplete"
    NOT_SPECIFIED = "not specified"  # It does not matter in this project.
    PROPOSED = "proposed"
    APPROVED = "approved"

    @classmethod
    @override
    def _missing_(cls, value: object) -> ApprovalStatus | None:
        return next((member for member in cls if member == normalise_name(str(value))), None)


class Directive(ClosedSchema, frozen=True):
    text: str = field(name="text")
    priority: WholeNumber = field(name="priority", default=10)


class Parameter(ClosedSchema, frozen=True):
    name: str = field(name="name")
    status: ApprovalStatus = field(name="status", default=ApprovalStatus.INCOMPLETE)
    value: str = field(name="value", default="")
    directives: tuple[Directive, ...] = field(name="directives", default=())

    def __post_init__(self) -> None:
        if normalise_name(self.name) not in _CANONICAL_NAMES:
            raise InputError(f"“{self.name}” is not one of the parameters: {', '.join(GROUP_BY_PARAMETER)}")
        force_setattr(self, "name", _CANONICAL_NAMES[normalise_name(self.name)])
        require_distinct((d.text for d in self.directives), f"directive of {self.name}")

    @property
    def priority(self) -> int:
        return sum(directive.priority for directive in self.directives)


@dataclass(frozen=True, slots=True)
class RubricCriterion:
    """One line of the rubric."""

    group: str
    key: tuple[str, str]  # Parameter and directive.
    priority: int


class Specification(ClosedSchema, frozen=True):
    KIND: ClassVar[str] = "specification"

    title: str = field(name="title", default="")
    parameters: tuple[Parameter, ...] = field(name="parameters", default=())  # Always all 21, in order.

    def __post_init__(self) -> None:
        require_distinct((p.name for p in self.parameters), "parameter")
        by_name = {p.name: p for p in self.parameters}
        all_parameters = tuple(by_name.get(name) or Parameter(name) for name in GROUP_BY_PARAMETER)
        force_setattr(self, "parameters", all_parameters)

    @property
    def incomplete_names(self) -> list[str]:
        return [p.name for p in self.parameters if p.status is ApprovalStatus.INCOMPLETE]

    @property
    def criteria(self) -> list[RubricCriterion]:
        """The directives of the approved parameters."""
        return [
            RubricCriterion(GROUP_BY_PARAMETER[parameter.name], (parameter.name, directive.text), directive.priority)
            for parameter in self.parameters
            if parameter.status is ApprovalStatus.APPROVED
            for directive in parameter.directives
        ]

    def merge_with(self, other: Specification) -> Specification:
        """Return the union of the directives. If a parameter conflicts, `other` wins."""
        parameters = []
        for old, new in zip(self.parameters, other.parameters, strict=True):
            directives = {normalise_name(d.text): d for d in old.directives + new.directives}
            merged = replace(new, value=new.value or old.value, directives=(*directives.values(),))
            parameters.append(old if new == Parameter(new.name) else merged)
        return Specification(self.title or other.title, tuple(parameters))


@dataclass(frozen=True, slots=True)
class RubricRow:
    group: str
    met: int  # Sums of priorities.
    possible: int
    ungraded: int  # Directives without a grade.

    @property
    def percent(self) -> float | None:
        return 100 * self.met / self.possible if self.possible and not self.ungraded else None


def compute_rubric(specification: Specification, grades: DirectiveGrades) -> list[RubricRow]:
    """Return met and total priorities for each group, then a row pooled over all groups."""
    criteria = specification.criteria
    groups = {name: [c for c in criteria if c.group == name] for name in PARAMETER_GROUPS}
    return [
        RubricRow(
            name,
            sum(c.priority for c in group if grades.get(c.key)),
            sum(c.priority for c in group),
            sum(c.key not in grades for c in group),
        )
        for name, group in (groups | {"Overall": criteria}).items()
        if group
    ]
