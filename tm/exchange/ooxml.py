"""What the readers of Office Open XML documents and of term workbooks share: relationships, addresses and escapes."""

import posixpath
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import lru_cache, reduce
from urllib.parse import unquote

from tm.errors import InputError
from tm.exchange.xml import Element, get_local_name

_ESCAPE = re.compile("_x((?![dD][89a-fA-F])[0-9a-fA-F]{4})_")


class PartIndex(ABC):
    """The parts of a package, and the relationships between them."""

    def __init__(self, member_names: Iterable[str]) -> None:
        # Part names are case-insensitive.
        self._members = {name.lower().replace("\\", "/"): name for name in member_names}

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._members

    @abstractmethod
    def get_root(self, name: str) -> Element:
        """Return the root of part `name`."""

    def resolve_name(self, name: str) -> str:
        return self._members.get(name.lower(), name)

    def find_main_part(self, root_name: str, kind: str) -> str:
        """Return the name of the main document part, whose root element is `root_name`."""
        for name in self.find_related("", "officeDocument").values():
            if get_local_name(self.get_root(name)) == root_name:
                return name
        raise InputError(f"it is not {kind}")

    def find_related(self, name: str, *kinds: str) -> dict[str, str]:
        """Return the parts of type `kinds` that part `name` references, by relationship id."""
        directory = posixpath.dirname(name)
        targets = {}
        for link in self._list_relationships(name):
            if link.get("Type", "").rpartition("/")[2] in kinds:
                path = posixpath.join("/", directory, unquote(link.get("Target", "")).replace("\\", "/"))
                if (target := posixpath.normpath(path).lstrip("/")) in self:
                    targets[link.get("Id", "")] = target
        return targets

    def get_link_targets(self, name: str) -> dict[str, str]:
        """Return the relationship targets of part `name`, by relationship id."""
        return {link.get("Id", ""): link.get("Target", "") for link in self._list_relationships(name)}

    def _list_relationships(self, name: str) -> list[Element]:
        directory, base = posixpath.split(name)
        rels_path = posixpath.join(directory, "_rels", f"{base}.rels")
        return list(self.get_root(rels_path).iter("{*}Relationship")) if rels_path in self else []


def get_relationship_id(element: Element) -> str:
    """Return the relationship id that `element` references, or an empty string."""
    return next((v for k, v in element.items() if k.endswith("relationships}id")), "")


@lru_cache(16_384)
def parse_column(letters: str) -> int:
    return reduce(lambda number, letter: number * 26 + ord(letter) - ord("A") + 1, letters.upper(), 0)


def parse_index(text: str | None) -> int:
    """Return a row, column or style number, or 0 if `text` is not one."""
    return int(text[:7]) if text and text.isdecimal() else 0


def unescape_text(text: str) -> str:
    if "_x" in text:
        text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    return text.replace("\r\n", "\n")


def escape_text(text: str) -> str:
    return re.sub("_(?=x[0-9a-fA-F]{4}_)", "_x005F_", text) if "_x" in text else text
