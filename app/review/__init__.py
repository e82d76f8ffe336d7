"""Human review: typologies, error scores, specifications and guidelines."""
