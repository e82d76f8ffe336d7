"""Verifying an exported file by reading it back and comparing its passages with the project."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from app.formats.base import NESTED_KEY_SEPARATOR, Format, Passage, Translation
from tm.errors import InputError
from tm.records.segment import Segment
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText


def verify_written_file(
    original: bytes,
    data: bytes,
    format: Format,
    languages: LanguagePair,
    segments: Sequence[Segment],
    new_targets: Mapping[str, Translation],
) -> None:
    """Parse `data` and raise InputError if a passage differs from its text in `new_targets`, or else in `segments`."""
    unchanged_segments = [segment for segment in segments if segment.anchor.key not in new_targets]
    expected = {key: translation.target for key, translation in new_targets.items()}
    for segment in unchanged_segments:
        anchor = segment.anchor
        piece = segment.imported if format.bilingual else anchor.lead + segment.source + anchor.trail
        expected[anchor.key] = expected[anchor.key] + piece if anchor.key in expected else piece
    passages = format.read_written(original, data, languages, new_targets)
    if format.bilingual:
        # Where a source copy was cut into sentences, the file still has the copy.
        copy_keys = {segment.anchor.key for segment in unchanged_segments if segment.anchor.offset}
        text = _find_missing_target(passages, expected, copy_keys)
    else:
        text = _find_missing_source(passages, expected)
    if text is not None:
        raise InputError(f"the written file did not read back as “{text.plain[:60]}”, so it was not kept")


def _find_missing_target(
    passages: Iterable[Passage], expected: dict[str, TaggedText], copy_keys: set[str]
) -> TaggedText | None:
    """Return a text in `expected` that is not the target of its passage. This empties `expected`."""
    for passage in passages:
        text, target = expected.pop(passage.key, None), passage.target
        if text is None or target.parts == text.parts or target.mask_codes() == text.mask_codes():
            continue
        # An XLIFF tag and its `sub` text are written together, so translating one copies the other's source.
        if passage.key not in copy_keys and (text or target != passage.source):
            return text
    return next(iter(expected.values()), None)


def _find_missing_source(passages: Iterable[Passage], expected: dict[str, TaggedText]) -> TaggedText | None:
    """Return a text in `expected` that is not the source of its passage. This empties `expected`."""
    nested_counts: Counter[tuple[str, str]] = Counter()
    for passage in passages:
        if NESTED_KEY_SEPARATOR in passage.key:
            nested_counts[_get_nested_identity(passage.key, passage.source)] += 1
        elif (text := expected.pop(passage.key, None)) is not None and not _has_same_text(passage.source, text):
            return text
    for key, text in expected.items():
        if NESTED_KEY_SEPARATOR in key:
            nested_counts[identity := _get_nested_identity(key, text)] -= 1
            if nested_counts[identity] < 0:
                return text
        elif _strip_whitespace(text):
            return text
    return None


def _has_same_text(first: TaggedText, second: TaggedText) -> bool:
    return first.plain == second.plain or _strip_whitespace(first) == _strip_whitespace(second)


def _get_nested_identity(key: str, text: TaggedText) -> tuple[str, str]:
    return key.partition(NESTED_KEY_SEPARATOR)[0], _strip_whitespace(text)


def _strip_whitespace(text: TaggedText) -> str:
    """Return the text without spaces and optional break characters, which a reader may leave out."""
    return "".join(text.plain.replace("\xad", "").replace("\u200b", "").replace("\ufeff", "").split())
