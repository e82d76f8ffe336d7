"""Measure sentence breaks, QA checks and term recognition in eight languages, on published translations.

python -m tests.benchmarks.scripts PAIRS_DIRECTORY [--part tuning] [--only terms] [--treebank tr FILE.conllu]

`tests.benchmarks.scripts_data` builds PAIRS_DIRECTORY. The pairs are split by package: rules are tuned on one part
and reported on the other. docs/languages.md defines each figure.
"""

import argparse
import random
import re
from collections import Counter, defaultdict
from itertools import accumulate, batched
from pathlib import Path

from app.nlp.sentences import find_sentence_spans
from app.qa.check_input import CheckInput, CheckResources
from app.qa.consistency import TranslationIndex
from app.qa.registry import CHECKS, run_checks
from tests.benchmarks.checks_alarms import change_digit, make_mutator
from tests.benchmarks.scripts_data import LANGUAGES, read_pairs
from tm.records.segment import Anchor, Segment, Status
from tm.records.term import Term, TermEntry
from tm.search.terms import TermIndex, build_term_detector
from tm.search.terms_forms import UnformattedText
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText
from tm.text.tokens import PLACEHOLDER

TUNING_PACKAGES = ("audacity", "blender", "evolution", "gimp", "gnumeric", "gramps")
MAX_PAIRS = 15_000
MAX_TERM_PAIRS = 4_000
MAX_SEEDED_ERRORS = 300
MUTATORS = {
    "numbers": make_mutator(r"(?<![%A-Za-z\d$.{])\d", change_digit),
    "end-punctuation": make_mutator(r"[.?:。？：؟]$", lambda *_: ""),
}
_MNEMONIC = re.compile(r"\s?[(（][_&~]\w[)）]|[_&~]")
_ONE_SENTENCE = re.compile(r"[A-Z][^.!?:]*(?: [^.!?:]+){3}[.?]")
_WORD = re.compile(r"[a-z]+")


def format_rate(count, total, scale=100):
    return f"{scale * count / total:.1f}" if total else ""


def find_messages(check_name, languages, source, target):
    no_terms = TermIndex(languages)
    texts = TaggedText.of(source), TaggedText.of(target)
    segment = Segment(1, 1, Anchor("", 1), languages, *texts, Status.TRANSLATED)
    pair = CheckInput(segment, CheckResources(no_terms, no_terms, TranslationIndex(), None))
    return [finding.message for finding in run_checks([c for c in CHECKS if c.name == check_name], [pair])]


def measure_checks(language, rows, show):
    """Return the pair count and, per check, findings per 1,000 in each direction and the recall of seeded errors."""
    rows, cells = rows[:MAX_PAIRS], []
    forward, backward = LanguagePair("en", language), LanguagePair(language, "en")
    for name, mutate_target in MUTATORS.items():
        rng, forward_count, backward_count, detections = random.Random(2), 0, 0, []
        for _, source, target in rows:
            messages = find_messages(name, forward, source, target)
            reverse_messages = find_messages(name, backward, target, source)
            forward_count += bool(messages)
            backward_count += bool(reverse_messages)
            if messages or reverse_messages:
                show(name, messages or reverse_messages, source, target)
            elif len(detections) < MAX_SEEDED_ERRORS and (mutated := mutate_target(source, target, rng)):
                detections.append(bool(find_messages(name, forward, source, mutated)))
        cells += [format_rate(count, len(rows), 1000) for count in (forward_count, backward_count)]
        cells.append(format_rate(sum(detections), len(detections)))
    return len(rows), *cells


def extract_glossary(rows):
    """Map each English noun that is a whole message, such as "Layer", to that message's translation."""
    text = " ".join(source for _, source, _ in rows).lower()
    words, after_article = set(_WORD.findall(text)), Counter(re.findall(r"\b(?:the|an?) ([a-z]+)", text))
    glossary = {}
    for _, source, target in sorted(rows):
        noun, translation = _MNEMONIC.sub("", source).lower(), _MNEMONIC.sub("", target).strip()
        is_noun = len(noun) > 3 and after_article[noun] >= 2 and f"{noun}s" in words
        if is_noun and re.fullmatch(r"[^\W\d_]+(?: [^\W\d_]+)?", translation):
            glossary.setdefault(noun, translation)
    return glossary


