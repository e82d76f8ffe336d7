import csv

import pytest

from app.documents.importer import ImportOptions, import_files
from app.editing import commands, split_merge
from app.editing.session import EditSession
from tests.projects import make_project, write_xliff_file
from tm.records.event import ChangeCause
from tm.records.segment import Status
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText


@pytest.fixture
def job(store, tmp_path):
    return make_project(
        store,
        tmp_path,
        ("The house is red and old", "Das Huas ist rot und und alt", "translated"),
        ("Open the front door", "Öffne die Tür", "final"),
        "Not yet translated",
    )


@pytest.fixture
def session(store, job):
    session = EditSession(store, job)
    session.enter_segment(session.cache.order[0])
    yield session
    session.close()


def get_score(cli):
    return cli.json("review", "score", "Job")[0]


def test_score_is_none_until_a_segment_is_marked_reviewed(cli, session):
    cli("review", "mark", "Job", 1, "spelling", "--text", "Huas", "--severity", "major")
    commands.set_status(session, session.cache.order[:2], Status.REJECTED)
    session.save()
    assert (get_score(cli)["errors"], get_score(cli)["score"]) == (1, None)
    commands.set_status(session, session.cache.order[:1], Status.REVIEWED)
    session.save()
    assert [get_score(cli)[key] for key in ("words", "score", "out_of_100")] == [10, 500, 50]


def test_all_read_setting_excludes_untranslated_segments(cli, job):
    cli("review", "settings", "Job", "all-read=yes")
    cli("review", "mark", "Job", 2, "omission", "--source", "--text", "front")
    assert (get_score(cli)["words"], get_score(cli)["classes"]["Accuracy"]) == (10, 100)


def test_error_mark_persists_through_correction_split_and_undo(cli, session):
    cli("review", "settings", "Job", "all-read=yes")
    cli("review", "mark", "Job", 1, "spelling", "--text", "Huas")
    commands.insert_text(session, 4, 8, TaggedText.of("Haus"), ChangeCause.TYPING)
    for step in (session.save, lambda: split_merge.split_current_segment(session, 16), session.undo):
        step()
        session.save()
        (error,) = cli.json("review", "errors", "Job")
        assert (error["segment"], error["marked"], error["changed_since"]) == (1, "Huas", True)
        assert (error["target"], get_score(cli)["score"]) == ("Das Huas ist rot und und alt", 100)


def get_error_locations(cli):
    errors = cli.json("review", "errors", "Job")
    return {error["marked"]: (error["segment"], error["changed_since"]) for error in errors}


def test_error_marks_follow_their_text_through_split_and_merge(cli, session):
    cli("review", "settings", "Job", "all-read=yes")
    cli("review", "mark", "Job", 1, "spelling", "--text", "Huas")
    cli("review", "mark", "Job", 1, "omission", "--source", "--text", "old")
    cli("review", "mark", "Job", 1, "grammar", "--text", "alt")
    split_merge.split_current_segment(session, 16)
    assert get_error_locations(cli) == {"Huas": (1, False), "alt": (1, False), "old": (2, False)}
    commands.insert_text(session, 16, 28, TaggedText.of(""), ChangeCause.DELETE)
    session.enter_segment(session.cache.order[1])
    commands.insert_text(session, 0, 0, TaggedText.of("und alt"), ChangeCause.TYPING)
    session.save()
    assert get_error_locations(cli) == {"Huas": (1, False), "alt": (2, False), "old": (2, False)}
    assert [get_score(cli)[key] for key in ("errors", "words", "score")] == [3, 10, 300]
    session.enter_segment(session.cache.order[0])
    split_merge.merge_with_next(session)
    assert get_error_locations(cli) == dict.fromkeys(("Huas", "alt", "old"), (1, False))
    assert [get_score(cli)[key] for key in ("errors", "words", "score")] == [3, 10, 300]


def test_merge_keeps_error_marks_of_both_segments_and_undo_restores_them(cli, store, tmp_path):
    (tmp_path / "job.html").write_text("<p>The <b>door</b> is red. The <i>door</i> is old.</p>")
    options = ImportOptions("Job", languages=LanguagePair("en", "de"))
    session = EditSession(store, import_files(store, [tmp_path / "job.html"], options).project)
    for segment_id, text in zip(session.cache.order, ("Die Tür ist rott.", "Die Tüer ist alt."), strict=True):
        session.enter_segment(segment_id)
        commands.insert_text(session, 0, 0, TaggedText.of(text), ChangeCause.TYPING)
    session.save()
    cli("review", "settings", "Job", "all-read=yes")
    cli("review", "mark", "Job", 1, "spelling", "--text", "rott")
    cli("review", "mark", "Job", 2, "spelling", "--text", "Tüer")
    cli("review", "mark", "Job", 2, "omission", "--source", "--text", "old")
    session.enter_segment(session.cache.order[0])
    split_merge.merge_with_next(session)
    assert get_error_locations(cli) == dict.fromkeys(("rott", "Tüer", "old"), (1, False))
    assert [get_score(cli)[key] for key in ("words", "score")] == [8, 375]
    session.undo()
    session.close()
    assert get_error_locations(cli) == {"rott": (1, False), "Tüer": (2, False), "old": (2, False)}


