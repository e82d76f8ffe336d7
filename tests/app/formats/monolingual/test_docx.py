import pytest

from tests.app.formats.monolingual.office_files import (
    FOOTNOTE,
    build_docx,
    build_field,
    build_field_char,
    build_manual_docx,
    build_paragraph,
    build_run,
    build_text_box,
    build_xlsx,
    query_xpath,
)
from tests.app.formats.translation_helpers import (
    collect_tag_errors,
    list_notes,
    read_passages,
    read_sources,
    translate_file,
)
from tm.errors import InputError

BODY = "word/document.xml"
BOLD = "<w:b/>"


def read_paragraph_source(*content, **parts):
    [source] = read_sources("docx", build_docx(build_paragraph(*content), **parts))
    return source


def test_text_is_extracted_from_all_locations():
    assert read_sources("docx", build_manual_docx()) == [
        "Kettle manual", "Fill it with {1>cold<1} water.{2} Close the lid.", "Keep it dry.",
        "Hot {1>surface<1}", "See {1>the index<1}.", "Part", "Price", "Recycle it.{1}",
        " One litre at most.", "Ask your council.", "Safety first", "Page {1}",
    ]  # fmt: skip


def test_every_location_is_translated_and_keeps_its_key():
    targets = [source.upper() for source in read_sources("docx", build_manual_docx())]
    output = translate_file("docx", build_manual_docx(), *targets)
    assert read_sources("docx", output) == targets
    assert [p.key for p in read_passages("docx", output)] == [p.key for p in read_passages("docx", build_manual_docx())]
    assert query_xpath(output, "word/footer.xml", "//w:instrText/text()") == [" PAGE "]


def test_unchanged_file_is_byte_identical_to_the_original():
    assert (
        translate_file("docx", build_manual_docx(), *read_sources("docx", build_manual_docx())) == build_manual_docx()
    )
    assert translate_file("docx", build_manual_docx(), " ") == build_manual_docx()


def test_visually_identical_runs_produce_no_tags():
    styles = '<w:style w:type="paragraph" w:default="1"><w:rPr><w:sz w:val="22"/></w:rPr></w:style>'
    source = read_paragraph_source(
        build_run("On", '<w:lang w:val="en-GB"/>'),
        '<w:proofErr w:type="spellStart"/><w:bookmarkStart w:id="0" w:name="_GoBack"/>',
        '<w:bookmarkEnd w:id="0"/>',
        build_run("e lo", '<w:noProof/><w:rFonts w:hint="eastAsia"/><w:bCs/>'),
        build_run("ng", '<w:sz w:val="22"/><w:b w:val="0"/><w:spacing w:val="-2"/>'),
        build_run(" ", BOLD),
        "<w:r><w:lastRenderedPageBreak/><w:t>line</w:t></w:r>",
        styles=styles,
    )
    assert source == "One long line"


def test_run_that_disables_a_style_property_produces_a_tag():
    styles = f'<w:style w:styleId="Title"><w:rPr>{BOLD}</w:rPr></w:style>'
    title = '<w:pPr><w:pStyle w:val="Title"/></w:pPr>'
    source = read_paragraph_source(title, "Heavy ", build_run("light", '<w:b w:val="0"/>'), styles=styles)
    assert source == "Heavy {1>light<1}"


def test_dominant_font_produces_no_tag_and_applies_to_new_text():
    large_font = '<w:sz w:val="30"/>'
    data = build_docx(
        build_paragraph(build_run("A long bold lead:", BOLD + large_font), build_run(" short", large_font))
    )
    assert read_sources("docx", data) == ["{1>A long bold lead:<1} short"]
    output = translate_file("docx", data, "Kurz {1>fett<1}!")
    assert query_xpath(output, BODY, "//w:r[w:rPr/w:b]/w:t/text()") == ["fett"]
    assert query_xpath(output, BODY, "//w:r[w:rPr/w:sz/@w:val=30]/w:t/text()") == ["Kurz ", "fett", "!"]


def test_underlined_whitespace_is_preserved():
    assert read_paragraph_source("Sign ", build_run("   ", '<w:u w:val="single"/>'), " here") == "Sign {1>   <1} here"


