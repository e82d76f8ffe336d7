"""The SQLite store, its records, searches and exchange formats."""
