"""A study's definition as a TOML file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import tomlkit

from app.research.studies.definition import TABLE_TYPES, AssignmentMode, Study, StudyText, normalise_key, parse_record
from resources import ROOT
from tm.decoding import read_utf8_text
from tm.errors import add_path_to_errors
from tm.exchange.toml import read_toml
from tm.outputs import Approval, approve_replacement, write_output
from tm.records.settings import Settings, get_keys_by_field
from tm.store.database import Store
from tm.store.projects import get_project, list_documents

_TEMPLATE = ROOT / "studies" / "study.toml"


def read_study(path: Path) -> Study:
    """Read a definition, which may be incomplete; see `validate_study`."""
    with add_path_to_errors(path):
        return parse_record(Study, read_toml(path))


def create_default_study(store: Store, project: str = "") -> Study:
    """Return a study of post-editing versus translating from scratch on `project`."""
    study = read_study(_TEMPLATE)
    if not project:
        return study
    with store.begin_read() as connection:
        documents = list_documents(connection, get_project(connection, project).id)
    return replace(
        study,
        project=project,
        texts=tuple(StudyText(document.name) for document in documents),
        assign=AssignmentMode.BY_TEXT if len(documents) > 1 else AssignmentMode.BY_SEGMENT,
    )


def write_study(path: Path, study: Study, template: Path | None = None) -> None:
    """Write `study`, changing only what differs from `template` to preserve its comments."""
    approval = Approval.for_paths([path] if template == path else [])  # An edit in place.
    template = template or _TEMPLATE
    original, document = read_study(template), tomlkit.parse(read_utf8_text(template))
    original_keys = {normalise_key(key): key for key in document}
    original_values = serialise_record(original)
    for name, value in serialise_record(study).items():
        key = original_keys.get(name, name)
        if value == original_values[name]:
            continue
        if name in TABLE_TYPES:
            document.pop(key, None)
            defaults = serialise_record(TABLE_TYPES[name]())
            value = [{k: v for k, v in table.items() if v != defaults[k]} for table in value]
        elif isinstance(value, str) and "\n" in value:
            value = tomlkit.string(value, multiline=not value.startswith("\n"))
        document[key] = value
    with approve_replacement(approval), write_output(path) as temporary_path:
        temporary_path.write_text(tomlkit.dumps(document), encoding="utf-8", newline="")


def serialise_record(record: Settings) -> dict[str, Any]:
    """Return the input of `parse_record`: only dicts, lists, strings, numbers and booleans."""
    values = {key: getattr(record, name) for name, key in get_keys_by_field(record).items()}
    for key, value in values.items():
        if isinstance(value, tuple):
            values[key] = list(map(serialise_record, value) if key in TABLE_TYPES else value)
    return dict(msgspec.to_builtins(values))
