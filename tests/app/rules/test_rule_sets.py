from dataclasses import replace

import pytest

from app.mt import translator
from app.mt.configuration import add_service, set_project_engines
from app.projects.lifecycle import OwnedResources, delete_project
from app.rules import proposals
from app.rules.ab_test import Sampling, Treatment, run_ab_test
from app.rules.effect import Effect
from app.rules.proposals import learn_from_project
from app.rules.reapply import DraftRepairer, apply_repairs, repair_stored_drafts
from app.rules.sets import preview_rule
from app.suggestions.pretranslation import pretranslate_project
from app.suggestions.providers import MtProvider, MtQuery
from app.terminology.term_bases import add_term
from mt_connectors.protocol import Continuation, Output
from mt_connectors.services import ServiceConfig
from tests.projects import load_events, load_segments, load_targets, make_project
from tests.rule_projects import LAYER_RULE, MT, add_rule, correct_segments, make_layers_project
from tests.sessions import go_to_segment, list_session_targets, type_text
from tm.errors import CaesuraError
from tm.records.event import EventKind
from tm.records.memory import SegmentContext
from tm.records.project import ProjectSettings
from tm.records.rule import Rule, RuleStage
from tm.store.rules import update_rule
from tm.store.settings import save_settings
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText


@pytest.fixture
def sent_requests(monkeypatch):
    """The (service name, source) pairs sent to stub engines, which translate only the terms."""
    request_log = []

    class EchoEngine:
        def __init__(self, config):
            self.name = config.name

        def translate(self, requests, languages):
            request_log.extend((self.name, request.source.plain) for request in requests)
            texts = [request.source.plain for request in requests]
            for index, request in enumerate(requests):
                for hint in request.terms:
                    texts[index] = texts[index].replace(hint.source, hint.target)
            return [Output(TaggedText.of(f"MT {text}")) for text in texts]

        def close(self):
            pass

    monkeypatch.setattr(translator, "open_service", EchoEngine)
    monkeypatch.setattr(translator, "iter_batches", lambda engine, requests: [requests])
    return request_log


def create_echo_project(store, directory, *units, engines=("one",), **options):
    project = make_project(store, directory, *units, **options)
    for name in engines:
        add_service(store, ServiceConfig(name, "openai", "http://127.0.0.1:9/v1", "echo"))
    set_project_engines(store, project.id, engines)
    return project


def get_mt_suggestions(store, project):
    query = MtQuery(load_segments(store, project)[0], SegmentContext("", ""), ())
    return MtProvider(store, project.id).translate_segment(query).suggestions


def test_log_records_raw_and_repaired_mt_output(store, tmp_path):
    project = make_layers_project(store, tmp_path, fill=False)
    add_rule(store, project)
    pretranslate_project(store, project.id)
    assert load_targets(store, project)[3:5] == ["In der Schicht arbeiten", "Zuerst die {1>oberste Ebene<1} sperren"]
    prefill_event = load_events(store, project, EventKind.CHANGE)[0]
    assert prefill_event.inserted.plain == "Ebene hinzufügen"
    assert (prefill_event.detail["raw"], prefill_event.detail["rules"]) == ("Schicht hinzufügen", ["layer"])


def test_pre_mt_rule_changes_only_the_request_to_its_engine(store, tmp_path, sent_requests):
    project = create_echo_project(store, tmp_path, "Adding layers", engines=("one", "two"))
    add_rule(store, project, Rule("title", "Adding", "Add", RuleStage.BEFORE, engine="two"))
    suggestions = get_mt_suggestions(store, project)
    assert sent_requests == [("one", "Adding layers"), ("two", "Add layers")]
    assert [suggestion.rules for suggestion in suggestions] == [(), ("title",)]
    assert load_segments(store, project)[0].source.plain == "Adding layers"


def test_adding_post_mt_rule_sends_no_second_request(store, tmp_path, sent_requests):
    project = create_echo_project(store, tmp_path, "Add layers")
    get_mt_suggestions(store, project)
    add_rule(store, project, Rule("r", "MT", "XY"))
    (suggestion,) = get_mt_suggestions(store, project)
    assert (suggestion.raw_target.plain, suggestion.target.plain, len(sent_requests)) == (
        "MT Add layers",
        "XY Add layers",
        1,
    )


