"""Tests of formulas whose result depends on the locale: alphabetical order, and criteria that are not text."""

from datetime import date

import pytest

from app.formats.result_changes import ChangedResultsError
from tests.app.formats.monolingual.office_files import query_xpath
from tests.app.formats.monolingual.test_xlsx_formulas import build_workbook, save_workbook
from tests.app.formats.translation_helpers import translate_file

SORT = "_xlfn._xlws.SORT(A1:A2)"


def translate_formula(formula, sources, targets, **languages):
    data = save_workbook(build_workbook([[source] for source in sources], [formula]))
    output = translate_file("xlsx", data, *targets, **languages)
    return query_xpath(output, "xl/worksheets/sheet1.xml", "//s:f/text()")[0]


@pytest.mark.parametrize("formula", [SORT, "LOOKUP(A1,A1:A2)"])
@pytest.mark.parametrize(
    ("language", "targets"),
    [
        ("sv", ["Äpplen", "Päron"]),
        ("sv", ["A\u0308pplen", "Päron"]),
        ("sv", ["Bär", "Bulle"]),
        ("de", ["Äpfel", "Birnen"]),
        ("cs", ["Chleba", "Dort"]),
        ("da-DK", ["Aalborg", "Odense"]),
        ("et", ["Tort", "Zefiir"]),
        ("lt", ["Kava", "Yla"]),
        ("pl", ["Mleko", "Łosoś"]),
        ("uk", ["Яблука", "Інжир"]),
        ("de", ["Ear", "E-Mail"]),
        ("de", ["Chips", "Datteln"]),  # In Czech, "ch" follows "h".
        ("de", ["Tomaten", "Zwiebeln"]),  # In Estonian, "z" precedes "t".
        ("de", ["ideal", "Insel"]),  # In Turkish, "I" precedes "i".
        ("de", ["Acsh", "Acsk"]),  # In Albanian, "sh" follows "sk", although "cs" is a Hungarian digraph.
    ],
)
def test_order_that_depends_on_the_locale_stops_the_export(formula, language, targets):
    with pytest.raises(ChangedResultsError) as exc_info:
        translate_formula(formula, ["Apples", "Pears"], targets, language=language)
    assert "alphabetical order" in exc_info.value.failures[0][1]


def test_source_order_that_depends_on_the_locale_stops_the_export():
    with pytest.raises(ChangedResultsError):
        translate_formula(SORT, ["Chleba", "Dort"], ["Bread", "Cake"], source="cs", language="en")


@pytest.mark.parametrize(
    ("language", "targets"),
    [("sv", ["Bär", "Päron"]), ("de", ["Größe 1", "Größe 2"]), ("cs", ["Mech", "Sůl"]), ("de", ["Tee", "Teebeutel"])],
)
def test_order_that_is_decided_by_unaffected_letters_is_verified(language, targets):
    assert translate_formula(SORT, ["Apples", "Pears"], targets, language=language) == SORT


def test_nearest_match_becomes_exact_if_the_order_depends_on_the_locale():
    assert translate_formula("MATCH(A1,A1:A2)", ["Apples", "Pears"], ["Äpplen", "Päron"], language="sv") == (
        "MATCH(A1,A1:A2,0)"
    )


def test_question_mark_matches_sharp_s_as_one_character():
    assert translate_formula('COUNTIF(A1:A1,"????")', ["Size"], ["Maß"]) == 'COUNTIF(A1:A1,"Maß")'


def test_boolean_criterion_does_not_take_the_translation_of_a_text_cell():
    assert translate_formula('COUNTIF(B1:B9,"True")', ["True"], ["Wahr"]) == 'COUNTIF(B1:B9,"True")'


def test_date_bound_in_a_text_cell_is_read_from_its_source():
    assert translate_formula('COUNTIF(B1:B9,">="&A1)', ["1 March 2027"], ["1. März 2027"]) == (
        'COUNTIF(B1:B9,">="&SUBSTITUTE(A1,"1. März 2027","1 March 2027"))'
    )


def test_numeric_criterion_for_a_range_without_text_is_read_from_its_source():
    assert translate_formula("COUNTIF(B1:B9,A1)", [">1.5"], [">1,5"]) == (
        'COUNTIF(B1:B9,IF(ISTEXT(A1),SUBSTITUTE(A1,">1,5",">1.5"),A1))'
    )


def translate_criterion(formula, rows, targets, **languages):
    output = translate_file(
        "xlsx", save_workbook(build_workbook([*rows, [None, None, f"={formula}"]], [])), *targets, **languages
    )
    return query_xpath(output, "xl/worksheets/sheet1.xml", "//s:f/text()")[0]


@pytest.mark.parametrize(
    ("source", "target", "language"),
    [
        ("March 2027", "März 2027", "de"),
        ("<>1 Sept 2027", "<>1er septembre 2027", "fr"),
        ("9:00 PM", "21:00 Uhr", "de"),
        ("Period 3", "2027年3月", "ja"),
    ],
)
def test_criterion_that_equals_dates_is_read_from_its_source(source, target, language):
    formula = translate_criterion("COUNTIF(B:B,A1)", [[source, date(2027, 3, 1)]], [target], language=language)
    assert formula == f'COUNTIF(B:B,IF(ISTEXT(A1),SUBSTITUTE(A1,"{target}","{source}"),A1))'


@pytest.mark.parametrize("criterion", ["A1", '"March 2027"'])
def test_criterion_that_equals_both_dates_and_translated_text_stops_the_export(criterion):
    with pytest.raises(ChangedResultsError) as exc_info:
        translate_criterion(f"COUNTIF(A:A,{criterion})", [["March 2027"], [date(2027, 3, 1)]], ["März 2027"])
    assert "can also match dates" in exc_info.value.failures[0][1]


@pytest.mark.parametrize(
    ("rows", "target"), [([["March 2027", date(2027, 3, 1)]], "März 2027"), ([["Level 1"], [5]], "Stufe 1")]
)
def test_criterion_that_can_match_only_text_is_translated(rows, target):
    assert translate_criterion(f'COUNTIF(A:A,"{rows[0][0]}")', rows, [target]) == f'COUNTIF(A:A,"{target}")'
