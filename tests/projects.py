"""Small projects for tests, written in the notation that `caesura segments` prints."""

import re
from xml.sax.saxutils import escape

from app.documents.importer import ImportOptions, import_files
from tm.store.log import iter_project_events
from tm.store.segments import iter_project_segments


def _convert_inline_codes(notation, opening, closing, standalone):
    text = escape(notation)
    for pattern, markup in ((r"\{(\d+)&gt;", opening), (r"&lt;(\d+)\}", closing), (r"\{(\d+)\}", standalone)):
        text = re.sub(pattern, markup, text)
    return text


def write_xliff_file(path, *units, languages=("en", "de")):
    """Write XLIFF to `path`. Each unit is a source, (source, target) or (source, target, state)."""

    def convert_codes(text):
        return _convert_inline_codes(text, r'<g id="\1">', "</g>", r'<x id="\1"/>')

    body = ""
    for number, unit in enumerate(units, 1):
        source, target, state = (*((unit,) if isinstance(unit, str) else unit), "", "")[:3]
        attribute = f' state="{state}"' if state else ""
        target_xml = f"<target{attribute}>{convert_codes(target)}</target>" if target else ""
        body += f'<trans-unit id="{number}"><source>{convert_codes(source)}</source>{target_xml}</trans-unit>\n'
    names = ("source-language", "target-language")
    language_attributes = " ".join(f'{name}="{tag}"' for name, tag in zip(names, languages, strict=True) if tag)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\n'
        '<file original="text" datatype="plaintext" '
        f"{language_attributes}><body>\n{body}</body></file></xliff>",
        encoding="utf-8",
    )
    return path


def write_tmx_file(path, pairs, attributes="", languages=("en", "de")):
    def format_variant(language, text):
        seg = _convert_inline_codes(text, r'<bpt i="\1" x="\1"/>', r'<ept i="\1"/>', r'<ph x="\1"/>')
        return f'<tuv xml:lang="{language}"><seg>{seg}</seg></tuv>'

    body = "".join(
        f"<tu {attributes}>{''.join(map(format_variant, languages, pair, strict=False))}</tu>\n" for pair in pairs
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        f'<tmx version="1.4"><header srclang="{languages[0]}"/><body>\n{body}</body></tmx>', encoding="utf-8"
    )
    return path


def make_project(store, directory, *units, memory=(), name="Job", languages=("en", "de")):
    files = [write_xliff_file(directory / "job.xlf", *units, languages=languages)]
    if memory:
        files.append(write_tmx_file(directory / "client.tmx", memory, languages=languages))
    return import_files(store, files, ImportOptions(name, split=False)).project


def load_segments(store, project):
    with store.begin_read() as connection:
        return list(iter_project_segments(connection, project.id))


def load_targets(store, project):
    return [str(segment.target) for segment in load_segments(store, project)]


def load_events(store, project, *kinds):
    with store.begin_read() as connection:
        return [e for e in iter_project_events(connection, project.id) if not kinds or e.kind in kinds]
