"""The start page, shown without a project: a drop area, the sample and recent projects."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import override

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor, QIcon, QPainter, QPaintEvent, QPen, QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QVBoxLayout, QWidget

from app.projects.catalog import get_completion, list_language_pairs, list_projects
from app.projects.settings import load_settings
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.core.task_runner import TaskMode
from app.ui.widgets.forms import make_button, make_label, make_row
from app.ui.widgets.progress_cell import ProgressDelegate
from app.ui.widgets.tagged_table import ItemTable
from app.ui.widgets.theme import get_colours
from tm.progress import Progress
from tm.records.project import Completion, Project, ProjectSettings
from tm.store.database import Store
from tm.text.due_dates import is_overdue

_CENTRE = Qt.AlignmentFlag.AlignHCenter
_HEADINGS = ("Project", "Client", "Languages", "Due", "Progress", "Last opened")


@dataclass(frozen=True, slots=True)
class _ProjectSummary:
    client: str = ""
    languages: str = ""
    due: str = ""
    completion: Completion | None = None  # None until it is loaded.

    @property
    def percent(self) -> int:
        return self.completion.percent if self.completion else 0


def _make_large_label(text: str, scale: float) -> QLabel:
    widget = make_label(text)
    font = widget.font()
    font.setPointSizeF(scale * font.pointSizeF())
    widget.setFont(font)
    return widget


def _load_summary(store: Store, project: Project, progress: Progress) -> dict[int, _ProjectSummary]:
    settings, pairs = load_settings(store, ProjectSettings, project.id), list_language_pairs(store, project.id)
    languages = ", ".join(map(str, pairs[:2])) + (", …" if len(pairs) > 2 else "")
    return {project.id: _ProjectSummary(settings.client, languages, settings.due, get_completion(store, project.id))}


class _DropArea(QWidget):
    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QPen(QColor(get_colours().muted), 1, Qt.PenStyle.DashLine))
            painter.setBrush(QColor(get_colours().page))
            painter.drawRoundedRect(self.rect().toRectF().adjusted(0.5, 0.5, -0.5, -0.5), 10, 10)


class StartPage(QWidget):
    def __init__(self, shell: Shell, icon: QIcon) -> None:
        super().__init__()
        self._shell = shell
        self._summaries: dict[int, _ProjectSummary] = {}
        self.projects = ItemTable(_HEADINGS, self._format_row, wide_column=0)
        delegate = ProgressDelegate(self.projects, lambda row: self._get_summary(self.projects.items[row]).percent)
        self.projects.setItemDelegateForColumn(_HEADINGS.index("Progress"), delegate)
        self.projects.setAccessibleName("Recent projects")
        self._heading = _make_large_label("Recent projects", 1.2)
        self._sample_button = make_button(
            "Open the sample project", partial(shell.commands.trigger_action, Action.SAMPLE)
        )
        logo = QLabel()
        logo.setPixmap(icon.pixmap(40, 40))
        drop_area = _DropArea()
        drop_layout = QVBoxLayout(drop_area)
        drop_layout.setContentsMargins(24, 36, 24, 36)
        drop_layout.setSpacing(12)
        for widget in (
            _make_large_label("Drop files here", 1.5),
            make_label("XLIFF, Trados, memoQ, Phrase or Office files, with any TMX and terms", muted=True),
            make_row(
                make_button("Choose files…", partial(shell.commands.trigger_action, Action.NEW_PROJECT)),
                make_button("Client templates…", partial(shell.commands.trigger_action, Action.TEMPLATES)),
                self._sample_button,
            ),
        ):
            drop_layout.addWidget(widget, alignment=_CENTRE)
        page = QWidget(maximumWidth=1000)
        column = QVBoxLayout(page)
        column.setContentsMargins(16, 48, 16, 32)
        column.setSpacing(16)
        column.addWidget(make_row(logo, _make_large_label("Caesura", 2.2)), alignment=Qt.AlignmentFlag.AlignLeft)
        column.addWidget(drop_area)
        column.addWidget(self._heading)
        column.addWidget(self.projects, 100)
        column.addStretch(1)
        QHBoxLayout(self).addWidget(page)
        self.projects.item_activated.connect(
            lambda project: shell.notifier.run_guarded(partial(shell.context.open_project, project))
        )
        shell.context.resources_changed.connect(lambda: self._reload_projects() if self.isVisible() else None)

    @override
    def showEvent(self, event: QShowEvent) -> None:
        self._reload_projects()

    def _reload_projects(self) -> None:
        projects = list_projects(self._shell.context.store)
        self._summaries.clear()
        # Deferred, because the page is also shown briefly while a project is reopened or the store replaced.
        QTimer.singleShot(0, self, partial(self._load_next_summary, projects[::-1]))
        self.projects.show_items(projects)
        self.projects.setVisible(bool(projects))
        self._heading.setVisible(bool(projects))
        (self.projects if projects else self._sample_button).setFocus()

    def _load_next_summary(self, pending_projects: list[Project]) -> None:
        def on_loaded(summary: dict[int, _ProjectSummary]) -> None:
            self._summaries |= summary
            model = self.projects.model()
            model.dataChanged.emit(model.index(0, 1), model.index(model.rowCount() - 1, len(_HEADINGS) - 1))
            self._load_next_summary(pending_projects)

        def on_error(error: Exception) -> None:
            self._shell.notifier.show_warning(error)
            self._load_next_summary(pending_projects)

        if pending_projects and self.isVisible():  # Counting reads every segment.
            work = partial(_load_summary, self._shell.context.store, pending_projects.pop())
            self._shell.tasks.run_task(self, work, on_loaded, on_error, mode=TaskMode.THREAD)

    def _get_summary(self, project: Project) -> _ProjectSummary:
        return self._summaries.get(project.id) or _ProjectSummary()

    def _format_row(self, project: Project) -> list[str]:
        opened_at = f"{datetime.fromtimestamp(project.opened):%Y-%m-%d %H:%M}"
        summary = self._get_summary(project)
        is_late = summary.percent < 100 and is_overdue(summary.due, datetime.now())
        due = f"⚠ {summary.due}, overdue" if is_late else summary.due
        return [project.name, summary.client, summary.languages, due, str(summary.completion or ""), opened_at]
