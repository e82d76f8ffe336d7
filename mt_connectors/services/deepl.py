"""DeepL API: translation (version 2), languages and glossaries (version 3)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, override

from mt_connectors.protocol import EngineError, Failure, Request
from mt_connectors.services.config import ServiceConfig
from mt_connectors.services.connector import Draft, TooLargeError
from mt_connectors.services.deepl_glossaries import TemporaryGlossaries
from mt_connectors.services.languages import strip_region
from mt_connectors.services.markup import XML
from mt_connectors.services.registry import get_service
from mt_connectors.services.web import Refusal, Reply, WebConnector, encode_json
from tm.records.engine import Formality
from tm.text.languages import LanguagePair, get_primary_language, parse_subtags
from tm.text.tagged import TaggedText

_MARKUP = replace(XML, root="p")  # Version 2 of its tag handling parses strictly.
_TAG_OPTIONS = {"tag_handling": "xml", "tag_handling_version": "v2", "non_splitting_tags": [XML.pair, XML.single]}
_LANGUAGE_CODES = {"fil": "tl", "kok": "gom", "ku": "kmr"}
# Unlike "more" and "less", these do not fail for a language without formality.
_FORMALITY_VALUES = {Formality.FORMAL: "prefer_more", Formality.INFORMAL: "prefer_less"}
_FEATURES = frozenset({"tag_handling", "glossary"})  # Both languages of a pair must have a feature.


@dataclass(frozen=True, slots=True)
class _PairSupport:
    source_code: str
    target_code: str
    features: frozenset[str]


class DeepL(WebConnector):
    route = "/v2/translate"
    most_texts = 50
    most_size = 127 * 1024  # The body limit is 128 KiB; the rest is for the options.
    key_advice = "it must be the key of a DeepL API plan"

    def __init__(self, config: ServiceConfig) -> None:
        super().__init__(config)
        # Tag handling and formality apply to a whole request.
        self.limits = replace(self.limits, get_group=self._get_group)
        self._features_by_code: dict[str, frozenset[str]] | None = None
        self._support = _PairSupport("", "", _FEATURES)
        self._glossaries = TemporaryGlossaries(self._call_api)

    @property
    @override
    def base(self) -> str:
        service = get_service(self.config)
        is_free_plan = super().base == service.default_url and self.key.endswith(":fx")
        return service.second_url if is_free_plan else super().base

    @override
    def size(self, source: TaggedText) -> int:
        return len(encode_json(_MARKUP.write(source))) + 1

    @override
    def prepare_languages(self, languages: LanguagePair) -> None:
        if self._features_by_code is None:
            self._features_by_code = self._fetch_features()
            self._glossaries.delete_orphans()
        features = self._features_by_code
        source_code, target_codes = _to_source_code(languages.source), _list_target_codes(languages.target)
        target_code = next(filter(features.__contains__, target_codes), target_codes[0])
        shared_features = features.get(source_code, _FEATURES) & features.get(target_code, _FEATURES)
        self._support = _PairSupport(source_code, target_code, shared_features)
        self.sees_codes = self.keeps_spaces = "tag_handling" in shared_features

    @override
    def ask(self, requests: Sequence[Request], languages: LanguagePair) -> list[Draft]:
        support, has_tags = self._support, self.sees_codes and any(request.source.codes for request in requests)
        body: dict[str, object] = {
            "text": [_MARKUP.write(request.source) if has_tags else request.source.plain for request in requests],
            "source_lang": support.source_code,
            "target_lang": support.target_code,
            "split_sentences": "nonewlines",
            "preserve_formatting": True,
            **(_TAG_OPTIONS if has_tags else {}),
        }
        if formality := _FORMALITY_VALUES.get(requests[0].formality):
            body["formality"] = formality
        terms = [*request.terms for request in requests] if "glossary" in support.features else []
        with self._glossaries.create_glossary(terms, support.source_code, support.target_code) as glossary_id:
            reply = self._call_api(self.route, body | ({"glossary_id": glossary_id} if glossary_id else {}))
        if cause := self._glossaries.pop_failure():
            self.warnings.append(f"{self.config.name} translated without the project's terms, because {cause}.")
        texts = [item["text"] for item in reply["translations"]]
        self.expect(texts, len(requests))
        drafts = self.drafts(_MARKUP, texts, requests) if has_tags else [Draft(TaggedText.of(text)) for text in texts]
        return [replace(draft, ignored_terms=bool(terms) and not glossary_id) for draft in drafts]

    @override
    def refusal(self, reply: Reply) -> Refusal | None:
        if reply.status == 400 and reply.says("source_lang", "target_lang"):
            return Refusal.LANGUAGE
        return {456: Refusal.QUOTA, 529: Refusal.TOO_FAST}.get(reply.status)

    def _get_group(self, request: Request) -> tuple[bool, str]:
        return bool(self._prepare_source(request.source).codes), request.formality

    def _call_api(self, route: str, body: object = None, method: str = "") -> Any:
        return self.call(route, body, headers={"Authorization": f"DeepL-Auth-Key {self.key}"}, method=method)

    def _fetch_features(self) -> dict[str, frozenset[str]]:
        """Return the features by language code. A key with restricted scopes, or a gateway, may not provide them."""
        headers = {"Authorization": f"DeepL-Auth-Key {self.key}"}
        try:
            entries = self.call("/v3/languages", query={"resource": "translate_text"}, headers=headers)
            return {entry["lang"].upper(): frozenset(entry["features"]) for entry in entries}
        except EngineError as error:
            if error.failure is Failure.CONNECTION:
                raise
        except LookupError, TypeError, AttributeError, TooLargeError:
            pass
        return {}


def _to_source_code(tag: str) -> str:
    language, _, region = parse_subtags(tag)
    return "PRS" if (language, region) == ("fa", "AF") else _LANGUAGE_CODES.get(language, language).upper()


def _list_target_codes(tag: str) -> list[str]:
    """Return the codes that serve `tag`, best first."""
    language, script, region = parse_subtags(tag)
    match language:
        case "en":
            return ["EN-US" if region in ("", "US", "CA", "PH") else "EN-GB"]
        case "pt":
            return ["PT-BR" if region in ("", "BR") else "PT-PT"]
        case "zh":
            return [f"ZH-{script or 'Hans'}".upper()]
        case "es" if region not in ("", "ES", "GQ"):
            return ["ES-419", "ES"]
        case "de" if region in ("CH", "LI"):
            return ["DE-CH", "DE"]
        case "fr" if region == "CA":
            return ["FR-CA", "FR"]
    code = strip_region(tag)
    return [_to_source_code(tag) if code == get_primary_language(tag) else code.upper()]
