"""Facts about languages that no suitable library has. packaging/extract_language_data.py extracts them."""

import json
from functools import cache
from typing import Any

from resources import ROOT


@cache
def load_language_data(name: str) -> dict[str, Any]:
    """Return the content of `resources/languages/{name}.json`, whose "sources" key names its origin."""
    data: dict[str, Any] = json.loads((ROOT / "languages" / f"{name}.json").read_bytes())
    return data
