"""Collect the names and values in Caesura's outputs, and compare them with the frozen ones."""

import csv
import json
import math
import os
import shlex
import sqlite3
import tomllib
import zipfile
from contextlib import closing, suppress
from pathlib import Path

import yaml
from lxml import etree

DATA_DIRECTORY = Path(__file__).parent / "data"

# The value of one of these keys selects a record's schema, so it prefixes the record's key paths.
_DISCRIMINATOR_KEYS = ("table", "type", "kind")
# The values of these keys are identifiers that scripts compare against.
_IDENTIFIER_KEYS = frozenset(
    {"as", "band", "cause", "check", "condition", "doubt", "flags", "format", "group", "in",
     "metric", "origin", "place", "severity", "side", "stage", "status", "tag", "tool", "verdict"}
)  # fmt: skip
_JSON_TYPES = {bool: "boolean", int: "number", float: "number", str: "string"}


def list_key_paths(value, path="", key=""):
    """Yield the path of every nested key in `value`, with the JSON type of each non-null leaf."""
    if isinstance(value, dict):
        for name in _DISCRIMINATOR_KEYS:
            if isinstance(value.get(name), str):
                path += f"({name}={value[name]})"
        for name, child in value.items():
            yield f"{path}.{name}"
            yield from list_key_paths(child, f"{path}.{name}", name)
    elif isinstance(value, list):
        for child in value:
            yield from list_key_paths(child, f"{path}[]", key)
    elif isinstance(value, str) and key in _IDENTIFIER_KEYS:
        yield f"{path} = {value}"
    elif value is not None:
        yield f"{path}: {_JSON_TYPES[type(value)]}"


def read_csv_rows(path, delimiter=","):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def list_content_names(name, content):
    """Yield the keys, columns, elements or archive members in the file `name`."""
    suffix = Path(name).suffix
    if name.endswith(".schema.json"):
        return  # The `read_project_files` scenario pins the schema.
    if suffix == ".json":
        yield from list_key_paths(json.loads(content))
    elif suffix == ".jsonl":
        for line in content.splitlines():
            yield from list_key_paths(json.loads(line))
    elif suffix == ".toml":
        yield from list_key_paths(tomllib.loads(content.decode()))
    elif suffix == ".yaml":
        yield from list_key_paths(yaml.safe_load(content))
    elif suffix in (".xml", ".xlf", ".tmx", ".tbx"):
        for element in etree.fromstring(content).iter(etree.Element):
            yield element.tag
            yield from (f"{element.tag}@{attribute}" for attribute in element.attrib)
            if element.tag == "prop":
                yield f"prop@type = {element.get('type')}"
    elif suffix != ".html":
        lines = content.decode("utf-8-sig").splitlines()
        header, *rows = csv.reader(lines, delimiter="," if suffix == ".csv" else "\t")
        yield from header
        if Path(name).name == "dictionary.csv":
            key_length = header.index("column") + 1
            yield from ("row " + ".".join(row[:key_length]) for row in rows)


def list_file_names(path):
    if not path.suffix.startswith(".caesura-"):
        yield from list_content_names(path.name, path.read_bytes())
        return
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            yield member
            for name in list_content_names(member, archive.read(member)):
                yield f"{member} {name}"


def query_store(statement, parameters=()):
    with closing(sqlite3.connect(os.environ["CAESURA_DB"])) as connection, connection:
        return connection.execute(statement, parameters).fetchall()


def list_store_names():
    """Yield each table's columns, and the key paths of all JSON that is stored in them."""
    tables = query_store("SELECT name FROM pragma_table_list WHERE schema='main' AND type='table'")
    for (table,) in tables:
        if table.startswith("sqlite_"):
            continue
        for (column,) in query_store("SELECT name FROM pragma_table_info(?)", (table,)):
            yield f"{table}.{column}"
            scope = '"group"' if table == "settings" else "''"
            for group, cell in query_store(f'SELECT DISTINCT {scope}, "{column}" FROM "{table}"'):
                with suppress(TypeError, ValueError):  # The cell is not JSON.
                    if isinstance(value := json.loads(cell), dict | list):
                        yield from list_key_paths(value, f"{table}.{column} {group}")


class Snapshot:
    """What one scenario observed. `names` may gain members; `values` may gain only keys."""

    def __init__(self, cli):
        self.cli = cli
        self.names = {}
        self.values = {}

    def run_command(self, command, **options):
        return self.cli(*shlex.split(command), **options)

    def add_names(self, label, names):
        self.names.setdefault(label, set()).update(names)

    def add_json_keys(self, command, **options):
        records = self.cli.json(*shlex.split(command), **options)
        assert records, f"`caesura {command} --json` printed no record"
        self.add_names(f"caesura {command}", (p for r in records for p in list_key_paths(r)))
        return records

    def add_json_values(self, command, ignored_keys=()):
        self.values[f"caesura {command}"] = [
            {key: value for key, value in record.items() if key not in ignored_keys}
            for record in self.cli.json(*shlex.split(command))
            if record.get("table") != "notes"
        ]

    def add_files(self, *patterns):
        for pattern in patterns:
            paths = sorted(path for path in Path().glob(pattern) if path.is_file())
            assert paths, f"no file matches {pattern}"
            for path in paths:
                self.add_names(f"file {path.as_posix()}", list_file_names(path))

    def add_matching_file(self, pattern):
        """For one file whose name has a random part."""
        (path,) = Path().glob(pattern)
        self.add_names(f"file {pattern}", list_file_names(path))

    def add_files_by_suffix(self, directory):
        """For files whose stems are session names, which are not pinned."""
        for path in Path(directory).rglob("*.*"):
            self.add_names(f"file {directory}/*{path.suffix}", list_file_names(path))

    def to_json(self):
        names = {label: sorted(names) for label, names in self.names.items()}
        return {"names": names, "values": self.values}


def load_expected(scenario_name):
    return json.loads((DATA_DIRECTORY / "expected" / f"{scenario_name}.json").read_bytes())


def list_value_differences(expected, actual, path):
    if isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            if key in actual:
                yield from list_value_differences(value, actual[key], f"{path}/{key}")
            else:
                yield f"{path}/{key} is missing"
    elif isinstance(expected, list) and isinstance(actual, list) and len(expected) == len(actual):
        for index, pair in enumerate(zip(expected, actual, strict=True)):
            yield from list_value_differences(*pair, f"{path}/{index}")
    elif isinstance(expected, float) and isinstance(actual, float):
        if not math.isclose(expected, actual, rel_tol=1e-6, abs_tol=1e-9):
            yield f"{path} is {actual}, expected {expected}"
    elif expected != actual:
        yield f"{path} is {actual!r}, expected {expected!r}"


def list_differences(expected, actual):
    """Yield a message for each name or value of `expected` that `actual` lacks."""
    for label, names in expected["names"].items():
        if label not in actual["names"]:
            yield f"{label} is missing"
        else:
            missing_names = sorted(set(names) - set(actual["names"][label]))
            yield from (f"{label}: {name} is missing" for name in missing_names)
    yield from list_value_differences(expected["values"], actual["values"], "values")
