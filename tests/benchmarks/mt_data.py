"""Samples for the MT benchmarks. A checksum splits each set into a tuning and a test half."""

import lzma
import random
import zlib
from pathlib import Path

from lxml import html

from tm.text.tagged import Code, CodeKind, TaggedText


def select_half(rows, is_tuning, key=lambda row: str(row[0])):
    """Return the tuning or test half of `rows` in a fixed random order."""
    selected_rows = sorted((row for row in rows if zlib.crc32(key(row).encode()) % 2 == is_tuning), key=str)
    random.Random(6).shuffle(selected_rows)
    return selected_rows


def read_pairs(path, package=None):
    """Return distinct (English, German) pairs from a table of package, source and target."""
    with lzma.open(path, "rt", encoding="utf-8") as file:
        rows = [line.rstrip("\n").split("\t") for line in file]
    return list({s: t for name, s, t in rows if package in (None, name) and s != t}.items())


def filter_sentences(rows):
    """Return the `rows` with one sentence on each side and 6 to 25 source words."""
    return [
        (source, target)
        for source, target in rows
        if 6 <= len(source.split()) <= 25 and all(text.endswith(".") and ". " not in text for text in (source, target))
    ]


def read_single_span_pairs(help_directory):
    """Return LibreOffice help sentences with one inline span in English and in German."""
    pairs = {}
    for english_path in sorted(Path(help_directory, "en-US").rglob("*.html")):
        german_path = Path(help_directory, "de", english_path.relative_to(Path(help_directory, "en-US")))
        if german_path.exists():
            targets = _read_paragraphs(german_path)
            for name, source in _read_paragraphs(english_path).items():
                if name in targets and filter_sentences([(source.plain, targets[name].plain)]):
                    pairs[source] = targets[name]
    return list(pairs.items())


def _read_paragraphs(path):
    paragraphs = {}
    for paragraph in html.fromstring(path.read_bytes().decode()).iterfind(".//p[@id]"):
        if len(paragraph) == 1 and not len(span := paragraph[0]) and (span.text or "").strip():
            before, after = (paragraph.text or "").lstrip(), (span.tail or "").rstrip()
            codes = Code(CodeKind.OPEN, 1), Code(CodeKind.CLOSE, 1)
            if (before or after) and "\n" not in before + span.text + after:
                paragraphs[paragraph.get("id")] = TaggedText.of(before, codes[0], span.text, codes[1], after)
    return paragraphs


def get_tagged_span(text):
    """Return the offset and content of the only span in `text`, ignoring surrounding spaces."""
    before, inside, _ = text.mask_codes("\0").split("\0")
    return len((before + inside[: len(inside) - len(inside.lstrip())]).rstrip()), inside.strip()
