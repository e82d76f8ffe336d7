"""Format 1 gave prepared MT to every project. Each project keeps the prepared MT that it used."""

import json

lazy from alembic.operations import Operations

from tm.records.event import EventKind

# The store does not know which engines are prepared MT, so all are listed; others are ignored.
_USED_ENGINES = """
    WITH own AS (
        SELECT segments.id, origin, system
        FROM segments JOIN documents ON documents.id = document_id
        WHERE project_id = :project_id AND touched
    )
    SELECT system FROM own WHERE origin = 'mt'
    UNION SELECT system FROM versions WHERE origin = 'mt' AND segment_id IN (SELECT id FROM own)
    UNION SELECT json_extract(suggestion.value, '$.system')
    FROM recordings JOIN events ON recording_id = recordings.id,
        json_each(detail, '$.suggestions') AS suggestion
    WHERE project_id = :project_id AND tool = 'window' AND kind = :kind
        AND suggestion.type = 'object' AND json_extract(suggestion.value, '$.origin') = 'mt'
"""
_SETTINGS_ROW = """project_id = :project_id AND "group" = 'machine'"""


def keep_used_prepared_mt(operations: Operations) -> None:
    """Fill `prepared_stamps` in the settings of each project that chose or used an engine."""
    execute = operations.get_bind().exec_driver_sql
    for project_id in execute("SELECT id FROM projects").scalars().all():
        parameters = {"project_id": project_id, "kind": EventKind.SHOWN.value}
        stored = execute(f'SELECT "values" FROM settings WHERE {_SETTINGS_ROW}', parameters)
        values = json.loads(stored.scalar() or "{}")
        if values.get("chosen"):
            names = values.get("engines", [])
        else:
            names = sorted(filter(None, execute(_USED_ENGINES, parameters).scalars()))
        if names:
            values["prepared_stamps"] = [[name, ""] for name in names]
            execute(f"DELETE FROM settings WHERE {_SETTINGS_ROW}", parameters)
            execute(
                """INSERT INTO settings (project_id, "group", "values") VALUES (?, 'machine', ?)""",
                (project_id, json.dumps(values)),
            )
