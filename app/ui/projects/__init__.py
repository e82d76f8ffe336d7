"""Project and backup commands."""
