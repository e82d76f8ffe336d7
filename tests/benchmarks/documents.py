"""Import and export of large office files as whole commands, and sentence splitting.

python -m tests.benchmarks.documents [--baseline-checkout PATH] [--scale FACTOR] [xlsx docx odt pptx splitting]

ODT and PPTX run at their usual size and at ten times that. `--scale` multiplies every size.
"""

import argparse
import io
import random
import tempfile
import zipfile
from pathlib import Path

from lxml import etree

from app.nlp.sentences import find_sentence_spans
from tests.app.formats.monolingual import office_files
from tests.app.formats.monolingual.office_files import build_docx, build_field, build_paragraph, build_run, build_zip
from tests.benchmarks.baseline import CURRENT_CHECKOUT, add_baseline_option, print_comparison, run_caesura
from tests.benchmarks.report import print_header, print_row, record_time
from tm.text.tagged import TaggedText

PARAGRAPHS_PER_PAGE = 10  # Of four sentences each: about 500 words.
FONT_XML = '<w:rFonts w:ascii="Arial" w:hAnsi="Arial"/><w:sz w:val="20"/>'


def generate_sentences(count):
    rng = random.Random(1)
    words = ["".join(rng.choices("aeioulnrstdkmp", k=rng.randint(3, 9))) for _ in range(5000)]
    return [" ".join(rng.choices(words, k=rng.randint(6, 19))).capitalize() + "." for _ in range(count)]


def build_long_document(page_count):
    """Each paragraph has a dozen runs, as editing in Word leaves them, and some formatting."""
    texts = iter(generate_sentences(page_count * PARAGRAPHS_PER_PAGE * 4))
    body = []
    for number in range(page_count * PARAGRAPHS_PER_PAGE):
        runs = []
        for index in range(4):
            first, second, rest = next(texts).split(" ", 2)
            runs += [
                build_run(f"{first} ", FONT_XML),
                build_run(second, "<w:b/>" * (index == 1) + FONT_XML + '<w:lang w:val="en-GB"/>'),
                build_run(f" {rest} ", FONT_XML),
            ]
        text = build_paragraph(*runs, *[build_field("PAGE", build_run("1"))] * (number % 20 == 0))
        body.append(f"<w:tbl><w:tr><w:tc>{text}</w:tc></w:tr></w:tbl>" if number % 10 == 9 else text)
    return build_docx("".join(body))


def build_long_odt(page_count):
    """The text of `build_long_document`, with a bold word in each paragraph and some lists and tables."""
    texts = iter(generate_sentences(page_count * PARAGRAPHS_PER_PAGE * 4))
    body = []
    for number in range(page_count * PARAGRAPHS_PER_PAGE):
        word, rest = next(texts).split(" ", 1)
        bold_word = f'<text:span text:style-name="T1">{word}</text:span>'
        text = f"<text:p>{next(texts)} {bold_word} {rest} {next(texts)} {next(texts)}</text:p>"
        if number % 10 == 9:
            cell = f"<t:table-row><t:table-cell>{text}</t:table-cell></t:table-row>"
            text = f'<t:table xmlns:t="{office_files.ODF}:table:1.0">{cell}</t:table>'
        body.append(f"<text:list><text:list-item>{text}</text:list-item></text:list>" if number % 10 == 4 else text)
    style = '<style:style style:name="T1"><style:text-properties fo:font-weight="bold"/></style:style>'
    return office_files.build_odt("".join(body), style)


def build_long_presentation(slide_count):
    """Each slide has a title, six bullets with a bold word, notes and a layout."""
    texts = iter(generate_sentences(slide_count * 8))

    def build_text_shape(paragraph_count):
        runs = (next(texts).split(" ", 1) for _ in range(paragraph_count))
        paragraphs = (
            f'<a:p><a:r><a:rPr lang="en-GB" b="1"/><a:t>{word} </a:t></a:r>'
            f'<a:r><a:rPr lang="en-GB" dirty="0"/><a:t>{rest}</a:t></a:r></a:p>'
            for word, rest in runs
        )
        return office_files.build_shape("".join(paragraphs), placeholder=True)

    numbers = range(slide_count)
    order = "".join(f'<p:sldId r:id="slide{number}"/>' for number in numbers)
    build_part, build_relationships = office_files.build_part, office_files.build_relationships
    members = {
        "_rels/.rels": build_relationships(("officeDocument", "ppt/presentation.xml")),
        "ppt/presentation.xml": build_part("p:presentation", f"<p:sldIdLst>{order}</p:sldIdLst>"),
        "ppt/_rels/presentation.xml.rels": build_relationships(*[("slide", f"slide{n}.xml") for n in numbers]),
        "ppt/layout.xml": build_part("p:sldLayout", ""),
    }
    for number in numbers:
        members[f"ppt/slide{number}.xml"] = build_part("p:sld", build_text_shape(1) + build_text_shape(6))
        members[f"ppt/notes{number}.xml"] = build_part("p:notes", build_text_shape(1))
        links = ("notesSlide", f"notes{number}.xml"), ("slideLayout", "layout.xml")
        members[f"ppt/_rels/slide{number}.xml.rels"] = build_relationships(*links)
    return build_zip(members)


