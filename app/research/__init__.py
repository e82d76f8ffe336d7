"""Measures, tables, reports and log exchange."""
