"""Every command writes through `tm.outputs`, and so overwrites only its own output."""

import ast
import re
from pathlib import Path

import click
import pytest

from app.cli.root import caesura
from app.documents.export_preflight import propose_export_directory
from tests.projects import load_segments, make_project, write_tmx_file, write_xliff_file
from tm.store.projects import list_documents

REPOSITORY = Path(__file__).parents[2]
FRENCH = ("--source-lang", "en", "--target-lang", "fr")
GERMAN = ("--source-lang", "en", "--target-lang", "de")

# `richtext.write_text` writes to a QTextCursor, not to a file.
WRITING_CALL = re.compile(
    r"((?<!^richtext)\.(write_text|write_bytes|touch|rename|copy_into|move_into|savefig|tofile)"
    r"|^shutil\.(copy\w*|move)|^os\.(replace|link)|^replace_atomically|^Q(Save)?File|^QPdfWriter)$"
)
WRITING_NAME = re.compile(r"write_|touch|rename|_into|savefig|tofile|shutil|os\.|atomically|File|QPdfWriter|open\(")
WRITING_MODE = re.compile(r"[wax][bt+]*|r[bt]?\+b?")
TEMP_FILE_PROVIDERS = ("write_output", "add_file")
# Modules that write no user-visible file with these calls.
INTERNAL_WRITERS = (
    "tm/files.py",
    "tm/output",  # The writer itself.
    "tm/store/",  # The store and its backups.
    "app/qa/dictionaries.py",  # Installed dictionaries.
    "app/alignment/encoder_install.py",  # The installed encoder.
    "app/documents/draft.py",  # Renames a file inside its private temporary directory.
    "app/editing/text_rescue.py",  # Creates its file exclusively, so it overwrites none.
    "app/formats/packages/omegat.py",  # The importer's scratch directory.
    "app/formats/packages/trados.py",
    "app/research/interchange/jsonl.py",  # The scratch directory of `export_log`.
    "app/research/interchange/atag/writer.py",
    "app/research/interchange/translog/exporter.py",
)
# Calls that write to an in-memory buffer or to a file in a scratch directory.
INTERNAL_CALLS = {
    ("app/formats/archive.py", "zipfile.ZipFile(buffer"),
    ("app/formats/handoff/word_writing.py", "zipfile.ZipFile(buffer"),
    ("app/research/productivity/plots.py", "axes.figure.savefig(data"),
    ("app/research/package_file.py", "zipfile.ZipFile(output"),
    ("app/research/package_file.py", "archive.open(_build_entry"),
    ("app/projects/rescue_files.py", ""),  # It erases text in the rescue files that the store has a record of.
    ("app/research/studies/results_writer.py", "path.write_text(page"),
    ("app/research/studies/results_writer.py", "(directory / LOG_MEMBER)"),
    ("app/formats/pdf/docx_writer.py", "zipfile.ZipFile(buffer"),
}


def find_bypassing_calls(source):
    """Yield each call in `source` that writes a file other than a `tm.outputs` temp file."""
    if not WRITING_NAME.search(source):  # Saves parsing most modules.
        return
    tree = ast.parse(source)
    bindings = [
        (node.optional_vars, node.context_expr) if isinstance(node, ast.withitem) else (node.targets[0], node.value)
        for node in ast.walk(tree)
        if isinstance(node, ast.withitem | ast.Assign)
    ]
    temp_file_names = {ast.unparse(name) for name, value in bindings if name and is_temp_file_call(value)}
    for call in (node for node in ast.walk(tree) if isinstance(node, ast.Call)):
        function = ast.unparse(call.func)
        if not WRITING_NAME.search(f"{function}("):
            continue
        modes = [*call.args, *(keyword.value for keyword in call.keywords if keyword.arg == "mode")]
        opens_for_writing = function.endswith(("open", "ZipFile")) and any(
            isinstance(mode, ast.Constant) and WRITING_MODE.fullmatch(str(mode.value)) for mode in modes
        )
        operands = [getattr(call.func, "value", call.func), *call.args[:1]]
        is_temp_file = any(is_temp_file_call(node) or ast.unparse(node) in temp_file_names for node in operands)
        if (opens_for_writing or WRITING_CALL.search(function)) and not is_temp_file:
            yield ast.unparse(call)


def is_temp_file_call(node):
    return isinstance(node, ast.Call) and ast.unparse(node.func).endswith(TEMP_FILE_PROVIDERS)


def list_commands(command, names=()):
    if not isinstance(command, click.Group):
        return [(" ".join(names), command)]
    children = {name: command.get_command(None, name) for name in command.list_commands(None)}
    return [pair for n, child in children.items() for pair in list_commands(child, (*names, n))]


def test_no_module_writes_a_file_without_the_output_writer():
    paths = [*(REPOSITORY / "app").rglob("*.py"), *(REPOSITORY / "tm").rglob("*.py")]
    bypasses = [
        (name, call)
        for path in paths
        if not (name := path.relative_to(REPOSITORY).as_posix()).startswith(INTERNAL_WRITERS)
        for call in find_bypassing_calls(path.read_text("utf-8"))
        if not any(name == module and call.startswith(start) for module, start in INTERNAL_CALLS)
    ]
    assert not bypasses, "write user-visible files with tm.outputs.write_output"


