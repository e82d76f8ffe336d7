import pytest

from tests.tm.search.test_terms import find_forms, find_hits
from tm.records.term import Term, TermEntry
from tm.search.terms import build_term_detector

FORMS = [
    ("uk", "вікно", "Список вікон.", "вікон"),
    ("uk", "нова сторінка", "На новій сторінці", "новій сторінці"),
    ("cs", "složka", "Otevřete ji ve složce.", "složce"),
    ("he", "חלון", "סגור את החלון.", "החלון"),
    ("he", "חלון", "וכשבחלונות", "וכשבחלונות"),
    ("he", "תיקייה", "בחר מהתיקיות", "מהתיקיות"),
    ("he", "סרגל כלים", "בסרגל הכלים", "בסרגל הכלים"),
    ("he", "חלון", "הַחַלּוֹן", "הַחַלּוֹן"),
    ("ar", "مفتاح", "القفل والمفتاح", "والمفتاح"),
    ("ar", "صفحة", "للصفحات", "للصفحات"),
    ("ar", "الصفحة", "افتح صفحتها", "صفحتها"),
    ("ar", "إطار", "بالاطار", "بالاطار"),
    ("ko", "문", "문을 닫으세요.", "문을"),
    ("ko", "서버", "서버로부터는 받지 않습니다.", "서버로부터는"),
    ("ko", "USB", "USB에서 읽기", "USB에서"),
    ("ko", "저장", "저장했습니다", "저장했습니다"),
    ("ko", "문", "문들은 닫혀 있다", "문들은"),
    ("ko", "파일", "파일만으로는 부족하다", "파일만으로는"),
    ("ko", "서버", "서버였습니다", "서버였습니다"),
    ("he", "רשימה", "ברשימת הקבצים", "ברשימת"),
    ("ja", "見る", "画面を見てください", "見て"),
    ("ja", "保存する", "保存できません", "保存でき"),
    ("ja", "高い", "値が高かった", "高かっ"),
    ("ja", "データ", "このﾃﾞｰﾀはPDFです", "ﾃﾞｰﾀ"),
    ("ja", "USBメモリ", "ＵＳＢメモリを挿す", "ＵＳＢメモリ"),
    ("zh", "ＰＤＦ文件", "打开PDF文件", "PDF文件"),
    ("ja", "読み込む", "読み込みます", "読み込み"),
    ("ja", "保存する", "保存してください", "保存し"),
    ("en", "file", "The \ufb01les", "\ufb01les"),
]


@pytest.mark.parametrize(("language", "term", "text", "expected"), FORMS)
def test_term_is_recognised_in_source_and_accepted_in_target(language, term, text, expected):
    assert find_forms(term, text, language) == [expected]
    assert build_term_detector(text, language)(term)


@pytest.mark.parametrize(
    ("language", "term", "text"),
    [
        ("ko", "문", "문서를 엽니다"),
        ("ko", "길", "길이를 잽니다"),
        ("he", "מדינה", "מדיה"),
        ("ja", "見る", "見積書"),
        ("he", "חלון", "חלוקה"),
        ("ar", "ملف", "ملعب"),
        ("uk", "вікно", "вік"),
        ("ja", "ログ", "プログラム"),
        ("ja", "開く", "開発"),
    ],
)
def test_other_word_with_the_same_letters_is_not_recognised(language, term, text):
    assert find_forms(term, text, language) == []


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("language", "terms", "text", "expected"),
    [
        ("ko", ["사용", "사용자"], "사용자를", "사용자"),
        ("ko", ["서버", "서버를 중지"], "서버를 시작", "서버"),
        ("he", ["ספר", "מספר"], "במספר", "מספר"),
        ("he", ["ספר", "מספר"], "בספר", "ספר"),
    ],
)
def test_word_matches_only_the_longest_term_that_it_is_a_form_of(language, terms, text, expected, order):
    entries = [TermEntry((Term(language, term), Term("en", term))) for term in terms[::order]]
    assert [hit.translations for hit in find_hits(entries, text, language, "en")] == [(expected,)]


def test_offsets_refer_to_the_original_width_and_include_codes():
    (hit,) = find_hits([TermEntry((Term("ja", "データ"),))], "{1>ｶﾞｲﾄﾞ<1}のﾃﾞｰﾀです", "ja")
    assert (hit.start, hit.end) == (8, 12)
