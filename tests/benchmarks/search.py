"""The speed of searching a memory, each figure beside a baseline from the same run.

    python -m tests.benchmarks.search MEMORY.tmx QUERIES.txt [--languages en de] [--skip 500] [--all]

The scan is `rapidfuzz.process.extract` with Levenshtein over all units, already encoded as one code
point per word. Whatever is measured for memory or from a cold start runs in a process of its own.
The first run builds the store and the scan's data, which later runs reuse.
"""

import argparse
import json
import pickle
import random
import shutil
import subprocess
import sys
import tempfile
import time
import zlib
from collections import defaultdict
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import mean

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from tests.benchmarks.report import compute_percentile, print_header, print_row, record_time
from tests.benchmarks.search_data import (
    MEMORY_NAME,
    add_cache_option,
    get_cached_path,
    get_memory_store,
    get_peak_megabytes,
    run_in_subprocess,
)
from tm.records.memory import Attachment, Unit, UnitVariant
from tm.records.segment import Side
from tm.search.concordance import Concordance
from tm.search.matcher import Matcher
from tm.search.score import TextProfile, compare_profiles
from tm.search.view import list_variant_pairs
from tm.store import units
from tm.store.database import Store
from tm.store.memories import get_memory
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText
from tm.text.tokens import GENERIC, TOKENISER_VERSION, extract_words
from tm.text.words import count_words

RUN_COUNT = 3  # Short measurements report the best run. Each starts with empty caches.


def load_attachments(store):
    with store.begin_read() as connection:
        return [Attachment(get_memory(connection, MEMORY_NAME))]


def encode_tokens(codes, tokens):
    """Return a code point per token. New tokens are added to `codes`."""
    return "".join([codes.setdefault(token, chr(len(codes) + 1)) for token in tokens])


def write_scan_data(store, languages, path):
    codes, entries, words, stems, targets = {}, [], [], [], []
    (attachment,) = load_attachments(store)
    for unit_id, _, unit in units.stream_units(store, attachment.memory.id):
        for first, second, penalties in list_variant_pairs(unit, attachment, languages):
            texts = unit.unpack_texts()
            profile = TextProfile.from_text(texts[first], languages.source)
            entries.append((texts[first].pack(), sum(p.points for p in penalties)))
            words.append(encode_tokens(codes, profile.words))
            stems.append(encode_tokens(codes, profile.stems))
            if unit_id % 50 == 1:
                targets.append(texts[second].plain)
    path.write_bytes(pickle.dumps((codes, entries, "\0".join(words), "\0".join(stems), targets)))


class FullScan:
    def __init__(self, data_path, language):
        self.language = language
        codes, self.entries, words, stems, self.targets = pickle.loads(data_path.read_bytes())
        self.encode_tokens = partial(encode_tokens, codes)
        # Splitting allocates the strings contiguously, which gives the fastest scan.
        self.words, self.stems = words.split("\0"), stems.split("\0")

    def find_similar(self, query, choices, minimum, limit):
        scorer, cutoff = Levenshtein.normalized_similarity, minimum / 100 - 1e-6
        return process.extract(query, choices, scorer=scorer, score_cutoff=cutoff, limit=limit)

    def time_queries(self, queries, minimum):
        samples = []
        for query in queries:
            encoded = self.encode_tokens(extract_words(query.plain, self.language))
            with record_time(samples):
                self.find_similar(encoded, self.words, minimum, 5)
        return mean(samples)

    def find_matches(self, query):
        """Yield (score, source) for stem similarities of 50 or more, an upper bound of the score."""
        profile = TextProfile.from_text(query, self.language)
        for *_, index in self.find_similar(self.encode_tokens(profile.stems), self.stems, 50, None):
            packed, penalty = self.entries[index]
            source = TaggedText.unpack(packed)
            yield (compare_profiles(profile, TextProfile.from_text(source, self.language)).value - penalty, str(source))


