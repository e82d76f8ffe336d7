"""Adapt a stored translation to a new source: its tags and, where safe, its numbers and their signs."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from rapidfuzz.distance import Indel

from tm.text.languages import LanguagePair
from tm.text.tagged import Code, TaggedText
from tm.text.tokens import (
    GENERIC,
    LABEL_WORD,
    NUMBER,
    TOKEN,
    VERSION_LIKE,
    extract_words,
    get_token_pattern,
    is_generic,
    normalise_token,
    split_atoms,
)
lazy from tm.text.numbers import map_separators
lazy from tm.text.signs import MINUS_CHARACTER, Sign, classify_sign, find_minus_offset

_OTHER_SEPARATOR = {".": ",", ",": "."}
_MAX_SIGNED_NUMBERS = 200  # Each changed sign takes one pass over the target.
# A listed word, or a mid-sentence name that is not a currency code.
_LABEL_PREFIX = rf"(?:{LABEL_WORD}|(?<=\w )(?!USD|EUR|GBP|CHF|CAD|AUD)[a-z]?[A-Z]\w*)"


def adapt_target(query: TaggedText, source: TaggedText, target: TaggedText, languages: LanguagePair) -> TaggedText:
    """Return `target`, the translation of `source`, with the codes and numbers of `query`.

    A code that has no counterpart in `query` is dropped.
    """
    if query.codes or target.codes:
        target = _adapt_codes(query, source, target)
    if query.plain != source.plain:
        if MINUS_CHARACTER.search(query.plain) or MINUS_CHARACTER.search(source.plain):
            target = _adapt_signs(query.plain, source.plain, target)
        target = _adapt_numbers(query.plain, source.plain, target, languages)
    return target


def differs_only_in_numbers(query: TaggedText, source: TaggedText) -> bool:
    """Return whether the texts differ, but would be equal, tags included, if they had the same numbers."""
    query_text, source_text = query.mask_codes(), source.mask_codes()
    return query_text != source_text and NUMBER.sub("0", query_text) == NUMBER.sub("0", source_text)


def localise_numbers(source: str, languages: LanguagePair) -> str:
    """Return `source` with each amount in the target language's separators, as a substituted number would be."""

    def localise_number(number: str, start: int) -> str:
        is_in_name = re.search(r"(?:[A-Za-z%{][._/-]?|\d[._/])\Z", source[max(start - 2, 0) : start]) is not None
        separators = {} if is_in_name or _is_label(number, source) else map_separators(number, languages)
        return number.translate(str.maketrans(separators))

    return NUMBER.sub(lambda match: localise_number(match[0], match.start()), source)


def _adapt_codes(query: TaggedText, source: TaggedText, target: TaggedText) -> TaggedText:
    query_tags, source_tags = _group_codes_by_id(query), _group_codes_by_id(source)
    counterparts: dict[int, tuple[Code, ...]] = {}
    same_structure = [c[1:] for c in query.structure] == [c[1:] for c in source.structure]
    keys: Sequence[Callable[[Code], object]] = (
        (lambda code: code.kind,)
        if same_structure
        else (lambda c: (c.kind, c.data), lambda c: (c.kind, c.label), lambda c: c.kind)
    )
    for key in keys:
        unmatched_ids: dict[object, list[int]] = {}
        for tag_id, halves in reversed(query_tags.items()):
            unmatched_ids.setdefault(tuple(map(key, halves)), []).append(tag_id)
        for tag_id, halves in source_tags.items():
            if tag_id not in counterparts and (candidates := unmatched_ids.get(tuple(map(key, halves)))):
                counterparts[tag_id] = query_tags.pop(candidates.pop())
    converted = {(c.kind, tag_id): c for tag_id, halves in counterparts.items() for c in halves}
    adapted = target.map_codes(lambda code: converted.pop((code.kind, code.id), None))
    return _add_outer_codes(query, adapted, set(query_tags))


def _group_codes_by_id(text: TaggedText) -> dict[int, tuple[Code, ...]]:
    """Map each tag id to its standalone code or to the halves of its pair."""
    tags: dict[int, tuple[Code, ...]] = {}
    for code in text.codes:
        tags[code.id] = (*tags.get(code.id, ()), code)
    return tags


def _add_outer_codes(query: TaggedText, target: TaggedText, new_ids: set[int]) -> TaggedText:
    """Add the codes in `new_ids` that precede or follow all text, so word order is irrelevant."""
    parts = query.parts
    runs = [index for index, part in enumerate(parts) if isinstance(part, str)]
    if not (new_ids and runs):
        return target
    new_ids -= {part.id for part in parts[runs[0] : runs[-1]] if isinstance(part, Code)}
    lead, trail = (
        [part for part in edge if isinstance(part, Code) and part.id in new_ids]
        for edge in (parts[: runs[0]], parts[runs[-1] + 1 :])
    )
    return TaggedText.from_parts([*lead, *target.parts, *trail])


