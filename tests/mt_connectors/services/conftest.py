import shutil
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from mt_connectors.protocol import Request
from mt_connectors.services import ServiceConfig, open_service
from mt_connectors.services.web import WebConnector
from tests.mt_connectors.services.servers import KEY, run_server
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

EN_ES = LanguagePair("en-US", "es-ES")

_program = shutil.which("apertium-wblank-mode")
needs_apertium = pytest.mark.skipif(
    not _program or not (Path(_program).resolve().parents[1] / "share/apertium/modes/eng-spa.mode").exists(),
    reason="apertium and apertium-eng-spa are not installed",
)


def translate_sources(engine, *sources, languages=EN_ES):
    """Translate `sources`. Inputs and results use the notation of `TaggedText.parse`."""
    outputs = engine.translate([Request(TaggedText.parse(source)) for source in sources], languages)
    return [output and str(output.target) for output in outputs]


@pytest.fixture(autouse=True)
def retry_delays(monkeypatch):
    """The delays between retries in seconds, recorded instead of slept."""
    delays = []
    monkeypatch.setattr(WebConnector, "pause", lambda self, seconds: delays.append(seconds))
    return delays


@pytest.fixture
def connect(monkeypatch):
    """A function that starts a mock server and returns an engine named Work that uses it."""
    monkeypatch.setenv("CAESURA_KEY_WORK", KEY)
    with ExitStack() as stack:

        def connect_engine(server, path="", **settings):
            stack.enter_context(run_server(server))
            settings = {"model": "small"} | settings
            config = ServiceConfig("Work", server.kind, server.url + path, **settings)
            return stack.enter_context(closing(open_service(config)))

        yield connect_engine


@pytest.fixture
def apertium():
    with closing(open_service(ServiceConfig("Work", "apertium"))) as engine:
        yield engine
