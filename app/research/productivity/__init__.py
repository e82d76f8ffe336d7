"""Productivity by condition: estimates, plots and the report."""
