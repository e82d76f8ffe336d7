"""The sample project, which shows matches, terms and MT with nothing to download."""

import json

from app.documents.importer import ImportOptions, import_files
from app.mt.translator import cache_output
from resources import ROOT
from tm.progress import Progress, ignore_progress
from tm.records.project import Project
from tm.store.database import Store
from tm.store.projects import find_project, get_project
from tm.store.segments import iter_project_segments
from tm.text.tagged import TaggedText

NAME = "Sample"
FILES = [ROOT / "sample" / name for name in ("bicycle-light.xlf", "manuals.tmx", "terms.csv")]
# A local engine's real output, written by packaging/sample_mt.py.
STORED_MT = ROOT / "sample" / "machine.json"


def get_or_create_sample(store: Store, progress: Progress = ignore_progress) -> Project:
    """Return the sample project, importing it first if it does not exist."""
    with store.begin_read() as connection:
        if project := find_project(connection, NAME):
            return project
    import_files(store, FILES, ImportOptions(NAME), progress)
    stored_mt = json.loads(STORED_MT.read_bytes())
    with store.begin_write() as connection:
        project = get_project(connection, NAME)
        for segment in list(iter_project_segments(connection, project.id)):
            source = segment.source
            target = TaggedText.parse(stored_mt["targets"][str(source)]).copy_codes_from(source)
            cache_output(connection, project.id, stored_mt["model"], segment.languages, source, target)
    return project
