"""Correcting a misspelt word, by keyboard or from the context menu."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu
from shiboken6 import isValid

from app.editing import commands
from app.qa.finding import Finding
from app.qa.runner import Checker, CheckResult
from app.ui.core.shell import Shell
from app.ui.core.task_runner import WorkerRole
from app.ui.qa.monitor import CheckMonitor
from app.ui.widgets.forms import to_menu_text
from tm.errors import CaesuraError
from tm.records.event import ChangeCause
from tm.records.segment import Segment
from tm.text.tagged import TaggedText
lazy from app.qa.dictionaries import add_personal_words
lazy from app.qa.spell_checker import strip_shortcut_marks


class SpellingCorrector(QObject):
    def __init__(self, shell: Shell, monitor: CheckMonitor) -> None:
        super().__init__(shell)
        self._shell, self._monitor, self._box = shell, monitor, shell.grid.target
        self._box.menu_opening.connect(self._extend_menu)

    def suggest_corrections(self) -> None:
        """Show corrections for the nearest misspelt word before the caret."""

        def show_menu(segment: Segment, finding: Finding) -> None:
            end_offset = len(self._box.text) - max(self._box.caret, finding.end)
            self._box.set_selection(finding.end, finding.start)
            corner = self._box.viewport().mapToGlobal(self._box.cursorRect().bottomLeft())
            menu = QMenu(self._box)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            self._fill_menu(menu, segment, finding)
            restore_caret = partial(self._restore_caret, segment.id, end_offset)
            menu.aboutToHide.connect(restore_caret)
            # A correction is applied after the menu hides.
            menu.triggered.connect(lambda _: restore_caret())
            menu.popup(corner)

        self._find_misspelling(show_menu)

    def add_word(self) -> None:
        self._find_misspelling(self._add_to_word_list)

    def _restore_caret(self, segment_id: int, end_offset: int) -> None:
        """Put the caret back at `end_offset` characters from the end of the target."""
        if self._shell.context.has_project and self._shell.context.session.recorder.segment_id == segment_id:
            caret = max(len(self._box.text) - end_offset, 0)
            self._box.set_selection(caret, caret)

    def _find_misspelling(self, on_found: Callable[[Segment, Finding], None]) -> None:
        def on_checked(result: CheckResult) -> None:
            finding = result.find_nearest_misspelling(self._box.caret)
            if finding is None:
                raise CaesuraError(result.notice or "No word in this segment is misspelt.")
            on_found(result.segment, finding)

        self._monitor.request_result(on_checked, topic="misspelling")

    def _extend_menu(self, menu: QMenu, offset: int) -> None:
        result = self._monitor.result
        if result and result.segment.target == self._box.text:
            finding = result.find_nearest_misspelling(offset)
            if finding and finding.start <= offset <= finding.end:
                actions = menu.actions()
                self._fill_menu(menu, result.segment, finding)
                menu.addSeparator()
                menu.addActions(actions)  # Adding them again moves them below the corrections.

    def _fill_menu(self, menu: QMenu, segment: Segment, finding: Finding) -> None:
        """Fill `menu` at once, and add Hunspell's suggestions when they arrive."""
        attempt = self._shell.notifier.run_guarded
        placeholder = menu.addAction("Looking for suggestions…")
        placeholder.setEnabled(False)
        menu.addSeparator()
        add_word = partial(self._add_to_word_list, segment, finding)
        menu.addAction(f"&Add “{to_menu_text(finding.subject)}” to your word list", partial(attempt, add_word))
        ignore = partial(self._monitor.set_ignored, [finding], True)
        menu.addAction("&Ignore it in this segment", partial(attempt, ignore))

        def list_suggestions(words: list[str]) -> None:
            if not isValid(menu):
                return
            for word in words:
                action = QAction(to_menu_text(word), menu)
                correct = partial(self._apply_correction, segment, finding, word)
                action.triggered.connect(lambda checked=False, correct=correct: attempt(correct))
                menu.insertAction(placeholder, action)
            placeholder.setText("No suggestions")
            placeholder.setVisible(not words)
            if words and menu.activeAction() is None:
                menu.setActiveAction(menu.actions()[0])

        request = Checker.suggest_spellings, finding.subject, segment.languages.target
        self._shell.tasks.call_service(
            WorkerRole.CHECKS, Checker, *request, on_success=list_suggestions, topic="spelling"
        )

    def _apply_correction(self, segment: Segment, finding: Finding, word: str) -> None:
        current = self._shell.context.session.editable_segment
        if (current.id, current.target) != (segment.id, segment.target):
            raise CaesuraError("The segment has changed meanwhile.")
        codes = segment.target[finding.start : finding.end].codes  # Keep the word's tags.
        text = TaggedText.of(word, *codes)
        commands.insert_text(self._shell.context.session, finding.start, finding.end, text, ChangeCause.SPELLING)
        self._monitor.check_current()

    def _add_to_word_list(self, segment: Segment, finding: Finding) -> None:
        word = strip_shortcut_marks(finding.subject)
        add_personal_words(self._shell.context.store, segment.languages.target, [word])
        self._box.set_selection(self._box.selection[1], self._box.selection[1])
        self._shell.notifier.show_status(f"“{word}” is now in your word list.")
        self._monitor.recheck_word(word)
