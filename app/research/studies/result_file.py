"""Reads a returned file, validates it against the key, and restores origins and sources."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from app.research.interchange.jsonl import read_jsonl
from app.research.log.model import Log, LoggedSegment
from app.research.package_file import PackageFile, write_package_file
from app.research.studies.blinding_key import StudyKey, Trial
from app.research.studies.copy_task import CopyTaskResult
from app.research.studies.definition import Study, StudyQuestion, StudyText
from app.research.studies.file_names import RESULT_SUFFIX
from app.research.studies.package import BLINDED_PROVENANCE
from app.research.studies.participation import ANSWERS_MEMBER, LOG_MEMBER, TEXT_QUESTIONS_STEP, Participation
from tm.errors import InputError
from tm.progress import Progress
from tm.records.event import ChangeCause, Event, EventKind
from tm.records.segment import Origin, Provenance
from tm.schemas import build_damage_error


class _AnswerData(TypedDict):
    stage: str
    order: int
    question: str
    reply: str | list[int]


class _ResultData(TypedDict):
    consent_version: str
    consented: str
    finished: bool
    finished_texts: NotRequired[int]
    copy_task: NotRequired[CopyTaskResult]
    answers: list[_AnswerData]


@dataclass(frozen=True, slots=True)
class ParticipantAnswer:
    stage: str
    order: int  # Of the rated item or text, from 1; otherwise 0.
    question: str
    option: int | None  # Counted from 1; None for free text.
    text: str


@dataclass(frozen=True, slots=True)
class ParticipantResult:
    participant: str
    fingerprint: str
    consent_version: str
    consented: str
    finished: bool
    answers: tuple[ParticipantAnswer, ...]
    trials: Mapping[int, Trial]  # By the log's segment ids, in the order of presentation.
    log: Log
    finished_text_count: int = 0  # 0 if the file does not state it.
    copy_task: CopyTaskResult | None = None

    @property
    def texts(self) -> list[StudyText]:
        """The texts in the order of presentation."""
        return list(dict.fromkeys(trial.text for trial in self.trials.values()))


def get_merged_file_path(directory: Path, code: str) -> Path:
    """Return the path at which the merged file of participant `code` is stored."""
    return directory / "returned" / f"{code}{RESULT_SUFFIX}"


def list_merged_codes(directory: Path, study: Study) -> list[str]:
    return [code for code in study.participants if get_merged_file_path(directory, code).exists()]


def list_merged_paths(directory: Path, study: Study) -> list[Path]:
    return [get_merged_file_path(directory, code) for code in list_merged_codes(directory, study)]


def parse_result(package_file: PackageFile, key: StudyKey) -> ParticipantResult:
    code, (data, log) = package_file.participant, _read_members(package_file)
    expected_trials = key.list_trials(code)
    if [s.words for s in log.segments.values()] != [trial.item.words for trial in expected_trials]:
        raise build_damage_error(f"its items are not those that {code} was sent")
    if {r.participant for r in log.recordings.values()} - {code}:
        raise build_damage_error(f"its log is not that of {code}")
    trials = dict(zip(log.segments, expected_trials, strict=True))
    log = _unblind_log(log, trials, key.study)
    if log.inconsistent_segment_ids:
        raise build_damage_error("its log does not replay to its translations")
    answers = tuple(_parse_answers(data["answers"], key.questions))
    return ParticipantResult(
        code, package_file.fingerprint, data["consent_version"], data["consented"], data["finished"], answers,
        trials, log, max(data.get("finished_texts", 0), 0), data.get("copy_task"),
    )  # fmt: skip


def format_result_preview(
    package_file: PackageFile, questions: Mapping[str, Sequence[StudyQuestion]] | None = None
) -> str:
    """Return a readable summary of everything that a result file contains."""
    data, log = _read_members(package_file)
    lines = [
        f"Participant code: {package_file.participant}",
        f"Consent: version {data['consent_version']}, given {data['consented']}",
        f"Log: {log.event_count:,} events, with the time of each key, click and look-up",
        *_describe_gaze(log),
        "",
    ]
    if copy_task := data.get("copy_task"):
        lines.append(f"Copy task: the times of {copy_task.keystrokes:,} keystrokes; mistakes: {copy_task.errors:,}")
    if questions:
        lines += [_format_answer(answer) for answer in _parse_answers(data["answers"], questions)]
    else:
        lines += [f"{row['question']}: {row['reply']}" for row in data["answers"]]
    history: dict[int | None, list[str]] = {}
    for event in log.events({EventKind.CHANGE, EventKind.LOOKUP}):
        texts = history.setdefault(event.segment_id, ["", ""])
        if event.kind is EventKind.LOOKUP:
            texts[1] += f" {event.inserted}"
        elif event.removed:
            texts[0] += f" {event.removed}"
    for segment in log.segments.values():
        if segment.id in history:
            lines += ["", f"{segment.number}. {segment.source}", f"Translation: {segment.target}"]
            labelled_texts = zip(("Deleted:", "Looked up:"), history[segment.id], strict=True)
            lines += [name + text for name, text in labelled_texts if text]
    return "\n".join(lines)


def build_result_with_preview(participation: Participation, progress: Progress) -> tuple[PackageFile, str]:
    package_file = participation.build_result(progress)
    return package_file, format_result_preview(package_file, participation.package.questions)


def save_result(path: Path, package_file: PackageFile, progress: Progress) -> None:
    """Write `package_file`. Run as a job, since compressing a long log is slow."""
    write_package_file(path, package_file)


def _describe_gaze(log: Log) -> list[str]:
    sample_counts = [
        sum(len(data.samples) for data in gaze.streams) for gaze in map(log.load_gaze, log.recordings) if gaze
    ]
    if not sample_counts:
        return []
    return [f"Eye tracking: {sum(sample_counts):,} samples of gaze position and pupil size, and where the text was"]


def _format_answer(answer: ParticipantAnswer) -> str:
    unit = "text" if answer.stage == TEXT_QUESTIONS_STEP else "segment"
    location = f"{unit} {answer.order}" if answer.order else answer.stage
    return f"{answer.question} ({location}): {answer.text}"


def _read_members(package_file: PackageFile) -> tuple[_ResultData, Log]:
    data, log_content = package_file.decode_member(ANSWERS_MEMBER, _ResultData), package_file.get_member(LOG_MEMBER)
    try:
        return data, read_jsonl(log_content)
    except InputError as error:
        raise build_damage_error(f"in its log, {error.cause}") from error


def _parse_answers(
    rows: list[_AnswerData], questions: Mapping[str, Sequence[StudyQuestion]]
) -> Iterator[ParticipantAnswer]:
    options = {(stage, q.name): dict(enumerate(q.options, 1)) for stage, group in questions.items() for q in group}
    for row in rows:
        stage, name, reply = row["stage"], row["question"], row["reply"]
        try:
            labels = options[stage, name]
            replies = [(None, reply)] if isinstance(reply, str) else [(number, labels[number]) for number in reply]
        except KeyError as error:
            raise build_damage_error(f"the answer to “{name}” in {ANSWERS_MEMBER} does not match the study") from error
        yield from (ParticipantAnswer(stage, row["order"], name, option, text) for option, text in replies)


def _unblind_log(log: Log, trials: Mapping[int, Trial], study: Study) -> Log:
    text_numbers = {text.name: number for number, text in enumerate(study.texts, 1)}
    provenances: dict[int | None, Provenance] = {
        segment_id: trial.item.suggestions[0].provenance
        for segment_id, trial in trials.items()
        if trial.condition.blind and trial.item.suggestions
    }

    def unblind_segment(segment: LoggedSegment) -> LoggedSegment:
        trial, provenance = trials[segment.id], segment.provenance
        return replace(
            segment,
            document=trial.text.name,
            session_suffix=str(text_numbers[trial.text.name]),
            source=trial.item.source,
            provenance=provenances.get(segment.id, provenance) if provenance == BLINDED_PROVENANCE else provenance,
        )

    def unblind_event(event: Event) -> Event:
        provenance = provenances.get(event.segment_id)
        if provenance and event.cause in (ChangeCause.FILE, ChangeCause.TM):
            cause = ChangeCause.MT if provenance.origin is Origin.MT else ChangeCause.TM
            return event._replace(cause=cause, detail=event.detail and provenance.detail)
        if provenance and event.detail:
            return event._replace(detail=_unblind_detail(event.detail, provenance))
        return event

    events = [unblind_event(e) if e.cause or e.detail else e for e in log.events(frozenset(EventKind))]
    unblinded_log = Log.from_events(map(unblind_segment, log.segments.values()), log.recordings.values(), events)
    return replace(unblinded_log, load_gaze=log.load_gaze)


def _unblind_detail(detail: Mapping[str, Any], provenance: Provenance) -> Mapping[str, Any]:
    if "suggestions" in detail:
        suggestions = [_unblind_detail(s, provenance) for s in detail["suggestions"]]
        return {**detail, "suggestions": suggestions, "best_match": provenance.match}
    return {**detail, **provenance.detail} if detail.get("origin") == BLINDED_PROVENANCE.origin else detail
