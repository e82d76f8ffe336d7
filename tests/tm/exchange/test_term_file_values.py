"""Status values and ambiguous headings are read correctly or reported."""

import openpyxl
import pytest

from tm.errors import CaesuraError, InputError
from tm.exchange.tbx import read_tbx, write_tbx
from tm.exchange.term_status import parse_status_map
from tm.exchange.term_table import has_term_header, read_term_table, write_term_table
from tm.read_errors import UnknownStatusError
from tm.records.term import Term, TermEntry
from tm.text.languages import LanguagePair

EN_DE = LanguagePair("en", "de")


@pytest.fixture
def read_table(tmp_path):
    def read_entries(content, languages=EN_DE, **options):
        (tmp_path / "terms.csv").write_text(content, encoding="utf-8")
        return list(read_term_table(tmp_path / "terms.csv", languages, **options))

    return read_entries


@pytest.fixture
def read_tbx_entry(tmp_path):
    def read_entry(term_field, entry_field="", **options):
        (tmp_path / "terms.tbx").write_text(
            f'<martif><termEntry>{entry_field}<langSet xml:lang="de">\n'
            f"<tig><term>Akte</term>{term_field}</tig></langSet></termEntry></martif>",
            encoding="utf-8",
        )
        return next(read_tbx(tmp_path / "terms.tbx", **options))

    return read_entry


def format_status_field(value):
    return f'<termNote type="administrativeStatus">{value}</termNote>'


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("not allowed", "forbidden"),
        ("Don’t use!", "forbidden"),
        ("GESPERRT", "forbidden"),
        ("unzula\u0308ssig", "forbidden"),
        ("notRecommended", "forbidden"),
        ("supersededTerm-admn-sts", "forbidden"),
        ("CaseSense;HalfPrefix;NonTerm", "forbidden"),
        ("Preferred term", "preferred"),
        ("approved; preferred", "preferred"),
        ("not forbidden", "admitted"),
        ("admittedTerm-admn-sts", "admitted"),
        ("", "admitted"),
    ],
)
def test_known_status_is_mapped(read_table, read_tbx_entry, value, expected):
    assert read_table(f"en,de,status\nfile,Akte,{value}")[0].terms[1].status == expected
    assert read_tbx_entry(format_status_field(value)).terms[0].status == expected


@pytest.mark.parametrize("value", ["draft", "not preferred", "no", "✗", "approved; old"])
def test_unknown_status_error_names_line_and_value(read_table, read_tbx_entry, value):
    expected = f"line 2: the term status “{value}”"
    with pytest.raises(UnknownStatusError, match=expected):
        read_table(f"en,de,status\nfile,Akte,{value}")
    with pytest.raises(UnknownStatusError, match=expected):
        read_tbx_entry(format_status_field(value))


def test_mapped_tbx_status_survives_export(read_tbx_entry, tmp_path):
    entry = read_tbx_entry(format_status_field("Old"), status_map=parse_status_map(["old=forbidden"]))
    write_tbx(tmp_path / "out.tbx", "Terms", [entry])
    assert next(read_tbx(tmp_path / "out.tbx")).terms[0].is_forbidden


def test_forbidden_tbx_entry_forbids_its_terms(read_tbx_entry):
    assert read_tbx_entry("", '<descrip type="status">deprecated</descrip>').terms[0].is_forbidden


def test_unknown_tbx_flag_value_is_rejected(read_tbx_entry):
    with pytest.raises(InputError, match="line 2: the value “maybe” of forbidden"):
        read_tbx_entry('<termNote type="forbidden">maybe</termNote>')


@pytest.mark.parametrize("assignment", ["draft", "draft=banned", "=admitted"])
def test_invalid_status_assignment_is_rejected(assignment):
    with pytest.raises(CaesuraError, match="VALUE=preferred"):
        parse_status_map([assignment])


