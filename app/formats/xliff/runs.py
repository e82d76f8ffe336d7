"""Runs of an XLIFF file's units, with their keys: `<file number>.<id occurrence>/<id>/`, then each slot's number."""

from collections.abc import Iterator
from functools import cached_property

from app.formats.shards import IndivisibleFileError
from app.formats.xliff.document import ScopedNode, XliffDocument
from app.formats.xliff.partition import Part
from app.formats.xliff.units import Scope
from tm.exchange.xml import Element

type UnitEntry = tuple[Element, Scope, str]  # The arguments of `parse_unit`.


class UnitRun:
    """The units of one part, or of a whole `file` if there are no parts. A part is parsed only if it is used."""

    def __init__(
        self,
        document: XliffDocument,
        file_number: int,
        scope: Scope,
        content: Part | list[ScopedNode],
        id_counts: dict[str, int],
    ) -> None:
        """`id_counts` has the ids of the earlier runs of the `file`, and receives this run's."""
        self._document, self.file_number, self.scope = document, file_number, scope
        self.part = content if isinstance(content, Part) else None
        self._units = None if isinstance(content, Part) else content
        ids = self.part.search_ids(document.UNIT) if self.part else None
        self._ids = _list_ids(self._load_units()) if ids is None else ids
        self.keys = []
        for name in self._ids:
            count = id_counts[name] = id_counts.get(name, 0) + 1
            self.keys.append(f"{file_number}.{count}/{name}/")

    @cached_property
    def entries(self) -> list[UnitEntry]:
        return self.assign_keys(self._load_units())

    def assign_keys(self, units: list[ScopedNode]) -> list[UnitEntry]:
        """Raise IndivisibleFileError unless `units` have the ids from which the keys were built."""
        if _list_ids(units) != self._ids:
            raise IndivisibleFileError
        return [(element, scope, key) for (element, scope), key in zip(units, self.keys, strict=True)]

    def _load_units(self) -> list[ScopedNode]:
        if self._units is None:
            assert self.part
            self._units = self._document.enter_part(self.part, self.scope)
        return self._units


def iter_runs(document: XliffDocument) -> Iterator[UnitRun]:
    """Yield the runs in order. Each is valid until the next is requested."""
    for number, file in enumerate(document.list_files(), 1):
        scope, id_counts = document.build_file_scope(file), dict[str, int]()
        placeholders: list[ScopedNode] = []
        units = document.list_units(file, scope, placeholders)
        if not document.partition.has_parts:
            yield UnitRun(document, number, scope, units, id_counts)
        elif units:  # The outline has other line numbers.
            raise IndivisibleFileError
        for node, node_scope in placeholders:
            for part in document.partition.iter_parts(node):
                yield UnitRun(document, number, node_scope, part, id_counts)


def _list_ids(units: list[ScopedNode]) -> list[str]:
    return [element.get("id", "") for element, _ in units]
