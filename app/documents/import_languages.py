"""The languages of imported documents that do not name their own."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from app.formats.base import Format
from app.formats.registry import FORMATS
from tm.errors import LanguagesNeededError
from tm.text.languages import LanguagePair
lazy from app.formats.segmenter import read_segments

NO_LANGUAGES = LanguagePair("", "")


def merge_languages(*pairs: LanguagePair) -> LanguagePair:
    """Return the first non-empty source and the first non-empty target in `pairs`."""
    return LanguagePair(
        next((p.source for p in pairs if p.source), ""), next((p.target for p in pairs if p.target), "")
    )


def get_common_languages(pairs: Sequence[LanguagePair]) -> LanguagePair:
    """Return the source and the target that all of `pairs` share. A side on which they differ is empty."""
    sources, targets = {pair.source for pair in pairs}, {pair.target for pair in pairs}
    return LanguagePair(sources.pop() if len(sources) == 1 else "", targets.pop() if len(targets) == 1 else "")


def complete_languages(data: bytes, format: Format, requested: LanguagePair, defaults: LanguagePair) -> LanguagePair:
    """Fill the empty sides of `requested` from `defaults`, except those that a bilingual file names itself."""
    merged = merge_languages(requested, defaults)
    if format.bilingual and merged != requested:
        for candidate in dict.fromkeys(
            (requested, LanguagePair(requested.source, merged.target), LanguagePair(merged.source, requested.target))
        ):
            with suppress(LanguagesNeededError):
                next(read_segments(data, format, candidate, 0, None), None)
                return candidate
    return merged


def is_monolingual_path(path: Path) -> bool:
    """Return whether the suffix of `path` belongs to monolingual formats only."""
    formats = [format for format in FORMATS if path.suffix.lower() in format.suffixes]
    return bool(formats) and not any(format.bilingual for format in formats)
