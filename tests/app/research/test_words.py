"""The word model and the TPR-DB tables. The expected values were worked out from the definitions."""

import random
import re
from dataclasses import replace
from math import log2

import pytest

from app.research.interchange.log_builder import LogBuilder
from app.research.log.masking import mask_log
from app.research.log.model import load_log
from app.research.tprdb.activity import ReadingSpan, find_activity_units
from app.research.tprdb.parameters import TprdbParameters, UnitBreak
from app.research.tprdb.tables import TABLE_NAMES, TprdbTables, load_tprdb_table
from app.research.tprdb.units import Unit
from app.research.words.correction import link_tokens, toggle_tokens
from app.research.words.deletion_rule import DeletionRule
from app.research.words.groups import find_groups
from app.research.words.sessions import build_word_sessions
from tests.app.research.recorded_session import create_varied_project
from tm.errors import CaesuraError
from tm.records.event import ChangeCause, Event, EventKind, Recording
from tm.records.segment import NO_PROVENANCE
from tm.records.word_links import LinkOrigin, WordLinks, compute_text_digest
from tm.text.languages import LanguagePair
from tm.text.tagged import EMPTY, TaggedText


def build_log(*segments, participant="P01"):
    """Return a log of `segments`, each a (source, keys, links) tuple. `links` are like "0-1 1-0".

    In `keys`, "<" is Backspace, "^" moves the caret to the start, and "|" waits 2 s. A key takes 100 ms.
    """
    builder, stored_links, time = LogBuilder("text"), {}, 0
    all_edits = [list(iter_edits(keys)) for _, keys, _ in segments]
    for (source, _, links), edits in zip(segments, all_edits, strict=True):
        texts = TaggedText.of(source), TaggedText.of(edits[-1][-1] if edits else "")
        segment_id = builder.add_segment(texts[0], EMPTY, texts[1], NO_PROVENANCE, LanguagePair("en", "de"))
        spans = [tuple(match.span() for match in re.finditer(r"\S+", text.plain)) for text in texts]
        pairs = tuple(sorted(tuple(map(int, link.split("-"))) for link in links.split()))
        if pairs:
            stored_links[segment_id, compute_text_digest(*texts)] = WordLinks(*spans, pairs, LinkOrigin.IMPORTED)
    for segment_id, edits in enumerate(all_edits, 1):
        builder.switch_visit(segment_id, time)
        for delay_ms, offset, inserted, _ in edits:
            time += delay_ms
            cause = ChangeCause.TYPING if inserted else ChangeCause.DELETE
            change = Event(
                EventKind.CHANGE, time, segment_id, None, offset, None, EMPTY, TaggedText.of(inserted), cause
            )
            builder.add_change(change, 0 if inserted else 1)
    log = builder.build_log(Recording(0, "", 0, participant, 0, "test", {}), participant)
    return replace(log, load_links=lambda: stored_links)


def iter_edits(keys):
    text, caret, delay_ms = "", 0, 100
    for key in keys:
        if key == "|":
            delay_ms = 2000
        elif key == "^":
            caret = 0
        else:
            offset, inserted = (caret - 1, "") if key == "<" else (caret, key)
            text, caret = text[:offset] + inserted + text[caret:], offset + len(inserted)
            yield delay_ms, offset, inserted, text
            delay_ms = 100


def build_rows(name, columns, *logs, **parameters):
    table = TprdbTables.from_logs(logs, TprdbParameters(**parameters)).build_table(name)
    return list(zip(*(table[column] for column in columns.split()), strict=True))


@pytest.mark.parametrize(
    ("deletions", "expected"),
    [(DeletionRule.TPRDB, ["ein_", "x[x]Hund_", "c[c]da"]), (DeletionRule.IN_PLACE, ["eix[x]n_", "Hund_", "c[c]da"])],
)
def test_typo_is_attributed_by_the_deletion_rule(deletions, expected):
    log = build_log(("a dog here", "eix<n Hund c<da", "0-0 1-1 2-2"))
    assert build_rows("tt", "Edit", log, deletions=deletions) == [(edit,) for edit in expected]


