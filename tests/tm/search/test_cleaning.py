import pytest

from tm.search.cleaning import CleaningRule, find_violated_rules

GERMAN = "Ein ganz normaler Satz"


@pytest.mark.parametrize(
    ("rule", "invalid_text", "valid_text"),
    [
        (CleaningRule.LONG_WORD, f"A {'x' * 51} word", f"A {'x' * 50} word"),
        (CleaningRule.LONG_WORD, f"A {'ж' * 51} word", f"See https://example.org/{'path/' * 12} now"),
        (CleaningRule.LONG_TEXT, "word " * 200 + "x", "word " * 200),
        (CleaningRule.FUSED_WORDS, "In TheEuropeanUnion today", "In PowerPoint and HTML today"),
        (CleaningRule.FOREIGN_LETTERS, "We met in Rīga", "A naïve café of 5 µm"),
        (CleaningRule.FOREIGN_LETTERS, "We met in Ri\u0304ga", "A cafe\u0301 today"),
        (CleaningRule.SPACED_LETTERS, "t r a n s", "Mark a b c d now"),
        (CleaningRule.DIGITS, f"{'1' * 37} {'ab' * 16} {'c' * 31}", f"{'1' * 36} {'ab' * 16} {'c' * 32}"),
        (CleaningRule.SYMBOLS, f"{'a' * 32} {'1' * 32} {'-' * 36}", f"{'a' * 33} {'1' * 32} {'-' * 35}"),
        (CleaningRule.LENGTH_RATIO, "word " * 12, "word " * 11),
        (CleaningRule.LENGTH_RATIO, "", "Two words"),
        (CleaningRule.IDENTICAL, GERMAN, GERMAN.lower()),
    ],
)
def test_each_rule_triggers_at_its_threshold_in_source_or_target(rule, invalid_text, valid_text):
    assert rule in find_violated_rules(["en", "de"], [invalid_text, GERMAN])
    assert rule in find_violated_rules(["de", "en"], [GERMAN, invalid_text])
    assert rule not in find_violated_rules(["en", "de"], [valid_text, GERMAN])


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de-AT", "Öffnen Sie die größere Datei in einem neuen Fenster."),
        ("tr", "İkinci dosyayı yeni bir pencerede açın."),
        ("ru", "Откройте файл PDF в новом окне."),
        ("uk", "Відкрийте цей файл у новому вікні."),
        ("ar", "افتح الملف في نافذة جديدة."),
        ("hi", "फ़ाइल को नई विंडो में खोलें।"),
        ("zh-CN", "请在新窗口中打开这个文件。"),
        ("ja", "新しいウィンドウでコンピューターのファイルを開いてください。"),
        ("th", "โปรดเปิดไฟล์นี้ในหน้าต่างใหม่แล้วบันทึกไว้ในโฟลเดอร์ของคุณทันที"),
        ("vi", "Hãy mở tệp trong một cửa sổ mới."),
        ("yo", "Ṣí fáìlì náà nínú fèrèsé tuntun."),
    ],
)
def test_ordinary_translation_violates_no_rule_in_any_script(language, text):
    assert not find_violated_rules(["en", language], ["Please open the file in a new window.", text])


def test_letters_of_a_related_language_are_foreign():
    assert find_violated_rules(["en", "ru"], ["Open it", "Відкрийте це"]) == {CleaningRule.FOREIGN_LETTERS}


def test_a_third_language_is_checked_too():
    assert find_violated_rules(["en", "de", "fr"], ["Open", "Öffnen", "Open"]) == {CleaningRule.IDENTICAL}
