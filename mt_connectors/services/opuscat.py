"""The OPUS-CAT MT Engine. It takes plain text, and its word alignment places the tags."""

import re
from collections.abc import Sequence
from typing import override

from mt_connectors.protocol import Request
from mt_connectors.services.config import ServiceConfig
from mt_connectors.services.connector import Draft
from mt_connectors.services.languages import find_best_pair
from mt_connectors.services.links import build_link_aligner
from mt_connectors.services.web import WebConnector
from mt_connectors.tags import Span
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

_SENTENCE_END = re.compile(r"[.!?…]\W*\s\W*\w")
_MAX_SKIPPED_CHARACTERS = 20  # Its normalisation and edit rules may change text between pieces.


class OpusCat(WebConnector):
    route = "/MtRestService/TranslateJson"
    seconds = 120.0  # The first request starts the model.
    fragile = "\n\r\t"
    sees_codes = False

    def __init__(self, config: ServiceConfig) -> None:
        super().__init__(config)
        self._codes: dict[LanguagePair, tuple[str, str]] = {}

    @override
    def ask(self, requests: Sequence[Request], languages: LanguagePair) -> list[Draft]:
        (request,) = requests
        text = request.source.plain
        source, target = self._get_language_codes(languages)
        query = {
            "input": text,
            "srcLangCode": source,
            "trgLangCode": target,
            "modelTag": self.config.model,
            "inputIsSingleSentence": "false" if _SENTENCE_END.search(text) else "true",
        }
        reply = self.call(self.route, query=query)
        translation = reply["translation"]
        self.expect([translation], 1)
        source_spans = _locate_pieces(reply.get("SegmentedSourceSentence") or [], text)
        target_spans = _locate_pieces(reply.get("SegmentedTranslation") or [], translation)
        links = [
            (source_spans[int(source_index)], target_spans[target_index])
            for source_index, target_indexes in (reply.get("SegmentedAlignmentSourceToTarget") or {}).items()
            for target_index in target_indexes
            if int(source_index) in source_spans and target_index in target_spans
        ]
        return [Draft(TaggedText.of(translation), build_link_aligner(links))]

    def _get_language_codes(self, languages: LanguagePair) -> tuple[str, str]:
        # For an unsupported pair, the server returns only status 500.
        if languages not in self._codes:
            pair_names = self.call("/MtRestService/ListSupportedLanguagePairs")
            pairs = [pair.partition("-")[::2] for pair in pair_names]
            self._codes[languages] = find_best_pair(self.config.name, pairs, languages)
        return self._codes[languages]


def _locate_pieces(pieces: Sequence[str], text: str) -> dict[int, Span]:
    """Return the span in `text` of each SentencePiece or BPE piece, by index."""
    spans = {}
    offset = slack = 0
    for index, piece in enumerate(pieces):
        letters = piece.lstrip("▁").removesuffix("@@")
        start = text.find(letters, offset, offset + len(letters) + slack + _MAX_SKIPPED_CHARACTERS)
        if letters and start >= 0:
            offset, slack = start + len(letters), 0
            spans[index] = start, offset
        else:
            slack += len(piece)
    return spans
