"""The parts of an XLIFF file as sections, which processes read, write and verify independently."""

from collections.abc import Iterator, Mapping
from functools import partial

from app.formats.base import DividedFile, Format, Passage, Section, TagError, Translation
from app.formats.shards import IndivisibleFileError, get_shard_index
from app.formats.xliff.document import XliffDocument
from app.formats.xliff.reader import RunReader, iter_run_readers
from app.formats.xliff.runs import UnitRun
from app.formats.xliff.subflows import get_parent_key
from app.formats.xliff.writer import RunWriter, join_runs, list_contents
from tm.records.project import ReadOptions
from tm.text.languages import LanguagePair

_MAX_PART_BYTES = 10_000_000  # A longer part that is most of its file is better streamed by one process.
_LESS_THAN_SIGNS = (b"&lt;", b"&#", b"<![CDATA[", b"hex")  # The ways to write `<` in text. The last is a `cp`'s.


def divide_file(
    dialect: type[XliffDocument], data: bytes, languages: LanguagePair, options: ReadOptions
) -> DividedFile:
    document = dialect(data, options, in_parts=True)
    return DividedFile(
        (_PartEditor(document, run, reader).build_section() for run, reader in iter_run_readers(document, languages)),
        partial(join_runs, document),
        lambda written, outputs: document.partition.is_joined_from(written, list_contents(outputs)),
    )


class _PartEditor:
    """The functions of a `Format` for one part. `read_back` must be called last, and `write` at most once."""

    def __init__(self, document: XliffDocument, run: UnitRun, reader: RunReader) -> None:
        if run.part is None or len(run.part.data) > max(_MAX_PART_BYTES, len(document.data) // 2):
            raise IndivisibleFileError
        self._document, self._run, self._part, self._reader = document, run, run.part, reader
        self._writer = RunWriter(document, run)
        self._unit_keys = set(run.keys)

    def build_section(self) -> Section:
        format = Format("", "", (), self.read, self.write, bilingual=True, read_back=self.read_back)
        data = self._part.data
        may_have_markup = any(map(data.__contains__, _LESS_THAN_SIGNS))
        index = get_shard_index(self._part.span.start)
        return Section(index, format, data, self.has_key, may_have_markup, self._writer.build_output)

    def has_key(self, key: str) -> bool:
        return get_parent_key(key).rstrip("0123456789") in self._unit_keys

    def read(self, data: bytes, languages: LanguagePair) -> Iterator[Passage]:
        return self._reader.read_passages(self._run.entries)

    def write(self, data: bytes, languages: LanguagePair, translations: Mapping[str, Translation]) -> bytes:
        self._document.errors.clear()
        self._writer.write_units(translations)
        if self._document.errors:
            raise TagError.from_failures(self._document.errors)
        return self._document.patch.to_bytes()

    def read_back(
        self, original: bytes, data: bytes, languages: LanguagePair, translations: Mapping[str, Translation]
    ) -> Iterator[Passage]:
        units = self._document.enter_part(self._part._replace(data=data), self._run.scope)
        return self._reader.read_targets(self._run.assign_keys(units), translations)
