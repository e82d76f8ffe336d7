"""Measure the effect of learnt rules on held-out text, and the time to learn them.

python -m tests.benchmarks.rules MLQE_PE_FOLDER [MT_FOLDER]

MT_FOLDER is written by `tests.benchmarks.rules_data`. Each set is split into its first and second
half. Every rule learnt from one half is applied to the other, in both directions.
"""

import json
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from app.recording.recorder import Recorder
from app.rules.effect import Effect, Retranslation
from app.rules.engine import RuleEngine
from app.rules.learning import DEFAULT_THRESHOLDS, Correction, LearningThresholds, learn_rules
from app.rules.proposals import learn_from_project
from tests.benchmarks.report import print_header, print_row
from tests.projects import make_project
from tm.records.event import ChangeCause
from tm.records.rule import Rule
from tm.records.segment import Origin, Provenance, Status
from tm.store.changes import commit_changes
from tm.store.database import Store
from tm.store.segments import iter_project_segments
from tm.text.languages import LanguagePair
from tm.text.tagged import EMPTY, TaggedText

# Any replacement that helped twice.
MINIMAL_THRESHOLDS = LearningThresholds(min_support=2, min_precision=0, min_odds=0)
TIMED_SEGMENTS = 10_000


def read_post_edits(directory):
    """Yield (name, corrections) for each MLQE-PE file. The sources are not available."""
    for path in sorted(Path(directory).glob("*.mt")):
        sides = (file.read_text("utf-8").splitlines() for file in (path, path.with_suffix(".pe")))
        pairs = zip(*sides, strict=True)
        yield f"MLQE-PE {path.stem}", [Correction(EMPTY, *map(TaggedText.of, p)) for p in pairs]


def read_translations(directory):
    for path in sorted(Path(directory).glob("*.json")):
        triples = json.loads(path.read_bytes())
        yield f"t5-small {path.stem}", [Correction(*map(TaggedText.of, t)) for t in triples]


def cross_validate(corrections, thresholds, score_all=True):
    """Return the rule count, and each segment after applying the other half's rules."""
    middle, rule_count, rows = len(corrections) // 2, 0, []
    halves = corrections[:middle], corrections[middle:]
    for training_set, test_set in (halves, halves[::-1]):
        engine = RuleEngine(proposal.rule for proposal in learn_rules(training_set, Rule("", "", ""), thresholds))
        rule_count += len(engine.rules)
        for source, mt, final, _ in test_set:
            new_target = engine.rewrite_output(source, mt, LanguagePair("", ""), "").text
            if score_all or new_target != mt:
                rows.append(Retranslation.from_texts(source, mt, new_target, final))
    return rule_count, rows


def _format_counts(effect):
    return f"{effect.better} helped, {effect.worse} harmed, {effect.same} neither"


def _time_learning(corrections):
    sample = corrections[:TIMED_SEGMENTS]
    sources = [correction.source.plain for correction in sample]
    with tempfile.TemporaryDirectory() as directory, Store(Path(directory, "rules.db")) as store:
        project = make_project(store, Path(directory), *sources)
        with store.begin_write() as connection:
            recorder, changes = Recorder.for_project(connection, project.id, "window"), []
            for segment, correction in zip(iter_project_segments(connection, project.id), sample, strict=True):
                prefilled = replace(segment, target=correction.mt, provenance=Provenance(Origin.MT))
                confirmed = replace(prefilled, target=correction.final, status=Status.TRANSLATED, edited=True)
                changes += [
                    recorder.record_change(segment, prefilled, ChangeCause.MT),
                    recorder.record_change(prefilled, confirmed, ChangeCause.TYPING),
                ]
            commit_changes(connection, recorder.recording, changes)
        start, cpu = time.perf_counter(), time.process_time()
        result = learn_from_project(store, project.id)
        elapsed = f"{time.perf_counter() - start:.1f} s ({time.process_time() - cpu:.1f} s of CPU)"
    start = time.perf_counter()
    Effect.from_retranslations([Retranslation.from_texts(c.source, c.mt, c.mt, c.final) for c in sample[::10]])
    baseline = f"TER of a tenth of them: {time.perf_counter() - start:.1f} s"
    print_row(
        f"Learning {len(result.proposals)} rules from {result.segment_count:,} segments", elapsed, baseline, "10 s"
    )


def main(post_edit_directory, mt_directory=None):
    print_header()
    datasets = dict(read_post_edits(post_edit_directory)) | dict(
        read_translations(mt_directory) if mt_directory else ()
    )
    for name, corrections in datasets.items():
        rule_count, rows = cross_validate(corrections, DEFAULT_THRESHOLDS)
        effect, baseline = (
            Effect.from_retranslations(rows),
            Effect.from_retranslations(cross_validate(corrections, MINIMAL_THRESHOLDS, False)[1]),
        )
        ter = f"TER {effect.ter_without:.2%} → {effect.ter_with:.2%}"
        figure = f"{rule_count} rules: {_format_counts(effect)}; {ter}"
        print_row(name, figure, f"Without thresholds: {_format_counts(baseline)}", "4 helped for 1 harmed")
    _time_learning([*corrections for corrections in datasets.values()])


if __name__ == "__main__":
    main(*sys.argv[1:])
