"""The tokens and word links of sessions' segments: the stored ones, and automatic ones for the rest."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from app.alignment.pairs import find_token_spans
from app.research.sessions.model import LogSession
from app.research.words.groups import complete_groups
from tm.progress import Progress, scale_progress
from tm.records.word_links import IndexPair, LinkOrigin, StoredLinks, WordLinks, compute_text_digest
from tm.text.languages import LanguagePair, get_primary_language
from tm.text.tagged import TaggedText
lazy from app.research.words.automatic import TokenPair, align_token_pairs

_CODE_MASK = "\ufffc"


class SegmentPair(NamedTuple):
    """A segment's source and its final target in one session."""

    segment_id: int
    source: TaggedText
    target: TaggedText
    languages: LanguagePair
    is_masked: bool


def list_segment_pairs(session: LogSession) -> list[SegmentPair]:
    return [
        SegmentPair(segment_id, line.segment.source, line.final, line.segment.languages, session.masked)
        for segment_id, line in session.lines.items()
    ]


def slice_spans(text: TaggedText, spans: Iterable[IndexPair]) -> tuple[str, ...]:
    """Return the plain text of each of `spans`."""
    masked = text.mask_codes(_CODE_MASK)
    return tuple([text[a:b].plain if _CODE_MASK in (piece := masked[a:b]) else piece for a, b in spans])


def get_token_pair(source: TaggedText, target: TaggedText, links: WordLinks) -> TokenPair:
    """Return the source tokens and the target tokens that `links` define."""
    return slice_spans(source, links.source_spans), slice_spans(target, links.target_spans)


class LinkLookup:
    def __init__(self, stored: StoredLinks) -> None:
        self._stored = stored
        # An entry serves every segment with the same source and target. Reviewed entries take precedence.
        self._by_digest = {digest: links for (_, digest), links in stored.items()}
        self._by_digest |= {digest: links for (_, digest), links in stored.items() if links.is_reviewed}

    def find_links(self, pair: SegmentPair) -> WordLinks:
        """Return the stored links of `pair`, or else only its tokens."""
        if self._stored:
            digest = compute_text_digest(pair.source, pair.target)
            links = self._stored.get((pair.segment_id, digest))
            if links := links if links and links.is_reviewed else self._by_digest.get(digest):
                return links
        return WordLinks(find_token_spans(pair.source), find_token_spans(pair.target))


def add_automatic_links(sessions: Iterable[tuple[Sequence[SegmentPair], list[WordLinks]]], progress: Progress) -> None:
    """Replace each entry of origin NONE that has unmasked tokens on both sides. All are aligned together."""
    pending: dict[LanguagePair, dict[TokenPair, list[tuple[list[WordLinks], int]]]] = {}
    reviewed: dict[LanguagePair, dict[TokenPair, Sequence[IndexPair]]] = {}
    for pairs, session_links in sessions:
        for index, (pair, links) in enumerate(zip(pairs, session_links, strict=True)):
            if pair.is_masked or not (links.source_spans and links.target_spans):
                continue
            tags, tokens = pair.languages, get_token_pair(pair.source, pair.target, links)
            languages = LanguagePair(get_primary_language(tags.source), get_primary_language(tags.target))
            if links.origin is LinkOrigin.NONE:
                pending.setdefault(languages, {}).setdefault(tokens, []).append((session_links, index))
            elif links.is_reviewed:
                reviewed.setdefault(languages, {})[tokens] = links.links
    for done, (languages, entries) in enumerate(pending.items()):
        pair_progress = scale_progress(progress, done, len(pending))
        results = align_token_pairs(list(entries), reviewed.get(languages, {}), languages, pair_progress)
        for locations, result in zip(entries.values(), map(complete_groups, results), strict=True):
            for session_links, index in locations:
                links = session_links[index]
                session_links[index] = WordLinks(links.source_spans, links.target_spans, result, LinkOrigin.AUTOMATIC)
