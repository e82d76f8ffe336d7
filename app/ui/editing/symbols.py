"""The menu of symbols, dashes, spaces and direction marks."""

import unicodedata
from functools import partial

from PySide6.QtWidgets import QMenu

from app.editing import commands
from app.ui.core.shell import Shell
from app.ui.editing.quotation_marks import get_quotation_marks
from tm.records.event import ChangeCause
from tm.text.tagged import TaggedText
lazy from app.ui.editing.caret_menu import show_menu_at_caret

_DASHES = "–—\u2011−\xad…"
_SUBMENUS = {
    "&Spaces and joiners": "\xa0\u202f\u2009\u200b\u2060\u200c\u200d",
    "&Direction marks": "\u200e\u200f\u061c\u2066\u2067\u2068\u2069\u202a\u202b\u202c",
    "S&ymbols": "©®™°§¶•·×÷±≤≥‰′″€£¥",
}


def open_symbol_menu(shell: Shell) -> None:
    language = shell.context.session.editable_segment.languages.target
    quotes = "".join(
        dict.fromkeys([*get_quotation_marks(language), *get_quotation_marks(language, True), "’", '"', "'"])
    )
    menu = QMenu(shell.grid.target)
    _add_symbols(shell, menu, _DASHES)
    menu.addSeparator()
    for title, symbols in {"&Quotation marks": quotes, **_SUBMENUS}.items():
        _add_symbols(shell, menu.addMenu(title), symbols)
    show_menu_at_caret(shell.grid.target, menu)


def _add_symbols(shell: Shell, menu: QMenu, symbols: str) -> None:
    for symbol in symbols:
        # The text after the tab is shown in the shortcut column. An invisible character shows its code point.
        sample = symbol if symbol.isprintable() else f"U+{ord(symbol):04X}"
        insert = partial(shell.notifier.run_guarded, partial(_insert_symbol, shell, symbol))
        menu.addAction(f"{unicodedata.name(symbol).capitalize()}\t{sample}", insert)


def _insert_symbol(shell: Shell, symbol: str) -> None:
    commands.insert_text(shell.context.session, *shell.grid.target.selection, TaggedText.of(symbol), ChangeCause.TYPING)
    shell.grid.target.setFocus()
