"""Scenarios that fill a `Snapshot`. Each starts with no store, in a copy of `data/inputs`.

A `write_*` scenario also produces the files in `data/files`, which a `read_*` scenario opens.
"""

import json
import lzma
import os
import shutil
import tomllib
from pathlib import Path
from unittest.mock import patch
from zipfile import ZipFile

import click

from app.cli.root import caesura
from tests.released import adapters
from tests.released.servers import serve_http
from tests.released.snapshots import DATA_DIRECTORY, list_key_paths, list_store_names, query_store, read_csv_rows

LANGUAGES = "--source-lang en --target-lang de"
SYSTEMS = "--source source.txt --hyp old.txt --hyp new.txt --ref reference.txt --target-lang de"
MEASURE_LEVELS = ("segments", "visits", "documents", "participants", "pauses", "units")
FILES_DIRECTORY = DATA_DIRECTORY / "files"


def walk_commands(command=caesura, path=("caesura",), parent=None):
    context = click.Context(command, parent)
    yield " ".join(path), command
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            yield from walk_commands(command.get_command(context, name), (*path, name), context)


def list_commands(snapshot):
    """Arguments are pinned by position, because a user never types their Python names."""
    for path, command in walk_commands():
        snapshot.add_names(path, ())
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        for parameter in command.params:
            if parameter in arguments:
                names = [f"argument {arguments.index(parameter) + 1}"]
            else:
                names = [*parameter.opts, *parameter.secondary_opts]
            traits = ["", " (optional)" * (not parameter.required)]
            is_flag = getattr(parameter, "is_flag", False)
            traits += [" (flag)" if is_flag else f" (nargs={parameter.nargs})"]
            traits += [" (repeatable)" * parameter.multiple]
            for value_type in getattr(parameter.type, "types", [parameter.type]):
                if isinstance(value_type, click.Choice):
                    choices = (value_type.normalize_choice(c, None) for c in value_type.choices)
                    traits += [f" = {choice}" for choice in choices]
            snapshot.add_names(path, (name + trait for name in names for trait in traits))
        required_count = sum(parameter.required for parameter in command.params)
        snapshot.values[f"{path}: required parameter count"] = required_count


def list_identifiers(snapshot):
    for label, values in adapters.get_string_enum_values().items():
        snapshot.add_names(label, values)
    for name, suffixes in adapters.get_format_suffixes().items():
        snapshot.add_names(f"format {name}", suffixes)
    snapshot.add_names("service kinds", adapters.get_service_kinds())
    snapshot.values |= adapters.get_integer_enum_values()
    snapshot.values["shortcuts"] = adapters.get_default_shortcuts()
    snapshot.values["docks"] = adapters.get_dock_titles()


def _read_settings():
    rows = query_store('SELECT "group", "values" FROM settings WHERE project_id IS NULL')
    return {group: json.loads(values) for group, values in rows}


def store_settings(snapshot):
    adapters.load_and_save_settings()
    snapshot.values["defaults"] = _read_settings()
    for group, values in json.loads(Path("settings.json").read_bytes()).items():
        query_store('UPDATE settings SET "values" = ? WHERE "group" = ?', (json.dumps(values), group))
    adapters.load_and_save_settings()
    snapshot.values["reloaded"] = _read_settings()


def _create_project(snapshot):
    """Project `Job`: eight segments with prepared MT, of which the first five are post-edited."""
    snapshot.run_command("settings author=Translator participant=P01")
    snapshot.add_json_keys(f"import source.txt memory.tmx terms.tbx --project Job {LANGUAGES}")
    snapshot.run_command("mt install machine.tmx --as prepared")
    snapshot.add_json_keys("mt use Job prepared")
    snapshot.add_json_keys("pretranslate Job")
    adapters.replace_and_confirm("Job", "Knopf", "Schalter", 5)


