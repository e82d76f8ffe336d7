"""The indicators at the end of a row: status, origin badge, lock and comment."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from app.ui.widgets.theme import get_colours
from tm.records.segment import Aid, Origin, Provenance, Segment, Status

_BADGES = {Origin.MT: "MT", Origin.SOURCE: "SRC", Origin.PROPAGATED: "REP", Origin.PSEUDO: "⟦ ⟧"}
ORIGIN_NAMES = {
    Origin.NONE: "No origin",
    Origin.TYPED: "Typed",
    Origin.TM: "Translation memory",
    Origin.MT: "Machine translation",
    Origin.SOURCE: "Copy of the source",
    Origin.PROPAGATED: "Propagated",
    Origin.FILE: "From the file",
    Origin.PSEUDO: "Pseudo-translation",
}

# Polylines in a 16 × 16 box.
Strokes = Sequence[Sequence[tuple[float, float]]]
_STATUS_STROKES: dict[Status, Strokes] = {
    Status.DRAFT: [[(3, 13), (3.7, 10), (10.5, 3), (13, 5.5), (6, 12.3), (3, 13)]],
    Status.TRANSLATED: [[(3, 8.5), (6.5, 12), (13, 4)]],
    Status.REVIEWED: [[(0.5, 8.5), (4, 12), (10.5, 4)], [(8, 11), (9, 12), (15.5, 4)]],
    Status.REJECTED: [[(4, 4), (12, 12)], [(12, 4), (4, 12)]],
    Status.UNTRANSLATED: [[(6, 8), (10, 8)]],
}
_LOCK = [[(3.5, 7.5), (12.5, 7.5), (12.5, 13.5), (3.5, 13.5), (3.5, 7.5)],
         [(5.5, 7.5), (5.5, 4.2), (7, 2.7), (9, 2.7), (10.5, 4.2), (10.5, 7.5)]]  # fmt: skip
_COMMENT = [[(3, 4), (13, 4), (13, 11), (8, 11), (5, 13.5), (5, 11), (3, 11), (3, 4)]]

_WARNING: Strokes = [[(7, 2.5), (12.5, 13), (1.5, 13), (7, 2.5)], [(7, 6.5), (7, 9)], [(7, 11), (7, 11.1)]]

WIDTH = 84


@dataclass(frozen=True, slots=True)
class RowFlags:
    """The conditions for which a row shows a comment or warning icon."""

    has_comments: bool
    has_errors: bool  # It fails a check, or was confirmed without all of its tags.


def get_badge(provenance: Provenance) -> tuple[str, str]:
    """Return the badge's text and colour. The text is empty for a typed target."""
    theme, match = get_colours(), provenance.match
    if provenance.origin is Origin.TM:
        return str(match or "TM"), theme.success if (match or 0) >= 100 else theme.warning
    return _BADGES.get(provenance.origin, ""), theme.mt if provenance.origin is Origin.MT else theme.muted


def format_tooltip(segment: Segment, flags: RowFlags) -> str:
    provenance = segment.provenance
    origin = ORIGIN_NAMES[provenance.origin] + (f" {provenance.match}%" if provenance.match else "")
    facts = (
        segment.status.capitalize(),
        segment.locked and "locked",
        provenance.origin is not Origin.NONE and origin + (f" ({provenance.system})" if provenance.system else ""),
        provenance.aid is Aid.REPAIR and "repaired",
        provenance.origin.is_automatic and segment.touched and ("edited" if segment.edited else "unedited"),
        flags.has_comments and "has comments",
        flags.has_errors and "lacks tags or fails a check",
    )
    return ", ".join(fact for fact in facts if fact)


def paint_marks(painter: QPainter, corner: QPointF, segment: Segment, flags: RowFlags) -> None:
    """Paint the row's indicators. The badge of an edited target is outlined, not filled."""
    theme = get_colours()
    status_colours = {Status.TRANSLATED: theme.success, Status.REVIEWED: theme.success, Status.REJECTED: theme.error}
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.translate(corner)
    strokes = _LOCK if segment.locked else _STATUS_STROKES[segment.status]
    _draw_strokes(painter, strokes, 4, status_colours.get(segment.status, theme.muted))
    if flags.has_errors:
        _draw_strokes(painter, _WARNING, 5 - corner.x(), theme.warning)  # At the row's start.
    if flags.has_comments:
        _draw_strokes(painter, _COMMENT, 63, theme.accent)
    text, colour = get_badge(segment.provenance)
    if text:
        box, fill_colour = QRectF(26.5, 0.5, 33, 16), QColor(colour)
        fill_colour.setAlpha(70 if segment.edited else 40)
        painter.setPen(QPen(fill_colour) if segment.edited else QPen(Qt.PenStyle.NoPen))
        painter.setBrush(Qt.BrushStyle.NoBrush if segment.edited else fill_colour)
        painter.drawRoundedRect(box, 4, 4)
        font = painter.font()
        font.setPixelSize(11)
        font.setBold(not segment.edited)
        painter.setFont(font)
        painter.setPen(QColor(colour))
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
    painter.restore()


def _draw_strokes(painter: QPainter, lines: Strokes, left: float, colour: str) -> None:
    painter.setPen(QPen(QColor(colour), 1.5, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin))
    for line in lines:
        painter.drawPolyline([QPointF(left + x, y) for x, y in line])
