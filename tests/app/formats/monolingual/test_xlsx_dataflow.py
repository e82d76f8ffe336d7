"""Tests that each formula keeps its result or stops the export, wherever its text comes from."""

import csv
import io
import shutil
import subprocess

import openpyxl
import pytest
from openpyxl.formatting.rule import CellIsRule, Rule
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.table import Table

from app.formats.monolingual.office import formula_rewriting
from app.formats.result_changes import ChangedResultsError
from tests.app.formats.monolingual.office_files import build_xlsx, query_xpath
from tests.app.formats.monolingual.test_xlsx_formulas import save_workbook, translate_data

ROWS = [
    ["Fruit", "Count", "State", "Derived"],
    ["Apples", 1, "Yes", "=A2"],
    ["Apricots", 2, "No", '=A3&"-"&B3'],
    ["Pears", 4, "yes", '=IF(B4>9,"Late","Due in "&B4&" days")'],
    ["Hello {n}", 8, "1.5", "=UPPER(A4)"],
    ["March", 16, "Yes", '=_xlfn.TEXTJOIN(",",TRUE,A2:A3)'],
]
TARGETS = {
    "Fruit": "Obst", "Apples": "Äpfel", "Apricots": "Marillen", "Pears": "Birnen", "Yes": "Ja", "yes": "ja",
    "No": "Nein", "Late": "Spät", "Due in ": "Fällig in ", " days": " Tagen", "Hello {n}": "{n}, hallo", "1.5": "1,5",
    "March": "März",
}  # fmt: skip
NAMES = {"First": "Stock!$A$2", "Joined": "Stock!$A$2&Stock!$C$2", "Dynamic": "OFFSET(Stock!$A$2,0,0,Stock!$B$4,1)"}
# Each formula with its result before and after translation.
RESULTS = {
    "LEN(D2)": "6",
    "LEN(D3)": "10",
    "LEN(D4)": "13",
    "CODE(D5)": "80",
    "LEN(+A2)": "6",
    'IF(D3="Apricots-2",1,0)': "1",
    'IF(D4="Due in 4 days",1,0)': "1",
    'COUNTIF(D2:D5,"PEARS")': "1",
    'MATCH(A3&"-"&B3,D2:D5,0)': "2",
    'IF(A2&C2="ApplesYes",1,0)': "1",
    'SUMPRODUCT((A2:A4&C2:C4="ApricotsNo")*B2:B4)': "2",
    'IF(D6="",1,0)': "0",
    "IF(A3<A4,1,0)": "1",
    'IF(A3>"B",1,0)': "0",
    'SUMPRODUCT((A2:A4>"B")*B2:B4)': "4",
    'IF(EXACT(C4,"Yes"),1,0)': "0",
    "C5*2": "3",
    'MONTH(DATEVALUE(A6&" 1, 2027"))': "3",
    'IF(TEXT(DATE(2027,3,1),"mmmm")=A6,1,0)': "1",
    "LEN(First)": "6",
    "LEN(Joined)": "9",
    'MATCH("Pears",Dynamic,0)': "3",
    "LEN(OFFSET(B1,2,-1))": "8",
    'LEN(INDIRECT("A"&B4))': "5",
    'COUNTIF(A2:INDEX(A2:A6,3),"Pears")': "1",
    'SUMIF(Goods[Fruit],"Pears",Goods[Count])': "4",
    'COUNTIF(Goods[[#All],[Fruit]],"Fruit")': "1",
    'SUMIFS(B2:B4,A2:A4,"Pears",B2:B4,IF(C2="Yes",4,0))': "4",
    'DSUM(A1:C4,"Count",A1:A2)': "1",
    'LEN(SUBSTITUTE(A5,"{n}",B5))': "7",
}


def build_workbook(*formulas):
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet.title = "Stock"
    for row in ROWS:
        sheet.append(row)
    sheet.add_table(Table(displayName="Goods", ref="A1:C4"))
    for name, formula in NAMES.items():
        workbook.defined_names[name] = DefinedName(name, attr_text=formula)
    for number, formula in enumerate(formulas, 1):
        sheet[f"F{number}"] = f"={formula}"
    return workbook


def translate_workbook(workbook, targets=TARGETS):
    return openpyxl.load_workbook(io.BytesIO(translate_data(save_workbook(workbook), targets))).active


