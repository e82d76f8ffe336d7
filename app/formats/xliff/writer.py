"""Patching translations into an XLIFF file in any dialect."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from app.formats.base import TagError, Translation, UnwritableTargetError
from app.formats.shards import IndivisibleFileError
from app.formats.stated_language import should_relabel
from app.formats.xliff.document import Definition, XliffDocument, is_indentation
from app.formats.xliff.inline import Tag, TagLookup, filter_tags, resolve_codes
from app.formats.xliff.partition import PartContent
from app.formats.xliff.runs import UnitRun, iter_runs
from app.formats.xliff.subflows import embed_subflow, list_subflows, move_comments
from app.formats.xliff.units import SegmentSlot, Unit
from tm.exchange.xml import XML_LANG, Element
from tm.records.project import ReadOptions
from tm.text.languages import LanguagePair
from tm.text.tagged import CodeKind


class RunOutput(NamedTuple):
    """A written `UnitRun`, with the changes that it requires outside its units."""

    content: PartContent | None  # None if the run has no part, so that it has patched the outline.
    file_number: int
    declared_languages: LanguagePair
    target_language: str | None  # That of its first new target, if it has one.
    definitions: list[Definition]


def write_translations(
    dialect: type[XliffDocument],
    data: bytes,
    languages: LanguagePair,
    translations: Mapping[str, Translation],
    options: ReadOptions,
) -> bytes:
    if not translations:
        return data
    with suppress(IndivisibleFileError):
        return _write_document(dialect(data, options, in_parts=True), translations)
    return _write_document(dialect(data, options, in_parts=False), translations)


def _write_document(document: XliffDocument, translations: Mapping[str, Translation]) -> bytes:
    outputs = []
    for run in iter_runs(document):
        writer = RunWriter(document, run)
        writer.write_units(translations)
        outputs.append(writer.build_output(document.patch.to_bytes() if run.part else b""))
    if document.errors:
        raise TagError.from_failures(document.errors)
    return join_runs(document, outputs)


def join_runs(document: XliffDocument, outputs: Sequence[RunOutput]) -> bytes:
    """Patch the outline of `document` as the `outputs` of all its runs require, and return the file."""
    files, labelled_owners = document.list_files(), set()
    for output in outputs:
        owner, attribute = document.locate_language_attribute(files[output.file_number - 1])
        if output.target_language is not None and owner not in labelled_owners:
            labelled_owners.add(owner)
            _write_target_language(document, owner, attribute, output.declared_languages, output.target_language)
    document.write_definitions([*output.definitions for output in outputs])
    return document.partition.join_parts(list_contents(outputs))


def list_contents(outputs: Sequence[RunOutput]) -> list[PartContent]:
    return [output.content for output in outputs if output.content]


class RunWriter:
    """Adds edits to `document.patch`, and the causes of unwritable targets to `document.errors`."""

    def __init__(self, document: XliffDocument, run: UnitRun) -> None:
        self._document, self._run = document, run
        self._translations: Mapping[str, Translation] = {}
        self._target_language: str | None = None

    def write_units(self, translations: Mapping[str, Translation]) -> None:
        document, self._translations = self._document, translations
        for element, scope, key in self._run.entries:
            if (unit := document.parse_unit(element, scope, key)) is None:
                continue
            has_changes = self._assign_changes(unit)
            if document.has_subflows:
                self._assign_subflow_changes(unit)
                has_changes = any(slot.change for slot in unit.slots)
            if has_changes:
                document.write_unit(unit)
                if self._target_language is None:
                    languages = (s.change.languages.target for s in unit.slots if s.change and s.pieces is not None)
                    self._target_language = next(languages, None)

    def build_output(self, data: bytes) -> RunOutput:
        """`data` is the patched part, if the run has one."""
        run, definitions = self._run, self._document.take_definitions()
        content = (run.part.span, run.part.frame.remove_tags(data)) if run.part else None
        return RunOutput(content, run.file_number, run.scope.languages, self._target_language, definitions)

    def _assign_changes(self, unit: Unit) -> bool:
        """Set each slot's `change` from the translations. Return True if any slot changes."""
        for slot in unit.slots:
            if slot.key in self._translations:
                break
        else:
            return False
        known_tags: dict[tuple[CodeKind, str], Tag] = {}
        for slot in unit.slots:
            self._document.load_slot(unit, slot)
            slot.known_tags = known_tags
            for deletion in slot.marks.deletions if slot.marks else ():
                for tag in filter_tags(deletion.pieces):
                    known_tags.setdefault((tag.kind, tag.markup), tag)
            if slot.numbering:
                for tag in filter_tags(slot.old_pieces) + [tag for tag, _ in slot.numbering.codes]:
                    known_tags[tag.kind, tag.markup] = tag
        has_changes = False
        for slot in unit.slots:
            translation = self._translations.get(slot.key)
            if translation is not None and self._assign_change(slot, translation, known_tags):
                slot.change, has_changes = translation, True
        return has_changes

    def _assign_change(self, slot: SegmentSlot, translation: Translation, known_tags: TagLookup) -> bool:
        """Set the new content of `slot`, if any. Return True if `translation` differs from it and can be written."""
        document, target = self._document, translation.target
        runs = translation.tracked_runs if document.TRACKS_CHANGES else None
        if target.parts == slot.target.parts and runs in (None, slot.tracked_runs):
            return (
                translation.status is not slot.status or translation.locked != slot.locked or bool(translation.comments)
            )
        slot.tracked_runs = runs or ()
        try:
            if is_indentation(target.parts) and slot.source.plain.strip():
                raise UnwritableTargetError("its target is only a line break, so clear it")
            document.check_text(target.mask_codes())
            for run in slot.tracked_runs:
                document.check_text(run.text.mask_codes())
            slot.pieces = resolve_codes(target, known_tags, slot.numbering)
        except UnwritableTargetError as error:
            document.errors[slot.key] = str(error)
            return False
        return True

    def _assign_subflow_changes(self, unit: Unit) -> None:
        """Put the new or existing target of each subflow into the tag that the unit's segments write."""
        document, subflows = self._document, list_subflows(unit)
        if not subflows:
            return
        self._assign_changes(replace(unit, slots=[subflow.slot for subflow in subflows]))
        for slot in unit.slots:
            if slot.known_tags is None:
                document.load_slot(unit, slot)
        for subflow in subflows:
            move_comments(subflow)
            if (slot := subflow.slot).pieces is not None:
                content = document.format_content(slot, slot.pieces)
            elif slot.target_element is not None:
                content = document.serialiser.serialise_content(slot.target_element)
            else:
                continue
            try:
                embed_subflow(unit, subflow, content, document.serialiser)
            except UnwritableTargetError as error:
                document.errors[slot.key] = str(error)


def _write_target_language(
    document: XliffDocument, owner: Element, attribute: str, declared: LanguagePair, language: str
) -> None:
    """Declare `language` in the `attribute` of `owner`, unless `declared` has it or a variant of it."""
    patch, ns, is_mislabelled = document.partition.patch, document.ns, should_relabel(declared, language)
    if is_mislabelled or not owner.get(attribute, "").strip():
        patch.set_attributes(owner, {attribute: language or None})
    if not (is_mislabelled and declared.target):
        return
    document.require_whole_tree_if(b"xml:lang")
    for unit in owner.iter(ns + document.UNIT):
        for parent in (unit, *unit.iterchildren(ns + "segment", ns + "ignorable")):  # Proposals keep their language.
            for target in parent.iterchildren(ns + "target"):
                if target.get(XML_LANG):
                    patch.set_attributes(target, {XML_LANG: language})
