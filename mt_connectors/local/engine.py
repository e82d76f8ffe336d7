"""The neural engine: wraps a model so that it respects tags, terms, numbers and matches."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from rapidfuzz import fuzz

from mt_connectors import tags
from mt_connectors.local import sentences as splitting
from mt_connectors.local.decoder import Decoder
from mt_connectors.local.masking import MaskedInput, PlaceholderMasker, ProtectedSpan
from mt_connectors.local.model_store import Model
from mt_connectors.local.sentences import Sentence, SentenceSplitter, measure_length
from mt_connectors.local.vocabulary import UNKNOWN
from mt_connectors.protocol import Continuation, EngineError, Example, Failure, Output, Request, TermHint
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

_LOW_CONFIDENCE_THRESHOLD = math.log(0.25)  # A word's log probability below which it is marked.
_MIN_EXAMPLE_SIMILARITY = 50  # Below this, a sentence of the match is not used as context.
_MIN_LENGTH_RATIO = 0.7  # Of the output length that the match predicts.
_RATIO_PRIOR = 15  # Characters added to both sides of an example, since a short one has an erratic ratio.
_END_PUNCTUATION = ".!?:;… 。"


@dataclass(slots=True)
class _SentenceJob:
    """The translation state of one sentence."""

    sentence: Sentence
    terms: Sequence[TermHint]
    masker: PlaceholderMasker
    example: Example | None = None
    draft: TaggedText | None = None
    missing_spans: list[ProtectedSpan] = field(default_factory=list)
    is_malformed: bool = False
    is_greedy: bool = False  # Decode with the example in half the time, without a beam.

    @property
    def lacks_terms(self) -> bool:
        return any(term in self.missing_spans for term in self.masker.terms)


class NeuralEngine:
    def __init__(self, model: Model, split: SentenceSplitter, decoder: Decoder | None = None) -> None:
        self._model, self._split = model, split
        with self._convert_model_errors():
            self._decoder = decoder or Decoder(model)
        self._last_completion: tuple[object, str] = (None, "")

    def close(self) -> None:
        self._decoder.close()

    def translate(self, requests: Sequence[Request], languages: LanguagePair) -> list[Output | None]:
        return self._translate_requests(requests, languages, is_trial=False)

    def try_examples(self, requests: Sequence[Request], languages: LanguagePair) -> list[Output | None]:
        """Like `translate`, but use each example however little it resembles the source, and decode greedily."""
        return self._translate_requests(requests, languages, is_trial=True)

    def _translate_requests(
        self, requests: Sequence[Request], languages: LanguagePair, is_trial: bool
    ) -> list[Output | None]:
        route = self._get_route(languages)
        job_groups = [list(self._iter_jobs(request, languages, is_trial)) for request in requests]
        with self._convert_model_errors():
            translations = iter(self._translate_jobs([*jobs for jobs in job_groups], route))
        targets = [
            splitting.join_sentences([job.masker.localise_numbers(next(translations), languages) for job in jobs])
            for jobs in job_groups
        ]
        return [
            Output(tags.repair_tags(request.source, target), any(job.example for job in jobs))
            if request.source.mask_codes().strip()
            else None
            for request, jobs, target in zip(requests, job_groups, targets, strict=True)
        ]

    def place_tags(self, source: TaggedText, target: TaggedText, languages: LanguagePair) -> TaggedText:
        """Return `target` with the missing codes of `source` inserted and its text unchanged."""
        masker = self._build_masker(TaggedText.of(source.plain), ())
        with self._convert_model_errors():
            return self._insert_tags([(source, target, masker)], self._get_route(languages))[0]

    def find_low_confidence_spans(
        self, request: Request, target: TaggedText, languages: LanguagePair
    ) -> tuple[tags.Span, ...]:
        """Return the spans of low-probability words, except terms and words copied from the source."""
        source, text = request.source.plain, target.plain
        with self._convert_model_errors():
            scores = self._decoder.score_pieces(source, text, self._get_route(languages))
        known_text = " ".join([source, *(term.target for term in request.terms)])
        known_words = {known_text[start:end] for start, end in tags.find_word_spans(known_text)}
        offsets = [offset for offset, item in enumerate(target) if isinstance(item, str)]
        return tuple(
            (offsets[start], offsets[end - 1] + 1)
            for start, end in tags.find_word_spans(text)
            if text[start].isalpha()
            and text[start:end] not in known_words
            and sum(score for span, score in scores if start <= span[0] < end) < _LOW_CONFIDENCE_THRESHOLD
        )

    def list_continuations(self, request: Request, languages: LanguagePair, prefix: str) -> list[Continuation]:
        """Return the likeliest continuations of `prefix`, which ends with a whole word, in its last sentence."""
        masker, start = self._find_current_sentence(request, languages, f"{prefix} ")
        if masker is None or not masker.has_words:
            return []
        attempt = MaskedInput(masker)
        start = attempt.mask_text(start.strip())
        source, context = _prepend_example(request.example, attempt) if request.example else (attempt.input, "")
        with self._convert_model_errors():
            outputs = self._decoder.list_continuations(source, f"{context} {start}".strip(), self._get_route(languages))
        continuations = []
        for output, score in outputs:
            text = masker.localise_numbers(attempt.unmask_output(output), languages).plain
            continuations.append(Continuation(text if prefix else text.lstrip(), score))
        return continuations

    def complete(self, request: Request, languages: LanguagePair, prefix: str) -> str:
        """Return the continuation of `prefix`, up to the end of its sentence."""
        key = request.source, request.terms, languages
        last_key, last_text = self._last_completion
        if key == last_key and last_text.startswith(prefix) and len(last_text) > len(prefix):
            return last_text[len(prefix) :]
        masker, start = self._find_current_sentence(request, languages, prefix)
        if masker is None:
            return ""
        if masker.has_words:
            attempt = MaskedInput(masker)
            with self._convert_model_errors():
                route = self._get_route(languages)
                rest = self._decoder.complete(attempt.input, attempt.mask_text(start), route)
            completion = attempt.unmask_output(rest if start else rest.lstrip())
            rest = masker.localise_numbers(completion, languages).plain
        else:
            translation = masker.localise_numbers(masker.translate_without_model(), languages).plain
            rest = translation[len(start) :] if translation.startswith(start) else ""
        self._last_completion = key, prefix + rest
        return rest

    def _find_current_sentence(
        self, request: Request, languages: LanguagePair, prefix: str
    ) -> tuple[PlaceholderMasker | None, str]:
        """Return the masker of the source sentence in whose translation `prefix` ends, and that part of `prefix`."""
        sources = self._split_plain_text(request.source.mask_codes(" "), languages.source)
        # Appending a capital letter makes the splitter reveal whether the last sentence ended.
        probe = "Xx" if prefix[-1:].isspace() or prefix.endswith(("。", "！", "？")) else ""
        targets = self._split_plain_text(prefix + probe, languages.target) or [""]
        if not sources:
            return None, ""
        index = min(len(targets), len(sources)) - 1
        masker = self._build_masker(TaggedText.of(sources[index].strip()), request.terms)
        return masker, "".join(targets[index:]).removesuffix(probe).lstrip()

    def _split_plain_text(self, text: str, language: str) -> list[str]:
        sentences: list[str] = []
        for piece in splitting.split_sentences(TaggedText.of(text), language, self._split):
            if sentences and not piece.plain.strip():
                sentences[-1] += piece.plain
            else:
                sentences.append(piece.plain)
        return sentences

    def _get_route(self, languages: LanguagePair) -> LanguagePair:
        route = self._model.find_route(languages)
        if route is None:
            message = f"{self._model.name} translates {self._model.languages}, not {languages}."
            raise EngineError(Failure.LANGUAGE, message)
        return route

    @contextmanager
    def _convert_model_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, RuntimeError, ValueError, MemoryError) as error:
            message = f"The model {self._model.name} cannot be run ({error}); install it again."
            raise EngineError(Failure.MODEL, message) from error

    def _build_masker(self, model_text: TaggedText, terms: Sequence[TermHint]) -> PlaceholderMasker:
        return PlaceholderMasker(model_text, terms, self._decoder.source.supports_character)

    def _build_job(self, text: TaggedText, terms: Sequence[TermHint]) -> _SentenceJob:
        sentence = Sentence(text)
        return _SentenceJob(sentence, terms, self._build_masker(sentence.model_text, terms))

    def _iter_jobs(self, request: Request, languages: LanguagePair, is_trial: bool) -> Iterator[_SentenceJob]:
        examples = self._split_example(request.example, languages) if request.example else []
        for text in splitting.split_sentences(request.source, languages.source, self._split):
            job = self._build_job(text, request.terms)
            if not job.masker.has_words:
                job.draft = job.masker.translate_without_model()
            elif examples:
                similarities = [fuzz.ratio(text.plain, example.source) for example in examples]
                if is_trial or max(similarities) >= _MIN_EXAMPLE_SIMILARITY:
                    job.is_greedy = is_trial
                    job.example = examples[similarities.index(max(similarities))]
            yield job

    def _split_example(self, example: Example, languages: LanguagePair) -> list[Example]:
        """Split `example` into sentence pairs if both sides have equally many sentences."""
        sources = self._split_plain_text(example.source, languages.source)
        targets = self._split_plain_text(example.target, languages.target)
        if len(sources) == len(targets):
            return list(map(Example, sources, targets, strict=False))
        return [example] if len(sources) == 1 and 0 < len(targets) < 4 else []

    def _translate_jobs(self, jobs: Sequence[_SentenceJob], route: LanguagePair) -> list[TaggedText]:
        example_jobs = [job for job in jobs if job.example]
        self._draft_with_example(example_jobs, route, _build_plain_attempt)
        self._draft_with_example([job for job in example_jobs if job.lacks_terms], route, _build_term_attempt)
        for job in example_jobs:
            job.example = job.example if job.draft else None
        self._draft_jobs([job for job in jobs if job.draft is None], route, _build_plain_attempt)
        self._draft_with_terms([job for job in jobs if job.lacks_terms], route)
        self._draft_jobs([job for job in jobs if job.lacks_terms], route, _build_term_attempt)
        halves_by_index = {n: pieces for n, job in enumerate(jobs) if len(pieces := _split_if_truncated(job)) > 1}
        unsplit_jobs = [job for n, job in enumerate(jobs) if n not in halves_by_index]
        self._draft_jobs(
            [job for job in unsplit_jobs if job.missing_spans or job.is_malformed],
            route,
            _build_masked_attempt,
            strict=True,
        )
        cases = [(job.sentence.tagged, self._insert_missing_spans(job, route), job.masker) for job in unsplit_jobs]
        tagged_targets = iter(self._insert_tags(cases, route))
        return [
            splitting.join_sentences(
                self._translate_jobs([self._build_job(half, job.terms) for half in halves_by_index[n]], route)
            )
            if n in halves_by_index
            else job.sentence.restore_whitespace(next(tagged_targets))
            for n, job in enumerate(jobs)
        ]

    def _draft_with_example(
        self, jobs: Sequence[_SentenceJob], route: LanguagePair, build_attempt: Callable[[_SentenceJob], MaskedInput]
    ) -> None:
        """Translate "match; sentence" with the match's target as prefix, and keep the rest.

        A model stops at a full stop, but continues after a semicolon with the match's wording.
        """
        attempts = list(map(build_attempt, jobs))
        examples = [job.example for job in jobs if job.example]
        inputs = list(map(_prepend_example, examples, attempts, strict=False))
        outputs = self._decoder.translate(inputs, route, is_greedy=all(job.is_greedy for job in jobs))
        for job, example, attempt, output in zip(jobs, examples, attempts, outputs, strict=True):
            if attempt.input[:1].isupper():
                output = output[:1].upper() + output[1:]
            draft, job.missing_spans = attempt.parse_output(output, route.target)
            # The model tends to omit words that already occur in the match.
            ratio = (measure_length(example.target) + _RATIO_PRIOR) / (measure_length(example.source) + _RATIO_PRIOR)
            expected_length = measure_length(attempt.input) * ratio
            is_complete = measure_length(output) > _MIN_LENGTH_RATIO * expected_length and not _is_malformed(
                attempt, output
            )
            if is_complete and not job.missing_spans and output.count(";") <= attempt.input.count(";"):
                job.draft = draft

    def _draft_with_terms(self, jobs: Sequence[_SentenceJob], route: LanguagePair) -> None:
        """Give the terms as context, which unlike a substitution lets the model inflect them."""
        trials = [replace(job, example=_build_term_example(job), draft=None) for job in jobs]
        self._draft_with_example(trials, route, _build_plain_attempt)
        for job, trial in zip(jobs, trials, strict=True):
            if trial.draft and not _split_if_truncated(replace(trial, example=None)):
                job.draft, job.missing_spans, job.is_malformed = trial.draft, [], False

    def _draft_jobs(
        self,
        jobs: Sequence[_SentenceJob],
        route: LanguagePair,
        build_attempt: Callable[[_SentenceJob], MaskedInput],
        strict: bool = False,
    ) -> None:
        """Translate `jobs`. A new draft replaces an earlier one only if it has fewer defects."""
        attempts = list(map(build_attempt, jobs))
        outputs = self._decoder.translate([(attempt.input, "") for attempt in attempts], route, strict)
        for job, attempt, output in zip(jobs, attempts, outputs, strict=True):
            draft, missing_spans = attempt.parse_output(" ".join(output.replace(UNKNOWN, "").split()), route.target)
            is_malformed = _is_malformed(attempt, output)
            if job.draft is None or (is_malformed, len(missing_spans)) < (job.is_malformed, len(job.missing_spans)):
                job.draft, job.missing_spans, job.is_malformed = draft, missing_spans, is_malformed

    def _insert_missing_spans(self, job: _SentenceJob, route: LanguagePair) -> TaggedText:
        """Return the draft with each dropped span inserted at its aligned offset."""
        if not job.draft:
            return job.masker.translate_without_model()
        draft = job.draft
        if job.missing_spans:
            text = draft.mask_codes()
            (locate,) = self._decoder.align([(job.masker.text, text)], route)
            insertions = [(locate((span.start, span.end), [(0, len(text))])[0], span) for span in job.missing_spans]
            for offset, span in sorted(insertions, key=lambda item: (-item[0], -item[1].start)):
                before = " " * text[offset - 1 : offset].isalnum()
                after = " " * draft.mask_codes("x")[offset : offset + 1].isalnum()
                draft = draft[:offset] + TaggedText.of(before, *span.target.parts, after) + draft[offset:]
        return draft

    def _insert_tags(
        self, cases: Sequence[tuple[TaggedText, TaggedText, PlaceholderMasker]], route: LanguagePair
    ) -> list[TaggedText]:
        """Insert tags. A first pass collects the cases to align, so that they share batches."""
        pairs: list[tuple[str, str]] = []

        def collect_pair(source: str, target: str) -> tags.Locate:
            pairs.append((source, target))
            return tags.align_proportionally(source, target)

        def get_locator(masker: PlaceholderMasker, source: str, target: str) -> tags.Locate:
            return masker.wrap_locator(source, target, locators[source, target])

        targets = [tags.repair_tags(source, target, collect_pair) for source, target, _ in cases]
        if not pairs:
            return targets
        locators = dict(zip(pairs, self._decoder.align(pairs, route), strict=True))
        return [tags.repair_tags(s, t, partial(get_locator, masker)) for s, t, masker in cases]


def _prepend_example(example: Example, attempt: MaskedInput) -> tuple[str, str]:
    source, target = (attempt.mask_text(t).rstrip(_END_PUNCTUATION) for t in (example.source, example.target))
    return f"{source}; {attempt.input}", f"{target};"


def _build_term_example(job: _SentenceJob) -> Example:
    pairs = {job.masker.text[term.start : term.end]: term.target.plain for term in job.masker.terms}
    return Example(", ".join(pairs), ", ".join(pairs.values()))


def _is_malformed(attempt: MaskedInput, output: str) -> bool:
    return UNKNOWN in output or not 0 < measure_length(output) <= 2 * measure_length(attempt.input) + 20


def _split_if_truncated(job: _SentenceJob) -> list[TaggedText]:
    """Split the sentence in two if its draft is so short that the model dropped a part."""
    length_ratio = measure_length(job.draft.mask_codes()) / measure_length(job.masker.text) if job.draft else 1
    limits = ((splitting.STOP, 0.85), (splitting.CLAUSE, 0.75), (splitting.COMMA, 0.55))
    patterns = [pattern for pattern, min_ratio in limits if length_ratio < min_ratio and not job.example]
    return splitting.split_in_half(job.sentence.text, patterns) if job.masker.has_words else []


def _build_plain_attempt(job: _SentenceJob) -> MaskedInput:
    """Leave the terms to the model, which also inflects those that it knows."""
    return MaskedInput(job.masker, untranslated_terms=job.masker.terms)


def _build_term_attempt(job: _SentenceJob) -> MaskedInput:
    """Substitute the target of each missing term in the source."""
    present_terms = [term for term in job.masker.terms if term not in job.missing_spans]
    return MaskedInput(job.masker, untranslated_terms=present_terms)


def _build_masked_attempt(job: _SentenceJob) -> MaskedInput:
    return MaskedInput(job.masker, job.missing_spans, "Q")
