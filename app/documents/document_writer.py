"""Writing and verifying one document. A large file is divided into sections, which all cores write and verify."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, override

from app.documents.message_targets import prepare_targets
from app.documents.read_back import verify_written_file
from app.formats.base import DividedFile, Format, Section, TagError, Translation
from app.formats.passages import iter_translations
from app.formats.registry import get_format
from app.formats.result_changes import ChangedResultsError
from app.formats.shards import MIN_PARALLEL_SHARDS, IndivisibleFileError, ShardCursor, count_shards
from app.tasks.gc_control import disable_gc
from tm.errors import CaesuraError
from tm.limits import describe_long_target, is_target_too_long
from tm.outputs import OutputTransaction
from tm.progress import Progress, ignore_progress
from tm.records.project import Document
from tm.records.segment import Comment, Segment
from tm.store import projects, segments
from tm.store.database import Connection, Store
lazy from app.formats.monolingual.markdown.document import keep_heading_ids
lazy from app.tasks.parallel import map_parallel

type Failure = tuple[int, str]  # A segment's id, and the cause.
type _Entry = tuple[str, Translation, list[Segment]]


class WriteJob[T](NamedTuple):
    """What a process needs to write `document`. Every field is picklable."""

    store: Store
    document: Document
    comments: Mapping[int, Sequence[Comment]]
    linked_heading_ids: Collection[str]  # Other files link to these headings of a Markdown file.
    allows_formula_changes: bool
    # Returns a function that summarises consecutive segments, so that the caller need not load them again.
    create_summariser: Callable[[Connection], Callable[[Sequence[Segment]], T]]


@dataclass(slots=True)
class WriteResult[T]:
    """The file is complete unless there are `failures`, or `formula_changes` that the job does not allow."""

    summaries: list[T] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    formula_changes: list[Failure] = field(default_factory=list)
    segment_count: int = 0
    outputs: list[Any] = field(default_factory=list)  # Of the sections.

    def add_result(self, other: WriteResult[T]) -> None:
        self.summaries += other.summaries
        self.failures += other.failures
        self.formula_changes += other.formula_changes
        self.segment_count += other.segment_count
        self.outputs += other.outputs


class DocumentWriter[T]:
    """Writes the document as the read transaction `connection` has it."""

    _revision: int
    _is_edited: bool

    def __init__(self, job: WriteJob[T], connection: Connection, resources: ExitStack | None = None) -> None:
        """`resources` keeps the transaction of a worker open until its process ends."""
        self._job, self._connection, self._resources = job, connection, resources
        self._document = document = job.document
        self._format = get_format(document.format).with_options(document.read_options)
        self._original = projects.load_original(connection, document.id)

    @override
    def __reduce__(self) -> tuple[Any, ...]:
        # `_is_edited` depends on comments, which may change without a new revision.
        return _reopen_writer, (self._job, self._revision), {"_is_edited": self._is_edited}

    def write_file(self, transaction: OutputTransaction, path: Path, progress: Progress) -> WriteResult[T]:
        """Add `path` to `transaction`, and raise InputError unless it reads back as the segments."""
        temp_path = transaction.add_file(path)

        def save_and_load(data: bytes) -> bytes:
            if heading_ids := self._job.linked_heading_ids:
                data = keep_heading_ids(self._original, data, self._document.read_options, heading_ids)
            temp_path.write_bytes(data)
            del data  # Frees its memory for the copy.
            return temp_path.read_bytes()

        if self._format.divide and count_shards(self._original) > 1:
            with suppress(IndivisibleFileError):
                return self._write_sections(save_and_load, progress)
        with disable_gc():
            all_segments = list(segments.iter_document_segments(self._connection, self._document.id))
            result, _ = self._write_segments(all_segments, self._format, self._original, save_and_load, progress)
            del all_segments  # Otherwise the next collection scans them.
        return result

    def _write_sections(self, save_and_load: Callable[[bytes], bytes], progress: Progress) -> WriteResult[T]:
        result, indexes = WriteResult[T](), range(count_shards(self._original))
        # `__reduce__` runs on another thread, which must not use the connection.
        self._revision = projects.get_revision(self._connection, self._document.project_id)
        self._is_edited = segments.is_document_edited(self._connection, self._document.id)
        is_long_job = len(indexes) >= MIN_PARALLEL_SHARDS
        with closing(map_parallel(self.write_shard, indexes, is_long_job=is_long_job)) as shards:
            for index, shard_result in enumerate(shards):
                if shard_result is None:
                    raise IndivisibleFileError
                result.add_result(shard_result)
                progress(index, len(indexes))
        if result.segment_count != len(self._positioned_keys[0]):  # Reading back the whole file names the cause.
            raise IndivisibleFileError
        if not result.failures:
            data = save_and_load(self._file.join(result.outputs))
            if not self._file.is_joined_from(data, result.outputs):
                raise IndivisibleFileError
        result.outputs.clear()
        return result

    @disable_gc()
    def write_shard(self, index: int) -> WriteResult[T] | None:
        """Write and verify shard `index`, which must increase. Return None if the file is indivisible."""
        result = WriteResult[T]()
        try:
            for section, positions in self._shards.read_shard(index):
                members = []
                if positions:
                    members = segments.list_segments_between(
                        self._connection, self._document.id, positions[0], positions[-1]
                    )
                if len(members) != len(positions):
                    return None
                section_result, data = self._write_segments(
                    members, section.format, section.data, bytes, ignore_progress, self._is_edited
                )
                result.add_result(section_result)
                result.outputs.append(section.build_output(data))
        except IndivisibleFileError:
            return None
        return result

    @cached_property
    def _file(self) -> DividedFile:
        assert self._format.divide
        return self._format.divide(self._original, self._document.languages)

    @cached_property
    def _shards(self) -> ShardCursor[tuple[Section, list[int]]]:
        sections = _assign_positions(self._file.sections, *self._positioned_keys)
        return ShardCursor(sections, lambda item: item[0].shard_index)

    @cached_property
    def _positioned_keys(self) -> tuple[list[int], list[str]]:
        return segments.list_positioned_keys(self._connection, self._document.id)

    @cached_property
    def _summarise(self) -> Callable[[Sequence[Segment]], T]:
        return self._job.create_summariser(self._connection)

    def _write_segments(
        self,
        members: Sequence[Segment],
        format: Format,
        original: bytes,
        save_and_load: Callable[[bytes], bytes],
        progress: Progress,
        is_edited: bool = False,
    ) -> tuple[WriteResult[T], bytes]:
        """Patch `members` into `original`. Return the result and the verified data, or `original` after a failure."""
        languages = self._document.languages
        with disable_gc():
            entries = list(iter_translations(members, self._job.comments, format.bilingual, is_edited))
            result = WriteResult([self._summarise(members)], segment_count=len(members))
        result.failures = _list_long_targets(members, entries, format.bilingual)
        if result.failures:
            return result, original
        try:
            new_targets = prepare_targets(self._format, entries)
            data = save_and_load(format.write(original, languages, new_targets))
        except ChangedResultsError as error:
            result.formula_changes = _list_failures(error, entries)
            if not self._job.allows_formula_changes:
                return result, original
            data = save_and_load(error.data)
        except TagError as error:
            result.failures = _list_failures(error, entries)
            return result, original
        progress(1, 2)
        del entries  # Frees their memory for the read-back.
        verify_written_file(original, data, format, languages, members, new_targets)
        return result, data


def _reopen_writer[T](job: WriteJob[T], revision: int) -> DocumentWriter[T]:
    """Return a worker's writer. Raise if the project is past `revision`, so that `map_parallel` does not use it."""
    with ExitStack() as stack:
        connection = stack.enter_context(job.store.begin_read())
        if projects.get_revision(connection, job.document.project_id) != revision:
            raise CaesuraError("The project has changed since the export began.")
        return DocumentWriter(job, connection, stack.pop_all())


