"""The main workflow in the real window, with typing simulated by X key events."""

import csv
import subprocess
import time

import psutil
import pytest
from lxml import etree

from tests.projects import load_events, write_tmx_file, write_xliff_file
from tests.screen import WindowProcess, needs_screen, start_virtual_display, wait_until
from tm.records.event import EventKind
from tm.store.backups import rotate_backups
from tm.store.projects import get_project

pytestmark = needs_screen

SOURCES = ["Open the {1>door<1}.", "Close the small window now.", "The house is small."]
MEMORY = [(SOURCES[0], "Öffne die {1>Tür<1}."), ("Close the big window now.", "Schließe das große Fenster.")]
WITHOUT_NETWORK = ["unshare", "--map-root-user", "--net"]


@pytest.fixture
def screen():
    with start_virtual_display() as environment:
        yield environment


@pytest.fixture
def files(tmp_path):
    return write_xliff_file(tmp_path / "job.xlf", *SOURCES), write_tmx_file(tmp_path / "client.tmx", MEMORY)


def wait_for_target(cli, number, predicate=bool):
    wait_until(lambda: cli.json("project", "list"))
    return wait_until(lambda: predicate(text := cli.json("segments", "job")[number - 1]["target"]) and text)


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_job_runs_from_import_to_xliff_tmx_and_log_export(screen, files, cli, tmp_path):
    prepared_mt_path = write_tmx_file(tmp_path / "mt.tmx", [(SOURCES[2], "Das Haus ist winzig.")])
    output_directory, key_times = tmp_path / "out", []
    output_directory.mkdir()
    with WindowProcess(screen, *files) as window:
        wait_for_target(cli, 1)
        window.focus("job")
        window.press_keys("ctrl+q")
        assert window.process.wait(60) == 0
    cli("mt", "install", prepared_mt_path, "--as", "E", "--project", "job")
    with WindowProcess(screen) as window:
        window.focus("job")
        window.press_keys("ctrl+Return")
        wait_for_target(cli, 2)
        window.press_keys("End", "Left", "ctrl+Left", "ctrl+BackSpace")
        for key, delay in zip("kle", (0.7, 1.3, 0), strict=True):
            before = time.monotonic()
            window.press_keys(key)
            key_times.append((before, time.monotonic()))
            time.sleep(delay)
        window.type_text("ine ")
        window.press_keys("ctrl+Return")
        wait_for_target(cli, 3)
        window.press_keys("End", *["BackSpace"] * 7)
        window.type_text("klein.")
        wait_for_target(cli, 3, lambda text: text.endswith("klein."))
        window.press_keys("ctrl+q")
        assert window.process.wait(60) == 0
    with WindowProcess(screen) as window:
        window.focus("job")
        window.press_keys("ctrl+Return", "shift+F12")
        window.focus("Export target files")
        window.type_text(str(output_directory))
        window.press_keys("Return")
        wait_until((output_directory / "job.xlf").exists)

    expected_targets = ["Öffne die Tür.", "Schließe das kleine Fenster.", "Das Haus ist klein."]
    target_elements = etree.parse(output_directory / "job.xlf").findall(".//{*}target")
    assert [("".join(t.itertext()), t.get("state")) for t in target_elements] == [
        (f, "translated") for f in expected_targets
    ]
    assert target_elements[0].findtext("{*}g") == "Tür"

    cli("memory", "export", "job", "--out", output_directory / "job.tmx")
    segs = etree.parse(output_directory / "job.tmx").xpath("//tuv[@xml:lang='de']/seg")
    assert ["".join(seg.xpath("text()")) for seg in segs] == expected_targets

    cli("log", "verify", "job")
    cli("log", "export", "job", "--format", "csv", "--out", output_directory)
    assert [
        (r["origin"], r["match"], r["prefill"], r["visits"], r["typed"])
        for r in read_csv(output_directory / "segments.csv")
    ] == [
        ("tm", "100", MEMORY[0][1], "2", "0"),
        ("tm", "80", MEMORY[1][1], "1", "7"),
        ("mt", "", "Das Haus ist winzig.", "2", "6"),
    ]
    pauses = {
        r["next"]: int(r["duration_ms"]) for r in read_csv(output_directory / "pauses.csv") if r["segment"] == "2"
    }
    for key, first, second in (("l", *key_times[:2]), ("e", *key_times[1:])):
        min_seconds, max_seconds = second[0] - first[1], second[1] - first[0]
        assert 1000 * min_seconds - 2 <= pauses[key] <= 1000 * max_seconds + 2


def test_kill_while_typing_loses_at_most_the_last_half_second(screen, files, cli, store):
    text, key_times = "abcdefghijklmnopqrstuvwxyz" * 2, []
    with WindowProcess(screen, *files) as window:
        wait_for_target(cli, 1)
        window.focus("job")
        window.press_keys("ctrl+Return")
        wait_for_target(cli, 2)
        window.press_keys("alt+Delete", "x")
        wait_for_target(cli, 2, lambda target: target == "x")
        for key in text:
            window.press_keys(key)
            key_times.append(time.monotonic())
        workers = psutil.Process(window.process.pid).children()
        window.process.kill()
        expected_key_count = sum(timestamp < time.monotonic() - 0.5 for timestamp in key_times)
    first, second, _ = cli.json("segments", "job")
    assert (first["status"], cli.json("memory", "units", "job")[0]["target"]) == ("translated", MEMORY[0][1])
    assert 0 < expected_key_count < len(second["target"])
    assert f"x{text}".startswith(second["target"])
    with store.begin_read() as connection:
        project = get_project(connection, "job")
    keys = "".join(event.key for event in load_events(store, project, EventKind.KEY_DOWN))
    assert f"x{text[:expected_key_count]}" in keys
    cli("check")
    wait_until(lambda: not any(worker.is_running() and worker.status() != psutil.STATUS_ZOMBIE for worker in workers))


def test_neural_mt_prefills_a_segment_without_network(screen, files, cli, t5_models, monkeypatch):
    if subprocess.run([*WITHOUT_NETWORK, "true"], check=False).returncode:
        pytest.skip("this system allows no network namespace")
    monkeypatch.setenv("CAESURA_MODELS", str(t5_models))
    with WindowProcess(screen, *files, prefix=WITHOUT_NETWORK) as window:
        wait_for_target(cli, 1)
        window.focus("job")
        window.press_keys("Next")
        assert "Haus" in wait_for_target(cli, 3)
    assert cli.json("segments", "job")[2]["system"] == "t5-small"


def test_second_launch_forwards_its_files_to_the_running_window(screen, files, cli):
    with WindowProcess(screen) as first:
        first.focus("Caesura")
        with WindowProcess(screen, *files) as second:
            assert second.process.wait(60) == 0
        assert wait_for_target(cli, 1) == MEMORY[0][1]
        assert first.process.poll() is None


def test_corrupt_store_prompts_to_restore_a_backup_at_startup(screen, files, cli, store):
    cli("import", *files)
    rotate_backups(store)
    store.close()
    store.path.write_bytes(b"Scrambled. " * 1000)
    with WindowProcess(screen) as window:
        window.focus("Restore a backup")
        window.press_keys("alt+r")
        window.focus("^Caesura$")
        window.press_keys("Return")
        assert wait_for_target(cli, 1) == MEMORY[0][1]
