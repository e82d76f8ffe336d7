"""Reading a document into segments."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from app.formats.base import Format, Passage
from app.formats.embedded_html.segmentation import find_block_spans, has_html_blocks
from app.formats.passages import Spans, has_removed_target, passage_to_segment, split_segment
from app.nlp.sentences import find_sentence_spans
from tm.errors import LanguagesNeededError, TargetLanguageNeededError
from tm.limits import check_segment_length
from tm.records.segment import Segment
from tm.text.icu.parser import find_message
from tm.text.languages import LanguagePair


@dataclass(frozen=True, slots=True)
class SegmentationConfig:
    """Options for splitting passages into sentences."""

    srx: bytes | None
    has_exact_match: Callable[[Segment], bool]


def read_segments(
    data: bytes, format: Format, languages: LanguagePair, document_id: int, segmentation: SegmentationConfig | None
) -> Iterator[tuple[Segment, int | None]]:
    """Yield the document's unsaved segments, each with its line number in the file."""
    yield from segment_passages(format.read(data, languages), format, languages, document_id, segmentation)


def segment_passages(
    passages: Iterable[Passage],
    format: Format,
    languages: LanguagePair,
    document_id: int,
    segmentation: SegmentationConfig | None,
    on_languages: Callable[[LanguagePair], object] = lambda pair: None,
) -> Iterator[tuple[Segment, int | None]]:
    """Yield at least one segment for each of `passages`, with its line number.

    `on_languages` is called with each language pair that the file declares.
    """
    declared_pair, pair = None, languages
    for position, passage in enumerate(passages):
        if passage.languages is not declared_pair and passage.languages != declared_pair:
            declared_pair, pair = passage.languages, resolve_languages(passage, languages)
            on_languages(declared_pair)
        segment = passage_to_segment(passage, document_id, position, pair)
        for piece in split_sentences(segment, passage, format, segmentation):
            check_segment_length(len(piece.source), passage.line)
            if piece.target.parts:
                check_segment_length(len(piece.target), passage.line)
            yield piece, passage.line


def split_sentences(
    segment: Segment, passage: Passage, format: Format, segmentation: SegmentationConfig | None
) -> list[Segment]:
    source, remarks = segment.source, segment.remarks
    # Proposals and length limits apply to the whole passage.
    if not segmentation or segment.locked or remarks.proposals or remarks.max_length is not None:
        return [segment]
    has_blocks = has_html_blocks(source) and (passage.splittable or _is_plain_string(segment))
    if not ((passage.splittable or has_blocks) and segment.is_empty):
        return [segment]
    if has_removed_target(segment):  # Sentences would lose `imported`, which export needs.
        return [segment]
    if (arguments := find_message(source)) and any(argument.branches for argument in arguments):
        return [segment]  # A sentence may end inside a branch.
    spans: Spans
    if has_blocks:
        find_spans = partial(find_sentence_spans, language=segment.languages.source, srx=segmentation.srx)
        spans = find_block_spans(source, find_spans if passage.splittable else None)
    else:
        spans = find_sentence_spans(source, segment.languages.source, segmentation.srx)
    if len(spans) > 1:
        return [segment] if segmentation.has_exact_match(segment) else split_segment(segment, spans)
    # In a monolingual file, trim the spaces and tags around a paragraph's only sentence.
    should_trim = (
        spans and (not format.bilingual or (has_blocks and spans[0][0])) and spans != [(0, len(segment.source))]
    )
    return split_segment(segment, spans) if should_trim else [segment]


def _is_plain_string(segment: Segment) -> bool:
    """Return whether a software string may be split: it is no plural form, and a file does not segment it itself."""
    return not (segment.remarks.plural or segment.anchor.paragraph)


def resolve_languages(passage: Passage, languages: LanguagePair) -> LanguagePair:
    source = languages.source or passage.languages.source
    target = languages.target or passage.languages.target
    if not source:
        missing_part = "its source language" if target else "its languages"
        raise LanguagesNeededError(f"the file does not name {missing_part}")
    if not target:
        raise TargetLanguageNeededError("the file does not name its target language")
    if source == target:
        raise TargetLanguageNeededError(f"its source and target languages are both {source}")
    return LanguagePair(source, target)
