"""Write the sample's stored MT with the installed engine that is named as the argument."""

import json
import sys
import tempfile
from pathlib import Path

from app.documents import sample
from app.documents.importer import ImportOptions, import_files
from app.editing.context import list_contexts
from app.suggestions.providers import MtProvider, MtQuery
from tm.store.database import Store
from tm.store.projects import get_project
from tm.store.segments import iter_project_segments


def main(model: str) -> None:
    with tempfile.TemporaryDirectory() as directory, Store(Path(directory, "sample.db")) as store:
        import_files(store, sample.FILES, ImportOptions(sample.NAME))
        with store.begin_read() as connection:
            project = get_project(connection, sample.NAME)
            segments = list(iter_project_segments(connection, project.id))
        queries = [MtQuery(*pair, ()) for pair in zip(segments, list_contexts(segments), strict=True)]
        reply = MtProvider(store, project.id, model).translate_segments(queries, first_only=True)
    targets = {
        str(segment.source): str(suggestions[0].target)
        for segment, suggestions in zip(segments, reply.suggestions, strict=True)
    }
    content = json.dumps({"model": model, "targets": targets}, ensure_ascii=False, indent=2)
    sample.STORED_MT.write_text(content + "\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