def _adapt_numbers(query: str, source: str, target: TaggedText, languages: LanguagePair) -> TaggedText:
    replacements = _find_replacements(query, source)
    if not replacements:
        return target
    in_source = Counter(_extract_values(source))
    parts = target.parts
    in_target = Counter(*_extract_values(p) for p in parts if isinstance(p, str))
    changes: dict[str, str] = {}
    for old, new in replacements.items():
        forms = [old] if old in in_target else _find_localised_forms(old, in_source, in_target)
        if len(forms) == 1 and in_target[forms[0]] == in_source[old]:
            defaults = {} if _is_label(new, query) else map_separators(new, languages)
            changes[forms[0]] = _format_like(new, old, forms[0], defaults)
    return TaggedText.from_parts(
        TOKEN.sub(lambda match: changes.get(match[0], match[0]), p) if isinstance(p, str) else p for p in parts
    )


def _adapt_signs(query: str, source: str, target: TaggedText) -> TaggedText:
    """Give a number in `target` the sign that it has in `query`, if the texts differ only in numbers and signs."""
    old_numbers, new_numbers = list(NUMBER.finditer(source)), list(NUMBER.finditer(query))
    old_offsets = [find_minus_offset(source, number.start()) for number in old_numbers]
    new_offsets = [find_minus_offset(query, number.start()) for number in new_numbers]
    if len(old_numbers) != len(new_numbers) or {*old_offsets, *new_offsets} <= {None}:
        return target
    if len(old_numbers) > _MAX_SIGNED_NUMBERS or extract_words(source) != extract_words(query):
        return target
    digit_counts = Counter(tuple(_extract_digits(number[0])) for number in old_numbers)
    for old, old_offset, new_offset in zip(old_numbers, old_offsets, new_offsets, strict=True):
        digits = _extract_digits(old[0])
        if (old_offset is None) == (new_offset is None) or digit_counts[tuple(digits)] > 1:
            continue
        masked = target.mask_codes()
        forms = [form for form in NUMBER.finditer(masked) if _extract_digits(form[0]) == digits]
        if len(forms) != 1:
            continue
        start, end = forms[0].span()
        if new_offset is not None and classify_sign(masked, start, end) is Sign.NONE:
            target = TaggedText.from_parts([*target[:start].parts, query[new_offset], *target[start:].parts])
        elif new_offset is None and (offset := find_minus_offset(masked, start)) is not None:
            target = TaggedText.from_parts([*target[:offset].parts, *target[offset + 1 :].parts])
    return target


def _extract_values(text: str) -> list[str]:
    return [atom for atom in split_atoms(text) if is_generic(atom) and atom not in "%${"]


def _find_replacements(query: str, source: str) -> dict[str, str]:
    """Map each number or placeholder in `source` to its unambiguous replacement in `query`."""
    old_values, new_values = _extract_values(source), _extract_values(query)
    if old_values == new_values or not (old_values and new_values):
        return {}
    old, new = (get_token_pattern(text).findall(text) for text in (source, query))
    # Unchanged values are aligned literally, so that an inserted one does not shift the others.
    common = set() if len(old_values) == len(new_values) else {*old_values} & {*new_values}
    old_words, new_words = ([t if t in common else normalise_token(t) for t in ts] for ts in (old, new))
    aligned: dict[str, list[str]] = {}
    for block in Indel.opcodes(old_words, new_words).as_matching_blocks():
        for index in range(block.a, block.a + block.size):
            if old_words[index] == GENERIC:
                aligned.setdefault(old[index], []).append(new[index - block.a + block.b])
    if len(old_values) != len(new_values) and old_words.count(GENERIC) != new_words.count(GENERIC):
        return {}
    counts = Counter(old_values)
    return {
        value: updates[0]
        for value, updates in aligned.items()
        if updates[0] != value and updates == updates[:1] * counts[value]
    }


def _find_localised_forms(number: str, in_source: Counter[str], in_target: Counter[str]) -> list[str]:
    """Return the target's numbers that have the digits of `number` with other separators."""
    if not NUMBER.fullmatch(number):
        return []
    return [
        form
        for form in in_target
        if form not in in_source and NUMBER.fullmatch(form) and _extract_digits(form) == _extract_digits(number)
    ]


def _extract_digits(number: str) -> list[int]:
    return [int(character) for character in number if character.isdecimal()]


def _is_label(number: str, text: str) -> bool:
    """Return whether `number` is an identifier ("section 2.5", "Android 2.5"), not an amount."""
    return (
        VERSION_LIKE.fullmatch(number) is not None
        and re.search(rf"{_LABEL_PREFIX}\.?\s?{re.escape(number)}(?!\d)", text) is not None
    )


def _format_like(new: str, old: str, old_in_target: str, defaults: dict[str, str]) -> str:
    """Format `new` with the digits and separators of `old_in_target`, else with `defaults`."""
    if not (NUMBER.fullmatch(new) and NUMBER.fullmatch(old)):
        return new
    before, after = ([c for c in n if not c.isdecimal()] for n in (old, old_in_target))
    table = dict(zip(before, after, strict=True)) if len(before) == len(after) else {}
    for separator, replacement in list(table.items()):
        if _OTHER_SEPARATOR.get(separator) == replacement:
            table.setdefault(replacement, defaults.get(replacement, separator))
    if not any(separator == replacement for separator, replacement in table.items()):
        table = defaults | table
    zero = ord(old_in_target[0]) - int(old_in_target[0])
    return "".join(chr(zero + int(c)) if c.isdecimal() else table.get(c, c) for c in new)
