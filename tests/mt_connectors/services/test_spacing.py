import pytest

from mt_connectors.services.spacing import restore_spacing, separate_words
from tm.text.tagged import TaggedText

parse = TaggedText.parse


@pytest.mark.parametrize(
    ("source", "reply", "expected"),
    [
        ("Click {1>here<1} now", "Pulse{1>aquí<1}ya", "Pulse {1>aquí<1} ya"),
        ("Click {1>here<1} now", "Pulse{1> aquí <1}ya", "Pulse {1>aquí<1} ya"),
        ("Click {1>here<1}.", "Pulse  {1> aquí <1} .", "Pulse {1>aquí<1}."),
        ("See ({1>this<1})", "Vea ( {1>esto<1} )", "Vea ({1>esto<1})"),
        ("{1>Here<1} it is", "Está {1>aquí <1}", "Está {1>aquí<1}"),
        ("{1>Name<1}: x", "{1>Nom<1}\u00a0: x", "{1>Nom<1}\u00a0: x"),
        ("{1>Name<1}: x", "{1>Nom<1} : x", "{1>Nom<1} : x"),
        ("The {1>File<1} menu", "Das {1>Datei<1}menü", "Das {1>Datei<1}menü"),
        ("Open {1>File<1} now", "今{1>ファイル<1}を開く", "今{1>ファイル<1}を開く"),
        ("{1>File<1} opens", "{1>파일<1}을 엽니다", "{1>파일<1}을 엽니다"),
        ("Delete {1} files", "Borrar{1} archivos", "Borrar {1} archivos"),
        ("Delete {1} files", "删除{1}个文件", "删除{1}个文件"),
        ("删除{1}个文件", "Delete {1}files", "Delete {1} files"),
        ("one{1}two", "uno {1} dos", "uno{1}dos"),
        ("Open {1} now", "Abra ya {1}.", "Abra ya {1}."),
    ],
)
def test_spaces_beside_codes_follow_the_source_where_they_apply(source, reply, expected):
    assert str(restore_spacing(parse(source), parse(reply), is_trusted=False)) == expected


def test_a_trusted_engine_may_join_a_word_to_a_code():
    reply = parse("{1>Datei<1}menü und {2}fach")
    assert restore_spacing(parse("{1>File<1} menu and {2} times"), reply, is_trusted=True) == reply


@pytest.mark.parametrize(
    ("source", "plain"),
    [
        ("one{1}two", "one two"),
        ("End.{1}{2>Next<2}", "End. Next"),
        ("{1>W<1}ord", "Word"),
        ("{1}one ({2})", "one ()"),
        ("日本{1}語", "日本語"),
    ],
)
def test_words_separated_only_by_a_code_stay_separate_in_plain_text(source, plain):
    assert separate_words(parse(source)).plain == plain
