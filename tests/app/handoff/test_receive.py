import shutil
import subprocess
import zipfile

import pytest
from lxml import etree
from sqlalchemy import text

from app.documents.update.updater import update_document
from app.editing import commands, split_merge
from app.formats.archive import Archive
from app.handoff.receive import HoldReason, apply_return, apply_return_in_session, preview_return
from app.handoff.send import send_project
from tests.app.formats.corpus import find_matching_schemas
from tests.app.handoff.sample_project import SampleProject, build_xliff
from tests.conftest import needs_shared
from tm.errors import InputError
from tm.outputs import OutputConflictError
from tm.records.event import ChangeCause, EventKind
from tm.records.segment import Status
from tm.store.database import Store
from tm.store.log import iter_project_events
from tm.text.tagged import TaggedText

UNITS = (
    ("a", 'Press <g id="b" ctype="bold">Save</g> now<x id="n"/>'),
    ("b", "Close the lid", "<note>A button</note>"),
    ("c", "Brand name"),
    ("d", "Not yet done"),
)
TARGETS = ["Jetzt {1>Speichern<1} drücken{2}", "Deckel schließen", "Marke", ""]
parametrize_formats = pytest.mark.parametrize("format", ["xliff", "docx"])


@pytest.fixture
def job(store, tmp_path):
    job = SampleProject(store, tmp_path, "manual.xlf", build_xliff(*UNITS))
    job.set_targets(*TARGETS[:2])
    job.set_targets("Marke", first_number=3, locked=True)
    return job


def send_file(job, format):
    path = job.directory / f"sent.{format}"
    send_project(job.store, job.project.id, format, path)
    return path


def edit_file(path, *replacements, part="word/document.xml"):
    archive = Archive(path.read_bytes()) if path.suffix == ".docx" else None
    content = (archive.read(part) if archive else path.read_bytes()).decode()
    for old, new in replacements:
        assert old in content
        content = new.join(content.rsplit(old, 1))
    path.write_bytes(archive.rewrite_members({part: content.encode()}) if archive else content.encode())
    return path


def preview_file(job, path):
    return preview_return(job.store, job.project.id, path)


def list_incoming_edits(job, path):
    return [(edit.row, str(edit.target), edit.hold_reason) for edit in preview_file(job, path).edits]


def apply_file(job, path):
    preview = preview_file(job, path)
    return apply_return(job.store, job.project.id, preview.safe_edits, preview.remarks)


@parametrize_formats
def test_unmodified_file_has_no_edits_even_after_local_changes(job, format):
    path = send_file(job, format)
    job.set_targets("Anders", first_number=2)
    preview = preview_file(job, path)
    assert (preview.edits, preview.remarks, preview.warnings) == ((), (), ())


@parametrize_formats
def test_received_edit_is_logged_as_draft_and_not_saved_to_memory(job, format):
    path = edit_file(send_file(job, format), ("Speichern", "Sichern"))
    assert apply_file(job, path).edits == 1
    assert job.targets == ["Jetzt {1>Sichern<1} drücken{2}", *TARGETS[1:]]
    assert job.segments[0].status is Status.DRAFT
    assert 'Jetzt <g id="b" ctype="bold">Sichern</g> drücken<x id="n"/>' in job.export_text()
    with job.store.begin_read() as connection:
        assert list(iter_project_events(connection, job.project.id, [EventKind.CHANGE]))[-1].cause is ChangeCause.UPDATE
        assert connection.scalar(text("SELECT count(*) FROM units")) == 0
    assert job.integrity_errors == []
    assert list_incoming_edits(job, path) == []


@parametrize_formats
def test_segment_changed_after_sending_is_conflict_and_not_applied_by_default(job, format):
    path = edit_file(send_file(job, format), ("Deckel schließen", "Deckel zu"))
    job.set_targets("Klappe schließen", first_number=2)
    assert list_incoming_edits(job, path) == [(2, "Deckel zu", HoldReason.CONFLICT)]
    apply_file(job, path)
    assert job.targets[1] == "Klappe schließen"
    apply_return(job.store, job.project.id, preview_file(job, path).edits, ())
    assert job.targets[1] == "Deckel zu"


