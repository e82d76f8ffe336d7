"""The user's web look-up sites and their addresses. Nothing here opens a connection."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from tm.errors import CaesuraError
from tm.records.settings import declare_stored
from tm.text.languages import LanguagePair, get_primary_language

MAX_QUERY_LENGTH = 500
_FIELD = re.compile(r"\{([^{}]*)\}")
_FIELD_NAMES = ("query", "language", "source", "target")


class LookupSite(NamedTuple):
    name: str
    url_template: str


@dataclass(frozen=True, slots=True)
class WebLookupSettings:
    GROUP = "web_lookup"

    sites: tuple[LookupSite, ...] = declare_stored(
        "sites",
        (
            LookupSite("Wiktionary", "https://{language}.wiktionary.org/w/index.php?search={query}"),
            LookupSite("Wikipedia", "https://{language}.wikipedia.org/w/index.php?search={query}"),
            LookupSite("DuckDuckGo, exact phrase", "https://duckduckgo.com/?q=%22{query}%22"),
        ),
    )


def parse_sites(rows: Iterable[Iterable[str]]) -> tuple[LookupSite, ...]:
    """Return a site for each (name, URL template) row, or raise CaesuraError."""
    sites = tuple(LookupSite(*row) for row in rows)
    for site in sites:
        validate_site(site)
    return sites


def validate_site(site: LookupSite) -> None:
    if not site.name:
        raise CaesuraError(f"The site {site.url_template} needs a name.")
    subject, field_names = f"The address of “{site.name}”", _FIELD.findall(site.url_template)
    try:
        url = urlsplit(site.url_template)
    except ValueError as error:
        raise CaesuraError(f"{subject} is invalid: {error}.") from error
    if url.scheme not in ("http", "https") or not url.netloc:
        raise CaesuraError(f"{subject} must start with https:// or http://.")
    if "query" not in field_names or "{query}" in url.netloc:
        raise CaesuraError(f"{subject} needs {{query}} after the host name.")
    if unknown_names := [name for name in field_names if name not in _FIELD_NAMES]:
        raise CaesuraError(f"{subject} has {{{unknown_names[0]}}}; the fields are {', '.join(_FIELD_NAMES)}.")


def normalise_query(text: str) -> str:
    """Return `text` on one line, or raise CaesuraError if it is empty or too long."""
    query = " ".join(text.split())
    if not query:
        raise CaesuraError("Select the text to look up.")
    if len(query) > MAX_QUERY_LENGTH:
        raise CaesuraError(f"Select at most {MAX_QUERY_LENGTH} characters to look up.")
    return query


def build_lookup_url(site: LookupSite, query: str, language: str, languages: LanguagePair) -> str:
    """Return the address for `query`, which is in `language`. Every value is percent-encoded."""
    validate_site(site)
    primary_languages = map(get_primary_language, (language, languages.source, languages.target))
    values = dict(zip(_FIELD_NAMES, (query, *primary_languages), strict=True))
    return _FIELD.sub(lambda match: quote(values[match[1]], safe=""), site.url_template)
