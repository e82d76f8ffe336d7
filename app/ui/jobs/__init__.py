"""Job management: a project's file list, and client templates."""
