from mt_connectors.local.model_store import list_installed_models
from tests.faults.test_client_separation import SOURCE, install_prepared_mt, write_tmx_file


def test_duplicate_default_name_gets_a_numeric_suffix(cli, tmp_path):
    cli("mt", "install", write_tmx_file(tmp_path / "job.tmx", [(SOURCE, "Client A")]))
    expected = list_installed_models()["job"]
    for name in ("job (2)", "job (3)"):
        result = cli("mt", "install", write_tmx_file(tmp_path / "job.tmx", [(SOURCE, "Client B")]))
        assert f"Installed {name}:" in result.stdout
    assert list_installed_models()["job"] == expected


def test_explicit_name_is_overwritten_only_with_replace_flag(cli, tmp_path):
    install_prepared_mt(cli, tmp_path, "Client A")
    original = list_installed_models()["job"]
    for name in ("job", "JOB"):
        result = cli("mt", "install", tmp_path / "mt.tmx", "--as", name, status=1)
        assert "--replace" in result.stderr
    assert list_installed_models()["job"] == original
    install_prepared_mt(cli, tmp_path, "Client B", "--replace")
    assert list_installed_models()["job"].stamp != original.stamp
