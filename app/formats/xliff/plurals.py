"""Plural forms in XLIFF: gettext groups, Xcode's unit ids, the plural module of XLIFF 2.2 and Caesura's contexts."""

import re

from app.formats.patch import escape_text, format_element
from app.formats.plural_forms import DEFAULT_GETTEXT_RULE, build_category_form, find_gettext_rule
from app.formats.xliff.units import Unit
from app.formats.xliff.values import get_element_text, sanitise_xml_text
from tm.exchange.xml import Element
from tm.records.segment import PluralForm
from tm.text.plural_rules import CATEGORIES

_PGS = "{urn:oasis:names:tc:xliff:pgs:1.0}"
_SWITCH = f"{_PGS}switch"
_CATEGORY = "|".join(CATEGORIES)
# From a .stringsdict file, or from a string catalog.
_XCODE_ID = re.compile(rf"/({_CATEGORY}):dict/:string$|[|.]plural\.({_CATEGORY})$")
_XCODE_ENDINGS = (":string", *CATEGORIES)
_CONTEXT_TYPES = ("x-plural-form", "x-plural-implies-count", "x-singular-source", "x-plural-source")


def serialise_form(form: PluralForm) -> str:
    """Return `form` as a context group of XLIFF 1.2."""
    values = form.name, "yes" if form.implies_count else "", form.singular, form.plural
    contexts = [
        format_element("context", {"context-type": context_type}, escape_text(sanitise_xml_text(value)))
        for context_type, value in zip(_CONTEXT_TYPES, values, strict=True)
        if value
    ]
    return format_element("context-group", {"purpose": "match"}, "".join(contexts))


class XliffPlurals:
    """Finds the plural form of each segment of one document."""

    def __init__(self) -> None:
        self._parent: Element | None = None  # Of the previous unit.
        self._is_gettext = False
        self._group: Element | None = None
        self._indexes: dict[Element, int] = {}  # Of the units in `_group`.
        self._sources = ("", "")

    def find_form(
        self, unit: Unit, parent: Element | None, segment: Element | None, language: str
    ) -> PluralForm | None:
        """Return the form of `unit`, or of its XLIFF 2 `segment`, in the target `language`."""
        element = unit.element
        if parent is not self._parent:
            self._parent, self._is_gettext = parent, parent is not None and parent.get("restype") == "x-gettext-plurals"
        if self._is_gettext and parent is not None:
            return self._find_gettext_form(element, parent, language)
        if segment is not None and (switch := element.get(_SWITCH)):
            return _build_switch_form(switch, segment.get(f"{_PGS}case", ""), language)
        if (unit_id := element.get("id", "")).endswith(_XCODE_ENDINGS) and (match := _XCODE_ID.search(unit_id)):
            return build_category_form(match[1] or match[2], language)
        for name in unit.children:
            if name.endswith("context-group"):
                return _read_context_form(element)
        return None

    def _find_gettext_form(self, unit: Element, group: Element, language: str) -> PluralForm:
        if group is not self._group:
            units = list(group.iterchildren(str(unit.tag)))
            self._group, self._indexes = group, {element: index for index, element in enumerate(units)}
            self._sources = _read_source(units[0]), _read_source(units[-1])
        rule = find_gettext_rule(language) or DEFAULT_GETTEXT_RULE
        return rule.build_form(self._indexes[unit], language, *self._sources)


def _read_context_form(unit: Element) -> PluralForm | None:
    for group in unit.iterchildren("{*}context-group"):
        values = {context.get("context-type"): context.text or "" for context in group.iterchildren("{*}context")}
        name, implies_count, singular, plural = (values.get(context_type, "") for context_type in _CONTEXT_TYPES)
        if name:
            return PluralForm(name, implies_count == "yes", singular, plural)
    return None


def _read_source(unit: Element) -> str:
    source = unit.find("{*}source")
    return "" if source is None else get_element_text(source)


def _build_switch_form(switch: str, cases: str, language: str) -> PluralForm | None:
    """Return the form for the space-separated `cases`, one for each selector in `switch`."""
    pairs = [(selector.partition(":")[0], case) for selector, case in zip(switch.split(), cases.split(), strict=False)]
    forms = [
        build_category_form(case, language, is_ordinal=kind == "ordinal")
        if kind != "gender" and case in CATEGORIES
        else PluralForm(case, case.isdecimal())
        for kind, case in pairs
    ]
    return PluralForm(" ".join(f.name for f in forms), any(f.implies_count for f in forms)) if forms else None
