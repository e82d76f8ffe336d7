import pytest

from app.rules.yaml_io import list_preset_names, load_preset, read_rules, write_rules
from tm.errors import InputError
from tm.records.rule import Rule, RuleStage

HANDWRITTEN_YAML = """\
rules:

  - Pattern: no
    replacement: 010
    stage: Before
    match_case: No
    target_languages: no, DE_ch
"""


def test_every_preset_round_trips_through_yaml(tmp_path):
    for name in list_preset_names():
        write_rules(tmp_path / f"{name}.yaml", name, load_preset(name).rules)
        assert read_rules(tmp_path / f"{name}.yaml").rules == load_preset(name).rules


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_scalars_are_read_as_strings(tmp_path, encoding):
    path = tmp_path / "mine.yaml"
    path.write_text(HANDWRITTEN_YAML, encoding, newline="\r\n")
    rule_set = read_rules(path)
    languages = ("no", "de-CH")
    rule = Rule("no → 010", "no", "010", RuleStage.BEFORE, match_case=False, target_languages=languages)
    assert (rule_set.name, rule_set.rules) == ("mine", (rule,))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no list of rules"),
        ("rules: [", "line 1: it is not valid YAML"),
        ("[" * 2000, "nested too deeply"),
        ("rules:\n- pattern: a", "line 2: the rule has no field “replacement”"),
        ("rules:\n- pattern: a\n  replace: b", "line 3: the rule has the unknown field “replace”; .*“replacement”"),
        ("rules:\n- pattern: [a-z]\n  replacement: b", "line 2: “pattern” of the rule must be text in quot"),
        ("rules:\n- {pattern: a, pattern: b}", "given twice"),
        ("rules:\n- {pattern: a, replacement: b, stage: x}", 'line 2: .*one of "before", "after"'),
        ("rules:\n- {pattern: (, replacement: b, is_regex: yes}", "line 2: the regular expr"),
    ],
)
def test_invalid_file_is_rejected_with_line_and_cause(tmp_path, content, cause):
    (tmp_path / "bad.yaml").write_text(content)
    with pytest.raises(InputError, match=cause):
        read_rules(tmp_path / "bad.yaml")