def write_store(snapshot):
    _create_project(snapshot)
    snapshot.add_json_keys("import tagged.xlf --project Tagged")
    snapshot.run_command("mt add libretranslate --as local --url http://127.0.0.1:9")
    snapshot.run_command("rules import rules.yaml")
    snapshot.run_command("rules attach Repairs --project Job")
    for command in (
        "project settings Job client=Client mt-threshold=80",
        "analyse Job --weight 95-99=40",
        "log calibrate Tagged 5",
        "rules add --project Job --find Deckel --replace Klappe",
        "review typology Job --use typology.toml",
        "review specification Job --add specification.toml",
        "review guidelines Job --add guidelines.toml",
        "review mark Job 1 Omission --text Schalter --comment Incomplete",
        "review rubric Job --failed 1 --grader G1",
        "review settings Job all-read=yes",
        "qa Job --list --off spelling",
        "source check Job --list --max-words 20",
        "send Job --out sent.xlf",
        "send Job --out sent.docx",
    ):
        snapshot.add_json_keys(command)
    snapshot.add_names("store", list_store_names())
    snapshot.add_files("sent.xlf")
    snapshot.values["tagged text"] = [
        source.decode()
        for (source,) in query_store("SELECT source FROM segments WHERE typeof(source) = 'blob' ORDER BY id")
    ]
    (card_path,) = Path(os.environ["CAESURA_MODELS"]).glob("prepared/caesura.json")
    snapshot.add_names("model card", list_key_paths(json.loads(card_path.read_bytes())))


def _restore_store():
    store_path = Path(os.environ["CAESURA_DB"])
    store_path.parent.mkdir(parents=True, exist_ok=True)
    store_path.write_bytes(lzma.decompress((FILES_DIRECTORY / "store.db.xz").read_bytes()))
    shutil.copytree(FILES_DIRECTORY / "models", os.environ["CAESURA_MODELS"])


def read_store(snapshot):
    _restore_store()
    for command in (
        "segments Job",
        "segments Tagged",
        "project settings Job",
        "log calibrate Tagged",
        "mt use Job",
        "terms show Job",
        "rules show --project Job",
        "review typology Job",
        "review specification Job",
        "review guidelines Job",
        "review rubric Job --grader G1",
        "review errors Job",
        "review score Job",
        "review settings Job",
    ):
        snapshot.add_json_values(command)
    snapshot.add_json_values("mt list", ignored_keys=("folder", "bytes"))
    sent_text = (FILES_DIRECTORY / "sent.xlf").read_text("utf-8")
    edited_text = sent_text.replace("roten", "blauen").replace("</trans-unit>", "<note>Checked.</note></trans-unit>", 1)
    Path("returned.xlf").write_text(edited_text, "utf-8")
    with ZipFile(FILES_DIRECTORY / "sent.docx") as sent, ZipFile("returned.docx", "w") as returned:
        for member in sent.namelist():
            returned.writestr(member, sent.read(member).replace(b"roten", b"gelben"))
    snapshot.add_json_values("receive Job returned.docx", ignored_keys=("reason",))
    snapshot.add_json_values("receive Job returned.xlf", ignored_keys=("reason",))
    snapshot.add_json_keys("receive Job returned.xlf --apply")


def run_project_commands(snapshot):
    _restore_store()
    snapshot.run_command("spelling install de_DE.dic")
    Path("version2").mkdir()
    Path("version2/source.txt").write_text(Path("source.txt").read_text("utf-8").replace("red", "blue"), "utf-8")
    for command in (
        "check",
        "settings",
        "project list",
        "segments Job",
        "mt list",
        "analyse Job --internal --confirmed-apart --per-document --csv analysis.csv",
        "export Job --out exported",
        "qa Tagged",
        "spelling list",
        "spelling words de --add Schalter",
        "source check Tagged --on passive --out flags.csv",
        "source terms Job",
        "terms list",
        "terms show Job",
        "terms import Other terms.tbx",
        "review presets",
        "review errors Job",
        "review score Job --out errors.csv",
        "review typology Job --out written-typology.toml",
        "review specification Job --out written-specification.toml",
        "review guidelines Job --out written-guidelines.toml",
        "review specification Tagged --add specification.toml",
        "review rubric Job --all-met --grader G2",
        "review rubric Tagged --failed 1 --failed 2 --grader G1",
        "review rubric Tagged --failed 1 --grader G2",
        "review agreement Job Tagged",
        "update Job version2/source.txt",
    ):
        snapshot.add_json_keys(command)
    snapshot.run_command("terms export Job --out terms.csv")
    snapshot.add_files("analysis.csv", "flags.csv", "errors.csv", "terms.csv", "written-*.toml")

    listing = b"<ListBucketResult><Key>en-de/opus-2020-02-26.zip</Key></ListBucketResult>"
    with serve_http(lambda *request: (200, listing)) as url, patch.dict(os.environ, CAESURA_OPUS_MT=url):
        snapshot.add_json_keys("mt available en de")