def test_document_update_moves_error_marks_and_excludes_removed_ones_from_score(cli, store, tmp_path):
    units = [
        ("Mind the step", "Vorsicht Stuffe", "translated"),
        ("Close the old front door firmly", "Tür fest schliesen", "translated"),
        ("Wash your hands", "Hende waschen", "translated"),
    ]
    make_project(store, tmp_path, *units)
    cli("review", "settings", "Job", "all-read=yes")
    for number, word in enumerate(("Stuffe", "schliesen", "Hende"), 1):
        cli("review", "mark", "Job", number, "spelling", "--text", word)
    new_units = "Welcome", "Good morning", units[0], "Close the old back door firmly"
    cli("update", "Job", write_xliff_file(tmp_path / "next" / "job.xlf", *new_units), "--no-split")
    assert get_error_locations(cli) == {"Stuffe": (3, False), "schliesen": (4, True), "Hende": (None, False)}
    assert [get_score(cli)[key] for key in ("errors", "words", "points")] == [2, 9, 2]
    cli("review", "score", "Job", "--out", tmp_path / "review.html")
    assert "Hende" in (tmp_path / "review.html").read_text(encoding="utf-8")


def test_report_sets_text_direction_by_language(cli, store, tmp_path):
    unit = "שלום is a greeting", "Linux نظام تشغيل", "translated"
    make_project(store, tmp_path, unit, languages=("en", "ar"))
    cli("review", "mark", "Job", 1, "grammar")
    cli("review", "score", "Job", "--out", tmp_path / "review.html")
    page = (tmp_path / "review.html").read_text(encoding="utf-8")
    assert f'dir="ltr">{unit[0]}' in page
    assert f'dir="rtl">{unit[1]}' in page


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((9, "grammar"), "no segment 9"),
        ((1, "gramar"), "no error type “gramar”"),
        ((1, "grammar", "--severity", "dire"), "no severity “dire”"),
        ((1, "grammar", "--text", "blau"), "0 times"),
        ((1, "grammar", "--text", "und"), "--occurrence"),
    ],
)
def test_error_mark_with_invalid_arguments_is_rejected(cli, job, arguments, cause):
    assert cause in cli("review", "mark", "Job", *arguments, status=1).output
    assert cli.json("review", "errors", "Job") == []


def test_duplicate_error_mark_is_rejected_and_existing_mark_blocks_typology_change(cli, job):
    mark_command = "review", "mark", "Job", 1, "addition", "--text", "und", "--occurrence", 2
    (error_mark,) = cli.json(*mark_command)
    assert cli.json("review", "errors", "Job")[0]["start"] == 21
    assert "already marked" in cli(*mark_command, status=1).output
    assert "Addition, Minor" in cli("review", "typology", "Job", "--use", "tilde", status=1).output
    cli("review", "unmark", "Job", error_mark["id"])
    assert "Left-overs" in cli("review", "typology", "Job", "--use", "tilde").output


def test_custom_typology_is_stored_in_the_project(cli, job, tmp_path):
    typology_path = tmp_path / "own.toml"
    typology_path.write_text('title = "House"\nclasses = [{ name = "Tone", weight = 2.5 }]')
    cli("review", "typology", "Job", "--use", typology_path)
    typology_path.unlink()
    cli("review", "settings", "Job", "all-read=yes")
    cli("review", "mark", "Job", 1, "tone")
    assert get_score(cli)["classes"] == {"Tone": 250}


def test_exports_escape_comments_and_include_the_specification(cli, job, tmp_path):
    cli("review", "settings", "Job", "all-read=yes")
    cli("review", "mark", "Job", 1, "spelling", "--text", "Huas", "--comment", "=<b>1")
    cli("review", "specification", "Job", "--add", "post-editing")
    cli("review", "rubric", "Job", "--failed", 1)
    for name in ("review.html", "review.csv"):
        cli("review", "score", "Job", "--out", tmp_path / name)
    page = (tmp_path / "review.html").read_text(encoding="utf-8")
    for part in ("=&lt;b&gt;1", "Das <mark><u>Huas</u></mark> ist", "77.8%", "Not met", "100.0"):
        assert part in page
    with (tmp_path / "review.csv").open(encoding="utf-8-sig") as file:
        assert [row["comment"] for row in csv.DictReader(file)] == ["'=<b>1"]


def test_the_rubric_is_graded_and_graders_are_compared(cli, store, tmp_path):
    for name, failed_items in (("A", (14, 21)), ("B", (1,))):
        make_project(store, tmp_path, "Text", name=name)
        cli("review", "specification", name, "--add", "post-editing")
        assert cli.json("review", "rubric", name)[-1]["percent"] is None
        for grader in ("G1", "G2"):
            cli("review", "rubric", name, "--grader", grader, *(f"--failed={n}" for n in failed_items))
    total_row = cli.json("review", "rubric", "A", "--grader", "G1")[-1]
    assert (total_row["met"], total_row["possible"]) == (195, 225)
    assert cli.json("review", "agreement", "A", "B")[0]["single"] == pytest.approx(1)
    assert "two or more projects" in cli("review", "agreement", "A", status=1).output


def test_failed_load_leaves_guidelines_unchanged(cli, job):
    cli("review", "guidelines", "Job", "--add", "light", "--add", "en-es")
    cli("review", "guidelines", "Job", "--clear", "--add", "missing.toml", status=1)
    assert len(cli.json("review", "guidelines", "Job")[0]["rules"]) == 20


def test_deleting_a_project_erases_all_its_review_data(cli, store, job):
    cli("review", "mark", "Job", 1, "spelling", "--comment", "Unrepeatable remark")
    cli("review", "specification", "Job", "--add", "post-editing")
    cli("review", "rubric", "Job", "--all-met")
    cli("review", "guidelines", "Job", "--add", "light")
    markers = (b"Unrepeatable remark", b"Meet the deadline", b"Light post-editing", b"MQM Core")

    def find_markers():
        files = store.path.parent.glob(f"{store.path.name}*")
        data = b"".join(path.read_bytes() for path in files if path.suffix != ".db-shm")
        return [marker for marker in markers if marker in data]

    assert find_markers() == list(markers)
    cli("project", "delete", "Job", "--yes")
    assert find_markers() == []
