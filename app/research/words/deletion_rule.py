"""The choice of how deleted text is attributed. The window imports this module without loading the word model."""

from enum import StrEnum


class DeletionRule(StrEnum):
    TPRDB = "tprdb"  # As in the published tables, where a typo at the end of the text counts for the next word.
    IN_PLACE = "in-place"  # Deleted text counts for the word that was typed at its offset.
