"""Text files edited by splicing, which preserves all unchanged bytes."""

from bisect import bisect_right
from functools import cached_property

from tm.decoding import LINE_END, decode_text
from tm.limits import MAX_TEXT_LINES, check_item_count


class TextFile:
    def __init__(self, data: bytes, encoding: str = "") -> None:
        """A byte-order mark in `data` overrides `encoding`, whose default is UTF-8."""
        self.text, self.encoding = decode_text(data, encoding)
        check_item_count(max(map(self.text.count, "\r\n")), MAX_TEXT_LINES, "lines")
        match = LINE_END.search(self.text)
        self.newline = match[0] if match else "\n"
        self._splices: list[tuple[int, int, str]] = []

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *[match.end() for match in LINE_END.finditer(self.text)]]

    def get_line_number(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def splice(self, start: int, end: int, text: str) -> None:
        """Record that `text` replaces the range `start:end` of the original text on save."""
        self._splices.append((start, end, text))

    def apply_splices(self) -> str:
        pieces, offset = [], 0
        for start, end, text in sorted(self._splices, key=lambda splice: splice[:2]):
            pieces += [self.text[offset:start], text]
            offset = end
        return "".join([*pieces, self.text[offset:]])

    def can_encode(self, text: str) -> bool:
        """Return whether `text` survives a round trip through the file's encoding."""
        return text.encode(self.encoding, "replace").decode(self.encoding, "replace") == text

    def to_bytes(self) -> bytes:
        """Encode the spliced text in the file's encoding or, if that lacks a character, in UTF-8.

        The UTF-8 has a byte-order mark, which overrides the file's encoding in any later read.
        """
        text = self.apply_splices()
        return text.encode(self.encoding if self.can_encode(text) else "utf-8-sig")
