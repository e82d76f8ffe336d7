"""The manual's viewer. Its pages are the Markdown files in `docs`, which is installed as package data."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import override

from markdown_it import MarkdownIt
from PySide6.QtCore import QByteArray, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QKeySequence, QShortcut, QTextCursor
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QListWidget, QTextBrowser, QVBoxLayout, QWidget

from app.ui.core.shell import Shell
from app.ui.widgets.empty_hint import EmptyHint
from app.ui.widgets.forms import name_widget
from app.ui.widgets.theme import get_colours
from resources import ROOT
from tm.errors import CaesuraError

MANUAL_DIRECTORY = ROOT.parent / "docs"

# The translator's pages, in reading order. The others follow by title.
_FIRST_PAGES = ("editor", "jobs", "projects", "shortcuts", "memories", "terms", "checks", "analysis")


@dataclass(frozen=True, slots=True)
class Page:
    name: str  # The file name.
    title: str
    text: str


def load_pages() -> list[Page]:
    texts = {path.stem: path.read_text(encoding="utf-8") for path in MANUAL_DIRECTORY.glob("*.md")}
    if not texts:
        raise CaesuraError(f"The manual is missing from {MANUAL_DIRECTORY}; install Caesura again.")
    titles = {stem: text.partition("\n")[0].lstrip("# ") for stem, text in texts.items()}
    stems = dict.fromkeys([*(stem for stem in _FIRST_PAGES if stem in texts), *sorted(texts, key=titles.__getitem__)])
    return [Page(f"{stem}.md", titles[stem], texts[stem]) for stem in stems]


def render_markdown(text: str) -> str:
    """Return `text` as HTML in which each heading has the anchor that GitHub gives it."""
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    tokens = parser.parse(text)
    for token, next_token in pairwise(tokens):
        if token.type == "heading_open":
            token.attrSet("id", re.sub(r"[^\w -]", "", next_token.content.lower()).replace(" ", "-"))
    return str(parser.renderer.render(tokens, parser.options, {}))


class _PageView(QTextBrowser):
    def __init__(self, pages: list[Page]) -> None:
        super().__init__(openLinks=False, searchPaths=[str(MANUAL_DIRECTORY)])
        self._pages = {page.name: page for page in pages}
        self.document().setDocumentMargin(20)
        self.anchorClicked.connect(self.open_link)

    def open_link(self, url: QUrl) -> None:
        if url.scheme() in ("http", "https"):
            QDesktopServices.openUrl(url)
        elif (url := self.source().resolved(url)).fileName() in self._pages:
            self.setSource(url, self.document().ResourceType.HtmlResource)

    @override
    def loadResource(self, type: int, name: QUrl | str) -> object:
        if page := self._pages.get(QUrl(name).fileName()):
            colours = get_colours()
            style = (
                f"table {{ border-collapse: collapse }} td, th {{ padding: 5px; border: 1px solid {colours.line} }}"
                f"pre {{ white-space: pre-wrap; background: {colours.window} }} p, li {{ line-height: 120% }}"
            )
            return QByteArray(f'<meta charset="utf-8"><style>{style}</style>{render_markdown(page.text)}'.encode())
        return super().loadResource(type, name)


class ManualWindow(QWidget):
    def __init__(self, shell: Shell) -> None:
        self._pages = load_pages()
        super().__init__(shell, Qt.WindowType.Window, windowTitle="Manual")
        self._listed_pages: list[Page] = []
        self.search = name_widget(QLineEdit(placeholderText="Search the manual", clearButtonEnabled=True), "Search")
        self.page_list = name_widget(QListWidget(), "Pages")
        self.page_list.setSpacing(2)
        self.page_list.setWordWrap(True)
        self.view = name_widget(_PageView(self._pages), "Page")
        EmptyHint(self.page_list, "No page contains this text.")
        sidebar = QVBoxLayout()
        sidebar.addWidget(self.search)
        sidebar.addWidget(self.page_list)
        layout = QHBoxLayout(self)
        layout.addLayout(sidebar, 1)
        layout.addWidget(self.view, 3)
        self.resize(1040, 720)
        self.search.textChanged.connect(self._filter_pages)
        self.search.returnPressed.connect(self._find_next)
        self.page_list.currentRowChanged.connect(self._show_page)
        self.view.sourceChanged.connect(self._select_current_page)
        QShortcut(QKeySequence.StandardKey.Back, self).activated.connect(self.view.backward)
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self.search.setFocus)
        QShortcut(QKeySequence.StandardKey.Cancel, self).activated.connect(self.close)
        shell.context.preferences_changed.connect(self.view.reload)
        self._filter_pages("")

    def _filter_pages(self, text: str) -> None:
        self.page_list.clear()
        self._listed_pages = [page for page in self._pages if text.casefold() in page.text.casefold()]
        self.page_list.addItems([page.title for page in self._listed_pages])
        self.page_list.setCurrentRow(0)

    def _show_page(self, row: int) -> None:
        if row >= 0:
            self.view.open_link(QUrl(self._listed_pages[row].name))
            self.view.moveCursor(QTextCursor.MoveOperation.Start)
            self.view.find(self.search.text())

    def _select_current_page(self, url: QUrl) -> None:
        names = [page.name for page in self._listed_pages]
        self.page_list.blockSignals(True)
        self.page_list.setCurrentRow(names.index(url.fileName()) if url.fileName() in names else -1)
        self.page_list.blockSignals(False)

    def _find_next(self) -> None:
        """Select the next hit, continuing on the next listed page."""
        if self._listed_pages and not self.view.find(self.search.text()):
            self._show_page((self.page_list.currentRow() + 1) % len(self._listed_pages))


def show_manual(shell: Shell) -> None:
    window = shell.findChild(ManualWindow) or ManualWindow(shell)
    window.show()
    window.raise_()
    window.activateWindow()
