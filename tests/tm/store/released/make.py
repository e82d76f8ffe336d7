"""Snapshot a store of the current format and its command outputs. Run once per release.

python -m tests.tm.store.released.make
"""

import json
import lzma
import os
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from app.documents.sample import get_or_create_sample
from app.editing import commands
from app.editing.confirmation import confirm_segment
from app.editing.session import EditSession
from app.editing.split_merge import split_current_segment
from app.qa.runner import check_project, set_findings_ignored
from tests.conftest import Cli
from tests.sessions import go_to_segment, type_text
from tm.records.event import EventKind
from tm.store.database import Store
from tm.store.migrations import get_current_version

DIRECTORY = Path(__file__).parent
COMMANDS = [
    "segments Sample",
    "project settings Sample",
    "settings",
    "memory list",
    "memory units Sample",
    "memory units manuals",
    "terms show Sample",
    "rules show --project Sample",
    "review errors Sample",
    "spelling words de",
    "log verify Sample",
]


def populate_store(cli, path):
    cli("settings", "author=Translator", "participant=P07")
    with Store(path) as store:
        project = get_or_create_sample(store)
        cli("project", "settings", "Sample", "client=Client", "mt-threshold=80")
        cli("rules", "add", "--project", "Sample", "--find", "die Akku", "--replace", "der Akku")
        cli("pretranslate", "Sample")
        session = EditSession(store, project)
        for number, text in ((3, " 😀"), (6, "!")):
            go_to_segment(session, number)
            session.record_event(EventKind.KEY_DOWN, key=text[-1])
            type_text(session, text)
            confirm_segment(session)
        commands.add_comment(session, session.current.id, "Ask the client")
        go_to_segment(session, 10)
        split_current_segment(session, 36)
        session.close()
        set_findings_ignored(store, check_project(store, project.id)[:1])
    cli("review", "mark", "Sample", 2, "Mistranslation", "--text", "Leuchte")
    cli("review", "typology", "Sample", "--use", "mqm-core")
    cli("spelling", "words", "de", "--add", "Fahrradleuchte")
    cli("send", "Sample", "--format", "xliff", "--out", path.with_name("sent.xlf"))


def main():
    with tempfile.TemporaryDirectory() as temp_directory:
        path, cli = Path(temp_directory, "store.db"), Cli()
        os.environ.update(CAESURA_DB=str(path), CAESURA_MODELS=str(Path(temp_directory, "models")))
        populate_store(cli, path)
        with closing(sqlite3.connect(path, isolation_level=None)) as connection:
            connection.executescript("UPDATE documents SET path = ''; VACUUM")
        outputs = {command: cli.json(*command.split()) for command in COMMANDS}
        (DIRECTORY / f"{get_current_version()}.db.xz").write_bytes(lzma.compress(path.read_bytes()))
    lines = (f" {json.dumps(q)}: {json.dumps(a, ensure_ascii=False)}" for q, a in outputs.items())
    (DIRECTORY / f"{get_current_version()}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    main()
