from itertools import product
from random import Random

import numpy as np

from tm.search.token_table import SEPARATOR, TokenTable

# Some share only their high 16 bits, with each other or with the separator, and some their stem.
TOKENS = [0x0000_0101, 0x1234_0101, 0x1234_0102, 0x1234_0201, 0xFFFF_FFFF]


def build_table():
    rng = Random(1)
    lengths = [rng.randint(1, 6) for _ in range(60)]
    tokens = np.array(rng.choices(TOKENS, [1, 9, 3, 2, 1], k=sum(lengths)), np.uint32)
    return TokenTable(tokens, np.array(lengths), np.arange(len(lengths)), "en", None)


def test_stem_positions_equal_those_of_a_scan():
    table = build_table()
    for stem in (*(token >> 8 for token in TOKENS), 0x7777_00):
        expected = [position for position, token in enumerate(table.tokens.tolist()) if token >> 8 == stem]
        assert table.find_stem(stem).tolist() == expected


def test_neighbours_equal_those_of_a_scan():
    table = build_table()
    tokens = table.tokens.tolist()
    for context in (*product(TOKENS), *product([SEPARATOR, *TOKENS], TOKENS), *product(TOKENS, repeat=3)):
        starts = [start for start in range(len(tokens)) if tuple(tokens[start : start + len(context)]) == context]
        assert table.find_neighbours(context, True).tolist() == [tokens[start + len(context)] for start in starts]
        assert table.find_neighbours(context, False).tolist() == [tokens[max(start - 1, 0)] for start in starts]
