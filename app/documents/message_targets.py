"""Preparing the targets of software strings for export, so that the program can load them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from app.formats.base import Format, TagError, Translation
from tm.records.segment import Segment
from tm.text.tagged import EMPTY
lazy from tm.text.icu.parser import find_message
lazy from tm.text.icu.validation import find_message_errors


def prepare_targets(
    format: Format, entries: Iterable[tuple[str, Translation, Sequence[Segment]]]
) -> dict[str, Translation]:
    """Return the translations of `entries` by key, repaired as `format` requires.

    Raise TagError if a new target breaks an ICU message.
    """
    translations: dict[str, Translation] = {}
    errors: dict[str, str] = {}
    for key, translation, pieces in entries:
        source, target = pieces[0].source, translation.target
        if format.repair_target and len(pieces) == 1:
            target = format.repair_target(pieces[0].anchor.lead + source + pieces[0].anchor.trail, target)
        arguments = find_message(source) if format.has_messages and len(pieces) == 1 else ()
        if arguments and translation.target not in (EMPTY, pieces[0].imported):
            for error in find_message_errors(arguments, target):
                errors.setdefault(key, f"in the ICU message, {error.cause}")
        translations[key] = translation if target is translation.target else replace(translation, target=target)
    if errors:
        raise TagError.from_failures(errors)
    return translations
