"""Rule sets as YAML files: presets, import and export."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import yaml
from msgspec import field

from app.rules.engine import validate_rule
from resources import ROOT
from tm.errors import CaesuraError, InputError, add_path_to_errors
from tm.files import read_file
from tm.limits import check_file_size
from tm.outputs import write_output
from tm.records.rule import MatchPosition, Rule, RuleStage
from tm.schemas import ClosedSchema, convert_data

PRESET_DIRECTORY = ROOT / "rules"

_MAX_FILE_BYTES = 2_000_000
_MAX_TABLE_ROWS = 100_000  # In total, since many rules can alias one table.
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class _RuleSchema(ClosedSchema, frozen=True, kw_only=True, omit_defaults=True):
    """A `Rule` as a file holds it."""

    name: str = field(name="name", default="")
    pattern: str = field(name="pattern")
    replacement: str = field(name="replacement")
    stage: RuleStage = field(name="stage", default=RuleStage.AFTER)
    condition: str = field(name="condition", default="")
    is_regex: bool = field(name="is_regex", default=False)
    match_case: bool = field(name="match_case", default=True)
    place: MatchPosition = field(name="place", default=MatchPosition.ANYWHERE)
    table: dict[str, str] = field(name="table", default_factory=dict)
    source_language: str = field(name="source_language", default="")
    target_languages: tuple[str, ...] = field(name="target_languages", default=())
    engine: str = field(name="engine", default="")
    enabled: bool = field(name="enabled", default=True)
    note: str = field(name="note", default="")


@dataclass(frozen=True, slots=True)
class RuleFile:
    name: str
    description: str
    rules: tuple[Rule, ...]


def list_preset_names() -> list[str]:
    return sorted(path.stem for path in PRESET_DIRECTORY.glob("*.yaml"))


@cache
def load_preset(name: str) -> RuleFile:
    return read_rules(PRESET_DIRECTORY / f"{name}.yaml")


def read_rules(path: Path) -> RuleFile:
    with add_path_to_errors(path):
        check_file_size(path.stat().st_size, _MAX_FILE_BYTES)
        try:
            # Nodes keep every value as text, so that Norwegian's "no" stays a language.
            root = yaml.compose(read_file(path), yaml.BaseLoader)
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            cause = getattr(error, "problem", None) or "it must be text in UTF-8"
            raise InputError(f"it is not valid YAML: {cause}", mark and mark.line + 1) from error
        except RecursionError as error:
            raise InputError("it is nested too deeply") from error
        top = _parse_mapping(root) if isinstance(root, yaml.MappingNode) else {}
        if not isinstance(top.get("rules"), yaml.SequenceNode) or not top["rules"].value:
            raise InputError("it holds no list of rules under “rules:”")
        rules, row_count = [], 0
        for node in top["rules"].value:
            rules.append(_parse_rule(node))
            if (row_count := row_count + len(rules[-1].table) + 1) > _MAX_TABLE_ROWS:
                raise InputError(f"it has over {_MAX_TABLE_ROWS:,} rules and table rows")
        name, description = (_parse_scalar(top[key]) if key in top else "" for key in ("name", "description"))
        return RuleFile(name.strip() or path.stem, description.strip(), tuple(rules))


def write_rules(path: Path, name: str, rules: Sequence[Rule]) -> None:
    if not rules:
        raise CaesuraError("There are no rules to export.")
    content = {"name": name, "rules": list(map(_serialise_rule, rules))}
    with write_output(path) as temporary_path:
        temporary_path.write_bytes(yaml.safe_dump(content, allow_unicode=True, sort_keys=False).encode())


def _serialise_rule(rule: Rule) -> Any:
    values: dict[str, Any] = {name: getattr(rule, name) for name in _RuleSchema.__struct_fields__}
    values["table"] = dict(rule.table)
    return msgspec.to_builtins(_RuleSchema(**values))


def _parse_rule(node: Any) -> Rule:
    nodes = {key.strip().lower(): value for key, value in _parse_mapping(node).items()}
    lines = {key: value.start_mark.line + 1 for key, value in (nodes | {"": node}).items()}
    rule = convert_data({key: _parse_value(key, value) for key, value in nodes.items()}, _RuleSchema, "the rule", lines)
    values = msgspec.structs.asdict(rule)
    values["table"] = tuple(rule.table.items())
    try:
        return validate_rule(Rule(**values))
    except CaesuraError as error:
        cause = str(error).removesuffix(".")
        raise _build_input_error(node, cause[0].lower() + cause[1:]) from error


def _parse_value(key: str, node: Any) -> Any:
    match key:
        case "table":
            return {word: _parse_scalar(value) for word, value in _parse_mapping(node).items() if word}
        case "target_languages":
            return list(map(_parse_scalar, node.value if isinstance(node, yaml.SequenceNode) else [node]))
        case "stage" | "place" | "is_regex" | "match_case" | "enabled":
            return _BOOLEANS.get(choice := _parse_scalar(node).strip().lower(), choice)
    return _parse_scalar(node) if isinstance(node, yaml.ScalarNode) else None


def _parse_mapping(node: Any) -> dict[str, Any]:
    if not isinstance(node, yaml.MappingNode):
        raise _build_input_error(node, "expected a mapping of “name: value” lines")
    mapping: dict[str, Any] = {}
    for key, value in node.value:
        if _parse_scalar(key) in mapping:
            raise _build_input_error(key, f"“{key.value}” is given twice")
        mapping[key.value] = value
    return mapping


def _parse_scalar(node: Any) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise _build_input_error(node, "expected a string; put it in single quotes")
    return str(node.value)


def _build_input_error(node: Any, cause: str) -> InputError:
    return InputError(cause, node.start_mark.line + 1)
