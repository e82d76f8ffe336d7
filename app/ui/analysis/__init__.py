"""The analysis dialog."""
