"""Match score, index, concordance and term recognition."""
