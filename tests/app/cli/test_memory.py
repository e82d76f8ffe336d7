from datetime import datetime

import pytest
from lxml import etree

from tests.memories import add_memory_units, make_unit, write_tmx, write_xliff
from tm.records.memory import SegmentContext
from tm.store import browsing, memories, projects, units

BOLD = '<bpt i="1">&lt;b&gt;</bpt>{}<ept i="1">&lt;/b&gt;</ept>'


def list_sources(cli, *options):
    return [row["source"] for row in cli.json("memory", "units", "M", *options)]


def list_match_targets(cli, text):
    options = ("--memory", "M", "--source-lang", "en", "--target-lang", "de")
    return [row["target"] for row in cli.json("match", *options, input=text)[0]["matches"]]


def to_timestamp(*datetime_fields):
    return int(datetime(*datetime_fields).timestamp())


@pytest.fixture
def project(cli, tmp_path):
    cli("import", write_xliff(tmp_path / "a.xlf", "Good morning"), "--project", "P")


def test_export_filters_by_project_and_omits_client_properties_by_default(cli, store, project, tmp_path):
    add_memory_units(store, "P", ("Other", "Anderes"))
    with store.begin_write() as connection:
        project_unit = make_unit("Good morning", "Guten Morgen", client="Acme", project="Secret", file="plan.xlf")
        ids = memories.get_memory(connection, "P").id, projects.get_project(connection, "P").id
        units.save_confirmed_unit(connection, ids[0], project_unit, ids[1], 1)
    output_path = tmp_path / "out.tmx"
    assert cli.json("memory", "export", "P", "--out", output_path)[0]["units"] == 2
    assert not any(name in output_path.read_text() for name in ("Acme", "Secret", "plan.xlf"))
    cli("memory", "export", "P", "--out", output_path, "--project", "P", "--with-properties", "--replace")
    assert etree.parse(output_path).xpath("//seg/text()") == ["Good morning", "Guten Morgen"]
    assert all(name in output_path.read_text() for name in ("Acme", "Secret", "plan.xlf"))


def test_memory_is_created_renamed_and_deleted_only_after_confirmation(cli, store, project):
    cli("memory", "create", "A")
    assert "already" in cli("memory", "create", "A", status=1).stderr
    cli("memory", "rename", "A", "M")
    add_memory_units(store, "M", ("Unmistakable", "Unverkennbar"))
    cli("memory", "attach", "M", "--project", "P")
    assert "attached to “P”" in cli("memory", "delete", "M", input="n\n", status=1).stderr
    expected = {"memory": "M", "units": 1, "languages": ["en", "de"], "projects": ["P"]}
    assert cli.json("memory", "list")[0] == expected
    cli("memory", "delete", "M", "--yes")
    assert [row["memory"] for row in cli.json("memory", "list")] == ["P"]
    assert b"Unmistakable" not in store.path.read_bytes()


def test_reattaching_changes_only_the_specified_options(cli, project):
    cli("memory", "create", "M")
    attach_command = ("memory", "attach", "M", "--project", "P")
    cli(*attach_command, "--penalty", 3, "--no-reverse", "--until", "2024-02-29", "--author", "A")
    first, second = cli.json(*attach_command, "--position", 1, "--since", "2024-01-01")
    assert first == {
        "position": 1, "memory": "M", "penalty": 3, "writable": False, "reverse": False,
        "since": "2024-01-01", "until": "2024-02-29", "author": "A",
    }  # fmt: skip
    assert (second["memory"], second["writable"]) == ("P", True)
    assert "after its last day" in cli(*attach_command, "--since", "2025-01-01", status=1).stderr
    attachment = cli.json(*attach_command, "--no-filters")[0]
    assert (attachment["penalty"], attachment["since"], attachment["author"]) == (3, None, None)
    assert "No memory is writable" in cli("memory", "detach", "P", "--project", "P").stderr
    assert "not attached" in cli("memory", "detach", "P", "--project", "P", status=1).stderr


