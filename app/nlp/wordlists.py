"""Loading the word lists and explanations of the source checks from resource files."""

import tomllib
from functools import cache
from typing import Any

from resources import ROOT


@cache
def load_word_list(name: str) -> frozenset[str]:
    return frozenset(load_source_resource("english")[name].split())


@cache
def load_source_resource(name: str) -> dict[str, Any]:
    return tomllib.loads((ROOT / "source" / f"{name}.toml").read_text(encoding="utf-8"))
