"""Machine translation for a project: engines, cache and configuration."""
