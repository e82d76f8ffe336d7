"""Memory maintenance: listing memories, and finding, editing and deleting their units."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from itertools import cycle

import regex

from tm.errors import CaesuraError, add_path_to_errors
from tm.limits import check_segment_length
from tm.local_time import to_local_time, to_timestamp
from tm.progress import Progress, ignore_progress, scale_progress
from tm.records.memory import MAX_UNIT_ID, Attachment, Memory, MemoryImport, Unit, UnitScope
from tm.records.segment import Origin, Side
from tm.store.database import Connection, Store
from tm.store.erasure import vacuum_store
from tm.text.plurals import format_count
from tm.text.tagged import Part, TaggedText
lazy from app.projects.lifecycle import get_author_name
lazy from tm.search import indexing
lazy from tm.store import bitexts, browsing, memories, projects, units
lazy from tm.store.alignments import delete_alignments
lazy from tm.store.unit_erasure import delete_and_record_units, erase_units
lazy from tm.text.tokens import fold_text

MAX_PENALTY = 50
NO_WRITABLE_MEMORY_MESSAGE = "No memory is writable, so confirmed segments go into none."

_MAX_DISCARD_COUNT = 200
_MAX_DISCARD_STORE_BYTES = 100_000_000
_CLUSTER = regex.compile(r"\X")
_TAG_NOTATION = re.compile(r"(\{\d+[>}]|<\d+\})")


@dataclass(frozen=True, slots=True)
class MemorySummary:
    memory: Memory
    unit_count: int
    languages: tuple[str, ...]  # Most frequent first.
    projects: tuple[str, ...]  # Names of the projects that the memory is attached to.


@dataclass(frozen=True, slots=True)
class UnitSearch:
    """A case-insensitive substring search of units, which also matches across tags."""

    scope: UnitScope
    text: str = ""
    side: Side | None = None


def list_memory_summaries(store: Store, progress: Progress = ignore_progress) -> list[MemorySummary]:
    with store.begin_read() as connection:
        project_names = list_projects_by_memory(connection)
        summaries = []
        for memory in memories.list_memories(connection):
            counts = units.count_units_by_languages(connection, memory.id)
            languages = tuple(dict.fromkeys(*tags for tags in counts))
            summaries.append(MemorySummary(memory, sum(counts.values()), languages, (*project_names[memory.id],)))
    return summaries


def list_projects_by_memory(connection: Connection) -> defaultdict[int, list[str]]:
    """Return the names of the projects that each memory is attached to, by memory id."""
    project_names = defaultdict(list)
    for project in projects.list_projects(connection):
        for attachment in memories.list_attachments(connection, project.id):
            project_names[attachment.memory.id].append(project.name)
    return project_names


def list_memory_usage(store: Store) -> defaultdict[int, list[str]]:
    with store.begin_read() as connection:
        return list_projects_by_memory(connection)


def format_unit_count(count: int) -> str:
    return format_count(count, "unit")


def describe_unit(unit: Unit) -> Iterator[str]:
    """Yield one line of text for each metadata item of `unit`."""
    for action, timestamp, author in (
        ("Created", unit.created, unit.created_by),
        ("Changed", unit.changed, unit.changed_by),
        ("Last used", unit.used, unit.used_by),
    ):
        if timestamp or author:
            yield " ".join(filter(None, (action, str(to_local_date(timestamp) or ""), author and f"by {author}")))
    for name in ("uses", "project", "file", "client", "subject"):
        if value := getattr(unit, name):
            yield f"{name.capitalize()}: {value}"
    if unit.raw_mt:
        yield "Marked as machine translation"
    if unit.origin is Origin.ALIGNED:
        yield "Aligned automatically, and not reviewed"


def build_delete_prompt(store: Store, memory: Memory) -> str:
    with store.begin_read() as connection:
        count, project_names = (units.count_units(connection, memory.id), list_projects_by_memory(connection))
        names = ", ".join(f"“{name}”" for name in project_names[memory.id])
        question = f"Delete the memory “{memory.name}” and its {format_unit_count(count)} for good?"
        if alignment_count := sum(item.memory == memory for item in bitexts.list_alignments(connection)):
            question += f" This also deletes its {format_count(alignment_count, 'document alignment')}."
        return f"{question} It is attached to {names}." if names else question


def format_undo_import_prompt(tmx_import: MemoryImport) -> str:
    count = format_unit_count(tmx_import.unit_count)
    return f"Delete the {count} from {tmx_import.file} for good, edited ones included?"


def describe_attachment(attachment: Attachment) -> str:
    first_day, last_day = timestamps_to_dates(attachment.since, attachment.until)
    options = {
        "writable" if attachment.writable else "read-only": True,
        f"penalty {attachment.penalty}": attachment.penalty,
        "one direction only": not attachment.reverse,
        f"since {first_day}": first_day,
        f"until {last_day}": last_day,
        f"by {attachment.author}": attachment.author,
    }
    return ", ".join(label for label, is_set in options.items() if is_set)


def dates_to_timestamps(first: date | None, last: date | None) -> tuple[int | None, int | None]:
    """Return (`since`, `until`) spanning `first` to `last` inclusive, in local time."""
    if first and last and first > last:
        raise CaesuraError(f"The period starts on {first}, after its last day, {last}.")
    if any(day and not 1971 <= day.year < 3000 for day in (first, last)):
        raise CaesuraError("A filter's dates must lie in the years 1971 to 2999.")
    return _to_midnight_timestamp(first), _to_midnight_timestamp(last and last + timedelta(days=1))


def timestamps_to_dates(since: int | None, until: int | None) -> tuple[date | None, date | None]:
    """Invert `dates_to_timestamps`."""
    return to_local_date(since), to_local_date(None if until is None else until - 1)


def to_local_date(timestamp: int | None) -> date | None:
    return None if timestamp is None else to_local_time(timestamp).date()


def search_batch(
    store: Store, search: UnitSearch, before: int = MAX_UNIT_ID, progress: Progress = ignore_progress
) -> tuple[list[int], int | None]:
    """Return the matching ids in the next batch, and the `before` value for the one after."""
    with store.begin_read() as connection:
        if not search.text:
            return browsing.read_id_page(connection, search.scope, before)
        batch, cursor = browsing.read_text_page(connection, search.scope, before)
    query = _fold_for_search(search.text)
    sides = {None: slice(None), Side.SOURCE: slice(1), Side.TARGET: slice(1, None)}[search.side]
    return [u.id for u in batch if query in _fold_for_search("\0".join(u.get_plain_texts()[sides]))], cursor


def find_units(store: Store, search: UnitSearch) -> Iterator[int]:
    """Yield the ids of the units that match `search`, newest first."""
    before: int | None = MAX_UNIT_ID
    while before is not None:
        ids, before = search_batch(store, search, before)
        yield from ids


def find_match_spans(text: TaggedText, query: str) -> list[tuple[int, int]]:
    """Return the spans of `text` that match `query`, as offsets that count codes."""
    query = _fold_for_search(query)
    if not query:
        return []
    # Case folding can change the length, so map each letter to its grapheme cluster's span.
    offsets = [offset for offset, item in enumerate(text) if isinstance(item, str)]
    letters = [
        (letter, offsets[cluster.start()], offsets[cluster.end() - 1] + 1)
        for cluster in _CLUSTER.finditer(text.plain)
        for letter in _fold_for_search(cluster[0])
    ]
    matches = re.finditer(re.escape(query), "".join(letter for letter, _, _ in letters))
    return [(letters[match.start()][1], letters[match.end() - 1][2]) for match in matches]


def read_units(store: Store, ids: Sequence[int]) -> list[Unit]:
    with store.begin_read() as connection:
        return units.get_units(connection, ids)


def check_units_in_memory(store: Store, memory: Memory, ids: Sequence[int]) -> None:
    with store.begin_read() as connection:
        for unit_id in ids:
            if units.get_memory_ids(connection, [unit_id]) != {memory.id}:
                raise CaesuraError(f"The memory “{memory.name}” has no unit {unit_id}.")


def parse_edited_text(old_text: TaggedText, notation: str) -> TaggedText:
    """Parse `notation`, in which `{1>`, `<1}` and `{2}` denote the tags of `old_text`.

    Text that only resembles a tag, such as the placeholder `{0}`, remains text.
    """
    parts_by_token: defaultdict[str, list[Part]] = defaultdict(list)
    for part in old_text.parts:
        for item in _TAG_NOTATION.findall(part) if isinstance(part, str) else [part]:
            parts_by_token[str(item)].append(item)
    pieces = _TAG_NOTATION.split(notation)
    for token, count in Counter(pieces[1::2]).items():
        kinds = {type(item) for item in parts_by_token[token]}
        if len(kinds) == 2 and count != len(parts_by_token[token]):
            raise CaesuraError(f"{token} is both a tag and text in this unit, so keep each one.")
    cycles = {token: cycle(parts or [token]) for token, parts in parts_by_token.items()}
    return TaggedText.from_parts(next(cycles[piece]) if index % 2 else piece for index, piece in enumerate(pieces))


def edit_unit(store: Store, unit_id: int, texts: Mapping[int, TaggedText]) -> Unit:
    """Replace the variant texts at the positions in `texts`, recording the author and time."""
    for text in texts.values():
        check_segment_length(len(text))
        if not str(text).strip():
            raise CaesuraError("A unit's text cannot be empty; delete the unit instead.")
    with store.begin_write() as connection:
        unit = units.get_unit(connection, unit_id)
        if unit is None:
            raise CaesuraError("That unit is no longer in its memory.")
        variants = tuple(
            replace(variant, text=texts.get(position, variant.text)) for position, variant in enumerate(unit.variants)
        )
        for old, new in zip(unit.variants, variants, strict=True):
            for code in Counter(new.text.codes) - Counter(old.text.codes):
                raise CaesuraError(f"The tag {code} occurs more often than in the original text.")
        if variants != unit.variants:
            author = get_author_name(connection)
            origin = Origin.TYPED if unit.origin is Origin.ALIGNED else unit.origin  # Editing reviews it.
            unit = replace(unit, variants=variants, origin=origin, changed=int(time.time()), changed_by=author)
            units.update_unit(connection, unit)
    return unit


def is_quick_to_discard(store: Store, ids: Sequence[int]) -> bool:
    """Return whether `discard_units` takes only milliseconds. It searches every unit's context for the deleted text."""
    with add_path_to_errors(store.path):
        return len(ids) <= _MAX_DISCARD_COUNT and store.path.stat().st_size <= _MAX_DISCARD_STORE_BYTES


