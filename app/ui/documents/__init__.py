"""Import, export and new-version dialogs."""
