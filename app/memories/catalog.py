"""Looking up, creating and renaming memories, and attaching them to projects."""

from collections.abc import Callable, Sequence

from tm.errors import CaesuraError
from tm.records.memory import Attachment, Memory, MemoryImport
from tm.records.project import Project
from tm.store import memories, units
from tm.store.database import Store
from tm.text.languages import LanguagePair
lazy from tm.search.view import supports_languages


def list_memories(store: Store) -> list[Memory]:
    with store.begin_read() as connection:
        return memories.list_memories(connection)


def get_memory(store: Store, name: str) -> Memory:
    with store.begin_read() as connection:
        return memories.get_memory(connection, name)


def create_memory(store: Store, name: str, project_id: int | None = None) -> Memory:
    """Create a memory, and attach it read-only to the project `project_id`, if given."""
    with store.begin_write() as connection:
        memory = memories.create_memory(connection, name)
        if project_id:
            memories.attach_memory(connection, project_id, Attachment(memory))
    return memory


def rename_memory(store: Store, memory: Memory, name: str) -> None:
    with store.begin_write() as connection:
        memories.rename_memory(connection, memory, name)


def list_imports(store: Store, memory_id: int) -> list[MemoryImport]:
    with store.begin_read() as connection:
        return units.list_imports(connection, memory_id)


def find_language_mismatch(store: Store, attachment: Attachment, languages: LanguagePair) -> list[str] | None:
    """Return the memory's languages if it has no unit for `languages`, otherwise None."""
    available: set[str] = set()
    with store.begin_read() as connection:
        for tags in units.iter_language_lists(connection, attachment.memory.id):
            if supports_languages(tags, attachment, languages):
                return None
            available.update(tags.split(" "))
    return sorted(available)


def list_attachments(store: Store, project_id: int) -> list[Attachment]:
    with store.begin_read() as connection:
        return memories.list_attachments(connection, project_id)


def attach_memory(
    store: Store, project_id: int, memory: Memory, update: Callable[[Attachment], Attachment], index: int | None = None
) -> list[Attachment]:
    """Apply `update` to the existing or new attachment of `memory`, and move it to `index`. Return all attachments."""
    with store.begin_write() as connection:
        attachments = memories.list_attachments(connection, project_id)
        old_index = next((i for i, a in enumerate(attachments) if a.memory == memory), len(attachments))
        old = attachments.pop(old_index) if old_index < len(attachments) else Attachment(memory)
        attachments.insert(old_index if index is None else min(index, len(attachments)), update(old))
        memories.set_attachments(connection, project_id, attachments)
    return attachments


def detach_memory(store: Store, project: Project, memory: Memory) -> list[Attachment]:
    """Detach `memory`, and return the remaining attachments."""
    with store.begin_write() as connection:
        attachments = memories.list_attachments(connection, project.id)
        remaining = [attachment for attachment in attachments if attachment.memory != memory]
        if remaining == attachments:
            raise CaesuraError(f"The memory “{memory.name}” is not attached to “{project.name}”.")
        memories.set_attachments(connection, project.id, remaining)
    return remaining


def set_attachments(store: Store, project_id: int, attachments: Sequence[Attachment]) -> None:
    with store.begin_write() as connection:
        memories.set_attachments(connection, project_id, attachments)
