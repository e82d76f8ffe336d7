"""The store's generation: a token that each restore renews, so that open windows can detect it."""

from tm.store.database import Connection, get_raw_connection


def get_generation(connection: Connection) -> str:
    """Return the token of the latest epoch, or "" if the file has no epochs (format 1)."""
    database = get_raw_connection(connection)
    if not database.execute("SELECT 1 FROM sqlite_master WHERE name = 'epochs'").fetchall():
        return ""
    ((token,),) = database.execute("SELECT token FROM epochs ORDER BY id DESC LIMIT 1")
    return str(token)
