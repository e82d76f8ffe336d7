"""Matches and MT for a segment, and pretranslation."""
