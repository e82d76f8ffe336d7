"""A judgement task: the researcher's blinding key and the blinded package for each judge."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, field

from app.research.judging.variants import TaskVariant
from app.research.package_file import (
    PackageFile,
    PackageKind,
    encode_json_member,
    read_package_file,
)
from tm.errors import InputError, add_path_to_errors
from tm.schemas import ClosedSchema, Schema, build_damage_error
from tm.text.languages import is_right_to_left

KEY_FILE = "key.caesura-key"
PACKAGE_SUFFIX, ANSWERS_SUFFIX = ".caesura-task", ".caesura-answers"
TASK_MEMBER, ANSWERS_MEMBER = "task.json", "answers.json"
_CARD_SAMPLE_SIZE = 200

type _Count = Annotated[int, Meta(ge=0, le=2**53)]
type Span = tuple[int, int]


class TaskLanguages(Schema, frozen=True):
    source: str = field(name="source", default="")  # Empty if it was not given.
    target: str = field(name="target", default="")


class JudgingItem(ClosedSchema, frozen=True):
    line: int = field(name="line")
    stratum: str = field(name="stratum")
    source: str = field(name="source")
    spans: tuple[Span, ...] = field(name="spans")  # Highlighted in the source.
    reference: str = field(name="reference")
    systems: tuple[str, ...] = field(name="systems")  # One, or two in the researcher's order.
    texts: tuple[str, ...] = field(name="texts")


class Presentation(ClosedSchema, frozen=True):
    """One entry in a judge's presentation order."""

    item: _Count = field(name="item")
    swapped: bool = field(name="swapped", default=False)
    repeat: bool = field(name="repeat", default=False)


class SystemPair(ClosedSchema, frozen=True):
    """How often two systems differ in the whole corpus, including unsampled lines."""

    first: str = field(name="first")
    second: str = field(name="second")
    lines: _Count = field(name="lines")
    differing: _Count = field(name="differing")


class JudgingKey(Schema, frozen=True):
    id: str = field(name="id")
    title: str = field(name="title")
    variant: TaskVariant = field(name="variant")
    seed: int = field(name="seed")
    systems: tuple[str, ...] = field(name="systems")
    items: tuple[JudgingItem, ...] = field(name="items")
    pairings: tuple[SystemPair, ...] = field(name="pairings")
    orders: dict[str, tuple[Presentation, ...]] = field(name="orders")  # By judge.
    languages: TaskLanguages = field(name="languages", default=TaskLanguages())


class BlindedItem(Schema, frozen=True):
    """The parts of an item that a judge sees."""

    source: str = field(name="source")
    spans: tuple[Span, ...] = field(name="spans")
    reference: str = field(name="reference")
    texts: tuple[str, ...] = field(name="texts")


class JudgingPackage(Schema, frozen=True):
    id: str = field(name="id")
    judge: str = field(name="judge")
    title: str = field(name="title")
    variant: TaskVariant = field(name="variant")
    cards: tuple[BlindedItem, ...] = field(name="cards")
    languages: TaskLanguages = field(name="languages", default=TaskLanguages())

    def detect_right_to_left(self) -> tuple[bool, bool]:
        """Return whether the sources and the translations are right-to-left overall."""
        cards = self.cards[:_CARD_SAMPLE_SIZE]
        return (
            _detect_right_to_left(self.languages.source, (card.source for card in cards)),
            _detect_right_to_left(self.languages.target, (*card.texts for card in cards)),
        )


@dataclass(frozen=True, slots=True)
class Judgement:
    answer: int | None = None  # Index into `Question.answers`.
    comment: str = ""


def build_key_file(key: JudgingKey) -> PackageFile:
    return PackageFile(PackageKind.KEY, key.id, "", {TASK_MEMBER: encode_json_member(key)})