def get_changed_results_error(workbook, targets=TARGETS):
    with pytest.raises(ChangedResultsError) as exc_info:
        translate_workbook(workbook, targets)
    return exc_info.value


def get_cause(workbook, targets=TARGETS):
    return get_changed_results_error(workbook, targets).failures[0][1]


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_computes_the_same_results_and_substitutes_in_the_translation(tmp_path):
    data = save_workbook(build_workbook(*RESULTS, 'SUBSTITUTE(A5,"{n}",B5)'))
    (tmp_path / "source.xlsx").write_bytes(data)
    (tmp_path / "target.xlsx").write_bytes(translate_data(data, TARGETS))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    csv_filter = "csv:Text - txt - csv (StarCalc):44,34,76"
    command = ["soffice", profile, "--headless", "--convert-to", csv_filter, "source.xlsx", "target.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    for name, expected_text in (("source.csv", "Hello 8"), ("target.csv", "8, hallo")):
        *values, text = [row[5] for row in csv.reader((tmp_path / name).read_text("utf-8").splitlines())]
        assert (dict(zip(RESULTS, values, strict=True)), text) == (RESULTS, expected_text)


def test_formulas_are_rewritten_only_where_a_result_would_change():
    unchanged = ["IF(A6<C3,1,0)", "IF(A2>0,1,0)", "_xlfn._xlws.SORT(B2:B6)", "MYMACRO(B2:B6)", "SUM(C2:C6)+COUNTA(D:D)"]
    unchanged += ["_xlfn._xlws.SORT(A2:B4,2)", "_xlfn.UNIQUE(C2:C4)", 'SUBSTITUTE(A5," ","_")', 'D6&"."']
    rewritten = {
        "LEN(D4)": 'LEN(SUBSTITUTE(SUBSTITUTE(SUBSTITUTE(D4,"Fällig in ","Due in ")," Tagen"," days"),"Spät","Late"))',
        'A2>"B"': 'IF(ISTEXT(A2),SUBSTITUTE(A2,"Äpfel","Apples"),A2)>"B"',  # Ä follows Z in a Swedish locale.
        'A3>"B"': 'IF(ISTEXT(A3),SUBSTITUTE(A3,"Marillen","Apricots"),A3)>"B"',
        "VLOOKUP(A2,[1]Prices!A:B,2,0)": 'VLOOKUP(IF(ISTEXT(A2),SUBSTITUTE(A2,"Äpfel","Apples"),A2),[1]Prices!A:B,2,0)',
        "_xlfn.LET(x,A2,x&LEN(x))": '_xlfn.LET(x,A2,x&LEN(SUBSTITUTE(x,"Äpfel","Apples")))',
    }
    sheet = translate_workbook(build_workbook(*unchanged, *rewritten))
    assert [cell.value[1:] for cell in sheet["F"]] == [*unchanged, *rewritten.values()]


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("_xlfn._xlws.SORT(A2:A4)", "alphabetical order"),
        ("_xlfn.SORTBY(B2:B4,A2:A4,-1)", "alphabetical order"),
        ('COUNTIF(A2:A4,">B")', "alphabetical order"),
        ("MATCH(A3,A1:A4)", "nearest match"),  # The heading sorts after the key.
        ("LEN(D6)", "characters of its source"),
        ('COUNTIF(D6:D6,"Apples,Apricots")', "cannot be predicted"),
        ('MATCH(TEXT(B2,"mmmm"),A2:A6,0)', "cannot be predicted"),
        ('COUNTIF(A2:A4,LEFT(A2,2)&"*")', "the pattern “Ap*”"),
        ("COUNTIF(C2:C6,B2)", "cannot be predicted"),
        ("_xlfn.MAP(A2:A3,_xlfn.LAMBDA(x,x))", "passes it to MAP"),
        ("SUM(A2", "cannot be parsed"),
        *[
            (f"MYMACRO({argument})", "passes it to MYMACRO")
            for argument in ("A2", "D2", "D3", "D6", "First", "Joined", "Dynamic", "Goods[Fruit]", "Stock:Stock!A2")
        ],
    ],
)
def test_result_that_cannot_be_kept_stops_the_export(formula, cause):
    actual_cause = get_cause(build_workbook(formula))
    assert actual_cause.startswith("the formula in Stock!F1 ")
    assert cause in actual_cause


