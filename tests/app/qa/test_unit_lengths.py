import pytest

from app.editing.session import apply_target_edit
from app.editing.split_merge import merge_with_next, split_current_segment
from app.qa.runner import Checker, check_project
from tests.app.handoff.sample_project import SampleProject, build_xliff
from tm.text.tagged import TaggedText

SEGMENTED_SOURCE = '<seg-source><mrk mtype="seg" mid="1">Go on.</mrk> <mrk mtype="seg" mid="2">Stop.</mrk></seg-source>'
XLIFF_1 = build_xliff(("a", "Go on. Stop.", SEGMENTED_SOURCE), ("b", "Other")).replace(
    'id="a"', 'id="a" maxwidth="11" size-unit="char"'
)
XLIFF_2 = (
    '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="de"'
    ' xmlns:slr="urn:oasis:names:tc:xliff:sizerestriction:2.0"><file id="f">'
    '<slr:profiles generalProfile="xliff:codepoints"/><unit id="a" slr:sizeRestriction="11">'
    "<segment><source>Go on.</source></segment><ignorable><source> </source></ignorable>"
    "<segment><source>Stop.</source></segment></unit>"
    '<unit id="b"><segment><source>Other</source></segment></unit></file></xliff>'
)
EXPECTED_MESSAGE = "The unit's segments have 12 characters; the limit is 11."


@pytest.fixture(params=[XLIFF_1, XLIFF_2], ids=["1.2", "2.0"])
def job(store, tmp_path, request):
    return SampleProject(store, tmp_path, "limit.xlf", request.param)


def get_length_messages(job):
    return [f.message for f in check_project(job.store, job.project.id) if f.check == "length"]


def test_limit_covers_all_segments_and_the_space_between_them(job):
    job.set_targets("Los!!", "Halt.", "Anderes")
    assert get_length_messages(job) == []
    draft = apply_target_edit(job.segments[1], TaggedText.of("Stopp."))
    assert EXPECTED_MESSAGE in [f.message for f in Checker(job.store, job.project.id).check_segment(draft)]
    job.set_targets("Los!!", "Stopp.")
    assert get_length_messages(job) == [EXPECTED_MESSAGE] * 2


def test_limit_applies_after_split(job):
    with job.open_session() as session:
        split_current_segment(session, 2)
    job.set_targets("Nun", "zu", "Halt")
    assert get_length_messages(job) == []
    job.set_targets("Nun", "zu", "Halt.")
    assert get_length_messages(job) == [EXPECTED_MESSAGE] * 3


def test_limit_applies_after_merge(job):
    with job.open_session() as session:
        merge_with_next(session)
    job.set_targets("Los! Stopp.")
    assert get_length_messages(job) == [EXPECTED_MESSAGE]
