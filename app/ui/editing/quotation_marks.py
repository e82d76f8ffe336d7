"""Each language's quotation marks, from the Unicode CLDR data in Qt."""

from functools import cache

from PySide6.QtCore import QLocale

from app.editing.autocorrect import QuotationMarks


@cache
def get_quotation_marks(language: str, alternate: bool = False) -> QuotationMarks:
    """Return the marks for a quotation, or if `alternate` is true for one inside another."""
    style = QLocale.QuotationStyle.AlternateQuotation if alternate else QLocale.QuotationStyle.StandardQuotation
    opening, _, closing = QLocale(language).quoteString("|", style).partition("|")
    return QuotationMarks(opening, closing)
