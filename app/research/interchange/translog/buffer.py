"""A text buffer split into blocks, so that an edit does not copy the whole document."""

from typing import override

_BLOCK_SIZE = 2000  # Characters.


def _split_blocks(text: str) -> list[str]:
    return [text[start : start + _BLOCK_SIZE] for start in range(0, len(text) or 1, _BLOCK_SIZE)]


class TextBuffer:
    def __init__(self, text: str) -> None:
        self._blocks, self._length = _split_blocks(text), len(text)
        self._index = self._start = 0  # The block of the last edit, and its offset.

    def __len__(self) -> int:
        return self._length

    @override
    def __str__(self) -> str:
        return "".join(self._blocks)

    def replace(self, offset: int, removed_length: int, inserted: str) -> None:
        """Replace `removed_length` characters at `offset`. The range must be within the buffer."""
        blocks, index, start = self._blocks, self._index, self._start
        while offset < start:
            index -= 1
            start -= len(blocks[index])
        end, end_offset = index + 1, start + len(blocks[index])
        while end_offset < offset + removed_length:
            if end_offset <= offset:
                index, start = end, end_offset
            end_offset += len(blocks[end])
            end += 1
        old, position = "".join(blocks[index:end]), offset - start
        new = old[:position] + inserted + old[position + removed_length :]
        blocks[index:end] = _split_blocks(new) if len(new) > 2 * _BLOCK_SIZE else [new]
        self._index, self._start = index, start
        self._length += len(inserted) - removed_length
