"""Finding the links from a project's files to the headings of its Markdown files."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from urllib.parse import unquote

from app.formats.registry import get_format
from app.formats.textfile import TextFile
from tm.records.project import Document
from tm.store.database import Connection
from tm.store.projects import load_original

MARKDOWN = "markdown"

_INDEX_NAMES = ("index", "_index", "readme")  # A site serves these files under the name of their directory.
# The address may end with a template tag, as in `{% link guide.md %}#setup`.
_LINK = re.compile(r"""(?<![^\s"'<>()])(?P<address>[^\s"'<>()#]*+)(?<=[\w/}])#(?P<fragment>[^\s"'<>()]++)""")


def find_linked_ids(connection: Connection, documents: Sequence[Document]) -> dict[int, set[str]]:
    """Return by document id the fragments of the links in `documents` that may lead to a Markdown document."""
    ids_by_name: defaultdict[str, list[int]] = defaultdict(list)
    for document in documents:
        if document.format == MARKDOWN:
            ids_by_name[_get_page_name(document.name)].append(document.id)
    fragments_by_address: defaultdict[str, set[str]] = defaultdict(set)
    for document in documents:
        if document.format == MARKDOWN or (document.format == "html" and ids_by_name):
            for address, fragment in _iter_links(load_original(connection, document.id), document):
                fragments_by_address[address].add(fragment)
    fragments_by_name: defaultdict[str | None, set[str]] = defaultdict(set)
    for address, fragments in fragments_by_address.items():
        name = _get_page_name(address)
        if name in ids_by_name:
            fragments_by_name[name] |= fragments
        elif not address.lower().endswith(get_format(MARKDOWN).suffixes):  # A slug or template may name any page.
            fragments_by_name[None] |= fragments
    return {
        document_id: fragments
        for name, document_ids in ids_by_name.items()
        if (fragments := fragments_by_name[name] | fragments_by_name[None])
        for document_id in document_ids
    }


def _iter_links(data: bytes, document: Document) -> Iterator[tuple[str, str]]:
    """Yield the address and fragment of each link to another page of the same site."""
    # An HTML file may declare its own encoding, but its addresses are percent-encoded or UTF-8.
    text = (
        TextFile(data, document.read_options.encoding).text
        if document.format == MARKDOWN
        else data.decode(errors="replace")
    )
    for match in _LINK.finditer(text):
        if "//" not in match["address"]:
            yield unquote(match["address"]), unquote(match["fragment"])


def _get_page_name(address: str) -> str:
    """Return the file name in `address` without its suffix. Directories differ between a project and its site."""
    path = PurePosixPath(address.partition("?")[0].casefold())
    return path.parent.name if path.stem in _INDEX_NAMES else path.stem
