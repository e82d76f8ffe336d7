"""Index lookups return the same results as a full scan that scores every unit."""

import random
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from app.memories.tmx_io import import_tmx
from tests.tm.search.memories import make_memory, make_unit, parse_text
from tm.exchange.tmx_writer import write_tmx
from tm.search import indexing, postings
from tm.search.integrity import find_index_errors
from tm.search.matcher import Matcher
from tm.search.score import TextProfile, compare_profiles
from tm.store import units
from tm.store.database import Store
from tm.store.staging import open_staging
from tm.store.unit_erasure import erase_units
from tm.text.languages import LanguagePair

FRAGMENTS = [
    *("the", "the", "The", "file", "files", "File", "open", "opened", "of", "a"),
    *("文", "件", "文件", "打开", "الملف", "ملف", "افتح"),
    *("dosya", "dosyalar", "IŞIK", "ışık", "İz"),
    *("3", "12", "%s", ".", ",", "", "{1}", "{2>", "<2}", "é", "e\u0301"),
]
sources = st.one_of(
    st.lists(st.sampled_from(FRAGMENTS), min_size=1, max_size=7).map(" ".join).filter(str.strip),
    st.sampled_from(["{1}", "{1}{2}", "{1><1}", "…", "{1}…"]),
)


def scan_units(query, profiles, language, minimum, limit):
    """Return (score, id) of the best matches in `profiles`, which maps IDs to (profile, time)."""
    query_profile = TextProfile.from_text(query, language)
    scores = [(compare_profiles(query_profile, source).value, time, key) for key, (source, time) in profiles.items()]
    ranking = sorted((row for row in scores if row[0] >= minimum), reverse=True)
    return [(score, key) for score, _, key in ranking[:limit]]


class IndexStateMachine(RuleBasedStateMachine):
    @initialize(language=st.sampled_from(["en", "tr", "ar", "zh"]))
    def open_store(self, language):
        self.directory = tempfile.TemporaryDirectory()
        self.store = Store(Path(self.directory.name) / "store.db")
        self.languages = LanguagePair(language, "de")
        self.attachment = make_memory(self.store, [])
        self.matcher = Matcher(self.store, [self.attachment], self.languages)
        self.profiles, self.queries, self.unit_count = {}, [], 0

    def teardown(self):
        if hasattr(self, "store"):
            assert find_index_errors(self.store) == []
            self.matcher.close()
            self.store.close()
            self.directory.cleanup()

    def create_unit(self, source):
        self.unit_count += 1
        self.queries.append(source)
        pair = (self.languages.source, "de")
        return make_unit(source, f"Ziel {self.unit_count}", pair, changed=10**9 + self.unit_count % 3)

    def track_unit(self, unit_id, unit):
        profile = TextProfile.from_text(unit.variants[0].text, self.languages.source)
        self.profiles[unit_id] = (profile, unit.changed)

    @rule(source=sources)
    def add_unit(self, source):
        unit = self.create_unit(source)
        with self.store.begin_write() as connection:
            self.track_unit(units.add_unit(connection, self.attachment.memory.id, unit), unit)

    @rule(source_texts=st.lists(sources, min_size=1, max_size=25))
    def import_file(self, source_texts):
        path = Path(self.directory.name) / f"units{self.unit_count}.tmx"
        write_tmx(path, map(self.create_unit, source_texts))
        with open_staging(self.store) as staging_id:
            import_tmx(self.store, path, self.attachment.memory, staging_id)
        with self.store.begin_read() as connection:
            last_id = max(self.profiles, default=0)
            for unit in units.read_unit_page(connection, self.attachment.memory.id, last_id):
                self.track_unit(unit.id, unit)

    @precondition(lambda self: self.profiles)
    @rule(choice=st.integers(0, 999), source=sources)
    def edit_unit(self, choice, source):
        unit = replace(self.create_unit(source), id=list(self.profiles)[choice % len(self.profiles)])
        with self.store.begin_write() as connection:
            units.update_unit(connection, unit)
        self.track_unit(unit.id, unit)

    @precondition(lambda self: self.profiles)
    @rule(choice=st.integers(0, 999), should_erase=st.booleans())
    def delete_unit(self, choice, should_erase):
        unit_id = list(self.profiles)[choice % len(self.profiles)]
        self.queries.append(str(self.profiles.pop(unit_id)[0].text))
        if should_erase:
            erase_units(self.store, [unit_id])
        else:
            with self.store.begin_write() as connection:
                units.delete_units(connection, [unit_id])

    @rule()
    def undo_import(self):
        with self.store.begin_read() as connection:
            imports = units.list_imports(connection, self.attachment.memory.id)[:1]
            ids = [i for x in imports for i in units.list_unit_ids(connection, self.attachment.memory.id, x.id)]
        for tmx_import in imports:
            indexing.undo_import(self.store, tmx_import.id)
        self.profiles = {key: value for key, value in self.profiles.items() if key not in ids}

    @rule()
    def compact_index(self):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(indexing, "_MAX_CHANGES", 0)
            patch.setattr(indexing, "_MAX_CHUNKS", 2)
            indexing.compact_index(self.store)

    @rule()
    def reopen_store(self):
        self.matcher.close()
        self.store.close()
        self.store = Store(self.store.path)
        self.matcher = Matcher(self.store, [self.attachment], self.languages)

    @invariant()
    def check_index_equals_scan(self):
        for source in self.queries[-3:] + self.queries[:1]:
            for query in (parse_text(source), parse_text(f"the {source}")):
                for minimum, limit in ((50, 1000), (50, 2), (75, 5), (100, 5)):
                    matches = self.matcher.find_matches(query, None, minimum, limit)
                    expected = scan_units(query, self.profiles, self.languages.source, minimum, limit)
                    assert [(match.score, match.unit.id) for match in matches] == expected


