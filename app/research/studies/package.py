"""The package sent to one participant. It contains no data hidden from them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, NotRequired, TypedDict

from msgspec import Meta

from app.research.interchange.jsonl import text_from_json, text_to_json
from app.research.measures.visits import parse_provenance
from app.research.package_file import (
    CompressedMember,
    PackageFile,
    PackageKind,
    encode_json_member,
    read_package_file,
    write_package_file,
)
from app.research.studies.definition import PARTICIPANT_CODE, STAGES, StudyCondition, StudyQuestion, parse_record
from app.research.studies.study_file import serialise_record
from tm.errors import InputError, add_path_to_errors
from tm.limits import MAX_SEGMENT_LENGTH
from tm.records.segment import Aid, AlternativeTranslation, Origin, Provenance
from tm.records.suggestion import Fragment, MarkedSpan, Suggestion
from tm.schemas import build_damage_error
from tm.text.languages import LanguagePair
from tm.text.tagged import CodeKind, TaggedText

# The provenance of a blinded suggestion, until the researcher's key restores the real one.
BLINDED_PROVENANCE = Provenance(Origin.FILE)

MEMORY_MEMBER = "memory.json"

_GAZE_NOTICE = (
    "This study uses an eye tracker. While you work on a text, it records where on the screen you look and the size "
    "of your pupils. Caesura stores no images of you. Pause stops this recording too."
)

UnitTuple = tuple[str, str, str, str]  # A unit's languages, then its texts.


class _TagData(TypedDict):
    tag: CodeKind
    id: Annotated[int, Meta(ge=0, le=2**46 - 1)]


type _TextData = str | list[str | _TagData]


class _SuggestionData(TypedDict):
    source: _TextData
    target: _TextData
    origin: NotRequired[Origin]
    match: NotRequired[int | None]
    system: NotRequired[str]
    aid: NotRequired[Aid]


class _RepairData(TypedDict):
    target: _TextData
    spans: list[MarkedSpan]


class ItemData(TypedDict):
    languages: tuple[str, str]
    source: _TextData
    words: Annotated[int, Meta(ge=0, le=MAX_SEGMENT_LENGTH)]
    suggestions: list[_SuggestionData]
    repair: NotRequired[_RepairData]
    fragments: NotRequired[list[Fragment]]


class QuestionData(TypedDict):
    before: list[dict[str, Any]]
    rating: list[dict[str, Any]]
    after_text: NotRequired[list[dict[str, Any]]]
    after: list[dict[str, Any]]


class _PartData(TypedDict):
    title: str
    rules: dict[str, Any]
    items: list[ItemData]
    practice: NotRequired[bool]
    prefilled: NotRequired[bool]


class _PackageData(TypedDict):
    title: str
    brief: str
    consent: str
    consent_version: str
    mask: bool
    mt_threshold: int
    minimum_match: int
    questions: QuestionData
    parts: list[_PartData]
    copy_text: NotRequired[str]
    gaze: NotRequired[bool]


@dataclass(frozen=True, slots=True)
class FrozenRepair:
    """The repair of an item's best match."""

    target: TaggedText
    spans: tuple[MarkedSpan, ...]


@dataclass(frozen=True, slots=True)
class StudyItem:
    languages: LanguagePair
    source: TaggedText
    words: int
    suggestions: tuple[AlternativeTranslation, ...]  # The first fills the target.
    repair: FrozenRepair | None = None
    fragments: tuple[Fragment, ...] = ()

    def list_suggestions(self) -> list[Suggestion]:
        """Return `suggestions`, with `repair` applied to the first match."""
        suggestions = [Suggestion(s.target, s.provenance, s.source or None) for s in self.suggestions]
        index = next((n for n, s in enumerate(suggestions) if s.provenance.origin is Origin.TM), None)
        if self.repair and index is not None:
            suggestions[index] = suggestions[index].apply_repair(self.repair.target, self.repair.spans)
        return suggestions

    def to_json(self) -> dict[str, Any]:
        aids: dict[str, Any] = {"fragments": list(map(asdict, self.fragments))} if self.fragments else {}
        if self.repair:
            aids["repair"] = {"target": text_to_json(self.repair.target), "spans": list(map(asdict, self.repair.spans))}
        return {
            **aids,
            "languages": [self.languages.source, self.languages.target],
            "source": text_to_json(self.source),
            "words": self.words,
            "suggestions": [
                {"source": text_to_json(s.source), "target": text_to_json(s.target)} | s.provenance.detail
                for s in self.suggestions
            ],
        }

    @staticmethod
    def from_json(data: ItemData) -> StudyItem:
        suggestions = tuple(
            AlternativeTranslation(text_from_json(s["source"]), text_from_json(s["target"]), parse_provenance(s))
            for s in data["suggestions"]
        )
        repair = data.get("repair")
        return StudyItem(
            LanguagePair(*data["languages"]), text_from_json(data["source"]), data["words"], suggestions,
            FrozenRepair(text_from_json(repair["target"]), tuple(repair["spans"])) if repair else None,
            tuple(data.get("fragments", ())),
        )  # fmt: skip


