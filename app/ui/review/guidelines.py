"""The pane of post-editing guidelines. Rules relevant to the current segment come first."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import (
    QCheckBox,
    QFrame,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QSplitter,
    QTextEdit,
    QVBoxLayout,
    QWidget,
)

from app.projects.catalog import list_versions
from app.review.configuration import get_guidelines, set_guidelines
from app.review.guidelines import ExampleCard, Guideline, Guidelines
from app.ui.core.shell import Shell
from app.ui.core.view_policy import DockId
from app.ui.review.config_menus import make_config_button
from app.ui.widgets import forms, richtext
from app.ui.widgets.tagged_table import Cell, ItemTable
from app.ui.widgets.theme import get_colours
from tm.errors import CaesuraError
from tm.records.segment import Origin
from tm.text.edits import annotate_edits, diff_words
from tm.text.tagged import TaggedText


class GuidelinesPane(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, self.guidelines = shell, Guidelines()
        self._relevant_rules: list[Guideline] = []
        self.brief = forms.make_label(wrap=True)
        self.list: ItemTable[Guideline] = ItemTable(["", "Rule", "What to do"], self._format_row, wide_column=2)
        self.cards = forms.name_widget(QTextEdit(readOnly=True, tabChangesFocus=True), "Example cards")
        self.cards.setFrameShape(QFrame.Shape.NoFrame)
        config_button = make_config_button(
            shell, "Guidelines", Guidelines, self.merge_guidelines, lambda: self.guidelines
        )
        menu = config_button.menu()
        menu.addSeparator()
        for title, handler in (
            ("New rule…", partial(self.edit_rule, None)),
            ("Edit the brief…", self.edit_brief),
            ("Remove the selected rule…", self.remove_rule),
            ("Remove all guidelines…", self.remove_all),
        ):
            menu.addAction(title, partial(forms.run_guarded, handler, self))
        bar = forms.make_row(
            self.brief,
            forms.make_button("Card from this segment…", self.add_card),
            forms.make_button("Edit rule…", lambda: self.edit_rule(self._get_selected_rule())),
            config_button,
        )
        bar.setContentsMargins(8, 4, 8, 4)
        splitter = QSplitter(childrenCollapsible=False)
        splitter.addWidget(self.list)
        splitter.addWidget(self.cards)
        splitter.setSizes([600, 400])
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(bar)
        layout.addWidget(splitter, 1)
        self.setFocusProxy(self.list)
        self._dock = shell.docks.add_pane(self, DockId.GUIDELINES)
        self.list.selectionModel().currentRowChanged.connect(lambda: self._show_cards())
        self.list.item_activated.connect(self.edit_rule)
        shell.context.segment_settled.connect(self._on_settled)
        shell.context.preferences_changed.connect(self._show_cards)
        shell.context.project_closed.connect(self._on_closed)

    def show_pane(self, focus: bool = True) -> None:
        guidelines = get_guidelines(self._shell.context.store, self._shell.context.session.project.id)
        self._show_guidelines(guidelines)
        self._shell.docks.show_pane(self._dock, focus)

    def merge_guidelines(self, other: Guidelines) -> None:
        self._save_guidelines(self.guidelines.merge_with(other))

    def edit_rule(self, rule: Guideline | None) -> None:
        def save_rule(new_rule: Guideline) -> None:
            self._save_guidelines(self.guidelines.replace_rule(rule, new_rule), new_rule)

        GuidelineDialog(self._shell, rule or Guideline(""), save_rule).open()

    def edit_brief(self) -> None:
        title, brief = QLineEdit(self.guidelines.title), QLineEdit(self.guidelines.brief)

        def save_brief() -> None:
            self._save_guidelines(replace(self.guidelines, title=title.text(), brief=brief.text()))

        form = forms.Form(("Title", title), ("Brief", brief))
        forms.Dialog(self._shell, "Brief", [form], save_brief).open()

    def remove_rule(self) -> None:
        rule = self._get_selected_rule()
        guidelines = self.guidelines.replace_rule(rule, None)
        question = f"Remove the rule “{rule.name}” and its cards?"
        forms.ask_confirmation(self, question, "Remove", partial(self._save_guidelines, guidelines))

    def remove_all(self) -> None:
        question = "Remove this project's guidelines and their cards?"
        forms.ask_confirmation(self, question, "Remove", partial(self._save_guidelines, Guidelines()))

    def add_card(self) -> None:
        rule, segment = self._get_selected_rule(), self._shell.context.session.current
        if segment is None:
            raise CaesuraError("There is no segment to make a card from.")
        texts = segment.source.plain, self._get_raw_mt(), segment.target.plain, ""
        fields = [QLineEdit(text) for text in texts]

        def save_card() -> None:
            card = ExampleCard(*(field.text() for field in fields))
            new_rule = replace(rule, cards=(*rule.cards, card))
            self._save_guidelines(self.guidelines.replace_rule(rule, new_rule), new_rule)

        form = forms.Form(*zip(("Source", "MT", "Post-edited", "Comment"), fields, strict=True))
        dialog = forms.Dialog(self._shell, f"Card for “{rule.name}”", [form], save_card, "Add")
        dialog.resize(760, 0)
        dialog.open()

    def _get_raw_mt(self) -> str:
        """Return the current segment's unedited MT output, or "" if it is unavailable."""
        segment = self._shell.context.session.current
        if segment is None or self._shell.context.view_policy.mask_segment(segment).provenance.origin is not Origin.MT:
            return ""
        if not segment.edited:
            return segment.target.plain
        self._shell.context.session.save()
        history = list_versions(self._shell.context.store, segment.id)
        mt_targets = [entry.target for entry in history if entry.provenance == segment.provenance]
        return mt_targets[-1].plain if mt_targets else ""

    def _get_selected_rule(self) -> Guideline:
        if self.list.current is None:
            raise CaesuraError("Select a rule first.")
        return self.list.current

    def _save_guidelines(self, guidelines: Guidelines, selected_rule: Guideline | None = None) -> None:
        project_id = self._shell.context.session.project.id
        set_guidelines(self._shell.context.store, project_id, guidelines)
        self._show_guidelines(guidelines, selected_rule)

    def _find_relevant_rules(self) -> list[Guideline]:
        segment = self._shell.context.session.current if self._shell.context.has_project else None
        return [r for r in self.guidelines.rules if segment and r.active and r.applies_to(segment)]

    def _on_settled(self) -> None:
        if self.isVisible() and self._find_relevant_rules() != self._relevant_rules:
            self._show_guidelines(self.guidelines)

    def _on_closed(self) -> None:
        self._show_guidelines(Guidelines())

    def _show_guidelines(self, guidelines: Guidelines, selected_rule: Guideline | None = None) -> None:
        self.guidelines = guidelines
        self._relevant_rules = self._find_relevant_rules()
        rules = sorted(guidelines.rules, key=lambda r: (r not in self._relevant_rules, not r.active))
        self.list.show_items(rules, rules.index(selected_rule) if selected_rule in rules else 0)
        heading = ": ".join(filter(None, (guidelines.title, guidelines.brief)))
        empty_message = "This project has no guidelines. The Guidelines button adds some."
        self.brief.setText(heading or ("" if rules else empty_message))
        self._show_cards()

    def _format_row(self, rule: Guideline) -> list[Cell]:
        state = "Here" if rule in self._relevant_rules else "" if rule.active else "Off"
        return [state, rule.name, rule.instruction]

    def _show_cards(self) -> None:
        self.cards.clear()
        if (rule := self.list.current) is None:
            return
        cursor, muted = (QTextCursor(self.cards.document()), richtext.make_format(get_colours().muted))
        cursor.insertText(rule.instruction or rule.name, richtext.make_format(bold=True))
        for card in rule.cards:
            cursor.insertText(f"\n\n{card.source}\n", muted)
            mt, edited = TaggedText.of(card.mt or card.edited), TaggedText.of(card.edited)
            pieces = annotate_edits(mt, diff_words(mt, edited))
            richtext.write_marked(cursor, pieces, richtext.make_format())
            cursor.insertText(card.comment and f"\n{card.comment}", muted)


