"""A command that is repeated after its data changed updates its earlier output without `--replace`."""

from dataclasses import replace

from app.research.studies.blinding_key import read_study_key
from app.research.studies.study_file import write_study
from app.review.config_files import load_built_in_configs, read_review_config
from app.review.typology import Typology
from app.rules.yaml_io import read_rules
from tests.app.research.studies.simulation import STUDY, create_study_project


def test_rules_export_includes_a_rule_added_since_the_last_export(cli, tmp_path):
    path = tmp_path / "house.yaml"
    for rule_count, pattern in enumerate(("Schicht", "Lage"), 1):
        cli("rules", "add", "--set", "house", "--find", pattern, "--replace", "Ebene")
        cli("rules", "export", "--set", "house", "--out", path)
        assert len(read_rules(path).rules) == rule_count


def test_typology_export_follows_the_selected_typology(cli, store, tmp_path):
    create_study_project(store, tmp_path)
    path = tmp_path / "typology.toml"
    typologies = load_built_in_configs(Typology)
    assert len(typologies) > 1
    for name, typology in typologies.items():
        cli("review", "typology", "texts", "--use", name, "--out", path)
        assert read_review_config(Typology, path) == typology


def test_study_pack_adds_participants_without_output_records(cli, store, tmp_path, monkeypatch):
    create_study_project(store, tmp_path)
    path, study_directory = tmp_path / "study.toml", tmp_path / "study"
    write_study(path, STUDY)
    cli("study", "pack", path, "--out", study_directory)
    monkeypatch.setenv("CAESURA_OUTPUT_STATE", str(tmp_path / "other-computer"))
    extended_study = replace(STUDY, participants=(*STUDY.participants, "P07"))
    write_study(path, extended_study, path)
    cli("study", "pack", path, "--out", study_directory)
    assert read_study_key(study_directory).study == extended_study
    assert len(list((study_directory / "packages").iterdir())) == 7
