from dataclasses import replace

import pytest

from app.editing.commands import set_target
from app.editing.session import EditSession
from app.qa.dictionaries import get_dictionary_directory
from app.qa.registry import CheckSettings
from app.qa.runner import Checker, check_project, set_findings_ignored
from app.terminology.term_bases import add_term
from tests.app.qa.projects import EN_DE, make_project, make_segment, write_dictionary
from tm.errors import CancelledError
from tm.records.event import ChangeCause
from tm.records.segment import Origin, Provenance, Status
from tm.records.term import TermStatus
from tm.store.projects import get_project
from tm.store.quality import add_words
from tm.store.settings import save_settings
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText


@pytest.fixture(autouse=True)
def dictionary(store):
    write_dictionary(get_dictionary_directory(store))


def make_draft(stored_segment, target):
    return replace(stored_segment, target=TaggedText.parse(target), status=Status.DRAFT)


def get_check_names(findings):
    return [finding.check for finding in findings]


def test_draft_is_compared_with_other_segments_but_not_its_stored_version(store):
    project, (first, _, unique_segment) = make_project(
        store, make_segment("File", "Datei"), make_segment("{1>File<1}", "{1>Datei<1}"), make_segment("Job", "Arbeit")
    )
    checker = Checker(store, project)
    (finding,) = checker.check_segment(make_draft(first, "Akte"))
    assert finding.message == "Elsewhere this source is translated as “Datei”."
    assert checker.check_segment(first) == checker.check_segment(make_draft(unique_segment, "Akte")) == []


def test_consistency_check_tracks_edits_and_excludes_raw_mt_and_other_projects(store):
    make_project(store, make_segment("File", "Name"), name="Another client")
    mt_segment = make_segment("File", "Fenster", status=Status.DRAFT, provenance=Provenance(Origin.MT))
    project, (first, second) = make_project(store, make_segment("File", "Datei"), mt_segment)
    checker = Checker(store, project)
    assert checker.check_segment(first) == []
    with store.begin_read() as connection:
        session = EditSession(store, get_project(connection, "Job"))
    session.enter_segment(second.id)
    for target, expected in (("Akte", ["inconsistent"]), ("Datei", [])):
        set_target(session, TaggedText.of(target), ChangeCause.TYPING)
        session.save()
        assert get_check_names(checker.check_segment(first)) == expected
    session.close()


def test_unconfirmed_empty_segment_is_reported_only_by_project_check(store):
    project, (empty_segment,) = make_project(store, make_segment("File"))
    checker = Checker(store, project)
    assert get_check_names(check_project(store, project)) == ["empty"]
    assert checker.check_segment(empty_segment) == []
    assert get_check_names(checker.check_segment(replace(empty_segment, status=Status.TRANSLATED))) == ["empty"]


def test_ignored_finding_stays_ignored_after_edit_but_new_finding_is_reported(store):
    project, (stored_segment,) = make_project(store, make_segment("File 25", "Datei"))
    checker = Checker(store, project)
    findings = checker.check_segment(stored_segment)
    set_findings_ignored(store, findings)
    assert [finding.ignored for finding in check_project(store, project)] == [True]
    assert [f.subject for f in checker.check_segment(make_draft(stored_segment, "Die Datei 26"))] == ["26"]
    set_findings_ignored(store, findings, ignored=False)
    assert checker.check_segment(stored_segment) == findings


def test_settings_select_checks_and_inclusion_of_locked_segments(store):
    project, _ = make_project(store, make_segment("File 25.", "Datei", locked=True))
    assert check_project(store, project) == []
    with store.begin_write() as connection:
        save_settings(connection, CheckSettings(switched_off=("numbers",), locked=True), project)
    assert get_check_names(check_project(store, project)) == ["end-punctuation"]


def test_spell_check_uses_target_language_of_each_segment(store):
    write_dictionary(get_dictionary_directory(store), "fr", "fichier")
    french = LanguagePair("en", "fr-CA")
    project, stored_segments = make_project(
        store,
        make_segment("File", "Datei"),
        make_segment("A file", "Datei", french),
        make_segment("Doc", "fichier", french),
    )
    assert [(f.segment_id, f.check) for f in check_project(store, project)] == [(stored_segments[1].id, "spelling")]


def test_added_words_and_terms_take_effect_immediately(store):
    project, (stored_segment,) = make_project(store, make_segment("Widget, gizmo", "Dingsda, Bumsda"))
    checker = Checker(store, project)
    assert [finding.subject for finding in checker.check_segment(stored_segment)] == ["Dingsda", "Bumsda"]
    with store.begin_write() as connection:
        add_words(connection, "de-AT", ["dingsda"])
    add_term(store, project, EN_DE, "gizmo", "Bumsda")
    assert checker.check_segment(stored_segment) == []
    assert checker.suggest_spellings("Dtaei", "de")[0] == "Datei"


def test_a_term_without_a_source_is_forbidden_everywhere(store):
    project, _ = make_project(store, make_segment("Folder", "Akte"))
    add_term(store, project, EN_DE, "", "Akte", status=TermStatus.FORBIDDEN)
    assert get_check_names(check_project(store, project)) == ["forbidden-terms"]


def test_a_project_check_can_be_cancelled(store):
    def raise_cancelled(done, total):
        raise CancelledError

    with pytest.raises(CancelledError):
        check_project(store, make_project(store, make_segment("File"))[0], raise_cancelled)
