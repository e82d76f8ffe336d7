"""Jobs with held-out references for the match repair benchmarks, from a table of package, source and target."""

import json
import lzma
import zlib
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from app.documents.importer import ImportOptions, import_files
from app.editing.prefill import get_best_score
from app.mt.translator import MtTranslator
from app.suggestions.providers import MatchProvider
from app.terminology.term_bases import Glossary
from mt_connectors.protocol import Request
from tests.projects import load_segments, write_tmx_file, write_xliff_file
from tm.records.memory import SegmentContext
from tm.store.database import Store
from tm.store.projects import find_project

HELD_OUT_PACKAGES = ("krita-l10n", "gnumeric-common")
SPLITS = ("tuning", "small", "test", "packages", "packages-control")
_SMALL_SIZES = (30,) * 60 + (150,) * 30 + (1000,) * 8  # Consecutive rows, of which every fifth is a query.


def get_fold(source):
    return zlib.crc32(source.encode()) % 40


def iter_jobs(path, split):
    """Yield the memory's name, its pairs and the job's pairs for each project of `split`.

    Fold 0 and the queries of `HELD_OUT_PACKAGES` are never used for tuning.
    """
    with lzma.open(path, "rt", encoding="utf-8") as file:
        rows = [line.rstrip("\n").split("\t") for line in file]
    tuning_rows = [(s, t) for package, s, t in rows if package not in HELD_OUT_PACKAGES and get_fold(s)]
    if split == "small":
        for number, size in enumerate(_SMALL_SIZES):
            block = tuning_rows[number * len(tuning_rows) // len(_SMALL_SIZES) :][:size]
            yield f"small {number}", [row for index, row in enumerate(block) if index % 5], block[::5]
    elif split == "packages":
        job = [(s, t) for package, s, t in rows if package in HELD_OUT_PACKAGES and get_fold(s) < 10]
        yield "other packages", tuning_rows, job
    elif split == "packages-control":
        job = [(s, t) for package, s, t in rows if package not in HELD_OUT_PACKAGES and get_fold(s) == 0]
        yield "other packages", tuning_rows, job
    else:
        test_job = [(s, t) for _, s, t in rows if get_fold(s) == 0]
        job = test_job if split == "test" else [(s, t) for s, t in tuning_rows if get_fold(s) < 4]
        yield "other folds", [(s, t) for _, s, t in rows if get_fold(s) >= 4], job


class Case:
    """A segment with its reference and matches, and the project's aligner, terms and engine."""

    def __init__(self, segment, reference, matches, aligner, term_index, continue_prefix):
        self.segment, self.reference, self.score = segment, reference, get_best_score(matches)
        self.arguments, self.continue_prefix = (segment, matches, aligner, term_index), continue_prefix


@contextmanager
def open_cases(path, language, split, work_directory):
    """Yield an iterator of cases. `work_directory` keeps the store and the engine's outputs between runs."""
    directory = Path(work_directory, language)
    directory.mkdir(parents=True, exist_ok=True)
    cache_path = directory / f"{split}.json"
    outputs = json.loads(cache_path.read_bytes()) if cache_path.exists() else {}
    try:
        with Store(directory / "store.db") as store:
            yield (*_iter_cases(store, directory, language, split, outputs, *job) for job in iter_jobs(path, split))
    finally:
        cache_path.write_text(json.dumps(outputs))


def _iter_cases(store, directory, language, split, outputs, memory_name, memory, job):
    job, languages, name = (
        dict(sorted(job, key=lambda row: zlib.adler32(row[1].encode()) % 997)),
        ("en", language),
        f"{split} {memory_name}",
    )
    with store.begin_read() as connection:
        project = find_project(connection, name)
        has_memory = any(find_project(connection, f"{other} {memory_name}") for other in SPLITS)
    if project is None:
        files = [write_xliff_file(directory / "job.xlf", *job, languages=languages)]
        files += [] if has_memory else [write_tmx_file(directory / "memory.tmx", memory, languages=languages)]
        project = import_files(store, files, ImportOptions(name, memory_name, split=False)).project
    provider, glossary = MatchProvider(store, project.id, build_missing=True), Glossary(store, project.id)

    def continue_prefix(segment, prefix):
        key = f"{segment.source}\t{prefix}"
        if key not in outputs:
            outputs[key] = translator.continue_locally(Request(segment.source), segment.languages, prefix)
        return outputs[key]

    segments = load_segments(store, project)
    term_index = glossary.load_source_index(segments[0].languages)
    with (
        closing(MtTranslator(store, project.id)) as translator,
        provider.aligners.get_aligner(segments[0].languages) as aligner,
        provider.get_matcher(segments[0].languages),
    ):
        for segment in segments:
            if not segment.source.codes and segment.source.plain in job:
                matches = provider.find_suggestions(segment, SegmentContext("", ""), 60)
                reference = job[segment.source.plain]
                yield Case(segment, reference, matches, aligner, term_index, partial(continue_prefix, segment))
