"""Pluralised counts for messages."""


def format_count(count: int, singular: str, plural: str = "") -> str:
    """Return `count` with its noun, such as "1 entry" or "2,000 entries"."""
    regular = f"{singular[:-1]}ies" if singular.endswith("ry") else f"{singular}s"
    return f"{count:,} {singular if count == 1 else plural or regular}"
