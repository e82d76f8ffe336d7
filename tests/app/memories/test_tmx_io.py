import csv
import multiprocessing
from collections import Counter

import pytest
from lxml import etree

from app.memories import tmx_batches
from app.memories.tmx_io import export_tmx, import_tmx
from tests.conftest import SHARED, needs_shared
from tests.tm.exchange.test_tmx import make_tmx, make_tu
from tests.tm.search.memories import EN_DE, make_memory, make_unit, parse_text
from tm.errors import CancelledError, InputError
from tm.exchange.tmx import TmxReader
from tm.exchange.xml import XML_LANG, get_local_name, parse_xml
from tm.records.memory import SegmentContext
from tm.search.integrity import find_index_errors
from tm.search.matcher import Matcher
from tm.store import chunks, units
from tm.store.memories import create_memory
from tm.store.staging import open_staging

DATA_DIRECTORY = SHARED / "data" / "files"


def list_public_tmx_files():
    if not DATA_DIRECTORY.is_dir():
        return []
    with (DATA_DIRECTORY / "MANIFEST.tsv").open(encoding="utf-8") as manifest:
        rows = csv.DictReader(manifest, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [(r["path"], int(r["units"])) for r in rows if r["path"].endswith(".tmx")]


def import_with_staging(store, memory, path, **options):
    with open_staging(store) as staging_id:
        return import_tmx(store, path, memory, staging_id, **options)


@pytest.fixture
def main_memory(store):
    return make_memory(store, [])


@pytest.fixture
def write_tmx(tmp_path):
    def write_file(*tus):
        path = tmp_path / "in.tmx"
        path.write_text(make_tmx(*tus), encoding="utf-8")
        return path

    return write_file


def iter_xml_values(element, path=()):
    """Yield every attribute and text under `element`, each with its element path."""
    name = get_local_name(element)
    language = (element.get(XML_LANG) or element.get("lang") or "") if name == "tuv" else ""
    path = (*path, name, language.lower().replace("_", "-"))
    for key, value in element.items():
        if not (language and key in (XML_LANG, "lang")):
            yield path, key, value
    if name == "seg":
        yield (path, tuple((get_local_name(e), e.text or "", e.tail or "") for e in element.iterdescendants("{*}*")))
    if name in ("seg", "note", "prop"):
        yield path, "".join(element.itertext())
    for child in element.iterchildren("{*}*"):
        yield from iter_xml_values(child, path)


@needs_shared
@pytest.mark.parametrize(("name", "unit_count"), list_public_tmx_files())
def test_public_tmx_files_round_trip_without_data_loss(store, main_memory, tmp_path, name, unit_count):
    result = import_with_staging(store, main_memory.memory, DATA_DIRECTORY / name)
    assert result.added + result.duplicates + len(result.skipped) == unit_count
    output_path = tmp_path / "out.tmx"
    assert export_tmx(store, main_memory.memory, output_path) == result.added
    exported_root = parse_xml(output_path.read_bytes())
    etree.DTD(DATA_DIRECTORY / "schemas" / "tmx" / "tmx14.dtd").assertValid(exported_root)
    original_root = parse_xml((DATA_DIRECTORY / name).read_bytes())
    original_counters = (Counter(iter_xml_values(element)) for element in original_root.iter("{*}tu"))
    for element in exported_root.iter("tu"):
        exported_values = Counter(iter_xml_values(element))
        assert any(not values - exported_values and len(values) > 3 for values in original_counters), etree.tostring(
            element
        )
    for annotation in original_root.find("{*}header").iterchildren("{*}*") if result.added else ():
        assert set(iter_xml_values(annotation)) <= {
            value for child in exported_root[0] for value in iter_xml_values(child)
        }
    assert import_with_staging(store, main_memory.memory, DATA_DIRECTORY / name).added == 0
    assert import_with_staging(store, main_memory.memory, output_path).added == 0
    assert find_index_errors(store) == []


def test_added_duplicate_and_skipped_units_are_counted(store, main_memory, write_tmx):
    path = write_tmx(
        make_tu(),
        make_tu(attributes=' tuid="2" creationid="T2"'),
        make_tu(target="Offen"),
        make_tu(children="<note>Only in menus</note>"),
        make_tu(target=""),
    )
    first_result = import_with_staging(store, main_memory.memory, path)
    assert (first_result.added, first_result.duplicates, [skip.line for skip in first_result.skipped]) == (3, 1, [6])
    second_result = import_with_staging(store, main_memory.memory, path)
    assert (second_result.added, second_result.duplicates) == (0, 4)
    with store.begin_read() as connection:
        imports = units.list_imports(connection, main_memory.memory.id)
    assert [(record.file, record.unit_count) for record in imports] == [("in.tmx", 3)]


def test_duplicates_are_found_across_transactions_and_files_of_one_import(store, main_memory, write_tmx):
    path = write_tmx(*(make_tu(f"Step {n % 7000} " + "x" * 99) for n in range(12_000)))
    with open_staging(store) as staging_id:
        results = [import_tmx(store, path, main_memory.memory, staging_id) for _ in range(2)]
    assert [(result.added, result.duplicates) for result in results] == [(7000, 5000), (0, 12_000)]


def test_staged_units_are_visible_only_to_their_import_until_commit(store, main_memory, write_tmx):
    with Matcher(store, [main_memory], EN_DE) as matcher:
        with open_staging(store) as staging_id:
            import_tmx(store, write_tmx(make_tu()), main_memory.memory, staging_id)
            assert matcher.find_matches(parse_text("Open")) == []
            with Matcher(store, [main_memory], EN_DE, staging_id) as staging_matcher:
                assert len(staging_matcher.find_matches(parse_text("Open"))) == 1
        assert len(matcher.find_matches(parse_text("Open"))) == 1


def enable_reader_process(monkeypatch):
    monkeypatch.setattr(tmx_batches, "count_available_workers", lambda: 1)
    monkeypatch.setattr(tmx_batches, "_MIN_PARALLEL_BYTES", 0)


def test_reader_processes_import_the_same_units_and_report_the_same_lines(store, write_tmx, monkeypatch):
    annotations = '<prop type="x-Client">Größe "A"</prop><note>1</note>'
    path = write_tmx(
        *(make_tu(f"Step {n % 1400} " + "x" * 900) for n in range(1500)),
        make_tu("<ph>br</ph>Open", attributes=' creationid="MT!" changedate="20200102T030405Z"', children=annotations),
        make_tu(target=""),
    )

    def import_into_new_memory(name):
        with store.begin_write() as connection:
            memory = create_memory(connection, name)
        result = import_with_staging(store, memory, path)
        with store.begin_read() as connection:
            headers = list(units.get_batch_headers(connection, memory.id).values())
        return result, headers, [unit for *_, unit in units.stream_units(store, memory.id)]

    expected = import_into_new_memory("serial")
    enable_reader_process(monkeypatch)
    monkeypatch.setattr(tmx_batches, "TmxReader", None)  # Fails if the file is read in one piece.
    result, *_ = actual = import_into_new_memory("parallel")
    assert actual == expected
    assert (result.added, result.duplicates, [skip.line for skip in result.skipped]) == (1401, 100, [1503])
    assert find_index_errors(store) == []


@pytest.mark.parametrize("has_reader_process", [False, True])
@pytest.mark.parametrize(("error_type", "message"), [(InputError, "in.tmx, line 1502: "), (CancelledError, "Cancel")])
def test_late_import_failure_rolls_back_all_data(
    store, main_memory, write_tmx, monkeypatch, error_type, message, has_reader_process
):
    if has_reader_process:
        enable_reader_process(monkeypatch)
    children_before = set(multiprocessing.active_children())

    def report_progress(done, total):
        if error_type is CancelledError and done > 0.9 * total:
            raise CancelledError

    last_unit = make_tu("a & b") if error_type is InputError else make_tu()
    path = write_tmx(*(make_tu(f"Step {n} " + "x" * 900) for n in range(1500)), last_unit)
    with pytest.raises(error_type, match=message):
        import_with_staging(store, main_memory.memory, path, progress=report_progress)
    assert set(multiprocessing.active_children()) <= children_before
    with store.begin_read() as connection:
        assert units.get_batch_headers(connection, main_memory.memory.id) == {}
        assert chunks.list_chunks(connection, main_memory.memory.id) == []
    assert store.find_integrity_errors() == []


def test_export_filters_by_project_and_reimports_as_duplicate(store, main_memory, tmp_path):
    with store.begin_write() as connection:
        for project_id, source in enumerate(["{1>Ours<1}", "Theirs"], 1):
            confirmed_unit = make_unit(source, context=SegmentContext("", ""), client="Secret client")
            units.save_confirmed_unit(connection, main_memory.memory.id, confirmed_unit, project_id, project_id)
    output_path = tmp_path / "out.tmx"
    assert export_tmx(store, main_memory.memory, output_path, project_id=1) == 1
    assert [str(tmx_unit.variants[0].text) for tmx_unit in TmxReader(output_path)] == ["{1>Ours<1}"]
    assert "Secret" not in output_path.read_text()
    assert import_with_staging(store, main_memory.memory, output_path).duplicates == 1


def test_export_does_not_overwrite_store(store, main_memory):
    with pytest.raises(InputError, match="a database that is in use"):
        export_tmx(store, main_memory.memory, store.path)
