"""Tests of formulas, sheet names and hidden cells in workbooks."""

import io
import shutil
import subprocess

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference, Series
from openpyxl.formatting.rule import CellIsRule, Rule
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.hyperlink import Hyperlink

from app.formats.base import TagError
from app.formats.monolingual.office.formula_syntax import parse_formula, rename_sheets
from tests.app.formats.monolingual.office_files import build_xlsx, query_xpath
from tests.app.formats.translation_helpers import FORMATS, read_passages, read_sources, translate_file
from tm.records.project import ReadOptions
from tm.text.languages import LanguagePair

LANGUAGES = LanguagePair("en", "de")
STOCK = [["Apples", 1, "Yes"], ["Apricots", 2, "No"], ["Pears", 4, "yes"]]
TARGETS = {
    "Apples": "Äpfel", "Apricots": "Marillen", "Pears": "Birnen?", "Yes": "Ja", "yes": "ja", "No": "Nein",
    "Stock": "Bob's Lager", "Low": "Knapp",
}  # fmt: skip
# Each formula, and its expected text after `TARGETS` is applied to `STOCK`.
FORMULAS = [
    ('IF(C1="Yes",100,0)', 'IF(C1="Ja",100,0)'),
    ('COUNTIF(C1:C3,"<>YES")', 'COUNTIF(C1:C3,"<>Ja")'),
    ('SUMIFS(B1:B3,A1:A3,"Pears",C1:C3,"yes")', 'SUMIFS(B1:B3,A1:A3,"Birnen~?",C1:C3,"ja")'),
    ('VLOOKUP("Apricots",A1:B3,2,FALSE)', 'VLOOKUP("Marillen",A1:B3,2,FALSE)'),
    ('COUNTIF(A1:A3,"App*")', 'COUNTIF(A1:A3,"Äpfel")'),
    ('SUMIF(A1:A3,"Ap*",B1:B3)', 'SUMPRODUCT(SUMIF(A1:A3,{"Äpfel","Marillen"},B1:B3))'),
    ('COUNTIF(A1:A3,"*")', 'COUNTIF(A1:A3,"*")'),
    ('COUNTIF(A1:A3,"M*")', 'COUNTIF(A1:A3,"M~*")'),
    ('MATCH(C2,{"Yes","No"},0)', 'MATCH(C2,{"Ja","Nein"},0)'),
    ('SUMPRODUCT((C1:C3="No")*B1:B3)', 'SUMPRODUCT((C1:C3="Nein")*B1:B3)'),
    ('IF(IF(B1>1,"High","Low")="Low",1,0)', 'IF(IF(B1>1,"High","Low")="Low",1,0)'),
    ('IF(ISNUMBER(SEARCH("yes",C1)),1,0)', 'IF(ISNUMBER(SEARCH("ja",C1)),1,0)'),
    ('IF(LEFT(A1,3)="App",1,0)', 'IF(LEFT(SUBSTITUTE(A1,"Äpfel","Apples"),3)="App",1,0)'),
    ('FIND("r",A2)', 'FIND("r",SUBSTITUTE(A2,"Marillen","Apricots"))'),
    ('IF(TEXT(B1,"0.00")="No",1,0)', 'IF(TEXT(B1,"0.00")="No",1,0)'),
    ('Stock!B2+INDIRECT("Stock!B3")', """'Bob''s Lager'!B2+INDIRECT("'Bob''s Lager'!B3")"""),
    ("LEN(A1)", 'LEN(SUBSTITUTE(A1,"Äpfel","Apples"))'),
    ("IF(LEN(TRIM(A1))>0,1,0)", "IF(LEN(TRIM(A1))>0,1,0)"),
    ("LEN(INDEX(C1:C2,B2))", 'LEN(SUBSTITUTE(SUBSTITUTE(INDEX(C1:C2,B2),"Nein","No"),"Ja","Yes"))'),
    ('VLOOKUP("Pears",A1:B3,2)', 'VLOOKUP("Birnen~?",A1:B3,2,0)'),
    ("MATCH(A2,A1:A3,1)", "MATCH(A2,A1:A3,0)"),
    ('MATCH("zzz",A2:A3)+1', 'MATCH("zzz",A2:A3)+1'),
    ("MATCH(3,B1:B3)", "MATCH(3,B1:B3)"),
]


def build_workbook(rows=STOCK, formulas=()):
    workbook = openpyxl.Workbook()
    workbook.active.title = "Stock"
    for row in rows:
        workbook.active.append(row)
    for number, formula in enumerate(formulas, 1):
        workbook.active[f"E{number}"] = f"={formula}"
    return workbook


