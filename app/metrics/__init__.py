"""Edit metrics that score a hypothesis (the prefill) against a reference."""
