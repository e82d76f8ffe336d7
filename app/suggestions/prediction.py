"""The grey text of a project's segments, for the window's worker and for `caesura complete`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import regex

from app.prediction.completion import Candidate, Prediction, PredictionOrigin
from app.suggestions.providers import MtProvider
from tm.records.project import Prefill, ProjectSettings
from tm.records.segment import Aid, Origin, Provenance, Segment
from tm.records.suggestion import Suggestion
from tm.store.database import Store
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText
lazy from app.mt.translator import MATCH_SUFFIX
lazy from app.prediction.evidence import SegmentInputs
lazy from app.prediction.phrases import select_context
lazy from app.prediction.predictor import Predictor

MAX_ALTERNATIVES = 9

_WORD_START, _WORD_END = regex.compile(r"(?r)\w*\Z"), regex.compile(r"\w*")

type _Text = tuple[TaggedText, PredictionOrigin]


@dataclass(frozen=True, slots=True)
class PredictionQuery:
    """All that a prediction may depend on, besides the project's resources and the text around the caret."""

    source: TaggedText
    languages: LanguagePair
    draft: _Text | None
    suggestions: tuple[_Text, ...]
    use_memory: bool
    use_engine: bool
    words_only: bool  # Only finish the word being typed.


def build_query(
    draft: Segment,
    suggestions: Sequence[Suggestion],
    settings: ProjectSettings,
    use_memory: bool = True,
    use_engine: bool = True,
) -> PredictionQuery:
    """`draft` is the segment as it was before the current edits, and `suggestions` are those shown for it."""
    # Whatever came from the memories is read from them directly.
    texts = dict.fromkeys(
        (suggestion.target, _get_origin(suggestion.provenance))
        for suggestion in suggestions
        if not (use_memory and _is_from_memory(suggestion))
    )
    is_mt_allowed = settings.prefill is not Prefill.HIDE_MT and settings.mt_threshold > 0
    return PredictionQuery(
        draft.source,
        draft.languages,
        None if draft.is_empty else (draft.target, _get_origin(draft.provenance)),
        tuple(texts),
        use_memory,
        use_engine and is_mt_allowed and settings.prediction,
        not settings.prediction,
    )


def find_word_edges(before: str, after: str) -> tuple[int, int]:
    """Return how many characters of the word at the caret are at the end of `before` and at the start of `after`."""
    start, end = _WORD_START.search(before), _WORD_END.match(after)
    return len(start[0]) if start else 0, len(end[0]) if end else 0


class PredictionProvider:
    """Not thread-safe. It never queries a remote engine."""

    def __init__(self, store: Store, project_id: int, build_missing: bool = False) -> None:
        self.mt_provider = MtProvider(store, project_id, build_missing=build_missing)
        self._cached: tuple[object, Predictor] | None = None

    def predict(self, query: PredictionQuery, before: str, after: str) -> Prediction:
        return self.get_predictor(query).predict(before, after, query.words_only)

    def list_alternatives(self, query: PredictionQuery, before: str, word: str, after: str) -> list[Candidate]:
        """Return the likeliest replacements of `word`, which stands between `before` and `after`."""
        candidates = self.get_predictor(query).list_alternatives(before, after, MAX_ALTERNATIVES + 1)
        return [candidate for candidate in candidates if candidate.text != word][:MAX_ALTERNATIVES]

    def prepare_segment(self, query: PredictionQuery) -> None:
        """Load what the first prediction in the segment will need."""
        self.get_predictor(query)

    def get_predictor(self, query: PredictionQuery) -> Predictor:
        provider, builder = self.mt_provider, self.mt_provider.evidence_builder
        terms = tuple(provider.glossary.find_terms(query.source, query.languages))
        model = provider.translator.get_completion_model(query.languages) if query.use_engine else None
        rules = provider.get_rule_engine().rules if model else ()
        key = query, terms, model, rules, builder.get_revision(query.languages, query.use_memory)
        if self._cached is None or self._cached[0] != key:
            inputs = SegmentInputs(query.source, query.languages, query.draft, query.suggestions, terms)
            evidence = builder.build_evidence(inputs, query.use_memory)
            continue_text = None
            if model:
                continue_text = partial(
                    provider.list_continuations, query.source, query.languages, select_context(evidence)
                )
            self._cached = key, Predictor(evidence, continue_text)
        return self._cached[1]


def _is_from_memory(suggestion: Suggestion) -> bool:
    provenance = suggestion.provenance
    is_guided_mt = provenance.aid is Aid.ADAPTED or provenance.system.endswith(MATCH_SUFFIX)
    return suggestion.match is not None or is_guided_mt


def _get_origin(provenance: Provenance) -> PredictionOrigin:
    return PredictionOrigin.MT if provenance.origin is Origin.MT else PredictionOrigin.TM