def test_prepared_mt_is_found_despite_pre_mt_rule(store, tmp_path):
    project = make_layers_project(store, tmp_path, fill=False)
    add_rule(store, project, Rule("r", "Add", "Make", RuleStage.BEFORE))
    assert get_mt_suggestions(store, project)[0].target.plain == "Schicht hinzufügen"


@pytest.mark.parametrize("recording", [True, False])
def test_accepted_proposal_repairs_only_unedited_drafts(store, tmp_path, open_session, recording):
    project = make_layers_project(store, tmp_path, fill=False)
    with store.begin_write() as connection:
        save_settings(connection, ProjectSettings(recording=recording), project.id)
    pretranslate_project(store, project.id)
    session = open_session(project=project, recording=recording)
    correct_segments(session, 1, 2, 3, 4)
    go_to_segment(session, 7)
    type_text(session, "!")
    session.save()
    result = learn_from_project(store, project.id)
    (proposal,) = result.proposals
    assert (proposal.rule.name, proposal.rule.engine) == ("Schicht → Ebene (source: layer)", "stub")
    assert (proposal.support_count, result.affected_draft_counts[proposal.key], result.missing_mt_count) == (3, 2, 0)
    before = list_session_targets(session)
    assert before[4:6] == list(MT.values())[4:6]
    rule = proposals.accept_rule(store, project.id, proposal.rule)
    assert apply_repairs(session, DraftRepairer(store, project.id).compute_repairs([rule])) == 2
    assert list_session_targets(session)[4:] == [
        "Zuerst die {1>oberste Ebene<1} sperren",
        "Welche Ebene folgt?",
        "Jede Schicht hat ihren Namen!",
    ]
    assert learn_from_project(store, project.id).proposals == ()
    session.undo()
    assert list_session_targets(session) == before


def test_learning_reads_applied_mt_from_cache_if_recording_is_off(store, tmp_path, open_session, sent_requests):
    sources = ["Add a layer", "Hide the layer", "One layer less"]
    project = create_echo_project(store, tmp_path, *sources)
    session, provider = (open_session(project=project, recording=False), MtProvider(store, project.id))
    for number in (1, 2, 3):
        go_to_segment(session, number)
        session.apply_suggestion(
            provider.translate_segment(MtQuery(session.current, SegmentContext("", ""), ())).suggestions[0]
        )
        edited_target = TaggedText.of(session.current.target.plain.replace("layer", "Ebene"))
        session.apply_changes("edit", [(session.current, replace(session.current, target=edited_target, edited=True))])
        correct_segments(session, number)
    (proposal,) = learn_from_project(store, project.id).proposals
    assert (proposal.rule.pattern, proposal.rule.replacement) == ("layer", "Ebene")


def test_draft_edited_after_repair_was_computed_is_skipped(store, tmp_path, open_session):
    session = open_session(project=make_layers_project(store, tmp_path))
    repairs = DraftRepairer(store, session.project.id).compute_repairs([LAYER_RULE])
    type_text(session, "!")
    assert apply_repairs(session, repairs) == 5
    assert list_session_targets(session)[0] == "Schicht hinzufügen!"


@pytest.mark.parametrize("recording", [True, False])
def test_repair_is_idempotent(store, tmp_path, recording):
    project = make_layers_project(store, tmp_path, fill=False)
    with store.begin_write() as connection:
        save_settings(connection, ProjectSettings(recording=recording), project.id)
    add_rule(store, project, Rule("mark", "^Die", "Die neue", is_regex=True))
    pretranslate_project(store, project.id)
    add_rule(store, project, Rule("stop", "leer", "leer!", is_regex=True))
    assert [repair_stored_drafts(store, project.id) for _ in range(2)] == [1, 0]
    assert load_targets(store, project)[2] == "Die neue Schicht ist leer!"


@pytest.mark.parametrize("recording", [True, False])
def test_updating_rule_regenerates_its_drafts(store, tmp_path, open_session, recording):
    project = make_layers_project(store, tmp_path, fill=False)
    session = open_session(project=project, recording=recording)
    mistyped_rule = add_rule(store, project, replacement="Ebnee")
    pretranslate_project(store, project.id)
    session.save()
    session.refresh()
    assert list_session_targets(session)[0] == "Ebnee hinzufügen"
    corrected_rule = replace(mistyped_rule, replacement="Ebene")
    with store.begin_write() as connection:
        update_rule(connection, corrected_rule)
    assert (
        apply_repairs(session, DraftRepairer(store, project.id).compute_repairs([corrected_rule], mistyped_rule)) == 6
    )
    assert list_session_targets(session)[0] == "Ebene hinzufügen"