@parametrize_formats
def test_edits_to_locked_and_split_segments_are_reported_and_not_applied(job, format):
    path = edit_file(send_file(job, format), ("Marke<", "Name<"), ("Deckel schließen", "Deckel zu"))
    with job.open_session(2) as session:
        split_merge.split_current_segment(session, 5)
    edits = preview_file(job, path).edits
    assert [(edit.row, edit.number, edit.hold_reason) for edit in edits] == [
        (2, 2, HoldReason.RETIRED),
        (3, 4, HoldReason.LOCKED),
    ]
    assert apply_return(job.store, job.project.id, edits, ()).edits == 0


@pytest.mark.parametrize(
    ("format", "old", "new", "reason"),
    [
        ("docx", "&lt;1}", "&lt;1", "Tag <1} is missing."),
        ("docx", "{2}", "{2}{7}", "Tag {7} is not in the source."),
        ("xliff", '<ph id="2">{2}</ph>', "", "Tag {2} is missing."),
    ],
)
def test_edit_with_invalid_tags_is_held_with_reason(job, format, old, new, reason):
    (incoming_edit,) = preview_file(job, edit_file(send_file(job, format), (old, new))).edits
    assert (incoming_edit.hold_reason, incoming_edit.reason) == (HoldReason.TAGS, reason)


@parametrize_formats
def test_edit_that_clears_target_is_held(job, format):
    assert list_incoming_edits(job, edit_file(send_file(job, format), ("Deckel schließen", ""))) == [
        (2, "", HoldReason.EMPTIED)
    ]


@parametrize_formats
def test_file_from_another_project_or_store_is_rejected(job, format, tmp_path):
    path = send_file(job, format)
    other_job = SampleProject(job.store, tmp_path, "manual.xlf", build_xliff(*UNITS), project="other")
    with pytest.raises(InputError, match="another project, “job”"):
        preview_file(other_job, path)
    with Store(tmp_path / "second.db") as other_store, pytest.raises(InputError, match="another store"):
        preview_file(SampleProject(other_store, tmp_path, "manual.xlf", build_xliff(*UNITS)), path)


def test_files_not_created_by_send_are_rejected(job, tmp_path):
    with pytest.raises(InputError, match="do not have the ids"):
        preview_file(job, tmp_path / "manual.xlf")
    with pytest.raises(InputError, match="lacks the line"):
        preview_file(job, edit_file(send_file(job, "docx"), ("Caesura reference", "")))
    (tmp_path / "a.pdf").write_bytes(b"%PDF-1.7")
    with pytest.raises(InputError, match="neither an XLIFF file nor a Word"):
        preview_file(job, tmp_path / "a.pdf")


def test_send_does_not_overwrite_original_file(job, tmp_path):
    with pytest.raises(OutputConflictError):
        send_project(job.store, job.project.id, "xliff", tmp_path / "manual.xlf")


@parametrize_formats
def test_special_characters_are_preserved_when_adjacent_text_is_edited(store, tmp_path, format):
    job = SampleProject(store, tmp_path, "a.xlf", build_xliff(("a", 'Use {1} and <x id="1"/> here')))
    with job.open_session() as session:
        source = session.current.source
        target = TaggedText.of(" Nimm {1}\tund\r\n", *source.codes, " <&> \x1b hier\n")
        commands.insert_text(session, 0, 0, target, ChangeCause.PASTE)
    before = job.segments[0].target
    apply_file(job, edit_file(send_file(job, format), ("hier", "dort")))
    assert job.segments[0].target.parts == (*before.parts[:2], " <&> \x1b dort\n")


def test_sent_xliff_contains_state_locks_and_comments_but_no_local_path(job, tmp_path):
    with job.open_session() as session:
        commands.add_comment(session, session.current.id, "Is <this> right?")
    data = send_file(job, "xliff").read_bytes()
    units = list(etree.fromstring(data).iter("{*}trans-unit"))
    assert [u.get("translate") for u in units] == [None, None, "no", None]
    assert units[0].find("{*}target").get("state") == "translated"
    assert [etree.QName(e).localname for e in units[0].find("{*}target")] == ["bpt", "ept", "ph"]
    assert [u.findtext("{*}note") for u in units] == ["Is <this> right?", "A button", None, None]
    assert str(tmp_path).encode() not in data


@needs_shared
def test_sent_xliff_with_unpaired_tags_is_schema_valid(job):
    with job.open_session() as session:
        split_merge.split_current_segment(session, 9)
    assert "xliff1/xliff-core-1.2-strict.xsd" in find_matching_schemas(send_file(job, "xliff").read_bytes())


