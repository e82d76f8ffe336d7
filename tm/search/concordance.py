"""Concordance search: how words and phrases were translated.

Every term of a query must occur. A term is a quoted phrase or a space-delimited string, so a run of
Chinese or Japanese characters is matched as typed. Its words match in any inflection. A word that
contains `*` is a wildcard pattern instead.
"""

import fnmatch
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, Self

from tm.records.memory import Attachment, ConcordanceHit
from tm.records.segment import Side
from tm.search.hashes import Lexicon
from tm.search.indexing import compact_index
from tm.search.occurrences import ChunkStems, Phrase, RecentStems, Wildcard
from tm.search.score import get_atom_cache
from tm.search.view import MemoryView, list_variant_pairs
from tm.store.database import Store
from tm.store.unit_reader import UnitReader
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText
from tm.text.tokens import GENERIC, extract_words, fold_text, get_token_pattern

type Span = tuple[int, int]

_TERM = re.compile(r'["“”„«»「]([^"“”„«»」]+)["“”«»」]|([^\s"“”„«»]+)')
_MIN_LITERAL_LENGTH = 2  # With fewer letters next to it, `*` is treated as punctuation.


class Concordance:
    """Reusable while the attachments are unchanged. Not thread-safe."""

    def __init__(self, store: Store, attachments: Sequence[Attachment], languages: LanguagePair) -> None:
        compact_index(store, memory_ids=[attachment.memory.id for attachment in attachments])
        self._languages = languages
        self._reader = UnitReader(store)
        self._sides = {Side.SOURCE: languages.source, Side.TARGET: languages.target}
        self._views = {
            side: [
                MemoryView(attachment, tag, partial(ChunkStems, tag), partial(RecentStems, tag))
                for attachment in attachments
            ]
            for side, tag in self._sides.items()
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._reader.close()

    def search(self, query: str, side: Side = Side.SOURCE, limit: int = 100) -> list[ConcordanceHit]:
        """Return up to `limit` hits, those with the terms adjacent and in order first.

        Ties are ordered by memory, then with recent and short units first.
        """
        phrases, wildcards = _parse_query(query, self._sides[side])
        if not (phrases or wildcards) or limit < 1:
            return []
        attempts = [phrases]
        if len(phrases) > 1:
            stems, hashes = zip(*phrases, strict=True)
            attempts.insert(0, [Phrase(list(chain(*stems)), list(chain(*hashes)))])
        hits: dict[object, ConcordanceHit] = {}
        with self._reader:
            self._reader.poll_changes()
            for view in self._views[side]:
                view.refresh(self._reader)
            for hit in (*self._iter_hits(attempt, wildcards, side) for attempt in attempts):
                hits.setdefault((hit.memory.id, str(hit.source), str(hit.target)), hit)
                if len(hits) == limit:
                    break
        return list(hits.values())

    def _iter_hits(self, phrases: list[Phrase], wildcards: list[Wildcard], side: Side) -> Iterator[ConcordanceHit]:
        for view in self._views[side]:
            parts: list[RecentStems | ChunkStems] = [view.recent, *reversed(view.chunks.values())]
            for unit_id in (*part.find_unit_ids(phrases, wildcards) for part in parts):
                unit = self._reader.get_unit(unit_id)
                if unit is None:
                    continue
                for first, second, _ in list_variant_pairs(unit, view.attachment, self._languages):
                    texts = unit.unpack_texts()
                    source, target = texts[first], texts[second]
                    searched = source if side is Side.SOURCE else target
                    spans = _find_spans(searched, phrases, wildcards, self._sides[side])
                    if spans and source and target:
                        in_source, in_target = (spans, ()) if side is Side.SOURCE else ((), spans)
                        yield ConcordanceHit(
                            source, target, in_source, in_target, unit.unpack(unit_id), view.attachment.memory
                        )


def _parse_query(query: str, language: str) -> tuple[list[Phrase], list[Wildcard]]:
    phrases, wildcards, lexicon = [], [], Lexicon(language)
    for quoted, bare in _TERM.findall(query):
        pieces = fold_text(bare, language).split("*")
        literal, letters = max(pieces, key=len), "".join(pieces)
        is_wildcard = len(pieces) > 1 and len(literal) >= _MIN_LITERAL_LENGTH
        if is_wildcard and extract_words(letters, language) == [letters]:
            wildcards.append(Wildcard(re.compile(fnmatch.translate("*".join(pieces))), literal))
        elif hashes := lexicon.hash_stems(quoted or bare):
            phrases.append(Phrase(_locate_stems(quoted or bare, language)[0], hashes))
    return phrases, wildcards


def _locate_stems(text: str, language: str) -> tuple[list[str], Sequence[Any]]:
    """Return the stems and their matches in `text`. A number or placeholder is its own stem."""
    cache = get_atom_cache(language)
    matches: list[Any] = list(get_token_pattern(text).finditer(text))
    stems = [
        analysis[1] if (analysis := cache[match[0]]) and analysis[1] is not GENERIC else match[0] for match in matches
    ]
    return stems, matches


def _find_spans(text: TaggedText, phrases: list[Phrase], wildcards: list[Wildcard], language: str) -> tuple[Span, ...]:
    """Return the terms' sorted, merged spans in `text`, or () unless every term occurs."""
    stems, matches = _locate_stems(text.plain, language)
    term_spans = [
        [
            (matches[index].start(), matches[index + len(run) - 1].end())
            for index, stem in enumerate(stems)
            if stem == run[0] and stems[index : index + len(run)] == run
        ]
        for run, _ in phrases
    ] + [
        [match.span() for match in matches if pattern.match(fold_text(match[0], language))] for pattern, _ in wildcards
    ]
    if not all(term_spans):
        return ()
    merged: list[Span] = []
    for start, end in sorted(chain(*term_spans)):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    if len(text.parts) == 1:
        return tuple(merged)
    codes = [code[0] - index for index, code in enumerate(text.structure)]
    return tuple((start + bisect_right(codes, start), end + bisect_right(codes, end - 1)) for start, end in merged)
