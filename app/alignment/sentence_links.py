"""The input and output types of sentence alignment."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tm.errors import CaesuraError
from tm.text.languages import get_primary_language
from tm.text.tagged import Code, Part, TaggedText

MIN_CONFIDENCE = 0.5  # A link with a lower confidence is more probably wrong than right.

_UNSPACED_LANGUAGES = frozenset({"ja", "zh", "yue"})


class UnrelatedDocumentsError(CaesuraError):
    """Two documents are not translations of each other."""


@dataclass(frozen=True, slots=True)
class Sentence:
    text: TaggedText
    paragraph: int = -1  # The index of its passage, or -1 if unknown.
    role: str = ""  # Its passage's structural role, such as "heading"; empty if unknown.
    key: str = ""  # A resource key that is the same in every language; else empty.


@dataclass(frozen=True, slots=True)
class Link:
    """Sentences that translate each other, by 0-based index. An unmatched sentence has one empty side."""

    source_indices: tuple[int, ...]
    target_indices: tuple[int, ...]
    confidence: float = 1.0  # The posterior probability of exactly this link.


@dataclass(frozen=True, slots=True)
class KnownTranslations:
    """Plain (source, target) pairs from translation memories and term bases."""

    units: Sequence[tuple[str, str]] = ()
    terms: Sequence[tuple[str, str]] = ()


NO_KNOWN_TRANSLATIONS = KnownTranslations()


def join_sentences(sentences: Sequence[Sentence], indices: Sequence[int], language: str) -> TaggedText:
    """Return the sentences at `indices` as one text. Codes from different paragraphs get different ids."""
    if len(indices) == 1:
        return sentences[indices[0]].text
    separator = "" if get_primary_language(language) in _UNSPACED_LANGUAGES else " "
    code_ids: dict[tuple[int, int], int] = {}
    parts: list[Part] = []
    for index in indices:
        sentence = sentences[index]
        scope = sentence.paragraph if sentence.paragraph >= 0 else -1 - index
        parts.append(separator if parts else "")
        parts += [
            replace(part, id=code_ids.setdefault((scope, part.id), len(code_ids) + 1))
            if isinstance(part, Code)
            else part
            for part in sentence.text.parts
        ]
    return TaggedText.from_parts(parts)
