"""TER's edit count. sacreBLEU searches for the shifts, and rapidfuzz supplies the distances that it asks for.

sacreBLEU's own distance is a beam search in Python. It runs only where its result can differ from the exact distance.
"""

from functools import partial

from rapidfuzz.distance import Levenshtein
lazy from sacrebleu.metrics import lib_ter

from app.metrics.wer import count_unordered_errors

# An optimal path deviates from the diagonal by at most half of the distance plus the difference in length. Up to
# this sum, it stays inside sacreBLEU's beam of 25 words.
_MAX_EXACT_SUM = 46


def count_edits_with_shifts(hypothesis: list[str], reference: list[str]) -> int:
    """Return the same count as sacreBLEU's `translation_edit_rate`."""
    max_exact_distance = _MAX_EXACT_SUM - abs(len(hypothesis) - len(reference))
    # A shift costs one edit and cannot reduce the unordered errors, so it cannot improve a distance within 1 of them.
    final_distance = min(count_unordered_errors(hypothesis, reference).edits + 1, max_exact_distance)
    search_beam = None

    def compute_distance(traced_words: list[str] | None, words: list[str]) -> tuple[int, str]:
        """Return the distance of `words`, with its trace if they are `traced_words`."""
        nonlocal search_beam
        if (distance := Levenshtein.distance(words, reference)) <= max_exact_distance:
            return distance, _trace_edits(words, reference, distance) if words is traced_words else ""
        search_beam = search_beam or lib_ter.BeamEditDistance(reference)
        result: tuple[int, str] = search_beam(words)
        return result

    shift_count = candidate_count = 0
    while Levenshtein.distance(hypothesis, reference) > final_distance:
        gain, shifted, candidate_count = lib_ter._shift(
            hypothesis, reference, partial(compute_distance, hypothesis), candidate_count
        )
        if gain <= 0 or candidate_count >= lib_ter._MAX_SHIFT_CANDIDATES:
            break
        hypothesis, shift_count = shifted, shift_count + 1
    return shift_count + compute_distance(None, hypothesis)[0]


def _trace_edits(words: list[str], reference: list[str], distance: int) -> str:
    """Return the edits from `words` to `reference` in sacreBLEU's notation, with its order of preference in ties."""
    row, column, operations = len(words), len(reference), []
    while row and column:
        if words[row - 1] == reference[column - 1]:
            operation = " "
        elif Levenshtein.distance(words[: row - 1], reference[: column - 1]) < distance:
            operation = "s"
        else:
            operation = "d" if Levenshtein.distance(words[: row - 1], reference[:column]) < distance else "i"
        operations.append(operation)
        row, column, distance = row - (operation != "i"), column - (operation != "d"), distance - (operation != " ")
    return "d" * row + "i" * column + "".join(reversed(operations))
