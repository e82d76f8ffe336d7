"""Post-editing studies: from a definition to packages, and from returned files to a table."""
