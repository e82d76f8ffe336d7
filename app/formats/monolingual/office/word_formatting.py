"""Word run properties: reading the visible ones and adapting them to a target language."""

from collections.abc import Iterable
from copy import copy, deepcopy

import regex
from lxml import etree

from app.formats.monolingual.inline_content import PLAIN, CharacterFormat
from app.formats.monolingual.office.parts import XML_SPACE, build_signature, get_namespace, set_children
from app.formats.monolingual.office.scripts import EAST_ASIAN_CHARACTER, ScriptClass, get_script_class
from tm.exchange.xml import Element, get_local_name
from tm.text.languages import LanguagePair

# Element order required by the schema (ECMA-376: CT_RPr, and CT_PPr after `bidi`).
_RUN_ORDER = """rStyle rFonts b bCs i iCs caps smallCaps strike dstrike outline shadow emboss
    imprint noProof snapToGrid vanish webHidden color spacing w kern position sz szCs highlight u
    effect bdr shd fitText vertAlign rtl cs em lang eastAsianLayout specVanish
    oMath""".split()  # noqa: SIM905
_AFTER_BIDI = """adjustRightInd snapToGrid spacing ind contextualSpacing mirrorIndents
    suppressOverlap jc textDirection textAlignment textboxTightWrap outlineLvl divId cnfStyle rPr
    sectPr pPrChange""".split()  # noqa: SIM905

_TRAIT_NAMES = {
    "b": "bold", "i": "italic", "u": "underline", "dstrike": "strike", "vertAlign": "position",
    "shd": "highlight", "caps": "capitals", "smallCaps": "capitals", "rStyle": "style",
    "rFonts": "font", "sz": "size", "color": "colour", "vanish": "hidden", "bdr": "border",
}  # fmt: skip
_IGNORED_PROPERTIES = frozenset(
    {"bCs", "iCs", "szCs", "lang", "noProof", "webHidden", "snapToGrid", "kern", "rtl", "cs", "rPrChange", ""}
)
_OFF_VALUES = frozenset({"0", "false", "off", "none", "baseline", "auto"})
# Right-to-left and Indic text takes its weight, slant and size from a second set of properties.
_COMPLEX_SCRIPT_PROPERTIES = {"b": "bCs", "i": "iCs", "sz": "szCs"}
# A hint selects the font of characters that several scripts share, such as quotation marks.
_FONT_HINTS = {ScriptClass.EAST_ASIAN: "eastAsia", ScriptClass.COMPLEX: "cs"}
_LANGUAGE_ATTRIBUTES = {ScriptClass.WESTERN: "val", ScriptClass.EAST_ASIAN: "eastAsia", ScriptClass.COMPLEX: "bidi"}
_RUN_INDEXES = {name: index for index, name in enumerate(_RUN_ORDER)}
_COMPLEX = regex.compile("[\u0590-\u109f\u1780-\u17ff]")
# PDF converters add character spacing of a few twentieths of a point, which is invisible.
_NEGLIGIBLE_SPACING = range(-6, 7)