def test_equivalent_xliff_serialisation_produces_no_edit(job):
    path = send_file(job, "xliff")
    content = path.read_text(encoding="utf-8")
    for old, new in [
        ('<bpt id="1" ctype="x-bold">{1&gt;</bpt>', '<g id="70">'),
        ('<ept id="1">&lt;1}</ept>', "</g>"),
        ('<ph id="2">{2}</ph>', '<x id="71"/>'),
        (' state="translated"', ""),
        ("Deckel schließen", '\n    <mrk mtype="seg" mid="1">Deckel\n    schließen</mrk>\n  '),
        ("Not yet done</source>", 'Not yet done</source><target state="new">Not yet done</target>'),
        ("drücken", "dru\u0308cken"),
        ("UTF-8", "UTF-16"),
    ]:
        assert old in content
        content = content.replace(old, new)
    path.write_text(content, encoding="utf-16")
    assert list_incoming_edits(job, path) == []
    path.write_text(content.replace("Jetzt", "Nun"), encoding="utf-16")
    assert list_incoming_edits(job, path) == [(1, "Nun {1>Speichern<1} dru\u0308cken{2}", None)]


def test_file_rewritten_by_translate_toolkit_is_received(job):
    from translate.storage.xliff import xlifffile

    path = send_file(job, "xliff")
    xliff_file = xlifffile.parsefile(str(path))
    xliff_file.units[3].target = "Noch offen"
    xliff_file.units[3].addnote("Guessed", origin="second translator")
    path.write_bytes(bytes(xliff_file))
    apply_file(job, path)
    assert job.targets == [*TARGETS[:3], "Noch offen"]
    assert job.comments == [[], [], [], [("second translator", "Guessed")]]


def test_final_state_applies_only_if_target_is_unchanged_since_sending(job):
    path = send_file(job, "xliff")
    path.write_bytes(path.read_bytes().replace(b'state="translated"', b'state="final"', 2))
    job.set_targets("Anders", first_number=2)
    apply_file(job, path)
    assert [s.status for s in job.segments[:2]] == [Status.REVIEWED, Status.TRANSLATED]
    assert job.targets[1] == "Anders"


def create_reviewed_docx(job):
    """Return the path of a sent DOCX with tracked changes and a comment in Word's markup."""
    author_attributes = 'w:author="Reviewer" w:date="2026-01-01T00:00:00Z"'
    tracked_changes = (
        'Deckel </w:t></w:r><w:del w:id="90" '
        f"{author_attributes}><w:r><w:delText>schließen</w:delText></w:r>"
        f'</w:del><w:commentRangeStart w:id="9"/><w:ins w:id="91" {author_attributes}>'
        "<w:r><w:t>zuklappen</w:t></w:r></w:ins>"
        '<w:commentRangeEnd w:id="9"/><w:r><w:commentReference w:id="9"/></w:r><w:r><w:t>'
    )
    comment = f'<w:comment w:id="9" {author_attributes}><w:p><w:r><w:t>Plainer</w:t></w:r></w:p></w:comment>'
    path = edit_file(send_file(job, "docx"), ("Deckel schließen", tracked_changes))
    return edit_file(path, ("</w:comments>", f"{comment}</w:comments>"), part="word/comments.xml")


def test_tracked_changes_and_new_comments_are_applied_once(job):
    path = create_reviewed_docx(job)
    assert preview_file(job, path).edits[0].editors == ("Reviewer",)
    apply_file(job, path)
    apply_file(job, path)
    assert job.targets[1] == "Deckel zuklappen"
    assert job.comments == [[], [("Reviewer", "Plainer")], [], []]


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_docx_resaved_by_libreoffice_is_received(job, tmp_path):
    path = create_reviewed_docx(job)
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert_options = ["--headless", "--convert-to", "docx:MS Word 2007 XML", "--outdir", tmp_path / "again"]
    subprocess.run(["soffice", profile, *convert_options, path], check=True, capture_output=True)
    resaved_path = tmp_path / "again" / path.name
    assert b"LibreOffice" in zipfile.ZipFile(resaved_path).read("docProps/app.xml")
    assert list_incoming_edits(job, resaved_path) == [(2, "Deckel zuklappen", None)]
    assert [remark.note.text for remark in preview_file(job, resaved_path).remarks] == ["Plainer"]