@pytest.mark.parametrize(
    ("formula", "targets", "cause"),
    [
        ('SUBSTITUTE(A5,"{n}",B5)', {"Hello {n}": "Hallo {N}"}, "replaces “{n}”, which the translation must keep"),
        ("_xlfn.UNIQUE(A2:A4)", {"Apples": "Obst", "Pears": "Obst"}, "different translations"),
        ("_xlfn._xlws.SORT(A2:A3)", {"Apples": "梨", "Apricots": "苹果"}, "alphabetical order"),
    ],
)
def test_translation_that_changes_a_displayed_result_stops_the_export(formula, targets, cause):
    assert cause in get_cause(build_workbook(formula), targets)


def test_nearest_match_in_a_column_with_a_number_between_its_texts_stops_the_export():
    workbook = build_workbook("MATCH(A4,H1:H4)")
    for row, value in enumerate(("Apples", "Apricots", 7, "Pears"), 1):
        workbook.active[f"H{row}"] = value
    assert "nearest match" in get_cause(workbook)


def test_key_of_a_nearest_match_is_restored_if_its_translation_adds_a_wildcard():
    sheet = translate_workbook(build_workbook("MATCH(A4,C2:C3)"), {"Pears": "Pears?"})
    assert sheet["F1"].value == '=MATCH(IF(ISTEXT(A4),SUBSTITUTE(A4,"Pears?","Pears"),A4),C2:C3)'


def test_text_is_followed_through_array_formulas_cycles_and_long_chains():
    workbook = build_workbook("LEN(H2)", "LEN(I500)")
    sheet = workbook.active
    sheet["H1"], sheet["I1"] = ArrayFormula("H1:H2", "=A2:A2"), "=IF(B2,A4,INDEX(I:I,9))"
    for row in range(2, 501):
        sheet[f"I{row}"] = f"=I{row - 1}"
    assert [cell.value for cell in translate_workbook(workbook)["F"][:2]] == [
        '=LEN(SUBSTITUTE(H2,"Äpfel","Apples"))', '=LEN(SUBSTITUTE(I500,"Birnen","Pears"))',
    ]  # fmt: skip


def test_each_cell_of_a_shared_formula_passes_on_its_own_text():
    rows = "".join(
        f'<s:row><s:c r="A{n}" t="s"><s:v>{n - 1}</s:v></s:c><s:c r="B{n}"><s:f t="shared" si="0">{f}</s:f></s:c>'
        f'<s:c r="C{n}"><s:f>LEN(B{n})</s:f></s:c></s:row>'
        for n, f in ((1, "TRIM(A1)"), (2, ""))
    )
    output = translate_data(build_xlsx(rows, ["Apples", "Pears"]), TARGETS)
    assert query_xpath(output, "xl/sheet.xml", "//s:f[not(@t)]/text()") == [
        'LEN(SUBSTITUTE(B1,"Äpfel","Apples"))', 'LEN(SUBSTITUTE(B2,"Birnen","Pears"))',
    ]  # fmt: skip


def test_dependent_drop_down_list_works_for_every_choice():
    workbook = build_workbook()
    workbook.active.add_data_validation(DataValidation("list", "$A$2:$A$3", sqref="H1"))
    workbook.active.add_data_validation(DataValidation("list", "INDIRECT(H1)", sqref="I1"))
    assert translate_workbook(workbook).data_validations.dataValidation[1].formula1 == (
        'INDIRECT(SUBSTITUTE(SUBSTITUTE(H1,"Marillen","Apricots"),"Äpfel","Apples"))'
    )


def build_long_column(row_count, *formulas):
    """Return a workbook with `row_count` texts in column H, a tenth of them with "late", and their targets."""
    workbook = build_workbook(*formulas)
    targets = {f"Order {n} is {'open' if n % 10 else 'late'}": f"Auftrag Nr. {n}." for n in range(row_count)}
    for row, source in enumerate(targets, 1):
        workbook.active[f"H{row}"] = source
    return workbook, targets


def test_long_drop_down_list_stops_the_export_and_keeps_the_result_of_its_stored_choice():
    workbook, targets = build_long_column(60, "LEN(I1)")
    workbook.active["I1"] = "Order 1 is open"
    workbook.active.add_data_validation(DataValidation("list", "$H$1:$H$60", sqref="I1"))
    error = get_changed_results_error(workbook, targets)
    assert error.failures[0][1].endswith("for another choice of a drop-down list")
    formula = openpyxl.load_workbook(io.BytesIO(error.data)).active["F1"].value
    assert formula == '=LEN(SUBSTITUTE(I1,"Auftrag Nr. 1.","Order 1 is open"))'


