"""The terms of the current segment: showing, inserting and adding them."""

from collections.abc import Iterator
from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QFrame, QHeaderView, QMenu, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from app.editing import commands
from app.qa.runner import Checker
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.core.task_runner import WorkerRole
from app.ui.editing.text_box import Highlight, HighlightKind
from app.ui.widgets.empty_hint import EmptyHint
from app.ui.widgets.forms import make_label, to_menu_text, to_tooltip
from app.ui.widgets.theme import get_colours
from tm.errors import CaesuraError
from tm.records.event import ChangeCause
from tm.records.segment import Segment
from tm.records.term import Term, TermEntry, TermHit, TermStatus, normalise_term
from tm.text.languages import LanguageFit, compare_languages
from tm.text.tagged import TaggedText
lazy from app.terminology.catalog import list_term_bases
lazy from app.terminology.entry_text import format_entry_notes, format_term_notes
lazy from app.terminology.term_bases import Glossary
lazy from app.ui.terminology.entry_dialog import EntryDialog
lazy from tm.search.terms import build_term_detector, filter_outermost

_HIT_ROLE = Qt.ItemDataRole.UserRole  # Holds (hit index, text to insert).
_STRIP_CHARACTERS = ' \u00a0,;:!?"“”„«»'


class TermsPane(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self.hits: list[TermHit] = []  # One per distinct term.
        self.rows = QTreeWidget(columnCount=2)
        self.rows.setHeaderHidden(True)
        self.rows.setRootIsDecorated(False)
        self.rows.setAccessibleName("Terms in this segment")
        self.rows.setFrameShape(QFrame.Shape.NoFrame)
        self.rows.setStyleSheet("QTreeView::item { padding: 3px 6px }")
        self.rows.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.rows.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.rows.customContextMenuRequested.connect(self._show_context_menu)
        self.rows.itemActivated.connect(lambda item: shell.notifier.run_guarded(partial(self._insert_item, item)))
        self.empty_hint = EmptyHint(self.rows)
        self._hint = make_label(muted=True, wrap=True)
        self._hint.setContentsMargins(10, 6, 10, 6)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.rows)
        layout.addWidget(self._hint)
        self.setFocusProxy(self.rows)
        shell.context.segment_entered.connect(self._on_entered)
        shell.context.project_closed.connect(lambda: self._show_hits([]))
        shell.context.resources_changed.connect(self._request_terms)
        shell.context.preferences_changed.connect(self._request_terms)
        # A style sheet keeps the colours that it was set under.
        shell.context.preferences_changed.connect(lambda: self.rows.setStyleSheet(self.rows.styleSheet()))
        for box in (shell.grid.source, shell.grid.target):
            box.menu_opening.connect(self._extend_editor_menu)

    def insert_term(self) -> None:
        """Insert the only translation, or show a menu at the caret if there are several."""
        segment = self._shell.context.session.editable_segment
        choices = [(hit, text) for hit in self.hits for text in hit.translations]
        if not choices:
            raise CaesuraError("This segment has no term to insert.")
        if len(choices) == 1:
            self._insert_translation(*choices[0])
            return
        box = self._shell.grid.target
        menu = QMenu(box)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for number, (hit, text) in enumerate(choices, 1):
            key = f"&{number}  " if number < 10 else ""
            insert = partial(self._shell.notifier.run_guarded, partial(self._insert_translation, hit, text))
            menu.addAction(key + to_menu_text(f"{text}\t{hit.term}"), insert)
        is_used = build_term_detector(segment.target.plain, segment.languages.target, use_lemmas=False)
        unused = (i for i, (hit, _) in enumerate(choices) if not any(map(is_used, hit.translations)))
        menu.popup(box.viewport().mapToGlobal(box.cursorRect().bottomLeft()))
        menu.setActiveAction(menu.actions()[next(unused, 0)])

    def add_term_from_selection(self) -> None:
        """Add the selected source and target text as a term, or open a dialog if one is missing."""
        shell, segment = self._shell, self._shell.context.session.current
        if segment is None:
            raise CaesuraError("There is no segment to take a term from.")
        boxes, languages = (shell.grid.source, shell.grid.target), segment.languages
        source, target = (normalise_term(box.selected_text.plain).strip(_STRIP_CHARACTERS) for box in boxes)
        if not (source and target):
            self._edit_entry(TermEntry((Term(languages.source, source), Term(languages.target, target))))
            return
        for box in boxes:  # Deselect, so that the next key does not overwrite the term.
            box.set_selection(box.selection[1], box.selection[1])
        shell.grid.target.setFocus()

        def on_added(entry: TermEntry) -> None:
            shell.notifier.show_status(f"Term added: {source} → {target}")
            shell.context.resources_changed.emit()

        shell.tasks.call_service(
            WorkerRole.CHECKS, Glossary, Glossary.add_term, languages, source, target, on_success=on_added
        )

    def _on_entered(self, segment: Segment) -> None:
        self._show_hits([])
        self._request_terms()

    def _request_terms(self) -> None:
        if self._shell.context.has_project and (segment := self._shell.context.session.current):
            request = Checker.recognise_terms, segment.source, segment.languages
            callback = partial(self._on_terms_found, segment)
            self._shell.tasks.call_service(WorkerRole.CHECKS, Checker, *request, on_success=callback, topic="terms")

    def _on_terms_found(self, segment: Segment, hits: list[TermHit]) -> None:
        current = self._shell.context.session.current
        if current is None or current.id != segment.id:
            return
        highlights = [
            Highlight(hit.start, hit.end, HighlightKind.TERM, f"{hit.term} → {', '.join(hit.translations) or '?'}")
            for hit in filter_outermost(hits)
        ]
        self._shell.grid.source.set_highlights("terms", highlights)
        self._show_hits(list({hit.term: hit for hit in hits}.values()), segment.languages.target)
        self._shell.context.terms_found.emit(segment.id, hits)

    def _show_hits(self, hits: list[TermHit], language: str = "") -> None:
        self.hits = hits
        self.rows.clear()
        for index, hit in enumerate(hits):
            for i, (text, insert_text, is_forbidden) in enumerate(_iter_target_rows(hit, language)):
                item = self._add_row([hit.term if i == 0 else "", text], index, insert_text)
                if not insert_text:
                    item.setForeground(1, QColor(get_colours().error if is_forbidden else get_colours().muted))
            for note in _collect_notes(hit):
                item = self._add_row([" ".join(note.split())], index, "")
                item.setFirstColumnSpanned(True)
                item.setForeground(0, QColor(get_colours().muted))
                item.setToolTip(0, to_tooltip(note))
        self.empty_hint.setText(self._explain_absence() if language and not hits else "")
        if language:  # Keep the old hint while the lookup is pending, to avoid flicker.
            keys = self._shell.menus.format_shortcut(Action.INSERT_TERM if hits else Action.ADD_TERM)
            hint = "inserts a term." if hits else "adds the words selected on each side."
            self._hint.setText(f"{keys} {hint}" if keys else "")

    def _explain_absence(self) -> str:
        if list_term_bases(self._shell.context.store, self._shell.context.session.project.id)[1]:
            return "No term from the project's termbases occurs in this segment."
        return "The project has no termbase yet. Attach one under Project › Termbases, or add a term."

    def _add_row(self, cells: list[str], index: int, insert_text: str) -> QTreeWidgetItem:
        item = QTreeWidgetItem(self.rows, cells)
        item.setData(0, _HIT_ROLE, (index, insert_text))
        for column, cell in enumerate(cells):
            item.setToolTip(column, to_tooltip(cell))
        return item

    def _insert_item(self, item: QTreeWidgetItem) -> None:
        index, text = item.data(0, _HIT_ROLE)
        if text:
            self._insert_translation(self.hits[index], text)

    def _insert_translation(self, hit: TermHit, text: str) -> None:
        box = self._shell.grid.target
        start, end = box.selection
        is_at_start = not box.text[:start].plain.strip()
        if is_at_start and not hit.keep and text.islower() and self._is_source_capitalised():
            text = text[0].upper() + text[1:]
        commands.insert_text(self._shell.context.session, start, end, TaggedText.of(text), ChangeCause.TERM)
        box.setFocus()

    def _is_source_capitalised(self) -> bool:
        return self._shell.grid.source.text.plain[:1].isupper()

    def _extend_editor_menu(self, menu: QMenu, offset: int) -> None:
        if self._shell.grid.source.selected_text or self._shell.grid.target.selected_text:
            menu.addAction(self._shell.menus.actions[Action.ADD_TERM])

    def _show_context_menu(self, point: QPoint) -> None:
        item = self.rows.itemAt(point) or self.rows.currentItem()
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for entry in self.hits[item.data(0, _HIT_ROLE)[0]].entries if item else ():
            name = " / ".join(term.text for term in entry.terms[:3])
            menu.addAction(to_menu_text(f"Edit “{name}”…"), partial(self._edit_entry, entry))
        menu.addAction(self._shell.menus.actions[Action.TERM_BASES])
        menu.popup(self.rows.viewport().mapToGlobal(point))

    def _edit_entry(self, entry: TermEntry) -> None:
        EntryDialog(self._shell, self._shell.context, entry).open()


def _iter_target_rows(hit: TermHit, language: str) -> Iterator[tuple[str, str, bool]]:
    """Yield (display text, text to insert, is forbidden) for each target row of `hit`."""
    if hit.keep:
        yield "= do not translate", hit.term, False
    elif not hit.targets:
        yield "no translation yet", "", False
    for term in hit.targets:
        region = f" ({term.language})" if compare_languages(term.language, language) is LanguageFit.OTHER_REGION else ""
        if term.is_forbidden:
            yield f"✕ not {term.text}{region}", "", True
        elif not (hit.keep and term.text == hit.term):
            star = " ★" if term.status is TermStatus.PREFERRED else ""
            yield term.text + region + star, term.text, False


def _collect_notes(hit: TermHit) -> list[str]:
    sources = [term for entry in hit.entries for term in entry.terms if term.text == hit.term]
    notes = [n for entry in hit.entries for n in format_entry_notes(entry, [*sources, *hit.targets])]
    notes += [note for term in sources for note in format_term_notes(term)]
    notes += [f"{term.text}: {note}" for term in hit.targets for note in format_term_notes(term)]
    return list(dict.fromkeys(notes))
