"""The preview of a colleague's or reviewer's edits."""

from collections.abc import Sequence
from functools import lru_cache

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialogButtonBox, QTabWidget, QVBoxLayout, QWidget

from app.handoff.receive import HoldReason, IncomingComment, IncomingEdit, ReturnPreview, apply_return_in_session
from app.ui.core.shell import Shell
from app.ui.editing.text_box import TextBox
from app.ui.widgets import richtext
from app.ui.widgets.forms import Dialog, Form, make_button, make_label, make_row, name_widget
from app.ui.widgets.tagged_table import Cell, ItemTable
from tm.errors import CaesuraError
from tm.records.project import Project
from tm.text.edits import DiffKind, annotate_edits, diff_words
from tm.text.tagged import EMPTY, TaggedText

_MAX_VISIBLE_ROWS = 60
_HOLD_REASON_LABELS = {
    HoldReason.CONFLICT: "Conflict",
    HoldReason.TAGS: "Damaged tags",
    HoldReason.EMPTIED: "Emptied",
    HoldReason.MISPLACED: "Wrong row?",
    HoldReason.LOCKED: "Locked",
    HoldReason.RETIRED: "Segment is gone",
    HoldReason.TOO_LONG: "Too long",
}


def show_return_preview(shell: Shell, project: Project, name: str, preview: ReturnPreview) -> None:
    if shell.context.session.project.id != project.id:
        raise CaesuraError(f"Open “{project.name}” to take back {name}.")
    if preview.edits or preview.remarks:
        ReturnDialog(shell, name, preview).open()
    else:
        text = " ".join([f"{name}: {preview}", *preview.warnings])
        shell.notifier.notice.show_message(text, warning=bool(preview.warnings))


@lru_cache(maxsize=256)
def _diff_words(old: TaggedText, new: TaggedText) -> list[tuple[TaggedText, DiffKind]]:
    return annotate_edits(old, diff_words(old, new))


