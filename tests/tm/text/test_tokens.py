import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tm.text.tokens import (
    END,
    GENERIC,
    TOKEN,
    extract_words,
    get_token_pattern,
    is_token,
    split_all_atoms,
    split_atoms,
    stem_word,
    tokenise,
)

N = GENERIC


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("Save the FILE.", "en", ["save", "the", "file"]),
        ("l’imprimante e-mail snake_case mp3", "fr", ["l", "imprimante", "e", "mail", "snake_case", "mp3"]),
        ("1,000.5 kg, 10mm, 1\u00a0000", "en", [N, "kg", N, "mm", N]),
        ("%s %1$d %(name)s %-10.2f %2 {name} {0:d} {} {{ user }} ${x}", "en", [N] * 10),
        ("100%ig, 5 % mehr", "de", [N, "ig", N, "mehr"]),
        ("Straße STRASSE Ver\u00adtrag", "de", ["strasse", "strasse", "vertrag"]),
        ("Cafe\u0301 CAFÉ", "fr", ["café", "café"]),
        ("ISPARTA İzmir", "tr", ["ısparta", "izmir"]),
        ("保存PDFデータ3件", "ja", ["保", "存", "pdf", "デ", "ー", "タ", N, "件"]),
        ("हिन्दी भाषा", "hi", ["हिन्दी", "भाषा"]),
        ("كَتَبَ ٣ كتب", "ar", ["كَتَبَ", N, "كتب"]),
        ("… — 🙂", "en", []),
    ],
)
def test_text_is_split_into_normalised_words(text, language, expected):
    assert extract_words(text, language) == expected


def test_offsets_refer_to_the_unnormalised_text():
    text = "🙂 Cafe\u0301, GROẞ"
    assert [(t.word, text[t.start : t.end]) for t in tokenise(text)] == [("café", "Cafe\u0301"), ("gross", "GROẞ")]


@pytest.mark.parametrize(
    ("word", "language", "expected"),
    [
        ("files", "en-GB", "file"),
        ("dateien", "de", "datei"),
        ("bøker", "nb", "bøk"),
        ("files", "tlh", "files"),
        ("files", "", "files"),
    ],
)
def test_stemming_depends_on_the_language(word, language, expected):
    assert stem_word(word, language) == expected


def test_atoms_omit_only_single_interior_spaces():
    assert split_atoms(" a  b, c ") == [" ", "a", " ", "b", ",", "c", " "]


def test_both_regex_engines_agree_on_alphabetic_scripts():
    text = " ".join(f"{c} a{c}b {{{c}}} 1{c}" for c in map(chr, range(0x2200)))
    for fragment in text.split(" "):
        composed = unicodedata.normalize("NFC", fragment)
        assert get_token_pattern(fragment).findall(fragment) == TOKEN.findall(fragment)
        assert [a for a in split_atoms(fragment) if is_token(a)] == TOKEN.findall(composed)


@settings(max_examples=300)
@given(st.lists(st.text("ab1 .,%{}$_:s(é\u0301字\n٣", max_size=12), min_size=1, max_size=5))
def test_batch_and_single_tokenisation_agree(texts):
    assert split_all_atoms(texts) == [atom for text in texts for atom in (*split_atoms(text), END)]
    for text in texts:
        composed = unicodedata.normalize("NFC", text)
        assert [a for a in split_atoms(text) if is_token(a)] == TOKEN.findall(composed)
