"""The baseline of `mt_speed`. It runs in an environment that has torch and transformers.

Reads {"sources", "beam", "batch"} as JSON, and prints the outputs and the times taken.
"""

import json
import sys
import time

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer


def main():
    job = json.load(sys.stdin)
    torch.set_num_threads(1)
    tokeniser = AutoTokenizer.from_pretrained("google-t5/t5-small")
    model = AutoModelForSeq2SeqLM.from_pretrained("google-t5/t5-small")

    def translate_batch(sources):
        texts = [f"translate English to German: {source}" for source in sources]
        inputs = tokeniser(texts, return_tensors="pt", padding=True)
        outputs = model.generate(**inputs, num_beams=job["beam"], max_new_tokens=200)
        return tokeniser.batch_decode(outputs, skip_special_tokens=True)

    translate_batch(["Warm up."])
    report = {}
    for size in (1, job["batch"]):
        wall, cpu, sources = time.perf_counter(), time.process_time(), job["sources"]
        outputs = [o for n in range(0, len(sources), size) for o in translate_batch(sources[n : n + size])]
        report[size] = time.perf_counter() - wall, time.process_time() - cpu, outputs
    json.dump(report, sys.stdout)


if __name__ == "__main__":
    main()
