"""Import and export of memories and terms as TMX, TBX and tables."""
