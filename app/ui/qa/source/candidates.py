"""The dialog for accepting or dismissing a project's term candidates by keyboard."""

from functools import partial
from typing import override

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QSizePolicy, QSplitter

from app.terminology.candidates import Candidate
from app.terminology.equivalents import TranslationProposal
from app.terminology.extraction import TranslationProposer, find_candidates, load_dismissed_terms, set_terms_dismissed
from app.terminology.term_bases import add_term
from app.ui.core.shell import Shell
from app.ui.core.task_runner import WorkerRole
from app.ui.qa.source.detail_view import DetailView
from app.ui.widgets.forms import Dialog, make_button, make_label, make_row, name_widget, run_guarded
from app.ui.widgets.tagged_table import ItemTable
from tm.errors import CaesuraError
from tm.search.terms_forms import UnformattedText
from tm.text.tokens import fold_text

_BATCH_SIZE = 8  # Candidates per worker request.
_PREFETCH_ROWS = 60  # Counted from the first visible row.
_KEY_HINT = "Enter adds the term. Delete dismisses it. Tab leads to the translation."


class CandidatesDialog(Dialog):
    def __init__(self, shell: Shell) -> None:
        self._shell, self._project_id = shell, shell.context.session.project.id
        self._candidates: list[Candidate] = []
        self._proposals: dict[Candidate, list[TranslationProposal]] = {}
        self._added: dict[Candidate, str] = {}
        self._dismissed = load_dismissed_terms(shell.context.store, self._project_id)
        self._is_requesting = self._is_closed = False
        self.filter = name_widget(QLineEdit(placeholderText="Filter", clearButtonEnabled=True), "Filter")
        self.show_dismissed = QCheckBox("Show dismissed")
        headers = ("Candidate", "In the source", "Translation", "In the memories")
        self.rows = name_widget(ItemTable(headers, self._format_row, 2), "Term candidates")
        self.evidence = DetailView("Evidence")
        self.translation = name_widget(QComboBox(editable=True), "Translation")
        self.translation.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.translation.setCompleter(None)  # type: ignore[arg-type]
        if field := self.translation.lineEdit():
            field.setPlaceholderText("Translation")
        self._dismiss_button = make_button("&Dismiss", self.toggle_dismissed)
        self.status = make_label("Reading the source…", muted=True)
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(self.rows)
        splitter.addWidget(self.evidence)
        splitter.setSizes([600, 400])
        splitter.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        keep_button = make_button("Do &not translate", partial(self.add_candidate, do_not_translate=True))
        controls = make_row(
            self.translation, make_button("&Add the term", self.add_candidate), keep_button, self._dismiss_button
        )
        widgets = [make_row(self.filter, self.show_dismissed), splitter, controls, self.status]
        super().__init__(shell, "Term candidates", widgets)
        self.resize(1040, 640)
        self.setTabOrder(self.rows, self.translation)
        self.rows.setFocus()
        self._connect_signals()

    def start(self) -> None:
        """Open the dialog, and fill the list when the extraction job finishes."""
        shell = self._shell
        work = partial(find_candidates, shell.context.store, self._project_id)
        shell.tasks.run_job("Finding term candidates", work, self._on_candidates_found, owner=self)
        self.open()

    def add_candidate(self, do_not_translate: bool = False) -> None:
        candidate, translation = (self._get_selected_candidate(), self.translation.currentText().strip())
        if not (translation or do_not_translate):
            self.translation.setFocus()
            self.status.setText(f"Type a translation of “{candidate.term}”, then press Enter.")
            return
        term, target = candidate.term, "" if do_not_translate else translation
        add_term(self._shell.context.store, self._project_id, candidate.languages, term, target, keep=do_not_translate)
        self._added[candidate] = target or "do not translate"
        self.status.setText(f"Term added: {term} → {self._added[candidate]}")
        self._refresh_list(self.rows.currentIndex().row() + 1)
        self.rows.setFocus()

    def toggle_dismissed(self) -> None:
        term = fold_text(self._get_selected_candidate().term)
        set_terms_dismissed(self._shell.context.store, self._project_id, [term], term not in self._dismissed)
        self._dismissed ^= {term}
        self._refresh_list(self.rows.currentIndex().row())

    @override
    def done(self, result: int) -> None:
        self._is_closed = True
        super().done(result)
        if self._added:
            self._shell.context.resources_changed.emit()

    def _connect_signals(self) -> None:
        self.filter.textChanged.connect(lambda: self._refresh_list())
        self.show_dismissed.toggled.connect(lambda: self._refresh_list())
        self.rows.selectionModel().currentRowChanged.connect(lambda: self._show_candidate())
        self.rows.verticalScrollBar().valueChanged.connect(lambda: self._request_proposals())
        # The shortcuts take precedence over the default button, which would close the dialog.
        for widget, keys, handler in (
            (self.rows, ["Return", "Enter"], self.add_candidate),
            (self.translation, ["Return", "Enter"], self.add_candidate),
            (self.filter, ["Return", "Enter", "Down"], self.rows.setFocus),
            (self.rows, ["Delete"], self.toggle_dismissed),
        ):
            shortcut = QShortcut(widget)
            shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
            shortcut.setKeys([QKeySequence(key) for key in keys])
            shortcut.setAutoRepeat(False)
            shortcut.activated.connect(partial(run_guarded, handler, self))

    def _on_candidates_found(self, candidates: list[Candidate]) -> None:
        self._candidates = candidates
        empty_message = "No phrase recurs in the source, apart from the terms that you have."
        self.status.setText(f"{len(candidates):,} found. {_KEY_HINT}" if candidates else empty_message)
        self._refresh_list()

    def _get_selected_candidate(self) -> Candidate:
        if self.rows.current is None:
            raise CaesuraError("Select a candidate first.")
        return self.rows.current

    def _format_row(self, candidate: Candidate) -> tuple[str, str, str, str]:
        proposals, count = self._proposals.get(candidate), f"{candidate.count:,}"
        if candidate in self._added:
            return candidate.term, count, f"✓ {self._added[candidate]}", "added"
        if self._dismissed and fold_text(candidate.term) in self._dismissed:
            return candidate.term, count, "", "dismissed"
        if not proposals:
            return candidate.term, count, "", "…" if proposals is None else ""
        best = proposals[0]
        return (candidate.term, count, best.translation, f"{best.unit_count} of {best.total_count} units")

    def _refresh_list(self, row: int = 0) -> None:
        query = fold_text(self.filter.text().strip())
        hidden_terms = set() if self.show_dismissed.isChecked() else self._dismissed
        pairs = ((candidate, fold_text(candidate.term)) for candidate in self._candidates)
        candidates = [candidate for candidate, term in pairs if query in term and term not in hidden_terms]
        self.rows.show_items(candidates, row)
        self._show_candidate()

    def _show_candidate(self, keep_input: bool = False) -> None:
        """Show the selected candidate. `keep_input` preserves the translation field's text."""
        candidate, text = self.rows.current, self.translation.currentText()
        proposals = self._proposals.get(candidate, []) if candidate else []
        self.translation.clear()
        self.translation.addItems([proposal.translation for proposal in proposals])
        if keep_input:
            self.translation.setEditText(text)
        self.evidence.clear()
        if candidate:
            is_dismissed = fold_text(candidate.term) in self._dismissed
            self._dismiss_button.setText("&Restore" if is_dismissed else "&Dismiss")
            self._show_evidence(candidate, proposals)
        self._request_proposals()

    def _show_evidence(self, candidate: Candidate, proposals: list[TranslationProposal]) -> None:
        view, segment_cache = self.evidence, self._shell.context.session.cache
        view.add_heading("In the source")
        for location in candidate.locations:
            if location.segment_id in segment_cache:
                source = UnformattedText(segment_cache[location.segment_id].source).text
                start = max(location.start - 60, 0)
                prefix = f"{segment_cache.get_number(location.segment_id)}:  {'…' * (start > 0)}"
                shift, suffix = len(prefix) - start, "…" * (len(source) > location.end + 60)
                excerpt = prefix + source[start : location.end + 60] + suffix
                view.add_line(excerpt, spaced=True, highlight=(location.start + shift, location.end + shift))
        for proposal in proposals:
            view.add_heading(f"{proposal.translation}: {proposal.unit_count} of {proposal.total_count} units")
            for example in proposal.examples:
                view.add_line(f"{example.source}  ({example.memory})", spaced=True, muted=True)
                view.add_line(example.target, highlight=(example.start, example.end))
        if not proposals and candidate in self._proposals:
            view.add_line("The project's memories show no clear translation.", spaced=True, muted=True)

    def _request_proposals(self) -> None:
        top, current = max(self.rows.rowAt(0), 0), self.rows.current
        candidates = dict.fromkeys([*([current] if current else []), *self.rows.items[top : top + _PREFETCH_ROWS]])
        batch = [c for c in candidates if c not in self._proposals][:_BATCH_SIZE]
        if batch and not self._is_requesting:
            self._is_requesting = True
            callback = partial(self._on_proposals, batch)
            self._shell.tasks.call_service(
                WorkerRole.CHECKS,
                TranslationProposer,
                TranslationProposer.propose_translations,
                batch,
                on_success=callback,
            )

    def _on_proposals(self, batch: list[Candidate], proposals: list[list[TranslationProposal]]) -> None:
        if self._is_closed:
            return
        self._is_requesting = False
        self._proposals.update(zip(batch, proposals, strict=True))
        self.rows.viewport().update()
        if self.rows.current in batch:
            # A late proposal must not overwrite what the user is typing.
            self._show_candidate(keep_input=self.translation.hasFocus() or bool(self.translation.currentText()))
        self._request_proposals()
