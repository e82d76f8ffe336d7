import sqlite3
from contextlib import closing

import pytest

from app.memories.tmx_io import import_tmx
from tests.tm.search.memories import EN_DE, make_memory, make_unit, parse_text
from tm.errors import CancelledError, StoreError
from tm.exchange.tmx_writer import write_tmx
from tm.search import indexing
from tm.search.concordance import Concordance
from tm.search.integrity import find_index_errors
from tm.search.matcher import Matcher
from tm.store import chunks, units
from tm.store.memories import delete_memory
from tm.store.staging import open_staging
from tm.store.unit_erasure import erase_units

SECRET_UNIT = make_unit("The zanzibarite merger", "Die Quokkafusion", client="Xylocarp")


def list_chunk_sizes(store, attachment):
    with store.begin_read() as connection:
        all_chunks = chunks.list_chunks(connection, attachment.memory.id)
    return [(chunk.id, chunk.entry_count) for chunk in all_chunks if chunk.language == "en"]


def find_scores(store, attachment, source):
    with Matcher(store, [attachment], EN_DE) as matcher:
        return [match.score for match in matcher.find_matches(parse_text(source))]


def import_units(store, attachment, path, new_units):
    write_tmx(path, new_units, with_properties=True)
    with open_staging(store) as staging_id:
        import_tmx(store, path, attachment.memory, staging_id)


def find_secret_words(store):
    data = b"".join(path.read_bytes() for path in store.path.parent.glob("*.db*"))
    return [word for word in (b"zanzibarite", b"Quokkafusion", b"Xylocarp") if word in data]


def execute_sql(store, statement):
    with closing(sqlite3.connect(store.path)) as connection, connection:
        connection.execute(statement)


def test_index_is_rebuilt_on_open_only_if_its_version_is_stale(store, monkeypatch):
    attachment = make_memory(store, [make_unit("Open the door")])
    before = list_chunk_sizes(store, attachment)
    assert (find_scores(store, attachment, "Open the door"), list_chunk_sizes(store, attachment)) == ([100], before)
    monkeypatch.setattr(indexing, "INDEX_VERSION", "a later stemmer")
    assert find_scores(store, attachment, "Open the door") == [100]
    assert [entries for key, entries in list_chunk_sizes(store, attachment) if key != before[0][0]] == [1]


def test_many_changes_are_compacted_into_a_chunk(store):
    attachment = make_memory(store, [make_unit(f"Step w{n} is done") for n in range(1001)], indexed=False)
    assert find_scores(store, attachment, "Step w7 is done")[:2] == [100, 75]
    with store.begin_read() as connection:
        assert chunks.list_changes(connection, attachment.memory.id)[1] == []
    assert [entries for _, entries in list_chunk_sizes(store, attachment)] == [1001]


def test_compaction_merges_only_small_chunks(store, tmp_path):
    attachment = make_memory(store, [make_unit(f"Large w{n}") for n in range(100)])
    (large_chunk,) = list_chunk_sizes(store, attachment)
    for n in range(5):
        import_units(store, attachment, tmp_path / f"small{n}.tmx", [make_unit(f"Small file w{n}")])
    indexing.compact_index(store)
    assert [entries for _, entries in list_chunk_sizes(store, attachment)] == [100, 5]
    assert large_chunk in list_chunk_sizes(store, attachment)


def test_chunks_are_split_at_the_size_limit(store, monkeypatch):
    monkeypatch.setattr(indexing, "UNIT_BATCH_SIZE", 10)
    monkeypatch.setattr(indexing, "_MAX_CHUNK_ENTRIES", 20)
    attachment = make_memory(store, [make_unit(f"Step w{n} is done") for n in range(45)])
    assert [entries for _, entries in list_chunk_sizes(store, attachment)] == [20, 20, 5]
    assert find_scores(store, attachment, "Step w44 is done")[0] == 100


def test_words_stay_searchable_when_the_lexicon_is_trimmed(store, monkeypatch):
    monkeypatch.setattr(indexing, "UNIT_BATCH_SIZE", 10)
    monkeypatch.setattr(indexing, "_MAX_ATOMS", 5)
    attachment = make_memory(store, [make_unit(f"Step word{n}") for n in range(45)])
    with Concordance(store, [attachment], EN_DE) as concordance:
        assert len(concordance.search("word*")) == 45
    assert find_index_errors(store) == []


def test_cancelled_rebuild_leaves_the_index_unchanged(store):
    def cancel(done, total):
        raise CancelledError

    attachment = make_memory(store, [make_unit("Open")])
    before = list_chunk_sizes(store, attachment)
    with pytest.raises(CancelledError):
        indexing.rebuild_index(store, attachment.memory.id, cancel)
    assert list_chunk_sizes(store, attachment) == before


@pytest.mark.parametrize("scope", ["unit", "edited unit", "import", "merged import", "memory"])
def test_erasure_removes_the_text_from_the_database_files(store, tmp_path, scope):
    attachment = make_memory(store, [make_unit(f"Harmless w{n}") for n in range(9)])
    import_units(store, attachment, tmp_path / "secret.tmx", [SECRET_UNIT])
    if scope != "import":
        indexing.rebuild_index(store, attachment.memory.id)
    with store.begin_write() as connection:
        (tmx_import,) = units.list_imports(connection, attachment.memory.id)
        ids = units.list_unit_ids(connection, attachment.memory.id, tmx_import.id)
        if scope == "edited unit":
            units.update_unit(connection, make_unit("Redacted", id=ids[0]))
    assert len(find_secret_words(store)) == 3
    if scope == "memory":
        delete_memory(store, attachment.memory)
    elif scope.endswith("import"):
        indexing.undo_import(store, tmx_import.id)
    else:
        erase_units(store, ids)
    assert find_secret_words(store) == []
    assert sum(entries for _, entries in list_chunk_sizes(store, attachment)) == (0 if scope == "memory" else 9)
    assert store.find_integrity_errors() == find_index_errors(store) == []


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("UPDATE chunk_pieces SET data = zeroblob(length(data)) WHERE array = 'levels'", "damaged"),
        ("DELETE FROM chunk_pieces WHERE array = 'postings'", "damaged"),
        ("UPDATE units SET target = 'Anders' WHERE id = 1", "lacks 1 of its units"),
        ("UPDATE chunks SET retired = 1 WHERE language = 'en'", "lacks 2 of its units"),
    ],
)
def test_index_corruption_is_detected_and_repaired_by_a_rebuild(store, statement, expected):
    attachment = make_memory(store, [make_unit("Open 3 doors."), make_unit("{1}")])
    assert find_index_errors(store) == []
    execute_sql(store, statement)
    (error,) = find_index_errors(store)
    assert expected in error
    indexing.rebuild_index(store, attachment.memory.id)
    assert find_index_errors(store) == []


def test_searching_a_corrupt_index_raises_store_error(store):
    attachment = make_memory(store, [make_unit("Open")])
    execute_sql(store, "DELETE FROM chunk_pieces WHERE array = 'postings'")
    with pytest.raises(StoreError, match="index is damaged"):
        find_scores(store, attachment, "Open")