def time_cold_queries(path, languages, queries, minimum, is_batch):
    """Return seconds to the first result, seconds per query, and the process's peak memory."""
    samples = []
    with record_time(samples):
        store = Store(path)
        matcher = Matcher(store, load_attachments(store), languages)
        matcher.find_matches(queries[0], minimum=minimum)
    with record_time(samples):
        if is_batch:
            list(matcher.rank_batch_matches([(query, None) for query in queries], minimum, 5))
        else:
            for query in queries:
                matcher.rank_matches(query, None, minimum, 5)
    return samples[0], samples[1] / len(queries), get_peak_megabytes()


def time_match_command(path, languages, queries):
    """Return the seconds that each query after the first adds to `caesura match`."""
    command = [sys.executable, "-m", "app.main", "--db", path, "match", "--json"]
    command += ["--memory", MEMORY_NAME, "--min", "70"]
    command += ["--source-lang", languages.source, "--target-lang", languages.target]
    samples = []
    with tempfile.TemporaryFile() as lines:
        lines.write("".join(f"{query}\n" for query in queries).encode())
        lines.seek(0)
        with subprocess.Popen(command, stdin=lines, stdout=subprocess.PIPE) as child:
            child.stdout.readline()
            with record_time(samples):
                responses = [child.stdout.readline() for _ in queries[1:]]
    assert json.loads(responses[-1])["query"] == str(queries[-1])
    return samples[0] / len(responses)


def report_speed(name, seconds, scan, target):
    figure = f"{seconds * 1e6:.0f} µs, {scan / seconds:.0f}x the scan"
    print_row(name, figure, f"scan {scan * 1e3:.1f} ms", f"{target}x")


def measure_queries(store, languages, queries, scan, sample):
    open_times, peaks = [], []
    for minimum, target in ((50, 400), (70, 500)):
        baseline = scan.time_queries(sample, minimum)
        for title, is_batch in (("one query at a time", False), ("in batches", True)):
            arguments = store.path, languages, queries, minimum, is_batch
            runs = [run_in_subprocess(time_cold_queries, *arguments) for _ in range(RUN_COUNT)]
            report_speed(f"Five best at {minimum}%, {title}", min(run[1] for run in runs), baseline, target)
            open_times += [run[0] for run in runs]
            peaks += [run[2] for run in runs]
    seconds = min(time_match_command(store.path, languages, queries) for _ in range(RUN_COUNT))
    report_speed("`caesura match --json` at 70%", seconds, baseline, 250)
    print_row("Opening to first result", f"{compute_percentile(open_times, 0.5):.2f} s", "", "0.4 s")
    print_row("Memory while matching", f"{max(peaks)} MB", "", "200 MB")


def measure_misses(matcher, scan, sample):
    expected_count = mismatch_count = 0
    for query in sample:
        scan_matches = set(scan.find_matches(query))
        for minimum in range(50, 101, 5):
            actual = {(m.score, str(m.source)) for m in matcher.rank_matches(query, None, minimum, 10**9)}
            expected = {match for match in scan_matches if match[0] >= minimum}
            expected_count += len(expected)
            mismatch_count += len(expected ^ actual)
    figure = f"{mismatch_count} of {expected_count:,} ({len(sample)} queries at 11 thresholds)"
    print_row("Matches missed or invented", figure, "scan with the same score", "none")


