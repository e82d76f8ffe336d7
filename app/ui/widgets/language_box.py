"""The language selector and display names of languages."""

import re
from functools import cache

from PySide6.QtCore import QLocale, Qt
from PySide6.QtWidgets import QComboBox, QCompleter

from tm.errors import CaesuraError
from tm.text.languages import get_primary_language, normalise_tag

_TAG = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{1,8})*")


def format_language(tag: str) -> str:
    """Return a name such as "German (de-CH)", or `tag` alone if Qt does not know it."""
    language = QLocale.codeToLanguage(get_primary_language(tag))
    is_known = language not in (QLocale.Language.AnyLanguage, QLocale.Language.C)
    return f"{QLocale.languageToString(language)} ({tag})" if is_known else tag


@cache
def _list_language_names() -> list[str]:
    codes = {QLocale.languageToCode(language, QLocale.LanguageCodeType.ISO639Part1) for language in QLocale.Language}
    regional_tags = "de-AT de-CH en-GB en-US es-419 fr-CA pt-BR pt-PT sr-Cyrl sr-Latn zh-Hans zh-Hant"
    return sorted(format_language(tag) for tag in (codes - {"", "C"}) | set(regional_tags.split()))


class LanguageBox(QComboBox):
    """Accepts a language name or any tag. Empty means the language declared in the file."""

    def __init__(self, tag: str = "") -> None:
        super().__init__(editable=True)
        self.addItems(_list_language_names())
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setCurrentIndex(-1)
        self.setEditText(tag and format_language(tag))
        if (completer := self.completer()) and (line_edit := self.lineEdit()):
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
            completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
            line_edit.setPlaceholderText("As in the file")

    def prompt_for_language(self) -> None:
        if line_edit := self.lineEdit():
            line_edit.setPlaceholderText("Type a name or tag, such as German or pt-BR")
        self.setFocus()

    def get_tag(self) -> str:
        text = self.currentText().strip()
        matches = [name for name in _list_language_names() if name.casefold().startswith(f"{text.casefold()} (")]
        tag = (min(matches, key=len) if matches else text).rpartition("(")[2].removesuffix(")")
        if tag and not _TAG.fullmatch(tag):
            raise CaesuraError(f"“{text}” is not a language; choose one, or type a tag such as pt-BR.")
        return normalise_tag(tag)
