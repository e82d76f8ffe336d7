"""The user's choice of whether to record, for all projects at once."""

from dataclasses import replace

from tm.records.project import ProjectSettings, UserSettings
from tm.store.database import Store
from tm.store.projects import list_projects
from tm.store.settings import load_settings, save_settings


def disable_recording(store: Store) -> None:
    """Switch recording off in all existing projects, and as the default for new ones."""
    with store.begin_write() as connection:
        save_settings(connection, replace(load_settings(connection, UserSettings), record_new_projects=False))
        for project in list_projects(connection):
            settings = load_settings(connection, ProjectSettings, project.id)
            save_settings(connection, replace(settings, recording=False), project.id)
