import importlib
import threading
from types import SimpleNamespace

import pytest

from app.ui.core import preloading
from app.ui.core.actions import Action, Menu
from app.ui.core.palette import CommandPalette


@pytest.mark.skipif(not preloading._CAN_IMPORT_IN_THREAD, reason="preloading needs Python 3.15.1")
def test_a_menu_toolbar_button_or_palette_row_imports_its_features_once_and_not_on_the_gui_thread(
    window, qtbot, monkeypatch
):
    names, threads = [], set()

    def record_import(name):
        if name not in preloading.EDITING_MODULES:
            threads.add(threading.current_thread())
        module = importlib.import_module(name)
        names.append(name)
        return module

    monkeypatch.setattr(preloading, "importlib", SimpleNamespace(import_module=record_import))
    for _ in range(2):
        window.menus.get_menu(Menu.RESEARCH).aboutToShow.emit()
    window.menus.actions[Action.ANALYSE].hover()
    window.menus.get_menu(Menu.FILE).aboutToShow.emit()
    CommandPalette(window).search_field.setText("manual")
    qtbot.waitUntil(lambda: "app.ui.help.manual" in names, timeout=60_000)
    assert names.count("app.ui.research.word_links.editor") == 1
    assert {"app.ui.analysis.dialog", "app.ui.review.marking", "app.ui.handoff.dialog"} <= set(names)
    assert threading.main_thread() not in threads


def test_the_editing_modules_are_imported_one_per_event_loop_pass(window, qtbot, monkeypatch):
    names = []
    monkeypatch.setattr(preloading, "EDITING_MODULES", ("first", "second"))
    monkeypatch.setattr(preloading, "importlib", SimpleNamespace(import_module=names.append))
    timer = preloading.EditingPreloader(window)._timer
    timer.timeout.emit()
    assert names == ["first"]
    qtbot.waitUntil(lambda: "second" in names)
