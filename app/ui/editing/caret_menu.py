"""Pop-up menus at the caret of a text box."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QTextEdit


def show_menu_at_caret(box: QTextEdit, menu: QMenu) -> None:
    """Open `menu` with its first enabled item active, and delete it when it closes."""
    menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    menu.popup(box.viewport().mapToGlobal(box.cursorRect().bottomLeft()))
    if first_action := next((action for action in menu.actions() if action.isEnabled()), None):
        menu.setActiveAction(first_action)
