"""Creating a judgement task: sampling its items and randomising their order for each judge."""

import math
import random
import re
import secrets
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import override

import regex

from app.metrics.statistics import compute_sample_size
from app.research.corpus import CorpusLine, CorpusSource, EvaluationCorpus, normalise_text
from app.research.judging.task import (
    KEY_FILE,
    PACKAGE_SUFFIX,
    JudgingItem,
    JudgingKey,
    Presentation,
    Span,
    SystemPair,
    TaskLanguages,
    build_key_file,
    build_task_file,
)
from app.research.judging.variants import TaskVariant, find_variant
from app.research.package_file import write_package_file
from tm.errors import CaesuraError
from tm.outputs import output_transaction
from tm.progress import Progress, ignore_progress
from tm.text.user_patterns import compile_user_pattern

PACKAGE_DIRECTORY = "for-judges"  # Separate, so that the key is not sent with them.

_MARKED = re.compile(r"\[\[((?:(?!\[\[).)+?)\]\]")


@dataclass(frozen=True, slots=True)
class TaskDesign:
    variant: TaskVariant
    judges: Sequence[str]
    title: str = ""
    sample: int = 0  # Number of lines; 0 for all.
    margin: float = 0  # Alternative to `sample`: the margin of error in percentage points.
    repeats: int = 10  # Percent of the items.
    highlight: str = ""  # A pattern for the source. Without one, [[ and ]] mark the spans.
    seed: int | None = None


@dataclass(frozen=True, slots=True)
class CreatedTask:
    key: JudgingKey
    key_file: Path
    packages: list[Path]

    @override
    def __str__(self) -> str:
        item_count = len(next(iter(self.key.orders.values())))
        return (
            f"Each judge gets {item_count:,} items, counting repeats. Send each their file from"
            f" {self.packages[0].parent}, and keep {self.key_file} to yourself."
        )


def parse_judge_codes(text: str) -> list[str]:
    """Parse `text` as a number of judges, or as their codes separated by commas or spaces."""
    codes = re.findall(r"[^,;\s]+", text)
    if len(codes) == 1 and re.fullmatch(r"[0-9]{1,3}", codes[0]):
        return [f"J{number}" for number in range(1, int(codes[0]) + 1)]
    return codes


def _validate_design(directory: Path, design: TaskDesign) -> None:
    """Validate `directory` and `design` before any engine is queried."""
    if (directory / KEY_FILE).exists():
        raise CaesuraError(f"{directory} holds a task already, whose key would be lost; choose another.")
    if not design.judges:
        raise CaesuraError("A task needs at least one judge.")
    for code in design.judges:
        if not re.fullmatch(r"\w[\w-]{0,39}", code):
            raise CaesuraError(f"The code “{code}” must be up to 40 letters, digits and hyphens.")
    if len({code.lower() for code in design.judges}) < len(design.judges):
        raise CaesuraError("Two judges have the same code.")
    if design.sample and design.margin:
        raise CaesuraError("Give the sample’s size or its margin, not both.")
    try:
        compile_user_pattern(design.highlight)
    except (regex.error, ValueError, RecursionError) as error:
        raise CaesuraError(f"The pattern to highlight is not valid: {error}.") from error


def create_judgement_task(
    directory: Path, texts: CorpusSource | EvaluationCorpus, design: TaskDesign, progress: Progress = ignore_progress
) -> CreatedTask:
    """Write a package for each judge, and the key."""
    _validate_design(directory, design)
    corpus = texts if isinstance(texts, EvaluationCorpus) else texts.load_corpus(progress)
    key = build_task_key(corpus, design)
    packages = [directory / PACKAGE_DIRECTORY / f"{j}-{key.id[:6]}{PACKAGE_SUFFIX}" for j in design.judges]
    with output_transaction():
        for judge, path in zip(design.judges, packages, strict=True):
            write_package_file(path, build_task_file(key, judge))
        write_package_file(directory / KEY_FILE, build_key_file(key))
    return CreatedTask(key, directory / KEY_FILE, packages)


def create_pairwise_task(
    directory: Path,
    sources: Sequence[str],
    systems: Mapping[str, Sequence[str]],
    judges: Sequence[str],
    title: str = "",
) -> list[Path]:
    """Create a blind comparison of `systems`, and return the paths of the judges' packages."""
    rows = enumerate(zip(sources, *systems.values(), strict=True), 1)
    lines = tuple(
        CorpusLine(n, normalise_text(source), tuple(map(normalise_text, rest))) for n, (source, *rest) in rows
    )
    design = TaskDesign(find_variant("pairwise"), judges, title)
    return create_judgement_task(directory, EvaluationCorpus(tuple(systems), lines), design).packages


