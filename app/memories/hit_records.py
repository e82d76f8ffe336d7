"""A match or concordance hit as a flat record, for `--json` and the Python API."""

from tm.local_time import to_utc_time
from tm.records.memory import ConcordanceHit, Match

HIT_COLUMNS = (
    "source", "target", "memory", "unit", "origin", "mt", "created", "created_by", "changed", "changed_by", "used",
    "used_by", "uses", "project", "file", "client", "subject",
)  # fmt: skip


def describe_hit(hit: Match | ConcordanceHit) -> dict[str, object]:
    unit = hit.unit
    cells = (
        str(hit.source), str(hit.target), hit.memory.name, unit.id, unit.origin, unit.raw_mt,
        _format_timestamp(unit.created), unit.created_by, _format_timestamp(unit.changed), unit.changed_by,
        _format_timestamp(unit.used), unit.used_by, unit.uses, unit.project, unit.file, unit.client, unit.subject,
    )  # fmt: skip
    return dict(zip(HIT_COLUMNS, cells, strict=True))


def _format_timestamp(seconds: int | None) -> str | None:
    return None if seconds is None else to_utc_time(seconds).isoformat()
