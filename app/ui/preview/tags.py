"""The tag view, the tag picker, Ctrl+click on a source tag, and Bold, Italic and Underline."""

from functools import partial
from typing import override

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QMenu

from app.editing.commands import find_missing_codes
from app.formats.formatting import Formatting
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.preview.outlines import OutlineCache
from app.ui.widgets import richtext
from app.ui.widgets.forms import to_menu_text
from tm.errors import CaesuraError
lazy from app.editing.tag_commands import SourceTag, find_source_tag, list_source_tags, place_tag, toggle_formatting

_FORMATTING_BY_ACTION = {
    Action.BOLD: Formatting.BOLD,
    Action.ITALIC: Formatting.ITALIC,
    Action.UNDERLINE: Formatting.UNDERLINE,
}
_MAX_EXCERPT_LENGTH = 40
_CLICK_EVENTS = (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick)


class TagCommands(QObject):
    def __init__(self, shell: Shell, outlines: OutlineCache) -> None:
        super().__init__(shell)
        self._shell, self._outlines, self._box = shell, outlines, shell.grid.target
        for action, formatting in _FORMATTING_BY_ACTION.items():
            shell.commands.bind_action(action, partial(self._toggle_formatting, formatting))
        shell.commands.bind_action(Action.PICK_TAG, self._open_picker)
        shell.commands.bind_action(Action.SHOW_TAGS, self._toggle_tag_view)
        shell.grid.source.viewport().installEventFilter(self)

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not (isinstance(event, QMouseEvent) and event.type() in _CLICK_EVENTS):
            return False
        if (event.button(), event.modifiers()) != (Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier):
            return False
        tag = self._find_tag_at(event.position().toPoint())
        if tag and Action.PICK_TAG in self._shell.context.view_policy.actions:
            self._shell.notifier.run_guarded(partial(self._place_tag, tag))
        return tag is not None

    def _toggle_tag_view(self) -> None:
        context = self._shell.context
        context.update_preferences(shows_tags=not context.preferences.shows_tags)
        context.preferences_changed.emit()

    def _toggle_formatting(self, formatting: Formatting) -> None:
        session = self._shell.context.session
        style = self._outlines.get_text_style(session.editable_segment)
        self._box.set_selection(*toggle_formatting(session, formatting, style, *self._box.selection))

    def _place_tag(self, tag: SourceTag) -> None:
        self._box.commit_composition()
        self._box.setFocus()
        self._box.set_selection(*place_tag(self._shell.context.session, tag, *self._box.selection))

    def _find_tag_at(self, point: QPoint) -> SourceTag | None:
        source = self._shell.grid.source
        # An exact hit is the character under the pointer, and not the nearest caret position.
        position = source.document().documentLayout().hitTest(point, Qt.HitTestAccuracy.ExactHit)
        if position < 0:
            return None
        return find_source_tag(source.text, richtext.utf16_to_offset(source.document().toRawText(), position))

    def _open_picker(self) -> None:
        segment = self._shell.context.session.editable_segment
        if not (tags := list_source_tags(segment.source)):
            raise CaesuraError("The source has no tags.")
        style = self._outlines.get_text_style(segment)
        missing_ids = {code.id for code in find_missing_codes(segment.source, segment.target)}
        menu = QMenu(self._box)
        menu.setAccessibleName("Tags of the source")
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for tag in sorted(tags, key=lambda tag: tag.id not in missing_ids):
            excerpt = " ".join((tag.content or tag.codes[0].data).split())
            excerpt = excerpt[:_MAX_EXCERPT_LENGTH] + "…" * (len(excerpt) > _MAX_EXCERPT_LENGTH)
            label = to_menu_text(": ".join(filter(None, (style.get_code_name(tag.codes[0]), excerpt))))
            text = f"{'&' * (tag.id < 10)}{tag.id}  {label}" + ("" if tag.id in missing_ids else "\tmove here")
            menu.addAction(text, partial(self._shell.notifier.run_guarded, partial(self._place_tag, tag)))
        self._shell.context.segment_entering.connect(menu.close)
        menu.popup(self._box.viewport().mapToGlobal(self._box.cursorRect().bottomLeft()))
        menu.setActiveAction(menu.actions()[0])
