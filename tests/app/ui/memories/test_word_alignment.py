from app.alignment.projects import AlignmentTrainer
from tests.app.alignment.corpora import PAIRS
from tests.memories import add_memory_units


def test_large_memory_is_aligned_in_the_background(window, open_project, store, wait_until):
    open_project("Open the door.")
    session = window.context.session
    add_memory_units(store, "P", *PAIRS * 11)
    trainer = AlignmentTrainer(store, session.project.id)
    assert trainer.has_work(session.current.languages)
    window.context.resources_changed.emit()
    wait_until(lambda: not trainer.has_work(session.current.languages))
