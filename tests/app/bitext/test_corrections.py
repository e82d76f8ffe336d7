import random
from contextlib import suppress

import pytest

from app.bitext import corrections, storage
from app.bitext.model import SOURCE, TARGET, Bitext, LinkState, list_sentences
from app.bitext.realignment import find_stale_window, realign_links
from app.bitext.session import BitextSession
from app.bitext.tags import match_tags
from tests.app.bitext.documents import format_links, make_link, parse_links
from tm.errors import CaesuraError
from tm.text.languages import LanguagePair
from tm.text.tagged import Code, CodeKind, TaggedText

EN_DE = LanguagePair("en", "de")


@pytest.mark.parametrize(
    ("correct", "arguments", "expected"),
    [
        (corrections.merge_with_next, (0,), "abc:AB! d:CD e:E"),
        (corrections.split_link, (1, SOURCE), "a:A b:B! c:~ d:CD e:E"),
        (corrections.split_link, (0, TARGET), ":A! a:~ bc:B d:CD e:E"),
        (corrections.move_edges, (1, TARGET, 0, 1), "a:A bc:BC! d:D~ e:E"),
        (corrections.move_edges, (1, SOURCE, 1, 0), "a:A b:~ c:B! d:CD e:E"),
        (corrections.move_edges, (2, SOURCE, -1, 0), "a:A b:B~ cd:CD! e:E"),
        (corrections.move_edges, (1, TARGET, 1, 1), "a:A :B~ bc:C! d:D~ e:E"),
        (corrections.link_cells, (0, 3, True), ":A~ :B~ :CD~ a:E! bc:~ d:~ e:~"),
        (corrections.link_cells, (0, 3, False), "a:E! :A~ bc:B d:CD e:~"),
    ],
)
def test_correction_pins_its_link_and_leaves_the_remainders_stale(correct, arguments, expected):
    session = BitextSession(None, parse_links("a:A bc:B d:CD e:E"))
    correction = correct(session.links, *arguments)
    session.apply_correction(correction, 0)
    assert format_links(session.links) == expected
    assert session.links[correction.row].state is LinkState.REVIEWED


@pytest.mark.parametrize("rows", [(0, 3), (3, 0)])
def test_linking_cells_across_a_reviewed_link_is_rejected(rows):
    links = parse_links("a:A b:B c:C d:D")
    links[2] = make_link("c", "C", state=LinkState.REVIEWED)
    with pytest.raises(CaesuraError, match="reviewed link in row 3"):
        corrections.link_cells(links, *rows, True)
    assert links[2] in corrections.link_cells(links, *rows, False).splice.inserted


def test_linking_cells_changes_their_own_reviewed_links_and_keeps_a_one_sided_one():
    links = [make_link(*sides, state=LinkState.REVIEWED) for sides in (("a", "A"), ("b", ""), ("c", "C"))]
    assert format_links(corrections.link_cells(links, 0, 2, True).splice.inserted) == ":A~ a:C! b:! c:~"


def test_split_sentence_keeps_each_tag_with_its_text():
    links = [make_link(["{1>Stop.<1} {2>Go on.<2}"], ["Halt."])]
    (link,) = corrections.edit_cell(links, 0, SOURCE, [links[0].sides[SOURCE][0].text], (0, 6)).splice.inserted
    assert [str(sentence.text) for sentence in link.sides[SOURCE]] == ["{1>Stop.<1}", "{2>Go on.<2}"]


def test_one_correction_realigns_a_long_run_of_shifted_links_up_to_a_reviewed_one():
    sources = [f"Valve {100 + 7 * n} opens at {n + 3} bar." for n in range(40)]
    targets = ["Vorwort des Übersetzers.", *(f"Ventil {100 + 7 * n} öffnet bei {n + 3} bar." for n in range(40))]
    links = [make_link([source], [target]) for source, target in zip(sources, targets, strict=False)]
    links[35] = reviewed = make_link([sources[35]], [targets[35]], state=LinkState.REVIEWED)
    session = BitextSession(None, list(links))
    session.apply_correction(corrections.move_edges(links, 0, TARGET, 1, 1), 0)
    while window := find_stale_window(session.links):
        session.apply_realignment(window, realign_links(session.links[window.start : window.stop], EN_DE, False), 1)
    assert format_links(session.links[2:34]) == " ".join(f"{sources[n]}:{targets[n + 1]}" for n in range(1, 33))
    assert session.links[-5:] == [reviewed, *links[36:]]
    session.undo()
    assert session.links == links


def test_random_corrections_keep_every_sentence_and_are_stored_and_undone_exactly(store):
    rng = random.Random(1)
    links = [make_link([f"s{n}"] * (n % 3), [f"t{n}"], rng.random()) for n in range(200)]
    (alignment_id,) = storage.save_bitexts(store, "M", [Bitext("a", "b", EN_DE, links)])
    session, revision = BitextSession(*storage.load_alignment(store, alignment_id)), 0
    for step in range(300):
        row, other_row, side = *rng.choices(range(len(session.links)), k=2), rng.randrange(2)
        correct, *arguments = rng.choice([
            (corrections.merge_with_next,), (corrections.split_link, side), (corrections.set_state, LinkState.DELETED),
            (corrections.move_edges, side, rng.randint(-1, 1), rng.randint(-1, 1)),
            (corrections.link_cells, other_row if step % 50 == 0 else max(row - 2, 0), True),
        ])  # fmt: skip
        with suppress(CaesuraError):
            session.apply_correction(correct(session.links, row, *arguments), row)
    assert [list_sentences(session.links, s) for s in (0, 1)] == [list_sentences(links, s) for s in (0, 1)]
    assert all(any(link.sides) for link in session.links)
    for expected in (list(session.links), links):
        revision = storage.save_splices(store, alignment_id, revision, session.unsaved_splices)
        assert storage.load_alignment(store, alignment_id)[1] == expected
        session.unsaved_splices.clear()
        with suppress(CaesuraError):
            while True:
                session.undo()
    with pytest.raises(storage.AlignmentConflictError):
        storage.save_splices(store, alignment_id, revision - 1, [])


def make_tagged(*spans):
    """Return a text of (label, content) spans, whose ids start at 5."""
    return TaggedText.from_parts(
        part
        for number, (label, content) in enumerate(spans, 5)
        for part in (Code(CodeKind.OPEN, number, label), content, Code(CodeKind.CLOSE, number, label))
    )


@pytest.mark.parametrize(
    ("target_spans", "expected"),
    [
        ([("code", "cp"), ("code", "ls")], "{2>cp<2}{1>ls<1}"),
        ([("monospace", "x"), ("monospace", "y")], "{1>x<1}{2>y<2}"),
        ([("i", "neu"), ("code", "ls"), ("code", "kopiere")], "{3>neu<3}{1>ls<1}{2>kopiere<2}"),
        ([("i", "neu")], "{3>neu<3}"),
    ],
)
def test_target_tags_get_the_ids_of_their_counterparts(target_spans, expected):
    texts = match_tags(make_tagged(("code", "ls"), ("code", "cp")), make_tagged(*target_spans))
    assert list(map(str, texts)) == ["{1>ls<1}{2>cp<2}", expected]
