import csv
import json
import random
from dataclasses import replace

import jsonschema
import pytest

from app.editing.split_merge import merge_with_next
from app.gaze.corrections import correct_fixation
from app.research.gaze.fixation_rule import FixationRule
from app.research.gaze.reading import WordFixation, measure_reading
from app.research.gaze_tables.tables import GAZE_LEVELS, GazeTables, build_gaze_table
from app.research.interchange.exporter import export_log
from app.research.interchange.importer import import_logs, read_log
from app.research.interchange.options import LogExportOptions, LogFormat
from app.research.log.model import load_log
from app.research.tprdb.parameters import TprdbParameters
from app.research.tprdb.tables import load_tprdb_table
from resources import ROOT
from tests.app.research.gaze.simulation import SimulatedReader, create_gaze_project
from tests.app.research.recorded_session import SimulatedTranslator, make_project
from tm.errors import CaesuraError, InputError
from tm.records.gaze import Correction, Fixation, Pane, TextLocation
from tm.store.log import list_recordings
from tm.text.tagged import TaggedText


@pytest.fixture
def project(store):
    return create_gaze_project(store)


def select_cells(store, project, level, *columns):
    rows = build_gaze_table(store, project.id, f"gaze_{level}").iter_records()
    return [tuple(row[name] for name in columns) for row in rows]


def export_project(store, project, directory, log_format, mask=False):
    return export_log(store, project.id, directory, LogExportOptions(log_format, mask=mask)).files


def test_fixations_are_carried_through_edits_to_final_words(store, project):
    columns = ("session_time_ms", "duration_ms", "pane", "region", "fixated_text", "word", "later_deleted")
    assert select_cells(store, project, "fixations", *columns)[4:] == [
        (1970, 130, "source", "current", "barks", "barks", False),
        (2200, 300, "target", "current", "Köter", "große", True),
        (2600, 200, "target", "current", "bellt", "bellt", False),
        (2900, 400, "suggestions", None, "Zweiter Vorschlag", None, False),
        (3400, 100, "terms", None, "Hund", None, False),
        (3600, 100, "other", None, None, None, False),
        (5000, 250, "target", "current", "Hund", "Hund", False),
        (5350, 110, "source", "following", "Good", "Good", False),
        (6000, 90, "target", "previous", "Der", "Der", False),
    ]


def test_word_measures(store, project):
    columns = ("word", "fixations", "gaze_time_ms", "first_pass_ms", "regression_path_ms", "regression_out")
    assert select_cells(store, project, "words", *columns, "regressions_in", "pupil_change")[:4] == [
        ("The", 1, 150, 150, 150, False, 1, 0),
        ("big", 0, 0, None, None, None, 0, None),
        ("dog", 3, 420, 300, 570, True, 0, 0),
        ("barks", 1, 130, 130, 130, False, 0, 25),
    ]
    assert ("Good", 350, 350) in select_cells(
        store, project, "words", "word", "first_eye_key_span_ms", "last_eye_key_span_ms"
    )


def test_segment_pane_and_session_measures(store, project):
    with store.begin_read() as connection:
        tables = GazeTables.from_log(load_log(connection, project.id))

    def list_cells(level, *columns):
        return [tuple(row[name] for name in columns) for row in tables.iter_rows(f"gaze_{level}")]

    columns = ("source_gaze_ms", "target_gaze_ms", "suggestions_gaze_ms", "terms_fixations", "fixation_transitions")
    assert list_cells("segments", *columns, "source_first_pass_ms") == [
        (700, 840, 400, 1, 2, 700),
        (110, 0, 0, 0, 1, 110),
    ]
    assert ("target", "current", 750, 2, 750 / 7000) in list_cells(
        "panes", "pane", "region", "gaze_time_ms", "entries", "gaze_share"
    )
    assert list_cells("suggestions", "pane", "rank", "gaze_time_ms") == [("suggestions", 2, 400), ("terms", 1, 100)]
    transitions = list_cells("transitions", "from_pane", "to_pane", "fixation_transitions", "sample_transitions")
    assert [row for row in transitions if any(row[2:])] == [
        ("source", "target", 2, 2),
        ("target", "source", 1, 1),
        ("target", "suggestions", 1, 1),
        ("suggestions", "terms", 1, 1),
        ("terms", "target", 1, 1),
    ]
    activities = list_cells("activities", "activity", "source_gaze_ms", "target_gaze_ms")
    assert activities[:4] == [("source reading", 700, 0), ("target reading", 0, 500), ("idle", 0, 0), ("typing", 0, 0)]
    columns = ("samples", "valid_share", "disconnected_ms", "error_before_degrees", "error_after_degrees", "simulated")
    # 13 fixations of 2,250 ms in all give 225 + 13 valid samples, and 9 lost ones each.
    assert list_cells("sessions", *columns) == [(355, 238 / 355, 500, 0.4, 0.7, True)]


