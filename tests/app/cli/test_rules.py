from tests.projects import load_targets, make_project
from tests.rule_projects import correct_segments, make_layers_project


def test_rule_is_learned_accepted_and_evaluated(cli, store, tmp_path, open_session):
    project = make_layers_project(store, tmp_path)
    correct_segments(open_session(project=project), 1, 2, 3, 4)
    (proposal,) = cli.json("rules", "learn", "Job")
    assert (proposal["seen"], proposal["keys_saved"], proposal["examples"]) == (3, 21, [1, 2, 3])
    assert load_targets(store, project)[5] == "Welche Schicht folgt?"
    cli("rules", "learn", "Job", "--dismiss", proposal["key"])
    assert cli.json("rules", "learn", "Job") == []
    (result,) = cli.json("rules", "learn", "Job", "--restore", "--accept", proposal["key"])
    assert (result["repaired"], load_targets(store, project)[5]) == (3, "Welche Ebene folgt?")
    task_options = "--task", tmp_path / "task", "--judge", "J1"
    edited_stats, held_out_stats, package = cli.json("rules", "trial", "Job", "--from-memories", 5, *task_options)
    assert (edited_stats["affected"], edited_stats["improved"]) == (0.75, 1)
    assert (held_out_stats["affected"], held_out_stats["overall"], held_out_stats["net"]) == (1, 0.5, 0)
    assert package["path"] in map(str, (tmp_path / "task").rglob("*"))
    assert "Carry-over: 50.0%" in cli("rules", "trial", "Job", "--from-memories", 5).stdout


def test_rule_proposal_can_be_accepted_as_a_term(cli, store, tmp_path, open_session):
    correct_segments(open_session(project=make_layers_project(store, tmp_path)), 1, 2, 3)
    (proposal,) = cli.json("rules", "learn", "Job")
    assert cli.json("rules", "learn", "Job", "--accept-term", proposal["key"])[0]["repaired"] == 3
    assert "en: layer | de: Ebene" in cli("terms", "show", "Job").stdout
    assert cli.json("rules", "show", "--project", "Job") == []
    assert "No proposal" in cli("rules", "learn", "Job", "--accept", "x", status=1).stderr


def test_rule_set_applies_only_after_it_is_attached(cli, store, tmp_path):
    project = make_layers_project(store, tmp_path)
    rule_options = "--find", "Schicht", "--replace", "Ebene", "--if-source", "layer"
    assert len(cli.json("rules", "preview", "Job", *rule_options)) == 7
    (added_rule,) = cli.json("rules", "add", "--set", "house", *rule_options)
    cli("rules", "edit", added_rule["id"], "--replace", "Lage")
    cli("rules", "export", "--set", "house", "--out", tmp_path / "house.yaml")
    cli("rules", "delete", "house", "--yes")
    assert cli.json("rules", "import", tmp_path / "house.yaml") == [{"name": "house", "rules": 1}]
    assert cli.json("rules", "apply", "Job") == [{"repaired": 0}]
    cli("rules", "attach", "house", "--project", "Job")
    assert cli.json("rules", "apply", "Job") == [{"repaired": 6}]
    assert load_targets(store, project)[0] == "Lage hinzufügen"
    (listed_rule,) = cli.json("rules", "show", "--project", "Job")
    assert listed_rule["name"] == "Schicht → Lage (source: layer)"
    cli("log", "verify", "Job")


def test_presets_are_disabled_until_attached(cli, store, tmp_path):
    make_project(store, tmp_path, "Installing the agent")
    assert not any(rule_set["projects"] for rule_set in cli.json("rules", "list"))
    cli("rules", "attach", "titles-as-nouns", "--project", "Job")
    (rule,) = cli.json("rules", "show", "--project", "Job")
    (hit,) = cli.json("rules", "preview", "Job", rule["id"])
    assert hit["result"] == "Installation of the agent"


def test_invalid_rule_is_not_stored(cli):
    result = cli("rules", "add", "--set", "s", "--regex", "--find", "(", "--replace", "", status=1)
    assert "faulty" in result.stderr
    assert "s" not in [rule_set["name"] for rule_set in cli.json("rules", "list")]
