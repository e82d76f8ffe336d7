"""A Word table for a reviewer: sources beside targets, with changes tracked."""

import io
import zipfile
from collections.abc import Iterable, Sequence

from app.formats.handoff.notation import choose_notation
from app.formats.handoff.rows import HandoffRow, group_rows
from app.formats.monolingual.office.word_writing import LEFT_TO_RIGHT
from app.formats.patch import escape_text, format_element, quote_attribute
from app.formats.timestamps import format_utc_time
from app.formats.xliff.values import sanitise_xml_text
from tm.records.segment import Note, Origin, Status
from tm.text.languages import LanguagePair, get_primary_language, is_right_to_left
from tm.text.tagged import TaggedText

REFERENCE_LABEL = "Caesura reference "
TITLES = ("No.", "Source", "Target")

_INSTRUCTIONS = (
    "Edit only the right-hand column. Tracked changes and comments are both read back. "
    "Red tags such as {1>these<1} or {2} stand for formatting: move them if need be, but keep "
    "them whole. Shaded rows are locked. Keep the row numbers and the line below, and save "
    "as .docx."
)
_OPEN_XML = "http://schemas.openxmlformats.org"
_W = {"xmlns:w": f"{_OPEN_XML}/wordprocessingml/2006/main"}
_PARTS = ("styles", "settings", "comments")
_WIDTHS = (1100, 6850, 6850)  # Twentieths of a point, across landscape A4.
_PAGE = (
    '<w:sectPr><w:pgSz w:w="16838" w:h="11906" w:orient="landscape"/><w:pgMar w:top="1019" '
    'w:right="1019" w:bottom="1019" w:left="1019" w:header="0" w:footer="0" w:gutter="0"/>'
    "</w:sectPr>"
)
_SETTINGS = (
    '<w:trackRevisions/><w:compat><w:compatSetting w:name="compatibilityMode" '
    'w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat>'
)
_STYLES = """<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Calibri" w:hAnsi="Calibri"
w:cs="Arial"/><w:sz w:val="22"/><w:szCs w:val="22"/></w:rPr></w:rPrDefault><w:pPrDefault><w:pPr>
<w:spacing w:before="40" w:after="40"/></w:pPr></w:pPrDefault></w:docDefaults>
<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/></w:style>
<w:style w:type="paragraph" w:styleId="Heading1"><w:name w:val="heading 1"/>
<w:basedOn w:val="Normal"/><w:pPr><w:keepNext/><w:spacing w:before="240" w:after="120"/>
<w:outlineLvl w:val="0"/></w:pPr><w:rPr><w:b/><w:sz w:val="28"/></w:rPr></w:style>
<w:style w:type="paragraph" w:styleId="Label"><w:name w:val="Label"/><w:basedOn w:val="Normal"/>
<w:rPr><w:noProof/><w:color w:val="555555"/><w:sz w:val="18"/></w:rPr></w:style>
<w:style w:type="character" w:styleId="Tag"><w:name w:val="Tag"/>
<w:rPr><w:noProof/><w:color w:val="B3261E"/></w:rPr></w:style>"""
_TEXT = '<w:t xml:space="preserve">'
_BREAKS = str.maketrans({"\t": f"</w:t><w:tab/>{_TEXT}", "\n": f"</w:t><w:br/>{_TEXT}"})


def write_table(reference: str, rows: Sequence[HandoffRow]) -> bytes:
    comments: list[str] = []
    body = [_build_text_line(_INSTRUCTIONS), _build_text_line(REFERENCE_LABEL + reference, "Label")]
    for document, languages, group in group_rows(rows):
        body += [_build_text_line(document, "Heading1"), _build_table(languages, group, comments)]
    content = {
        "document": format_element("w:body", {}, "".join([*body, "<w:p/>", _PAGE])),
        "styles": _STYLES,
        "settings": _SETTINGS,
        "comments": "".join(comments),
    }
    members = {
        "[Content_Types].xml": _build_content_types(),
        "_rels/.rels": _build_relationships({"officeDocument": "word/document.xml"}),
        "word/_rels/document.xml.rels": _build_relationships({name: f"{name}.xml" for name in _PARTS}),
    } | {f"word/{name}.xml": format_element(f"w:{name}", _W, text) for name, text in content.items()}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, f'<?xml version="1.0" encoding="UTF-8"?>\n{text}')
    return buffer.getvalue()


def _build_content_types() -> str:
    vendor = "application/vnd.openxmlformats"
    links = {"Extension": "rels", "ContentType": f"{vendor}-package.relationships+xml"}
    types = [format_element("Default", links)]
    for name in ("document", *_PARTS):
        kind = f"{vendor}-officedocument.wordprocessingml.{name}"
        kind += "" if name in _PARTS else ".main"
        types.append(format_element("Override", {"PartName": f"/word/{name}.xml", "ContentType": f"{kind}+xml"}))
    return format_element("Types", {"xmlns": f"{_OPEN_XML}/package/2006/content-types"}, "".join(types))


