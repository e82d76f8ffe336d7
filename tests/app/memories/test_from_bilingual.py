from dataclasses import replace

import pytest

from app.memories.catalog import get_memory
from app.memories.from_bilingual import update_from_project
from app.memories.maintenance import edit_unit
from app.memories.unit_import import UnitBatch, add_unit_batches
from tests.memories import make_unit
from tests.projects import make_project, write_tmx_file, write_xliff_file
from tm.records.memory import SegmentContext
from tm.records.segment import Origin, Status
from tm.store import units
from tm.text.tagged import TaggedText

UNITS = (
    ("Press {1>Start<1}.", "Drücken Sie {1>Start<1}.", "translated"),
    ("Close the lid.", "Deckel zu.", "needs-review-translation"),
    ("Wait.", "Warten Sie.", "signed-off"),
    "Not done yet.",
)


def find_matches(cli, text, memory="M"):
    return cli.json("match", "--memory", memory, "--source-lang", "en", "--target-lang", "de", input=text)[0]["matches"]


def load_units(store, name="M"):
    memory = get_memory(store, name)
    return [packed.unpack(unit_id) for unit_id, _, packed in units.stream_units(store, memory.id)]


def test_file_adds_confirmed_segments_with_tags_and_context_and_is_undone_like_an_import(cli, store, tmp_path):
    path = write_xliff_file(tmp_path / "done.xlf", *UNITS)
    (result,) = cli.json("memory", "update", "M", path)
    assert (result["added"], result["left_out"]) == (2, {"draft": 1})
    first, second = load_units(store)
    assert [str(variant.text) for variant in first.variants] == ["Press {1>Start<1}.", "Drücken Sie {1>Start<1}."]
    assert (second.context, second.file) == (SegmentContext("Close the lid.", "Not done yet."), "done.xlf")
    assert find_matches(cli, "Wait.")[0]["score"] == 100
    (again,) = cli.json("memory", "update", "M", path, "--status", "draft", "--status", "reviewed")
    assert (again["added"], again["duplicate"], again["left_out"]) == (1, 1, {"translated": 1})
    cli("memory", "undo-import", "M", result["import"], "--yes")
    assert [unit.variants[0].text.plain for unit in load_units(store)] == ["Close the lid."]


def test_project_units_can_be_exported_by_project(cli, store, tmp_path):
    make_project(store, tmp_path, *UNITS)
    assert cli.json("memory", "update", "M", "--project", "Job")[0]["added"] == 2
    assert [entry["file"] for entry in cli.json("memory", "imports", "M")] == ["Project Job"]
    assert cli.json("memory", "export", "M", "--project", "Job", "--out", tmp_path / "out.tmx")[0]["units"] == 2


def test_pseudo_translations_never_reach_a_memory(cli, store, tmp_path):
    project = make_project(store, tmp_path, "One.", "Two.")
    cli("pretranslate", "Job", "--pseudo")
    assert update_from_project(store, "M", project, [Status.DRAFT])[0].added == 0
    assert [entry["memory"] for entry in cli.json("memory", "list")] == ["Job"]


def test_unconfirmed_mt_is_labelled_as_mt(cli, tmp_path):
    path = write_xliff_file(tmp_path / "mt.xlf", ("Wait.", "Warten.", 'new" state-qualifier="mt-suggestion'))
    cli("memory", "update", "M", path, "--status", "draft")
    assert find_matches(cli, "Wait.")[0]["penalties"] == {"machine translation": 15}


def test_latest_translation_wins_even_if_it_reverts_to_an_earlier_one(cli, tmp_path):
    for target in ("Warten.", "Moment.", "Warten."):
        cli("memory", "update", "M", write_xliff_file(tmp_path / "a.xlf", ("Wait.", target, "translated")))
        assert find_matches(cli, "Wait.")[0]["target"] == target


@pytest.mark.parametrize(
    ("name", "content", "message"), [("notes.txt", "Hello.", "not a bilingual file"), ("cut.xlf", "<xliff", "cut.xlf")]
)
def test_one_invalid_file_adds_nothing(cli, tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    good_path = write_xliff_file(tmp_path / "done.xlf", *UNITS)
    assert message in cli("memory", "update", "M", good_path, tmp_path / name, status=1).stderr
    assert cli.json("memory", "list") == []


def test_aligned_label_and_penalty_survive_a_tmx_round_trip_until_the_unit_is_edited(cli, store, tmp_path):
    aligned = replace(make_unit("Close the lid.", "Deckel zu."), origin=Origin.ALIGNED)
    add_unit_batches(store, "M", [UnitBatch("a", [aligned, make_unit("Wait.", "Warten.")])])
    cli("memory", "export", "M", "--out", tmp_path / "a.tmx")
    assert (tmp_path / "a.tmx").read_text().count('creationid="ALIGN!"') == 1
    cli("import", tmp_path / "a.tmx", "--memory", "Copy")
    (match,) = find_matches(cli, "Close the lid.", "Copy")
    assert (match["score"], match["origin"], match["penalties"]) == (95, "aligned", {"aligned": 5})
    assert find_matches(cli, "Wait.", "Copy")[0]["score"] == 100
    edit_unit(store, match["unit"], {1: TaggedText.of("Deckel schließen.")})
    cli("memory", "export", "Copy", "--out", tmp_path / "b.tmx")
    cli("import", tmp_path / "b.tmx", "--memory", "Edited")
    assert find_matches(cli, "Close the lid.", "Edited")[0]["score"] == 100


@pytest.mark.parametrize(
    ("attributes", "score"), [('creationid="ALIGN!"', 95), ('creationid="ALIGN!" changeid="x"', 100)]
)
def test_other_tools_aligned_units_are_penalised_unless_a_person_changed_them(cli, tmp_path, attributes, score):
    cli("import", write_tmx_file(tmp_path / "a.tmx", [("Wait.", "Warten.")], attributes), "--memory", "M")
    assert find_matches(cli, "Wait.")[0]["score"] == score