def discard_units(store: Store, ids: Sequence[int]) -> None:
    """Delete a few units immediately. The GUI erases their residual data in the background."""
    delete_and_record_units(store, ids)


def delete_units(store: Store, ids: Sequence[int], progress: Progress = ignore_progress) -> None:
    """Delete units and erase all their residual data from the store."""
    erase_units(store, ids)


def rebuild_indexes(store: Store, selected_memories: Sequence[Memory], progress: Progress = ignore_progress) -> None:
    for index, memory in enumerate(selected_memories):
        delete_alignments(store, memory.id)
        indexing.rebuild_index(store, memory.id, scale_progress(progress, index, len(selected_memories)))
    vacuum_store(store)


def compact_indexes(store: Store, project_id: int, progress: Progress = ignore_progress) -> None:
    """Compact the indexes ahead of the project's first look-up. This is usually a no-op."""
    with store.begin_read() as connection:
        attachments = memories.list_attachments(connection, project_id)
    indexing.compact_index(store, progress, [attachment.memory.id for attachment in attachments])


def undo_import(store: Store, import_id: int, progress: Progress = ignore_progress) -> None:
    indexing.undo_import(store, import_id)


def delete_memory(store: Store, memory: Memory, progress: Progress = ignore_progress) -> None:
    memories.delete_memory(store, memory)


def _fold_for_search(text: str) -> str:
    # The language is unknown, so all four Turkish forms of "i" match each other.
    folded = fold_text(text)
    return folded if folded.isascii() else folded.replace("i̇", "i").replace("ı", "i")


def _to_midnight_timestamp(day: date | None) -> int | None:
    return None if day is None else to_timestamp(datetime(day.year, day.month, day.day))
