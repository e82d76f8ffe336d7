import sqlite3
from contextlib import closing
from itertools import product
from random import Random

import pytest

from app.alignment import counts, memory_view, storage
from app.alignment.aligner import MemoryAligner, ProjectAligners
from app.alignment.corpus import CorpusLinks, encode_sentences
from app.alignment.training import align_sentences
from tests.app.alignment.corpora import LINKS, PAIRS
from tests.memories import add_memory_units, make_unit
from tests.projects import make_project
from tm.records.memory import Attachment
from tm.search.indexing import rebuild_index
from tm.store import memories, units
from tm.store.unit_erasure import erase_units
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

LANGUAGES = LanguagePair("en", "es")


@pytest.fixture(autouse=True)
def small_recent_limit(monkeypatch):
    for module in (storage, memory_view):
        monkeypatch.setattr(module, "MAX_RECENT_UNITS", 20)


def add_pairs(store, *pairs, memory_name="Client", **fields):
    return add_memory_units(store, memory_name, *(make_unit(*pair, "en es", **fields) for pair in pairs))


def open_aligner(store, languages=LANGUAGES, build_missing=True, **filters):
    with store.begin_read() as connection:
        attachment = Attachment(memories.get_memory(connection, "Client"), **filters)
    return MemoryAligner(store, [attachment], languages, build_missing)


def list_alignment_ids(path):
    with closing(sqlite3.connect(path)) as database:
        return [row[0] for row in database.execute("SELECT id FROM alignments")]


def list_translations(aligner, word):
    return [translation.word for translation in aligner.get_translations(word)]


def test_memory_gives_links_lexicon_and_phrase_translations(store):
    unit_ids = add_pairs(store, *PAIRS)
    with open_aligner(store) as aligner:
        assert aligner.align_unit(unit_ids[0]).links == LINKS
        pair = aligner.align_pair(
            TaggedText.parse("Clean the {1>old<1} pump."), TaggedText.of("Limpia la bomba vieja.")
        )
        assert pair.links == LINKS
        assert pair.project_offsets(11, 14) == [(16, 21)]
        assert aligner.get_translations("Door") == [("puerta", 1.0, 20)]
        assert aligner.count_phrase(["red", "door"]) == 4
        assert aligner.count_phrase([".", "open"]) == 0
        occurrence_count, [translation] = aligner.find_phrase_translations(["red", "door"])
        assert (occurrence_count, translation.text, translation.vote_count) == (4, "puerta roja", 4)
        assert aligner.find_phrase_translations(["the", "red"]).translations == []


def test_adapted_match_takes_the_links_of_its_unit_unless_a_word_differs(store, monkeypatch):
    [unit_id] = add_pairs(store, ("open the 2 doors .", "abre las 2 puertas ."))
    add_pairs(store, *PAIRS)
    aligned_counts = []

    def count_and_align(source, *arguments, **options):
        aligned_counts.append(len(source.lengths))
        return align_sentences(source, *arguments, **options)

    monkeypatch.setattr("app.alignment.aligner.align_sentences", count_and_align)
    source = TaggedText.of("open the 2 doors .")
    with open_aligner(store) as aligner:
        [pair] = aligner.align_pairs([(source, TaggedText.parse("abre las {1>15<1} puertas ."))], [unit_id])
        assert (pair.links, aligned_counts) == (aligner.align_unit(unit_id).links, [])
        assert pair.project_offsets(9, 10) == [(10, 12)]
        targets = ["las 2 puertas abre .", "abre las 2 puertas .", "abre 2 puertas ."]
        pairs = aligner.align_pairs([(source, TaggedText.of(target)) for target in targets], [unit_id] * 3)
        assert ([pair.project_tokens(2, 3) for pair in pairs], aligned_counts) == ([(1, 2), (2, 3), (1, 2)], [2])


def test_phrase_occurrences_are_complete_across_blocks_and_stay_inside_a_pair(monkeypatch):
    monkeypatch.setattr(counts, "_FIRST_BLOCK_SIZE", 1)
    rng = Random(1)
    sentences = [rng.choices("abc", k=rng.randrange(6)) for _ in range(60)]
    side = encode_sentences(sentences)
    corpus = counts.AlignedCorpus(side, side, CorpusLinks.from_lists([[]] * len(sentences)), None)
    for words in (*product("abc", repeat=length) for length in (1, 2, 3)):
        expected = [
            (index, start)
            for index, sentence in enumerate(sentences)
            for start in range(len(sentence))
            if tuple(sentence[start : start + len(words)]) == words
        ]
        assert list(corpus.iter_phrase(words)) == expected[::-1]
        assert corpus.count_phrase(words) == len(expected)


def test_stored_alignment_is_reused_until_its_version_changes(store, monkeypatch):
    add_pairs(store, *PAIRS)
    open_aligner(store, build_missing=False).close()
    assert list_alignment_ids(store.path) == []
    open_aligner(store).close()
    open_aligner(store).close()
    assert list_alignment_ids(store.path) == [1]
    monkeypatch.setattr(storage, "ALIGNMENT_VERSION", "next")
    open_aligner(store).close()
    assert list_alignment_ids(store.path) == [2]