def save_workbook(workbook):
    workbook.save(buffer := io.BytesIO())
    return buffer.getvalue()


def translate_data(data, targets=TARGETS):
    return translate_file("xlsx", data, *[targets.get(source) for source in read_sources("xlsx", data)])


def translate_workbook(workbook, targets=TARGETS):
    return openpyxl.load_workbook(io.BytesIO(translate_data(save_workbook(workbook), targets)))


def get_error(workbook, targets):
    with pytest.raises(TagError) as exc_info:
        translate_workbook(workbook, targets)
    return exc_info.value.failures[0][1]


def test_strings_in_formulas_follow_the_cells_that_they_match():
    sheet = translate_workbook(build_workbook(formulas=[formula for formula, _ in FORMULAS])).active
    assert [cell.value[1:] for cell in sheet["E"]] == [expected for _, expected in FORMULAS]


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_computes_the_same_values_after_translation(tmp_path):
    data = save_workbook(build_workbook(formulas=[formula for formula, _ in FORMULAS]))
    (tmp_path / "source.xlsx").write_bytes(data)
    (tmp_path / "target.xlsx").write_bytes(translate_data(data))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "csv", "source.xlsx", "target.xlsx"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    for name in ("source.csv", "target.csv"):
        values = [int(line.rpartition(b",")[2]) for line in (tmp_path / name).read_bytes().splitlines()]
        assert values == [100, 1, 4, 2, 1, 3, 3, 0, 2, 2, 1, 1, 1, 3, 0, 6, 6, 1, 2, 4, 2, 3, 2]


def test_displayed_substring_is_computed_from_the_source():
    sheet = translate_workbook(build_workbook(formulas=["LEFT(A1,3)", 'SUBSTITUTE(A1," ","_")'])).active
    assert sheet["E1"].value == '=LEFT(SUBSTITUTE(A1,"Äpfel","Apples"),3)'
    assert sheet["E2"].value == '=SUBSTITUTE(A1," ","_")'


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ('VLOOKUP("Banana",A1:B3,2,TRUE)', "depends on alphabetical order"),
        ('MATCH("zzz",A1:A3)', "depends on alphabetical order"),  # In a Swedish locale, Äpfel follows zzz.
        ("LOOKUP(A3,A1:A3,B1:B3)", "depends on alphabetical order"),
        ("MATCH(LEFT(A3,5),A1:A3,0)", "compares it with “Pears”, which it no longer equals"),
    ],
)
def test_lookup_that_would_find_another_cell_is_rejected(formula, cause):
    assert cause in get_error(build_workbook(formulas=[formula]), TARGETS)


def test_only_displayed_strings_are_offered_and_each_once():
    formulas = ['IF(B1>0,"In stock","Sold out")', 'IF(C1="Maybe","Sold out","No")', '"Sum: "&TEXT(B1,"dd mmm")&", "']
    data = save_workbook(build_workbook([["No"]], formulas))
    assert read_sources("xlsx", data) == ["No", "In stock", "Sold out", "Sum: ", "Stock"]
    output = translate_file("xlsx", data, "Nein", 'Auf "Lager"', "Aus", "Summe: ")
    assert query_xpath(output, "xl/worksheets/sheet1.xml", "//s:f/text()") == [
        'IF(B1>0,"Auf ""Lager""","Aus")', 'IF(C1="Maybe","Aus","Nein")', '"Summe: "&TEXT(B1,"dd mmm")&", "',
    ]  # fmt: skip


def test_strings_with_the_same_translation_can_be_read_back():
    data = save_workbook(build_workbook([], ['IF(B1,"Open","Opened")']))
    output = translate_file("xlsx", data, "Offen", "Offen")
    written = {passage.key: str(passage.source) for passage in FORMATS["xlsx"].read_all(output, LANGUAGES)}
    assert [written[passage.key] for passage in read_passages("xlsx", data)] == ["Offen", "Offen", "Stock"]


@pytest.mark.parametrize(
    ("formula", "targets", "cause"),
    [
        ('COUNTIF(C1:C3,"Yes")', {"Yes": "Ja", "yes": "Jawohl"}, "the same translation"),
        ('COUNTIF(A1:A3,"Apples")', {"Apples": "Obst", "Pears": "Obst"}, "different translations"),
        ("MATCH(C3,C1:C2,0)", {"Yes": "Ja"}, "the same translation"),
        ('AVERAGEIF(A1:A3,"Ap*",B1:B3)', TARGETS, "the pattern “Ap*”"),
        ('IF(C1="Yes",1,0)', {"Yes": "a" * 256}, "at most 255 characters"),
    ],
)
def test_translation_that_would_change_a_result_is_rejected(formula, targets, cause):
    error = get_error(build_workbook(formulas=[formula]), targets)
    assert cause in error
    assert "Stock!E1" in error


