"""The evaluation corpus: the same source lines as translated by several systems."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from app.metrics.normalisation import normalise_unicode
from tm.decoding import LINE_END, read_text
from tm.errors import CaesuraError, InputError, add_path_to_errors
from tm.limits import check_segment_length
from tm.progress import Progress, ignore_progress
from tm.text.languages import normalise_tag
from tm.text.tagged import TaggedText
from tm.text.words import count_words


@dataclass(frozen=True, slots=True)
class CorpusLine:
    number: int  # In its file or project.
    source: str
    outputs: tuple[str, ...]  # In the order of the systems.
    references: tuple[str, ...] = ()
    stratum: str = ""


@dataclass(frozen=True, slots=True)
class Observation:
    """A human measurement of one translation, or of two; then `value` favours the second."""

    line: CorpusLine
    texts: tuple[str, ...]
    value: float


@dataclass(frozen=True, slots=True)
class EvaluationCorpus:
    systems: tuple[str, ...]
    lines: tuple[CorpusLine, ...]
    language: str = ""  # The target's.
    times: tuple[Observation, ...] = ()  # Seconds of post-editing per word.
    notes: tuple[str, ...] = ()
    source_language: str = ""


@dataclass(frozen=True, slots=True)
class TextFiles:
    """Files with a segment per line, all in the same order."""

    systems: Mapping[str, Path]
    source: Path | None = None
    references: Sequence[Path] = ()
    strata: Path | None = None
    times: Path | None = None  # Seconds spent post-editing the first system's lines.
    language: str = ""
    encoding: str = ""  # Of the files without a byte-order mark. The default is UTF-8.

    def load_corpus(self, progress: Progress = ignore_progress) -> EvaluationCorpus:
        return _read_corpus(self)


class CorpusSource(Protocol):
    """Text files, or a project."""

    @property
    def systems(self) -> Collection[str]: ...

    def load_corpus(self, progress: Progress = ignore_progress) -> EvaluationCorpus: ...


def normalise_text(text: str) -> str:
    """Normalise whitespace and Unicode in `text`, since differences could identify a system."""
    return normalise_unicode(re.sub(r"[ \t\r\n]+", " ", text).strip())


def unify_labels(labels: Iterable[str]) -> list[str]:
    """Give `labels` that differ only in case, width or a full stop the first one's spelling."""
    first: dict[str, str] = {}
    folded = ((unicodedata.normalize("NFKC", e).casefold().rstrip("."), e) for e in labels)
    return [first.setdefault(key, label) for key, label in folded]


def derive_system_names(paths: Sequence[Path]) -> dict[str, Path]:
    """Map system names to `paths`, using the shortest of stem, name and path that is unique."""
    for names in ([p.stem for p in paths], [p.name for p in paths], list(map(str, paths))):
        if len(set(names)) == len(paths):
            return dict(zip(names, paths, strict=True))
    raise CaesuraError("The same file is given for two systems.")


def _read_corpus(files: TextFiles) -> EvaluationCorpus:
    if not files.systems:
        raise CaesuraError("Give at least one system’s translations.")
    paths = [*files.systems.values(), *files.references, files.source, files.strata, files.times]
    texts = _read_parallel_files([path for path in paths if path], files.encoding)
    if files.strata:
        texts[files.strata] = unify_labels(texts[files.strata])
    lines = []
    for index in range(len(next(iter(texts.values())))):
        cell = {path: texts[path][index] if path else "" for path in paths}
        outputs = tuple(cell[path] for path in files.systems.values())
        references = tuple(cell[path] for path in files.references)
        if any((*outputs, *references, cell[files.source])):
            lines.append(CorpusLine(index + 1, cell[files.source], outputs, references, cell[files.strata]))
    corpus = EvaluationCorpus(tuple(files.systems), tuple(lines), normalise_tag(files.language))
    if files.times:
        with add_path_to_errors(files.times):
            return replace(corpus, times=_parse_times(lines, texts[files.times]))
    return corpus


def parse_number(text: str, line: int) -> float:
    """Parse a number with a decimal point or a decimal comma."""
    if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
        raise InputError(f"“{text}” could be thousands or decimals, so write it without a comma", line)
    if not re.fullmatch(r"-?(\d{1,15}([.,]\d*)?|[.,]\d+)([eE][-+]?\d\d?)?", text):
        raise InputError(f"“{text}” is not a number", line)
    return float(text.replace(",", "."))


def _read_parallel_files(paths: Sequence[Path], encoding: str) -> dict[Path, list[str]]:
    """Return each file's lines. Differences in trailing blank lines are ignored."""
    texts = {path: list(map(normalise_text, read_lines(path, encoding))) for path in paths}
    line_counts = {
        path: max((n for n, line in enumerate(lines, 1) if line), default=0) for path, lines in texts.items()
    }
    longest = max(line_counts, key=line_counts.__getitem__)
    count = line_counts[longest]
    for path, lines in texts.items():
        if not line_counts[path]:
            raise InputError("it is empty", None, str(path))
        if len(lines) < count:
            raise CaesuraError(f"{path} has {len(lines):,} lines, but {longest} has {count:,}.")
    return {path: lines[:count] for path, lines in texts.items()}


def read_lines(path: Path, encoding: str = "") -> list[str]:
    with add_path_to_errors(path):
        lines = LINE_END.split(read_text(path, encoding))
        for number, line in enumerate(lines, 1):
            check_segment_length(len(line), number)
        if lines == [""]:
            raise InputError("it is empty")
    return lines if lines[-1] else lines[:-1]


def _parse_times(lines: Sequence[CorpusLine], seconds: Sequence[str]) -> tuple[Observation, ...]:
    return tuple(
        Observation(line, line.outputs[:1], parse_number(cell, line.number) / _count_line_words(line))
        for line in lines
        if (cell := seconds[line.number - 1])
    )


def _count_line_words(line: CorpusLine) -> int:
    return max(count_words(TaggedText.of(line.source or line.outputs[0])), 1)
