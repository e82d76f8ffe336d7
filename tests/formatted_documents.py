"""A formatted Word document of any length, for the preview's tests and benchmark."""

import io
import struct
import zipfile
import zlib

from tests.app.formats.monolingual import office_files as office
from tests.app.formats.monolingual.office_files import build_paragraph, build_run

_STYLES = (
    '<w:style w:type="paragraph" w:styleId="Heading1"><w:name w:val="heading 1"/></w:style>'
    '<w:style w:type="paragraph" w:styleId="Heading2"><w:name w:val="heading 2"/></w:style>'
    '<w:style w:type="character" w:styleId="Fett"><w:name w:val="Strong"/><w:rPr><w:b/></w:rPr></w:style>'
)
_NUMBERING = (
    '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/>'
    '</w:lvl></w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
)
_LIST_ITEM = '<w:pPr><w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr></w:pPr>'
_PICTURE = (
    '<w:r><w:drawing><wp:inline><wp:extent cx="2286000" cy="571500"/><wp:docPr id="1" name="Scale"/>'
    '<a:graphic><a:graphicData><a:blip r:embed="scale"/></a:graphicData></a:graphic></wp:inline></w:drawing></w:r>'
)


def build_png(width=120, height=30):
    """Return a PNG with a gradient from blue to red."""
    row = b"\0" + b"".join(bytes((255 * x // width, 90, 255 - 255 * x // width)) for x in range(width))
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(row * height), b"IEND")
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )


def _build_section(number, extra_paragraph_count):
    rows = (("Model", "Capacity"), ("Travel kettle", "Half a litre"))
    table = "".join(f"<w:tr>{''.join(f'<w:tc>{build_paragraph(text)}</w:tc>' for text in row)}</w:tr>" for row in rows)
    link = f'<w:hyperlink w:anchor="care">{build_run("care guide")}</w:hyperlink>'
    sentence = "Rinse the filter of model {} under running water and let it dry before you put it back. "
    return "".join([
        build_paragraph(f'<w:pPr><w:pStyle w:val="Heading{min(number, 2)}"/></w:pPr>', f"Kettle manual, part {number}"),
        build_paragraph(
            "Fill it with ", build_run("cold", "<w:b/>"), " water, ", build_run("never", "<w:i/>"), " milk.",
            office.FOOTNOTE * (number == 1), " Read the ", link, " first.",
        ),
        build_paragraph(_LIST_ITEM, "Close the ", build_run("lid", '<w:u w:val="single"/>'), " firmly."),
        build_paragraph(_LIST_ITEM, "Press ", build_run("Start", '<w:rStyle w:val="Fett"/>'), " once."),
        build_paragraph(
            "Boil H", build_run("2", '<w:vertAlign w:val="subscript"/>'), "O on 1 m",
            build_run("2", '<w:vertAlign w:val="superscript"/>'), " of worktop.",
        ),
        build_paragraph(_PICTURE),
        f"<w:tbl>{table}</w:tbl>",
        *(
            build_paragraph(sentence.format(f"K{number}-{index}") * 2, build_run("Unplug", "<w:b/>"), " it first.")
            for index in range(extra_paragraph_count)
        ),
    ])  # fmt: skip


def build_formatted_docx(section_count=1, extra_paragraph_count=0):
    """Return a DOCX. Each section has a heading, formatted text, a list, a picture and a table."""
    data = office.build_docx(
        "".join(_build_section(number, extra_paragraph_count) for number in range(1, section_count + 1)),
        styles=_STYLES,
        numbering=_NUMBERING,
        footer=build_paragraph("Page ", office.build_field("PAGE", build_run("1"))),
        footnotes='<w:footnote w:id="2">'
        + build_paragraph("<w:r><w:footnoteRef/></w:r>", " One litre at most.")
        + "</w:footnote>",
    )
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    relationships = [(kind, f"{kind}.xml") for kind in ("styles", "numbering", "footer", "footnotes")]
    members["word/_rels/document.xml.rels"] = office.build_relationships(*relationships, ("image", "media/scale.png"))
    return office.build_zip(members | {"word/media/scale.png": build_png()})
