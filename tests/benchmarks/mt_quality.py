"""Compare the local engine with the raw model on the test half of real English-German pairs."""

import argparse
import random

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein
from sacrebleu import CHRF

from app.nlp.sentences import find_sentence_spans
from mt_connectors import tags
from mt_connectors.local.decoder import Decoder
from mt_connectors.local.engine import NeuralEngine
from mt_connectors.local.model_store import list_installed_models
from mt_connectors.protocol import Example, Request, TermHint
from tests.benchmarks import mt_data as data
from tests.benchmarks.protected_tokens import count_protected_tokens, has_all_protected_tokens
from tests.benchmarks.report import print_header, print_row
from tm.search.score import compute_score
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

EN_DE = LanguagePair("en", "de")
MEASUREMENTS = ("terms", "protected_tokens", "tags", "context", "completion", "confidence")


def compute_chrf(outputs, references):
    return CHRF().corpus_score(list(outputs), [list(references)]).score


def format_percentage(flags):
    flags = list(flags)
    return f"{100 * sum(flags) / len(flags):.1f}% of {len(flags)}"


class QualityBenchmark:
    def __init__(self, options):
        self.options = options
        model = list_installed_models()[options.model]
        self.decoder = Decoder(model)
        self.engine = NeuralEngine(model, find_sentence_spans, self.decoder)
        self.help_pairs = data.filter_sentences(data.read_pairs(options.pairs, "lohelp"))

    def sample_rows(self, rows):
        return data.select_half(rows, self.options.tuning)[: self.options.size]

    def translate_raw(self, sources):
        return self.decoder.translate([(source, "") for source in sources], EN_DE)

    def translate(self, requests):
        return [output.target for output in self.engine.translate(requests, EN_DE)]

    def measure_terms(self):
        """Measure term use. A term is a UI label that occurs in a sentence and its reference."""
        labels = dict(data.read_pairs(self.options.pairs, "libreoffice-l10n-de"))
        cases = []
        for source, target in self.help_pairs:
            words = source.rstrip(".").split()
            spans = (" ".join(words[n : n + k]) for k in (3, 2, 1) for n in range(1, len(words)))
            candidates = (span for span in spans if len(span) > 4 and span in labels)
            candidates = (span for span in candidates if f" {labels[span]} " in f" {target[:-1]} ")
            if term := next(candidates, None):
                cases.append((source, target, TermHint(term, labels[term])))
        sources, references, hints = zip(*self.sample_rows(cases), strict=True)
        requests = [Request(TaggedText.of(s), (h,)) for s, h in zip(sources, hints, strict=True)]
        output_sets = [text.plain for text in self.translate(requests)], self.translate_raw(sources)
        term_rates = [
            format_percentage(
                hint.target.lower() in output.lower() for hint, output in zip(hints, outputs, strict=True)
            )
            for outputs in output_sets
        ]
        print_row("Term present", term_rates[0], f"{term_rates[1]}, bare model", "95%")
        print_row("chrF with the term", *(f"{compute_chrf(outputs, references):.1f}" for outputs in output_sets))

    def measure_protected_tokens(self):
        rows = [
            row for row in data.read_pairs(self.options.pairs) if count_protected_tokens(row[0]) and len(row[0]) < 200
        ]
        sources, references = zip(*self.sample_rows(rows), strict=True)
        targets = self.translate([Request(TaggedText.of(source)) for source in sources])
        output_sets = ([text.plain for text in targets], [t.replace("<unk>", "") for t in self.translate_raw(sources)])
        intact_rates = [
            format_percentage(
                has_all_protected_tokens(source, output, EN_DE) for source, output in zip(sources, outputs, strict=True)
            )
            for outputs in output_sets
        ]
        print_row("Numbers and placeholders intact", intact_rates[0], f"{intact_rates[1]}, bare model", "100%")
        print_row("chrF on those", *(f"{compute_chrf(outputs, references):.1f}" for outputs in output_sets))

    def measure_tags(self):
        if not self.options.help_directory:
            return
        rows = self.sample_rows(data.read_single_span_pairs(self.options.help_directory))
        outputs = self.translate([Request(source) for source, _ in rows])
        valid_flags = (
            sorted(map(str, output.codes)) == ["<1}", "{1>"] and str(output.codes[0]) == "{1>" for output in outputs
        )
        print_row("Tags valid in MT output", format_percentage(valid_flags), "", "100%")
        exact_rates = [
            format_percentage(data.get_tagged_span(place_tags(s, t.plain)) == data.get_tagged_span(t) for s, t in rows)
            for place_tags in (lambda s, t: self.engine.place_tags(s, TaggedText.of(t), EN_DE), tags.insert_tags)
        ]
        print_row("Span placed exactly in the reference", exact_rates[0], f"{exact_rates[1]}, no model", "75%")

    def measure_context(self):
        """Measure MT with a 70-85% match as context. The memory is the rest of the help."""
        memory = [source.lower().split() for source, _ in self.help_pairs]
        cases = []
        for source, target in data.select_half(self.help_pairs, self.options.tuning):
            neighbours = process.extract(
                source.lower().split(), memory, scorer=Levenshtein.normalized_similarity, limit=8
            )
            others = [self.help_pairs[n] for _, _, n in neighbours if self.help_pairs[n][0] != source]
            best, match = max((compute_score(*map(TaggedText.of, (source, o[0])), "en"), o) for o in others)
            if 70 <= best <= 85:
                cases.append((source, target, Example(*match)))
            if len(cases) == self.options.size:
                break
        sources, references, examples = zip(*cases, strict=True)
        plain, guided = (
            compute_chrf((text.plain for text in self.translate(requests)), references)
            for requests in (
                [Request(TaggedText.of(source)) for source in sources],
                [Request(TaggedText.of(s), example=e) for s, e in zip(sources, examples, strict=True)],
            )
        )
        match = compute_chrf((example.target for example in examples), references)
        baseline = f"{plain:.1f} plain MT, {match:.1f} the match unedited"
        print_row(f"chrF with a 70-85% match, {len(cases)} sentences", f"{guided:.1f}", baseline, "MT + 8")

    def measure_completion(self):
        rng, hits = random.Random(6), {0: [], 3: []}
        for source, target in self.sample_rows(self.help_pairs)[: self.options.size // 2]:
            spans = [span for span in tags.find_word_spans(target) if span[1] - span[0] >= 6]
            for start, end in rng.sample(spans, min(1, len(spans))):
                for letter_count, flags in hits.items():
                    self.engine.complete(Request(TaggedText()), EN_DE, "")  # Reset the cache.
                    prefix = target[: start + letter_count]
                    text = prefix + self.engine.complete(Request(TaggedText.of(source)), EN_DE, prefix)
                    flags.append(text[:end] == target[:end] and not text[end : end + 1].isalpha())
        print_row(
            "Word completed rightly after three letters",
            format_percentage(hits[3]),
            f"{format_percentage(hits[0])} after none",
        )

    def measure_confidence(self):
        rows = self.sample_rows(self.help_pairs)
        requests = [Request(TaggedText.of(source)) for source, _ in rows]
        absence_flags = {True: [], False: []}
        for request, output, (_, target) in zip(requests, self.translate(requests), rows, strict=True):
            low_confidence_spans = self.engine.find_low_confidence_spans(request, output, EN_DE)
            reference = {target[start:end] for start, end in tags.find_word_spans(target)}
            for start, end in tags.find_word_spans(output.plain):
                if output.plain[start].isalpha():
                    absence_flags[(start, end) in low_confidence_spans].append(output.plain[start:end] not in reference)
        print_row(
            "Low-confidence words not in the reference",
            format_percentage(absence_flags[True]),
            f"{format_percentage(absence_flags[False])} others",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", help="en-de.tsv.xz: package, source and target per line")
    parser.add_argument("--help-directory", help="LibreOffice's help, with en-US and de in it")
    parser.add_argument("--model", default="t5-small", help="an installed model")
    parser.add_argument("--size", type=int, default=150)
    parser.add_argument("--tuning", action="store_true", help="use the tuning half")
    parser.add_argument("--only", nargs="+", choices=MEASUREMENTS, default=MEASUREMENTS)
    options = parser.parse_args()
    benchmark = QualityBenchmark(options)
    print_header()
    for measurement in options.only:
        getattr(benchmark, f"measure_{measurement}")()


if __name__ == "__main__":
    main()
