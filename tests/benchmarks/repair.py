"""Measure match repair and fragment matches against held-out references."""

import argparse
import time
from collections import Counter, defaultdict
from itertools import islice

from sacrebleu.metrics import TER

from app.editing.prefill import get_best_match
from app.suggestions.fragments import find_fragments
from app.suggestions.providers import MIN_GOOD_MATCH
from app.suggestions.repair.repairer import repair_best_match
from tests.benchmarks.repair_data import SPLITS, open_cases
from tm.records.suggestion import SpanOrigin

_SCORER = TER(normalized=True, case_sensitive=True)


def measure_repair(case, use_engine):
    """Return the counts of one repair. As in the editor, the engine is only asked about unpatched words."""
    start = time.process_time()
    original = get_best_match(case.arguments[1])
    repair = repair_best_match(*case.arguments) or original
    if use_engine and any(span.origin is SpanOrigin.UNPATCHED and span.source for span in repair.marked_spans):
        repair = repair_best_match(*case.arguments, case.continue_prefix)
    seconds = time.process_time() - start
    before, after = (_SCORER.sentence_score(s.target.plain, [case.reference]) for s in (original, repair))
    return Counter(
        segments=1, words=before.ref_length, before=before.num_edits, after=after.num_edits, seconds=seconds,
        changed=repair.target != original.target, worse=after.num_edits > before.num_edits,
        better=after.num_edits < before.num_edits, exact_before=not before.num_edits, exact_after=not after.num_edits,
    )  # fmt: skip


def measure_fragments(case):
    segment, _, aligner, _ = case.arguments
    start = time.process_time()
    fragments = find_fragments(segment.source, segment.languages, aligner)
    return Counter(
        segments=1, seconds=time.process_time() - start, fragments=len(fragments),
        words=len(segment.source.plain.split()),
        covered=sum(len(fragment.source.split()) for fragment in fragments),
        verbatim=sum(fragment.target.casefold() in case.reference.casefold() for fragment in fragments),
    )  # fmt: skip


def format_repairs(c):
    changed = max(c["changed"], 1)
    return (
        f"{c['segments']} matches, TER {100 * c['before'] / c['words']:.1f} to {100 * c['after'] / c['words']:.1f} "
        f"({c['after'] / c['before'] - 1:+.1%}), {c['changed']} changed, {c['better'] / changed:.1%} better, "
        f"{c['worse'] / changed:.1%} worse, exact {c['exact_before']} to {c['exact_after']}, "
        f"{1000 * c['seconds'] / c['segments']:.0f} ms CPU each"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", help="an xz table of package, English source and target")
    parser.add_argument("work_directory")
    parser.add_argument("--target-lang", default="de")
    parser.add_argument("--split", choices=SPLITS, default="test")
    parser.add_argument("--size", type=int, default=1000, help="segments, with or without a match")
    parser.add_argument("--engine-size", type=int, default=0, help="how many of them are also repaired with MT")
    options, totals, fragments = parser.parse_args(), defaultdict(Counter), Counter()
    with open_cases(options.pairs, options.target_lang, options.split, options.work_directory) as cases:
        for number, case in enumerate(islice(cases, options.size)):
            if 60 <= case.score < 100:
                band, counts = "60-94" if case.score < 95 else "95-99", measure_repair(case, False)
                totals[band].update(counts)
                if number < options.engine_size and case.score < 95:
                    totals[f"{band}, sample without the engine"].update(counts)
                    totals[f"{band}, sample with the engine"].update(measure_repair(case, True))
            if case.score < MIN_GOOD_MATCH:
                fragments.update(measure_fragments(case))
    for name, counts in sorted(totals.items()):
        print(f"{name}: {format_repairs(counts)}")
    print(
        f"fragments: {fragments['fragments']} in {fragments['segments']} segments, "
        f"{fragments['covered'] / fragments['words']:.1%} of words covered, "
        f"{fragments['verbatim'] / fragments['fragments']:.1%} in the reference, "
        f"{1000 * fragments['seconds'] / fragments['segments']:.0f} ms CPU a segment"
    )


if __name__ == "__main__":
    main()
