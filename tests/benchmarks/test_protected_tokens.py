import pytest

from tests.benchmarks.protected_tokens import has_all_protected_tokens
from tm.text.languages import LanguagePair


@pytest.mark.parametrize(
    ("source", "output", "expected"),
    [
        ("Pay 1,234.50 for %s", "1.234,50 für %s zahlen", True),
        ("Version 2.5 needs 2.5 GB", "Version 2.5 braucht 2,5 GB", True),
        ("2.5 by 2.5", "2,5", False),
        ("2.5 GB", "25 GB", False),
        ("Version 1.2.3", "Version 1,2,3", False),
        ("%.2f GB", "%,2f GB", False),
    ],
)
def test_localised_number_is_intact_and_a_changed_or_missing_token_is_not(source, output, expected):
    assert has_all_protected_tokens(source, output, LanguagePair("en", "de")) is expected
