from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tm.errors import StoreError
from tm.text.edits import DiffKind, Edit, annotate_edits, compute_edit, diff_words
from tm.text.tagged import Code, CodeKind, TaggedText

parse = TaggedText.parse
codes = st.builds(Code, st.sampled_from(CodeKind), st.integers(1, 3), markup=st.text(max_size=3))
texts = st.lists(st.text("ab 😀\xa0{1>", max_size=4) | codes, max_size=6).map(TaggedText.from_parts)


def test_a_code_and_an_emoji_each_count_as_one_offset():
    text = parse("a{1>😀<1}{2}b")
    assert len(text) == 6
    assert str(text[1:4]) == "{1>😀<1}"
    assert text.plain == "a😀b"


def test_tag_structure_ignores_ids_and_markup_but_not_pairing_or_position():
    bold = TaggedText.of(Code(CodeKind.OPEN, 7, markup="b"), "x", Code(CodeKind.CLOSE, 7))
    assert bold.structure == parse("{1>x<1}").structure
    assert bold.structure != parse("{1>x<2}").structure
    assert bold.structure != parse("x{1><1}").structure


def test_foreign_codes_are_replaced_by_source_codes_or_dropped():
    code = Code(CodeKind.STANDALONE, 1, markup="<x/>")
    assert parse("a{1}b{2}c").copy_codes_from(TaggedText.of(code)).parts == ("a", code, "bc")


@given(texts)
def test_serialisation_round_trips_text_that_resembles_tags(text):
    assert TaggedText.unpack(text.pack()) == text


def test_newer_serialisation_version_is_rejected():
    with pytest.raises(StoreError, match="version 2"):
        TaggedText.unpack(b'[2,"text"]')


@given(texts, texts, st.none() | st.integers(0, 30), st.none() | st.integers(0, 30))
def test_computed_edit_transforms_old_text_into_new(old, new, start, caret):
    edit = compute_edit(old, new, start, caret)
    assert edit.can_apply(old)
    assert edit.apply(old) == new


@pytest.mark.parametrize(
    ("old", "new", "offset", "removed", "inserted"),
    [
        ("a{1>b<1}c", "a{1>bx<1}c", 3, "", "x"),
        ("a{1>b<1}c", "{1>ab<1}c", 0, "a{1>", "{1>a"),
        ("a{1}b", "a{2}b", 1, "{1}", "{2}"),
        ("\0{1}", "{1}\0", 0, "\0{1}", "{1}\0"),
    ],
)
def test_computed_edit_distinguishes_codes_from_characters(old, new, offset, removed, inserted):
    assert compute_edit(parse(old), parse(new)) == Edit(offset, parse(removed), parse(inserted))


@pytest.mark.parametrize("offset", [2, 3])
def test_doubled_letter_is_inserted_at_the_caret_offset(offset):
    edit = compute_edit(parse("helo"), parse("hello"), offset, offset + 1)
    assert edit == Edit(offset, parse(""), parse("l"))


def test_edit_is_not_applicable_to_different_text():
    assert not Edit(1, parse("x"), parse("")).can_apply(parse("abc"))
    assert not Edit(4, parse(""), parse("x")).can_apply(parse("abc"))
    assert not Edit(0, parse("{1}"), parse("")).can_apply(parse("{2}"))


def test_diff_spans_whole_words_and_phrases():
    old, new = parse("Open the red door now."), parse("Open the green window now.")
    spans = [(str(text), mark) for text, mark in annotate_edits(old, diff_words(old, new))]
    assert spans == [
        ("Open the ", DiffKind.KEPT),
        ("red door", DiffKind.REMOVED),
        ("green window", DiffKind.ADDED),
        (" now.", DiffKind.KEPT),
    ]


@given(texts, texts)
def test_diff_spans_reconstruct_both_texts(old, new):
    spans = annotate_edits(old, diff_words(old, new))
    assert "".join(str(text) for text, mark in spans if mark is not DiffKind.ADDED) == str(old)
    assert "".join(str(text) for text, mark in spans if mark is not DiffKind.REMOVED) == str(new)


def test_diff_treats_a_number_as_one_token():
    edits = diff_words(TaggedText.of("Add 5 l"), TaggedText.of("Add 2.5 l"))
    assert [(str(edit.removed), str(edit.inserted)) for edit in edits] == [("5", "2.5")]


def test_splice_and_contains_at_agree_with_list_operations():
    rng = Random(3)

    def generate_text(max_length):
        return TaggedText.parse("".join(rng.choices(["a", "b", "a", "{1}"], k=rng.randint(0, max_length))))

    for _ in range(2000):
        text, other = generate_text(6), generate_text(2)
        items, offset, length = list(text), rng.randint(0, 7), rng.randint(0, 3)
        assert text.splice(offset, length, other) == TaggedText.of(*items[:offset], *other, *items[offset + length :])
        is_contained = offset <= len(items) and items[offset : offset + len(other)] == list(other)
        assert text.contains_at(offset, other) == is_contained


def test_every_slice_equals_the_slice_of_the_items():
    text = TaggedText.parse("{1>ab<1}{2}c😀d{3}e")
    bounds = [None, *range(-12, 13)]
    for span in (slice(start, stop) for start in bounds for stop in bounds):
        assert text[span] == TaggedText.from_parts(list(text)[span])