@pytest.mark.parametrize(
    "content",
    [
        "en,de,forbidden\nfile,Akte,not allowed",
        "en,de,de status,de status\nfile,Akte,forbidden,approved",
        "de,en,status\nAkte,,forbidden",
    ],
)
def test_forbidden_status_is_not_lost(read_table, content):
    (entry,) = read_table(content, LanguagePair("de", "en") if content[:2] == "de" else EN_DE)
    assert [term.text for term in entry.terms if term.is_forbidden] == ["Akte"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("file,Akte,forbidden", "line 1: “forbidden” in column 3 looks like a term status"),
        ("en,de,Freigabe\nfile,Akte,gesperrt", "line 2: “gesperrt” in column 3"),
        ("en,de,de status\nfile,,forbidden", "line 2: the status “forbidden” belongs to a term"),
        ("en,de,dnt\nfile,Datei,nope", "line 2: the do-not-translate value “nope”"),
        ("id,en,de\nberkas,file,Datei", "line 1: the column “id” .* “id term” .* “Entry ID”"),
        ("id,en\nberkas,file", "line 1: the column “id” may or may not hold Indonesian"),
        ("English,German,No\nfile,Datei,fil", "line 1: the column “No” .* Norwegian"),
        ("en,de,IT\nfile,Datei,x", "line 1: the column “IT” .* Italian"),
        ("Source,Target,To\nfile,Datei,sales", "line 1: the column “To” .* Tongan"),
    ],
)
def test_ambiguous_cell_or_heading_is_reported(read_table, content, message):
    with pytest.raises(InputError, match=message):
        read_table(content)


@pytest.mark.parametrize(
    ("content", "target", "expected"),
    [
        ("en,de,id,no,is,it,to\na,b,c,d,e,f,g", "de", "en de id no is it to"),
        ("ID,English,German\nberkas,file,Datei", "id", "id en de"),
        ("id term,en,de\nberkas,file,Datei", "de", "id en de"),
        ("Term (id),Term (en)\nberkas,file", "de", "id en"),
        ("ID,English,Indonesian\n7,file,berkas", "id", "en id"),
        ("No.,en,no\n7,file,fil", "no", "en no"),
        ("en,de,Source ID\nfile,Datei,web", "de", "en de"),
    ],
)
def test_unambiguous_language_columns_are_read(read_table, content, target, expected):
    (entry,) = read_table(content, LanguagePair("en", target))
    assert [term.language for term in entry.terms] == expected.split()


@pytest.mark.parametrize("identifier", ["17", "btn_save", "T-004"])
def test_identifier_is_preserved(read_table, identifier):
    (entry,) = read_table(f"en,de,ID\nfile,Datei,{identifier}")
    assert (len(entry.terms), [detail.value for detail in entry.details]) == (2, [identifier])


def test_export_with_ambiguous_codes_round_trips(tmp_path):
    entries = [TermEntry(tuple(Term(code, "MP3") for code in ("id", "no", "nr", "it", "to", "is")))]
    write_term_table(tmp_path / "out.csv", entries)
    assert list(read_term_table(tmp_path / "out.csv", LanguagePair("", ""))) == entries


def test_skipped_sheet_and_row_are_reported(tmp_path):
    workbook, warnings = openpyxl.Workbook(), []
    for row in (["disk", "Platte"], ["en", "de"], ["file", "Datei"]):
        workbook.active.append(row)
    workbook.create_sheet("Extra").append(["size", "Größe"])
    workbook.save(tmp_path / "t.xlsx")
    assert len(list(read_term_table(tmp_path / "t.xlsx", EN_DE, warn=warnings.append))) == 1
    assert warnings == [
        "t.xlsx: sheet “Extra” has no header row and was not imported.",
        "t.xlsx, sheet “Sheet”, line 1: “disk | Platte” is above the header and was skipped.",
    ]


def test_string_table_workbook_is_not_a_term_file(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["ID", "English"], ["greeting", "Hello"]):
        workbook.active.append(row)
    workbook.save(tmp_path / "strings.xlsx")
    assert not has_term_header(tmp_path / "strings.xlsx")
