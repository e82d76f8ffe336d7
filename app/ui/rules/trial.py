"""The "Did it help?" dialogs: selecting the rules and terms to test, and the results."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QHeaderView, QLineEdit, QSpinBox, QTreeWidget, QTreeWidgetItem

from app.mt.configuration import get_destination_host, load_engine_setup
from app.rules import yaml_io
from app.rules.ab_test import DEFAULT_SAMPLE_SIZE, AbTestResult, Sampling, Treatment, run_ab_test
from app.rules.catalog import ensure_rule_sets, load_rule_sets
from app.rules.effect import Retranslation
from app.ui.core.shell import Shell
from app.ui.widgets.forms import Dialog, Form, make_button, make_label, make_row, name_widget
from app.ui.widgets.tagged_table import Cell, ItemTable
from tm.errors import CaesuraError
from tm.text.edits import annotate_edits, diff_words
from tm.text.plurals import format_count
lazy from app.research.judging.rule_task import write_trial_task

_ID = Qt.ItemDataRole.UserRole
_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked
_DESCRIPTION = (
    "Caesura translates a sample with and without what you tick, and compares both with "
    "confirmed translations. None of your segments changes."
)


class TrialDialog(Dialog):
    def __init__(self, shell: Shell) -> None:
        self._shell, self._project_id = shell, shell.context.session.project.id
        self.rules = name_widget(QTreeWidget(), "Rules to try")
        self.rules.setHeaderHidden(True)
        self._items: list[QTreeWidgetItem] = []
        self._populate_rules()
        engines = load_engine_setup(shell.context.store, self._project_id).list_active_providers()
        hosts = ", ".join(filter(None, map(get_destination_host, engines)))
        self.with_terms = QCheckBox("Try &terms")
        self.terms = name_widget(QLineEdit(), "Terms to try")
        self.terms.setEnabled(False)
        self.terms.setPlaceholderText("All, or source terms with ; between")
        self.with_terms.toggled.connect(self.terms.setEnabled)
        self.sample = QSpinBox(minimum=1, maximum=100_000, value=DEFAULT_SAMPLE_SIZE, singleStep=100)
        # Services charge per character, so memory text is sent only on request.
        self.units = QSpinBox(maximum=100_000, value=0 if hosts else DEFAULT_SAMPLE_SIZE, singleStep=100)
        form = Form(("", make_row(self.with_terms, self.terms)))
        form.add_row("&Segments", self.sample, "At most, of the edited text and of the rest.")
        form.add_row("&Memory units", self.units, "More held-out text, with confirmed translations.")
        description = make_label(_DESCRIPTION + (f" The sample is sent to {hosts}." if hosts else ""), wrap=True)
        super().__init__(shell, "Did it help?", [description, self.rules, form], self._start_trial, "Retranslate")
        self.resize(640, 540)

    def _populate_rules(self) -> None:
        store = self._shell.context.store
        active_sets = dict(reversed(load_rule_sets(store, self._project_id).items()))
        sets = active_sets | load_rule_sets(store)
        for rule_set, rules in sets.items():
            if not rules:
                continue
            parent = QTreeWidgetItem(self.rules, [rule_set.name])
            parent.setFlags(parent.flags() | Qt.ItemFlag.ItemIsAutoTristate)
            parent.setExpanded(rule_set in active_sets)
            for rule in rules:
                item = QTreeWidgetItem(parent, [rule.name])
                item.setData(0, _ID, rule.id)
                item.setCheckState(0, _CHECKED if rule_set in active_sets and rule.enabled else _UNCHECKED)
                self._items.append(item)
        for name in yaml_io.list_preset_names():
            if all(rule_set.name != name for rule_set in sets):
                item = QTreeWidgetItem(self.rules, [f"{name}  · preset"])
                item.setData(0, _ID, name)
                item.setCheckState(0, _UNCHECKED)
                self._items.append(item)

    def _start_trial(self) -> None:
        shell = self._shell
        checked_keys = [item.data(0, _ID) for item in self._items if item.checkState(0) is _CHECKED]
        presets = ensure_rule_sets(shell.context.store, [key for key in checked_keys if isinstance(key, str)])
        preset_ids = {rule_set.name: [rule.id for rule in rules] for rule_set, rules in presets.items()}
        ids = [rule_id for key in checked_keys for rule_id in preset_ids.get(key, [key])]
        with_terms = self.with_terms.isChecked()
        entries = self.terms.text().split(";") if with_terms else []
        terms = tuple(filter(None, map(str.strip, entries)))
        if not (ids or with_terms):
            raise CaesuraError("Tick the rules or terms to try.")
        change = Treatment(tuple(ids), terms, with_terms and not terms)
        sampling = Sampling(self.sample.value(), self.units.value())
        work = partial(run_ab_test, shell.context.store, self._project_id, change, sampling)
        shell.context.session.save()
        self.hide()  # So that the job is visible and the user can continue translating.
        shell.tasks.run_job("Retranslating", work, lambda trial: TrialResultsDialog(shell, trial).show())


class TrialResultsDialog(Dialog):
    def __init__(self, shell: Shell, trial: AbTestResult) -> None:
        self._shell, self.trial, self._edited = shell, trial, set(trial.edited)
        headers = ["", "Edited text", "Held-out text"]
        self.measures = name_widget(ItemTable[tuple[str, str, str]](headers, list, wide_column=0), "Measures")
        self.measures.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.measures.show_items(trial.table)
        self.measures.clearSelection()
        rows_height = self.measures.verticalHeader().length()
        self.measures.setFixedHeight(rows_height + self.measures.horizontalHeader().sizeHint().height())
        headers = ["No.", "Text", "Verdict", "From without to with"]
        self.changes = name_widget(ItemTable(headers, self._format_row, wide_column=3), "Changes")
        self.changes.show_items(trial.changed)
        self.summary, self.status = make_label(str(trial), wrap=True), make_label(muted=True)
        judge_button = make_button("Have the changes &judged…", self.create_judging_task)
        judge_button.setEnabled(bool(trial.changed))
        widgets = [self.summary, self.measures, self.changes, make_row(judge_button, self.status)]
        super().__init__(shell, "Did it help?", widgets)
        # It opens when the job ends, and must not take the focus from a user who is typing.
        self.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)
        self.resize(940, 660)
        shell.context.project_closed.connect(self.close)

    def create_judging_task(self) -> None:
        shell, codes = self._shell, QLineEdit("J1, J2, J3")

        def write_packages() -> None:
            judges = codes.text().replace(",", " ").split()
            if not judges:
                raise CaesuraError("Give a code for each judge.")
            if directory := shell.files.choose_directory("Folder for the task"):
                count = format_count(len(write_trial_task(directory, self.trial, judges)), "package")
                self.status.setText(f"Wrote {count}, one for each judge.")

        description = make_label("Each judge gets a blind comparison of the segments that change.", muted=True)
        Dialog(self, "Judges", [Form(("&Codes", codes)), description], write_packages, "Choose a folder…").open()

    def _format_row(self, item: Retranslation) -> list[Cell]:
        text = "Edited" if item in self._edited else "Held out"
        change = annotate_edits(item.old, diff_words(item.old, item.new))
        return [str(item.number or "Memory"), text, item.rating.capitalize(), change]
