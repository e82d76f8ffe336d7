"""Import and export of documents that have several shards, and their read-back."""

import pickle
from dataclasses import replace
from itertools import count
from types import SimpleNamespace

import pytest

from app.documents import document_rows, document_writer, export_preflight
from app.documents.export_preflight import export_and_check
from app.documents.exporter import ExportStoppedError, export_project
from app.documents.importer import ImportOptions, import_files
from app.documents.read_back import verify_written_file
from app.formats import shards
from app.formats.passages import iter_translations
from app.formats.patch import XmlPatch
from app.formats.xliff.partition import Partition
from app.projects.catalog import iter_segments
from app.suggestions.pretranslation import pseudo_translate_project
from tests.app.formats.bilingual import build_sdlxliff, build_trados_unit, build_unit, build_xliff1
from tests.app.formats.round_trip import RoundTrip
from tests.projects import write_tmx_file
from tm.errors import CaesuraError, InputError
from tm.progress import ignore_progress
from tm.records.segment import Comment
from tm.store.log import iter_project_events
from tm.store.projects import increment_revision
from tm.store.segments import add_comment
from tm.text.tagged import TaggedText

MATCHED_SOURCE = "It is known. It stays whole."
UNITS = (
    build_unit("This is one. This is two.") + build_unit("Three", "<target>Drei</target>") + build_unit(MATCHED_SOURCE)
) * 8
TRADOS_UNITS = "".join(build_trados_unit(f'Text <x id="1"/> {number}') for number in range(12))
HTML_UNIT = build_unit("&lt;b&gt;Bold&lt;/b&gt; &amp;amp; more", id="a/1")
SUBFLOW_UNIT = build_unit('See <ph id="1"><sub>Picture</sub></ph>', id="a")
EXPORTED_FILES = {
    "html and subflows": (HTML_UNIT + UNITS + SUBFLOW_UNIT + HTML_UNIT, build_xliff1),
    "trados": (TRADOS_UNITS, build_sdlxliff),
}


def map_on_two_copies(function, items, is_long_job):
    """Replaces `map_parallel`: every other item goes to an unpickled copy of `function`, as in a worker."""
    functions = function, pickle.loads(pickle.dumps(function))
    return (functions[index % 2](item) for index, item in enumerate(items))


def use_shards(monkeypatch, map_items=map_on_two_copies):
    monkeypatch.setattr(shards, "SHARD_BYTES", 300)
    monkeypatch.setattr(document_rows, "map_parallel", map_items)
    monkeypatch.setattr(document_writer, "map_parallel", map_items)


def run_sql(store, statement):
    with store.begin_write() as connection:
        connection.exec_driver_sql(statement)


def import_units(store, tmp_path, name, units=UNITS, build_file=build_xliff1):
    path, memory_path = tmp_path / "job.xlf", write_tmx_file(tmp_path / "memory.tmx", [(MATCHED_SOURCE, "Bekannt.")])
    path.write_text(build_file(units), encoding="utf-8")
    return import_files(store, [path, memory_path], ImportOptions(name)).project


def list_stored_content(store, project):
    segments = [replace(segment, id=0, document_id=0) for _, segment in iter_segments(store, project.id)]
    with store.begin_read() as connection:
        return segments, [(event.inserted, event.detail) for event in iter_project_events(connection, project.id)]