class RunFormatter:
    """Parses and builds the run properties of one part."""

    def __init__(self, root: Element, styles: Element | None) -> None:
        self._root = root
        self._w = w = get_namespace(root)
        text = "".join([element.text or "" for element in root.iter(w + "t")])
        self._unused_fonts = ["hint"]
        text = "".join(set(text))
        if not EAST_ASIAN_CHARACTER.search(text):
            self._unused_fonts += ["eastAsia", "eastAsiaTheme"]
        if not _COMPLEX.search(text):
            self._unused_fonts += ["cs", "cstheme"]
        self._styles = root.makeelement(w + "styles") if styles is None else styles
        self._style_cache: dict[str, dict[str, str]] = {}
        self._run_templates: dict[tuple[Element | None, str, bool, bool], Element] = {}
        self._styles_by_id = {style.get(w + "styleId"): style for style in self._styles.iterfind(w + "style")}
        self._has_hidden_styles = next(self._styles.iter(w + "vanish"), None) is not None

    def parse_format(self, properties: Element | None, style: str | None) -> CharacterFormat:
        """Parse `properties`. `style` is the paragraph style id, or None in a table, whose style
        may set any property.
        """
        if properties is None:
            return PLAIN
        return CharacterFormat(self._compute_traits(properties, style), properties)

    def get_style_id(self, paragraph: Element) -> str:
        for properties in paragraph.iterchildren(self._w + "pPr"):
            for style in properties.iterchildren(self._w + "pStyle"):
                return style.get(self._w + "val", "")
        return ""

    def is_hidden(self, properties: Element | None, style: str) -> bool:
        """Return True if a run with `properties` is hidden in a paragraph with the style id `style`."""
        w, character_style = self._w, None
        for child in () if properties is None else properties.iterchildren(w + "vanish", w + "rStyle"):
            if child.tag == w + "vanish":
                return child.get(w + "val") not in _OFF_VALUES
            character_style = child.get(w + "val")
        if not self._has_hidden_styles:
            return False
        is_toggled = character_style in self._styles_by_id and self._resolve_style(character_style or "").get("vanish")
        # In a character style, the property toggles that of the paragraph style (ECMA-376, 17.7.3).
        return bool(self._resolve_style(style).get("vanish")) != bool(is_toggled)

    def build_run(self, character_format: CharacterFormat, language: str, right_to_left: bool, text: str) -> Element:
        """Return a new run with the properties for `text`, a translation into `language`, and an empty text element."""
        is_east_asian = not text.isascii() and bool(EAST_ASIAN_CHARACTER.search(text))
        key = (character_format.native, language, right_to_left, is_east_asian)
        if (run := self._run_templates.get(key)) is None:
            run = self._run_templates[key] = self._root.makeelement(self._w + "r")
            run.append(self._adapt_properties(*key))
            etree.SubElement(run, self._w + "t", {XML_SPACE: "preserve"})
        return copy(run)  # lxml copies the subtree too; `deepcopy` only adds overhead.

    def set_direction(self, paragraph: Element, right_to_left: bool) -> None:
        """Set the paragraph's direction, which also mirrors its alignment and indents."""
        w = self._w
        properties = paragraph.find(w + "pPr")
        if properties is None:
            paragraph.insert(0, properties := paragraph.makeelement(w + "pPr"))
        etree.strip_elements(properties, w + "bidi")
        later_indexes = (i for i, child in enumerate(properties) if get_local_name(child) in _AFTER_BIDI)
        bidi = properties.makeelement(w + "bidi", {} if right_to_left else {w + "val": "0"})
        properties.insert(next(later_indexes, len(properties)), bidi)

    def _compute_traits(self, properties: Element, style: str | None) -> frozenset[tuple[str, str]]:
        values = self._read_values(properties)
        if style is not None and "rStyle" not in values:
            style_values = self._resolve_style(style)
            values = {name: v for name, v in values.items() if v != style_values.get(name, "")}
        return frozenset(
            (_TRAIT_NAMES.get(name, name) if value else f"no {_TRAIT_NAMES.get(name, name)}", value)
            for name, value in values.items()
        )

    def _read_values(self, properties: Element) -> dict[str, str]:
        """Return the value of each visible property, or an empty string if it is disabled."""
        values = {}
        for child in properties:
            name, value = get_local_name(child), child.get(self._w + "val", "")
            if name == "spacing" and value.lstrip("-").isdecimal() and int(value) in _NEGLIGIBLE_SPACING:
                value = "0"
            if value in _OFF_VALUES or (name == "shd" and child.get(self._w + "fill") == "auto"):
                values[name] = ""
            elif value in ("1", "true", "on") or not (len(child) or child.attrib):
                values[name] = name
            elif (signature := build_signature(child, self._unused_fonts)) != "rFonts[][]":
                values[name] = signature
        for name, complex_name in _COMPLEX_SCRIPT_PROPERTIES.items():
            if complex_name in values and (values.get("rtl") or values.get("cs")):
                values[name] = values[complex_name].replace(complex_name, name)
        return {name: value for name, value in values.items() if name not in _IGNORED_PROPERTIES}

    def _resolve_style(self, style: str) -> dict[str, str]:
        if style not in self._style_cache:
            w = self._w
            styles = self._styles_by_id
            default_style = self._styles.find(f"{w}style[@{w}type='paragraph'][@{w}default='1']")
            chain: list[Element] = []
            element = styles.get(style, default_style)
            while element is not None and element not in chain:
                chain.append(element)
                base = element.find(w + "basedOn")
                element = None if base is None else styles.get(base.get(w + "val"))
            chain += self._styles.iterfind(f"{w}docDefaults/{w}rPrDefault")
            self._style_cache[style] = {
                name: value
                for element in reversed(chain)
                for properties in element.iterfind(w + "rPr")
                for name, value in self._read_values(properties).items()
            }
        return self._style_cache[style]

    def _adapt_properties(
        self, original: Element | None, language: str, right_to_left: bool, is_east_asian: bool
    ) -> Element:
        w, script_class = self._w, get_script_class(language)
        properties = self._styles.makeelement(w + "rPr") if original is None else deepcopy(original)
        children = {get_local_name(child): child for child in properties}
        was_complex = any(n in children and children[n].get(w + "val") not in _OFF_VALUES for n in ("rtl", "cs"))
        for name in ("rPrChange", "rtl", "cs"):
            children.pop(name, None)
        if was_complex or script_class is ScriptClass.COMPLEX:
            _copy_script_properties(children, was_complex)
        if is_east_asian and script_class is ScriptClass.EAST_ASIAN:
            children.setdefault("rFonts", properties.makeelement(w + "rFonts")).set(w + "hint", "eastAsia")
        elif "rFonts" in children and _remove_stale_hint(children["rFonts"], script_class):
            children = {name: child for name, child in children.items() if name != "rFonts" or child.attrib}
        if right_to_left:
            children["rtl"] = properties.makeelement(w + "rtl")
        if language:
            lang_element = children.setdefault("lang", properties.makeelement(w + "lang"))
            lang_element.set(w + _LANGUAGE_ATTRIBUTES[script_class], language)
        set_children(properties, _sort_properties(children.values()))
        return properties


