"""Files that carry a project's segments to another person and back."""
