import itertools
from types import SimpleNamespace

import pytest
from lxml import etree

from app.formats.monolingual.its import xpath
from tests.app.formats.monolingual.test_xml import build_rules
from tests.app.formats.round_trip import RoundTrip
from tm.errors import InputError

NAMESPACES = {"n": "urn:n"}
ROOT = etree.fromstring(
    """<r xmlns:n="urn:n"><!--one--><div id="a" k="x]//y"><and>1</and><or>2</or><b-c.d n:k="1">3</b-c.d></div>
    <!--two--><div ref="a"><n:p>4<?note x?></n:p><text>5</text><div><नाम>6</नाम></div></div></r>""".encode()
)


@pytest.mark.parametrize(
    "path",
    [
        "//div[@k='x]//y']/and | //or",
        "//div//*[2] | //div//*[last()]",
        "//*[count(../*) - 1]",
        "//*[count(../*)>=3 and ../or!=1 or . div 2<=../text]",
        "//div[@ref=//div/@id]/ancestor-or-self::*",
        "//or/preceding-sibling::*[1] | //div/preceding::comment()[last()]",
        "(//div//text())[2]/..",
        "//div/child::n:* | //div//@n:k | //div/attribute::*",
        "//n:p//processing-instruction('note')/../following :: node()",
        "//*[string(../@id)][../* * 2 = 2.0]",
        "//div//.//नाम | //*[../b-c.d = $value]",
        "string(//text/../../div[1]//b-c.d)",
        "count(//*[(../and or ../text) and (.)]) mod .5e1",
    ],
)
def test_timeout_checks_do_not_change_the_result(path):
    expected = ROOT.xpath(path, namespaces=NAMESPACES, value="3")
    assert expected not in ([], "")
    assert xpath.XPathEvaluator().evaluate(path, ROOT, NAMESPACES, {"value": "3"}) == expected


@pytest.mark.parametrize(
    "rule",
    [
        '<its:translateRule selector="//*[count(//*[count(//*[count(//*[count(//x)])])])]" translate="no"/>',
        '<its:translateRule selector="//*/following::*/preceding::*" translate="no"/>',
        '<its:idValueRule selector="//b" idValue="count(//*)"/>',
    ],
)
def test_rules_that_exceed_the_timeout_are_rejected(monkeypatch, rule):
    clock = itertools.count()  # Each check takes a second.
    monkeypatch.setattr(xpath, "time", SimpleNamespace(thread_time=lambda: next(clock)))
    with pytest.raises(InputError, match="take more than 15 s; simplify the XPath of the rule for “//"):
        RoundTrip("a.xml", f"<a>{'<b>Text</b>' * 500}</a>", its_rules=(build_rules(rule),))
