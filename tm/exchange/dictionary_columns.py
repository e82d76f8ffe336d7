"""Dictionary-encoded table columns, which hold each distinct row's cells once."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, override


class DictionaryColumn[T](Sequence[T]):
    """The cells `values[index]` for each of `indexes`. Several columns can share `indexes`."""

    def __init__(self, values: Sequence[T], indexes: Sequence[int]) -> None:
        self.values, self.indexes = values, indexes

    @override
    def __len__(self) -> int:
        return len(self.indexes)

    @override
    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return DictionaryColumn(self.values, self.indexes[key])
        return self.values[self.indexes[key]]

    @override
    def __iter__(self) -> Iterator[T]:
        return map(self.values.__getitem__, self.indexes)


def encode_columns[K: Hashable, T](
    keys: Iterable[K], build_columns: Callable[[list[K]], Mapping[str, Sequence[T]]]
) -> dict[str, Sequence[T]]:
    """Return columns with a row for each of `keys`. `build_columns` receives only the distinct keys."""
    distinct_keys, indexes = _index_keys(keys)
    return {name: DictionaryColumn(values, indexes) for name, values in build_columns(distinct_keys).items()}


def encode_rows[K: Hashable, T](keys: Iterable[K], build_row: Callable[[K], Iterable[T]]) -> list[Sequence[T]]:
    """Return the columns of the rows `build_row(key)`, calling it once per distinct key. `keys` must not be empty."""
    distinct_keys, indexes = _index_keys(keys)
    return [DictionaryColumn(values, indexes) for values in zip(*map(build_row, distinct_keys), strict=True)]


def _index_keys[K: Hashable](keys: Iterable[K]) -> tuple[list[K], list[int]]:
    """Return the distinct `keys`, and each key's index in them."""
    key_indexes: dict[K, int] = {}
    indexes = [key_indexes.setdefault(key, len(key_indexes)) for key in keys]
    return list(key_indexes), indexes


def select_rows[T](columns: Sequence[Sequence[T]], selectors: Sequence[bool]) -> list[Sequence[T]]:
    """Return `columns` with only the rows whose selector is true. Columns that share indexes still do."""
    all_indexes = {id(column.indexes): column.indexes for column in columns if isinstance(column, DictionaryColumn)}
    selected = {key: list(compress(indexes, selectors)) for key, indexes in all_indexes.items()}
    return [
        DictionaryColumn(column.values, selected[id(column.indexes)])
        if isinstance(column, DictionaryColumn)
        else list(compress(column, selectors))
        for column in columns
    ]


def repeat_row[T](row: Mapping[str, T], row_count: int) -> dict[str, Sequence[T]]:
    """Return columns that have the cells of `row` in each of `row_count` rows."""
    indexes = bytes(row_count)
    return {name: DictionaryColumn([cell], indexes) for name, cell in row.items()}
