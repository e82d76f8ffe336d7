"""Inputs of the search benchmarks. Each is built once in a cache directory and then reused."""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from random import Random

from lxml import etree

from tests.benchmarks.baseline import run_caesura
from tm.search.indexing import compact_index
from tm.store.database import Store

MEMORY_NAME = "benchmark"


def add_cache_option(parser):
    parser.add_argument(
        "--cache", type=Path, default=Path(tempfile.gettempdir(), "caesura-search-benchmark"), metavar="DIRECTORY",
        help="where generated files and stores are kept between runs (default: %(default)s)",
    )  # fmt: skip


def get_cached_path(cache_directory, input_path, name, write_file):
    """Return the path of the file `name` derived from `input_path`. If it is missing, call `write_file(path)`."""
    path = cache_directory / f"{input_path.stem}-{input_path.stat().st_size}-{name}"
    if not path.exists():
        cache_directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache_directory) as directory:
            write_file(Path(directory, path.name))
            Path(directory, path.name).rename(path)
    return path


def get_memory_store(cache_directory, tmx):
    """Return the path of a store that has `tmx` as its memory `MEMORY_NAME`, with a current index."""
    path = get_cached_path(
        cache_directory, tmx, "store.db", lambda path: run_caesura("--db", path, "import", tmx, "--memory", MEMORY_NAME)
    )
    with Store(path) as store:
        compact_index(store)
    return path


def create_pool():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def run_in_subprocess(function, *args):
    with create_pool() as pool:
        return pool.submit(function, *args).result()


def get_peak_megabytes():
    """Linux only. `getrusage` would count the parent's memory at the time of the spawn."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) // 1024


def write_first_units(tmx, unit_count, path, with_properties=False):
    """Write the first `unit_count` units of `tmx` to `path`."""
    rng = Random(1)
    with path.open("wb") as out:
        out.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<tmx version="1.4">')
        previous_texts = ["", ""]
        for index, (_, element) in enumerate(islice(etree.iterparse(tmx, tag=("header", "tu")), unit_count + 1)):
            element.tail = "\n"
            if index and with_properties:
                texts = [seg.text or "" for seg in element.iter("seg")]
                _add_properties(element, previous_texts, rng)
                previous_texts = texts
            out.write(etree.tostring(element, encoding="utf-8") + (b"" if index else b"<body>"))
            element.clear()
        out.write(b"</body></tmx>")


def _add_properties(tu, previous_texts, rng):
    """Format `tu` like a Trados export: indented, with six attributes and seven properties that vary per unit."""
    for name in ("creationdate", "changedate", "lastusagedate"):
        tu.set(name, f"{datetime.fromtimestamp(rng.randrange(1_400_000_000, 1_700_000_000), UTC):%Y%m%dT%H%M%SZ}")
    tu.set("changeid", f"translator{rng.randrange(20)}")
    tu.set("usagecount", str(rng.randrange(9)))
    properties = {
        "x-LastUsedBy": f"translator{rng.randrange(20)}",
        "x-Context": f"{rng.getrandbits(63)}, {rng.getrandbits(63)}",
        "x-ContextContent": "{} |  | {} | ".format(*previous_texts),
        "x-Origin": "TM",
        "x-ConfirmationLevel": rng.choice(["Translated", "ApprovedTranslation"]),
        "x-StructureContext:MultipleString": rng.choice(["x-tm-heading", "x-tm-listitem", "sdl:paragraph"]),
        "x-Client:SingleString": tu.get("creationid", "none"),
    }
    for index, (name, text) in enumerate(properties.items()):
        tu.insert(index, etree.Element("prop", type=name))
        tu[index].text = text
    etree.indent(tu, level=2)