def test_rules_and_corrections_are_isolated_per_project(store, tmp_path, open_session):
    first = make_layers_project(store, tmp_path)
    correct_segments(open_session(project=first), 1, 2, 3)
    add_rule(store, first)
    second = make_layers_project(store, tmp_path, "Other")
    assert load_targets(store, second) == list(MT.values())
    assert learn_from_project(store, second.id).proposals == ()


def test_deleting_project_erases_its_rules_from_database_files(store, tmp_path):
    project = make_project(store, tmp_path, "Text")
    add_rule(store, project, replacement="Geheimprodukt")
    delete_project(store, project.id, OwnedResources((), ()))
    assert not any(b"Geheimprodukt" in p.read_bytes() for p in store.path.parent.glob("*.db*"))


def test_preview_searches_past_mt_drafts_and_memories(store, tmp_path, open_session):
    project = make_layers_project(store, tmp_path)
    correct_segments(open_session(project=project), 1)
    result = preview_rule(store, project.id, LAYER_RULE, limit=2)
    assert (result.in_project, result.in_memories) == (6, 1)
    assert [(hit.number, hit.text.plain) for hit in result.hits] == [
        (1, "Schicht hinzufügen"),
        (2, "Diese Schicht vorerst ausblenden"),
        (None, "Eine Schicht Ozon"),
    ]


def test_ab_test_holds_out_segments_confirmed_after_rule_creation(store, tmp_path, open_session):
    session = open_session(project=make_layers_project(store, tmp_path))
    correct_segments(session, 1, 2, 3, 4)
    rule = add_rule(store, session.project, enabled=False)
    correct_segments(session, 5)
    before = load_targets(store, session.project)
    result = run_ab_test(store, session.project.id, Treatment((rule.id,)), Sampling(units=10))
    edited_effect, held_out_effect = (
        Effect.from_retranslations(result.edited),
        Effect.from_retranslations(result.held_out),
    )
    assert (edited_effect.segments, edited_effect.changed, edited_effect.better, edited_effect.ter_with) == (4, 3, 3, 0)
    assert (held_out_effect.segments, held_out_effect.changed, held_out_effect.better, held_out_effect.worse) == (
        5,
        5,
        2,
        1,
    )
    assert load_targets(store, session.project) == before


def test_ab_test_of_term_retranslates_and_does_not_cache_memory_text(store, tmp_path, sent_requests):
    memory = [("Merge Geheimprodukt layer", "MT Merge Geheimprodukt Ebene")]
    project = create_echo_project(store, tmp_path, ("Add layer", "MT Add Ebene", "final"), memory=memory)
    add_term(store, project.id, LanguagePair("en", "de"), "layer", "Ebene")
    for _ in range(2):
        result = run_ab_test(store, project.id, Treatment(terms=("Layer",)), Sampling(units=5))
        assert [row.rating for row in result.changed] == ["better", "better"]
    assert [text for _, text in sent_requests].count("Add layer") == 2
    assert [text for _, text in sent_requests].count("Merge Geheimprodukt layer") == 4
    with pytest.raises(CaesuraError, match="“shift” is not a project term"):
        run_ab_test(store, project.id, Treatment(terms=("shift",)), Sampling())


def test_ab_test_without_engine_raises_error(store, tmp_path):
    project = make_project(store, tmp_path, "Add a layer")
    with pytest.raises(CaesuraError, match="No MT engine"):
        run_ab_test(store, project.id, Treatment((add_rule(store, project).id,)), Sampling())


@pytest.mark.parametrize(
    ("prefix", "expected"), [("Die ", "Ebene ist leer"), ("Die Sch", "icht ist leer"), ("Die Schicht ", "ist leer")]
)
def test_completion_is_repaired_unless_repair_changes_typed_prefix(store, tmp_path, monkeypatch, prefix, expected):
    project = make_layers_project(store, tmp_path, fill=False)
    add_rule(store, project)
    provider = MtProvider(store, project.id)
    continuations = [Continuation("Die Schicht ist leer".removeprefix(prefix), -1)]
    monkeypatch.setattr(provider.translator, "list_continuations", lambda *_: continuations)
    segment = load_segments(store, project)[2]
    assert provider.list_continuations(segment.source, segment.languages, None, prefix)[0].text == expected
