"""A store of each released format opens whole."""

import json
import lzma
import os
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import NullPool, create_engine

from tm.store.schema import metadata

DIRECTORY = Path(__file__).parent
RELEASED_VERSIONS = sorted(int(path.stem) for path in DIRECTORY.glob("*.json"))


@pytest.fixture(params=RELEASED_VERSIONS)
def version(request):
    path = Path(os.environ["CAESURA_DB"])
    path.parent.mkdir()
    path.write_bytes(lzma.decompress((DIRECTORY / f"{request.param}.db.xz").read_bytes()))
    return request.param


def test_tables_are_migrated_to_the_current_schema(version, cli):
    cli("project", "list")
    engine = create_engine(f"sqlite:///{os.environ['CAESURA_DB']}", poolclass=NullPool)
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_commands_print_the_values_recorded_at_release(version, cli):
    for command, expected in json.loads((DIRECTORY / f"{version}.json").read_bytes()).items():
        row_pairs = zip(expected, cli.json(*command.split()), strict=True)
        assert [{key: new[key] for key in old} for old, new in row_pairs] == expected


def test_integrity_check_search_and_export_succeed(version, cli, tmp_path):
    cli("check")
    languages = "--source-lang", "en", "--target-lang", "de"
    (result,) = cli.json("match", "--memory", "manuals", *languages, input="Charging takes about 9 hours.")
    assert result["matches"][0]["target"] == "Das Aufladen dauert etwa 9 Stunden."
    cli("export", "Sample", "--out", tmp_path / "out")
    assert "auszuschalten. 😀</target>" in (tmp_path / "out/bicycle-light.xlf").read_text("utf-8")
