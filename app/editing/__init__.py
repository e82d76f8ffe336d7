"""The open project: edits, confirmation, undo and filters."""
