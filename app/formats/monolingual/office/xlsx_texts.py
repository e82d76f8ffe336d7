"""A workbook's strings with their translations, indexed by the cells that display them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter

from app.formats.monolingual.office.formula_syntax import Area


@dataclass(slots=True, eq=False)
class Text:
    """A cell's string, or a string in a formula or a list of choices."""

    source: str
    key: str  # Of its passage.
    location: str
    is_visible: bool = False
    translation: str | None = None
    leader: Text | None = None  # A passage with the same source, whose translation it takes.

    @property
    def target(self) -> str:
        text = self.leader or self
        return self.source if text.translation is None else text.translation

    @property
    def is_changed(self) -> bool:
        return self.target != self.source

    def get_passage(self) -> Text | None:
        """Return the text whose translation determines this one's, or None if it is never translated."""
        return self.leader or (self if self.key else None)


class CellIndex[T]:
    """Items by the cell to which they belong."""

    def __init__(self) -> None:
        # By case-folded sheet name and column: each row with an item.
        self._columns: defaultdict[str, defaultdict[int, list[tuple[int, T]]]] = defaultdict(lambda: defaultdict(list))
        self._is_sorted = True

    def add_item(self, sheet: str, row: int, column: int, item: T) -> None:
        """Add `item` to a cell. `sheet` is case-folded."""
        self._columns[sheet][column].append((row, item))
        self._is_sorted = False

    def iter_items(self, area: Area) -> Iterator[T]:
        for cells, start, end in self._iter_ranges(area):
            yield from map(itemgetter(1), cells[start:end])

    def iter_rows(self, area: Area) -> Iterator[int]:
        for cells, start, end in self._iter_ranges(area):
            yield from map(itemgetter(0), cells[start:end])

    def count_items(self, area: Area) -> int:
        return sum(end - start for _, start, end in self._iter_ranges(area))

    def _iter_ranges(self, area: Area) -> Iterator[tuple[list[tuple[int, T]], int, int]]:
        """Yield each column's cells with the start and end index of those in `area`."""
        get_row = itemgetter(0)
        if not self._is_sorted:
            for cells in (*columns.values() for columns in self._columns.values()):
                cells.sort(key=get_row)
            self._is_sorted = True
        columns, numbers = self._columns[area.sheet], range(area.first_column, area.last_column + 1)
        for column in filter(columns.__contains__, numbers) if len(numbers) < len(columns) else columns:
            if column in numbers:
                cells = columns[column]
                start = bisect_left(cells, area.first_row, key=get_row)
                yield cells, start, bisect_right(cells, area.last_row, start, key=get_row)


class TextIndex(CellIndex[Text]):
    """The constant texts of cells, and the translatable texts by source."""

    def __init__(self) -> None:
        super().__init__()
        self.passages: list[Text] = []  # Append to it to register a text as translatable.
        # By case-folded sheet name and column, whether any cell holds a number or a date.
        self.number_columns: defaultdict[str, defaultdict[int, bool]] = defaultdict(lambda: defaultdict(bool))
        self._indexed_count = 0
        self._by_source: dict[str, Text] = {}
        self._by_folded_source: dict[str, Text] = {}

    def find_passage(self, source: str) -> Text | None:
        """Return the first translatable text that equals `source`, preferably in the same case."""
        for text in self.passages[self._indexed_count :]:
            self._by_source.setdefault(text.source, text)
            self._by_folded_source.setdefault(text.source.casefold(), text)
        self._indexed_count = len(self.passages)
        return self._by_source.get(source) or self._by_folded_source.get(source.casefold())

    def may_hold_number(self, area: Area) -> bool:
        """Return False if no column of `area` has a number or a date in any row."""
        columns = self.number_columns[area.sheet].items()
        return any(has_number and area.first_column <= column <= area.last_column for column, has_number in columns)

    def get_target(self, source: str) -> str:
        text = self.find_passage(source)
        return text.target if text and text.is_changed else source
