"""Preserving terms, numbers, placeholders and unknown characters through a model.

Text that the model would corrupt is replaced by a mask token such as "X1", which models copy. Terms
and numbers are first sent unmasked, since that gives better grammar around them.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import count

import regex

from mt_connectors.protocol import TermHint
from mt_connectors.tags import SPACED_LETTER, Locate, Span, clip_span
from tm.text.languages import LanguagePair
from tm.text.numbers import map_separators
from tm.text.tagged import Part, TaggedText
from tm.text.tokens import AMOUNT_LIKE, LABEL_WORD, NUMBER, PLACEHOLDER, VERSION_LIKE, extract_words, stem_word

_OPAQUE = regex.compile(
    rf"(?:{PLACEHOLDER.pattern}|%%|%[<>]|\ufffc|\\[nt]"
    r"|(?:https?://|ftp://|www\.)[!-~]*[\w/]|(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+"
    r"|</?[a-zA-Z][\w:-]*(?: [\w:-]+=(?:\"[^\"<]*\"|'[^'<]*'))* ?/?>|&#?\w{2,8};"
    r"|\$\(\w+\)|\$[A-Za-z_]\w*\$?)+",
    regex.V1,
)
# A capitalised word with one underscore is not an identifier: that marks its access key.
_IDENTIFIER = regex.compile(
    r"(?<![\w-])(?:--[a-z][a-z\d-]+|(?![A-Z][a-z]*_[a-z]+\b)[A-Za-z\d]+(?:_[A-Za-z\d]+)+(?!\w))"
)
_NUMERIC_TOKEN = regex.compile(
    rf"(?<![\p{{Latin}}\d])(?!\d+(?:st|nd|rd|th)\b)\p{{Latin}}*+"
    rf"{NUMBER.pattern}(?:[:/-]?{NUMBER.pattern}|\p{{Latin}})*"
)
# Matches at a number that follows a label or a name, as in "Ubuntu 22.04", or that starts a heading.
_IDENTIFIER_NUMBER = regex.compile(rf"(?<=(?:{LABEL_WORD}|\p{{Lu}}\w{{0,30}})s?\.?\s?)|(?<!\w\W*)[\d.]++\s+\p{{Lu}}")
# Matches at the start of a number that a currency sign or a unit shows to be an amount. "A" may be an article.
_AMOUNT_WITH_UNIT = regex.compile(
    r"(?<=(?:\p{Sc}|\b(?:USD|EUR|GBP|CHF))\s?)\d"
    r"|(?<![\w.])[\d.]++(?:(?:\s?[-–x×]\s?| to )[\d.]++){0,2}[\s-]?(?:[%‰°\p{Sc}]"
    r"|(?:[kKMGTcmµμn]?(?:[mglLsVW]|Hz|Pa|Nm|[WA]h)|[kKMGT]i?B|mA|A(?! \p{L})|h|min|bar|dB|ft|lbs?|oz|psi|inch(?:es)?"
    r"|(?:second|minute|hour|day|week|month|year|degree|mile|(?:milli|centi|kilo)?(?:gram|(?:met|lit)(?:re|er)))s?"
    r"|percent|[mb]illion|times|USD|EUR|GBP|CHF)(?!\p{L}))"
)
_HOMOGLYPHS = {"X": "XХΧ", "Q": "Q"}
_LETTER = regex.compile(SPACED_LETTER, regex.V1)
_WORD_OR_GRAPHEME = regex.compile(rf"{SPACED_LETTER}+|\X", regex.V1)
_WORD_START, _WORD_END = rf"(?<!{SPACED_LETTER})", rf"(?!{SPACED_LETTER})"


class SpanKind(Enum):
    OPAQUE = auto()  # Always masked.
    VERBATIM = auto()  # Must appear unchanged in the output.
    TERM = auto()  # May be inflected or part of a compound in the output.
    NUMBER = auto()


@dataclass(frozen=True, slots=True)
class ProtectedSpan:
    """A span of the sentence, and the text that the translation must contain for it."""

    start: int
    end: int
    kind: SpanKind
    target: TaggedText


class PlaceholderMasker:
    """Finds the protected spans of one sentence, whose only codes stand for words."""

    def __init__(self, sentence: TaggedText, terms: Sequence[TermHint], is_supported: Callable[[str], bool]) -> None:
        self.text = sentence.mask_codes()
        characters = set(self.text).union(*(t.target + t.target[:1].upper() for t in terms))
        unsupported_characters = {character for character in characters if not is_supported(character)}
        coverage = bytearray(len(self.text))
        self.spans: list[ProtectedSpan] = []
        for span in self._iter_candidates(sentence, terms, unsupported_characters):
            if not any(coverage[span.start : span.end]):
                coverage[span.start : span.end] = b"\1" * (span.end - span.start)
                self.spans.append(span)
        self.spans.sort(key=lambda span: span.start)
        self.terms = [span for span in self.spans if span.kind is SpanKind.TERM]
        self.has_words = any(character.isalpha() and not coverage[n] for n, character in enumerate(self.text))

    def _iter_candidates(
        self, sentence: TaggedText, terms: Sequence[TermHint], unsupported_characters: set[str]
    ) -> Iterator[ProtectedSpan]:
        """Yield candidate spans in order of precedence: the earlier of two that overlap wins."""
        items = list(sentence)

        def build_span(match: regex.Match[str], kind: SpanKind) -> ProtectedSpan:
            kind = kind if unsupported_characters.isdisjoint(match[0]) else SpanKind.OPAQUE
            return ProtectedSpan(*match.span(), kind, TaggedText.from_parts(items[match.start() : match.end()]))

        yield from (build_span(match, SpanKind.OPAQUE) for match in _OPAQUE.finditer(self.text))
        for term in sorted(terms, key=lambda term: -len(term.source)):
            kind = SpanKind.VERBATIM if term.source == term.target else SpanKind.TERM
            for match in _compile_whole_word(term.source).finditer(self.text) if term.source and term.target else ():
                target = term.target
                needs_capital = match.start() == 0 and match[0][0].isupper() and target.islower()
                if needs_capital and target != term.source:
                    target = target[0].upper() + target[1:]
                term_kind = kind if unsupported_characters.isdisjoint(target) else SpanKind.OPAQUE
                yield ProtectedSpan(*match.span(), term_kind, TaggedText.of(target))
        yield from (build_span(match, SpanKind.VERBATIM) for match in _IDENTIFIER.finditer(self.text))
        if unsupported_characters:
            unsupported_matches = [
                m for m in _WORD_OR_GRAPHEME.finditer(self.text) if not unsupported_characters.isdisjoint(m[0])
            ]
            yield from (build_span(match, SpanKind.OPAQUE) for match in unsupported_matches)
        yield from (build_span(match, SpanKind.NUMBER) for match in _NUMERIC_TOKEN.finditer(self.text))

    def translate_without_model(self) -> TaggedText:
        """Return the translation of a sentence that has no words outside its protected spans."""
        return TaggedText.from_parts(self.replace_spans(lambda span: span.target.parts))

    def localise_numbers(self, target: TaggedText, languages: LanguagePair) -> TaggedText:
        """Rewrite the source's numbers in `target` with the target language's separators.

        A number that also occurs inside a term, identifier or address is not rewritten.
        """
        localised: dict[str, str] = {}
        protected: set[str] = set()
        for span in self.spans:
            for match in NUMBER.finditer(span.target.plain):
                number = match[0]
                if span.kind is not SpanKind.NUMBER or not self._is_amount(number, span.start + match.start()):
                    protected.add(number)
                elif separators := map_separators(number, languages):
                    localised[number] = number.translate(str.maketrans(separators))
        for number in protected:
            localised.pop(number, None)
        return TaggedText.from_parts(
            NUMBER.sub(lambda match: localised.get(match[0], match[0]), part) if isinstance(part, str) else part
            for part in target.parts
        )

    def _is_amount(self, number: str, offset: int) -> bool:
        """Return False if `number`, which is at `offset`, may be a section or version number."""
        if not VERSION_LIKE.fullmatch(number) or _AMOUNT_WITH_UNIT.match(self.text, offset):
            return True
        return bool(AMOUNT_LIKE.fullmatch(number)) and not _IDENTIFIER_NUMBER.match(self.text, offset)

    def wrap_locator(self, source: str, target: str, locate: Locate) -> Locate:
        """Wrap `locate`, so that a tag encloses a protected span's target and never splits it."""
        targets = {self.text[span.start : span.end]: span.target.mask_codes() for span in self.spans}
        target_spans = {
            source_text: [match.span() for match in _compile_whole_word(text).finditer(target)]
            for source_text, text in targets.items()
        }

        def locate_span(span: Span, gaps: Sequence[Span]) -> Span:
            start, end = locate(span, gaps)
            if candidates := target_spans.get(source[span[0] : span[1]]):
                return clip_span(min(candidates, key=lambda candidate: abs(candidate[0] - start)), gaps)
            for low, high in (*candidates for candidates in target_spans.values()):
                start, end = ((low if low < start < high else start), (high if low < end < high else end))
            return clip_span((start, end), gaps)

        return locate_span

    def replace_spans(self, replacement: Callable[[ProtectedSpan], Sequence[Part]]) -> Iterator[Part]:
        offset = 0
        for span in self.spans:
            yield self.text[offset : span.start]
            yield from replacement(span)
            offset = span.end
        yield self.text[offset:]


