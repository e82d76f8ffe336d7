from app.ui.core.actions import Action
from tests.projects import make_project


def test_filter_shows_no_row_until_the_segments_are_loaded(window, qtbot, store, tmp_path, monkeypatch):
    monkeypatch.setattr("app.editing.segment_cache._PAGE_SIZE", 4)
    monkeypatch.setattr("app.ui.editing.filter_bar._MAX_BLOCKING_LOAD_COUNT", 0)
    window.context.open_project(make_project(store, tmp_path, *(f"Part {number}" for number in range(60))))
    cache = window.context.session.cache
    window.commands.trigger_action(Action.FILTER)
    window.filter.text.setText("PART 5")
    window.filter.apply_filter()
    assert (window.grid.shown_ids, cache.is_fully_loaded) == ([], False)
    qtbot.waitUntil(lambda: window.filter.count_label.text() == "11 of 60")
    assert list(map(cache.get_number, window.grid.shown_ids)) == [6, *range(51, 61)]
