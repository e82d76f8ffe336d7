"""Engine comparison: metrics, their correlation with human judgements, and scorecards."""
