"""A wrapper for any format that shows the HTML in its passages as tags."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from app.formats.archive import is_archive
from app.formats.base import DividedFile, Format, Passage, Section, TagError, Translation, UnwritableTargetError
from app.formats.blocks import Block, build_passage_blocks
from app.formats.structure import BlockKind
from tm.records.project import DEFAULT_READ_OPTIONS, EmbeddedHtml, ReadOptions
from tm.records.segment import Note, Side
from tm.records.tracking import TrackedRuns
from tm.text.icu.parser import find_message
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText
lazy from app.formats.embedded_html.codes import (
    check_placeholder_tags,
    contains_html,
    format_html,
    parse_html,
    split_attributes,
)

# Besides software strings, these are searched by default, but not the files that another tool has filtered.
_CONTAINER_FORMATS = frozenset({"xliff1", "xliff2", "xml"})
_FILTERED_FORMATS = frozenset({"sdlxliff", "mqxliff", "mxliff", "mxliff2", "txlf"})
_PLACEHOLDER_ATTRIBUTE = re.compile(rb"""=\\?["'&]?[^\s"'<>=]{0,200}?[%{$]""")
_NATIVE_FORMATS = frozenset({"html", "markdown"})  # HTML that is text in them is meant to be displayed.


def add_embedded_html(format: Format, options: ReadOptions = DEFAULT_READ_OPTIONS) -> Format:
    """Return `format` with the layer. `format` itself is bound to `options`."""
    rebound = replace(format, bind_options=lambda other: add_embedded_html(format.with_options(other), other))
    if options.reader_version == 1 or options.embedded_html is EmbeddedHtml.NEVER or format.name in _NATIVE_FORMATS:
        return rebound
    layer = _Layer(format, is_forced=options.embedded_html is EmbeddedHtml.ALWAYS)
    return replace(
        rebound,
        read=layer.read,
        write=layer.write,
        read_blocks=layer.read_blocks,
        read_back=layer.read_back,
        divide=layer.divide if format.divide else None,
    )


class _Layer:
    def __init__(self, format: Format, is_forced: bool) -> None:
        self._format, self._is_forced = format, is_forced

    def _applies_to(self, data: bytes) -> bool:
        return self._is_forced or not is_archive(data)

    def _may_have_html(self, data: bytes) -> bool:
        return self._applies_to(data) and (self._is_forced or self._format.name not in _FILTERED_FORMATS)

    def _is_html(self, passage: Passage) -> bool:
        if self._is_forced:
            return True
        if "<" not in passage.source.plain:
            return False
        name = self._format.name
        is_string = passage.structure.kind is BlockKind.KEY and name not in _FILTERED_FORMATS
        return (is_string or name in _CONTAINER_FORMATS) and contains_html(passage.source)

    def read(self, data: bytes, languages: LanguagePair) -> Iterator[Passage]:
        passages = self._format.read(data, languages)
        return map(self._convert_if_html, passages) if self._may_have_html(data) else passages

    def divide(self, data: bytes, languages: LanguagePair) -> DividedFile:
        assert self._format.divide
        file = self._format.divide(data, languages)
        return file._replace(sections=map(self._wrap_section, file.sections)) if self._may_have_html(data) else file

    def _wrap_section(self, section: Section) -> Section:
        if not (self._is_forced or section.may_have_markup):
            return section
        layer = _Layer(replace(section.format, name=self._format.name), self._is_forced)
        format = replace(section.format, read=layer.read, write=layer.write_converted, read_back=layer.read_back)
        return section._replace(format=format)

    def _convert_if_html(self, passage: Passage) -> Passage:
        """Return `passage` itself if it has no HTML."""
        return _convert_passage(passage) if self._is_html(passage) else passage

    def read_blocks(self, data: bytes, languages: LanguagePair) -> Iterator[Block]:
        if not self._format.read_blocks:
            yield from build_passage_blocks((p.key, p.structure, p.source) for p in self.read(data, languages))
            return
        passages = self._format.read(data, languages) if self._applies_to(data) else ()
        sources = {p.key: (p.key, p.structure, _convert_passage(p).source) for p in passages if self._is_html(p)}
        for block in self._format.iter_blocks(data, languages):
            if block.key in sources:
                block = replace(block, codes={**next(build_passage_blocks([sources[block.key]])).codes, **block.codes})
            yield block

    def write(self, data: bytes, languages: LanguagePair, translations: Mapping[str, Translation]) -> bytes:
        # Most exports have nothing to convert, escape or check, and need not read the file twice.
        if not self._may_have_html(data) or not (
            any(map(_may_need_conversion, translations.values()))
            or _PLACEHOLDER_ATTRIBUTE.search(data.replace(b"\0", b""))
        ):
            return self._format.write(data, languages, translations)
        return self.write_converted(data, languages, translations)

    def write_converted(self, data: bytes, languages: LanguagePair, translations: Mapping[str, Translation]) -> bytes:
        raw_translations, errors = dict(translations), {}
        for passage in self._format.read(data, languages):
            if passage.key in translations and self._is_html(passage):
                try:
                    raw_translations[passage.key] = self._to_raw_translation(passage, translations[passage.key])
                except UnwritableTargetError as error:
                    errors[passage.key] = str(error)
        if errors:
            raise TagError.from_failures(errors)
        return self._format.write(data, languages, raw_translations)

    def _to_raw_translation(self, raw: Passage, translation: Translation) -> Translation:
        passage, raw_source = _convert_passage(raw), raw.source.plain
        if not translation.target or _is_unconvertible(raw, passage):
            return translation
        if translation.target in (passage.target, passage.source):  # These keep the file's own references.
            target = raw.target if translation.target == passage.target else raw.source
        else:
            # A plural form may omit the count, and each branch of an ICU message repeats its tags.
            if not (raw.remarks.plural or find_message(passage.source) or find_message(translation.target)):
                check_placeholder_tags(passage.source, translation.target)
            target = format_html(translation.target, raw_source)
        return replace(translation, target=target, tracked_runs=_format_runs(translation, target, raw_source))

    def read_back(
        self, original: bytes, data: bytes, languages: LanguagePair, translations: Mapping[str, Translation]
    ) -> Iterator[Passage]:
        """A target may have lost the tags by which its source was detected, or have its attributes in another order."""
        side = "target" if self._format.bilingual else "source"
        is_active = self._applies_to(data)
        for raw in self._format.read_written(original, data, languages, translations):
            if not is_active or raw.key not in translations:
                yield self._convert_if_html(raw) if is_active else raw
                continue
            written, expected = getattr(raw, side), translations[raw.key].target
            is_converted = written.parts != expected.parts and _is_equivalent(parse_html(written, 1), expected)
            yield replace(raw, **{side: expected}) if is_converted else raw  # type: ignore[arg-type]


def _may_need_conversion(translation: Translation) -> bool:
    parts = translation.target.parts
    if translation.tracked_runs:
        parts += tuple(*run.text.parts for run in translation.tracked_runs)
    for part in parts:
        if ("<" in part or "&" in part) if isinstance(part, str) else part.markup.startswith("html"):
            return True
    return False


def _is_unconvertible(raw: Passage, passage: Passage) -> bool:
    return passage is raw and "<" in raw.source.plain and contains_html(raw.source)


def _convert_passage(raw: Passage) -> Passage:
    first_id = 1 + max((code.id for code in raw.source.codes + raw.target.codes), default=0)
    source = parse_html(raw.source, first_id)
    if source is raw.source:
        return raw
    next_id = 1 + max((code.id for code in source.codes), default=first_id)

    def convert_text(text: TaggedText) -> TaggedText:
        return parse_html(text, max(first_id, next_id), source) if text else text

    def convert_note(note: Note) -> Note:
        if note.side is None:
            return note
        text = raw.source if note.side is Side.SOURCE else raw.target
        start, end = (len(split_attributes(convert_text(text[:offset]))[0]) for offset in (note.start, note.end))
        return replace(note, start=min(start, end), end=end)

    target = convert_text(raw.target)
    proposals = tuple(
        replace(p, source=convert_text(p.source), target=convert_text(p.target)) for p in raw.remarks.proposals
    )
    remarks = replace(raw.remarks, notes=tuple(map(convert_note, raw.remarks.notes)), proposals=proposals)
    # The file's tracked changes may start inside a tag. They are preserved unless the target changes.
    tracked_runs = raw.tracked_runs if target == raw.target else None
    return replace(raw, source=source, target=target, remarks=remarks, tracked_runs=tracked_runs)


def _format_runs(translation: Translation, raw_target: TaggedText, raw_source: str) -> TrackedRuns | None:
    """Return the tracked runs as markup, or None if a change is inside an attribute."""
    if not translation.tracked_runs:
        return translation.tracked_runs
    try:
        runs = tuple(replace(run, text=format_html(run.text, raw_source)) for run in translation.tracked_runs)
    except UnwritableTargetError:
        return None
    joined = TaggedText.from_parts(*run.text.parts for run in runs if not run.deletion)
    return runs if joined == raw_target else None


def _is_equivalent(actual: TaggedText, expected: TaggedText) -> bool:
    """Compare text and tag positions. An attribute without text in `expected` may keep the source's."""
    (actual_body, actual_attributes), (body, attributes) = split_attributes(actual), split_attributes(expected)
    values = {value.strip() for _, value in actual_attributes} | {""}
    return actual_body.mask_codes().split() == body.mask_codes().split() and all(
        value.strip() in values or "{" in value or "%" in value for _, value in attributes
    )
