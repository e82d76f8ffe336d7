"""Timing and printing for the benchmarks."""

import time
from contextlib import contextmanager


@contextmanager
def record_time(samples):
    """Append the block's wall time, in seconds, to `samples`."""
    start = time.perf_counter()
    yield
    samples.append(time.perf_counter() - start)


def compute_percentile(samples, quantile):
    sorted_samples = sorted(samples)
    return sorted_samples[min(len(sorted_samples) - 1, int(quantile * len(sorted_samples)))]


def print_row(title, value, baseline="", target=""):
    """Print one row of a Markdown table."""
    print(f"| {title} | {value} | {baseline} | {target} |", flush=True)


def print_header():
    print_row("Measure", "Caesura", "Baseline in the same run", "Target")
    print("|---|---|---|---|")