@pytest.mark.parametrize(
    "source",
    [
        "path.write_text('x')",
        "open(path, mode='wb')",
        "zipfile.ZipFile(path, 'w')",
        "shutil.copyfile(source, path)",
        "with replace_atomically(path) as temp_path: pass",
    ],
)
def test_bypass_is_detected(source):
    assert list(find_bypassing_calls(source))


def test_every_command_with_an_output_option_has_the_replace_flag():
    for name, command in list_commands(caesura):
        options = {option: parameter for parameter in command.params for option in parameter.opts}
        if options.keys() & {"--out", "--csv", "--html"}:
            assert options["--replace"].is_flag, name


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("send Job --out", "job.xlf"),
        ("memory export client --out", "memory.tmx"),
        ("analyse Job --csv", "analysis.csv"),
        ("project changes Job --out", "changes.html"),
        ("review score Job --out", "review.html"),
        ("review typology Job --out", "typology.toml"),
        ("review guidelines Job --out", "guidelines.toml"),
        ("rules export --project Job --out", "rules.yaml"),
        ("source check Job --out", "flags.csv"),
        ("source terms Job --out", "terms.csv"),
    ],
)
def test_command_replaces_only_its_own_earlier_output(cli, store, tmp_path, command, name):
    make_project(store, tmp_path / "in", ("One", "Eins"), memory=[("One", "Eins")])
    cli("rules", "add", "--project", "Job", "--find", "Eins", "--replace", "1")
    (path := tmp_path / name).write_text("foreign")
    message = cli(*command.split(), path, status=1).stderr
    assert str(path) in message
    assert "--replace" in message
    assert path.read_text() == "foreign"
    cli(*command.split(), path, "--replace")
    cli(*command.split(), path)
    assert path.read_bytes() != b"foreign"


def test_export_does_not_overwrite_a_moved_original_or_another_projects_output(cli, tmp_path):
    (original := tmp_path / "manual.txt").write_text("The original.")
    cli("import", original, "--project", "DE", *GERMAN)
    cli("import", original, "--project", "FR", *FRENCH)
    cli("pretranslate", "DE", "--pseudo")
    (tmp_path / "job").mkdir()
    moved_path = original.rename(tmp_path / "job" / original.name)
    cli("export", "DE", "--out", moved_path.parent, status=1)
    cli("export", "DE", "--out", moved_path.parent, "--replace-originals", status=1)
    assert moved_path.read_text() == "The original."
    cli("export", "DE", "--out", tmp_path / "out")
    cli("export", "FR", "--out", tmp_path / "out", status=1)
    assert "⟦" in (tmp_path / "out" / original.name).read_text("utf-8")
    cli("project", "rename", "DE", "German")
    cli("export", "German", "--out", tmp_path / "out")


def test_recreated_store_with_equal_ids_and_names_owns_no_earlier_output(cli, tmp_path):
    database, memory = tmp_path / "other.db", write_tmx_file(tmp_path / "m.tmx", [("One", "Eins")])
    for status in (0, 1):
        cli("--db", database, "import", write_xliff_file(tmp_path / "job.xlf", "One"), memory)
        cli("--db", database, "export", "job", "--out", tmp_path / "out", status=status)
        cli("--db", database, "memory", "export", "m", "--out", tmp_path / "x.tmx", status=status)
        database.unlink()


def test_export_changes_no_file_if_one_destination_is_a_directory(cli, tmp_path):
    cli("import", *(write_xliff_file(tmp_path / f"{name}.xlf", "One") for name in "abc"), "--project", "P")
    (tmp_path / "out" / "b.xlf").mkdir(parents=True)
    old_paths = [tmp_path / "out" / name for name in ("a.xlf", "c.xlf")]
    for path in old_paths:
        path.write_text("old")
    message = cli("export", "P", "--out", tmp_path / "out", "--replace", status=1).stderr
    assert "b.xlf: this is a directory" in message
    assert [path.read_text() for path in old_paths] == ["old", "old"]


def test_export_reports_error_level_findings_unless_ignored(cli, store, tmp_path):
    units = ("One", "Eins"), ("Press {1} now", "Jetzt drücken"), ("%s files", "Dateien")
    make_project(store, tmp_path, *units)
    assert "segment 2" in cli("export", "Job", "--out", tmp_path / "out").stderr
    cli("qa", "Job", "--ignore", 2, "tags")
    (record,) = cli.json("export", "Job", "--out", tmp_path / "out")
    assert record["errors"] == [{"number": 3, "message": "Placeholder %s is missing."}]


def test_error_level_checks_cover_every_module_that_reports_errors():
    paths = (REPOSITORY / "app" / "qa").rglob("*.py")
    modules = {path.stem for path in paths if b"Severity.ERROR" in path.read_bytes()}
    # `ranking` only sorts findings.
    expected = {"completeness", "icu", "numbers", "placeholders", "ranking", "regex_checks", "tags"}
    assert modules == expected, "update ERROR_LEVEL_CHECKS"


def test_proposed_directory_is_named_for_the_target_language(store, tmp_path):
    project = make_project(store, tmp_path / "in", "One", languages=("en", "pt-BR"))
    with store.begin_read() as connection:
        documents = list_documents(connection, project.id)
    assert propose_export_directory(documents, load_segments(store, project), tmp_path) == tmp_path / "in" / "pt-BR"
