"""The precision of the three -ing rules, from labelled flags in sentences they were not tuned on.

    python -m tests.benchmarks.source_precision DIRECTORY [--draw]

DIRECTORY holds en.txt.xz (one sentence per line) and en-de.tsv.xz (package, source, target). A
checksum assigns each sentence to the tuning half or the held-out half. `--draw` prints a random
sample of flags for labelling. Without it, the same sample is looked up in source_labels.tsv, which
is model-labelled. If the rules have changed, some flags have no label: increase `SAMPLE_OFFSETS`
and draw a new sample.

A "caption" is a bare label such as "Scaling factor": correctly flagged, but idiomatic.
"""

import argparse
import csv
import lzma
import random
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from scipy.stats import binomtest

from app.qa.source.flag import SourceCheckInput
from app.qa.source.registry import ING_GROUP, SOURCE_CHECKS, run_source_checks
from tests.benchmarks.report import print_header, print_row

SEED = 2
SAMPLE_SIZE = 200
# Per rule, the number of held-out sentences since used for tuning. Sampling skips them.
SAMPLE_OFFSETS = {"missing-article": 53_100}
RULES = [check.name for check in SOURCE_CHECKS if check.group == ING_GROUP]
LABELS_PATH = Path(__file__).with_name("source_labels.tsv")


class SampledFlag(NamedTuple):
    file: str
    line: int
    start: int
    end: int
    text: str


def load_split(directory, held_out, seed):
    """Return the distinct sentences of one half that contain "ing", shuffled with `seed`."""
    sentences_by_key = {}
    for name in ("en.txt.xz", "en-de.tsv.xz"):
        with lzma.open(directory / name, "rt", encoding="utf-8", newline="\n") as lines:
            for line_number, line in enumerate(lines, 1):
                text = line.split("\t")[1] if "tsv" in name else line.rstrip("\n")
                key = text.lower()
                if "ing" in key and crc32(key.encode()) % 2 == held_out:
                    sentences_by_key.setdefault(key, (name, line_number, text))
    sentences = list(sentences_by_key.values())
    random.Random(seed).shuffle(sentences)
    return sentences


def sample_flags(sentences, count, rules):
    checks = [check for check in SOURCE_CHECKS if check.name in RULES]
    flags_by_rule = {rule: [] for rule in rules}
    for name, line_number, text in sentences:
        for check, flag in run_source_checks(checks, SourceCheckInput(text)):
            if check.name in flags_by_rule:
                flags_by_rule[check.name].append(SampledFlag(name, line_number, flag.start, flag.end, text))
        if all(len(flags) >= count for flags in flags_by_rule.values()):
            break
    return {rule: flags[:count] for rule, flags in flags_by_rule.items()}


def format_flag(flag, before=110, after=90):
    text, start, end = flag.text, flag.start, flag.end
    return f"{text[max(start - before, 0) : start]}[[{text[start:end]}]]{text[end : end + after]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draw", action="store_true")
    options = parser.parse_args()
    sentences = load_split(options.folder, True, SEED)
    flags_by_rule = {
        rule: sample_flags(sentences[SAMPLE_OFFSETS.get(rule, 0) :], SAMPLE_SIZE, [rule])[rule] for rule in RULES
    }
    if options.draw:
        for rule, flags in flags_by_rule.items():
            for flag in flags:
                print(rule, flag.file, flag.line, flag.start, format_flag(flag), sep="\t")
        return
    with LABELS_PATH.open(encoding="utf-8") as lines:
        labels = {
            (r["rule"], r["file"], int(r["line"]), int(r["start"])): r["model_label"]
            for r in csv.DictReader(lines, delimiter="\t")
        }
    print_header()
    for rule, flags in flags_by_rule.items():
        flag_labels = [labels.get((rule, *flag[:3])) for flag in flags]
        if None in flag_labels:
            raise SystemExit(f"{rule}: {flag_labels.count(None)} flags have no label; label a new --draw sample.")
        correct_count = len(flags) - flag_labels.count("wrong")
        low, high = binomtest(correct_count, len(flags)).proportion_ci(method="wilson")
        summary = f"{correct_count} of {len(flags)} (95% interval {low:.0%} to {high:.0%})"
        if caption_count := flag_labels.count("caption"):
            summary += f", of which {caption_count} are captions"
        print_row(f"Precision of {rule}, model-labelled", summary, "", "80%")


if __name__ == "__main__":
    main()