def measure_changes(store, matcher, languages, queries):
    """Measure the time from each commit to the first query result that reflects it."""
    memory_id = load_attachments(store)[0].memory.id
    samples = defaultdict(list)

    def is_unit_found(kind, query, unit_id):
        with record_time(samples[kind]):
            return unit_id in [match.unit.id for match in matcher.find_matches(query)]

    for number, query in enumerate(queries[:300]):
        for kind in ("confirmed", "edited"):
            source = query + TaggedText.of(f" {kind}")
            pair = UnitVariant(languages.source, source), UnitVariant(languages.target, query)
            with store.begin_write() as connection:
                unit = Unit(pair, created=int(time.time()))
                unit_id = units.save_confirmed_unit(connection, memory_id, unit, 0, number)
            assert is_unit_found(kind, source, unit_id)
        with store.begin_write() as connection:
            units.delete_units(connection, [unit_id])
        assert not is_unit_found("deleted", source, unit_id)
    figures = [f"{kind} {compute_percentile(times, 0.95) * 1e3:.2f} ms" for kind, times in samples.items()]
    print_row("A change is seen by the next query, p95", ", ".join(figures), "", "5 ms")


def measure_concordance(store, languages, queries, scan):
    rng = random.Random(1)
    with Concordance(store, load_attachments(store), languages) as concordance:
        for side, texts in ((Side.SOURCE, list(map(str, queries))), (Side.TARGET, scan.targets)):
            first_times, samples = [], []
            with record_time(first_times):
                concordance.search("a", side)
            for text in rng.choices(texts, k=300):
                tokens = [word for word in extract_words(text) if word != GENERIC] or ["a"]
                start = rng.randrange(len(tokens))
                with record_time(samples):
                    concordance.search(" ".join(tokens[start : start + rng.randint(1, 3)]), side)
            figure = f"p95 {compute_percentile(samples, 0.95) * 1e3:.1f} ms; first {first_times[0]:.2f} s"
            print_row(f"Concordance, {side}, one to three words", figure, "", "p95 20 ms")


def measure_analysis(store, languages, queries):
    sources, word_count, query_cycle = [], 0, cycle(queries)
    while word_count < 100_000:
        sources.append(next(query_cycle))
        word_count += count_words(sources[-1])
    samples = []
    with record_time(samples), Matcher(store, load_attachments(store), languages) as matcher:
        matcher.find_best_scores(sources, None, 50)
    print_row("Best scores at 50% for 100,000 words (the queries, repeated)", f"{samples[0]:.2f} s", "", "3 s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tmx", type=Path)
    parser.add_argument("queries", type=Path, help="one query per line")
    parser.add_argument("--languages", nargs=2, default=["en", "de"])
    parser.add_argument("--skip", type=int, default=500, help="ignore the first queries, which were used for tuning")
    parser.add_argument("--count", type=int, default=1500, help="how many queries to use")
    parser.add_argument("--scanned", type=int, default=60, help="queries for the scan")
    parser.add_argument("--all", action="store_true", help="also measure analysis, the concordance and changes")
    add_cache_option(parser)
    args = parser.parse_args()
    languages = LanguagePair(*args.languages)
    lines = args.queries.read_text(encoding="utf-8").splitlines()
    queries = list(map(TaggedText.of, lines[args.skip :][: args.count]))
    # Sample evenly by length, so that the mean scan time is representative of all queries.
    step = max(len(queries) // args.scanned, 1)
    sample = sorted(queries, key=len)[step // 2 :: step]
    print_header()
    path = get_memory_store(args.cache, args.tmx)
    with Store(path) as store:
        name = f"scan-{languages.source}-{languages.target}-{zlib.crc32(TOKENISER_VERSION.encode())}.pickle"
        data_path = get_cached_path(args.cache, args.tmx, name, partial(write_scan_data, store, languages))
        scan = FullScan(data_path, languages.source)
        measure_queries(store, languages, queries, scan, sample)
        with Matcher(store, load_attachments(store), languages) as matcher:
            measure_misses(matcher, scan, sample)
        if not args.all:
            return
        measure_analysis(store, languages, queries)
        measure_concordance(store, languages, queries, scan)
    with (
        tempfile.TemporaryDirectory() as directory,
        Store(Path(shutil.copy(path, directory))) as store,
        Matcher(store, load_attachments(store), languages) as matcher,
    ):
        measure_changes(store, matcher, languages, queries)


if __name__ == "__main__":
    main()
