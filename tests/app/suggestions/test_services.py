"""Services as a project uses them: concurrency, context and options."""

import json
import threading

import pytest

from app.editing.confirmation import confirm_segment
from app.mt.configuration import add_service, set_project_engines
from app.suggestions.controller import MtState, SuggestionController
from app.suggestions.segment_mt import iter_mt_results
from mt_connectors.services import ServiceConfig
from tests.app.suggestions.test_controller import ControllerHarness, ManualWorker
from tests.mt_connectors.services.servers import Chat, MockResponse, run_server
from tests.projects import make_project
from tests.sessions import list_session_targets, type_text

SOURCES = "Good morning", "Close all doors", "Press the button"


@pytest.fixture
def servers(store):
    """Two chat services, named first and second. Each appends its name to its translations."""
    with run_server(Chat()) as first, run_server(Chat()) as second:
        for name, server in (("first", first), ("second", second)):
            server.rewrite = f"{{}} {name}".format
            add_service(store, ServiceConfig(name, "openai", server.url, "small"))
        yield first, second


@pytest.fixture
def harness(open_session, store, servers):
    harness = ControllerHarness(open_session(*SOURCES))
    set_project_engines(store, harness.session.project.id, ["first", "second"])
    harness.service_workers = ManualWorker(), ManualWorker()
    harness.controller = SuggestionController(
        harness.session,
        harness.lookup_worker,
        harness.mt_worker,
        lambda suggestion_list: None,
        harness.error_messages.append,
        iter(harness.service_workers).__next__,
    )
    return harness


def list_systems(harness):
    return [suggestion.provenance.system for suggestion in harness.controller.suggestion_list.suggestions]


def get_last_prompt(server):
    system, user = server.requests[-1].body["messages"]
    return system["content"], json.loads(user["content"])


def test_slow_second_engine_delays_neither_prefill_nor_prefetch(harness):
    harness.enter_segment(1, prefetch=[2])
    harness.service_workers[0].run_pending()
    assert harness.enter_segment(2).mt_state is MtState.WAITING
    assert list_session_targets(harness.session) == ["GOOD MORNING first", "CLOSE ALL DOORS first", ""]
    harness.service_workers[1].run_pending()
    assert (list_systems(harness), harness.controller.suggestion_list.mt_state) == (
        ["first", "second"],
        MtState.ANSWERED,
    )


def test_slow_first_engine_prefills_without_hiding_or_renumbering_the_second(harness):
    harness.enter_segment(1)
    harness.service_workers[1].run_pending()
    assert (list_systems(harness), list_session_targets(harness.session)[0]) == (["second"], "")
    harness.service_workers[0].run_pending()
    assert (list_systems(harness), list_session_targets(harness.session)[0]) == (
        ["second", "first"],
        "GOOD MORNING first",
    )
    harness.enter_segment(1)
    assert list_systems(harness) == ["first", "second"]


def test_second_engine_prefills_if_the_first_fails(harness, servers):
    servers[0].queued_responses = [MockResponse(400)]
    harness.enter_segment(1)
    for worker in harness.service_workers:
        worker.run_pending()
    assert (list_session_targets(harness.session)[0], len(harness.error_messages)) == ("GOOD MORNING second", 1)


def test_service_that_is_switched_off_while_a_request_is_queued_receives_nothing(harness, store, servers):
    harness.enter_segment(1)
    set_project_engines(store, harness.session.project.id, ["second"])
    harness.service_workers[0].run_pending()
    assert servers[0].requests == []


def test_editor_sends_only_confirmed_neighbours(harness, servers):
    harness.enter_segment(1)
    type_text(harness.session, "Guten Morgen")
    confirm_segment(harness.session)
    harness.enter_segment(2)
    type_text(harness.session, "Entwurf")
    harness.enter_segment(3)
    harness.service_workers[0].run_pending()
    assert get_last_prompt(servers[0])[1]["confirmed"] == [{"source": "Good morning", "target": "Guten Morgen"}]


def test_options_and_context_stay_within_their_project(store, servers, cli, tmp_path):
    server, units = servers[0], [("Hello", "Grüezi", "final"), "Good morning"]
    client_a = make_project(store, tmp_path, *units, name="A")
    client_b = make_project(store, tmp_path, "Good morning", name="B")
    for project in (client_a, client_b):
        set_project_engines(store, project.id, ["first"])
    cli("mt", "settings", "A", "formality=formal", "instructions=Write for nurses.")
    cli("pretranslate", "A")
    instructions, fields = get_last_prompt(server)
    assert instructions.endswith("formally.\nThe client's instructions for this translation:\nWrite for nurses.")
    assert fields["confirmed"] == [{"source": "Hello", "target": "Grüezi"}]
    assert cli.json("mt", "suggest", "B", 1) == [{"engine": "first", "target": "GOOD MORNING first"}]
    instructions, fields = get_last_prompt(server)
    assert ("nurses" in instructions, fields) == (False, {"segment": "Good morning"})
    cli("mt", "suggest", "A", 2)
    assert len(server.requests) == 2  # It is cached.
    cli("mt", "settings", "A", "instructions=Write for children.", "send-context=false")
    cli("mt", "suggest", "A", 2)
    instructions, fields = get_last_prompt(server)
    assert ("children" in instructions, {"before", "confirmed"} & fields.keys()) == (True, set())
    assert servers[1].requests == []


@pytest.mark.parametrize(
    ("is_private", "settings", "expected"),
    [(False, [], None), (False, ["send-matches=true"], "Geheim"), (True, [], "Geheim")],
)
def test_public_host_receives_only_the_matches_of_the_project_by_default(
    store, servers, cli, tmp_path, monkeypatch, open_session, is_private, settings, expected
):
    monkeypatch.setattr("app.mt.translator.is_private_url", lambda url: is_private)
    sources = "Open the red door", "Open the blue door", "Sell the old firm"
    project = make_project(store, tmp_path, *sources, memory=[("Sell the secret firm", "Geheim")])
    session = open_session(project=project)
    type_text(session, "Tür auf")
    confirm_segment(session)
    session.save()
    set_project_engines(store, project.id, ["first"])
    cli("mt", "settings", "Job", *settings)
    for number, expected_target in ((2, "Tür auf"), (3, expected)):
        cli("mt", "suggest", "Job", number)
        assert get_last_prompt(servers[0])[1].get("similar", {}).get("target") == expected_target


def test_command_line_yields_the_fast_engine_while_the_slow_one_is_blocked(store, servers, tmp_path):
    project, release_event = make_project(store, tmp_path, "Good morning"), threading.Event()
    set_project_engines(store, project.id, ["first", "second"])
    servers[0].rewrite = lambda text: release_event.wait(30) and text
    systems = []
    for result in iter_mt_results(store, project.id, 1):
        systems += [suggestion.provenance.system for suggestion in result.suggestions]
        if systems:
            release_event.set()
    assert systems == ["second", "first"]
