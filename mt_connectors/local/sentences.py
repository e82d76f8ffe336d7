"""Splitting a segment into sentences that a model translates one at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

import regex

from mt_connectors.tags import SPACED_LETTER, Span
from tm.text.tagged import Code, CodeKind, Part, TaggedText

# Returns the spans of a text's sentences, given its language.
type SentenceSplitter = Callable[[TaggedText, str], Sequence[Span]]

_MAX_LENGTH = 400  # By `measure_length`. Models drop clauses from longer sentences.
_PAIRED_MARK, _STANDALONE_MARK = "\ue000", "\ufffc"

# A tab, a line break or a standalone code ends a sentence unless the text goes on in lower case.
_BREAK = regex.compile(rf"\t|[\n\r\u2028](?!{_PAIRED_MARK}*\p{{Ll}})|\p{{Ll}}{_STANDALONE_MARK}+(?=\p{{Lu}})")
_WRAP = regex.compile(rf"(?<! ) *+[\n\r\u2028]\s*|(?<={SPACED_LETTER}){_STANDALONE_MARK}(?=\p{{Ll}})", regex.V1)
_WORD_LIKE_CODES = regex.compile(
    rf"(?<=^|[\s\p{{Ps}}\p{{Pi}}\"'„]|[\w--{SPACED_LETTER}]){_STANDALONE_MARK}++(?!{SPACED_LETTER})", regex.V1
)
_WIDE_CHARACTER = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
# Patterns at which a sentence may be split, the least harmful first.
STOP, CLAUSE, COMMA, ANYWHERE = (
    regex.compile(pattern)
    for pattern in (r"[.!?]\W{0,3}\s|[。！？]", r"[;:]\s|\s[–—-]\s|[；：]", r",\s|[，、]", r"\s|\X{40}")
)


def measure_length(text: str) -> int:
    """Return a length that is about the same for a sentence in any script."""
    return len(text) + 2 * len(_WIDE_CHARACTER.findall(text))


def split_sentences(text: TaggedText, language: str, split: SentenceSplitter) -> list[TaggedText]:
    """Split `text` into sentences that keep their white space and concatenate to `text`."""
    split_offsets = {start for start, _ in split(text, language)[1:]}
    split_offsets.update(match.end() for match in _BREAK.finditer(_mask_codes(text)))
    items = list(text)
    pieces = (items[start:end] for start, end in pairwise([0, *sorted(split_offsets), len(items)]))
    return [*_split_long_sentence(TaggedText.from_parts(piece)) for piece in pieces if piece]


def split_in_half(text: TaggedText, patterns: Iterable[regex.Pattern[str]]) -> list[TaggedText]:
    """Split `text` near its middle by the first of `patterns` that matches inside, if any."""
    masked = text.mask_codes().rstrip()
    for pattern in patterns:
        offsets = [m.end() for m in pattern.finditer(masked) if 3 < m.end() < len(masked) - 3]
        if offsets:
            split_offset = min(offsets, key=lambda offset: abs(2 * offset - len(masked)))
            return [text[:split_offset], text[split_offset:]]
    return [text]


def join_sentences(translations: Iterable[TaggedText]) -> TaggedText:
    """Join translated sentences with the spacing that their script requires."""
    parts: list[Part] = []
    for text in translations:
        last = parts[-1] if parts and isinstance(parts[-1], str) else ""
        if last.endswith((".", "!", "?", ",", ";", ":")) and text.plain[:1].isalnum():
            parts.append(" ")
        elif last.endswith(("。 ", "！ ", "？ ")):
            parts[-1] = last[:-1]
        parts += text.parts
    return TaggedText.from_parts(parts)


class Sentence:
    """A sentence without the codes and breaks that the model must not see, and their restoration."""

    def __init__(self, text: TaggedText) -> None:
        self.text = text
        masked = text.mask_codes()
        start = len(masked) - len(masked.lstrip())
        end = max(start, len(masked.rstrip()))
        self._outer_spaces = masked[:start], masked[end:]
        self._line_wraps: dict[Code, Part] = {}
        self.tagged = TaggedText.from_parts(self._replace_line_wraps(text[start:end]))
        # Codes that stand for words pass through the model. The rest are placed by alignment.
        items = [item for item in self.tagged if _is_unpaired(item)]
        skeleton = _mask_codes(TaggedText.from_parts(items))
        word_code_indexes = {*range(*match.span()) for match in _WORD_LIKE_CODES.finditer(skeleton)}
        model_items = (item for n, item in enumerate(items) if isinstance(item, str) or n in word_code_indexes)
        self.model_text = TaggedText.from_parts(model_items)

    def _replace_line_wraps(self, text: TaggedText) -> Iterator[Part]:
        """Replace each break inside the sentence with a space and a marker code."""
        items, offset = list(text), 0
        for match in _WRAP.finditer(_mask_codes(text)):
            first = items[match.start()]
            marker = Code(CodeKind.STANDALONE, -1 - len(self._line_wraps))
            self._line_wraps[marker] = first if isinstance(first, Code) else match[0]
            yield from (*items[offset : match.start()], " ", marker)
            offset = match.end()
        yield from items[offset:]

    def restore_whitespace(self, translation: TaggedText) -> TaggedText:
        """Restore the breaks and outer spaces in `translation`, which has the codes of `tagged`."""
        parts: list[Part] = [self._outer_spaces[0]]
        for part in translation.parts:
            if isinstance(part, Code) and part in self._line_wraps:
                if len(parts) > 1 and isinstance(parts[-1], str):
                    parts[-1] = parts[-1].removesuffix(" ")
                part = self._line_wraps[part]
            parts.append(part)
        return TaggedText.from_parts([*parts, self._outer_spaces[1]])


def _is_unpaired(item: Part) -> bool:
    return isinstance(item, str) or item.kind is CodeKind.STANDALONE


def _mask_codes(text: TaggedText) -> str:
    return "".join(
        part if isinstance(part, str) else _STANDALONE_MARK if _is_unpaired(part) else _PAIRED_MARK
        for part in text.parts
    )


def _split_long_sentence(text: TaggedText) -> list[TaggedText]:
    if measure_length(text.plain.strip()) <= _MAX_LENGTH:
        return [text]
    pieces = split_in_half(text, (STOP, CLAUSE, COMMA, ANYWHERE))
    return pieces if len(pieces) == 1 else [*_split_long_sentence(piece) for piece in pieces]
