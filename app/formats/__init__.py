"""Reading and writing files as passages: one module per format or dialect."""
