"""Realigning the stale links of a bitext, and as many of their neighbours as the change affects."""

from collections.abc import Sequence
from dataclasses import replace

from app.alignment.sentence_links import Link
from app.bitext.model import SOURCE, TARGET, BitextLink, LinkState, list_sentences, resolve_links
from tm.progress import Progress, ignore_progress
from tm.text.languages import LanguagePair
lazy from app.alignment.sentences import UnrelatedDocumentsError, align_sentences

_CONTEXT_LINKS = 150  # On each side of the stale links. The aligner learns its lexicon from them.
_INITIAL_RADIUS = 4
_STABLE_LINKS = 2  # The realigned region grows until this many links at its edges are unchanged.


def find_stale_window(links: Sequence[BitextLink]) -> range:
    """Return the rows of the first group of stale links with their context; none if no link is stale."""
    stale_rows = [row for row, link in enumerate(links) if link.state is LinkState.STALE]
    if not stale_rows:
        return range(0)
    last = stale_rows[0]
    for row in stale_rows:
        if row <= last + _CONTEXT_LINKS:
            last = row
    return range(max(stale_rows[0] - _CONTEXT_LINKS, 0), min(last + _CONTEXT_LINKS + 1, len(links)))


def realign_links(
    links: Sequence[BitextLink], languages: LanguagePair, comparable: bool, progress: Progress = ignore_progress
) -> list[BitextLink]:
    """Return `links` with none stale. Pinned links stay, and an unchanged link keeps its confidence.

    The region starts small, because the first alignment may have used an encoder or a memory, and this does not.
    """
    if comparable:  # Neighbours say nothing about a sentence's translation.
        return _mark_automatic(links)
    source, target = list_sentences(links, SOURCE), list_sentences(links, TARGET)
    index_links = _to_index_links(links)
    keys = [(link.source_indices, link.target_indices) for link in index_links]
    distances, radius = _measure_stale_distances(links), _INITIAL_RADIUS
    while True:
        fixed_links = [link for link, distance in zip(index_links, distances, strict=True) if distance > radius]
        try:
            new_links = align_sentences(source, target, languages, fixed_links=fixed_links, progress=progress)
        except UnrelatedDocumentsError:
            return _mark_automatic(links)
        new_keys = [(link.source_indices, link.target_indices) for link in new_links]
        edge = {key for key, distance in zip(keys, distances, strict=True) if 0 <= radius - distance < _STABLE_LINKS}
        if edge.issubset(new_keys):
            break
        radius *= 4
    unchanged = {key: link for key, link in zip(keys, links, strict=True) if link.state is not LinkState.STALE}
    resolved_links = resolve_links(source, target, new_links)
    return [unchanged.get(key, link) for key, link in zip(new_keys, resolved_links, strict=True)]


def _mark_automatic(links: Sequence[BitextLink]) -> list[BitextLink]:
    return [replace(link, state=LinkState.AUTOMATIC) if link.state is LinkState.STALE else link for link in links]


def _to_index_links(links: Sequence[BitextLink]) -> list[Link]:
    index_links, source_start, target_start = [], 0, 0
    for link in links:
        source_stop, target_stop = source_start + len(link.sides[SOURCE]), target_start + len(link.sides[TARGET])
        index_links.append(Link(tuple(range(source_start, source_stop)), tuple(range(target_start, target_stop))))
        source_start, target_start = source_stop, target_stop
    return index_links


def _measure_stale_distances(links: Sequence[BitextLink]) -> list[float]:
    """Return each link's distance to the nearest stale one; infinity if it is pinned or behind a pinned link."""
    distances = [float("inf")] * len(links)
    for rows in (range(len(links)), reversed(range(len(links)))):
        distance = float("inf")
        for row in rows:
            link = links[row]
            distance = float("inf") if link.is_pinned else 0 if link.state is LinkState.STALE else distance + 1
            distances[row] = min(distances[row], distance)
    return distances
