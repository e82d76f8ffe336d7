import pickle

import pytest

from app.alignment import storage
from app.alignment.aligner import ProjectAligners
from app.alignment.pairs import split_tokens
from app.editing import commands
from app.editing.confirmation import confirm_segment
from app.editing.context import list_contexts
from app.editing.marked_spans import find_next_span, list_marked_spans
from app.mt.configuration import add_service, set_project_engines
from app.mt.translator import MtTranslator
from app.research.measures.tables import build_measure_table
from app.suggestions import prefill_lookup
from app.suggestions.prefill_lookup import PrefillLookup
from app.suggestions.pretranslation import pretranslate_project
from app.suggestions.repair.splicing import apply_splices, delete_tokens, replace_tokens
from app.suggestions.repair.statistics import get_statistics
from app.terminology.term_bases import add_term
from mt_connectors.services import ServiceConfig
from tests.app.suggestions.test_controller import ControllerHarness
from tests.mt_connectors.services.servers import Chat, run_server
from tests.projects import load_events, load_segments, load_targets, make_project, write_tmx_file
from tests.sessions import type_text
from tm.records.event import ChangeCause, EventKind
from tm.records.project import ProjectSettings
from tm.records.segment import Aid
from tm.records.suggestion import SpanOrigin
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

MEMORY = [
    ("Please open the {1>window<1} before you start.", "Bitte öffnen Sie das {1>Fenster<1} vor dem Start."),
    ("Close the window.", "Schließen Sie das Fenster."),
    ("Close the menu.", "Schließen Sie das Menü."),
    ("The menu is empty.", "Das Menü ist leer."),
    ("The window is empty.", "Das Fenster ist leer."),
    ("Print the menu.", "Drucken Sie das Menü."),
    ("Print the window.", "Drucken Sie das Fenster."),
    ("The program calls fopen 3 times.", "Das Programm ruft fopen 3 Mal auf."),
]
MENU = "Please open the {1>menu<1} before you start."
REPAIRED_MENU = "Bitte öffnen Sie das {1>Menü<1} vor dem Start."
UNKNOWN_WORD = "Please open the {1>garden<1} before you start."


@pytest.fixture
def make_harness(open_session):
    return lambda *sources, **settings: ControllerHarness(open_session(*sources, memory=MEMORY, **settings))


def list_marks(harness):
    segment = harness.session.current
    spans = list_marked_spans(segment, harness.controller.suggestion_list.suggestions)
    return [(segment.target[span.start : span.end].plain, span.origin) for span in spans]


def read_measures(session, *names):
    session.enter_segment(None)
    session.save()
    table = build_measure_table(session.store, session.project.id, "segments")
    return [table.rows[0][table.keys.index(name)] for name in names]


def test_match_is_patched_from_memory_and_keeps_its_score_and_tags(make_harness):
    harness = make_harness(MENU)
    best = harness.enter_segment(1).suggestions[0]
    segment = harness.session.current
    assert (str(segment.target), segment.provenance.match, segment.provenance.aid) == (REPAIRED_MENU, 85, Aid.REPAIR)
    assert list_marks(harness) == [("Menü", SpanOrigin.MEMORY)]
    assert (str(best.unrepaired.target), best.unrepaired.provenance.aid) == (MEMORY[0][1], Aid.NONE)


def test_term_outranks_the_memory(make_harness, store):
    harness = make_harness(MENU)
    add_term(store, harness.session.project.id, LanguagePair("en", "de"), "menu", "Auswahlfeld")
    harness.enter_segment(1)
    assert str(harness.session.current.target) == "Bitte öffnen Sie das {1>Auswahlfeld<1} vor dem Start."
    assert list_marks(harness) == [("Auswahlfeld", SpanOrigin.TERM)]


@pytest.mark.parametrize(
    ("language", "old_phrase", "new_phrase", "verbs"),
    [
        ("de", "den Lautsprecher", "die Leuchte", "Lade Öffne Reinige"),
        ("es", "el altavoz", "la luz", "Cargue Abra Limpie"),
    ],
)
def test_term_takes_its_article_from_the_memory(store, tmp_path, cli, language, old_phrase, new_phrase, verbs):
    charge, open_, clean = verbs.split()
    memory = [
        ("Charge the speaker via USB 3.", f"{charge} {old_phrase} via USB 3."),
        ("Open the light.", f"{open_} {new_phrase}."),
        ("Clean the light.", f"{clean} {new_phrase}."),
    ]
    project = make_project(store, tmp_path, "Charge the light via USB 3.", memory=memory, languages=("en", language))
    add_term(store, project.id, LanguagePair("en", language), "light", new_phrase.split()[1])
    cli("pretranslate", project.name)
    assert load_segments(store, project)[0].target.plain == f"{charge} {new_phrase} via USB 3."