class ReturnDialog(Dialog):
    def __init__(self, shell: Shell, name: str, preview: ReturnPreview) -> None:
        self._shell, self._preview = shell, preview
        self.accepted_indexes = {index for index, edit in enumerate(preview.edits) if not edit.hold_reason}
        self.edits: ItemTable[int] = name_widget(
            ItemTable(["Take", "No.", "Their change", "Note"], self._format_edit_cells, wide_column=2), "Edits"
        )
        self.comments: ItemTable[IncomingComment] = name_widget(
            ItemTable(["No.", "Author", "Comment"], _format_comment_cells, wide_column=2), "Comments"
        )
        self.source, self.incoming_box, self.local_box = TextBox(), TextBox(), TextBox()
        self.reason = make_label(wrap=True)
        tabs = QTabWidget()
        tabs.addTab(self._build_edits_page(), f"&Edits ({len(preview.edits):,})")
        tabs.addTab(self.comments, f"&Comments ({len(preview.remarks):,})")
        tabs.setCurrentIndex(0 if preview.edits else 1)
        summary = " ".join([str(preview), *preview.warnings])
        hint = "Edited segments become drafts, and enter your memory when you confirm them."
        widgets = [make_label(summary, wrap=True), tabs, make_label(hint, muted=True, wrap=True)]
        super().__init__(shell, f"Edits in {name}", widgets, self._apply_edits, "Apply")
        self.comments.setWordWrap(True)
        for signal in (
            self.comments.verticalScrollBar().valueChanged,
            self.comments.horizontalHeader().sectionResized,
            tabs.currentChanged,
        ):
            signal.connect(lambda *_: QTimer.singleShot(0, self, self._resize_comment_rows))
        self.comments.show_items(preview.remarks)
        self.edits.selectionModel().currentRowChanged.connect(self._show_current_edit)
        self.edits.item_activated.connect(self._toggle_edit)
        self.edits.clicked.connect(lambda index: None if index.column() else self._toggle_edit())
        space = QShortcut(QKeySequence(Qt.Key.Key_Space), self.edits)
        space.setContext(Qt.ShortcutContext.WidgetShortcut)
        space.activated.connect(self._toggle_edit)
        self.edits.show_items(range(len(preview.edits)))
        (self.edits if preview.edits else self.comments).setFocus()
        self._update_apply_button()
        self.resize(960, 680)

    def _build_edits_page(self) -> QWidget:
        for box in (self.source, self.incoming_box, self.local_box):
            box.setFixedHeight(3 * box.fontMetrics().lineSpacing() + 12)
        self._text_form = Form(
            ("Source", self.source), ("Their change", self.incoming_box), ("Yours since", self.local_box)
        )
        choices = make_row(
            make_label("Space takes an edit or leaves it.", muted=True),
            make_button("Take all &but the held back", lambda: self._set_safe_edits_accepted(True)),
            make_button("Take &none", lambda: self._set_safe_edits_accepted(False)),
        )
        page = QWidget()
        layout = QVBoxLayout(page)
        layout.addWidget(self.edits, 1)
        for widget in (self.reason, self._text_form, choices):
            layout.addWidget(widget)
        return page

    def _resize_comment_rows(self) -> None:
        """Resize only the visible rows, since measuring all would block the GUI thread."""
        first = max(self.comments.rowAt(0), 0)
        for row_index in range(first, min(first + _MAX_VISIBLE_ROWS, len(self.comments.items))):
            self.comments.resizeRowToContents(row_index)

    def _format_edit_cells(self, index: int) -> Sequence[Cell]:
        edit = self._preview.edits[index]
        choice = "☑ Yes" if index in self.accepted_indexes else "☐ No" if edit.is_applicable else "—"
        change = _diff_words(edit.sent_target, edit.target)
        return [choice, str(edit.number or "—"), change, _format_note(edit)]

    def _show_current_edit(self) -> None:
        if (index := self.edits.current) is None:
            return
        edit = self._preview.edits[index]
        segment = edit.segment
        self.source.show_text(segment.source, segment.languages.source)
        for box, text in ((self.incoming_box, edit.target), (self.local_box, segment.target)):
            box.show_text(EMPTY, segment.languages.target)
            cursor = richtext.clear_document(box.document(), segment.languages.target)
            richtext.write_marked(cursor, _diff_words(edit.sent_target, text), richtext.make_format())
        self._text_form.rows.setRowVisible(self.local_box, segment.target != edit.sent_target)
        self.reason.setText(edit.reason and f"⚠ {edit.reason}")

    def _toggle_edit(self) -> None:
        index, edits = self.edits.current, self._preview.edits
        if index is not None and edits[index].is_applicable:
            same_row_indexes = {n for n in self.accepted_indexes if edits[n].row == edits[index].row}
            self.accepted_indexes = self.accepted_indexes - same_row_indexes | ({index} - same_row_indexes)
            self._update_apply_button()

    def _set_safe_edits_accepted(self, accepted: bool) -> None:
        edits = self._preview.edits
        self.accepted_indexes = {index for index, edit in enumerate(edits) if accepted and not edit.hold_reason}
        self._update_apply_button()

    def _update_apply_button(self) -> None:
        self.edits.viewport().update()
        apply_button = self.buttons.button(QDialogButtonBox.StandardButton.Ok)
        count = len(self.accepted_indexes)
        has_comments = any(remark.segment_id for remark in self._preview.remarks)
        apply_label = f"&Apply {count:,} of {len(self._preview.edits):,}"
        apply_button.setText("&Add the comments" if has_comments and not count else apply_label)
        apply_button.setEnabled(bool(count or has_comments))

    def _apply_edits(self) -> None:
        shell, preview = self._shell, self._preview
        accepted_edits = [preview.edits[index] for index in sorted(self.accepted_indexes)]
        result = apply_return_in_session(shell.context.session, accepted_edits, preview.remarks)
        shell.grid.refresh_segments([r.segment_id for r in preview.remarks if r.segment_id])
        shell.context.show_current_segment()
        shell.notifier.notice.show_message(str(result), warning=bool(result.stale_count))


def _format_note(edit: IncomingEdit) -> str:
    if edit.hold_reason:
        return f"⚠ {_HOLD_REASON_LABELS[edit.hold_reason]}"
    if edit.target == edit.segment.target:
        return f"Marked as {edit.status}"
    return ", ".join(edit.editors)[:30]


def _format_comment_cells(remark: IncomingComment) -> Sequence[Cell]:
    return [str(remark.number or "None: not kept"), remark.note.author[:30], remark.note.text]
