"""Places the tags that a match or an MT output lacks, by the word alignment of the project's memories."""

from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial

from app.alignment.projects import uses_word_alignment
from mt_connectors.tags import Locate, align_proportionally, use_default_alignment
from tm.records.segment import Segment
from tm.records.suggestion import Suggestion
from tm.search.adapt import adapt_target
from tm.store.database import Store
from tm.text.languages import LanguagePair
lazy from app.alignment.aligner import ProjectAligners
lazy from app.alignment.tags import SpanLocator, place_tags


class TagPlacement:
    """Loads the alignment only when a tag is missing. Set `is_enabled` to False to keep the plain behaviour."""

    def __init__(self, store: Store, project_id: int, aligners: ProjectAligners) -> None:
        self.is_enabled = True
        self._store, self._project_id, self._aligners = store, project_id, aligners

    def add_missing_tags(self, suggestion: Suggestion, segment: Segment) -> Suggestion:
        """Return `suggestion` with the tags of `segment` that the suggestion's own source does not have."""
        source, target, languages = suggestion.source, suggestion.target, segment.languages
        missing_ids = {code.id for code in segment.source.codes} - {code.id for code in target.codes}
        if not (missing_ids and source and target.plain.strip()):
            return suggestion
        # If the match's source has a tag and its target does not, the translator removed it.
        omitted_ids = missing_ids & {code.id for code in adapt_target(segment.source, source, source, languages).codes}
        if missing_ids == omitted_ids or not self._is_active():
            return suggestion
        expected = segment.source.map_codes(lambda code: None if code.id in omitted_ids else code)
        return replace(suggestion, target=place_tags(self._aligners.get_aligner(languages), expected, target))

    def apply_to_engines(self, languages: LanguagePair) -> AbstractContextManager[None]:
        """Within the block, engines with no alignment of their own place missing tags by word alignment."""
        return use_default_alignment(partial(self._create_locator, languages))

    def _create_locator(self, languages: LanguagePair, source: str, target: str) -> Locate:
        if self._is_active():
            return SpanLocator(self._aligners.get_aligner(languages), source, target)
        return align_proportionally(source, target)

    def _is_active(self) -> bool:
        return self.is_enabled and uses_word_alignment(self._store, self._project_id)
