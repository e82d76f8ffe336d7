"""Fuzzy match repair: patching the words in which a match differs from the segment."""
