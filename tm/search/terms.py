"""Finding terms in a text, whatever their inflection."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from tm.records.term import Term, TermEntry, TermHit, sort_by_status
from tm.text.languages import LanguagePair, compare_languages, get_primary_language
from tm.text.tagged import TaggedText
from tm.text.tokens import TOKEN, fold_text, get_token_pattern
lazy from tm.search.terms_forms import UnformattedText, WordForms, fold_width, get_word_forms, map_folded_offsets
lazy from tm.search.terms_morphology import splits_katakana_word

_MAX_CACHED_SPANS = 200_000
_SPACES_AND_HYPHENS = re.compile(r"[\s\-‐‑]+")
_SHORTCUT_MARKS = re.compile("[_&~]")
_ACCENTS = re.compile("[\u0300-\u036f]")


class _IndexedTerm(NamedTuple):
    batch_id: int
    entry: TermEntry
    term: Term
    spelling: str  # The term's text in ordinary character width, or a conjugated stem of it.


class _KeyResolver(dict[str, str]):
    """Maps a word to the key under which the index has the term word that it is most likely a form of."""

    def __init__(self, forms: WordForms) -> None:
        self._forms = forms
        self._index_keys: dict[str, str] = {}  # By each key of each term word. Words that share a key are joined.

    def add_term_word(self, word: str) -> str:
        """Return the key under which to index the term word `word`."""
        self.clear()
        keys = list(self._forms.iter_keys(word))
        index_key = next((self._index_keys[key] for key in keys if key in self._index_keys), keys[0])
        for key in keys:
            self._index_keys.setdefault(key, index_key)
        return self._index_keys[keys[0]]

    def __missing__(self, word: str) -> str:
        if len(self) > _MAX_CACHED_SPANS:
            self.clear()
        # No key is "-", so a word that is in no term also ends every longer term.
        index_key = self[word] = next(filter(None, map(self._index_keys.get, self._forms.iter_keys(word))), "-")
        return index_key


class _SpanMatch(NamedTuple):
    """A span's terms, valid if `lead` and `trail` (as in "C++" or ".NET") surround the span."""

    lead: str
    trail: str
    hit_fields: tuple[str, tuple[Term, ...], bool, tuple[TermEntry, ...]]  # Ends a `TermHit`.


