"""Effort measures derived from the log."""
