import pytest

from app.editing.web_lookup import LookupSite, build_lookup_url, parse_sites
from tm.errors import CaesuraError
from tm.text.languages import LanguagePair


def test_query_is_percent_encoded_and_never_expanded():
    site = LookupSite("Site", "https://{language}.example.invalid/{source}-{target}?q={query}")
    url = build_lookup_url(site, "a&b=ä /#{source}", "de-AT", LanguagePair("en-US", "de-AT"))
    assert url == "https://de.example.invalid/en-de?q=a%26b%3D%C3%A4%20%2F%23%7Bsource%7D"


@pytest.mark.parametrize(
    ("url_template", "message"),
    [
        ("file:///notes/{query}", "must start with https://"),
        ("example.invalid/{query}", "must start with https://"),
        ("https://example.invalid/", "needs {query}"),
        ("https://{query}.example.invalid/", "after the host name"),
        ("https://example.invalid/{query}/{lang}", "has {lang}"),
    ],
)
def test_invalid_address_is_refused(url_template, message):
    with pytest.raises(CaesuraError, match=message):
        parse_sites([("Site", url_template)])
