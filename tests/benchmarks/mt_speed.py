"""Time the local t5-small engine against transformers' `generate`: same beam, one thread."""

import argparse
import json
import random
import subprocess
import tempfile
import time
from pathlib import Path

from app.mt.translator import MtTranslator
from app.nlp.sentences import find_sentence_spans
from mt_connectors.local.decoder import BATCH_SIZE, BEAM_SIZE, Decoder
from mt_connectors.local.engine import NeuralEngine
from mt_connectors.local.model_store import list_installed_models
from mt_connectors.protocol import Example, Request
from tests.benchmarks import mt_data as data
from tests.benchmarks.mt_quality import EN_DE, compute_chrf
from tests.benchmarks.report import compute_percentile, print_header, print_row, record_time
from tm.store.database import Store
from tm.store.projects import create_project
from tm.text.tagged import TaggedText

SECONDS_PER_SEGMENT = 3


def compare_with_transformers(rows, python):
    rows = sorted(rows, key=lambda pair: len(pair[0]))  # Minimises padding in both engines.
    sources, references = zip(*rows, strict=True)
    job = json.dumps({"sources": sources, "beam": BEAM_SIZE, "batch": BATCH_SIZE})
    script = Path(__file__).with_name("mt_transformers.py")
    reply = subprocess.run([python, "-P", script], input=job, text=True, stdout=subprocess.PIPE, check=True)
    model = list_installed_models()["t5-small"]
    engine = NeuralEngine(model, find_sentence_spans, Decoder(model, thread_count=1))
    requests = [Request(TaggedText.of(source)) for source in sources]
    engine.translate([Request(TaggedText.of("Warm up."))], EN_DE)
    for size, (baseline_wall, baseline_cpu, baseline_outputs) in json.loads(reply.stdout).items():
        wall, cpu, size = time.perf_counter(), time.process_time(), int(size)
        batches = (requests[n : n + size] for n in range(0, len(requests), size))
        outputs = [out.target.plain for batch in batches for out in engine.translate(batch, EN_DE)]
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        mode = "singly" if size == 1 else f"in batches of {size}"
        speedup = f"{baseline_wall / wall:.1f}x; {baseline_cpu / cpu:.1f}x in CPU time"
        times = (f"{1000 * wall / len(rows):.0f} ms ({speedup})", f"{1000 * baseline_wall / len(rows):.0f} ms")
        print_row(f"MT per sentence, {mode}, beam {BEAM_SIZE}", *times, "4x")
        print_row(
            f"chrF, {mode}",
            *(f"{compute_chrf(texts, references):.1f}" for texts in (outputs, baseline_outputs)),
            "within 1",
        )


def measure_editor_latency(rows):
    """Simulate prefetching each segment on entering the previous one, from a cold start."""
    with tempfile.TemporaryDirectory() as directory, Store(Path(directory, "caesura.db")) as store:
        with store.begin_write() as connection:
            project = create_project(connection, "Benchmark")
        translator = MtTranslator(store, project.id, "t5-small")
        times, completions, rng = [], [], random.Random(6)
        for source, target in rows:
            request = Request(TaggedText.of(source), example=Example(source, target))
            with record_time(times):
                translator.suggest([request], EN_DE)
            with record_time(completions):
                translator.list_continuations(request, EN_DE, target[: rng.randrange(len(target))].rpartition(" ")[0])
        translator.close()
    finish_time, ready_count = 0.0, 0
    for number, elapsed in enumerate(times):
        finish_time = max(finish_time, SECONDS_PER_SEGMENT * max(number - 1, 0)) + elapsed
        ready_count += finish_time <= SECONDS_PER_SEGMENT * number
    print_row("First MT suggestion, with loading the model", f"{1000 * times[0]:.0f} ms")
    for name, samples in (("MT and MT with a match as context", times), ("Completion", completions)):
        figures = (f"{1000 * compute_percentile(samples[1:], quantile):.0f}" for quantile in (0.5, 0.95))
        print_row(f"{name}, median / 95th percentile", f"{' / '.join(figures)} ms")
    print_row("MT ready on arrival at 3 s a segment, simulated", f"{ready_count} of {len(times)}", "", "95%")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", help="en-de.tsv.xz: package, source and target per line")
    parser.add_argument("--torch-python", help="a Python that has torch and transformers")
    parser.add_argument("--size", type=int, default=48)
    options = parser.parse_args()
    rows = data.select_half(data.filter_sentences(data.read_pairs(options.pairs, "lohelp")), False)[: options.size]
    print_header()
    if options.torch_python:
        compare_with_transformers(rows, options.torch_python)
    measure_editor_latency(rows)


if __name__ == "__main__":
    main()