def test_tprdb_tables_have_gaze(store, project):
    fd, fu, st, sg = (load_tprdb_table(store, project.id, name) for name in ("fd", "fu", "st", "sg"))
    assert fd["Win"] == [1] * 5 + [2] * 3 + [1, 2]
    assert (fd["STid"][:5], fd["TTid"][5:8], fd["Cur"][-2]) == ([3, 3, 1, 3, 4], [2, 4, 3], 19)
    assert list(zip(fu["Time"], fu["Dur"], fu["GazePath"], fu["Turn"], strict=True))[:2] == [
        (1000, 1100, "S:3+S:3+S:1+S:3+S:4", 1),
        (2200, 600, "T:2+T:4", 0),
    ]
    assert (st["TrtS"], st["RPDur"][2], sg["TrtT"]) == ([150, 0, 420, 130, 110], 570, [840, 0])
    assert "|fixations:1|method:ivt|" in sg["Definitions"][0]


def test_corrections_change_the_measures(store, project):
    with store.begin_read() as connection:
        recording_id, segment_id = list_recordings(connection, project.id)[0].id, min(load_log(connection, 1).segments)
    correct_fixation(store, recording_id, Correction(Fixation(1000, 1200, 0, 0), discarded=True))
    location = TextLocation(Pane.SOURCE, segment_id, 5)
    correct_fixation(store, recording_id, Correction(Fixation(1300, 1400, 0, 0), location=location))
    assert select_cells(store, project, "words", "gaze_time_ms")[:3] == [(150,), (100,), (120,)]


def test_fixations_on_replaced_prefills_and_split_segments_keep_their_words(store):
    project = make_project(store, ["One two. Three four."])
    with SimulatedTranslator(store, project) as translator:
        translator.enter_segment(1)
        reader = SimulatedReader(translator.session, translator.advance_clock)
        translator.apply_suggestion("Nun eins zwei")
        translator.advance_clock(100)
        reader.fixate(Pane.SOURCE, 1, 16)
        reader.fixate(Pane.TARGET, 1, 5)
        reader.fixate(Pane.TARGET, 1, 0)
        translator.apply_suggestion("eins zwei")
        translator.advance_clock(100)
        reader.save_gaze()
    expected = [("four", False), ("eins", False), ("eins", True)]
    assert select_cells(store, project, "fixations", "word", "later_deleted") == expected
    with store.begin_read() as connection:
        log = load_log(connection, project.id)
        (old,) = log.segments.values()
        texts = {11: ("One two.", "eins zwei"), 12: ("Three four.", "")}
        segments = {
            key: replace(old, id=key, number=key - 10, source=TaggedText.of(source), target=TaggedText.of(target))
            for key, (source, target) in texts.items()
        } | {old.id: replace(old, number=None, successors=tuple(texts))}
        rows = list(GazeTables.from_log(replace(log, segments=segments)).iter_rows("gaze_fixations"))
    assert [(row["segment"], row["word"]) for row in rows] == [(2, "four"), (1, "eins"), (1, "eins")]