def run_memory_commands(snapshot):
    _restore_store()
    snapshot.add_json_keys("import memory.tmx --memory Main")
    snapshot.add_json_keys(f"match --memory Main {LANGUAGES}", input="Clean the front panel now.")
    for command in (
        f"concordance panel --memory Main {LANGUAGES}",
        "memory attach Main --project Job --penalty 5 --since 2020-01-01 --author Translator",
        "memory list",
        "memory list --project Job",
        "memory detach Main --project Job",
        "memory imports Main",
        "memory conflicts Main",
        "memory duplicates Main --any-context",
        "memory clean Main",
        "memory clean Main --rule identical",
        "memory export Job --out exported.tmx --with-properties",
    ):
        snapshot.add_json_keys(command)
    unit_id = snapshot.add_json_keys("memory units Main")[0]["unit"]
    (record,) = snapshot.cli.json("memory", "edit-unit", "Main", unit_id, "--target", "Neu.")
    snapshot.add_names("caesura memory edit-unit", list_key_paths(record))
    snapshot.add_files("exported.tmx")


def run_rule_commands(snapshot):
    _restore_store()
    proposal_key = snapshot.add_json_keys("rules learn Job")[0]["key"]
    (record,) = snapshot.cli.json("rules", "learn", "Job", "--accept", proposal_key)
    snapshot.add_names("caesura rules learn --accept", list_key_paths(record))
    for command in (
        "rules list",
        "rules import rules.yaml --as Copy",
        "rules show --project Job",
        "rules preview Job --find Schalter --replace Taster --memories",
        "rules apply Job",
        "rules trial Job --changes --task trial --judge J1",
    ):
        snapshot.add_json_keys(command)
    snapshot.run_command("rules export --set Copy --out written.yaml")
    snapshot.add_files("written.yaml")


def run_metric_commands(snapshot):
    for command in (
        "score --metric chrf --hyp old.txt --ref reference.txt",
        "score --metric hter --hyp old.txt --ref reference.txt --segments",
        "compare --new-scorecard new-card.csv --engine old --engine new",
        f"compare {SYSTEMS} --times times.txt --scorecard scorecard.csv --out comparison",
    ):
        snapshot.add_json_keys(command)
    snapshot.add_files("new-card.csv", "comparison/*")


def write_log(snapshot):
    snapshot.run_command("settings author=Translator participant=P01")
    snapshot.run_command("import tagged.xlf --project Logged")
    adapters.simulate_translation("Logged")
    for log_format in ("csv", "jsonl", "translog", "tprdb"):
        snapshot.add_json_keys(f"log export Logged --format {log_format} --out {log_format}")
    for level in MEASURE_LEVELS:
        snapshot.add_json_keys(f"log measures Logged --by {level}")
    for command in ("verify", "report", "threshold"):
        snapshot.add_json_keys(f"log {command} Logged")
    snapshot.add_files("csv/*")
    snapshot.add_files("jsonl/*")
    snapshot.add_files_by_suffix("translog")
    snapshot.add_files_by_suffix("tprdb")
    snapshot.add_names("store", list_store_names())
    for column in ("kind", "cause", "flags"):
        values = (row[column] for row in read_csv_rows("csv/events.csv"))
        snapshot.add_names(f"events.csv {column}", values)


def read_log(snapshot):
    for project, name in (("Jsonl", "log.jsonl"), ("Translog", "translog.xml")):
        shutil.copy(FILES_DIRECTORY / name, name)
        snapshot.add_json_keys(f"log import {name} --project {project}")
        snapshot.add_json_values(f"log verify {project}")
        snapshot.add_json_values(f"log measures {project}", ignored_keys=("document", "session"))
    for level in ("visits", "pauses", "units"):
        snapshot.add_json_values(f"log measures Jsonl --by {level}", ignored_keys=("document", "session"))
    snapshot.add_json_values("log report Jsonl")


def _list_schema_names(schema, path=""):
    """Yield property names and allowed values, regardless of their order in the schema."""
    if isinstance(schema, list):
        for child in schema:
            yield from _list_schema_names(child, path)
    elif isinstance(schema, dict):
        for key, child in schema.items():
            if key not in ("description", "title", "required"):
                yield from _list_schema_names(child, f"{path}/{key}")
    else:
        yield f"{path} = {schema}"


