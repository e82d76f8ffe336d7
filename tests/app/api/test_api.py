import csv
import inspect
import lzma
import re
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import caesura
import pandas as pd
import pytest

import docs
from app.api.columns import normalise_columns
from app.projects.catalog import rename_project
from app.research.interchange.tidy_csv import to_csv_cell
from app.research.measures.parameters import DEFAULT_PARAMETERS
from app.research.tprdb.parameters import DEFAULT_TPRDB_PARAMETERS
from tests.app.research.recorded_session import SimulatedTranslator, create_varied_project, make_project
from tests.tm.store import released
from tm import files
from tm.errors import StoreError
from tm.exchange.tables import unescape_cell
from tm.records.memory import Unit, UnitVariant
from tm.records.segment import Origin
from tm.search import indexing
from tm.store.database import Store
from tm.store.memories import create_memory
from tm.store.read_only import ReadOnlyStore
from tm.store.units import add_unit
from tm.text.tagged import TaggedText


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def add_memory(store):
    with store.begin_write() as connection:
        memory = create_memory(connection, "manuals")
        for pair in (("Save the file.", "Datei sichern."), ("Open the door.", "Tür öffnen.")):
            add_unit(
                connection,
                memory.id,
                Unit(tuple(map(UnitVariant, ("en", "de"), map(TaggedText.of, pair), strict=True))),
            )
    return memory


@pytest.fixture
def project(store):
    create_varied_project(store)
    with caesura.open_store() as api_store:
        yield api_store.get_project("job")


def test_tables_equal_the_csv_export_and_have_one_type_per_column(project, cli, tmp_path):
    cli("log", "export", "job", "--format", "csv", "--pause", 1000, "--out", tmp_path / "csv")
    names = [name for name in project.list_tables() if not name.startswith("gaze_")]
    tables = project.load_tables(names, caesura.TableOptions(pause=1000))
    for name in ("segments", "pauses", "events"):
        with (tmp_path / "csv" / f"{name}.csv").open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)
        assert header == list(tables[name])
        for texts, cells in zip(zip(*rows, strict=True), tables[name].values(), strict=True):
            parse = float if any(type(cell) is float for cell in cells) else unescape_cell
            expected = [parse(text) if text else "" for text in texts]
            actual = ["" if cell is None else to_csv_cell(cell) for cell in cells]
            assert (actual if parse is float else list(map(str, actual))) == expected
    for table in tables.values():
        assert all(len({type(cell) for cell in cells} - {type(None)}) <= 1 for cells in table.values())
    assert pd.DataFrame(tables["st"])["SToken"].tolist()[:3] == ["Press", "Save", "now"]


def test_mask_hides_the_text_of_every_table(project):
    names = [name for name in project.list_tables() if not name.startswith("gaze_")]
    assert not re.search(
        "Speichern|Sichern|morning|manual", str(project.load_tables(names, caesura.TableOptions(mask=True)))
    )


def test_options_have_every_setting_with_its_default():
    defaults = asdict(DEFAULT_PARAMETERS) | asdict(DEFAULT_TPRDB_PARAMETERS)
    assert asdict(caesura.TableOptions()) == defaults | {"mask": False}


def test_columns_get_one_built_in_type():
    columns = normalise_columns({"ratio": [0, 0.5, None], "origin": [Origin.MT, None], "flag": [True, None]})
    assert repr(columns) == "{'ratio': [0.0, 0.5, None], 'origin': ['mt', None], 'flag': [True, None]}"


def test_replay_gives_the_segment_and_the_whole_text_at_a_time(project):
    assert project.list_recordings()["number"] == [1, 2]
    replay = project.load_replay(1)
    state = replay.get_state(2040)
    assert (state.segment, state.target, state.caret) == (1, "Drücke {1>Si<1} jetzt.", 10)
    assert state.suggestions == ("Drücke {1>Sichern<1} jetzt.",)
    assert replay.get_state(6750).preedit == "おは"
    assert replay.get_text(20_000)["target"] == ["Drücke {1>Speichern 👍🏽<1} jetzt.", "お早う", "", ""]


def test_scores_equal_the_command_line(cli, tmp_path):
    for name, text in (("hyp", "a b c d"), ("ref", "a b x d")):
        (tmp_path / name).write_text(text)
    (result,) = cli.json("score", "--metric", "hter", "--hyp", tmp_path / "hyp", "--ref", tmp_path / "ref")
    assert caesura.compute_scores("HTER", pd.Series(["a b c d"]), ["a b x d"]) == ([0.25], 0.25, result["signature"])


