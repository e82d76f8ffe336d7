from tests.mt_connectors.local import models
from tests.mt_connectors.local.storage import BUCKET_PATH, serve_models
from tm.store.projects import create_project


def test_install_list_and_remove(cli, tmp_path):
    cli("mt", "install", models.write_prepared_tmx(tmp_path / "a.tmx", ("Yes", "Ja")), "--as", "agency")
    cli("mt", "install", models.write_opus_model(tmp_path / "tiny"))
    engines = [
        (engine["name"], engine["kind"], engine["sources"], engine["targets"]) for engine in cli.json("mt", "list")
    ]
    assert engines == [("agency", "prepared", ["en"], ["de"]), ("tiny", "opus-mt", ["en"], ["de"])]
    cli("mt", "remove", "agency")
    assert "there is tiny" in cli("mt", "remove", "agency", status=1).stderr


def test_model_url_listed_as_available_can_be_installed(cli, tmp_path, monkeypatch):
    archive = models.zip_directory(models.write_opus_model(tmp_path / "tiny"), tmp_path / "tiny.zip")
    with serve_models(monkeypatch) as storage:
        storage.files[f"{BUCKET_PATH}en-de/opus+bt-2021-04-30.zip"] = archive.read_bytes()
        (release,) = cli.json("mt", "available", "EN", "de_DE")
        assert "opus+bt-2021-04-30: en → de" in cli("mt", "install", release["url"]).stdout
        assert "no model for en → fi" in cli("mt", "install", "opus-mt-en-fi", status=1).stderr


def test_installing_an_invalid_model_source_reports_the_cause(cli, tmp_path):
    (tmp_path / "notes.txt").write_text("text")
    model_without_readme = models.write_opus_model(tmp_path / "tiny", readme=False)
    for source, cause in (
        ("nonsense", "neither a file nor a model's name"),
        (tmp_path / "absent.zip", "absent.zip: no such file"),
        (tmp_path / "notes.txt", "neither a whole zip file"),
        (model_without_readme, "give --source-lang and --target-lang"),
    ):
        assert cause in cli("mt", "install", source, status=1).stderr


def test_service_is_disabled_by_default_and_enabling_it_prints_its_host(cli, store):
    with store.begin_write() as connection:
        create_project(connection, "Job")
    cli("mt", "add", "libretranslate", "--as", "libre", "--url", "http://127.0.0.1:5000")
    assert cli.json("mt", "use", "Job") == []
    assert cli("mt", "use", "Job", "libre").stdout == "libre sends text to 127.0.0.1:5000.\n"
    cli("mt", "remove", "libre")
    cli("mt", "add", "libretranslate", "--as", "libre", "--url", "http://127.0.0.1:5000")
    assert cli.json("mt", "use", "Job") == []


def test_api_key_is_not_stored_without_a_keyring(cli, store):
    cli("mt", "add", "deepl", "--url", "http://127.0.0.1:5000")
    result = cli("mt", "key", "deepl", input="s3cret-key\n", status=1)
    assert "CAESURA_KEY_DEEPL" in result.stderr
    assert "s3cret" not in result.output
    assert not any(b"s3cret" in path.read_bytes() for path in store.path.parent.iterdir())
