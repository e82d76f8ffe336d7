import pytest

from app.editing import segment_cache
from app.editing.segment_cache import SegmentCache
from tests.projects import make_project

SOURCES = ['Öffne "{1>a\\b<1}"', "Other", "Open", "{1}", 'Öffne "{2>a\\b<2}"', "Open", 'Öffne "a\\b"{1}', "{1}", "Last"]


@pytest.mark.parametrize(("index", "expected_numbers"), [(0, [1, 5]), (2, [3, 6]), (3, [4, 8]), (1, [2])])
def test_repetitions_are_found_without_loading_all_segments(store, tmp_path, monkeypatch, index, expected_numbers):
    monkeypatch.setattr(segment_cache, "_PAGE_SIZE", 1)
    make_project(store, tmp_path, *SOURCES, name="Other")
    cache = SegmentCache(store, make_project(store, tmp_path, *SOURCES).id)
    assert sorted(map(cache.get_number, cache.get_repetition_ids(cache.get_at(index)))) == expected_numbers
    assert not cache.is_fully_loaded
