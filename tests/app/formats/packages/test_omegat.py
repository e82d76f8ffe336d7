import pytest

from app.formats.packages import unpack_contents
from app.formats.registry import SUFFIXES
from tests.app.formats.bilingual import build_tmx
from tests.conftest import SHARED, needs_shared
from tm.exchange.tmx import TmxReader

SETTINGS = """<omegat><project version="1.0">
<source_dir>__DEFAULT__</source_dir><tm_dir>{}</tm_dir>
<source_dir_excludes><mask>**/~$*</mask><mask>**/old/**</mask></source_dir_excludes>
<source_lang>EN-US</source_lang><target_lang>DE</target_lang>
</project></omegat>"""
FILES = {
    "omegat.project": SETTINGS.format("tm"),
    "source/part/letter.txt": "The pump is off.\nStart it.\n",
    "source/~$letter.docx": "",
    "source/old/letter.txt": "Stale.",
    "source/photo.png": "",
    "omegat/project_save.tmx": build_tmx({"en-US": "Start it.", "de": "Starten Sie sie."}),
    "tm/mt/engine.tmx": build_tmx({"en-US": "The pump is off.", "de": "Die Pumpe ist ab."}),
    "glossary/glossary.txt": '\ufeff# Terms\r\npump\tPumpe\t5"\r\n\r\nvalve   Ventil\nlone\n',
}


@pytest.fixture
def project(tmp_path):
    for name, text in FILES.items():
        path = tmp_path / "job" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    return tmp_path / "job"


def test_project_directory_yields_documents_memories_and_glossaries(project, tmp_path):
    contents = unpack_contents(project, tmp_path / "scratch", SUFFIXES)
    assert [name for name, _ in contents.documents] == ["part/letter.txt"]
    assert str(contents.languages) == "en-US → de"
    assert [[unit.raw_mt for unit in TmxReader(path)] for path in contents.memories] == [[False], [True]]
    assert contents.skipped == (
        "photo.png is in a format that Caesura cannot translate.",
        "glossary.txt, line 5: it lacks a term or its translation.",
    )


def test_directory_is_imported_as_a_project(cli, project):
    report = cli.json("import", project, "--project", "job")
    added_counts = [(row["as"], row["added"]) for row in report if row["added"]]
    assert added_counts == [("memory", 1), ("memory", 1), ("document", 2), ("terms", 2)]


def write_filters(project, encoding):
    (project / "omegat" / "filters.xml").write_text(
        f"""<filters><filter enabled="false"><files sourceFilenameMask="*" sourceEncoding="UTF-16"/></filter>
        <filter enabled="true"><files sourceFilenameMask="*.txt"/>
        <files sourceFilenameMask="*.properties" sourceEncoding="{encoding}"/></filter></filters>"""
    )


@pytest.mark.parametrize(("declared", "options"), [("ISO-8859-1", []), ("x-unknown", ["--encoding", "latin-1"])])
def test_document_is_read_and_exported_in_its_declared_encoding(cli, project, tmp_path, declared, options):
    (project / "source" / "menu.properties").write_bytes("item=Café\n".encode("latin-1"))
    (project / "source" / "part" / "letter.txt").write_bytes("Naïve\n".encode("utf-8-sig" if options else "utf-8"))
    write_filters(project, declared)
    cli("import", project, "--project", "job", *options)
    assert [row["source"] for row in cli.json("segments", "job")] == ["Café", "Naïve"]
    cli("export", "job", "--out", tmp_path / "out")
    assert (tmp_path / "out" / "menu.properties").read_bytes() == b"item=Caf\xe9\n"


def test_unknown_declared_encoding_is_rejected(cli, project):
    (project / "source" / "menu.properties").write_text("item=Tea")
    write_filters(project, "x-unknown")
    assert "filters.xml: the encoding, x-unknown, is not known" in cli("import", project, status=1).stderr


def test_paths_outside_the_project_directory_are_skipped(project, tmp_path):
    (tmp_path / "other-client.tmx").write_text(build_tmx({"en": "a", "de": "b"}))
    (project / "omegat.project").write_text(SETTINGS.format(".."))
    contents = unpack_contents(project / "omegat.project", tmp_path / "scratch", SUFFIXES)
    assert [path.name for path in contents.memories] == ["project_save.tmx"]
    assert "The tm folder lies outside the project; import it by itself." in contents.skipped


def test_other_directories_and_files_are_not_packages(project, tmp_path):
    assert unpack_contents(project / "source", tmp_path, SUFFIXES) is None
    assert unpack_contents(project / "omegat" / "project_save.tmx", tmp_path, SUFFIXES) is None


@needs_shared
@pytest.mark.parametrize(("name", "memory_count"), [("project_CN_JP", 1), ("project_fuzzy", 5)])
def test_real_projects_import(cli, name, memory_count):
    report = cli.json("import", SHARED / "data/files/omegat-project/omegat" / name)
    assert sum(row["as"] == "memory" for row in report) == memory_count
    assert all(row["added"] for row in report if row["as"] != "memory")


def test_shorthand_tags_are_pretranslated_as_the_documents_tags(cli, project):
    (project / "source/page.html").write_text("<p>Press <b>OK</b> now.</p>")
    source, target = "Press &lt;b0&gt;OK&lt;/b0&gt; now.", "Jetzt &lt;b0&gt;OK&lt;/b0&gt; drücken."
    (project / "omegat/project_save.tmx").write_text(build_tmx({"en-US": source, "de": target}), "utf-8")
    cli("import", project, "--project", "job")
    cli("pretranslate", "job")
    row = cli.json("segments", "job")[0]
    assert (row["target"], row["match"]) == ("Jetzt {1>OK<1} drücken.", 100)


def test_a_penalty_directory_sets_the_memorys_penalty(cli, project):
    (project / "omegat/project_save.tmx").unlink()
    (project / "tm/penalty-030").mkdir()
    (project / "tm/penalty-030/old.tmx").write_text(build_tmx({"en-US": "Start it.", "de": "Los."}))
    cli("import", project, "--project", "job")
    penalties = {row["memory"]: row["penalty"] for row in cli.json("memory", "list", "--project", "job")}
    assert penalties == {"job": 0, "engine": 0, "old-penalty-30": 30}
