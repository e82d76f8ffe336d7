"""The part of a session's name after the participant code: "P4" in "P04_P4"."""

import re
from collections.abc import Iterable, Mapping

from tm.records.project import Document
from tm.records.segment import Segment

# An optional task code, then the text number. Without a code, the session's task supplies it.
SESSION_SUFFIX = re.compile(r"(?P<task_code>[A-Z]{0,3})(?P<text_number>[0-9]{1,9})")
_SESSION_FILE_NAME = re.compile(r"[^_]+_([A-Z]{1,3}[0-9]{1,9})(\.(?i:xml|per))?( \([0-9]+\))?")


def assign_session_suffixes(documents: Mapping[int, Document], segments: Iterable[Segment]) -> dict[int, str]:
    """Return the suffix for each document id, given the project's live `segments`.

    An imported log retains the suffix that it declares or has in its file name. The other
    documents are numbered in order, and imported logs of one source text share a number.
    """
    source_words: dict[int, list[str]] = {}
    for segment in segments:
        if segment.read_only:
            source_words.setdefault(segment.document_id, []).extend(segment.source.plain.split())
    suffixes: dict[int, str] = {}
    text_numbers: dict[object, int] = {}
    for document_id, document in documents.items():
        if document.session_suffix:
            suffixes[document_id] = document.session_suffix
        elif document.read_only and (match := _SESSION_FILE_NAME.fullmatch(document.name)):
            suffixes[document_id] = match[1]
        else:
            # Sorted, because a study can present the segments in another order to each person.
            text_key = tuple(sorted(source_words.get(document_id, ()))) or document_id
            suffixes[document_id] = str(text_numbers.setdefault(text_key, len(text_numbers) + 1))
    return suffixes