def _assign_positions(
    sections: Iterator[Section], positions: list[int], keys: list[str]
) -> Iterator[tuple[Section, list[int]]]:
    """Yield each section with the positions of its segments. `keys` has the key of each of `positions`."""
    end = 0
    for section in sections:
        start, has_key = end, section.has_key
        while end < len(keys) and has_key(keys[end]):
            end += 1
        yield section, positions[start:end]


def _list_failures(error: TagError, entries: Sequence[_Entry]) -> list[Failure]:
    pieces = {key: pieces for key, _, pieces in entries}
    return [(_find_invalid_segment(pieces[key]).id, cause) for key, cause in error.failures]


def _list_long_targets(members: Sequence[Segment], entries: Sequence[_Entry], is_bilingual: bool) -> list[Failure]:
    """Return a failure for each segment whose target is over the segment limit in the file."""
    lengths = {s.id: len(s.target) for s in members if is_target_too_long(len(s.target))}
    if is_bilingual:  # The file holds a passage's segments as one target.
        lengths |= {
            max(pieces, key=lambda piece: len(piece.target)).id: len(translation.target)
            for _, translation, pieces in entries
            if len(pieces) > 1 and is_target_too_long(len(translation.target))
        }
    return [(segment_id, describe_long_target(length)) for segment_id, length in lengths.items()]


def _find_invalid_segment(pieces: Sequence[Segment]) -> Segment:
    """Return the first of `pieces` whose target and source tags differ, else the first."""
    mismatched = (piece for piece in pieces if piece.target and piece.target.codes != piece.source.codes)
    return next(mismatched, pieces[0])
