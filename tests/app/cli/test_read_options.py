"""`--encoding`, `--status` and `--as` are honoured or reported."""

import pytest

from tests.app.formats.bilingual import build_tmx

LANGUAGES = "--source-lang", "de", "--target-lang", "en"
CP1252 = "--encoding", "windows-1252"
DOCUMENTS = {
    "a.txt": "Größe\r\n",
    "a.md": "# Größe\n",
    "a.srt": "1\n00:00:01,000 --> 00:00:02,000\nGröße\n",
    "a.json": '{"size": "Größe"}',
    "a.html": "<p>Größe</p>",
    "a.po": 'msgid "Größe"\nmsgstr ""\n',
}


@pytest.fixture
def write_file(tmp_path):
    def write_text(name, text, encoding="cp1252"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(encoding))
        return path

    return write_text


def list_sources(cli, project="P"):
    return [segment["source"] for segment in cli.json("segments", project)]


@pytest.mark.parametrize("name", DOCUMENTS)
def test_document_with_encoding_exports_characters_outside_it(cli, write_file, tmp_path, name):
    path = write_file(name, DOCUMENTS[name])
    assert "--encoding" in cli("import", path, "--project", "P", *LANGUAGES, status=1).stderr
    cli("import", path, "--project", "P", *LANGUAGES, *CP1252)
    cli("export", "P", "--out", tmp_path / "untouched")
    assert (tmp_path / "untouched" / name).read_bytes() == path.read_bytes()

    cli("pretranslate", "P", "--pseudo")
    cli("export", "P", "--out", tmp_path / "out")
    cli("import", tmp_path / "out" / name, "--project", "Q", *LANGUAGES, *CP1252)
    (segment,) = cli.json("segments", "Q")
    assert segment["target" if name == "a.po" else "source"] == "⟦Größe⟧"


def test_export_keeps_an_encoding_that_has_all_characters(cli, write_file, tmp_path):
    memory = write_file("m.tmx", build_tmx({"de": "Größe", "en": "Size in €"}), "utf-8")
    cli("import", memory, write_file("a.txt", "Größe\r\n"), "--project", "P", *LANGUAGES, *CP1252)
    cli("pretranslate", "P")
    cli("export", "P", "--out", tmp_path / "out")
    assert (tmp_path / "out/a.txt").read_bytes() == b"Size in \x80\r\n"


@pytest.mark.parametrize(("encoding", "options"), [("utf-8", ()), ("cp1252", CP1252)])
def test_update_uses_the_encoding_of_the_new_file(cli, write_file, tmp_path, encoding, options):
    cli("import", write_file("a.txt", "Größe\n"), "--project", "P", *LANGUAGES, *CP1252)
    path = write_file("new/a.txt", "Größe\nHöhe\n", encoding)
    assert cli.json("update", "P", path, *options)[0]["kept"] == 1
    assert list_sources(cli) == ["Größe", "Höhe"]
    cli("export", "P", "--out", tmp_path / "out")
    assert (tmp_path / "out/a.txt").read_bytes() == path.read_bytes()


def test_update_corrects_a_wrong_encoding(cli, write_file):
    path = write_file("a.txt", "Файл", "cp1251")
    cli("import", path, "--project", "P", *LANGUAGES, *CP1252)
    cli("import", path, "--project", "P", *LANGUAGES, "--encoding", "cp1251", status=1)
    cli("update", "P", path, "--encoding", "cp1251")
    assert list_sources(cli) == ["Файл"]


def test_encoding_that_contradicts_a_po_header_is_rejected(cli, write_file):
    header = 'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=KOI8-R\\n"\n\n'
    path = write_file("a.po", header + DOCUMENTS["a.po"])
    result = cli("import", path, *LANGUAGES, *CP1252, status=1)
    assert "declares the charset KOI8-R, not cp1252" in result.stderr


def test_unknown_status_imports_nothing_until_mapped(cli, write_file):
    path = write_file("t.csv", "en,de,status\nsize,Größe,approved\nsize,Maß,Old\n")
    error = cli("terms", "import", "T", path, *CP1252, status=1).stderr
    assert "line 3: the term status “Old”" in error
    assert "--status" in error
    assert cli.json("terms", "list") == []
    cli("terms", "import", "T", path, *CP1252, "--status", "old=forbidden")
    cli("import", path, "--project", "P", *CP1252, "--status", "old=forbidden")
    for name in "TP":
        assert "de: Maß (forbidden)" in cli("terms", "show", name).stdout


def test_score_compare_and_match_accept_an_encoding(cli, write_file):
    text = "Die Größe der Datei"
    files = "--hyp", write_file("h.txt", text), "--ref", write_file("r.txt", text, "utf-16")
    assert cli.json("score", "--metric", "hter", *files, *CP1252)[0]["score"] == 0
    rows = cli.json("compare", "--metric", "chrf", *files, *CP1252)
    assert [row["score"] for row in rows if "score" in row] == [100]
    scorecard_path = write_file("c.csv", "criterion,weight,Größe\nspeed,2,3\n")
    assert cli.json("compare", "--scorecard", scorecard_path, *CP1252)[0]["system"] == "Größe"
    cli("import", write_file("m.tmx", build_tmx({"de": text, "en": "The size"}), "utf-8"))
    (result,) = cli.json("match", "--memory", "m", *LANGUAGES, *CP1252, input=text.encode("cp1252"))
    assert result["matches"][0]["score"] == 100


@pytest.fixture
def package(write_file):
    write_file("job/source/a.txt", "Größe")
    write_file("job/glossary/g.txt", "Größe\tsize")
    write_file("job/tm/m.tmx", build_tmx({"de": "Datei", "en": "File"}), "utf-8")
    settings = "<source_lang>de</source_lang><target_lang>en</target_lang>"
    return write_file("job/omegat.project", f"<omegat><project>{settings}</project></omegat>")


@pytest.mark.parametrize("role", ["memory", "document", "terms"])
def test_role_selects_the_files_of_a_package(cli, package, role):
    result = cli("import", package, "--as", role, "--project", "P", *CP1252)
    assert len(result.stdout.splitlines()) == 1
    assert result.stderr.count(f"was not imported as {role}") == 2
    assert list_sources(cli) == (["Größe"] if role == "document" else [])
    assert ("de: Größe" in cli("terms", "show", "P", status=int(role != "terms")).stdout) == (role == "terms")


def test_role_without_a_file_in_the_package_is_rejected(cli, package):
    (package.parent / "tm/m.tmx").unlink()
    result = cli("import", package, "--as", "memory", *CP1252, status=1)
    assert "nothing that can be imported as memory" in result.stderr


@pytest.mark.parametrize(("name", "role"), [("a.json", "terms"), ("a.txt", "memory"), ("a.csv", "document")])
def test_role_that_does_not_fit_the_file_is_rejected(cli, write_file, name, role):
    path = write_file(name, '["a", "b"]')
    assert name in cli("import", path, "--as", role, "--project", "P", *LANGUAGES, status=1).stderr
    assert cli.json("project", "list") == []


@pytest.mark.parametrize("options", [CP1252, LANGUAGES, ("--no-split",), ("--status", "a=admitted")])
def test_option_without_effect_is_reported(cli, write_file, options):
    path = write_file("m.tmx", build_tmx({"de": "Datei", "en": "File"}), "utf-8")
    assert "not used" in cli("import", path, *options).stderr


def test_srx_without_splitting_is_rejected(cli, write_file):
    result = cli("import", write_file("a.txt", "A"), "--srx", "a.srx", "--no-split", status=1)
    assert "SRX rules cannot be used" in result.stderr