def test_renumbered_and_missing_rows_are_reported(job):
    path = edit_file(send_file(job, "docx"), ('preserve">2<', 'preserve">4<'))
    preview = preview_file(job, path)
    assert [(edit.row, edit.hold_reason) for edit in preview.edits] == [(4, HoldReason.MISPLACED)]
    assert preview.warnings == (
        "The file lacks 1 row (2) that you sent.",
        "It has another source in 1 row (4); sources are not taken back.",
    )


def test_right_to_left_target_is_sent_as_bidi_and_received_without_direction_marks(store, tmp_path):
    job = SampleProject(store, tmp_path, "a.xlf", build_xliff(UNITS[0], target="he"))
    job.set_targets("לחץ על {1>Save<1} עכשיו{2}")
    path = send_file(job, "docx")
    assert Archive(path.read_bytes()).read("word/document.xml").count(b"<w:bidi/>") == 1
    edit_file(path, ("עכשיו", "כעת"), ("\u200f{2}", "\u200f!{2}"))
    assert list_incoming_edits(job, path) == [(1, "לחץ על {1>Save<1} כעת!{2}", None)]


def test_edits_applied_in_session_form_one_undo_step(job):
    path = edit_file(send_file(job, "xliff"), ("Jetzt", "Nun"), ("Deckel", "Klappe"))
    preview = preview_file(job, path)
    with job.open_session() as session:
        assert apply_return_in_session(session, preview.safe_edits, ()).edits == 2
        session.undo()
    assert job.targets == TARGETS
    assert job.segments[0].status is Status.TRANSLATED


def test_segment_changed_after_preview_is_skipped(job):
    preview = preview_file(job, edit_file(send_file(job, "xliff"), ("Deckel", "Klappe")))
    job.set_targets("Neu", first_number=2)
    assert apply_return(job.store, job.project.id, preview.safe_edits, ()).stale_count == 1
    assert job.targets[1] == "Neu"


def test_file_converted_to_xliff_2_and_resegmented_is_received(job):
    path = send_file(job, "xliff")
    unit_id = next(etree.parse(path).iter("{*}trans-unit")).get("id")
    path.write_text(
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" '
        f'trgLang="de"><file id="f"><unit id="{unit_id}">'
        '<segment><source>Press <pc id="a">Save</pc></source>'
        '<target>Bitte <pc id="a">Speichern</pc></target></segment>'
        "<ignorable><source> </source></ignorable>"
        '<segment><source>now<ph id="b"/></source><target>drücken<ph id="b"/></target></segment>'
        "</unit></file></xliff>",
        encoding="utf-8",
    )
    assert list_incoming_edits(job, path) == [(1, "Bitte {1>Speichern<1} drücken{2}", None)]


def test_column_added_by_reviewer_is_read_as_comments(job):
    path = send_file(job, "docx")
    archive = Archive(path.read_bytes())
    root = etree.fromstring(archive.read("word/document.xml"))
    namespace = f"{{{root.nsmap['w']}}}"
    for row, comment in zip(root.iter(namespace + "tr"), ["Remarks", "", "Too blunt", "", ""], strict=True):
        element = cell = etree.Element(namespace + "tc")
        for name in "prt":
            element = etree.SubElement(element, namespace + name)
        element.text = comment
        row.findall(namespace + "tc")[1].addnext(cell)
    path.write_bytes(archive.rewrite_members({"word/document.xml": etree.tostring(root)}))
    preview = preview_file(job, path)
    assert (preview.edits, [(r.number, r.note.text) for r in preview.remarks]) == ((), [(2, "Too blunt")])


@parametrize_formats
def test_file_is_received_after_document_update_renumbers_tags(store, tmp_path, format):
    job = SampleProject(store, tmp_path, "a.html", "<p>Read this. See <i>the guide</i> too.</p>")
    job.set_targets("Siehe {1>Anleitung<1}.", first_number=2)
    path = edit_file(send_file(job, format), ("Anleitung", "Handbuch"))
    (tmp_path / "b.html").write_text("<p>Read <b>all</b> this. See <i>the guide</i> too.</p>")
    update_document(store, job.document, tmp_path / "b.html")
    apply_file(job, path)
    assert job.export_text() == "<p>Read <b>all</b> this. Siehe <i>Handbuch</i>.</p>"
