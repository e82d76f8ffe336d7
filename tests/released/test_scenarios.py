"""Every name and value that the release gave is still given. Additions are allowed."""

import shutil

import pytest

from tests.released.scenarios import SCENARIOS
from tests.released.snapshots import DATA_DIRECTORY, Snapshot, list_differences, load_expected


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.__name__)
def test_scenario_gives_the_released_names_and_values(scenario, cli, qapp, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(DATA_DIRECTORY / "inputs", tmp_path / "work"))
    snapshot = Snapshot(cli)
    scenario(snapshot)
    differences = list(list_differences(load_expected(scenario.__name__), snapshot.to_json()))
    assert not differences, "\n".join(differences)


def test_every_released_json_command_has_pinned_keys():
    commands = load_expected("list_commands")["names"]
    json_commands = [command for command, names in commands.items() if "--json" in names]
    pinned_commands = [
        label
        for scenario in SCENARIOS
        for label, names in load_expected(scenario.__name__)["names"].items()
        if any(name.startswith((".", "(")) for name in names)
    ]
    uncovered_commands = [
        command
        for command in json_commands
        if not any(f"{label} ".startswith(f"{command} ") for label in pinned_commands)
    ]
    assert json_commands
    assert uncovered_commands == []


@pytest.mark.parametrize(
    ("names", "values", "difference_count"),
    [
        (["old", "added"], {"old": [1], "added": 2}, 0),
        (["renamed"], {"old": [1]}, 1),
        (["old"], {"renamed": [1]}, 1),
        (["old"], {"old": [2]}, 1),
        (["old"], {"old": [1, 1]}, 1),
    ],
)
def test_comparison_allows_only_additions(names, values, difference_count):
    expected = {"names": {"label": ["old"]}, "values": {"old": [1]}}
    actual = {"names": {"label": names}, "values": values}
    assert len(list(list_differences(expected, actual))) == difference_count
