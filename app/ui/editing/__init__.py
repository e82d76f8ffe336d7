"""The grid, and the text boxes in its current row."""