def test_added_edited_and_deleted_units_apply_without_training(store):
    [edited_id, deleted_id] = add_pairs(store, ("open the hatch .", "abre la escotilla ."), ("the jar .", "la jarra ."))
    add_pairs(store, *PAIRS)
    with open_aligner(store) as aligner:
        assert list_translations(aligner, "hatch") == ["escotilla"]
        assert list_translations(aligner, "jar") == ["jarra"]
        add_pairs(store, ("close the red tap .", "cierra la llave roja ."))
        with store.begin_write() as connection:
            units.update_unit(connection, make_unit("open the hatch .", "abre la compuerta .", "en es", id=edited_id))
            units.delete_units(connection, [deleted_id])
        aligner.refresh()
        assert list_translations(aligner, "tap") == ["llave"]
        assert list_translations(aligner, "hatch") == ["compuerta"]
        assert [entry.text for entry in aligner.find_phrase_translations(["hatch"]).translations] == ["compuerta"]
        assert (list_translations(aligner, "jar"), aligner.count_phrase(["jar"])) == ([], 0)
        assert aligner.align_unit(deleted_id) is None
    assert list_alignment_ids(store.path) == [1]


@pytest.mark.parametrize("is_trained", [False, True])
def test_one_change_encodes_only_its_own_unit(store, monkeypatch, is_trained):
    if is_trained:
        add_pairs(store, *PAIRS)
        open_aligner(store).close()
    unit_ids = add_pairs(store, *PAIRS[:18], ("open the hatch .", "abre la escotilla ."))
    encoded_counts, encode_pairs = [], memory_view.encode_pairs

    def count_and_encode(pairs, languages):
        encoded_counts.append(len(pairs))
        return encode_pairs(pairs, languages)

    with open_aligner(store) as aligner:
        links = [aligner.align_unit(unit_id).links for unit_id in unit_ids[1:-1]]
        monkeypatch.setattr(memory_view, "encode_pairs", count_and_encode)
        add_pairs(store, ("open the tap .", "abre la llave ."))
        aligner.refresh()
        with store.begin_write() as connection:
            units.update_unit(
                connection, make_unit("open the hatch .", "abre la compuerta .", "en es", id=unit_ids[-1])
            )
        aligner.refresh()
        with store.begin_write() as connection:
            units.delete_units(connection, unit_ids[:1])
        aligner.refresh()
        assert encoded_counts == [1, 1, 0]
        assert (list_translations(aligner, "tap"), list_translations(aligner, "hatch")) == (["llave"], ["compuerta"])
        assert aligner.count_target_phrase(["escotilla"]) == 0
        assert aligner.align_unit(unit_ids[0]) is None
        assert [aligner.align_unit(unit_id).links for unit_id in unit_ids[1:-1]] == links


def test_edit_applies_after_the_search_index_has_emptied_the_change_log(store):
    unit_ids = add_pairs(store, *PAIRS[:18], ("open the hatch .", "abre la escotilla ."))
    with open_aligner(store) as aligner:
        with store.begin_write() as connection:
            units.update_unit(
                connection, make_unit("open the hatch .", "abre la compuerta .", "en es", id=unit_ids[-1])
            )
            memory_id = memories.get_memory(connection, "Client").id
        rebuild_index(store, memory_id)
        add_pairs(store, ("open the tap .", "abre la llave ."))
        aligner.refresh()
        assert [aligner.count_target_phrase([word]) for word in ("escotilla", "compuerta", "llave")] == [0, 1, 1]


def test_filters_direction_and_raw_mt_limit_what_contributes(store):
    add_pairs(store, *PAIRS, created_by="A")
    add_pairs(store, ("open the hatch .", "abre la escotilla ."), created_by="B")
    add_pairs(store, ("open the tap .", "abre la llave ."), raw_mt=True)
    with open_aligner(store) as unfiltered, open_aligner(store, author="a") as filtered:
        assert list_translations(unfiltered, "hatch") == ["escotilla"]
        assert list_translations(filtered, "hatch") == list_translations(unfiltered, "tap") == []
    spanish_english = LanguagePair("es", "en")
    with open_aligner(store, spanish_english) as both, open_aligner(store, spanish_english, reverse=False) as one_way:
        assert (list_translations(both, "puerta"), list_translations(one_way, "puerta")) == (["door"], [])


def test_only_attached_memories_contribute(store, tmp_path):
    project = make_project(store, tmp_path, "Open the door.", memory=PAIRS, languages=("en", "es"))
    add_pairs(store, ("open the hatch .", "abre la escotilla ."), memory_name="Other client")
    aligners = ProjectAligners(store, project.id, build_missing=True)
    assert list_translations(aligners.get_aligner(LANGUAGES), "door") == ["puerta"]
    assert list_translations(aligners.get_aligner(LANGUAGES), "hatch") == []
    with store.begin_write() as connection:
        memories.set_attachments(connection, project.id, [])
    assert list_translations(aligners.get_aligner(LANGUAGES), "door") == []


def test_erasure_during_training_leaves_no_deleted_word(store, monkeypatch):
    [unit_id] = add_pairs(store, ("open the zanzibar .", "abre la zanzibar ."))
    add_pairs(store, *PAIRS)
    align_sentences = storage.align_sentences

    def erase_and_align(*sides, **options):
        erase_units(store, [unit_id])
        return align_sentences(*sides, **options)

    monkeypatch.setattr(storage, "align_sentences", erase_and_align)
    open_aligner(store).close()
    assert not any(b"zanzibar" in path.read_bytes() for path in store.path.parent.rglob("*") if path.is_file())
