"""Correcting word links: loading a project's segments, the edits of the link editor, and saving."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import partial

from app.editing.session import EditSession
from app.research.log.model import load_log
from app.research.words.groups import AlignmentGroup, complete_groups, find_groups, link_groups
from app.research.words.links import get_token_pair
from app.research.words.sessions import build_word_sessions
from tm.progress import Progress, ignore_progress
from tm.records.word_links import LinkKey, LinkOrigin, WordLinks, compute_text_digest
from tm.store.database import Store
from tm.store.word_links import load_word_links, save_word_links
from tm.text.languages import LanguagePair
lazy from app.alignment.encoder_install import load_encoder
lazy from app.alignment.encoder_words import align_encoded_corpus
lazy from app.alignment.training import MAX_TOKENS


@dataclass(slots=True)
class LinkedSegment:
    """One participant's final version of a segment."""

    session_name: str
    number: int  # In the session.
    key: LinkKey
    languages: LanguagePair
    source_tokens: tuple[str, ...]
    target_tokens: tuple[str, ...]
    links: WordLinks


def load_linked_segments(store: Store, project_id: int, progress: Progress = ignore_progress) -> list[LinkedSegment]:
    """Return the segments of all sessions that have a source and a target to link, in order."""
    with store.begin_read() as connection:
        sessions = build_word_sessions(load_log(connection, project_id), progress=progress)
    return [
        LinkedSegment(
            words.session.name,
            segment.number,
            (segment.id, compute_text_digest(segment.line.segment.source, segment.line.final)),
            segment.line.segment.languages,
            *get_token_pair(segment.line.segment.source, segment.line.final, segment.links),
            segment.links,
        )
        for words in sorted(sessions, key=lambda words: (words.session.text_number, words.session.name))
        for segment in words.segments
        if segment.links.origin is not LinkOrigin.NONE
    ]


def save_corrections(session: EditSession, changes: Mapping[LinkKey, WordLinks]) -> None:
    """Queue `changes` for writing. Automatic links, which an undo restores, are not stored."""
    stored = {key: links if links.is_reviewed else None for key, links in changes.items()}
    session.enqueue_write(partial(save_word_links, changes=stored))


def align_with_encoder(store: Store, project_id: int, model: str, progress: Progress = ignore_progress) -> int:
    """Store the encoder's links for each segment that has no reviewed ones, and return the number of those."""
    encoder = load_encoder(model)
    segments = [segment for segment in load_linked_segments(store, project_id) if not segment.links.is_reviewed]
    pairs = [
        (s.source_tokens, s.target_tokens)
        for s in segments
        if max(map(len, (s.source_tokens, s.target_tokens))) <= MAX_TOKENS
    ]
    results = dict(zip(pairs, align_encoded_corpus(pairs, encoder, progress), strict=True))
    with store.begin_write() as connection:
        reviewed_keys = {key for key, links in load_word_links(connection, project_id).items() if links.is_reviewed}
        changes = {
            segment.key: replace(segment.links, links=complete_groups(links))
            for segment in segments
            if segment.key not in reviewed_keys
            and (links := results.get((segment.source_tokens, segment.target_tokens)))
        }
        save_word_links(connection, changes)
    return len(changes)


def unlink_tokens(links: WordLinks, sources: Collection[int], targets: Collection[int]) -> WordLinks:
    """Remove the tokens at the indexes `sources` and `targets` from their groups."""
    remaining = tuple(
        (source, target) for source, target in links.links if source not in sources and target not in targets
    )
    return replace(links, links=remaining, origin=LinkOrigin.CHECKED)


def link_tokens(links: WordLinks, sources: Collection[int], targets: Collection[int]) -> WordLinks:
    """Make the tokens a group of their own."""
    links = unlink_tokens(links, sources, targets)
    added = link_groups([AlignmentGroup(tuple(sources), tuple(targets))])
    return replace(links, links=tuple(sorted(links.links + added)))


def toggle_tokens(links: WordLinks, side: int, indexes: Collection[int], other_index: int) -> WordLinks:
    """Move the tokens at `indexes` into the group of the other side's `other_index`, or out of it if all are in it.

    `side` is 0 if `indexes` are source tokens, and 1 if they are target tokens.
    """
    group = next((group for group in find_groups(links.links) if other_index in group[1 - side]), None)
    members, other_members = (set(group[side]), group[1 - side]) if group else (set[int](), (other_index,))
    if members.issuperset(indexes):
        return unlink_tokens(links, (), indexes) if side else unlink_tokens(links, indexes, ())
    members.update(indexes)
    return link_tokens(links, other_members, members) if side else link_tokens(links, members, other_members)
