"""Rules before and after MT: running them, their files, and learning them from corrections."""