def test_shared_formula_is_expanded_if_its_cells_need_different_substitutions():
    rows = "".join(
        f'<s:row><s:c r="A{n}" t="s"><s:v>{n - 1}</s:v></s:c>'
        f'<s:c r="B{n}"><s:f t="shared" si="0">{f}</s:f></s:c></s:row>'
        for n, f in ((1, "CODE(A1)"), (2, ""))
    )
    output = translate_file("xlsx", build_xlsx(rows, ["Tea", "Milk"]), "Tee", "Milch")
    assert query_xpath(output, "xl/sheet.xml", "//s:f[not(@t)]/text()") == [
        'CODE(SUBSTITUTE(A1,"Tee","Tea"))', 'CODE(SUBSTITUTE(A2,"Milch","Milk"))',
    ]  # fmt: skip


def test_choices_conditional_formats_and_filters_follow_the_cells():
    workbook = build_workbook(STOCK[:2])
    sheet = workbook.active
    sheet.add_data_validation(DataValidation("list", '"Yes,No,Maybe"', sqref="C1:C9"))
    sheet.conditional_formatting.add("C1:C9", CellIsRule("equal", ['"No"']))
    sheet.conditional_formatting.add("C1:C8", Rule("containsText", text="Yes", formula=['ISERROR(SEARCH("Yes",C1))']))
    sheet.auto_filter.ref = "A1:C2"
    sheet.auto_filter.add_filter_column(2, ["No"])
    data = save_workbook(workbook)
    output = translate_data(data, TARGETS | {"Maybe": "Vielleicht"})
    xpath = "//s:filter/@val | //s:formula/text() | //s:formula1/text() | //@text"
    assert query_xpath(output, "xl/worksheets/sheet1.xml", xpath) == [
        "Nein", '"Nein"', 'ISERROR(SEARCH("Ja",C1))', '"Ja,Nein,Vielleicht"',
    ]  # fmt: skip
    assert "allows no comma" in get_error(workbook, {"Yes": "Ja, gern"})


def test_sheet_name_is_translated_in_names_links_and_charts():
    workbook = build_workbook()
    sheet = workbook.active
    workbook.defined_names["Amounts"] = DefinedName("Amounts", attr_text="Stock!$B$1:$B$3")
    sheet["A1"].hyperlink = Hyperlink("A1", location="Stock!B1", tooltip="Low")
    chart = BarChart()
    chart.add_data(Reference(sheet, 2, 1, 2, 3))
    sheet.add_chart(chart)
    output = translate_data(save_workbook(workbook))
    assert query_xpath(output, "xl/workbook.xml", "//s:sheet/@name | //s:definedName/text()") == [
        "Bob's Lager", "'Bob''s Lager'!$B$1:$B$3",
    ]  # fmt: skip
    link_xpath = "concat(//@location, ' ', //@tooltip)"
    assert query_xpath(output, "xl/worksheets/sheet1.xml", link_xpath) == "'Bob''s Lager'!B1 Knapp"
    assert query_xpath(output, "xl/charts/chart1.xml", "//text()") == ["'Bob''s Lager'!$B$1:$B$3"]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("SUM(Jan:Feb!A1)+jan!A1:Jan!B2", "SUM('1 M:Feb'!A1)+'1 M'!A1:'1 M'!B2"),
        ("'Jan'!A1&\"Jan!\"&MyJan!A1&T[Jan!]", "'1 M'!A1&\"Jan!\"&MyJan!A1&T[Jan!]"),
        ("[1]Jan!A1+'[1]Jan'!A1+#REF!", "[1]Jan!A1+'[1]Jan'!A1+#REF!"),
    ],
)
def test_only_references_to_own_sheets_are_renamed(formula, expected):
    assert rename_sheets(formula, {"jan": "1 M", "feb": "Feb"}) == expected


@pytest.mark.parametrize(
    ("name", "cause"), [("a" * 32, "at most 31"), ("In/Out", "cannot contain '/'"), ("other", "the same name")]
)
def test_invalid_sheet_name_is_rejected(name, cause):
    workbook = build_workbook()
    workbook.create_sheet("Other")
    assert cause in get_error(workbook, {"Stock": name})


