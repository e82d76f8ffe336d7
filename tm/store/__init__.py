"""The schema, its migrations, and one module of queries per kind of record."""
