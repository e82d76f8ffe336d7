"""A study keeps the thresholds of its last merge."""

import shutil

import pytest

from app.api.study import Study
from tests.app.research.studies.simulation import SCRATCH, simulate_participation
from tests.app.research.studies.test_study import SINGLE_TEXT, read_table

SIGNATURE = "caesura:1|pause:300|unit:{}|event:5000|words:source|away:{}"


@pytest.fixture
def study(make_study, cli):
    directory = make_study(conditions=(SCRATCH,), texts=SINGLE_TEXT)
    paths = [simulate_participation(directory, code) for code in ("P01", "P02")]
    cli("study", "merge", directory, *paths, "--pause", 300, "--count-away")
    return directory


def read_signatures(directory):
    return {row["definitions"] for row in read_table(directory)}


def test_merge_erase_and_api_keep_each_threshold_that_is_not_given(study, store, cli):
    cli("study", "merge", study, "--unit-gap", 2000)
    assert read_signatures(study) == {SIGNATURE.format(2000, "included")}
    assert set(Study(store, study, None).load_table("items")["definitions"]) == read_signatures(study)
    cli("study", "erase", study, "P02", "--yes")
    assert read_signatures(study) == {SIGNATURE.format(2000, "included")}
    cli("study", "erase", study, "P01", "--yes")
    cli("study", "merge", study, simulate_participation(study, "P03"), "--unit-gap", 1000, "--no-count-away")
    assert read_signatures(study) == {SIGNATURE.format(1000, "excluded")}


def test_erasing_in_a_copied_directory_replaces_its_thresholds_file(study, cli, tmp_path):
    copy = shutil.copytree(study, tmp_path / "copy")
    cli("study", "erase", copy, "P02", "--yes", "--unit-gap", 2000)
    assert read_signatures(copy) == {SIGNATURE.format(2000, "included")}


def test_corrupt_thresholds_file_is_reported_and_a_missing_one_is_restored_from_the_tables(study, cli):
    (study / "thresholds.txt").write_text("pause:0")
    assert "thresholds.txt: it is damaged" in cli("study", "erase", study, "P02", "--yes", status=1).stderr
    (study / "thresholds.txt").unlink()  # As in a directory that release 0.1.0 merged.
    cli("study", "erase", study, "P02", "--yes")
    assert read_signatures(study) == {SIGNATURE.format(1000, "included")}
