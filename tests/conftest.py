import json
import os
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

from app.cli.root import caesura
from tm.store.database import Store

pytest_plugins = ["tests.sessions", "tests.startup_cache"]
os.environ["QT_QPA_PLATFORM"] = "offscreen"
if sys.platform == "win32":  # There, the offscreen platform has no fonts by default.
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"
needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the public test data (../shared) is not beside the checkout"
)


@pytest.fixture(autouse=True)
def isolated_directories(tmp_path, tmp_path_factory, monkeypatch):
    """Keep every test away from the user's store, models and keyring."""
    monkeypatch.setenv("CAESURA_DB", str(tmp_path / "data" / "caesura.db"))
    monkeypatch.setenv("CAESURA_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("CAESURA_OUTPUT_STATE", str(tmp_path_factory.mktemp("output-state")))
    monkeypatch.setenv("CAESURA_OPUS_MT", "nowhere://")  # No address, so nothing is contacted.
    monkeypatch.setenv("CAESURA_DICTIONARIES_URL", "nowhere://")
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")


@pytest.fixture
def store(isolated_directories):
    with Store(Path(os.environ["CAESURA_DB"])) as test_store:
        yield test_store


class Cli:
    """Runs `caesura` in this process, on the same file as the `store` fixture."""

    def __call__(self, *args, input=None, status=0):
        result = CliRunner().invoke(caesura, list(map(str, args)), input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    def json(self, *args, **options):
        lines = self(*args, "--json", **options).stdout.split("\n")
        return [json.loads(line) for line in lines if line]


@pytest.fixture
def cli():
    return Cli()


@pytest.fixture(scope="session")
def t5_models(pytestconfig):
    """A models directory with t5-small, which is downloaded once into pytest's cache."""
    from filelock import FileLock

    from mt_connectors.local.install import install_model
    from mt_connectors.local.model_store import list_installed_models
    from mt_connectors.protocol import EngineError

    directory = pytestconfig.cache.mkdir("models")
    with pytest.MonkeyPatch.context() as patch, FileLock(f"{directory}.lock"):
        patch.setenv("CAESURA_MODELS", str(directory))
        try:
            list_installed_models().get("t5-small") or install_model("t5-small", "t5-small")
        except EngineError as error:
            pytest.skip(f"t5-small cannot be downloaded: {error}")
    return directory
