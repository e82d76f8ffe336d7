"""Word links, a lexicon and phrase translations from a project's attached memories."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice, zip_longest
from typing import NamedTuple, Self

from app.alignment.corpus import Floats, encode_sentences
from app.alignment.counts import Prior
from app.alignment.memory_view import MemoryAlignment
from app.alignment.pairs import AlignedPair, Link, Span, find_token_spans, project_range, split_tokens
from app.alignment.storage import AlignmentScope, TextPair, encode_pairs, needs_training, update_alignment
from app.alignment.training import align_sentences, compute_link_probabilities
from tm.records.memory import Attachment, Memory
from tm.store.database import Store
from tm.store.memories import list_attachments
from tm.store.unit_reader import UnitReader
from tm.text.languages import LanguagePair
from tm.text.tagged import EMPTY, TaggedText
from tm.text.tokens import fold_text, is_generic

_MAX_CACHED_TARGETS = 10_000


class TrainingRequiredError(Exception):
    """An alignment is missing or outdated, and `ProjectAligners.may_train` is False."""


class WordTranslation(NamedTuple):
    word: str  # Folded.
    probability: float  # `link_count` divided by the source word's occurrences, at most 1.
    link_count: int


class PhraseTranslation(NamedTuple):
    text: str  # As in the target, without codes.
    vote_count: int
    unit_id: int  # The newest unit that has this translation.
    memory: Memory


class PhraseTranslations(NamedTuple):
    occurrence_count: int  # The occurrences examined, including those without a consistent translation.
    translations: list[PhraseTranslation]  # Most votes first, then by memory order, then newest first.


class MemoryAligner:
    """Reusable while the attachments are unchanged. Not thread-safe.

    With `build_missing`, it trains and stores each large memory's alignment that is missing or outdated.
    Without it, only the newest units of such a memory contribute, until another process has trained it.
    """

    def __init__(
        self, store: Store, attachments: Sequence[Attachment], languages: LanguagePair, build_missing: bool = False
    ) -> None:
        self.revision = 0  # Incremented whenever `refresh` finds a change.
        self._languages = languages
        self._memories = [MemoryAlignment(AlignmentScope(attachment, languages)) for attachment in attachments]
        if build_missing:
            for memory in self._memories:
                update_alignment(store, memory.scope)
        self._reader = UnitReader(store)
        self._targets: dict[int, tuple[TaggedText, Sequence[Span]]] = {}  # With their tokens' offsets, by unit id.
        self.refresh()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._reader.close()

    def refresh(self) -> None:
        """Apply the confirmations, imports, edits and deletions that any process has committed."""
        with self._reader:
            if not self._reader.poll_changes():
                return
            changed_memories = [memory for memory in self._memories if memory.read_changes(self._reader)]
        for memory in changed_memories:
            memory.align_recent_units([*other.weighted_corpora for other in self._memories if other is not memory])
            self.revision += 1
            self._targets.clear()

    def align_pair(self, source: TaggedText, target: TaggedText) -> AlignedPair:
        """Link the words of any pair. Without a memory, the links come from spelling and position."""
        return self.align_pairs([(source, target)])[0]

    def align_pairs(self, pairs: Sequence[TextPair], unit_ids: Sequence[int | None] = ()) -> list[AlignedPair]:
        """Link the words of each of `pairs`. One that is adapted from a unit in `unit_ids` takes that unit's links."""
        tokens = [
            (split_tokens(source, self._languages.source), split_tokens(target, self._languages.target))
            for source, target in pairs
        ]
        words = [tuple([token.word for token in side] for side in sides) for sides in tokens]
        links = [self._find_unit_links(unit_id, *sides) for sides, unit_id in zip_longest(words, unit_ids)]
        if indexes := [index for index, pair_links in enumerate(links) if not pair_links]:
            source, target = (encode_sentences(words[index][side] for index in indexes) for side in (0, 1))
            new_links = align_sentences(source, target, self._list_corpora(), train=False).links
            for new_index, index in enumerate(indexes):
                links[index] = new_links.get_links(new_index)
        return [AlignedPair(*pair, *tokens[index], links[index]) for index, pair in enumerate(pairs)]

    def _find_unit_links(self, unit_id: int | None, source_words: list[str], target_words: list[str]) -> list[Link]:
        """Return the links of `unit_id` if it has these words, apart from the values of numbers and placeholders."""
        for corpus, index in filter(None, (memory.find_pair(unit_id) for memory in self._memories if unit_id)):
            if corpus.source.get_words(index) == source_words and _differ_only_in_values(
                corpus.target.get_words(index), target_words
            ):
                return corpus.links.get_links(index)
        return []

    def compute_link_probabilities(self, source: TaggedText, target: TaggedText) -> Floats | None:
        """Return the matrix [source token, target token], or None if a text is empty or too long."""
        return compute_link_probabilities(*encode_pairs([(source, target)], self._languages), self._list_corpora())

    def align_unit(self, unit_id: int) -> AlignedPair | None:
        """Return the unit's stored texts and links, or None if no attached memory has aligned it."""
        with self._reader:
            unit = self._reader.get_unit(unit_id)
        for memory in self._memories:
            if (entry := memory.find_pair(unit_id)) and (texts := memory.scope.select_texts(unit)):
                links = entry[0].links.get_links(entry[1])
                return self._build_pair(texts, links) if links else self.align_pair(*texts)
        return None

    def get_translations(self, word: str, limit: int = 10) -> list[WordTranslation]:
        """Return the `limit` target words that are most often linked to the source `word`."""
        word = fold_text(word, self._languages.source)
        link_counts: Counter[str] = Counter()
        occurrence_count = 0
        for corpus, weight in self._list_corpora():
            (link_counts.update if weight > 0 else link_counts.subtract)(corpus.count_translations(word))
            occurrence_count += weight * corpus.count_word(word)
        return [
            WordTranslation(translation, min(count / occurrence_count, 1.0), count)
            for translation, count in link_counts.most_common(limit)
            if count > 0
        ]

    def count_phrase(self, words: Sequence[str]) -> int:
        """Return how often the consecutive folded `words` occur in the memories' sources."""
        return sum(weight * corpus.count_phrase(words) for corpus, weight in self._list_corpora())

    def count_target_phrase(self, words: Sequence[str]) -> int:
        """Return how often the consecutive folded `words` occur in the memories' targets."""
        return sum(weight * corpus.reversed.count_phrase(words) for corpus, weight in self._list_corpora())

    def find_phrase_translations(self, words: Sequence[str], max_occurrences: int = 50) -> PhraseTranslations:
        """Count the translations of the consecutive folded `words` in up to `max_occurrences` occurrences."""
        entries = ((memory, *entry) for memory in self._memories for entry in memory.iter_occurrences(words))
        occurrences = list(islice(entries, max_occurrences))
        spans = [
            (memory, unit_id, span)
            for memory, unit_id, start, links in occurrences
            if (span := project_range(links, start, start + len(words)))
        ]
        self._load_targets({unit_id: memory for memory, unit_id, _ in spans})
        origins: dict[str, tuple[int, Memory]] = {}
        vote_counts: Counter[str] = Counter()
        for memory, unit_id, (start, end) in spans:
            target, offsets = self._targets[unit_id]
            if end <= len(offsets):  # Otherwise the unit was shortened or deleted since `refresh`.
                text = target[offsets[start][0] : offsets[end - 1][1]].plain
                origins.setdefault(text, (unit_id, memory.scope.attachment.memory))
                vote_counts[text] += 1
        translations = [PhraseTranslation(text, count, *origins[text]) for text, count in vote_counts.most_common()]
        return PhraseTranslations(len(occurrences), translations)

    def _load_targets(self, memories: dict[int, MemoryAlignment]) -> None:
        """Add the units whose ids are the keys of `memories` to `_targets`."""
        if len(self._targets) > _MAX_CACHED_TARGETS:
            self._targets.clear()
        if missing_ids := [unit_id for unit_id in memories if unit_id not in self._targets]:
            with self._reader:
                for unit_id in missing_ids:
                    _, target = memories[unit_id].scope.select_texts(self._reader.get_unit(unit_id)) or (EMPTY, EMPTY)
                    self._targets[unit_id] = target, find_token_spans(target)

    def _list_corpora(self) -> Prior:
        return [*memory.weighted_corpora for memory in self._memories]

    def _build_pair(self, texts: TextPair, links: Sequence[Link]) -> AlignedPair | None:
        """Return None if `links` do not fit `texts`, because the unit was edited since `refresh`."""
        source, target = split_tokens(texts[0], self._languages.source), split_tokens(texts[1], self._languages.target)
        is_valid = all(first < len(source) and second < len(target) for first, second in links)
        return AlignedPair(*texts, source, target, links) if is_valid else None


