"""Termbases, term recognition and term extraction."""
