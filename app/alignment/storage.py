"""Training, storing and loading the word alignment of one memory and language pair."""

import hashlib
import io
import json
import zipfile
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from app.alignment.corpus import CorpusLinks, Integers, SentenceEncoder, Sentences
from app.alignment.counts import AlignedCorpus
from app.alignment.pairs import split_raw_tokens
from app.alignment.training import MAX_TOKENS, align_sentences
from tm.progress import Progress, ignore_progress
from tm.records.memory import Attachment
from tm.records.packed import PackedUnit
from tm.search.view import list_variant_pairs
from tm.store import alignments
from tm.store.alignments import AlignmentState
from tm.store.database import Connection, Store
from tm.store.staging import open_staging
from tm.store.units import stream_units
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText
from tm.text.tokens import TOKENISER_VERSION

# Increment the number whenever the tokens, the model or the stored arrays change.
ALIGNMENT_VERSION = f"alignment 2, {TOKENISER_VERSION}"
# Up to this many units outside a stored alignment are aligned in memory by each process that needs them.
MAX_RECENT_UNITS = 1000

# In a large memory, the few longest units would take half the time. They are aligned on request instead.
_LARGE_MEMORY_UNITS, _LARGE_MEMORY_MAX_TOKENS = 50_000, 64

type TextPair = tuple[TaggedText, TaggedText]


@dataclass(frozen=True)
class AlignedUnits:
    """Pair `n` of `corpus` is from the unit `unit_ids[n]`."""

    corpus: AlignedCorpus
    unit_ids: Integers

    def find_index(self, unit_id: int) -> int | None:
        """Return the index of the pair of `unit_id`, or None if there is none."""
        rank = self.unit_ids.searchsorted(unit_id, sorter=self._order)
        indexes: list[int] = self._order[rank : rank + 1].tolist()
        return next((index for index in indexes if self.unit_ids[index] == unit_id), None)

    @cached_property
    def _order(self) -> Integers:
        return np.argsort(self.unit_ids, kind="stable")


@dataclass(frozen=True, slots=True)
class AlignmentScope:
    """The units that a project can use from one memory: those in its languages that pass its filters."""

    attachment: Attachment
    languages: LanguagePair

    @property
    def key(self) -> str:
        attachment, languages = self.attachment, self.languages
        filters = [attachment.reverse, attachment.since, attachment.until, attachment.author.casefold()]
        return hashlib.sha256(json.dumps([languages.source, languages.target, *filters]).encode()).hexdigest()

    def get_state(self, connection: Connection) -> AlignmentState:
        return alignments.get_alignment_state(connection, self.attachment.memory.id, self.key, ALIGNMENT_VERSION)

    def select_texts(self, unit: PackedUnit | None) -> TextPair | None:
        """Return the source and target of `unit`, or None if it is outside this scope or is raw MT."""
        if unit and not unit.raw_mt:
            for first, second, _ in list_variant_pairs(unit, self.attachment, self.languages):
                texts = unit.unpack_texts()
                if texts[first] and texts[second]:
                    return texts[first], texts[second]
        return None


def encode_pairs(pairs: Iterable[TextPair], languages: LanguagePair) -> tuple[Sentences, Sentences]:
    source_encoder, target_encoder = SentenceEncoder(languages.source), SentenceEncoder(languages.target)
    for source, target in pairs:
        source_encoder.add_sentence(split_raw_tokens(source.mask_codes(" ")))
        target_encoder.add_sentence(split_raw_tokens(target.mask_codes(" ")))
    return source_encoder.build_sentences(), target_encoder.build_sentences()


def needs_training(connection: Connection, state: AlignmentState) -> bool:
    """Return whether more than `MAX_RECENT_UNITS` units are outside the stored alignment."""
    new_ids = alignments.list_new_unit_ids(connection, state, MAX_RECENT_UNITS + 1)
    return len({*new_ids, *alignments.list_changed_unit_ids(connection, state)}) > MAX_RECENT_UNITS


def update_alignment(store: Store, scope: AlignmentScope, progress: Progress = ignore_progress) -> None:
    """Train and store the alignment of `scope` if `needs_training`. Usually a no-op."""
    with store.begin_read() as connection:
        is_needed = needs_training(connection, scope.get_state(connection))
    if is_needed:
        rebuild_alignment(store, scope, progress)


def rebuild_alignment(store: Store, scope: AlignmentScope, progress: Progress = ignore_progress) -> None:
    memory_id, train = scope.attachment.memory.id, partial(_train_memory, store, scope, progress)
    with open_staging(store) as staging_id:
        alignments.write_alignment(store, memory_id, scope.key, ALIGNMENT_VERSION, staging_id, train)
    alignments.delete_superseded_alignments(store, memory_id, scope.key, ALIGNMENT_VERSION)


def load_alignment(connection: Connection, alignment_id: int) -> AlignedUnits | None:
    """Return the stored alignment, or None if its bytes fail their checksums."""
    try:
        with np.load(io.BytesIO(alignments.read_alignment(connection, alignment_id))) as arrays:
            source, target = (
                Sentences(
                    json.loads(arrays[f"{side}_words"].tobytes()), arrays[f"{side}_ids"], arrays[f"{side}_offsets"]
                )
                for side in ("source", "target")
            )
            links = CorpusLinks(arrays["link_indexes"], arrays["link_offsets"])
            return AlignedUnits(AlignedCorpus(source, target, links, arrays["jump_weights"]), arrays["unit_ids"])
    except zipfile.BadZipFile, EOFError, KeyError, ValueError:
        return None


def _train_memory(
    store: Store, scope: AlignmentScope, progress: Progress, batch_ids: Container[int]
) -> tuple[bytes, int]:
    """Return the serialised alignment of the units in `batch_ids`, and their count."""
    unit_ids: list[int] = []

    def iter_pairs() -> Iterator[TextPair]:
        for unit_id, batch_id, unit in stream_units(store, scope.attachment.memory.id):
            if batch_id in batch_ids and (texts := scope.select_texts(unit)):
                unit_ids.append(unit_id)
                yield texts

    source, target = encode_pairs(iter_pairs(), scope.languages)
    max_tokens = _LARGE_MEMORY_MAX_TOKENS if len(unit_ids) > _LARGE_MEMORY_UNITS else MAX_TOKENS
    corpus = align_sentences(source, target, progress=progress, max_tokens=max_tokens)
    arrays: dict[str, Any] = {
        "unit_ids": np.array(unit_ids, np.int64),
        "link_indexes": corpus.links.indexes,
        "link_offsets": corpus.links.offsets,
        "jump_weights": corpus.jump_weights,
    }
    for side, sentences in (("source", corpus.source), ("target", corpus.target)):
        arrays[f"{side}_words"] = np.frombuffer(json.dumps(sentences.words, ensure_ascii=False).encode(), np.uint8)
        arrays[f"{side}_ids"], arrays[f"{side}_offsets"] = sentences.word_ids, sentences.offsets
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue(), len(unit_ids)