def read_project_files(snapshot):
    root = adapters.get_source_root()
    schema = json.loads((root / "resources/research/log.schema.json").read_bytes())
    snapshot.add_names("log.schema.json", _list_schema_names(schema))
    for name in ("research", "studies"):
        rows = read_csv_rows(root / "resources" / name / "dictionary.csv")
        keys = (f"{row.get('table', '')} {row['column']}" for row in rows)
        snapshot.add_names(f"{name}/dictionary.csv", keys)
    project = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]
    snapshot.values["pyproject.toml"] = {k: project[k] for k in ("name", "scripts", "gui-scripts")}


def write_study(snapshot):
    _create_project(snapshot)
    snapshot.run_command("study new new-study.toml --project Job")
    snapshot.add_json_keys("study plan study.toml")
    snapshot.add_json_keys("study pack study.toml --out study")
    snapshot.add_files("new-study.toml", "study/**/*")
    for participant in ("P01", "P02"):
        adapters.complete_study(Path("study"), participant)
    snapshot.add_files("P01.caesura-result")


def read_study(snapshot):
    shutil.copytree(FILES_DIRECTORY / "study", "study")
    shutil.copy(FILES_DIRECTORY / "P01.caesura-result", ".")
    shutil.copy(FILES_DIRECTORY / "P02.caesura-result", ".")
    snapshot.run_command("settings author=Translator")
    snapshot.run_command("study show P01.caesura-result")
    snapshot.add_json_keys("study merge study P01.caesura-result P02.caesura-result")
    for table in ("items", "answers", "participants"):
        snapshot.values[f"{table}.csv"] = read_csv_rows(f"study/results/{table}.csv")

    adapters.complete_study(Path("study"), "P03")
    snapshot.run_command("study merge study P03.caesura-result")
    columns = ("participant", "text", "segment", "condition", "origin", "match", "visits")
    snapshot.values["items.csv with a new result"] = [
        {column: row[column] for column in columns} for row in read_csv_rows("study/results/items.csv")
    ]
    snapshot.add_json_keys("study review study --project Errors")
    snapshot.run_command("review mark Errors 1 omission")
    snapshot.run_command("review settings Errors all-read=yes")
    snapshot.run_command("study merge study")
    snapshot.add_files("study/results/*", "study/returned/P03*")
    snapshot.add_names("store", list_store_names())


def _answer_package(snapshot, task, judge):
    answers = "1 First answer\n2\n1\n" * 20 if judge == "J1" else "1\n1\n2\n2\n" * 20
    (package_path,) = Path(task).glob(f"for-judges/{judge}-*.caesura-task")
    snapshot.cli("judge", "do", package_path, input=answers)


JUDGING_TASKS = {"pairs": "pairwise", "ratings": "readability", "custom": "variant.toml"}


def write_judging(snapshot):
    snapshot.add_json_keys("judge variants")
    snapshot.add_names("variants", (r["name"] for r in snapshot.cli.json("judge", "variants")))
    for task, variant in JUDGING_TASKS.items():
        snapshot.add_json_keys(
            f"judge make {task} --variant {variant} --judges J1,J2,J3 {SYSTEMS}"
            " --strata strata.txt --highlight button --repeats 25 --seed 1"
        )
        for judge in ("J1", "J2"):
            _answer_package(snapshot, task, judge)
        snapshot.add_files(f"{task}/key.*")
        for suffix in (".caesura-task", ".caesura-answers"):
            snapshot.add_matching_file(f"{task}/for-judges/J1-*{suffix}")


def read_judging(snapshot):
    for task in JUDGING_TASKS:
        shutil.copytree(FILES_DIRECTORY / task, task)
        # Interval bounds are pinned by name only: the released ones were too narrow.
        snapshot.add_json_values(f"judge results {task}", ignored_keys=("low", "high"))
        _answer_package(snapshot, task, "J3")
        snapshot.add_json_keys(f"judge results {task} --out {task}/results")
        snapshot.add_files(f"{task}/results/*")
    snapshot.values["votes.csv"] = read_csv_rows("pairs/results/votes.csv")
    snapshot.add_json_keys(f"compare {SYSTEMS} --metric chrf --judgements ratings")


# `freeze.py` needs each `write_*` scenario to run before the scenarios that read its files.
SCENARIOS = (
    list_commands,
    list_identifiers,
    read_project_files,
    store_settings,
    write_store,
    read_store,
    run_project_commands,
    run_memory_commands,
    run_rule_commands,
    run_metric_commands,
    write_log,
    read_log,
    write_study,
    read_study,
    write_judging,
    read_judging,
)