def test_deletion_in_a_translog_log_counts_for_the_word_typed_in_its_place_by_default():
    log = build_log(("a dog", "eix<n Hund", "0-0 1-1"))
    recordings = {1: replace(log.recordings[1], tool="Translog-II")}
    log = replace(log, recordings=recordings, load_original=lambda _: "<LogFile/>")
    edit, definitions = build_rows("tt", "Edit Definitions", log)[0]
    assert (edit, definitions.split("|")[3]) == ("eix[x]n_", "deletions:in-place")
    # The gaze tables and the window use this default, for every log.
    assert [key.token for key in build_word_sessions(log)[0].keystrokes if key.is_deletion] == [1]


def test_deleted_words_never_count_for_another_segment():
    log = build_log(("yes", "a b c<<<<<ja", "0-0"), ("no", "nein", "0-0"), ("never", "x<", ""))
    assert set(build_rows("kd", "TTseg TTid", log)) == {(1, 1), (2, 2), (3, 0)}


def test_micro_units_of_a_source_token_cover_its_discontinuous_group():
    log = build_log(("gave up it", "gab es |auf", "0-0 0-2 1-0 1-2 2-1"))
    columns = "TGroup Munit Time1 Dur1 Edit1 Time2 Pause2 Ins Dur Cross"
    assert build_rows("st", columns, log) == [
        *2 * [("gab_auf", 2, 100, 300, "gab_", 2700, 2000, 7, 500, 3)],
        ("es", 1, 500, 200, "es_", 0, 0, 3, 200, 1),
    ]
    assert build_rows("ag", "SGid TGid Munit", log) == [("1+2", "1+3", 2), ("3", "2", 1)]


def test_cross_is_the_distance_between_consecutive_links():
    log = build_log(("he has seen it well", "er hat es gesehen", "0-0 1-1 2-3 3-2"), ("now", "nun", "0-0"))
    assert build_rows("st", "Cross", log) == [(1,), (1,), (2,), (-1,), (0,), (2,)]


def test_entropy_counts_renderings_across_participants_and_segment_orders():
    logs = [
        build_log(("dog", "Hund", "0-0"), ("yes", "ja", "0-0")),
        build_log(("yes", "ja", "0-0"), ("dog", "hund", "0-0"), participant="P02"),
        build_log(("dog", "Köter", "0-0"), ("yes", "", ""), participant="P03"),
    ]
    entropy = round(log2(3) - 2 / 3, 4)
    assert build_rows("st", "SToken Count CountT HTra", *logs) == [
        ("dog", 3, 2, entropy), ("yes", 2, 2, 0.0), ("yes", 2, 2, 0.0), ("dog", 3, 2, entropy),
        ("dog", 3, 1, entropy), ("yes", None, None, None),
    ]  # fmt: skip


def test_masking_hides_tokens_but_keeps_entropy_and_a_masked_log_has_no_links():
    logs = [build_log(("dog", "Hund", "0-0")), build_log(("dog", "Tier", "0-0"), participant="P02")]
    table = TprdbTables.from_logs(logs, mask=True).build_table("st")
    assert (table["TGroup"], table["Edit"], table["HTra"]) == (["xxxx"] * 2, ["xxxx"] * 2, [1.0] * 2)
    assert build_rows("st", "Links HTra", mask_log(logs[0])) == [("none", None)]


def test_personal_thresholds_define_keystroke_units_and_optionally_production_units():
    log = build_log(("a b c", "aaaaa |bbbbb |ccccc", "0-0 1-1 2-2"))
    assert build_rows("ss", "KUI PUB", log) == [(200, 2000)]
    assert build_rows("ku", "Type Time End", log) == [
        ("P", 0, 100), ("I", 100, 600), ("P", 600, 2600), ("I", 2600, 3100), ("P", 3100, 5100), ("I", 5100, 5500),
    ]  # fmt: skip
    assert build_rows("sg", "TB_PUB TG_PUB TD_PUB TB_2PUB TB1000", log) == [(3, 4000, 1400, 1, 2)]
    fast_log = build_log(("a", "a" * 40 + "|b", "0-0"))
    assert build_rows("pu", "Ins", fast_log) == [(40,), (1,)]
    assert "unit:>=PUB" in build_rows("pu", "Definitions", fast_log, unit_break=UnitBreak.PERSONAL)[0][0]


