"""The interface that every format implements.

A passage is a part of a file with one source and one target, such as an XLIFF segment or a Word
paragraph. The application splits passages into segments and rejoins them.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any, NamedTuple

from app.formats.blocks import Block, build_passage_blocks
from app.formats.conversion import Conversion
from app.formats.structure import PARAGRAPH, Structure
from tm.errors import InputError
from tm.records.project import DEFAULT_READ_OPTIONS, ReadOptions
from tm.records.segment import NO_PROVENANCE, NO_REMARKS, Note, Provenance, Remarks, Status
from tm.records.tracking import TrackedRuns
from tm.text.languages import LanguagePair
from tm.text.tagged import EMPTY, TaggedText
from tm.value_class import value_class

# Between a paragraph's key and the number of a passage inside one of its tags, such as a link's title. A target may
# reorder the tags, so these passages may exchange keys in a written file.
NESTED_KEY_SEPARATOR = "@"


class UnwritableTargetError(Exception):
    """A target cannot be written to the file. The message is a clause giving the cause."""


@value_class
class Passage:
    """A translatable passage as read from the file. Untranslatable ones are never yielded."""

    key: str  # Unique in the file, and the same in a file written from it.
    languages: LanguagePair  # As declared in the file, normalised; either may be empty.
    source: TaggedText
    target: TaggedText = EMPTY
    status: Status = Status.UNTRANSLATED
    locked: bool = False
    provenance: Provenance = NO_PROVENANCE
    remarks: Remarks = NO_REMARKS
    paragraph: str = ""  # Passages that share a non-empty value may be merged.
    splittable: bool = False  # It may hold several sentences, and the file allows cutting it.
    line: int | None = None
    structure: Structure = PARAGRAPH
    tracked_runs: TrackedRuns | None = None  # None if the target has no tracked changes.


@value_class
class Translation:
    """The data to write into a passage. Codes are identified by markup; ids only pair them."""

    target: TaggedText
    status: Status
    languages: LanguagePair
    locked: bool = False
    provenance: Provenance = NO_PROVENANCE
    comments: tuple[Note, ...] = ()  # Added in Caesura; written if the format supports them.
    edited: bool = False  # A person has changed the target since it came from its origin.
    tracked_runs: TrackedRuns | None = None  # With None, the file's own are kept unless the target changes.
    is_partial: bool = False  # `target` includes the source of a segment that has no translation.


class TagError(InputError):
    """Targets whose tags the format cannot write. `failures` has (passage key, cause) pairs."""

    failures: tuple[tuple[str, str], ...] = ()

    @staticmethod
    def from_failures(failures: Mapping[str, str]) -> TagError:
        error = TagError(f"{len(failures)} targets have tags that would make the file invalid")
        error.failures = tuple(failures.items())
        return error


class Section(NamedTuple):
    """Consecutive passages of a file, which are read and written like a file of their own. Skipping one is fast."""

    shard_index: int
    format: Format  # For `data` only, and valid until the next section is requested.
    data: bytes
    has_key: Callable[[str], bool]
    may_have_markup: bool  # False only if no passage has `<` in its text.
    build_output: Callable[[bytes], Any]  # Converts the result of `format.write` to a picklable item for `join`.


class DividedFile(NamedTuple):
    """A file in sections. Opening it, advancing `sections` and using one may raise IndivisibleFileError."""

    sections: Iterator[Section]
    join: Callable[[Sequence[Any]], bytes]  # Receives the output of each section, from any process.
    # Returns whether a file is valid and holds exactly these outputs, so that it reads as they do.
    is_joined_from: Callable[[bytes, Sequence[Any]], bool]


@dataclass(frozen=True, slots=True)
class Format:
    """A file format. `read` and `write` get the original bytes and the import's languages.

    The languages may be empty; only multilingual files need them. `write` patches the translations,
    by key, into the original and leaves the rest unchanged.
    """

    name: str  # Stored with each document, so it never changes.
    title: str
    suffixes: tuple[str, ...]  # Lower case, with the dot.
    read: Callable[[bytes, LanguagePair], Iterator[Passage]]
    write: Callable[[bytes, LanguagePair, Mapping[str, Translation]], bytes]
    # A bilingual file reads back with new targets; a monolingual one with them as its sources.
    bilingual: bool
    # Detects the format by content, whatever the file name. Checked before `suffixes`.
    recognises: Callable[[bytes], bool] | None = None
    exported_suffix: str = ""  # Set if the export's suffix differs from the imported one.
    bind_options: Callable[[ReadOptions], Format] | None = None  # Returns this format with other options.
    is_text: bool = False  # `ReadOptions.encoding` applies. XML and binary formats state their own.
    # Set if the format displays more than its passages, or its codes do not name their formatting.
    read_blocks: Callable[[bytes, LanguagePair], Iterator[Block]] | None = None
    # Set if a large file can be read and written in sections. Skipping may change the table positions of later ones.
    divide: Callable[[bytes, LanguagePair], DividedFile] | None = None
    # Set if `read` selects passages by their text. Also yields the others, so that an export can be verified.
    read_all: Callable[[bytes, LanguagePair], Iterator[Passage]] | None = None
    # Set if a written file can only be read, or is read faster, with its original or the translations written to it.
    read_back: Callable[[bytes, bytes, LanguagePair, Mapping[str, Translation]], Iterator[Passage]] | None = None
    convert: Callable[[bytes], Conversion] | None = None  # Set if files are stored and exported in another format.
    has_messages: bool = False  # Its passages may be software strings, whose ICU syntax an export verifies.
    # Receives a source and its target, and returns the target that the file must hold instead.
    repair_target: Callable[[TaggedText, TaggedText], TaggedText] | None = None

    def prepare_original(self, data: bytes) -> Conversion:
        """Return what an import stores for the file `data`."""
        return self.convert(data) if self.convert else Conversion(data)

    def read_written(
        self, original: bytes, data: bytes, languages: LanguagePair, translations: Mapping[str, Translation]
    ) -> Iterator[Passage]:
        """Yield the passages of `data`, which `write` returned for `original` and `translations`."""
        if self.read_back:
            return self.read_back(original, data, languages, translations)
        return (self.read_all or self.read)(data, languages)

    def iter_blocks(self, data: bytes, languages: LanguagePair) -> Iterator[Block]:
        """Yield the document's blocks. Those with a new key are the passages of `read`, in order."""
        if self.read_blocks:
            return self.read_blocks(data, languages)
        return build_passage_blocks((p.key, p.structure, p.source) for p in self.read(data, languages))

    def with_options(self, options: ReadOptions) -> Format:
        return self.bind_options(options) if self.bind_options else self

    def get_export_name(self, name: str) -> str:
        """Return the export file name of a document imported as `name`."""
        if not self.exported_suffix:
            return name
        return name.removesuffix(PurePath(name).suffix) + self.exported_suffix


