"""Checks that a target has its source's tags, in a well-formed order."""

from collections.abc import Iterator

from app.qa.finding import Severity, Violation
from tm.records.segment import Side
from tm.text.tagged import EMPTY, Code, CodeKind, TaggedText

_CodeLocations = dict[tuple[CodeKind, int], tuple[int, Code]]


def find_tag_violations(source: TaggedText, target: TaggedText, imported: TaggedText = EMPTY) -> list[Violation]:
    """Return errors, which would damage the exported file, and warnings, such as an omitted pair.

    A tag that only the `imported` target has belongs to the file, and is not reported.
    """
    source_codes, codes = source.codes, target.codes
    if not target or (codes == source_codes and not _check_empty_pairs(source, target)):
        return []
    expected = _index_codes(source)
    allowed = expected.keys() | _index_codes(imported).keys()
    present: _CodeLocations = {}
    violations = []
    for offset, code in _list_code_offsets(target):
        if (code.kind, code.id) in present:
            violations.append(_build_violation(Side.TARGET, offset, code, "is there twice"))
        elif (code.kind, code.id) not in allowed:
            violations.append(_build_violation(Side.TARGET, offset, code, "is not in the source"))
        present.setdefault((code.kind, code.id), (offset, code))
    violations += _check_missing_tags(expected, present)
    # A source's own pairs may overlap, in formats whose tags are not elements.
    inherited = {violation.subject for violation in _check_tag_order(expected)}
    violations += [violation for violation in _check_tag_order(present) if violation.subject not in inherited]
    return violations + _check_empty_pairs(source, target)


def _check_missing_tags(expected: _CodeLocations, present: _CodeLocations) -> Iterator[Violation]:
    for (kind, code_id), (offset, code) in expected.items():
        if (kind, code_id) in present:
            continue
        partner = (CodeKind.CLOSE if kind is CodeKind.OPEN else CodeKind.OPEN, code_id)
        if kind is CodeKind.STANDALONE:
            yield _build_violation(Side.SOURCE, offset, code, "is missing", Severity.WARNING)
        elif partner in present or partner not in expected:  # Half a pair is left.
            yield _build_violation(Side.SOURCE, offset, code, "is missing")
        elif kind is CodeKind.OPEN:
            message = f"Tags {code} and {expected[partner][1]} are missing."
            yield Violation(message, Side.SOURCE, offset, offset + 1, Severity.WARNING, str(code))


def _check_tag_order(locations: _CodeLocations) -> Iterator[Violation]:
    open_ids: list[int] = []
    for (kind, code_id), (offset, code) in locations.items():
        if kind is CodeKind.OPEN:
            closing = locations.get((CodeKind.CLOSE, code_id))
            if closing is None or closing[0] > offset:
                open_ids.append(code_id)
        elif kind is CodeKind.CLOSE and code_id in open_ids:
            if open_ids[-1] != code_id:
                yield _build_violation(Side.TARGET, offset, code, f"crosses the pair {open_ids[-1]}")
            open_ids.remove(code_id)
        elif kind is CodeKind.CLOSE and (CodeKind.OPEN, code_id) in locations:
            yield _build_violation(Side.TARGET, offset, code, "stands before its opening tag")
        elif kind is CodeKind.CLOSE and open_ids:  # It closes a pair of an earlier segment.
            yield _build_violation(Side.TARGET, offset, code, f"crosses the pair {open_ids[-1]}")


def _check_empty_pairs(source: TaggedText, target: TaggedText) -> list[Violation]:
    """Report the tag pairs that enclose no text in `target`, unless also empty in `source`."""
    empty = list(_iter_empty_pairs(target))
    empty_source_ids = {code.id for _, code in _iter_empty_pairs(source)} if empty else set()
    return [
        _build_violation(Side.TARGET, offset, code, "encloses no text", Severity.WARNING)
        for offset, code in empty
        if code.id not in empty_source_ids
    ]


def _iter_empty_pairs(text: TaggedText) -> Iterator[tuple[int, Code]]:
    for (offset, part), next_part in zip(text.enumerate_parts(), text.parts[1:], strict=False):
        if (
            isinstance(part, Code)
            and isinstance(next_part, Code)
            and (part.kind, next_part.kind, part.id) == (CodeKind.OPEN, CodeKind.CLOSE, next_part.id)
        ):
            yield offset, part


def _list_code_offsets(text: TaggedText) -> list[tuple[int, Code]]:
    return [(offset, part) for offset, part in text.enumerate_parts() if isinstance(part, Code)]


def _index_codes(text: TaggedText) -> _CodeLocations:
    return {(code.kind, code.id): (offset, code) for offset, code in _list_code_offsets(text)}


def _build_violation(
    side: Side, offset: int, code: Code, description: str, severity: Severity = Severity.ERROR
) -> Violation:
    return Violation(f"Tag {code} {description}.", side, offset, offset + 1, severity, str(code))