@dataclass(frozen=True, slots=True)
class StudyPart:
    """A text as a participant gets it."""

    title: str
    rules: StudyCondition  # Movement, aids and brief. The name and suggestion mode are removed.
    items: tuple[StudyItem, ...]
    is_practice: bool = False
    is_prefilled: bool = False  # All targets get their first suggestion when the text opens.


@dataclass(frozen=True, slots=True)
class StudyPackage:
    id: str
    participant: str
    title: str
    brief: str
    consent: str
    consent_version: str
    mask: bool
    mt_threshold: int
    minimum_match: int
    questions: Mapping[str, tuple[StudyQuestion, ...]]  # By stage.
    parts: tuple[StudyPart, ...]
    file: Path  # Also holds the concordance memory, which is large and so is loaded on demand.
    copy_text: str = ""
    gaze: bool = False

    @property
    def consent_text(self) -> str:
        """The researcher's text, and a notice that no study with eye tracking can omit."""
        return f"{self.consent}\n\n{_GAZE_NOTICE}" if self.gaze else self.consent

    @property
    def has_concordance(self) -> bool:
        return any(part.rules.concordance for part in self.parts)


def questions_to_json(questions: Mapping[str, tuple[StudyQuestion, ...]]) -> dict[str, Any]:
    return {stage: list(map(serialise_record, group)) for stage, group in questions.items()}


def questions_from_json(data: Mapping[str, Any]) -> dict[str, tuple[StudyQuestion, ...]]:
    return {
        stage: tuple(parse_record(StudyQuestion, table, "a question") for table in data.get(stage, ()))
        for stage in STAGES
    }


def write_study_packages(packages: Iterable[StudyPackage], memory: CompressedMember) -> None:
    """Write `packages`. `memory`, a JSON list of units, is included only for the concordance."""
    for package in packages:
        members = {"study.json": _encode_package(package)}
        members |= {MEMORY_MEMBER: memory.data} if package.has_concordance else {}
        package_file = PackageFile(PackageKind.STUDY, package.id, package.participant, members)
        write_package_file(package.file, package_file, memory.archive if package.has_concordance else b"")


def _encode_package(package: StudyPackage) -> bytes:
    contents = {
        "title": package.title, "brief": package.brief, "consent": package.consent,
        "consent_version": package.consent_version, "mask": package.mask, "mt_threshold": package.mt_threshold,
        "minimum_match": package.minimum_match, "questions": questions_to_json(package.questions),
        "copy_text": package.copy_text, "gaze": package.gaze,
    }  # fmt: skip
    contents["parts"] = [
        {"title": p.title, "rules": serialise_record(p.rules), "items": [i.to_json() for i in p.items]}
        | {"practice": p.is_practice, "prefilled": p.is_prefilled}
        for p in package.parts
    ]
    return encode_json_member(contents)


def read_memory(package: StudyPackage) -> list[UnitTuple]:
    if not package.has_concordance:
        return []
    package_file = read_package_file(package.file, PackageKind.STUDY)
    with add_path_to_errors(package.file):
        if package_file.id != package.id:
            raise InputError("it has been replaced since it was opened")
        return package_file.decode_member(MEMORY_MEMBER, list[UnitTuple])


def read_study_package(path: Path) -> StudyPackage:
    package_file = read_package_file(path, PackageKind.STUDY, skip_members=[MEMORY_MEMBER])
    with add_path_to_errors(path):
        if not (re.fullmatch("[0-9a-f]{32}", package_file.id) and PARTICIPANT_CODE.fullmatch(package_file.participant)):
            raise build_damage_error("“id” or “participant” of its manifest is not valid in a directory name")
        data = package_file.decode_member("study.json", _PackageData)
        parts = tuple(
            StudyPart(
                part["title"],
                parse_record(StudyCondition, part["rules"], "“rules” of member study.json"),
                tuple(map(StudyItem.from_json, part["items"])),
                part.get("practice", False),
                part.get("prefilled", False),
            )
            for part in data["parts"]
        )
        return StudyPackage(
            package_file.id, package_file.participant, data["title"], data["brief"], data["consent"],
            data["consent_version"], data["mask"], data["mt_threshold"], data["minimum_match"],
            questions_from_json(data["questions"]), parts, path, data.get("copy_text", ""), data.get("gaze", False),
        )  # fmt: skip
