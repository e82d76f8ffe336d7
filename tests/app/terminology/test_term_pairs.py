from itertools import product

from app.terminology.term_pairs import propose_term_pairs
from tm.text.languages import LanguagePair

NOUNS = {"pressure valve": "Druckventil", "housing": "Gehäuse", "power cable": "Netzkabel", "sieve": "Sieb"}
FRAMES = [
    ("Always clean the {} after 10 days.", "Reinigen Sie das {} immer nach 10 Tagen."),
    ("The {} is very hot!", "Das {} ist sehr heiß!"),
    ("Do not open the {}.", "Öffnen Sie das {} nicht."),
    ("Is the new {} dry?", "Ist das neue {} trocken?"),
    ("We have checked your {}.", "Wir haben Ihr {} geprüft."),
]
PAIRS = [
    (source.format(noun), target.format(translation))
    for (source, target), (noun, translation) in product(FRAMES, NOUNS.items())
]
LANGUAGES = LanguagePair("en", "de")


def test_recurring_noun_phrases_are_paired_without_their_fragments():
    proposals = {pair.source: pair.target for pair in propose_term_pairs(PAIRS, LANGUAGES)}
    assert NOUNS.items() <= proposals.items()
    assert not {"valve", "pressure", "cable", "power"} & proposals.keys()


def test_repeating_one_pair_is_no_evidence():
    assert propose_term_pairs(PAIRS[:1] * 5, LANGUAGES) == []
    assert propose_term_pairs([], LANGUAGES) == []


def test_terms_option_prints_term_pairs_instead_of_links(cli, tmp_path):
    for side, name in enumerate(("en.txt", "de.txt")):
        (tmp_path / name).write_text("\n".join(pair[side] for pair in PAIRS), encoding="utf-8")
    languages = "--source-lang", "en", "--target-lang", "de"
    records = cli.json("align", "documents", tmp_path / "en.txt", tmp_path / "de.txt", *languages, "--terms")
    assert {"source": "housing", "target": "Gehäuse", "pairs": 5, "score": 1.0} in records
