"""Painting the gaze marker and the heat map over the replay's text."""

import math
from collections.abc import Sequence
from itertools import pairwise

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from app.research.gaze.overlay import GazeOverlay, OverlayFixation, WordHeat
from app.ui.research.replay_text import ReplayText
from app.ui.widgets.theme import DARK, get_colours
from tm.records.gaze import Pane
from tm.text.tagged import EMPTY, TaggedText

_HEAT_COLOUR = "#f05000"
_MIN_ALPHA, _MAX_ALPHA = 0.08, 0.55
_MAX_BAR_HEIGHT = 3.0  # Pixels. The bar under a word repeats its heat, for those who cannot tell by colour.
_RADIUS_PER_ROOT_MS, _MIN_RADIUS, _MAX_RADIUS = 0.7, 5.0, 24.0  # The marker's area grows with the duration.
_TRAIL_OPACITY = 0.35


class HeatMapPainter:
    def __init__(self, view: ReplayText, pane: Pane, overlay: GazeOverlay) -> None:
        self._view, self._pane, self._overlay = view, pane, overlay
        self._words: dict[int, tuple[TaggedText, list[WordHeat]]] = {}  # By segment id, for the displayed text.

    def paint_words(self, painter: QPainter) -> None:
        colour, modes = QColor(_HEAT_COLOUR), QPainter.CompositionMode
        # These modes tint the background, but leave the text's contrast.
        tint_mode = modes.CompositionMode_Screen if get_colours() is DARK else modes.CompositionMode_Multiply
        for segment_id in self._view.list_visible_segment_ids():
            for word in self._list_words(segment_id):
                share = min(word.gaze_time_ms / self._overlay.full_scale_ms, 1)
                for rect in self._view.list_span_rects(segment_id, word.start, word.end):
                    colour.setAlphaF(_MIN_ALPHA + (_MAX_ALPHA - _MIN_ALPHA) * share)
                    painter.setCompositionMode(tint_mode)
                    painter.fillRect(rect, colour)
                    painter.setCompositionMode(modes.CompositionMode_SourceOver)
                    rect.setTop(rect.bottom() - round(_MAX_BAR_HEIGHT * share))
                    painter.fillRect(rect, QColor(_HEAT_COLOUR))

    def _list_words(self, segment_id: int) -> list[WordHeat]:
        if (heat := self._overlay.heat.get((self._pane, segment_id))) is None:
            return []
        text = self._view.get_text(segment_id) or EMPTY
        if segment_id not in self._words or self._words[segment_id][0] != text:
            self._words[segment_id] = text, list(heat.iter_words(text))
        return self._words[segment_id][1]


def paint_marker(painter: QPainter, view: ReplayText, pane: Pane, fixations: Sequence[OverlayFixation]) -> None:
    """Paint the last of `fixations` as a ring on its character, and the others as a fainter trail."""
    points = [_locate_fixation(view, pane, fixation) for fixation in fixations]
    pen = QPen(QColor(get_colours().accent), 2)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(pen)
    painter.setOpacity(_TRAIL_OPACITY)
    for start, end in pairwise(points):
        if start is not None and end is not None:
            painter.drawLine(start, end)
    for fixation, point in zip(fixations, points, strict=True):
        if point is not None:
            radius = min(max(_RADIUS_PER_ROOT_MS * math.sqrt(fixation.raw.duration_ms), _MIN_RADIUS), _MAX_RADIUS)
            pen.setStyle(Qt.PenStyle.DotLine if fixation.is_discarded else Qt.PenStyle.SolidLine)
            painter.setPen(pen)
            painter.setOpacity(1 if fixation is fixations[-1] else _TRAIL_OPACITY)
            painter.drawEllipse(point, radius, radius)


def _locate_fixation(view: ReplayText, pane: Pane, fixation: OverlayFixation) -> QPointF | None:
    location = fixation.location
    if location.pane is not pane or location.segment_id is None or location.offset is None:
        return None
    rect = view.get_character_rect(location.segment_id, location.offset)
    return None if rect is None else rect.center()
