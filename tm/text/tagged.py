"""Text with inline codes: the one type for sources, targets and memory variants.

Offsets are code points, and a code counts as one.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from itertools import accumulate
from typing import Any, override

lazy import msgspec

from tm.errors import StoreError
from tm.value_class import value_class


class CodeKind(StrEnum):
    OPEN = "open"
    CLOSE = "close"
    STANDALONE = "standalone"


@value_class
class Code:
    """An inline tag. The halves of a pair share an id; one half may lie in another segment."""

    kind: CodeKind
    id: int  # The displayed number, from 1. A target's code has the id of its source's.
    label: str = ""  # What it stands for, in a word: "bold", "br".
    data: str = ""  # The underlying document's own code, where the file gives it: "<b>".
    markup: str = ""  # The original markup. Only the format that produced it can parse it.

    @override
    def __str__(self) -> str:
        if self.kind is CodeKind.STANDALONE:
            return f"{{{self.id}}}"
        return f"{{{self.id}>" if self.kind is CodeKind.OPEN else f"<{self.id}}}"

    @override
    def __reduce__(self) -> tuple[type[Code], tuple[CodeKind, int, str, str, str]]:
        return Code, (self.kind, self.id, self.label, self.data, self.markup)


type Part = str | Code
type Packed = str | bytes

_SERIAL_VERSION = 1
_CODE_KINDS = {kind.value: kind for kind in CodeKind}
_NOTATION = re.compile(r"\{(\d+)>|<(\d+)\}|\{(\d+)\}")


@value_class
class TaggedText:
    """Runs of text and codes. Build one with `of`, which leaves no empty or adjacent runs."""

    parts: tuple[Part, ...] = ()

    @staticmethod
    def of(*parts: Part) -> TaggedText:
        if len(parts) == 1:
            return TaggedText(parts if parts[0] else ())
        return TaggedText.from_parts(parts)

    @staticmethod
    def from_parts(parts: Iterable[Part]) -> TaggedText:
        merged: list[Part] = []
        run: list[str] = []
        for part in parts:
            if isinstance(part, Code):
                if run:
                    merged.append("".join(run))
                    run.clear()
                merged.append(part)
            elif part:
                run.append(part)
        if run:
            merged.append("".join(run))
        return TaggedText(tuple(merged))

    @staticmethod
    def parse(notation: str) -> TaggedText:
        """The reverse of `str`: `{1>`, `<1}` and `{2}` become codes without markup."""
        kinds = (CodeKind.OPEN, CodeKind.CLOSE, CodeKind.STANDALONE)
        return TaggedText.from_parts(
            piece if index % 4 == 0 else Code(kinds[index % 4 - 1], int(piece))
            for index, piece in enumerate(_NOTATION.split(notation))
            if piece
        )

    @override
    def __str__(self) -> str:
        return "".join(map(str, self.parts))

    @override
    def __reduce__(self) -> tuple[type[TaggedText], tuple[tuple[Part, ...]]]:
        return TaggedText, (self.parts,)  # The default for a class with slots is several times slower.

    def __bool__(self) -> bool:
        return bool(self.parts)

    def __len__(self) -> int:
        length = 0
        for part in self.parts:
            length += len(part) if isinstance(part, str) else 1
        return length

    def __iter__(self) -> Iterator[Part]:
        """Each character and each code: one item per offset."""
        for part in self.parts:
            if isinstance(part, str):
                yield from part
            else:
                yield part

    def __add__(self, other: TaggedText) -> TaggedText:
        return TaggedText.from_parts(self.parts + other.parts)

    def __getitem__(self, span: slice) -> TaggedText:
        if (bare := self.bare) is not None:
            return TaggedText.of(bare[span])
        if span.start == span.stop is not None:
            return EMPTY
        offsets = [0, *accumulate([len(part) if isinstance(part, str) else 1 for part in self.parts])]
        start, stop, _ = span.indices(offsets[-1])
        if start >= stop:
            return EMPTY
        first, last = bisect_right(offsets, start) - 1, bisect_left(offsets, stop) - 1
        parts = list(self.parts[first : last + 1])
        if isinstance(tail := parts[-1], str):
            parts[-1] = tail[: stop - offsets[last]]
        if isinstance(head := parts[0], str):
            parts[0] = head[start - offsets[first] :]
        return TaggedText(tuple(parts))

    def contains_at(self, offset: int, other: TaggedText) -> bool:
        """Return whether the text contains `other` at `offset`."""
        bare, run = self.bare, other.bare
        if bare is not None and run is not None:
            return offset >= 0 and bare.startswith(run, offset)
        end = offset + len(other)
        return 0 <= offset <= end <= len(self) and (end == offset or self[offset:end] == other)

    def splice(self, offset: int, removed_length: int, inserted: TaggedText) -> TaggedText:
        """Return a copy with `inserted` in place of the `removed_length` items at `offset`."""
        parts, run, start = self.parts, inserted.bare, offset
        if run is not None:  # An edit inside one run leaves the other parts as they are.
            for index, part in enumerate(parts):
                if not isinstance(part, str):
                    start -= 1
                elif not 0 <= start <= len(part) - removed_length:
                    start -= len(part)
                elif edited := part[:start] + run + part[start + removed_length :]:
                    return TaggedText((*parts[:index], edited, *parts[index + 1 :]))
                else:
                    break
        if not parts:
            return inserted
        return TaggedText.of(*self[:offset].parts, *inserted.parts, *self[offset + removed_length :].parts)

    def enumerate_parts(self) -> Iterator[tuple[int, Part]]:
        """Yield each run and code with its start offset."""
        offset = 0
        for part in self.parts:
            yield offset, part
            offset += len(part) if isinstance(part, str) else 1

    @property
    def bare(self) -> str | None:
        """The text as a string if it has no codes (the common fast path), else None."""
        parts = self.parts
        if not parts:
            return ""
        return parts[0] if len(parts) == 1 and isinstance(parts[0], str) else None

    @property
    def plain(self) -> str:
        """The text without its codes."""
        if (bare := self.bare) is not None:
            return bare
        return "".join([part for part in self.parts if isinstance(part, str)])

    def mask_codes(self, mask: str = "\ufffc") -> str:
        """Return the text with `mask` for each code, which preserves offsets."""
        if (bare := self.bare) is not None:
            return bare
        return "".join([part if isinstance(part, str) else mask for part in self.parts])

    @property
    def codes(self) -> tuple[Code, ...]:
        return tuple([part for part in self.parts if isinstance(part, Code)])

    @property
    def structure(self) -> tuple[tuple[int, CodeKind, int], ...]:
        """Each code's offset, kind and pair index, independent of ids and markup."""
        pairs: dict[int, int] = {}
        return tuple(
            (offset, part.kind, pairs.setdefault(part.id, len(pairs)))
            for offset, part in self.enumerate_parts()
            if isinstance(part, Code)
        )

    def map_codes(self, convert: Callable[[Code], Code | None]) -> TaggedText:
        """Return a copy with `convert` applied to each code; a result of None drops the code."""
        return TaggedText.from_parts(part if isinstance(part, str) else convert(part) or "" for part in self.parts)

    def copy_codes_from(self, *others: TaggedText) -> TaggedText:
        """Return a copy with each code replaced by that of equal kind and id in `others`, or
        dropped.
        """
        codes = {(code.kind, code.id): code for text in reversed(others) for code in text.codes}
        return self.map_codes(lambda code: codes.get((code.kind, code.id)))

    def to_json(self) -> list[Any]:
        return [
            part if isinstance(part, str) else [part.kind, part.id, part.label, part.data, part.markup]
            for part in self.parts
        ]

    @staticmethod
    def from_json(parts: Iterable[Any]) -> TaggedText:
        return TaggedText(tuple([p if isinstance(p, str) else Code(_CODE_KINDS[p[0]], *p[1:]) for p in parts]))

    def pack(self) -> Packed:
        """Return the stored form: a string if there are no codes, else versioned JSON bytes."""
        if (bare := self.bare) is not None:
            return bare
        return msgspec.json.encode([_SERIAL_VERSION, *self.to_json()])

    @staticmethod
    def unpack(packed: Packed) -> TaggedText:
        if isinstance(packed, str):
            return TaggedText((packed,)) if packed else EMPTY
        version, *parts = msgspec.json.decode(packed)
        if version != _SERIAL_VERSION:
            raise StoreError(f"Stored text is in version {version}, which this release cannot read.")
        return TaggedText.from_json(parts)


EMPTY = TaggedText()
