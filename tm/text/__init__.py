"""Tagged text, tokens, word counts and language tags."""
