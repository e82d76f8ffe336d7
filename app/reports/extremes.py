"""The number of the largest magnitude in each column of a table, by which a view sizes the column."""

from collections.abc import Callable, Mapping
from operator import itemgetter

from app.reports.table import Table
from tm.progress import Progress

type Extremes = Mapping[str, float]  # By column key. A column without a number is omitted.


def find_extremes(table: Table) -> Extremes:
    extremes = {}
    for index, key in enumerate(table.keys):
        cells = dict.fromkeys(map(itemgetter(index), table.rows))
        if numbers := [cell for cell in cells if isinstance(cell, int | float)]:
            extremes[key] = max(numbers, key=abs)
    return extremes


def build_with_extremes(build_table: Callable[[Progress], Table], progress: Progress) -> tuple[Table, Extremes]:
    """Return both from one job, since finding the extremes reads every cell."""
    table = build_table(progress)
    return table, find_extremes(table)
