"""The pane of matches and MT, with the differences in each match's source marked."""

from bisect import bisect_right
from functools import partial
from typing import override

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QColor, QContextMenuEvent, QMouseEvent, QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QApplication, QFrame, QMenu, QTextEdit, QVBoxLayout, QWidget

from app.suggestions.controller import MtState, SuggestionList
from app.suggestions.match_details import MATCH_DETAILS, format_match_details
from app.ui.core.actions import Action
from app.ui.core.context import ProjectContext
from app.ui.core.shell import Shell
from app.ui.editing.marks import get_badge
from app.ui.suggestions.repair_marks import write_marked_target
from app.ui.widgets import richtext
from app.ui.widgets.forms import make_button, make_label
from app.ui.widgets.theme import get_colours, get_text_font
from tm.records.segment import Segment
from tm.records.suggestion import Fragment, Suggestion
from tm.text.edits import annotate_edits, diff_words
from tm.text.tagged import TaggedText


class _SuggestionView(QTextEdit):
    item_clicked = Signal(int, bool)  # The index, and whether it was a double click.

    def __init__(self, shell: Shell) -> None:
        super().__init__(readOnly=True)
        self._shell = shell
        self.start_positions: list[int] = []
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAccessibleName("Matches")

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._emit_click(event.position().toPoint(), False)

    @override
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._emit_click(event.position().toPoint(), True)

    @override
    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = build_details_menu(self._shell.context, self)
        if self.start_positions:
            self._emit_click(event.pos(), False)
            separator = menu.insertSeparator(menu.actions()[0])
            menu.insertActions(
                separator, [self._shell.menus.actions[a] for a in (Action.EDIT_UNIT, Action.DELETE_UNIT)]
            )
        menu.popup(event.globalPos())

    def _emit_click(self, point: QPoint, is_double_click: bool) -> None:
        if self.start_positions:
            position = self.cursorForPosition(point).position()
            self.item_clicked.emit(bisect_right(self.start_positions, position) - 1, is_double_click)


def build_details_menu(context: ProjectContext, parent: QWidget) -> QMenu:
    """Return a menu for selecting which details are shown for each match."""

    def toggle_detail(name: str) -> None:
        context.update_preferences(match_details=tuple(set(context.preferences.match_details) ^ {name}))
        context.preferences_changed.emit()

    menu = QMenu(parent)
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for name, (title, _) in MATCH_DETAILS.items():
        item = menu.addAction(title, partial(toggle_detail, name))
        item.setCheckable(True)
        item.setChecked(name in context.preferences.match_details)
    return menu