def test_search_ignores_case_and_tags_and_is_limited_to_one_memory(cli, store, monkeypatch):
    monkeypatch.setattr(browsing, "_IDS_PER_PAGE", 2)
    add_memory_units(store, "M", ("Main {1>street<1}", "Hauptstraße"), ("Light", "IŞIK", "en tr"))
    add_memory_units(store, "Other", *[("Main street", "Hauptstraße")] * 3)
    add_memory_units(store, "M", ("100% file", "文件", "en zh fr", "Fichier"))
    assert list_sources(cli) == ["100% file", "Light", "Main {1>street<1}"]
    assert list_sources(cli, "MAIN STR") == list_sources(cli, "STRASSE") == ["Main {1>street<1}"]
    assert list_sources(cli, "ışık") == ["Light"]
    assert list_sources(cli, "%") == list_sources(cli, "件") == list_sources(cli, "fichier") == ["100% file"]
    assert list_sources(cli, "file", "--side", "target") == []
    assert list_sources(cli, "--limit", 1) == ["100% file"]


def test_date_filters_are_inclusive_and_author_filter_matches_creator_or_editor(cli, store):
    add_memory_units(
        store,
        "M",
        make_unit("Early", "x", created=to_timestamp(2024, 2, 29, 23, 59), created_by="Ä"),
        make_unit("First", "x", created=to_timestamp(2024, 3, 1), changed_by="Ä"),
        make_unit("Last", "x", created=to_timestamp(2020, 1, 1), changed=to_timestamp(2024, 3, 31, 23, 59)),
        make_unit("Late", "x", created=to_timestamp(2024, 4, 1)),
        make_unit("Undated", "x"),
    )
    assert list_sources(cli, "--since", "2024-03-01", "--until", "2024-03-31") == ["Last", "First"]
    assert list_sources(cli, "--author", "ä") == ["First", "Early"]


def test_unit_edit_preserves_tag_markup_and_is_matched_immediately(cli, tmp_path):
    pair = (f"Save {BOLD.format('{0}')} now", f"Jetzt {BOLD.format('{0}')} sichern")
    cli("import", write_tmx(tmp_path / "m.tmx", pair), "--memory", "M")
    cli("settings", "author=reviser")
    (edited_unit,) = cli.json("memory", "edit-unit", "M", 1, "--target", "{1>{0}<1} speichern")
    assert edited_unit["changed_by"] == "reviser"
    assert list_match_targets(cli, "Save {0} now")[0].endswith(" speichern")
    cli("memory", "export", "M", "--out", tmp_path / "out.tmx")
    target = etree.parse(tmp_path / "out.tmx").xpath("//seg")[1]
    assert [(tag.tag, tag.text, tag.tail) for tag in target] == [
        ("bpt", "<b>", "{0}"), ("ept", "</b>", " speichern"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("edit-unit", "M", 1, "--target", "{1}{1}", "--target-lang", "de"), "more often than in the original"),
        (("edit-unit", "M", 1, "--source", " "), "cannot be empty"),
        (("edit-unit", "M", 1, "--target", "x"), "de, fr"),
        (("edit-unit", "M", 2, "--target", "x"), "no unit 2"),
        (("delete-units", "M", 1, 2), "no unit 2"),
        (("delete-units", "M", 10**30), "no unit"),
        (("undo-import", "M", 1, "--yes"), "no import 1"),
        (("clean", "M", "--apply"), "No rule is applied by default"),
        (("units", "M", "--until", "9999-12-31"), "years"),
    ],
)
def test_invalid_arguments_report_the_cause_and_change_nothing(cli, store, arguments, cause):
    add_memory_units(store, "M", ("a{1}", "b{1}", "en de fr", "c{1}"))
    add_memory_units(store, "Other", ("Theirs", "Ihres"))
    before = [cli.json("memory", "units", name) for name in ("M", "Other")]
    assert cause in cli("memory", *arguments, status=1).stderr
    assert [cli.json("memory", "units", name) for name in ("M", "Other")] == before


