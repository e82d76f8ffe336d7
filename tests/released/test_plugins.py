"""An MT plug-in that was written for the release still loads and translates."""

import inspect
import json
import os
import shutil
import subprocess
import sys

import pytest

from mt_connectors import protocol
from mt_connectors.services import Need, Service
from mt_connectors.services.web import Refusal
from tests.released.servers import serve_http
from tests.released.snapshots import DATA_DIRECTORY

ENTRY_POINTS = "[caesura.mt_services]\nacme = caesura_acme:ACME\ncopy = caesura_acme:COPY\n"
# Entry points are cached for a process's lifetime, so the commands run in a new process.
SCRIPT = """
import json, sys
from app.main import main

for arguments in json.loads(sys.argv[1]):
    sys.argv[1:] = arguments
    try:
        main()
    except SystemExit as error:
        if error.code:
            raise
"""


@pytest.fixture
def run_commands(cli, tmp_path):
    """Run commands with the plug-in installed, on the project `Job`."""
    site_directory = tmp_path / "site"
    metadata_directory = site_directory / "caesura_acme-1.0.dist-info"
    metadata_directory.mkdir(parents=True)
    (metadata_directory / "METADATA").write_text("Name: caesura-acme\nVersion: 1.0\n")
    (metadata_directory / "entry_points.txt").write_text(ENTRY_POINTS)
    shutil.copy(DATA_DIRECTORY / "inputs/caesura_acme.py", site_directory)
    cli("import", DATA_DIRECTORY / "inputs/tagged.xlf", "--project", "Job")

    def run_commands(url, *commands):
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(site_directory), *sys.path]),
            "ACME_URL": url,
            "CAESURA_KEY_MY_ACME": "test-key",
        }
        arguments = [sys.executable, "-c", SCRIPT, json.dumps(commands)]
        return subprocess.run(arguments, env=environment, cwd=tmp_path, capture_output=True, encoding="utf-8")

    return run_commands


def list_commands(kind):
    return (["mt", "add", kind, "--as", "My Acme"], ["mt", "use", "Job", "My Acme"], ["pretranslate", "Job"])


def test_web_connector_sends_batches_with_the_key_and_keeps_tags(cli, run_commands):
    requests = []

    def handle_request(path, headers, body):
        request = json.loads(body)
        requests.append((path, headers["Authorization"], request["from"], request["to"]))
        assert len(request["texts"]) <= 2
        texts = [text.replace("Save", "Speichern") for text in request["texts"]]
        return 200, json.dumps({"texts": texts}).encode()

    with serve_http(handle_request) as url:
        result = run_commands(url, *list_commands("acme"))
    assert result.returncode == 0, result.stderr
    assert requests == [("/translate", "Bearer test-key", "en", "de")] * 2
    segment = cli.json("segments", "Job")[0]
    assert (segment["target"], segment["origin"]) == ("Press {1>Speichern<1} now{2}.", "mt")


def test_refusal_override_classifies_a_status_code(run_commands):
    with serve_http(lambda *request: (418, b"{}")) as url:
        result = run_commands(url, *list_commands("acme"))
    assert "has no quota left" in result.stdout + result.stderr


def test_connector_translates_without_a_network(cli, run_commands):
    result = run_commands("", *list_commands("copy"))
    assert result.returncode == 0, result.stderr
    assert cli.json("segments", "Job")[0]["target"] == "Press {1>Save<1} now{2}."


def test_key_variable_includes_a_non_default_host(cli):
    result = cli("mt", "add", "deepl", "--as", "My DeepL", "--url", "https://mt.example.invalid")
    assert "CAESURA_KEY_MY_DEEPL_AT_MT_EXAMPLE_INVALID" in result.stdout


@pytest.mark.parametrize(
    ("function", "parameter_names"),
    [
        (
            Service,
            "kind title opener url default_url key model region uses_terms uses_example uses_neighbours second_url",
        ),
        (protocol.TermHint, "source target"),
        (protocol.Example, "source target"),
        (protocol.Request, "source terms example before after unguided"),
        (protocol.Output, "target used_example doubtful"),
        (protocol.EngineError, "failure message"),
        (protocol.Engine.translate, "self requests languages"),
        (protocol.Engine.close, "self"),
    ],
)
def test_parameters_keep_their_names_and_order(function, parameter_names):
    expected = parameter_names.split()
    assert list(inspect.signature(function).parameters)[: len(expected)] == expected


@pytest.mark.parametrize(
    ("enum", "member_names"),
    [
        (Need, "NO OPTIONAL REQUIRED"),
        (protocol.Failure, "KEY QUOTA LANGUAGE CONNECTION MODEL REPLY"),
        (Refusal, "KEY QUOTA LANGUAGE MODEL TOO_LARGE TOO_FAST BUSY OTHER"),
    ],
)
def test_enums_keep_their_members(enum, member_names):
    assert set(member_names.split()) <= set(enum.__members__)