def test_closed_store_is_searched_without_any_trace(store, monkeypatch):
    memory = add_memory(store)
    with monkeypatch.context() as patch:
        patch.setattr(indexing, "INDEX_VERSION", "older")
        indexing.rebuild_index(store, memory.id)
    store.close()
    files = read_directory(store.path.parent)
    with caesura.open_store(store.path) as api_store:
        matches = api_store.find_matches("manuals", ["None.", "Save the files."], "en", "de")
        assert (matches["query_index"], matches["score"], matches["target"]) == ([1], [83], ["Datei sichern."])
        assert api_store.search_concordance("manuals", "Tür", "en", "de", "target")["source"] == ["Open the door."]
    assert read_directory(store.path.parent) == files


def test_store_in_use_is_read_up_to_date_and_not_compacted(store, monkeypatch):
    add_memory(store)
    monkeypatch.setattr(indexing, "_MAX_CHANGES", 0)
    project = make_project(store, ["One."])
    with caesura.open_store() as api_store, SimulatedTranslator(store, project) as translator:
        translator.enter_segment(1)
        for expected in ("a", "aa"):
            translator.type_text("a")
            translator.session.save()
            with store.begin_write():  # A reader that needed the write lock would time out.
                assert api_store.get_project("job").load_table("segments")["final"] == [expected]
                assert api_store.find_matches("manuals", "Save the file.", "en", "de")["score"] == [100]


def test_sqlite_itself_refuses_a_write(store):
    with ReadOnlyStore(store.path) as reader, pytest.raises(StoreError, match="is read-only"):  # noqa: SIM117
        with reader.open_connection() as connection:
            create_memory(connection, "new")


def test_change_during_an_unlocked_read_is_an_error(store):
    project = make_project(store, ["One."])
    store.close()
    with ReadOnlyStore(store.path) as reader, pytest.raises(StoreError, match="changed while"):  # noqa: SIM117
        with reader.begin_read(), Store(store.path) as writer:
            rename_project(writer, project.id, "other")


def test_store_of_an_older_format_is_migrated_only_in_a_temporary_copy(tmp_path, monkeypatch):
    for name in ("old", "temporary"):
        (tmp_path / name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    data = lzma.decompress(Path(released.__file__).with_name("1.db.xz").read_bytes())
    (tmp_path / "old" / "1.db").write_bytes(data)
    with caesura.open_store(tmp_path / "old" / "1.db") as api_store:
        assert any("😀" in text for text in api_store.get_project("Sample").load_table("segments")["final"])
    assert (read_directory(tmp_path / "old"), read_directory(tmp_path / "temporary")) == ({"1.db": data}, {})


def test_temporary_copy_is_an_orphan_only_after_its_process_has_exited(store, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with ReadOnlyStore(store.path) as reader:
        copy = reader.get_private_copy()
        files.remove_orphaned_files()
        assert copy.path.exists()
        copy.close()
        monkeypatch.setattr(files, "has_process_exited", lambda pid: True)
        files.remove_orphaned_files()
        assert not copy.path.parent.exists()


def test_invalid_arguments_name_their_cause(store, project, tmp_path):
    add_memory(store)
    (tmp_path / "empty.db").touch()
    (tmp_path / "text.db").write_text("not a database" * 100)
    calls = {
        "does not exist": lambda: caesura.open_store(tmp_path / "missing" / "caesura.db"),
        "is not a Caesura file": lambda: caesura.open_store(tmp_path / "empty.db"),
        "damaged, or not a Caesura file": lambda: caesura.open_store(tmp_path / "text.db"),
        "Unknown table “segment”": lambda: project.load_table("segment"),
        "no eye tracking data": lambda: project.load_table("gaze_words"),
        "pause is 0.5": lambda: caesura.TableOptions(pause=0.5),
        "expected one of fixed, personal": lambda: caesura.TableOptions(unit_break="pub"),
        "no recording 3": lambda: project.load_replay(3),
        "time_ms is -1": lambda: project.load_replay(1).get_state(-1),
        r"references\[0\] is nan": lambda: caesura.compute_scores("hter", ["a"], [float("nan")]),
        "got 2 for 1": lambda: caesura.compute_scores("hter", ["a"], ["a", "b"]),
        "has no units for": lambda: caesura.open_store().find_matches("manuals", "a", "en", "fr"),
    }
    for message, call in calls.items():
        with pytest.raises(caesura.CaesuraError, match=message):
            call()
    assert not (tmp_path / "missing").exists()


def test_every_public_name_and_method_is_in_the_manual():
    page = Path(docs.__file__).with_name("python-api.md").read_text("utf-8")
    classes = caesura.Store, caesura.Project, caesura.Study, caesura.Replay
    methods = [name for cls in classes for name, _ in inspect.getmembers(cls, inspect.isfunction) if name[0] != "_"]
    assert [name for name in (*caesura.__all__, *methods) if not re.search(rf"[`.]{name}\b", page)] == []


def test_import_loads_neither_qt_nor_heavy_libraries():
    program = "import sys, app.api; print({'PySide6', 'matplotlib', 'pandas', 'scipy', 'click'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
