from random import Random

from app.research.interchange.translog.buffer import TextBuffer


def test_random_edits_across_blocks_match_string_slicing():
    rng = Random(3)
    for size in (0, 5, 30_000):
        text = "".join(rng.choices("abc😀\n", k=size))
        buffer = TextBuffer(text)
        for _ in range(400):
            offset = rng.choice([0, len(text), rng.randint(0, len(text))])
            removed_length = min(rng.choice([0, 0, 1, 7, 5000]), len(text) - offset)
            inserted = "".join(rng.choices("xyz", k=rng.choice([0, 1, 1, 4500])))
            buffer.replace(offset, removed_length, inserted)
            text = text[:offset] + inserted + text[offset + removed_length :]
            assert (str(buffer), len(buffer)) == (text, len(text))
