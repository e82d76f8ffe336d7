"""Looking up and editing termbases and their entries, and attaching them to projects."""

from collections.abc import Sequence

from tm.records.term import TermAttachment, TermBase, TermEntry
from tm.store import terms
from tm.store.database import Store
from tm.store.projects import list_projects
from tm.text.languages import LanguagePair

delete_entries = terms.delete_entries
delete_term_base = terms.delete_term_base


def list_term_base_usage(store: Store) -> dict[str, tuple[int, list[str]]]:
    """Return each termbase's entry count and the names of the projects that use it, by termbase name."""
    with store.begin_read() as connection:
        uses = [(a, p.name) for p in list_projects(connection) for a in terms.list_term_attachments(connection, p.id)]
        return {
            base.name: (terms.count_entries(connection, base), [name for a, name in uses if a.term_base == base])
            for base in terms.list_term_bases(connection)
        }


def list_term_base_names(store: Store) -> list[str]:
    with store.begin_read() as connection:
        return [term_base.name for term_base in terms.list_term_bases(connection)]


def get_term_base(store: Store, name: str) -> TermBase:
    with store.begin_read() as connection:
        return terms.get_term_base(connection, name)


def rename_term_base(store: Store, term_base: TermBase, name: str) -> None:
    with store.begin_write() as connection:
        terms.rename_term_base(connection, term_base, name)


def attach_term_base(store: Store, project_id: int, term_base: TermBase, writable: bool = False) -> None:
    """Attach `term_base`. If it is already attached, it can only become `writable`."""
    with store.begin_write() as connection:
        if writable or all(a.term_base != term_base for a in terms.list_term_attachments(connection, project_id)):
            terms.attach_term_base(connection, project_id, TermAttachment(term_base, writable))


def detach_term_base(store: Store, project_id: int, term_base: TermBase) -> None:
    with store.begin_write() as connection:
        terms.detach_term_base(connection, project_id, term_base)


def get_first_language_pair(store: Store, project_id: int) -> LanguagePair:
    """Return the default languages of the project's new terms; empty tags if it has no segment."""
    with store.begin_read() as connection:
        return terms.get_first_language_pair(connection, project_id)


def count_entries(store: Store, term_base: TermBase) -> int:
    with store.begin_read() as connection:
        return terms.count_entries(connection, term_base)


def list_entries(store: Store, term_base: TermBase, containing: str = "") -> list[TermEntry]:
    with store.begin_read() as connection:
        return terms.list_entries(connection, term_base, containing)


def list_sorted_entry_ids(store: Store, term_base: TermBase, containing: str) -> list[int]:
    with store.begin_read() as connection:
        return terms.list_sorted_entry_ids(connection, term_base, containing)


def get_entries(store: Store, entry_ids: Sequence[int]) -> list[TermEntry]:
    with store.begin_read() as connection:
        return terms.get_entries(connection, entry_ids)


def save_entry(store: Store, project_id: int, entry: TermEntry, term_base: TermBase | None = None) -> None:
    """Update a stored `entry`, or add a new one to `term_base`, by default the project's writable one."""
    with store.begin_write() as connection:
        if entry.id:
            terms.update_entry(connection, entry)
        else:
            terms.add_entry(connection, term_base or terms.ensure_writable_term_base(connection, project_id), entry)


def list_term_bases(store: Store, project_id: int) -> tuple[list[TermBase], list[TermAttachment]]:
    """Return all termbases, and the project's attachments."""
    with store.begin_read() as connection:
        return terms.list_term_bases(connection), terms.list_term_attachments(connection, project_id)


def create_term_base(store: Store, project_id: int, name: str) -> None:
    """Create a termbase, and attach it read-only to the project."""
    with store.begin_write() as connection:
        terms.attach_term_base(connection, project_id, TermAttachment(terms.create_term_base(connection, name)))


def ensure_writable_term_base(store: Store, project_id: int) -> TermBase:
    with store.begin_write() as connection:
        return terms.ensure_writable_term_base(connection, project_id)
