"""The ITS 2.0 data categories that decide what is translated, from global rules and local attributes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from lxml import etree

from app.formats.monolingual.its.xpath import TIMEOUT_SECONDS, XPathEvaluator
from tm.errors import InputError
from tm.exchange.xml import Element, get_local_name, parse_xml

ITS_NAMESPACE = "http://www.w3.org/2005/11/its"
ITS = f"{{{ITS_NAMESPACE}}}"
XLINK_HREF = "{http://www.w3.org/1999/xlink}href"
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"

type Target = Element | tuple[Element, str]  # An element, or an attribute by its lxml name.


@dataclass(slots=True)
class Categories:
    """The values that are set on single nodes. Readers apply inheritance and defaults."""

    translate: dict[Target, bool] = field(default_factory=dict)
    within_text: dict[Target, str] = field(default_factory=dict)  # yes, no or nested.
    preserves_space: dict[Target, bool] = field(default_factory=dict)
    is_in_locale: dict[Target, bool] = field(default_factory=dict)
    notes: dict[Target, str] = field(default_factory=dict)
    identifiers: dict[Target, str] = field(default_factory=dict)
    selects_by_language: bool = False  # A rule would select other nodes if `xml:lang` changed.


def parse_rules(data: bytes) -> Element:
    """Return the `its:rules` element of a rule file, which may be wrapped in another element."""
    rules = next(parse_xml(data).iter(f"{ITS}rules"), None)
    if rules is None:
        raise InputError(f"it has no `rules` element in the ITS namespace, {ITS_NAMESPACE}")
    return rules


def format_rules(rules: Element) -> str:
    return etree.tostring(rules, encoding="unicode", with_tail=False)


def apply_rules(categories: Categories, root: Element, rule_sets: Iterable[Element], language: str) -> None:
    """Apply `rule_sets`, the rules in `root`, then its local attributes. Later values override earlier ones."""
    evaluator = XPathEvaluator()
    for rules in (*rule_sets, *root.iter(f"{ITS}rules")):
        if (query_language := rules.get("queryLanguage", "xpath")) != "xpath":
            raise InputError(f"its ITS rules use the query language “{query_language}”; only XPath 1.0 is supported")
        variables = {parameter.get("name", ""): parameter.text or "" for parameter in rules.iterfind(f"{ITS}param")}
        for rule in rules.iterfind(f"{ITS}*"):
            try:
                _apply_rule(categories, rule, _Selector(evaluator, root, rule, variables), language)
            except TimeoutError as error:
                cause = f"its ITS rules take more than {TIMEOUT_SECONDS:g} s; simplify the XPath of the rule for"
                raise InputError(f"{cause} “{rule.get('selector', '')}”") from error
            except etree.XPathError as error:
                cause = f"the ITS rule for “{rule.get('selector', '')}” is not valid XPath 1.0 ({error})"
                raise InputError(cause) from error
    for element in root.iter(etree.Element):
        _apply_local_attributes(categories, element, language)


class _Selector:
    """Evaluates the XPath attributes of one global rule."""

    def __init__(self, evaluator: XPathEvaluator, root: Element, rule: Element, variables: dict[str, Any]) -> None:
        self._evaluator, self._root, self._rule, self._variables = evaluator, root, rule, variables
        self._namespaces = {prefix: uri for prefix, uri in rule.nsmap.items() if prefix}

    def _evaluate_xpath(self, path: str, context: Element) -> Any:
        return self._evaluator.evaluate(path, context, self._namespaces, self._variables)

    def iter_targets(self) -> Iterator[Target]:
        nodes = self._evaluate_xpath(self._rule.get("selector", ""), self._root)
        for node in nodes if isinstance(nodes, list) else ():
            if etree.iselement(node):
                yield node
            elif getattr(node, "is_attribute", False):
                yield node.getparent(), node.attrname

    def read_pointers(self, attribute: str) -> dict[Target, str]:
        """Evaluate the relative path in `attribute` at each target."""
        path = self._rule.get(attribute, "")
        values: dict[Target, str] = {}
        for target in self.iter_targets():
            if isinstance(target, tuple):  # lxml cannot make an attribute the context node.
                step = f"@*[local-name()='{target[1].rpartition('}')[2]}']/" if path.startswith(".") else ""
                values[target] = str(self._evaluate_xpath(f"string({step}{path})", target[0]))
            else:
                values[target] = str(self._evaluate_xpath(f"string({path})", target))
        return values


def _apply_rule(categories: Categories, rule: Element, selector: _Selector, language: str) -> None:
    categories.selects_by_language |= bool(re.search(r"xml:lang|\blang\(", rule.get("selector", "")))
    match get_local_name(rule):
        case "translateRule":
            categories.translate |= dict.fromkeys(
                selector.iter_targets(), _get_choice(rule, "translate", "yes", "no") == "yes"
            )
        case "withinTextRule":
            value = _get_choice(rule, "withinText", "yes", "no", "nested")
            categories.within_text |= dict.fromkeys(selector.iter_targets(), value)
        case "preserveSpaceRule":
            value = _get_choice(rule, "space", "default", "preserve")
            categories.preserves_space |= dict.fromkeys(selector.iter_targets(), value == "preserve")
        case "localeFilterRule":
            is_included = _matches_locale(rule.get("localeFilterList", "*"), rule.get("localeFilterType"), language)
            categories.is_in_locale |= dict.fromkeys(selector.iter_targets(), is_included)
        case "locNoteRule" if pointers := sorted({"locNotePointer", "locNoteRefPointer"} & set(rule.keys())):
            categories.notes |= selector.read_pointers(pointers[0])
        case "locNoteRule":
            note = rule.get("locNoteRef") or "".join(map(str, rule.itertext()))
            categories.notes |= dict.fromkeys(selector.iter_targets(), note)
        case "idValueRule":
            categories.identifiers |= selector.read_pointers("idValue")
        case "targetPointerRule" if any(True for _ in selector.iter_targets()):
            raise InputError("its ITS rules have a targetPointerRule, but Caesura can only replace the source text")


def _apply_local_attributes(categories: Categories, element: Element, language: str) -> None:
    prefix = ITS
    if element.tag == f"{ITS}span":
        prefix = ""
        categories.within_text.setdefault(element, "yes")
    elif element.tag == f"{ITS}rules":
        categories.is_in_locale |= dict.fromkeys(element.iter(etree.Element), False)
    if not element.attrib:
        return
    if element.get(f"{prefix}translate") is not None:
        categories.translate[element] = _get_choice(element, f"{prefix}translate", "yes", "no") == "yes"
    if element.get(f"{prefix}withinText") is not None:
        categories.within_text[element] = _get_choice(element, f"{prefix}withinText", "yes", "no", "nested")
    if space := element.get(_XML_SPACE):
        categories.preserves_space[element] = space == "preserve"
    if note := element.get(f"{prefix}locNote") or element.get(f"{prefix}locNoteRef"):
        categories.notes[element] = note
    if (ranges := element.get(f"{prefix}localeFilterList")) is not None:
        categories.is_in_locale[element] = _matches_locale(ranges, element.get(f"{prefix}localeFilterType"), language)


def _get_choice(element: Element, key: str, *choices: str) -> str:
    value = element.get(key, "").strip()
    if value not in choices:
        name = key.rpartition("}")[2]
        cause = f"the ITS attribute {name} of <{get_local_name(element)}> is “{value}”, not {' or '.join(choices)}"
        raise InputError(cause, element.sourceline)
    return value


def _matches_locale(ranges: str, filter_type: str | None, language: str) -> bool:
    """Apply the extended filtering of RFC 4647. An unknown `language` is included."""
    is_listed = False
    for language_range in re.findall(r"[^,\s]+", ranges.lower()):
        first, *others = language_range.split("-")
        subtags = iter(language.lower().split("-"))
        is_listed |= first in ("*", next(subtags)) and all(subtag in subtags for subtag in others if subtag != "*")
    return not language or is_listed != (filter_type == "exclude")
