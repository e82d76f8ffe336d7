"""Benchmark the persistent Apertium pipeline against one `apertium` process per segment.

python -m tests.benchmarks.apertium SENTENCES.txt (English, one a line; needs apertium-eng-spa)
"""

import random
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from mt_connectors.protocol import Request
from mt_connectors.services import ServiceConfig, open_service
from mt_connectors.tags import has_valid_tags
from tests.benchmarks.report import compute_percentile, print_header, print_row, record_time
from tm.text.languages import LanguagePair
from tm.text.tagged import Code, CodeKind, TaggedText

SEGMENT_COUNT, COMMAND_CALL_COUNT = 1000, 100


def add_random_tags(line, rng):
    words = line.split()
    start = rng.randrange(len(words))
    end = min(start + rng.randint(1, 3), len(words))
    before, inside, after = map(" ".join, (words[:start], words[start:end], words[end:]))
    opening_code, closing_code = Code(CodeKind.OPEN, 1), Code(CodeKind.CLOSE, 1)
    return TaggedText.of(before and f"{before} ", opening_code, inside, closing_code, after and f" {after}")


def main(path):
    rng = random.Random(1)
    lines = [" ".join(line.split()) for line in Path(path).read_text("utf-8").split("\n")]
    lines = rng.sample([line for line in lines if line], SEGMENT_COUNT)
    sources = [add_random_tags(line, rng) for line in lines]
    pipeline_times, command_times, expected = [], [], []
    languages = LanguagePair("en", "es")
    with closing(open_service(ServiceConfig("Apertium", "apertium"))) as engine:
        plain_outputs = []
        for line in lines:
            with record_time(pipeline_times):
                plain_outputs += engine.translate([Request(TaggedText.of(line))], languages)
        tagged_outputs = engine.translate([Request(source) for source in sources], languages)
    for line in lines[:COMMAND_CALL_COUNT]:
        with record_time(command_times):
            command = ["apertium", "-u", "eng-spa"]
            expected.append(subprocess.check_output(command, input=line, encoding="utf-8"))

    def split_words(output):
        return output.target.plain.split() if output else None

    print_header()
    for name, quantile in ("median", 0.5), ("p95", 0.95):
        figures = (
            f"{1000 * compute_percentile(samples, quantile):.1f} ms" for samples in (pipeline_times, command_times)
        )
        print_row(f"Apertium, one segment, {name}", *figures, "half the baseline")
    equal_count = sum(split_words(a) == b.split() for a, b in zip(plain_outputs, expected, strict=False))
    print_row("Same words as the command", f"{equal_count} of {COMMAND_CALL_COUNT}")
    unchanged_count = sum(split_words(a) == split_words(b) for a, b in zip(plain_outputs, tagged_outputs, strict=True))
    print_row("Same words with a tag as without", f"{unchanged_count} of {SEGMENT_COUNT}")
    valid_count = sum(bool(b) and has_valid_tags(a, b.target) for a, b in zip(sources, tagged_outputs, strict=True))
    print_row("Translated with valid tags", f"{valid_count} of {SEGMENT_COUNT}", "", "100%")


if __name__ == "__main__":
    main(sys.argv[1])
