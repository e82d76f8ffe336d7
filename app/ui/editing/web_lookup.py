"""Opens the selected text on a look-up site, in the user's browser."""

from functools import partial

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QMenu

from app.projects.settings import load_settings, save_settings
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.widgets.forms import Dialog, make_label, to_menu_text
from tm.errors import CaesuraError
from tm.records.event import EventKind
from tm.text.tagged import TaggedText
lazy from app.editing.web_lookup import LookupSite, WebLookupSettings, build_lookup_url, normalise_query, parse_sites
lazy from app.qa.check_input import quote_excerpt
lazy from app.ui.editing.caret_menu import show_menu_at_caret
lazy from app.ui.widgets.rows_editor import RowsEditor

_HELP = (
    "{query} stands for the selected text, and {language} for its language. {source} and {target} are the "
    "segment's languages. Nothing is sent until you choose a site for a look-up."
)


def open_url(url: str) -> bool:
    return QDesktopServices.openUrl(QUrl(url))


class WebLookup:
    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        shell.commands.bind_action(Action.WEB_LOOKUP, self._open_site_menu)
        shell.commands.bind_action(Action.WEB_LOOKUP_SITES, self._open_settings)
        for box in (shell.grid.source, shell.grid.target):
            box.menu_opening.connect(lambda menu, _: menu.addAction(shell.menus.actions[Action.WEB_LOOKUP]))

    def _open_site_menu(self) -> None:
        """Offer the sites for the selection, or else for the word at the caret."""
        shell, grid = self._shell, self._shell.grid
        box = grid.source if grid.window().focusWidget() is grid.source else grid.target
        if not box.selected_text:
            cursor = box.textCursor()
            cursor.select(cursor.SelectionType.WordUnderCursor)
            box.setTextCursor(cursor)
        query, menu = normalise_query(box.selected_text.plain), QMenu(box)
        menu.addAction(to_menu_text(f"Send {quote_excerpt(query, 40)} to")).setEnabled(False)
        for site in load_settings(shell.context.store, WebLookupSettings).sites:
            look_up = partial(self._look_up_query, site, query, box.language)
            menu.addAction(to_menu_text(site.name), partial(shell.notifier.run_guarded, look_up))
        menu.addSeparator()
        menu.addAction(shell.menus.actions[Action.WEB_LOOKUP_SITES])
        show_menu_at_caret(box, menu)

    def _look_up_query(self, site: LookupSite, query: str, language: str) -> None:
        session = self._shell.context.session
        if segment := session.current:
            if not open_url(build_lookup_url(site, query, language, segment.languages)):
                raise CaesuraError("No web browser could be opened.")
            session.record_event(EventKind.LOOKUP, inserted=TaggedText.of(query), detail={"tool": "web"})

    def _open_settings(self) -> None:
        store = self._shell.context.store
        editor = RowsEditor("Sites", ["Name", "Address"], load_settings(store, WebLookupSettings).sites)
        header = editor.table.horizontalHeader()
        header.setSectionResizeMode(0, header.ResizeMode.ResizeToContents)

        def save_sites() -> None:
            save_settings(store, WebLookupSettings(parse_sites(map(str.strip, row) for row in editor.get_rows())))

        widgets = [editor, make_label(_HELP, muted=True, wrap=True)]
        dialog = Dialog(self._shell, "Web look-up sites", widgets, save_sites, "Save")
        dialog.resize(760, 380)
        dialog.open()
