"""The suggestions pane and its controller."""
