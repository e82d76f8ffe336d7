"""The progression graph with its legend, which hides layers, and its zoom and export buttons."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QFrame, QGridLayout, QListWidget, QListWidgetItem, QWidget

from app.research.progression.figure import FIGURE_SUFFIXES, export_figure
from app.research.progression.model import WORD_LABELS, Layer, Progression, Shape
from app.ui.core.shell import Shell
from app.ui.research.progression import ZOOM_FACTOR, ProgressionGraph, draw_marks
from app.ui.widgets import forms
from tm.records.event import Recording
lazy from app.research.progression.loader import load_progression

_ICON_SIZE = QSize(22, 16)
_NAME_ROLE = Qt.ItemDataRole.UserRole
_NAME_FILTER = f"Figures ({' '.join(f'*{suffix}' for suffix in FIGURE_SUFFIXES)})"


def _draw_icon(layer: Layer) -> QIcon:
    pixmap = QPixmap(_ICON_SIZE)
    pixmap.fill(Qt.GlobalColor.transparent)
    if layer.shape in (Shape.BOX, Shape.BAND):
        mark = (4, 18, 13, 3, "")
    elif layer.shape in (Shape.BAR, Shape.THIN_BAR):
        mark = (4, 18, 8, 8, "")
    else:
        mark = (5, 5, 17, 17, "ab") if layer.shape is Shape.TEXT else (11, 11, 8, 8, "")
    with QPainter(pixmap) as painter:
        draw_marks(painter, layer, [mark])
    return QIcon(pixmap)


class ProgressionPanel(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, self._participant = shell, ""
        self._choices: dict[str, bool] = {}  # By layer name. They carry over to the next recording.
        self.graph = ProgressionGraph()
        self.legend = forms.name_widget(QListWidget(), "Layers")
        self.legend.setFrameShape(QFrame.Shape.NoFrame)
        self.legend.setIconSize(_ICON_SIZE)
        self.legend.setFixedWidth(13 * self.fontMetrics().height())
        self.legend.setWordWrap(True)
        self.legend.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.legend.itemChanged.connect(self._on_layer_toggled)
        self._progress_bar = forms.make_progress_bar()
        self._buttons = [
            forms.make_button("Zoom in", partial(self.graph.zoom_view, ZOOM_FACTOR)),
            forms.make_button("Zoom out", partial(self.graph.zoom_view, 1 / ZOOM_FACTOR)),
            forms.make_button("Show all", self.graph.reset_view),
            forms.make_button("Export figure…", self.export_figure),
        ]
        self.status = forms.make_label(muted=True)
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 4, 0, 0)
        grid.addWidget(forms.make_row(self.status, self._progress_bar, *self._buttons), 0, 0, 1, 2)
        grid.addWidget(self.graph, 1, 0)
        grid.addWidget(self.legend, 1, 1)
        grid.setRowStretch(1, 1)
        grid.setColumnStretch(0, 1)

    def load_recording(self, recording: Recording) -> None:
        """Build the graph of `recording` in the background, since aligning a long log is slow."""
        self._participant = recording.participant
        self._show_progression(None)
        work = partial(load_progression, self._shell.context.store, recording.project_id, recording.id)
        self._shell.tasks.run_task(
            self, work, self._show_progression, lambda error: self.status.setText(f"⚠ {error}"), self._progress_bar
        )

    def export_figure(self) -> None:
        shell, graph = self._shell, self.graph
        path = shell.files.choose_save_path("Export the figure", f"{self._participant} progression.svg", _NAME_FILTER)
        if path and graph.progression:
            work = partial(export_figure, graph.progression, graph.view, graph.hidden_names, path)
            shell.tasks.run_job(
                "Drawing the figure",
                work,
                lambda _: self.status.setText(f"Saved {path.name}."),
                lambda error: forms.show_message(self, str(error)),
            )

    def _show_progression(self, progression: Progression | None) -> None:
        self.graph.show_progression(progression)
        self.legend.clear()
        for button in self._buttons:
            button.setEnabled(progression is not None)
        self.status.setText("Click to seek. Drag or scroll to zoom." if progression else "Aligning words…")
        if progression is None:
            return
        entries = [(layer.name, layer.label, _draw_icon(layer), layer.is_visible) for layer in progression.layers]
        blank = QPixmap(_ICON_SIZE)
        blank.fill(Qt.GlobalColor.transparent)
        for name, label, icon, default in [*reversed(entries), (WORD_LABELS, "Source words", QIcon(blank), True)]:
            item = QListWidgetItem(icon, label)
            item.setData(_NAME_ROLE, name)
            is_visible = self._choices.setdefault(name, default)
            item.setCheckState(Qt.CheckState.Checked if is_visible else Qt.CheckState.Unchecked)
            self.legend.addItem(item)
        self._apply_choices()

    def _on_layer_toggled(self, item: QListWidgetItem) -> None:
        self._choices[item.data(_NAME_ROLE)] = item.checkState() is Qt.CheckState.Checked
        self._apply_choices()

    def _apply_choices(self) -> None:
        self.graph.hide_layers(frozenset(name for name, is_visible in self._choices.items() if not is_visible))
