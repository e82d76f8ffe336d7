"""Gives the grid the line lengths and reading speed of each subtitle, and updates them on every edit."""

from collections.abc import Sequence
from itertools import takewhile

from PySide6.QtCore import QObject

from app.documents.preview import is_same_paragraph
from app.formats.subtitles import find_cue_duration
from app.projects.settings import load_settings
from app.qa.subtitle_metrics import CueMetrics, SubtitleLimits, measure_cue
from app.ui.core.shell import Shell
from tm.records.segment import Segment
lazy from app.qa.registry import CheckSettings


class SubtitleMonitor(QObject):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._shell = shell
        self._limits: SubtitleLimits | None = None  # Loaded at the first subtitle, since that imports all checks.
        shell.context.project_closed.connect(self._discard_limits)
        shell.context.resources_changed.connect(self._discard_limits)
        shell.context.segments_changed.connect(self._on_segments_changed)

    def measure_cue(self, segment: Segment) -> CueMetrics | None:
        if find_cue_duration(segment) is None:
            return None
        if self._limits is None:
            context = self._shell.context
            self._limits = load_settings(context.store, CheckSettings, context.session.project.id).subtitle_limits
        return measure_cue(segment, self._limits, self._list_paragraph_segments)

    def _list_paragraph_segments(self, segment: Segment) -> list[Segment]:
        cache, pieces = self._shell.context.session.cache, [segment]
        if segment.id in cache:
            index = cache.get_number(segment.id) - 1
            for indexes in (range(index - 1, -1, -1), range(index + 1, len(cache))):
                pieces += takewhile(lambda other: is_same_paragraph(segment, other), map(cache.get_at, indexes))
        return pieces

    def _discard_limits(self) -> None:
        if self._limits is not None:
            self._limits = None
            self._shell.grid.update_layout()

    def _on_segments_changed(self, _: Sequence[int]) -> None:
        """Repaint the current row's measures, which a keystroke alone does not do."""
        segment = self._shell.context.session.current
        if segment and (find_cue_duration(segment) is not None or self._is_split_cue(segment)):
            self._shell.grid.update_layout()

    def _is_split_cue(self, segment: Segment) -> bool:
        """Return True if `segment` is in a subtitle file but, as a later part of its cue, has no times."""
        return self._shell.context.session.documents[segment.document_id].format in ("srt", "vtt")
