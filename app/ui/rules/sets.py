"""The dialog for attaching rule sets to a project and editing their rules."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QComboBox, QGridLayout, QListWidget, QListWidgetItem, QWidget

from app.rules import catalog, yaml_io
from app.rules.engine import describe_scope
from app.rules.sets import import_rule_set
from app.ui.core.shell import Shell
from app.ui.rules.drafts import RepairQueue
from app.ui.rules.editor import RuleEditor
from app.ui.widgets.forms import (
    Dialog,
    Form,
    ask_confirmation,
    ask_name,
    make_button_row,
    make_label,
    name_widget,
    run_guarded,
)
from app.ui.widgets.tagged_table import Cell, ItemTable
from tm.errors import CaesuraError
from tm.records.rule import Rule, RuleSet, RuleStage
from tm.text.plurals import format_count

_FILE_FILTER = "Rule sets (*.yaml *.yml);;All files (*)"
_PROJECT_SET_HELP = "Only this project uses these. They run last, and are deleted with it."


def _format_row(rule: Rule) -> list[Cell]:
    return ["On" if rule.enabled else "Off", f"{rule.stage.capitalize()} MT", rule.name, describe_scope(rule)]


class RulesDialog(Dialog):
    def __init__(self, shell: Shell) -> None:
        self._shell, self._store, self._project = shell, shell.context.store, shell.context.session.project
        (self._project_set,) = catalog.ensure_rule_sets(self._store, [self._project])
        self._presets = yaml_io.list_preset_names()
        self._rule_sets: list[RuleSet] = []  # A preset that is not stored yet has ID 0.
        self.sets = name_widget(QListWidget(), "Rule sets")
        self.rules = name_widget(ItemTable(["", "Runs", "Rule", "For"], _format_row, wide_column=2), "Rules")
        self.description, self.status = make_label(muted=True, wrap=True), make_label(muted=True)
        self.repairs = RepairQueue(shell, self.status)
        super().__init__(shell, "Rules before and after MT", [self._build_body()])
        self.resize(1080, 560)
        self.sets.currentRowChanged.connect(lambda: self._show_rules())
        self.sets.itemChanged.connect(lambda item: run_guarded(partial(self._on_set_toggled, item), self))
        self.rules.item_activated.connect(lambda: run_guarded(self.edit_rule, self))
        for key, handler in (("Delete", self.delete_rule), ("Space", self.toggle_rule)):
            shortcut = QShortcut(QKeySequence(key), self.rules)
            shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
            shortcut.activated.connect(partial(run_guarded, handler, self))
        for button in self.buttons.buttons():  # Enter edits a rule, and must not close the dialog.
            button.setProperty("autoDefault", False)
        self._reload_sets(self._project_set.name)
        self.rules.setFocus()

    def create_set(self) -> None:
        def on_named(name: str) -> None:
            catalog.create_rule_set(self._store, self._project.id, name)
            self._on_changed(name)

        ask_name(self, "New rule set", "", on_named)

    def rename_set(self) -> None:
        rule_set = self._get_shared_set()

        def on_named(name: str) -> None:
            if name != rule_set.name:
                catalog.rename_rule_set(self._store, rule_set, name)
            self._on_changed(name)

        ask_name(self, "Rename the rule set", rule_set.name, on_named)

    def delete_set(self) -> None:
        rule_set = self._get_shared_set()

        def on_confirmed() -> None:
            catalog.delete_rule_set(self._store, rule_set)
            self._on_changed()

        ask_confirmation(self, f"Delete “{rule_set.name}” and its rules, for every project?", "Delete", on_confirmed)

    def import_file(self) -> None:
        for path in self._shell.files.choose_files("Import rules", _FILE_FILTER):
            self._shell.tasks.run_job(
                f"Importing {path.name}", partial(import_rule_set, self._store, path, ""), self._on_imported
            )

    def export_file(self) -> None:
        rule_set = self._selected_set
        name = self._project.name if rule_set == self._project_set else rule_set.name
        if path := self._shell.files.choose_save_path("Export rules", f"{name}.yaml", _FILE_FILTER):

            def write_file() -> None:
                yaml_io.write_rules(path, path.stem, self.rules.items)
                self.status.setText(f"{path.name}: {format_count(len(self.rules.items), 'rule')}.")

            self._shell.files.save_output(write_file)

    def add_rule(self) -> None:
        """Open the editor, prefilled with the target selection and the segment's languages."""
        rule = Rule("", self._shell.grid.target.selected_text.plain.strip(), "")
        if segment := self._shell.context.session.current:
            source, target = segment.languages.source, segment.languages.target
            rule = replace(rule, source_language=source, target_languages=(target,))

        def save_rule(rule: Rule) -> None:
            catalog.add_rule(self._store, self._get_set_key(self._selected_set), rule, self._project.id)
            self._on_changed(row=len(self.rules.items))
            self._repair_drafts([rule])

        RuleEditor(self, self._shell, rule, save_rule).open()

    def edit_rule(self) -> None:
        RuleEditor(self, self._shell, self._get_selected_rule(), self._update_rule).open()

    def toggle_rule(self) -> None:
        rule = self._get_selected_rule()
        self._update_rule(replace(rule, enabled=not rule.enabled))

    def move_rule(self, step: int) -> None:
        self._get_selected_rule()
        ids, row = [rule.id for rule in self.rules.items], self.rules.currentIndex().row()
        if 0 <= row + step < len(ids):
            ids.insert(row + step, ids.pop(row))
            catalog.order_rules(self._store, ids)
            self._on_changed(row=row + step)

    def copy_rule(self) -> None:
        rule = self._get_selected_rule()
        other_sets = [s for s in self._rule_sets if s.id and s != self._selected_set]
        if not other_sets:
            raise CaesuraError("Make another rule set first.")
        combo = QComboBox()
        combo.addItems([rule_set.name for rule_set in other_sets])

        def copy_to_set() -> None:
            catalog.add_rule(self._store, self._get_set_key(other_sets[combo.currentIndex()]), rule, self._project.id)
            self._on_changed()

        Dialog(self, "Copy the rule", [Form(("&To", combo))], copy_to_set, "Copy").open()

    def delete_rule(self) -> None:
        rule = self._get_selected_rule()

        def on_confirmed() -> None:
            catalog.delete_rules(self._store, [rule.id])
            self._on_changed()
            self._repair_drafts([], rule)

        ask_confirmation(self, f"Delete the rule “{rule.name}”?", "Delete", on_confirmed)

    @property
    def _selected_set(self) -> RuleSet:
        return self._rule_sets[self.sets.currentRow()]

    def _get_shared_set(self) -> RuleSet:
        if self._selected_set == self._project_set:
            raise CaesuraError("A project's own rule set cannot be renamed or deleted.")
        if not self._selected_set.id:
            raise CaesuraError("This preset comes with Caesura, and is not in use.")
        return self._selected_set

    def _get_set_key(self, rule_set: RuleSet) -> catalog.RuleSetKey:
        return self._project if rule_set == self._project_set else rule_set.name

    def _get_selected_rule(self) -> Rule:
        """Return the selected rule, first storing its set if that is an unstored preset."""
        if not self._selected_set.id:
            catalog.ensure_rule_sets(self._store, [self._selected_set.name])
            self._reload_sets()
        if self.rules.current is None:
            raise CaesuraError("Select a rule first.")
        return self.rules.current

    def _update_rule(self, rule: Rule) -> None:
        old_rule, _ = catalog.update_rule(self._store, rule.id, lambda _: rule)
        self._on_changed()
        self._repair_drafts([rule], old_rule)

    def _repair_drafts(self, rules: list[Rule], removed_rule: Rule | None = None) -> None:
        in_use = self._selected_set in catalog.list_rule_sets(self._store, self._project.id)
        if in_use and any(rule and rule.stage is RuleStage.AFTER for rule in (*rules, removed_rule)):
            self.repairs.enqueue(rules, removed_rule)

    def _on_imported(self, result: tuple[RuleSet, int]) -> None:
        self._reload_sets(result[0].name)
        self.status.setText(f"Imported {format_count(result[1], 'rule')}. Tick the set to use them.")

    def _on_set_toggled(self, item: QListWidgetItem) -> None:
        name = self._rule_sets[self.sets.row(item)].name
        is_checked = item.checkState() is Qt.CheckState.Checked
        if is_checked:
            catalog.attach_rule_set(self._store, self._project.id, name)
        else:
            catalog.detach_rule_set(self._store, self._project.id, catalog.get_rule_set(self._store, name))
        # Deferred: the list must not be cleared while its item is emitting a signal.
        QTimer.singleShot(0, self, partial(self._on_changed, name))

    def _on_changed(self, selected_name: str = "", row: int | None = None) -> None:
        self._reload_sets(selected_name, row)
        self._shell.context.resources_changed.emit()

    def _reload_sets(self, selected_name: str = "", row: int | None = None) -> None:
        """Reload the rule sets. By default, keep the selected set and rule row."""
        selected_name = selected_name or self._selected_set.name
        row = max(self.rules.currentIndex().row(), 0) if row is None else row
        stored_sets = {s.name: s for s in catalog.list_rule_sets(self._store)}
        active_sets = catalog.list_rule_sets(self._store, self._project.id)
        presets = [stored_sets.pop(name, RuleSet(0, name)) for name in self._presets]
        self._rule_sets = [self._project_set, *stored_sets.values(), *presets]
        self.sets.blockSignals(True)
        self.sets.clear()
        for rule_set in self._rule_sets:
            item = QListWidgetItem(rule_set.name + ("  · preset" if rule_set in presets else ""), self.sets)
            item.setCheckState(Qt.CheckState.Checked if rule_set in active_sets else Qt.CheckState.Unchecked)
            if rule_set == self._project_set:
                item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsUserCheckable)
        names = [rule_set.name for rule_set in self._rule_sets]
        self.sets.setCurrentRow(names.index(selected_name) if selected_name in names else 0)
        self.sets.blockSignals(False)
        self._show_rules(row)

    def _show_rules(self, row: int = 0) -> None:
        rule_set = self._selected_set
        preset = yaml_io.load_preset(rule_set.name) if rule_set.name in self._presets else None
        rules = catalog.list_rules(self._store, rule_set)
        self.rules.show_items(preset.rules if preset and not rule_set.id else rules, row)
        description = preset.description if preset else "Any project can use this set."
        self.description.setText(_PROJECT_SET_HELP if rule_set == self._project_set else description)

    def _build_body(self) -> QWidget:
        body = QWidget()
        grid = QGridLayout(body)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(14)
        grid.setColumnStretch(1, 1)
        bottom = Qt.AlignmentFlag.AlignBottom
        grid.addWidget(make_label("This project uses the ticked sets."), 0, 0, bottom)
        grid.addWidget(self.description, 0, 1)
        grid.addWidget(self.sets, 1, 0)
        grid.addWidget(self.rules, 1, 1)
        set_commands = (("&New…", self.create_set), ("&Rename…", self.rename_set), ("De&lete…", self.delete_set))
        grid.addLayout(make_button_row(*set_commands), 2, 0)
        grid.addLayout(make_button_row(("&Import…", self.import_file), ("E&xport…", self.export_file)), 3, 0)
        rule_buttons = make_button_row(
            ("&Add a rule…", self.add_rule),
            ("&Edit…", self.edit_rule),
            ("&On or off", self.toggle_rule),
            ("&Up", partial(self.move_rule, -1)),
            ("Do&wn", partial(self.move_rule, 1)),
            ("Cop&y to…", self.copy_rule),
            ("&Delete…", self.delete_rule),
        )
        rule_buttons.addStretch()
        grid.addLayout(rule_buttons, 2, 1)
        repair_row = make_button_row(("Re&pair the untouched MT drafts", partial(self.repairs.enqueue, None)))
        repair_row.addWidget(self.status, 1)
        grid.addLayout(repair_row, 3, 1)
        return body
