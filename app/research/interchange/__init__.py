"""Log files: one module for each format that is read or written."""