def test_tabs_and_line_breaks_are_characters():
    data = build_docx(build_paragraph("<w:r><w:t>a</w:t><w:tab/><w:t>b</w:t><w:br/><w:t>c</w:t></w:r>"))
    assert read_sources("docx", data) == ["a\tb\nc"]
    output = translate_file("docx", data, "x\r\ny\t<z>&")
    assert read_sources("docx", output) == ["x\ny\t<z>&"]
    assert query_xpath(output, BODY, "count(//w:br) = 1 and count(//w:tab) = 1")


def test_a_text_box_and_its_fallback_get_the_same_translation():
    data = build_docx(build_paragraph("Out", build_text_box(build_paragraph("In")), "side"))
    output = translate_file("docx", data, "Draußen", "Drinnen")
    assert query_xpath(output, BODY, "//mc:Choice//w:t/text()") == ["Drinnen"]
    assert query_xpath(output, BODY, "//mc:Fallback//w:t/text()") == ["Drinnen"]


def test_hyperlink_field_exposes_its_text_and_computed_field_is_one_tag():
    link = build_field('HYPERLINK "https://example.org"', build_run("our site"))
    data = build_docx(build_paragraph("Page ", build_field("PAGE", build_run("7")), " of ", link))
    assert read_sources("docx", data) == ["Page {1} of {2>our site<2}"]
    output = translate_file("docx", data, "{2>Unsere Site<2}, Seite {1}")
    assert query_xpath(output, BODY, "//w:fldChar/@w:fldCharType | //w:t/text()") == [
        "begin", "separate", "Unsere Site", "end", ", Seite ", "begin", "separate", "7", "end",
    ]  # fmt: skip


def test_table_of_contents_entry_exposes_only_its_text():
    entry = build_run("Scope") + "<w:r><w:tab/></w:r>" + build_field("PAGEREF _Toc1", build_run("3"))
    link = f'<w:hyperlink w:anchor="_Toc1">{entry}</w:hyperlink>'
    data = build_docx(build_paragraph(build_field("TOC", link, end=False)) + build_paragraph(build_field_char("end")))
    assert read_sources("docx", data) == ["Scope"]
    output = translate_file("docx", data, "Umfang")
    assert query_xpath(output, BODY, "//w:hyperlink//w:t/text()") == ["Umfang", "3"]
    assert query_xpath(output, BODY, "//w:instrText/text()") == [" TOC ", " PAGEREF _Toc1 "]


def test_tracked_changes_are_notes_and_count_as_accepted():
    deletion = '<w:del w:author="R1"><w:r><w:delText>red</w:delText></w:r></w:del>'
    data = build_docx(build_paragraph("A ", deletion, f'<w:ins w:author="R1">{build_run("blue")}</w:ins>', " car"))
    [passage] = read_passages("docx", data)
    assert str(passage.source) == "A blue car"
    assert [(n.kind, n.text) for n in passage.remarks.notes] == [("deleted", "red"), ("inserted", "blue")]
    assert not query_xpath(translate_file("docx", data, "Ein Auto"), BODY, "//w:del | //w:ins")


def test_comment_is_read_as_note_and_preserved_if_target_omits_its_tags():
    data = build_docx(
        build_paragraph(
            "A ", '<w:commentRangeStart w:id="1"/>', "mole", '<w:commentRangeEnd w:id="1"/>',
            '<w:r><w:commentReference w:id="1"/></w:r>', " ran",
        ),
        comments=f'<w:comment w:id="1">{build_paragraph("The animal")}</w:comment>',
    )  # fmt: skip
    assert [list_notes(passage) for passage in read_passages("docx", data)] == [["The animal"]]
    assert query_xpath(translate_file("docx", data, "Ein Maulwurf lief"), BODY, "count(//@w:id)") == 3


def test_translated_content_control_loses_its_data_binding():
    properties = '<w:sdtPr><w:alias w:val="Title"/><w:dataBinding w:xpath="/t"/></w:sdtPr>'
    data = build_docx(build_paragraph(f"<w:sdt>{properties}<w:sdtContent>{build_run('Report')}</w:sdtContent></w:sdt>"))
    output = translate_file("docx", data, "Bericht")
    assert query_xpath(output, BODY, "//w:sdt[w:sdtPr/w:alias]/w:sdtContent//w:t/text()") == ["Bericht"]
    assert not query_xpath(output, BODY, "//w:dataBinding")