class MaskedInput:
    """One masking of a sentence: builds the model's input and parses its output."""

    def __init__(
        self,
        masker: PlaceholderMasker,
        masked_spans: Collection[ProtectedSpan] = (),
        letter: str = "X",
        untranslated_terms: Collection[ProtectedSpan] = (),  # Terms that are left to the model.
    ) -> None:
        self._masker, self._untranslated_terms = masker, untranslated_terms
        existing_text = masker.translate_without_model().plain.upper().replace(" ", "")
        masks = (mask for n in count(1) if (mask := f"{letter}{n}") not in existing_text)
        self._masks = {
            span: next(masks) for span in masker.spans if span.kind is SpanKind.OPAQUE or span in masked_spans
        }
        numbers = "|".join(mask[1:] for mask in self._masks.values()) or "(?!)"
        # A model may output the letter in lower case, with a space, or in the target's script.
        loose_pattern = rf"(?<![\p{{Latin}}\p{{Cyrillic}}\p{{Greek}}])(?i:[{_HOMOGLYPHS[letter]}]) ?"
        self._mask_pattern = regex.compile(rf"(?:{letter}|{loose_pattern})({numbers})(?!\d)")
        self._starts = {span.start for span in masker.spans}
        self.input = "".join(map(str, masker.replace_spans(self._render_span)))

    def _render_span(self, span: ProtectedSpan) -> Sequence[str]:
        if span in self._untranslated_terms:
            return [self._masker.text[span.start : span.end]]
        if span not in self._masks:
            return [span.target.plain]
        before, after = self._get_word_adjacency(span)
        return [" " * before, self._masks[span], " " * after]

    def _get_word_adjacency(self, span: ProtectedSpan) -> tuple[bool, bool]:
        """Return whether `span` touches a word on each side, where its mask needs a space."""
        text = self._masker.text
        before = span.start > 0 and bool(_LETTER.match(text, span.start - 1))
        return before, bool(span.end in self._starts or _LETTER.match(text, span.end))

    def mask_text(self, text: str) -> str:
        """Apply the same masks to `text`, which is a match or the translator's typed prefix."""
        for span, mask in self._masks.items():
            if span.target.plain:
                text = _compile_whole_word(span.target.plain).sub(mask, text, count=1)
        return text

    def unmask_output(self, output: str) -> TaggedText:
        """Replace each mask in `output` with its target, and drop repeated masks."""
        pending_spans = {mask[1:]: span for span, mask in self._masks.items()}
        text, *rest = self._mask_pattern.split(output)
        parts: list[Part] = []
        for number, next_text in zip(rest[::2], rest[1::2], strict=True):
            span = pending_spans.pop(number, None)
            before, after = self._get_word_adjacency(span) if span else (True, False)
            parts.append(text.removesuffix(" ") if before else text)
            parts += span.target.parts if span else ()
            text = next_text.removeprefix(" ") if after else next_text
        return TaggedText.from_parts([*parts, text])

    def parse_output(self, output: str, language: str = "") -> tuple[TaggedText, list[ProtectedSpan]]:
        """Return the unmasked translation and the protected spans missing from it. `language` is that of `output`."""
        unmasked_spans = [span for span in self._masker.spans if span not in self._masks]
        output = _restore_number_separators(output, NUMBER.findall(self.input))
        numbers = Counter(NUMBER.findall(self._mask_pattern.sub(" ", output)))
        output_masks = self._mask_pattern.findall(output)
        missing = [span for span, mask in self._masks.items() if mask[1:] not in output_masks]
        counts: Counter[str] = Counter()
        for span in unmasked_spans:
            expected = span.target.plain
            counts[expected] += 1
            if span.kind is SpanKind.NUMBER:
                expected_numbers = Counter(NUMBER.findall(expected))
                is_present = expected_numbers <= numbers
                numbers -= expected_numbers
            elif span.kind is SpanKind.VERBATIM:
                is_present = len(_compile_whole_word(expected).findall(output)) >= counts[expected]
            else:
                source_term = self._masker.text[span.start : span.end]
                is_present = _count_term(output, expected, source_term, language) >= counts[expected]
            missing += [] if is_present else [span]
        return self.unmask_output(output), sorted(missing, key=lambda span: span.start)


