"""Helpers that build and translate bilingual files. Targets use the `{1>…<1}` notation."""

import pytest

from app.formats.base import TagError, Translation
from app.formats.registry import detect_format
from tm.records.segment import Status
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

NO_LANGUAGES = LanguagePair("", "")
EN_DE = LanguagePair("en", "de")
SDL_NAMESPACE = "http://sdl.com/FileTypes/SdlXliff/1.0"


def build_xliff1(body, root="", file='target-language="de"', header="", prologue=""):
    return (
        f'<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2"{root}>{prologue}'
        f'<file original="a" datatype="plaintext" source-language="en" {file}>{header}'
        f"<body>{body}</body></file></xliff>"
    )


def build_unit(source, extra_xml="", attributes="", id="u"):
    return f'<trans-unit id="{id}"{attributes}><source>{source}</source>{extra_xml}</trans-unit>'


def build_mrk(mid, content=""):
    start = f'<mrk mtype="seg" mid="{mid}"'
    return f"{start}>{content}</mrk>" if content else f"{start}/>"


def build_xliff2(body, root=' trgLang="de"'):
    return (
        '<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" '
        f'xmlns:mtc="urn:oasis:names:tc:xliff:matches:2.0" srcLang="en"{root}>'
        f'<file id="f">{body}</file></xliff>'
    )


def build_segment(source, extra_xml="", attributes=""):
    return f"<segment{attributes}><source>{source}</source>{extra_xml}</segment>"


def build_xliff2_unit(*content, attributes=""):
    return f'<unit id="u"{attributes}>{"".join(content)}</unit>'


def build_sdlxliff(body, header="", info="", file='target-language="de"'):
    prologue = f'<doc-info xmlns="{SDL_NAMESPACE}">{info}</doc-info>' if info else ""
    return build_xliff1(body, f' xmlns:sdl="{SDL_NAMESPACE}" sdl:version="1.0"', file, header, prologue)


def build_trados_unit(source, target="", seg='<sdl:seg id="1"/>', mid="1"):
    definitions = f"<sdl:seg-defs>{seg}</sdl:seg-defs>" if seg else ""
    segmented_xml = f"<seg-source>{build_mrk(mid, source)}</seg-source><target>{build_mrk(mid, target)}</target>"
    return build_unit(source, segmented_xml + definitions)


def build_mqxliff(body):
    return build_xliff1(body, ' xmlns:mq="MQXliff"')


def build_mxliff(body, level=1):
    return build_xliff1(body, f' xmlns:m="http://www.memsource.com/mxlf/2.0" m:level="{level}"')


def build_txlf(body):
    return build_xliff1(body, ' xmlns:gs4tr="http://www.gs4tr.org/schema/xliff-ext"')


def build_tmx(*units, source="en"):
    """Return a TMX document. Each of `units` maps language tags to `seg` content."""
    body = "".join(
        "<tu>" + "".join(f'<tuv xml:lang="{tag}"><seg>{seg}</seg></tuv>' for tag, seg in unit.items()) + "</tu>"
        for unit in units
    )
    return f'<tmx version="1.4"><header srclang="{source}"/><body>{body}</body></tmx>'


def build_sdlproj(*targets):
    directions = "".join(
        f'<LanguageDirection SourceLanguageCode="en-US" TargetLanguageCode="{target}"/>' for target in targets
    )
    return (
        '<PackageProject Guid="1" PackageType="ProjectPackage">'
        f"<LanguageDirections>{directions}</LanguageDirections></PackageProject>"
    )


def to_bytes(data):
    return data.encode() if isinstance(data, str) else data


def read_passages(data, languages=NO_LANGUAGES):
    return list(detect_format("", to_bytes(data)).read(to_bytes(data), languages))


def read_sources(data, languages=NO_LANGUAGES):
    return [str(passage.source) for passage in read_passages(data, languages)]


def read_targets(data, languages=NO_LANGUAGES):
    return [str(passage.target) for passage in read_passages(data, languages)]


def write_translations(data, translations, languages=NO_LANGUAGES):
    result = detect_format("", to_bytes(data)).write(to_bytes(data), languages, translations)
    return result.decode() if isinstance(data, str) else result


def translate_file(data, *texts, status=Status.TRANSLATED, languages=NO_LANGUAGES, **details):
    """Return `data` with `texts` as the targets of its passages, in order. None skips one."""
    translations = {
        passage.key: Translation(
            TaggedText.parse(text).copy_codes_from(passage.source, passage.target),
            status,
            EN_DE,
            **{"locked": passage.locked, "provenance": passage.provenance, **details},
        )
        for passage, text in zip(read_passages(data, languages), texts, strict=False)
        if text is not None
    }
    return write_translations(data, translations, languages)


def collect_tag_errors(data, *texts):
    with pytest.raises(TagError) as exc_info:
        translate_file(data, *texts)
    return [cause for _, cause in exc_info.value.failures]
