"""Translog-II XML."""
