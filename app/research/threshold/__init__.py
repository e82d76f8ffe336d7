"""Estimating a translator's own MT threshold."""
