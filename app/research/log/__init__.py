"""The event log as read for research: model, masking and maintenance."""