def test_hidden_text_is_preserved_but_not_extracted():
    data = build_docx(build_paragraph("Shown", build_run("secret", "<w:vanish/>")))
    assert read_sources("docx", data) == ["Shown"]
    assert query_xpath(translate_file("docx", data, "Da"), BODY, "//w:r[.//w:vanish]/w:t/text()") == ["secret"]


def test_ruby_base_text_is_extracted():
    ruby = f"<w:rt>{build_run('にほん')}</w:rt><w:rubyBase>{build_run('日本')}</w:rubyBase>"
    assert read_paragraph_source(f"<w:r><w:ruby>{ruby}</w:ruby></w:r>", "へ") == "日本へ"


@pytest.mark.parametrize(("language", "attribute"), [("de-CH", "val"), ("ja", "eastAsia"), ("hi", "bidi")])
def test_translated_runs_are_marked_with_their_language(language, attribute):
    output = translate_file("docx", build_docx(build_paragraph("One") + build_paragraph("Two")), "x", language=language)
    assert query_xpath(output, BODY, f"//w:lang/@w:{attribute}") == [language]


def test_hebrew_target_is_rtl_stays_bold_and_keeps_latin_words_ltr():
    data = build_docx(
        build_paragraph('<w:pPr><w:jc w:val="left"/></w:pPr>', build_run("Open", BOLD + '<w:u w:val="single"/>'))
    )
    output = translate_file("docx", data, "פתח את Main Menu עכשיו", language="he")
    names = [e.tag.partition("}")[2] for e in query_xpath(output, BODY, "//w:pPr/* | //w:r[1]/w:rPr/*")]
    assert names == ["bidi", "jc", "b", "bCs", "u", "rtl", "lang"]
    assert query_xpath(output, BODY, "//w:r[not(.//w:rtl)]/w:t/text()") == ["Main Menu"]
    assert read_sources("docx", output) == ["פתח את Main Menu עכשיו"]


def test_rtl_source_paragraph_becomes_ltr_for_english_target():
    data = build_docx(build_paragraph("<w:pPr><w:bidi/></w:pPr>", build_run("שלום", "<w:bCs/><w:rtl/>")))
    output = translate_file("docx", data, "Hello", source="he", language="en")
    assert query_xpath(output, BODY, "//w:bidi/@w:val = 0 and //w:b and not(//w:rtl)")


def test_all_invalid_targets_are_reported_together():
    paragraph_xml = build_paragraph("a ", build_run("b", BOLD), build_run("c", "<w:i/>"), FOOTNOTE)
    targets = ["{1>x{3}", "{1>x{2>y<1}<2}{3}", "x", "x{3}{3}", "x\a{3}", "x{3}"]
    assert collect_tag_errors("docx", build_docx(paragraph_xml * 6), *targets) == [
        "the tag {1> is not closed",
        "the tag <1} does not close the last one opened",
        "the tag for the footnote is missing",
        "the tag for the footnote is there twice",
        "the file cannot hold the character U+0007",
    ]


def test_pictures_can_be_reordered_and_keep_their_descriptions():
    picture = '<w:r><w:drawing><wp:inline><wp:docPr id="{}" descr="{}"/></wp:inline></w:drawing></w:r>'
    data = build_docx(build_paragraph(picture.format(1, "Sun"), " or ", picture.format(2, "Moon")))
    output = translate_file("docx", data, "{2} oder {1}", "Sonne", "Mond")
    assert query_xpath(output, BODY, "//wp:docPr/@descr") == ["Mond", "Sonne"]
    assert {p.key: str(p.source) for p in read_passages("docx", output)}[f"{BODY}#picture 1.1"] == "Sonne"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (build_manual_docx()[:900], "damaged or cut short"),
        (build_xlsx(""), "not a Word document"),
        (build_docx("<w:p>"), "in word/document.xml, line 1, the XML is not well-formed"),
    ],
    ids=["cut", "workbook", "malformed"],
)
def test_invalid_file_is_rejected_with_its_cause(data, cause):
    with pytest.raises(InputError, match=f"(?i){cause}"):
        read_passages("docx", data)
