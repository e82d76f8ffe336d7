import random

import pytest

from tests.tm.search.memories import EN_DE, make_memory, make_unit
from tm.records.segment import Side
from tm.search import occurrences
from tm.search.concordance import Concordance
from tm.store.units import add_unit, delete_units
from tm.text.languages import LanguagePair

UNITS = [
    make_unit("Files are saved often", "Dateien werden oft gespeichert"),
    make_unit("Please {1>save<1} {2}files 🙂 now", "Datei jetzt speichern"),
    make_unit("Error 404 in the profile", "Fehler 404 im Profil"),
    make_unit("Error 500", "Fehler 500"),
    make_unit("Send an e-mail", "E-Mail senden"),
]


@pytest.fixture(params=[True, False], ids=["in a chunk", "recent"])
def search(request, store, monkeypatch):
    monkeypatch.setattr(occurrences, "_BLOCK_SIZE", 4)

    def find_spans(query, side=Side.SOURCE, units=UNITS, languages=EN_DE, limit=100, **options):
        attachment = make_memory(store, units, indexed=request.param, **options)
        with Concordance(store, [attachment], languages) as searcher:
            return [
                [str(hit.source[start:end]) for start, end in hit.source_spans]
                + [str(hit.target[start:end]) for start, end in hit.target_spans]
                for hit in searcher.search(query, side, limit)
            ]

    return find_spans


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("saving FILE", [["save<1} {2}files"], ["Files", "saved"]]),
        ('"save file"', [["save<1} {2}files"]]),
        ("“file save”", []),
        ("now", [["now"]]),
        ("404", [["404"]]),
        ("error 500", [["Error 500"]]),
        ("e-mail", [["e-mail"]]),
        ("file error", []),
        ("PROF*", [["profile"]]),
        ("*file", [["profile"]]),
        ("p*ile error", [["Error", "profile"]]),
        ("*ten sav*", [["saved", "often"]]),
        ("zz* error", []),
        ("50*", []),
        ('" ( *', []),
        ("", []),
    ],
)
def test_search_matches_words_phrases_inflections_and_wildcards(search, query, expected):
    assert search(query) == expected


def test_search_ignores_mnemonic_and_emphasis_underscores(search):
    units = [make_unit("_Gasket", "a"), make_unit("Ga_skets", "b"), make_unit("A new _gasket_ here", "c")]
    assert sorted(search("gasket", units=units)) == [["Ga_skets"], ["_Gasket"], ["_gasket_"]]


def test_target_search_uses_the_target_language_stemmer(search):
    assert sorted(search("Datei", Side.TARGET)) == [["Datei"], ["Dateien"]]


@pytest.mark.parametrize(
    ("query", "expected"),
    [("猫", [["猫"]]), ("文件", [["文件"]]), ("件文", []), ("文", [["文"], ["文"]]), ("データ", [["データ"]])],
)
def test_search_matches_chinese_and_japanese_words_of_any_length(search, query, expected):
    units = [make_unit(source, "Z", ("ja", "de")) for source in ("文件を開く", "猫の文", "データ件")]
    assert search(query, units=units, languages=LanguagePair("ja", "de")) == expected


def test_limit_and_attachment_filters_apply(search):
    units = [make_unit(f"word {n}", created_by=f"T{n % 2}") for n in range(9)]
    assert search("word 3", units=units, author="T0") == []
    assert len(search("word", units=units, limit=3, author="T0", name="other")) == 3


def test_changes_are_visible_to_the_next_search(store):
    attachment = make_memory(store, [make_unit("old word")])
    with Concordance(store, [attachment], EN_DE) as searcher:
        (old_hit,) = searcher.search("word")
        with store.begin_write() as connection:
            delete_units(connection, [old_hit.unit.id])
            add_unit(connection, attachment.memory.id, make_unit("Wort", "new word", ("de", "en")))
        assert [(str(h.source), str(h.target)) for h in searcher.search("word")] == [("new word", "Wort")]


def test_index_results_equal_a_full_scan(store, monkeypatch):
    monkeypatch.setattr(occurrences, "_BLOCK_SIZE", 256)
    rng = random.Random(5)
    vocabulary = [f"w{n}x" for n in range(12)] + ["7", "8"]
    sources = [" ".join(rng.choices(vocabulary, k=rng.randint(1, 9))) for _ in range(400)]
    attachment = make_memory(store, [make_unit(source, f"Z{n}") for n, source in enumerate(sources)])
    hit_count = 0
    with Concordance(store, [attachment], EN_DE) as searcher:
        for _ in range(60):
            terms = [" ".join(rng.choices(vocabulary, k=rng.randint(1, 2))) for _ in "ab"]
            prefix = rng.choice(["", "w1"])
            expected = [
                source for source in sources if all(f" {term} " in f" {source} " for term in terms) and prefix in source
            ]
            query = " ".join(f'"{term}"' for term in terms) + f" {prefix}*"
            actual = [str(hit.source) for hit in searcher.search(query, limit=999)]
            assert sorted(actual) == sorted(expected)
            hit_count += len(expected)
    assert hit_count > 300