TestIndexStateMachine = IndexStateMachine.TestCase
TestIndexStateMachine.settings = settings(max_examples=15, stateful_step_count=16)


def test_index_equals_scan_when_every_filter_is_exercised(store, monkeypatch):
    monkeypatch.setattr(postings, "_MIN_PARTITIONED_COUNT", 3)
    rng = random.Random(3)
    vocabulary = [f"w{n}{ending}" for n in range(300) for ending in ("ork", "orks")]
    weights = [1 / rank for rank in range(1, len(vocabulary) + 1)]

    def sample_words(count):
        return rng.choices(vocabulary, weights, k=count)

    def mutate_words(words):
        words = list(words)
        for _ in range(rng.randrange(len(words) * 2 // 3 + 1)):
            index = rng.randrange(len(words))
            words[index : index + rng.randrange(2)] = sample_words(rng.choice([0, 1, 1]))
            words = words or sample_words(1)
        return " ".join(words) + rng.choice(["", "", ".", " 7"])

    seeds = [sample_words(length) for length in [*range(1, 25), 40, 130, 300]]
    source_texts = [mutate_words(seed) for seed in seeds for _ in range(80 if len(seed) < 99 else 8)]
    attachment = make_memory(store, [make_unit(source, f"Z{n}") for n, source in enumerate(source_texts)])
    profiles = {n: (TextProfile.from_text(parse_text(source), "en"), 0) for n, source in enumerate(source_texts, 1)}
    match_count, best_scores = 0, {}
    with Matcher(store, [attachment], LanguagePair("en", "de")) as matcher:
        for query in (parse_text(mutate_words(seed)) for seed in seeds * 2):
            scan_results = scan_units(query, profiles, "en", 30, len(source_texts))
            for minimum in (30, 50, 51, 60, 67, 70, 85, 99):
                expected = [row for row in scan_results if row[0] >= minimum]
                for limit in (5, len(source_texts)):
                    matches = matcher.rank_matches(query, None, minimum, limit)
                    assert [(match.score, match.unit_id) for match in matches] == expected[:limit]
                match_count += len(expected) * (minimum >= 50)
            best_scores[query] = max((score for score, _ in scan_results if score >= 50), default=0)
        assert matcher.find_best_scores(list(best_scores)) == list(best_scores.values())
    assert match_count > 3000


@pytest.mark.parametrize("minimum", [50, 60, 75, 90])
def test_the_shortest_and_longest_matches_are_found(store, monkeypatch, minimum):
    monkeypatch.setattr(postings, "_MIN_PARTITIONED_COUNT", 3)
    words = [f"w{n}" for n in range(40)]
    # Later words are rarer, and are exactly those that a short match lacks.
    attachment = make_memory(store, [make_unit(" ".join(words[:n]), f"Z{n}") for n in range(1, 41)])
    with Matcher(store, [attachment], LanguagePair("en", "de")) as matcher:
        for length in range(1, 41):
            matches = matcher.rank_matches(parse_text(" ".join(words[:length])), None, minimum, 99)
            assert sorted(match.unit_id for match in matches) == [
                n for n in range(1, 41) if 100 * min(n, length) // max(n, length) >= minimum
            ]
