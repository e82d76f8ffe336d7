"""Background execution: worker processes and the idle queue."""
