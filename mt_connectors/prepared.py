"""MT output produced elsewhere and delivered as a TMX file. It never counts as a match."""

import json
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from mt_connectors.local.model_store import Model, ModelCard, ModelKind
from mt_connectors.protocol import EngineError, Failure, Output, Request
from mt_connectors.tags import repair_tags
from tm.errors import InputError
from tm.exchange.tmx import SkippedUnit, TmxReader
from tm.progress import Progress
from tm.text.languages import LanguageFit, LanguagePair, compare_languages
from tm.text.tagged import Code, TaggedText

_TRANSLATIONS_FILE = "translations.jsonl"  # Per line: two languages, then source and target.


def convert_tmx(tmx: Path, output_directory: Path, languages: LanguagePair, progress: Progress) -> ModelCard:
    """Store each unit's translations from its source language only: the reverse is not MT."""
    sources: dict[str, tuple[()]] = {}
    targets: dict[str, tuple[()]] = {}
    with (output_directory / _TRANSLATIONS_FILE).open("w", encoding="utf-8") as file:
        for unit in TmxReader(tmx, progress):
            if isinstance(unit, SkippedUnit):
                continue
            source_variants = [
                v for v in unit.variants if not languages.source or compare_languages(v.language, languages.source)
            ]
            for source in source_variants[:1]:
                for target in unit.variants:
                    is_requested = not languages.target or compare_languages(target.language, languages.target)
                    if is_requested and target.language != source.language and target.text:
                        sources[source.language] = targets[target.language] = ()
                        texts = [variant.text.map_codes(_strip_code).to_json() for variant in (source, target)]
                        file.write(json.dumps([source.language, target.language, *texts]) + "\n")
    if not sources:
        pair = " in those languages" if languages.source or languages.target else ""
        raise InputError(f"it holds no translations{pair}")
    return ModelCard(ModelKind.PREPARED, sources, targets)


class PreparedEngine:
    """Looks translations up by source text, ignoring spacing and tags."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._tables: dict[LanguagePair, dict[str, list[tuple[LanguageFit, TaggedText, TaggedText]]]] = {}

    def close(self) -> None:
        self._tables.clear()

    def translate(self, requests: Sequence[Request], languages: LanguagePair) -> list[Output | None]:
        if languages not in self._tables:
            self._load_table(languages)
        return [self._find_output(request.source, languages) for request in requests]

    def _find_output(self, source: TaggedText, languages: LanguagePair) -> Output | None:
        rows = self._tables[languages].get(_make_key(source))
        if not rows or not source.plain.strip():
            return None
        _, stored_source, target = max(rows, key=lambda row: (row[0], row[1].structure == source.structure))
        # The file has its own tag ids, so codes are paired by order.
        code_map: dict[Code, Code] = {}
        if [code.kind for code in stored_source.codes] == [code.kind for code in source.codes]:
            code_map = dict(zip(stored_source.codes, source.codes, strict=True))
        return Output(repair_tags(source, target.map_codes(code_map.get)))

    def _load_table(self, languages: LanguagePair) -> None:
        table = defaultdict(list)
        try:
            with (self._model.directory / _TRANSLATIONS_FILE).open(encoding="utf-8") as file:
                for source_language, target_language, *texts in map(json.loads, file):
                    if compare_languages(source_language, languages.source) and (
                        rank := compare_languages(target_language, languages.target)
                    ):
                        source, target = map(TaggedText.from_json, texts)
                        table[_make_key(source)].append((rank, source, target))
        except (OSError, ValueError) as error:
            message = f"The prepared MT {self._model.name} cannot be read; install it again."
            raise EngineError(Failure.MODEL, message) from error
        self._tables[languages] = table


def _strip_code(code: Code) -> Code:
    return Code(code.kind, code.id)


def _make_key(source: TaggedText) -> str:
    return unicodedata.normalize("NFC", " ".join(source.plain.split()))