class TermIndex:
    """The terms of one language pair. Entries are added and removed by batch."""

    def __init__(self, languages: LanguagePair) -> None:
        self._languages = languages
        self._forms = get_word_forms(languages.source)
        self._resolver = _KeyResolver(self._forms) if self._forms.has_irregular_keys else None
        self._is_japanese = get_primary_language(languages.source) == "ja"
        self._terms_by_key: dict[str, list[_IndexedTerm]] = {}
        self._prefixes: set[str] = set()  # Keys that a longer term starts with.
        self._keys_by_batch: dict[int, list[str]] = {}
        self._rank: dict[int, int] = {}
        self._span_cache: dict[str, list[_SpanMatch]] = {}

    def __bool__(self) -> bool:
        return bool(self._terms_by_key)

    def set_batch(self, batch_id: int, entries: Iterable[TermEntry]) -> None:
        """Replace the entries of `batch_id` with `entries`."""
        self._span_cache.clear()
        for key in set(self._keys_by_batch.pop(batch_id, ())):
            self._terms_by_key[key] = [item for item in self._terms_by_key[key] if item.batch_id != batch_id]
            if not self._terms_by_key[key]:
                del self._terms_by_key[key]
        keys = self._keys_by_batch[batch_id] = []
        language, forms = self._languages.source, self._forms
        get_key = forms.__getitem__ if self._resolver is None else self._resolver.add_term_word
        for entry in entries:
            for term in entry.terms:
                if term.language != language and not compare_languages(term.language, language):
                    continue
                for spelling in forms.list_spellings(term.text):
                    key = ""
                    for word in get_token_pattern(spelling).findall(spelling):
                        self._prefixes.add(key)
                        key = f"{key} {get_key(word)}" if key else get_key(word)
                    if key:
                        keys.append(key)
                        self._terms_by_key.setdefault(key, []).append(_IndexedTerm(batch_id, entry, term, spelling))

    def set_batch_order(self, batch_ids: Sequence[int]) -> None:
        """Set the order in which the batches' translations are given."""
        self._rank = {batch_id: rank for rank, batch_id in enumerate(batch_ids)}
        self._span_cache.clear()

    def find_terms(self, prose: UnformattedText) -> list[TermHit]:
        """Return every term hit by position, with a longer term before those that it contains."""
        if not self._terms_by_key:
            return []
        text = fold_width(prose.text)
        if text == prose.text:
            return self._find_hits(text, prose.map_span)
        offsets, hits = map_folded_offsets(prose.text), []
        for hit in self._find_hits(text, lambda start, end: (offsets[start], offsets[end])):
            start, end = prose.map_span(hit.start, hit.end)
            hits.append(hit._replace(start=start, end=end, text=prose.text[hit.start : hit.end]))
        return hits

    def _find_hits(self, text: str, map_span: Callable[[int, int], tuple[int, int]]) -> list[TermHit]:
        terms_by_key, prefixes, cache = self._terms_by_key, self._prefixes, self._span_cache
        words, is_japanese = get_token_pattern(text).findall(text), self._is_japanese
        keys = list(map((self._forms if self._resolver is None else self._resolver).__getitem__, words))
        hits: list[TermHit] = []
        offset = 0
        for last, key in enumerate(keys):
            start = text.find(words[last], offset)
            offset = end = start + len(words[last])
            index = len(hits)
            while True:
                if key in terms_by_key and not (is_japanese and splits_katakana_word(text, start, end)):
                    surface = text[start:end]
                    for lead, trail, fields in cache.get(surface) or self._match_span(surface, key):
                        if not (lead or trail):
                            hits.insert(index, TermHit._make((*map_span(start, end), surface, *fields)))
                        elif text.endswith(lead, 0, start) and text.startswith(trail, end):
                            full_text = lead + surface + trail
                            edges = map_span(start - len(lead), end + len(trail))
                            hits.insert(index, TermHit._make((*edges, full_text, *fields)))
                last += 1
                if key not in prefixes or last == len(keys):
                    break
                key = f"{key} {keys[last]}"
                if key not in terms_by_key and key not in prefixes:
                    break
                end = text.find(words[last], end) + len(words[last])
        return hits

    def _match_span(self, surface: str, key: str) -> list[_SpanMatch]:
        """Return the matches for the span `surface`, those with the most adjacent symbols last."""
        if surface not in self._span_cache:
            if len(self._span_cache) > _MAX_CACHED_SPANS:
                self._span_cache.clear()
            groups: dict[tuple[str, str], list[_IndexedTerm]] = {}
            for item in self._terms_by_key[key]:
                lead, core, trail = _split_symbols(item.spelling)
                if surface == core or _is_form(surface, core, self._forms, exact_case=item.entry.keep):
                    groups.setdefault((lead, trail), []).append(item)
            if self._forms.has_attached_particles:
                groups = {edges: self._select_longest(surface, items) for edges, items in groups.items()}
            self._span_cache[surface] = [
                self._build_match(surface, *edges, groups[edges])
                for edges in sorted(groups, key=lambda edges: len("".join(edges)))
            ]
        return self._span_cache[surface]

    def _select_longest(self, surface: str, items: list[_IndexedTerm]) -> list[_IndexedTerm]:
        """Return the `items` that leave least of `surface` to particles: Hebrew מספר is "number", not "from a book"."""
        ranks = [
            (item.spelling == surface, sum(len(self._forms.get_root(word)) for word in TOKEN.findall(item.spelling)))
            for item in items
        ]
        best_rank = max(ranks)
        return [item for item, rank in zip(items, ranks, strict=True) if rank == best_rank]

    def _build_match(self, surface: str, lead: str, trail: str, items: list[_IndexedTerm]) -> _SpanMatch:
        if len(items) == 1:
            _, entry, term, _ = items[0]
            translations = tuple(entry.get_terms(self._languages.target))
            return _SpanMatch(lead, trail, (term.text, translations, entry.keep, (entry,)))
        # If "settings" has its own entry, the entry for "setting" ranks second.
        folded = fold_text(lead + surface + trail)
        items.sort(key=lambda f: (fold_text(f.term.text) != folded, self._rank.get(f.batch_id, 0)))
        entries = tuple({id(item.entry): item.entry for item in items}.values())
        targets: dict[str, Term] = {}
        for entry in entries:
            for target in entry.get_terms(self._languages.target):
                # An entry that forbids a translation overrules one that merely lists it.
                if target.text not in targets or target.is_forbidden:
                    targets[target.text] = target
        keep = any(entry.keep for entry in entries)
        best_first = tuple(sort_by_status(list(targets.values())))
        return _SpanMatch(lead, trail, (items[0].term.text, best_first, keep, entries))


def filter_outermost(hits: Iterable[TermHit]) -> list[TermHit]:
    """Return `hits`, in `find_terms` order, without those nested in another hit."""
    outer_hits, max_end = [], 0
    for hit in hits:
        if hit.end > max_end:
            outer_hits.append(hit)
            max_end = hit.end
    return outer_hits


