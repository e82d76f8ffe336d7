import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tm.search import bulk_hashes
from tm.search.hashes import Lexicon

fragments = st.sampled_from(
    [
        *("a", "Files", "fifteen_letters", "fifteen_letters2", "fifteen_letters3", "Größe", "字"),
        *(" ", " ", " ", ",", "-", "\0", "\n", "\u0301", "12", "%s", "{{", "}}", "{{ a }}"),
    ]
)
batches = st.lists(st.lists(fragments, max_size=8).map("".join), min_size=1, max_size=6)


@pytest.mark.parametrize("slot_count", [2, 1000])
@settings(max_examples=150)
@given(st.lists(batches, max_size=4))
def test_bulk_batch_and_single_hashing_agree(slot_count, all_batches):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bulk_hashes, "_MAX_SLOTS", slot_count)
        hasher, lexicon = bulk_hashes.BulkHasher("en"), Lexicon("en")
        for texts in all_batches * 2:
            bulk = [array.tolist() for array in hasher.sketch_texts(texts)]
            assert bulk == [array.tolist() for array in lexicon.sketch_texts(texts)]
            sketches = [lexicon.sketch_text(text) for text in texts]
            assert bulk[1:] == [
                [len(sketch.keys) for sketch in sketches],
                [sketch.marks for sketch in sketches],
                [sketch.numbers for sketch in sketches],
            ]
            assert bytes(token & 255 for token in bulk[0]) == b"".join(s.words for s in sketches)
            assert bytes(token >> 8 & 255 for token in bulk[0]) == b"".join(s.stems for s in sketches)
