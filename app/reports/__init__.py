"""Report tables and HTML pages."""