class SuggestionsPane(QWidget):
    apply_requested = Signal(int)
    fragment_requested = Signal(object)

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self.suggestion_list: SuggestionList | None = None
        self.selected_index = 0
        self.list = _SuggestionView(shell)
        self.status_label = make_label(muted=True, wrap=True)
        self.install_button = make_button("Install an engine…", lambda: shell.commands.trigger_action(Action.ENGINES))
        self.install_button.hide()
        layout, footer = QVBoxLayout(self), QVBoxLayout()
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.list, 1)
        layout.addLayout(footer)
        footer.setContentsMargins(10, 5, 10, 5)
        footer.setSpacing(5)
        footer.addWidget(self.status_label)
        footer.addWidget(self.install_button, alignment=Qt.AlignmentFlag.AlignLeft)
        self.list.item_clicked.connect(self._on_item_clicked)
        shell.context.preferences_changed.connect(self._apply_style)
        self._apply_style()

    def show_suggestions(self, suggestion_list: SuggestionList | None) -> None:
        previous, self.suggestion_list = self.suggestion_list, suggestion_list
        if not (suggestion_list and previous and suggestion_list.query.segment.id == previous.query.segment.id):
            self.selected_index = 0
        self.status_label.setText(self._format_status(suggestion_list) if suggestion_list else "")
        self.install_button.setVisible(suggestion_list is not None and suggestion_list.mt_state is MtState.NO_ENGINE)
        if suggestion_list is None or suggestion_list != previous:
            self._render_list()

    def discard_suggestions(self) -> None:
        """Discard the list without a relayout. The caller calls `show_suggestions` before the next paint."""
        self.suggestion_list = None

    @property
    def fragments(self) -> tuple[Fragment, ...]:
        return self.suggestion_list.fragments if self.suggestion_list else ()

    def select(self, index: int) -> None:
        if self.suggestion_list and self.suggestion_list.suggestions:
            self.selected_index = index % len(self.suggestion_list.suggestions)
            self._render_list()

    def _on_item_clicked(self, index: int, is_double_click: bool) -> None:
        fragment_index = index - len(self.suggestion_list.suggestions if self.suggestion_list else ())
        if fragment_index >= 0:
            if is_double_click:
                self.fragment_requested.emit(self.fragments[fragment_index])
            return
        self.select(index)
        if is_double_click:
            self.apply_requested.emit(index)

    def _apply_style(self) -> None:
        richtext.configure_document(self.list.document(), get_text_font(self._shell.context.preferences))
        frame = self.list.document().rootFrame().frameFormat()
        frame.setTopMargin(8)
        self.list.document().rootFrame().setFrameFormat(frame)
        self._render_list()

    def _format_status(self, suggestion_list: SuggestionList) -> str:
        if suggestion_list.arm:
            return f"Calibrating: this segment starts from {suggestion_list.arm.replace('mt', 'MT')}."
        minimum = self._shell.context.session.settings.minimum_match
        absence = "" if suggestion_list.suggestions else f"No match of {minimum}% or more in the translation memories."
        if suggestion_list.mt_state is MtState.NO_ENGINE:
            return f"{absence} There is no MT engine for {suggestion_list.query.segment.languages}.".lstrip()
        if suggestion_list.mt_state is MtState.WAITING:
            return "Translating…"
        get_keys = self._shell.menus.format_shortcut
        hints = [absence] if not suggestion_list.suggestions else [f"{get_keys(Action.TAKE_1)} inserts the first."]
        if get_keys(Action.TAKE_UNREPAIRED) and any(s.unrepaired_target for s in suggestion_list.suggestions):
            hints.append(f"{get_keys(Action.TAKE_UNREPAIRED)} inserts it unrepaired.")
        if suggestion_list.mt_state is MtState.NOT_ASKED and get_keys(Action.ASK_MT):
            hints.append(f"{get_keys(Action.ASK_MT)} asks for MT.")
        return " ".join(hints)

    def _render_list(self) -> None:
        document = self.list.document()
        cursor = QTextCursor(document)
        cursor.beginEditBlock()
        richtext.clear_document(document, "").setBlockFormat(QTextBlockFormat())
        self.list.start_positions = []
        for index, suggestion in enumerate(self.suggestion_list.suggestions if self.suggestion_list else ()):
            assert self.suggestion_list is not None
            self._write_suggestion(cursor, index, suggestion, self.suggestion_list.query.segment)
        if self.suggestion_list and self.fragments:
            self._write_fragments(cursor, self.suggestion_list.query.segment)
        richtext.enable_glyph_cache(document)
        cursor.endEditBlock()
        if self.selected_index < len(self.list.start_positions):
            cursor.setPosition(self.list.start_positions[self.selected_index])
            self.list.setTextCursor(cursor)

    def _write_fragments(self, cursor: QTextCursor, segment: Segment) -> None:
        c, follows_suggestion = get_colours(), bool(self.list.start_positions)
        heading, muted = _make_block("", 14 * follows_suggestion, 3), richtext.make_format(c.muted)
        heading.setBackground(QColor(c.window))
        (cursor.insertBlock if follows_suggestion else cursor.setBlockFormat)(heading)
        keys = self._shell.menus.format_shortcut(Action.INSERT_FRAGMENT)
        title = "Fragment matches" + (f" · {keys} inserts one" if keys else "")
        self.list.start_positions.append(cursor.position())
        richtext.write_text(cursor, TaggedText.of(title), _use_ui_font_size(richtext.make_format(c.muted)))
        for index, fragment in enumerate(self.fragments):
            cursor.insertBlock(_make_block(segment.languages.target, 2))
            self.list.start_positions += [cursor.position()] if index else []
            richtext.write_text(cursor, TaggedText.of(f"\u2068{fragment.source}\u2069: "), muted)
            richtext.write_text(cursor, TaggedText.of(fragment.target))
            origin = f"  \u2068{fragment.system}, {fragment.vote_count}\xa0of\xa0{fragment.occurrence_count}\u2069"
            richtext.write_text(cursor, TaggedText.of(origin), _use_ui_font_size(richtext.make_format(c.muted)))

    def _write_suggestion(self, cursor: QTextCursor, index: int, suggestion: Suggestion, segment: Segment) -> None:
        c, provenance, source = get_colours(), suggestion.provenance, suggestion.source
        is_selected = index == self.selected_index

        heading = _make_block("", 14 if index else 0, 3)
        heading.setBackground(QColor(c.current_row if is_selected else c.window))
        (cursor.insertBlock if index else cursor.setBlockFormat)(heading)
        self.list.start_positions.append(cursor.position())
        badge, colour = get_badge(provenance)
        details = (
            format_match_details(suggestion.match, self._shell.context.preferences.match_details)
            if suggestion.match
            else [provenance.system, *(f"rule “{name}”" for name in suggestion.rules)]
        )
        if suggestion.unrepaired_target is not None:
            details = ["repaired", *details]
        if suggestion.other_systems:
            details = [*details, f"also {', '.join(suggestion.other_systems)}"]
        for text, format in (
            (
                f"{'▸' if is_selected else ' '} {index + 1}   ",
                richtext.make_format(c.accent if is_selected else c.muted),
            ),
            (f"{badge}{'%' if provenance.match else ''}   " if badge else "", richtext.make_format(colour, bold=True)),
            (" · ".join(details), richtext.make_format(c.muted)),
        ):
            richtext.write_text(cursor, TaggedText.of(text), _use_ui_font_size(format))
        if suggestion.raw_target:
            cursor.insertBlock(_make_block(segment.languages.target, 0, 2))
            pieces = annotate_edits(suggestion.raw_target, diff_words(suggestion.raw_target, suggestion.target))
            richtext.write_marked(cursor, pieces, richtext.make_format(c.muted))
        elif source and str(source) != str(segment.source):
            cursor.insertBlock(_make_block(segment.languages.source, 0, 2))
            pieces = annotate_edits(source, diff_words(source, segment.source))
            richtext.write_marked(cursor, pieces, richtext.make_format(c.muted))
        cursor.insertBlock(_make_block(segment.languages.target, 0))
        write_marked_target(cursor, suggestion)


def _make_block(language: str, top: int, bottom: int = 0) -> QTextBlockFormat:
    format = richtext.make_block_format(language)
    format.setLeftMargin(10)
    format.setRightMargin(10)
    format.setTopMargin(top)
    format.setBottomMargin(bottom)
    return format


def _use_ui_font_size(format: QTextCharFormat) -> QTextCharFormat:
    format.setFontPointSize(QApplication.font().pointSizeF())
    return format
