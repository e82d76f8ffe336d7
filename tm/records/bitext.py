"""A pair of aligned documents that is kept for review."""

from dataclasses import dataclass

from tm.records.memory import Memory
from tm.text.languages import LanguagePair


@dataclass(frozen=True, slots=True)
class Alignment:
    id: int
    memory: Memory  # Receives the units. Deleting it deletes the alignment.
    source_name: str
    target_name: str
    languages: LanguagePair
    comparable: bool = False  # The links may be out of order on the target side.
    revision: int = 0  # Counts the saves, so that two windows cannot overwrite each other.
    import_ids: tuple[int, ...] = ()  # The imports that its units were added as.
    written_revision: int | None = None  # The revision whose units were last added.
    link_count: int = 0
    reviewed_count: int = 0
    uncertain_count: int = 0

    @property
    def name(self) -> str:
        return format_pair_name(self.source_name, self.target_name)

    @property
    def unit_status(self) -> str:
        """Whether the memory has the units of the current links, in words."""
        if self.written_revision is None:
            return "not added"
        return "added" if self.written_revision == self.revision else "changed since added"


def format_pair_name(source_name: str, target_name: str) -> str:
    return f"{source_name} → {target_name}"
