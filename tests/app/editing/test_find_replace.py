import pytest

from app.editing import commands
from app.editing.replace import ReplaceQuery, preview_replacements, replace_all
from app.editing.segment_filter import SegmentFilter, SegmentTrait, filter_segment_ids
from app.editing.throughput import ThroughputMeter
from app.suggestions.pretranslation import pretranslate_project
from tests.sessions import go_to_segment, list_session_targets, type_text
from tm.errors import CaesuraError
from tm.records.segment import Origin, Side, Status
from tm.search.bands import Band


@pytest.mark.parametrize(
    ("segment_filter", "expected_numbers"),
    [
        (SegmentFilter("STRASSE"), [1]),
        (SegmentFilter("save", Side.TARGET), []),
        (SegmentFilter("red road"), [1]),
        (SegmentFilter("die", Side.SOURCE), []),
        (SegmentFilter("die", Side.TARGET), [1]),
        (SegmentFilter("road\0die"), []),
        (SegmentFilter(status=Status.TRANSLATED), [1]),
        (SegmentFilter(origin=Origin.TM), [2, 3, 4]),
        (SegmentFilter(band=Band.FUZZY_75), [3, 4]),
        (SegmentFilter("save", band=Band.EXACT), [2]),
        (SegmentFilter(trait=SegmentTrait.REPEATED), [3, 4]),
        (SegmentFilter(trait=SegmentTrait.COMMENTED), [1]),
        (SegmentFilter(trait=SegmentTrait.UNFINISHED), [2, 3, 4]),
        (SegmentFilter(trait=SegmentTrait.FAILED_CHECK), [4]),
    ],
)
def test_a_filter_keeps_the_segments_that_meet_all_its_conditions(
    open_session, store, segment_filter, expected_numbers
):
    first = ("The {1>red<1} road", "Die Straße", "translated")
    session = open_session(first, "Save file", "Save files", "Save files", memory=[("Save file", "Sichern")])
    commands.add_comment(session, session.current.id, "Check")
    session.save()
    pretranslate_project(store, session.project.id)
    session.refresh()
    assert (
        list(map(session.cache.get_number, filter_segment_ids(session, segment_filter, {session.cache.order[3]})))
        == expected_numbers
    )


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        (ReplaceQuery("datei", r"Akte\1"), r"Akte\1 {1>1<1} Akte\1en"),
        (ReplaceQuery("datei", "Akte", match_case=True), "Datei {1>1<1} Dateien"),
        (ReplaceQuery("Datei", "Akte", whole_words=True), "Akte {1>1<1} Dateien"),
        (ReplaceQuery(r"(\d)", r"[\1]", is_regex=True), "Datei {1>[1]<1} Dateien"),
        (ReplaceQuery(r"i .*1", "", is_regex=True), "Datei {1>1<1} Dateien"),
    ],
)
def test_replace_never_modifies_tags(open_session, store, search, expected):
    session = open_session(("File {1>1<1} files", "Datei {1>1<1} Dateien"))
    replace_all(session, preview_replacements(store, session.project.id, search))
    assert list_session_targets(session) == [expected]


def test_replace_all_skips_locked_and_modified_segments_and_is_one_undo_step(open_session, store):
    session = open_session(*[("a", "alt alt")] * 4)
    commands.set_locked(session, [session.current.id], True)
    session.save()
    replacements = preview_replacements(store, session.project.id, ReplaceQuery("alt", "neuer"))
    go_to_segment(session, 2)
    type_text(session, "!")
    counts = []
    replace_all(session, replacements, counts.append)
    assert counts == [2]
    assert list_session_targets(session) == ["alt alt", "alt alt!", "neuer neuer", "neuer neuer"]
    session.undo()
    assert list_session_targets(session) == ["alt alt", "alt alt!", "alt alt", "alt alt"]


@pytest.mark.parametrize(
    ("pattern", "replacement", "cause"), [("(", "", "faulty"), ("a", r"\2", "faulty"), ("(a|aa)+$", "", "too long")]
)
def test_invalid_or_timed_out_regex_is_rejected(open_session, store, pattern, replacement, cause):
    session = open_session(("a", "a" * 80 + "!"))
    with pytest.raises(CaesuraError, match=cause):
        preview_replacements(store, session.project.id, ReplaceQuery(pattern, replacement, is_regex=True))


def test_throughput_excludes_breaks_and_counts_each_segment_once():
    throughput = ThroughputMeter(iter([0, 60, 2000, 2060]).__next__)
    throughput.record_activity()
    throughput.record_confirmation(1, 10)
    throughput.record_confirmation(1, 10)
    throughput.record_confirmation(2, 10)
    assert throughput.words_per_hour == 600
