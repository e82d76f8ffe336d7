"""Giving the corresponding tags of two separately read texts the same ids."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

from tm.text.tagged import Code, CodeKind, TaggedText


@dataclass(frozen=True, slots=True)
class _Tag:
    """A standalone code, or the halves of a pair that are in the text."""

    id: int
    kinds: tuple[CodeKind, ...]
    label: str
    data: str
    content: str


# From the strongest evidence to the weakest. A key of None gives no evidence.
_KEYS: tuple[Callable[[_Tag], Hashable | None], ...] = (
    lambda tag: (tag.label, tag.data, tag.content),
    lambda tag: (tag.label, tag.content) if tag.content else None,
    lambda tag: (tag.label, tag.data),
    lambda tag: tag.content or None,
    lambda tag: tag.label,
)


def match_tags(source: TaggedText, target: TaggedText) -> tuple[TaggedText, TaggedText]:
    """Number the tags of `source` from 1, and give each tag of `target` its counterpart's id or a new one.

    Tags correspond by markup and enclosed text, so a translation may reorder them. The rest correspond in
    order if both sides have equally many, as the same formatting in two file formats does.
    """
    if not (source.codes or target.codes):
        return source, target
    source_tags, target_tags = _list_tags(source), _list_tags(target)
    source_ids = {tag.id: number for number, tag in enumerate(source_tags, 1)}
    target_ids: dict[int, int] = {}
    for get_key in (*_KEYS, None):
        groups: defaultdict[Hashable, tuple[list[_Tag], list[_Tag]]] = defaultdict(lambda: ([], []))
        used_ids = set(target_ids.values())
        unmatched = [(0, tag) for tag in source_tags if source_ids[tag.id] not in used_ids]
        for side, tag in unmatched + [(1, tag) for tag in target_tags if tag.id not in target_ids]:
            if (key := get_key(tag) if get_key else ()) is not None:
                groups[tag.kinds, key][side].append(tag)
        for sources, targets in groups.values():
            if get_key or len(sources) == len(targets):
                target_ids |= {new.id: source_ids[old.id] for old, new in zip(sources, targets, strict=False)}
    extra_ids = [tag.id for tag in target_tags if tag.id not in target_ids]
    target_ids |= {tag_id: number for number, tag_id in enumerate(extra_ids, len(source_ids) + 1)}
    return (
        source.map_codes(lambda code: replace(code, id=source_ids[code.id])),
        target.map_codes(lambda code: replace(code, id=target_ids[code.id])),
    )


def _list_tags(text: TaggedText) -> list[_Tag]:
    halves: defaultdict[int, list[tuple[int, Code]]] = defaultdict(list)
    for offset, part in text.enumerate_parts():
        if isinstance(part, Code):
            halves[part.id].append((offset, part))
    masked = text.mask_codes("\0")
    return [
        _Tag(
            tag_id,
            tuple(code.kind for _, code in codes),
            codes[0][1].label,
            codes[0][1].data,
            masked[codes[0][0] : codes[-1][0]].replace("\0", "").strip(),
        )
        for tag_id, codes in halves.items()
    ]
