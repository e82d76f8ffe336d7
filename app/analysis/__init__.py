"""Word counts by match band, and their reports."""