def test_deleted_units_and_undone_imports_no_longer_match(cli, store, tmp_path):
    first = write_tmx(tmp_path / "a.tmx", ("Keep it", "Behalten"), ("Drop that", "Vertraulich"))
    cli("import", first, write_tmx(tmp_path / "b.tmx", ("Wrong client", "Falsch")), "--memory", "M")
    imports = cli.json("memory", "imports", "M")
    assert [(row["file"], row["units"]) for row in imports] == [("a.tmx", 2), ("b.tmx", 1)]
    assert list_sources(cli, "--import", imports[1]["import"]) == ["Wrong client"]
    cli("memory", "undo-import", "M", imports[1]["import"], "--yes")
    cli("memory", "delete-units", "M", 2)
    assert b"Vertraulich" not in store.path.read_bytes()
    cli("memory", "reindex")
    targets = [list_match_targets(cli, text) for text in ("Keep it", "Drop that", "Wrong client")]
    assert targets == [["Behalten"], [], []]


def test_removing_duplicates_keeps_context_matches_and_human_translations(cli, store):
    context, other_context = SegmentContext("a", "b"), SegmentContext("c", "d")
    older_id, other_context_id, no_context_id, newer_id, mt_id, tagged_id, french_id = add_memory_units(
        store,
        "M",
        make_unit("Open", "Öffnen", context=context, created=1),
        make_unit("Open", "Öffnen", context=other_context, created=2),
        make_unit("Open", "O\u0308ffnen", "en-US de-DE", created=9),
        make_unit("Open", "Öffnen", context=context, created=3),
        make_unit("Open", "Öffnen", context=context, created=9, raw_mt=True),
        make_unit("{1}Open", "{1}Öffnen"),
        make_unit("Open", "Öffnen", "en fr"),
    )
    duplicates = cli.json("memory", "duplicates", "M")
    assert {row["unit"]: row["keep"] for row in duplicates} == {
        newer_id: True, older_id: False, no_context_id: False, mt_id: False,
    }  # fmt: skip
    assert len(list_sources(cli)) == 7
    cli("memory", "duplicates", "M", "--apply")
    remaining_ids = [row["unit"] for row in cli.json("memory", "units", "M")]
    assert remaining_ids == [french_id, tagged_id, newer_id, other_context_id]
    assert len(cli.json("memory", "duplicates", "M", "--any-context")) == 2


def test_conflicts_are_different_targets_in_one_language(cli, store):
    add_memory_units(
        store,
        "M",
        ("Open", "Öffnen"), ("Open", "Offen", "en de-DE"), ("Open", "Ouvrir", "en fr"),
        ("File", "Arquivo", "en pt-BR"), ("File", "Ficheiro", "en pt-PT"),
        ("Close", "Schließen"), ("Close", "Schließen"),
    )  # fmt: skip
    conflicts = cli.json("memory", "conflicts", "M")
    assert [(row["group"], row["target"]) for row in conflicts] == [(1, "Offen"), (1, "Öffnen")]


def test_cleaning_previews_and_applies_only_the_named_rules(cli, store):
    add_memory_units(store, "M", ("Fine", "Gut"), ("Linux", "Linux"), ("No. 1234", "Nr. 1234"))
    counts = {row["rule"]: row["units"] for row in cli.json("memory", "clean", "M")}
    assert len(counts) == 9
    assert {rule: count for rule, count in counts.items() if count} == {"digits": 1, "identical": 1}
    (preview_row,) = cli.json("memory", "clean", "M", "--rule", "identical")
    assert (preview_row["source"], preview_row["rules"], len(list_sources(cli))) == ("Linux", ["identical"], 3)
    cli("memory", "clean", "M", "--rule", "identical", "--apply")
    assert list_sources(cli) == ["No. 1234", "Fine"]
