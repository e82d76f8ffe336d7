"""Shared base of the monolingual formats, each of which only lists text units and saves."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from app.formats.base import Format, Passage, TagError, Translation, UnwritableTargetError
from app.formats.blocks import Block
from app.formats.monolingual.appearance import Appearance
from app.formats.monolingual.inline_content import InlineContent, Item
from app.formats.structure import PARAGRAPH, Structure
from app.tasks.gc_control import disable_gc
from tm.records.project import DEFAULT_READ_OPTIONS, ReadOptions
from tm.records.segment import NO_REMARKS, Note, PluralForm, Remarks
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

_NO_LANGUAGES = LanguagePair("", "")


@dataclass(slots=True)
class TextUnit:
    """A paragraph and its writer. It is a passage unless its text is blank."""

    key: str  # Never derived from the text, which a translation changes.
    content: InlineContent
    write: Callable[[list[Item], LanguagePair], None]  # Replaces the paragraph's whole content.
    notes: tuple[Note, ...] = ()
    line: int | None = None
    structure: Structure = PARAGRAPH
    is_repetition: bool = False  # It displays the earlier unit with the same key again.
    is_offered: bool = True  # If False, it is not a passage, but a translation can turn a passage into it.
    max_length: int | None = None
    plural: PluralForm | None = None

    def with_callback(self, on_write: Callable[[], object]) -> TextUnit:
        """Return a copy of this unit that calls `on_write` after each write."""

        def write(items: list[Item], languages: LanguagePair) -> None:
            self.write(items, languages)
            on_write()

        return self.with_writer(self.key, write)

    def with_writer(self, key: str, write: Callable[[list[Item], LanguagePair], None]) -> TextUnit:
        """Return a copy of this unit with another `key` and `write`, several times faster than `replace`."""
        return TextUnit(
            key, self.content, write, self.notes, self.line, self.structure, self.is_repetition, self.is_offered,
            self.max_length, self.plural,
        )  # fmt: skip


@dataclass(slots=True)
class Document:
    """What a format module's `open_document(data, languages, options)` returns."""

    units: Iterable[TextUnit]
    save: Callable[[LanguagePair], bytes]  # Called only if a unit was written.
    appearance: Appearance = field(default_factory=Appearance)
    # For display: `units`, with others that are too many to list for an import or export.
    iter_displayed_units: Callable[[], Iterable[TextUnit]] | None = None
    # For an export: `units`, but faster because they may lack their notes and structure.
    iter_bare_units: Callable[[], Iterable[TextUnit]] | None = None

    @property
    def exported_units(self) -> Iterable[TextUnit]:
        return self.iter_bare_units() if self.iter_bare_units else self.units


def make_format(
    name: str,
    title: str,
    suffixes: tuple[str, ...],
    get_opener: Callable[[], Callable[[bytes, LanguagePair, ReadOptions], Document]],
    *,
    splittable: bool = True,
    is_text: bool = False,
    recognises: Callable[[bytes], bool] | None = None,
    repair_target: Callable[[TaggedText, TaggedText], TaggedText] | None = None,
    options: ReadOptions = DEFAULT_READ_OPTIONS,
) -> Format:
    """Return a format. `get_opener` defers a lazy import until a file needs the format."""

    def bind_options(options: ReadOptions) -> Format:
        return make_format(
            name,
            title,
            suffixes,
            get_opener,
            splittable=splittable,
            is_text=is_text,
            recognises=recognises,
            repair_target=repair_target,
            options=options,
        )

    def open_document(data: bytes, languages: LanguagePair) -> Document:
        return get_opener()(data, languages, options)

    def read(data: bytes, languages: LanguagePair, is_read_back: bool = False) -> Iterator[Passage]:
        document = open_document(data, languages)
        for unit in document.exported_units if is_read_back else document.units:
            if unit.content.source.parts and (unit.is_offered or is_read_back):
                yield Passage(
                    unit.key,
                    _NO_LANGUAGES,
                    unit.content.source,
                    remarks=Remarks(unit.notes, (), unit.max_length, plural=unit.plural)
                    if unit.notes or unit.max_length
                    else NO_REMARKS,
                    splittable=splittable,
                    line=unit.line,
                    structure=unit.structure,
                )

    def read_blocks(data: bytes, languages: LanguagePair) -> Iterator[Block]:
        document = open_document(data, languages)
        for unit in document.iter_displayed_units() if document.iter_displayed_units else document.units:
            if not unit.is_offered:
                continue
            block = document.appearance.build_block(unit.key, unit.structure, unit.content)
            if block.key or block.text or block.pictures or block.structure.cells:
                yield replace(block, text=unit.content.source.plain) if unit.is_repetition else block

    @disable_gc()
    def write(data: bytes, languages: LanguagePair, targets: Mapping[str, Translation]) -> bytes:
        document = open_document(data, languages)
        written_languages = _write_targets(document.exported_units, targets)
        return document.save(written_languages) if written_languages else data

    return Format(
        name,
        title,
        suffixes,
        read,
        write,
        bilingual=False,
        recognises=recognises,
        bind_options=bind_options,
        is_text=is_text,
        read_blocks=read_blocks,
        has_messages=not splittable,
        repair_target=repair_target,
        read_all=partial(read, is_read_back=True),
    )


def _write_targets(units: Iterable[TextUnit], targets: Mapping[str, Translation]) -> LanguagePair | None:
    """Write `targets` to `units`. Return their languages, or None if nothing was written."""
    languages, errors = None, {}
    for unit in units:
        translation = targets.get(unit.key)
        if not translation or not unit.content.differs_from(translation.target):
            continue
        try:
            unit.write(unit.content.build_paragraph(translation.target), translation.languages)
            languages = translation.languages
        except UnwritableTargetError as error:
            errors[unit.key] = str(error)
    if errors:
        raise TagError.from_failures(errors)
    return languages
