"""Importing and exporting documents."""