def test_fixations_before_and_after_a_merge_keep_their_words(store, tmp_path):
    project = make_project(store, ["One two.", "Three four."])
    with SimulatedTranslator(store, project) as translator:
        translator.enter_segment(1)
        reader = SimulatedReader(translator.session, translator.advance_clock)
        translator.type_text("Eins zwei.")
        translator.enter_segment(2, delay_ms=100)
        translator.type_text("Drei vier.")
        translator.advance_clock(100)
        for pane, row, offset in ((Pane.SOURCE, 1, 5), (Pane.SOURCE, 2, 7), (Pane.TARGET, 1, 6), (Pane.TARGET, 2, 1)):
            reader.fixate(pane, row, offset)
        translator.enter_segment(1, delay_ms=100)
        merge_with_next(translator.session)
        translator.advance_clock(100)
        reader.fixate(Pane.SOURCE, 1, 10)
        reader.fixate(Pane.TARGET, 1, 17)
        translator.confirm_segment()
        reader.save_gaze()
    expected = [(1, word, word, False) for word in ("two", "four", "zwei", "Drei", "Three", "vier")]
    assert select_cells(store, project, "fixations", "segment", "word", "fixated_text", "later_deleted") == expected
    assert load_tprdb_table(store, project.id, "tt")["Ins"] == [5, 4, 1, 5, 4, 1]
    for log_format in LogFormat:
        export_project(store, project, tmp_path / log_format, log_format)


def test_reading_measures_equal_their_definitions_on_random_paths():
    rng = random.Random(1)
    for _ in range(200):
        path = [
            (rng.choice([Pane.SOURCE] * 4 + [Pane.TARGET]), rng.randint(1, 5), rng.randint(1, 99)) for _ in range(15)
        ]
        fixations = [WordFixation(0, ms, pane, 1, token, 0, False, 1, 1, None) for pane, token, ms in path]
        for (pane, token), reading in measure_reading(fixations).items():
            rest = [*path[[row[:2] for row in path].index((pane, token)) :], (None, 0, 0)]
            pass_end = next(i for i, row in enumerate(rest) if row[:2] != (pane, token))
            path_end = next(i for i, row in enumerate(rest) if row[0] != pane or row[1] > token)
            assert reading.first_pass_duration == sum(row[2] for row in rest[:pass_end])
            assert reading.regression_path_duration == sum(row[2] for row in rest[:path_end])
            assert reading.has_regression_out == (path_end > pass_end)


TRANSLOG = """<LogFile><Project><Languages source="en" target="de" task="post-editing"/>
<SourceTextUTF8>a b c</SourceTextUTF8><TargetTextUTF8>x y z</TargetTextUTF8></Project><Events>
<Fix Time="100" Win="2" Cursor="4" Block="7" Dur="200" />
<Key Time="200" Cursor="0" Type="edit" Value="[Ctrl+V]" Paste="w " />
<Fix Time="400" Win="2" Cursor="8" Block="7" Dur="200" />
<Key Time="450" Cursor="7" Type="insert" Value="z" /><Key Time="500" Cursor="8" Type="insert" Value="z" />
<System Time="900" Value="STOP" /></Events><FinalText>w x y zzz</FinalText></LogFile>"""


def test_translog_cursor_refers_to_the_text_at_the_end_of_its_fixation(store, tmp_path):
    (path := tmp_path / "P01_P1.xml").write_text(TRANSLOG)
    project, _ = import_logs(store, [path], "Logs")
    assert select_cells(store, project, "fixations", "word") == [("y",), ("zzz",)]
    assert load_tprdb_table(store, project.id, "fd")["TTid"] == [3, 4]
    assert load_tprdb_table(store, project.id, "fd", TprdbParameters(fixations=FixationRule.TPRDB))["TTid"] == [4, 1]


