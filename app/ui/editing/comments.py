"""The pane for the current segment's comments and imported notes."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLineEdit, QListWidget, QVBoxLayout, QWidget

from app.editing import commands
from app.ui.core.shell import Shell
from app.ui.core.view_policy import DockId
from app.ui.widgets.empty_hint import EmptyHint
from app.ui.widgets.forms import make_button, name_widget
from tm.errors import CaesuraError
from tm.exchange.xml import FORBIDDEN_CHARACTERS
from tm.local_time import to_local_time
from tm.records.segment import Comment, Note, NoteKind


def _format_comment(comment: Comment | Note) -> str:
    if isinstance(comment, Comment):
        timestamp = to_local_time(comment.time)
        return f"{comment.author}, {timestamp:%Y-%m-%d %H:%M}:  {comment.text}"
    kind = "Note in the file" if comment.kind is NoteKind.COMMENT else f"Tracked change, {comment.kind}"
    time_text = f"{to_local_time(comment.time):%Y-%m-%d %H:%M}" if comment.time else ""
    details = ", ".join(filter(None, (comment.author, time_text)))
    return f"{kind}{f' ({details})' if details else ''}:  {comment.text}"


class CommentsPane(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._comments: list[Comment | Note] = []
        self._segment_id = 0
        self._drafts: dict[int, str] = {}
        self.list = name_widget(QListWidget(), "Comments on this segment")
        self.list.setWordWrap(True)
        self.list.setFrameShape(QFrame.Shape.NoFrame)
        self.list.setSpacing(3)
        EmptyHint(self.list, "This segment has no comments.")
        self.input_field = name_widget(QLineEdit(placeholderText="Type a comment and press Enter"), "New comment")
        footer = QHBoxLayout()
        footer.setContentsMargins(8, 0, 8, 4)
        footer.addWidget(self.input_field, 1)
        footer.addWidget(make_button("Add", self._add_comment))
        footer.addWidget(make_button("Delete selected", self._delete_comment))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.list)
        layout.addLayout(footer)
        self.setFocusProxy(self.input_field)
        self._pane = shell.docks.add_pane(self, DockId.COMMENTS)
        delete_shortcut = QShortcut(QKeySequence.StandardKey.Delete, self.list)
        delete_shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
        delete_shortcut.activated.connect(lambda: shell.notifier.run_guarded(self._delete_comment))
        self.input_field.returnPressed.connect(lambda: shell.notifier.run_guarded(self._add_comment))
        shell.context.segment_entered.connect(self._load_comments)
        shell.context.project_closed.connect(self.input_field.clear)
        shell.context.project_closed.connect(self.list.clear)
        if shell.context.has_project:
            self._load_comments()

    def show_pane(self) -> None:
        self._shell.docks.show_pane(self._pane)

    def _load_comments(self) -> None:
        session = self._shell.context.session
        segment = session.current
        if segment and segment.id != self._segment_id:  # A draft comment stays with its segment.
            if self.input_field.text():
                self._drafts[self._segment_id] = self.input_field.text()
            self._segment_id = segment.id
            self.input_field.setText(self._drafts.pop(segment.id, ""))
        self._comments = [*segment.list_file_notes(), *session.comments.get(segment.id, ())] if segment else []
        self.list.clear()
        self.list.addItems(list(map(_format_comment, self._comments)))

    def _add_comment(self) -> None:
        segment, text = (
            self._shell.context.session.current,
            FORBIDDEN_CHARACTERS.sub("", self.input_field.text()).strip(),
        )
        if segment and text:
            commands.add_comment(self._shell.context.session, segment.id, text)
            self.input_field.clear()
            self._load_comments()
            self._shell.grid.setFocus()

    def _delete_comment(self) -> None:
        row = self.list.currentRow()
        if row < 0 or not isinstance(comment := self._comments[row], Comment):
            raise CaesuraError("Select a comment that was made here; the file's own notes stay.")
        commands.delete_comment(self._shell.context.session, comment)
        self._load_comments()
