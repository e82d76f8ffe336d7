"""Oliver's `similar_text`, as Depraetere, De Sutter and Tezcan (2014) applied it."""

from app.metrics.normalisation import normalise_inputs


@normalise_inputs
def similar_text(hypothesis: str, reference: str) -> float:
    """Return 200 * matched / total length, over UTF-8 bytes with `reference` first.

    Matches the longest common substring, then recurses on the text to its left and right.
    """
    texts = reference.encode(), hypothesis.encode()
    if texts[0] == texts[1]:
        return 100.0
    matched_length, pending = 0, [texts]
    while pending:
        first, second = pending.pop()
        start, length = _find_longest_common_substring(first, second)
        if length:
            matched_length += length
            second_start = second.find(first[start : start + length])
            pending.append((first[:start], second[:second_start]))
            pending.append((first[start + length :], second[second_start + length :]))
    return 200 * matched_length / sum(map(len, texts))


def _find_longest_common_substring(first: bytes, second: bytes) -> tuple[int, int]:
    """Return its earliest start in `first` and its length. difflib is far slower."""
    best_start = length = start = 0
    for end in range(1, len(first) + 1 if second else 0):
        if first[start:end] in second:
            best_start, length = start, end - start
        else:
            start += 1
    return best_start, length
