"""The dialog of rules proposed from the translator's corrections."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QSpinBox, QWidget

from app.rules import proposals
from app.rules.catalog import clear_dismissals
from app.rules.engine import POSITION_LABELS
from app.rules.learning import DEFAULT_THRESHOLDS, Correction, RuleProposal
from app.rules.proposals import LearningResult, learn_from_project
from app.ui.core.shell import Shell
from app.ui.rules.drafts import RepairQueue
from app.ui.rules.editor import RuleEditor
from app.ui.widgets.forms import Dialog, Form, make_button, make_label, name_widget, run_guarded
from app.ui.widgets.tagged_table import Cell, ItemTable
from tm.errors import CaesuraError
from tm.records.rule import MatchPosition, Rule
from tm.text.edits import annotate_edits, diff_words

_HEADERS = ["Correction", "If the source has", "Engine", "Seen", "Contradicted", "Keys saved", "Drafts"]


@dataclass(frozen=True, slots=True)
class _Evidence:
    supports_rule: bool
    correction: Correction


def _format_evidence_row(evidence: _Evidence) -> list[Cell]:
    _, mt, final, number = evidence.correction
    change = annotate_edits(mt, diff_words(mt, final))
    return [str(number), "For" if evidence.supports_rule else "Against", change]


class RuleProposalsDialog(Dialog):
    def __init__(self, shell: Shell) -> None:
        self._shell, self._store, self._project_id = shell, shell.context.store, shell.context.session.project.id
        self.learning_result: LearningResult | None = None
        self.summary, self.status = make_label(wrap=True), make_label(muted=True)
        self.proposal_list = name_widget(ItemTable(_HEADERS, self._format_row, wide_column=0), "Proposals")
        headers = ["No.", "Evidence", "From the MT to what you confirmed"]
        self.evidence_list = name_widget(ItemTable(headers, _format_evidence_row, wide_column=2), "Evidence")
        self.min_occurrences = name_widget(
            QSpinBox(minimum=2, value=DEFAULT_THRESHOLDS.min_support), "Times seen, at least"
        )
        self.min_occurrences.setPrefix("Seen at least ")
        self.min_occurrences.setSuffix(" times")
        self._term_button = make_button("As a term (T)…", self.accept_term)
        self._restore_button = make_button("&Bring back those set aside", self.restore_dismissed)
        self.repairs = RepairQueue(shell, self.status)
        widgets = [self.summary, self.proposal_list, self._build_toolbar(), self.evidence_list, self.status]
        super().__init__(shell, "Learn from your corrections", widgets)
        self.resize(1040, 640)
        for key, handler in (("T", self.accept_term), ("E", self.edit_rule), ("Delete", self.dismiss_proposal)):
            shortcut = QShortcut(QKeySequence(key), self.proposal_list)
            shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
            shortcut.setAutoRepeat(False)
            shortcut.activated.connect(partial(run_guarded, handler, self))
        for dialog_button in self.buttons.buttons():  # Enter must accept a rule, not close.
            dialog_button.setProperty("autoDefault", False)
        self.proposal_list.item_activated.connect(lambda: run_guarded(self.accept_rule, self))
        self.proposal_list.selectionModel().currentRowChanged.connect(lambda: self._show_evidence())
        self.evidence_list.item_activated.connect(self._go_to_evidence)
        self.min_occurrences.valueChanged.connect(lambda: run_guarded(self.learn_rules, self))
        self.learn_rules()
        self.proposal_list.setFocus()

    def learn_rules(self) -> None:
        self._shell.context.session.save()
        self.learning_result = None
        self.proposal_list.show_items([])
        self._show_evidence()
        self._restore_button.hide()
        self.summary.setText("Comparing what you confirmed with the MT…")
        work = partial(learn_from_project, self._store, self._project_id, self.min_occurrences.value())
        self._shell.tasks.run_task(self, work, self._show_result, self._on_error)

    def accept_rule(self, edited_rule: Rule | None = None) -> None:
        proposal = self._get_selected_proposal()
        rule = edited_rule or proposals.build_annotated_rule(proposal)
        self._on_accepted(proposal, proposals.accept_rule(self._store, self._project_id, rule))

    def edit_rule(self) -> None:
        RuleEditor(
            self, self._shell, proposals.build_annotated_rule(self._get_selected_proposal()), self.accept_rule
        ).open()

    def accept_term(self) -> None:
        proposal = self._get_selected_proposal()
        if not proposal.term:
            raise CaesuraError("This correction is not aligned with a source word, so it cannot be added as a term.")
        source, target = map(QLineEdit, proposal.term)

        def add_term() -> None:
            texts = source.text(), target.text()
            proposals.accept_term(self._store, self._project_id, proposal, *texts)
            self._on_accepted(proposal, proposal.rule)

        note = make_label(f"The drafts are repaired once: {proposal.rule.name}.", muted=True, wrap=True)
        form = Form(("&Source", source), ("&Translation", target))
        Dialog(self, "Add a term", [form, note], add_term, "Add").open()

    def dismiss_proposal(self) -> None:
        proposal = self._get_selected_proposal()
        proposals.dismiss_proposal(self._store, self._project_id, proposal)
        self._remove_proposal(proposal)
        self._restore_button.show()

    def restore_dismissed(self) -> None:
        clear_dismissals(self._store, self._project_id)
        self.learn_rules()

    def _build_toolbar(self) -> QWidget:
        toolbar = QWidget()
        layout = QHBoxLayout(toolbar)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(make_button("Accept as a rule (Enter)", self.accept_rule))
        layout.addWidget(self._term_button)
        layout.addWidget(make_button("Edit first (E)…", self.edit_rule))
        layout.addWidget(make_button("Set aside (Delete)", self.dismiss_proposal))
        layout.addStretch()
        layout.addWidget(self._restore_button)
        layout.addWidget(self.min_occurrences)
        return toolbar

    def _format_row(self, proposal: RuleProposal) -> list[Cell]:
        rule, draft_count = (
            proposal.rule,
            self.learning_result.affected_draft_counts[proposal.key] if self.learning_result else 0,
        )
        position = "" if rule.place is MatchPosition.ANYWHERE else f"   {POSITION_LABELS[rule.place]}"
        counts = (
            f"{n:,}" for n in (proposal.support_count, proposal.contradiction_count, proposal.saved_edits, draft_count)
        )
        return [f"{rule.pattern}  →  {rule.replacement}{position}", rule.condition, rule.engine, *counts]

    def _get_selected_proposal(self) -> RuleProposal:
        if self.proposal_list.current is None:
            raise CaesuraError("Select a proposal first.")
        return self.proposal_list.current

    def _show_result(self, result: LearningResult) -> None:
        self.learning_result = result
        self.summary.setText(str(result))
        self._restore_button.setVisible(bool(result.dismissed_count))
        self.proposal_list.show_items(result.proposals)
        self._show_evidence()

    def _on_error(self, error: Exception) -> None:
        self.summary.setText("")
        self._shell.notifier.show_warning(error)

    def _show_evidence(self) -> None:
        proposal, evidence = self.proposal_list.current, []
        if proposal:
            evidence = [_Evidence(False, example) for example in proposal.counter_examples]
            evidence += [_Evidence(True, example) for example in proposal.examples]
        self.evidence_list.show_items(evidence)
        self._term_button.setEnabled(bool(proposal and proposal.term))

    def _on_accepted(self, proposal: RuleProposal, rule: Rule) -> None:
        self._remove_proposal(proposal)
        self._shell.context.resources_changed.emit()
        self.status.setText("Repairing the drafts…")
        self.repairs.enqueue([rule])

    def _remove_proposal(self, proposal: RuleProposal) -> None:
        items = [item for item in self.proposal_list.items if item is not proposal]
        self.proposal_list.show_items(items, self.proposal_list.currentIndex().row())
        self._show_evidence()

    def _go_to_evidence(self, evidence: _Evidence) -> None:
        order = self._shell.context.session.cache.order
        self.reject()
        self._shell.context.go_to_segment(order[min(evidence.correction.number, len(order)) - 1])