def test_article_stays_if_the_memory_has_it_beside_the_term(store, tmp_path, cli):
    memory = [
        ("Work with the lamp via USB 3.", "Arbeite mit der Lampe via USB 3."),
        ("Open the light.", "Öffne die Leuchte."),
        ("Clean the light.", "Reinige die Leuchte."),
        ("Help the light.", "Hilf der Leuchte."),
    ]
    project = make_project(store, tmp_path, "Work with the light via USB 3.", memory=memory)
    add_term(store, project.id, LanguagePair("en", "de"), "light", "Leuchte")
    cli("pretranslate", project.name)
    assert load_segments(store, project)[0].target.plain == "Arbeite mit der Leuchte via USB 3."


def test_copied_token_that_differs_only_in_case_is_marked(make_harness):
    harness = make_harness("The program calls FOPEN 3 times.")
    harness.enter_segment(1)
    assert [text.upper() for text, _ in list_marks(harness)] == ["FOPEN"]


def test_copied_token_is_patched_beside_an_adapted_number(make_harness):
    harness = make_harness("The program calls fclose 4 times.")
    harness.enter_segment(1)
    assert str(harness.session.current.target) == "Das Programm ruft fclose 4 Mal auf."
    assert list_marks(harness) == [("fclose", SpanOrigin.COPY)]


def test_unpatched_difference_is_marked_until_it_is_edited(make_harness):
    harness = make_harness(UNKNOWN_WORD)
    harness.enter_segment(1)
    assert list_marks(harness) == [("Fenster", SpanOrigin.UNPATCHED)]
    assert harness.session.current.provenance.aid is Aid.NONE
    commands.insert_text(harness.session, 0, 5, TaggedText.of("Nun"), ChangeCause.TYPING)
    assert list_marks(harness) == [("Fenster", SpanOrigin.UNPATCHED)]
    span = find_next_span(
        list_marked_spans(harness.session.current, harness.controller.suggestion_list.suggestions), 0, 0
    )
    commands.insert_text(harness.session, span.start, span.end, TaggedText.of("T"), ChangeCause.TYPING)
    assert list_marks(harness) == []


def test_prefill_waits_for_the_local_engine_which_continues_the_unchanged_prefix(make_harness, monkeypatch):
    prefixes = []

    def continue_locally(self, request, languages, prefix):
        prefixes.append(prefix)
        return "das Gartentor vor dem Start."

    monkeypatch.setattr(MtTranslator, "has_local_model", lambda *_: True)
    monkeypatch.setattr(MtTranslator, "continue_locally", continue_locally)
    harness = make_harness(UNKNOWN_WORD)
    assert harness.enter_segment(1, run_mt=False).suggestions
    assert not harness.session.current.target
    harness.mt_worker.run_pending()
    assert prefixes == ["Bitte öffnen Sie "]
    assert list_marks(harness) == [("Gartentor", SpanOrigin.MT)]


def test_remote_engine_is_never_asked_for_a_patch(make_harness, store):
    harness = make_harness(UNKNOWN_WORD)
    with run_server(Chat()) as server:
        add_service(store, ServiceConfig("chat", "openai", f"{server.url}/v1", "model"))
        set_project_engines(store, harness.session.project.id, ["chat"])
        harness.enter_segment(1)
        assert (list_marks(harness), harness.mt_worker.completed_count) == ([("Fenster", SpanOrigin.UNPATCHED)], 0)


def test_pretranslation_stores_the_same_repair_and_its_patches_stay_marked(store, tmp_path, open_session):
    project = make_project(store, tmp_path, MENU, memory=MEMORY)
    pretranslate_project(store, project.id)
    assert load_targets(store, project) == [REPAIRED_MENU]
    assert load_segments(store, project)[0].provenance.aid is Aid.REPAIR
    (change,) = load_events(store, project, EventKind.CHANGE)
    assert change.detail["patches"] == [{"origin": "memory", "start": 22, "end": 26, "removed": "Fenster"}]
    harness = ControllerHarness(open_session(project=project, repair=False))
    harness.enter_segment(1)
    assert list_marks(harness) == [("Menü", SpanOrigin.EARLIER)]


def test_switched_off_aids_change_and_mark_nothing(make_harness):
    harness = make_harness(MENU, "Why the menu is empty today, nobody knows", repair=False, fragments=False)
    harness.enter_segment(1)
    assert (str(harness.session.current.target), list_marks(harness)) == (MEMORY[0][1], [])
    assert harness.enter_segment(2).fragments == ()


def test_repair_is_no_typing_and_forms_a_separate_condition(make_harness):
    harness = make_harness(MENU)
    harness.enter_segment(1)
    type_text(harness.session, "!")
    confirm_segment(harness.session)
    assert read_measures(harness.session, "condition", "aid", "match", "typed") == ["repaired", "repair", 85, 1]


def test_fragment_is_listed_but_not_inserted_and_forms_a_separate_condition(make_harness):
    harness = make_harness("Nobody knows why the menu is empty today at noon")
    (fragment,) = harness.enter_segment(1).fragments
    assert (fragment.source, fragment.target, fragment.system) == ("the menu is empty", "Das Menü ist leer", "client")
    assert not harness.session.current.target
    commands.insert_text(harness.session, 0, 0, TaggedText.of(fragment.target), ChangeCause.FRAGMENT)
    assert read_measures(harness.session, "condition", "typed", "machine_inserted") == ["fragment inserted", 0, 17]


