"""Converts between a target's tracked-change markers and its tracked runs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice
from typing import NamedTuple

from app.formats.xliff.inline import OPEN, Piece, Tag, TagLookup, TagNumbering, find_tag
from app.formats.xliff.units import Annotations
from tm.records.tracking import Revision, TrackedRun, TrackedRuns, normalise_runs, split_runs
from tm.text.tagged import Code, TaggedText

# Wraps markup in a marker. The arguments are the markup, its revision and whether it is deleted.
type MarkerFormatter = Callable[[str, Revision, bool], str]


class _Atom(NamedTuple):
    """One character or tag."""

    piece: Piece
    insertion: Revision | None
    deletion: Revision | None


def read_tracked_runs(target: TaggedText, marks: Annotations, numbering: TagNumbering) -> TrackedRuns:
    """Return the runs of `target`, whose markers are in `marks`."""
    overrides = dict(numbering.overrides)
    deleted_texts = [numbering.number_target(deletion.pieces) for deletion in marks.deletions]
    numbering.overrides |= overrides  # The target's own references take precedence.
    insertions: list[Revision | None] = [None] * len(target)
    for start, end, revision in reversed(marks.insertions):  # An inner marker is listed first.
        insertions[start:end] = [revision] * (end - start)
    pending = [
        TrackedRun(TaggedText.from_parts(part for part, _ in group), insertion)
        for insertion, group in groupby(zip(target, insertions, strict=True), lambda pair: pair[1])
    ]
    runs: list[TrackedRun] = []
    offset = 0
    for deletion, text in zip(marks.deletions, deleted_texts, strict=True):
        head, pending = split_runs(pending, deletion.offset - offset)
        runs += [*head, TrackedRun(text, deletion.insertion, deletion.revision)]
        offset = deletion.offset
    return normalise_runs([*runs, *pending])


def format_tracked_content(
    runs: TrackedRuns,
    pieces: Sequence[Piece],
    known_tags: TagLookup,
    numbering: TagNumbering | None,
    format_piece: Callable[[Piece], str],
    format_marker: MarkerFormatter,
) -> str:
    """Return the markup of `runs`, whose final text is `pieces`."""
    final_pieces = (*(piece if isinstance(piece, str) else [piece]) for piece in pieces)
    atoms: list[_Atom] = []
    for run in runs:
        run_pieces: Iterable[Piece | None] = (
            (find_tag(part, known_tags, numbering) if isinstance(part, Code) else part for part in run.text)
            if run.deletion
            else islice(final_pieces, len(run.text))
        )
        atoms += [_Atom(piece, run.insertion, run.deletion) for piece in run_pieces if piece]
    content = ""
    for (insertion, deletion), group in groupby(_nest_tags(atoms), _get_revisions):
        markup = "".join([format_piece(atom.piece) for atom in group])
        markup = format_marker(markup, deletion, True) if deletion else markup
        content += format_marker(markup, insertion, False) if insertion else markup
    return content


def _get_revisions(atom: _Atom) -> tuple[Revision | None, Revision | None]:
    return atom.insertion, atom.deletion


def _nest_tags(atoms: Sequence[_Atom]) -> Iterator[_Atom]:
    """Yield `atoms` so that no marker overlaps an element such as `g`, which XML forbids.

    A change to only half of a tag pair becomes a replacement of the outermost pair around it.
    """
    for span in _split_between_elements(atoms):
        changes = (group for revisions, group in groupby(span, _get_revisions) if any(revisions))
        yield from span if all(map(_is_balanced, changes)) else _to_replacement(span)


def _split_between_elements(atoms: Sequence[_Atom]) -> Iterator[Sequence[_Atom]]:
    """Split `atoms` wherever no element is open in the original text, the final text or text that is in neither."""
    start = original_depth = final_depth = transient_depth = 0
    for end, (piece, insertion, deletion) in enumerate(atoms, 1):
        if isinstance(piece, Tag) and piece.end:
            step = 1 if piece.kind is OPEN else -1
            original_depth += 0 if insertion else step
            final_depth += 0 if deletion else step
            transient_depth += step if insertion and deletion else 0
        if end == len(atoms) or original_depth == final_depth == transient_depth == 0:
            yield atoms[start:end]
            start = end


def _to_replacement(atoms: Sequence[_Atom]) -> Iterator[_Atom]:
    """Yield the original text as one deletion and the final text as one insertion, by the latest author."""
    latest = max(filter(None, (*_get_revisions(atom) for atom in atoms)), key=lambda revision: revision.time or 0)
    revision = replace(latest, id="")
    original = [atom for atom in atoms if not atom.insertion]
    if not _is_balanced(original):  # Half of a pair was accepted, or changed while tracking was off.
        original = [atom for atom in original if not _is_element_tag(atom.piece)]
    yield from (_Atom(atom.piece, None, revision) for atom in original)
    yield from (_Atom(atom.piece, revision, None) for atom in atoms if not atom.deletion)


def _is_element_tag(piece: Piece) -> bool:
    return isinstance(piece, Tag) and bool(piece.end)


def _is_balanced(atoms: Iterable[_Atom]) -> bool:
    open_links: list[str] = []
    for tag, _, _ in atoms:
        if isinstance(tag, str) or not tag.end:
            continue
        if tag.kind is OPEN:
            open_links.append(tag.link)
        elif not open_links or open_links.pop() != tag.link:
            return False
    return not open_links