def _build_relationships(targets: dict[str, str]) -> str:
    kinds = f"{_OPEN_XML}/officeDocument/2006/relationships"
    links = "".join(
        format_element("Relationship", {"Id": f"rId{n}", "Type": f"{kinds}/{kind}", "Target": target})
        for n, (kind, target) in enumerate(targets.items(), 1)
    )
    return format_element("Relationships", {"xmlns": f"{_OPEN_XML}/package/2006/relationships"}, links)


def _build_table(languages: LanguagePair, rows: Iterable[HandoffRow], comments: list[str]) -> str:
    borders = "".join(
        f'<w:{side} w:val="single" w:sz="4" w:space="0" w:color="BBBBBB"/>'
        for side in ("top", "left", "bottom", "right", "insideH", "insideV")
    )
    margins = '<w:left w:w="100" w:type="dxa"/><w:right w:w="100" w:type="dxa"/>'
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in _WIDTHS)
    titles = (TITLES[0], f"{TITLES[1]} ({languages.source})", f"{TITLES[2]} ({languages.target})")
    header = _build_cells([_build_text_line(title, "Label") for title in titles], "DDE4EE")
    lines = "".join([_build_row(row, comments) for row in rows])
    return (
        f'<w:tbl><w:tblPr><w:tblW w:w="{sum(_WIDTHS)}" w:type="dxa"/><w:tblBorders>{borders}'
        f'</w:tblBorders><w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar>'
        f"</w:tblPr><w:tblGrid>{grid}</w:tblGrid>"
        f"<w:tr><w:trPr><w:tblHeader/></w:trPr>{header}</w:tr>{lines}</w:tbl>"
    )


def _build_row(row: HandoffRow, comments: list[str]) -> str:
    state = "locked" if row.locked else _format_status(row)
    number = _build_text_line(f"{row.number}\n{state}" if state else str(row.number), "Label")
    source, target = row.languages.source, row.languages.target
    runs = _build_runs(row.target, row, target)
    for note in row.comments:
        id_attr = f'w:id="{len(comments)}"'
        comments.append(_build_comment(id_attr, note))
        runs = (
            f"<w:commentRangeStart {id_attr}/>{runs}<w:commentRangeEnd {id_attr}/>"
            f"<w:r><w:commentReference {id_attr}/></w:r>"
        )
    paragraphs = [_build_paragraph(_build_runs(row.source, row, source), source), _build_paragraph(runs, target)]
    return f"<w:tr>{_build_cells([number, *paragraphs], 'E8E8E8' if row.locked else '')}</w:tr>"


def _format_status(row: HandoffRow) -> str:
    if row.status is Status.DRAFT and row.provenance.origin is Origin.MT:
        return "MT draft"
    unlabelled = (None, Status.UNTRANSLATED, Status.TRANSLATED)
    return "" if row.status in unlabelled else str(row.status)


def _build_comment(id_attr: str, note: Note) -> str:
    author = quote_attribute(sanitise_xml_text(note.author))
    date = "" if note.time is None else f' w:date="{format_utc_time(note.time)}"'
    return f"<w:comment {id_attr} w:author={author}{date}>{_build_text_line(note.text)}</w:comment>"


def _build_cells(paragraphs: Iterable[str], fill: str) -> str:
    shade = fill and f'<w:tcPr><w:shd w:val="clear" w:color="auto" w:fill="{fill}"/></w:tcPr>'
    return "".join([f"<w:tc>{shade}{paragraph}</w:tc>" for paragraph in paragraphs])


def _build_text_line(text: str, style: str = "") -> str:
    properties = style and f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>'
    return f"<w:p>{properties}{_build_run(sanitise_xml_text(text), '')}</w:p>"


def _build_paragraph(runs: str, language: str) -> str:
    # What is typed into an empty cell takes the language and direction of its paragraph mark.
    bidi, direction = ("<w:bidi/>", "<w:rtl/>") if is_right_to_left(language) else ("", "")
    mark = f"<w:rPr>{direction}{_build_lang_element(language)}</w:rPr>"
    return f"<w:p><w:pPr>{bidi}{mark}</w:pPr>{runs}</w:p>"


def _build_runs(text: TaggedText, row: HandoffRow, language: str) -> str:
    direction = "<w:rtl/>" if is_right_to_left(language) else ""
    proofing = _build_lang_element(language)
    notation = None
    runs = []
    for part in text.parts:
        if not isinstance(part, str):
            notation = notation or choose_notation(row, language)
            tag = notation.serialise_code(part)
            runs.append(_build_run(tag, f'<w:rStyle w:val="Tag"/>{direction}'))
            continue
        for index, chunk in enumerate(LEFT_TO_RIGHT.split(part) if direction else [part]):
            if chunk:
                runs.append(_build_run(chunk, proofing if index % 2 else direction + proofing))
    return "".join(runs)


def _build_lang_element(tag: str) -> str:
    is_east_asian = get_primary_language(tag) in ("ja", "ko", "yue", "zh")
    script = "bidi" if is_right_to_left(tag) else "eastAsia" if is_east_asian else "val"
    return tag and f"<w:lang w:{script}={quote_attribute(tag)}/>"


def _build_run(text: str, properties: str) -> str:
    content = escape_text(text).translate(_BREAKS)
    return f"<w:r>{properties and f'<w:rPr>{properties}</w:rPr>'}{_TEXT}{content}</w:t></w:r>"
