"""Updating a document to a new source version."""
