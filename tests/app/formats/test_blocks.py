"""The blocks that the grid and the preview display."""

import pytest

from app.formats.formatting import describe_formatting
from app.formats.registry import detect_format
from tests.app.formats.monolingual import office_files as office
from tests.app.formats.test_structure import CASES
from tm.text.languages import LanguagePair

LANGUAGES = LanguagePair("en", "de")
ODT_STYLES = (
    '<style:style style:name="T1"><style:text-properties style:text-position="sub 58%"/></style:style>'
    '<style:style style:name="T2"><style:text-properties style:text-position="33% 58%"/></style:style>'
)
ODT_PICTURE = '<draw:frame svg:width="2in" svg:height="2.54cm"><draw:image xlink:href="Pictures/a.png"/></draw:frame>'


def list_blocks(name, data):
    return list(detect_format(name, data).iter_blocks(data, LANGUAGES))


@pytest.mark.parametrize("name", CASES)
def test_blocks_with_keys_are_the_passages_in_order(name):
    data = content.encode() if isinstance(content := CASES[name][0], str) else content
    expected_keys = [passage.key for passage in detect_format(name, data).read(data, LANGUAGES)]
    assert [block.key for block in list_blocks(name, data) if block.key] == expected_keys


def test_raised_and_lowered_text_are_distinguished():
    spans = "".join(f'a<text:span text:style-name="{name}">2</text:span>' for name in ("T1", "T2"))
    runs = "".join(f'<a:r><a:t>aa</a:t></a:r><a:r><a:rPr baseline="{n}"/><a:t>2</a:t></a:r>' for n in (-25000, 30000))
    files = {
        "a.odt": office.build_odt(f"<text:p>{spans}</text:p>", ODT_STYLES),
        "a.pptx": office.build_pptx(f"<a:p>{runs}</a:p>"),
    }
    for name, data in files.items():
        codes = list_blocks(name, data)[0].codes
        assert [describe_formatting(code.formatting) for code in codes.values()] == ["subscript", "superscript"]


def test_pictures_fixed_text_and_untagged_formatting_are_included():
    (block,) = list_blocks("a.odt", office.build_odt(f"<text:p>{ODT_PICTURE}</text:p>", **{"Pictures/a.png": b"x"}))
    assert [(p.source, p.is_embedded, p.width, p.height) for p in block.pictures] == [("Pictures/a.png", True, 192, 96)]
    bold, code, picture = list_blocks("a.md", b"**All bold**\n\n```\nx = 1\n```\n\n![Plan](../plan.png)\n")
    assert (describe_formatting(bold.formatting), code.text) == ("bold", "x = 1")
    assert [(p.source, p.is_embedded) for p in picture.pictures] == [("plan.png", False)]
