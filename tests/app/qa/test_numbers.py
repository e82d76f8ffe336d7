import pytest

from app.qa.check_input import CheckInput
from app.qa.finding import Severity
from app.qa.numbers import check_numbers
from app.qa.punctuation import check_end_punctuation
from tests.app.qa.projects import make_segment
from tm.search.adapt import adapt_target
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText


def run_check(check, source_language, source, target_language, target):
    segment = make_segment(source, target, LanguagePair(source_language, target_language))
    return list(check(CheckInput(segment, None)))


@pytest.mark.parametrize(
    ("english", "language", "translation"),
    [
        ("The fee is 40,000 yen.", "ja", "料金は4万円です。"),
        ("The fee is 45,000 yen.", "ja", "料金は4万5000円です。"),
        ("The fee is 45,000 yen.", "ja", "料金は４万５千円です。"),
        ("125 million people", "ja", "1億2500万人"),
        ("125 million people", "ja", "1億2千5百万人"),
        ("70 million people", "ja", "7千万人"),
        ("1,200.5 km", "ja", "１，２００．５ km"),
        ("2 to 3 million cars", "ja", "200万～300万台"),
        ("20,000-30,000 cars", "zh", "2～3万辆"),
        ("1.4 billion people", "zh", "14亿人"),
        ("1.4 billion people", "zh-TW", "14億人"),
        ("$3M in 2022", "zh", "2022年300万美元"),
        ("5 km and 8 kg", "zh", "5千米和8千克"),
        ("35,000 books", "zh", "三万五千本书"),
        ("In 2024", "zh", "二〇二四年"),
        ("2 boxes", "zh", "两个盒子"),
        ("It costs 35,000 won.", "ko", "3만 5천 원입니다."),
        ("200 million won", "ko", "2억 원"),
        ("Article 1", "ko", "제1조"),
        ("500,000 people", "hi", "5 लाख लोग"),
        ("2.5 million people", "hi", "2.5 मिलियन लोग"),
        ("3 crore rupees", "de", "30 Millionen Rupien"),
        ("2.5 million users", "ru", "2,5 млн пользователей"),
        ("with 2 million users", "ru", "с 2 миллионами пользователей"),
        ("12,000 users", "pl", "12 tys. użytkowników"),
        ("4 billion euros", "es", "4 mil millones de euros"),
        ("4 billion euros", "es", "4000 millones de euros"),
        ("4 billion euros", "de", "4 Mrd. Euro"),
        ("5 m long", "de", "5 Meter lang"),
        ("30 milliseconds", "fr", "30 millisecondes"),
        ("3 million", "ar", "3 ملايين"),
        ("On 9 April 2022", "ja", "2022年4月9日"),
        ("On Sep. 9, 2022", "ko", "2022년 9월 9일"),
        ("In 2022", "ja", "令和4年に"),
        ("In 2022", "th", "ในปี 2565"),
        ("In 2022", "zh-TW", "民國111年"),
        ("In 2022", "km", "ក្នុងឆ្នាំ ព.ស. 2565"),
        ("In 2022", "ko", "레이와 4년에"),
        ("Over 1 million cars", "zh", "100多万辆"),
        ("30,005 cars", "zh", "3万零5辆"),
        ("On the 2nd floor", "fr", "Au second étage"),
        ("Cool to negative 7 °C.", "de", "Auf -7 °C kühlen."),
        ("At 3 pm", "ja", "15時に"),
        ("More than 2 sides", "ru", "Больше двух сторон"),
        ("10 or more", "fi", "kymmenen tai useampi"),
        ("Step 3", "tr", "Üçüncü adım"),
        ("Day 6", "ar", "اليوم السّادس"),
        ("Day 7", "he", "היום השביעי"),
        ("Twenty-four hours", "pl", "24 godziny"),
        ("Raise by 1%", "tr", "%1 artır"),
        ("Cool to -7 °C.", "de", "Auf −7 °C kühlen."),
        ("Cool to -7 °C.", "de", "Auf –7 °C kühlen."),
        ("Cool to -7 °C.", "de", "Auf minus 7 °C kühlen."),
        ("Cool to -7 °C.", "ja", "温度を－７℃に下げます。"),
        ("Cool to -7 °C.", "ja", "マイナス7℃に冷やします。"),
        ("Cool to -7 °C.", "zh", "冷却至零下7℃。"),
        ("Cool to -7 °C.", "ko", "영하 7도로 식힙니다."),
        ("Cool to -7 °C.", "he", "קררו ל-\u200e-7 מעלות."),
        ("Cool to -7 °C.", "ar", "برّد إلى 7- درجات."),
        ("Profit: -$40", "ja", "利益: ▲40ドル"),
        ("Pages 4-9", "de", "Seiten 4 bis 9"),
        ("Pages 4 -9", "fr", "Pages 4 à 9"),
        ("From March to May", "ja", "3月-5月"),
        ("In 7 days", "he", "ב-7 ימים"),
        ("UTF-8 text", "de", "Text in UTF 8"),
    ],
)
def test_equivalent_numbers_pass_in_both_directions(english, language, translation):
    assert run_check(check_numbers, "en", english, language, translation) == []
    assert run_check(check_numbers, language, translation, "en", english) == []


