"""The application: GUI, command line and the logic that both share."""
