import subprocess
import sys
from dataclasses import replace

import keyring
import pytest

from app.mt.configuration import add_model_to_project, add_service, install_model, remove_engine, set_project_engines
from app.mt.translator import MtTranslator, cache_output
from mt_connectors.local.engine import NeuralEngine
from mt_connectors.protocol import Example, Output, Request, TermHint
from mt_connectors.services import ServiceConfig
from tests.mt_connectors.local import models
from tests.mt_connectors.services.servers import DeepL, LibreTranslate, MockResponse, run_server
from tests.mt_connectors.test_keys import CancelledPromptKeyring
from tm.errors import CaesuraError
from tm.records.engine import MtSettings
from tm.records.segment import Origin, Provenance
from tm.store.projects import create_project, erase_project
from tm.store.settings import save_settings
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

T = TaggedText.parse
EN_DE = LanguagePair("en", "de")


def create_project_id(store, name):
    with store.begin_write() as connection:
        return create_project(connection, name).id


@pytest.fixture
def project(store):
    return create_project_id(store, "Job")


@pytest.fixture
def translator(store, project):
    translator = MtTranslator(store, project)
    yield translator
    translator.close()


@pytest.fixture
def server(store):
    with run_server(LibreTranslate()) as server:
        add_service(store, ServiceConfig("libre", "libretranslate", server.url))
        yield server


def install_tmx_engine(store, tmp_path, name, *pairs):
    path = models.write_prepared_tmx(tmp_path / "mt.tmx", *pairs)
    return install_model(store, str(path), name, overwrite=True)


def get_suggestions(translator, *sources, **options):
    reply = translator.suggest([Request(T(source)) for source in sources], EN_DE, **options)
    return [[(s.provenance.system, str(s.target)) for s in suggestions] for suggestions in reply.suggestions]


def test_module_import_loads_no_heavy_library():
    heavy_modules = {"ctranslate2", "numpy", "httpx"}
    code = f"import sys, app.mt.translator; print({heavy_modules} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_installed_model_is_used_immediately_with_mt_provenance(store, project, translator, tmp_path):
    assert (translator.list_engine_names(EN_DE), get_suggestions(translator, "Yes")) == ([], [[]])
    add_model_to_project(store, project, install_tmx_engine(store, tmp_path, "agency", ("Yes", "Ja")))
    ((suggestion,),) = translator.suggest([Request(T("Yes"))], EN_DE).suggestions
    assert (suggestion.provenance, suggestion.match) == (Provenance(Origin.MT, None, "agency"), None)
    add_model_to_project(store, project, install_tmx_engine(store, tmp_path, "agency", ("Yes", "Jawohl")))
    assert get_suggestions(translator, "Yes") == [[("agency", "Jawohl")]]
    assert translator.list_engine_names(LanguagePair("en", "fr")) == []


def test_all_engines_are_queried_unless_first_only_selects_fallback(store, project, translator, server, tmp_path):
    install_tmx_engine(store, tmp_path, "agency", ("Yes", "Ja"))
    set_project_engines(store, project, ["agency", "libre"])
    assert get_suggestions(translator, "Yes", "No", first_only=True) == [[("agency", "Ja")], [("libre", "NO")]]
    assert server.texts == [["No"]]
    assert get_suggestions(translator, "Yes") == [[("agency", "Ja"), ("libre", "YES")]]
    set_project_engines(store, project, [])
    assert get_suggestions(translator, "Yes") == [[]]


def test_no_text_is_sent_to_host_not_enabled_for_project(store, project, translator, server):
    set_project_engines(store, create_project_id(store, "Other"), ["libre"])
    with store.begin_write() as connection:  # Simulate settings imported from a package.
        save_settings(connection, MtSettings(has_selection=True, engines=("libre",)), project)
    assert get_suggestions(translator, "Secret") == [[]]
    with pytest.raises(CaesuraError, match=r"would send this project's text to 127\.0\.0\.1"):
        get_suggestions(MtTranslator(store, project, "libre"), "Secret")
    assert not server.requests


def test_service_is_disabled_when_its_host_changes(store, project, translator, server):
    set_project_engines(store, project, ["libre"])
    with run_server(LibreTranslate()) as other_server:
        add_service(store, ServiceConfig("libre", "libretranslate", other_server.url))
        assert (get_suggestions(translator, "Secret"), other_server.requests) == ([[]], [])


def test_unknown_engine_raises_error(store, project):
    with pytest.raises(CaesuraError, match="no engine named “nmt”"):
        MtTranslator(store, project, "nmt")


def test_identical_source_is_sent_to_service_only_once(store, project, translator, server):
    set_project_engines(store, project, ["libre"])
    suggestions = get_suggestions(translator, "a {1>b<1}", "a {4>b<4}")
    assert suggestions == [[("libre", "A {1>B<1}")], [("libre", "A {4>B<4}")]]
    assert server.texts[0].count("a b") == 1
    second_translator = MtTranslator(store, project)
    second_translator.suggest([Request(T("a {1>b<1}"), example=Example("a", "b"), before="New.")], EN_DE)
    assert len(server.requests) == 1


def test_cache_is_per_project_and_erased_with_project(store, project, translator):
    with store.begin_write() as connection:
        cache_output(connection, project, "gone", EN_DE, T("a {3}"), T("Geheimnis {3}"))
    assert get_suggestions(translator, "a {1}", "b") == [[("gone", "Geheimnis {1}")], []]
    assert get_suggestions(MtTranslator(store, create_project_id(store, "Other")), "a {1}") == [[]]
    erase_project(store, project)
    assert not any(b"Geheimnis" in path.read_bytes() for path in store.path.parent.iterdir())