def test_unattached_memory_gives_no_patch(store, cli, tmp_path):
    cli("import", write_tmx_file(tmp_path / "other.tmx", MEMORY), "--memory", "other")
    project = make_project(store, tmp_path, MENU, memory=MEMORY[:2])
    pretranslate_project(store, project.id)
    assert load_targets(store, project)[0].startswith("Bitte öffnen")
    assert "Menü" not in load_targets(store, project)[0]


@pytest.mark.parametrize(
    ("target", "span", "text", "expected"),
    [
        ("Das rote Auto.", (0, 2), "das blaue", "Das blaue Auto."),
        ("Das Auto.", (0, 2), "das neue Auto", "Das neue Auto."),
        ("Das \ufffcAuto\ufffc.", (0, 2), "das Haus", "Das \ufffcHaus\ufffc."),
        ("Das rote\ufffc Auto.", (1, 3), "Haus", None),
        ("赤い車です", (0, 2), "青い", "青い車です"),
        ("Das rote Auto.", (1, 2), "", "Das Auto."),
        ("Ein Auto (rot) hier", (2, 5), "", "Ein Auto hier"),
        ("Ein Auto-Teil fehlt", (2, 4), "", "Ein Auto fehlt"),
        ("Bitte warten.", (0, 1), "", "Warten."),
    ],
)
def test_splice_keeps_case_spacing_and_codes(target, span, text, expected):
    tokens = split_tokens(TaggedText.of(target.replace("\ufffc", " ")))
    splice = replace_tokens(target, tokens, span, text) if text else delete_tokens(target, tokens, span)
    assert (splice and apply_splices(target, [splice])) == expected


def test_look_ups_in_a_worker_process_equal_the_callers(store, tmp_path):
    project = make_project(store, tmp_path, MENU, "Close the menu.", "Nothing like it", memory=MEMORY)
    segments = load_segments(store, project)
    batch = list(zip(segments, list_contexts(segments), strict=True))
    lookup = PrefillLookup(store, project.id, ProjectSettings())
    results = lookup(batch)
    assert [str(result.repair.target) if result.repair else len(result.matches) for result in results] == [
        REPAIRED_MENU,
        1,
        0,
    ]
    assert pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(lookup))(batch))) == results


def test_soft_hyphen_outside_a_word_does_not_prevent_a_repair(store, tmp_path):
    source = "Please open the {1>menu<1} before you start.\u00ad"
    project = make_project(store, tmp_path, source, memory=MEMORY)
    pretranslate_project(store, project.id)
    assert str(load_segments(store, project)[0].target).startswith(REPAIRED_MENU)


def test_pretranslation_seeks_no_weaker_match_if_only_tags_differ(store, tmp_path):
    project = make_project(store, tmp_path, "{1>Close the menu.<1}", memory=MEMORY)
    segments = load_segments(store, project)
    [result] = PrefillLookup(store, project.id, ProjectSettings())(
        [*zip(segments, list_contexts(segments), strict=True)]
    )
    assert ([str(match.target) for match in result.matches], result.repair) == (["{1>Schließen Sie das Menü.<1}"], None)


def test_only_the_caller_trains_a_missing_alignment(store, tmp_path, monkeypatch):
    project = make_project(store, tmp_path, "Close the menu.", MENU, MENU, memory=MEMORY)
    segments = load_segments(store, project)
    batches = [[pair] for pair in zip(segments, list_contexts(segments), strict=True)]
    worker_results = []

    def map_on_copy(function, items):
        for result in map(pickle.loads(pickle.dumps(function)), items):
            worker_results.append(result)
            yield result

    monkeypatch.setattr(storage, "MAX_RECENT_UNITS", 2)
    monkeypatch.setattr(prefill_lookup, "map_parallel", map_on_copy)
    results = list(PrefillLookup(store, project.id, ProjectSettings()).map_batches(batches, has_engine=False))
    assert worker_results == [results[0], None, results[2]]
    assert [str(result.repair.target) for (result,) in results[1:]] == [REPAIRED_MENU] * 2


def test_cached_statistics_follow_the_memory(open_session):
    session = open_session("Close the gate.", memory=MEMORY)
    aligners, languages = ProjectAligners(session.store, session.project.id), LanguagePair("en", "de")
    statistics = get_statistics(aligners.get_aligner(languages))
    assert statistics.count_target_phrase(("das", "tor")) == 0
    assert get_statistics(aligners.get_aligner(languages)) is statistics
    session.enter_segment(load_segments(session.store, session.project)[0].id)
    type_text(session, "Schließen Sie das Tor.")
    confirm_segment(session)
    session.save()
    assert get_statistics(aligners.get_aligner(languages)).count_target_phrase(("das", "tor")) == 1