class GuidelineDialog(forms.Dialog):
    def __init__(self, parent: QWidget, rule: Guideline, on_save: Callable[[Guideline], None]) -> None:
        self._rule, self._on_save = rule, on_save
        self.name, self.instruction = QLineEdit(rule.name), QLineEdit(rule.instruction)
        self.cues, self.active = (QLineEdit("; ".join(rule.cues)), QCheckBox("Applies to this project"))
        self.active.setChecked(rule.active)
        form = forms.Form(("Name", self.name), ("What to do", self.instruction))
        form.add_row("Cues", self.cues, "Words that bring it to the top, with semicolons between them.")
        form.add_row("", self.active)
        self.cards = QListWidget()
        for card in rule.cards:
            item = QListWidgetItem(f"{card.mt} → {card.edited}", self.cards)
            item.setCheckState(Qt.CheckState.Checked)
        if rule.cards:
            form.add_row("Cards to keep", self.cards)
        super().__init__(parent, "Rule", [form], self._save)

    def _save(self) -> None:
        cues = tuple(filter(None, map(str.strip, self.cues.text().split(";"))))
        cards = tuple(
            card
            for row, card in enumerate(self._rule.cards)
            if self.cards.item(row).checkState() is Qt.CheckState.Checked
        )
        name, instruction = self.name.text().strip(), self.instruction.text().strip()
        self._on_save(Guideline(name, instruction, self.active.isChecked(), cues, cards))