def build_task_file(key: JudgingKey, judge: str) -> PackageFile:
    variant, cards = key.variant, []
    for showing in key.orders[judge]:
        item = key.items[showing.item]
        source, spans = (item.source, item.spans) if variant.source else ("", ())
        texts = item.texts[::-1] if showing.swapped else item.texts
        cards.append(BlindedItem(source, spans, item.reference if variant.reference else "", texts))
    package = JudgingPackage(key.id, judge, key.title, variant, tuple(cards), key.languages)
    return PackageFile(PackageKind.TASK, key.id, judge, {TASK_MEMBER: encode_json_member(package)})


def build_answers_file(package: JudgingPackage, judgements: dict[int, Judgement]) -> PackageFile:
    """Serialise `judgements`, keyed by card index × question count + question index."""
    rows = {index: (judgement.answer, judgement.comment) for index, judgement in judgements.items()}
    compact_json = json.dumps(rows).encode()  # Saved on every keystroke; indenting is slow.
    return PackageFile(PackageKind.JUDGEMENTS, package.id, package.judge, {ANSWERS_MEMBER: compact_json})


def read_judging_key(path: Path) -> JudgingKey:
    """Read the key from `path`, which is the task directory or the key file."""
    if path.is_dir() and not (path := path / KEY_FILE).exists():
        raise InputError(f"it is not a judgement task’s folder: it has no {KEY_FILE}", None, str(path.parent))
    with add_path_to_errors(path):
        key = read_package_file(path, PackageKind.KEY).decode_member(TASK_MEMBER, JudgingKey)
        _validate_key(key)
        return key


def read_judging_package(path: Path) -> JudgingPackage:
    with add_path_to_errors(path):
        package_file = read_package_file(path, PackageKind.TASK)
        package = package_file.decode_member(TASK_MEMBER, JudgingPackage)
        if {len(card.texts) for card in package.cards} != {text_count := 1 + package.variant.pairwise}:
            raise build_damage_error(f"member {TASK_MEMBER} needs “cards”, each with {text_count} “texts”")
        return msgspec.structs.replace(package, id=package_file.id, judge=package_file.participant)


def read_judgements(package_file: PackageFile, variant: TaskVariant, card_count: int) -> dict[int, Judgement]:
    rows = package_file.decode_member(ANSWERS_MEMBER, dict[int, tuple[int | None, str]])
    answer_counts = [len(question.answers) for question in variant.questions]
    for index, (answer, _) in rows.items():
        card_index, question_index = divmod(index, len(answer_counts))
        if not (0 <= card_index < card_count and 0 <= (answer or 0) < answer_counts[question_index]):
            raise build_damage_error(f"entry “{index}” of member {ANSWERS_MEMBER} is not an answer to this task")
    return {index: Judgement(*row) for index, row in rows.items()}


def _validate_key(key: JudgingKey) -> None:
    """Raise `InputError` if an item, order or pairing is inconsistent with `key`."""
    entries = [*order for order in key.orders.values()]
    if any(entry.item >= len(key.items) or entry.swapped > key.variant.pairwise for entry in entries):
        raise build_damage_error(f"“orders” of member {TASK_MEMBER} does not match “items”")
    items = [key.items[entry.item] for entry in entries]
    for item in items:
        if not (len(item.systems) == len(item.texts) == 1 + key.variant.pairwise and {*item.systems} <= {*key.systems}):
            raise build_damage_error(f"“items” of member {TASK_MEMBER} does not match “systems” at line {item.line}")
    judged_systems = {item.systems for item in items}
    if not all(((pair.first, pair.second) in judged_systems) <= pair.differing <= pair.lines for pair in key.pairings):
        raise build_damage_error(f"“pairings” of member {TASK_MEMBER} does not match “items”")


def _detect_right_to_left(language: str, texts: Iterable[str]) -> bool:
    """Use the direction of `language`, or if it is empty that of most letters in `texts`."""
    if language:
        return is_right_to_left(language)
    bidi_counts = Counter(map(unicodedata.bidirectional, "".join(texts)))
    return bidi_counts["R"] + bidi_counts["AL"] > bidi_counts["L"]
