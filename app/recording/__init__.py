"""Recording of events, and their replay."""
