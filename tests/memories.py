"""Small memories and projects for the tests of analysis and maintenance."""

from xml.sax.saxutils import escape

from tm.records.memory import Unit, UnitVariant
from tm.store import memories, units
from tm.text.tagged import TaggedText


def make_unit(source, target, languages="en de", *other_texts, **fields):
    texts = map(TaggedText.parse, (source, target, *other_texts))
    return Unit(tuple(map(UnitVariant, languages.split(), texts, strict=False)), **fields)


def add_memory_units(store, name, *entries):
    """Add units or (source, target) pairs to memory `name`, created if missing; return the ids."""
    with store.begin_write() as connection:
        memory = memories.find_memory(connection, name) or memories.create_memory(connection, name)
        new_units = (entry if isinstance(entry, Unit) else make_unit(*entry) for entry in entries)
        return [units.add_unit(connection, memory.id, new_unit) for new_unit in new_units]


def write_tmx(path, *pairs):
    """Write a TMX file and return `path`. Each text in `pairs` is TMX markup."""
    body = "".join(
        f'<tu><tuv xml:lang="en"><seg>{source}</seg></tuv><tuv xml:lang="de"><seg>{target}</seg></tuv></tu>'
        for source, target in pairs
    )
    path.write_text(f'<tmx version="1.4"><header srclang="en"/><body>{body}</body></tmx>', "utf-8")
    return path


def write_xliff(path, *sources, target_language="de"):
    """Write an XLIFF file and return `path`. Each source is plain text or a whole `trans-unit`."""
    body = "".join(
        source
        if source.startswith("<trans-unit")
        else f'<trans-unit id="u{number}"><source>{escape(source)}</source></trans-unit>'
        for number, source in enumerate(sources)
    )
    sdl_namespace = 'xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0"' * (path.suffix == ".sdlxliff")
    path.write_text(
        f'<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2" {sdl_namespace}>'
        '<file original="a" '
        f'source-language="en" target-language="{target_language}" datatype="plaintext">'
        f"<body>{body}</body></file></xliff>",
        "utf-8",
    )
    return path
