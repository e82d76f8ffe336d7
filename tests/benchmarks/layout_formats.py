"""Import and export of InDesign, PDF and subtitle files at a usual size and ten times that.

    python -m tests.benchmarks.layout_formats [--formats idml pdf srt vtt]

Each figure is a whole `caesura` command in a process of its own. The baseline is the same text as a
plain text file.
"""

import argparse
import re
import tempfile
import textwrap
from itertools import batched
from pathlib import Path

from tests.app.formats.monolingual import idml_files as idml
from tests.app.formats.pdf import pdf_files as pdf
from tests.benchmarks.baseline import run_caesura
from tests.benchmarks.formats import generate_sentences
from tests.benchmarks.report import print_header, print_row

SENTENCE_COUNT = 1000  # About 30 pages, or the subtitles of a film.


def build_idml(paragraphs):
    stories = [
        "".join(idml.build_paragraph(text, idml.build_range("<Br/>")) for text in batch)
        for batch in batched(paragraphs, 10, strict=False)
    ]
    frames = "".join(idml.build_frame(f"s{number}", 0, 110 * number) for number in range(1, len(stories) + 1))
    return idml.build_idml(*stories, frames=frames)


def build_pdf(paragraphs):
    lines = [*(*textwrap.wrap(text, 95), "") for text in paragraphs]
    pages = enumerate(batched(lines, 45, strict=False), 1)
    return pdf.build_pdf(*(pdf.draw_lines(72, 100, *page) + pdf.draw_line(290, 810, str(n)) for n, page in pages))


def build_cues(sentences):
    times = (f"{index // 1200:02}:{index // 20 % 60:02}:{index % 20 * 3:02}" for index in range(len(sentences)))
    return "".join(f"{time}.000 --> {time}.900\n{text}\n\n" for time, text in zip(times, sentences, strict=True))


def build_file(suffix, count):
    sentences = [re.sub("<[^>]*>", "", text) for text in generate_sentences(count, "g", "x")]
    paragraphs = [" ".join(batch) for batch in batched(sentences, 4, strict=False)]
    if suffix in ("srt", "vtt"):
        return ("WEBVTT\n\n" * (suffix == "vtt") + build_cues(sentences)).encode()
    return (
        "\n".join(paragraphs).encode()
        if suffix == "txt"
        else {"idml": build_idml, "pdf": build_pdf}[suffix](paragraphs)
    )


def measure_format(suffix, count, directory):
    """Return the usage of an import and of an export with every target new."""
    path, store = directory / f"{count}.{suffix}", ("--db", directory / f"{suffix}-{count}.db")
    path.write_bytes(build_file(suffix, count))
    languages = "--source-lang", "en", "--target-lang", "de"
    import_usage = run_caesura(*store, "import", path, "--project", "p", *languages)
    run_caesura(*store, "pretranslate", "p", "--pseudo")
    return import_usage, run_caesura(*store, "export", "p", "--out", directory / "out")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    suffixes = ["idml", "pdf", "srt", "vtt"]
    parser.add_argument("--formats", nargs="+", choices=suffixes, default=suffixes)
    options = parser.parse_args()
    print_header()
    with tempfile.TemporaryDirectory() as name:
        for count in (SENTENCE_COUNT, 10 * SENTENCE_COUNT):
            baselines = measure_format("txt", count, Path(name))
            for suffix in options.formats:
                usages = measure_format(suffix, count, Path(name))
                for job, usage, baseline in zip(("Import", "Export"), usages, baselines, strict=True):
                    ratio = f"{usage.cpu_seconds / baseline.cpu_seconds:.1f} times the CPU time of plain text"
                    print_row(f"{job}, {suffix}, {count:,} sentences", usage, ratio, "")


if __name__ == "__main__":
    main()