def test_conditional_format_over_many_texts_lists_those_that_matched():
    workbook, targets = build_long_column(60)
    rule = Rule("containsText", text="0 is late", formula=['NOT(ISERROR(SEARCH("0 is late",H1)))'])
    workbook.active.conditional_formatting.add("H1:H60", rule)
    [translated] = next(iter(translate_workbook(workbook, targets).conditional_formatting)).rules
    conditions = ",".join(f'EXACT(H1,"Auftrag Nr. {n}.")' for n in range(0, 60, 10))
    expected = f'NOT(ISERROR(SEARCH("0 is late",IF(OR({conditions}),"Order 0 is late",H1))))'
    assert (translated.type, translated.formula) == ("expression", [expected])


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (Rule("expression", formula=['ISNUMBER(SEARCH("open",H1))']), "searches for “open”"),
        (Rule("expression", formula=["LEN(H1)>15"]), "characters of its source"),
        (CellIsRule("greaterThan", ['"M"']), "alphabetical order"),
        (Rule("duplicateValues"), "different translations"),
    ],
)
def test_conditional_format_that_cannot_be_kept_stops_the_export(rule, cause):
    workbook, targets = build_long_column(300)
    workbook.active.conditional_formatting.add("H1:H300", rule)
    actual_cause = get_cause(workbook, targets | {"Order 1 is open": "Auftrag Nr. 2."})
    assert "Stock!H1:H300" in actual_cause
    assert cause in actual_cause


@pytest.mark.parametrize(
    ("formula", "result", "expected"),
    [
        ('SUBSTITUTE(A1,"{n}",B1)', "Hello 8", ["8, hallo"]),
        ('SUBSTITUTE(A1,"{n}",TEXT(B1,"mmm"))', "Hello Jan", ["Jan, hallo"]),
        ('SUBSTITUTE(A1,"{n}",B1,1)', "Hello 8", []),
        ("LEFT(A1,5)", "Hello", ["Hello"]),
    ],
)
def test_stored_result_is_translated_or_removed(formula, result, expected):
    cells = f'<s:c r="A1" t="s"><s:v>0</s:v></s:c><s:c r="C1" t="str"><s:f>{formula}</s:f><s:v>{result}</s:v></s:c>'
    output = translate_data(build_xlsx(f"<s:row>{cells}</s:row>", ["Hello {n}"]), TARGETS)
    assert query_xpath(output, "xl/sheet.xml", "//s:c[@t='str']/s:v/text()") == expected


def test_formula_over_the_work_limit_stops_the_export(monkeypatch):
    monkeypatch.setattr(formula_rewriting, "_BASE_STEPS", -10_000)
    monkeypatch.setattr(formula_rewriting, "_STEPS_PER_FORMULA", 20)
    workbook, targets = build_long_column(100, 'COUNTIF(H:H,"Order 1 is open")')
    causes = [cause for _, cause in get_changed_results_error(workbook, targets).failures]
    assert any("depends on too many cells" in cause for cause in causes)


def import_pseudo_translated_workbook(cli, directory):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Apples", "=MYMACRO(A1)", "=LEN(A1)"])
    workbook.save(directory / "a.xlsx")
    cli("import", directory / "a.xlsx", "--project", "P", "--source-lang", "en", "--target-lang", "de")
    cli("pretranslate", "P", "--pseudo")


def test_command_names_the_formula_and_exports_if_its_change_is_allowed(cli, tmp_path):
    import_pseudo_translated_workbook(cli, tmp_path)
    path, cause = tmp_path / "out" / "a.xlsx", "segment 1: the formula in Sheet!B1 passes it to MYMACRO"
    message = cli("export", "P", "--out", path.parent, status=1).stderr
    assert cause in message
    assert "--allow-formula-changes" in message
    assert not path.exists()
    assert cause in cli("export", "P", "--out", path.parent, "--allow-formula-changes").stderr
    assert next(openpyxl.load_workbook(path).active.values) == (
        "⟦Apples⟧", "=MYMACRO(A1)", '=LEN(SUBSTITUTE(A1,"⟦Apples⟧","Apples"))',
    )  # fmt: skip
