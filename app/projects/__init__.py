"""Project lifecycle, preferences and store integrity."""
