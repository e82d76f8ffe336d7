"""Sentence splitting and part-of-speech tagging."""