def measure_terms(language, rows, show):
    """Return the occurrence count, recall, precision, and the term check's alarms and false passes, in percent."""
    counts, rng = Counter(), random.Random(3)
    rows_by_package, sample = defaultdict(list), set([row for row in rows if row[1].count(" ") >= 2][:MAX_TERM_PAIRS])
    for row in rows:
        rows_by_package[row[0]].append(row)
    for package_rows in rows_by_package.values():
        glossary, index = extract_glossary(package_rows), TermIndex(LanguagePair(language, "en"))
        index.set_batch(1, [TermEntry((Term(language, text), Term("en", noun))) for noun, text in glossary.items()])
        for _, source, target in filter(sample.__contains__, package_rows if glossary else ()):
            source, target = (_MNEMONIC.sub("", PLACEHOLDER.sub("0", text)) for text in (source, target))
            source = source.lower()
            hits = index.find_terms(UnformattedText(TaggedText.of(target)))
            recognised, is_used = {*hit.translations for hit in hits}, build_term_detector(target, language)
            for noun in sorted({word.removesuffix("s") for word in _WORD.findall(source)} & glossary.keys()):
                counts.update(occurrences=1, recognised=noun in recognised, alarms=not is_used(glossary[noun]))
                if noun not in recognised:
                    show("missed", [glossary[noun]], source, target)
            for hit in hits:
                is_confirmed = any(noun.removesuffix("e") in source for noun in hit.translations)
                counts.update(hits=1, confirmed=is_confirmed)
                if not is_confirmed and hit.text.lower() != hit.term.lower():
                    show("unconfirmed", [hit.term, hit.text], source, "")
            absent = [noun for noun in rng.choices(list(glossary), k=5) if noun.removesuffix("e") not in source]
            counts.update(absent=len(absent), passed=sum(is_used(glossary[noun]) for noun in absent))
    shares = ("recognised", "occurrences"), ("confirmed", "hits"), ("alarms", "occurrences"), ("passed", "absent")
    return counts["occurrences"], *(format_rate(counts[part], counts[total]) for part, total in shares)


def score_breaks(language, sentences, show):
    """Join `sentences` in fives. Return the break count, and missed and false breaks per 1,000 of them."""
    separator, break_count, missed_count, false_count = "" if language == "ja" else " ", 0, 0, 0
    for group in batched(sentences, 5, strict=False):
        text = separator.join(group)
        expected = set(accumulate(len(sentence) + len(separator) for sentence in group[:-1]))
        actual = {start for start, _ in find_sentence_spans(TaggedText.of(text), language)[1:]}
        break_count += len(expected)
        missed_count += len(expected - actual)
        false_count += len(actual - expected)
        for offset in expected ^ actual:
            context = f"{text[max(offset - 30, 0) : offset]}|{text[offset : offset + 20]}"
            show("missed" if offset in expected else "false", [context], "", "")
    return break_count, format_rate(missed_count, break_count, 1000), format_rate(false_count, break_count, 1000)


def measure_sentences(language, rows, show):
    ends = (".", "?", "。", "？", "؟")
    sentences = [target for _, source, target in rows if _ONE_SENTENCE.fullmatch(source) and target.endswith(ends)]
    return score_breaks(language, sentences, show)


MEASURES = {
    "sentences": (measure_sentences, "Breaks | Missed per 1,000 | False per 1,000"),
    "checks": (
        measure_checks,
        "Pairs | Numbers per 1,000 | Reversed | Recall | End punctuation per 1,000 | Reversed | Recall",
    ),
    "terms": (measure_terms, "Occurrences | Recall | Precision | Reported missing | Absent but passed"),
}


def build_printer(limit):
    """Return a function that prints the first `limit` examples of each kind."""
    counts = Counter()

    def print_example(kind, messages, source, target):
        counts[kind] += 1
        if counts[kind] <= limit:
            print(f"  {kind}: {' '.join(messages)}  {source[-90:]}  {target[-90:]}")

    return print_example


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs_directory", type=Path)
    parser.add_argument("--part", choices=["tuning", "held-out"], default="held-out")
    parser.add_argument("--only", choices=MEASURES, nargs="*", default=list(MEASURES))
    parser.add_argument("--languages", choices=LANGUAGES, nargs="+", default=LANGUAGES)
    parser.add_argument("--treebank", nargs=2, action="append", default=[], metavar=("LANGUAGE", "CONLLU_FILE"))
    parser.add_argument("--lines", nargs=2, action="append", default=[], metavar=("LANGUAGE", "SENTENCES_FILE"))
    parser.add_argument("--show", type=int, default=0, help="examples to print of each kind of error")
    options = parser.parse_args()
    for name in options.only:
        measure, header = MEASURES[name]
        print(f"\n| Language | {header} |")
        for language in options.languages:
            pairs = read_pairs(options.pairs_directory, language)
            rows = [row for row in pairs if (row[0] in TUNING_PACKAGES) == (options.part == "tuning")]
            random.Random(1).shuffle(rows)
            print("", language, *measure(language, rows, build_printer(options.show)), "", sep=" | ")
    for language, path in options.treebank:
        sentences = re.findall(r"^# text = (.*)", Path(path).read_text(encoding="utf-8"), re.MULTILINE)
        print("", f"{language} treebank", *score_breaks(language, sentences, build_printer(options.show)), sep=" | ")
    for language, path in options.lines:
        sentences = list(filter(None, map(str.strip, Path(path).read_text(encoding="utf-8").splitlines())))
        print("", language, *score_breaks(language, sentences, build_printer(options.show)), sep=" | ")


if __name__ == "__main__":
    main()
