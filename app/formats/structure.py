"""The role and location of a passage in its document. Readers derive it; it is never stored."""

from enum import StrEnum

from tm.value_class import value_class

MAX_LEVEL = 9
MAX_COLUMN_SPAN = 1000  # The limit of HTML's `colspan`.


class BlockKind(StrEnum):
    PARAGRAPH = "paragraph"
    HEADING = "heading"
    LIST_ITEM = "list item"
    CELL = "cell"
    QUOTE = "quotation"
    CODE = "code"
    CAPTION = "caption"
    FOOTNOTE = "footnote"
    ENDNOTE = "endnote"
    HEADER = "header"
    FOOTER = "footer"
    TEXT_BOX = "text box"
    ALT_TEXT = "alternative text"
    NOTE = "note"  # A slide's speaker notes, or a note on a cell.
    KEY = "key"  # A software string.
    SUBTITLE = "subtitle"
    LABEL = "label"  # Text outside the paragraphs, such as a chart label or an HTML attribute.


@value_class
class CellPosition:
    """A table cell. `row` and `column` are 0-based."""

    table: str  # Unique in the document.
    row: int
    column: int
    column_span: int = 1


@value_class
class Structure:
    kind: BlockKind = BlockKind.PARAGRAPH
    level: int = 0  # The 1-based heading level or list depth; 0 if unknown.
    name: str = ""  # The list marker, key name, time code or cell address.
    cells: tuple[CellPosition, ...] = ()  # The enclosing cells, outermost first.
    section: str = ""  # The slide, sheet or inner file.
    alignment: str = ""  # "center" or "end"; empty for the start of the line.

    @property
    def description(self) -> str:
        """A phrase for the user, such as "Heading 2" or "Cell, row 1, column 3"."""
        text = self.kind.capitalize()
        if self.kind is BlockKind.HEADING and self.level:
            text += f" {self.level}"
        elif self.kind is BlockKind.LIST_ITEM and self.level > 1:
            text += f", level {self.level}"
        if self.name:
            text += f": {self.name}"
        if self.cells and not (self.kind is BlockKind.CELL and self.name):
            text += f", row {self.cells[-1].row + 1}, column {self.cells[-1].column + 1}"
        return f"{text} ({self.section})" if self.section else text


PARAGRAPH = Structure()
LABEL = Structure(BlockKind.LABEL)
ALT_TEXT = Structure(BlockKind.ALT_TEXT)


def parse_count(value: str | None, default: int, maximum: int = 1_000_000) -> int:
    """Return the attribute `value` as an integer up to `maximum`, or `default` if it is not a number."""
    value = (value or "").strip()
    return min(int(value), maximum) if value.isdecimal() and len(value) < 16 else default