def find_occurrences(term: str, text: TaggedText, language: str) -> list[tuple[int, int]]:
    """Return the spans where `term` occurs in `text` as whole words, in any inflection."""
    return [(hit.start, hit.end) for hit in _build_term_index(term, language).find_terms(UnformattedText(text))]


def build_term_detector(text: str, language: str, *, use_lemmas: bool = True) -> Callable[[str], bool]:
    """Return a predicate for whether `text` uses a term, even in a compound or discontiguously.

    It is deliberately lenient, so that a term is reported as missing only if it is absent. With `use_lemmas`, a call
    can take seconds to load the language's dictionary.
    """
    forms = get_word_forms(language)
    folded = _SHORTCUT_MARKS.sub("", fold_text(fold_width(text), language))
    unaccented = lemmas = ""

    def contains_term(term: str) -> bool:
        nonlocal unaccented, lemmas
        spellings, words, roots = _extract_roots(term, language)
        folded_term = spellings[0]
        if len(folded_term) <= 3 and folded_term.isascii():  # Too short for substring matching.
            return re.search(rf"(?<![a-z]){re.escape(folded_term)}", folded) is not None
        if folded_term in folded:
            return True
        if not roots:
            return any(_remove_spacing(spelling) in _remove_spacing(folded) for spelling in spellings)
        unaccented = unaccented or _strip_accents(
            forms.normalise_text(folded) if forms.has_attached_particles else folded
        )
        is_present = all(map(unaccented.__contains__, roots))
        if is_present or not (use_lemmas and forms.has_irregular_keys):
            return is_present
        lemmas = lemmas or " ".join(map(forms.get_lemma, TOKEN.findall(folded)))
        return all(
            root in unaccented or _has_lemma(lemmas, forms.get_lemma(word))
            for word, root in zip(words, roots, strict=True)
        )

    return contains_term


@lru_cache(maxsize=100_000)
def _extract_roots(term: str, language: str) -> tuple[list[str], list[str], list[str]]:
    """Return the folded spellings of `term`, its words, and their roots; no roots for an unspaced script."""
    forms = get_word_forms(language)
    spellings = forms.list_spellings(_SHORTCUT_MARKS.sub("", fold_text(fold_width(term), language)))
    words = TOKEN.findall(spellings[0])
    if all(len(word) == 1 for word in words):
        return spellings, words, []
    roots = (_strip_accents(forms.get_root(word)) for word in words)
    # English stems replace a final "y" with "i", which the word itself does not contain.
    return spellings, words, [root.removesuffix("i") if len(root) > 3 else root for root in roots]


def _has_lemma(lemmas: str, lemma: str) -> bool:
    """Return whether `lemma` is one of the space-separated `lemmas`, or is long and ends a compound among them."""
    return f"{' ' * (len(lemma) <= 3)}{lemma} " in f" {lemmas} "


def _remove_spacing(text: str) -> str:
    """Remove the spaces and middle dots that are optional between words in an unspaced script."""
    return text.replace(" ", "").replace("・", "")


def _strip_accents(text: str) -> str:
    """Remove accents, which inflection adds and stemmers drop: "Haus", "Häuser"."""
    return text if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFD", text))


@lru_cache(maxsize=4096)
def _build_term_index(term: str, language: str) -> TermIndex:
    index = TermIndex(LanguagePair(language, ""))
    index.set_batch(0, [TermEntry((Term(language, term),))])
    return index


def _split_symbols(term: str) -> tuple[str, str, str]:
    """Split `term` into its leading symbols, its words and its trailing symbols."""
    if term[0].isalnum() and term[-1].isalnum():
        return "", term, ""
    spans = [match.span() for match in TOKEN.finditer(term)]
    start, end = spans[0][0], spans[-1][1]
    return term[:start], term[start:end], term[end:]


def _is_form(surface: str, term: str, forms: WordForms, *, exact_case: bool) -> bool:
    """Return whether `surface`, which has the same key as `term`, is a form of `term`."""
    if term.islower() and surface.lower() == term:
        return True
    for word, term_word in zip(TOKEN.findall(surface), TOKEN.findall(term), strict=False):
        # "IT" must not match "it", nor the product name "Word" match "word".
        is_acronym = term_word.isupper() and 1 < len(term_word) <= 4
        if (is_acronym or (exact_case and not term_word.islower())) and not (
            word.lstrip("_").startswith(term_word) or word == term_word.upper()
        ):
            return False
        if word != term_word and not forms.is_inflection(word, term_word):
            return False
    return (term.isalpha() and surface.isalpha()) or _extract_punctuation(surface) == _extract_punctuation(term)


def _extract_punctuation(text: str) -> list[str]:
    """Return the punctuation between words, ignoring spaces and hyphens."""
    return [_SPACES_AND_HYPHENS.sub("", gap).replace("’", "'") for gap in TOKEN.split(text)]