def build_task_key(corpus: EvaluationCorpus, design: TaskDesign) -> JudgingKey:
    variant, systems = design.variant, corpus.systems
    if not corpus.lines:
        raise CaesuraError("There is nothing to judge.")
    if variant.pairwise and len(systems) < 2:
        raise CaesuraError("A pairwise task needs at least two systems.")
    if variant.source and not any(line.source for line in corpus.lines):
        raise CaesuraError("This task shows the source, so give its file.")
    # A reference that is also one of the systems would reveal that system.
    show_reference = corpus.lines[0].references and not any(
        all(line.references[0] == line.outputs[index] for line in corpus.lines) for index in range(len(systems))
    )
    seed = secrets.randbelow(10**9) if design.seed is None else design.seed
    rng = random.Random(seed)
    groups = list(combinations(range(len(systems)), 1 + variant.pairwise))
    highlighted = [_extract_highlights(line, design) for line in corpus.lines]
    if variant.highlight and not (highlighted := [(line, spans) for line, spans in highlighted if spans]):
        raise CaesuraError("Nothing is highlighted: put [[ and ]] in the source, or give a pattern.")
    spans_by_line = {line.number: spans for line, spans in highlighted}

    def has_distinct_outputs(line: CorpusLine, group: Sequence[int]) -> bool:
        return len({line.outputs[index] for index in group}) == len(group)

    lines = [line for line, _ in highlighted if any(has_distinct_outputs(line, group) for group in groups)]
    if not lines:
        raise CaesuraError("The systems’ translations are identical, so there is nothing to judge.")
    size = compute_sample_size(design.margin / 100, len(lines)) if design.margin else design.sample
    items = [
        JudgingItem(
            line.number,
            line.stratum,
            line.source,
            spans_by_line[line.number],
            line.references[0] if show_reference else "",
            tuple(systems[index] for index in group),
            tuple(line.outputs[index] for index in group),
        )
        for line in draw_stratified_sample(lines, size, rng)
        for group in groups
        if has_distinct_outputs(line, group)
    ]
    pairings = [
        SystemPair(systems[g[0]], systems[g[1]], len(highlighted), sum(has_distinct_outputs(e, g) for e in lines))
        for g in (groups if variant.pairwise else ())
    ]
    orders = {judge: _build_judge_order(len(items), design, rng) for judge in design.judges}
    title = design.title or variant.title
    return JudgingKey(
        uuid.uuid4().hex, title, variant, seed, systems, tuple(items), tuple(pairings), orders,
        TaskLanguages(corpus.source_language, corpus.language),
    )  # fmt: skip


def draw_stratified_sample(lines: Sequence[CorpusLine], size: int, rng: random.Random) -> list[CorpusLine]:
    """Sample systematically from a random start, with `lines` sorted by stratum and length."""
    if not 0 < size < len(lines):
        return list(lines)
    ordered = sorted(lines, key=lambda line: (line.stratum, len(line.source or line.outputs[0])))
    start = rng.randrange(len(lines))
    sample = (ordered[(start + step * len(lines)) // size] for step in range(size))
    return sorted(sample, key=lambda line: line.number)


def _extract_highlights(line: CorpusLine, design: TaskDesign) -> tuple[CorpusLine, tuple[Span, ...]]:
    if design.highlight:
        try:
            matches = compile_user_pattern(design.highlight).finditer(line.source)
            first = next((match.span() for match in matches if match[0]), None)
        except (TimeoutError, MemoryError) as error:
            raise CaesuraError("The pattern to highlight takes too long to match.") from error
        return line, (first,) if first else ()
    if not design.variant.highlight:
        return line, ()
    spans = (
        (match.start() - 4 * index, match.end() - 4 * (index + 1))
        for index, match in enumerate(_MARKED.finditer(line.source))
    )
    return replace(line, source=_MARKED.sub(r"\1", line.source)), tuple(spans)


def _build_judge_order(count: int, design: TaskDesign, rng: random.Random) -> tuple[Presentation, ...]:
    """Shuffle the items, with each system on the left in half of the pairs and repeats spaced."""
    items = rng.sample(range(count), count)
    swapped = set(rng.sample(items, (count + rng.randrange(2)) // 2))
    first = [Presentation(item, design.variant.pairwise and item in swapped) for item in items]
    positioned = [(float(index), showing) for index, showing in enumerate(first)]
    repeats, gap = math.floor(count * design.repeats / 100 + 0.5), count // 4
    for index in rng.sample(range(max(count - gap, repeats)), repeats):
        # A repeated pair has its sides swapped, to expose a position bias.
        repeat = Presentation(items[index], design.variant.pairwise and not first[index].swapped, True)
        positioned.append((rng.uniform(min(index + gap, count - 1), count), repeat))
    return tuple(showing for _, showing in sorted(positioned, key=lambda entry: entry[0]))
