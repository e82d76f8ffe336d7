import numpy as np
import pytest

from app.alignment.pairs import split_tokens
from app.alignment.words import align_corpus, compute_similarity_posteriors
from tests.app.alignment.corpora import LINKS, PAIRS
from tm.text.tagged import TaggedText

COMMAND = ("align", "words", "--source-lang", "en", "--target-lang", "es")


def test_command_prints_the_links_of_each_line(cli):
    lines = ["", "alone\t", *map("\t".join, PAIRS)]
    records = cli.json(*COMMAND, input="\r\n".join(lines))
    assert len(records) == len(lines)
    assert records[:82] == [{"links": []}] * 2 + [{"links": [list(link) for link in LINKS]}] * 80
    assert cli(*COMMAND, input="Ada 1815\tAda 1815\n").stdout == "0-0 1-1\n"
    assert cli.json(*COMMAND, input="") == []


@pytest.mark.parametrize(
    ("line", "message"),
    [("no tab", "found 1"), ("a\tb\t0-0", "found 3"), ("a " * 501 + "\tb", "501 tokens is over the limit of 500")],
)
def test_command_names_the_invalid_line(cli, line, message):
    result = cli(*COMMAND, input=f"a\tb\n{line}\n", status=1)
    assert "line 2" in result.stderr
    assert message in result.stderr
    assert not result.stdout


def test_spelling_links_words_across_alphabets_without_any_counts():
    assert align_corpus([(["Picasso", "Madrid"], ["Мадрид", "Пикассо"])]) == [[(0, 1), (1, 0)]]


def test_similarities_override_word_order():
    similarities = np.full((3, 4), 0.2)
    similarities[[0, 1, 2], [3, 0, 1]] = 0.9
    posteriors = compute_similarity_posteriors(similarities, sharpness=30, null_similarity=0.4)
    assert np.argwhere(posteriors > 0.3).tolist() == [[0, 3], [1, 0], [2, 1]]


def test_tokens_include_marks_and_skip_codes_and_spaces():
    tokens = split_tokens(TaggedText.parse("{1>Save<1}\u00a0%s, 保存"))
    assert [(token.word, token.start) for token in tokens] == [("save", 1), ("%s", 7), (",", 9), ("保", 11), ("存", 12)]