@pytest.mark.parametrize("inserted", ["", f"<!-- {UNITS} -->"], ids=["divisible", "indivisible from its middle"])
def test_import_in_shards_stores_the_same_segments_and_events(inserted, store, tmp_path, monkeypatch):
    units = UNITS[: len(UNITS) // 2] + inserted + UNITS[len(UNITS) // 2 :]
    segments, events = list_stored_content(store, import_units(store, tmp_path, "Whole", units))
    use_shards(monkeypatch)
    assert list_stored_content(store, import_units(store, tmp_path, "Shards", units)) == (segments, events)
    assert [segment.anchor.position for segment in segments[-4:]] == [21, 21, 22, 23]
    assert events == [(TaggedText.of("Drei"), {"origin": "file", "match": None, "system": ""})] * 8


def test_syntax_error_in_the_last_shard_imports_nothing(store, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", 300)
    with pytest.raises(InputError, match="not well-formed"):
        import_units(store, tmp_path, "Job", UNITS + build_unit("<g>"))
    with store.begin_read() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM segments").scalar() == 0


@pytest.mark.parametrize("name", EXPORTED_FILES)
def test_export_in_shards_writes_and_reports_the_same(name, store, tmp_path, monkeypatch):
    def export_file(directory):
        monkeypatch.setattr("app.formats.xliff.trados.uuid", SimpleNamespace(uuid4=count().__next__))
        (path,), *report = export_and_check(store, project.id, tmp_path / directory, False, ignore_progress, ())
        return path.read_bytes(), *report

    project = import_units(store, tmp_path, "Job", *EXPORTED_FILES[name])
    pseudo_translate_project(store, project.id)
    run_sql(store, "UPDATE segments SET target = 'No tag' WHERE id IN (1, 11)")
    with store.begin_write() as connection:
        for segment_id in (2, 7, 12):
            add_comment(connection, Comment(segment_id, 1_700_000_000, "Author", f"Comment {segment_id}"))
    expected = export_file("whole")
    use_shards(monkeypatch)
    monkeypatch.setattr(export_preflight, "MIN_PARALLEL_SHARDS", 2)
    monkeypatch.setattr("tm.store.segments.iter_document_segments", None)  # Not even the checks load all segments.
    assert export_file("shards") == expected
    assert expected[0].count(b">Comment ") == 3
    assert expected[2][0].number == 1


def test_export_in_shards_lists_the_invalid_targets_of_all_shards(store, tmp_path, monkeypatch):
    project = import_units(store, tmp_path, "Job")
    run_sql(store, "UPDATE segments SET target = char(65, 1), touched = 1 WHERE id IN (3, 31)")
    use_shards(monkeypatch)
    with pytest.raises(ExportStoppedError) as error:
        export_project(store, project.id, tmp_path / "out")
    assert [failure.number for failure in error.value.errors] == [3, 31]
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("damage", ["joined file", "part", "segment without a unit"])
def test_export_in_shards_keeps_no_file_that_reads_back_differently(damage, store, tmp_path, monkeypatch):
    project = import_units(store, tmp_path, "Job")
    pseudo_translate_project(store, project.id)
    use_shards(monkeypatch)
    if damage == "segment without a unit":
        run_sql(store, "UPDATE segments SET key = '1.1/absent/1' WHERE id = 32")
    else:
        owner, name = (Partition, "join_parts") if damage == "joined file" else (XmlPatch, "to_bytes")
        method = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args: method(*args).replace("⟦Three".encode(), "⟦Wrong".encode()))
    with pytest.raises(InputError, match="did not read back"):
        export_project(store, project.id, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_worker_refuses_an_export_whose_project_has_changed(store, tmp_path, monkeypatch):
    def map_after_a_change(function, items, is_long_job):
        with store.begin_write() as connection:
            connection.exec_driver_sql("UPDATE segments SET target = 'Later'")
            increment_revision(connection, project.id)
        with pytest.raises(CaesuraError, match="has changed"):
            pickle.loads(pickle.dumps(function))
        return (function(item) for item in items)

    project = import_units(store, tmp_path, "Job")
    pseudo_translate_project(store, project.id)
    use_shards(monkeypatch, map_after_a_change)
    (path,), _ = export_project(store, project.id, tmp_path / "out")
    assert path.read_text(encoding="utf-8").count("⟦Three⟧") == 8


def test_only_staged_writes_skip_the_sync(store):
    for begin, level in ((store.begin_staged_write, 1), (store.begin_write, 2)):
        with begin() as connection:
            assert connection.exec_driver_sql("PRAGMA synchronous").scalar() == level


def test_export_whose_checks_fail_keeps_no_file(store, tmp_path, monkeypatch):
    def raise_error(*arguments, **options):
        raise CaesuraError("The checks failed.")

    project = import_units(store, tmp_path, "Job", build_unit("One"))
    pseudo_translate_project(store, project.id)
    monkeypatch.setattr(export_preflight, "find_export_errors", raise_error)
    with pytest.raises(CaesuraError, match="The checks failed"):
        export_and_check(store, project.id, tmp_path / "out", False, ignore_progress, ())
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b">Neu<", b">Alt<"),
        (b">Neu<", b'>Neu<x id="1"/><'),
        (b">Drei<", b">Vier<"),
        (b'id="a"', b'id="c"'),
    ],
    ids=["new target", "extra tag", "unchanged target", "missing unit"],
)
def test_read_back_rejects_a_damaged_file(old, new):
    trip = RoundTrip("a.xlf", build_xliff1(build_unit("New", id="a") + build_unit("Three", "<target>Drei</target>")))
    segments = [replace(trip.segments[0], target=TaggedText.of("Neu"), touched=True), trip.segments[1]]
    translations = {key: translation for key, translation, _ in iter_translations(segments, {}, True)}
    data = trip.format.write(trip.data, trip.languages, translations)
    verify_written_file(trip.data, data, trip.format, trip.languages, segments, translations)
    with pytest.raises(InputError, match="did not read back"):
        verify_written_file(trip.data, data.replace(old, new), trip.format, trip.languages, segments, translations)
