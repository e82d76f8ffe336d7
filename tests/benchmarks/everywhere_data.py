"""The large project Job, with its memory, terms, log and input files, built from real sentence pairs."""

import csv
import lzma
import re
from itertools import count, islice
from random import Random

from app.alignment.projects import AlignmentTrainer
from app.documents.importer import ImportOptions, import_files
from app.handoff.send import send_project
from tests.benchmarks.log_speed import VISITS_PER_SESSION, simulate_post_edit
from tests.projects import load_segments, write_tmx_file, write_xliff_file
from tm.exchange.xml import FORBIDDEN_CHARACTERS
from tm.records.event import Recording
from tm.records.review import ErrorMark
from tm.records.rule import Rule
from tm.records.segment import Comment, Side
from tm.search.indexing import compact_index
from tm.store import changes, projects, review, rules, segments
from tm.text.languages import LanguagePair

# Counts at scale 1. The log contains simulated typing, 200 events per visit.
SEGMENTS, UNITS, TERMS, VISITS, COMMENTS, MARKS, RULES, LINES = (
    5000, 30_000, 3000, 200, 100, 100, 10, 200
)  # fmt: skip
LANGUAGES = LanguagePair("en", "de")


def scale_count(count, scale):
    return max(round(count * scale), 2)


def read_shuffled_pairs(corpus):
    with lzma.open(corpus, "rt", encoding="utf-8") as file:
        rows = [line.rstrip("\n").split("\t")[1:] for line in file if not FORBIDDEN_CHARACTERS.search(line)]
    pairs = [pair for pair in rows if len(pair) == 2 and not set("{}") & set("".join(pair))]
    Random(2027).shuffle(pairs)
    return pairs


def write_document_and_memory(pairs, directory, scale):
    """Write job.xlf and client.tmx, and return the document's pairs and units.

    Half of the document is in the memory, and half is translated.
    """
    rng, size = Random(11), scale_count(SEGMENTS, scale)
    document_pairs = [(f"{{1>{s}<1}}", f"{{1>{t}<1}}") if rng.random() < 0.1 else (s, t)
            for s, t in pairs[:size]]  # fmt: skip
    memory_pairs = pairs[size // 2 :][: scale_count(UNITS, scale)]
    while len(memory_pairs) < scale_count(UNITS, scale):  # The corpus is too small, so join pairs of sentences.
        memory_pairs.append([" ".join(texts) for texts in zip(*rng.sample(pairs, 2), strict=True)])
    units = [(*pair, "translated") if n % 2 else pair[0] for n, pair in enumerate(document_pairs)]
    write_xliff_file(directory / "job.xlf", *units)
    write_tmx_file(directory / "client.tmx", memory_pairs)
    return document_pairs, units


def write_job_files(pairs, directory, scale):
    size = scale_count(SEGMENTS, scale)
    document_pairs, units = write_document_and_memory(pairs, directory, scale)
    write_xliff_file(directory / "next" / "job.xlf", *[
        f"{document_pairs[n][0]} Try again." if n % 20 == 0 else unit for n, unit in enumerate(units)
    ])  # fmt: skip
    write_tmx_file(directory / "more.tmx", pairs[-size:])
    write_xliff_file(directory / "omegat" / "source" / "job.xlf", *units)
    write_tmx_file(directory / "omegat" / "tm" / "earlier.tmx", pairs[-size:])
    languages = "<source_lang>en</source_lang><target_lang>de</target_lang>"
    settings = f"<omegat><project>{languages}</project></omegat>"
    (directory / "omegat" / "omegat.project").write_text(settings, encoding="utf-8")
    phrases = {" ".join(s.split()[-2:]).lower(): " ".join(t.split()[-2:]) for s, t in pairs[::-1]}
    with (directory / "terms.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("en", "de"), *islice(phrases.items(), scale_count(TERMS, scale))])
    sources, references = zip(*pairs[: scale_count(LINES, scale)], strict=True)
    swapped = [re.sub(r"(\S+) (\S+)", r"\2 \1", line, count=1) for line in references]
    truncated = [line.rsplit(" ", 1)[0] for line in references]
    for name, lines in {"source": sources, "ref": references, "a": swapped, "b": truncated}.items():
        (directory / f"{name}.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


def simulate_typing(store, project, visited_segments, participant, rng):
    with store.begin_write() as connection:
        for start in range(0, len(visited_segments), VISITS_PER_SESSION):
            entries, now = [], 0
            for visit, segment in enumerate(visited_segments[start : start + VISITS_PER_SESSION], 1):
                visit_entries, now = simulate_post_edit(rng, segment, visit, now)
                entries += visit_entries
            uuid = f"{project.id:016x}{start:016x}"
            recording = Recording(0, uuid, project.id, participant, start * 10**6, "window", {})
            changes.commit_changes(connection, recording, entries)


def _simulate_activity(store, project, scale):
    rng, all_segments = Random(5), load_segments(store, project)
    translated = all_segments[1::2]
    simulate_typing(store, project, all_segments[::2][: scale_count(VISITS, scale)], "P01", rng)
    with store.begin_write() as connection:
        for s in rng.sample(translated, scale_count(COMMENTS, scale)):
            segments.add_comment(connection, Comment(s.id, 0, "R1", s.source.plain))
        for s in rng.sample(translated, scale_count(MARKS, scale)):
            mark = ErrorMark(s.id, s.source, s.target, Side.TARGET, 0, 0, "Grammar", "Minor")
            review.save_mark(connection, mark)
        words = [s.target.plain.split()[0] for s in translated[: scale_count(RULES, scale)]]
        new_rules = [Rule(f"{n}", word, word.upper()) for n, word in enumerate(words)]
        rules.add_rules(connection, rules.ensure_project_rule_set(connection, project.id), new_rules)


def _write_reviewed_file(store, project, path):
    """Write a reviewed XLIFF to `path`, with edits at common words and some comments."""
    send_project(store, project.id, "xliff", path)
    text, number = path.read_text(encoding="utf-8"), count()
    text = re.sub(r" (die|der|und|nicht|ist) ", r" \1 wohl ", text)
    note = "<note>Please compare this with the wording of the last release.</note>"
    text = re.sub("</trans-unit>", lambda end: note * (next(number) % 50 == 0) + end[0], text)
    path.write_text(text, encoding="utf-8")


def add_job_projects(store, directory, scale):
    """Create Job, and Copy, which has the same document and nothing else."""
    files = [directory / name for name in ("job.xlf", "client.tmx", "terms.csv")]
    import_files(store, files[:1], ImportOptions("Copy", split=False))
    project = import_files(store, files, ImportOptions("Job", split=False)).project
    _simulate_activity(store, project, scale)
    _write_reviewed_file(store, project, directory / "returned.xlf")


def update_derived_data(store):
    """Build any index or word alignment that is missing or has an old version, so that no row pays for it."""
    compact_index(store)
    with store.begin_read() as connection:
        all_projects = projects.list_projects(connection)
    for project in all_projects:
        AlignmentTrainer(store, project.id).train_memories(LANGUAGES)
