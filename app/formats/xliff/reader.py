"""Reading the passages of an XLIFF file in any dialect."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain

from app.formats.base import Passage, Translation
from app.formats.shards import IndivisibleFileError
from app.formats.structure import LABEL
from app.formats.xliff.document import XliffDocument
from app.formats.xliff.plurals import XliffPlurals
from app.formats.xliff.runs import UnitEntry, UnitRun, iter_runs
from app.formats.xliff.structure import XliffStructure
from app.formats.xliff.subflows import list_subflows
from app.formats.xliff.units import SegmentSlot, Unit
from tm.exchange.xml import Element
from tm.records.project import ReadOptions
from tm.records.segment import Remarks, Status
from tm.text.languages import LanguagePair
from tm.text.tagged import EMPTY


def read_passages(
    dialect: type[XliffDocument], data: bytes, languages: LanguagePair, options: ReadOptions
) -> Iterator[Passage]:
    runs = _iter_runs_with_fallback(dialect, data, languages, options)
    return chain.from_iterable(reader.read_passages(entries) for reader, entries in runs)


def read_back(
    dialect: type[XliffDocument],
    data: bytes,
    languages: LanguagePair,
    translations: Mapping[str, Translation],
    options: ReadOptions,
) -> Iterator[Passage]:
    """Read `data`, to which `translations` were written, without the details that verification does not compare."""
    runs = _iter_runs_with_fallback(dialect, data, languages, options)
    return chain.from_iterable(reader.read_targets(entries, translations) for reader, entries in runs)


def _iter_runs_with_fallback(
    dialect: type[XliffDocument], data: bytes, languages: LanguagePair, options: ReadOptions
) -> Iterator[tuple[RunReader, list[UnitEntry]]]:
    """Yield each run's reader and units. If a part is invalid, the rest comes from the whole tree."""
    read_count = 0
    try:
        for run, reader in iter_run_readers(dialect(data, options, in_parts=True), languages):
            read_count += len(run.entries)
            yield reader, run.entries
    except IndivisibleFileError:
        pass
    else:
        return
    for run, reader in iter_run_readers(dialect(data, options, in_parts=False), languages):
        yield reader, run.entries[read_count:]
        read_count = max(read_count - len(run.entries), 0)


def iter_run_readers(document: XliffDocument, languages: LanguagePair) -> Iterator[tuple[UnitRun, RunReader]]:
    """Yield each run with its reader, which is valid until the next run is requested."""
    has_several_files = len(document.list_files()) > 1
    file_number, has_passage = 0, False
    for run in iter_runs(document):
        if run.file_number != file_number:
            file_number, has_passage = run.file_number, False
            structure = XliffStructure(run.scope.file, file_number, has_several_files)
        structure.release_elements()
        first_unit = None if has_passage else next((e[0] for e in run.entries if document.parse_unit(*e)), None)
        has_passage |= first_unit is not None
        yield run, RunReader(document, languages, structure, first_unit)


class RunReader:
    def __init__(
        self, document: XliffDocument, languages: LanguagePair, structure: XliffStructure, first_unit: Element | None
    ) -> None:
        """`first_unit` shows the notes of its `file`, as its first translatable unit. None if it is in another run."""
        self._document, self._languages, self._structure, self._first_unit = document, languages, structure, first_unit
        self._plurals = XliffPlurals()

    def read_passages(self, entries: list[UnitEntry]) -> Iterator[Passage]:
        for element, scope, key in entries:
            if unit := self._document.parse_unit(element, scope, key):
                yield from self._read_unit(unit)

    def read_targets(self, entries: list[UnitEntry], translations: Mapping[str, Translation]) -> Iterator[Passage]:
        """Yield all passages. Those of a unit that `translations` gave targets have only their key and target."""
        document = self._document
        for element, scope, key in entries:
            if (unit := document.parse_unit(element, scope, key)) is None:
                continue
            for slot in unit.slots:
                translation = translations.get(slot.key)
                if translation is None or not translation.target.parts or document.has_subflows:
                    yield from self._read_unit(unit)
                    break
            else:
                for slot in unit.slots:
                    yield Passage(slot.key, scope.languages, EMPTY, document.read_target(slot))

    def _read_unit(self, unit: Unit) -> Iterator[Passage]:
        document, scope, slots, parent = self._document, unit.scope, unit.slots, unit.element.getparent()
        structure = self._structure.describe_unit(unit.element, parent)
        paragraph = slots[0].key if len(slots) > 1 else ""
        for slot in slots:
            document.load_slot(unit, slot)
            if unit.element is self._first_unit and slot is slots[0]:
                slot.notes = document.read_file_notes(scope.file) + slot.notes
            remarks = document.read_remarks(unit, slot)
            language = self._languages.target or scope.languages.target
            if form := self._plurals.find_form(unit, parent, slot.state_element, language):
                remarks = replace(remarks, plural=form)
            yield Passage(
                slot.key,
                scope.languages,
                slot.source,
                slot.target,
                slot.status,
                slot.locked,
                slot.provenance,
                remarks,
                paragraph,
                unit.splittable and not (slot.target.parts or slot.locked or form),
                document.get_line(slot.source_element),
                structure,
                slot.tracked_runs or None,
            )
        if document.has_subflows:
            yield from (self._read_subflow(unit, subflow.slot) for subflow in list_subflows(unit))

    def _read_subflow(self, unit: Unit, slot: SegmentSlot) -> Passage:
        """Return the passage of a subflow. It has the state of its parent, unless it is a copy of its source."""
        self._document.load_slot(unit, slot)
        status = Status.UNTRANSLATED if slot.target in (EMPTY, slot.source) else slot.status
        return Passage(
            slot.key, unit.scope.languages, slot.source, slot.target, status, slot.locked, slot.provenance,
            Remarks(slot.notes), line=self._document.get_line(slot.source_element), structure=LABEL,
        )  # fmt: skip