def test_failing_engine_backs_off_while_other_engines_continue(store, project, server, tmp_path):
    now = [0]
    translator = MtTranslator(store, project, clock=lambda: now[0])
    install_tmx_engine(store, tmp_path, "agency", ("Yes", "Ja"))
    set_project_engines(store, project, ["libre", "agency"])
    server.queued_responses = [MockResponse(403, {"error": "Invalid API key"})]
    first, second = (translator.suggest([Request(T(text))], EN_DE) for text in ("Yes", "No"))
    assert [str(suggestion.target) for suggestion in first.suggestions[0]] == ["Ja"]
    assert "key" in first.errors[0]
    assert (second.errors, len(server.requests)) == (first.errors, 1)
    now[0] = 31
    assert get_suggestions(translator, "No") == [[("libre", "NO")]]


def test_locked_keyring_prompts_again_only_after_retry(store, project, server, monkeypatch):
    now, keyring_backend = [0], CancelledPromptKeyring()
    monkeypatch.setattr(keyring.core, "_keyring_backend", keyring_backend)
    add_service(store, ServiceConfig("paid", "deepl", server.url))
    set_project_engines(store, project, ["paid"])
    translator = MtTranslator(store, project, clock=lambda: now[0])
    for now[0] in (0, 10_000):
        assert "stayed locked" in translator.suggest([Request(T("Yes"))], EN_DE).errors[0]
    assert keyring_backend.prompt_count == 1
    translator.reset_backoff()
    get_suggestions(translator, "Yes")
    assert keyring_backend.prompt_count == 2


def test_retry_reads_new_key_after_quota_is_exceeded(store, project, monkeypatch):
    with run_server(server := DeepL()):
        add_service(store, ServiceConfig("paid", "deepl", server.url))
        set_project_engines(store, project, ["paid"])
        translator, server.queued_responses = MtTranslator(store, project), [server.quota_exceeded]
        monkeypatch.setenv("CAESURA_KEY_PAID", "spent")
        assert get_suggestions(translator, "Yes") == [[]]
        monkeypatch.setenv("CAESURA_KEY_PAID", server.key)
        translator.reset_backoff()
        assert get_suggestions(translator, "Yes") == [[("paid", "YES")]]
        translator.close()


@pytest.mark.parametrize("recovery", ["delay", "new key", "restart"])
def test_output_after_a_refused_glossary_is_reused_only_until_the_retry(store, project, monkeypatch, recovery):
    def suggest_and_count_requests():
        ((suggestion,),) = translator.suggest([Request(T("a file"), (TermHint("file", "Datei"),))], EN_DE).suggestions
        assert str(suggestion.target) == "A FILE"
        return len(server.requests), len(server.used_glossaries)

    with run_server(server := DeepL()):
        add_service(store, ServiceConfig("paid", "deepl", server.url))
        set_project_engines(store, project, ["paid"])
        monkeypatch.setenv("CAESURA_KEY_PAID", server.key)
        now = [0]
        translator = MtTranslator(store, project, clock=lambda: now[0])
        server.error_responses = {("POST", "/v3/glossaries"): MockResponse(400 if recovery == "delay" else 403)}
        assert suggest_and_count_requests() == (1, 0)
        server.error_responses = {}
        assert suggest_and_count_requests() == (1, 0)
        if recovery == "delay":
            now[0] = 601
        elif recovery == "new key":
            translator.reset_backoff()
        else:
            translator.close()
            translator = MtTranslator(store, project)
        assert [suggest_and_count_requests(), suggest_and_count_requests()] == [(2, 1), (2, 1)]
        translator.close()


def test_invalid_response_does_not_block_next_request(store, project, translator, server):
    set_project_engines(store, project, ["libre"])
    server.queued_responses = [MockResponse(200, b"not JSON")]
    assert translator.suggest([Request(T("Yes"))], EN_DE).errors
    assert get_suggestions(translator, "No") == [[("libre", "NO")]]


def test_settings_control_local_model_match_use_completion_and_confidence_marks(
    store, project, translator, tmp_path, monkeypatch
):
    def translate(self, requests, languages):
        return [Output(T("Fuchs" if r.example else "Hund"), bool(r.example)) for r in requests]

    def get_model_results():
        (suggestions,) = translator.suggest([request], EN_DE).suggestions
        marks = [(suggestion.provenance.system, suggestion.low_confidence_spans) for suggestion in suggestions]
        return marks, bool(translator.list_continuations(request, EN_DE, "Der"))

    monkeypatch.setattr(NeuralEngine, "translate", translate)
    install_model(store, str(models.write_opus_model(tmp_path / "tiny", is_random=True)), checks_output=False)
    request = Request(T("The dog."), example=Example("The fox.", "Der Fuchs."))
    assert get_model_results() == ([("tiny", ()), ("tiny + match", ())], True)
    assert not any(b"Fuchs" in path.read_bytes() for path in store.path.parent.iterdir())
    with store.begin_write() as connection:
        settings = replace(MtSettings(), use_match=False, completion=False, mark_low_confidence=True)
        save_settings(connection, settings, project)
    assert get_model_results() == ([("tiny", ((0, 4),))], False)


def test_corrupt_model_is_reported_and_tag_placement_still_works(store, translator, tmp_path):
    model = install_model(store, str(models.write_opus_model(tmp_path / "tiny")))
    (model.directory / "model.bin").write_bytes(b"")
    assert "install it again" in translator.suggest([Request(T("Yes"))], EN_DE).errors[0]
    assert str(translator.place_tags(T("a {1>b<1}"), T("x y"), EN_DE)) == "x {1>y<1}"
    remove_engine(store, "tiny")
    assert translator.suggest([Request(T("Yes"))], EN_DE).errors == ()