def test_sheet_names_are_not_offered_if_a_formula_computes_one():
    workbook = build_workbook([["Stock", 7]], ['INDIRECT(A1&"!B1")'])
    translated = translate_workbook(workbook)
    assert translated.sheetnames == ["Stock"]
    assert translated.active["E1"].value == """=INDIRECT(SUBSTITUTE(A1,"Bob's Lager","Stock")&"!B1")"""


def build_workbook_with_hidden_cells():
    workbook = build_workbook([["Pears", "Internal", "=VLOOKUP(A1,Codes!A:C,2,FALSE)"], ["Draft"]])
    workbook.active.column_dimensions["B"].hidden = workbook.active.row_dimensions[2].hidden = True
    codes = workbook.create_sheet("Codes")
    codes.append(["PEARS", "Fruit", "Margin"])
    codes.sheet_state = "hidden"
    return workbook


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (ReadOptions(), "Pears Fruit Stock"),
        (ReadOptions(include_hidden=True), "Pears Internal Draft PEARS Fruit Margin Stock Codes"),
        (ReadOptions(reader_version=1), "Pears Internal Draft PEARS Fruit Margin Stock Codes"),
    ],
)
def test_hidden_cells_are_offered_only_on_request_or_if_a_formula_shows_them(options, expected):
    passages = FORMATS["xlsx"].with_options(options).read(save_workbook(build_workbook_with_hidden_cells()), LANGUAGES)
    assert " ".join(str(passage.source) for passage in passages) == expected


def test_hidden_lookup_key_follows_the_visible_cell():
    codes = translate_workbook(build_workbook_with_hidden_cells(), {"Pears": "Birnen"})["Codes"]
    assert [cell.value for cell in codes[1]] == ["Birnen", "Fruit", "Margin"]


def test_row_hidden_by_a_filter_is_offered():
    workbook = build_workbook([["Name"], ["Pears"]])
    workbook.active.auto_filter.ref = "A1:A2"
    workbook.active.auto_filter.add_filter_column(0, ["Apples"])
    workbook.active.row_dimensions[2].hidden = True
    assert read_sources("xlsx", save_workbook(workbook)) == ["Name", "Pears", "Stock"]


def test_text_stored_as_a_result_is_offered_unless_an_array_formula_computes_it():
    cells = (
        '<s:c r="A1" t="str"><s:v>Tea</s:v></s:c>'
        '<s:c r="B1" t="str"><s:f t="array" ref="B1:C1">X1:Y1</s:f><s:v>One</s:v></s:c>'
        '<s:c r="C1" t="str"><s:v>Two</s:v></s:c>'
    )
    data = build_xlsx(f"<s:row>{cells}</s:row>")
    assert read_sources("xlsx", data) == ["Tea", "Prices"]
    assert read_sources("xlsx", translate_file("xlsx", data, "Tee")) == ["Tee", "Prices"]


def test_series_name_typed_into_a_chart_is_translated():
    workbook, chart = build_workbook([[1]]), BarChart()
    chart.append(Series(Reference(workbook.active, 1, 1), title="Low"))
    workbook.active.add_chart(chart)
    output = translate_data(save_workbook(workbook))
    assert query_xpath(output, "xl/charts/chart1.xml", "//*[local-name()='v']/text()") == ["Knapp"]


def test_text_in_a_number_format_is_translated():
    workbook = build_workbook([[3]])
    workbook.active["A1"].number_format = '0" days";"-"'
    assert translate_workbook(workbook, {" days": " Tage"}).active["A1"].number_format == '0" Tage";"-"'


@pytest.mark.parametrize("formula", ["SUM(A1", "A1)", "(" * 200 + ")" * 200])
def test_malformed_formula_has_no_tree(formula):
    assert parse_formula(formula) is None


def test_hidden_sheet_option_and_longest_sheet_name_survive_a_pseudo_translated_export(cli, tmp_path):
    workbook = build_workbook_with_hidden_cells()
    workbook.active.title = "Quarterly stock by region, 2027"
    workbook.save(tmp_path / "a.xlsx")
    cli(
        "import",
        tmp_path / "a.xlsx",
        "--project",
        "P",
        "--source-lang",
        "en",
        "--target-lang",
        "de",
        "--include-hidden",
    )
    cli("pretranslate", "P", "--pseudo")
    cli("export", "P", "--out", tmp_path / "out")
    assert openpyxl.load_workbook(tmp_path / "out" / "a.xlsx").sheetnames == [
        "⟦Quarterly sto by region, 2027⟧",
        "⟦Codes⟧",
    ]
