import pytest

from app.bitext import corrections, storage
from app.bitext.model import TARGET, Bitext, LinkSelection, LinkState
from app.bitext.pairing import pair_by_name
from app.bitext.session import BitextSession
from app.bitext.units import add_bitexts_to_memory
from tests.app.bitext.documents import GARDEN, PUMP, make_link, write_html
from tests.app.memories.test_from_bilingual import find_matches, load_units
from tm.records.memory import SegmentContext
from tm.store.backups import rotate_backups
from tm.text.languages import LanguagePair

EN_DE = LanguagePair("en", "de")
OPTIONS = ("--source-lang", "en", "--target-lang", "de", "--memory", "M")


@pytest.fixture
def pump_paths(tmp_path):
    return write_html(tmp_path / "pump.html", PUMP, 0), write_html(tmp_path / "pumpe.html", PUMP, 1)


def test_aligned_units_give_matches_with_reordered_tags_to_a_new_version(cli, store, pump_paths):
    assert "7 units added" in cli("align", "documents", *pump_paths, *OPTIONS).stderr
    unit = load_units(store)[1]
    assert (unit.file, unit.context) == ("pump.html → pumpe.html", SegmentContext(PUMP[0][0], PUMP[2][0]))
    cli("import", pump_paths[0], "--project", "P", *OPTIONS)
    cli("pretranslate", "P")
    segment = cli.json("segments", "P")[1]
    assert (segment["target"], segment["match"]) == ("Drücken Sie vor {2>Menü<2} auf {1>Start<1}.", 95)
    assert "0 units added" in cli("align", "documents", *pump_paths, *OPTIONS).stderr


@pytest.mark.parametrize(("selection", "expected"), [("reviewed", "b"), ("confident", "ab"), ("all", "abcd")])
def test_selection_decides_which_links_give_units(store, selection, expected):
    links = [
        make_link("a", "A"), make_link("b", "B", 0.1, LinkState.REVIEWED), make_link("c", "C", 0.4),
        make_link("d", "d"),
        make_link("e", "E", state=LinkState.DELETED), make_link("f", ""), make_link("g", " "),
    ]  # fmt: skip
    add_bitexts_to_memory(store, "M", [Bitext("x", "y", EN_DE, links)], LinkSelection(selection))
    assert "".join(unit.variants[0].text.plain for unit in load_units(store)) == expected


def test_adding_again_replaces_outdated_units_but_keeps_edited_ones(cli, store, pump_paths):
    cli("align", "documents", *pump_paths, *OPTIONS, "--review")
    assert load_units(store) == []
    cli("align", "add-units", 1)
    cli("memory", "edit-unit", "M", load_units(store)[3].id, "--target", "Nie trocken!")
    session = BitextSession(*storage.load_alignment(store, 1))
    for row, state in ((0, LinkState.REVIEWED), (2, LinkState.DELETED), (3, LinkState.DELETED)):
        session.apply_correction(corrections.set_state(session.links, row, state), row)
    storage.save_splices(store, 1, 0, session.unsaved_splices)
    assert cli.json("align", "list")[0]["units"] == "changed since added"
    (report,) = cli.json("align", "add-units", 1)
    assert (report["added"], report["removed"]) == (1, 2)
    assert [[m["score"] for m in find_matches(cli, PUMP[row][0])] for row in (0, 2, 3, 4)] == [[100], [], [100], [95]]


def test_unrelated_documents_give_a_message_and_no_memory(cli, tmp_path):
    paths = write_html(tmp_path / "a.html", PUMP, 0), write_html(tmp_path / "b.html", GARDEN, TARGET)
    assert "translation" in cli("align", "documents", *paths, *OPTIONS, status=1).stderr
    assert cli.json("memory", "list") == []


def test_directories_are_paired_by_content_where_names_mislead_or_differ(cli, tmp_path):
    for name, pairs, side in (("en/1", PUMP, 0), ("en/2", GARDEN, 0), ("de/1", GARDEN, 1), ("de/pumpe", PUMP, 1)):
        write_html(tmp_path / f"{name}.html", pairs, side)
    (tmp_path / "de" / "cut.docx").write_bytes(b"PK")
    arguments = "align", "documents", tmp_path / "en", tmp_path / "de", *OPTIONS
    names = {(link["source_file"], link["target_file"]) for link in cli.json(*arguments)}
    assert names == {("1.html", "pumpe.html"), ("2.html", "1.html")}
    assert "cut.docx" in cli(*arguments).stderr


@pytest.mark.parametrize(
    ("directories", "names", "expected"),
    [
        (("a", "b"), "a/x/Guide_EN.docx b/x/guide-de_DE.odt b/~$guide.docx a/n.txt", ["Guide_EN.docx guide-de_DE.odt"]),
        (
            ("a", "a"),
            "a/c1.en.html a/c1.de.html a/c1.fr.html a/c2.md a/c2.de.md",
            ["c1.en.html c1.de.html", "c2.md c2.de.md"],
        ),
        (("a", "a/de"), "a/p.md a/p.txt a/de/p.md a/de/p.txt", ["p.md p.md", "p.txt p.txt"]),
    ],
)
def test_names_pair_apart_from_language_tags_and_suffixes(tmp_path, directories, names, expected):
    for name in names.split():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    pairing = pair_by_name(*(tmp_path / name for name in directories), EN_DE)
    assert [f"{source.name} {target.name}" for source, target in pairing.pairs] == expected


@pytest.mark.parametrize("command", [("align", "delete", 1), ("memory", "delete", "M")])
def test_deleting_erases_the_text_from_the_store_and_its_backups(cli, store, pump_paths, command):
    def count_copies():
        return sum(b"Aquaflow" in path.read_bytes() for path in store.path.parent.rglob("*") if path.is_file())

    cli("align", "documents", *pump_paths, *OPTIONS, "--review")
    rotate_backups(store)
    assert count_copies() >= 2
    cli(*command, "--yes")
    assert (count_copies(), cli.json("align", "list")) == (0, [])
