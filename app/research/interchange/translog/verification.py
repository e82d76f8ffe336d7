"""Reading a written Translog-II file back, in one pass and without holding its tree."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path

from lxml import etree

from app.research.interchange.jsonl import text_to_json
from app.research.interchange.options import ReplayError
from app.research.interchange.translog.buffer import TextBuffer
from app.research.interchange.translog.extensions import replay_native_changes
from app.research.interchange.translog.reader import replay_keys
from app.research.sessions.model import LogSession
from tm.exchange.xml import PARSER_OPTIONS, Element, get_local_name
from tm.text.tagged import TaggedText

_CHUNK_BYTES = 1 << 16
# Removing the markup between two `CharPos` values leaves one element for both. A file has three per character.
_BETWEEN_CHARACTERS = re.compile(rb'" />\n<CharPos Cursor="[0-9]++" Value="')


def verify_export(path: Path, session: LogSession) -> None:
    """Replay the file at `path` as Caesura will, and as Translog-II would. Raise ReplayError if either differs."""
    texts: dict[str, str] = {}
    replayed: list[TaggedText] = []
    initial, buffer = "", TextBuffer("")
    for parent, items in groupby(_stream_elements(path), itemgetter(0)):
        batches = (batch for _, batch in items)
        if parent == "Project":
            initial = "".join(e.findtext(".//TargetTextUTF8", "") for batch in batches for e in batch)
            buffer = TextBuffer(initial)
        elif parent == "Events":
            replayed = replay_native_changes(_apply_keys(batches, buffer))
        elif parent in ("TargetTextChar", "FinalTextChar"):
            texts[parent] = "".join([e.get("Value", "") for batch in batches for e in batch])
    expected = [line.final for line in session.lines.values()]
    is_equal = list(map(text_to_json, replayed)) == list(map(text_to_json, expected))
    if not is_equal or (initial, str(buffer)) != (texts.get("TargetTextChar", ""), texts.get("FinalTextChar", "")):
        raise ReplayError(path.name)


def _apply_keys(batches: Iterable[list[Element]], buffer: TextBuffer) -> Iterator[Element]:
    """Yield the elements of `batches`, after replaying them on `buffer`."""
    for batch in batches:
        deque(replay_keys(batch, buffer), maxlen=0)
        yield from batch
        batch.clear()  # lxml frees an element faster if nothing refers to it.


def _stream_elements(path: Path) -> Iterator[tuple[str, list[Element]]]:
    """Yield the root's grandchildren in batches, each with its parent's name."""
    parser = etree.XMLPullParser(["start"], tag="LogFile", huge_tree=True, **PARSER_OPTIONS)
    root = None
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            parser.feed(_BETWEEN_CHARACTERS.sub(b"", chunk))
            root = next(parser.read_events())[1] if root is None else root
            for parent in root:
                # The last element parsed so far may be incomplete.
                complete_count = max(len(parent) - (parent.getnext() is None), 0)
                yield get_local_name(parent), list(islice(parent, complete_count))
                del parent[:complete_count]
            del root[:-1]
    for parent in parser.close():
        yield get_local_name(parent), list(parent)
