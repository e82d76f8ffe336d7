"""The dialog for reviewing the term pairs that an alignment suggests, and adding them to a termbase."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QWidget

from app.bitext.terms import TermProposal, propose_terms
from app.terminology.catalog import list_term_base_names
from app.terminology.term_bases import add_term_to_base
from app.ui.core.shell import Shell
from app.ui.memories.fields import keep_open_on_enter
from app.ui.memories.memory_box import NameBox
from app.ui.widgets import forms
from app.ui.widgets.forms import make_button, make_label, make_row, name_widget
from app.ui.widgets.tagged_table import ItemTable
from tm.errors import CaesuraError
from tm.records.bitext import Alignment

_KEY_HINT = "Enter adds the pair. Delete takes it off the list. Tab leads to the terms, to correct them first."


class TermPairsDialog(forms.Dialog):
    def __init__(self, shell: Shell, parent: QWidget, alignment: Alignment) -> None:
        self._shell, self._alignment = shell, alignment
        self._added: set[TermProposal] = set()
        self.rows = name_widget(ItemTable(("Source", "Target", "Links", "Added"), self._format_row, 1), "Term pairs")
        self.example = make_label(muted=True, wrap=True)
        self.source, self.target = name_widget(QLineEdit(), "Source term"), name_widget(QLineEdit(), "Target term")
        self.term_base = NameBox(list_term_base_names(shell.context.store), "termbase", alignment.memory.name)
        self.status, self._progress_bar = make_label("Looking for terms…", wrap=True), forms.make_progress_bar()
        terms = make_row(self.source, self.target, make_button("&Add the pair", self.add_pair))
        widgets = [self.rows, self.example, terms, forms.Form(("&Termbase", self.term_base))]
        super().__init__(parent, "Term pairs", [*widgets, make_row(self.status, self._progress_bar)])
        keep_open_on_enter(self)
        self.rows.selectionModel().currentRowChanged.connect(lambda: self._show_pair())
        for signal in (self.rows.item_activated, self.source.returnPressed, self.target.returnPressed):
            signal.connect(lambda: forms.run_guarded(self.add_pair, self))
        shortcut = QShortcut(QKeySequence("Del"), self.rows, context=Qt.ShortcutContext.WidgetShortcut)
        shortcut.activated.connect(self.dismiss_pair)
        self.finished.connect(lambda: shell.context.resources_changed.emit())
        self.resize(820, 620)

    def start(self) -> None:
        self.open()
        work = partial(propose_terms, self._shell.context.store, self._alignment.id)
        self._shell.tasks.run_task(self, work, self._on_proposals, progress_bar=self._progress_bar)

    def add_pair(self) -> None:
        if (proposal := self.rows.current) is None:
            raise CaesuraError("Select a pair first.")
        name, source, target = self.term_base.get_name(), self.source.text(), self.target.text()
        add_term_to_base(self._shell.context.store, name, self._alignment.languages, source, target)
        self._added.add(proposal)
        self.status.setText(f"Added to “{name}”: {source} → {target}")
        self.rows.show_items(self.rows.items, self.rows.currentIndex().row() + 1)
        self.rows.setFocus()

    def dismiss_pair(self) -> None:
        row = self.rows.currentIndex().row()
        self.rows.show_items([item for index, item in enumerate(self.rows.items) if index != row], row)
        self._show_pair()

    def _on_proposals(self, proposals: list[TermProposal]) -> None:
        self.rows.show_items(proposals)
        self.rows.setFocus()
        self.status.setText(f"{len(proposals):,} found. {_KEY_HINT}" if proposals else "No pair of terms recurs.")

    def _format_row(self, proposal: TermProposal) -> tuple[str, str, str, str]:
        return proposal.source, proposal.target, f"{proposal.count:,}", "✓" if proposal in self._added else ""

    def _show_pair(self) -> None:
        proposal = self.rows.current
        self.source.setText(proposal.source if proposal else "")
        self.target.setText(proposal.target if proposal else "")
        self.example.setText("\n".join(text[:300] for text in proposal.example) if proposal else "")
