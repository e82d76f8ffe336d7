"""Checks on translations."""
