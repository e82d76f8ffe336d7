from contextlib import closing

import pytest

from app.mt.configuration import add_service, install_model, set_project_engines
from app.mt.translator import MtTranslator
from app.research.comparison.project_corpus import list_engine_choices
from app.research.judging.task import read_judging_key
from mt_connectors.protocol import Example, Request
from mt_connectors.services import ServiceConfig
from tests.app.research import recorded_session
from tests.mt_connectors.local.models import write_prepared_tmx
from tests.mt_connectors.services.servers import Chat, MockResponse, run_server
from tests.projects import make_project
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

UNITS = (
    ("Open the {1>door<1}", "Öffne die {1>Tür<1}", "translated"),
    ("Close it", "Schließe sie", "translated"),
    ("Not yet", "Entwurf", "needs-review-translation"),
    "Untouched",
)


@pytest.fixture
def project(store, tmp_path):
    return make_project(store, tmp_path, *UNITS, memory=[unit[:2] for unit in UNITS[:2]])


@pytest.fixture
def server(store):
    with run_server(Chat()) as server:
        add_service(store, ServiceConfig("chat", "openai", f"{server.url}/v1", "small"))
        yield server


def install_tmx_engine(store, tmp_path, name, *pairs):
    install_model(store, str(write_prepared_tmx(tmp_path / "mt.tmx", *pairs)), name)


def run_compare(cli, *options, project="Job"):
    tables = {}
    for row in cli.json("compare", "--project", project, "--metric", "wer", *options):
        tables.setdefault(row["table"], []).append(row)
    return tables


def test_engines_are_scored_on_confirmed_segments_translated_by_all_engines(store, project, cli, tmp_path):
    install_tmx_engine(store, tmp_path, "good", ("Open the door", "Öffne die Tür"), ("Not yet", "Nie"))
    install_tmx_engine(store, tmp_path, "poor", ("Open the door", "Öffne das Tor"), ("Close it", "Zu"))
    cli("mt", "use", "Job", "good", "poor")
    tables = run_compare(cli)
    scores = {row["system"]: row["score"] for row in tables["scores"]}
    assert scores == pytest.approx({"good": 0, "poor": 200 / 3})
    assert "a system has nothing for them: 1." in tables["notes"][1]["note"]


def test_remote_engine_receives_no_request_until_enabled_for_project(store, project, cli, server):
    assert "switch it on" in cli("compare", "--project", "Job", "--engine", "chat", status=1).stderr
    cli("compare", "--project", "Job", status=1)
    assert list_engine_choices(store, project.id) == {}
    assert not server.requests


def test_engine_never_receives_reference_and_is_queried_once_per_segment(store, project, cli, server):
    set_project_engines(store, project.id, ["chat"])
    server.rewrite = lambda text: "Schließe sie"  # Simulate the engine copying its example match.
    request = Request(TaggedText.of("Close it"), example=Example("Close it", "Schließe sie"))
    with closing(MtTranslator(store, project.id)) as translator:
        translator.suggest([request], LanguagePair("en", "de"))
    server.rewrite = str
    server.requests.clear()
    assert run_compare(cli)["scores"][0]["score"] == 100
    assert run_compare(cli)["scores"][0]["score"] == 100
    assert len(server.requests) == 2
    request_bodies = str([call.body for call in server.requests])
    assert not [word for word in ("ffne", "Schlie", "Not yet") if word in request_bodies]


def test_engine_failure_aborts_comparison_without_partial_score(store, project, cli, server):
    set_project_engines(store, project.id, ["chat"])
    server.queued_responses = [None, MockResponse(401, {})]
    assert "chat" in cli("compare", "--project", "Job", status=1).stderr


@pytest.fixture
def post_edited_project(store):
    """Three MT segments with increasing edit sizes, and one translated from scratch."""
    project = recorded_session.make_project(store, ["One two", "Three four", "Five six", "Seven"], "Job")
    with recorded_session.SimulatedTranslator(store, project) as session:
        for number in (1, 2, 3):
            session.enter_segment(number)
            session.apply_suggestion(f"Text {number}")
            session.move_caret(6)
            session.type_text(" mehr" * (number - 1))
            session.confirm_segment()
        session.enter_segment(4)
        session.type_text("Sieben")
        session.confirm_segment()


def test_score_of_shown_mt_is_correlated_with_editing_time(post_edited_project, cli):
    tables = run_compare(cli)
    assert [(r["system"], r["score"]) for r in tables["scores"]] == [("MT as shown", pytest.approx(100 * 3 / 9))]
    (row,) = tables["correlations"]
    assert (row["with"], row["items"], row["spearman"]) == ("seconds per word", 3, pytest.approx(1))


def test_report_names_engine_that_references_were_post_edited_from(post_edited_project, store, cli, tmp_path):
    install_tmx_engine(store, tmp_path, "other", ("One two", "Eins zwei"))
    note = run_compare(cli, "--engine", "other", "--shown")["notes"][2]["note"]
    assert "1 of the 1 references were post-edited from Acme engine" in note


def test_final_translations_are_judged_blind_and_reported_by_origin(post_edited_project, cli, tmp_path):
    options = "--variant", "quality", "--judges", "A1", "--project", "Job", "--final"
    (task_summary,) = cli.json("judge", "make", tmp_path / "task", *options)
    assert [item.stratum for item in read_judging_key(tmp_path / "task").items] == ["mt"] * 3 + ["typed"]
    assert "Answered: 1 of 4" in cli("judge", "do", *task_summary["packages"], input="9\n2\nq\n").stdout
    assert "Answered: 4 of 4" in cli("judge", "do", *task_summary["packages"], input="b\n5 Fine\n5\n5\n5\n").stdout
    rows = cli.json("judge", "results", tmp_path / "task")
    means = [(row["stratum"], row["mean"]) for row in rows if row["table"] == "ratings_by_stratum"]
    assert means == [("mt", 5), ("typed", 5)]
    assert [row["comment"] for row in rows if row["table"] == "comments"] == ["Fine"]
