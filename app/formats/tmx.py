"""A TMX file as a document: one of its language pairs, opened for revision."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from app.formats.base import Format, Passage, TagError, Translation
from app.formats.patch import XmlPatch, escape_text, format_element, get_indentation, qualify_name
from app.formats.sniffing import sniff_xml_root
from tm.errors import InputError, LanguagesNeededError
from tm.exchange import xml
from tm.exchange.tmx_inline import read_segs, serialise_seg
from tm.exchange.tmx_metadata import MT_AUTHOR
from tm.exchange.xml import XML_LANG, Element, get_local_name
from tm.limits import check_segment_length
from tm.records.segment import NO_PROVENANCE, NO_REMARKS, Note, Origin, Provenance, Remarks, Status
from tm.text.languages import LanguageFit, LanguagePair, compare_languages, get_primary_language, normalise_tag
from tm.text.tagged import EMPTY, TaggedText


@dataclass(frozen=True, slots=True)
class _VariantPair:
    key: str
    unit: Element
    source: Element  # `source` and `target` are <tuv> elements.
    target: Element | None

    def read_texts(self) -> tuple[TaggedText, TaggedText]:
        segs = (None if tuv is None else tuv.find("{*}seg") for tuv in (self.source, self.target))
        source, target, *_ = *read_segs([seg for seg in segs if seg is not None]), EMPTY
        return source, target


def read_passages(data: bytes, languages: LanguagePair) -> Iterator[Passage]:
    root = _parse_tmx(data)
    file_languages = _select_languages(root, languages)
    for pair in _iter_pairs(root, file_languages):
        source, target = pair.read_texts()
        check_segment_length(max(len(source), len(target)), pair.unit.sourceline)
        notes = tuple(Note(note.text) for note in pair.unit.iter("{*}note") if note.text)
        yield Passage(
            pair.key,
            file_languages,
            source,
            target,
            # A pair is a draft until the reviser has confirmed it.
            Status.DRAFT if target else Status.UNTRANSLATED,
            provenance=Provenance(_get_origin(pair)) if target else NO_PROVENANCE,
            remarks=Remarks(notes) if notes else NO_REMARKS,
            line=pair.unit.sourceline,
        )


def write_translations(data: bytes, languages: LanguagePair, translations: Mapping[str, Translation]) -> bytes:
    if not translations:
        return data
    if partial_keys := [key for key, translation in translations.items() if translation.is_partial]:
        cause = "its unit is split and partly untranslated, which TMX cannot mark; translate or merge the parts"
        raise TagError.from_failures(dict.fromkeys(partial_keys, cause))
    root = _parse_tmx(data)
    file_languages, patch = _select_languages(root, languages), XmlPatch(data, root)
    for pair in _iter_pairs(root, file_languages):
        translation = translations.get(pair.key)
        if translation is None:
            continue
        notes = "".join(
            get_indentation(pair.source)
            + format_element(
                qualify_name(pair.unit, "note"), {}, escape_text(xml.FORBIDDEN_CHARACTERS.sub(" ", note.text))
            )
            for note in translation.comments
        )
        if notes:
            patch.prepend(pair.unit, notes)
        if translation.target == pair.read_texts()[1]:
            continue
        content = serialise_seg(translation.target)
        seg = format_element(qualify_name(pair.unit, "seg"), {}, content)
        if pair.target is None:
            name = "lang" if pair.source.get(XML_LANG) is None else "xml:lang"
            variant = format_element(qualify_name(pair.unit, "tuv"), {name: file_languages.target}, seg)
            patch.insert_after(pair.unit.findall("{*}tuv")[-1], variant)
        elif (old_seg := pair.target.find("{*}seg")) is None:
            patch.append(pair.target, seg)
        else:
            patch.set_content(old_seg, content)
    return patch.to_bytes()


def _parse_tmx(data: bytes) -> Element:
    root = xml.parse_xml(data)
    if get_local_name(root) != "tmx":
        cause = f"it is not TMX, since its root element is <{get_local_name(root)}>"
        raise InputError(cause, root.sourceline)
    return root


def _get_language(variant: Element) -> str:
    return normalise_tag(variant.get(XML_LANG) or variant.get("lang") or "")


def _select_languages(root: Element, requested: LanguagePair) -> LanguagePair:
    """Return the language pair to revise, using the file's language tags where possible."""
    counts = Counter(_get_language(variant) for variant in root.iter("{*}tuv"))
    available = [language for language in counts if language]
    if not available:
        return requested
    prefix = f"it holds {', '.join(available)}"
    if all(len(get_primary_language(language)) > 3 for language in available):
        requested = LanguagePair("", "")  # Names such as "English" match no tag.
    header = root.find("{*}header")
    header_source = "" if header is None else header.get("srclang", "")
    target = _find_best_language(available, requested.target)
    candidates = [language for language in available if language != target]
    source = (
        _find_best_language(available, requested.source)
        if requested.source
        else _find_best_language(candidates, header_source)
    )
    if not source:
        if requested.source or not candidates or len(available) > 2:
            raise LanguagesNeededError(f"{prefix}, so say which of them is the source")
        source = candidates[0]
    candidates = [language for language in available if language != source]
    if requested.target:
        # Another region's variant does not match; a new variant is added beside it.
        target = _find_best_language(candidates, requested.target, LanguageFit.GENERAL) or requested.target
    else:
        candidates = [tag for tag in candidates if compare_languages(tag, source) < LanguageFit.GENERAL] or candidates
        target = max(candidates, key=counts.__getitem__, default="")
        if not target or any(compare_languages(tag, target) < LanguageFit.GENERAL for tag in candidates):
            raise LanguagesNeededError(f"{prefix}, so say which language is the target")
    return LanguagePair(source, target)


def _find_best_language(
    languages: Sequence[str], requested: str, min_fit: LanguageFit = LanguageFit.OTHER_REGION
) -> str:
    matches = [language for language in languages if compare_languages(language, requested) >= min_fit]
    return max(matches, key=lambda language: compare_languages(language, requested), default="")


def _iter_pairs(root: Element, file_languages: LanguagePair) -> Iterator[_VariantPair]:
    for number, unit in enumerate(root.iter("{*}tu"), 1):
        variants: dict[str, Element] = {}
        for variant in unit.iterchildren("{*}tuv"):
            variants.setdefault(_get_language(variant), variant)
        sources = [language for language in variants if language != file_languages.target]
        source = variants.pop(_find_best_language(sources, file_languages.source, LanguageFit.GENERAL) or "?", None)
        if source is not None and source.find("{*}seg") is not None:
            target = variants.get(
                _find_best_language(list(variants), file_languages.target, LanguageFit.GENERAL) or "?"
            )
            yield _VariantPair(str(number), unit, source, target)


def _get_origin(pair: _VariantPair) -> Origin:
    creators = (tu.get("creationid") for tu in (pair.unit, pair.target) if tu is not None)
    return Origin.MT if MT_AUTHOR in creators else Origin.FILE


def _is_tmx(data: bytes) -> bool:
    root = sniff_xml_root(data)
    return root is not None and get_local_name(root) == "tmx"


TMX = Format("tmx", "TMX", (".tmx",), read_passages, write_translations, True, _is_tmx)
