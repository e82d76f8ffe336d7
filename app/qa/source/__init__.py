"""Source text checks for translatability."""
