import pytest

from tests.app.qa.projects import make_project, make_segment


@pytest.fixture
def glossary(tmp_path):
    (tmp_path / "glossary.csv").write_text("English;German;Note\nfile;Datei;Größe", "utf-8")
    return tmp_path / "glossary.csv"


@pytest.mark.parametrize("suffix", ["tbx", "csv"])
def test_term_base_round_trips_through_export_and_import(cli, glossary, tmp_path, suffix):
    cli("terms", "import", "First", glossary)
    cli("terms", "export", "First", "--out", tmp_path / f"out.{suffix}")
    cli("terms", "import", "Second", tmp_path / f"out.{suffix}")
    (entry,) = cli.json("terms", "show", "Second", "--find", "GRÖSSE")
    assert [term["text"] for term in entry["terms"]] == ["file", "Datei"]
    assert cli.json("terms", "import", "First", tmp_path / f"out.{suffix}") == [
        {"added": 0, "duplicates": 1, "skipped": 0}
    ]


def test_new_project_terms_are_added_to_the_writable_term_base(cli, store, glossary):
    make_project(store, make_segment("Open the file."))
    cli("terms", "import", "Client", glossary)
    cli("terms", "attach", "Client", "--project", "Job", "--writable")
    cli("terms", "add", "Job", "folder", "Ordner")
    cli("terms", "rename", "Client", "Acme")
    assert cli.json("terms", "list") == [{"name": "Acme", "entries": 2, "projects": ["Job"]}]
    cli("terms", "detach", "Acme", "--project", "Job")
    assert cli.json("terms", "list")[0]["projects"] == []


def test_delete_requires_confirmation(cli, glossary):
    cli("terms", "import", "Client", glossary)
    cli("terms", "delete", "Client", input="n\n", status=1)
    assert len(cli.json("terms", "list")) == 1
    cli("terms", "delete", "Client", "--yes")
    assert cli.json("terms", "list") == []


def test_glossary_without_languages_error_names_the_required_options(cli, glossary):
    glossary.write_text("file,Datei")
    assert "--source-lang" in cli("terms", "import", "Client", glossary, status=1).stderr
    assert cli.json("terms", "list") == []
