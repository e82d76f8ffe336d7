"""The stored record types."""
