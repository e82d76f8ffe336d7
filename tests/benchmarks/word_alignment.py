"""Word alignment: error rate, tag placement, and the time and memory for a large memory.

python -m tests.benchmarks.word_alignment ALIGNMENT_DATA PAIRS.tsv.xz [words] [tags] [speed]

ALIGNMENT_DATA holds `words/xlwa-en-*.tsv`, `words/unlabelled/` and `tags/salesforce-en-*.tsv`.
PAIRS has the columns package, English and German.
"""

import lzma
import re
import sys
import tempfile
import time
from itertools import batched
from pathlib import Path
from xml.sax.saxutils import unescape

from app.alignment.aligner import MemoryAligner
from app.alignment.corpus import encode_sentences
from app.alignment.storage import AlignmentScope, rebuild_alignment
from app.alignment.tags import place_tags
from app.alignment.training import align_sentences
from app.alignment.words import align_corpus
from mt_connectors.tags import insert_tags
from tests.benchmarks.report import compute_percentile, print_header, print_row, record_time
from tests.benchmarks.search_data import get_peak_megabytes, run_in_subprocess
from tests.memories import make_unit
from tm.records.memory import Attachment
from tm.records.packed import PackedUnit
from tm.search.indexing import rebuild_index
from tm.store import memories, units
from tm.store.database import Store
from tm.store.staging import open_staging
from tm.text.languages import LanguagePair
from tm.text.tagged import Code, CodeKind, TaggedText

EN_DE = LanguagePair("en", "de")
ERROR_TARGETS = {"es": 17, "ru": 20}


def read_rows(path):
    return [line.split("\t") for line in path.read_text("utf-8").removesuffix("\n").split("\n")]


def compute_error_rate(rows, predicted_links):
    """Return AER in percent. A sure link is written `0-1`, and a possible one `0p1`."""
    sure, possible = (
        {(n, int(i), int(j)) for n, row in enumerate(rows) for i, j in re.findall(rf"(\d+)[{marks}](\d+)", row[2])}
        for marks in ("-", "-p")
    )
    predicted = {(n, *link) for n, links in enumerate(predicted_links[: len(rows)]) for link in links}
    return 100 - 100 * (len(sure & predicted) + len(possible & predicted)) / (len(sure) + len(predicted))


def measure_words(directory):
    for language in ("es", "ru", "hu", "it", "nl"):
        rows = read_rows(directory / f"words/xlwa-en-{language}-test.tsv")
        unlabelled = read_rows(directory / f"words/unlabelled/xlwa-en-{language}-train.tsv")
        pairs = [(row[0].split(), row[1].split()) for row in rows + unlabelled]
        links = align_sentences(*map(encode_sentences, zip(*pairs, strict=True))).links
        rates = [
            compute_error_rate(rows, predicted)
            for predicted in (
                align_corpus(pairs),
                align_corpus(pairs[: len(rows)]),
                [*map(links.get_links, range(len(rows)))],
            )
        ]
        value = "{:.1f}; test text alone {:.1f}; a memory's links {:.1f}".format(*rates)
        print_row(f"AER, en-{language}, {len(pairs):,} pairs", value, "", ERROR_TARGETS.get(language, ""))


def parse_markup(markup, ids):
    """Return tagged text. `ids` numbers each element by its name and occurrence, across both sides."""
    parts, open_ids, names = [], [], []
    for index, piece in enumerate(re.split(r"(<[^>]+>)", markup)):
        if index % 2 == 0:
            parts.append(unescape(piece))
        elif piece.startswith("</"):
            parts.append(Code(CodeKind.CLOSE, *open_ids.pop()))
        elif not piece.endswith("/>"):
            names.append(piece)
            open_ids.append((ids.setdefault((piece, names.count(piece)), len(ids) + 1), piece))
            parts.append(Code(CodeKind.OPEN, *open_ids[-1]))
    return TaggedText.from_parts(parts)


def read_tagged_pairs(path):
    return [(parse_markup(row[0], ids := {}), parse_markup(row[1], ids)) for row in read_rows(path)]


def list_tag_spans(text):
    """Return each pair's element name and its range in non-space characters."""
    offset, starts, spans = 0, {}, []
    for item in text:
        if isinstance(item, str):
            offset += not item.isspace()
        elif item.kind is CodeKind.OPEN:
            starts[item.id] = offset
        else:
            spans.append((item.label, starts[item.id], offset))
    return spans


