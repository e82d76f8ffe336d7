"""Documents in the other formats, and the inputs of alignment, prediction and spelling, from real sentence pairs."""

import json
import re
from itertools import batched
from xml.sax.saxutils import escape

from app.documents.importer import ImportOptions, import_files
from app.mt.configuration import add_model_to_project
from mt_connectors.local.install import install_model
from tests.app.formats.bilingual import build_sdlproj, build_sdlxliff, build_trados_unit
from tests.app.formats.monolingual.office_files import build_zip
from tests.benchmarks import layout_formats, markup, strings
from tests.benchmarks.everywhere_data import LANGUAGES, scale_count
from tests.formatted_documents import build_formatted_docx
from tests.projects import write_tmx_file

# Counts at scale 1.
FORMAT_SENTENCES, MANUAL_PAGES, PACKAGE_FILES, ALIGNED_SENTENCES, COMPLETIONS, DICTIONARY_WORDS = (
    200, 50, 20, 500, 30, 5000
)  # fmt: skip
_SEGMENTS_PER_PACKAGE_FILE = 50
_REVISIONS = (
    '<rev-defs><rev-def id="d" type="Delete" author="R1" date="03/04/2021 10:00:00"/>'
    '<rev-def id="i" author="R1" date="03/04/2021 10:00:05"/></rev-defs>'
)
_TRACKED_CHANGES = "<mrk mtype='x-sdl-deleted' sdl:revid='d'>Alt</mrk><mrk mtype='x-sdl-added' sdl:revid='i'>Neu</mrk>"
_REFERENCE_FILES = (
    '<ProjectFiles><ProjectFile Role="Reference"><FileVersion PhysicalPath="en-US\\style.txt"/></ProjectFile>'
    "</ProjectFiles></PackageProject>"
)


def select_plain_pairs(pairs, count):
    """Return `count` pairs of one sentence each, whose source needs no escaping in any format."""
    plain_pairs = {s: t for s, t in pairs if re.fullmatch(r"[A-Z][\w ,]{25,}\.?", s, re.ASCII) and "<" not in t}
    assert len(plain_pairs) >= count, f"the corpus has only {len(plain_pairs)} plain pairs, and {count} are needed"
    return list(plain_pairs.items())[-count:]


def _build_formats(sentences):
    """Return a file's content by name, for each format."""
    paragraphs = [" ".join(f"{s.rstrip('.')}." for s in batch) for batch in batched(sentences, 4, strict=False)]
    keyed_sentences = {f"key{index}": sentence for index, sentence in enumerate(sentences)}
    messages = {key: f"{{n, plural, one {{{text}}} other {{# {text}}}}}" for key, text in keyed_sentences.items()}
    files = {f"strings.{suffix}": build(keyed_sentences) for suffix, build in strings.BUILDERS.items()}
    for suffix, (wrap_sections, section) in (markup.DOCUMENTS | {"mdx": markup.DOCUMENTS["md"]}).items():
        sections = (section.replace("#", str(n)).replace("Wait", text) for n, text in enumerate(sentences[::4]))
        files[f"guide.{suffix}"] = wrap_sections("".join(sections))
    return files | {
        "icu.json": json.dumps(messages, indent=2),
        "book.idml": layout_formats.build_idml(paragraphs),
        "book.pdf": layout_formats.build_pdf(paragraphs),
        "film.vtt": f"WEBVTT\n\n{layout_formats.build_cues(sentences)}",
    }


def _build_package(pairs):
    """Return a Trados package in which each target has two tracked changes."""
    members = {"job.sdlproj": build_sdlproj("de-DE").replace("</PackageProject>", _REFERENCE_FILES)}
    for index, batch in enumerate(batched(pairs, _SEGMENTS_PER_PACKAGE_FILE, strict=False)):
        units = (
            build_trados_unit(source, f"{_TRACKED_CHANGES} {escape(target)}", f'<sdl:seg id="{n}"/>', str(n))
            for n, (source, target) in enumerate(batch, 1)
        )
        members[f"de-DE/{index}.sdlxliff"] = build_sdlxliff("".join(units), info=_REVISIONS)
    return build_zip(members | {"en-US/style.txt": "Be brief."})


def write_document_files(pairs, directory, scale):
    sentences = [source for source, _ in select_plain_pairs(pairs, scale_count(FORMAT_SENTENCES, scale))]
    aligned_pairs = select_plain_pairs(pairs, scale_count(ALIGNED_SENTENCES, scale))
    package_pairs = select_plain_pairs(pairs, scale_count(PACKAGE_FILES, scale) * _SEGMENTS_PER_PACKAGE_FILE)
    all_words = dict.fromkeys(word for _, target in pairs for word in target.split() if word.isalpha())
    words = list(all_words)[: scale_count(DICTIONARY_WORDS, scale)]
    requests = (
        {"number": number, "before": target[: len(target) // 2], "alternatives": number % 10 == 0}
        for number, (_, target) in enumerate(pairs[: scale_count(COMPLETIONS, scale)], 1)
    )
    files = {f"formats/{name}": content for name, content in _build_formats(sentences).items()} | {
        "manual.docx": build_formatted_docx(scale_count(MANUAL_PAGES, scale), 8),
        "revised.sdlppx": _build_package(package_pairs),
        "original.txt": "\n".join(source for source, _ in aligned_pairs),
        "translation.txt": "\n".join(target for index, (_, target) in enumerate(aligned_pairs) if index % 30),
        "tokens.tsv": "".join(f"{source}\t{target}\n" for source, target in aligned_pairs),
        "completions.jsonl": "\n".join(map(json.dumps, requests)),
        "de_DE.dic": "\n".join([str(len(words)), *words]),
        "de_DE.aff": "SET UTF-8\n",
    }
    (directory / "formats").mkdir(exist_ok=True)
    for name, content in files.items():
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)
    write_tmx_file(directory / "mt.tmx", package_pairs)


def add_document_projects(store, directory):
    """Create Manual, a formatted Word document, and Revised, a package with tracked changes and prepared MT."""
    import_files(store, [directory / "manual.docx"], ImportOptions("Manual", languages=LANGUAGES))
    project = import_files(store, [directory / "revised.sdlppx"], ImportOptions("Revised")).project
    add_model_to_project(store, project.id, install_model(str(directory / "mt.tmx"), "Prepared"))