def test_states_and_cycles_partition_the_session():
    words = "aaaaaaaaa " * 8
    log = build_log(("a", f"|{words}|x<y<|{words}|^z", ""), ("b", f"|{words}", ""))
    states = build_rows("hs", "HORF HCid Time End", log)
    assert [state[:2] for state in states] == [
        ("O", 1), ("F", 1), ("H", 1), ("F", 1), ("R", 1), ("O", 2), ("F", 2),
    ]  # fmt: skip
    assert [state[2] for state in states] == [0, *(state[3] for state in states[:-1])]
    assert build_rows("hc", "HORF Odur", log) == [("OFHFR", 2000), ("OF", 2000)]


def test_activity_units_overlay_reading_on_typing():
    reading = [ReadingSpan(0, 1200, 1), ReadingSpan(1900, 2400, 2), ReadingSpan(2600, 2900, 1)]
    units = find_activity_units([Unit(1000, 2000), Unit(5000, 5100)], reading, 1000)
    assert [(int(activity), unit.start, unit.end) for activity, unit in units] == [
        (1, 0, 1000), (5, 1000, 1200), (4, 1200, 1900), (6, 1900, 2000), (2, 2000, 2500), (1, 2500, 2900),
        (8, 2900, 5000), (4, 5000, 5100),
    ]  # fmt: skip


def test_earlier_offsets_map_to_the_token_of_the_keystroke_that_typed_them():
    rng = random.Random(7)
    keys = "".join(rng.choice(["ab", " ", "c", "d<", "e f<<", "^", "g"]) for _ in range(150))
    (words,) = build_word_sessions(build_log(("a", keys, "")))
    text = []  # The keystroke that typed each character.
    for keystroke in words.keystrokes:
        text[keystroke.offset : keystroke.offset + keystroke.is_deletion] = [] if keystroke.is_deletion else [keystroke]
        hits = [words.find_target_token(1, keystroke.time, offset) for offset in range(len(text))]
        assert [hit.token_id for hit in hits] == [typed.token for typed in text]
    typo = next(keystroke for keystroke in words.keystrokes if keystroke.text == "d")
    assert words.find_target_token(1, typo.time, typo.offset).is_deleted


def test_every_table_has_equal_columns_and_each_segment_has_its_own_task(store):
    project = create_varied_project(store)
    with store.begin_read() as connection:
        log = load_log(connection, project.id)
        tables = TprdbTables.from_logs([log])
    for name in TABLE_NAMES:
        assert len(set(map(len, tables.build_table(name).values()))) == 1, name
    segments, external = tables.build_table("sg"), tables.build_table("ex")
    assert (segments["Session"][0], segments["Task"]) == ("P01_TP1", ["P", "T", "T", "T"])
    assert (external["Focus"], external["Dur"], external["TTsegL"]) == (["other window"], [60_000], [2])
    session, recording_id = tables.sessions[0].session, min(log.recordings)
    assert [session.convert_time(recording_id, time) for time in (1000, 30_000, 67_500)] == [1000, None, 7500]
    with pytest.raises(CaesuraError, match="expected one of st, tt"):
        load_tprdb_table(store, project.id, "xx")


def test_link_edits_keep_groups_complete():
    links = link_tokens(WordLinks((), (), ((0, 0), (1, 1), (2, 1))), [0, 1], [2])
    assert (links.links, links.origin) == (((0, 2), (1, 2), (2, 1)), LinkOrigin.CHECKED)
    links = toggle_tokens(links, 1, [1], 0)
    assert find_groups(links.links) == [((0, 1), (1, 2))]
    assert toggle_tokens(links, 0, [0], 2).links == ((1, 1), (1, 2))
