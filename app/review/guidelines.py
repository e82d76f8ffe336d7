"""Post-editing guidelines with example cards (after Rico and Ariano 2014)."""

from typing import ClassVar

import regex
from msgspec import field
from msgspec.structs import replace

from app.review.config_files import normalise_name, require_distinct
from tm.records.segment import Segment
from tm.schemas import ClosedSchema

# A cue must not begin or end inside a word, in scripts that mark where words end.
_LETTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]"
_WORD_BOUNDARY = rf"(?!(?<={_LETTER}){_LETTER})"


class ExampleCard(ClosedSchema, frozen=True):
    source: str = field(name="source")
    mt: str = field(name="machine")
    edited: str = field(name="edited")
    comment: str = field(name="comment", default="")


class Guideline(ClosedSchema, frozen=True):
    name: str = field(name="name")
    instruction: str = field(name="instruction", default="")
    active: bool = field(name="active", default=True)
    cues: tuple[str, ...] = field(name="cues", default=())  # Words in a source or target that rank it first.
    cards: tuple[ExampleCard, ...] = field(name="cards", default=())

    def applies_to(self, segment: Segment) -> bool:
        text = f"{segment.source.plain}\n{segment.target.plain}".casefold()
        cues = (cue.casefold() for cue in self.cues if cue)
        return any(
            cue in text and regex.search(f"{_WORD_BOUNDARY}{regex.escape(cue)}{_WORD_BOUNDARY}", text, regex.V1)
            for cue in cues
        )


class Guidelines(ClosedSchema, frozen=True):
    KIND: ClassVar[str] = "guidelines"

    title: str = field(name="title", default="")
    brief: str = field(name="brief", default="")  # The client, the text, and the expected MT and target quality.
    rules: tuple[Guideline, ...] = field(name="rules", default=())

    def __post_init__(self) -> None:
        require_distinct((rule.name for rule in self.rules), "rule name")

    def merge_with(self, other: Guidelines) -> Guidelines:
        """Return the union. A rule of `other` replaces one of the same name but keeps its cards."""
        rules = {normalise_name(rule.name): rule for rule in self.rules}
        for rule in other.rules:
            cards = rules.get(normalise_name(rule.name), rule).cards + rule.cards
            rules[normalise_name(rule.name)] = replace(rule, cards=tuple(dict.fromkeys(cards)))
        title_source = other if other.brief or not self.title else self
        return Guidelines(title_source.title, other.brief or self.brief, tuple(rules.values()))

    def replace_rule(self, old: Guideline | None, new: Guideline | None) -> Guidelines:
        """Return a copy with `old` replaced by `new`. None for `old` adds; for `new`, removes."""
        rules = [new if rule == old else rule for rule in self.rules] if old else [*self.rules, new]
        return replace(self, rules=tuple(rule for rule in rules if rule))