def make_bilingual_format(
    name: str,
    title: str,
    suffixes: tuple[str, ...],
    read: Callable[[bytes, LanguagePair, ReadOptions], Iterator[Passage]],
    write: Callable[[bytes, LanguagePair, Mapping[str, Translation], ReadOptions], bytes],
    *,
    recognises: Callable[[bytes], bool] | None = None,
    exported_suffix: str = "",
    is_text: bool = False,
    repair_target: Callable[[TaggedText, TaggedText], TaggedText] | None = None,
    divide: Callable[[bytes, LanguagePair, ReadOptions], DividedFile] | None = None,
    read_back: Callable[[bytes, LanguagePair, Mapping[str, Translation], ReadOptions], Iterator[Passage]] | None = None,
) -> Format:
    """Return a format whose functions receive the bound options as their last argument."""

    def bind_options(options: ReadOptions) -> Format:
        return Format(
            name,
            title,
            suffixes,
            lambda data, languages: read(data, languages, options),
            lambda data, languages, translations: write(data, languages, translations, options),
            bilingual=True,
            recognises=recognises,
            exported_suffix=exported_suffix,
            bind_options=bind_options,
            read_back=(lambda _, data, languages, targets: read_back(data, languages, targets, options))
            if read_back
            else None,
            is_text=is_text,
            divide=(lambda data, languages: divide(data, languages, options)) if divide else None,
            has_messages=True,
            repair_target=repair_target,
        )

    return bind_options(DEFAULT_READ_OPTIONS)
