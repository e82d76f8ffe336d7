"""Loading and saving a settings group: a project's, or the user's if `project_id` is None."""

from collections.abc import Callable

from tm.records.settings import Settings
from tm.store import settings as queries
from tm.store.database import Store


def load_settings[S: Settings](store: Store, group: type[S], project_id: int | None = None) -> S:
    with store.begin_read() as connection:
        return queries.load_settings(connection, group, project_id)


def save_settings(store: Store, settings: Settings, project_id: int | None = None) -> None:
    with store.begin_write() as connection:
        queries.save_settings(connection, settings, project_id)


def update_settings[S: Settings](store: Store, group: type[S], project_id: int | None, update: Callable[[S], S]) -> S:
    """Atomically replace the saved settings with the result of `update`, and return it."""
    with store.begin_write() as connection:
        settings = update(queries.load_settings(connection, group, project_id))
        queries.save_settings(connection, settings, project_id)
    return settings
