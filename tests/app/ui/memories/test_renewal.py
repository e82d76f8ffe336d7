from tests.projects import make_project
from tm.search import indexing
from tm.store.projects import get_project


def test_stale_index_is_rebuilt_with_progress_message(window, store, tmp_path, wait_until, monkeypatch):
    monkeypatch.setattr(indexing, "INDEX_VERSION", "an earlier stemmer")
    make_project(store, tmp_path, "Open the file", memory=[("Open the file", "Datei öffnen")])
    messages = []
    window.statusBar().messageChanged.connect(messages.append)
    with store.begin_read() as connection:
        window.context.open_project(get_project(connection, "Job"))
    wait_until(lambda: str(window.context.session.current.target) == "Datei öffnen")
    assert any(message.startswith("Renewing a memory's index") for message in messages)
