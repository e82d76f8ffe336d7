"""The places outside cells where a workbook repeats a sheet name, a column name or a cell's text."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from html import escape

from app.formats.base import UnwritableTargetError
from app.formats.monolingual.office.formula_syntax import rename_sheets
from app.formats.monolingual.office.parts import OfficePackage
from app.formats.monolingual.office.xlsx_texts import TextIndex
from tm.decoding import unescape_html
from tm.exchange.xml import Element, get_local_name

MAX_SHEET_NAME_LENGTH = 31
_FORMULA_TAGS = [
    f"{{*}}{name}"
    for name in (
        "f",
        "formula",
        "formula1",
        "formula2",
        "calculatedColumnFormula",
        "definedName",
        "totalsRowFormula",
        "sqref",
    )
]
_FORMULA_ATTRIBUTES = {
    "hyperlink": ("location",), "cfvo": ("val",), "sp": ("textlink",), "controlPr": ("linkedCell", "listFillRange"),
    "formControlPr": ("fmlaLink", "fmlaRange", "fmlaGroup", "fmlaTxbx"),
}  # fmt: skip
_REFERRING_PARTS = re.compile(r"(charts|drawings|ctrlProps|pivotCache)/(_rels/)?[^/]+\.(xml|rels)$", re.IGNORECASE)
_VML_FORMULA = re.compile(rb"(<\w+:Fmla(?:Link|Range|Group|Txbx)>)([^<]+)")
# A table's column in a formula: Prices[Net], Prices[[#This Row],[Net]], or [Net] inside Prices.
_REFERENCE = re.compile(r'"[^"]*"|([\w.\\]*)(\[(?:\'.|[^\[\]\']|\[(?:\'.|[^\[\]\'])*\])*\])')
_COLUMN = re.compile(r"\[((?:'.|[^\[\]'])*)\]")
_PIVOT_LABELS = {
    "cacheField": ("name",), "s": ("v",), "dataField": ("name",), "pivotField": ("name",), "item": ("n",),
    "pivotTableDefinition": ("dataCaption", "grandTotalCaption", "rowHeaderCaption", "colHeaderCaption"),
}  # fmt: skip


def check_sheet_name(name: str) -> None:
    if len(name.encode("utf-16-le")) > 2 * MAX_SHEET_NAME_LENGTH:
        raise UnwritableTargetError(f"a sheet name holds at most {MAX_SHEET_NAME_LENGTH} characters")
    if match := re.search(r"[\[\]:*?/\\\t\n]", name):
        raise UnwritableTargetError(f"a sheet name cannot contain {match[0]!r}")
    if name.startswith("'") or name.endswith("'"):
        raise UnwritableTargetError("a sheet name cannot start or end with an apostrophe")
    if name.casefold() == "history":
        raise UnwritableTargetError("Excel reserves the sheet name “History”")


def update_sheet_references(parts: OfficePackage, formula_parts: Iterable[str], new_names: Mapping[str, str]) -> None:
    """Apply `new_names`, as for `rename_sheets`, to `formula_parts`, charts, controls, links and pivot caches."""
    for name in (*formula_parts, *filter(_REFERRING_PARTS.search, parts.names)):
        if _rename_in_tree(parts.get_root(name), new_names):
            parts.mark_modified(name)
    for name in parts.names:
        if name.lower().endswith(".vml"):  # Excel writes these as HTML, which is not always well-formed XML.
            parts.set_converter(name, partial(_rename_in_vml, new_names))
    for name in parts.find_related("", "extended-properties", "extendedProperties").values():
        for title in parts.get_root(name).iterfind("{*}TitlesOfParts/*/*"):
            text = title.text or ""
            title.text = new_names.get(text.casefold()) or rename_sheets(text, new_names)
            parts.mark_modified(name)


def _rename_in_tree(root: Element, new_names: Mapping[str, str]) -> bool:
    """Return True if a reference below `root` changes."""
    is_changed = False
    for element in root.iter(*_FORMULA_TAGS):
        if element.text and (text := rename_sheets(element.text, new_names)) != element.text:
            element.text, is_changed = text, True
    for element in root.iter(
        *[f"{{*}}{n}" for n in (*_FORMULA_ATTRIBUTES, "worksheetSource", "rangeSet", "dataRef", "Relationship")]
    ):
        values = {
            name: rename_sheets(element.get(name, ""), new_names)
            for name in _FORMULA_ATTRIBUTES.get(get_local_name(element), ())
        }
        if any(name.endswith("}id") for name in element.attrib) and get_local_name(element) != "controlPr":
            continue  # It refers to another file.
        if sheet := element.get("sheet"):
            values["sheet"] = new_names.get(sheet.casefold(), sheet)
        if (target := element.get("Target", "")).startswith("#"):
            values["Target"] = "#" + rename_sheets(target[1:], new_names)
        changes = {name: value for name, value in values.items() if value != element.get(name, "")}
        element.attrib.update(changes)
        is_changed = is_changed or bool(changes)
    for element in root.iterfind("{*}pivotSource/{*}name"):
        file_name, bracket, reference = (element.text or "").rpartition("]")
        sheet, mark, table = reference.rpartition("!")
        element.text, is_changed = file_name + bracket + new_names.get(sheet.casefold(), sheet) + mark + table, True
    return is_changed


def _rename_in_vml(new_names: Mapping[str, str], data: bytes) -> bytes:
    def rename_formula(match: re.Match[bytes]) -> bytes:
        formula = rename_sheets(unescape_html(match[2].decode(errors="surrogateescape")), new_names)
        return match[1] + escape(formula, quote=False).encode(errors="surrogateescape")

    return _VML_FORMULA.sub(rename_formula, data)


def rename_table_columns(root: Element, renames: Mapping[str, Mapping[str, str]]) -> bool:
    """Apply `renames`, by case-folded table and column name, to the formulas in `root`. Return True if any changes."""

    def rewrite_reference(match: re.Match[str]) -> str:
        if match[0].startswith('"') and match.string.endswith("INDIRECT(", 0, match.start()):
            return f'"{_REFERENCE.sub(rewrite_reference, match[0][1:-1])}"'
        new_names = renames.get((match[1] or root.get("displayName", "")).casefold())
        if not match[2] or not new_names:
            return match[0]
        return match[1] + _COLUMN.sub(partial(_rewrite_column_reference, new_names), match[2])

    is_changed = False
    for formula in root.iter(*_FORMULA_TAGS):
        if (text := _REFERENCE.sub(rewrite_reference, formula.text or "")) != (formula.text or ""):
            formula.text, is_changed = text, True
    return is_changed


def _rewrite_column_reference(new_names: Mapping[str, str], match: re.Match[str]) -> str:
    name = new_names.get(re.sub("'(.)", r"\1", match[1]).casefold())
    return match[0] if name is None else "[" + re.sub(r"[\[\]#'@]", r"'\g<0>", name) + "]"


def update_text_copies(parts: OfficePackage, names: Iterable[str], index: TextIndex) -> bool:
    """Translate the copies of cell text in the filters, totals rows, charts and pivot tables of parts `names`.

    Return False if a pivot table keeps a label in the source language.
    """
    are_pivots_translated = True
    for name in names:
        root = parts.get_root(name)
        labels: dict[str, tuple[str, ...]] = {
            "filter": ("val",),
            "customFilter": ("val",),
            "tableColumn": ("totalsRowLabel",),
        }
        # A calculated field refers to other fields by name, and an external source is not translated.
        is_sheet_cache = (
            root.find("*/{*}worksheetSource") is not None and root.find("*/{*}cacheField[@formula]") is None
        )
        if is_sheet_cache or get_local_name(root) == "pivotTableDefinition":
            labels |= _PIVOT_LABELS
        elif get_local_name(root) == "pivotCacheDefinition":
            are_pivots_translated = False
        groups: dict[tuple[Element | None, str], list[Element]] = {}
        for element in root.iter(*[f"{{*}}{tag}" for tag in labels]):
            for attribute in filter(element.get, labels[get_local_name(element)]):
                groups.setdefault((element.getparent(), attribute), []).append(element)
        for (_, attribute), elements in groups.items():
            sources = [element.get(attribute, "") for element in elements]
            targets = list(map(index.get_target, sources))
            # Excel reports a pivot cache with duplicate items as corrupt.
            if targets != sources and len({t.casefold() for t in targets}) == len({s.casefold() for s in sources}):
                for element, target in zip(elements, targets, strict=True):
                    element.set(attribute, target)
                parts.mark_modified(name)
            elif targets != sources and get_local_name(root).startswith("pivot"):
                are_pivots_translated = False
        for cache in root.iter("{*}strCache", "{*}multiLvlStrCache"):
            for value in cache.iter("{*}v"):
                if value.text and (target := index.get_target(value.text)) != value.text:
                    value.text = target
                    parts.mark_modified(name)
    return are_pivots_translated