def _count_term(text: str, term: str, source_term: str, language: str) -> int:
    """Count `term` in `text`: verbatim, even inside a compound, or else with any of its words inflected.

    An untranslated `source_term` does not count, although it may share the stem of `term`.
    """
    words, term_words, source_words = (list(extract_words(t.casefold(), language)) for t in (text, term, source_term))
    stems, term_stems = ([stem_word(word, language) for word in group] for group in (words, term_words))
    windows = (slice(n, n + len(term_stems)) for n in range(len(stems) if term_stems else 0))
    inflected_count = sum(stems[window] == term_stems and words[window] != source_words for window in windows)
    return max(text.casefold().count(term.casefold()), inflected_count)


def _compile_whole_word(text: str) -> regex.Pattern[str]:
    before = _WORD_START if _LETTER.match(text[0]) else ""
    after = _WORD_END if _LETTER.match(text[-1]) else ""
    return regex.compile(before + regex.escape(text) + after, regex.V1)


def _restore_number_separators(output: str, numbers: Sequence[str]) -> str:
    """Undo the model's separator changes: it cannot distinguish version 1.5 from a decimal."""
    expected, actual = set(numbers), set(NUMBER.findall(output))
    for number in expected - actual:
        groups = regex.findall(r"\d+", number)
        pattern = r"(?<![\d.,])" + r"[.,\s]{0,2}".join(groups) + r"(?![.,]?\d)"
        for match in regex.finditer(pattern, output):
            if match[0] not in expected:
                output = output[: match.start()] + number + output[match.end() :]
                break
    return output
