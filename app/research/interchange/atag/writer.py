"""Writing sessions' tokens and links in the layout that CRITT's scripts match line by line."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from app.research.interchange.elements import escape_xml, format_element
from app.research.log.masking import mask_text
from app.research.sessions.offsets import sanitise_text
from app.research.words.links import LinkLookup, SegmentPair, add_automatic_links, slice_spans
from tm.progress import Progress
from tm.records.word_links import IndexPair, StoredLinks, WordLinks
from tm.text.languages import get_primary_language
from tm.text.tagged import TaggedText


class SessionTexts(NamedTuple):
    log_path: Path
    pairs: Sequence[SegmentPair]
    separator_length: int  # The characters between two segments in the texts of the log file.


def write_alignment_files(
    sessions: Sequence[SessionTexts], stored_links: StoredLinks, mask: bool, progress: Progress
) -> None:
    """Align the segments that have no `stored_links`, and write three files beside each session's `log_path`."""
    lookup = LinkLookup(stored_links)
    linked = [(session.pairs, list(map(lookup.find_links, session.pairs))) for session in sessions]
    add_automatic_links(linked, progress)
    for session, (pairs, links) in zip(sessions, linked, strict=True):
        if pairs:
            _write_session(session, links, mask)


def _write_session(session: SessionTexts, links: Sequence[WordLinks], mask: bool) -> None:
    log_path, pairs, separator_length = session
    for suffix, language, texts, spans in (
        (".src", pairs[0].languages.source, (p.source for p in pairs), (item.source_spans for item in links)),
        (".tgt", pairs[0].languages.target, (p.target for p in pairs), (item.target_spans for item in links)),
    ):
        header = f'<Text language="{escape_xml(get_primary_language(language))}">'
        tokens = _format_tokens(zip(map(mask_text, texts) if mask else texts, spans, strict=True), separator_length)
        _write_lines(log_path.with_suffix(suffix), chain([header], tokens, ["</Text>"]))
    _write_lines(log_path.with_suffix(".atag"), _format_links(log_path.stem, links))


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    path.write_text("\n".join(['<?xml version="1.0" encoding="utf-8"?>', *lines, ""]), "utf-8", newline="\n")


def _format_tokens(texts: Iterable[tuple[TaggedText, Sequence[IndexPair]]], separator_length: int) -> Iterator[str]:
    escape = cache(lambda text: escape_xml(sanitise_text(text)))
    token_id = segment_start = 0
    for number, (text, spans) in enumerate(texts, 1):
        starts, ends = [start for start, _ in spans], [end for _, end in spans]
        spaces = ("", *slice_spans(text, zip(ends, starts[1:], strict=False)))
        # The scripts give any character before `cur` to the previous token, even across segments.
        for start, space, word in zip([0, *starts[1:]], spaces, slice_spans(text, spans), strict=False):
            token_id += 1
            yield (
                f'<W cur="{segment_start + start}" id="{token_id}" segId="{number}" space="{escape(space)}">'
                f"{escape(word)}</W>"
            )
        segment_start += len(text) + separator_length


def _format_links(name: str, all_links: Sequence[WordLinks]) -> Iterator[str]:
    yield '<DTAGalign alignment="Caesura">'
    yield format_element("alignFile", key="a", href=f"{name}.src", sign="_input")
    yield format_element("alignFile", key="b", href=f"{name}.tgt", sign="_input")
    source_id = target_id = 1  # Of the segment's first tokens.
    for number, links in enumerate(all_links, 1):
        yield format_element("salign", src=number, tgt=number, status=links.origin)
        for source_index, target_index in links.links:
            yield f'<align out="a{source_id + source_index}" in="b{target_id + target_index}" />'
        source_id, target_id = source_id + len(links.source_spans), target_id + len(links.target_spans)
    yield "</DTAGalign>"
