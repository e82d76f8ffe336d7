"""Finding a source's repetitions without loading a project's segments."""

import json

from tm.store.database import Connection, get_raw_connection
from tm.text.tagged import TaggedText


def list_repetition_candidates(connection: Connection, project_id: int, source: TaggedText) -> list[int]:
    """Return a superset of the ids of the project's segments with the text and tag structure of `source`."""
    condition, value = "source = ?", source.pack()
    if source.bare is None:  # Repetitions have the same runs in their packed JSON, but may differ in their codes.
        longest_run = max((part for part in source.parts if isinstance(part, str)), key=len, default="")
        condition = "typeof(source) = 'blob' AND instr(source, ?)"
        value = json.dumps(longest_run, ensure_ascii=False).encode() if longest_run else b"["
    in_project = "document_id IN (SELECT id FROM documents WHERE project_id = ?)"
    query = f"SELECT id FROM segments WHERE {in_project} AND {condition}"
    return [row[0] for row in get_raw_connection(connection).execute(query, (project_id, value))]
