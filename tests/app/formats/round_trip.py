"""A document's import and export with segmentation and read-back verification, without a store."""

from dataclasses import replace
from pathlib import Path

from app.documents.read_back import verify_written_file
from app.documents.xml_rules import resolve_its_rules
from app.formats.passages import iter_translations
from app.formats.registry import detect_format
from app.formats.segmenter import SegmentationConfig, read_segments
from tm.records.project import ReadOptions
from tm.records.segment import Status
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText


class RoundTrip:
    def __init__(self, name, text, target="de", split=True, **options):
        self.data, self.languages = text.encode() if isinstance(text, str) else text, LanguagePair("en", target)
        format = detect_format(name, self.data)
        self.format = format.with_options(resolve_its_rules(format, self.data, Path(name), ReadOptions(**options)))
        segmentation = SegmentationConfig(None, lambda segment: False) if split else None
        self.segments = [s for s, _ in read_segments(self.data, self.format, self.languages, 1, segmentation)]
        self.sources = [str(segment.source) for segment in self.segments]

    def export_targets(self, *targets):
        """Return the verified export. `targets` use the `{1>…<1}` notation, and None skips a segment."""
        segments = list(self.segments)
        for index, target in enumerate(targets):
            if target is not None:
                text = target if isinstance(target, TaggedText) else TaggedText.parse(target)
                text = text.copy_codes_from(segments[index].source, segments[index].target)
                segments[index] = replace(segments[index], target=text, status=Status.TRANSLATED, touched=True)
        translations = {key: value for key, value, _ in iter_translations(segments, {}, self.format.bilingual)}
        data = self.format.write(self.data, self.languages, translations)
        verify_written_file(self.data, data, self.format, self.languages, segments, translations)
        return data.decode(errors="replace")

    def export_pseudo(self):
        return self.export_targets(*(TaggedText.of("⟦", *s.source.parts, "⟧") for s in self.segments))
