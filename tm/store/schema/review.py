"""Tables of error marks, review configuration and rubric verdicts."""

from sqlalchemy import JSON, Boolean, Column, Integer, Table, Text

from tm.store.schema.base import TaggedType, create_owner_column, metadata

error_marks = Table(
    "error_marks",
    metadata,
    Column("id", Integer, primary_key=True),
    create_owner_column("segment_id", "segments"),
    Column("source", TaggedType, nullable=False),
    Column("target", TaggedType, nullable=False),
    Column("side", Text, nullable=False),
    Column("start", Integer, nullable=False),
    Column("end", Integer, nullable=False),
    Column("type", Text, nullable=False),
    Column("severity", Text, nullable=False),
    Column("comment", Text, nullable=False),
    Column("reviewer", Text, nullable=False),
    Column("time", Integer, nullable=False),
    Column("blind", Boolean, nullable=False),
    sqlite_autoincrement=True,
)

# A project's own copy of its typology, specification and guidelines.
review_configs = Table(
    "review_papers",
    metadata,
    create_owner_column("project_id", "projects", primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("body", JSON, nullable=False),
)

rubric_verdicts = Table(
    "rubric_verdicts",
    metadata,
    create_owner_column("project_id", "projects", primary_key=True),
    Column("grader", Text, primary_key=True),
    Column("parameter", Text, primary_key=True),
    Column("directive", Text, primary_key=True),
    Column("met", Boolean, nullable=False),
)
