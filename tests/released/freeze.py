"""Regenerate `data/expected` and `data/files` from the code on the import path.

Run `python -m tests.released.freeze [SCENARIO...]` on the code of a release only. Running it to
make a failing test pass discards the compatibility that the test protects.
"""

import json
import lzma
import os
import pyexpat  # noqa: F401 (must load before Qt, which can load an older libexpat)
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from tests.released import adapters
from tests.released.scenarios import FILES_DIRECTORY, JUDGING_TASKS, SCENARIOS
from tests.released.snapshots import DATA_DIRECTORY, Snapshot, query_store

OUTPUT_PATTERNS = {
    "write_store": ("sent.*", "models/prepared/*", "store.db.xz"),
    "write_log": ("log.jsonl", "translog.xml"),
    "write_study": ("study/**/*", "*.caesura-result"),
    "write_judging": tuple(f"{task}/**/*" for task in JUDGING_TASKS),
}


def export_store():
    """Write `store.db.xz`, without the absolute paths of the imported files."""
    query_store("UPDATE documents SET path = ''")
    query_store("VACUUM INTO 'store.db'")
    Path("store.db.xz").write_bytes(lzma.compress(Path("store.db").read_bytes()))


def freeze_scenario(scenario):
    name, snapshot = scenario.__name__, Snapshot(adapters.create_cli())
    shutil.copytree(DATA_DIRECTORY / "inputs", ".", dirs_exist_ok=True)
    os.environ["CAESURA_DB"] = str(Path("data/caesura.db").absolute())
    os.environ["CAESURA_MODELS"] = str(Path("models").absolute())
    scenario(snapshot)
    expected_text = json.dumps(snapshot.to_json(), ensure_ascii=False, indent=1)
    (DATA_DIRECTORY / "expected" / f"{name}.json").write_text(expected_text + "\n", "utf-8")
    if name == "write_store":
        export_store()
    elif name == "write_log":
        shutil.copy("jsonl/log.jsonl", ".")
        shutil.copy(next(Path("translog").rglob("*.xml")), "translog.xml")
    for pattern in OUTPUT_PATTERNS.get(name, ()):
        for old_path in filter(Path.is_file, list(FILES_DIRECTORY.glob(pattern))):
            old_path.unlink()
        for path in filter(Path.is_file, Path().glob(pattern)):
            (FILES_DIRECTORY / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, FILES_DIRECTORY / path)


def main():
    os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
    for scenario in SCENARIOS:
        if scenario.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with tempfile.TemporaryDirectory() as directory, chdir(directory):
                freeze_scenario(scenario)


if __name__ == "__main__":
    main()
