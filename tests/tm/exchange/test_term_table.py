import openpyxl
import pytest

from tm.errors import InputError, LanguagesNeededError
from tm.exchange.term_table import has_term_header, read_term_table, write_term_table
from tm.records.term import Term, TermEntry, TermStatus
from tm.text.languages import LanguagePair

EN_DE = LanguagePair("en", "de")
NO_LANGUAGES = LanguagePair("", "")
PAIRS = [[("en", "file"), ("de", "Datei")], [("en", "size"), ("de", "Größe")]]

DETAILED_ENTRIES = [
    TermEntry(
        (
            Term("en", "=sum", note="a formula"),
            Term("de", "Summe", TermStatus.PREFERRED),
            Term("de", 'Total; "alt", neu', TermStatus.FORBIDDEN, "too Swiss"),
            Term("id", "jumlah"),
        ),
        note="two\nlines",
    ),
    TermEntry((Term("en", "Caesura"),), keep=True),
    TermEntry((Term("de", "Handy", TermStatus.FORBIDDEN),)),
]


@pytest.fixture
def read_table(tmp_path):
    def read_entries(content, languages=EN_DE, name="terms.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_term_table(path, languages))

    return read_entries


def list_terms(entries):
    return [[(term.language, term.text) for term in entry.terms] for entry in entries]


@pytest.mark.parametrize(
    "content",
    [
        "en,de\nfile,Datei\nsize,Größe\n",
        "file,Datei\nsize,Größe",
        "\ufeffEN;DE\r\nfile;Datei\r\n;\r\n\r\nsize ; Größe\r\n",
        "sep=;\nEnglish;German\nfile;Datei\nsize;Größe\n",
        "Glossary\nClient:,Acme\n\nSource,Target\nfile,Datei\nsize,Größe\n",
        "# Glossary in tab-separated format\nfile\tDatei\nsize\tGröße\n",
        "ID,Term (en),Term (de)\n1,file,Datei\n2,size,Größe\n",
        ",Englisch,Deutsch,\n,file,Datei,\n,Englisch,Deutsch,\n,size,Gro\u0308ße,\n",
        "en\tde\nfile\tDatei\nsize\tGröße\n".encode("utf-16"),
    ],
)
def test_dialects_and_encodings_yield_the_same_entries(read_table, content):
    entries = read_table(content)
    assert list_terms(entries) == PAIRS
    assert not any(entry.note for entry in entries)


def test_titles_and_control_characters_are_not_read_as_terms(read_table):
    assert list_terms(read_table("Our glossary\nfile,Datei\x01\nsize,\x0bGröße")) == [[], *PAIRS]


def test_header_overrides_the_project_language_order(read_table):
    assert list_terms(read_table("de_DE,English (United States)\nDatei,file")) == [
        [("de-DE", "Datei"), ("en-US", "file")]
    ]


def test_terms_that_look_like_language_codes_are_not_a_header(read_table):
    assert len(read_table("he,er\nit,es\nno,nein")) == 3
    with pytest.raises(InputError, match="line 1: this row reads as a header for it and es"):
        read_table("it,es\nhe,er")


def test_status_applies_to_the_target_term_and_notes_to_the_entry(read_table):
    first, second, third = read_table(
        "source,target,status,comment,domain\n"
        "file,Akte,Deprecated,old,IT\nfile,Datei,preferred,,\nGit,,Do not translate,,"
    )
    assert first == TermEntry((Term("en", "file"), Term("de", "Akte", TermStatus.FORBIDDEN)), "old\ndomain: IT")
    assert second.terms[1].status is TermStatus.PREFERRED
    assert third == TermEntry((Term("en", "Git"),), keep=True)


def test_forbidden_column_accepts_a_flag_or_a_term(read_table):
    flagged, with_term, unflagged = read_table("en,de,forbidden\nfile,Akte,x\nfile,Datei,Akte\nfile,Datei,no")
    assert flagged.terms[1] == with_term.terms[2] == Term("de", "Akte", TermStatus.FORBIDDEN)
    assert not any(term.is_forbidden for term in (with_term.terms[1], *unflagged.terms))


def test_quotation_marks_in_handwritten_tsv_are_literal(read_table):
    entries = read_table('"Save" button\tSchaltfläche "Sichern"\ninch\t"', name="terms.tsv")
    assert list_terms(entries)[0] == [("en", '"Save" button'), ("de", 'Schaltfläche "Sichern"')]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("en,de\nsize,Größe".encode("cp1252"), "line 2: the text is not valid UTF-8"),
        ('en,de\nfile,Datei\n"size,Größe\nx,y', "line 3: a quoted cell does not end"),
        ("en,de\nyes, please,ja, bitte", "line 2: this row has more cells than the header's 2"),
        ("file\nsize", "it has one column"),
    ],
)
def test_invalid_table_error_names_the_line(read_table, content, cause):
    with pytest.raises(InputError, match=cause):
        read_table(content)


def test_missing_languages_raise_languages_needed_error(read_table):
    with pytest.raises(LanguagesNeededError):
        read_table("source,target\nfile,Datei", NO_LANGUAGES)


@pytest.mark.parametrize("name", ["out.csv", "out.tsv"])
def test_export_round_trips_and_escapes_formulas(tmp_path, name):
    write_term_table(tmp_path / name, DETAILED_ENTRIES)
    assert list(read_term_table(tmp_path / name, NO_LANGUAGES)) == DETAILED_ENTRIES
    assert "\n'=sum" in (tmp_path / name).read_text("utf-8-sig")


def write_workbook(path, *sheets):
    workbook = openpyxl.Workbook()
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(row)
    workbook.save(path)
    return path


def test_each_sheet_with_a_header_is_read(tmp_path):
    path = write_workbook(
        tmp_path / "terms.xlsx",
        [["Read me", "first"]],
        [["Glossary"], [], [None, "English", "German"], [None, "file", "Datei"]],
        [["Source", "Target"], ["size", "Größe"]],
    )
    assert has_term_header(path)
    assert list_terms(read_term_table(path, EN_DE)) == PAIRS


def test_ordinary_workbook_is_not_detected_as_a_term_file(tmp_path):
    rows = [["ID", "No", "Source", "Status", "Notes"], [1, 2, "Web", "Open", "Call back"]]
    assert not has_term_header(write_workbook(tmp_path / "leads.xlsx", rows))


def test_corrupt_workbook_error_names_the_file(read_table):
    with pytest.raises(InputError, match=r"terms\.xlsx: it is not a zip archive"):
        read_table("en,de", name="terms.xlsx")