def compute_tag_accuracy(pairs, place):
    """Return the percentage of the reference's pairs that an element of the same name encloses exactly."""
    results = []
    for source, target in pairs:
        placed_spans = list_tag_spans(place(source, TaggedText.of(target.plain)))
        results += [span in placed_spans for span in list_tag_spans(target)]
    return 100 * sum(results) / len(results)


def create_memory(store, name, pairs, languages):
    with open_staging(store) as staging_id:
        with store.begin_write() as connection:
            memory = memories.create_memory(connection, name)
            import_id = units.begin_import(connection, memory.id, name, "", staging_id)
        for batch in batched(pairs, 4000, strict=False):
            units.insert_imported_units(store, import_id, [PackedUnit(languages, *pair) for pair in batch])
    return Attachment(memory)


def measure_tags(directory, store, large_memory):
    """The weights were tuned on the even lines of en-de. The odd lines are reported."""
    for language in ("de", "ja"):
        pairs = read_tagged_pairs(directory / f"tags/salesforce-en-{language}.tsv")
        pairs_memory = create_memory(store, language, [(s.plain, t.plain) for s, t in pairs], f"en {language}")
        conditions = {"no memory": [], "the untagged pairs as memory": [pairs_memory]}
        if language == "de":
            conditions |= {"an unrelated memory": [large_memory], "both memories": [pairs_memory, large_memory]}
        baseline = compute_tag_accuracy(pairs[1::2], lambda source, target: insert_tags(source, target.plain))
        for name, attachments in conditions.items():
            with MemoryAligner(store, attachments, LanguagePair("en", language), build_missing=True) as aligner:
                accuracy = compute_tag_accuracy(pairs[1::2], lambda s, t: place_tags(aligner, s, t))
            print_row(f"Tag pairs, en-{language}, {name}", f"{accuracy:.1f}%", f"proportional {baseline:.1f}%", "82%")


def time_build(path, attachment, is_index):
    start, cpu_start = time.perf_counter(), time.process_time()
    with Store(path) as store:
        if is_index:
            rebuild_index(store, attachment.memory.id)
        else:
            rebuild_alignment(store, AlignmentScope(attachment, EN_DE))
    wall_time, cpu_time = time.perf_counter() - start, time.process_time() - cpu_start
    return f"{wall_time:.1f} s, {cpu_time:.1f} s of CPU, {get_peak_megabytes()} MB"


def measure_speed(store, attachment, pairs):
    baseline, value = (run_in_subprocess(time_build, store.path, attachment, is_index) for is_index in (True, False))
    print_row(f"Aligning {len(pairs):,} units", value, f"search index {baseline}", "15 s, 500 MB")
    samples = {name: [] for name in ("Loading and first pair", "One pair", "One phrase", "One confirmation")}
    with record_time(samples["Loading and first pair"]):
        aligner = MemoryAligner(store, [attachment], EN_DE)
        aligner.align_pair(*map(TaggedText.of, pairs[0]))
    for source, target in pairs[:: len(pairs) // 100]:
        with record_time(samples["One pair"]):
            pair = aligner.align_pair(TaggedText.of(source), TaggedText.of(target))
        with record_time(samples["One phrase"]):
            aligner.find_phrase_translations([token.word for token in pair.source_tokens[:2]])
        with store.begin_write() as connection:
            units.add_unit(connection, attachment.memory.id, make_unit(source, target))
        with record_time(samples["One confirmation"]):
            aligner.refresh()
    aligner.close()
    for name, times in samples.items():
        print_row(name, f"median {1000 * compute_percentile(times, 0.5):.1f} ms")


def main(directory, pairs_path, *parts):
    parts = parts or ("words", "tags", "speed")
    print_header()
    if "words" in parts:
        measure_words(Path(directory))
    if "tags" in parts or "speed" in parts:
        with lzma.open(pairs_path, "rt", encoding="utf-8", newline="\n") as lines:
            pairs = [line.rstrip("\n").split("\t")[1:] for line in lines]
        with tempfile.TemporaryDirectory() as store_directory, Store(Path(store_directory) / "caesura.db") as store:
            attachment = create_memory(store, "large", pairs, "en de")
            if "speed" in parts:
                measure_speed(store, attachment, pairs)
            if "tags" in parts:
                measure_tags(Path(directory), store, attachment)


if __name__ == "__main__":
    main(*sys.argv[1:])