@pytest.mark.parametrize(
    ("english", "language", "translation", "expected"),
    [
        ("40,000 yen", "ja", "5万円", ["40,000", "5万"]),
        ("40,000 yen", "ja", "4千円", ["40,000", "4"]),
        ("4 yen", "ja", "4万円", ["4", "4万"]),
        ("2.5 million cars", "zh", "2.5万辆", ["2.5 million", "2.5万"]),
        ("3 billion euros", "de", "3 Billionen Euro", ["3 billion", "3 Billionen"]),
        ("In 2022", "ja", "平成4年に", ["2022", "4"]),
        ("3 boxes", "zh", "十三个盒子", ["3"]),
        ("On 9 April 2022", "ja", "2022年4月19日", ["9", "19"]),
        ("On 9 April 2022", "ko", "2022년 5월 9일", ["5"]),
        ("Wait 15 days", "ru", "Подождите пять дней", ["15"]),
        ("Raise by 1%", "tr", "%2 artır", ["1"]),
    ],
)
def test_different_numbers_are_reported(english, language, translation, expected):
    assert [finding.subject for finding in run_check(check_numbers, "en", english, language, translation)] == expected


@pytest.mark.parametrize(
    ("source", "language", "target", "message"),
    [
        ("Cool to -7 °C.", "de", "Auf 7 °C kühlen.", "The minus sign of -7 is missing."),
        ("Cool to 7 °C.", "ru", "Охладите до –7 °C.", "The minus sign of –7 is not in the source."),
        ("Cool to 7 °C.", "ja", "温度を－7℃に下げます。", "The minus sign of －7 is not in the source."),
        ("From −2.5 to 2.5", "fr", "De 2,5 à 2,5", "The minus sign of −2.5 is missing."),
        ("Profit: -$40", "de", "Gewinn: 40 $", "The minus sign of -$40 is missing."),
        ("Profit: -30,000", "zh", "利润：3万", "The minus sign of -30,000 is missing."),
    ],
)
def test_lost_or_added_minus_sign_is_an_error(source, language, target, message):
    (finding,) = run_check(check_numbers, "en", source, language, target)
    assert (finding.message, finding.severity) == (message, Severity.ERROR)


@pytest.mark.parametrize(
    ("query", "source", "target", "expected"),
    [
        ("Cool to 7 °C.", "Cool to -7 °C.", "Auf −7 °C kühlen.", "Auf 7 °C kühlen."),
        ("Cool to 4 °C.", "Cool to -7 °C.", "Auf -7 °C kühlen.", "Auf 4 °C kühlen."),
        ("Cool to -4.5 °C.", "Cool to 7.5 °C.", "Auf {1}7,5 °C kühlen.", "Auf -4,5 °C kühlen."),
        ("Cool to -4 °C.", "Cool to -7 °C.", "Auf −7 °C kühlen.", "Auf −4 °C kühlen."),
        ("Pages 4-8", "Pages 4 - 9", "Seiten 4–9", "Seiten 4–8"),
    ],
)
def test_match_takes_the_sign_of_the_new_source(query, source, target, expected):
    texts = map(TaggedText.parse, (query, source, target))
    assert str(adapt_target(*texts, LanguagePair("en", "de"))) == expected


@pytest.mark.parametrize(
    ("english", "language", "translation", "is_reported"),
    [
        ("Open...", "ja", "開く...(_O)", False),
        ("Name:", "ko", "이름: (&N)", False),
        ("Wait…", "zh", "请稍候⋯⋯", False),
        ("Is it open?", "ja", "開いていますか。", False),
        ("Is it open?", "ko", "열려 있습니까.", False),
        ("Is it open?", "zh", "它开着吗。", False),
        ("Files, links, etc.", "ja", "ファイル、リンクなど", False),
        ("Is it open?", "ja", "開いています。", True),
        ("Is it open?", "hy", "Բա՞ց է։", False),
        ("Is it open?", "am", "ክፍት ነው፧", False),
        ("It is open.", "bo", "ཁ་ཕྱེ་འདུག།", False),
        ("It is open.", "he", "זה פתוח.\u2069", False),
        ("Old mode (legacy)", "ru", "Старый режим (устар.)", False),
        ("Wait 5 seconds", "pl", "Czekaj 5 sek.", False),
        ("Is it open?", "hy", "Բաց է։", True),
        ("Is it open?", "ar", "هل هو مفتوح.", True),
        ("It is open.", "ja", "開いています", True),
        ("Born in %(city)s.", "he", "נולד ב%(city)s", True),
    ],
)
def test_end_punctuation_is_compared_across_scripts(english, language, translation, is_reported):
    assert bool(run_check(check_end_punctuation, "en", english, language, translation)) is is_reported
    if not is_reported:
        assert run_check(check_end_punctuation, language, translation, "en", english) == []
