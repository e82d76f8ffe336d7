"""Tags as text that survives a word processor: `{1>`, `<1}` and `{2}`."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import count

from app.formats.handoff.rows import HandoffRow
from tm.text.languages import is_right_to_left
from tm.text.tagged import Code, CodeKind, TaggedText

_KINDS = (CodeKind.OPEN, CodeKind.CLOSE, CodeKind.STANDALONE)
_RIGHT_TO_LEFT_MARK = "\u200f"


@dataclass(frozen=True, slots=True)
class TagNotation:
    left: str
    right: str
    # Surrounds each tag in right-to-left text, where a Latin word would reorder its brackets.
    mark: str

    def serialise_code(self, code: Code) -> str:
        left = "<" if code.kind is CodeKind.CLOSE else self.left
        right = ">" if code.kind is CodeKind.OPEN else self.right
        return f"{self.mark}{left}{code.id}{right}{self.mark}"

    def parse(self, text: str) -> TaggedText:
        return TaggedText.from_parts(
            piece if index % 4 == 0 else Code(_KINDS[index % 4 - 1], int(piece))
            for index, piece in enumerate(_compile_pattern(self).split(text))
            if piece
        )


def choose_notation(row: HandoffRow, language: str) -> TagNotation:
    """Return a notation that does not occur in `row`, so a placeholder like {1} stays text."""
    mark = _RIGHT_TO_LEFT_MARK if is_right_to_left(language) else ""
    text = f"{row.source.mask_codes()}\n{row.target.mask_codes()}"
    for attempt in count():
        left, right = ("{" + "#" * attempt, "#" * attempt + "}")
        if not _compile_pattern(notation := TagNotation(left, right, mark)).search(text):
            break
    return notation


@cache
def _compile_pattern(notation: TagNotation) -> re.Pattern[str]:
    left, right, number = re.escape(notation.left), re.escape(notation.right), r"(\d{1,9})"
    mark = f"{notation.mark}?" if notation.mark else ""
    return re.compile(f"{mark}(?:{left}{number}>|<{number}{right}|{left}{number}{right}){mark}")
