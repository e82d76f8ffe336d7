"""Simulated translators whose crossover between matches and MT is known."""

import math
from random import Random

from app.research.threshold.samples import TimingSample
from app.suggestions.calibration import MIN_CALIBRATION_MATCH, CalibrationArm, draw_arm
from tests.app.research.recorded_session import SimulatedTranslator, make_project
from tm.records.event import ChangeCause, EventKind
from tm.records.segment import Origin


def simulate_segments(rng, segment_count, crossover, is_calibrating, match_speedup=0.0, is_linear=False):
    """Yield (arm, best match, word count, time in ms) under default routing or calibration.

    `match_speedup` shortens the time of segments with a high match, regardless of their prefill. If `is_linear`
    is True, match time falls linearly with the score, not exponentially as the estimator assumes.
    """
    for _ in range(segment_count):
        word_count = max(round(rng.lognormvariate(2.5, 0.5)), 2)
        best_match = rng.randint(50, 99) if rng.random() < 0.6 else 0
        if best_match < (MIN_CALIBRATION_MATCH if is_calibrating else 60):
            best_match = 0
        arm = (
            draw_arm(best_match, rng)
            if is_calibrating
            else CalibrationArm.MATCH
            if best_match >= 75
            else CalibrationArm.MT
        )
        factor = {
            CalibrationArm.MT: 1.0,
            CalibrationArm.SCRATCH: 1.5,
            CalibrationArm.MATCH: 1 + 0.02 * (crossover - best_match)
            if is_linear
            else math.exp(0.025 * (crossover - best_match)),
        }[arm]
        mean_ms = 4000 * word_count**0.9 * factor * math.exp(-match_speedup * max(best_match - 50, 0))
        yield arm, best_match or None, word_count, round(mean_ms * rng.lognormvariate(0, 0.45))


def simulate_samples(seed, *args, **options):
    return [
        TimingSample(arm is CalibrationArm.MATCH, best_match, word_count, time_ms)
        for arm, best_match, word_count, time_ms in simulate_segments(Random(seed), *args, **options)
        if arm is not CalibrationArm.SCRATCH
    ]


def is_crossover_covered(estimate, crossover):
    """Return whether `estimate` is consistent with `crossover`, in or out of the observed range."""
    low, high = estimate.observed
    if estimate.lower is None and estimate.upper is None and estimate.crossover is None:
        coverage_by_finding = {"matches faster": crossover < low, "mt faster": crossover > high}
        return coverage_by_finding.get(estimate.finding, True)
    return (estimate.lower or -math.inf) <= crossover <= (estimate.upper or math.inf)


def create_simulated_project(store, segment_count=240, crossover=80, name="job"):
    """Record the output of `simulate_segments`, with calibration, in a real `EditSession`."""
    segment_plans = list(simulate_segments(Random(1), segment_count, crossover, True))
    project = make_project(store, [" ".join(["word"] * word_count) for _, _, word_count, _ in segment_plans], name)
    with SimulatedTranslator(store, project) as translator:
        for number, (arm, best_match, word_count, time_ms) in enumerate(segment_plans, 1):
            translator.enter_segment(number)
            start_ms, text = translator.now_ms, " ".join(["Wort"] * word_count)
            if arm is CalibrationArm.SCRATCH:
                translator.session.record_event(EventKind.SHOWN, detail={"suggestions": [], "best_match": best_match})
                translator.replace_text(0, 0, text, ChangeCause.PASTE)
            else:
                origin, match = (Origin.TM, best_match) if arm is CalibrationArm.MATCH else (Origin.MT, None)
                translator.apply_suggestion(text, origin, match, best_match=best_match)
            translator.type_text("neu "[: time_ms // word_count // 1500], delay_ms=time_ms // 3, interval_ms=20)
            translator.confirm_segment(start_ms + time_ms - translator.now_ms)
    return project
