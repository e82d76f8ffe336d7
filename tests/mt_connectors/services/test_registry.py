import subprocess
import sys

import pytest

from mt_connectors.services import (
    ServiceConfig,
    check_config,
    get_host,
    get_plugin_errors,
    get_services,
    open_service,
    registry,
)
from tests.mt_connectors.services.conftest import translate_sources
from tm.errors import CaesuraError

PLUGIN_SOURCE = """
from mt_connectors.services import Need, Service
from mt_connectors.services.connector import Connector, Draft

class Echo(Connector):
    def send(self, requests, languages):
        return [Draft(request.source) for request in requests]

    def close(self):
        pass

ECHO = Service("echo", "Echo", Echo, url=Need.NO)
SILENT = Service("silent", "Silent", Echo)
USURPER = Service("deepl", "Not DeepL", Echo)
"""
ENTRY_POINTS = """
[caesura.mt_services]
absent = no_such_module:SERVICE
echo = echo_plugin:ECHO
odd = echo_plugin:Echo
silent = echo_plugin:SILENT
usurper = echo_plugin:USURPER
"""


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    (tmp_path / "echo_plugin.py").write_text(PLUGIN_SOURCE)
    dist_info_directory = tmp_path / "echo_plugin-1.dist-info"
    dist_info_directory.mkdir()
    (dist_info_directory / "METADATA").write_text("Name: echo-plugin\nVersion: 1\n")
    (dist_info_directory / "entry_points.txt").write_text(ENTRY_POINTS)
    monkeypatch.syspath_prepend(tmp_path)
    registry._discover_services.cache_clear()
    yield
    registry._discover_services.cache_clear()


def test_a_plugin_adds_a_service(plugins):
    config = ServiceConfig("Mine", "echo")
    assert translate_sources(open_service(config), " a {1>b<1}", "{1}") == [" a {1>b<1}", None]
    assert get_host(config) == ""


def test_broken_plugins_are_skipped_and_their_errors_reported(plugins):
    assert set(get_plugin_errors()) == {"absent", "odd", "usurper"}
    assert get_services()["deepl"].title == "DeepL"
    with pytest.raises(CaesuraError, match=r"did not load .*no_such_module"):
        open_service(ServiceConfig("Mine", "absent"))


@pytest.mark.parametrize(
    ("kind", "url", "expected"),
    [
        ("google", "", "translation.googleapis.com"),
        ("deepl", "", "api.deepl.com or api-free.deepl.com"),
        ("deepl", "https://api-free.deepl.com", "api-free.deepl.com"),
        ("openai", "", "localhost:11434"),
        ("openai", " HTTPS://LLM.example.com/v1/ ", "llm.example.com"),
        ("apertium", "", ""),
        ("absent", "", "an unknown host"),
        ("silent", "", "an unknown host"),
    ],
)
def test_destination_host_is_derived_from_the_config(plugins, kind, url, expected):
    assert get_host(ServiceConfig("Mine", kind, url)) == expected


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("name", " ", "needs a name"),
        ("url", "localhost:5000", "must start with http"),
        ("url", "file:///secret", "must start with http"),
        ("url", "https://me:secret@example.com", "password"),
        ("url", "https://example.com/?key=secret", "key"),
        ("url", "https://example.com/#secret", "key"),
        ("url", "https://example.com/sk-secretsecretsecretsecret/v1", "seems to hold a key"),
        ("url", "https://example.com:secret", "must name a host"),
        ("url", "https://exa mple.com", "must name a host"),
        ("url", "https://a..b", "must name a host"),
        ("url", "https://[::1", "must name a host"),
        ("url", "https://", "must name a host"),
        ("model", "sk-proj-secretsecretsecretsecret", "seems to hold a key"),
        ("region", "secret" + "0" * 26, "short name"),
        ("region", "west\r\nX-secret: 1", "short name"),
    ],
)
def test_invalid_settings_are_rejected_without_echoing_the_value(field, value, cause):
    with pytest.raises(CaesuraError, match=cause) as raised:
        ServiceConfig(**{"name": "Mine", "kind": "openai", field: value})
    assert "secret" not in str(raised.value)


def test_unknown_kind_or_missing_model_is_rejected():
    with pytest.raises(CaesuraError, match="called babel; choose from deepl, google"):
        check_config(ServiceConfig("Mine", "babel"))
    with pytest.raises(CaesuraError, match="Mine needs the name of a model"):
        check_config(ServiceConfig("Mine", "openai"))


def test_listing_the_services_imports_no_heavy_library():
    code = (
        "import sys, mt_connectors.keys; from mt_connectors.services import get_services; get_services();"
        "print({'httpx', 'keyring', 'langcodes', 'lxml'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
