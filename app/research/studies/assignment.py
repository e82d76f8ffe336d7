"""Assignment of texts and conditions to participants, and their presentation order."""

import hashlib
from dataclasses import dataclass

from app.research.studies.definition import AssignmentMode, Study, StudyCondition, StudyText


@dataclass(frozen=True, slots=True)
class TextAssignment:
    """One text with the conditions assigned to one participant."""

    text: StudyText
    cycle: tuple[StudyCondition, ...]  # Applied to the segments cyclically.

    def get_condition(self, index: int) -> StudyCondition:
        return self.cycle[index % len(self.cycle)]


def assign_group(study: Study, code: str) -> int:
    """Return the group of participant `code`, by seeded block randomisation.

    Each block has one participant per condition, so appending participants reassigns nobody.
    """
    size = len(study.conditions)
    block, position = divmod(study.participants.index(code), size)

    def hash_group(group: int) -> bytes:
        return hashlib.sha256(f"{study.seed} {block} {group}".encode()).digest()

    return sorted(range(size), key=hash_group)[position]


def assign_texts(study: Study, code: str) -> list[TextAssignment]:
    """Assign by Latin square: per block, each item has each condition once, at one position."""
    conditions, size, group = study.conditions, len(study.conditions), assign_group(study, code)
    texts = [text for text in study.texts if not text.practice]
    assignments = []
    for index, text in enumerate(texts):
        if study.assign is AssignmentMode.BY_TEXT:
            cycle: tuple[StudyCondition, ...] = (conditions[(index * size // len(texts) - group) % size],)
        else:
            start = (index + group) % size
            cycle = conditions[start:] + conditions[:start]
        assignments.append(TextAssignment(text, cycle))
    if study.rotate_texts:
        # Reverse every other block to balance carry-over effects between conditions.
        shift, backwards = divmod(study.participants.index(code) // size, 2)
        shift %= len(assignments)
        assignments = (assignments[shift:] + assignments[:shift])[:: -1 if backwards else 1]
    return [TextAssignment(text, assignments[0].cycle) for text in study.texts if text.practice] + assignments


def describe_imbalance(study: Study) -> str:
    """Return a warning about what is not counterbalanced, or an empty string."""
    size, text_count = len(study.conditions), sum(not text.practice for text in study.texts)
    warnings = []
    if len(study.participants) % size:
        warnings.append(f"The groups are unequal: the participant count is not a multiple of {size}.")
    if study.assign is AssignmentMode.BY_TEXT and text_count % size:
        warnings.append(f"The conditions are unbalanced: the text count is not a multiple of {size}.")
    return " ".join(warnings)
