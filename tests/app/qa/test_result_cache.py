"""A rerun of the project checks gives the findings of a full run, and checks only what changed."""

import pytest

from app.editing.commands import set_locked, set_status, set_target
from app.editing.session import EditSession
from app.projects.lifecycle import OwnedResources, delete_project
from app.qa import registry, result_cache
from app.qa.dictionaries import get_dictionary_directory
from app.qa.registry import CheckSettings
from app.qa.runner import Checker, ProjectChecker, check_project
from app.terminology.term_bases import add_term
from tests.app.qa.projects import EN_DE, WORDS, make_project, make_segment, write_dictionary
from tm.errors import StoreError
from tm.records.event import ChangeCause
from tm.records.segment import Status
from tm.store.projects import get_project
from tm.store.quality import add_words
from tm.store.settings import save_settings
from tm.text.tagged import TaggedText


@pytest.fixture
def session(store):
    write_dictionary(get_dictionary_directory(store))
    pairs = ("File", "Datei"), ("File", "Datei"), ("Window 25", "Fenster 26"), ("Job", "Arbiet"), ("Name", "")
    make_project(store, *(make_segment(*pair) for pair in pairs))
    with store.begin_read() as connection:
        project = get_project(connection, "Job")
    session = EditSession(store, project)
    session.enter_segment(session.cache.order[0])
    yield session
    session.close()


@pytest.fixture
def executed_checks(monkeypatch):
    """The (target, check name) of each cacheable check that the cache has run."""
    calls = []

    def record_checks(checks, pairs):
        calls.extend((pair.target, check.name) for pair in pairs for check in checks if check.is_cacheable)
        return registry.run_checks(checks, pairs)

    monkeypatch.setattr(result_cache, "run_checks", record_checks)
    return calls


def edit_target(session, target="Akte 3"):
    set_target(session, TaggedText.parse(target), ChangeCause.TYPING)


def add_personal_word(session):
    with session.store.begin_write() as connection:
        add_words(connection, "de", ["Arbiet"])


def disable_check(session):
    with session.store.begin_write() as connection:
        save_settings(connection, CheckSettings(switched_off=("tags", "numbers")), session.project.id)


CHANGES = {
    "target": edit_target,
    "tag": lambda session: edit_target(session, "Datei{1}"),
    "lock": lambda session: set_locked(session, session.cache.order, True),
    "term": lambda session: add_term(session.store, session.project.id, EN_DE, "File", "Akte"),
    "personal word": add_personal_word,
    "dictionary": lambda session: write_dictionary(get_dictionary_directory(session.store), words=WORDS[8:]),
    "settings": disable_check,
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("is_new_process", [False, True])
def test_rerun_after_change_equals_uncached_run(session, store, change, is_new_process):
    checker = ProjectChecker(store, session.project.id)
    initial_findings = checker.list_findings()
    CHANGES[change](session)
    session.save()
    findings = check_project(store, session.project.id) if is_new_process else checker.list_findings()
    assert findings == Checker(store, session.project.id).check_all() != initial_findings


def test_report_reuses_checked_changes_and_includes_later_ones(session, store, executed_checks):
    checker = ProjectChecker(store, session.project.id)
    checker.list_findings()
    executed_checks.clear()
    edit_target(session)
    session.save()
    checker.check_changes()
    assert {target for target, _ in executed_checks} == {"Akte 3"}
    executed_checks.clear()
    session.enter_segment(session.cache.order[2])
    edit_target(session, "Fenster 27")
    session.save()
    assert checker.list_findings() == Checker(store, session.project.id).check_all()
    assert {target for target, _ in executed_checks} == {"Fenster 27"}


def test_rerun_checks_only_changed_target_and_nothing_after_undo(session, store, executed_checks):
    checker = ProjectChecker(store, session.project.id)
    initial_findings = checker.list_findings()
    executed_checks.clear()
    edit_target(session)
    set_status(session, session.cache.order[2:3], Status.DRAFT)
    session.save()
    assert "inconsistent" in {f.check for f in checker.list_findings() if f.segment_id == session.cache.order[1]}
    assert {target for target, _ in executed_checks} == {"Akte 3"}
    executed_checks.clear()
    session.undo()
    session.undo()
    session.save()
    assert (checker.list_findings(), executed_checks) == (initial_findings, [])


def test_new_process_runs_only_the_checks_that_failed(session, store, executed_checks):
    initial_findings = check_project(store, session.project.id)
    executed_checks.clear()
    assert check_project(store, session.project.id) == initial_findings
    assert executed_checks == [("Fenster 26", "numbers"), ("Arbiet", "spelling")]


def test_digests_are_integers_and_are_deleted_with_their_project(store):
    def list_rows():
        with store.begin_read() as connection:
            return connection.exec_driver_sql("SELECT * FROM check_digests").all()

    project_id, _ = make_project(store, make_segment("Window 25", "Fenster 26"))
    check_project(store, project_id)
    assert [list(map(type, row)) for row in list_rows()] == [[int] * 3]
    delete_project(store, project_id, OwnedResources())
    assert list_rows() == []


def test_findings_are_returned_if_digests_cannot_be_written(session, store, monkeypatch):
    def raise_store_error():
        raise StoreError("The store is read-only.")

    session.save()
    with monkeypatch.context() as patch:
        patch.setattr(store, "begin_write", raise_store_error)
        assert check_project(store, session.project.id) == Checker(store, session.project.id).check_all() != []
