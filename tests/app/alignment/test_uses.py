"""Concordance highlights, tag placement and erasure."""

import sqlite3
from contextlib import closing

import pytest

from app.alignment.aligner import MemoryAligner
from app.alignment.storage import AlignmentScope, rebuild_alignment
from app.alignment.tags import place_tags
from app.memories.concordance import Concordancer
from app.suggestions.providers import MatchProvider, MtProvider, MtQuery
from tests.app.alignment.corpora import PAIRS
from tests.memories import add_memory_units, make_unit
from tests.projects import load_segments, load_targets, make_project, write_tmx_file
from tm.records.memory import Attachment, SegmentContext
from tm.records.project import ProjectSettings
from tm.records.segment import Side
from tm.store import memories
from tm.store.backups import rotate_backups
from tm.store.copies import list_backups
from tm.store.settings import save_settings
from tm.store.unit_erasure import erase_units
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

LANGUAGES = LanguagePair("en", "es")
SOURCE = "open the {1>heavy<1} lid ."
TAGGED_TARGET = "abre la tapa {1>pesada<1} ."


def make_spanish_project(store, directory, *sources, memory=PAIRS):
    return make_project(store, directory, *sources, memory=memory, languages=("en", "es"))


def attach_memory(store, name):
    with store.begin_read() as connection:
        return Attachment(memories.get_memory(connection, name))


def test_concordance_command_marks_the_translation_on_either_side(store, cli):
    add_memory_units(store, "Client", *(make_unit(*pair, "en es") for pair in PAIRS))
    command = ("concordance", "--memory", "Client", "--source-lang", "en", "--target-lang", "es")
    assert "open the [[red]] door .\n  abre la puerta [[roja]] ." in cli(*command, "red").stdout
    hits = cli.json(*command, "--target", "puerta")
    assert {hit["source"][slice(*span)] for hit in hits for span in hit["translation_spans"]} == {"door"}


def test_project_without_aids_has_no_highlights_or_aligned_tags(store, cli, tmp_path):
    project = make_spanish_project(store, tmp_path, SOURCE)
    assert all(hit.target_spans for hit in Concordancer(store, project.id).search(LANGUAGES, "red", Side.SOURCE))
    with store.begin_write() as connection:
        save_settings(
            connection, ProjectSettings(repair=False, fragments=False, adapted_mt=False, prediction=False), project.id
        )
    assert not any(hit.target_spans for hit in Concordancer(store, project.id).search(LANGUAGES, "red", Side.SOURCE))
    [segment] = load_segments(store, project)
    [suggestion] = MatchProvider(store, project.id).find_suggestions(segment, SegmentContext("", ""), 90)
    assert str(suggestion.target) == "abre la tapa pesada ."


def test_match_takes_new_tags_but_not_those_that_its_translator_omitted(store, cli, tmp_path):
    memory = [*PAIRS, ("shut {1>both<1} doors", "cierra ambas puertas")]
    project = make_spanish_project(store, tmp_path, SOURCE, "shut {1>both<1} doors", memory=memory)
    cli("pretranslate", "Job")
    assert load_targets(store, project) == [TAGGED_TARGET, "cierra ambas puertas"]


def test_untagged_mt_takes_the_tags_by_alignment(store, cli, tmp_path):
    project = make_spanish_project(store, tmp_path, SOURCE)
    prepared_path = write_tmx_file(
        tmp_path / "mt.tmx", [("open the heavy lid .", "abre la tapa pesada .")], "", ("en", "es")
    )
    cli("mt", "install", prepared_path, "--as", "prepared")
    query = MtQuery(load_segments(store, project)[0], SegmentContext("", ""), [])
    [suggestion] = MtProvider(store, project.id, "prepared").translate_segment(query).suggestions
    assert str(suggestion.target) == TAGGED_TARGET


def test_tags_are_placed_in_a_script_without_spaces(store):
    verbs, nouns = {"Open": "開く", "Delete": "消す", "Copy": "写す"}, {"book": "本", "letter": "手紙", "map": "地図"}
    pairs = [(f"{verb} {noun}", f"{nouns[noun]}を{verbs[verb]}") for verb in verbs for noun in nouns]
    add_memory_units(store, "Client", *(make_unit(*pair, "en ja") for pair in [*pairs, *verbs.items(), *nouns.items()]))
    with MemoryAligner(store, [attach_memory(store, "Client")], LanguagePair("en", "ja")) as aligner:
        target = place_tags(aligner, TaggedText.parse("Delete {1>letter<1}"), TaggedText.of("手紙を消す"))
    assert str(target) == "{1>手紙<1}を消す"


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("Anna Berg{1}Oslo 1905", "Anna Berg Oslo 1905", "Anna Berg {1}Oslo 1905"),
        ("Use {1>Alpha<1}{2>Gamma<2} now", "Nutze Gamma Alpha nun", "Nutze {2>Gamma<2} {1>Alpha<1} nun"),
        ("a {1>b<1} " + "c " * 600, "a b " + "c " * 600, "a {1>b<1} " + "c " * 600),
    ],
    ids=["standalone", "adjacent", "too long"],
)
def test_tags_are_placed_without_a_memory(store, source, target, expected):
    with MemoryAligner(store, [], LanguagePair("en", "de")) as aligner:
        assert str(place_tags(aligner, TaggedText.parse(source), TaggedText.of(target))) == expected


def test_deleted_words_leave_the_alignment_in_the_store_and_its_backups(store):
    pairs = [("the zanzibar .", "la zanzibar ."), *PAIRS]
    unit_id, *_ = add_memory_units(store, "Client", *(make_unit(*pair, "en es") for pair in pairs))
    rebuild_alignment(store, AlignmentScope(attach_memory(store, "Client"), LANGUAGES))
    rotate_backups(store)
    [backup_path] = [backup.path for backup in list_backups(store.path)]
    with closing(sqlite3.connect(backup_path)) as database:
        assert b"zanzibar" in database.execute("SELECT data FROM alignment_pieces").fetchone()[0]
    erase_units(store, [unit_id])
    assert backup_path.exists()
    assert not any(b"zanzibar" in path.read_bytes() for path in store.path.parent.rglob("*") if path.is_file())
