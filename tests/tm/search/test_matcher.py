import multiprocessing
from dataclasses import replace

import pytest

from tests.tm.search.memories import EN_DE, make_memory, make_unit, parse_text
from tm.records.memory import SegmentContext, UnitVariant
from tm.search.indexing import rebuild_index
from tm.search.matcher import Matcher
from tm.store.memories import delete_memory
from tm.store.units import add_unit, delete_units, save_confirmed_unit
from tm.text.languages import LanguagePair


@pytest.fixture(params=[True, False], ids=["in a chunk", "recent"])
def memory_factory(request, store):
    return lambda *units, **filters: make_memory(store, units, indexed=request.param, **filters)


@pytest.fixture
def find_matches(store):
    def run_query(attachments, query, languages=EN_DE, **options):
        with Matcher(store, attachments, languages) as matcher:
            return [(m.score, str(m.target)) for m in matcher.find_matches(parse_text(query), **options)]

    return run_query


def test_the_limit_applies_after_penalties(memory_factory, find_matches):
    fuzzy_units = [make_unit(f"OPEN the {n} files!", f"nah {n}", changed=900) for n in range(20)]
    attachment = memory_factory(make_unit("Open the 99 files", "genau", changed=1), *fuzzy_units)
    assert find_matches([attachment], "Open the 99 files", limit=2) == [(100, "genau"), (97, "nah 99")]


def test_minimum_is_inclusive_and_may_be_below_the_index_threshold(memory_factory, find_matches):
    attachment = memory_factory(make_unit("a b c d", "halb"), make_unit("a x y z", "viertel"))
    assert find_matches([attachment], "a b e f", minimum=51) == []
    assert find_matches([attachment], "a b e f", minimum=50) == [(50, "halb")]
    assert find_matches([attachment], "a b e f", minimum=0) == [(50, "halb"), (25, "viertel")]


def test_only_identical_context_scores_101(memory_factory, find_matches):
    context = SegmentContext("Before.", "After.")
    attachment = memory_factory(
        make_unit("Open", "hier", context=context, changed=1),
        make_unit("Open", "dort", context=SegmentContext("Before.", ""), changed=2),
        make_unit("open", "klein", context=context),
    )
    assert find_matches([attachment], "Open", context=context) == [(101, "hier"), (100, "dort"), (99, "klein")]
    assert find_matches([attachment], "Open", context=context, minimum=101) == [(101, "hier")]
    assert find_matches([attachment], "Open", limit=2) == [(100, "dort"), (100, "hier")]


def test_memory_order_breaks_ties_after_penalties(memory_factory, find_matches):
    old = memory_factory(make_unit("Open", "alt", changed=1), name="old")
    new = memory_factory(make_unit("Open", "neu", changed=2), name="new")
    assert find_matches([old, new], "Open") == [(100, "alt"), (100, "neu")]
    assert find_matches([replace(old, penalty=3), new], "Open") == [(100, "neu"), (97, "alt")]
    assert find_matches([replace(old, penalty=3)], "Open", minimum=98) == []


def test_a_memory_that_is_not_attached_is_not_searched(memory_factory, find_matches):
    memory_factory(make_unit("Secret plan", "geheim"), name="other client")
    assert find_matches([memory_factory(make_unit("Open"))], "Secret plan") == []


def test_duplicate_pair_in_many_contexts_is_returned_once(memory_factory, find_matches):
    duplicates = [make_unit("Open", "Öffnen", context=SegmentContext(str(n), ""), changed=9) for n in range(9)]
    attachment = memory_factory(*duplicates, make_unit("Open", "Offen"))
    assert find_matches([attachment], "Open", context=SegmentContext("3", "")) == [(101, "Öffnen"), (100, "Offen")]


def test_reverse_direction_is_searched_unless_disabled(memory_factory, find_matches):
    attachment = memory_factory(make_unit("Datei öffnen", "Open file", ("de", "en")))
    assert find_matches([attachment], "Open files") == [(75, "Datei öffnen")]
    assert find_matches([replace(attachment, reverse=False)], "Open files") == []


@pytest.mark.parametrize(
    ("unit_pair", "query_pair", "scores"),
    [
        (("en", "de"), ("en-US", "de-DE"), [100]),
        (("en-US", "pt-PT"), ("en", "pt-BR"), [95]),
        (("en", "zh-Hans"), ("en", "zh-Hant"), []),
        (("en", "fr"), ("en", "de"), []),
        (("en-US", "en-GB"), ("en-US", "en-GB"), [100]),
        (("en-GB", "en-US"), ("en-US", "en-GB"), []),
        (("en-US", "fr"), ("en-US", "en-GB"), []),
    ],
)
def test_language_compatibility_determines_the_score(memory_factory, find_matches, unit_pair, query_pair, scores):
    attachment = memory_factory(make_unit("Open", "Other", unit_pair))
    assert [score for score, _ in find_matches([attachment], "Open", LanguagePair(*query_pair))] == scores


def test_multilingual_unit_matches_any_pair_using_the_closest_locale(memory_factory, find_matches):
    pair = make_unit("Open", "Öffnen")
    extras = [("fr", "Ouvrir"), ("pt-PT", "Abra"), ("pt-BR", "Abrir"), ("pt-BR", "Abre"), ("it", "")]
    variants = pair.variants + tuple(UnitVariant(tag, parse_text(value)) for tag, value in extras)
    attachment = memory_factory(replace(pair, variants=variants))
    assert find_matches([attachment], "Ouvrir", LanguagePair("fr", "pt-BR")) == [(100, "Abrir"), (100, "Abre")]
    assert find_matches([attachment], "Ouvrir", LanguagePair("fr", "it")) == []


