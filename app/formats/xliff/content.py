"""Parsing the content of a source or target into text, tags and annotations."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace

from app.formats.patch import ElementSerialiser
from app.formats.xliff.inline import CLOSE, OPEN, STANDALONE, Piece, Tag
from app.formats.xliff.units import Annotations, Deletion
from app.formats.xliff.values import get_element_text
from tm.exchange.xml import Element, get_local_name
from tm.limits import MAX_SEGMENT_LENGTH, check_segment_length
from tm.records.segment import Note, NoteKind, Side
from tm.records.tracking import Revision


class ContentParser(ABC):
    """Subclasses interpret the inline elements of their dialect."""

    serialiser: ElementSerialiser

    @abstractmethod
    def get_line(self, element: Element) -> int | None:
        """Return the line of `element` in the file."""

    @abstractmethod
    def parse_tag(self, element: Element, name: str) -> Piece | None:
        """Return `element` as a single piece, or None if it contains translatable text."""

    @abstractmethod
    def parse_annotation(self, element: Element, name: str) -> tuple[Note, ...] | None:
        """Return the notes that an annotation `element` represents, or None if it is a tag."""

    @abstractmethod
    def describe_tag(self, element: Element, name: str) -> tuple[str, str]:
        """Return the label and native code of an inline `element`."""

    def read_revision(self, mark: Element, note: Note) -> Revision:
        """Return the revision of the tracked-change element `mark`, which `note` describes."""
        return Revision(note.author, note.time)

    def parse_content(self, element: Element, side: Side) -> tuple[list[Piece], Annotations | None]:
        if not len(element):
            text = element.text
            if text and len(text) > MAX_SEGMENT_LENGTH:
                check_segment_length(len(text), self.get_line(element))
            return [text] if text else [], None
        pieces: list[Piece] = []
        marks = Annotations(side)
        length = self._collect_pieces(element, pieces, marks, 0)
        if length > MAX_SEGMENT_LENGTH:
            check_segment_length(length, self.get_line(element))
        for indexes in marks.open_ranges.values():
            _set_note_ends(marks, indexes, length)
        return pieces, marks if marks.notes or marks.closing else None

    def _collect_pieces(self, parent: Element, pieces: list[Piece], marks: Annotations, offset: int) -> int:
        if text := parent.text:
            offset += _add_text(pieces, text)
        for child in parent[:]:
            if offset > MAX_SEGMENT_LENGTH:
                check_segment_length(max(offset, len(get_element_text(parent))), self.get_line(parent))
            if name := get_local_name(child):
                notes = self.parse_annotation(child, name)
                if notes is not None:
                    offset = self._collect_annotation(child, notes, pieces, marks, offset)
                elif isinstance(piece := self.parse_tag(child, name), str):
                    offset += _add_text(pieces, piece)
                elif piece is not None:
                    pieces.append(piece)
                    offset += 1
                else:
                    opening, closing = self._build_tag_pair(child, name)
                    pieces.append(opening)
                    offset = self._collect_pieces(child, pieces, marks, offset + 1) + 1
                    pieces.append(closing)
            if text := child.tail:
                offset += _add_text(pieces, text)
        return offset

    def _build_tag_pair(self, element: Element, name: str) -> tuple[Tag, Tag]:
        tag_name, start = self.serialiser.format_start_tag(element)
        start, end, tag_id = (f"{start}>", f"</{tag_name}>", element.get("id") or element.get("mid", ""))
        label, data = self.describe_tag(element, name)
        return (
            Tag(OPEN, name, tag_id, start, element, start, label, data, end=end),
            Tag(CLOSE, name, tag_id, start + end, element, start, label, end=end),
        )

    def _collect_annotation(
        self, mark: Element, notes: Sequence[Note], pieces: list[Piece], marks: Annotations, offset: int
    ) -> int:
        name, first_index = get_local_name(mark), len(marks.notes)
        marks.notes += [replace(n, side=marks.side, start=offset, end=offset) for n in notes]
        indexes = range(first_index, len(marks.notes))
        if name == "sm":
            marks.open_ranges[mark.get("id", "")] = indexes
            marks.opening += self.serialiser.serialise_element(mark)
        elif name == "em":
            _set_note_ends(marks, marks.open_ranges.pop(mark.get("startRef", ""), indexes), offset)
            marks.closing = self.serialiser.serialise_element(mark) + marks.closing
        elif notes and notes[0].kind is not NoteKind.COMMENT:
            offset = self._collect_change(mark, notes[0], pieces, marks, offset)
            _set_note_ends(marks, indexes, offset)
        else:
            if notes:
                tag_name, start = self.serialiser.format_start_tag(mark)
                marks.opening += f"{start}>"
                marks.closing = f"</{tag_name}>{marks.closing}"
            offset = self._collect_pieces(mark, pieces, marks, offset)
            _set_note_ends(marks, indexes, offset)
        return offset

    def _collect_change(self, mark: Element, note: Note, pieces: list[Piece], marks: Annotations, offset: int) -> int:
        revision, is_deletion = self.read_revision(mark, note), note.kind is NoteKind.DELETED
        marks.markers[revision, is_deletion] = mark
        if is_deletion:
            deleted_pieces: list[Piece] = []
            inner = Annotations(marks.side)
            length = self._collect_pieces(mark, deleted_pieces, inner, 0)
            # Markers nest in either order when one author deletes another's insertion.
            insertion = next((r for start, end, r in inner.insertions if end - start == length), marks.open_insertion)
            marks.markers |= inner.markers
            marks.deletions.append(Deletion(offset, deleted_pieces, revision, insertion))
            return offset
        outer_insertion, marks.open_insertion = marks.open_insertion, revision
        end = self._collect_pieces(mark, pieces, marks, offset)
        marks.open_insertion = outer_insertion
        marks.insertions.append((offset, end, revision))
        return end

    def parse_unknown_tag(self, element: Element, name: str) -> Tag | None:
        """Return a standalone tag for an empty non-XLIFF `element`, or None if it has content."""
        if element.text or len(element):
            return None
        return Tag(
            STANDALONE, name, element.get("id", ""), self.serialiser.serialise_element(element), element, "", name
        )


def _add_text(pieces: list[Piece], text: str) -> int:
    if pieces and isinstance(pieces[-1], str):
        pieces[-1] += text
    else:
        pieces.append(text)
    return len(text)


def _set_note_ends(marks: Annotations, indexes: range, offset: int) -> None:
    for index in indexes:
        marks.notes[index] = replace(marks.notes[index], end=offset)
