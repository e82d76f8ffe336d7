"""Small memories for tests."""

from tm.records.memory import Attachment, Unit, UnitVariant
from tm.search.indexing import rebuild_index
from tm.store.memories import create_memory
from tm.store.units import add_unit
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

EN_DE = LanguagePair("en", "de")
parse_text = TaggedText.parse


def make_unit(source, target="Ziel", languages=("en", "de"), **fields):
    return Unit(tuple(map(UnitVariant, languages, (parse_text(source), parse_text(target)), strict=False)), **fields)


def make_memory(store, units, name="main", indexed=True, **options):
    """Create a memory and return its attachment. Unless `indexed`, no chunk is built."""
    with store.begin_write() as connection:
        memory = create_memory(connection, name)
        for unit in units:
            add_unit(connection, memory.id, unit)
    if indexed:
        rebuild_index(store, memory.id)
    return Attachment(memory, **options)
