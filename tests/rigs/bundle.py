"""Test an installed Caesura end to end, in temporary directories and without a network.

python -m tests.rigs.bundle PATH/TO/caesura --models DIRECTORY

DIRECTORY must contain the model t5-small. Requires Linux, Xvfb, xdotool and unshare. Typing is
simulated. Besides the main workflow, the steps exercise each library that loads modules or data by
name.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path
from random import Random

import openpyxl
from lxml import etree

from app.research.studies.definition import AssignmentMode, StudyText, generate_participant_codes
from tests import screen
from tests.app.formats.pdf.pdf_files import build_pdf, draw_lines
from tests.app.research.studies import simulation
from tests.projects import write_tmx_file, write_xliff_file
from tests.screen import WindowProcess, start_virtual_display, wait_until
from tm.store.database import Store

WITHOUT_NETWORK = ["unshare", "--map-root-user", "--net"]
SOURCES = ["Open the {1>door<1}.", "Close the small window now.", "The house is small."]
MEMORY = [(SOURCES[0], "Öffne die {1>Tür<1}."), ("Close the big window now.", "Schließe das große Fenster.")]
ENGLISH_GERMAN = ("--source-lang", "en", "--target-lang", "de")
DOCUMENTS = {
    "text.txt": "Dr. Jones is here. The door is open.\n",
    "text.md": "# The door\n\nIt is *open*.\n",
    "text.html": "<html><body><p>The door.</p><p>It is <b>open</b>.</p></body></html>",
    "text.po": 'msgid "The door"\nmsgstr ""\n\nmsgid "It is open."\nmsgstr ""\n',
    "text.json": '{"a": "The door", "b": "It is open."}',
}


def run_caesura(*arguments):
    command = [*screen.CAESURA, *map(str, arguments)]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", check=False)
    assert result.returncode == 0, f"caesura {' '.join(map(str, arguments))}\n{result.stderr}"
    return result.stdout


def run_json(*arguments):
    return [json.loads(line) for line in run_caesura(*arguments, "--json").splitlines()]


def wait_for_segment(project, number, predicate=lambda segment: segment["target"]):
    wait_until(lambda: project in run_caesura("project", "list"))
    return wait_until(lambda: predicate(segment := run_json("segments", project)[number - 1]) and segment)


def check_command_help(display):
    def list_subcommands(command):
        listing = run_caesura(*command, "--help").partition("\nCommands:\n")[2]
        return [(*command, name) for name in re.findall(r"^  (\S+)", listing, re.MULTILINE)]

    commands = list_subcommands(())
    assert ("import",) in commands
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        while commands:
            commands = [command for children in pool.map(list_subcommands, commands) for command in children]
    assert re.search(r"\d+\.\d+", run_caesura("--version"))


def check_sample_project(display):
    with WindowProcess(display, "--sample") as window:
        assert wait_for_segment("Sample", 1)
        window.focus("Sample")
        window.press_keys("ctrl+q")
        assert window.process.wait(60) == 0
    run_caesura("pretranslate", "Sample")
    assert {"tm", "mt"} <= {segment["origin"] for segment in run_json("segments", "Sample")}


def check_job_workflow_in_window(display):
    files = write_xliff_file(Path("job.xlf"), *SOURCES), write_tmx_file(Path("client.tmx"), MEMORY)
    (output := Path("out").absolute()).mkdir()
    with WindowProcess(display, *files) as window:
        assert wait_for_segment("job", 1)["target"] == MEMORY[0][1]
        window.focus("job")
        window.press_keys("ctrl+Return")
        assert wait_for_segment("job", 2)["target"] == MEMORY[1][1]
        window.press_keys("End", "Left", "ctrl+Left", "ctrl+BackSpace")
        window.type_text("kleine ")
        window.press_keys("ctrl+Return")
        assert wait_for_segment("job", 3)["system"] == "t5-small"
        window.press_keys("ctrl+Return")
        wait_for_segment("job", 3, lambda segment: segment["status"] == "translated")
        window.press_keys("shift+F12")
        window.focus("Export target files")
        window.type_text(str(output))
        window.press_keys("Return")
        wait_until((output / "job.xlf").exists)
    targets = ["".join(t.itertext()) for t in etree.parse(output / "job.xlf").iter("{*}target")]
    assert targets == ["Öffne die Tür.", "Schließe das kleine Fenster.", "Das Haus ist klein."]
    run_caesura("memory", "export", "job", "--out", output / "job.tmx")
    assert len(etree.parse(output / "job.tmx").findall(".//tu")) == 3
    run_caesura("log", "verify", "job")
    for kind in ("csv", "jsonl", "translog", "tprdb"):
        run_caesura("log", "export", "job", "--format", kind, "--out", output / kind)
    assert "kleine" in (output / "csv" / "segments.csv").read_text(encoding="utf-8")
    run_caesura("log", "report", "job", "--out", output / "report.html")
    assert "data:image/png" in (output / "report.html").read_text(encoding="utf-8")
    for suffix in ("svg", "pdf"):
        run_caesura("log", "graph", "job", "--out", output / f"graph.{suffix}")
    run_caesura("backup", output / "copy.db")
    run_caesura("check")


def check_format_round_trips(display):
    for name, text in DOCUMENTS.items():
        Path(name).write_text(text, encoding="utf-8")
    run_caesura("import", *DOCUMENTS, "--project", "texts", *ENGLISH_GERMAN)
    assert len(run_json("segments", "texts")) == 2 * len(DOCUMENTS)
    run_caesura("pretranslate", "texts", "--pseudo")
    run_caesura("export", "texts", "--out", "out")
    for name in DOCUMENTS:
        content = Path("out", name).read_text(encoding="utf-8")
        assert "⟦" in content or r"\u27e6" in content, name


def check_term_spelling_and_toolkit_qa(display):
    unit = ("Öffne die Tür mit <b>Kraft</b>.", "Open the gaet.", "translated")
    workbook = openpyxl.Workbook()
    workbook.active.append(["de", "en"])
    workbook.active.append(["Tür", "door"])
    workbook.save("terms.xlsx")
    job_path = write_xliff_file(Path("job.xlf"), unit, languages=("de", "en-US"))
    run_caesura("import", job_path, "--project", "job", "--embedded-html", "never")  # So that <b> stays text.
    run_caesura("import", "terms.xlsx", "--project", "job")
    report = run_caesura("qa", "job")
    assert all(word in report for word in ("gaet", "door", "markup")), report


def check_pdf_import_and_language_data(display):
    Path("text.pdf").write_bytes(build_pdf(draw_lines(72, 100, "Dr. Jones is here. The door is open.")))
    run_caesura("import", "text.pdf", "--project", "pdf", *ENGLISH_GERMAN)
    assert [segment["source"] for segment in run_json("segments", "pdf")] == ["Dr. Jones is here.", "The door is open."]
    # CLDR's number words and separators.
    units = [("12 mice cost 1,500.50.", f"{count} Mäuse kosten 1.500,50.", "translated") for count in ("Zwölf", "13")]
    run_caesura("import", write_xliff_file(Path("job.xlf"), *units), "--project", "job")
    assert {finding["number"] for finding in run_json("qa", "job") if finding["check"] == "numbers"} == {2}
    # A term that only its lemma finds.
    Path("terms.csv").write_text("uk,de\nвікно,Fenster\n", encoding="utf-8")
    path = write_xliff_file(Path("uk.xlf"), ("Немає вікон.", "Keine Türen.", "translated"), languages=("uk", "de"))
    run_caesura("import", path, "terms.csv", "--project", "uk")
    assert "terms" in {finding["check"] for finding in run_json("qa", "uk")}
    assert "fr-CA" in run_caesura("spelling", "download")


def check_source_tagging_and_rule_presets(display):
    run_caesura("import", write_xliff_file(Path("job.xlf"), "The door was opened by the driver."))
    assert "passive" in run_caesura("source", "check", "job").lower()
    run_caesura("source", "terms", "job")
    assert "when-you" in run_caesura("rules", "list")


def check_mixed_model_of_a_simulated_study(display):
    directory, codes, rng = Path.cwd(), generate_participant_codes(4), Random(1)
    with Store(Path(os.environ["CAESURA_DB"])) as store:
        simulation.create_study_project(store, directory)
        study = simulation.build_study(
            store, directory, participants=codes, texts=(StudyText("A", "texts.txt"),),
            conditions=(simulation.SCRATCH, simulation.EDITING), assign=AssignmentMode.BY_SEGMENT,
        )  # fmt: skip
    (summary,) = run_json(
        "study", "merge", study, *(simulation.simulate_participation(study, c, rng=rng) for c in codes)
    )
    assert not summary["conditions"][1]["effect"]["note"], summary


def check_service_discovery_and_apertium(display):
    run_caesura("mt", "add", "apertium")
    if not Path("/usr/share/apertium/modes/eng-spa.mode").exists():
        print("Skipped: Apertium's English-Spanish pair is not installed.")
        return
    run_caesura("import", write_xliff_file(Path("job.xlf"), SOURCES[2], languages=("en", "es")))
    run_caesura("pretranslate", "job", "--engine", "apertium")
    assert "casa" in run_json("segments", "job")[0]["target"]


def check_metrics_on_identical_texts(display):
    Path("text.txt").write_text("The small house has a red door.\n", encoding="utf-8")
    options = ("--hyp", "text.txt", "--ref", "text.txt")
    for metric, expected in (("bleu", 100), ("chrf", 100), ("ter", 0)):
        assert round(run_json("score", "--metric", metric, *options)[0]["score"]) == expected
    assert run_json("score", "--metric", "meteor", "--target-lang", "en", *options)[0]["score"] > 0.9


STEPS = (
    check_sample_project,
    check_job_workflow_in_window,
    check_format_round_trips,
    check_term_spelling_and_toolkit_qa,
    check_pdf_import_and_language_data,
    check_source_tagging_and_rule_presets,
    check_mixed_model_of_a_simulated_study,
    check_service_discovery_and_apertium,
    check_metrics_on_identical_texts,
    check_command_help,
)


def run_step(step, display, directory):
    """Run `step` in the new `directory`, print the outcome, and return True if it passed."""
    directory.mkdir()
    os.environ["CAESURA_DB"] = str(directory / "data" / "caesura.db")
    start_time, error = time.monotonic(), ""
    try:
        with chdir(directory):
            step(display)
    except Exception:
        error = traceback.format_exc()
    outcome, name = "FAILED" if error else "passed", step.__name__.replace("_", " ")
    print(f"{outcome} {time.monotonic() - start_time:4.0f} s  {name}\n{error}", end="", flush=True)
    return not error


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--models", type=Path, required=True)
    parser.add_argument("--only", default="", help="a pattern for the names of the steps to run")
    options = parser.parse_args()
    steps = [step for step in STEPS if re.search(options.only, step.__name__)]
    if not steps:
        parser.error(f"no step name matches --only {options.only}")
    screen.CAESURA[:] = [*WITHOUT_NETWORK, str(options.program.absolute())]
    with tempfile.TemporaryDirectory(prefix="caesura rig ") as home, start_virtual_display() as display:
        shutil.copytree(options.models / "t5-small", Path(home, "models", "t5-small"))
        os.environ.clear()
        os.environ.update(
            HOME=home,
            USER="translator",
            PATH="/usr/bin:/bin",
            LC_ALL="C.UTF-8",
            CAESURA_MODELS=str(Path(home, "models")),
        )
        return sum(not run_step(step, display, Path(home, step.__name__)) for step in steps)


if __name__ == "__main__":
    sys.exit(main())
