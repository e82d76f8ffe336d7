import pytest

from tests.tm.search.memories import parse_text
from tm.search.score import TextProfile, compare_profiles


@pytest.mark.parametrize(
    ("query", "source", "value", "reasons"),
    [
        ("Save the file.", "Save the file.", 100, ""),
        ("Café", "Cafe\u0301", 100, ""),
        ("Save file", "Save files", 75, ""),
        ("The quick brown fox jumps", "The quick red fox jumps", 80, ""),
        ("The quick brown fox jumps", "The quick brown fox jumps high", 83, ""),
        ("Open the File", "Open the door", 66, ""),
        ("one two", "two one", 0, ""),
        ("Save the file", "save the file", 99, "case"),
        ("Save the file", "Save the file.", 99, "punctuation"),
        ("Save the file", "Save  the file", 99, "punctuation"),
        ("Save the file", "Save the\u00a0file", 99, "punctuation"),
        ("Save the file", "Save the file ", 99, "punctuation"),
        ("Yes, save it", "Yes save, it", 99, "punctuation"),
        ("Yes, save it", "Yes,save it", 99, "punctuation"),
        ("Page 1 of 2", "Page 2 of 1", 99, "numbers"),
        ("Hello %s", "Hello {name}", 99, "numbers"),
        ("{1>Save<1} it", "{7>Save<7} it", 100, ""),
        ("{1>Save<1} it", "Save it", 99, "tags"),
        ("{1>Save<1} it", "Save {1>it<1}", 99, "tags"),
        ("{1>Save<1} it", "{1}Save{2} it", 99, "tags"),
        ("{1>{2>a<2} b<1}", "{1>{2>a<1} b<2}", 99, "tags"),
        ("Page 1 {1>now<1}", "Page 100 {1>now<1}", 99, "numbers"),
        ("Now press {1>Save<1} twice", "Press {1>Save<1} twice", 74, "case"),
        ("{1>Press<1} the red key", "Press the {1>blue<1} key", 74, "tags"),
        ("{1>SAVE<1} 3 files!", "Save 4 files", 96, "case punctuation numbers tags"),
        ("保存文件", "保存文档", 75, ""),
        ("***", "***", 100, ""),
        ("***", "**", 0, ""),
        ("{1}", "{2}", 100, ""),
        ("{1}", "{1}{2}", 0, ""),
        ("", "", 0, ""),
        ("…", "word", 0, ""),
    ],
)
def test_scores_and_penalties_match_examples_in_both_directions(query, source, value, reasons):
    first, second = (TextProfile.from_text(parse_text(query), "en"), TextProfile.from_text(parse_text(source), "en"))
    for score in (compare_profiles(first, second), compare_profiles(second, first)):
        assert (score.value, " ".join(p.reason for p in score.penalties)) == (value, reasons)
