"""Helpers that read and translate a file by format name. Targets use the `{1>…<1}` notation."""

import pytest

from app.formats import catalogues, monolingual
from app.formats.base import TagError, Translation
from tm.records.segment import Status
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

FORMATS = {format_.name: format_ for format_ in (*monolingual.FORMATS, *catalogues.FORMATS)}


def to_bytes(data):
    return data.encode() if isinstance(data, str) else data


def read_passages(name, data, language="de"):
    return list(FORMATS[name].read(to_bytes(data), LanguagePair("en", language)))


def read_sources(name, data, language="de"):
    return [str(passage.source) for passage in read_passages(name, data, language)]


def list_notes(passage):
    return [note.text for note in passage.remarks.notes]


def translate_file(name, data, *targets, language="de", source="en", status=Status.TRANSLATED, comments=()):
    """Return `data` with `targets` written to its passages, in order. None skips a passage."""
    languages = LanguagePair(source, language)
    translations = {
        passage.key: Translation(
            TaggedText.parse(target).copy_codes_from(passage.source), status, languages, comments=comments
        )
        for passage, target in zip(read_passages(name, data, language), targets, strict=False)
        if target is not None
    }
    output = FORMATS[name].write(to_bytes(data), languages, translations)
    return output.decode() if isinstance(data, str) else output


def collect_tag_errors(name, data, *targets):
    with pytest.raises(TagError) as exc_info:
        translate_file(name, data, *targets)
    return [cause for _, cause in exc_info.value.failures]
