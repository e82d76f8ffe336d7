"""Keeping bitexts in the store, so that their review can be resumed."""

from collections.abc import Collection, Sequence

from app.alignment.sentence_links import Sentence
from app.bitext.model import Bitext, BitextLink, LinkState, Splice
from tm.progress import Progress, ignore_progress
from tm.records.bitext import Alignment
from tm.store import bitexts as stored_bitexts
from tm.store import memories
from tm.store.bitexts import AlignmentConflictError, StoredLink
from tm.store.database import Store
from tm.store.staging import open_staging
from tm.text.tagged import TaggedText

__all__ = [
    "AlignmentConflictError",
    "delete_alignments",
    "format_delete_prompt",
    "get_alignment",
    "list_alignments",
    "load_alignment",
    "save_bitexts",
    "save_splices",
]


def save_bitexts(
    store: Store, memory_name: str, bitexts: Sequence[Bitext], progress: Progress = ignore_progress
) -> list[int]:
    """Store all of `bitexts` or none, and return their alignment ids. A new `memory_name` is created."""
    alignment_ids = []
    with open_staging(store) as staging_id:
        with store.begin_write() as connection:
            memory = memories.find_memory(connection, memory_name)
            memory = memory or memories.create_memory(connection, memory_name, staging_id)
        for index, bitext in enumerate(bitexts):
            progress(index, len(bitexts))
            alignment = Alignment(
                0, memory, bitext.source_name, bitext.target_name, bitext.languages, bitext.comparable
            )
            links = [_serialise_link(link) for link in bitext.links]
            alignment_ids.append(stored_bitexts.add_alignment(store, alignment, links, staging_id))
    return alignment_ids


def list_alignments(store: Store) -> list[Alignment]:
    with store.begin_read() as connection:
        return stored_bitexts.list_alignments(connection)


def get_alignment(store: Store, alignment_id: int) -> Alignment:
    with store.begin_read() as connection:
        return stored_bitexts.get_alignment(connection, alignment_id)


def load_alignment(
    store: Store, alignment_id: int, progress: Progress = ignore_progress
) -> tuple[Alignment, list[BitextLink]]:
    with store.begin_read() as connection:
        alignment = stored_bitexts.get_alignment(connection, alignment_id)
        stored_links = stored_bitexts.load_links(connection, alignment_id)
    return alignment, [_deserialise_link(link) for link in stored_links]


def save_splices(
    store: Store, alignment_id: int, revision: int, splices: Sequence[Splice], progress: Progress = ignore_progress
) -> int:
    """Apply `splices` to the stored `revision` in one transaction, and return the new revision."""
    serialised = [[_serialise_link(link) for link in splice.inserted] for splice in splices]
    with store.begin_write() as connection:
        revision = stored_bitexts.increment_revision(connection, alignment_id, revision)
        for splice, links in zip(splices, serialised, strict=True):
            stored_bitexts.splice_links(connection, alignment_id, splice.start, splice.stop, links)
    return revision


def format_delete_prompt(alignments: Sequence[Alignment]) -> str:
    subject = f"the alignment “{alignments[0].name}”" if len(alignments) == 1 else f"{len(alignments):,} alignments"
    return f"Delete {subject} for good? Units that were added to a translation memory stay there."


def delete_alignments(store: Store, alignment_ids: Collection[int], progress: Progress = ignore_progress) -> None:
    """Erase the alignments with their copies of the documents' text. Their units stay in the memory."""
    stored_bitexts.erase_alignments(store, alignment_ids)


def _serialise_link(link: BitextLink) -> StoredLink:
    sides = [[[s.text.to_json(), s.paragraph, s.role, s.key] for s in cell] for cell in link.sides]
    return StoredLink(link.state is LinkState.REVIEWED, link.is_uncertain, [link.state, link.confidence, *sides])


def _deserialise_link(link: StoredLink) -> BitextLink:
    state, confidence, *sides = link.data
    source, target = (tuple(Sentence(TaggedText.from_json(text), *rest) for text, *rest in cell) for cell in sides)
    return BitextLink((source, target), confidence, LinkState(state))