def build_large_workbook(cell_count):
    """Each row has ten cells: seven different texts, a repeated text, a number and a formula."""
    rng = random.Random(1)
    words = ["".join(rng.choices("aeioulnrstdkmp", k=rng.randint(3, 9))) for _ in range(5000)]
    strings, rows = ["Open", "Closed", "Pending"], []
    for row in range(1, cell_count // 10 + 1):
        indexes = [*range(len(strings), len(strings) + 7), row % 3]
        strings += [" ".join(rng.choices(words, k=rng.randint(2, 8))).capitalize() for _ in range(7)]
        cells = [f'<c r="{c}{row}" t="s"><v>{i}</v></c>' for c, i in zip("ABCDEFGH", indexes, strict=True)]
        cells.append(f'<c r="I{row}"><v>{row}</v></c><c r="J{row}"><f>I{row}*2</f><v>{row * 2}</v></c>')
        rows.append(f'<row r="{row}">{"".join(cells)}</row>')
    namespaces = f'xmlns="{office_files.NAMESPACES["s"]}" xmlns:r="{office_files.RELATIONS}"'
    kinds = {"workbook": "sheet.main", "sheet": "worksheet", "strings": "sharedStrings"}
    types = "".join(
        f'<Override PartName="/xl/{name}.xml" '
        f'ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"/>'
        for name, kind in kinds.items()
    )
    return build_zip(
        {
            "[Content_Types].xml": f'<Types xmlns="{office_files.OOXML}/package/2006/content-types">{types}</Types>',
            "_rels/.rels": office_files.build_relationships(("officeDocument", "xl/workbook.xml")),
            "xl/_rels/workbook.xml.rels": office_files.build_relationships(
                ("worksheet", "sheet.xml"), ("sharedStrings", "strings.xml")
            ),
            "xl/workbook.xml": f'<workbook {namespaces}><sheets><sheet name="Data" sheetId="1" r:id="sheet"/>'
            "</sheets></workbook>",
            "xl/sheet.xml": f'<worksheet {namespaces}><dimension ref="A1:J{len(rows)}"/>'
            f"<sheetData>{''.join(rows)}</sheetData></worksheet>",
            "xl/strings.xml": f"<sst {namespaces}>{''.join(f'<si><t>{s}</t></si>' for s in strings)}</sst>",
        }
    )


# By suffix: the builder, its sizes and their unit, and the target.
DOCUMENTS = {
    "xlsx": (build_large_workbook, (200_000,), "cells", "0.33x the release"),
    "docx": (build_long_document, (500,), "pages", "10 s, 1 GB; 1x the release"),
    "odt": (build_long_odt, (50, 500), "pages", "linear"),
    "pptx": (build_long_presentation, (100, 1000), "slides", "linear"),
}


def time_repacking(data):
    """Time the minimum work of any filter: unzip, parse, serialise and zip `data`."""
    times = []
    with record_time(times), zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = [name for name in archive.namelist() if name != "mimetype"]
        build_zip({name: etree.tostring(etree.fromstring(archive.read(name))) for name in names})
    return f"{times[0]:.2f} s to unzip, parse and zip with lxml"


def run_round_trip(name, data, checkout):
    """Import, pseudo-translate and export the file `name`. Return the usage of the import and of the export."""
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, name).write_bytes(data)
        commands = (
            ("import", name, "--project", "p", "--source-lang", "en", "--target-lang", "de"),
            ("pretranslate", "p", "--pseudo"),
            ("export", "p", "--out", "out"),
        )
        return [run_caesura("--db", "store.db", *c, checkout=checkout, cwd=directory) for c in commands][::2]


def measure_documents(suffix, scale, baseline_checkout):
    build_file, sizes, unit, target = DOCUMENTS[suffix]
    for size in (round(size * scale) for size in sizes):
        name, data = f"large.{suffix}", build_file(size)
        titles = f"Import {suffix.upper()}, {size:,} {unit}", "Export it, all translated and read back"
        usages = run_round_trip(name, data, CURRENT_CHECKOUT)
        if baseline_checkout:
            for row in zip(titles, usages, run_round_trip(name, data, baseline_checkout), strict=True):
                print_comparison(*row, target)
        else:
            for title, usage in zip(titles, usages, strict=True):
                print_row(title, usage, time_repacking(data), target)


def measure_splitting():
    from choppa import DEFAULT_SRX_RULESET, SrxDocument, SrxTextIterator

    texts = generate_sentences(110_000)
    units = [f"{t} {texts[-n]}" if n % 10 == 1 else t for n, t in enumerate(texts[:100_000])]
    rules, times = SrxDocument(ruleset=DEFAULT_SRX_RULESET), []
    with record_time(times):
        for unit in units:
            find_sentence_spans(TaggedText.of(unit), "en")
    with record_time(times):
        for unit in units:
            list(SrxTextIterator(rules, "en_two", unit))
    title = "Split 100,000 units, a tenth of them of two sentences"
    print_row(title, f"{times[0]:.1f} s", f"{times[1]:.1f} s with choppa alone", "2 s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", choices=[*DOCUMENTS, "splitting"])
    parser.add_argument("--scale", type=float, default=1)
    add_baseline_option(parser, required=False)
    arguments = parser.parse_args()
    print_header()
    for measure in arguments.measures or [*DOCUMENTS, "splitting"]:
        if measure == "splitting":
            measure_splitting()
        else:
            measure_documents(measure, arguments.scale, arguments.baseline_checkout)