def _differ_only_in_values(first: Sequence[str], second: Sequence[str]) -> bool:
    return first == second or (
        len(first) == len(second)
        and all(a == b or (is_generic(b) and is_generic(a)) for a, b in zip(first, second, strict=True))
    )


class ProjectAligners:
    """Keeps a `MemoryAligner` for each language pair, on the memories currently attached to a project."""

    def __init__(self, store: Store, project_id: int, build_missing: bool = False) -> None:
        self.may_train = True  # If False, `build_missing` raises TrainingRequiredError instead of training.
        self._store, self._project_id, self._build_missing = store, project_id, build_missing
        self._attachments: list[Attachment] = []
        self._aligners: dict[LanguagePair, MemoryAligner] = {}

    def get_aligner(self, languages: LanguagePair) -> MemoryAligner:
        """Return the refreshed aligner. After a change of attachments, it is a new object."""
        with self._store.begin_read() as connection:
            attachments = list_attachments(connection, self._project_id)
        if attachments != self._attachments:
            self._attachments, self._aligners = attachments, {}
        if languages not in self._aligners:
            if self._build_missing and not self.may_train and self._needs_training(languages):
                raise TrainingRequiredError
            self._aligners[languages] = MemoryAligner(self._store, attachments, languages, self._build_missing)
        self._aligners[languages].refresh()
        return self._aligners[languages]

    def _needs_training(self, languages: LanguagePair) -> bool:
        scopes = [AlignmentScope(attachment, languages) for attachment in self._attachments]
        with self._store.begin_read() as connection:
            return any(needs_training(connection, scope.get_state(connection)) for scope in scopes)