def test_raw_mt_penalty_is_applied_and_reported(store, memory_factory):
    with Matcher(store, [memory_factory(make_unit("Open", raw_mt=True))], EN_DE) as matcher:
        (match,) = matcher.find_matches(parse_text("Open"))
        assert matcher.find_best_scores([parse_text("Open")]) == [0]
    assert (match.score, [p.reason for p in match.penalties]) == (85, ["machine translation"])


@pytest.mark.parametrize(
    ("filters", "targets"),
    [
        ({"since": 200}, "c b"),
        ({"until": 200}, "a"),
        ({"since": 150, "until": 300}, "b"),
        ({"author": "t1"}, "c a"),
        ({"author": "T2", "until": 250}, "b"),
    ],
)
def test_filters_by_date_and_author(memory_factory, find_matches, filters, targets):
    attachment = memory_factory(
        make_unit("Open", "a", created=100, created_by="T1"),
        make_unit("Open", "b", created=200, created_by="T2"),
        make_unit("Open", "c", created=100, created_by="T2", changed=300, changed_by="T1"),
        make_unit("Open", "undated"),
        **filters,
    )
    assert " ".join(target for _, target in find_matches([attachment], "Open")) == targets


def test_best_scores_are_zero_below_the_minimum(store, memory_factory):
    attachment = memory_factory(make_unit("Save files", context=SegmentContext("", "")))
    sources = [
        parse_text("Save files"),
        parse_text("Save files"),
        parse_text("Save file"),
        parse_text("Quit"),
        parse_text(""),
    ]
    with Matcher(store, [attachment], EN_DE) as matcher:
        scores = matcher.find_best_scores(sources * 50, [SegmentContext("", ""), *[None] * 4] * 50, 50)
    assert scores == [101, 100, 75, 0, 0] * 50


def test_a_batch_keeps_its_order_across_groups_and_snapshots(store, memory_factory, monkeypatch):
    monkeypatch.setattr("tm.search.matcher._MAX_GROUP_CANDIDATES", 1)
    monkeypatch.setattr("tm.search.matcher._QUERIES_PER_SNAPSHOT", 3)
    memory = memory_factory(make_unit("Save file", "A"), make_unit("Save files", "B"), make_unit("Quit", "C"))
    queries = [(parse_text(text), None) for text in ("Save files", "Help", "Quit", "Quit", "Save file")]
    with Matcher(store, [memory], EN_DE) as matcher:
        results = matcher.find_batch_matches(queries, 50, 5)
    assert ["".join(str(match.target) for match in matches) for matches in results] == ["BA", "", "C", "C", "AB"]


def test_a_query_without_candidates_finds_a_unit_that_was_added_since(store, memory_factory):
    attachment, query = memory_factory(make_unit("Quit")), parse_text("Save file")
    with Matcher(store, [attachment], EN_DE) as matcher:
        assert matcher.find_matches(query) == matcher.find_matches(query) == []
        with store.begin_write() as connection:
            add_unit(connection, attachment.memory.id, make_unit("Save file"))
        assert [match.score for match in matcher.find_matches(query)] == [100]


def test_deleted_memory_returns_no_matches(store, memory_factory):
    attachment = memory_factory(make_unit("Open"))
    with Matcher(store, [attachment], EN_DE) as matcher:
        assert matcher.find_matches(parse_text("Open"))
        delete_memory(store, attachment.memory)
        assert matcher.find_matches(parse_text("Open")) == []


def modify_memory(store, memory_id, pipe):
    def sync_with_parent():
        pipe.send("done")
        pipe.recv()

    with store.begin_write() as connection:
        save_confirmed_unit(connection, memory_id, make_unit("Close the door", "erst"), 1, 1)
    sync_with_parent()
    rebuild_index(store, memory_id)
    sync_with_parent()
    with store.begin_write() as connection:
        unit_id = save_confirmed_unit(connection, memory_id, make_unit("Close the doors", "dann"), 1, 1)
    sync_with_parent()
    with store.begin_write() as connection:
        delete_units(connection, [unit_id])
        add_unit(connection, memory_id, make_unit("Close the gate", "zuletzt"))
    sync_with_parent()


def test_changes_by_another_process_are_visible_to_the_next_query(store):
    attachment = make_memory(store, [make_unit("Something else")])
    spawn = multiprocessing.get_context("spawn")
    parent_pipe, child_pipe = spawn.Pipe()
    process = spawn.Process(target=modify_memory, args=(store, attachment.memory.id, child_pipe), daemon=True)
    with Matcher(store, [attachment], EN_DE) as matcher:
        assert matcher.find_matches(parse_text("Close the door")) == []
        process.start()
        child_pipe.close()
        for expected in ((100, "erst"), (100, "erst"), (83, "dann"), (66, "zuletzt")):
            parent_pipe.recv()
            matches = matcher.find_matches(parse_text("Close the door"))
            assert [(m.score, str(m.target)) for m in matches] == [expected]
            parent_pipe.send("go on")
    process.join()