def adapt_styles(styles: Element, languages: LanguagePair) -> bool:
    """Give the target script the weight, slant and size of the source script. Return True if `styles` changes."""
    source_class, target_class = get_script_class(languages.source), get_script_class(languages.target)
    if source_class is target_class:
        return False
    w, original = get_namespace(styles), etree.tostring(styles)
    for fonts in styles.iter(w + "rFonts"):
        _remove_stale_hint(fonts, target_class)
    for properties in list(styles.iter(w + "rPr")) if ScriptClass.COMPLEX in (source_class, target_class) else ():
        children = {get_local_name(child): child for child in properties}
        _copy_script_properties(children, source_class is ScriptClass.COMPLEX)
        set_children(properties, _sort_properties(children.values()))
    return etree.tostring(styles) != original


def _copy_script_properties(children: dict[str, Element], from_complex: bool) -> None:
    """Copy the weight, slant and size in `children` to the complex-script properties, or from them."""
    for name, complex_name in _COMPLEX_SCRIPT_PROPERTIES.items():
        active_name, other_name = (complex_name, name) if from_complex else (name, complex_name)
        if (active := children.get(active_name)) is not None:
            children[other_name] = active.makeelement(get_namespace(active) + other_name, dict(active.attrib))
        elif not from_complex:
            children.pop(other_name, None)


def _remove_stale_hint(fonts: Element, script_class: ScriptClass) -> bool:
    """Remove a hint for another class than `script_class`. Return True if `fonts` had one."""
    attribute = get_namespace(fonts) + "hint"
    is_stale = fonts.get(attribute) not in (None, "default", _FONT_HINTS.get(script_class))
    if is_stale:
        del fonts.attrib[attribute]
    return is_stale


def _sort_properties(children: Iterable[Element]) -> list[Element]:
    return sorted(children, key=lambda child: _RUN_INDEXES.get(get_local_name(child), len(_RUN_INDEXES)))