@pytest.mark.parametrize("mask", [False, True])
def test_jsonl_and_translog_exports_import_with_the_same_fixations(store, project, tmp_path, mask):
    columns = ("session_time_ms", "duration_ms", "pane", "rank", "word_id", "later_deleted", "x", "corrected")
    (jsonl_path,) = export_project(store, project, tmp_path / "jsonl", LogFormat.JSONL, mask)
    export_project(store, project, tmp_path / "translog", LogFormat.TRANSLOG, mask)
    (xml_path,) = (tmp_path / "translog").glob("*.xml")
    copies = [import_logs(store, [path], path.name)[0] for path in (jsonl_path, xml_path)]
    for copy in copies:
        assert select_cells(store, copy, "fixations", *columns) == select_cells(store, project, "fixations", *columns)
    columns = ("samples", "valid_share", "sample_transitions", "pupil_change", "error_after_degrees")
    assert select_cells(store, copies[0], "sessions", *columns) == select_cells(store, project, "sessions", *columns)
    xml = xml_path.read_text()
    assert xml.count("<Eye ") == 355
    assert '<Eye Time="1970" Win="1" Xl="245" Yl="110" pl="5" Xr="0" Yr="0" pr="-1" />' in xml
    assert '<Fix Time="5350" Win="1" Cursor="19" X="115" Y="210" Dur="110"' in xml
    assert "Qualitivity" not in xml
    records = {record["type"]: record for record in map(json.loads, jsonl_path.read_text().splitlines())}
    validator = jsonschema.Draft202012Validator(json.loads((ROOT / "research" / "log.schema.json").read_text()))
    for name in ("gaze_stream", "gaze_samples", "gaze_layouts"):
        validator.validate(records[name])
    # Character boxes identify the text, and this tracker's clock gives the date.
    assert (not records["gaze_layouts"]["geometries"]) is mask
    assert (records["gaze_stream"]["stream"]["clock"]["offset_ms"] == 0) is mask


@pytest.mark.parametrize("log_format", [LogFormat.CSV, LogFormat.TPRDB, LogFormat.JSONL, LogFormat.TRANSLOG])
def test_masked_exports_hold_no_text(store, project, tmp_path, log_format):
    contents = "".join(path.read_text() for path in export_project(store, project, tmp_path, log_format, mask=True))
    assert not [word for word in ("Köter", "Hund", "barks", "Vorschlag", "manual.xlf") if word in contents]


def test_csv_export_has_every_gaze_table_and_describes_its_columns(store, project, tmp_path):
    def read_rows(name):
        return list(csv.DictReader((tmp_path / f"{name}.csv").read_text().splitlines()))

    export_project(store, project, tmp_path, LogFormat.CSV)
    described = {(row["table"], row["column"]) for row in read_rows("dictionary") if row["description"]}
    assert {(f"{level}.csv", column) for level in GAZE_LEVELS for column in read_rows(level)[0]} <= described
    assert read_rows("gaze_suggestions")[0]["fixated_text"] == "Zweiter Vorschlag"


def test_invalid_gaze_lines_are_rejected_with_their_cause(store, project, tmp_path):
    text = export_project(store, project, tmp_path, LogFormat.JSONL)[0].read_text()
    for old, new, message in (
        ('"sample_count":355', '"sample_count":356', "should have 356 samples, not 355"),
        ('"data":"', '"data":"AAAA', "does not fit the schema"),
        ('"scale":1.0', '"scale":NaN', "nan is out of range"),
        ('"scale":1.0', '"scale":0', "positive clock scale"),
        ('"source":"csv"', '"source":"other"', "“source” of “stream”"),
        ("[0.0,10.0,", "[10.0,", "unequal numbers"),
    ):
        with pytest.raises(InputError, match=message):
            read_log(text.replace(old, new).encode(), "log.jsonl")


def test_project_without_gaze_has_no_gaze_tables(store):
    with pytest.raises(CaesuraError, match="no eye tracking data"):
        build_gaze_table(store, make_project(store, ["One"]).id, "gaze_words")


def test_command_prints_a_table(cli, project):
    assert [row["word"] for row in cli.json("gaze", "measures", "job", "--by", "words", "--mask")][:2] == ["xxx"] * 2
    assert cli.json("gaze", "measures", "job")[0]["source_gaze_ms"] == 700
