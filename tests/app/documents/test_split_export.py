"""Tests of exporting a bilingual unit that is split and only half translated."""

import pytest

from app.documents.exporter import ExportStoppedError, export_project
from app.documents.import_records import ImportOptions, ImportRole
from app.documents.importer import import_files
from app.editing.confirmation import confirm_segment
from app.editing.split_merge import split_current_segment
from app.formats.registry import detect_format
from tests.app.formats import bilingual
from tests.sessions import go_to_segment, type_text
from tm.records.segment import Status

SOURCE = "Open it and wait"
UNIT = bilingual.build_unit(SOURCE, '<target state="final">Auf</target>', ' approved="yes"')
FILES = {
    "a.xlf": bilingual.build_xliff1(UNIT),
    "b.xlf": bilingual.build_xliff2(
        bilingual.build_xliff2_unit(bilingual.build_segment(SOURCE, "<target>Auf</target>", ' state="final"'))
    ),
    "a.sdlxliff": bilingual.build_sdlxliff(
        bilingual.build_trados_unit(SOURCE, "Auf", '<sdl:seg id="1" conf="Translated"/>')
    ),
    "a.mqxliff": bilingual.build_mqxliff(
        bilingual.build_unit(SOURCE, "<target>Auf</target>", ' mq:status="ManuallyConfirmed"')
    ),
    "a.mxliff": bilingual.build_mxliff(bilingual.build_unit(SOURCE, "<target>Auf</target>", ' m:confirmed="1"')),
    "a.txlf": bilingual.build_txlf(UNIT),
    "a.po": f'msgid ""\nmsgstr "Language: de\\n"\n\nmsgid "{SOURCE}"\nmsgstr "Auf"\n',
}


@pytest.fixture
def split_file(open_session, store, tmp_path):
    def confirm_first_half(name, text):
        (tmp_path / name).write_text(text)
        options = ImportOptions("Job", languages=bilingual.EN_DE, role=ImportRole.DOCUMENT)
        project = import_files(store, [tmp_path / name], options).project
        session = open_session(project=project, propagate=False)
        split_current_segment(session, len("Open it"))
        confirm_segment(session)
        session.save()
        return session

    return confirm_first_half


def export_passage(session, output_directory):
    session.save()
    [path], readiness = export_project(session.store, session.project.id, output_directory)
    data = path.read_bytes()
    [passage] = detect_format(path.name, data).read(data, bilingual.EN_DE)
    return passage, readiness


@pytest.mark.parametrize("name", FILES)
def test_half_translated_unit_is_reported_and_exported_as_a_draft(split_file, tmp_path, name):
    passage, readiness = export_passage(split_file(name, FILES[name]), tmp_path / "out")
    assert (str(passage.target), passage.status) == ("Auf and wait", Status.DRAFT)
    assert (readiness.empty, readiness.unconfirmed) == (1, 0)


def test_half_translated_tmx_unit_stops_the_export(split_file, tmp_path):
    session = split_file("a.tmx", bilingual.build_tmx({"en": SOURCE, "de": "Auf"}))
    with pytest.raises(ExportStoppedError, match="partly untranslated"):
        export_passage(session, tmp_path / "out")
    go_to_segment(session, 2)
    type_text(session, "und warten")
    assert str(export_passage(session, tmp_path / "out")[0].target) == "Auf und warten"
