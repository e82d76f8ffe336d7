from dataclasses import replace

import pytest

from tests.tm.search.memories import make_memory, make_unit, parse_text
from tm.errors import CaesuraError
from tm.records.memory import SegmentContext, UnitVariant
from tm.records.segment import Origin
from tm.store import units


def test_unit_round_trips_with_all_fields(store):
    pair = make_unit(
        "{1>Open<1}", "007", context=SegmentContext("", "Next."), origin=Origin.MT, raw_mt=True,
        created=1, created_by="T1", changed=2, changed_by="T2", used=3, used_by="T3", uses=4,
        project="P", file="a.xlf", client="C", subject="S",
    )  # fmt: skip
    full_unit = replace(pair, variants=(*pair.variants, UnitVariant("fr", parse_text("Ouvrir{2}"))))
    memory = make_memory(store, []).memory
    with store.begin_write() as connection:
        unit_id = units.add_unit(connection, memory.id, full_unit)
        assert units.get_unit(connection, unit_id) == replace(full_unit, id=unit_id)


def test_reconfirming_replaces_only_the_unit_of_that_segment_and_memory(store):
    first, second = (make_memory(store, [], name).memory.id for name in "ab")
    with store.begin_write() as connection:
        draft = make_unit("Open", "Offen", created=1, created_by="T1")
        unit_id = units.save_confirmed_unit(connection, first, draft, 1, 10)
        units.save_confirmed_unit(connection, first, draft, 1, 11)
        units.save_confirmed_unit(connection, second, draft, 1, 10)
        units.record_use(connection, unit_id, "T3", 5)
        revision = make_unit("Open", "Öffnen", created=9, created_by="T2")
        assert units.save_confirmed_unit(connection, first, revision, 1, 10) == unit_id
        revised_unit, sibling_unit = units.read_unit_page(connection, first)
        (other_memory_unit,) = units.read_unit_page(connection, second)
    assert revised_unit == replace(
        revision, id=unit_id, created=1, created_by="T1", changed=9, changed_by="T2",
        used=5, used_by="T3", uses=1,
    )  # fmt: skip
    assert sibling_unit.variants == other_memory_unit.variants == draft.variants


def test_pages_and_streams_cover_each_unit_once(store, monkeypatch):
    monkeypatch.setattr(units, "_PAGE_SIZE", 2)
    make_memory(store, [make_unit("elsewhere")], "other", indexed=False)
    memory = make_memory(store, [make_unit(str(n)) for n in range(4)], indexed=False).memory
    assert [row.source for *_, row in units.stream_units(store, memory.id)] == list("0123")
    with store.begin_read() as connection:
        assert [unit.id for unit in units.read_unit_page(connection, memory.id, 2, 2)] == [3, 4]
        assert units.count_units(connection, memory.id) == 4
        assert units.count_units_by_languages(connection, memory.id) == {("en", "de"): 4}


def test_updating_a_deleted_unit_is_rejected(store):
    with pytest.raises(CaesuraError, match="no longer"), store.begin_write() as connection:
        units.update_unit(connection, make_unit("Open", id=7))
